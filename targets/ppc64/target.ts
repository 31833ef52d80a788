/**
 * 64-bit, little-endian PowerPC with the ELFv2 ABI, from POWER8 on.
 *
 * @module
 */

import {
  type AddressModels,
  amended,
  ASSEMBLY,
  block,
  contractProducts,
  ELF,
  flipping,
  form,
  guardInThread,
  type NativeTarget,
  OBJECT,
  onDemand,
  type PatternSet,
  type SystemDifferences,
  type Target,
  type Triple,
  withAbi,
} from "../kit/mod.ts";
import { elfV2 } from "./abi.ts";
import { FRAME, framePatterns } from "./frame.ts";
import { inlineAssembly } from "./inline_assembly.ts";
import { legalityFor } from "./legality.ts";
import { controlSelection, REACH } from "./patterns/control.ts";
import { floatPatterns } from "./patterns/float.ts";
import { integerPatterns } from "./patterns/integer.ts";
import { memorySelection } from "./patterns/memory.ts";
import { rotationPatterns } from "./patterns/rotations.ts";
import { PROCESSOR_NAMES, REFUSED_FEATURES, REFUSED_PROCESSORS } from "./processors.ts";
import { dwarfNumber, REGISTERS } from "./registers.ts";
import { SYNTAX } from "./syntax.ts";
import { hasTwoEntries, withGlobalEntry } from "./toc.ts";
import { arithmeticPatterns } from "./vectors/arithmetic.ts";
import { VECTOR_COSTS } from "./vectors/costs.ts";
import { movementPatterns } from "./vectors/movement.ts";
import { withoutDoubleSwaps } from "./vectors/swaps.ts";

export const C_ABI = onDemand(() => import("./c_abi.ts"), "rare");
export const ENCODER = onDemand(() => import("./encoding/encoding.ts"));
export const INTRINSIC_TABLE = onDemand(() => import("./intrinsics.ts"), "rare");
export const STATE = onDemand(() => import("./state.ts"), "rare");

/** Our code reaches 2 GB from the TOC, as the medium model asks. */
const ADDRESS_MODELS: AddressModels = {
  amendmentFor: ({ codeModel }) => codeModel === "small" || codeModel === "medium" ? unchanged : undefined,
};

function unchanged(): Partial<Target> {
  return {};
}

function selectionOf(): PatternSet {
  const memory = memorySelection();
  const control = controlSelection();
  return {
    patterns: [
      ...rotationPatterns(),
      ...integerPatterns(),
      ...floatPatterns(),
      ...memory.patterns,
      ...control.patterns,
      ...framePatterns(),
      ...arithmeticPatterns(),
      ...movementPatterns(),
    ],
    fragments: { ...memory.fragments, ...control.fragments },
  };
}

function build(): NativeTarget {
  const selection = selectionOf();
  return {
    name: "ppc64le",
    dataLayout: "e-m:e-Fn32-i64:64-i128:128-n32:64-S128-v256:256:256-v512:512:512",
    names: PROCESSOR_NAMES,
    refusedProcessors: REFUSED_PROCESSORS,
    refusedFeatures: REFUSED_FEATURES,
    abiNames: ["elfv2"],
    addressModels: () => ADDRESS_MODELS,
    legality: legalityFor(selection),
    vectorCosts: () => VECTOR_COSTS,
    abi: { ...elfV2(), c: () => C_ABI.get().elfV2(true) },
    beforeLegalizing: contractProducts,
    selection,
    machine: {
      registers: REGISTERS,
      frame: FRAME,
      branching: { jump: form("b {0}", [block], { reach: REACH << 10 }), invert: flipping(1), instructionBytes: 4 },
      afterReuse: withoutDoubleSwaps,
      afterPlacing: withGlobalEntry,
      hasTwoEntries,
      syntax: SYNTAX,
      dwarfNumber,
      encoding: () => ENCODER.get().ENCODING,
    },
    inlineAssembly: inlineAssembly(),
    intrinsicRows: (name) => name.startsWith("llvm.ppc.") ? INTRINSIC_TABLE.get().rows() : undefined,
    state: () => STATE.get().STATE,
    backEnds: { asm: ASSEMBLY, obj: OBJECT },
    format: { ...ELF, preamble: "\t.abiversion\t2\n", threadOperand: { bytes: 8, origin: "thread", bias: 0x8000n } },
  };
}

/** Only Linux keeps the stack protector's secret beside the thread pointer. */
export const PPC64_SYSTEMS: SystemDifferences = { linux: withAbi({ loadStackGuard: guardInThread(-0x7010) }) };

let built: NativeTarget | undefined;

const withoutGlibc = withAbi({ c: () => C_ABI.get().elfV2(false) });

export function ppc64le({ system, environment }: Triple): Target {
  built ??= build();
  const hasShortLongDouble = environment.startsWith("musl") || system === "other" || system === "openbsd";
  return hasShortLongDouble ? amended(built, withoutGlibc) : built;
}
