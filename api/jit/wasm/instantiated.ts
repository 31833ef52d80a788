/**
 * Calls a module's WebAssembly, and ends its process.
 *
 * @module
 */

import type { GlobalFunction, Module } from "../../../core/ir/module.ts";
import type { ModuleSource } from "../../../core/ir/source.ts";
import { pointerType } from "../../../core/ir/type.ts";
import { type Border, callMain, exportsOf, type RawFunction } from "../crossing.ts";
import { Helpers } from "../memory/helpers.ts";
import type { Space } from "../memory/space.ts";
import { DEFAULT_ARGUMENTS, type Functions, type JitOptions, type LoadedModule } from "../program.ts";
import { ProgramExit } from "./libc/host.ts";
import type { Process } from "./libc/process.ts";
import { structCrossing, wasmSpace } from "./space.ts";

export interface WasmBorder extends Border {
  readonly space: Space<number>;
  readonly source: ModuleSource;
}

export function borderOf(source: ModuleSource, { layout }: Module, process: Process): WasmBorder {
  return { space: wasmSpace(process, layout), source, structCrossing };
}

/** A trap or a throw skips the code that would give its frames back. */
export function enter(process: Process, callee: RawFunction, raw: readonly unknown[]): unknown {
  const stack = process.export("__stack_pointer") as WebAssembly.Global;
  const before = stack.value;
  try {
    return callee(...raw);
  } finally {
    stack.value = before;
    process.flushOutput();
  }
}

/** A handler that exits or throws does not keep the rest from running. The last status or the first error counts. */
export function finish(process: Process): void {
  const errors: unknown[] = [];
  while (process.exitHandlers.length > 0) {
    try {
      process.exitHandlers.pop()!();
    } catch (error) {
      errors.push(error);
    }
  }
  process.end();
  if (errors.length > 0) throw errors.find((error) => !(error instanceof ProgramExit)) ?? errors.at(-1);
}

export abstract class Instantiated extends Helpers<number> implements LoadedModule<Functions, number> {
  readonly functions: Functions;

  /** `finderOf` is asked once for each function. What it gives finds the function for each call. */
  constructor(
    private readonly module: Module,
    border: WasmBorder,
    protected readonly process: Process,
    private readonly options: JitOptions,
    finderOf: (owner: GlobalFunction) => () => RawFunction,
  ) {
    super(border.space);
    this.functions = exportsOf(module, border, (owner) => {
      const find = finderOf(owner);
      return (...raw) => enter(process, find(), raw);
    });
  }

  abstract addressOf(name: string): number | undefined;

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
}
