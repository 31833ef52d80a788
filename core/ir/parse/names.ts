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
  constructor(readonly text: string, readonly hash: number, readonly number: number) {}
}

export function extendHash(hash: number, code: number): number {
  return (Math.imul(hash, 131) + code) & 0x3fffffff;
}

export class NameTable {
  /** Open addressing, at most half full. */
  #slots = new Array<Name | undefined>(1024).fill(undefined);
  #count = 0;
  readonly #numbered: Name[] = [];

  /** The name spelled by `text` from `start` to `end`, whose hash the caller has worked out. */
  find(text: string, start: number, end: number, hash: number): Name {
    const slots = this.#slots, mask = slots.length - 1;
    for (let slot = firstSlot(hash, mask);; slot = (slot + 1) & mask) {
      const name = slots[slot];
      if (name === undefined) return this.#add(slot, new Name(text.slice(start, end), hash, -1));
      if (name.hash !== hash || name.text.length !== end - start) continue;
      // Up to four ASCII characters fit in the hash whole.
      if (end - start <= 4 || text.startsWith(name.text, start)) return name;
    }
  }

  /** The name for `text`, which has one character for each byte. */
  named(text: string): Name {
    let hash = 0, bits = 0;
    for (let i = 0; i < text.length; i++) {
      hash = extendHash(hash, text.charCodeAt(i));
      bits |= text.charCodeAt(i);
    }
    if (bits < 0x80) return this.find(text, 0, text.length, hash);
    return this.#beyondAscii.get(text) ?? this.#beyondAscii.set(text, new Name(text, hash, -1)).get(text)!;
  }

  readonly #beyondAscii = new Map<string, Name>();

  numbered(number: number): Name {
    return this.#numbered[number] ??= new Name(String(number), 0, number);
  }

  #add(slot: number, name: Name): Name {
    this.#slots[slot] = name;
    if (++this.#count * 2 > this.#slots.length) {
      const slots = new Array<Name | undefined>(this.#slots.length * 4).fill(undefined), mask = slots.length - 1;
      for (const each of this.#slots) {
        if (each === undefined) continue;
        let free = firstSlot(each.hash, mask);
        while (slots[free] !== undefined) free = (free + 1) & mask;
        slots[free] = each;
      }
      this.#slots = slots;
    }
    return name;
  }
}

/** Names that differ in their last character would otherwise crowd together. */
function firstSlot(hash: number, mask: number): number {
  return Math.imul(hash, 0x9e3779b1) >>> Math.clz32(mask);
}
