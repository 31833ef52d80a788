/**
 * Turns a function's IR into its first snapshot, in one walk over the blocks in dominator order.
 * Blocks keep their numbers; those that an instruction needs for itself come after them.
 *
 * Requires: the body has been verified.
 *
 * @module
 */

import { DagBuilder, type Simplifier } from "../../../core/dag/builder.ts";
import type { Dag } from "../../../core/dag/dag.ts";
import { Flag } from "../../../core/dag/flags.ts";
import { Op } from "../../../core/dag/op.ts";
import { none } from "../../../core/dag/value_type.ts";
import type { Body } from "../../../core/ir/instruction.ts";
import { isAggregate } from "../../../core/ir/type.ts";
import type { ControlFlow } from "../../../core/support/control_flow.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { type FunctionEntry, infersSpaces, type Lowering } from "../../../core/target/target.ts";
import { buildAtomic } from "./atomics.ts";
import { buildCall, passedType } from "./calls.ts";
import { checkDemands } from "./demands.ts";
import { buildParameters } from "./edges.ts";
import { buildInvoke, buildLandingPad, buildResume } from "./exceptions.ts";
import { shareLocals } from "./lifetimes.ts";
import { buildAlloca, buildLoad, buildStore, buildVaArg, localAddress } from "./memory.ts";
import { buildAggregateOperation, buildOperation } from "./operations.ts";
import { defineKernelParameter } from "./pointers.ts";
import { checkGuard, placeGuard } from "./stack_protector.ts";
import { isTailCall } from "./tail_calls.ts";
import { Terminators } from "./terminators.ts";
import { type Built, Values } from "./values.ts";

export function buildDag(body: Body, flow: ControlFlow, lowering: Lowering, simplify?: Simplifier): Dag {
  const b = new DagBuilder(flow, simplify);
  b.position = lowering.function.position;
  if (lowering.target.legality.hasUnsignedOffsets) b.offsetFlags = Flag.nuw;
  checkDemands(lowering);
  b.open(0);
  const entry = buildEntry(b, lowering);
  const values = new Values(b, lowering, entry, body.localCount);
  defineParameters(values, body);
  values.guard = placeGuard(b, body, lowering);
  values.sharedSlots = shareLocals(values, body, flow);
  const terminators = new Terminators(values, body.blocks, flow);
  for (let rank = 0; rank < flow.order.length; rank++) {
    const index = flow.order[rank];
    if (index !== 0) b.open(index);
    buildBlock(values, terminators, body, index);
  }
  return b.finish();
}

function buildEntry(b: DagBuilder, lowering: Lowering): FunctionEntry {
  const { type, parameters, result, attributes } = lowering.function.signature;
  if (attributes.has("naked")) refuse("Cannot compile a naked function: not supported", b.position);
  const passed = type.parameters.map((parameter, i) => passedType(parameter, parameters[i], lowering));
  return lowering.target.abi.lowerEntry(b, passed, passedType(type.result, result, lowering), lowering);
}

function defineParameters(values: Values, { parameters }: Body): void {
  const { lowering, entry } = values;
  const { function: owner, target, module } = lowering;
  values.marksPointers = infersSpaces(lowering);
  const isKernel = values.marksPointers && target.addressSpaces!.isKernel(owner, module);
  parameters.forEach((parameter, i) => {
    if (isKernel) defineKernelParameter(values, parameter, entry.parameters[i], owner.signature.parameters[i]);
    else values.define(parameter, entry.parameters[i]);
  });
}

function buildBlock(values: Values, terminators: Terminators, body: Body, index: number): void {
  const { b, guard, lowering } = values;
  const { blocks } = body;
  const { instructions } = blocks[index];
  for (let i = buildParameters(values, blocks[index]);; i++) {
    const instruction = instructions[i];
    let built: Built | undefined;
    b.position = instruction.position;
    switch (instruction.opcode) {
      case "load":
        built = (instruction.access.ordering === "none" ? buildLoad : buildAtomic)(values, instruction);
        break;
      case "store":
        (instruction.access.ordering === "none" ? buildStore : buildAtomic)(values, instruction);
        break;
      case "br":
        return terminators.branch(index, instruction);
      case "call":
        // A jump skips the guard's check at the return, so it is made only if it must be, and checks first.
        if (guard && instruction.tail === "musttail") checkGuard(b, guard, lowering);
        built = buildCall(
          values,
          instruction,
          (!guard || instruction.tail === "musttail") && isTailCall(lowering, body, index, i),
        );
        if (built === undefined) return;
        break;
      case "alloca": {
        const shared = values.sharedSlots?.get(instruction);
        built = shared ? localAddress(values, instruction, shared) : buildAlloca(values, instruction, index === 0);
        break;
      }
      case "ret":
        if (guard) checkGuard(b, guard, lowering);
        return values.entry.lowerReturn(instruction.operands.length ? values.members(instruction.operands[0]) : []);
      case "switch":
        return terminators.switch(index, instruction);
      case "indirectbr":
        return terminators.indirectBranch(index, instruction);
      case "unreachable":
        return void b.terminate(Op.unreachable, [], []);
      case "cmpxchg":
      case "atomicrmw":
        built = buildAtomic(values, instruction);
        break;
      case "fence":
        b.node(Op.fence, none, [], 0, instruction.access);
        break;
      case "invoke":
        return buildInvoke(values, instruction, blocks, index);
      case "landingpad":
        built = buildLandingPad(values, instruction);
        break;
      case "resume":
        return buildResume(values, instruction);
      case "va_arg":
        built = buildVaArg(values, instruction);
        break;
      case "phi":
        return refuse(`Cannot compile the instruction "${instruction.opcode}": not supported`, instruction.position);
      default:
        built = (isAggregate(instruction.type) ? buildAggregateOperation : buildOperation)(values, instruction);
    }
    if (instruction.result !== undefined) values.define(instruction.result, built!, instruction);
  }
}
