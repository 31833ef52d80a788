/**
 * RISC-V on ELF. The base record is RV32I or RV64I, and each function's features add to it.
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
import { abi, abiNames, fullestFloats, stemOf } from "./abi.ts";
import { processors, refusedFeatures, WITHOUT_INSTRUCTIONS } from "./features.ts";
import { frameFor } from "./frame.ts";
import { inlineAssembly } from "./inline_assembly.ts";
import { legalityFor } from "./legality.ts";
import { REACH } from "./patterns/control.ts";
import { PROCESSOR_NAMES } from "./processor_names.ts";
import { floatClass, RV32, RV64, type Word } from "./registers.ts";
import { selectionFor } from "./selection.ts";
import { syntaxFor } from "./syntax.ts";

export const C_ABI = onDemand(() => import("./c_abi.ts"), "rare");
export const CODE_MODELS = onDemand(() => import("./code_models.ts"), "rare");
export const ENCODER = onDemand(() => import("./encoding/encoding.ts"));
export const INTRINSIC_TABLE = onDemand(() => import("./intrinsics.ts"), "rare");
export const INTERRUPTS = onDemand(() => import("./interrupts.ts"), "rare");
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

function partsFor(word: Word, features: Features): Pick<NativeTarget, "selection" | "legality" | "machine"> {
  const frame = frameFor(word, floatClass(features));
  const selection = selectionFor(word, features, frame);
  let encoding: Encoding | undefined;
  return {
    selection,
    legality: legalityFor(word, features, selection),
    machine: {
      registers: word.registers,
      frame: frame.lowering,
      branching: BRANCHING,
      syntax: syntaxFor(features),
      encoding: () => encoding ??= ENCODER.get().encodingFor(word, features),
    },
  };
}

function withoutVectors(word: Word, features: Features): NativeTarget {
  return {
    name: `riscv${word.bits}`,
    dataLayout: word.isWide ? "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128" : "e-m:e-p:32:32-i64:64-n32-S128",
    names: PROCESSOR_NAMES,
    addressModels: () => CODE_MODELS.get().addressModels(word),
    abiNames: abiNames(word),
    refusedFeatures: refusedFeatures(word),
    ...partsFor(word, new Set([...features].filter((name) => !WITHOUT_INSTRUCTIONS.test(name)))),
    abi: {
      ...abi(word, features),
      c: (name) => C_ABI.get().cAbi(word.bytes, name ?? stemOf(word) + fullestFloats(features)),
    },
    honours: ["interrupt", "patchable-function-entry", "patchable-function-prefix", "use-soft-float"],
    hardening: () => ({ nop: features.has("c") ? SHORT_NOP : NOP, mcountTakesCaller: true }),
    beforeLegalizing: contractProducts,
    inlineAssembly: inlineAssembly(word),
    intrinsicRows: (name) =>
      name.startsWith("llvm.riscv.") ? INTRINSIC_TABLE.get()[word.isWide ? "RV64_ROWS" : "RV32_ROWS"] : undefined,
    state: () => STATE.get().stateFor(word),
    backEnds: { asm: ASSEMBLY, obj: OBJECT },
    format: { ...ELF, hasLinkerRelaxation: true },
  };
}

function build(word: Word, features: Features): NativeTarget {
  const scalar = withoutVectors(word, features);
  const hasVectors = word.isWide && features.has("zve32x") && features.has("zvl64b");
  if (features.has("interrupt")) return { ...scalar, abi: INTERRUPTS.get().withHandlers(scalar.abi, word, features) };
  return hasVectors ? VECTORS.get().withVectors(scalar, features) : scalar;
}

const withoutLinux: NonNullable<SystemDifferences["none"]> = ({ state }) => ({
  state: () => ({ ...state!(), clearCache: undefined }),
});

export const RISCV32_SYSTEMS: SystemDifferences = { none: withoutLinux, other: withoutLinux, openbsd: withoutLinux };

export const RISCV64_SYSTEMS: SystemDifferences = {
  ...RISCV32_SYSTEMS,
  android: withAbi({ loadStackGuard: guardInThread(-24) }),
  fuchsia: (target) => ({ ...withAbi({ loadStackGuard: guardInThread(-16) })(target), ...withoutLinux(target) }),
};

const built = new Map<string, NativeTarget>();

export function riscv(triple: Triple): NativeTarget {
  const word = triple.architecture!.startsWith("riscv32") ? RV32 : RV64;
  const key = `${triple.architecture} ${triple.system === "none"}`;
  if (!built.has(key)) built.set(key, builtFromFeatures(processors(triple), (features) => build(word, features)));
  return built.get(key)!;
}
