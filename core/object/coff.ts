/**
 * What Microsoft's PE format says of a machine.
 *
 * @module
 */

import type { FixupKind } from "./fixup.ts";

/** A machine's numbers in COFF. */
export interface CoffMachine {
  /** The header's `Machine`. */
  readonly machine: number;
  /** The relocation type for each kind of fixup that has one, `DataFixup`s included. */
  readonly relocations: ReadonlyMap<FixupKind, number>;
  /** The relocation type that counts from the end of its four bytes, where a fixup counts from their start. */
  readonly relative: number;
}

/**
 * Whose linker and C runtime an object is for. MinGW's tools have no associative comdats, and tell by a section's name
 * what it belongs to.
 */
export type CoffFlavor = "msvc" | "mingw";
