/**
 * 32-bit ARM: ARMv7-A in ARM state, on ELF. The hard-float ABI needs VFPv3-D16, and the soft one uses it if it is there.
 * NEON is a part that is loaded on demand.
 *
 * @module
 */

import { block, form } from "../../core/machine/form.ts";
import { onDemand } from "../../core/support/on_demand.ts";
import { builtFromFeatures, type Features } from "../../core/target/features.ts";
import type { NativeTarget } from "../../core/target/target.ts";
import type { FloatAbi, Triple } from "../../core/target/triple.ts";
import { ASSEMBLY } from "../../passes/native.ts";
import { contractProducts } from "../kit/contract.ts";
import { flipping } from "../kit/syntax.ts";
import { abi, type AbiVariant } from "./abi.ts";
import { directivesFor } from "./directives.ts";
import {
  FLOAT_UNIT,
  floatUnits,
  FUSING_UNIT,
  REFUSED_PROCESSORS,
  refusedFeatures,
  versionOf,
  WITH_HARD_FLOATS,
  withVersion,
} from "./features.ts";
import { formatFor } from "./format.ts";
import { FRAME, stackStepOf } from "./frame.ts";
import { HARDENING } from "./hardening.ts";
import { inlineAssembly } from "./inline_assembly.ts";
import { legality } from "./legality.ts";
import { REACH } from "./patterns/control.ts";
import { peephole } from "./peephole.ts";
import { PROCESSOR_NAMES } from "./processor_names.ts";
import { dwarfNumber, REGISTERS } from "./registers.ts";
import { selection } from "./selection.ts";
import { syntaxWith } from "./syntax.ts";

export const STATE = onDemand(() => import("./state.ts"), "rare");
export const CODE_MODELS = onDemand(() => import("./code_models.ts"), "rare");
export const INTRINSIC_TABLE = onDemand(() => import("./intrinsics/table.ts"), "rare");
export const NEON = onDemand(() => import("./neon/neon.ts"), "rare");

function build(variant: AbiVariant, features: Features): NativeTarget {
  const scalar = buildScalar(variant, features);
  return variant.hasFloatUnit && features.has("neon") ? NEON.get().withNeon(scalar, features) : scalar;
}

function buildScalar(variant: AbiVariant, features: Features): NativeTarget {
  const { isHardFloat, hasFloatUnit } = variant;
  const fuses = hasFloatUnit && features.has(FUSING_UNIT);
  const patterns = selection(hasFloatUnit, features);
  return {
    name: "arm",
    dataLayout: "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64",
    names: PROCESSOR_NAMES,
    addressModels: () => CODE_MODELS.get().ADDRESS_MODELS,
    abiNames: ["aapcs", "aapcs-linux"],
    refusedProcessors: REFUSED_PROCESSORS,
    refusedFeatures: refusedFeatures(isHardFloat),
    legality: legality(patterns, hasFloatUnit, features),
    abi: abi(variant, features),
    honours: ["patchable-function-entry", "patchable-function-prefix", ...isHardFloat ? [] : ["use-soft-float"]],
    hardening: () => HARDENING,
    beforeLegalizing: fuses ? contractProducts : undefined,
    selection: patterns,
    inlineAssembly: inlineAssembly(hasFloatUnit),
    state: () => STATE.get().STATE,
    intrinsicRows: (name) => name.startsWith("llvm.arm.") ? INTRINSIC_TABLE.get().rows() : undefined,
    backEnds: { asm: ASSEMBLY },
    machine: {
      registers: REGISTERS,
      frame: FRAME.lowering,
      branching: { jump: form("b {0}", [block], { reach: REACH }), invert: flipping(1), instructionBytes: 4 },
      stackStepOf,
      peephole,
      syntax: syntaxWith(directivesFor(features, variant)),
      dwarfNumber,
    },
    format: formatFor(isHardFloat),
  };
}

function buildFor(isBareEabi: boolean, floatAbi: FloatAbi, version: string | undefined): NativeTarget {
  if (floatAbi === "hard") {
    const variant = { isBareEabi, isHardFloat: true, hasFloatUnit: true };
    return builtFromFeatures(withVersion(WITH_HARD_FLOATS, version), (features) => build(variant, features));
  }
  return builtFromFeatures(withVersion(floatUnits(floatAbi === "softfp"), version), (features) => {
    const hasFloatUnit = features.has(FLOAT_UNIT) && !features.has("soft-float") && !features.has("use-soft-float");
    return build({ isBareEabi, isHardFloat: false, hasFloatUnit }, features);
  });
}

const built = new Map<string, NativeTarget>();

export function arm({ architecture, environment, floatAbi }: Triple): NativeTarget {
  const isBareEabi = environment === "eabihf" || environment === "eabi";
  const version = versionOf(architecture);
  const key = `${isBareEabi} ${floatAbi} ${version}`;
  if (!built.has(key)) built.set(key, buildFor(isBareEabi, floatAbi, version));
  return built.get(key)!;
}
