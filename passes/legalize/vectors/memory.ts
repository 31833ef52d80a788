/**
 * Loads and stores of illegal vectors. A full piece is one access. A piece with spare lanes is moved in
 * scalar chunks, the largest first. Lanes that are not whole bytes are packed, and go as one integer.
 *
 * @module
 */

import { type Access, accessAt } from "../../../core/dag/access.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { f32, f64, i16, i32, i64, integer, totalBits, type ValueType } from "../../../core/dag/value_type.ts";
import { times, type Vectors } from "./vectors.ts";

/** Floats come first because they share the vectors' registers. */
const CHUNK_TYPES = [f64, i64, f32, i32, i16];

interface Chunk {
  /** The piece, seen as a vector of such chunks. */
  readonly view: ValueType;
  readonly lane: number;
  /** In bytes, from the start of the piece. */
  readonly offset: number;
}

function chunksOf(v: Vectors, piece: ValueType, bits: number): Chunk[] {
  const chunks: Chunk[] = [];
  let done = 0;
  for (const element of [...CHUNK_TYPES, piece.element]) {
    const view = v.viewOf(piece, element);
    for (; view && done + view.bits <= bits; done += view.bits) {
      chunks.push({ view, lane: done / view.bits, offset: done / 8 });
    }
  }
  return chunks;
}

/** An atomic access must stay one access. */
function goesAsInteger(type: ValueType, access: Access): boolean {
  return type.bits % 8 !== 0 || access.ordering !== "none";
}

export function loadVector({ type, operands: [address], data }: Node, v: Vectors): Node {
  const { b } = v;
  const access = data as Access;
  const piece = v.pieceType(type);
  const size = totalBits(piece);
  const load = (as: ValueType, offset: number): Node => b.load(as, b.offset(address, offset), accessAt(access, offset));
  if (goesAsInteger(type, access)) return v.cast(load(integer(totalBits(type)), 0), type);
  const pieceAt = (i: number): Node => {
    const start = i * size / 8;
    const left = totalBits(type) - i * size;
    if (left >= size) return load(piece, start);
    let filled: Node | undefined;
    for (const { view, lane, offset } of chunksOf(v, piece, left)) {
      const scalar = load(view.element, start + offset);
      filled = filled
        ? b.node(Op.insertElement, view, [v.cast(filled, view), scalar, b.constant(v.lowering.pointer, lane)])
        : v.fromLanes(view, [scalar]);
    }
    return v.cast(filled!, piece);
  };
  return v.fromPieces(type, times(v.pieceCount(type), pieceAt));
}

export function storeVector({ operands: [value, address], data }: Node, v: Vectors): Node {
  const { b } = v;
  const access = data as Access;
  const bits = totalBits(value.type);
  const size = totalBits(v.pieceType(value.type));
  const store = (part: Node, offset: number): Node =>
    b.store(part, b.offset(address, offset), accessAt(access, offset));
  if (goesAsInteger(value.type, access)) return store(v.cast(value, integer(bits)), 0);
  return v.piecesOf(value).flatMap((piece, i) => {
    const start = i * size / 8;
    const left = bits - i * size;
    if (left >= size) return [store(piece, start)];
    return chunksOf(v, piece.type, left)
      .map(({ view, lane, offset }) => store(v.laneOfPiece(v.cast(piece, view), lane), start + offset));
  }).at(-1)!;
}
