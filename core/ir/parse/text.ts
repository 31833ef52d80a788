/**
 * The source as bytes, one for each UTF-16 unit so that offsets agree, and the names spelled in it.
 *
 * @module
 */

import type { Position } from "../../support/refusal.ts";
import { Name } from "./names.ts";

enum Ascii {
  tab = 0x09,
  newline = 0x0a,
  return = 0x0d,
  space = 0x20,
  semicolon = 0x3b,
}

const FOUR_SPACES = 0x20202020;
const MIXER = 0x2c1b3c6d;

/** Zeros after the text, so that looking ahead stays in bounds. */
const PADDING = 16;

const ENDS_NAME = new Uint8Array(128).fill(1).fill(0, 0x30, 0x3a).fill(0, 0x41, 0x5b).fill(0, 0x61, 0x7b);
for (const character of "-._$") ENDS_NAME[character.charCodeAt(0)] = 0;

export function isInName(code: number): boolean {
  return ENDS_NAME[code] === 0;
}

/** A byte-order mark becomes a space, and whatever else is not ASCII becomes DEL. */
function asciiCopy(source: string): Uint8Array {
  const codes = new Uint8Array(source.length + PADDING);
  const room = codes.subarray(0, source.length);
  const encoder = new TextEncoder();
  if (encoder.encodeInto(source, room).read < source.length) {
    encoder.encodeInto(source.replaceAll("\ufeff", " ").replace(/[\x80-\uffff]/g, "\x7f"), room);
  }
  return codes;
}

export class Text {
  readonly codes: Uint8Array;
  readonly #words: DataView;
  readonly #named = new Map<string, Name>();
  readonly #numbered: (Name | undefined)[];
  /** The latest for each hash, which saves making a string to look up. */
  readonly #recent: (Name | undefined)[];

  constructor(readonly source: string) {
    this.codes = asciiCopy(source);
    this.#words = new DataView(this.codes.buffer);
    const slots = 1 << Math.min(15, 26 - Math.clz32(source.length | 0xfff));
    this.#recent = new Array(slots).fill(undefined);
    this.#numbered = new Array(slots).fill(undefined);
  }

  /** Where the first token at or after `at` starts. */
  skipBlank(at: Position): Position {
    const codes = this.codes;
    for (;; at++) {
      let code = codes[at];
      if (code === Ascii.space) {
        while (this.#words.getInt32(at + 1, true) === FOUR_SPACES) at += 4;
      } else if (code === Ascii.semicolon) {
        const last = this.source.length - 1;
        while (code > Ascii.return || code !== Ascii.newline && code !== Ascii.return && at < last) code = codes[++at];
        if (at > last) return at;
      } else if (code > Ascii.return || code < Ascii.tab || code === 0x0b) return at;
    }
  }

  /** The name that starts here. It is read four bytes at a time, since mangled names are much of a module. */
  spelledAt(start: Position): Name {
    const words = this.#words;
    const ends = ENDS_NAME;
    let at = start;
    let hash = 0;
    let word = words.getInt32(at, true);
    while ((ends[word & 127] | ends[word >> 8 & 127] | ends[word >> 16 & 127] | ends[word >> 24]) === 0) {
      hash = Math.imul(hash << 13 ^ hash >>> 19 ^ word, MIXER);
      at += 4;
      word = words.getInt32(at, true);
    }
    const rest = ends[word & 127] === 1 ? 0 : ends[word >> 8 & 127] === 1 ? 1 : ends[word >> 16 & 127] === 1 ? 2 : 3;
    const tail = word & (1 << (rest << 3)) - 1;
    hash = Math.imul(hash << 13 ^ hash >>> 19 ^ tail, MIXER);
    at += rest;

    const recent = this.#recent;
    const slot = hash >> 16 & recent.length - 1;
    const length = at - start;
    const known = recent[slot];
    if (known !== undefined && known.hash === hash && known.length === length && known.tail === tail) {
      // Each step of the hash can be undone, so given the rest it determines the first four bytes.
      if (length < 8 || this.#endAlike(known.sighting, start, length)) return known;
    }
    const name = this.named(this.source.slice(start, at));
    recent[slot] = name;
    name.hash = hash;
    name.tail = tail;
    name.sighting = start;
    return name;
  }

  /** Compares from the end, as far back as the fifth byte at least. */
  #endAlike(first: Position, second: Position, length: number): boolean {
    const words = this.#words;
    for (let at = length - 4; at > 0; at -= 4) {
      if (words.getInt32(first + at, true) !== words.getInt32(second + at, true)) return false;
    }
    return true;
  }

  /** `text` has one character for each byte. */
  named(text: string): Name {
    let name = this.#named.get(text);
    if (name === undefined) {
      name = new Name(text, -1);
      this.#named.set(text, name);
    }
    return name;
  }

  numbered(number: number): Name {
    return this.#numbered[number] ??= new Name(String(number), number);
  }
}
