/**
 * The WebAssembly JIT: compiles a module, instantiates it, and offers its functions. It uses only what browsers have.
 *
 * @module
 */

import { E, pipe } from "../../core/deps.ts";
import { locate, type Result } from "../../core/diagnostic.ts";
import type { Source } from "../../core/exported.ts";
import type { GlobalFunction, Module } from "../../core/ir/module.ts";
import { attempt, NO_POSITION, type Refusal, refuse } from "../../core/refusal.ts";
import { readUnit } from "../../driver/unit.ts";
import { decodeBytes } from "../../passes/emit/text.ts";
import { compileModule } from "../../passes/pipeline.ts";
import {
  adapt,
  callMain,
  type Crossing,
  exportsOf,
  outerName,
  type RawFunction,
  userImport,
  wrongValue,
} from "../crossing.ts";
import { DEFAULT_ARGUMENTS, type Functions, type JitOptions, type Program } from "../program.ts";
import { type HostFunction, hostLibrary, ProgramExit } from "./libc.ts";

/** How to compile and run a module as WebAssembly. */
export interface WasmJitOptions extends JitOptions {
  /** Receives the program's standard output. By default, each line goes to the console. */
  readonly write?: (bytes: Uint8Array) => void;
}

/** A module in a WebAssembly instance of its own. */
export interface WasmProgram<Exports = Functions> extends Program<Exports> {
  /** What its pointers point into. */
  readonly memory: WebAssembly.Memory;
  /** Where a variable lies, unless the module keeps it to itself. */
  addressOf(name: string): number | undefined;
}

const POINTER: Crossing = {
  carrier: "i32",
  toCode: (value) => value === null ? 0 : Number.isInteger(value) ? value : wrongValue("an address or null", value),
  fromCode: (raw) => raw as number >>> 0,
};

/** Its name in the WebAssembly module, which an attribute may choose. */
function wasmName(owner: GlobalFunction, role: "import" | "export"): string {
  return decodeBytes(owner.signature.attributes.get(`wasm-${role}-name`) ?? "") || outerName(owner);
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
  readonly #library: Readonly<Record<string, HostFunction>>;
  readonly #console = new ConsoleLines();
  readonly #exitHandlers: (() => void)[] = [];
  #instance: WebAssembly.Instance | undefined;

  constructor(private readonly module: Module, private readonly options: WasmJitOptions) {
    this.#library = hostLibrary({
      memory: () => this.memory,
      write: options.write ?? ((bytes) => this.#console.write(bytes)),
      atExit: (handler, argument) =>
        this.#exitHandlers.push(() =>
          (this.#export("__indirect_function_table") as WebAssembly.Table).get(handler)!(argument)
        ),
    });
    this.functions = exportsOf(module, POINTER, (owner) => {
      const name = wasmName(owner, "export");
      return (...raw) => this.#enter(name, raw);
    });
  }

  #export(name: string): WebAssembly.ExportValue | undefined {
    if (!this.#instance) throw new TypeError("Cannot call a program that has been disposed of");
    return this.#instance.exports[name];
  }

  /** A trap or a throw skips the code that would give its frames back. */
  #enter(name: string, raw: readonly unknown[]): unknown {
    const stack = this.#export("__stack_pointer") as WebAssembly.Global, before = stack.value;
    try {
      return (this.#export(name) as RawFunction)(...raw);
    } finally {
      stack.value = before;
    }
  }

  importsFor(compiled: WebAssembly.Module): WebAssembly.Imports {
    const declared = new Map(
      this.module.globals.flatMap((global) => global.kind === "function" ? [[wasmName(global, "import"), global]] : []),
    );
    const imports: WebAssembly.Imports = Object.create(null);
    for (const { module: group, name } of WebAssembly.Module.imports(compiled)) {
      const owner = declared.get(name), callback = userImport(this.options, name);
      if (!callback && !Object.hasOwn(this.#library, name)) {
        refuse(
          `Cannot find "@${name}" in the imports or in the WebAssembly JIT's small C library`,
          owner?.position ?? NO_POSITION,
        );
      }
      (imports[group] ??= Object.create(null))[name] = callback && owner
        ? adapt(callback, owner, POINTER).raw
        : callback ?? this.#library[name];
    }
    return imports;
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
    const address = this.#library.malloc(bytes.length) as number;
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

async function instantiate(
  module: Module,
  bytes: BufferSource,
  options: WasmJitOptions,
): Promise<E.Either<Refusal, WasmProgram>> {
  const compiled = await WebAssembly.compile(bytes), program = new Instantiated(module, options);
  const imports = attempt(() => program.importsFor(compiled));
  return E.isLeft(imports) ? imports : E.right(program.start(await WebAssembly.instantiate(compiled, imports.right)));
}

/**
 * Compiles a module to WebAssembly, and instantiates it. It needs no permission, and also works in a browser. The IR
 * must be made for wasm32, or for no target in particular.
 *
 * @example Calling a function
 * ```ts
 * import assert from "node:assert/strict";
 * import { jitWasm, unwrap } from "../../mod.ts";
 *
 * using program = unwrap(await jitWasm("define i64 @square(i64 %x) { %y = mul i64 %x, %x  ret i64 %y }"));
 * assert.equal(program.functions.square(12n), 144n);
 * ```
 */
export async function jitWasm<Exports = Functions>(
  module: Source,
  options: WasmJitOptions = {},
): Promise<Result<WasmProgram<Exports>>> {
  const source = String(module), { optLevel, cpu, features, plugin, verify, fileName = "<input>" } = options;
  const compiled = pipe(
    attempt(() => readUnit(source, { optLevel, cpu, features, plugin, verify, triple: "wasm32", fileType: "wasm" })),
    E.chain((unit) => pipe(compileModule(unit), E.map((bytes) => [unit.module, bytes as BufferSource] as const))),
  );
  return pipe(
    E.isLeft(compiled) ? compiled : await instantiate(...compiled.right, options),
    E.bimap((refusal) => locate(refusal, source, fileName), (program) => program as WasmProgram<Exports>),
  );
}
