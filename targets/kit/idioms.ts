/**
 * Recognizes the work that many machines do in one instruction on narrow lanes, where the IR spells it out in wide ones.
 * Each function gives the instruction's operands, or `undefined`; a target's idiom supplies the instruction.
 *
 * @module
 */

import type { DagBuilder } from "../../core/dag/builder.ts";
import { constantLanes, constantOf, type Node } from "../../core/dag/dag.ts";
import { signBits, unsignedBits } from "../../core/dag/known_bits.ts";
import { Op, OPS } from "../../core/dag/op.ts";
import { integer, type ValueType, withElement } from "../../core/dag/value_type.ts";
import { lowMask, nextPowerOfTwo } from "../../core/support/bits.ts";
import { hasPieces, listOf, picking } from "./pieces.ts";

/** What `value` is the extension of, in lanes of `element`, if that is free to see. */
export function unextended(b: DagBuilder, value: Node, element: ValueType, isSigned: boolean): Node | undefined {
  const type = withElement(value.type, element);
  const lanes = constantLanes(value);
  const { op, operands: [source] } = value;
  if (lanes) {
    const exact = (lane: bigint): bigint => (isSigned ? BigInt.asIntN : BigInt.asUintN)(element.bits, lane);
    const fits = lanes.every((lane) => exact(lane) === BigInt.asIntN(value.type.bits, lane));
    return fits ? b.vectorConstant(type, lanes) : undefined;
  }
  if (op !== Op.zext && op !== Op.sext || !hasPieces(source.type)) return undefined;
  const room = element.bits - source.type.bits;
  return (op === Op.sext ? isSigned && room >= 0 : room >= Number(isSigned)) ? b.resize(source, type, op) : undefined;
}

export function allUnextended(
  b: DagBuilder,
  values: readonly Node[],
  element: ValueType,
  isSigned: boolean,
): Node[] | undefined {
  const sources = values.map((value) => unextended(b, value, element, isSigned));
  return sources.every((source) => source !== undefined) ? sources : undefined;
}

/** Whether each lane is a signed number of so many bits. */
export function lanesFitSigned(value: Node, bits: number): boolean {
  return signBits(value) > value.type.bits - bits || unsignedBits(value) < bits;
}

/** For a truncation of `(x + y + 1) >> 1`, or without `isRounded` of `(x + y) >> 1`: `x` and `y` in its own type. */
export function averaged(b: DagBuilder, truncation: Node, isSigned = false, isRounded = true): Node[] | undefined {
  const { type, operands: [{ op, operands: [sum, count] }] } = truncation;
  if (op !== Op.lshr && op !== Op.ashr || constantOf(count) !== 1n) return undefined;
  const addends = (node: Node): readonly Node[] => node.op === Op.add ? node.operands : [node];
  const terms = addends(sum).flatMap(addends);
  const constant = terms.findIndex((term) => constantLanes(term) !== undefined);
  if (isRounded) {
    if (constant < 0) return undefined;
    const rest = constantLanes(terms[constant])!.map((lane) => lane - 1n);
    // A constant term has the one folded into it.
    terms.splice(constant, 1, ...rest.some(Boolean) ? [b.vectorConstant(sum.type, rest)] : []);
  }
  return terms.length === 2 ? allUnextended(b, terms, type.element, isSigned) : undefined;
}

/** For a truncation of the upper half of a full product: its `mulhs` or `mulhu`. */
export function highProduct(b: DagBuilder, truncation: Node): Node | undefined {
  const { type, operands: [{ op, operands: [product, count] }] } = truncation;
  if (op !== Op.lshr && op !== Op.ashr || constantOf(count) !== BigInt(type.bits)) return undefined;
  if (product.op !== Op.mul || product.type.bits < type.bits * 2) return undefined;
  const signed = allUnextended(b, product.operands, type.element, true);
  const factors = signed ?? allUnextended(b, product.operands, type.element, false);
  return factors && b.node(signed ? Op.mulhs : Op.mulhu, type, factors);
}

/** The signed value that `value` keeps within these bounds, which may be applied in either order. */
export function unclamped(value: Node, low: bigint, high: bigint): Node | undefined {
  const under = (node: Node | undefined, op: Op, bound: bigint): Node | undefined =>
    node?.op === op && constantOf(node.operands[1]) === bound ? node.operands[0] : undefined;
  const capped = under(value, Op.smin, high) ?? (low === 0n ? under(value, Op.umin, high) : undefined);
  const isNatural = capped && low === 0n && unsignedBits(capped) < value.type.bits;
  return under(capped, Op.smax, low) ?? under(under(value, Op.smax, low), Op.smin, high) ??
    (isNatural ? capped : undefined);
}

/**
 * A signed value which, saturated to the signed or unsigned numbers of `bits`, gives the truncation of `value`. That is
 * `value` itself if it fits.
 */
export function saturated(value: Node, bits: number, isSigned: boolean): Node | undefined {
  const most = lowMask(isSigned ? bits - 1 : bits);
  const fits = isSigned ? lanesFitSigned(value, bits) : unsignedBits(value) <= bits;
  return unclamped(value, isSigned ? ~most : 0n, most) ?? (fits ? value : undefined);
}

/** The lanes of both in turn. If they were dealt out of one vector, that is it. */
export function interleaved(b: DagBuilder, even: Node, odd: Node): Node {
  const { lanes } = even.type;
  const [first, second] = even.operands;
  const dealt = [even, odd].every(({ op, operands }) =>
    op === Op.shuffle && operands[0] === first && operands[1] === second
  );
  if (!dealt) return picking(b, even, odd, listOf(lanes * 2, (i) => (i >> 1) + (i & 1) * lanes));
  return picking(b, first, second, listOf(lanes * 2, (i) => ((i & 1 ? odd : even).data as readonly number[])[i >> 1]));
}

/**
 * For a sum of two products: two vectors of `element` that are twice as long, such that each lane of the sum adds the
 * products of two neighbouring lanes. `areSigned` says how each of the two is extended.
 */
export function pairedFactors(
  b: DagBuilder,
  { operands }: Node,
  element: ValueType,
  areSigned: readonly [boolean, boolean] = [true, true],
): Node[] | undefined {
  if (operands.some(({ op }) => op !== Op.mul)) return undefined;
  const [[front], backs] = operands.map(({ operands: factors }) =>
    [factors, factors.toReversed()]
      .map((order) => order.map((factor, i) => unextended(b, factor, element, areSigned[i])))
      .filter((order): order is Node[] => !order.includes(undefined))
  );
  if (front === undefined || backs.length === 0) return undefined;
  const [first] = front;
  const back = backs.find(([each]) => each.op === Op.shuffle && each.operands[0] === first.operands[0]) ?? backs[0];
  const isReversed = first.op === Op.shuffle && (first.data as readonly number[])[0] % 2 === 1;
  return front.map((one, i) => isReversed ? interleaved(b, back[i], one) : interleaved(b, one, back[i]));
}

/** The low bits of these depend only on their operands' low bits. */
const MODULAR = [Op.add, Op.sub, Op.mul, Op.and, Op.or, Op.xor];
const DEPTH = 4;

/** Computes a truncation in the narrowest lanes, of `leastBits` or more, that hold the bits which it keeps. */
export function inNarrowLanes(b: DagBuilder, truncation: Node, leastBits = 8): Node | undefined {
  const { type, operands: [value] } = truncation;
  const count = value.op === Op.lshr || value.op === Op.ashr ? constantOf(value.operands[1]) ?? -1n : 0n;
  const bits = Math.max(nextPowerOfTwo(type.bits + Number(count)), leastBits);
  const source = count === 0n ? value : value.operands[0];
  if (count < 0n || bits >= value.type.bits || !MODULAR.includes(source.op)) return undefined;
  const narrower = withElement(type, integer(bits));
  const low = (node: Node, depth: number): Node | undefined => {
    const { op, operands: [x, y] } = node;
    const lanes = constantLanes(node);
    if (lanes) return b.vectorConstant(narrower, lanes);
    if (op === Op.splat) return b.node(op, narrower, [b.resize(x, narrower.element)]);
    if (op === Op.zext || op === Op.sext) return x.type.bits <= bits ? b.resize(x, narrower, op) : undefined;
    const isModular = MODULAR.includes(op) || op === Op.shl && BigInt.asUintN(64, constantOf(y) ?? -1n) < bits;
    if (!isModular || depth === 0) return undefined;
    const left = low(x, depth - 1);
    const right = left && low(y, depth - 1);
    return right && b.binary(op, left, right);
  };
  const result = low(source, DEPTH);
  return result && b.resize(count === 0n ? result : b.binary(Op.lshr, result, count), type);
}

/** Whether all lanes are plainly equal, as the counts of a shift often are. */
export function isUniform({ op, operands, data }: Node, depth = DEPTH): boolean {
  if (op === Op.splat || op === Op.constant) return true;
  if (op === Op.shuffle) return new Set((data as readonly number[]).filter((index) => index >= 0)).size === 1;
  const keepsUniform = OPS[op].isLanewise && op !== Op.bitcast && op !== Op.freeze && depth > 0;
  return keepsUniform && operands.every((each) => !each.type.lanes || isUniform(each, depth - 1));
}

/** The value of each lane, as a scalar. Requires: `isUniform`. */
export function uniformLane(b: DagBuilder, value: Node, index: ValueType): Node {
  const { op, type, operands, attribute, data } = value;
  if (!type.lanes) return value;
  if (op === Op.splat) return operands[0];
  if (op === Op.constant) return b.constant(type.element, data as bigint);
  if (op !== Op.shuffle) {
    return b.node(
      op,
      type.element,
      operands.map((each) => uniformLane(b, each, index)),
      attribute,
    );
  }
  const lane = (data as readonly number[]).find((each) => each >= 0)!;
  const { lanes } = operands[0].type;
  return b.node(Op.extractElement, type.element, [operands[Number(lane >= lanes)], b.constant(index, lane % lanes)]);
}
