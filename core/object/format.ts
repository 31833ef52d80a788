/**
 * An object format is a record: how it spells names, which section each kind of thing goes in, and how its assembly and
 * its files are written.
 *
 * @module
 */

import type { BodyDebugInfo } from "../ir/debug/info.ts";
import type { DataLayout } from "../ir/layout.ts";
import type { Global, GlobalAlias, GlobalFunction, GlobalVariable, Module } from "../ir/module.ts";
import type { Instruction } from "../machine/code.ts";
import type { Directives } from "../machine/directives.ts";
import type { Position } from "../support/refusal.ts";
import type { CompileOptions } from "../target/options.ts";
import type { Unit } from "../target/target.ts";
import type { ObjectFile, ObjectFileFormat } from "./file.ts";
import type { ImageFormat, ImageRequest } from "./image.ts";
import type { Section } from "./section.ts";
import type { LinkSymbol } from "./symbol.ts";
import type { ExceptionHandling } from "./unwind.ts";
import type { Address, Origin, Writer } from "./writer.ts";

/** Gives a symbol as an operand or an expression names it. */
export type Spelling = (symbol: LinkSymbol) => string;

/** Data that belongs to one function: its jump tables, its LSDA, and the words which the LSDA points through. */
export type AuxiliaryData = "jumpTables" | "lsda" | "pointers";

/** The file formats whose assemblers we know. */
export type FormatFamily = "elf" | "machO" | "coff";

/** Data that lies just before a function's entry, and that the linker must keep there. */
export interface Prefix {
  readonly bytes: number;
  readonly write: () => void;
}

/** A function with debug information, whose code is about to be written. */
export interface Written {
  readonly out: Writer;
  readonly name: string;
  /** The label at its start. */
  readonly start: string;
  /** Labels that are free for use. */
  readonly labelFor: (index: number) => string;
  readonly debug: BodyDebugInfo;
}

/** Is told of each instruction before it is written, with its position in the IR. Its notes are plain data. */
export interface NoteTaker<Notes> {
  readonly before: (instruction: Instruction, position: Position) => void;
  readonly notes: Notes;
}

/** Debug information in a form of a format's own, besides DWARF. */
export interface OwnDebugInfo<Notes = unknown> {
  noteTaker(written: Written): NoteTaker<Notes>;
  /** Goes after all functions, and is given their notes. */
  write(out: Writer, functions: readonly Notes[], unit: Unit): void;
}

/** How a module is laid out in sections and symbols. */
export interface ObjectFormat {
  /** Whose operators an instruction uses to ask for a relocation: `@PLT` and `:lo12:` are ELF's, and `@PAGE` Mach-O's. */
  readonly family: FormatFamily;
  /** How the format's assembly is printed, unless the machine's syntax says otherwise. */
  readonly directives: Directives;
  /** Gives the writer of the format's object files, which may be loaded on demand. Without it, there is only assembly. */
  readonly file?: () => ObjectFileFormat;
  /** Gives the format's part in a link whose first object this is, or refuses the request. It may be loaded on demand. */
  readonly image?: (request: ImageRequest, first: ObjectFile) => ImageFormat;

  /** How the names start of those requests in `ir/requests.ts` that depend on the format, and that this one writes. `prefix` stands for the data at functions' entries. */
  readonly honours?: readonly string[];
  /** Starts a label that only the assembler sees. */
  readonly labelPrefix: string;
  /** Starts a private label on data that the linker may move or drop by itself. */
  readonly dataPrefix: string;
  readonly symbolName: Spelling;
  /** How code that may go in a shared library names a symbol, if that can differ. The other name is an alias. */
  readonly libraryName?: Spelling;

  /** The lines that start the module's assembly, for what an object says in its header. */
  readonly preamble?: string;
  readonly openModule: (out: Writer, module: Module, options?: CompileOptions) => void;
  readonly closeModule: (out: Writer, module: Module) => void;
  /** Writes all that precedes a function's code, up to its own label. With a `prefix`, it is that which is aligned. */
  readonly openFunction: (
    out: Writer,
    owner: GlobalFunction,
    align: number,
    options: CompileOptions,
    prefix?: Prefix,
  ) => void;
  /** Goes back to the section of a function that has been written, and defines one of its funclets' symbols. */
  readonly openFunclet?: (out: Writer, owner: GlobalFunction, symbol: string, options: CompileOptions) => void;
  readonly closeFunction: (out: Writer, owner: GlobalFunction) => void;
  /** How many bytes stand for the body of a function that has no instructions. */
  readonly emptyBodyBytes: number;
  /** Enters the section for some of a function's data. */
  readonly openAuxiliary: (out: Writer, kind: AuxiliaryData, owner: GlobalFunction, options: CompileOptions) => void;
  /** The section for a function's pooled constant of so many bytes. */
  readonly poolSection: (bytes: number, owner: GlobalFunction, options: CompileOptions) => Section;

  /** Says what the linker must know of a global that the module only declares. */
  readonly declaration: (out: Writer, global: Global) => void;
  /** Gives the function that defines each of the module's variables, section and all. */
  readonly variableWriter: (out: Writer, module: Module, options: CompileOptions) => (variable: GlobalVariable) => void;
  readonly alias: (out: Writer, alias: GlobalAlias, layout: DataLayout) => void;
  /** The section for the address of a function that runs before or after `main`, and is not wanted without `key`. */
  readonly initializerSection: (when: "start" | "exit", priority: number, key: Global | undefined) => Section;
  /** The runtime goes through each of those sections the other way round than ELF's does. */
  readonly reversesInitializers?: boolean;

  /** How the unwinder finds a personality routine, and the LSDA that has this label. */
  readonly exceptionHandling: (personality: LinkSymbol, lsda: string) => ExceptionHandling;
  /** The linker may shorten code, so an LSDA needs room for the distances that it will fill in. */
  readonly hasLinkerRelaxation?: boolean;
  /** Writes a word that leads to a type's information. A format that has this gets the LSDAs of ARM's EHABI. */
  readonly typeWord?: (out: Writer, name: string) => void;
  /** Whether the unwind tables are to say of a function only that no exception may pass through it. */
  readonly isOpaque?: (owner: GlobalFunction, hasLsda: boolean) => boolean;
  /** Writes what follows a function and its LSDA. */
  readonly closeUnwinding?: (out: Writer, owner: GlobalFunction, hasLsda: boolean, options: CompileOptions) => void;
  /** The address of a word that holds the symbol's address. `makeWord` adds such a word to the function's data. */
  readonly pointerTo: (symbol: LinkSymbol, makeWord: Spelling) => Address;

  /** DWARF's `debug_info` section for "info", and so on. */
  readonly debugSection: (name: string) => Section;
  /** It may be loaded on demand. */
  readonly ownDebugInfo?: () => OwnDebugInfo;
  /** The system's linker leaves debug sections in their object files, so an offset into one counts from the module's part. */
  readonly keepsDebugApart: boolean;
  /** The size of an address in debug information, where the linker's addresses outgrow a pointer. */
  readonly debugAddressBytes?: number;
  /** Set if debug sections have addresses, so that an offset into one must be asked for as such. */
  readonly debugOrigin?: "section";
  /**
   * The field by which debug information names a thread-local variable, as the operand of `DW_OP_form_tls_address`.
   * Where not every linker has a relocation for that, a debugger must go by the variable's symbol. A `bias` is
   * what the linker subtracts from the offset, which a debugger wants whole.
   */
  readonly threadOperand?: { readonly bytes: 4 | 8; readonly origin?: Origin; readonly bias?: bigint };
}
