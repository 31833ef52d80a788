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
import { decodeBytes } from "../../../passes/emit/text.ts";
import { importsOf } from "../../../targets/wasm/output/module.ts";
import { openSource } from "../../sources.ts";
import { outerName, type RawFunction, userImport } from "../crossing.ts";
import type { Functions, JitOptions, Program } from "../program.ts";
import { compileForRunning, type Finished, readForRunning, withoutNames } from "./compile.ts";
import { checkImport, importsFor } from "./imports.ts";
import { borderOf, enter, finish, Instantiated, type WasmBorder } from "./instantiated.ts";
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
export interface WasmProgram<Exports = Functions> extends Program<Exports, number> {
  /** The engine's module, for `WebAssembly.Module.customSections` and the like. */
  readonly compiled: WebAssembly.Module;
  /** What its pointers point into. */
  readonly memory: WebAssembly.Memory;
}

/** Its name in the WebAssembly module, which an attribute may choose. */
function exportName(owner: GlobalFunction): string {
  return decodeBytes(owner.signature.attributes.get("wasm-export-name") ?? "") || outerName(owner);
}

class Lone extends Instantiated implements WasmProgram {
  constructor(
    readonly compiled: WebAssembly.Module,
    module: Module,
    border: WasmBorder,
    process: Process,
    options: WasmJitOptions,
  ) {
    super(module, border, process, options, (owner) => {
      const name = exportName(owner);
      return () => process.export(name) as RawFunction;
    });
  }

  start(instance: WebAssembly.Instance): this {
    this.process.instance = instance;
    const initialize = "_initialize" in this.functions ? undefined : this.process.export("_initialize");
    try {
      if (initialize) enter(this.process, initialize as RawFunction, []);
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

  [Symbol.dispose](): void {
    finish(this.process);
  }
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
  const border = borderOf(source, module, process);
  const loaded = new Lone(compiled, module, border, process, options);
  const imports = attempt(() => {
    process.passesListsByAddress = process.model.longBytes === 8 && passesListsByAddress(module);
    return importsFor(program, importsOf(program), library, process, border, options);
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
  const isGiven = (name: string): boolean => userImport(options, name) !== undefined;
  const library = withoutNames(libraryFor(process), isGiven);
  const compiled = pipe(
    attempt(() => {
      const unit = readForRunning(fittedSource(source, library, process.model, isGiven), options);
      for (const global of options.imports ? unit.module.globals : []) {
        if (global.isDeclaration && isGiven(outerName(global))) {
          checkImport(global, userImport(options, outerName(global))!);
        }
      }
      return unit;
    }),
    E.chain((unit) => compileForRunning(unit, library, isGiven)),
  );
  return pipe(
    E.isLeft(compiled) ? compiled : await instantiate(compiled.right, library, process, source, options),
    E.bimap((refusal) => locateIn(source, refusal, options.fileName), (program) => program as WasmProgram<Exports>),
  );
}
