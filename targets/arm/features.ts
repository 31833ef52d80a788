/**
 * The processors and features that we refuse, and what the others bring.
 *
 * @module
 */

import { byName, type Extensions } from "../../core/target/features.ts";
import { NAMED_FEATURES } from "./directives.ts";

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

/** The versions from ARMv8.1 on, each of which has all of the one before. */
const VERSIONS = ["8.1", "8.2", "8.3", "8.4", "8.5", "8.6", "8.7", "8.8", "8.9"];
/** ARMv9 has all of ARMv8.5, and so on. */
const NINES = ["9", "9.1", "9.2", "9.3", "9.4", "9.5", "9.6", "9.7"];

const IMPLIES = byName([
  ...[...VERSIONS, ...NINES].map((version) => [`armv${version}-a`, `armv8-a v${version}a`] as const),
  ...VERSIONS.map((version, i) => [`v${version}a`, i === 0 ? "v8" : `v${VERSIONS[i - 1]}a`] as const),
  ...NINES.map((version, i) => [`v${version}a`, `v${VERSIONS[i + 4] ?? VERSIONS.at(-1)}a`] as const),
  ["armv8-a", "v8 fp-armv8 neon crypto crc"],
  ["v8.4a", "dotprod"],
  ["v8.6a", "bf16 i8mm"],
  ["crypto", "aes sha2"],
  ["armv7ve aes sha2 dotprod bf16 i8mm", "neon"],
  ["fp16fml", "fullfp16"],
  ["fullfp16", "fp-armv8d16sp"],
  ["fp-armv8", "fp-armv8d16 vfp4"],
  ["fp-armv8d16", `${FUSING_UNIT} fp-armv8d16sp`],
  ["fp-armv8d16sp", "vfp4d16sp"],
  ["vfp4", `${FUSING_UNIT} vfp3`],
  [FUSING_UNIT, `${FLOAT_UNIT} vfp4d16sp`],
  ["vfp4d16sp", "fp16"],
  ["neon", "vfp3"],
  ["vfp3", `${FLOAT_UNIT} d32`],
  [FLOAT_UNIT, "fp64 fpregs fpregs64 vfp2 vfp2sp vfp3d16sp"],
]);

/** As for llc, no ARMv7 processor is taken to have NEON. */
const PROCESSORS = byName([
  ["cortex-r7 cortex-r8", "fp16"],
  ["cortex-a8", "vfp3"],
  ["cortex-a9", "vfp3 fp16"],
  ["cortex-a5 cortex-a7 cortex-a12 cortex-a15 cortex-a17 krait swift", "vfp4"],
  ["cortex-a32 cortex-a35 cortex-a53 cortex-a57 cortex-a72 cortex-a73 cyclone exynos-m3 kryo", "armv8-a"],
  ["cortex-a55 cortex-a75 neoverse-n1", "armv8.2-a dotprod"],
  ["cortex-a76 cortex-a76ae cortex-a77 cortex-a78 cortex-a78ae cortex-a78c", "armv8.2-a dotprod fullfp16"],
  ["cortex-x1 cortex-x1c exynos-m4 exynos-m5", "armv8.2-a dotprod fullfp16"],
  ["neoverse-v1", "armv8.4-a fullfp16 bf16 i8mm"],
  ["cortex-a510 cortex-a710 neoverse-n2", "armv9-a fp16fml bf16 i8mm"],
]);

function unitsOf(cpu: string): readonly string[] {
  return PROCESSORS.get(cpu) ?? [];
}

const USED = [...NAMED_FEATURES, "bf16", "strict-align"];

/** The feature for a triple's architecture, if that is past ARMv7-A. */
export function versionOf(architecture = ""): string | undefined {
  return architecture === "armv7ve" ? architecture : /^armv[89](\.\d)?/.exec(architecture)?.[0].concat("-a");
}

/** The triple's architecture counts where no processor is named. */
export function withVersion(processors: Omit<Extensions, "extend">, version: string | undefined): typeof processors {
  if (version === undefined) return processors;
  return { ...processors, ofCpu: (cpu) => [...processors.ofCpu(cpu), ...cpu === "generic" ? [version] : []] };
}

/** Under the hard-float ABI, every function has the float unit. */
export const WITH_HARD_FLOATS: Omit<Extensions, "extend"> = {
  implies: IMPLIES,
  ofCpu: unitsOf,
  used: USED,
  attributes: ["strictfp"],
};

/** Which functions may use the float unit under the soft-float ABI. If it `isAssumed`, features can only turn it off. */
export function floatUnits(isAssumed: boolean): Omit<Extensions, "extend"> {
  return {
    implies: IMPLIES,
    ofCpu: (cpu) => isAssumed ? [FLOAT_UNIT, ...unitsOf(cpu)] : unitsOf(cpu),
    used: [...USED, FLOAT_UNIT, "soft-float"],
    attributes: ["strictfp", "use-soft-float"],
  };
}
