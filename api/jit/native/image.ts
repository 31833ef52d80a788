/**
 * Links one object into an image that can be mapped anywhere.
 *
 * Sections go into three segments, each on pages of its own: code, constants and variables. What lies outside the image
 * may be any distance away, so calls to it go through jumps at the end of the code, and addresses through words at the
 * end of the constants. An ifunc gets such a jump too, which is its address.
 *
 * @module
 */

import type { ObjectFile, ObjectSection, ObjectSymbol, Relocation } from "../../../core/object/file.ts";
import { viaOf } from "../../../core/object/fixup.ts";
import { hasAttribute, SectionAttribute } from "../../../core/object/section.ts";
import { alignUp } from "../../../core/support/bits.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import { EH_FRAME } from "../../../passes/emit/elf_sections.ts";
import { boundaryNamed, inRunningOrder, outputSections } from "../../../passes/link/elf/sections.ts";
import { relocate } from "../../../passes/link/relocate.ts";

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
  /** The offsets at which each output section starts and ends. */
  readonly spans: ReadonlyMap<string, readonly [start: number, end: number]>;
  readonly jumps: ReadonlyMap<ObjectSymbol, number>;
  readonly words: ReadonlyMap<ObjectSymbol, number>;
  /** The names that stand for something outside the image, although it defines them. */
  readonly interposed: ReadonlySet<string>;
}

const WORD = 8;
export const JUMP = 16;
/** A call reaches this far on both machines, and so needs no jump. */
const NEAR = 2 ** 26;
const MOST_BYTES = 2 ** 31;

function permissionOf(sections: readonly ObjectSection[]): Permission {
  const has = (attribute: SectionAttribute): boolean => sections.some((section) => hasAttribute(section, attribute));
  return has(SectionAttribute.executable) ? "execute" : has(SectionAttribute.writable) ? "write" : "read";
}

export function isIndirect({ type }: ObjectSymbol): boolean {
  return type === "indirectFunction";
}

/** Where a jump keeps its destination. */
export function destinationOf(jump: number): number {
  return jump + JUMP - WORD;
}

export function layOut(
  { sections, symbols, encoding }: ObjectFile,
  pageBytes: number,
  interposed: ReadonlySet<string> = new Set(),
): Layout {
  const places = new Map<ObjectSection | ObjectSymbol, number>();
  const outputs = outputSections(sections);
  const spans = new Map<string, [number, number]>();
  const jumps = new Map<ObjectSymbol, number>();
  const words = new Map<ObjectSymbol, number>();
  let size = 0;
  let align = pageBytes;

  function place<Key>(table: Map<Key, number>, key: Key, bytes: number, boundary: number): void {
    if (table.has(key)) return;
    size = alignUp(size, boundary);
    table.set(key, size);
    size += bytes;
    align = Math.max(align, boundary);
  }

  const relocations = [...outputs.values()].flat().flatMap(({ relocations }) => relocations);
  const segments = (["execute", "read", "write"] as const).map((permission): Segment => {
    const offset = size;
    for (const [name, members] of outputs) {
      if (permissionOf(members) !== permission) continue;
      size = alignUp(size, members.reduce((most, each) => Math.max(most, each.align), 1));
      for (const section of members) place(places, section, section.size, section.align);
      spans.set(name, [places.get(members[0])!, size]);
      // The unwinder reads on until a word of zeros.
      if (name === EH_FRAME.name) size += 4;
    }
    for (const symbol of permission === "execute" ? symbols.filter(isIndirect) : []) place(jumps, symbol, JUMP, JUMP);
    for (const { kind, symbol } of relocations) {
      const via = viaOf(kind, encoding.fixups);
      if (
        permission === "execute" && via === "call" && (symbol.section === "undefined" || interposed.has(symbol.name))
      ) {
        place(jumps, symbol, JUMP, JUMP);
      }
      if (permission === "read" && via === "got") place(words, symbol, WORD, WORD);
    }
    for (const symbol of permission === "write" ? symbols : []) {
      if (symbol.section === "common") place(places, symbol, symbol.size, symbol.value);
    }
    size = alignUp(size, pageBytes);
    return { permission, offset, size: size - offset };
  });
  if (size > MOST_BYTES) refuse("Cannot load the module: its code and variables take over 2 GB", NO_POSITION);
  return { size, align, segments, places, spans, jumps, words, interposed };
}

/** Of its definition, which for an ifunc is the resolver. `undefined` if the object has none. */
export function definitionOf(symbol: ObjectSymbol, { sections }: ObjectFile, { places }: Layout): number | undefined {
  if (typeof symbol.section !== "number") return places.get(symbol);
  const section = sections[symbol.section];
  const start = places.get(section) ??
    refuse(`Cannot load the module: it uses the section "${section.name}", which lacks the flag "a"`, NO_POSITION);
  return start + symbol.value;
}

/** `undefined` for a symbol that lies outside the image. */
export function offsetOf(symbol: ObjectSymbol, object: ObjectFile, layout: Layout): number | undefined {
  if (isIndirect(symbol)) return layout.jumps.get(symbol);
  if (symbol.section !== "undefined") return definitionOf(symbol, object, layout);
  const boundary = boundaryNamed(symbol.name);
  if (boundary === undefined) return undefined;
  return layout.spans.get(boundary.section)?.[boundary.isEnd ? 1 : 0] ?? (boundary.isList ? 0 : undefined);
}

/** Fills zeroed memory, which lies at the address `base`. `outside` gives the address of what the object lacks. */
export function writeImage(
  object: ObjectFile,
  layout: Layout,
  memory: Uint8Array,
  base: number,
  outside: (symbol: ObjectSymbol) => number,
): void {
  const { encoding } = object;
  const { places, jumps, words, interposed } = layout;
  const view = new DataView(memory.buffer, memory.byteOffset, memory.length);
  function addressOf(symbol: ObjectSymbol): number {
    if (symbol.absolute !== undefined) return Number(symbol.absolute);
    const offset = interposed.has(symbol.name) ? undefined : offsetOf(symbol, object, layout);
    return offset === undefined ? outside(symbol) : base + offset;
  }
  for (const [symbol, offset] of words) view.setBigUint64(offset, BigInt(addressOf(symbol)), true);
  for (const [symbol, offset] of jumps) {
    memory.set(encoding.farJump!, offset);
    if (!isIndirect(symbol)) view.setBigUint64(destinationOf(offset), BigInt(addressOf(symbol)), true);
  }
  function targetOf({ kind, symbol }: Relocation, place: number): number {
    const via = viaOf(kind, encoding.fixups);
    if (via === "call" && Math.abs(addressOf(symbol) - place) < NEAR) return addressOf(symbol);
    const detour = (via === "got" ? words : via === "call" ? jumps : undefined)?.get(symbol);
    return detour === undefined ? addressOf(symbol) : base + detour;
  }
  /** An unwind table describes the image's own code. */
  function ownTargetOf(relocation: Relocation, place: number): number {
    const { symbol } = relocation;
    return interposed.has(symbol.name) ? base + offsetOf(symbol, object, layout)! : targetOf(relocation, place);
  }
  for (const section of object.sections) {
    const start = places.get(section);
    if (start === undefined) continue;
    const aiming = { targetOf: section.name === EH_FRAME.name ? ownTargetOf : targetOf };
    relocate(object, inRunningOrder(section), memory.subarray(start), base + start, aiming);
  }
}
