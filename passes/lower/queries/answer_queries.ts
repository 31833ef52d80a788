/**
 * Answers `llvm.is.constant` and `llvm.objectsize`, and drops the code that the answers rule out. That is no
 * optimization: C guards calls to functions that do not exist, and assembly that needs an immediate, with these.
 *
 * The algorithm is conditional constant propagation, in one pessimistic walk: an edge from a block that has not been
 * visited counts as taken, and what arrives by it as unknown.
 *
 * Requires: the body has been verified.
 * Ensures: no reachable block holds a query.
 *
 * @module
 */

import { scalar } from "../../../core/ir/builder/constants.ts";
import { draftInstruction, redraft } from "../../../core/ir/drafts.ts";
import {
  type BasicBlock,
  type Call,
  debugAfterRewriting,
  type Instruction,
  type Terminator,
  terminatorOf,
} from "../../../core/ir/instruction.ts";
import { VOID } from "../../../core/ir/type.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import { analyzeControlFlow, type ControlFlow, dominates, NO_BLOCK } from "../../../core/support/control_flow.ts";
import type { Lowering } from "../../../core/target/target.ts";
import type { Parsed } from "../../inspectors.ts";
import { calleeOf } from "../build/calls.ts";
import { checkCallee, checkDeclaration, immediate } from "../build/intrinsics/intrinsic.ts";
import { Extents } from "./extents.ts";
import { isManifest, knownResult } from "./known_result.ts";

const IS_CONSTANT = /^llvm\.is\.constant(\.|$)/;
const OBJECT_SIZE = /^llvm\.objectsize(\.|$)/;

function callsIntrinsic(call: Call, name: RegExp): boolean {
  const callee = calleeOf(call);
  return callee !== undefined && callee.isIntrinsic && name.test(callee.name);
}

function hasQueries({ instructions }: BasicBlock): boolean {
  for (let i = 0; i < instructions.length; i++) {
    const each = instructions[i];
    if (each.opcode !== "call" || each.type.kind !== "integer") continue;
    if (callsIntrinsic(each, IS_CONSTANT) || callsIntrinsic(each, OBJECT_SIZE)) return true;
  }
  return false;
}

/** The function with `llvm.is.constant` and `llvm.objectsize` answered. It is the very same if it calls neither. */
export function answerQueries(parsed: Parsed, lowering: Lowering): Parsed {
  return parsed.body.blocks.some(hasQueries) ? withAnswers(parsed, lowering) : parsed;
}

function withAnswers({ body, flow }: Parsed, lowering: Lowering): Parsed {
  const propagation = new Propagation(flow, new Extents(lowering, body.parameters));
  for (const index of flow.order) propagation.visit(index, body.blocks[index]);
  const blocks = body.blocks.map((block, index) => propagation.rewritten(index, block));
  const { parameters, localCount, localName } = body;
  return {
    body: { parameters, blocks, localCount, localName, debug: debugAfterRewriting(body) },
    flow: analyzeControlFlow(blocks.map((block) => terminatorOf(block).targets)),
  };
}

class Propagation {
  /** What stands for each instruction that is dropped. */
  readonly #results = new Map<Local, Value>();
  readonly #dead = new Set<number>();
  /** For each block that ends in a settled branch, the one block that it goes to. */
  readonly #destinations = new Map<number, number>();

  constructor(readonly flow: ControlFlow, readonly extents: Extents) {}

  visit(block: number, { instructions }: BasicBlock): void {
    if (block !== 0 && !this.#isEntered(block)) return void this.#dead.add(block);
    for (const original of instructions) {
      const instruction = this.#withResults(original, block);
      const known = instruction.result && this.#resultOf(instruction);
      if (known !== undefined) this.#results.set(instruction.result!, known);
      this.extents.note(instruction);
      const destination = destinationOf(instruction);
      if (destination !== NO_BLOCK) this.#destinations.set(block, destination);
    }
  }

  rewritten(index: number, block: BasicBlock): BasicBlock {
    const instructions = block.instructions
      .filter(({ result }) => result === undefined || !this.#results.has(result))
      .map((instruction) => this.#withResults(instruction, index));
    const destination = this.#destinations.get(index);
    if (destination === undefined) return { name: block.name, instructions };
    const jump = draftInstruction<Terminator>("br", VOID, [], terminatorOf(block).position);
    jump.targets = [destination];
    return { name: block.name, instructions: instructions.with(-1, jump) };
  }

  #isEntered(block: number): boolean {
    const { flow } = this;
    return !this.#dead.has(flow.dominator[block]) &&
      flow.predecessors[block].some((from) => !dominates(flow, block, from) && this.#mayTake(from, block));
  }

  #mayTake(from: number, to: number): boolean {
    return this.flow.rank[from] >= 0 && !this.#dead.has(from) && (this.#destinations.get(from) ?? to) === to;
  }

  /** A phi also loses the edges that are not taken. */
  #withResults(instruction: Instruction, block: number): Instruction {
    const resultOf = (each: Value): Value => each.kind === "local" ? this.#results.get(each) ?? each : each;
    if (instruction.opcode !== "phi" && instruction.operands.every((each) => resultOf(each) === each)) {
      return instruction;
    }
    const operands = instruction.operands.map(resultOf);
    if (instruction.opcode !== "phi") return redraft(instruction, operands);
    const isTaken = (_: unknown, i: number): boolean => this.#mayTake(instruction.blocks[i], block);
    const phi = redraft(instruction, operands.filter(isTaken));
    phi.blocks = instruction.blocks.filter(isTaken);
    return phi;
  }

  #resultOf(instruction: Instruction): Value | undefined {
    if (instruction.opcode !== "call") return knownResult(instruction);
    if (callsIntrinsic(instruction, IS_CONSTANT)) {
      check(instruction, "i1 ...");
      return scalar(instruction.type, BigInt(isManifest(instruction.operands.at(-1)!)));
    }
    if (!callsIntrinsic(instruction, OBJECT_SIZE)) return knownResult(instruction);
    // Older IR has fewer flags.
    check(instruction, "size ptr i1 i1 i1 | size ptr i1 i1 | size ptr i1");
    const isSet = (flag: number): boolean =>
      flag + 1 < instruction.operands.length && immediate(instruction, flag) !== 0;
    const question = { wantsLeast: isSet(1), isNullUnknown: isSet(2) };
    return this.extents.objectSize(instruction.operands[1], instruction.type, question);
  }
}

function check(call: Call, signature: string): void {
  checkDeclaration(calleeOf(call)!, signature, call.position);
  checkCallee(call, calleeOf(call)!);
}

/** Where a branch or a switch on a constant goes, or else `NO_BLOCK`. */
function destinationOf(instruction: Instruction): number {
  if (instruction.opcode !== "br" && instruction.opcode !== "switch") return NO_BLOCK;
  const { opcode, operands, targets } = instruction;
  const [subject] = operands;
  if (subject?.kind !== "scalar") return NO_BLOCK;
  if (opcode === "br") return targets[subject.value === 0n ? 1 : 0];
  return targets[operands.findLastIndex((each) => each.kind === "scalar" && each.value === subject.value)];
}
