/**
 * Truncations, with the averages, high products and clamps that end in one.
 *
 * @module
 */

import { constantOf, type Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import { lowMask } from "../../../../core/support/bits.ts";
import { averaged, highProduct, inNarrowLanes, saturated } from "../../../kit/idioms.ts";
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
    productOfTruncated(node, site) ?? byPacking(node, site);
}

/** A 64-bit product costs far more than truncating its factors. */
function productOfTruncated({ type, operands: [value] }: Node, { b }: Site): Node | undefined {
  if (value.op !== Op.mul || value.type.bits !== 64 || b.usesOf(value) > 1) return undefined;
  return b.node(Op.mul, type, value.operands.map((factor) => b.resize(factor, type)));
}

/** Packing saturates, which does no harm to lanes that fit, and may be just what the program asked for. */
function byPacking(node: Node, site: Site): Node | undefined {
  const { b, has } = site;
  const { type, operands: [value] } = node;
  const { bits } = type;
  if (has("avx512f") && (value.type.bits > 16 || has("avx512bw")) && isWide(value.type)) return undefined;
  if (value.type.bits === 64) return bits === 32 ? undefined : b.resize(keepLongs(value, site), type);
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

function keepLongs(value: Node, { b }: Site): Node {
  const parts = inLanesOf(b, 32, value);
  return picking(b, parts, parts, listOf(value.type.lanes, (i) => i * 2));
}
