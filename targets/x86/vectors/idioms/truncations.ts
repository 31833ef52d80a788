/**
 * Truncations, with the averages, high products and clamps that end in one.
 *
 * @module
 */

import { constantLanes, constantOf, type Node } from "../../../../core/dag/dag.ts";
import { unsignedBits } from "../../../../core/dag/known_bits.ts";
import { Op } from "../../../../core/dag/op.ts";
import { integer, withElement } from "../../../../core/dag/value_type.ts";
import { lowMask } from "../../../../core/support/bits.ts";
import { averaged, highProduct, inNarrowLanes, lanesFitSigned, saturated } from "../../../kit/idioms.ts";
import { listOf, picking } from "../../../kit/pieces.ts";
import { keepLowParts, pack } from "../conversions.ts";
import * as sse from "../ops.ts";
import { onPieces } from "../pieces.ts";
import { inLanesOf, isWide, type Site } from "../types.ts";

export function truncation(node: Node, site: Site): Node | undefined {
  const { b } = site;
  const { type } = node;
  const terms = type.bits <= 16 ? averaged(b, node) : undefined;
  if (terms) return onPieces(site, sse.AVERAGE, type, terms);
  return (type.bits === 16 ? highProduct(b, node) : undefined) ?? inNarrowLanes(b, node, 16) ??
    ofTruncated(node, site) ?? byPacking(node, site);
}

/** A product of wide lanes costs more than truncating its factors, and a constant is truncated for nothing. */
function ofTruncated({ type, operands: [value] }: Node, { b, has }: Site): Node | undefined {
  const { op, operands } = value;
  const narrower = withElement(type, integer(Math.max(type.bits, op === Op.mul ? 16 : 8)));
  const isSlow = op === Op.mul && (value.type.bits === 64 || !has("sse4.1"));
  const isWithConstant = [Op.add, Op.sub, Op.mul, Op.or, Op.xor].includes(op) && isWide(value.type) &&
    operands.some((each) => constantLanes(each) !== undefined);
  if (!isSlow && !isWithConstant || narrower === value.type || b.usesOf(value) > 1) return undefined;
  if (!isSlow && (lanesFitSigned(value, type.bits) || unsignedBits(value) <= type.bits)) return undefined;
  const truncated = operands.map((each) => {
    const lanes = constantLanes(each);
    return lanes ? b.vectorConstant(narrower, lanes) : b.resize(each, narrower);
  });
  return b.resize(b.node(op, narrower, truncated), type);
}

/** Packing saturates, which does no harm to lanes that fit, and may be just what the program asked for. */
function byPacking(node: Node, site: Site): Node | undefined {
  const { b, has } = site;
  const { type, operands: [value] } = node;
  const { bits } = type;
  if (has("avx512f") && (value.type.bits > 16 || has("avx512bw")) && isWide(value.type)) return undefined;
  if (value.type.bits === 64) return bits === 32 ? undefined : fromQuads(node, site);
  const packsUnsigned = bits === 8 || has("sse4.1");
  const unsigned = packsUnsigned ? saturated(value, bits, false) : undefined;
  if (unsigned) return pack(site, sse.PACK_UNSIGNED, unsigned, bits);
  const signed = saturated(value, bits, true);
  if (signed) return pack(site, sse.PACK_SIGNED, signed, bits);
  if (has("ssse3") && !isWide(value.type)) return keepLowParts(node, site);
  if (packsUnsigned) return pack(site, sse.PACK_UNSIGNED, b.binary(Op.and, value, lowMask(bits)), bits);
  const isUpper = value.op === Op.lshr && constantOf(value.operands[1]) === 16n;
  return isUpper ? pack(site, sse.PACK_SIGNED, b.binary(Op.ashr, value.operands[0], 16), bits) : undefined;
}

/** There is no pack for 64-bit lanes, so their low halves go first. What is known of them is lost on the way. */
function fromQuads({ type, operands: [value] }: Node, site: Site): Node {
  const { b, has } = site;
  const parts = inLanesOf(b, 32, value);
  const longs = picking(b, parts, parts, listOf(type.lanes, (i) => i * 2));
  if (lanesFitSigned(value, type.bits)) return pack(site, sse.PACK_SIGNED, longs, type.bits);
  const packsUnsigned = unsignedBits(value) <= type.bits && (type.bits === 8 || has("sse4.1"));
  return packsUnsigned ? pack(site, sse.PACK_UNSIGNED, longs, type.bits) : b.resize(longs, type);
}
