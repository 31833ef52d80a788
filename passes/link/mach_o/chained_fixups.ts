/**
 * Chained fixups: how dyld learns which words to slide, and which to bind to a library's symbol.
 *
 * Each such word describes itself, and gives the distance to the next one in its page. So the table in `__LINKEDIT`
 * holds only where each page's chain starts, and the list of imports.
 *
 *   bit      63   62 to 51     below
 *   rebase   0    next word    the address's top byte in 43 to 36, and its offset in the image in 35 to 0
 *   bind     1    next word    the import's index in 23 to 0
 *
 * Requires: the words lie in writable segments, at multiples of `CHAIN_STRIDE`, each within one page.
 *
 * @module
 */

import { alignUp, fitsSigned } from "../../../core/support/bits.ts";
import { ByteBuffer } from "../../../core/support/byte_buffer.ts";
import type { Span } from "../placement.ts";

/** A symbol that dyld finds. */
export interface Import {
  readonly name: string;
  /** Counts the image's libraries from 1, or is `ANY_LIBRARY`. */
  readonly library: number;
  /** It is null if no library has it. */
  readonly isWeak: boolean;
}

/** A word at some offset in the image. It is to hold `value` plus the address of the import, or else of the image. */
export interface LoaderFixup {
  readonly offset: number;
  readonly imported?: Import;
  readonly value: bigint;
}

/** Has dyld search all the libraries in order: a flat lookup. */
export const ANY_LIBRARY = -2;
export const CHAIN_STRIDE = 4;

const POINTER_64_OFFSET = 6;
const PLAIN_IMPORTS = 1, IMPORTS_WITH_ADDENDS = 2;
const NO_CHAIN = 0xffff;
const HEADER_BYTES = 32;
const SEGMENT_HEADER_BYTES = 22;

/** Whether the value has room. An offset from the image may have a tag in its top byte. */
export function canChain({ imported, value }: LoaderFixup): boolean {
  return imported ? fitsSigned(BigInt.asIntN(64, value), 32) : BigInt.asUintN(56, value) < 1n << 36n;
}

function rebase(value: bigint): bigint {
  return BigInt.asUintN(8, value >> 56n) << 36n | BigInt.asUintN(36, value);
}

/** Numbers each pair of an import and an addend. */
class ImportList {
  readonly entries: { readonly imported: Import; readonly addend: bigint }[] = [];
  readonly #indices = new Map<string, number>();

  indexOf(imported: Import, addend: bigint): number {
    const key = `${addend} ${imported.name}`;
    if (!this.#indices.has(key)) this.#indices.set(key, this.entries.push({ imported, addend }) - 1);
    return this.#indices.get(key)!;
  }
}

function writeStarts(out: ByteBuffer, segment: Span, offsets: readonly number[], pageBytes: number): void {
  const starts = new Uint16Array(Math.floor((offsets.at(-1)! - segment.start) / pageBytes) + 1).fill(NO_CHAIN);
  for (const offset of offsets.toReversed()) {
    starts[Math.floor((offset - segment.start) / pageBytes)] = offset % pageBytes;
  }
  const size = alignUp(SEGMENT_HEADER_BYTES + starts.byteLength, 8);
  const end = out.length + size;
  out.number(4, size);
  out.number(2, pageBytes);
  out.number(2, POINTER_64_OFFSET);
  out.integer(8, BigInt(segment.start));
  out.number(4, 0);
  out.number(2, starts.length);
  for (const start of starts) out.number(2, start);
  out.extend(end - out.length);
}

/** Which word starts each page's chain, for each of the segments. */
function startsTable(segments: readonly Span[], offsets: readonly number[], pageBytes: number): Uint8Array {
  const table = new ByteBuffer();
  const details = new ByteBuffer();
  const detailsAt = alignUp(4 + 4 * segments.length, 8);
  table.number(4, segments.length);
  for (const segment of segments) {
    const own = offsets.filter((offset) => offset >= segment.start && offset < segment.end);
    table.number(4, own.length > 0 ? detailsAt + details.length : 0);
    if (own.length > 0) writeStarts(details, segment, own, pageBytes);
  }
  table.extend(detailsAt - table.length);
  table.bytes(details.view());
  return table.view();
}

function tableOf(starts: Uint8Array, { entries }: ImportList): Uint8Array {
  const isPlain = entries.every(({ addend }) => addend === 0n);
  const imports = new ByteBuffer();
  const names = new ByteBuffer();
  for (const { imported: { name, library, isWeak }, addend } of entries) {
    imports.number(4, library & 0xff | Number(isWeak) << 8 | names.length << 9);
    if (!isPlain) imports.integer(4, addend);
    names.text(name);
  }

  const out = new ByteBuffer();
  const importsAt = HEADER_BYTES + starts.length;
  const format = isPlain ? PLAIN_IMPORTS : IMPORTS_WITH_ADDENDS;
  for (const field of [0, HEADER_BYTES, importsAt, importsAt + imports.length, entries.length, format]) {
    out.number(4, field);
  }
  out.extend(HEADER_BYTES - out.length);
  for (const part of [starts, imports.view(), names.view()]) out.bytes(part);
  return out.view();
}

/** Writes the chains into the image, and gives the table. `segments` has an entry for each segment command. */
export function chainFixups(
  image: DataView,
  fixups: readonly LoaderFixup[],
  segments: readonly Span[],
  pageBytes: number,
): Uint8Array {
  const sorted = fixups.toSorted((a, b) => a.offset - b.offset);
  const imports = new ImportList();
  sorted.forEach(({ offset, imported, value }, i) => {
    const next = sorted[i + 1]?.offset;
    const goesOn = Math.floor(next / pageBytes) === Math.floor(offset / pageBytes);
    const link = goesOn ? BigInt((next - offset) / CHAIN_STRIDE) << 51n : 0n;
    const meaning = imported ? 1n << 63n | BigInt(imports.indexOf(imported, value)) : rebase(value);
    image.setBigUint64(offset, link | meaning, true);
  });
  return tableOf(startsTable(segments, sorted.map(({ offset }) => offset), pageBytes), imports);
}
