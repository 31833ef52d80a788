/**
 * The vector instructions as operations of the DAG, with their meaning. An operand may be any vector: only the result's
 * type says how wide the lanes are. Most treat the two halves of a wide vector apart.
 *
 * @module
 */

import { evaluateScalar } from "../../../core/dag/evaluate.ts";
import { defineOp, Op } from "../../../core/dag/op.ts";
import { f16, f32, f64, integer, type ValueType } from "../../../core/dag/value_type.ts";
import { convertFloat, floatFromInteger, floatToInteger } from "../../../core/support/float.ts";

/** Reads lane `index` of operand `operand`, unsigned. Lanes are as wide as the result's unless `bits` says otherwise. */
type Reader = (operand: number, index: number, bits?: number) => bigint;

interface Lane {
  readonly read: Reader;
  readonly operands: readonly bigint[];
  readonly index: number;
  readonly count: number;
  readonly bits: number;
  readonly attribute: number;
}

/** Lanes are numbered afresh every `span` bits. The result's type says how many of its 256 bits count. */
function byLane(name: string, meaning: (lane: Lane) => bigint, span = 128): Op {
  return defineOp(`x86.${name}`, {
    foldsUpTo: 256,
    evaluate(operands, bits, attribute): bigint {
      let result = 0n;
      for (let start = 0; start < 256; start += span) {
        const read: Reader = (operand, index, width = bits) =>
          BigInt.asUintN(width, operands[operand] >> BigInt(start + index * width));
        for (let index = 0, count = span / bits; index < count; index++) {
          const lane = meaning({ read, operands, index, count, bits, attribute });
          result |= BigInt.asUintN(bits, lane) << BigInt(start + index * bits);
        }
      }
      return result;
    },
  });
}

function acrossHalves(name: string, meaning: (lane: Lane) => bigint): Op {
  return byLane(name, meaning, 256);
}

function pack(name: string, isSigned: boolean): Op {
  return byLane(name, ({ read, index, count, bits }) => {
    const value = BigInt.asIntN(bits * 2, read(index * 2 < count ? 0 : 1, index % (count / 2), bits * 2));
    const low = isSigned ? -1n << BigInt(bits - 1) : 0n;
    const high = low + (1n << BigInt(bits)) - 1n;
    return value < low ? low : value > high ? high : value;
  });
}

/** The count for every lane is the second operand: a constant, or a vector's low 64 bits. */
function shift(name: string, apply: (value: bigint, count: bigint, bits: number) => bigint): Op {
  return byLane(name, ({ read, operands, index, bits }) => {
    return apply(read(0, index), BigInt(Math.min(Number(BigInt.asUintN(64, operands[1])), bits)), bits);
  });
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
/** A bit of the attribute for each lane chooses within a half: of the first operand for even lanes, else of the second. */
export const PERMUTE_DOUBLES = acrossHalves(
  "permuteDoubles",
  ({ read, index, attribute }) => read(index & 1, index & 2 | attribute >> index & 1),
);
/** The first operand's 32-bit lanes that the second numbers. */
export const PERMUTE_WITHIN = byLane("permuteWithin", ({ read, index }) => read(0, Number(read(1, index)) & 3));
/** Four bits of the attribute for each half: the number of one of the operands' four, or 8 for zero. */
export const PERMUTE_HALVES = acrossHalves("permuteHalves", ({ read, index, count, attribute }) => {
  const control = attribute >> (index * 2 < count ? 0 : 4);
  return control & 8 ? 0n : read(control >> 1 & 1, (control & 1) * count / 2 + index % (count / 2));
});
/** The attribute is that of `insertps`: from the top, the second operand's lane, the place for it, and the lanes to clear. */
export const INSERT_FLOAT = byLane("insertFloat", ({ read, index, attribute }) => {
  return attribute >> index & 1 ? 0n : index === chosen(attribute, 2) ? read(1, chosen(attribute, 3)) : read(0, index);
});
export const KEEP_LOW = byLane("keepLow", ({ read, index }) => index === 0 ? read(0, 0) : 0n);
/** The first operand with the second's lane 0. */
export const MOVE_LOW = byLane("moveLow", ({ read, index }) => read(index === 0 ? 1 : 0, index));
/** Each operand's lanes, saturated to half their width. */
export const PACK_SIGNED = pack("packSigned", true), PACK_UNSIGNED = pack("packUnsigned", false);

export const SHIFT_LEFT = shift("shiftLeft", (value, count) => value << count);
export const SHIFT_RIGHT = shift("shiftRight", (value, count) => value >> count);
export const SHIFT_SIGNED = shift("shiftSigned", (value, count, bits) => BigInt.asIntN(bits, value) >> count);
/** These three move bytes by as many places as the attribute says. The last fills up from its second operand. */
export const BYTES_UP = byLane(
  "bytesUp",
  ({ read, index, attribute }) => index < attribute ? 0n : read(0, index - attribute),
);
export const BYTES_DOWN = byLane(
  "bytesDown",
  ({ read, index, attribute }) => index + attribute > 15 ? 0n : read(0, index + attribute),
);
export const ALIGN = byLane(
  "align",
  ({ read, index, attribute }) => read(index + attribute >> 4, index + attribute & 15),
);
/** Takes a lane from the second operand where the attribute has its bit set. The bits repeat after eight lanes. */
export const BLEND = acrossHalves("blend", ({ read, index, attribute }) => read(attribute >> (index & 7) & 1, index));
/** The first operand's bytes that the second numbers, or zero for a negative number. */
export const LOOK_UP = byLane(
  "lookUp",
  ({ read, index }) => read(1, index) > 127n ? 0n : read(0, Number(read(1, index)) & 15),
);
export const PERMUTE_QUADS = acrossHalves(
  "permuteQuads",
  ({ read, index, attribute }) => read(0, chosen(attribute, index)),
);
/** The second operand's 32-bit lanes that the first numbers. */
export const PERMUTE_BY = acrossHalves("permuteBy", ({ read, index }) => read(1, Number(read(0, index)) & 7));
export const BROADCAST = acrossHalves("broadcast", ({ read }) => read(0, 0));

/** The attribute numbers the half. */
export const HALF = defineOp("x86.half", {
  foldsUpTo: 256,
  evaluate: ([value], _, which) => BigInt.asUintN(128, value >> BigInt(which * 128)),
});
export const JOIN = defineOp("x86.join", { foldsUpTo: 256, evaluate: ([low, high]) => low | high << 128n });
export const REPEAT_HALF = defineOp("x86.repeatHalf", { foldsUpTo: 256, evaluate: ([half]) => half | half << 128n });
/** A wide vector whose low half is the operand. Nothing may look at the other. */
export const WIDEN = defineOp("x86.widen", { evaluate: ([low]) => low });

/** These convert the operand's first lanes. An extension's attribute is the width that they have there. */
export const EXTEND_ZERO = acrossHalves("extendZero", ({ read, index, attribute }) => read(0, index, attribute));
export const EXTEND_SIGN = acrossHalves(
  "extendSign",
  ({ read, index, attribute }) => BigInt.asIntN(attribute, read(0, index, attribute)),
);
export const FLOATS_TO_DOUBLES = acrossHalves(
  "floatsToDoubles",
  ({ read, index }) => convertFloat(f32, f64, read(0, index, 32)),
);
export const DOUBLES_TO_FLOATS = acrossHalves(
  "doublesToFloats",
  ({ read, index }) => convertFloat(f64, f32, read(0, index, 64)),
);
export const HALVES_TO_FLOATS = acrossHalves(
  "halvesToFloats",
  ({ read, index }) => convertFloat(f16, f32, read(0, index, 16)),
);
export const FLOATS_TO_HALVES = acrossHalves(
  "floatsToHalves",
  ({ read, index }) => convertFloat(f32, f16, read(0, index, 32)),
);
export const INTEGERS_TO_DOUBLES = acrossHalves(
  "integersToDoubles",
  ({ read, index }) => floatFromInteger(f64, BigInt.asIntN(32, read(0, index, 32))),
);
export const DOUBLES_TO_INTEGERS = acrossHalves(
  "doublesToIntegers",
  ({ read, index }) => floatToInteger(f64, read(0, index, 64)) ?? 0n,
);

/** Unlike `fptosi`, it gives the most negative number for one that is out of range. */
export const FLOATS_TO_INTEGERS = byLane("floatsToIntegers", ({ read, index }) => {
  const whole = floatToInteger(f32, read(0, index));
  return whole !== undefined && whole === BigInt.asIntN(32, whole) ? whole : 1n << 31n;
});

/** Within each half: the results for the first operand's pairs of lanes, and then those for the second's. */
function horizontal(name: string, integers: Op, floats: Op): [Op, Op] {
  const on = (op: Op, element: (bits: number) => ValueType): Op =>
    byLane(`${name}${op === floats ? "Floats" : ""}`, ({ read, index, count, bits }) => {
      const pair = [0, 1].map((i) => BigInt.asIntN(bits, read(index * 2 < count ? 0 : 1, index * 2 % count + i)));
      return evaluateScalar(op, element(bits), element(bits), 0, pair)!;
    });
  return [on(integers, integer), on(floats, floatOf)];
}

function floatOf(bits: number): ValueType {
  return bits === 32 ? f32 : f64;
}

export const [ADD_NEIGHBOURS, ADD_FLOAT_NEIGHBOURS] = horizontal("addNeighbours", Op.add, Op.fadd);
export const [SUBTRACT_NEIGHBOURS, SUBTRACT_FLOAT_NEIGHBOURS] = horizontal("subtractNeighbours", Op.sub, Op.fsub);
/** Subtracts in the even lanes, and adds in the odd ones. */
export const SUBTRACT_AND_ADD = byLane("subtractAndAdd", ({ read, index, bits }) => {
  const terms = [0, 1].map((operand) => BigInt.asIntN(bits, read(operand, index)));
  return evaluateScalar(index & 1 ? Op.fadd : Op.fsub, floatOf(bits), floatOf(bits), 0, terms)!;
});
/** Multiplies the first operand's unsigned bytes by the second's signed ones, and adds neighbours, saturating. */
export const MULTIPLY_ADD_BYTES = byLane("multiplyAddBytes", ({ read, index }) => {
  const product = (at: number): bigint => read(0, at, 8) * BigInt.asIntN(8, read(1, at, 8));
  return BigInt(Math.min(Math.max(Number(product(index * 2) + product(index * 2 + 1)), -0x8000), 0x7fff));
});

/** Unsigned, and rounded up. */
export const AVERAGE = byLane("average", ({ read, index }) => read(0, index) + read(1, index) + 1n >> 1n);
/** Multiplies signed 16-bit lanes, and adds neighbouring products. */
export const MULTIPLY_ADD_PAIRS = byLane("multiplyAddPairs", ({ read, index }) => {
  const product = (at: number): bigint => BigInt.asIntN(16, read(0, at, 16)) * BigInt.asIntN(16, read(1, at, 16));
  return product(index * 2) + product(index * 2 + 1);
});
/** For each 64-bit lane, the sum of the distances between its unsigned bytes. */
export const SUM_DISTANCES = byLane("sumDistances", ({ read, index }) => {
  let sum = 0;
  for (let at = index * 8; at < index * 8 + 8; at++) sum += Math.abs(Number(read(0, at, 8) - read(1, at, 8)));
  return BigInt(sum);
});
/** The full products of the low halves of 64-bit lanes. */
export const MULTIPLY_LOW_HALVES = byLane(
  "multiplyLowHalves",
  ({ read, index }) => read(0, index * 2, 32) * read(1, index * 2, 32),
);
export const MULTIPLY_SIGNED_HALVES = byLane(
  "multiplySignedHalves",
  ({ read, index }) => BigInt.asIntN(32, read(0, index * 2, 32)) * BigInt.asIntN(32, read(1, index * 2, 32)),
);

/** An `i32` of the lanes' top bits. The attribute is their width. */
export const SIGN_BITS = defineOp("x86.signBits", {
  evaluate([value], _, bits): bigint {
    let signs = 0n;
    for (let top = 255; top > 0; top -= bits) signs = signs << 1n | value >> BigInt(top) & 1n;
    return signs;
  },
});
/** A vector whose lane 0 is the scalar. Nothing may look at the other lanes. */
export const FROM_SCALAR = defineOp("x86.fromScalar", { evaluate: ([value]) => value });
/** A vector whose lane 0 is the scalar, and whose other lanes are zero. */
export const SCALAR_AND_ZEROS = defineOp("x86.scalarAndZeros", { evaluate: ([value]) => value });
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
