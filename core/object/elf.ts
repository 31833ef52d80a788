/**
 * What a machine's supplement to the ELF specification says. The class and the byte order follow from the data layout.
 *
 * @module
 */

import type { Module } from "../ir/module.ts";
import type { FixupKind } from "./fixup.ts";

/** A machine's numbers in ELF. */
export interface ElfMachine {
  /** The header's `e_machine`. */
  readonly machine: number;
  /** The header's `e_flags`, if they are not zero. */
  readonly flags?: (module: Module) => number;
  /**
   * With `rela`, a relocation holds its addend. With `rel`, the field does: it is filled in as if the symbol, and the
   * field itself, were at address zero.
   */
  readonly addends: "rel" | "rela";
  /** The relocation type for each kind of fixup that has one, `DataFixup`s included. */
  readonly relocations: ReadonlyMap<FixupKind, number>;
}
