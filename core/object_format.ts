/**
 * An object format is a record: how its assembly spells names, and starts and ends each kind of thing.
 *
 * @module
 */

import type { DataLayout } from "./ir/layout.ts";
import type { Global, GlobalAlias, GlobalFunction, GlobalVariable, Module } from "./ir/module.ts";
import type { CompileOptions } from "./options.ts";
import type { LinkSymbol } from "./symbol.ts";

/** Gives a symbol as an operand or an expression names it. */
export type Spelling = (symbol: LinkSymbol) => string;

/** Data that belongs to one function: jump tables, its exception table, and the words which that points through. */
export type Companion = "tables" | "exceptions" | "pointers";

/** A function to run before or after `main`. */
export interface Initializer {
  readonly priority: number;
  /** The global without which it is not wanted. */
  readonly key: Global | undefined;
  /** The directives of an aligned word that holds its address. */
  readonly pointer: string;
}

/** Each function gives whole lines of assembly, unless it says otherwise. */
export interface ObjectFormat {
  /** Starts a label that only the assembler sees. */
  readonly labelPrefix: string;
  /** Starts a private label on data that the linker may move or drop by itself. */
  readonly dataPrefix: string;
  readonly symbolName: Spelling;
  /** How code that may go in a shared library names a symbol, if that can differ. The other name is an alias. */
  readonly libraryName?: Spelling;
  readonly openModule: (module: Module) => string;
  readonly closeModule: (module: Module) => string;

  /** Up to the function's own label. */
  readonly openFunction: (owner: GlobalFunction, align: number, options: CompileOptions) => string;
  readonly closeFunction: (owner: GlobalFunction) => string;
  /** Stands for the body of a function that has no instructions. */
  readonly emptyBody: string;
  readonly companionSection: (kind: Companion, owner: GlobalFunction, options: CompileOptions) => string;
  readonly poolSection: (bytes: number) => string;

  readonly declaration: (global: Global) => string;
  /** Gives the function that defines each of the module's variables, section and all. */
  readonly variableWriter: (module: Module, options: CompileOptions) => (variable: GlobalVariable) => string;
  readonly alias: (alias: GlobalAlias, layout: DataLayout) => string;
  /** The entries come in order of priority. */
  readonly initializers: (when: "start" | "exit", entries: readonly Initializer[]) => string;

  /** Goes after `.cfi_startproc`, in a function whose exception table has this label. */
  readonly unwindDirectives: (personality: LinkSymbol, table: string) => string;
  /** An expression for a word that holds the symbol's address. `makeWord` adds one to the function's data. */
  readonly pointerTo: (symbol: LinkSymbol, makeWord: Spelling) => string;

  /** Starts `debug_info` for "info", and so on. */
  readonly debugSection: (name: string) => string;
  /** An expression for where this module's part of a debug section lies, given the label that starts it. */
  readonly debugOffset: (label: string) => string;
}
