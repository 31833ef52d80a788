/**
 * Gives a finished module its imports: the user's, or else the C library's.
 *
 * A wrong type is no reason not to load a program that may never make the call. It gets a warning, and the call throws.
 *
 * @module
 */

import type { Global, GlobalFunction } from "../../../core/ir/module.ts";
import { printType } from "../../../core/ir/print/type.ts";
import { locateIn } from "../../../core/ir/source.ts";
import { formatError } from "../../../core/support/diagnostic.ts";
import { type Position, Refusal, refuse } from "../../../core/support/refusal.ts";
import { decodeBytes } from "../../../passes/emit/text.ts";
import { TRAP_REPORT } from "../../../targets/wasm/output/callees.ts";
import { MOST_PAGES } from "../../../targets/wasm/output/layout.ts";
import type { Program } from "../../../targets/wasm/output/program.ts";
import type { WasmSymbol } from "../../../targets/wasm/output/symbol.ts";
import { helperType } from "../../../targets/wasm/runtime/helpers.ts";
import { adapt, outerName, type RawFunction, userImport } from "../crossing.ts";
import type { Callback, Import, JitOptions } from "../program.ts";
import { described } from "../scalars.ts";
import type { WasmBorder } from "./instantiated.ts";
import type { Library } from "./libc/library.ts";
import type { Process } from "./libc/process.ts";
import { fitted } from "./library_types.ts";

/** Refuses what the user gives for a global of the module, unless that is a function and so is the global. */
export function checkImport(global: Global, given: Import): void {
  if (global.kind === "function" && typeof given === "function") return;
  const reason = typeof given === "function"
    ? "it is a variable"
    : "WebAssembly reaches only its own memory and functions, so allocate it in a session, and give the address to add";
  refuse(`Cannot import "@${outerName(global)}" from ${described(given)}: ${reason}`, global.position);
}

/** `symbols` are the functions that the module imports. */
export function importsFor(
  program: Program<Uint8Array>,
  symbols: readonly WasmSymbol[],
  library: Library,
  process: Process,
  border: WasmBorder,
  options: JitOptions,
): WebAssembly.Imports {
  const { unit } = program;
  const globals = new Map(unit.module.globals.map((global) => [global.name, global]));

  function trap({ message, position }: { readonly message: string; readonly position: Position }): never {
    const cause = locateIn(border.source, new Refusal(message, position), options.fileName);
    throw Object.assign(new WebAssembly.RuntimeError(formatError(cause)), { cause });
  }

  function functionFor({ key, type, position }: WasmSymbol, name: string): RawFunction {
    if (key === TRAP_REPORT) return (number) => trap(program.mismatches[number as number]);
    const declared = globals.get(key) as GlobalFunction | undefined;
    const callback = userImport(options, name) as Callback | undefined;
    if (callback !== undefined) {
      if (typeof callback !== "function") {
        refuse(`Cannot import "@${name}" from ${described(callback)}: expected a function`, position);
      }
      const call = declared ? adapt(callback, declared, border).raw : callback as RawFunction;
      return (...raw) => (process.flushOutput(), call(...raw));
    }
    const own = library(name);
    const wanted = own ? `${own.result} (${own.parameters.join(", ")})` : helperType(name);
    if (wanted === undefined) {
      refuse(`Cannot find "@${name}" in the imports or in the WebAssembly JIT's C library`, position);
    }
    const work = own && fitted(own, type!, declared);
    if (work) return work;
    const given = declared ? printType(declared.signature.type) : type;
    const fault = new Refusal(`Cannot call "@${name}" as ${given}: in the library its type is ${wanted}`, position);
    unit.warn?.([fault]);
    return () => trap(fault);
  }

  const imports: WebAssembly.Imports = Object.create(null);
  if (program.hasThreads) {
    const memory = new WebAssembly.Memory({ initial: 0, maximum: MOST_PAGES, shared: true });
    imports.env = Object.assign(Object.create(null), { memory });
  }
  const types = new Map<string, string>(program.hasThreads ? [[JSON.stringify(["env", "memory"]), "memory"]] : []);
  for (const symbol of symbols) {
    const [group, name] = [symbol.importModule ?? "env", symbol.importName ?? symbol.name].map((each) =>
      decodeBytes(each)!
    );
    // The engine looks both up in one place, and each function converts for one type.
    const place = JSON.stringify([group, name]);
    if ((types.get(place) ?? symbol.type) !== symbol.type) {
      refuse(`Cannot import "${name}" from "${group}" with two types`, symbol.position);
    }
    types.set(place, symbol.type!);
    imports[group] ??= Object.create(null);
    imports[group][name] = functionFor(symbol, name);
  }
  return imports;
}
