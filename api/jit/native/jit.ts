/**
 * The native JIT: compiles a module for this machine, maps it, and offers its functions.
 *
 * @module
 */

import type { Global, GlobalVariable } from "../../../core/ir/module.ts";
import { locateIn, type ModuleSource } from "../../../core/ir/source.ts";
import type { ObjectFile, ObjectSymbol } from "../../../core/object/file.ts";
import { E, pipe } from "../../../core/support/deps.ts";
import type { Result } from "../../../core/support/diagnostic.ts";
import type { Source } from "../../../core/support/exported.ts";
import { attempt, NO_POSITION, Refusal, refuse } from "../../../core/support/refusal.ts";
import type { Unit } from "../../../core/target/target.ts";
import { prefixedName } from "../../../passes/emit/text.ts";
import { IS_DENO } from "../../host.ts";
import { GDB } from "../../parts.ts";
import { openSource } from "../../sources.ts";
import {
  adapt,
  callMain,
  type Crossing,
  type Crossings,
  exportsOf,
  outerName,
  type RawFunction,
  userImport,
  wrongValue,
} from "../crossing.ts";
import { compileOptionsOf, DEFAULT_ARGUMENTS, type Functions, type JitOptions, type Program } from "../program.ts";
import { Callbacks, nativeFunction, type Shape } from "./border.ts";
import { Handlers } from "./handlers.ts";
import { finish, type MainArguments, start } from "./lifetime.ts";
import { Image } from "./loader.ts";
import { objectFor, readForLoading, THREAD_RECORD } from "./object.ts";
import { checkReplacements } from "./replacements.ts";
import { bytesAt, copyToHeap, cString, findSymbol, libc, type Library, openLibrary, pointerTo } from "./system.ts";

/** How to compile and link a module for this machine. */
export interface NativeJitOptions extends JitOptions {
  /** Shared libraries, by name or path, to search before the C, math, C++ and compiler runtime libraries. */
  readonly libraries?: readonly string[];
}

/** A module in this process's memory. */
export interface NativeProgram<Exports = Functions> extends Program<Exports> {
  /** Where a function or a variable of the module lies, as one of Deno's pointers. */
  addressOf(name: string): object | undefined;
}

const POINTER: Crossing = {
  carrier: "pointer",
  toCode: (value) =>
    ArrayBuffer.isView(value) || value instanceof ArrayBuffer
      ? Deno.UnsafePointer.of(value as BufferSource)
      : typeof value === "object"
      ? value
      : wrongValue("a pointer, a typed array or null", value),
  fromCode: (raw) => raw,
};

function shapeOf({ parameters, result }: Crossings): Shape {
  return { parameters: parameters.map(({ carrier }) => carrier), result: result.carrier };
}

class Loaded implements NativeProgram {
  readonly functions: Functions;
  readonly #image: Image;
  readonly #handlers: Handlers;
  readonly #globals: ReadonlyMap<string, Global>;
  readonly #outside = new Map<string, number>();
  /** What compiled code points to, and so must outlive it. */
  readonly #kept = new DisposableStack();
  readonly #fromLibraries: string[] = [];
  #firstArguments: number | undefined;
  #depth = 0;
  #isDisposed = false;

  constructor(private readonly unit: Unit, object: ObjectFile, private readonly options: NativeJitOptions) {
    const { module } = unit;
    const libraries = (options.libraries ?? []).map(openLibrary);
    const image = this.#kept.adopt(new Image(object), (image) => image.free());
    this.#image = image;
    this.#handlers = this.#kept.use(new Handlers(image.base));
    this.#globals = new Map(module.globals.map((global) => [prefixedName(global, ""), global]));
    this.#outside.set("__dso_handle", image.base);
    this.functions = exportsOf(module, POINTER, (owner, crossings) => {
      const callee = nativeFunction(image.addressOf(prefixedName(owner, ""))!, shapeOf(crossings));
      return (...raw) => this.#enter(() => callee(...raw));
    });
    try {
      this.#openCallbacks(object);
      image.link((symbol) => {
        if (!this.#outside.has(symbol.name)) this.#outside.set(symbol.name, this.#resolve(symbol, libraries));
        return this.#outside.get(symbol.name)!;
      });
      checkReplacements(module, this.#fromLibraries, libraries.length > 0);
      if (module.debug) this.#tellDebuggers();
      this.#enter(() => start(image, () => this.#mainArguments()));
    } catch (error) {
      // A destructor's error would hide the one that matters.
      E.tryCatch(() => this[Symbol.dispose](), String);
      throw error;
    }
  }

  #tellDebuggers(): void {
    const registration = this.#kept.use(GDB.get().registerCode(this.#image, this.unit.module));
    const message = "Cannot show the code to debuggers: the system does not load a library from memory";
    if (registration === undefined) this.unit.warn?.([new Refusal(message, NO_POSITION)]);
  }

  /** C's buffered output goes out before TypeScript can write its own. */
  #flush(): void {
    if (this.#fromLibraries.length > 0) libc().fflush(0n);
  }

  #enter<T>(call: () => T): T {
    if (this.#isDisposed) throw new TypeError("Cannot call a program that has been disposed of");
    this.#depth++;
    try {
      return call();
    } finally {
      this.#depth--;
      this.#flush();
    }
  }

  #keep(data: ArrayBufferView): number {
    return this.#kept.adopt(copyToHeap(data), (address) => libc().free(BigInt(address)));
  }

  #openCallbacks({ symbols }: ObjectFile): void {
    const imported = symbols.flatMap(({ name, section }) => {
      const global = section === "undefined" ? this.#globals.get(name) : undefined;
      const callback = global?.kind === "function" && userImport(this.options, outerName(global));
      if (!callback) return [];
      const adapted = adapt(callback, global, POINTER);
      const work: RawFunction = (...raw) => {
        this.#flush();
        return adapted.raw(...raw);
      };
      return [{ name, shape: shapeOf(adapted), work }];
    });
    if (imported.length === 0) return;
    const { addresses } = this.#kept.use(new Callbacks(imported));
    imported.forEach(({ name }, i) => this.#outside.set(name, addresses[i]));
    // The C library would run the destructors when there is no engine left to call back.
    const onUnload = (): void => this.#enter(() => finish(this.#image, this.#handlers));
    addEventListener("unload", onUnload);
    this.#kept.defer(() => removeEventListener("unload", onUnload));
  }

  /** libgcc's record: the size, the alignment, a word of its own, and the first value. */
  #threadRecord(variable: GlobalVariable): number {
    const size = this.unit.module.layout.sizeOf(variable.valueType);
    const start = this.#image.addressOf(prefixedName(variable, ""))!;
    return this.#keep(BigUint64Array.from([size, variable.align, 0, start], BigInt));
  }

  #resolve({ name, binding }: ObjectSymbol, libraries: readonly Library[]): number {
    const global = this.#globals.get(name);
    if (!global && name.startsWith(THREAD_RECORD)) {
      return this.#threadRecord(this.unit.module.globals[Number(name.slice(THREAD_RECORD.length))] as GlobalVariable);
    }
    this.#fromLibraries.push(name);
    const address = this.#handlers.addressOf(name) ?? findSymbol(name, libraries);
    if (address || binding === "weak") return address;
    refuse(`Cannot find "@${name}" in the imports or the libraries`, global?.position ?? NO_POSITION);
  }

  addressOf(name: string): object | undefined {
    const global = this.unit.module.globals.find((each) => outerName(each) === name && !each.threadLocal);
    const address = this.#enter(() => global && this.#image.addressOf(prefixedName(global, "")));
    return address === undefined ? undefined : pointerTo(address);
  }

  #listOf(args: readonly string[]): number {
    return this.#keep(BigUint64Array.from([...args.map((each) => this.#keep(cString(each))), 0], BigInt));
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
    const [count, list, environment] = this.#enter(() => this.#mainArguments(args));
    return callMain(this.unit.module, this.functions, [count, pointerTo(list), pointerTo(environment)]);
  }

  [Symbol.dispose](): void {
    if (this.#isDisposed) return;
    if (this.#depth > 0) throw new TypeError("Cannot dispose of a program while it runs");
    try {
      this.#enter(() => finish(this.#image, this.#handlers));
    } finally {
      this.#isDisposed = true;
      this.#kept.dispose();
    }
  }
}

function load(source: ModuleSource, options: NativeJitOptions): E.Either<Refusal, Loaded> {
  return pipe(
    attempt(() => {
      if (!IS_DENO) refuse("Cannot run native code without Deno's FFI: use Deno, or jitWasm", NO_POSITION);
      if (Deno.build.os !== "linux") refuse(`Cannot run native code on ${Deno.build.os}: only on Linux`, NO_POSITION);
      return readForLoading(source, compileOptionsOf(options));
    }),
    E.chain((unit) => pipe(objectFor(unit), E.chain((object) => attempt(() => new Loaded(unit, object, options))))),
  );
}

/**
 * Compiles a module for this machine, and loads it. It needs Deno on Linux, and the permission `--allow-ffi`.
 *
 * @example Calling a function that calls back
 * ```ts
 * import assert from "node:assert/strict";
 * import { jit, unwrap } from "../../../mod.ts";
 *
 * const source = `declare i32 @ask()
 *   define i32 @twice() { %x = call i32 @ask()  %y = add i32 %x, %x  ret i32 %y }`;
 * using program = unwrap(jit<{ twice(): number }>(source, { imports: { ask: () => 21 } }));
 * assert.equal(program.functions.twice(), 42);
 * ```
 */
export function jit<Exports = Functions>(
  module: Source,
  options: NativeJitOptions = {},
): Result<NativeProgram<Exports>> {
  const source = openSource(module);
  return pipe(
    load(source, options),
    E.bimap(
      (refusal) => locateIn(source, refusal, options.fileName),
      (loaded) => loaded as NativeProgram as NativeProgram<Exports>,
    ),
  );
}
