/**
 * The native JIT: compiles a module for this machine, maps it, and offers its functions.
 *
 * @module
 */

import { E, pipe } from "../../core/deps.ts";
import { locate, type Result } from "../../core/diagnostic.ts";
import type { Source } from "../../core/exported.ts";
import type { Global, GlobalVariable, Module } from "../../core/ir/module.ts";
import { attempt, NO_POSITION, type Refusal, refuse } from "../../core/refusal.ts";
import { prefixedName } from "../../passes/emit/text.ts";
import type { ObjectFile, ObjectSymbol } from "../../passes/object/object.ts";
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
import type { Functions, JitOptions, Program } from "../program.ts";
import { Image } from "./loader.ts";
import { objectFor, readForLoading, THREAD_RECORD } from "./object.ts";
import { addressOf, bytesAt, cString, findSymbol, libc, type Library, openLibrary, pointerTo } from "./system.ts";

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

/** The C library leaves this function to each executable and library, since it names its caller's. */
const AT_EXIT = `
@__dso_handle = external global i8
declare i32 @__cxa_atexit(ptr, ptr, ptr)
define i32 @atexit(ptr %handler) {
  %failed = call i32 @__cxa_atexit(ptr %handler, ptr null, ptr @__dso_handle)
  ret i32 %failed
}`;

function definitionOf({ parameters, result }: Crossings): Deno.ForeignFunction {
  return { parameters: parameters.map(({ carrier }) => carrier as Deno.NativeType), result: result.carrier };
}

class Loaded implements NativeProgram {
  readonly functions: Functions;
  readonly #image: Image;
  readonly #globals: ReadonlyMap<string, Global>;
  readonly #outside = new Map<string, number>();
  /** What compiled code points to, and so must outlive it. */
  readonly #kept: Partial<Disposable>[] = [];
  #usesLibraries = false;
  #depth = 0;
  #isDisposed = false;
  /** What a callback threw, until the call from TypeScript ends. */
  #thrown: { readonly error: unknown } | undefined;

  constructor(
    private readonly module: Module,
    object: ObjectFile,
    private readonly options: NativeJitOptions,
    handle?: number,
  ) {
    const libraries = (options.libraries ?? []).map(openLibrary), image = this.#image = new Image(object);
    this.#globals = new Map(module.globals.map((global) => [prefixedName(global, ""), global]));
    this.#outside.set("__dso_handle", handle ?? image.base);
    this.functions = exportsOf(module, POINTER, (owner, crossings) => {
      const address = pointerTo(image.addressOf(prefixedName(owner, ""))!) as Deno.PointerObject<Deno.ForeignFunction>;
      const callee = new Deno.UnsafeFnPointer(address, definitionOf(crossings));
      return (...raw) => this.#enter(() => (callee.call as RawFunction)(...raw));
    });
    try {
      image.link((symbol) => {
        if (!this.#outside.has(symbol.name)) this.#outside.set(symbol.name, this.#resolve(symbol, libraries));
        return this.#outside.get(symbol.name)!;
      });
      this.#enter(() => image.start());
    } catch (error) {
      this[Symbol.dispose]();
      throw error;
    }
  }

  /** C's buffered output goes out before TypeScript can write its own. */
  #flush(): void {
    if (this.#usesLibraries) libc().fflush(0n);
  }

  #enter<T>(call: () => T): T {
    if (this.#isDisposed) throw new TypeError("Cannot call a program that has been disposed of");
    let result: T;
    this.#depth++;
    try {
      result = call();
    } finally {
      this.#depth--;
    }
    this.#flush();
    const thrown = this.#thrown;
    this.#thrown = undefined;
    if (thrown) throw thrown.error;
    return result;
  }

  #keep(data: ArrayBufferView<ArrayBuffer>): number {
    this.#kept.push(data as Partial<Disposable>);
    return addressOf(Deno.UnsafePointer.of(data));
  }

  /** Native frames cannot be unwound, so after a throw this and all other callbacks give zero at once. */
  #callback(adapted: ReturnType<typeof adapt>): number {
    const zero = adapted.result.toCode(adapted.result === POINTER ? null : 0);
    const guarded: RawFunction = (...raw) => {
      this.#flush();
      try {
        return this.#thrown ? zero : adapted.raw(...raw);
      } catch (error) {
        this.#thrown = { error };
        return zero;
      }
    };
    const callback = new Deno.UnsafeCallback(definitionOf(adapted), guarded as () => void);
    this.#kept.push({ [Symbol.dispose]: () => callback.close() });
    return addressOf(callback.pointer);
  }

  /** libgcc's record: the size, the alignment, a word of its own, and the first value. */
  #threadRecord(variable: GlobalVariable): number {
    const size = this.module.layout.sizeOf(variable.valueType),
      start = this.#image.addressOf(prefixedName(variable, ""))!;
    return this.#keep(BigUint64Array.from([size, variable.align, 0, start], BigInt));
  }

  #resolve({ name, binding }: ObjectSymbol, libraries: readonly Library[]): number {
    const global = this.#globals.get(name), callback = global && userImport(this.options, outerName(global));
    if (callback && global.kind === "function") return this.#callback(adapt(callback, global, POINTER));
    if (!global && name.startsWith(THREAD_RECORD)) {
      return this.#threadRecord(this.module.globals[Number(name.slice(THREAD_RECORD.length))] as GlobalVariable);
    }
    this.#usesLibraries = true;
    if (name === "atexit") {
      const support = (load(AT_EXIT, {}, this.#image.base) as E.Right<Loaded>).right;
      this.#kept.push(support);
      return support.#image.addressOf(name)!;
    }
    const address = findSymbol(name, libraries);
    if (address || binding === "weak") return address;
    refuse(`Cannot find "@${name}" in the imports or the libraries`, global?.position ?? NO_POSITION);
  }

  addressOf(name: string): object | undefined {
    const global = this.module.globals.find((each) => outerName(each) === name && !each.threadLocal);
    const address = this.#enter(() => global && this.#image.addressOf(prefixedName(global, "")));
    return address === undefined ? undefined : pointerTo(address);
  }

  run(args: readonly string[] = ["program"]): number {
    const list = this.#keep(BigUint64Array.from([...args.map((each) => this.#keep(cString(each))), 0], BigInt));
    const [environment] = new BigUint64Array(bytesAt(findSymbol("environ"), 8));
    return callMain(this.module, this.functions, [
      args.length,
      pointerTo(list),
      Deno.UnsafePointer.create(environment),
    ]);
  }

  [Symbol.dispose](): void {
    if (this.#isDisposed) return;
    if (this.#depth > 0) throw new TypeError("Cannot dispose of a program while it runs");
    try {
      this.#enter(() => this.#image.free());
    } finally {
      this.#isDisposed = true;
      for (const kept of this.#kept.splice(0)) kept[Symbol.dispose]?.();
    }
  }
}

function load(source: string, options: NativeJitOptions, handle?: number): E.Either<Refusal, Loaded> {
  const { optLevel, cpu, features, plugin, verify } = options;
  return pipe(
    attempt(() => {
      if (Deno.build.os !== "linux") refuse(`Cannot run native code on ${Deno.build.os}: only on Linux`, NO_POSITION);
      return readForLoading(source, { optLevel, cpu, features, plugin, verify });
    }),
    E.chain((unit) =>
      pipe(objectFor(unit), E.chain((object) => attempt(() => new Loaded(unit.module, object, options, handle))))
    ),
  );
}

/**
 * Compiles a module for this machine, and loads it. It needs Linux, and the permission `--allow-ffi`.
 *
 * @example Calling a function that calls back
 * ```ts
 * import assert from "node:assert/strict";
 * import { jit, unwrap } from "../../mod.ts";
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
  const source = String(module);
  return pipe(
    load(source, options),
    E.bimap(
      (refusal) => locate(refusal, source, options.fileName ?? "<input>"),
      (loaded) => loaded as NativeProgram as NativeProgram<Exports>,
    ),
  );
}
