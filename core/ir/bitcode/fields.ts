/**
 * What the fields of a record stand for: strings, long numbers, alignments, and members of a list.
 *
 * @module
 */

import { NO_POSITION, refuse } from "../../support/refusal.ts";
import { byteString } from "../parse/strings.ts";
import { type BitRecord, damaged } from "./bitstream.ts";

/** Refuses something that is valid bitcode. */
export function unsupported(what: string): never {
  refuse(`Cannot compile ${what}: not supported`, NO_POSITION);
}

export function fieldAt({ fields }: BitRecord, index: number): number {
  return fields[index] ?? damaged("a record is too short");
}

/** The member that a field names. */
export function memberAt<T>(list: ArrayLike<T | undefined>, index: number | undefined, what: string): T {
  return list[index!] ?? damaged(`there is no ${what} ${index ?? "where one is needed"}`);
}

/** The member that a field names by counting from 1, where 0 is none. */
export function optionalAt<T>(list: ArrayLike<T>, number: number | undefined, what: string): T | undefined {
  return number ? memberAt(list, number - 1, what) : undefined;
}

/** One character for each byte. */
export function textOf(bytes: Uint8Array | readonly number[], start = 0, end: number = bytes.length): string {
  if (!(start >= 0 && start <= end && end <= bytes.length)) damaged("a string lies out of bounds");
  return byteString(
    bytes instanceof Uint8Array ? bytes.subarray(start, end) : Uint8Array.from(bytes.slice(start, end)),
  );
}

export function unsignedAt(record: BitRecord, index: number): bigint {
  const low = BigInt(fieldAt(record, index) >>> 0);
  const high = record.highs?.get(index);
  return high === undefined ? low : BigInt(high >>> 0) << 32n | low;
}

/** A signed number keeps its sign in the lowest bit. Minus zero stands for the least. */
export function signedAt(record: BitRecord, index: number): bigint {
  const bits = unsignedAt(record, index);
  if ((bits & 1n) === 0n) return bits >> 1n;
  return bits === 1n ? -(1n << 63n) : -(bits >> 1n);
}

/** The index after a range of integers of this width, which is written as its two bounds. */
export function afterRange(record: BitRecord, index: number, bits: number): number {
  if (bits <= 64) return index + 2;
  const lowerWords = fieldAt(record, index) >>> 0;
  const upperWords = (record.highs?.get(index) ?? 0) >>> 0;
  return index + 1 + lowerWords + upperWords;
}

/** An alignment is written as its logarithm plus one. Zero stands for none. */
export function alignmentOf(field: number): number {
  if (field < 0 || field > 33) damaged("an alignment is out of range");
  return field === 0 ? 0 : 2 ** (field - 1);
}
