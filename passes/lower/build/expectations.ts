/**
 * Reads the `llvm.expect` behind a branch, for IR in which no optimizer has made weights of it.
 *
 * @module
 */

import { Condition, isEquality } from "../../../core/dag/condition.ts";
import { f64 } from "../../../core/dag/value_type.ts";
import { type BasicBlock, type Call, terminatorOf } from "../../../core/ir/instruction.ts";
import { floatFromNumber } from "../../../core/support/float.ts";

/** The call, a cast and a comparison come right before the branch. */
const FARTHEST = 4;
/** A stated probability nearer to even than this is left to the other heuristics. */
const SURE = 0.9;

/** What the condition of the block's branch is expected to be, if anything says. */
export function expectedTruth(block: BasicBlock): boolean | undefined {
  const { instructions } = block;
  let value = terminatorOf(block).operands[0];
  let bound: bigint | undefined;
  let holdsIfEqual = false;
  for (let i = instructions.length - 2; i >= 0 && i >= instructions.length - 1 - FARTHEST; i--) {
    const each = instructions[i];
    if (each.result !== value) continue;
    if (each.opcode === "call") {
      const expected = each.operands[2];
      const isMet = isExpectationMet(each);
      if (isMet === undefined || expected.kind !== "scalar") return undefined;
      const truth = (expected.value === (bound ?? 0n)) === holdsIfEqual;
      return truth === isMet;
    }
    if (each.opcode === "icmp" && bound === undefined) {
      const right = each.operands[1];
      if (!isEquality(each.indices[0]) || right.kind !== "scalar") return undefined;
      bound = right.value;
      holdsIfEqual = each.indices[0] === Condition.eq;
    } else if (each.opcode !== "trunc" && each.opcode !== "zext") return undefined;
    value = each.operands[0];
  }
  return undefined;
}

/** Nothing for any other call. */
function isExpectationMet({ operands }: Call): boolean | undefined {
  const callee = operands[0];
  const chance = operands[3];
  if (callee.kind !== "global" || !callee.global.name.startsWith("llvm.expect.") || operands.length < 3) {
    return undefined;
  }
  if (chance === undefined) return true;
  if (chance.kind !== "scalar") return undefined;
  // Positive floats are in the order of their bits.
  if (chance.value >= floatFromNumber(f64, SURE)) return true;
  return chance.value <= floatFromNumber(f64, 1 - SURE) ? false : undefined;
}
