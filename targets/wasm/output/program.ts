/**
 * Gathers all that a module's file holds: its functions and variables, the symbols that they name, and the functions
 * that calls of the wrong type, constructors and destructors need. Assembly, objects and finished modules start here.
 *
 * @module
 */

import type { Global, GlobalAlias } from "../../../core/ir/module.ts";
import type { Instruction } from "../../../core/machine/code.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import type { Unit } from "../../../core/target/target.ts";
import { emittedFunctions, isEmitted, listedAsUsed } from "../../../passes/emit/globals.ts";
import { relocatable } from "../../../passes/emit/relocatable.ts";
import { prefixedName } from "../../../passes/emit/text.ts";
import { hasThreads } from "../features.ts";
import { VARIABLES } from "../parts.ts";
import { typeOfFunction } from "../signature.ts";
import { blockNumbers, isFunction, isOutsideMemory } from "../symbols.ts";
import { type FunctionType, partsOf } from "../types.ts";
import { callsInTurn, TAKES_NOTHING } from "./adapters.ts";
import { Callees, type Finishing, type Mismatch, wrongEllipsis } from "./callees.ts";
import { type Constructor, constructorsOf } from "./constructors.ts";
import { type CustomSection, customSectionsOf } from "./custom_sections.ts";
import { type Gap, type Medium, namesSymbol, type Routine, writeRoutine } from "./routine.ts";
import { type Segment, segmentOf } from "./segments.ts";
import { linkerGlobal, ownSymbol, type WasmGlobal, type WasmSymbol } from "./symbol.ts";

export interface Alias {
  readonly symbol: WasmSymbol;
  readonly target: WasmSymbol;
  readonly offset: number;
}

/** Only its calls tell its type. */
function isOpen(global: Global): boolean {
  return global.kind === "function" && global.isDeclaration && global.signature.attributes.has("no-prototype");
}

export class Program<Body> {
  /** Those that are defined or named. */
  readonly symbols: Map<string, WasmSymbol> = new Map();
  readonly functions: Map<WasmSymbol, Routine<Body>> = new Map();
  readonly variables: Map<WasmSymbol, Segment> = new Map();
  readonly aliases: Map<WasmSymbol, Alias> = new Map();
  /** The engine's globals, by name. The stack pointer is the first. */
  readonly globals: Map<string, WasmGlobal> = new Map([["__stack_pointer", linkerGlobal("__stack_pointer")]]);
  /** The names of the exceptions' tags. Each carries one pointer. */
  readonly tags: Set<string> = new Set();
  readonly hasThreads: boolean;
  /** In order of priority. */
  readonly constructors: readonly Constructor[];
  readonly customSections: readonly CustomSection[];
  /** What a finished module offers. */
  readonly exported: WasmSymbol[];
  readonly #targets = new Map<Gap, WasmSymbol>();
  readonly #globals: ReadonlyMap<string, Global>;
  readonly #blocks: ReadonlyMap<string, number>;
  readonly #retained: ReadonlySet<Global>;
  readonly #callees: Callees<Body>;

  constructor(
    routines: readonly Routine<Body>[],
    readonly unit: Unit,
    private readonly medium: () => Medium<Body>,
    private readonly finishing?: Finishing<Body>,
  ) {
    const { module } = unit;
    this.hasThreads = hasThreads(unit);
    const own = module.globals.filter((global) => isEmitted(global) && !global.name.startsWith("llvm."));
    this.#globals = new Map(module.globals.map((global) => [global.name, global]));
    this.#blocks = new Map([...module.addressedBlocks.keys()].flatMap((owner) => blockNumbers(owner, module)));
    this.#retained = new Set(listedAsUsed(module));
    emittedFunctions(module).forEach((owner, i) => this.functions.set(this.symbolFor(owner.name), routines[i]));
    for (const global of own) {
      if (global.kind === "ifunc" || global.linkage === "appending") {
        refuse(
          `Cannot compile ${global.kind === "ifunc" ? "an ifunc" : "appending linkage"} for wasm32`,
          global.position,
        );
      }
      if (isOutsideMemory(global)) this.#addGlobal(global.name);
      else if (global.kind === "variable") {
        const symbol = this.symbolFor(global.name);
        this.variables.set(symbol, segmentOf(global, module, this.#blocks, symbol.isThreadLocal));
      } else if (global.kind === "alias") this.#addAlias(this.symbolFor(global.name), global);
    }
    this.exported = [...this.symbols.values()].filter(({ binding, exportName }) => binding !== "local" || exportName);
    this.customSections = customSectionsOf(module, this.#blocks);
    this.#callees = new Callees(this, finishing);
    this.constructors = constructorsOf(this, this.#callees, own.filter((global) => global.kind === "variable"));
    if (finishing) this.#gatherConstructors();
    else this.#nameMainAsTheLibraryDoes();
    this.#resolveGaps();
    // The linker then keeps an import that nothing calls.
    for (const { kind, name } of finishing ? [] : this.#retained) if (kind === "function") this.symbolFor(name);
  }

  get mismatches(): readonly Mismatch[] {
    return this.#callees.mismatches;
  }

  isDefined(symbol: WasmSymbol): boolean {
    return this.functions.has(symbol) || this.variables.has(symbol) || this.aliases.has(symbol);
  }

  /** A symbol, or a block's number. Requires: `namesSymbol(gap)`. */
  targetOf(gap: Gap): WasmSymbol | number {
    return this.#targets.get(gap) ?? this.#blocks.get(gap.name)!;
  }

  /** A function of our own making. No global's name has a NUL. */
  define(purpose: string, type: FunctionType, routine: Routine<Body>, exportName?: string): WasmSymbol {
    const name = `.L${purpose}.${this.functions.size}`;
    const symbol = { ...ownSymbol(name, type, "local"), key: `\0${name}`, exportName };
    this.symbols.set(symbol.key, symbol);
    this.functions.set(symbol, routine);
    return symbol;
  }

  add(purpose: string, type: FunctionType, code: readonly Instruction[], exportName?: string): WasmSymbol {
    return this.define(purpose, type, writeRoutine(this.medium(), code, [], partsOf(type).results), exportName);
  }

  /** The global that an alias stands for in the end, and how far into it. */
  #meaningOf(global: Global): [Global, number] {
    let offset = 0;
    while (global.kind === "alias") {
      const value = relocatable(global.aliasee, this.unit.module.layout, global.position);
      if (!value.plus || value.minus || !("kind" in value.plus)) {
        refuse("Cannot write this alias: it must lie at a fixed distance from one global", global.position);
      }
      [global, offset] = [value.plus as Global, offset + Number(value.offset)];
    }
    return [global, offset];
  }

  #addAlias(symbol: WasmSymbol, alias: GlobalAlias): void {
    const [meant, offset] = this.#meaningOf(alias);
    if (isFunction(alias) !== isFunction(meant) || isFunction(meant) && offset !== 0) {
      refuse("Cannot write this alias for wasm32: code is not in memory", alias.position);
    }
    this.aliases.set(symbol, { symbol, target: this.symbolFor(meant.name), offset });
  }

  #addGlobal(name: string): void {
    if (this.globals.has(name)) return;
    const variable = this.#globals.get(name);
    const global = variable?.kind === "variable" && isOutsideMemory(variable)
      ? VARIABLES.get().globalFor(variable, this.#describe(variable, undefined), this.unit)
      : linkerGlobal(name);
    this.globals.set(name, global);
  }

  /** `called` is the type of a call to it, which is all that is known of a helper or a function without a prototype. */
  symbolFor(name: string, called?: FunctionType): WasmSymbol {
    if (!this.symbols.has(name)) {
      const global = this.#globals.get(name);
      if (global && isOutsideMemory(global)) {
        refuse(`Cannot take the address of "@${name}" on wasm32: it is not in memory`, global.position);
      }
      this.symbols.set(name, global ? this.#describe(global, called) : ownSymbol(name, called, "global"));
    }
    return this.symbols.get(name)!;
  }

  #describe(global: Global, called: FunctionType | undefined): WasmSymbol {
    const { name, linkage, visibility, comdat, position } = global;
    const [meant] = this.#meaningOf(global);
    const attributes = global.kind === "function" ? global.signature.attributes : undefined;
    const isLocal = linkage === "private" || linkage === "internal";
    return {
      key: name,
      name: prefixedName(global, ""),
      type: meant.kind !== "function"
        ? undefined
        : isOpen(global)
        ? called ?? TAKES_NOTHING
        : typeOfFunction(meant, this.unit),
      binding: isLocal ? "local" : linkage === "external" || linkage === "available_externally" ? "global" : "weak",
      isHidden: visibility === "hidden" && !isLocal,
      isThreadLocal: this.hasThreads && global.threadLocal !== undefined,
      isRetained: this.#retained.has(global),
      comdat: isEmitted(global) && comdat?.selection !== "nodeduplicate" ? comdat?.name : undefined,
      importModule: attributes?.get("wasm-import-module"),
      importName: attributes?.get("wasm-import-name"),
      exportName: isEmitted(global) ? attributes?.get("wasm-export-name") : undefined,
      position,
    };
  }

  /** C's start-up code calls one of two names, since `main` has two types. Clang adds them, but other front ends do not. */
  #nameMainAsTheLibraryDoes(): void {
    const main = this.symbols.get("main");
    const name = main?.type?.startsWith("()") ? "__main_void" : "__main_argc_argv";
    if (!main || !this.functions.has(main) || main.binding === "local" || this.#globals.has(name)) return;
    const symbol = { ...ownSymbol(name, main.type, main.binding), isHidden: true };
    this.symbols.set(name, symbol);
    this.aliases.set(symbol, { symbol, target: main, offset: 0 });
  }

  /** A linker would make the function that runs them all. */
  #gatherConstructors(): void {
    if (this.constructors.length === 0) return;
    const calls = callsInTurn(this.constructors.map(({ symbol }) => symbol.key));
    this.exported.push(this.add("initialize", TAKES_NOTHING, calls, "_initialize"));
  }

  /** A function has at most one table, however often it names it. */
  #addTable(owner: WasmSymbol, gap: Gap, table: Segment): void {
    const key = `\0table ${owner.key}`;
    if (!this.symbols.has(key)) {
      const name = `.Ltable.${this.variables.size}`;
      const symbol = { ...ownSymbol(name, undefined, "local"), key, comdat: owner.comdat };
      this.symbols.set(key, symbol);
      this.variables.set(symbol, { ...table, name: table.name + name });
    }
    this.#targets.set(gap, this.symbols.get(key)!);
  }

  /** Calls come first, since they tell types. The functions that they add are met by the same loop. */
  #resolveGaps(): void {
    const addressed = [...this.functions.values(), ...this.variables.values()].flatMap(({ gaps }) => gaps);
    for (const { kind, name } of this.finishing ? addressed : []) {
      const global = kind === "callee" ? undefined : this.#globals.get(name);
      if (global?.kind === "function" && !isOpen(global)) this.#callees.supply(this.symbolFor(name));
    }
    for (const [caller, { gaps }] of this.functions) {
      for (const gap of gaps) {
        if (gap.table) this.#addTable(caller, gap, gap.table);
        if (gap.kind !== "callee") continue;
        const isWritten = gap.distance !== undefined && this.#globals.get(caller.key)?.isDeclaration === false;
        const position = isWritten ? caller.position + gap.distance : NO_POSITION;
        if (gap.isRetyped && !this.#callees.isFitted(this.symbolFor(gap.name, gap.type))) {
          this.#callees.mismatches.push(wrongEllipsis(gap.name, position));
        }
        this.#targets.set(gap, this.#callees.resolve(gap.name, gap.type, position));
      }
    }
    for (const { gaps } of [...this.functions.values(), ...this.variables.values(), ...this.customSections]) {
      for (const gap of gaps) {
        if (gap.kind === "global") this.#addGlobal(gap.name);
        else if (gap.kind === "tag") this.tags.add(gap.name);
        else if (namesSymbol(gap) && !this.#targets.has(gap) && !this.#blocks.has(gap.name)) {
          this.#targets.set(gap, this.#addressedBy(gap));
        }
      }
    }
  }

  #addressedBy({ kind, name }: Gap): WasmSymbol {
    const isThreadLocal = kind === "threadLocal";
    // The runtime's own variables are known only by how they are reached.
    if (isThreadLocal && !this.#globals.has(name) && !this.symbols.has(name)) {
      this.symbols.set(name, { ...ownSymbol(name, undefined, "global"), isThreadLocal });
    }
    const symbol = this.symbolFor(name);
    if (symbol.isThreadLocal !== isThreadLocal) {
      const fault = isThreadLocal ? "it must be thread-local" : "each thread has its own";
      refuse(`Cannot write the address of "@${name}": ${fault}`, symbol.position);
    }
    return symbol;
  }
}
