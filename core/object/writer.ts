/**
 * Where a module's code and data are written. One writer prints assembly, and another makes an object's bytes, so what
 * lies in a file is decided once for both.
 *
 * Names are spelled as in assembly. Each function has a writer of its own, as do the module's head and its tail.
 *
 * @module
 */

import type { Instruction } from "../machine/code.ts";
import type { Names } from "../machine/machine.ts";
import type { Position } from "../support/refusal.ts";

/** An ELF section. */
export interface Section {
  readonly name: string;
  /**
   * In an assembler's letters: allocated, writable, executable, `T`hread-local, `M`erged, `S`trings, `R`etained, and
   * `e`xcluded from the link.
   */
  readonly flags: string;
  /** A number is a type that not every assembler has a name for. */
  readonly type: "progbits" | "nobits" | "init_array" | "fini_array" | "preinit_array" | "note" | number;
  /** Sets it apart from other sections of the same name. */
  readonly unique?: number;
  /** The linker keeps it for just as long as it keeps this symbol's section. */
  readonly linkedTo?: string;
  /** For a section whose entries the linker merges. */
  readonly entrySize?: number;
  /** The linker keeps or drops a group whole, and keeps only one comdat of each name. */
  readonly group?: { readonly name: string; readonly isComdat: boolean };
}

/** The address of what is written next. */
export const HERE = ".";

/** One label's address, plus a number, less another's. */
export interface Address {
  readonly plus: string;
  readonly offset?: bigint;
  readonly minus?: string;
}

export type Scope = "globl" | "weak" | "hidden" | "protected";
export type SymbolType = "function" | "object" | "gnu_indirect_function";

/** How the unwinder finds a function's landing pads. */
export interface Catching {
  /** Leads to the word that holds the personality routine's address. */
  readonly personality: string;
  readonly table: string;
  /** DWARF's number for how the table's address is stored. */
  readonly tableEncoding: number;
}

export interface Writer {
  /** Whole lines that only an assembler can read. */
  text(lines: string, position?: Position): void;
  section(section: Section): void;
  align(bytes: number): void;
  /** A label that only this writer mentions. */
  label(name: string): void;
  /** A label that any may. */
  define(name: string): void;

  bytes(values: readonly number[]): void;
  string(bytes: Uint8Array): void;
  /** Of any size, as a store would leave it. */
  integer(bytes: number, bits: bigint): void;
  zeros(count: number): void;
  address(bytes: number, value: Address): void;
  /** Between two of this writer's labels, in unsigned LEB128. */
  distance(from: string, to: string): void;

  scope(name: string, scope: Scope): void;
  type(name: string, type: SymbolType): void;
  /** Without a size, the symbol ends here. */
  size(name: string, bytes?: number): void;
  common(name: string, bytes: number, align: number): void;
  alias(name: string, value: Address): void;
  /** Another spelling of `name`, which need not be defined. */
  standIn(standIn: string, name: string): void;
  /** The linker must keep the symbol for as long as it keeps this section. */
  keep(name: string): void;

  instruction(instruction: Instruction, names: Names): void;
  /** These go round the code that call frame information describes. */
  openFrame(catching?: Catching): void;
  closeFrame(): void;
  /** Files are numbered from 1, in order. The path has a character for each byte. */
  sourceFile(number: number, path: string): void;
  sourceLine(file: number, line: number, column: number, endsPrologue: boolean): void;
}
