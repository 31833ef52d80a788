/**
 * Bitcasts of illegal vectors. Their pieces are reinterpreted in place where both sides have registers;
 * otherwise the bits pass through one integer, in which lane 0 is where memory would have it.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { integer, totalBits, type ValueType } from "../../../core/dag/value_type.ts";
import { nextPowerOfTwo } from "../../../core/support/bits.ts";
import { times, type Vectors } from "./vectors.ts";

export function lowerBitcast({ type, operands: [value] }: Node, v: Vectors): Node {
  const from = v.pieceType(value.type);
  const to = v.pieceType(type);
  const whole = integer(totalBits(type));
  if (type.lanes && value.type.lanes) {
    if (totalBits(from) !== totalBits(to)) return v.cast(v.cast(value, whole), type);
    return v.fromPieces(type, v.piecesOf(value).map((piece) => v.cast(piece, to)));
  }
  return type.lanes ? fromScalar(v, value, type) : toScalar(v, value, type);
}

/** The widest scalar in which a vector's bits can enter or leave its pieces, preferably `scalar` itself. */
function chunkFor(v: Vectors, type: ValueType, scalar: ValueType): ValueType {
  const piece = v.pieceType(type);
  const bits = totalBits(type);
  if (!piece.lanes) return piece;
  const candidates = [scalar, integer(Math.min(bits & -bits, v.lowering.pointer.bits))];
  return candidates.find((each) => v.viewOf(piece, each)) ?? type.element;
}

/** How one piece of `type` looks as chunks, unless it is a scalar and so a chunk itself. */
function viewIn(v: Vectors, type: ValueType, chunk: ValueType): ValueType | undefined {
  const piece = v.pieceType(type);
  return piece.lanes ? v.viewOf(piece, chunk) : undefined;
}

function toScalar(v: Vectors, value: Node, type: ValueType): Node {
  const chunk = chunkFor(v, value.type, type);
  const view = viewIn(v, value.type, chunk);
  const count = type.bits / chunk.bits;
  const pieces = v.piecesOf(value).map((piece) => v.cast(piece, view ?? chunk));
  const step = view?.lanes ?? 1;
  const chunks = Array.from({ length: count }, (_, i) => v.laneOfPiece(pieces[Math.floor(i / step)], i % step));
  return v.cast(
    count === 1 ? chunks[0] : joinIntegers(v, chunks.map((each) => v.cast(each, integer(chunk.bits)))),
    type,
  );
}

function fromScalar(v: Vectors, value: Node, type: ValueType): Node {
  const chunk = chunkFor(v, type, value.type);
  const piece = v.pieceType(type);
  const view = viewIn(v, type, chunk);
  const cut = (part: Node): Node[] => {
    const count = part.type.bits / chunk.bits;
    if (count === 1) return [v.cast(part, chunk)];
    return splitInteger(v, v.cast(part, integer(part.type.bits)), nextPowerOfTwo(count) / 2 * chunk.bits).flatMap(cut);
  };
  const chunks = cut(value);
  if (!view) return v.fromLanes(type, chunks);
  const pieceAt = (i: number): Node =>
    v.cast(v.fromLanes(view, chunks.slice(i * view.lanes, (i + 1) * view.lanes)), piece);
  return v.fromPieces(type, times(v.pieceCount(type), pieceAt));
}

/** One integer from several, the first coming first in memory. Joining by halves keeps wide shifts few. */
export function joinIntegers(v: Vectors, parts: readonly Node[]): Node {
  if (parts.length === 1) return parts[0];
  const { b } = v;
  const half = nextPowerOfTwo(parts.length) / 2;
  const halves = [joinIntegers(v, parts.slice(0, half)), joinIntegers(v, parts.slice(half))];
  const [low, high] = v.lowering.layout.littleEndian ? halves : halves.reverse();
  const type = integer(low.type.bits + high.type.bits);
  return b.binary(Op.or, b.resize(low, type), b.binary(Op.shl, b.resize(high, type), low.type.bits));
}

/** The bits that come first in memory, and the rest. */
export function splitInteger({ b, lowering }: Vectors, value: Node, frontBits: number): [Node, Node] {
  const backBits = value.type.bits - frontBits;
  const { littleEndian } = lowering.layout;
  const high = b.binary(Op.lshr, value, littleEndian ? frontBits : backBits);
  return [
    b.resize(littleEndian ? value : high, integer(frontBits)),
    b.resize(littleEndian ? high : value, integer(backBits)),
  ];
}
