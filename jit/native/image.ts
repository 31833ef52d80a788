/**
 * Links one object into an image that can be mapped anywhere.
 *
 * Sections go into three segments, each on pages of its own: code, constants and variables. What lies outside the image
 * may be any distance away, so calls to it go through jumps at the end of the code, and addresses through words at the
 * end of the constants.
 *
 * @module
 */

import { alignUp } from "../../core/bits.ts";
import { NO_RELOCATION } from "../../core/machine/encoding.ts";
import { NO_POSITION, refuse } from "../../core/refusal.ts";
import type { ObjectFile, ObjectSection, ObjectSymbol } from "../../passes/object/object.ts";

export type Permission = "execute" | "read" | "write";

export interface Segment {
  readonly permission: Permission;
  readonly offset: number;
  readonly size: number;
}

export interface Layout {
  readonly size: number;
  /** What the image's own address must be a multiple of. */
  readonly align: number;
  readonly segments: readonly Segment[];
  /** Offsets of the sections that are loaded, and of the common symbols. */
  readonly places: ReadonlyMap<ObjectSection | ObjectSymbol, number>;
  readonly jumps: ReadonlyMap<ObjectSymbol, number>;
  readonly words: ReadonlyMap<ObjectSymbol, number>;
}

const WORD = 8, JUMP = 16, MOST_BYTES = 2 ** 31;

function permissionOf({ flags }: ObjectSection): Permission {
  return flags.includes("x") ? "execute" : flags.includes("w") ? "write" : "read";
}

export function layOut({ sections, symbols, encoding }: ObjectFile, pageBytes: number): Layout {
  const places = new Map<ObjectSection | ObjectSymbol, number>(),
    loaded = sections.filter(({ flags }) => flags.includes("a"));
  const jumps = new Map<ObjectSymbol, number>(), words = new Map<ObjectSymbol, number>();
  let size = 0, align = pageBytes;

  function place<Key>(table: Map<Key, number>, key: Key, bytes: number, boundary: number): void {
    if (table.has(key)) return;
    table.set(key, size = alignUp(size, boundary));
    size += bytes;
    align = Math.max(align, boundary);
  }

  const relocations = loaded.flatMap(({ relocations }) => relocations);
  const segments = (["execute", "read", "write"] as const).map((permission): Segment => {
    const offset = size;
    for (const section of loaded.filter((each) => permissionOf(each) === permission)) {
      // The unwinder reads on until a word of zeros.
      place(places, section, section.size + (section.name === ".eh_frame" ? 4 : 0), section.align);
    }
    for (const { type, symbol } of relocations) {
      const via = encoding.relocations.get(type)?.via;
      if (permission === "execute" && via === "call" && symbol.section === "undefined") {
        place(jumps, symbol, JUMP, JUMP);
      }
      if (permission === "read" && via === "got") place(words, symbol, WORD, WORD);
    }
    for (const symbol of permission === "write" ? symbols : []) {
      if (symbol.section === "common") place(places, symbol, symbol.size, symbol.value);
    }
    return { permission, offset, size: (size = alignUp(size, pageBytes)) - offset };
  });
  if (size > MOST_BYTES) refuse("Cannot load the module: its code and variables take over 2 GB", NO_POSITION);
  return { size, align, segments, places, jumps, words };
}

/** `undefined` for a symbol that the object does not define. */
export function offsetOf(symbol: ObjectSymbol, { sections }: ObjectFile, { places }: Layout): number | undefined {
  return typeof symbol.section === "number" ? places.get(sections[symbol.section])! + symbol.value : places.get(symbol);
}

/** Fills zeroed memory, which lies at the address `base`. `outside` gives the address of what the object lacks. */
export function writeImage(
  object: ObjectFile,
  layout: Layout,
  memory: Uint8Array,
  base: number,
  outside: (symbol: ObjectSymbol) => number,
): void {
  const { encoding } = object, { places, jumps, words } = layout;
  const view = new DataView(memory.buffer, memory.byteOffset, memory.length);
  function addressOf(symbol: ObjectSymbol): number {
    const offset = offsetOf(symbol, object, layout);
    return offset === undefined ? outside(symbol) : base + offset;
  }
  for (const [symbol, offset] of words) view.setBigUint64(offset, BigInt(addressOf(symbol)), true);
  for (const [symbol, offset] of jumps) {
    memory.set(encoding.farJump!, offset);
    view.setBigUint64(offset + JUMP - WORD, BigInt(addressOf(symbol)), true);
  }
  for (const section of object.sections) {
    const start = places.get(section);
    if (start === undefined) continue;
    memory.set(section.bytes, start);
    for (const { offset, type, symbol, addend } of section.relocations) {
      if (type === NO_RELOCATION) continue;
      const { via, apply } = encoding.relocations.get(type)!, at = start + offset;
      const detour = (via === "got" ? words : via === "call" ? jumps : undefined)?.get(symbol);
      const target = detour === undefined ? addressOf(symbol) : base + detour;
      // Only a whole word can hold an addend that a number cannot.
      if (type === encoding.absolute[WORD]) view.setBigUint64(at, BigInt(target) + BigInt(addend), true);
      else if (!apply?.(view, at, target + Number(addend), base + at)) {
        refuse(`Cannot load the module: the address of "${symbol.name}" does not fit where it is used`, NO_POSITION);
      }
    }
  }
}
