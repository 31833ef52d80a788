/**
 * What both Arm architectures have: their condition codes, and the floats that an instruction can hold.
 *
 * @module
 */

import { Condition } from "../../core/dag/condition.ts";
import { lowMask } from "../../core/support/bits.ts";
import type { FloatRegister } from "../../core/target/processor_state.ts";

/** By their encodings. Flipping the lowest bit gives the opposite test of the flags. */
// deno-fmt-ignore
export enum Code { eq, ne, hs, lo, mi, pl, vs, vc, hi, ls, ge, lt, gt, le }

export function opposite(code: Code): Code {
  return code ^ 1;
}

/** What to test after `cmp` or `fcmp`. An unordered `fcmp` sets C and V; no one code means `fone` or `fueq`. */
export const CODE_FOR: Readonly<Partial<Record<Condition, Code>>> = {
  [Condition.eq]: Code.eq,
  [Condition.ne]: Code.ne,
  [Condition.ugt]: Code.hi,
  [Condition.uge]: Code.hs,
  [Condition.ult]: Code.lo,
  [Condition.ule]: Code.ls,
  [Condition.sgt]: Code.gt,
  [Condition.sge]: Code.ge,
  [Condition.slt]: Code.lt,
  [Condition.sle]: Code.le,
  [Condition.foeq]: Code.eq,
  [Condition.fogt]: Code.gt,
  [Condition.foge]: Code.ge,
  [Condition.folt]: Code.mi,
  [Condition.fole]: Code.ls,
  [Condition.ford]: Code.vc,
  [Condition.funo]: Code.vs,
  [Condition.fugt]: Code.hi,
  [Condition.fuge]: Code.pl,
  [Condition.fult]: Code.lt,
  [Condition.fule]: Code.le,
  [Condition.fune]: Code.ne,
};

/** The field of the floating-point control register that holds the rounding mode. */
export const FLOAT_ROUNDING: FloatRegister["rounding"] = { at: 22, bits: 2, codes: [3, 0, 1, 2] };

const N = 8;
const Z = 4;
const C = 2;
const V = 1;

/** For each code, flags under which it holds. */
export const FLAGS_SATISFYING: readonly number[] = [Z, 0, C, 0, N, 0, V, 0, C, 0, 0, N, 0, Z];

/** The number with these bits, if `fmov` can hold it: four bits of fraction and an exponent from -3 to 4. */
export function floatImmediate(pattern: bigint, bits: number): number | undefined {
  const fractionBits = bits === 16 ? 10 : bits === 32 ? 23 : 52;
  const exponentBits = bits - 1 - fractionBits;
  if ((pattern & lowMask(fractionBits - 4)) !== 0n) return undefined;
  const exponent = Number(pattern >> BigInt(fractionBits) & lowMask(exponentBits)) - (2 ** (exponentBits - 1) - 1);
  const sixteenths = 16 + Number(pattern >> BigInt(fractionBits - 4) & 15n);
  return exponent < -3 || exponent > 4 ? undefined : (pattern < 0n ? -sixteenths : sixteenths) / 16 * 2 ** exponent;
}
