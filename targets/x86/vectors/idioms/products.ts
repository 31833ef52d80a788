/**
 * Products, sums and distances of narrow lanes.
 *
 * @module
 */

import { constantLanes, constantOf, type Node } from "../../../../core/dag/dag.ts";
import { unsignedBits } from "../../../../core/dag/known_bits.ts";
import { Op } from "../../../../core/dag/op.ts";
import { i16, i32, i64, i8, vector, withElement } from "../../../../core/dag/value_type.ts";
import { allUnextended, interleaved, lanesFitSigned, pairedFactors, unclamped } from "../../../kit/idioms.ts";
import { listOf, picking, piecewise, window } from "../../../kit/pieces.ts";
import * as sse from "../ops.ts";
import { onPieces } from "../pieces.ts";
import { inLanesOf, type Site, unviewed, v2i64 } from "../types.ts";

export function sumOfProducts(node: Node, site: Site): Node | undefined {
  const pairs = pairedFactors(site.b, node, i16);
  return pairs && onPieces(site, sse.MULTIPLY_ADD_PAIRS, node.type, pairs);
}

/** Unsigned bytes times signed ones, added in pairs and saturated to 16 bits. Requires SSSE3. */
export function sumOfByteProducts({ type, operands: [value] }: Node, site: Site): Node | undefined {
  const sum = unclamped(value, -0x8000n, 0x7fffn);
  const pairs = sum?.op === Op.add ? pairedFactors(site.b, sum, i8, [false, true]) : undefined;
  return pairs && onPieces(site, sse.MULTIPLY_ADD_BYTES, type, pairs);
}

/** Bytes that fill at most half a register are multiplied as words. So are all that are multiplied together. */
export function productInWords({ op, type, operands, attribute }: Node, { b }: Site): Node {
  const words = operands.map((each) => b.resize(each, withElement(each.type, i16), Op.anyext));
  return b.resize(b.node(op, withElement(type, i16), words, attribute), type);
}

function isZeroLane(vector: Node, lane: number): boolean {
  const { op, operands } = vector;
  if (op !== Op.shuffle) return constantLanes(op === Op.and ? operands[1] : vector)?.[lane] === 0n;
  const index = (vector.data as readonly number[])[lane];
  const { lanes } = operands[0].type;
  const source = operands[Number(index >= lanes)];
  return index >= 0 && source.op !== Op.shuffle && isZeroLane(source, index % lanes);
}

/** Of 64-bit lanes, whose upper halves may have been cleared as lanes of their own. */
function fitsLowHalves(value: Node): boolean {
  const source = unviewed(value);
  const { bits, lanes } = source.type;
  return unsignedBits(value) <= 32 ||
    bits === 32 && listOf(lanes / 2, (i) => i * 2 + 1).every((i) => isZeroLane(source, i));
}

/** Any value with the same low 32 bits in each lane. */
function lowHalvesOf(value: Node): Node {
  const { op, operands: [source, other] } = value;
  const isExtended = op === Op.ashr && source.op === Op.shl && constantOf(other) === 32n &&
    source.operands[1] === other;
  return isExtended ? source.operands[0] : op === Op.and && constantOf(other) === 0xffffffffn ? source : value;
}

export function narrowProduct({ type, operands }: Node, site: Site): Node | undefined {
  const { b, has } = site;
  const areSigned = operands.every((each) => lanesFitSigned(each, type.bits / 2));
  if (type.bits === 64) {
    const areUnsigned = operands.every(fitsLowHalves);
    if (!areUnsigned && !(areSigned && has("sse4.1"))) return undefined;
    return onPieces(
      site,
      areUnsigned ? sse.MULTIPLY_LOW_HALVES : sse.MULTIPLY_SIGNED_HALVES,
      type,
      operands.map(lowHalvesOf),
    );
  }
  // Where one factor's upper half is zero, so is the second product of each pair.
  if (areSigned && operands.some((each) => unsignedBits(each) < 16)) {
    return onPieces(site, sse.MULTIPLY_ADD_PAIRS, type, operands);
  }
  const signed = allUnextended(b, operands, i16, true);
  const factors = signed ?? allUnextended(b, operands, i16, false);
  if (factors && !has("sse4.1")) {
    const [low, high] = [Op.mul, signed ? Op.mulhs : Op.mulhu].map((op) => b.node(op, factors[0].type, factors));
    return inLanesOf(b, 32, interleaved(b, low, high));
  }
  if (!areSigned) return undefined;
  const lowHalves = signed ? b.resize(signed[0], type) : b.binary(Op.and, operands[0], 0xffff);
  return onPieces(site, sse.MULTIPLY_ADD_PAIRS, type, [lowHalves, operands[1]]);
}

/** Of two saturating differences, one is zero. */
export function distance({ type, operands: [difference] }: Node, { b }: Site): Node | undefined {
  for (const element of [i8, i16].filter(({ bits }) => bits < type.bits)) {
    const [x, y] = allUnextended(b, difference.operands, element, false) ?? [];
    if (x) return b.resize(b.binary(Op.or, b.binary(Op.usubSat, x, y), b.binary(Op.usubSat, y, x)), type);
  }
  return undefined;
}

/** The two vectors between whose lanes `distance` has taken the distances. */
function distanceBetween({ op, operands: [one, other] }: Node): readonly Node[] | undefined {
  const isDistance = op === Op.or && one.op === Op.usubSat && other.op === Op.usubSat &&
    one.operands[0] === other.operands[1] && one.operands[1] === other.operands[0];
  return isDistance ? one.operands : undefined;
}

export function sumOfBytes({ type, operands: [value] }: Node, { b }: Site): Node | undefined {
  const unextended = (node: Node): Node =>
    node.op === Op.zext || node.op === Op.sext && node.operands[0].op === Op.zext ? unextended(node.operands[0]) : node;
  const bytes = unextended(value);
  const { lanes, element } = bytes.type;
  if (element !== i8 || lanes % 8 !== 0) return undefined;
  if (type === i8 && lanes % 16 === 0) {
    const [low, high] = [0, lanes / 2].map((start) => window(b, bytes, start, lanes / 2));
    return b.node(Op.reduce, type, [b.binary(Op.add, low, high)], Op.add);
  }
  const sides = distanceBetween(bytes) ?? [bytes, b.constant(bytes.type, 0)];
  const sums = piecewise(
    b,
    lanes / 8,
    2,
    (start) => b.node(sse.SUM_DISTANCES, v2i64, sides.map((side) => window(b, side, start * 8, 16))),
  );
  return b.resize(b.node(Op.reduce, i64, [sums], Op.add), type);
}

/** For distances between bytes or products of words that are only summed: neighbours are added at once. */
export function partialSums({ op, type, operands }: Node, site: Site): Node | undefined {
  const { b } = site;
  const isDistance = op === Op.abs;
  if (type.lanes % 4 !== 0 || isDistance && operands[0].op !== Op.sub) return undefined;
  const sources = isDistance
    ? allUnextended(b, operands[0].operands, i8, false)
    : allUnextended(b, operands, i16, true);
  if (!sources) return undefined;
  const zeroFilled = (value: Node, lanes: number): Node =>
    picking(b, value, b.constant(value.type, 0), listOf(lanes, (i) => Math.min(i, value.type.lanes)));
  const element = isDistance ? i64 : i32;
  const ratio = element.bits / sources[0].type.bits;
  const count = Math.max(128 / element.bits, Math.ceil(type.lanes / ratio));
  const native = isDistance ? sse.SUM_DISTANCES : sse.MULTIPLY_ADD_PAIRS;
  const sums = onPieces(site, native, vector(count, element), sources.map((each) => zeroFilled(each, count * ratio)));
  return zeroFilled(inLanesOf(b, 32, sums), type.lanes);
}
