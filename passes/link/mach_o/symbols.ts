/**
 * An executable's symbol table. dyld does not read it, but debuggers, profilers and crash reports do.
 *
 * @module
 */

import { ByteBuffer } from "../../../core/support/byte_buffer.ts";
import type { Import } from "./chained_fixups.ts";

/** A symbol that the image defines. */
export interface Definition {
  readonly name: string;
  readonly isExported: boolean;
  readonly isWeak: boolean;
  /** Counts the image's sections from 1. */
  readonly section: number;
  readonly address: number;
}

export interface SymbolTables {
  readonly entries: Uint8Array;
  readonly strings: Uint8Array;
  /** How many symbols are local, exported and imported. The entries are in that order. */
  readonly counts: readonly [number, number, number];
  /** Which symbol each stub and each word of the GOT is for. */
  readonly indirect: Uint8Array;
}

const EXTERNAL = 0x1, IN_SECTION = 0xe;
const WEAK_REFERENCE = 0x40, WEAK_DEFINITION = 0x80;
const INDIRECT_LOCAL = 0x80000000;

function byName(a: { name: string }, b: { name: string }): number {
  return a.name < b.name ? -1 : 1;
}

/** `indirectNames` are those of the stubs, and then those of the GOT. */
export function symbolTables(
  definitions: readonly Definition[],
  imports: readonly Import[],
  indirectNames: readonly string[],
): SymbolTables {
  const [entries, strings, indirect] = [new ByteBuffer(), new ByteBuffer(), new ByteBuffer()];
  strings.text(" ");
  function add(name: string, type: number, section: number, description: number, address: number): void {
    entries.number(4, strings.length);
    entries.bytes([type, section]);
    entries.number(2, description);
    entries.integer(8, BigInt(address));
    strings.text(name);
  }

  const locals = definitions.filter(({ isExported }) => !isExported);
  const exported = definitions.filter(({ isExported }) => isExported).sort(byName);
  const imported = imports.toSorted(byName);
  for (const { name, section, address } of locals) add(name, IN_SECTION, section, 0, address);
  for (const { name, section, address, isWeak } of exported) {
    add(name, IN_SECTION | EXTERNAL, section, isWeak ? WEAK_DEFINITION : 0, address);
  }
  for (const { name, library, isWeak } of imported) {
    add(name, EXTERNAL, 0, library << 8 | (isWeak ? WEAK_REFERENCE : 0), 0);
  }
  strings.align(8);

  const indices = new Map(imported.map(({ name }, i) => [name, definitions.length + i]));
  for (const name of indirectNames) indirect.number(4, indices.get(name) ?? INDIRECT_LOCAL);
  return {
    entries: entries.view(),
    strings: strings.view(),
    counts: [locals.length, exported.length, imported.length],
    indirect: indirect.view(),
  };
}
