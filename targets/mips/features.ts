/**
 * The processors and features. All code is for MIPS32 release 2, so whatever lacks that is refused.
 *
 * @module
 */

import type { Extensions, Module, ProcessorNames } from "../kit/mod.ts";

/** Release 6 drops instructions that we use, and the 64-bit processors have other ABIs. */
export const REFUSED_PROCESSORS = /^(mips[1-5]|mips32|mips32r6|mips64.*|octeon\+?|i6[45]00)$/;

export const REFUSED_FEATURES = new RegExp(
  "^(-mips([12]|32|32r2)|\\+(" +
    "mips[345]|mips32r6|mips64.*|cnmipsp?|i6[45]00|gp64|ptr64|micromips|mips16|" +
    "fp64|msa|single-float|xgot|long-calls|use-indirect-jump-hazard))$",
);

export const PROCESSOR_NAMES: ProcessorNames = {
  processors: `generic i6400 i6500 mips1 mips2 mips3 mips32 mips32r2 mips32r3 mips32r5 mips32r6 mips4 mips5 mips64
    mips64r2 mips64r3 mips64r5 mips64r6 octeon octeon+ p5600`,
  features: `abs2008 cnmips cnmipsp crc dsp dspr2 dspr3 eva fp64 fpxx ginv gp64 i6400 i6500 long-calls micromips mips1
    mips16 mips2 mips3 mips32 mips32r2 mips32r3 mips32r5 mips32r6 mips3_32 mips3_32r2 mips3d mips4 mips4_32 mips4_32r2
    mips5 mips5_32r2 mips64 mips64r2 mips64r3 mips64r5 mips64r6 msa mt nan2008 noabicalls nomadd4 nooddspreg p5600 ptr64
    single-float soft-float strict-align sym32 use-compact-branches use-indirect-jump-hazard use-tcc-in-div vfpu virt
    xgot`,
};

/** An object's header states these for all of its functions. */
const OF_OBJECTS = ["soft-float", "nooddspreg", "nan2008", "noabicalls"];

const shared = new WeakMap<Module, readonly string[]>();

function ofModule(module: Module): readonly string[] {
  if (!shared.has(module)) {
    const lists = new Set(
      module.globals.flatMap((global) =>
        global.kind === "function" && !global.isDeclaration ? [global.signature.attributes] : []
      ),
    );
    const asked = [...lists].flatMap((attributes) => [
      ...attributes.get("target-features")?.split(",") ?? [],
      attributes.get("use-soft-float") === "true" ? "+soft-float" : "",
    ]);
    shared.set(module, OF_OBJECTS.map((name) => `+${name}`).filter((change) => asked.includes(change)));
  }
  return shared.get(module)!;
}

/** The feature `absolute` stands for the relocation models under which code lies at a known address. */
export const PROCESSORS: Omit<Extensions, "extend"> = {
  implies: new Map(),
  ofCpu: () => [],
  ofModule,
  derived: (_, { options: { relocationModel = "pic", floatAbi } }) => [
    ...relocationModel === "pic" ? [] : ["absolute"],
    ...floatAbi === "soft" ? ["soft-float"] : [],
  ],
  used: OF_OBJECTS,
};
