/**
 * Recognizes the work that one instruction does on narrow lanes, where the IR spells it out in wide ones. This needs the
 * extensions and truncations in plain view, and so runs before vectors are split.
 *
 * @module
 */

import { lowMask, nextPowerOfTwo } from "../../../core/bits.ts";
import type { DagBuilder } from "../../../core/dag/builder.ts";
import { constantLanes, constantOf, type Node } from "../../../core/dag/dag.ts";
import { signBits, unsignedBits } from "../../../core/dag/known_bits.ts";
import { Op } from "../../../core/dag/op.ts";
import type { Idiom } from "../../../core/legality.ts";
import { f16, f32, i16, i32, i64, i8, integer, type ValueType, withElement } from "../../../core/value_type.ts";
import type { Has } from "../features.ts";
import { keepLowParts, narrowing, pack, widening } from "./conversions.ts";
import * as sse from "./ops.ts";
import { hasPieces, onPieces, pieceOf, piecewise, window } from "./pieces.ts";
import { uniformShift } from "./shifts.ts";
import { inLanesOf, isWide, listOf, picking, type Site, v16i8, v2i64, v4f32, v8i16 } from "./types.ts";

export function idioms(has: Has): Idiom[][] {
  const idiom = (ops: Op[], suits: Idiom["suits"], apply: (node: Node, site: Site) => Node | undefined): Idiom => (
    { ops, suits, apply: (node, b) => apply(node, { b, has }) }
  );
  const both = ({ type, operands }: Node): boolean => hasPieces(type) && hasPieces(operands[0].type);
  const isProduct = ({ op }: Node): boolean => op === Op.mul;
  return [
    [
      idiom(
        [Op.trunc],
        both,
        (node, site) =>
          average(node, site) ?? highProduct(node, site) ?? inNarrowLanes(node, site) ?? truncate(node, site),
      ),
      idiom([Op.add], (node) => node.type.bits === 32 && both(node) && node.operands.every(isProduct), sumOfProducts),
      idiom([Op.insertElement], ({ type }) => hasPieces(type) && type.lanes <= 16, asBuild),
      idiom(
        [Op.zext, Op.sext, Op.uitofp],
        (node) => node.operands[0].op === Op.buildVector && both(node),
        buildExtended,
      ),
      idiom([Op.select], (node) => node.operands[0].type.lanes > 0 && hasPieces(node.type), maskedUpdate),
      idiom([Op.abs], (node) => both(node) && node.operands[0].op === Op.sub, distance),
      idiom([Op.reduce], ({ attribute, operands }) => attribute === Op.add && hasPieces(operands[0].type), sumOfBytes),
      idiom([Op.shl, Op.lshr, Op.ashr], (node) => both(node) && node.operands[1].op === Op.splat, shiftAll),
      ...has("f16c")
        ? [idiom([Op.fpext, Op.fptrunc, Op.fadd, Op.fsub, Op.fmul, Op.fdiv], involvesHalves, inFloats)]
        : [],
    ],
    // A round of its own, since the others look for products.
    [idiom([Op.mul], (node) => node.type.bits >= 32 && both(node), narrowProduct)],
  ];
}

/** What `value` is the extension of, in lanes of `element`, if that is free to see. */
function unextended(b: DagBuilder, value: Node, element: ValueType, isSigned: boolean): Node | undefined {
  const type = withElement(value.type, element), lanes = constantLanes(value), { op, operands: [source] } = value;
  if (lanes) {
    const exact = (lane: bigint): bigint => (isSigned ? BigInt.asIntN : BigInt.asUintN)(element.bits, lane);
    const fits = lanes.every((lane) => exact(lane) === BigInt.asIntN(value.type.bits, lane));
    return fits ? b.vectorConstant(type, lanes) : undefined;
  }
  if (op !== Op.zext && op !== Op.sext || !hasPieces(source.type)) return undefined;
  const room = element.bits - source.type.bits;
  return (op === Op.sext ? isSigned && room >= 0 : room >= Number(isSigned)) ? b.resize(source, type, op) : undefined;
}

function allUnextended(
  b: DagBuilder,
  values: readonly Node[],
  element: ValueType,
  isSigned: boolean,
): Node[] | undefined {
  const sources = values.map((value) => unextended(b, value, element, isSigned));
  return sources.every((source) => source !== undefined) ? sources : undefined;
}

function fitsSigned(value: Node, bits: number): boolean {
  return signBits(value) > value.type.bits - bits || unsignedBits(value) < bits;
}

/** The low bits of these depend only on their operands' low bits. */
const MODULAR = [Op.add, Op.sub, Op.mul, Op.and, Op.or, Op.xor], MODULAR_DEPTH = 4;

/** Computes in the narrowest lanes that hold the bits which a truncation keeps, perhaps after a shift. */
function inNarrowLanes({ type, operands: [value] }: Node, { b }: Site): Node | undefined {
  const count = value.op === Op.lshr || value.op === Op.ashr ? constantOf(value.operands[1]) ?? -1n : 0n;
  const bits = nextPowerOfTwo(type.bits + Number(count)), source = count === 0n ? value : value.operands[0];
  if (count < 0n || bits >= value.type.bits || !MODULAR.includes(source.op)) return undefined;
  const narrower = withElement(type, integer(Math.max(bits, 16)));
  if (narrower === value.type) return undefined;
  const low = (node: Node, depth: number): Node | undefined => {
    const { op, operands: [x, y] } = node, lanes = constantLanes(node);
    if (lanes) return b.vectorConstant(narrower, lanes);
    if (op === Op.splat) return b.node(op, narrower, [b.resize(x, narrower.element)]);
    if (op === Op.zext || op === Op.sext) return x.type.bits <= narrower.bits ? b.resize(x, narrower, op) : undefined;
    const isModular = MODULAR.includes(op) || op === Op.shl && (constantOf(y) ?? 64n) < narrower.bits;
    if (!isModular || depth === 0 || b.usesOf(node) > 1) return undefined;
    const left = low(x, depth - 1), right = left && low(y, depth - 1);
    return right && b.binary(op, left, right);
  };
  const result = low(source, MODULAR_DEPTH);
  if (result) return b.resize(count === 0n ? result : b.binary(Op.lshr, result, count), type);
  // A 64-bit product costs far more than truncating its factors.
  const isLongProduct = count === 0n && source.op === Op.mul && source.type.bits === 64 && b.usesOf(source) === 1;
  return isLongProduct ? b.node(Op.mul, type, source.operands.map((factor) => b.resize(factor, type))) : undefined;
}

/** Inserts that have a vector to themselves make it at once, which needs fewer shuffles. */
function asBuild({ type, operands: [vector, scalar, index] }: Node, { b }: Site): Node | undefined {
  const lane = Number(constantOf(index) ?? -1), isFresh = vector.op === Op.undef;
  if (lane < 0 || lane >= type.lanes || !isFresh && (vector.op !== Op.buildVector || b.usesOf(vector) > 1)) {
    return undefined;
  }
  const lanes = isFresh ? listOf(type.lanes, () => b.leaf(Op.undef, type.element)) : vector.operands;
  return b.node(Op.buildVector, type, lanes.with(lane, scalar));
}

/** Scalars are extended for free as they are loaded, and wider lanes are quicker to fill. */
function buildExtended({ op, type, operands: [value] }: Node, { b }: Site): Node | undefined {
  if (value.type.bits > 16 || type.bits !== 32 || type.lanes > 4 || b.usesOf(value) > 1) return undefined;
  const lanes = value.operands.map((lane) => b.resize(lane, i32, op === Op.sext ? op : Op.zext));
  const built = b.node(Op.buildVector, withElement(type, i32), lanes);
  return op === Op.uitofp ? b.node(Op.sitofp, type, [built]) : built;
}

/** Masking an operand is cheaper than choosing between the old value and the new. */
function maskedUpdate({ type, operands: [condition, yes, no] }: Node, { b }: Site): Node | undefined {
  const changeOf = (updated: Node, old: Node): Node | undefined => {
    const { op, operands: [x, y] } = updated, commutes = op === Op.add || op === Op.or || op === Op.xor;
    if (!commutes && op !== Op.sub || b.usesOf(updated) > 1) return undefined;
    return x === old ? y : commutes && y === old ? x : undefined;
  };
  const ifYes = changeOf(yes, no), ifNo = changeOf(no, yes), change = ifYes ?? ifNo;
  if (!change) return undefined;
  const zero = b.constant(type, 0);
  const masked = b.node(Op.select, type, ifYes ? [condition, change, zero] : [condition, zero, change]);
  return ifYes ? b.binary(yes.op, no, masked) : b.binary(no.op, yes, masked);
}

/** `(x + y + 1) >> 1`. */
function average({ type, operands: [value] }: Node, site: Site): Node | undefined {
  if (type.bits > 16 || value.op !== Op.lshr || constantOf(value.operands[1]) !== 1n) return undefined;
  const addends = (sum: Node): readonly Node[] => sum.op === Op.add ? sum.operands : [sum];
  const terms = addends(value.operands[0]).flatMap(addends), one = terms.findIndex((term) => constantOf(term) === 1n);
  const sources = terms.length === 3 && one >= 0 && allUnextended(site.b, terms.toSpliced(one, 1), type.element, false);
  return sources ? onPieces(site, sse.AVERAGE, type, sources) : undefined;
}

function highProduct({ type, operands: [{ op, operands: [product, count] }] }: Node, { b }: Site): Node | undefined {
  if (type.bits !== 16 || op !== Op.lshr && op !== Op.ashr || constantOf(count) !== 16n || product.op !== Op.mul) {
    return undefined;
  }
  const signed = allUnextended(b, product.operands, i16, true);
  const factors = signed ?? allUnextended(b, product.operands, i16, false);
  return factors && b.node(signed ? Op.mulhs : Op.mulhu, type, factors);
}

/** The value that is being kept within bounds, the two of which may come in either order. */
function unclamped(value: Node, low: bigint, high: bigint): Node | undefined {
  const under = (node: Node | undefined, op: Op, bound: bigint): Node | undefined =>
    node?.op === op && constantOf(node.operands[1]) === bound ? node.operands[0] : undefined;
  const capped = under(value, Op.smin, high) ?? (low === 0n ? under(value, Op.umin, high) : undefined);
  const isNatural = capped && low === 0n && unsignedBits(capped) < value.type.bits;
  return under(capped, Op.smax, low) ?? under(under(value, Op.smax, low), Op.smin, high) ??
    (isNatural ? capped : undefined);
}

/** Packing saturates, which does no harm to lanes that fit, and may be just what the program asked for. */
function truncate(node: Node, site: Site): Node | undefined {
  const { b, has } = site, { type, operands: [value] } = node, { bits } = type, most = lowMask(bits);
  if (value.type.bits === 64) return bits === 32 ? undefined : b.resize(keepLongs(value, site), type);
  const packsUnsigned = bits === 8 || has("sse4.1"), fitsUnsigned = unsignedBits(value) <= bits ? value : undefined;
  const unsigned = packsUnsigned ? unclamped(value, 0n, most) ?? fitsUnsigned : undefined;
  if (unsigned) return pack(b, sse.PACK_UNSIGNED, unsigned, bits);
  const signed = unclamped(value, ~(most >> 1n), most >> 1n) ??
    (fitsSigned(value, bits) ? value : undefined);
  if (signed) return pack(b, sse.PACK_SIGNED, signed, bits);
  if (has("ssse3") && !isWide(value.type)) return keepLowParts(node, site);
  if (packsUnsigned) return pack(b, sse.PACK_UNSIGNED, b.binary(Op.and, value, most), bits);
  const isUpper = value.op === Op.lshr && constantOf(value.operands[1]) === 16n;
  return isUpper ? pack(b, sse.PACK_SIGNED, b.binary(Op.ashr, value.operands[0], 16), bits) : undefined;
}

function keepLongs(value: Node, { b }: Site): Node {
  const parts = inLanesOf(b, 32, value);
  return picking(b, parts, parts, listOf(value.type.lanes, (i) => i * 2));
}

/** The lanes of both in turn. If they were dealt out of one vector, that is it. */
function interleave(b: DagBuilder, even: Node, odd: Node): Node {
  const { lanes } = even.type, [first, second] = even.operands;
  const dealt = [even, odd].every(({ op, operands }) =>
    op === Op.shuffle && operands[0] === first && operands[1] === second
  );
  if (!dealt) return picking(b, even, odd, listOf(lanes * 2, (i) => (i >> 1) + (i & 1) * lanes));
  return picking(b, first, second, listOf(lanes * 2, (i) => ((i & 1 ? odd : even).data as readonly number[])[i >> 1]));
}

function sumOfProducts({ type, operands }: Node, site: Site): Node | undefined {
  const { b } = site, factors = allUnextended(b, operands.flatMap((product) => product.operands), i16, true);
  if (!factors) return undefined;
  const [p, q] = factors,
    [r, s] = factors[3].op === Op.shuffle && factors[3].operands[0] === p.operands[0]
      ? [factors[3], factors[2]]
      : factors.slice(2);
  const isReversed = p.op === Op.shuffle && (p.data as readonly number[])[0] % 2 === 1;
  const pairs = [[p, r], [q, s]].map(([one, two]) => isReversed ? interleave(b, two, one) : interleave(b, one, two));
  return onPieces(site, sse.MULTIPLY_ADD_PAIRS, type, pairs);
}

function narrowProduct({ type, operands }: Node, site: Site): Node | undefined {
  const { b, has } = site, areSigned = operands.every((each) => fitsSigned(each, type.bits / 2));
  if (type.bits === 64) {
    const areUnsigned = operands.every((each) => unsignedBits(each) <= 32);
    if (!areUnsigned && !(areSigned && has("sse4.1"))) return undefined;
    return onPieces(site, areUnsigned ? sse.MULTIPLY_LOW_HALVES : sse.MULTIPLY_SIGNED_HALVES, type, operands);
  }
  // Where one factor's upper half is zero, so is the second product of each pair.
  if (areSigned && operands.some((each) => unsignedBits(each) < 16)) {
    return onPieces(site, sse.MULTIPLY_ADD_PAIRS, type, operands);
  }
  const signed = allUnextended(b, operands, i16, true), factors = signed ?? allUnextended(b, operands, i16, false);
  if (factors && !has("sse4.1")) {
    const [low, high] = [Op.mul, signed ? Op.mulhs : Op.mulhu].map((op) => b.node(op, factors[0].type, factors));
    return inLanesOf(b, 32, interleave(b, low, high));
  }
  if (!areSigned) return undefined;
  const lowHalves = signed ? b.resize(signed[0], type) : b.binary(Op.and, operands[0], 0xffff);
  return onPieces(site, sse.MULTIPLY_ADD_PAIRS, type, [lowHalves, operands[1]]);
}

/** Of two saturating differences, one is zero. */
function distance({ type, operands: [difference] }: Node, { b }: Site): Node | undefined {
  for (const element of [i8, i16].filter(({ bits }) => bits < type.bits)) {
    const [x, y] = allUnextended(b, difference.operands, element, false) ?? [];
    if (x) return b.resize(b.binary(Op.or, b.binary(Op.usubSat, x, y), b.binary(Op.usubSat, y, x)), type);
  }
  return undefined;
}

function sumOfBytes({ type, operands: [value] }: Node, { b }: Site): Node | undefined {
  const bytes = value.op === Op.zext ? value.operands[0] : value, { lanes, element } = bytes.type;
  if (element !== i8 || lanes % 8 !== 0) return undefined;
  const sums = piecewise(
    b,
    lanes / 8,
    2,
    (start) => b.node(sse.SUM_DISTANCES, v2i64, [window(b, bytes, start * 8, 16), b.constant(v16i8, 0)]),
  );
  return b.resize(b.node(Op.reduce, i64, [sums], Op.add), type);
}

function shiftAll({ op, type, operands: [value, counts] }: Node, site: Site): Node | undefined {
  const { b } = site, native = uniformShift(op, type), piece = pieceOf(type, site);
  if (native === undefined) return undefined;
  const count = b.node(sse.FROM_SCALAR, v2i64, [b.resize(counts.operands[0], i64)]);
  const shifted = (start: number): Node => b.node(native, piece, [window(b, value, start, piece.lanes), count]);
  return piecewise(b, type.lanes, piece.lanes, shifted);
}

function involvesHalves({ type, operands }: Node): boolean {
  return (type.element === f16 || operands[0].type.element === f16) &&
    (!type.lanes || hasPieces(withElement(type, i16)));
}

/** A float has over twice the precision of a half, so arithmetic in it rounds just as well. */
function inFloats({ op, type, operands }: Node, site: Site): Node | undefined {
  const { b } = site, [value] = operands, floats = withElement(type, f32), words = withElement(type, integer(16));
  const viaLaneZero = (native: Op, scalar: Node, from: ValueType, to: ValueType): Node =>
    b.node(sse.TO_SCALAR, to === v4f32 ? f32 : i32, [b.node(native, to, [b.node(sse.FROM_SCALAR, from, [scalar])])]);
  if (op === Op.fpext) {
    const bits = b.node(Op.bitcast, words, [value]);
    const widened = type.lanes
      ? widening(site, sse.HALVES_TO_FLOATS, floats, bits)
      : viaLaneZero(sse.HALVES_TO_FLOATS, b.resize(bits, i32), v8i16, v4f32);
    return b.resize(widened, type, op);
  }
  if (op !== Op.fptrunc) {
    return b.node(Op.fptrunc, type, [b.node(op, floats, operands.map((each) => b.node(Op.fpext, floats, [each])))]);
  }
  if (value.type !== floats) return undefined;
  const bits = type.lanes
    ? narrowing(site, sse.FLOATS_TO_HALVES, words, value)
    : b.resize(viaLaneZero(sse.FLOATS_TO_HALVES, value, v4f32, v8i16), words);
  return b.node(Op.bitcast, type, [bits]);
}
