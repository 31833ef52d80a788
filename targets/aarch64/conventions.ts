/**
 * The conventions besides C's, as their differences from it.
 *
 * @module
 */

import { f128, f32, f64, i32, i64, totalBits } from "../../core/dag/value_type.ts";
import type { Register } from "../../core/machine/register.ts";
import { alignUp } from "../../core/support/bits.ts";
import type { Convention, Situation, Variant, Variants } from "../../core/target/convention.ts";
import { ALL_KEYWORDS, releasing, saving } from "../kit/conventions.ts";
import { REGISTERS } from "./frame.ts";
import { CALLEE_SAVED, FRAME_POINTER, vRegisters, xRegisters } from "./registers.ts";

const same: Variant = () => ({});
const popping: Variant = () => ({ poppedBytes: (stackBytes) => alignUp(stackBytes, 16) });

const ALL_BUT_FRAME_POINTER = CALLEE_SAVED.filter((register) => register !== FRAME_POINTER);

/** GHC's abstract machine has its base, stack and heap pointers, six values and the stack's limit in x19 to x28. */
function ghc(released: readonly Register[]): Variant {
  return (base) => {
    const vectors = base.arguments.flatMap(({ types }) => types).filter(({ lanes }) => lanes > 0);
    return {
      ...releasing(base, REGISTERS, released),
      arguments: [
        { types: [i64], registers: xRegisters(19, 28) },
        { types: [f32], registers: vRegisters(8, 11) },
        { types: [f64, ...vectors.filter((type) => totalBits(type) === 64)], registers: vRegisters(12, 15) },
        { types: [f128, ...vectors], registers: vRegisters(4, 5) },
      ],
      widensTo: i64,
      ignoredKeywords: ALL_KEYWORDS,
      lacksVarargs: true,
    };
  };
}

/** Callees keep these registers too, and all 128 bits of those that are vector registers. */
function keeping(general: readonly Register[], vectors: readonly Register[] = []): Variant {
  return (base) => {
    const { clobbers, registers } = saving(base, REGISTERS, [...general, ...vectors]);
    return {
      clobbers,
      registers: { ...registers, savesWholeVectors: vectors.length > 0 },
      spareTailCallRegister: [8, i64],
      // Lazy binding keeps only what C's callees do, and the arguments.
      isLostInStubs: true,
    };
  };
}

function isNarrow({ type }: Situation): boolean {
  return type?.kind === "integer" && [1, 8, 16].includes(type.bits);
}

/** As with llc, narrow integers and all of a variadic function's arguments go by C's rules. */
const preserveNone: Variant = (base) => ({
  ...releasing(base, REGISTERS, ALL_BUT_FRAME_POINTER),
  arguments: [
    {
      types: [i32, i64],
      registers: [...xRegisters(20, 28), ...xRegisters(0, 7), ...xRegisters(10, 14), 9, 15],
      when: (part) => !part.isFull && !part.isVariadic && !isNarrow(part),
    },
    ...base.arguments,
  ],
  tailCallRegister: 8,
  spareTailCallRegister: [19, i64],
  isLostInStubs: true,
});

export const VARIANTS: Variants = {
  aarch64_vector_pcs: keeping([], vRegisters(8, 23)),
  ghccc: ghc(CALLEE_SAVED),
  tailcc: popping,
  tailcallopt: popping,
  swiftcc: same,
  swifttailcc: (base) => ({ ...popping(base), ...releasing(base, REGISTERS, [20, 22]) }),
  swifterror: (base) => releasing(base, REGISTERS, [21]),
  preserve_mostcc: keeping(xRegisters(9, 15)),
  preserve_allcc: keeping(xRegisters(9, 15), vRegisters(8, 31)),
  preserve_nonecc: preserveNone,
  cxx_fast_tlscc: same,
};

/** Our callers rely on no more than in C. */
const appleFastTls: Variant = (base) => ({
  registers: saving(base, REGISTERS, [8, ...xRegisters(10, 14), ...vRegisters(16, 31)]).registers,
  preserves: (results): ReturnType<NonNullable<Convention["preserves"]>> =>
    [
      ...xRegisters(1, 7).map((register) => ({ register, type: i64 })),
      ...vRegisters(0, 7).map((register) => ({ register, type: f64 })),
    ].filter(({ register }) => !results.includes(register)),
});

/** On Apple's systems x29 is always a frame pointer. */
export const APPLE_VARIANTS: Variants = {
  ...VARIANTS,
  ghccc: ghc(ALL_BUT_FRAME_POINTER),
  cxx_fast_tlscc: appleFastTls,
};
