/**
 * x86-64, from SSE2 to AVX-512.
 *
 * @module
 */

import type { Target } from "../../../core/target/target.ts";
import { stockTarget } from "../../../targets/registry.ts";
import { X86_64_MEANINGS } from "../../../targets/x86/meanings/meanings.ts";
import type { ProvedMachine } from "./machine.ts";

const TRIPLE = "x86_64-linux-gnu";

/** Sandy Bridge has the patterns for wide vectors that AVX2 replaces. */
export function upToAvx2(): Target[] {
  return ["x86-64", "x86-64-v2", "sandybridge", "x86-64-v3"].map((cpu) => stockTarget(TRIPLE, { cpu }));
}

/** Ice Lake has all of `x86-64-v4` and more. The foundation alone does some things in other ways. */
export function withAvx512(): Target[] {
  return [{ cpu: "icelake-server" }, { features: ["+avx512f"] }].map((processor) => stockTarget(TRIPLE, processor));
}

export const X86_64: ProvedMachine = {
  name: "x86_64",
  meanings: X86_64_MEANINGS,
  targets: () => [...upToAvx2(), ...withAvx512()],
};
