/**
 * An object format is a record: how it spells names, and starts and ends each kind of thing.
 *
 * @module
 */

import type { DataLayout } from "../ir/layout.ts";
import type { Global, GlobalAlias, GlobalFunction, GlobalVariable, Module } from "../ir/module.ts";
import type { CompileOptions } from "../target/options.ts";
import type { LinkSymbol } from "./symbol.ts";
import type { Catching, Writer } from "./writer.ts";

/** Gives a symbol as an operand or an expression names it. */
export type Spelling = (symbol: LinkSymbol) => string;

/** Data that belongs to one function: jump tables, its exception table, and the words which that points through. */
export type Companion = "tables" | "exceptions" | "pointers";

export interface ObjectFormat {
  /** How the names start of those requests in `ir/requests.ts` that depend on the format, and that this one writes. */
  readonly honours?: readonly string[];
  /** Starts a label that only the assembler sees. */
  readonly labelPrefix: string;
  /** Starts a private label on data that the linker may move or drop by itself. */
  readonly dataPrefix: string;
  readonly symbolName: Spelling;
  /** How code that may go in a shared library names a symbol, if that can differ. The other name is an alias. */
  readonly libraryName?: Spelling;

  readonly openModule: (out: Writer, module: Module) => void;
  readonly closeModule: (out: Writer, module: Module) => void;
  /** Up to the function's own label. */
  readonly openFunction: (out: Writer, owner: GlobalFunction, align: number, options: CompileOptions) => void;
  readonly closeFunction: (out: Writer, owner: GlobalFunction) => void;
  /** The bytes that stand for the body of a function that has no instructions. */
  readonly emptyBodyBytes: number;
  readonly companionSection: (out: Writer, kind: Companion, owner: GlobalFunction, options: CompileOptions) => void;
  readonly poolSection: (out: Writer, bytes: number) => void;

  readonly declaration: (out: Writer, global: Global) => void;
  /** Gives the function that defines each of the module's variables, section and all. */
  readonly variableWriter: (out: Writer, module: Module, options: CompileOptions) => (variable: GlobalVariable) => void;
  readonly alias: (out: Writer, alias: GlobalAlias, layout: DataLayout) => void;
  /** For the address of a function that runs before or after `main`, and is not wanted without `key`. */
  readonly initializerSection: (out: Writer, when: "start" | "exit", priority: number, key: Global | undefined) => void;

  /** For a function whose exception table has this label. */
  readonly catching: (personality: LinkSymbol, table: string) => Catching;
  /** The linker may shorten code, so an exception table needs room for the distances that it will fill in. */
  readonly hasElasticCode?: boolean;
  /** For ARM's kind of exception table: writes a word that leads to a type's information. */
  readonly typeWord?: (out: Writer, name: string) => void;
  /** Follows the function and any exception table of its own. */
  readonly closeUnwinding?: (out: Writer, owner: GlobalFunction, catches: boolean) => void;
  /** Names a word that holds the symbol's address. `makeWord` adds one to the function's data. */
  readonly pointerTo: (symbol: LinkSymbol, makeWord: Spelling) => string;

  /** Starts `debug_info` for "info", and so on. */
  readonly debugSection: (out: Writer, name: string) => void;
  /** Debug sections stay in their object file, so a module's part of one always starts at 0. */
  readonly keepsDebugApart: boolean;
}
