/**
 * The fast path: a walk over a function's IR that gives machine code at once, for functions that are not optimized.
 * It builds each instruction as `passes/lower/build/` does, but through a builder that legalizes and emits on the spot.
 * It refuses what it cannot do, and the function then goes through the DAG's phases.
 *
 * Front ends that do not optimize chop straight code into many blocks. A block that is only ever
 * jumped to from one other simply continues it, so later phases never see the jump.
 *
 * Requires: the body has been verified.
 *
 * @module
 */

import type { Edge } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { none } from "../../../core/dag/value_type.ts";
import type { Body, Call, Instruction, Terminator } from "../../../core/ir/instruction.ts";
import { isAggregate } from "../../../core/ir/type.ts";
import type { Operation } from "../../../core/ir/value.ts";
import type { Code } from "../../../core/machine/code.ts";
import type { ControlFlow } from "../../../core/support/control_flow.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { buildAtomic } from "../../lower/build/atomics.ts";
import { buildCall, passedType } from "../../lower/build/calls.ts";
import { checkDemands } from "../../lower/build/demands.ts";
import { buildArguments, buildParameters } from "../../lower/build/edges.ts";
import { buildInvoke, buildLandingPad, buildResume } from "../../lower/build/exceptions.ts";
import { buildAlloca, buildLoad, buildStore, buildVaArg } from "../../lower/build/memory.ts";
import { buildAggregateOperation, buildOperation } from "../../lower/build/operations.ts";
import { checkGuard, placeGuard } from "../../lower/build/stack_protector.ts";
import { Terminators } from "../../lower/build/terminators.ts";
import { type Built, Values } from "../../lower/build/values.ts";
import { FastBuilder } from "./builder.ts";
import { findNeeded, mustRun } from "./needed.ts";

export function fastSelect(body: Body, flow: ControlFlow, lowering: Lowering): Code {
  const b = new FastBuilder(body.blocks.length, lowering);
  const { signature, position } = lowering.function;
  b.position = position;
  checkDemands(lowering);
  if (signature.attributes.has("naked")) refuse("a naked function", position);
  b.continueIn(0);
  const passed = signature.type.parameters.map((type, i) => passedType(type, signature.parameters[i], lowering));
  const result = passedType(signature.type.result, signature.result, lowering);
  const entry = lowering.target.abi.lowerEntry(b, passed, result, lowering);
  const values = new Values(b, lowering, entry, body.localCount);
  body.parameters.forEach((parameter, i) => values.define(parameter, entry.parameters[i]));
  values.guard = placeGuard(b, body, lowering);
  new Translator(b, values, body, flow).run();
  return b.finishCode();
}

class Translator {
  #terminators: Terminators | undefined;

  constructor(readonly b: FastBuilder, readonly values: Values, readonly body: Body, readonly flow: ControlFlow) {}

  run(): void {
    const { b, values, body: { blocks }, flow: { order, loopDepth } } = this;
    const needed = findNeeded(this.body, order);
    let continues = true;
    for (let rank = 0; rank < order.length; rank++) {
      const index = order[rank];
      const { instructions } = blocks[index];
      const last = instructions.length - 1;
      if (!continues) {
        // Lowering drops some edges, such as a switch's to a default that is unreachable.
        if (!b.isReached(index)) continue;
        b.loopDepth = loopDepth[index];
        b.continueIn(index);
      }
      for (let i = buildParameters(values, blocks[index]); i < last; i++) {
        if (mustRun(instructions[i], needed)) this.#compute(instructions[i], index);
      }
      const terminator = instructions[last] as Terminator | Call;
      continues = this.#runsOn(terminator, order[rank + 1]);
      if (continues && terminator.opcode === "br") continue;
      this.#end(terminator, index);
      if (continues) b.reopen();
    }
  }

  #runsOn({ opcode, targets }: Terminator | Call, next: number): boolean {
    const isStraight = opcode === "br" ? targets.length === 1 : opcode === "invoke";
    return isStraight && targets[0] === next && this.flow.predecessors[next].length === 1 &&
      this.body.blocks[next].instructions[0].opcode !== "phi";
  }

  #compute(instruction: Instruction, block: number): void {
    const { values } = this;
    values.b.position = instruction.position;
    const built = this.#valueOf(instruction, block);
    if (instruction.result !== undefined) values.define(instruction.result, built!, instruction);
  }

  #valueOf(instruction: Instruction, block: number): Built | undefined | void {
    const { values } = this;
    switch (instruction.opcode) {
      case "load":
        return (instruction.access.ordering === "none" ? buildLoad : buildAtomic)(values, instruction);
      case "store":
        return (instruction.access.ordering === "none" ? buildStore : buildAtomic)(values, instruction);
      case "alloca":
        return buildAlloca(values, instruction, block === 0);
      case "call":
        if (instruction.tail === "musttail") refuse("a musttail call", instruction.position);
        return buildCall(values, instruction, false);
      case "cmpxchg":
      case "atomicrmw":
        return buildAtomic(values, instruction);
      case "fence":
        return values.b.node(Op.fence, none, [], 0, instruction.access);
      case "landingpad":
        return buildLandingPad(values, instruction);
      case "va_arg":
        return buildVaArg(values, instruction);
      default:
        return (isAggregate(instruction.type) ? buildAggregateOperation : buildOperation)(
          values,
          instruction as Operation,
        );
    }
  }

  #end(terminator: Terminator | Call, block: number): void {
    const { values, body: { blocks } } = this;
    const { b, guard, lowering } = values;
    b.position = terminator.position;
    switch (terminator.opcode) {
      case "br":
        return this.#branch(terminator, block);
      case "ret":
        if (guard) checkGuard(b, guard, lowering);
        return values.entry.lowerReturn(terminator.operands.length ? values.members(terminator.operands[0]) : []);
      case "invoke":
        return buildInvoke(values, terminator, blocks, block);
      case "resume":
        return buildResume(values, terminator);
      case "switch":
        return (this.#terminators ??= new Terminators(values, blocks, this.flow)).switch(block, terminator);
      case "indirectbr":
        return (this.#terminators ??= new Terminators(values, blocks, this.flow)).indirectBranch(block, terminator);
      default:
        b.terminate(Op.unreachable, [], []);
    }
  }

  #branch({ operands, targets }: Terminator, from: number): void {
    const { values } = this;
    const yes = this.#edge(from, targets[0]);
    if (targets.length === 1 || targets[0] === targets[1]) return void values.b.terminate(Op.jump, [], [yes]);
    values.b.terminate(Op.branch, [values.node(operands[0])], [yes, this.#edge(from, targets[1])]);
  }

  #edge(from: number, target: number): Edge {
    return { target, arguments: buildArguments(this.values, from, this.body.blocks[target]), weight: 1 };
  }
}
