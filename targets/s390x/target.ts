/**
 * IBM Z from the z10 on: 64 bits, big-endian, on ELF.
 *
 * @module
 */

import { block, form } from "../../core/machine/form.ts";
import { onDemand } from "../../core/support/on_demand.ts";
import { builtFromFeatures, type Features } from "../../core/target/features.ts";
import type { NativeTarget } from "../../core/target/target.ts";
import { ASSEMBLY, OBJECT } from "../../passes/native.ts";
import { contractProducts } from "../kit/contract.ts";
import { holdingOnly, isScalarInteger } from "../kit/soft_float.ts";
import { flipping } from "../kit/syntax.ts";
import { abi } from "./abi.ts";
import { hasSoftFloats, isZ196, PROCESSORS, REFUSED_FEATURES, vectorLevelOf } from "./features.ts";
import { FORMAT } from "./format.ts";
import { frameFor } from "./frame.ts";
import { HARDENING } from "./hardening.ts";
import { inlineAssembly } from "./inline_assembly.ts";
import { legality } from "./legality.ts";
import { REACH } from "./patterns/control.ts";
import { shorten } from "./patterns/integer.ts";
import { PROCESSOR_NAMES } from "./processor_names.ts";
import { dwarfNumber, REGISTERS } from "./registers.ts";
import { selection } from "./selection.ts";
import { SYNTAX } from "./syntax.ts";

export const C_ABI = onDemand(() => import("./c_abi.ts"), "rare");
export const ENCODER = onDemand(() => import("./encoding/encoding.ts"), "rare");
export const STATE = onDemand(() => import("./state.ts"), "rare");
export const INTRINSIC_TABLE = onDemand(() => import("./intrinsics/table.ts"), "rare");
export const VECTOR_FACILITY = onDemand(() => import("./vectors/facility.ts"), "rare");

// deno-fmt-ignore
const HONOURS = [
  "backchain", "fentry-call", "mnop-mcount", "mrecord-mcount", "packed-stack", "patchable-function-entry",
  "patchable-function-prefix", "use-soft-float",
];

function build(features: Features): NativeTarget {
  const frame = frameFor(features);
  const level = vectorLevelOf(features);
  const vectors = level && VECTOR_FACILITY.get();
  const patterns = selection(frame, isZ196(features), vectors?.vectorPatterns(level!) ?? []);
  const scalar = legality(patterns, isZ196(features));
  const hard = vectors?.vectorLegality(scalar, level!) ?? scalar;
  const isSoft = hasSoftFloats(features);
  return {
    name: "s390x",
    dataLayout: "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64",
    names: PROCESSOR_NAMES,
    refusedFeatures: REFUSED_FEATURES,
    honours: HONOURS,
    hardening: () => HARDENING,
    legality: isSoft ? holdingOnly(hard, isScalarInteger) : hard,
    beforeLegalizing: isSoft ? undefined : contractProducts,
    abi: { ...abi(features, vectors?.withVectors), c: () => C_ABI.get().ELF_ABI },
    vectorCosts: vectors && (() => vectors.vectorCosts(level!)),
    selection: patterns,
    inlineAssembly: inlineAssembly(level !== undefined),
    // All of them need float registers.
    intrinsicRows: (name) => name.startsWith("llvm.s390.") && !isSoft ? INTRINSIC_TABLE.get().rows() : undefined,
    state: () => STATE.get().stateWith(vectors?.strictComparisons(level!)),
    backEnds: { asm: ASSEMBLY, obj: OBJECT },
    machine: {
      registers: REGISTERS,
      frame: frame.lowering,
      branching: {
        jump: form("j {0}", [block], { reach: REACH }),
        longJump: form("jg {0}", [block]),
        invert: flipping(15),
        instructionBytes: 8,
      },
      peephole: shorten,
      syntax: SYNTAX,
      dwarfNumber,
      encoding: () => ENCODER.get().ENCODING,
    },
    format: FORMAT,
  };
}

let built: NativeTarget | undefined;

export function s390x(): NativeTarget {
  return built ??= builtFromFeatures(PROCESSORS, build);
}
