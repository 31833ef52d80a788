/**
 * Turns a value into what crosses a call, and back. An aggregate is cut up by storing it and loading its pieces, which
 * mem2reg turns into shifts.
 *
 * @module
 */

import type { Piece, Shape } from "../../../target/c_abi.ts";
import type { Value } from "../../value.ts";
import { zero } from "../constants.ts";
import { ptr } from "../types.ts";
import type { Crossing } from "./plan.ts";
import type { Shapes } from "./shapes.ts";
import type { CWriter } from "./writer.ts";

/** Windows wants the copies that are passed by address aligned to this. */
const LARGE_COPY = 16;

/** Room for the value, and for those of its pieces that run past its end. */
export function roomFor(out: CWriter, { size, align }: Shape, pieces: readonly Piece[] = [], least = 1): Value {
  const ends = pieces.map(({ type, offset = 0 }) => offset + out.layout.sizeOf(type));
  return out.temporary(Math.max(size, ...ends), Math.max(align, least));
}

function alignAt({ align }: Shape, offset: number): number {
  return Math.min(align, offset & -offset || align);
}

export function cut(out: CWriter, value: Value, shape: Shape, pieces: readonly Piece[]): Value[] {
  const room = roomFor(out, shape, pieces);
  out.store(value, room, shape.align);
  return pieces.map(({ type, offset }) =>
    offset === undefined ? zero(type) : out.load(type, out.offset(room, offset), alignAt(shape, offset))
  );
}

export function join(out: CWriter, values: readonly Value[], shape: Shape, pieces: readonly Piece[]): Value {
  const room = roomFor(out, shape, pieces);
  pieces.forEach(({ offset }, i) => {
    if (offset !== undefined) out.store(values[i], out.offset(room, offset), alignAt(shape, offset));
  });
  return out.load(shape.type, room, shape.align);
}

/** The arguments of plain IR that stand for one of C. */
export function send(out: CWriter, value: Value, { own, shape, way }: Crossing): Value[] {
  const promoted = out.convert(value, shape.type, { fromSigned: own.isSigned });
  if (way.kind === "direct") return [promoted];
  if (way.kind === "pieces") return cut(out, promoted, shape, way.pieces);
  const isWide = out.word.bits === 64;
  const copy = roomFor(out, shape, [], way.kind === "stack" ? way.align : isWide ? LARGE_COPY : 1);
  out.store(promoted, copy, shape.align);
  return [copy];
}

/** Takes a parameter of C from the front of a list of those of plain IR. */
export function receive(out: CWriter, values: Value[], { shape, way }: Crossing): Value {
  if (way.kind === "pieces") return join(out, values.splice(0, way.pieces.length), shape, way.pieces);
  const value = values.shift()!;
  if (way.kind === "direct") return value;
  return out.load(shape.type, value, way.kind === "stack" ? way.align : promisedAlign(out, shape));
}

/** Not every C compiler gives its copies more than a word's alignment. */
export function promisedAlign(out: CWriter, { align }: Shape): number {
  return Math.min(align, out.word.bits / 8);
}

/** Reads the next vararg from the `va_list` at an address. */
export function readVararg(out: CWriter, list: Value, { own, shape, way }: Crossing, { abi }: Shapes): Value {
  const next = (type: Piece["type"]): Value => out.instruction("va_arg", type, [list]);
  if (way.kind === "direct") return out.convert(next(shape.type), own.type);
  if (way.kind === "address") return out.load(shape.type, next(ptr), promisedAlign(out, shape));
  if (abi.findVararg) {
    return out.load(shape.type, abi.findVararg(out, list, shape), Math.min(4, promisedAlign(out, shape)));
  }
  const { pieces } = way as Extract<typeof way, { kind: "pieces" }>;
  return join(out, pieces.map(({ type }) => next(type)), shape, pieces);
}
