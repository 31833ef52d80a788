/**
 * The `__unwind_info` section, where Apple's unwinder looks first: a two-level table of the functions, by address.
 *
 * A function's entry is a 32-bit encoding, which either describes its frame or says where its DWARF entry lies. An
 * entry holds up to the next one. The first level lists the pages of the second, and each page's share of the LSDAs.
 *
 * @module
 */

import { ByteBuffer } from "../../../core/support/byte_buffer.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";

/** A function's entry. All its places are offsets in the image. */
export interface UnwindEntry {
  readonly start: number;
  readonly size: number;
  readonly encoding: number;
  /** The word that holds the address of its personality routine. */
  readonly personality?: number;
  readonly lsda?: number;
}

/** An encoding has two bits for its personality, and 0 means none. */
const MOST_PERSONALITIES = 3;

const HAS_LSDA = 0x40000000;
const PERSONALITY_SHIFT = 28;
const REGULAR_PAGE = 2;
const HEADER_BYTES = 28, INDEX_BYTES = 12, PAGE_HEADER_BYTES = 8, ENTRY_BYTES = 8;
const PAGE_ENTRIES = (4096 - PAGE_HEADER_BYTES) / ENTRY_BYTES;

/** Room for the table, which is known before the personalities' words have their places. */
export function unwindInfoBytes(entries: readonly UnwindEntry[]): number {
  const pages = Math.ceil(entries.length / PAGE_ENTRIES);
  const lsdas = entries.filter(({ lsda }) => lsda !== undefined).length;
  return HEADER_BYTES + 4 * MOST_PERSONALITIES + INDEX_BYTES * (pages + 1) + PAGE_HEADER_BYTES * pages +
    ENTRY_BYTES * (entries.length + lsdas);
}

/** Requires: the entries are sorted, and code that cannot be unwound has one whose encoding is 0. */
export function unwindInfo(entries: readonly UnwindEntry[]): Uint8Array {
  const personalities = [...new Set(entries.flatMap(({ personality }) => personality ?? []))];
  if (personalities.length > MOST_PERSONALITIES) {
    refuse(`Cannot link: compact unwind tables have room for only ${MOST_PERSONALITIES} personalities`, NO_POSITION);
  }
  const pageCount = Math.ceil(entries.length / PAGE_ENTRIES);
  const indexAt = HEADER_BYTES + 4 * personalities.length;
  const lsdasAt = indexAt + INDEX_BYTES * (pageCount + 1);
  const pagesAt = lsdasAt + ENTRY_BYTES * entries.filter(({ lsda }) => lsda !== undefined).length;
  const [out, lsdas, pages] = [new ByteBuffer(), new ByteBuffer(), new ByteBuffer()];

  out.numbers(4, 1, HEADER_BYTES, 0, HEADER_BYTES, personalities.length, indexAt, pageCount + 1, ...personalities);
  for (let first = 0; first < entries.length; first += PAGE_ENTRIES) {
    const page = entries.slice(first, first + PAGE_ENTRIES);
    out.numbers(4, page[0].start, pagesAt + pages.length, lsdasAt + lsdas.length);
    pages.numbers(4, REGULAR_PAGE, PAGE_HEADER_BYTES | page.length << 16);
    for (const { start, encoding, personality, lsda } of page) {
      const number = personality === undefined ? 0 : personalities.indexOf(personality) + 1;
      pages.numbers(4, start, encoding | number << PERSONALITY_SHIFT | (lsda === undefined ? 0 : HAS_LSDA));
      if (lsda !== undefined) lsdas.numbers(4, start, lsda);
    }
  }
  const { start, size } = entries.at(-1)!;
  out.numbers(4, start + size, 0, lsdasAt + lsdas.length);
  out.bytes(lsdas.view());
  out.bytes(pages.view());
  return out.view();
}
