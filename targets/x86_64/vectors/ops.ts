/**
 * SSE2's vector instructions as operations of the DAG, with their meaning. An operand may be any
 * vector: only the result's type says how wide the lanes are.
 *
 * @module
 */

import { defineOp, type Op } from "../../../core/dag/op.ts";

/** Reads lane `index` of operand `operand`, unsigned. Lanes are as wide as the result's unless `bits` says otherwise. */
type Reader = (operand: number, index: number, bits?: number) => bigint;

interface Lane {
  readonly read: Reader;
  readonly index: number;
  readonly count: number;
  readonly bits: number;
  readonly attribute: number;
}

function byLane(name: string, meaning: (lane: Lane) => bigint): Op {
  return defineOp(`x86.${name}`, {
    evaluate(operands, bits, attribute): bigint {
      const read: Reader = (operand, index, width = bits) =>
        BigInt.asUintN(width, operands[operand] >> BigInt(index * width));
      let result = 0n;
      for (let index = 0, count = 128 / bits; index < count; index++) {
        result |= BigInt.asUintN(bits, meaning({ read, index, count, bits, attribute })) << BigInt(index * bits);
      }
      return result;
    },
  });
}

function pack(name: string, isSigned: boolean): Op {
  return byLane(name, ({ read, index, count, bits }) => {
    const value = BigInt.asIntN(bits * 2, read(index * 2 < count ? 0 : 1, index % (count / 2), bits * 2));
    const low = isSigned ? -1n << BigInt(bits - 1) : 0n, high = low + (1n << BigInt(bits)) - 1n;
    return value < low ? low : value > high ? high : value;
  });
}

/** The second operand is an `i32`, the count for every lane. */
function shift(name: string, apply: (value: bigint, count: bigint, bits: number) => bigint): Op {
  return byLane(
    name,
    ({ read, index, bits }) => apply(read(0, index), BigInt(Math.min(Number(read(1, 0, 32)), bits)), bits),
  );
}

/** The attribute holds a two-bit index for each of four lanes. */
const chosen = (attribute: number, index: number): number => attribute >> (index & 3) * 2 & 3;

export const UNPACK_LOW = byLane("unpackLow", ({ read, index }) => read(index & 1, index >> 1));
export const UNPACK_HIGH = byLane("unpackHigh", ({ read, index, count }) => read(index & 1, count + index >> 1));
export const PERMUTE = byLane("permute", ({ read, index, attribute }) => read(0, chosen(attribute, index)));
export const PERMUTE_LOW = byLane(
  "permuteLow",
  ({ read, index, attribute }) => read(0, index < 4 ? chosen(attribute, index) : index),
);
export const PERMUTE_HIGH = byLane(
  "permuteHigh",
  ({ read, index, attribute }) => read(0, index < 4 ? index : 4 + chosen(attribute, index)),
);
/** Two of four lanes from the first operand, then two from the second. */
export const PERMUTE_PAIR = byLane(
  "permutePair",
  ({ read, index, attribute }) => read(index >> 1, chosen(attribute, index)),
);
/** The first operand with the second's lane 0. */
export const MOVE_LOW = byLane("moveLow", ({ read, index }) => read(index === 0 ? 1 : 0, index));
/** Each operand's lanes, saturated to half their width. */
export const PACK_SIGNED = pack("packSigned", true), PACK_UNSIGNED = pack("packUnsigned", false);

export const SHIFT_LEFT = shift("shiftLeft", (value, count) => value << count);
export const SHIFT_RIGHT = shift("shiftRight", (value, count) => value >> count);
export const SHIFT_SIGNED = shift("shiftSigned", (value, count, bits) => BigInt.asIntN(bits, value) >> count);
/** Moves the whole vector by as many bytes as the attribute says. */
export const BYTES_UP = defineOp("x86.bytesUp", {
  evaluate: ([value], _, bytes) => BigInt.asUintN(128, value << BigInt(bytes * 8)),
});
export const BYTES_DOWN = defineOp("x86.bytesDown", { evaluate: ([value], _, bytes) => value >> BigInt(bytes * 8) });

/** The full products of the low halves of 64-bit lanes. */
export const MULTIPLY_LOW_HALVES = byLane(
  "multiplyLowHalves",
  ({ read, index }) => read(0, index * 2, 32) * read(1, index * 2, 32),
);

/** A vector whose lane 0 is the scalar. Nothing may look at the other lanes. */
export const FROM_SCALAR = defineOp("x86.fromScalar", { evaluate: ([value]) => value });
/** The low bits of a vector. */
export const TO_SCALAR = defineOp("x86.toScalar", { evaluate: ([value], bits) => BigInt.asUintN(bits, value) });
/** The attribute numbers the 16-bit lane. */
export const INSERT_WORD = byLane(
  "insertWord",
  ({ read, index, attribute }) => index === attribute ? read(1, 0) : read(0, index),
);
export const EXTRACT_WORD = defineOp("x86.extractWord", {
  evaluate: ([value], _, index) => BigInt.asUintN(16, value >> BigInt(index * 16)),
});
