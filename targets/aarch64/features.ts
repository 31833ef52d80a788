/**
 * The features that change the code, and those that we refuse.
 *
 * @module
 */

import type { Register } from "../../core/machine/register.ts";
import { byName, type Extensions } from "../../core/target/features.ts";
import { PLATFORM_REGISTER, xRegisters } from "./registers.ts";

/** Early Cortex-A53s may get a 64-bit multiply-accumulate wrong if it follows a memory access. Android avoids that. */
export const ACCUMULATION_ERRATUM = "fix-cortex-a53-835769";

/** By its feature, each register that a program may keep for itself. We never allocate x30. */
export const RESERVABLE: ReadonlyMap<string, Register> = new Map(
  [...xRegisters(1, 7), ...xRegisters(9, 15), PLATFORM_REGISTER, ...xRegisters(20, 28)].map((
    register,
  ) => [`reserve-x${register}`, register]),
);

/** Each of these takes instructions away. */
export const RESTRICTIONS: readonly string[] = ["-neon", "-fp-armv8", "strict-align"];

export const PROCESSORS: Omit<Extensions, "extend"> = {
  implies: byName([["v8.4a v8.5a v8.6a v8.7a v8.8a v8.9a v9a v9.1a v9.2a v9.3a v9.4a v9.5a v9.6a v9.7a", "lse2"], [
    "neon fullfp16 jsconv sve sve2",
    "fp-armv8",
  ], ["aes sha2 sha3 sm4 crypto dotprod rdm complxnum fp16fml i8mm bf16", "neon"]]),
  ofCpu: (cpu) => /^(apple-(m\d|a1[3-9])|neoverse-(v\d|n[23])|cortex-x[2-9])/.test(cpu) ? ["neon", "lse2"] : ["neon"],
  used: ["lse2", ACCUMULATION_ERRATUM, ...RESERVABLE.keys(), ...RESTRICTIONS],
  attributes: ["noimplicitfloat"],
};

export const REFUSED_FEATURES =
  /^\+(soft-float|execute-only|reserve-x(0|8|1[679]|29)|(call-saved|harden-sls)-.*|tagged-globals|tpidr.*)$/;
