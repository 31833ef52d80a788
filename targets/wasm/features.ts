/**
 * The proposals beyond WebAssembly's first version that make a difference to our code.
 *
 * @module
 */

import type { GlobalFunction, Module } from "../../core/ir/module.ts";
import { changesFor, cpuOf, enabledFeatures, type Extensions } from "../../core/target/features.ts";
import type { Unit } from "../../core/target/target.ts";

const GENERIC = ["bulk-memory", "nontrapping-fptoint", "sign-ext"];
/** Functions that share a variable must agree on where it is, and those that unwind on how. */
const MODULE_WIDE = ["+atomics", "+exception-handling"];

const moduleWide = new WeakMap<Module, readonly string[]>();

function ofModule(module: Module): readonly string[] {
  if (!moduleWide.has(module)) {
    const lists = new Set<string | undefined>();
    for (const global of module.globals) {
      if (global.kind === "function" && !global.isDeclaration) {
        lists.add(global.signature.attributes.get("target-features"));
      }
    }
    const listed = [...lists].join().split(",");
    moduleWide.set(module, MODULE_WIDE.filter((feature) => listed.includes(feature)));
  }
  return moduleWide.get(module)!;
}

export const PROCESSORS: Omit<Extensions, "extend"> = {
  implies: new Map([["bulk-memory", ["bulk-memory-opt"]], ["relaxed-simd", ["simd128"]]]),
  ofCpu: (cpu) => cpu === "mvp" ? [] : cpu === "bleeding-edge" ? [...GENERIC, "relaxed-simd", "tail-call"] : GENERIC,
  ofModule,
  used: [
    "atomics",
    "bulk-memory-opt",
    "exception-handling",
    "nontrapping-fptoint",
    "relaxed-simd",
    "sign-ext",
    "simd128",
    "tail-call",
  ],
};

/** Without an `owner`, those that the module has even if it has no function. */
export function featuresIn({ options, module }: Unit, owner?: GlobalFunction): string[] {
  const request = { options, module, function: owner };
  const enabled = enabledFeatures(PROCESSORS, cpuOf(request), changesFor(PROCESSORS, request));
  return PROCESSORS.used.filter((feature) => enabled.has(feature));
}

/** Whether several threads may run in the module's memory. */
export function hasThreads(unit: Unit): boolean {
  return featuresIn(unit).includes("atomics");
}
