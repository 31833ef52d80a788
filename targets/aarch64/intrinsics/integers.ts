/**
 * NEON's intrinsics on integers.
 *
 * @module
 */

import { constantOf } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { i32, integer, type ValueType, vector } from "../../../core/dag/value_type.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { numberOf } from "../../kit/intrinsic_rows.ts";
import { listOf, picking } from "../../kit/pieces.ts";
import { heldType, letterOf, operate, release, sourceFor, spellingOf } from "./instruction.ts";
import {
  building,
  BYTES,
  EITHER_FACTOR,
  family,
  instructions,
  MIDDLE,
  NARROW,
  over,
  SHORT,
  VECTORS,
} from "./shapes.ts";

const LONE = "v1i64 i64";
const SATURATING = `${VECTORS} ${LONE} i32`;

/** These are ordinary operations, which the combiner and the patterns know more about. */
function ordinary(): IntrinsicRow[] {
  const as = (op: Op, name: string, signatures: readonly string[]): IntrinsicRow[] =>
    family(name, signatures, () => (b, operands, type) => b.node(op, type, operands));
  const saturating = { sqadd: Op.saddSat, uqadd: Op.uaddSat, sqsub: Op.ssubSat, uqsub: Op.usubSat };
  return [
    ...[Op.smax, Op.smin, Op.umax, Op.umin].flatMap((op) => as(op, Op[op], over(NARROW, "T T T"))),
    ...Object.entries(saturating).flatMap(([name, op]) => as(op, name, over(VECTORS, "T T T"))),
    ...as(Op.abs, "abs", over(`${VECTORS} ${LONE}`, "T T")),
    ...as(Op.bitreverse, "rbit", over(`${VECTORS} v1i64`, "T T")),
  ];
}

function arithmetic(): IntrinsicRow[] {
  const inPairs = (type: ValueType): string => `${type.lanes}${letterOf(type)}`;
  const pairs = ["v4i16 v8i8", "v8i16 v16i8", "v2i32 v4i16", "v4i32 v8i16", "v1i64 v2i32", "v2i64 v4i32"];
  return [
    ...instructions("%abd %hadd %rhadd %hsub %maxp %minp", over(NARROW, "T T T")),
    ...instructions("addp", over(VECTORS, "T T T")),
    ...instructions("%qadd %qsub", over(`${LONE} i32`, "T T T")),
    ...instructions("suqadd usqadd", over(SATURATING, "T T T"), { accumulates: true }),
    ...instructions("sqabs sqneg", over(SATURATING, "T T")),
    ...instructions("cls", over(NARROW, "T T")),
    ...instructions("urecpe ursqrte", over("v2i32 v4i32", "T T")),
    ...instructions("%addlp", pairs, { spell: inPairs }),
    ...instructions("addhn subhn raddhn rsubhn", over(SHORT, "T W W")),
    ...instructions("%qxtn sqxtun", over(SHORT, "T W")),
    ...instructions("%qxtn sqxtun", ["i32 i64"], { group: "neon.scalar." }),
  ];
}

/** `sqdmulh.lane` and its kin have the lane's number for an operand. */
function productsByGivenLane(): IntrinsicRow[] {
  const build = (name: string, feature: string): IntrinsicRow["build"] => (b, [left, right, lane], ...rest) => {
    const splat = picking(b, right, right, listOf(left.type.lanes, () => numberOf(lane)));
    return building(name.split(".")[0], feature, { byLane: {} })(b, [left, splat], ...rest);
  };
  const signatures = (halfwords: number): string[] => [
    ...over("v4i16 v8i16", `T T v${halfwords}i16 i32=0..${halfwords - 1}`),
    ...over("v2i32 v4i32", `T T v${halfwords / 2}i32 i32=0..${halfwords / 2 - 1}`),
  ];
  return [
    ...family("sqdmulh.lane sqrdmulh.lane", signatures(4), build),
    ...family("sqdmulh.laneq sqrdmulh.laneq", signatures(8), build),
  ];
}

function products(): IntrinsicRow[] {
  const byLane = EITHER_FACTOR;
  const sums = ["v2i32 v2i32 v8i8 v8i8", "v4i32 v4i32 v16i8 v16i8"];
  const byWord = { ...byLane, bytes: (): number => 4, spelling: "4b" };
  const mixed = { ...byWord, exchanged: (): string => "sudot" };
  return [
    ...instructions("pmul", over(BYTES, "T T T")),
    ...instructions("pmull", ["v8i16 v8i8 v8i8"], { lengthens: true }),
    ...instructions("%mull", over(SHORT, "W T T"), { lengthens: true, byLane }),
    ...instructions("sqdmull", over("v4i16 v2i32", "W T T"), { lengthens: true, byLane }),
    ...instructions("sqdmulls.scalar", ["i64 i32 i32"], { mnemonic: () => "sqdmull", byLane }),
    ...instructions("sqdmulh sqrdmulh", over(`${MIDDLE} i32`, "T T T"), { byLane }),
    ...productsByGivenLane(),
    ...instructions("sqrdmlah sqrdmlsh", over(`${MIDDLE} i32`, "T T T T"), {
      feature: "rdm",
      accumulates: true,
      byLane,
    }),
    ...instructions("%dot", sums, { feature: "dotprod", accumulates: true, byLane: byWord }),
    ...instructions("usdot", sums, { feature: "i8mm", accumulates: true, byLane: mixed }),
    ...instructions("%mmla usmmla", sums.slice(1), { feature: "i8mm", accumulates: true }),
  ];
}

/** Each lane's count is its lowest byte, and a negative one shifts to the right. A constant may go in the instruction. */
function shiftByLanes(name: string, feature: string): IntrinsicRow["build"] {
  return (b, operands, type, ...rest) => {
    const [value, counts] = operands;
    const constant = constantOf(counts);
    const count = constant === undefined ? NaN : Number(BigInt.asIntN(8, constant));
    const fixed = (mnemonic: string, by: number): ReturnType<IntrinsicRow["build"]> =>
      building(mnemonic, feature, { immediate: () => by })(b, [value], type, ...rest);
    const isLeft = count >= 0 && count < type.bits;
    const isRight = count < 0 && count > -type.bits;
    if (name.includes("q") && isLeft) return fixed(name.replace("r", ""), count);
    if (name === "sqshlu") {
      refuse(`Argument 2 of "@llvm.aarch64.neon.sqshlu" must be a constant from 0 to ${type.bits - 1}`, b.position);
    }
    if (/^.rshl/.test(name) && (isRight || count === -type.bits)) return fixed(`${name[0]}rshr`, -count);
    if (/^.shl/.test(name) && isLeft) return b.binary(Op.shl, value, count);
    if (/^.shl/.test(name) && isRight) return b.binary(name[0] === "s" ? Op.ashr : Op.lshr, value, -count);
    return building(name, feature)(b, operands, type, ...rest);
  };
}

function shifts(): IntrinsicRow[] {
  const inserting = { accumulates: true, mnemonic: (name: string): string => name.slice(1) };
  return [
    ...family("%shl %rshl", over(`${VECTORS} ${LONE}`, "T T T"), shiftByLanes),
    ...family("%qshl %qrshl sqshlu", over(SATURATING, "T T T"), shiftByLanes),
    ...instructions("rshrn", over(SHORT, "T W i32=1..N")),
    ...instructions("%qshrn %qrshrn sqshrun sqrshrun", over(`${SHORT} i32`, "T W i32=1..N")),
    ...instructions("vsli", over(`${VECTORS} v1i64`, "T T T i32=0..M"), inserting),
    ...instructions("vsri", over(`${VECTORS} v1i64`, "T T T i32=1..N"), inserting),
  ];
}

/** As with llc, a narrow result is zero-extended, whatever its sign. Two lanes are folded as a pair. */
function reduce(name: string, feature: string): IntrinsicRow["build"] {
  return (b, [value], type) => {
    const { lanes, bits, element } = value.type;
    const isLong = name.endsWith("lv");
    const folded = isLong ? integer(2 * bits) : element;
    const stem = name.slice(0, -1).replace(/^.add$/, "add");
    const source = sourceFor(b, value);
    const isVectorPair = lanes === 2 && bits === 32;
    const spelling = !isVectorPair ? letterOf(folded) : isLong ? "1d" : spellingOf(vector(2, i32));
    const sources = isVectorPair && !isLong ? [source, source] : [source];
    const operation = { mnemonic: stem + (lanes === 2 ? "p" : "v"), spelling, sources, feature };
    // The instruction clears the rest of the register.
    return release(b, operate(b, operation, heldType(type)), type);
  };
}

function reductions(): IntrinsicRow[] {
  return [
    ...family("%maxv %minv %addv", over(NARROW, "i32 T"), reduce),
    ...family("%addv", ["i64 v2i64"], reduce),
    ...family("%addlv", [...over(`${BYTES} v4i16 v8i16`, "i32 T"), ...over("v2i32 v4i32", "i64 T")], reduce),
  ];
}

export function integerRows(): IntrinsicRow[] {
  return [ordinary, arithmetic, products, shifts, reductions].flatMap((list) => list());
}
