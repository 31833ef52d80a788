/**
 * The WebAssembly JIT: compiles a module, instantiates it, and offers its functions. It uses only what browsers have.
 *
 * @module
 */

import type { GlobalFunction, Module } from "../../../core/ir/module.ts";
import { locateIn, type ModuleSource } from "../../../core/ir/source.ts";
import { pointerType } from "../../../core/ir/type.ts";
import { E, pipe } from "../../../core/support/deps.ts";
import type { Result } from "../../../core/support/diagnostic.ts";
import type { Source } from "../../../core/support/exported.ts";
import { attempt, type Refusal } from "../../../core/support/refusal.ts";
import type { Unit } from "../../../core/target/target.ts";
import { emittedFunctions } from "../../../passes/emit/globals.ts";
import { decodeBytes } from "../../../passes/emit/text.ts";
import { compileFunction, optimizedUnit } from "../../../passes/pipeline.ts";
import { encoded } from "../../../targets/wasm/back_end.ts";
import type { Routine } from "../../../targets/wasm/output/routine.ts";
import { helperFor } from "../../../targets/wasm/runtime/helpers.ts";
import { openSource } from "../../sources.ts";
import { readUnit } from "../../unit.ts";
import { callMain, exportsOf, isOffered, outerName, type RawFunction, userImport } from "../crossing.ts";
import { compileOptionsOf, DEFAULT_ARGUMENTS, type Functions, type JitOptions, type Program } from "../program.ts";
import { importsFor, POINTER } from "./imports.ts";
import { ProgramExit, type WasmHost } from "./libc/host.ts";
import { type Library, libraryFor } from "./libc/library.ts";
import { Process } from "./libc/process.ts";
import { dataModelOf, fittedSource } from "./reading.ts";
import { passesListsByAddress } from "./va_lists.ts";

/** How to compile and run a module as WebAssembly. */
export interface WasmJitOptions extends JitOptions, WasmHost {
  /** In IR without a triple, each pointer takes 8 bytes of memory, so that types have a 64-bit machine's sizes. */
  readonly widePointers?: boolean;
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

class Instantiated implements WasmProgram {
  readonly functions: Functions;

  constructor(
    readonly compiled: WebAssembly.Module,
    private readonly module: Module,
    private readonly process: Process,
    private readonly options: WasmJitOptions,
  ) {
    this.functions = exportsOf(module, POINTER, (owner) => {
      const name = exportName(owner);
      return (...raw) => this.#enter(name, raw);
    });
  }

  /** A trap or a throw skips the code that would give its frames back. */
  #enter(name: string, raw: readonly unknown[]): unknown {
    const stack = this.process.export("__stack_pointer") as WebAssembly.Global;
    const before = stack.value;
    try {
      return (this.process.export(name) as RawFunction)(...raw);
    } finally {
      stack.value = before;
      this.process.flushOutput();
    }
  }

  start(instance: WebAssembly.Instance): this {
    this.process.instance = instance;
    try {
      if (!("_initialize" in this.functions) && this.process.export("_initialize")) this.#enter("_initialize", []);
    } catch (error) {
      if (error instanceof ProgramExit) this[Symbol.dispose]();
      else this.process.end();
      throw error;
    }
    return this;
  }

  get memory(): WebAssembly.Memory {
    return this.process.export("memory") as WebAssembly.Memory;
  }

  addressOf(name: string): number | undefined {
    const exported = this.process.export(name);
    return exported instanceof WebAssembly.Global ? exported.value >>> 0 : undefined;
  }

  #place(bytes: Uint8Array): number {
    const address = this.process.heap.allocate(bytes.length);
    this.process.memory.bytes.set(bytes, address);
    return address;
  }

  run(args: readonly string[] = this.options.args ?? DEFAULT_ARGUMENTS): number {
    const strings = args.map((each) => this.#place(new TextEncoder().encode(`${each}\0`)));
    const step = this.module.layout.sizeOf(pointerType());
    const list = this.#place(new Uint8Array(step * (args.length + 1)));
    strings.forEach((address, i) => this.process.memory.setInteger(list + step * i, step, address));
    try {
      return callMain(this.module, this.functions, [args.length, list, list + step * args.length]);
    } catch (error) {
      if (error instanceof ProgramExit) return error.status;
      throw error;
    }
  }

  /** A handler that exits or throws does not keep the rest from running. The last status or the first error counts. */
  [Symbol.dispose](): void {
    const errors: unknown[] = [];
    while (this.process.exitHandlers.length > 0) {
      try {
        this.process.exitHandlers.pop()!();
      } catch (error) {
        errors.push(error);
      }
    }
    this.process.end();
    if (errors.length > 0) throw errors.find((error) => !(error instanceof ProgramExit)) ?? errors.at(-1);
  }
}

type Finished = ReturnType<typeof encoded>;

function finish(unit: Unit, library: Library, options: WasmJitOptions): E.Either<Refusal, Finished> {
  const declared = new Set(unit.module.globals.map(({ name }) => name));
  const supply = (name: string, type: string): Routine<Uint8Array> | undefined =>
    declared.has(name) && userImport(options, name) ? undefined : helperFor(name, type, unit);
  const fitsCalls = (name: string): boolean => library(name) !== undefined;
  return pipe(
    emittedFunctions(unit.module),
    E.traverseArray((owner) => compileFunction(unit, owner)),
    E.chain((routines) =>
      attempt(() =>
        encoded(routines as readonly Routine<Uint8Array>[], unit, { supply, reportsTraps: true, fitsCalls })
      )
    ),
  );
}

async function instantiate(
  { program, bytes }: Finished,
  library: Library,
  process: Process,
  source: ModuleSource,
  options: WasmJitOptions,
): Promise<E.Either<Refusal, WasmProgram>> {
  const compiled = await WebAssembly.compile(bytes);
  const { module } = program.unit;
  const loaded = new Instantiated(compiled, module, process, options);
  const imports = attempt(() => {
    process.passesListsByAddress = process.model.longBytes === 8 && passesListsByAddress(module);
    return importsFor(program, library, process, source, options);
  });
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
  const process = new Process(options, dataModelOf(source, options.widePointers ?? false));
  const whole = libraryFor(process);
  const library: Library = (name) => userImport(options, name) ? undefined : whole(name);
  const fitted = fittedSource(source, library, process.model);
  const compiled = pipe(
    attempt(() => readUnit(fitted, { ...compileOptionsOf(options), triple: "wasm32", fileType: "wasm" })),
    E.chain((unit) => finish(optimizedUnit(unit, isOffered), library, options)),
  );
  return pipe(
    E.isLeft(compiled) ? compiled : await instantiate(compiled.right, library, process, source, options),
    E.bimap((refusal) => locateIn(source, refusal, options.fileName), (program) => program as WasmProgram<Exports>),
  );
}
