/**
 * The processors that run only 32-bit code, and what 32-bit mode refuses. As with llc, the default has neither SSE nor
 * conditional moves.
 *
 * @module
 */

import { byName, enabledFeatures, type Extensions, type Features } from "../../../core/target/features.ts";
import { type Has, having as havingInLongMode, processors as longModeProcessors } from "../features.ts";
import { PROCESSOR_NAMES } from "../processor_names.ts";

export const REFUSED_FEATURES =
  /^(-32bit-mode|\+(x32|(16|64)bit-mode|avx(512|10).*|retpoline.*|lvi-.*|seses|harden-sls-.*|reserve-.*|tagged-globals))$/;

const PROCESSORS: readonly (readonly [string, string])[] = [
  ["i486 winchip-c6 winchip2 c3", "x87"],
  ["generic i586 pentium pentium-mmx pentium_mmx k6 k6-2 k6-3 geode", "x87 cx8"],
  ["lakemont", "cx8"],
  ["i686 pentiumpro pentium_pro pentium2 pentium_ii athlon athlon-tbird", "x87 cx8 cmov"],
  ["pentium3 pentium3m pentium_iii pentium_iii_no_xmm_regs c3-2 athlon-4 athlon-xp athlon-mp", "x87 cx8 cmov sse"],
  ["pentium-m pentium_m pentium4 pentium4m pentium_4", "x87 cx8 cmov sse2"],
  ["yonah prescott pentium_4_sse3", "x87 cx8 cmov sse3"],
];

function processorNames(): string[] {
  return PROCESSOR_NAMES.processors.split(/\s+/);
}

export function processors(): Omit<Extensions, "extend"> {
  const shared = longModeProcessors();
  const own = byName(PROCESSORS);
  const names = new Set(processorNames());
  return {
    ...shared,
    ofCpu: (cpu) => own.get(cpu) ?? (names.has(cpu) ? [...shared.ofCpu(cpu), "cx8", "cmov"] : own.get("generic")!),
    used: [...shared.used.filter((feature) => !/^(avx512|cx16)/.test(feature)), "-cmov", "-cx8"],
    attributes: shared.attributes!.filter((name) => name !== "noredzone"),
    derived: (_, { options }) => (options.relocationModel ?? "pic") === "pic" ? [] : ["absolute"],
  };
}

/** The first 80386 has no atomic instructions but `xchg`, and AVX-512 passes vectors in ways of its own. */
export function refusedProcessors(extensions: Omit<Extensions, "extend">): RegExp {
  const withAvx512 = processorNames().filter((cpu) => enabledFeatures(extensions, cpu, []).has("avx512f"));
  return new RegExp(`^(i386|${withAvx512.join("|")}|skylake_avx512|mic_avx512|(icelake|graniterapids)_.*)$`);
}

/** Every processor with SSE has conditional moves. */
export function having(features: Features): Has {
  const has = havingInLongMode(features);
  return (feature) => feature === "32bit-mode" || has(feature) && (feature !== "-cmov" || has("-sse"));
}

/** Whether floats are integers to the convention, and the runtime computes with them. */
export function hasSoftFloats(has: Has): boolean {
  return has("soft-float") || has("use-soft-float") || has("-x87") && has("-sse2");
}
