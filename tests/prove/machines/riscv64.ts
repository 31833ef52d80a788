/**
 * RV64, with and without its extensions.
 *
 * @module
 */

import { stockTarget } from "../../../targets/registry.ts";
import { RISCV64_MEANINGS } from "../../../targets/riscv/meanings/meanings.ts";
import type { ProvedMachine } from "./machine.ts";

export const RISCV64: ProvedMachine = {
  name: "riscv64",
  meanings: RISCV64_MEANINGS,
  targets: () =>
    [[], ["+m", "+zba", "+zbb", "+zbs", "+v"]].map((features) => stockTarget("riscv64-linux-gnu", { features })),
};
