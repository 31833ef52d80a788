/**
 * An object as neutral data, and the record that saves it in one file format. The JIT loads the same data.
 *
 * @module
 */

import type { DataLayout } from "../ir/layout.ts";
import type { Module } from "../ir/module.ts";
import type { Encoding, InstructionSet } from "../machine/encoding.ts";
import type { Machine } from "../machine/machine.ts";
import type { FixupKind } from "./fixup.ts";
import type { ObjectFormat } from "./format.ts";
import type { Group, Section } from "./section.ts";
import type { ExceptionHandling, UnwindOp } from "./unwind.ts";
import type { SymbolType, Writer } from "./writer.ts";

/** What an object is made for. */
export interface ObjectTarget {
  readonly machine: Machine;
  readonly encoding: Encoding;
  readonly format: ObjectFormat;
  readonly file: ObjectFileFormat;
  /** Gives the size of an address, and the byte order. */
  readonly layout: DataLayout;
  /** The version of the line table. */
  readonly dwarfVersion: number;
}

/** A fixup that is left to the linker. */
export interface Relocation {
  readonly offset: number;
  readonly kind: FixupKind;
  readonly symbol: ObjectSymbol;
  /** A symbol whose address is subtracted. Only a format that `hasDifferences` is given one. */
  readonly minus?: ObjectSymbol;
  readonly addend: bigint | number;
  /** If `symbol` is a section that the linker may cut up: the offset of a byte that the target stays with. */
  readonly beside?: number;
}

/** Instructions of one set, between two offsets. */
export interface CodeRun {
  readonly set: InstructionSet;
  readonly start: number;
  readonly end: number;
}

/** A section with all that it holds. */
export interface ObjectSection extends Omit<Section, "group" | "linkedTo"> {
  /** The index of the section that the linker keeps this one with. */
  readonly linkedTo: number | undefined;
  readonly group: ({ readonly signature: ObjectSymbol } & Pick<Group, "isComdat" | "selection">) | undefined;
  readonly align: number;
  readonly size: number;
  /** Empty for a section of zeros. Each relocation's field is still zero. */
  readonly bytes: Uint8Array;
  readonly relocations: readonly Relocation[];
  /** In order, on a machine that names its instruction sets. */
  readonly runs?: readonly CodeRun[];
}

/** An entry of an object's symbol table. */
export interface ObjectSymbol {
  readonly name: string;
  readonly type: SymbolType | "none" | "thread" | "section";
  /** A `weak` symbol that is undefined is a weak reference. */
  readonly binding: "local" | "global" | "weak";
  readonly visibility: "default" | "hidden" | "protected";
  /** An index into the object's sections, if the symbol lies in one. */
  readonly section: number | "undefined" | "common" | "absolute";
  /** The symbol's offset in its section, or a common symbol's alignment. */
  readonly value: number;
  /** The number that an absolute symbol stands for. */
  readonly absolute?: bigint;
  /** Its convention is one that lazy binding would break. */
  readonly isVariant?: boolean;
  /** Calls from its own image skip its first two instructions. */
  readonly hasTwoEntries?: boolean;
  /** The linker must not cut the section here. */
  readonly isInterior?: boolean;
  readonly size: number;
}

/** A whole object. Its names are no longer spelled for an assembler. */
export interface ObjectFile {
  readonly encoding: Encoding;
  /** Gives the size of an address, and the byte order. */
  readonly layout: DataLayout;
  readonly sections: readonly ObjectSection[];
  readonly symbols: readonly ObjectSymbol[];
  /** The only symbols whose addresses matter, if that is known. */
  readonly significantSymbols?: readonly ObjectSymbol[];
  /** The options for the linker that lie in no section, each as its words. */
  readonly linkerOptions: readonly (readonly string[])[];
  /** The linker may cut the sections at their symbols. */
  readonly isDividedAtSymbols: boolean;
}

/** An unwind operation, or a rule that assembly gave, in DWARF's bytes. */
export type UnwindRule = UnwindOp | { readonly kind: "encoded"; readonly bytes: readonly number[] };

/** One function's code, once its size is final, as the unwind tables need it. */
export interface UnwoundFunction {
  /** The label at its first byte. */
  readonly label: string;
  readonly section: Section;
  readonly size: number;
  readonly handling: ExceptionHandling | undefined;
  /** No exception may pass through it, and the tables are to say just that. */
  readonly isOpaque?: boolean;
  /** Its unwind operations, in groups that take effect at rising offsets from its first byte. */
  readonly changes: readonly { readonly offset: number; readonly ops: readonly UnwindRule[] }[];
}

/** Turns unwind operations into one kind of table. */
export interface UnwindTables {
  /** Writes what the functions with one personality share, before all of them. It is "" for those that have none. */
  readonly writeShared: (out: Writer, personality: string, target: ObjectTarget) => void;
  /** If a handler's data is part of the tables, this leaves the writer where that goes. */
  readonly writeFunction: (out: Writer, code: UnwoundFunction, target: ObjectTarget) => void;
}

/** How one file format saves an object. */
export interface ObjectFileFormat {
  readonly unwindTables: UnwindTables;
  /** Whether the format has a relocation for this kind of fixup on this machine. */
  readonly canRelocate: (kind: FixupKind, encoding: Encoding) => boolean;
  /** The format's relocations can subtract one symbol from another, so the linker may move the two apart. */
  readonly hasDifferences?: boolean;
  /** Gives the file's bytes. */
  readonly write: (object: ObjectFile, module: Module) => Uint8Array<ArrayBuffer>;
}
