/**
 * One module of a native program or session: links its image, starts it, and offers its functions.
 *
 * @module
 */

import type { Global, GlobalFunction, GlobalVariable } from "../../../core/ir/module.ts";
import type { ModuleSource } from "../../../core/ir/source.ts";
import type { ObjectFile, ObjectSymbol } from "../../../core/object/file.ts";
import { E, pipe } from "../../../core/support/deps.ts";
import { attempt, NO_POSITION, Refusal, refuse } from "../../../core/support/refusal.ts";
import type { Unit } from "../../../core/target/target.ts";
import { isEmitted } from "../../../passes/emit/globals.ts";
import { IS_DENO } from "../../host.ts";
import { GDB, SHIMS } from "../../parts.ts";
import { type Border, callMain, exportsOf, isOffered, outerName, userImport } from "../crossing.ts";
import { Helpers } from "../memory/helpers.ts";
import type { Space } from "../memory/space.ts";
import { type Callback, compileOptionsOf, DEFAULT_ARGUMENTS, type Functions, type LoadedModule } from "../program.ts";
import { nativeFunction } from "./border.ts";
import { importedAddress } from "./imports.ts";
import type { NativeJitOptions } from "./jit.ts";
import { type MainArguments, start } from "./lifetime.ts";
import type { Image } from "./loader.ts";
import { objectFor, readForLoading, symbolNameOf, THREAD_RECORD } from "./object.ts";
import { type Runtime, shapeOf } from "./runtime.ts";
import { nativeSpace } from "./space.ts";
import type { Range } from "./symbol_file.ts";
import { bytesAt, cString, findSymbol, type Library, openLibrary, pointerTo } from "./system.ts";

export function checkHost(): void {
  if (!IS_DENO) refuse("Cannot run native code without Deno's FFI: use Deno, or jitWasm", NO_POSITION);
  if (Deno.build.os !== "linux") refuse(`Cannot run native code on ${Deno.build.os}: only on Linux`, NO_POSITION);
}

/** A module that is ready to be mapped. */
export interface Compiled {
  readonly source: ModuleSource;
  readonly unit: Unit;
  readonly object: ObjectFile;
}

export function borderOf({ source, unit }: Compiled, runtime: Runtime): Border & { readonly space: Space<object> } {
  const space = nativeSpace(() => runtime.checkRunning(), unit.module.layout);
  return { space, source, structCrossing: () => "address" };
}

/** `isKnown` tells whether a module that was loaded before defines the global. */
export function compileForLoading(
  source: ModuleSource,
  options: NativeJitOptions,
  isKnown?: (global: Global) => boolean,
): E.Either<Refusal, Compiled> {
  return pipe(
    attempt(() => {
      checkHost();
      return readForLoading(source, compileOptionsOf(options), isKnown);
    }),
    E.chain((unit) => pipe(objectFor(unit), E.map((object) => ({ source, unit, object })))),
  );
}

/** A session's address for a name, which for a thread-local variable is that of its record. */
export type Places = (name: string) => number | undefined;

export class Loaded extends Helpers<object> implements LoadedModule<Functions, object> {
  readonly functions: Functions;
  /** By their symbols' names. */
  readonly #globals: ReadonlyMap<string, Global>;
  readonly #outside = new Map<string, number>();
  readonly #fromLibraries: string[] = [];
  #firstArguments: number | undefined;

  constructor(
    protected readonly runtime: Runtime,
    private readonly unit: Unit,
    private readonly border: ReturnType<typeof borderOf>,
    private readonly image: Image,
    private readonly options: NativeJitOptions,
    private readonly places?: Places,
  ) {
    super(border.space);
    this.#globals = new Map(unit.module.globals.map((global) => [symbolNameOf(global), global]));
    this.functions = exportsOf(unit.module, border, (owner, crossings) => {
      runtime.checkRunning();
      const [own, { prototype }] = [this.placeOf(owner)!, crossings];
      const callee = nativeFunction(
        prototype ? runtime.keepShim(SHIMS.get().flatShim(prototype, own)) : own,
        shapeOf(crossings),
      );
      return (...raw) => runtime.enter(() => callee(...raw));
    });
  }

  #inSession(global: Global): number | undefined {
    return isOffered(global) ? this.places?.(outerName(global)) : undefined;
  }

  /** The address that the code has for a global which the module defines. A thread-local variable's is its record's. */
  placeOf(global: Global): number | undefined {
    const known = this.#inSession(global);
    if (known !== undefined || !global.threadLocal) return known ?? this.image.addressOf(symbolNameOf(global));
    const name = THREAD_RECORD + global.index;
    if (!this.#outside.has(name)) this.#outside.set(name, this.#threadRecord(global as GlobalVariable));
    return this.#outside.get(name);
  }

  /** No code runs yet. */
  link(): void {
    const libraries = (this.options.libraries ?? []).map(openLibrary);
    this.#outside.set("__dso_handle", this.runtime.handlers.handle);
    this.#takeImports();
    this.image.link((symbol) => {
      if (!this.#outside.has(symbol.name)) this.#outside.set(symbol.name, this.#resolve(symbol, libraries));
      return this.#outside.get(symbol.name)!;
    });
    this.runtime.admit(this.unit.module.globals, this.#fromLibraries, libraries.length > 0);
  }

  /** Runs the constructors. `entries` is where a session's entries for the module lie, for debuggers. */
  start(entries: readonly Range[] = []): void {
    if (this.unit.module.debug) this.#tellDebuggers(entries);
    this.runtime.enter(() => start(this.image, this.runtime.handlers, () => this.#mainArguments()));
  }

  #tellDebuggers(entries: readonly Range[]): void {
    const registration = this.runtime.kept.use(GDB.get().registerCode(this.image, this.unit.module, entries));
    const message = "Cannot show the code to debuggers: the system does not load a library from memory";
    if (registration === undefined) this.unit.warn?.([new Refusal(message, NO_POSITION)]);
  }

  #takeImports(): void {
    const { runtime } = this;
    const callbacks: [Callback, GlobalFunction][] = [];
    for (const { name, section } of this.image.object.symbols) {
      const global = section === "undefined" ? this.#globals.get(name) : undefined;
      const given = global && userImport(this.options, outerName(global));
      if (global === undefined || given === undefined || this.#inSession(global) !== undefined) continue;
      if (typeof given === "function" && global.kind === "function") callbacks.push([given as Callback, global]);
      else {
        this.#outside.set(name, importedAddress(given, global, this.unit.module.layout));
        runtime.kept.adopt(given, () => {});
        runtime.endOnUnload();
        runtime.mayBuffer = true;
      }
    }
    runtime.open(callbacks, this.border).forEach((address, i) =>
      this.#outside.set(symbolNameOf(callbacks[i][1]), address)
    );
  }

  /** libgcc's record: the size, the alignment, a word of its own, and the first value. */
  #threadRecord(variable: GlobalVariable): number {
    const size = this.unit.module.layout.sizeOf(variable.valueType);
    const start = this.image.addressOf(symbolNameOf(variable))!;
    return this.runtime.keep(BigUint64Array.from([size, variable.align, 0, start], BigInt));
  }

  #resolve({ name, binding }: ObjectSymbol, libraries: readonly Library[]): number {
    const global = this.#globals.get(name);
    if (!global && name.startsWith(THREAD_RECORD)) {
      return this.placeOf(this.unit.module.globals[Number(name.slice(THREAD_RECORD.length))])!;
    }
    const known = global && this.#inSession(global);
    if (known !== undefined) return known;
    this.#fromLibraries.push(name);
    // What only the compiler names is the libraries' before it is the session's.
    const address = this.runtime.handlers.addressOf(name) ?? (findSymbol(name, libraries) || this.places?.(name));
    if (address || binding === "weak") return address ?? 0;
    const searched = `${this.places ? "the session, " : ""}the imports or the libraries`;
    refuse(`Cannot find "@${global ? outerName(global) : name}" in ${searched}`, global?.position ?? NO_POSITION);
  }

  addressOf(name: string): object | undefined {
    this.runtime.checkRunning();
    const global = this.unit.module.globals.find((each) => outerName(each) === name && !each.threadLocal);
    const address = global && isEmitted(global) ? this.placeOf(global) : undefined;
    return address === undefined ? undefined : pointerTo(address);
  }

  #listOf(args: readonly string[]): number {
    const { runtime } = this;
    return runtime.keep(BigUint64Array.from([...args.map((each) => runtime.keep(cString(each))), 0], BigInt));
  }

  /** Without `args`, constructors and `main` all get the same list. */
  #mainArguments(args?: readonly string[]): MainArguments {
    const first = this.options.args ?? DEFAULT_ARGUMENTS;
    const [environment] = new BigUint64Array(bytesAt(findSymbol("environ"), 8));
    if (args) return [args.length, this.#listOf(args), Number(environment)];
    this.#firstArguments ??= this.#listOf(first);
    return [first.length, this.#firstArguments, Number(environment)];
  }

  run(args?: readonly string[]): number {
    const [count, list, environment] = this.runtime.enter(() => this.#mainArguments(args));
    return callMain(this.unit.module, this.functions, [count, pointerTo(list), pointerTo(environment)]);
  }
}
