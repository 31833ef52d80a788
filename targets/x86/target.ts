/**
 * x86-64 for the System V ABI. The base record has SSE2, and subtargets go up to AVX-512.
 *
 * @module
 */

import { f128 } from "../../core/dag/value_type.ts";
import type { Machine } from "../../core/machine/machine.ts";
import { onDemand } from "../../core/support/on_demand.ts";
import { builtFromFeatures } from "../../core/target/features.ts";
import type { ObjectFormat } from "../../core/object/format.ts";
import type { NativeTarget } from "../../core/target/target.ts";
import { ELF, elfWithProtections } from "../../passes/emit/elf.ts";
import { registerAbi } from "../../passes/lower/calls/register_abi.ts";
import { ASSEMBLY, OBJECT } from "../../passes/native.ts";
import { contractProducts } from "../kit/contract.ts";
import { type SystemDifferences, withAbi } from "../kit/systems.ts";
import { AVX512, systemV, TRAMPOLINE } from "./abi.ts";
import { BUILTIN_JUMPS } from "./builtin_jumps.ts";
import { INTRINSICS } from "./common_intrinsics.ts";
import { type Has, having, lacksSse, processors, REFUSED_FEATURES } from "./features.ts";
import { FRAME, REGISTERS } from "./frame.ts";
import { inlineAssembly } from "./inline_assembly.ts";
import { BRANCHING, GPR_MOVES, XMM_MOVES } from "./instructions/control.ts";
import { type IntegerForms, integerForms } from "./instructions/integer.ts";
import { YMM_MOVES } from "./instructions/sse.ts";
import { vexMoves } from "./instructions/vex.ts";
import { legality } from "./legality.ts";
import { peepholeFor, savesCarries } from "./peephole/peephole.ts";
import { foldTailCalls } from "./peephole/tail_calls.ts";
import { clearUpperHalves } from "./peephole/upper_halves.ts";
import { PROCESSOR_NAMES } from "./processor_names.ts";
import { dwarfNumber, GPR, YMM } from "./registers.ts";
import { selection } from "./selection.ts";
import { guardInSegment } from "./stack_guard.ts";
import { syntaxFor } from "./syntax.ts";
import { lowerThreadLocal } from "./thread_local.ts";

export const C_ABI = onDemand(() => import("./c_abi.ts"), "rare");
export const CODE_MODELS = onDemand(() => import("./code_models.ts"), "rare");
export const SHORTENER = onDemand(() => import("./peephole/shorten.ts"), "rare");
export const CARRY_CHAINS = onDemand(() => import("./peephole/carry_chains.ts"), "rare");
export const ENCODER = onDemand(() => import("./encoding/encoding.ts"));
export const SEGMENTS = onDemand(() => import("./segments.ts"), "rare");
export const STATE = onDemand(() => import("./state.ts"), "rare");
export const RESTRICTED = onDemand(() => import("./restricted.ts"), "rare");
export const VECTOR_COSTS = onDemand(() => import("./vectors/costs.ts"), "rare");
export const INTRINSIC_TABLE = onDemand(() => import("./intrinsics/table.ts"), "rare");
export const HARDENING = onDemand(() => import("./hardening.ts"), "rare");

const GNU_PROPERTY_X86_FEATURE_1_AND = 0xc0000002;
export const PROTECTIONS = ["cf-protection-branch", "cf-protection-return"];
export const FORMAT: ObjectFormat = {
  ...elfWithProtections(GNU_PROPERTY_X86_FEATURE_1_AND, PROTECTIONS),
  threadOperand: { bytes: 8, origin: "thread" },
};

// deno-fmt-ignore
const HONOURS = [
  ...PROTECTIONS, "fentry-call", "mnop-mcount", "mrecord-mcount", "patchable-function", "patchable-function-entry",
  "patchable-function-prefix", "use-soft-float", "zero-call-used-regs",
];

const SYNTAX = syntaxFor(ELF);

const withGlobalGuard = withAbi({ loadStackGuard: undefined });

export const X86_64_SYSTEMS: SystemDifferences = {
  none: withGlobalGuard,
  other: withGlobalGuard,
  android: ({ legality, abi }) => ({
    legality: { ...legality, longDouble: f128 },
    abi: { ...abi, c: () => C_ABI.get().ANDROID },
  }),
  fuchsia: withAbi({ loadStackGuard: guardInSegment(16) }),
};

let target: NativeTarget | undefined;

export function x86_64(): NativeTarget {
  return target ??= withSubtargets(integerForms());
}

function withSubtargets(forms: IntegerForms): NativeTarget {
  return builtFromFeatures(processors(), (features) => {
    const has = having(features);
    const usual = build(has, forms);
    return lacksSse(has) || has("-x87") ? RESTRICTED.get().restricted(usual, has) : usual;
  });
}

export function build(has: Has, forms: IntegerForms): NativeTarget {
  const usual = upToAvx2(has, forms);
  return has("avx512f") ? AVX512.get().withAvx512(usual, has) : usual;
}

function upToAvx2(has: Has, forms: IntegerForms): NativeTarget {
  const patterns = selection(forms, has);
  return {
    name: "x86_64",
    dataLayout: "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    names: PROCESSOR_NAMES,
    addressModels: () => CODE_MODELS.get().ADDRESS_MODELS,
    refusedFeatures: REFUSED_FEATURES,
    honours: HONOURS,
    legality: legality(has, patterns),
    vectorCosts: () => VECTOR_COSTS.get().vectorCosts(has),
    abi: {
      ...registerAbi(systemV(has)),
      c: () => C_ABI.get().SYSTEM_V,
      lowerThreadLocal,
      loadStackGuard: guardInSegment(40),
      builtinJumps: BUILTIN_JUMPS,
      trampoline: TRAMPOLINE,
      vaListBytes: 24,
      frameRecord: { callerFrame: 0, returnAddress: 8 },
    },
    separateSpace: (space) => space >= 256 && space <= 258 ? SEGMENTS.get().SEGMENTS[space - 256] : undefined,
    inlineAssembly: inlineAssembly(has),
    intrinsics: INTRINSICS,
    intrinsicRows: (name) => name.startsWith("llvm.x86.") ? INTRINSIC_TABLE.get().tableFor(name) : undefined,
    hardening: (lowering) => HARDENING.get().hardeningFor(lowering, has),
    format: FORMAT,
    predictsBranches: true,
    beforeLegalizing: has("fma") ? contractProducts : undefined,
    selection: patterns,
    state: () => STATE.get().stateFor(has),
    backEnds: { asm: ASSEMBLY, obj: OBJECT },
    machine: {
      registers: { ...REGISTERS, movesFor: movesFor(has) },
      frame: FRAME.lowering,
      afterReuse: (code) => savesCarries(code, forms) ? CARRY_CHAINS.get().chainCarries(code, forms) : code,
      afterPlacing: foldTailCalls,
      afterFrame: has("avx") ? clearUpperHalves : undefined,
      branching: BRANCHING,
      peephole: peepholeFor(forms),
      shortener: () => SHORTENER.get().shortener(forms),
      syntax: SYNTAX,
      dwarfNumber,
      encoding: () => ENCODER.get().ENCODING,
    },
  };
}

function movesFor(has: Has): Machine["registers"]["movesFor"] {
  const narrow = has("avx") ? vexMoves(XMM_MOVES) : XMM_MOVES;
  const wide = has("avx") ? vexMoves(YMM_MOVES) : YMM_MOVES;
  return (registers) => registers.bank === GPR.bank ? GPR_MOVES : registers === YMM ? wide : narrow;
}
