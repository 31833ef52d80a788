/**
 * AArch64 with NEON, on ELF.
 *
 * @module
 */

import type { Dag } from "../../core/dag/dag.ts";
import { type Instruction, makeAt } from "../../core/machine/code.ts";
import type { Machine } from "../../core/machine/machine.ts";
import { onDemand } from "../../core/support/on_demand.ts";
import { allFeatures, builtFromFeatures, type Features } from "../../core/target/features.ts";
import type { Abi, Lowering, NativeLowering, NativeTarget, Target } from "../../core/target/target.ts";
import { ELF, elfWithProtections } from "../../passes/emit/elf.ts";
import { registerAbi } from "../../passes/lower/calls/register_abi.ts";
import { ASSEMBLY, OBJECT } from "../../passes/native.ts";
import { opposite } from "../kit/arm_family.ts";
import { contractProducts } from "../kit/contract.ts";
import { guardInThread } from "../kit/stack_guard.ts";
import type { SystemDifferences } from "../kit/systems.ts";
import { AAPCS64, stripSignature, TRAMPOLINE, VA_LIST_BYTES } from "./abi.ts";
import { PROCESSORS, REFUSED_FEATURES, RESERVABLE, RESTRICTIONS } from "./features.ts";
import { FRAME, REGISTERS } from "./frame.ts";
import { INLINE_ASSEMBLY } from "./inline_assembly.ts";
import { JUMP } from "./instructions.ts";
import { interleaveAccesses } from "./interleave.ts";
import { INTRINSICS } from "./intrinsics.ts";
import { legality } from "./legality.ts";
import { OUTLINING } from "./outlining.ts";
import { peephole } from "./peephole/peephole.ts";
import { PROCESSOR_NAMES } from "./processor_names.ts";
import { dwarfNumber, PLATFORM_REGISTER, xRegisters } from "./registers.ts";
import { selection } from "./selection.ts";
import { syntaxFor } from "./syntax.ts";
import { lowerThreadLocal } from "./thread_local.ts";

export const C_ABI = onDemand(() => import("./c_abi.ts"), "rare");
export const CODE_MODELS = onDemand(() => import("./code_models.ts"), "rare");
export const ENCODER = onDemand(() => import("./encoding/encoding.ts"));
export const STATE = onDemand(() => import("./state.ts"), "rare");
export const RESTRICTED = onDemand(() => import("./restricted.ts"), "rare");
export const VECTOR_COSTS = onDemand(() => import("./vector_costs.ts"), "rare");
export const SVE = onDemand(() => import("./sve/sve.ts"), "rare");
export const INTRINSIC_TABLE = onDemand(() => import("./intrinsics/table.ts"), "rare");
export const HALF_ARITHMETIC = onDemand(() => import("./halves/arithmetic.ts"), "rare");
export const HARDENING = onDemand(() => import("./hardening.ts"), "rare");

const GNU_PROPERTY_AARCH64_FEATURE_1_AND = 0xc0000000;
const PROTECTIONS = ["branch-target-enforcement", "sign-return-address", "guarded-control-stack"];
const FORMAT = elfWithProtections(GNU_PROPERTY_AARCH64_FEATURE_1_AND, PROTECTIONS);

// deno-fmt-ignore
const HONOURS = [
  ...PROTECTIONS, "sign-return-address-all", "sign-return-address-with-bkey", "patchable-function",
  "patchable-function-entry", "patchable-function-prefix", "use-soft-float", "zero-call-used-regs",
];

/** Every branch has its condition first. */
function invert({ form, operands, position }: Instruction): Instruction {
  return makeAt(position, form, ...operands.with(0, opposite(operands[0] as number)));
}

const MACHINE: Machine = {
  registers: REGISTERS,
  frame: FRAME.lowering,
  branching: { jump: JUMP, invert, instructionBytes: 4 },
  peephole,
  outlining: OUTLINING,
  syntax: syntaxFor(ELF),
  dwarfNumber,
  encoding: () => ENCODER.get().ENCODING,
};

function keepingX18(fields: Partial<Abi>): (target: Target) => Partial<Target> {
  return ({ abi }) => ({ abi: { ...abi, ...fields, reserved: [...abi.reserved!, PLATFORM_REGISTER] } });
}

/** These keep the shadow call stack in x18. */
export const AARCH64_SYSTEMS: SystemDifferences = {
  android: keepingX18({ loadStackGuard: guardInThread(40) }),
  fuchsia: keepingX18({ loadStackGuard: guardInThread(-16) }),
  openharmony: keepingX18({}),
};

/** Only ELF has a convention for scalable vectors. */
function withScalables(lowering: Lowering): Target | undefined {
  const features = allFeatures(lowering);
  const isUsable = features.has("sve") && features.has("neon") && lowering.target.format!.family === "elf";
  return isUsable ? SVE.get().withSve(lowering as NativeLowering) : undefined;
}

/** Without the table, no function has had an intrinsic from it. */
function fuseIntrinsics(dag: Dag, lowering: Lowering): Dag {
  return INTRINSIC_TABLE.isLoaded ? INTRINSIC_TABLE.get().fuse(dag, lowering) : dag;
}

let built: NativeTarget | undefined;

export function aarch64(): NativeTarget {
  return built ??= builtFromFeatures(PROCESSORS, (features) => {
    const usual = build(features);
    return RESTRICTIONS.some((name) => features.has(name)) ? RESTRICTED.get().restricted(usual, features) : usual;
  });
}

function build(features: Features): NativeTarget {
  const halves = features.has("fullfp16") && !features.has("-neon") ? HALF_ARITHMETIC.get() : undefined;
  const patterns = selection(features, halves);
  const usual = legality(features, patterns);
  const reserved = [...features].flatMap((name) => RESERVABLE.get(name) ?? []);
  return {
    name: "aarch64",
    dataLayout: "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128",
    names: PROCESSOR_NAMES,
    addressModels: () => CODE_MODELS.get().ADDRESS_MODELS,
    abiNames: ["aapcs"],
    refusedFeatures: REFUSED_FEATURES,
    honours: HONOURS,
    legality: halves?.holdingHalves(usual) ?? usual,
    vectorCosts: () => VECTOR_COSTS.get().NEON,
    withScalables,
    abi: {
      ...registerAbi(AAPCS64),
      c: () => C_ABI.get().AAPCS64,
      lowerThreadLocal,
      stripSignature,
      trampoline: TRAMPOLINE,
      vaListBytes: VA_LIST_BYTES,
      reserved,
      reservedArguments: reserved.length > 0 ? xRegisters(0, 7).filter((each) => reserved.includes(each)) : undefined,
      frameRecord: { callerFrame: 0, returnAddress: 8 },
    },
    inlineAssembly: INLINE_ASSEMBLY,
    intrinsics: INTRINSICS,
    intrinsicRows: (name) => name.startsWith("llvm.aarch64.") ? INTRINSIC_TABLE.get().rows() : undefined,
    hardening: (lowering) => HARDENING.get().hardeningFor(lowering, features),
    beforeLegalizing: (dag, lowering) =>
      contractProducts(interleaveAccesses(fuseIntrinsics(dag, lowering), lowering), lowering),
    selection: patterns,
    state: () => STATE.get().STATE,
    backEnds: { asm: ASSEMBLY, obj: OBJECT },
    machine: MACHINE,
    format: FORMAT,
  };
}
