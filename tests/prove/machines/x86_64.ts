/**
 * x86-64 up to AVX2. Sandy Bridge has the patterns for wide vectors that AVX2 replaces.
 *
 * @module
 */

import { stockTarget } from "../../../targets/registry.ts";
import { X86_64_MEANINGS } from "../../../targets/x86/meanings/meanings.ts";
import type { ProvedMachine } from "./machine.ts";

const PROCESSORS = ["x86-64", "x86-64-v2", "sandybridge", "x86-64-v3"];

export const X86_64: ProvedMachine = {
  name: "x86_64",
  meanings: X86_64_MEANINGS,
  targets: () => PROCESSORS.map((cpu) => stockTarget("x86_64-linux-gnu", { cpu })),
};
