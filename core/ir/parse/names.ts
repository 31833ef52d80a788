/**
 * One object for each spelling in the source. The scanner finds it without making a string, and what
 * the spelling means hangs on it, so the parser needs no symbol tables.
 *
 * @module
 */

import type { Comdat } from "../module.ts";
import type { Type } from "../type.ts";
import type { GlobalAddress, Local } from "../value.ts";

/** An object that the parser is still filling in. */
export type Draft<T> = { -readonly [Key in keyof T]: T[Key] };

export const NO_LABEL = -1;

export class Name {
  /** `text` as the engine's own copy of that string, which compares with a literal by address. */
  keyword: string | undefined = undefined;
  /** What it means bare, as `i32` does. */
  builtinType: Type | undefined = undefined;
  /** What it means after `%`, as a type. */
  namedType: Type | undefined = undefined;
  /** What it means after `%`, as a value of the body being read. */
  local: Local | undefined = undefined;
  /** What it means after `%`, as a block of the body being read. */
  label = NO_LABEL;
  /** What it means after `@`. */
  address: Draft<GlobalAddress> | undefined = undefined;
  /** What it means after `$`. */
  comdat: Comdat | undefined = undefined;

  /** `number` is -1 unless the name is one, as in `%7`. */
  constructor(readonly text: string, readonly number: number) {}
}

export function extendHash(hash: number, code: number): number {
  return (Math.imul(hash, 131) + code) & 0x3fffffff;
}

const CACHE_BITS = 12;

/** A place where a name was spelled out. */
interface Sighting {
  readonly name: Name;
  readonly hash: number;
  readonly start: number;
  readonly length: number;
}

export class NameTable {
  readonly #named = new Map<string, Name>();
  readonly #numbered: Name[] = [];
  /** The latest sighting for each hash, which saves making a string to look up. */
  readonly #recent = new Array<Sighting | undefined>(1 << CACHE_BITS).fill(undefined);

  constructor(readonly source: string, readonly codes: Uint8Array) {}

  /** The name spelled at `start`, whose hash the caller has worked out. */
  find(start: number, length: number, hash: number): Name {
    const slot = Math.imul(hash, 0x9e3779b1) >>> 32 - CACHE_BITS, seen = this.#recent[slot];
    if (seen !== undefined && seen.hash === hash && seen.length === length) {
      // Given the rest, the hash determines the last four characters.
      const codes = this.codes;
      let at = length - 5;
      while (at >= 0 && codes[start + at] === codes[seen.start + at]) at--;
      if (at < 0) return seen.name;
    }
    const name = this.named(this.source.slice(start, start + length));
    this.#recent[slot] = { name, hash, start, length };
    return name;
  }

  /** `text` has one character for each byte. */
  named(text: string): Name {
    let name = this.#named.get(text);
    if (name === undefined) this.#named.set(text, name = new Name(text, -1));
    return name;
  }

  numbered(number: number): Name {
    return this.#numbered[number] ??= new Name(String(number), number);
  }
}
