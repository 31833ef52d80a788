/**
 * The constants that legalizations are proved for, where they look at an operand's value: all, if there are few enough.
 *
 * @module
 */

import type { ValueType } from "../../../../core/dag/value_type.ts";
import { lowMask } from "../../../../core/support/bits.ts";

export interface Sample<Value> {
  readonly values: readonly Value[];
  /** There are no others. */
  readonly isComplete: boolean;
}

const upTo = (count: number): number[] => Array.from({ length: count }, (_, i) => i);

function inType({ bits }: ValueType, values: readonly (number | bigint)[]): Sample<bigint> {
  const distinct = new Set(values.map((value) => BigInt.asIntN(bits, BigInt(value))));
  return { values: [...distinct], isComplete: distinct.size === 2 ** bits };
}

/** Every count below the width. */
export function shiftCounts({ bits }: ValueType): Sample<bigint> {
  return { values: upTo(bits).map(BigInt), isComplete: true };
}

/** A comparison is simpler with zero, with a limit, or with a bound whose low half is one of those. */
export function boundsToCompare(type: ValueType): Sample<bigint> {
  const half = 1n << BigInt(type.bits >> 1);
  return inType(type, [0, -1, lowMask(type.bits - 1), 5n * half, 5n * half - 1n]);
}

/** Among them are those whose multiplier needs an extra bit, the even ones of that kind, and the largest. */
export function divisorsOf(type: ValueType): Sample<bigint> {
  const largest = lowMask(type.bits - 1);
  const all = type.bits === 8 && !type.lanes;
  const { values, isComplete } = inType(type, all ? upTo(256) : [3, 7, 10, 14, 641, 16, -1, -7, -8, largest, ~largest]);
  return { values: values.filter((value) => value !== 0n), isComplete };
}

/** The shuffles that machines have instructions for, and some that none has. A lane that is left open is -1. */
export function masksFor(lanes: number): Sample<readonly number[]> {
  const both = 2 * lanes;
  if (lanes <= 2) {
    const values = upTo(both ** lanes).map((code) => upTo(lanes).map((i) => Math.floor(code / both ** i) % both));
    return { values, isComplete: true };
  }
  const scattered = (i: number, seed: number): number => Math.imul(i + seed, 0x9e3779b1) >>> 11;
  const sources: readonly ((i: number) => number)[] = [
    () => 1,
    (i) => lanes - 1 - i,
    (i) => i ^ 1,
    (i) => i + 1,
    (i) => (i + 1) % lanes,
    (i) => 2 * i,
    (i) => 2 * i + 1,
    (i) => (i >> 1) + i % 2 * lanes,
    (i) => (i + lanes >> 1) + i % 2 * lanes,
    (i) => i + i % 2 * lanes,
    (i) => (i & ~1) + i % 2 * lanes,
    (i) => i === 1 ? lanes : i,
    (i) => scattered(i, 1) % lanes,
    (i) => scattered(i, 100),
    (i) => i % 3 === 0 ? -1 : scattered(i, 200),
  ];
  return { values: sources.map((source) => upTo(lanes).map((i) => source(i) % both)), isComplete: false };
}
