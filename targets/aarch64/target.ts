/**
 * AArch64 with NEON, on ELF.
 *
 * @module
 */

import { type Instruction, makeAt } from "../../core/machine/code.ts";
import type { Machine } from "../../core/machine/machine.ts";
import { onDemand } from "../../core/support/on_demand.ts";
import { builtFromFeatures, type Features } from "../../core/target/features.ts";
import type { NativeTarget } from "../../core/target/target.ts";
import { ELF } from "../../passes/emit/elf.ts";
import { registerAbi } from "../../passes/lower/calls/register_abi.ts";
import { ASSEMBLY, OBJECT } from "../../passes/native.ts";
import { opposite } from "../kit/arm_family.ts";
import { contractProducts } from "../kit/contract.ts";
import { guardInThread } from "../kit/stack_guard.ts";
import { type SystemDifferences, withAbi } from "../kit/systems.ts";
import { AAPCS64, VA_LIST_BYTES } from "./abi.ts";
import { PROCESSORS, REFUSED_FEATURES } from "./features.ts";
import { FRAME, REGISTERS } from "./frame.ts";
import { INLINE_ASSEMBLY } from "./inline_assembly.ts";
import { JUMP } from "./instructions.ts";
import { interleaveAccesses } from "./interleave.ts";
import { INTRINSICS } from "./intrinsics.ts";
import { legality } from "./legality.ts";
import { peephole } from "./peephole/peephole.ts";
import { PROCESSOR_NAMES } from "./processor_names.ts";
import { dwarfNumber, PLATFORM_REGISTER } from "./registers.ts";
import { selection } from "./selection.ts";
import { syntaxFor } from "./syntax.ts";
import { lowerThreadLocal } from "./thread_local.ts";

export const ENCODER = onDemand(() => import("./encoding/encoding.ts"));

/** Every branch has its condition first. */
function invert({ form, operands, position }: Instruction): Instruction {
  return makeAt(position, form, ...operands.with(0, opposite(operands[0] as number)));
}

const MACHINE: Machine = {
  registers: REGISTERS,
  frame: FRAME.lowering,
  branching: { jump: JUMP, invert, instructionBytes: 4 },
  peephole,
  syntax: syntaxFor(ELF),
  dwarfNumber,
  encoding: () => ENCODER.get().ENCODING,
};

/** These keep the shadow call stack in x18. */
export const AARCH64_SYSTEMS: SystemDifferences = {
  android: withAbi({ reserved: [PLATFORM_REGISTER], loadStackGuard: guardInThread(40) }),
  fuchsia: withAbi({ reserved: [PLATFORM_REGISTER], loadStackGuard: guardInThread(-16) }),
  openharmony: withAbi({ reserved: [PLATFORM_REGISTER] }),
};

let built: NativeTarget | undefined;

export function aarch64(): NativeTarget {
  return built ??= builtFromFeatures(PROCESSORS, build);
}

function build(features: Features): NativeTarget {
  const patterns = selection(features);
  return {
    name: "aarch64",
    dataLayout: "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128",
    names: PROCESSOR_NAMES,
    abiNames: ["aapcs"],
    refusedFeatures: REFUSED_FEATURES,
    legality: legality(features, patterns),
    abi: {
      ...registerAbi(AAPCS64),
      lowerThreadLocal,
      vaListBytes: VA_LIST_BYTES,
      reserved: features.has("reserve-x18") ? [PLATFORM_REGISTER] : [],
      frameRecord: { callerFrame: 0, returnAddress: 8 },
    },
    inlineAssembly: INLINE_ASSEMBLY,
    intrinsics: INTRINSICS,
    beforeLegalizing: (dag, lowering) => contractProducts(interleaveAccesses(dag, lowering), lowering),
    selection: patterns,
    backEnds: { asm: ASSEMBLY, obj: OBJECT },
    machine: MACHINE,
    format: ELF,
  };
}
