/**
 * A session of the WebAssembly JIT. Its modules share one memory, table, stack and C library, and a function's entry is a
 * place in the table.
 *
 * @module
 */

import type { Global, Module } from "../../../core/ir/module.ts";
import { locateIn, type ModuleSource } from "../../../core/ir/source.ts";
import { alignUp } from "../../../core/support/bits.ts";
import { E, pipe } from "../../../core/support/deps.ts";
import type { Result } from "../../../core/support/diagnostic.ts";
import type { Source } from "../../../core/support/exported.ts";
import { attempt, NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import { emittedFunctions, isEmitted } from "../../../passes/emit/globals.ts";
import { PAGE_BYTES } from "../../../targets/wasm/output/binary.ts";
import { STACK_BYTES } from "../../../targets/wasm/output/layout.ts";
import type { Program } from "../../../targets/wasm/output/program.ts";
import { SHARED, type SideHost, type SideModule, sideModuleOf } from "../../../targets/wasm/output/side_module.ts";
import type { WasmSymbol } from "../../../targets/wasm/output/symbol.ts";
import { isOutsideMemory } from "../../../targets/wasm/symbols.ts";
import { openSource } from "../../sources.ts";
import { outerName, type RawFunction, userImport } from "../crossing.ts";
import { Helpers } from "../memory/helpers.ts";
import { type Definition, isCode, isShared, Names } from "../names.ts";
import { type Functions, type JitOptions, type LoadedModule, mergedOptions, type Session } from "../program.ts";
import { compileForRunning, readForRunning, withoutNames } from "./compile.ts";
import { checkImport, importsFor } from "./imports.ts";
import { borderOf, enter, finish, Instantiated, type WasmBorder } from "./instantiated.ts";
import type { WasmJitOptions } from "./jit.ts";
import { type Library, libraryFor } from "./libc/library.ts";
import { type DataModel, ERRNO_VARIABLE, Process } from "./libc/process.ts";
import { dataModelOf, fittedSource } from "./reading.ts";
import { wasmSpace } from "./space.ts";
import { passesListsByAddress } from "./va_lists.ts";

/** Modules that run as WebAssembly, and share all that a linked program's would. */
export interface WasmSession extends Session<number> {
  /** What its pointers point into. */
  readonly memory: WebAssembly.Memory;
}

const FIRST_SLOTS = 64;
const TAKES_LIST = /v\w*(printf|scanf)/;

class Added extends Instantiated {
  /** `places` has the entry or the address of each global that the module shares. */
  constructor(
    module: Module,
    border: WasmBorder,
    process: Process,
    options: JitOptions,
    private readonly places: ReadonlyMap<string, number>,
  ) {
    super(module, border, process, options, (owner) => {
      const slot = places.get(outerName(owner))!;
      return () => process.functionAt(slot) as RawFunction;
    });
  }

  addressOf(name: string): number | undefined {
    this.process.checkRunning();
    return this.places.get(name);
  }
}

function describeModel({ longBytes, isWasi }: DataModel): string {
  return longBytes === 8 ? "no target" : isWasi ? "WASI" : "wasm32";
}

/** The engine's `WebAssembly.Tag`, which TypeScript's library lacks. */
function newTag(): WebAssembly.ImportValue {
  const { Tag } = WebAssembly as unknown as { Tag: new (type: object) => WebAssembly.ImportValue };
  return new Tag({ parameters: ["i32"] });
}

class OpenSession extends Helpers<number> implements WasmSession {
  readonly memory = new WebAssembly.Memory({ initial: STACK_BYTES / PAGE_BYTES });
  readonly #table = new WebAssembly.Table({ element: "anyfunc", initial: FIRST_SLOTS });
  readonly #shared: WebAssembly.ModuleImports;
  readonly #process: Process;
  readonly #names = new Names(({ signature }) => !signature.attributes.has("no-prototype"));
  /** Set by the first module, which says what C's types are. */
  #library: Library | undefined;
  /** The places of callbacks and of the library's functions, by type and name, so that each has one address in all modules. */
  readonly #outsideSlots = new Map<unknown, Map<string, number>>();
  /** Place 0 stays empty, for the null pointer. */
  #slotCount = 1;

  constructor(process: Process, private readonly options: WasmJitOptions) {
    super(wasmSpace(process));
    const exports = {
      memory: this.memory,
      __indirect_function_table: this.#table,
      __stack_pointer: new WebAssembly.Global({ value: "i32", mutable: true }, STACK_BYTES),
    };
    this.#shared = { ...exports };
    this.#process = process;
    this.#process.instance = { exports };
  }

  get functions(): Functions {
    return this.#names.functions;
  }

  addressOf(name: string): number | undefined {
    this.#process.checkRunning();
    return this.#names.find(name)?.address;
  }

  /** The engine tells every instance when the table grows, so it doubles. */
  #newSlot(): number {
    if (this.#slotCount === this.#table.length) this.#table.grow(this.#table.length);
    return this.#slotCount++;
  }

  #outsideSlot(meaning: unknown, key: string): number {
    if (!this.#outsideSlots.has(meaning)) this.#outsideSlots.set(meaning, new Map());
    const slots = this.#outsideSlots.get(meaning)!;
    if (!slots.has(key)) slots.set(key, this.#newSlot());
    return slots.get(key)!;
  }

  #libraryFor(source: ModuleSource): Library {
    const model = dataModelOf(source, this.options.widePointers ?? false);
    if (this.#library === undefined) {
      this.#process.model = model;
      return libraryFor(this.#process);
    }
    const [given, wanted] = [model, this.#process.model].map(describeModel);
    if (given !== wanted) refuse(`Cannot add IR made for ${given}: the session's is made for ${wanted}`, NO_POSITION);
    return this.#library;
  }

  /** `undefined` for a callback. */
  #importedAddress(global: Global, options: JitOptions): number | undefined {
    const given = userImport(options, outerName(global));
    if (typeof given !== "number") return given === undefined ? undefined : void checkImport(global, given);
    const isValid = isCode(global)
      ? given > 0 && given < this.#slotCount
      : given >= STACK_BYTES && given < this.memory.buffer.byteLength;
    if (isValid && Number.isInteger(given)) return given;
    const kind = isCode(global) ? "function" : "variable";
    refuse(
      `Cannot import "@${outerName(global)}" from ${given}: no ${kind} of the session has that address`,
      global.position,
    );
  }

  /** By name, the address of each global that is not the module's own alone. A new variable has none yet. */
  #placesFor(module: Module, options: JitOptions): Map<string, number> {
    const places = new Map<string, number>();
    for (const global of module.globals.filter(isShared)) {
      const place = global.name === ERRNO_VARIABLE
        ? this.#process.errnoAddress
        : this.#names.find(outerName(global))?.address ??
          (!isEmitted(global) ? this.#importedAddress(global, options) : isCode(global) ? this.#newSlot() : undefined);
      if (place !== undefined) places.set(global.name, place);
    }
    return places;
  }

  /** `blocks` gets what is taken from the heap. */
  #hostFor(program: Program<Uint8Array>, library: Library, options: JitOptions, blocks: number[]): SideHost {
    const { module } = program.unit;
    const places = this.#placesFor(module, options);
    const declared = new Set(module.globals.map(({ name }) => name));
    // The compiler names some of the runtime by itself, and a module may have defined that.
    for (const symbol of program.symbols.values()) {
      const known = !declared.has(symbol.key) && !program.isDefined(symbol) && this.#names.find(symbol.key);
      if (known && !library(symbol.key)) places.set(symbol.key, known.address);
    }
    return {
      placeOf: ({ key }) => places.get(key),
      slotFor: ({ binding, name, type, importModule, importName }) =>
        binding === "local" || importModule || importName
          ? this.#newSlot()
          : this.#outsideSlot(userImport(options, name) ?? name, `${type} ${name}`),
      reserve: (size, align): number => {
        if (size === 0) return STACK_BYTES;
        const block = this.#process.heap.allocate(size + align) ||
          refuse(`Cannot add the module: the memory has no room for ${size} bytes`, NO_POSITION);
        blocks.push(block);
        this.#process.memory.block(block, size + align).fill(0);
        // No variable lies at the block's own address, which `free` would take.
        return alignUp(block + 1, align);
      },
    };
  }

  /** The library, as it reads the `va_list`s of this module. */
  #withLists(library: Library, module: Module): Library {
    const process = this.#process;
    const startsLists = emittedFunctions(module).some(({ signature }) => signature.type.variadic);
    if (process.model.longBytes !== 8 || !startsLists) return library;
    const byAddress = passesListsByAddress(module);
    return (name) => {
      const own = library(name);
      if (own === undefined || !TAKES_LIST.test(name)) return own;
      return { ...own, work: (...raw) => (process.passesListsByAddress = byAddress, own.work(...raw)) };
    };
  }

  #add(source: ModuleSource, options: JitOptions, blocks: number[]): () => LoadedModule<Functions, number> {
    const process = this.#process;
    const whole = this.#libraryFor(source);
    const isImported = (name: string): boolean => userImport(options, name) !== undefined;
    const isGiven = (name: string): boolean => this.#names.find(name) !== undefined || isImported(name);
    const library = withoutNames(whole, isGiven);
    const unit = readForRunning(
      fittedSource(this.#names.interposable(source), library, process.model, isGiven),
      options,
    );
    const isInSession = (global: Global): boolean => global.name !== ERRNO_VARIABLE && !isOutsideMemory(global);
    const border = borderOf(source, unit.module, process);
    const defined = this.#names.definedBy(unit.module, border).filter(isInSession);

    let host!: SideHost;
    let side!: SideModule;
    const compiled = compileForRunning(unit, library, isGiven, (program) => {
      host = this.#hostFor(program, whole, options, blocks);
      side = sideModuleOf(program, host);
      return side.bytes;
    });
    if (E.isLeft(compiled)) throw compiled.left;
    const { program } = compiled.right;
    const { module } = program.unit;
    const fitted = this.#withLists(withoutNames(whole, isImported), module);
    const imports = importsFor(program, side.imports, fitted, process, border, options);
    for (const tag of program.tags) this.#shared[tag] ??= newTag();
    const { exports } = new WebAssembly.Instance(new WebAssembly.Module(side.bytes), {
      ...imports,
      [SHARED]: this.#shared,
    });

    const exported = new Map(program.exported.map((symbol, i) => [symbol, exports[i] as RawFunction]));
    const symbolOf = ({ name }: Global): WasmSymbol => program.symbols.get(name)!;
    const placeOf = (global: Global): number => host.placeOf(symbolOf(global)) ?? side.addresses.get(symbolOf(global))!;
    const definitions = defined.map((global): Definition => {
      const [address, code] = [placeOf(global), exported.get(symbolOf(global))];
      return { global, address, install: code && (() => this.#table.set(address, code)) };
    });
    const own = module.globals.filter((global) => isShared(global) && isEmitted(global) && isInSession(global));
    const added = new Added(
      module,
      border,
      process,
      options,
      new Map(own.map((each) => [outerName(each), placeOf(each)])),
    );
    const initialize = program.constructors.length > 0 ? exported.get(program.exported.at(-1)!) : undefined;
    return () => {
      this.#library = whole;
      this.#names.publish(definitions, added.functions, () => initialize && enter(process, initialize, []));
      return added;
    };
  }

  add<Exports = Functions>(module: Source, own?: JitOptions): Result<LoadedModule<Exports, number>> {
    this.#process.checkRunning();
    const source = openSource(module);
    const options = mergedOptions(this.options, own);
    const { model } = this.#process;
    const blocks: number[] = [];
    return pipe(
      attempt(() => this.#add(source, options, blocks)),
      E.bimap((refusal) => {
        for (const block of blocks) this.#process.heap.free(block);
        this.#process.model = model;
        return locateIn(source, refusal, options.fileName);
      }, (start) => start() as LoadedModule<Exports, number>),
    );
  }

  [Symbol.dispose](): void {
    finish(this.#process);
  }
}

/**
 * Opens a session of modules that run as WebAssembly. It needs no permission, and also works in a browser.
 *
 * @example Redefining a function
 * ```ts
 * import assert from "node:assert/strict";
 * import { jitWasmSession, unwrap } from "../../../mod.ts";
 *
 * using session = await jitWasmSession();
 * unwrap(session.add("define i32 @f() { ret i32 1 }  define i32 @g() { %x = call i32 @f()  ret i32 %x }"));
 * unwrap(session.add("define i32 @f() { ret i32 2 }"));
 * assert.equal(session.functions.g(), 2);
 * ```
 */
export function jitWasmSession(options: WasmJitOptions = {}): Promise<WasmSession> {
  const process = new Process(options, dataModelOf(openSource(""), options.widePointers ?? false));
  return Promise.resolve(new OpenSession(process, options));
}
