/**
 * 64-bit RISC-V on ELF. The base record is RV64I, and each function's features add to it.
 *
 * @module
 */

import {
  ASSEMBLY,
  block,
  builtFromFeatures,
  contractProducts,
  ELF,
  type Encoding,
  type Features,
  flipping,
  form,
  guardInThread,
  type Machine,
  make,
  type NativeTarget,
  OBJECT,
  onDemand,
  type SystemDifferences,
  type Triple,
  withAbi,
} from "../kit/mod.ts";
import { abi, ABI_NAMES } from "./abi.ts";
import { processors, REFUSED_FEATURES, WITHOUT_INSTRUCTIONS } from "./features.ts";
import { frameFor } from "./frame.ts";
import { inlineAssembly } from "./inline_assembly.ts";
import { legalityFor } from "./legality.ts";
import { REACH } from "./patterns/control.ts";
import { PROCESSOR_NAMES } from "./processor_names.ts";
import { floatClass, REGISTERS } from "./registers.ts";
import { selectionFor } from "./selection.ts";
import { syntaxFor } from "./syntax.ts";

export const CODE_MODELS = onDemand(() => import("./code_models.ts"), "rare");
export const ENCODER = onDemand(() => import("./encoding/encoding.ts"));
export const INTRINSIC_TABLE = onDemand(() => import("./intrinsics.ts"), "rare");
export const VECTORS = onDemand(() => import("./vectors/vectors.ts"), "rare");
export const STATE = onDemand(() => import("./state.ts"), "rare");

const BRANCHING: Machine["branching"] = {
  jump: form("j {0}", [block], { reach: REACH }),
  longJump: form("jump {0}, t6", [block], { size: 8 }),
  invert: flipping(1),
  // A call is two instructions, and so is a branch that the assembler has lengthened.
  instructionBytes: 8,
};

const NOTHING = make(form("addi zero, zero, 0", []));
/** Before a function, whether an assembler compresses it depends on the assembler's own flags. */
const NOP = { instruction: NOTHING, bytes: 4, bits: 0x13n };
const SHORT_NOP = { instruction: NOTHING, bytes: 2, bits: 1n };

function partsFor(features: Features): Pick<NativeTarget, "selection" | "legality" | "machine"> {
  const frame = frameFor(floatClass(features));
  const selection = selectionFor(features, frame);
  let encoding: Encoding | undefined;
  return {
    selection,
    legality: legalityFor(features, selection),
    machine: {
      registers: REGISTERS,
      frame: frame.lowering,
      branching: BRANCHING,
      syntax: syntaxFor(features),
      encoding: () => encoding ??= ENCODER.get().encodingFor(features),
    },
  };
}

function withoutVectors(features: Features): NativeTarget {
  return {
    name: "riscv64",
    dataLayout: "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
    names: PROCESSOR_NAMES,
    addressModels: () => CODE_MODELS.get().ADDRESS_MODELS,
    abiNames: ABI_NAMES,
    refusedFeatures: REFUSED_FEATURES,
    ...partsFor(new Set([...features].filter((name) => !WITHOUT_INSTRUCTIONS.test(name)))),
    abi: abi(features),
    honours: ["patchable-function-entry", "patchable-function-prefix", "use-soft-float"],
    hardening: () => ({ nop: features.has("c") ? SHORT_NOP : NOP, mcountTakesCaller: true }),
    beforeLegalizing: contractProducts,
    inlineAssembly: inlineAssembly(),
    intrinsicRows: (name) => name.startsWith("llvm.riscv.") ? INTRINSIC_TABLE.get().ROWS : undefined,
    state: () => STATE.get().STATE,
    backEnds: { asm: ASSEMBLY, obj: OBJECT },
    format: { ...ELF, hasLinkerRelaxation: true },
  };
}

function build(features: Features): NativeTarget {
  const hasVectors = features.has("zve32x") && features.has("zvl64b");
  return hasVectors ? VECTORS.get().withVectors(withoutVectors(features), features) : withoutVectors(features);
}

const withoutLinux: NonNullable<SystemDifferences["none"]> = () => ({
  state: () => ({ ...STATE.get().STATE, clearCache: undefined }),
});

export const RISCV64_SYSTEMS: SystemDifferences = {
  none: withoutLinux,
  other: withoutLinux,
  openbsd: withoutLinux,
  android: withAbi({ loadStackGuard: guardInThread(-24) }),
  fuchsia: (target) => ({ ...withAbi({ loadStackGuard: guardInThread(-16) })(target), ...withoutLinux(target) }),
};

const built = new Map<boolean, NativeTarget>();

export function riscv64({ architecture, system }: Triple): NativeTarget {
  const assumesGc = system !== "none" || architecture === "riscv64gc";
  if (!built.has(assumesGc)) built.set(assumesGc, builtFromFeatures(processors(assumesGc), build));
  return built.get(assumesGc)!;
}
