/**
 * 32-bit ARM on ELF: ARMv7-A and later in ARM or Thumb state, and the Cortex-Ms that have Thumb-2. Thumb and NEON are
 * parts that are loaded on demand.
 *
 * @module
 */

import type { Encoding } from "../../core/machine/encoding.ts";
import { block, form } from "../../core/machine/form.ts";
import type { Machine } from "../../core/machine/machine.ts";
import type { ObjectFormat } from "../../core/object/format.ts";
import { onDemand } from "../../core/support/on_demand.ts";
import { builtFromFeatures, enabledFeatures } from "../../core/target/features.ts";
import type { NativeTarget } from "../../core/target/target.ts";
import type { Triple } from "../../core/target/triple.ts";
import { ASSEMBLY, OBJECT } from "../../passes/native.ts";
import { contractProducts } from "../kit/contract.ts";
import { flipping } from "../kit/syntax.ts";
import { abi } from "./abi.ts";
import { processorsFor, refusedFeatures, refusedProcessors } from "./features.ts";
import { ENCODER, formatFor } from "./format.ts";
import { frameFor, stackStepOf } from "./frame.ts";
import { hardeningFor } from "./hardening.ts";
import { inlineAssembly } from "./inline_assembly.ts";
import { ARM, type InstructionSet } from "./instruction_set.ts";
import { legality } from "./legality.ts";
import { peephole } from "./peephole.ts";
import { PROCESSOR_NAMES } from "./processor_names.ts";
import { dwarfNumber, registersFor } from "./registers.ts";
import { selection } from "./selection.ts";
import { type Subtarget, subtargetOf, type System } from "./subtarget.ts";
import { syntaxFor } from "./syntax.ts";

export const C_ABI = onDemand(() => import("./c_abi.ts"), "rare");
export const STATE = onDemand(() => import("./state.ts"), "rare");
export const CODE_MODELS = onDemand(() => import("./code_models.ts"), "rare");
export const INTRINSIC_TABLE = onDemand(() => import("./intrinsics/table.ts"), "rare");
export const NEON = onDemand(() => import("./neon/neon.ts"), "rare");
export const THUMB = onDemand(() => import("./thumb/thumb.ts"), "rare");

/** The set that one of our records makes code in. */
export function instructionSetOf({ registers }: Machine): InstructionSet {
  return registers.framePointer === ARM.framePointer ? ARM : THUMB.get().THUMB;
}

function build(subtarget: Subtarget, format: ObjectFormat): NativeTarget {
  const { isThumb, isMicrocontroller, hasFloatUnit, features } = subtarget;
  const set = isThumb ? THUMB.get().THUMB : ARM;
  const scalar = buildScalar(subtarget, set, format);
  return hasFloatUnit && !isMicrocontroller && features.has("neon")
    ? NEON.get().withNeon(scalar, features, set)
    : scalar;
}

function buildScalar(subtarget: Subtarget, set: InstructionSet, format: ObjectFormat): NativeTarget {
  const { isHardFloat, isMicrocontroller, hasFloatUnit, features } = subtarget;
  const registers = registersFor(set, subtarget.hasDoubles);
  const frame = frameFor(set, registers, !isMicrocontroller || features.has("probe-stack"));
  const patterns = selection(subtarget, set, frame);
  const hardening = hardeningFor(set.isThumb);
  let encoding: Encoding | undefined;
  return {
    name: "arm",
    dataLayout: "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64",
    names: PROCESSOR_NAMES,
    addressModels: () => CODE_MODELS.get().ADDRESS_MODELS,
    abiNames: ["aapcs", "aapcs-linux"],
    refusedProcessors: refusedProcessors(isHardFloat),
    refusedFeatures: refusedFeatures(subtarget),
    legality: legality(patterns, subtarget, set),
    abi: { ...abi(subtarget), c: () => C_ABI.get().aapcs(isHardFloat) },
    honours: [
      "patchable-function-entry",
      "patchable-function-prefix",
      ...isHardFloat ? [] : ["use-soft-float"],
      // The processor saves what a callee need not, and knows the return from a handler by the value in lr.
      ...isMicrocontroller ? ["interrupt"] : [],
    ],
    hardening: () => hardening,
    beforeLegalizing: subtarget.fuses ? contractProducts : undefined,
    selection: patterns,
    inlineAssembly: inlineAssembly(set, hasFloatUnit),
    state: () => STATE.get().stateOf(subtarget),
    intrinsicRows: (name) => name.startsWith("llvm.arm.") ? INTRINSIC_TABLE.get().rows() : undefined,
    backEnds: { asm: ASSEMBLY, obj: OBJECT },
    machine: {
      registers,
      frame: frame.lowering,
      branching: { jump: form("b {0}", [block], { reach: set.jumpReach }), invert: flipping(1), instructionBytes: 4 },
      stackStepOf,
      peephole: (instructions) => set.peephole(peephole(instructions)),
      afterPlacing: set.afterPlacing,
      syntax: syntaxFor(subtarget),
      dwarfNumber,
      encoding: () => encoding ??= ENCODER.get().encodingFor(subtarget),
    },
    format,
  };
}

function buildFor(architecture: string, system: System): NativeTarget {
  const { resolve, ...processors } = processorsFor(architecture, system.floatAbi);
  const format = formatFor(({ cpu, features = [] }) =>
    subtargetOf(system, enabledFeatures(processors, cpu || "generic", features))
  );
  return builtFromFeatures(processors, (used) => build(subtargetOf(system, resolve(used)), format));
}

const built = new Map<string, NativeTarget>();

export function arm({ architecture = "", environment, floatAbi }: Triple): NativeTarget {
  const isBareEabi = environment === "eabihf" || environment === "eabi";
  const key = `${architecture} ${isBareEabi} ${floatAbi}`;
  if (!built.has(key)) built.set(key, buildFor(architecture, { isBareEabi, floatAbi }));
  return built.get(key)!;
}
