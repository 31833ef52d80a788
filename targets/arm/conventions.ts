/**
 * The conventions besides the AAPCS, as their differences from it.
 *
 * @module
 */

import { f32, f64, i32 } from "../../core/dag/value_type.ts";
import { form } from "../../core/machine/form.ts";
import { alignUp } from "../../core/support/bits.ts";
import type { Variant, Variants } from "../../core/target/convention.ts";
import { ALL_KEYWORDS, releasing } from "../kit/conventions.ts";
import { AS_INTEGERS, IN_CORE, KEYWORD_RULES } from "./abi.ts";
import { CALLEE_SAVED, DOUBLE, LINK, QUAD, SINGLE } from "./registers.ts";
import { D_VECTORS, Q_VECTORS } from "./vector_types.ts";

const SAVING = { calleeSaved: CALLEE_SAVED };

const popping: Variant = () => ({
  poppedBytes: (stackBytes) => alignUp(stackBytes, 8),
  jumpThroughStack: (operands, traits) => form("ldr pc, [sp], #8", operands, traits),
});
const baseStandard: Variant = ({ variants }) => variants!.arm_aapcscc!;

/** With floats in VFP registers if there are any, whatever the system's own convention. */
const fastest: Variant = ({ variants }) => variants!.arm_aapcs_vfpcc ?? {};

const APCS_RESULTS = [AS_INTEGERS, IN_CORE];

/** The older standard has no float registers, and aligns nothing to more than a word. */
const apcs: Variant = () => ({
  arguments: [...KEYWORD_RULES, AS_INTEGERS, { ...IN_CORE, takesCopies: true, splitsUpTo: Infinity }],
  results: APCS_RESULTS,
});

/** GHC's abstract machine has its base, stack and heap pointers, four values and the stack's limit in r4 to r11. */
const ghc: Variant = (base) => ({
  ...releasing(base, SAVING, CALLEE_SAVED.filter((register) => register !== LINK)),
  arguments: [
    { types: [i32], registers: [4, 5, 6, 7, 8, 9, 10, 11] },
    { types: [f32], registers: SINGLE.registers.slice(16, 24) },
    { types: [f64, ...D_VECTORS], registers: DOUBLE.registers.slice(8, 12) },
    { types: Q_VECTORS, registers: QUAD.registers.slice(4, 6) },
  ],
  results: APCS_RESULTS,
  ignoredKeywords: ALL_KEYWORDS,
  lacksVarargs: true,
});

export const VARIANTS: Variants = {
  arm_apcscc: apcs,
  ghccc: ghc,
  tailcc: popping,
  tailcallopt: popping,
  swiftcc: fastest,
  swifttailcc: (base) => ({ ...fastest(base), ...popping(base), ...releasing(base, SAVING, [10]) }),
  swifterror: (base) => releasing(base, SAVING, [8]),
  // The prologue moves the chain into lr once it has saved that.
  nest: ({ registers }) => ({ registers: { ...registers, prologueScratch: LINK } }),
  preserve_mostcc: baseStandard,
  preserve_allcc: baseStandard,
  cxx_fast_tlscc: fastest,
};
