/**
 * The records and strings of a `.BTF` section, as Linux's Documentation/bpf/btf.rst lays them out.
 *
 * @module
 */

import type { Address, Writer } from "../../../core/object/writer.ts";
import { NO_POSITION, refuse } from "../../kit/mod.ts";

// deno-fmt-ignore
export enum Kind {
  int = 1, pointer, array, struct, union, enum, forward, typedef, volatile, const, restrict, function, prototype, variable,
  section, float, declarationTag, typeTag, wideEnum,
}

/** 32 bits. */
export type Word = number | Address;

export interface TypeRecord {
  readonly kind: Kind;
  readonly name?: string;
  /** How many members follow, or a function's linkage. */
  readonly count?: number;
  readonly flag?: boolean;
  readonly sizeOrType: number;
  readonly rest?: readonly Word[];
}

const MOST_MEMBERS = 0xffff;

/** The start of both sections' headers, which are so many words long. */
export function writePreamble(out: Writer, words: number): void {
  out.align(4);
  out.integer(2, 0xeb9fn);
  out.bytes([1, 0]);
  out.integer(4, BigInt(4 * words));
}

export function writeWords(out: Writer, words: readonly Word[]): void {
  for (const word of words) {
    if (typeof word === "number") out.integer(4, BigInt(word >>> 0));
    else out.address(4, word);
  }
}

export class Table {
  /** By id, less one. Id 0 is `void`. */
  readonly #records: (readonly Word[])[] = [];
  readonly #strings = new Map([["", 0]]);
  #stringBytes = 1;

  /** Where a string of bytes lies. */
  string(text = ""): number {
    if (!this.#strings.has(text)) {
      this.#strings.set(text, this.#stringBytes);
      this.#stringBytes += text.length + 1;
    }
    return this.#strings.get(text)!;
  }

  /** Gives an id whose record is to follow. */
  reserve(): number {
    return this.#records.push([]);
  }

  add({ kind, name, count = 0, flag, sizeOrType, rest = [] }: TypeRecord, id: number = this.reserve()): number {
    if (count > MOST_MEMBERS) {
      refuse(`Cannot describe "${name}" in BTF: it has over ${MOST_MEMBERS} members`, NO_POSITION);
    }
    this.#records[id - 1] = [this.string(name), Number(flag ?? 0) << 31 | kind << 24 | count, sizeOrType, ...rest];
    return id;
  }

  /** Requires: no string will be added. */
  write(out: Writer): void {
    const words = this.#records.flat();
    writePreamble(out, 6);
    writeWords(out, [0, 4 * words.length, 4 * words.length, this.#stringBytes, ...words]);
    for (const text of this.#strings.keys()) out.string(Uint8Array.from(`${text}\0`, (each) => each.charCodeAt(0)));
  }
}
