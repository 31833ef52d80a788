/**
 * Cuts slots into variables.
 *
 * Both ends of every store are cuts, so a store always replaces whole variables. The ends of a load
 * are cuts unless they fall inside a value, which is better kept whole and picked apart when read.
 * A vector that is only copied, or is a constant, is no value in this sense: it is what `memcpy` and
 * `memset` became. A copy between two slots gives each the cuts and types of the other.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { integer, storeBytes, type ValueType } from "../../../core/dag/value_type.ts";
import { intTable } from "../../../core/support/tables.ts";
import { accessedType, fillsItsBytes, NOWHERE, type Survey } from "./survey.ts";

/** How many copies in a row pass their cuts on, whichever way they run. */
const SHARING_ROUNDS = 2;

export interface Variables {
  /** By place: the variable that holds the byte. Neighbours in a slot have consecutive numbers. */
  readonly at: Int32Array;
  /** By variable: the place of its first byte. */
  readonly starts: readonly number[];
  /** By variable. Each fills its bytes. */
  readonly types: readonly ValueType[];
}

enum Mark {
  /** The byte is accessed. */
  touched = 1,
  /** A store starts or ends just before the byte. */
  storeEnd = 2,
  /** A load starts or ends just before the byte. */
  loadEnd = 4,
  /** The boundary before the byte lies inside a value that should stay whole. */
  insideValue = 8,
}

function isCut(marks: number): boolean {
  return (marks & Mark.storeEnd) !== 0 || (marks & (Mark.loadEnd | Mark.insideValue)) === Mark.loadEnd;
}

export function partition({ accesses, places, placeCount, copies }: Survey, word: ValueType): Variables {
  const marks = intTable(placeCount);
  // By place: the types with which it is computed on, and merely moved.
  const used = new Array<ValueType | undefined>(placeCount);
  const moved = new Array<ValueType | undefined>(placeCount);
  const isMove = ({ op, id, operands }: Node): boolean =>
    op === Op.load ? copies.has(id) : copies.has(operands[0].id) || operands[0].op === Op.constant;

  for (const access of accesses) {
    const type = accessedType(access);
    const start = places[access.id];
    const end = start + storeBytes(type);
    const boundary = access.op === Op.store ? Mark.storeEnd : Mark.loadEnd;
    const moves = isMove(access);
    const inside = moves && type.lanes > 0 ? Mark.touched : Mark.touched | Mark.insideValue;
    marks[start] |= boundary | Mark.touched;
    marks[end] |= boundary;
    for (let place = start + 1; place < end; place++) marks[place] |= inside;
    if (fillsItsBytes(type)) (moves ? moved : used)[start] ??= type;
  }

  const internal = [...copies.values()].flat().filter(({ id, operands }) =>
    places[id] !== NOWHERE && places[operands[0].id] !== NOWHERE
  );
  function share({ id, operands }: Node): void {
    const from = places[operands[0].id];
    const to = places[id];
    const bytes = storeBytes(operands[0].type);
    for (let i = 0; i < bytes; i++) {
      if (isCut(marks[from + i])) marks[to + i] |= Mark.loadEnd;
      if (isCut(marks[to + i])) marks[from + i] |= Mark.loadEnd;
      used[to + i] ??= used[from + i];
      used[from + i] ??= used[to + i];
    }
  }
  for (let round = 0; round < SHARING_ROUNDS; round++) internal.reverse().forEach(share);

  const at = intTable(placeCount);
  const starts: number[] = [];
  const types: ValueType[] = [];
  for (let start = 0; start < placeCount;) {
    if ((marks[start] & Mark.touched) === 0) {
      start++;
      continue;
    }
    let bytes = 1;
    while (marks[start + bytes] & Mark.touched && !isCut(marks[start + bytes])) bytes++;
    const type = ofSize(used[start], bytes) ?? ofSize(moved[start], bytes) ?? filler(bytes, word);
    at.fill(starts.length, start, start + storeBytes(type));
    starts.push(start);
    types.push(type);
    start += storeBytes(type);
  }
  return { at, starts, types };
}

function ofSize(type: ValueType | undefined, bytes: number): ValueType | undefined {
  return type !== undefined && storeBytes(type) === bytes ? type : undefined;
}

/** The first integer of those that cover so many bytes. The smallest comes first, since padding ends aligned. */
function filler(bytes: number, word: ValueType): ValueType {
  return integer(Math.min((bytes & -bytes) * 8, word.bits));
}
