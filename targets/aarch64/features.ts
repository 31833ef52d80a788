/**
 * The features that change the code, and those that we refuse.
 *
 * @module
 */

import { byName, type Extensions } from "../../core/target/features.ts";

/** Early Cortex-A53s may get a 64-bit multiply-accumulate wrong if it follows a memory access. Android avoids that. */
export const ACCUMULATION_ERRATUM = "fix-cortex-a53-835769";

export const PROCESSORS: Omit<Extensions, "extend"> = {
  implies: byName([["v8.4a v8.5a v8.6a v8.7a v8.8a v8.9a v9a v9.1a v9.2a v9.3a v9.4a v9.5a v9.6a v9.7a", "lse2"]]),
  ofCpu: (cpu) => /^(apple-(m\d|a1[3-9])|neoverse-(v\d|n[23])|cortex-x[2-9])/.test(cpu) ? ["lse2"] : [],
  used: ["lse2", "reserve-x18", ACCUMULATION_ERRATUM],
  attributes: ["noimplicitfloat"],
};

export const REFUSED_FEATURES =
  /^(-(neon|fp-armv8)|\+(soft-float|strict-align|execute-only|(reserve(?!-x18$)|call-saved|harden-sls)-.*|tagged-globals|tpidr.*))$/;
