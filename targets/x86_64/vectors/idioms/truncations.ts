/**
 * Truncations, with the averages, high products and clamps that end in one.
 *
 * @module
 */

import { constantLanes, constantOf, type Node } from "../../../../core/dag/dag.ts";
import { unsignedBits } from "../../../../core/dag/known_bits.ts";
import { Op } from "../../../../core/dag/op.ts";
import { i16, integer, withElement } from "../../../../core/dag/value_type.ts";
import { lowMask, nextPowerOfTwo } from "../../../../core/support/bits.ts";
import { listOf, picking } from "../../../kit/pieces.ts";
import { keepLowParts, pack } from "../conversions.ts";
import * as sse from "../ops.ts";
import { onPieces } from "../pieces.ts";
import { inLanesOf, isWide, type Site } from "../types.ts";
import { allUnextended, fitsSigned } from "./extended.ts";

/** `(x + y + 1) >> 1`. */
export function average({ type, operands: [value] }: Node, site: Site): Node | undefined {
  if (type.bits > 16 || value.op !== Op.lshr || constantOf(value.operands[1]) !== 1n) return undefined;
  const addends = (sum: Node): readonly Node[] => sum.op === Op.add ? sum.operands : [sum];
  const terms = addends(value.operands[0]).flatMap(addends);
  const one = terms.findIndex((term) => constantOf(term) === 1n);
  const sources = terms.length === 3 && one >= 0 && allUnextended(site.b, terms.toSpliced(one, 1), type.element, false);
  return sources ? onPieces(site, sse.AVERAGE, type, sources) : undefined;
}

export function highProduct(
  { type, operands: [{ op, operands: [product, count] }] }: Node,
  { b }: Site,
): Node | undefined {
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
export function truncate(node: Node, site: Site): Node | undefined {
  const { b, has } = site;
  const { type, operands: [value] } = node;
  const { bits } = type;
  const most = lowMask(bits);
  if (value.type.bits === 64) return bits === 32 ? undefined : b.resize(keepLongs(value, site), type);
  const packsUnsigned = bits === 8 || has("sse4.1");
  const fitsUnsigned = unsignedBits(value) <= bits ? value : undefined;
  const unsigned = packsUnsigned ? unclamped(value, 0n, most) ?? fitsUnsigned : undefined;
  if (unsigned) return pack(site, sse.PACK_UNSIGNED, unsigned, bits);
  const signed = unclamped(value, ~(most >> 1n), most >> 1n) ??
    (fitsSigned(value, bits) ? value : undefined);
  if (signed) return pack(site, sse.PACK_SIGNED, signed, bits);
  if (has("ssse3") && !isWide(value.type)) return keepLowParts(node, site);
  if (packsUnsigned) return pack(site, sse.PACK_UNSIGNED, b.binary(Op.and, value, most), bits);
  const isUpper = value.op === Op.lshr && constantOf(value.operands[1]) === 16n;
  return isUpper ? pack(site, sse.PACK_SIGNED, b.binary(Op.ashr, value.operands[0], 16), bits) : undefined;
}

function keepLongs(value: Node, { b }: Site): Node {
  const parts = inLanesOf(b, 32, value);
  return picking(b, parts, parts, listOf(value.type.lanes, (i) => i * 2));
}

/** The low bits of these depend only on their operands' low bits. */
const MODULAR = [Op.add, Op.sub, Op.mul, Op.and, Op.or, Op.xor], MODULAR_DEPTH = 4;

/** Computes in the narrowest lanes that hold the bits which a truncation keeps, perhaps after a shift. */
export function inNarrowLanes({ type, operands: [value] }: Node, { b }: Site): Node | undefined {
  const count = value.op === Op.lshr || value.op === Op.ashr ? constantOf(value.operands[1]) ?? -1n : 0n;
  const bits = nextPowerOfTwo(type.bits + Number(count));
  const source = count === 0n ? value : value.operands[0];
  if (count < 0n || bits >= value.type.bits || !MODULAR.includes(source.op)) return undefined;
  const narrower = withElement(type, integer(Math.max(bits, 16)));
  if (narrower === value.type) return undefined;
  const low = (node: Node, depth: number): Node | undefined => {
    const { op, operands: [x, y] } = node;
    const lanes = constantLanes(node);
    if (lanes) return b.vectorConstant(narrower, lanes);
    if (op === Op.splat) return b.node(op, narrower, [b.resize(x, narrower.element)]);
    if (op === Op.zext || op === Op.sext) return x.type.bits <= narrower.bits ? b.resize(x, narrower, op) : undefined;
    const isModular = MODULAR.includes(op) || op === Op.shl && (constantOf(y) ?? 64n) < narrower.bits;
    if (!isModular || depth === 0) return undefined;
    const left = low(x, depth - 1);
    const right = left && low(y, depth - 1);
    return right && b.binary(op, left, right);
  };
  const result = low(source, MODULAR_DEPTH);
  if (result) return b.resize(count === 0n ? result : b.binary(Op.lshr, result, count), type);
  // A 64-bit product costs far more than truncating its factors.
  const isLongProduct = count === 0n && source.op === Op.mul && source.type.bits === 64 && b.usesOf(source) === 1;
  return isLongProduct ? b.node(Op.mul, type, source.operands.map((factor) => b.resize(factor, type))) : undefined;
}
