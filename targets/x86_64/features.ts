/**
 * The features that would change the ABI, or that demand something of the code.
 *
 * @module
 */

import { cpuOf, featuresOf } from "../../core/features.ts";
import type { Lowering } from "../../core/target.ts";
import { totalBits, type ValueType } from "../../core/value_type.ts";

export const REFUSED_FEATURES =
  /^(-(sse2?|x87|64bit-mode)|\+(soft-float|(16|32)bit-mode|retpoline.*|lvi-.*|seses|harden-sls-.*|reserve-.*|tagged-globals))$/;

/** Any other processor may have AVX. */
const CPUS_WITHOUT_AVX =
  /^(generic|x86-64(-v2)?|nocona|core2|penryn|nehalem|corei7|westmere|bonnell|atom|silvermont|slm|goldmont(-plus)?|tremont|(k8|opteron|athlon64)(-sse3)?|amdfam10|barcelona|btver1)$/;
const IMPLIES_AVX = /^\+(avx.*|fma4?|f16c|xop|vaes|vpclmulqdq|sha512|sm[34])$/;

function hasAvx(lowering: Lowering): boolean {
  const last = featuresOf(lowering).findLast((feature) => feature === "-avx" || IMPLIES_AVX.test(feature));
  return last ? last !== "-avx" : !CPUS_WITHOUT_AVX.test(cpuOf(lowering));
}

export function obstacleToPassing(type: ValueType, lowering: Lowering): string | undefined {
  const isWide = totalBits(type) > 128 || type.lanes > 16;
  return isWide && hasAvx(lowering) ? "with AVX it belongs in registers that are not supported" : undefined;
}
