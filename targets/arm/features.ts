/**
 * The processors and features that we refuse, and those that bring a float unit.
 *
 * @module
 */

import { byName, type Extensions } from "../../core/target/features.ts";

/** Those before ARMv7, those that run only Thumb code, and those without double precision. */
export const REFUSED_PROCESSORS =
  /^(arm\d.*|strongarm.*|mpcore.*|xscale|iwmmxt|ep9312|cortex-m.*|sc\d+|star-mc.*|cortex-r(4|52.*))$/;

/** The features that all code needs. */
const NEEDED = "aclass dsp db v[4-7](t|te|k|t2|m|clrex)?";
/** The features that the hard-float ABI needs. */
const FLOATS = "fp64 fpregs(64)? vfp2(sp)? vfp3d16(sp)?";
/** The features that ask for other code. */
const UNMET = `execute-only long-calls no-movt noarm mclass reserve-.* harden-sls-.*
  aapcs-frame-chain.* big-endian-instructions read-tp-tpidr(prw|urw) armv[2-6].* armv\\d.*-m.*`;

export function refusedFeatures(isHardFloat: boolean): RegExp {
  const [needed, unmet] = isHardFloat ? [`${NEEDED} ${FLOATS}`, `${UNMET} soft-float`] : [NEEDED, UNMET];
  return new RegExp(`^(-(${needed})|\\+(${unmet}))$`.replace(/\s+/g, "|"));
}

/** The least float unit that the code can use. */
export const FLOAT_UNIT = "vfp3d16";
/** The least float unit that fuses a multiplication with an addition. */
export const FUSING_UNIT = "vfp4d16";

const IMPLIES = byName([
  ["vfp4 fp-armv8 fp-armv8d16", FUSING_UNIT],
  [FUSING_UNIT, `${FLOAT_UNIT} vfp4d16sp fp16`],
  ["vfp3 neon", FLOAT_UNIT],
  [FLOAT_UNIT, "fp64 fpregs fpregs64 vfp2 vfp2sp vfp3d16sp"],
]);

function unitsOf(cpu: string): string[] {
  if (/^cortex-a[89]$/.test(cpu)) return [FLOAT_UNIT];
  return /^(cortex-[ax]|neoverse|exynos|krait|kryo|swift|cyclone)/.test(cpu) ? [FUSING_UNIT] : [];
}

/** Under the hard-float ABI, every function has the float unit. */
export const WITH_HARD_FLOATS: Omit<Extensions, "extend"> = {
  implies: IMPLIES,
  ofCpu: unitsOf,
  used: [FUSING_UNIT, "strict-align"],
};

/** Which functions may use the float unit under the soft-float ABI. If it `isAssumed`, features can only turn it off. */
export function floatUnits(isAssumed: boolean): Omit<Extensions, "extend"> {
  return {
    implies: IMPLIES,
    ofCpu: (cpu) => isAssumed ? [FLOAT_UNIT, ...unitsOf(cpu)] : unitsOf(cpu),
    used: [FLOAT_UNIT, FUSING_UNIT, "soft-float", "strict-align"],
    attributes: ["use-soft-float"],
  };
}
