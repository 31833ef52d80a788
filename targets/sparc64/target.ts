/**
 * SPARC V9: 64 bits, big-endian, on ELF. The base record is for position-independent code.
 *
 * @module
 */

import {
  actions,
  type AddressModels,
  ASSEMBLY,
  builtFromFeatures,
  f128,
  f32,
  f64,
  type Features,
  fencingAccesses,
  i32,
  i64,
  type Legality,
  legalWhereMatched,
  type NativeTarget,
  OBJECT,
  omittingSignalFences,
  onDemand,
  Op,
  type PatternSet,
  splittingMisaligned,
  type SystemDifferences,
  type Target,
  withAbi,
} from "../kit/mod.ts";
import { abi } from "./abi.ts";
import { absolute44, absolute64, type Reach, throughGot } from "./addresses.ts";
import { BRANCHING, fillDelaySlots, predictBranches } from "./branching.ts";
import { foldIntoRestore } from "./exits.ts";
import { PROCESSOR_NAMES, PROCESSORS, REFUSED_FEATURES, REFUSED_PROCESSORS } from "./features.ts";
import { windowedFrame } from "./frame.ts";
import { inlineAssembly } from "./inline_assembly.ts";
import { comparisonActions, controlSelection } from "./patterns/control.ts";
import { floatPatterns } from "./patterns/float.ts";
import { integerPatterns, populationCounts } from "./patterns/integer.ts";
import { addressFragment, memoryPatterns } from "./patterns/memory.ts";
import { DOUBLE, dwarfNumber, GENERAL, REGISTERS, SINGLE } from "./registers.ts";
import { FORMAT, SYNTAX } from "./syntax.ts";

export const C_ABI = onDemand(() => import("./c_abi.ts"), "rare");
export const ENCODER = onDemand(() => import("./encoding/encoding.ts"));
export const STATE = onDemand(() => import("./state.ts"), "rare");

function legalityFor(selection: PatternSet): Legality {
  const classes = new Map([[i32, GENERAL], [i64, GENERAL], [f32, SINGLE], [f64, DOUBLE]]);
  const types = [...classes.keys()];
  return {
    classes,
    actions: [
      actions({ promoteTo: i64 }, [Op.sdiv, Op.udiv], [i32]),
      ...legalWhereMatched(selection),
      ...comparisonActions(),
      omittingSignalFences(),
      fencingAccesses(types, "a store with a later load"),
      splittingMisaligned(types),
    ],
    symbolAccesses: { reach: 4096, local: "always" },
    runtimeIntegerBits: 128,
    longDouble: f128,
    needsAlignment: true,
  };
}

function partsFor(features: Features): Pick<NativeTarget, "selection" | "legality" | "machine"> {
  const reach = reachFor(features);
  const frame = windowedFrame();
  const control = controlSelection(reach);
  const selection = {
    patterns: [
      ...integerPatterns(),
      ...features.has("popc") ? populationCounts() : [],
      ...memoryPatterns(reach),
      ...floatPatterns(reach),
      ...control.patterns,
      ...frame.patterns,
    ],
    fragments: { ...control.fragments, address: addressFragment() },
  };
  return {
    selection,
    legality: legalityFor(selection),
    machine: {
      registers: REGISTERS,
      frame: frame.lowering,
      branching: BRANCHING,
      peephole: foldIntoRestore,
      afterPlacing: predictBranches,
      fillDelaySlots,
      syntax: SYNTAX,
      dwarfNumber,
      encoding: () => ENCODER.get().ENCODING,
    },
  };
}

function reachFor(features: Features): Reach {
  if (!features.has("absolute")) return throughGot();
  return features.has("large-model") ? absolute64() : absolute44();
}

const unchanged = (): Partial<Target> => ({});

/** The features say all that a model changes. The GOT reaches anything, so it serves for each. */
const ADDRESS_MODELS: AddressModels = {
  amendmentFor: ({ codeModel }) => codeModel === "kernel" ? undefined : unchanged,
};

let built: NativeTarget | undefined;

export function sparc64(): NativeTarget {
  return built ??= builtFromFeatures(PROCESSORS, (features): NativeTarget => ({
    name: "sparc64",
    dataLayout: "E-m:e-i64:64-i128:128-n32:64-S128",
    names: PROCESSOR_NAMES,
    refusedFeatures: REFUSED_FEATURES,
    refusedProcessors: REFUSED_PROCESSORS,
    addressModels: () => ADDRESS_MODELS,
    ...partsFor(features),
    abi: { ...abi(), c: () => C_ABI.get().SCD },
    inlineAssembly: inlineAssembly(),
    state: () => STATE.get().STATE,
    backEnds: { asm: ASSEMBLY, obj: OBJECT },
    format: FORMAT,
  }));
}

/** Only glibc keeps the stack protector's secret beside the thread pointer. */
const withGlobalGuard = withAbi({ loadStackGuard: undefined });

export const SPARC64_SYSTEMS: SystemDifferences = { none: withGlobalGuard, other: withGlobalGuard };
