/**
 * What a machine's supplement to the ELF specification says. The class and the byte order follow from the data layout.
 *
 * @module
 */

import type { Module } from "../ir/module.ts";
import type { ObjectFile } from "./file.ts";
import type { FixupInfo, FixupKind } from "./fixup.ts";
import type { StubTemplate } from "./image.ts";

/** A machine's numbers in ELF. */
export interface ElfMachine {
  /** The header's `e_machine`. */
  readonly machine: number;
  /** The header's `e_flags`, if they are not zero. */
  readonly flags?: (module: Module) => number;
  /** With `rela`, a relocation holds its addend. With `rel`, the field does, as its `FixupInfo` says. */
  readonly addends: "rel" | "rela";
  /** A relocation names no local symbol, but its section, with the symbol's offset in the addend. */
  readonly namesLocalsBySection?: boolean;
  /** The relocation type for each kind of fixup that has one, `DataFixup`s included. */
  readonly relocations: ReadonlyMap<FixupKind, number>;
  /** Adds the sections and symbols that the machine's files have of their own. */
  readonly amend?: (object: ObjectFile, module: Module) => ObjectFile;
  /** What executables and shared libraries need besides. It may be loaded on demand. */
  readonly linking?: () => ElfLinking;
}

/** What the linker works out for a field, in place of its symbol's address. */
export type LinkedValue =
  /** The address itself, in a field that the machine's own `FixupInfo` cannot fill. */
  | "address"
  /** The distance from the GOT. */
  | "fromGot"
  /** A variable's offset from the thread pointer, and from the start of its image's thread-local data. */
  | "threadOffset"
  | "moduleOffset"
  /** The address of a word that holds the offset from the thread pointer: the initial-exec model. */
  | "offsetWord"
  /** The address of the argument for `__tls_get_addr`, which names the variable, or only its image. */
  | "variableIndex"
  | "moduleIndex"
  /** The address of a TLS descriptor. */
  | "descriptor"
  /** The fixup only marks an instruction. */
  | "nothing";

/** The relocations that the dynamic loader applies. */
export type LoaderRelocationKind =
  | "relative"
  | "word"
  | "indirect"
  | "module"
  | "moduleOffset"
  | "threadOffset"
  | "descriptor";

/** What the linker must know of a 64-bit, little-endian machine under Linux. */
export interface ElfLinking {
  /** The path of glibc's dynamic loader, by the header's flags, or `undefined` if systems have none for those. */
  readonly interpreter: (flags: number) => string | undefined;
  /** The largest page that a kernel may use. */
  readonly pageBytes: number;
  readonly loaderRelocations: Readonly<Partial<Record<LoaderRelocationKind, number>>>;
  readonly stub: StubTemplate;
  /** The instructions of `_start`, which calls `__libc_start_main`. */
  readonly start: string;
  readonly linkedFixups: ReadonlyMap<FixupKind, { readonly value: LinkedValue; readonly apply?: FixupInfo["apply"] }>;
  /** The kinds that hold some of an address, which an image that loads anywhere cannot have. */
  readonly absoluteFixups: readonly FixupKind[];
  /** The kinds besides calls that only jump, and so may go by way of a stub. */
  readonly branchFixups: readonly FixupKind[];
  /** Where an executable's thread-local data starts, from the thread pointer. */
  readonly threadDataAt: (size: number, align: number) => number;
  /** What `__tls_get_addr` adds to the offset that it is given. */
  readonly moduleOffsetBias: number;
  /** The type of the property that lists protections, and the IR that gives a function the markers which they need. */
  readonly protections?: { readonly property: number; readonly attributes: string; readonly metadata: string };
}
