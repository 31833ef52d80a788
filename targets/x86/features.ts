/**
 * The processors, their features, and those features that we refuse.
 *
 * @module
 */

import { i32, i64, type ValueType } from "../../core/dag/value_type.ts";
import { nextPowerOfTwo } from "../../core/support/bits.ts";
import { byName, cpuOf, type Extensions, type Features, featuresOf, type Request } from "../../core/target/features.ts";

export const REFUSED_FEATURES =
  /^(-(cmov|64bit(-mode)?)|\+(x32|(16|32)bit-mode|retpoline.*|lvi-.*|seses|harden-sls-.*|reserve-.*|tagged-globals))$/;

/** Stands for whatever a processor that we do not know may have. */
const UNKNOWN = "unknown-cpu";

// deno-fmt-ignore
const USED = [
  "ssse3", "sse4.1", "sse4.2", "avx", "avx2", "fma", "fma4", "f16c", "popcnt", "lzcnt", "bmi", "bmi2", "cx16", UNKNOWN,
  "avx512f", "avx512vl", "avx512bw", "avx512dq", "avx512cd", "avx512vbmi", "avx512vbmi2", "avx512vpopcntdq",
  "avx512bitalg", "avx512fp16",
] as const;

/** With the first, the vectorizers stop at 256 bits. With the second, no longer vector has a register. */
const WIDTH_LIMITS = ["prefer-256-bit", "no-512-bit"] as const;

/** Each of these takes registers away. */
const RESTRICTIONS = ["-sse", "-sse2", "-x87", "soft-float"] as const;

const ATTRIBUTES = ["noimplicitfloat", "noredzone", "use-soft-float"] as const;

/** Only i386 has these. The last stands for every relocation model but `pic`. */
type Of32BitMode = "32bit-mode" | "-cmov" | "-cx8" | "absolute";

/** Whether the subtarget has a feature. */
export type Has = (
  feature: (typeof USED | typeof RESTRICTIONS | typeof ATTRIBUTES | typeof WIDTH_LIMITS)[number] | Of32BitMode,
) => boolean;

/** The widest integer that has a register. */
export function wordOf(has: Has): ValueType {
  return has("32bit-mode") ? i32 : i64;
}

export const BASELINE: Has = () => false;

export function lacksSse(has: Has): boolean {
  return has("-sse2") || has("soft-float") || has("use-soft-float");
}

/** Soft floats leave the vector extensions on, but rule out their registers. */
export function having(features: Features): Has {
  const isOn: Has = (feature) => features.has(feature);
  return lacksSse(isOn) ? (feature) => isOn(feature) && !/^(s?sse|avx|fma|f16c)/.test(feature) : isOn;
}

const AVX512_OF_V4 = "avx512vl avx512bw avx512dq avx512cd";
const AVX512_OF_ICE_LAKE = `${AVX512_OF_V4} avx512vbmi avx512ifma avx512vnni avx512vbmi2 avx512vpopcntdq avx512bitalg`;

/** Features, and what each of them implies. */
const IMPLICATIONS: readonly (readonly [string, string])[] = [
  ["sse2", "sse"],
  ["sse3 aes pclmul sha gfni kl widekl", "sse2"],
  ["ssse3 sse4a", "sse3"],
  ["sse4.1", "ssse3"],
  ["sse4.2", "sse4.1"],
  ["avx", "sse4.2"],
  ["avx2 fma f16c sm3 vpclmulqdq", "avx"],
  ["vpclmulqdq", "pclmul"],
  ["vaes", "aes"],
  ["xsaveopt xsavec xsaves", "xsave"],
  ["fma4", "avx sse4a"],
  ["xop", "fma4"],
  ["vaes sha512 sm4 avxvnni avxvnniint8 avxvnniint16 avxifma avxneconvert", "avx2"],
  ["avx512f", "avx2 fma f16c"],
  ["avx512bw avx512cd avx512dq avx512vl avx512ifma avx512vnni avx512vpopcntdq avx512vp2intersect", "avx512f"],
  ["avx512vbmi avx512vbmi2 avx512bitalg avx512bf16 avx512fp16", "avx512bw"],
  ["avx10.1", `${AVX512_OF_ICE_LAKE} avx512bf16 avx512fp16`],
  ["avx10.2 avx10.1-256 avx10.1-512", "avx10.1"],
  ["avx10.2-256 avx10.2-512", "avx10.2"],
];

const V2 = "sse4.2 popcnt";
const V3 = "avx2 fma f16c popcnt lzcnt bmi bmi2";

/** Processors, and what they have of the features that matter here. */
const PROCESSORS: readonly (readonly [string, string])[] = [
  ["generic x86-64 k8 opteron athlon64 athlon-fx", ""],
  ["nocona k8-sse3 opteron-sse3 athlon64-sse3", "sse3"],
  ["amdfam10 barcelona", "sse4a popcnt lzcnt"],
  ["core2 bonnell atom", "ssse3"],
  ["btver1", "ssse3 popcnt lzcnt"],
  ["penryn", "sse4.1"],
  ["x86-64-v2 nehalem corei7 westmere silvermont slm goldmont goldmont-plus tremont", V2],
  ["sandybridge corei7-avx", "avx popcnt"],
  ["ivybridge core-avx-i", "f16c popcnt"],
  ["bdver1", "xop popcnt lzcnt"],
  ["btver2", "f16c popcnt lzcnt bmi"],
  ["bdver2 bdver3", "xop fma f16c popcnt lzcnt bmi"],
  ["x86-64-v3 haswell core-avx2 broadwell skylake alderlake raptorlake meteorlake gracemont arrowlake arrowlake-s", V3],
  ["lunarlake pantherlake wildcatlake sierraforest grandridge clearwaterforest bdver4 znver1 znver2 znver3", V3],
  ["x86-64-v4 skylake-avx512 skx cascadelake cooperlake cannonlake icelake-client icelake-server", `${V3} avx512f`],
  ["rocketlake tigerlake sapphirerapids emeraldrapids graniterapids graniterapids-d diamondrapids", `${V3} avx512f`],
  ["novalake knl knm znver4 znver5", `${V3} avx512f`],
];

const SINCE_ARROW_LAKE =
  "arrowlake arrowlake-s lunarlake pantherlake wildcatlake sierraforest grandridge clearwaterforest";
const HYBRID = `alderlake raptorlake meteorlake gracemont ${SINCE_ARROW_LAKE}`;
const SINCE_SAPPHIRE_RAPIDS = "sapphirerapids emeraldrapids graniterapids graniterapids-d diamondrapids novalake";
const SINCE_ICE_LAKE = `icelake-client icelake-server rocketlake tigerlake ${SINCE_SAPPHIRE_RAPIDS} ${HYBRID}`;
const SKYLAKE_SERVERS = "skylake-avx512 skx cascadelake cooperlake";
const SINCE_ZEN_3 = "znver3 znver4 znver5";
const WITH_SHA = `cannonlake goldmont goldmont-plus tremont znver1 znver2 ${SINCE_ZEN_3} ${SINCE_ICE_LAKE}`;
const SINCE_SKYLAKE = `skylake ${SKYLAKE_SERVERS} ${WITH_SHA}`;
const SINCE_BROADWELL = `broadwell knl knm ${SINCE_SKYLAKE}`;
const SINCE_IVY_BRIDGE = `ivybridge core-avx-i haswell core-avx2 bdver4 ${SINCE_BROADWELL}`;

/** The features that only intrinsics use, after the processors that have them. */
const FOR_INTRINSICS: readonly (readonly [string, string])[] = [
  ["westmere sandybridge corei7-avx", "pclmul"],
  ["silvermont slm", "pclmul rdrnd"],
  [SINCE_IVY_BRIDGE, "pclmul rdrnd fsgsbase"],
  [`btver2 bdver1 bdver2 bdver3 bdver4 knl knm ${SINCE_SKYLAKE}`, "aes pclmul"],
  ["bdver3", "fsgsbase"],
  [SINCE_BROADWELL, "rdseed"],
  [SINCE_SKYLAKE, "clflushopt"],
  [WITH_SHA, "sha"],
  [`goldmont-plus tremont znver2 ${SINCE_ZEN_3} ${SINCE_ICE_LAKE}`, "rdpid"],
  [`${SINCE_ZEN_3} ${SINCE_ICE_LAKE}`, "vaes vpclmulqdq"],
  [
    `icelake-server tigerlake tremont znver2 ${SINCE_ZEN_3} ${SKYLAKE_SERVERS} ${SINCE_SAPPHIRE_RAPIDS} ${HYBRID}`,
    "clwb",
  ],
  [`tremont ${HYBRID}`, "gfni"],
  [`${HYBRID} ${SINCE_SAPPHIRE_RAPIDS} znver5`, "avxvnni"],
  [`${SINCE_ARROW_LAKE} diamondrapids novalake`, "avxifma"],
  [`${HYBRID} ${SINCE_SAPPHIRE_RAPIDS}`, "waitpkg serialize ptwrite"],
  [`${HYBRID} ${SINCE_SAPPHIRE_RAPIDS} tigerlake znver5`, "movdiri movdir64b"],
  [`${SINCE_ARROW_LAKE} ${SINCE_SAPPHIRE_RAPIDS}`, "uintr"],
  [SINCE_SAPPHIRE_RAPIDS, "cldemote tsxldtrk wbnoinvd"],
  [`${SINCE_IVY_BRIDGE} sandybridge corei7-avx btver2 bdver3`, "xsaveopt"],
  [SINCE_SKYLAKE, "xsavec xsaves"],
  [`haswell core-avx2 broadwell skylake ${SKYLAKE_SERVERS} cannonlake ${SINCE_ICE_LAKE} ${SINCE_ZEN_3}`, "invpcid"],
  ["btver1 btver2", "sse4a"],
  ["bdver1 bdver2 bdver3 bdver4", "lwp"],
  ["bdver2 bdver3", "tbm"],
  ["bdver4", "xop tbm mwaitx"],
  [`znver1 znver2 ${SINCE_ZEN_3}`, "sse4a clzero mwaitx"],
  [`znver2 ${SINCE_ZEN_3}`, "rdpru wbnoinvd"],
];

const SERVERS_SINCE_ICE_LAKE = `icelake-client icelake-server rocketlake tigerlake ${SINCE_SAPPHIRE_RAPIDS}`;
const PREFERRING_256_BITS = `x86-64-v4 ${SKYLAKE_SERVERS} cannonlake ${SERVERS_SINCE_ICE_LAKE}`.split(" ");

/** The parts of AVX-512 beyond its foundation, after the processors that have them. */
const AVX512_PARTS: readonly (readonly [string, string])[] = [
  ["knl knm", "avx512cd"],
  ["knm", "avx512vpopcntdq"],
  [`x86-64-v4 ${SKYLAKE_SERVERS} cannonlake`, AVX512_OF_V4],
  ["cascadelake cooperlake", "avx512vnni"],
  ["cannonlake", "avx512vbmi avx512ifma"],
  [`${SERVERS_SINCE_ICE_LAKE} znver4 znver5`, `${AVX512_OF_ICE_LAKE} gfni`],
  [`cooperlake ${SINCE_SAPPHIRE_RAPIDS} znver4 znver5`, "avx512bf16"],
  [SINCE_SAPPHIRE_RAPIDS, "avx512fp16"],
  ["tigerlake znver5", "avx512vp2intersect"],
];

/** As llc decides it, since that changes how a 512-bit vector is passed. */
function widthLimits(enabled: Features, request: Request): readonly string[] {
  if (!enabled.has("avx512f")) return [];
  const attribute = (name: string): string | undefined => request.function?.signature.attributes.get(name);
  const isTunedNarrow = enabled.has("prefer-256-bit") || enabled.has("prefer-128-bit") ||
    PREFERRING_256_BITS.includes(attribute("tune-cpu") || cpuOf(request)) &&
      !featuresOf(request).includes("-prefer-256-bit");
  const preferred = Number(attribute("prefer-vector-width")) || (isTunedNarrow ? 256 : 512);
  if (preferred >= 512) return [];
  const isNeeded = !enabled.has("avx512vl") || attribute("no_caller_saved_registers") !== undefined ||
    !(Number(attribute("min-legal-vector-width")) <= 256);
  return isNeeded ? ["prefer-256-bit"] : WIDTH_LIMITS;
}

export function processors(): Omit<Extensions, "extend"> {
  // All but the first row have `cmpxchg16b`.
  const rows = PROCESSORS.map(([names, list], row) => [names, row === 0 ? list : `${list} cx16`] as const);
  const known = byName([...rows, ...FOR_INTRINSICS, ...AVX512_PARTS]);
  return {
    implies: byName(IMPLICATIONS),
    ofCpu: (cpu) => ["sse2", "x87", ...known.get(cpu) ?? [UNKNOWN]],
    used: [...USED, ...RESTRICTIONS],
    attributes: ATTRIBUTES,
    derived: widthLimits,
  };
}

export function obstacleToPassing({ lanes, bits: laneBits }: ValueType, has: Has): string | undefined {
  const bits = lanes * Math.max(8, nextPowerOfTwo(laneBits));
  if (bits <= 128) return undefined;
  const isUnsure = has(UNKNOWN) && (bits > 256 || !has("avx"));
  return isUnsure ? "the processor is unknown, and may have AVX" : undefined;
}
