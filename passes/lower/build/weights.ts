/**
 * How likely edges are when no profile says. The first of these that tells two edges apart decides:
 * `llvm.expect` is right, paths that end badly are rare, loops go round, and values seldom equal a null, a zero or each other.
 *
 * @module
 */

import { Condition, isEquality } from "../../../core/dag/condition.ts";
import { type BasicBlock, type Instruction, terminatorOf } from "../../../core/ir/instruction.ts";
import { type ControlFlow, isInLoop, NO_BLOCK } from "../../../core/support/control_flow.ts";
import { intTable } from "../../../core/support/tables.ts";
import { calleeOf } from "./calls.ts";
import { expectedTruth } from "./expectations.ts";

/** How often an edge to a cold block is taken, for each time that another is. */
const COLD_WEIGHT = 1 / 2048;

const LOOP_EXIT_WEIGHT = 1 / 31;
const SELDOM = 3 / 8;

/** What is known of a block. */
enum Heat {
  unknown,
  /** Every path from it meets `unreachable` or a cold call. */
  cold,
  /** Its one predecessor is expected to avoid it. */
  avoided,
  /** Its one predecessor is expected to go to it. */
  expected,
}

/** By block, its `Heat`. */
export function findColdBlocks(blocks: readonly BasicBlock[], { order, predecessors }: ControlFlow): Int32Array {
  const cold = intTable(blocks.length);
  for (let i = order.length - 1; i >= 0; i--) {
    const block = blocks[order[i]];
    const { opcode, targets } = terminatorOf(block);
    let isCold = opcode !== "ret";
    for (let k = 0; isCold && k < targets.length; k++) isCold = cold[targets[k]] === Heat.cold;
    if (i > 0 && (isCold || makesColdCall(block))) cold[order[i]] = Heat.cold;
    const truth = opcode === "br" && targets.length === 2 ? expectedTruth(block) : undefined;
    if (truth === undefined) continue;
    const likely = targets[truth ? 0 : 1];
    const unlikely = targets[truth ? 1 : 0];
    if (predecessors[unlikely].length === 1) cold[unlikely] ||= Heat.avoided;
    else if (predecessors[likely].length === 1) cold[likely] ||= Heat.expected;
  }
  return cold;
}

function makesColdCall({ instructions }: BasicBlock): boolean {
  for (let i = 0; i < instructions.length; i++) {
    const each = instructions[i];
    if (each.opcode === "call" && (each.signature.isCold || calleeOf(each)?.signature.isCold)) return true;
  }
  return false;
}

/** An edge's weight going by where it leads: 1 unless there is something against it. */
export function pathWeight(flow: ControlFlow, cold: Int32Array, from: number, to: number): number {
  if (cold[to] === Heat.avoided) return COLD_WEIGHT;
  if (cold[to] === Heat.expected) return 1 / COLD_WEIGHT;
  if (cold[to] === Heat.cold) return cold[from] === Heat.cold && !isLoopExit(flow, from, to) ? 1 : COLD_WEIGHT;
  return isLoopExit(flow, from, to) ? LOOP_EXIT_WEIGHT : 1;
}

function isLoopExit(flow: ControlFlow, from: number, to: number): boolean {
  return flow.loop[from] !== NO_BLOCK && !isInLoop(flow, to, flow.loop[from]);
}

/** The chance that a boolean is true, going by the instruction that gives it. */
export function chanceOfTruth(definition: Instruction | undefined): number {
  if (definition?.opcode !== "icmp" && definition?.opcode !== "fcmp") return 1 / 2;
  const condition: Condition = definition.indices[0];
  const right = definition.operands[1];
  const bound = right.kind === "scalar" ? right.value : right.kind === "zero" ? 0n : undefined;
  if (isEquality(condition) && (right.type.kind === "pointer" || bound === 0n || bound === -1n)) {
    return condition === Condition.eq ? SELDOM : 1 - SELDOM;
  }
  switch (condition) {
    case Condition.slt:
      return bound === 0n || bound === 1n ? SELDOM : 1 / 2;
    case Condition.sgt:
      return bound === 0n || bound === -1n ? 1 - SELDOM : 1 / 2;
    case Condition.foeq:
      return SELDOM;
    case Condition.fune:
      return 1 - SELDOM;
    case Condition.funo:
      return COLD_WEIGHT;
    case Condition.ford:
      return 1 - COLD_WEIGHT;
    default:
      return 1 / 2;
  }
}
