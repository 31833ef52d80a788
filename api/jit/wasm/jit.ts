/**
 * The WebAssembly JIT: compiles a module, instantiates it, and offers its functions. It uses only what browsers have.
 *
 * @module
 */

import type { GlobalFunction, Module } from "../../../core/ir/module.ts";
import { locateIn, type ModuleSource } from "../../../core/ir/source.ts";
import { E, pipe } from "../../../core/support/deps.ts";
import type { Result } from "../../../core/support/diagnostic.ts";
import type { Source } from "../../../core/support/exported.ts";
import { attempt, type Refusal } from "../../../core/support/refusal.ts";
import type { Unit } from "../../../core/target/target.ts";
import { emittedFunctions } from "../../../passes/emit/globals.ts";
import { decodeBytes } from "../../../passes/emit/text.ts";
import { compileFunction } from "../../../passes/pipeline.ts";
import { encoded } from "../../../targets/wasm/back_end.ts";
import type { Routine } from "../../../targets/wasm/output/routine.ts";
import { helperFor } from "../../../targets/wasm/runtime/helpers.ts";
import { openSource } from "../../sources.ts";
import { readUnit } from "../../unit.ts";
import { callMain, exportsOf, outerName, type RawFunction, userImport } from "../crossing.ts";
import { compileOptionsOf, DEFAULT_ARGUMENTS, type Functions, type JitOptions, type Program } from "../program.ts";
import { importsFor, POINTER } from "./imports.ts";
import { type HostFunction, hostLibrary, ProgramExit } from "./libc.ts";

/** How to compile and run a module as WebAssembly. */
export interface WasmJitOptions extends JitOptions {
  /** Receives the program's standard output. By default, each line goes to the console. */
  readonly write?: (bytes: Uint8Array) => void;
}

/** A module in a WebAssembly instance of its own. */
export interface WasmProgram<Exports = Functions> extends Program<Exports> {
  /** The engine's module, for `WebAssembly.Module.customSections` and the like. */
  readonly compiled: WebAssembly.Module;
  /** What its pointers point into. */
  readonly memory: WebAssembly.Memory;
  /** Where a variable lies, unless the module keeps it to itself. */
  addressOf(name: string): number | undefined;
}

/** Its name in the WebAssembly module, which an attribute may choose. */
function exportName(owner: GlobalFunction): string {
  return decodeBytes(owner.signature.attributes.get("wasm-export-name") ?? "") || outerName(owner);
}

/** The console takes whole lines. */
class ConsoleLines {
  readonly #decoder = new TextDecoder();
  #open = "";

  write(bytes: Uint8Array): void {
    const lines = (this.#open + this.#decoder.decode(bytes, { stream: true })).split("\n");
    this.#open = lines.pop()!;
    for (const line of lines) console.log("%s", line);
  }

  close(): void {
    if (this.#open) this.write(Uint8Array.of(10));
  }
}

class Instantiated implements WasmProgram {
  readonly functions: Functions;
  readonly library: ReadonlyMap<string, HostFunction>;
  readonly #console = new ConsoleLines();
  readonly #exitHandlers: (() => void)[] = [];
  #instance: WebAssembly.Instance | undefined;

  constructor(
    readonly compiled: WebAssembly.Module,
    private readonly module: Module,
    private readonly options: WasmJitOptions,
  ) {
    this.library = hostLibrary({
      memory: () => this.memory,
      write: options.write ?? ((bytes) => this.#console.write(bytes)),
      atExit: (handler, argument) =>
        this.#exitHandlers.push(() =>
          (this.#export("__indirect_function_table") as WebAssembly.Table).get(handler)!(argument)
        ),
    });
    this.functions = exportsOf(module, POINTER, (owner) => {
      const name = exportName(owner);
      return (...raw) => this.#enter(name, raw);
    });
  }

  #export(name: string): WebAssembly.ExportValue | undefined {
    if (!this.#instance) throw new TypeError("Cannot call a program that has been disposed of");
    return this.#instance.exports[name];
  }

  /** A trap or a throw skips the code that would give its frames back. */
  #enter(name: string, raw: readonly unknown[]): unknown {
    const stack = this.#export("__stack_pointer") as WebAssembly.Global;
    const before = stack.value;
    try {
      return (this.#export(name) as RawFunction)(...raw);
    } finally {
      stack.value = before;
    }
  }

  start(instance: WebAssembly.Instance): this {
    this.#instance = instance;
    try {
      if (!("_initialize" in this.functions) && this.#export("_initialize")) this.#enter("_initialize", []);
    } catch (error) {
      if (error instanceof ProgramExit) this[Symbol.dispose]();
      else this.#console.close();
      throw error;
    }
    return this;
  }

  get memory(): WebAssembly.Memory {
    return this.#export("memory") as WebAssembly.Memory;
  }

  addressOf(name: string): number | undefined {
    const exported = this.#export(name);
    return exported instanceof WebAssembly.Global ? exported.value >>> 0 : undefined;
  }

  #place(bytes: Uint8Array): number {
    const address = this.library.get("malloc")!.work(bytes.length) as number;
    new Uint8Array(this.memory.buffer).set(bytes, address);
    return address;
  }

  run(args: readonly string[] = this.options.args ?? DEFAULT_ARGUMENTS): number {
    const strings = args.map((each) => this.#place(new TextEncoder().encode(`${each}\0`)));
    const list = this.#place(new Uint8Array(Uint32Array.from([...strings, 0]).buffer));
    try {
      return callMain(this.module, this.functions, [args.length, list, list + 4 * args.length]);
    } catch (error) {
      if (error instanceof ProgramExit) return error.status;
      throw error;
    }
  }

  /** A handler that exits or throws does not keep the rest from running. The last status or the first error counts. */
  [Symbol.dispose](): void {
    const errors: unknown[] = [];
    while (this.#exitHandlers.length > 0) {
      try {
        this.#exitHandlers.pop()!();
      } catch (error) {
        errors.push(error);
      }
    }
    this.#console.close();
    this.#instance = undefined;
    if (errors.length > 0) throw errors.find((error) => !(error instanceof ProgramExit)) ?? errors.at(-1);
  }
}

type Finished = ReturnType<typeof encoded>;

function finish(unit: Unit, options: WasmJitOptions): E.Either<Refusal, Finished> {
  const declared = new Set(unit.module.globals.map(({ name }) => name));
  const supply = (name: string, type: string): Routine<Uint8Array> | undefined =>
    declared.has(name) && userImport(options, name) ? undefined : helperFor(name, type, unit);
  return pipe(
    emittedFunctions(unit.module),
    E.traverseArray((owner) => compileFunction(unit, owner)),
    E.chain((routines) =>
      attempt(() => encoded(routines as readonly Routine<Uint8Array>[], unit, { supply, reportsTraps: true }))
    ),
  );
}

async function instantiate(
  { program, bytes }: Finished,
  source: ModuleSource,
  options: WasmJitOptions,
): Promise<E.Either<Refusal, WasmProgram>> {
  const compiled = await WebAssembly.compile(bytes);
  const loaded = new Instantiated(compiled, program.unit.module, options);
  const imports = attempt(() => importsFor(program, loaded.library, source, options));
  return E.isLeft(imports) ? imports : E.right(loaded.start(await WebAssembly.instantiate(compiled, imports.right)));
}

/**
 * Compiles a module to WebAssembly, and instantiates it. It needs no permission, and also works in a browser. The IR
 * must be made for wasm32, or for no target in particular.
 *
 * @example Calling a function
 * ```ts
 * import assert from "node:assert/strict";
 * import { jitWasm, unwrap } from "../../../mod.ts";
 *
 * using program = unwrap(await jitWasm("define i64 @square(i64 %x) { %y = mul i64 %x, %x  ret i64 %y }"));
 * assert.equal(program.functions.square(12n), 144n);
 * ```
 */
export async function jitWasm<Exports = Functions>(
  module: Source,
  options: WasmJitOptions = {},
): Promise<Result<WasmProgram<Exports>>> {
  const source = openSource(module);
  const compiled = pipe(
    attempt(() => readUnit(source, { ...compileOptionsOf(options), triple: "wasm32", fileType: "wasm" })),
    E.chain((unit) => finish(unit, options)),
  );
  return pipe(
    E.isLeft(compiled) ? compiled : await instantiate(compiled.right, source, options),
    E.bimap((refusal) => locateIn(source, refusal, options.fileName), (program) => program as WasmProgram<Exports>),
  );
}
