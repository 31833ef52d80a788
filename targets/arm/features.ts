/**
 * The processors and features that we refuse, and what the others bring.
 *
 * @module
 */

import { byName, enabledFeatures, type Extensions, type Features } from "../../core/target/features.ts";
import type { FloatAbi } from "../../core/target/triple.ts";
import { NAMED_FEATURES } from "./directives.ts";
import type { Subtarget } from "./subtarget.ts";

/** Those before ARMv7, those with only the 16-bit Thumb, those with MVE, and Cortex-Rs that may lack doubles. */
const UNFIT =
  "arm\\d.* strongarm.* mpcore.* xscale iwmmxt ep9312 cortex-m([01]|0plus|23|52|55|85) sc000 star-mc3 cortex-r(4|52.*)";
/** The microcontrollers that never have a float unit. */
const WITHOUT_FLOATS = "cortex-m3 sc300";

function anyOf(names: string): string {
  return `(${names.replace(/\s+/g, "|")})`;
}

export function refusedProcessors(isHardFloat: boolean): RegExp {
  return new RegExp(`^${anyOf(isHardFloat ? `${UNFIT} ${WITHOUT_FLOATS}` : UNFIT)}$`);
}

/** The features that ask for other code. */
const UNMET = `execute-only long-calls no-movt reserve-.* harden-sls-.* aapcs-frame-chain.* big-endian-instructions
  read-tp-tpidr(prw|urw) armv[2-6].* armv8-m.base armv8.1-m.main mve mve.fp`;

export function refusedFeatures({ isHardFloat, isThumb, isMicrocontroller }: Subtarget): RegExp {
  const needed = [
    "db v[4-7](t|te|k|t2|m|clrex)?",
    isMicrocontroller ? "thumb-mode" : "aclass dsp",
    ...isThumb ? ["thumb2"] : [],
    ...isHardFloat ? ["fpregs vfp2sp vfp3d16sp"] : [],
    ...isHardFloat && !isMicrocontroller ? ["fp64 fpregs64 vfp2 vfp3d16"] : [],
  ];
  const unmet = [UNMET, ...isThumb ? [] : ["noarm"], ...isHardFloat ? ["soft-float"] : []];
  return new RegExp(`^(-${anyOf(needed.join(" "))}|\\+${anyOf(unmet.join(" "))})$`);
}

/** The least float unit that the code can use. */
export const FLOAT_UNIT = "vfp3d16";
/** The least float unit that a microcontroller's code can use. */
export const SINGLE_UNIT = "vfp3d16sp";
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
  ["armv7ve armv8-a virtualization", "hwdiv hwdiv-arm"],
  ["armv7-r", "hwdiv"],
  ["armv7-m armv7e-m armv8-m.main", "mclass hwdiv"],
  ["armv7e-m", "dsp"],
  ["armv8-m.main", "v8m.main"],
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
  ["vfp4d16sp", `fp16 ${SINGLE_UNIT}`],
  ["neon", "vfp3"],
  ["vfp3", `${FLOAT_UNIT} d32`],
  [FLOAT_UNIT, `fp64 fpregs64 vfp2 ${SINGLE_UNIT}`],
  [SINGLE_UNIT, "fpregs vfp2sp"],
]);

/** As for llc, no ARMv7 processor is taken to have NEON. */
const PROCESSORS = byName([
  ["cortex-m3 sc300", "armv7-m"],
  ["cortex-m4", "armv7e-m vfp4d16sp"],
  ["cortex-m7", "armv7e-m fp-armv8d16"],
  ["cortex-m33 cortex-m35p star-mc1", "armv8-m.main dsp fp-armv8d16sp"],
  ["cortex-r7 cortex-r8", "fp16"],
  ["cortex-r5 cortex-r7 cortex-r8 cortex-a7 cortex-a12 cortex-a15 cortex-a17 krait swift", "hwdiv hwdiv-arm"],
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

const USED = [
  ...NAMED_FEATURES,
  "bf16",
  "strict-align",
  "thumb-mode",
  "hwdiv",
  "hwdiv-arm",
  "fp64",
  FLOAT_UNIT,
  SINGLE_UNIT,
];
/** Those of them that a triple can bring, and that its base record then has. */
const OF_TRIPLES = ["thumb-mode", "mclass", "v8m.main", "dsp", "hwdiv", "hwdiv-arm"];

const MICROCONTROLLERS: Readonly<Record<string, string>> = {
  "7m": "armv7-m",
  "7em": "armv7e-m",
  "8m.main": "armv8-m.main",
};

/** The feature for a triple's architecture, if that is not ARMv7-A. */
function versionOf(architecture: string): string | undefined {
  const version = architecture.replace(/^(arm|thumb)v?/, "");
  if (version === "7ve") return "armv7ve";
  const [number] = /^[89](\.\d)?/.exec(version) ?? [];
  return MICROCONTROLLERS[version] ?? (number && `armv${number}-a`);
}

/** How features follow from a triple and a processor. */
export interface Processors extends Omit<Extensions, "extend"> {
  /** The features that are on, given those of `used` that a subtarget is made for. */
  readonly resolve: (used: Features) => Features;
}

/** The triple's architecture counts where no processor is named. `softfp` assumes a float unit, but in a microcontroller. */
export function processorsFor(architecture: string, floatAbi: FloatAbi): Processors {
  const version = versionOf(architecture);
  function ofCpu(cpu: string): string[] {
    const own = PROCESSORS.get(cpu) ?? (version ? [version] : []);
    const isUnitAssumed = floatAbi === "softfp" && !Object.values(MICROCONTROLLERS).includes(own[0]);
    return [...own, ...architecture.startsWith("thumb") ? ["thumb-mode"] : [], ...isUnitAssumed ? [FLOAT_UNIT] : []];
  }

  const generic = enabledFeatures({ implies: IMPLIES, ofCpu }, "generic", []);
  const assumed = OF_TRIPLES.filter((name) => generic.has(name));
  const isHardFloat = floatAbi === "hard";
  return {
    implies: IMPLIES,
    ofCpu,
    used: [...USED.map((name) => assumed.includes(name) ? `-${name}` : name), ...isHardFloat ? [] : ["soft-float"]],
    attributes: ["strictfp", "probe-stack", ...isHardFloat ? [] : ["use-soft-float"]],
    resolve: (used) => new Set([...assumed.filter((name) => !used.has(`-${name}`)), ...used]),
  };
}
