/**
 * Runs of consecutive integers that may wrap around, which is what a comparison with a constant selects.
 *
 * @module
 */

import { Condition, holdsWhen, isSignedCondition } from "../../../core/dag/condition.ts";
import type { Instruction } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import type { Position } from "../../../core/support/refusal.ts";
import type { Editor } from "../editor.ts";
import { BOOLEAN, constantOf } from "../simplify/constants.ts";

/** `size` integers from `low` on, which is unsigned. */
export interface Region {
  readonly bits: number;
  readonly low: bigint;
  readonly size: bigint;
}

export function regionFrom(bits: number, low: bigint, size: bigint): Region {
  return { bits, low: BigInt.asUintN(bits, low), size };
}

/** The integers that compare so with the bound. */
export function regionWhere(condition: Condition, bound: bigint, bits: number): Region {
  const all = 1n << BigInt(bits);
  if (condition === Condition.eq) return regionFrom(bits, bound, 1n);
  if (condition === Condition.ne) return regionFrom(bits, bound + 1n, all - 1n);
  const least = isSignedCondition(condition) ? all >> 1n : 0n;
  const below = BigInt.asUintN(bits, bound - least);
  const equal = holdsWhen(condition, "equal") ? 1n : 0n;
  return holdsWhen(condition, "less")
    ? regionFrom(bits, least, below + equal)
    : regionFrom(bits, bound + 1n - equal, all - below - 1n + equal);
}

export function complement({ bits, low, size }: Region): Region {
  return regionFrom(bits, low + size, (1n << BigInt(bits)) - size);
}

/** There is none if it would have two parts. */
export function intersection(a: Region, b: Region): Region | undefined {
  const { bits } = a;
  const all = 1n << BigInt(bits);
  if (a.size === all || b.size === all) return a.size === all ? b : a;
  // Counted from `a.low`, `b` is the run from `start`, and what wraps around to zero.
  const start = BigInt.asUintN(bits, b.low - a.low);
  const within = (end: bigint): bigint => end < a.size ? end : a.size;
  const upper = within(start + b.size) - start;
  const lower = within(start + b.size - all);
  if (upper > 0n) return lower > 0n ? undefined : regionFrom(bits, b.low, upper);
  return regionFrom(bits, a.low, lower > 0n ? lower : 0n);
}

export function areDisjoint(a: Region, b: Region): boolean {
  return intersection(a, b)?.size === 0n;
}

/** Appends a test of whether the value is in the region, which is neither empty nor everything. */
export function testRegion(editor: Editor, list: Instruction[], value: Value, region: Region, at: Position): Value {
  const { bits, low, size } = region;
  const { type } = value;
  const all = 1n << BigInt(bits);
  const end = BigInt.asUintN(bits, low + size);
  const compare = (condition: Condition, left: Value, bound: bigint): Value =>
    editor.compute(list, "icmp", BOOLEAN, [left, constantOf(type, bound)], at, { indices: [condition] });
  if (size === 1n) return compare(Condition.eq, value, low);
  if (size === all - 1n) return compare(Condition.ne, value, end);
  if (low === 0n || low === all >> 1n) return compare(low === 0n ? Condition.ult : Condition.slt, value, end);
  if (end === 0n || end === all >> 1n) return compare(end === 0n ? Condition.ugt : Condition.sgt, value, low - 1n);
  const from = (start: bigint): Value => editor.compute(list, "add", type, [value, constantOf(type, -start)], at);
  return size < all >> 1n
    ? compare(Condition.ult, from(low), size)
    : compare(Condition.ugt, from(end), all - size - 1n);
}
