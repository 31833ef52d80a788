/**
 * The proposals beyond WebAssembly's first version that make a difference to our code.
 *
 * @module
 */

import type { GlobalFunction } from "../../core/ir/module.ts";
import { cpuOf, enabledFeatures, type Extensions, featuresOf } from "../../core/target/features.ts";
import type { Unit } from "../../core/target/target.ts";

const GENERIC = ["bulk-memory", "nontrapping-fptoint", "sign-ext"];

export const PROCESSORS: Omit<Extensions, "extend"> = {
  implies: new Map([["bulk-memory", ["bulk-memory-opt"]], ["relaxed-simd", ["simd128"]]]),
  ofCpu: (cpu) => cpu === "mvp" ? [] : cpu === "bleeding-edge" ? [...GENERIC, "simd128", "tail-call"] : GENERIC,
  used: ["bulk-memory-opt", "nontrapping-fptoint", "sign-ext", "simd128", "tail-call"],
};

/** Threads need atomics and a layout of thread-local data, and exceptions need instructions, that we do not make. */
export const REFUSED_FEATURES = /^\+(atomics|exception-handling)$/;

export function featuresIn({ options }: Unit, owner: GlobalFunction): string[] {
  const request = { options, function: owner };
  const enabled = enabledFeatures(PROCESSORS, cpuOf(request), featuresOf(request));
  return PROCESSORS.used.filter((feature) => enabled.has(feature));
}
