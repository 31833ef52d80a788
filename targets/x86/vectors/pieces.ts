/**
 * Cuts vectors of any length into the pieces that SSE's or AVX's instructions work on.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import type { Op } from "../../../core/dag/op.ts";
import { totalBits, type ValueType, vector } from "../../../core/dag/value_type.ts";
import { piecewise, window } from "../../kit/pieces.ts";
import { isWide, narrow, type Site, wide } from "./types.ts";

/** The register's worth of `type` that instructions can work on. */
export function pieceOf(type: ValueType, { has }: Site): ValueType {
  return isWide(type) && has(type.kind === "float" ? "avx" : "avx2") ? wide(type) : narrow(type);
}

/** The same, for an instruction that AVX-512 has at 512 bits too. `bits` is the width of the narrowest lanes that it reads. */
export function longestPieceOf(type: ValueType, site: Site, bits = type.bits): ValueType {
  const isFull = totalBits(type) > 256 && site.has(bits < 32 ? "avx512bw" : "avx512f") && !site.has("no-512-bit");
  return isFull ? vector(512 / type.bits, type.element) : pieceOf(type, site);
}

/** An instruction whose operands are as large as its result. */
export function onPieces(site: Site, op: Op, type: ValueType, operands: readonly Node[]): Node {
  const { b } = site;
  const piece = longestPieceOf(type, site, 8);
  return piecewise(b, type.lanes, piece.lanes, (start) =>
    b.node(
      op,
      piece,
      operands.map((each) => {
        const ratio = type.bits / each.type.bits;
        return window(b, each, start * ratio, piece.lanes * ratio);
      }),
    ));
}
