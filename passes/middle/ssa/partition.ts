/**
 * Decides where a slot is cut, and the type of each piece.
 *
 * A cut may fall wherever an access starts or ends, unless it would sever a value. Bulk operations and stores of
 * integers are split freely. A load of an integer is split only where a narrower write ends, and is otherwise the wide
 * piece from which narrower loads take bits. No other type is ever split.
 *
 *   store i32 at 0, store i32 at 4, load i64 at 0     two i32, which the load joins
 *   store double at 0, load i16 at 6                  one double, from which the load takes bits
 *
 * @module
 */

import { numberBits } from "../../../core/ir/cast.ts";
import type { DataLayout } from "../../../core/ir/layout.ts";
import { arrayType, integerType, type Type } from "../../../core/ir/type.ts";
import { alignUp } from "../../../core/support/bits.ts";
import { BYTE } from "../simplify/constants.ts";
import type { Slice, Slot } from "./survey.ts";

/** How many pieces a bulk operation may turn into. */
const MOST_IN_BULK = 40;
/** Of a piece that is seen as several types. */
const WIDEST_INTEGER = 16;
const WIDEST_VECTOR = 64;
/** How many steps each copy between slots may spend on passing their accesses on. */
const STEPS_FOR_LINK = 256;

export interface Piece {
  readonly start: number;
  readonly end: number;
  /** An array of bytes for a piece that stays in memory. */
  readonly type: Type;
  readonly isRead: boolean;
  readonly isWritten: boolean;
}

export function staysInMemory({ type }: Piece): boolean {
  return type.kind === "array";
}

/** Lets slots that are copied to one another learn each other's accesses, so that all are cut alike in one round. */
export function shareSlices(slots: readonly Slot[]): void {
  const pending = slots.flatMap((slot) => slot.links.length > 0 ? slot.slices.map((slice) => ({ slot, slice })) : []);
  let steps = STEPS_FOR_LINK * slots.reduce((sum, slot) => sum + slot.links.length, 0);
  while (pending.length > 0 && steps > 0) {
    const { slot, slice: { start, end, type, writes } } = pending.pop()!;
    if (type === undefined) continue;
    steps -= slot.links.length;
    for (const link of slot.links) {
      const { other, shift } = link;
      if (other === slot || !(link.start <= start && end <= link.end) || Number.isNaN(shift)) continue;
      if (other.add(start + shift, end + shift, type, writes)) {
        pending.push({ slot: other, slice: other.slices.at(-1)! });
      }
    }
  }
}

function findCuts(slices: readonly Slice[]): number[] {
  const bounds = new Set<number>();
  const written = new Set<number>();
  for (const { start, end, writes } of slices) {
    bounds.add(start).add(end);
    if (writes) written.add(start).add(end);
  }
  const severs = (at: number, { start, end, type, writes }: Slice): boolean => {
    if (type === undefined || at <= start || at >= end) return false;
    return type.kind !== "integer" || type.bits % 8 !== 0 || !writes && !written.has(at);
  };
  return [...bounds].filter((at) => !slices.some((slice) => severs(at, slice))).sort((a, b) => a - b);
}

/** Whether casts can turn the type into an integer with the bytes that it has in memory, and back. */
function hasPlainBits(type: Type): boolean {
  if (type.kind === "vector") return numberBits(type.element) > 0 && numberBits(type.element) % 8 === 0;
  return type.kind !== "pointer" || type.addressSpace === 0;
}

/** `undefined` for a piece that stays in memory. Requires: some of the slices have types. */
function typeFor(start: number, end: number, slices: readonly Slice[]): Type | undefined {
  const isWhole = (slice: Slice): boolean => slice.start === start && slice.end === end;
  if (slices.every((slice) => slice.type === slices[0].type && isWhole(slice))) return slices[0].type;
  if (!slices.every(({ type }) => type === undefined || hasPlainBits(type))) return undefined;
  const size = end - start;
  const types = slices.flatMap((slice) => slice.type !== undefined && isWhole(slice) ? [slice.type] : []);
  const vector = types.find(({ kind }) => kind === "vector");
  if (vector !== undefined) return size <= WIDEST_VECTOR ? vector : undefined;
  if (size > WIDEST_INTEGER) return undefined;
  const isWrittenInPart = slices.some((slice) => slice.writes && (slice.start > start || slice.end < end));
  const preferred = types.find(({ kind }) => kind === "pointer") ?? types[0];
  return isWrittenInPart || preferred === undefined || preferred.kind === "integer" ? integerType(8 * size) : preferred;
}

function piecesBetween(start: number, end: number, all: readonly Slice[], layout: DataLayout): Piece[] {
  const slices = all.filter((slice) => slice.start < end && slice.end > start);
  if (slices.length === 0) return [];
  const isRead = slices.some((slice) => !slice.writes);
  const isWritten = slices.some((slice) => slice.writes);
  const piece = (start: number, end: number, type: Type | undefined): Piece => (
    { start, end, type: type ?? arrayType(end - start, BYTE), isRead, isWritten }
  );
  if (slices.some((slice) => slice.type !== undefined)) return [piece(start, end, typeFor(start, end, slices))];

  // Bytes that are only copied go in a register or two, if they fit.
  const word = layout.pointer().bits / 8;
  if (end - start > 2 * word) return [piece(start, end, undefined)];
  const pieces: Piece[] = [];
  for (let low = start, high; low < end; low = high) {
    high = end - low <= word ? end : alignUp(low + 1, word);
    pieces.push(piece(low, high, integerType(8 * (high - low))));
  }
  return pieces;
}

/** The pieces in order, without the bytes that nothing touches. There are none if cutting would gain nothing. */
export function partition(slot: Slot, layout: DataLayout): Piece[] | undefined {
  const { slices, links } = slot;
  const cuts = findCuts(slices);
  const pieces = cuts.slice(1).flatMap((end, i) => piecesBetween(cuts[i], end, slices, layout));
  const isCostly = ({ start, end, type }: Slice): boolean =>
    type === undefined && pieces.filter((piece) => piece.start < end && piece.end > start).length > MOST_IN_BULK;
  if (pieces.length > MOST_IN_BULK && slices.some(isCostly)) return undefined;
  const inMemory = pieces.filter((piece) => staysInMemory(piece) && piece.isRead && piece.isWritten);
  // A copy within a slot must read all before it writes, which takes registers.
  if (inMemory.length > 0 && links.some((link) => link.other === slot)) return undefined;
  return inMemory.length === pieces.length ? undefined : pieces;
}
