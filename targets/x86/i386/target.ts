/**
 * i386 for the System V ABI: x86 in 32-bit mode. The base record is position-independent and has SSE2, and subtargets go
 * from the 80486 up to AVX2.
 *
 * @module
 */

import { f64 } from "../../../core/dag/value_type.ts";
import type { Code } from "../../../core/machine/code.ts";
import { earlyDef } from "../../../core/machine/form.ts";
import type { ObjectFormat } from "../../../core/object/format.ts";
import { onDemand } from "../../../core/support/on_demand.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import type { AddressModels } from "../../../core/target/code_model.ts";
import { builtFromFeatures } from "../../../core/target/features.ts";
import { type Abi, type NativeTarget, optimizes, type Target } from "../../../core/target/target.ts";
import type { Triple } from "../../../core/target/triple.ts";
import { ELF } from "../../../passes/emit/elf.ts";
import { registerAbi } from "../../../passes/lower/calls/register_abi.ts";
import { ASSEMBLY, OBJECT } from "../../../passes/native.ts";
import { contractProducts } from "../../kit/contract.ts";
import { type SystemDifferences, withAbi } from "../../kit/systems.ts";
import { INTRINSICS } from "../common_intrinsics.ts";
import { type Has, lacksSse } from "../features.ts";
import { BRANCHING } from "../instructions/control.ts";
import { peepholeFor, savesCarries } from "../peephole/peephole.ts";
import { foldTailCalls } from "../peephole/tail_calls.ts";
import { clearUpperHalves } from "../peephole/upper_halves.ts";
import { PROCESSOR_NAMES } from "../processor_names.ts";
import { guardInSegment } from "../stack_guard.ts";
import { CARRY_CHAINS, FORMAT as LONG_MODE_FORMAT, PROTECTIONS, SEGMENTS, STATE, VECTOR_COSTS } from "../target.ts";
import { x87Helpers } from "../x87_helpers.ts";
import { BUILTIN_JUMPS } from "./builtin_jumps.ts";
import { complete } from "./complete.ts";
import { systemV, withRegisterParameters } from "./convention.ts";
import { hasSoftFloats, having, processors, REFUSED_FEATURES, refusedProcessors } from "./features.ts";
import { FRAME, registersFor } from "./frame.ts";
import { inlineAssembly } from "./inline_assembly.ts";
import { legality } from "./legality.ts";
import { markArguments, pushArguments } from "./pushes.ts";
import { dwarfNumber, EAX, GENERAL, MODE } from "./registers.ts";
import { formsFor, selection } from "./selection.ts";
import { lowerThreadLocal } from "./symbols.ts";
import { syntaxFor } from "./syntax.ts";
import { conversionHelpers } from "./x87.ts";

export const C_ABI = onDemand(() => import("./c_abi.ts"), "rare");
export const ENCODER = onDemand(() => import("./encoding.ts"), "rare");
export const INTRINSIC_TABLE = onDemand(() => import("./intrinsics.ts"), "rare");
export const HARDENING = onDemand(() => import("./hardening.ts"), "rare");

const FORMAT: ObjectFormat = {
  ...LONG_MODE_FORMAT,
  directives: { ...ELF.directives, threadOffset: (name) => `\t.long\t${name}@DTPOFF\n` },
  threadOperand: { bytes: 4, origin: "thread" },
};

const unchanged = (): Partial<Target> => ({});
/** Every address is within reach, whatever the model. */
const ANY_MODEL: AddressModels = { amendmentFor: () => unchanged };

/** Only Linux promises more than a word's alignment at a call. */
const apartFromLinux = withAbi({ loadStackGuard: undefined, givenStackAlign: MODE.bytes });

export const I386_SYSTEMS: SystemDifferences = {
  none: apartFromLinux,
  // Most of the BSDs return small structs in registers, by rules that we do not have.
  other: withAbi({ loadStackGuard: undefined, givenStackAlign: MODE.bytes, c: () => undefined }),
  openbsd: withAbi({ givenStackAlign: MODE.bytes, c: () => undefined }),
  android: ({ legality, abi }) => ({
    legality: { ...legality, longDouble: f64 },
    abi: { ...abi, c: () => C_ABI.get().ANDROID },
  }),
};

/** Before the Pentium Pro, the x87's flags come by way of ah. */
const COMPARE_THROUGH_AH = ["fucompp", "fnstsw %ax", "sahf", "movl $0, %eax"];

function helpersFor(has: Has): Abi["helpers"] {
  if (hasSoftFloats(has) || has("-x87")) return undefined;
  if (!lacksSse(has)) return conversionHelpers();
  const arithmetic = has("-cmov") ? x87Helpers(COMPARE_THROUGH_AH, { ...earlyDef(GENERAL), fixed: EAX }) : x87Helpers();
  return { ...conversionHelpers(), ...arithmetic };
}

function abiFor(has: Has): Abi {
  const usual = registerAbi(systemV(has));
  return {
    ...usual,
    lowerCall: (b, site, lowering) => usual.lowerCall(b, withRegisterParameters(site, lowering), lowering),
    lowerThreadLocal,
    loadStackGuard: guardInSegment(20, MODE),
    builtinJumps: BUILTIN_JUMPS,
    helpers: helpersFor(has),
    frameRecord: { callerFrame: 0, returnAddress: 4 },
  };
}

/** A prefetch is only a hint, and needs SSE. */
function intrinsicsFor(has: Has): Target["intrinsics"] {
  const name = "llvm.prefetch.p0";
  return has("-sse") ? new Map([...INTRINSICS!, [name, { ...INTRINSICS!.get(name)!, build: () => [] }]]) : INTRINSICS;
}

function build(has: Has): NativeTarget {
  const forms = formsFor(has);
  const patterns = selection(forms, has);
  const obstacleToFloats = lacksSse(has) ? "the processor lacks SSE2" : undefined;
  return {
    name: "i386",
    dataLayout: "e-m:e-p:32:32-p270:32:32-p271:32:32-p272:64:64-i128:128-f64:32:64-f80:32-n8:16:32-S128",
    names: PROCESSOR_NAMES,
    addressModels: () => ANY_MODEL,
    refusedFeatures: REFUSED_FEATURES,
    honours: [...PROTECTIONS, "patchable-function-entry", "patchable-function-prefix", "use-soft-float"],
    legality: legality(has, patterns),
    vectorCosts: lacksSse(has) ? undefined : () => VECTOR_COSTS.get().vectorCosts(has),
    abi: { ...abiFor(has), c: () => C_ABI.get().SYSTEM_V },
    separateSpace: (space) => space >= 256 && space <= 258 ? SEGMENTS.get().SEGMENTS[space - 256] : undefined,
    inlineAssembly: inlineAssembly(has),
    intrinsics: intrinsicsFor(has),
    intrinsicRows: (name) => name.startsWith("llvm.x86.") ? INTRINSIC_TABLE.get().tableFor(name) : undefined,
    hardening: (lowering) => HARDENING.get().hardeningFor(lowering),
    format: FORMAT,
    predictsBranches: true,
    beforeLegalizing: has("fma") ? contractProducts : undefined,
    selection: patterns,
    state: () => ({ ...STATE.get().stateFor(has), obstacleToFloats }),
    backEnds: { asm: ASSEMBLY, obj: OBJECT },
    machine: {
      registers: registersFor(has),
      frame: FRAME,
      afterReuse: (code) => savesCarries(code, forms) ? CARRY_CHAINS.get().chainCarries(code, forms) : code,
      beforeAllocation(code, lowering): Code {
        const whole = complete(code, has);
        return optimizes(lowering) ? markArguments(whole, forms) : whole;
      },
      afterPlacing: (code, lowering) =>
        optimizes(lowering) ? pushArguments(foldTailCalls(code, lowering), forms) : code,
      afterFrame: has("avx") ? clearUpperHalves : undefined,
      branching: BRANCHING,
      peephole: peepholeFor(forms),
      syntax: syntaxFor(has),
      dwarfNumber,
      encoding: () => ENCODER.get().ENCODING,
    },
  };
}

let target: NativeTarget | undefined;

export function i386({ text }: Triple): NativeTarget {
  if (text.includes("iamcu")) refuse("The IAMCU calling convention is not supported", NO_POSITION);
  if (target === undefined) {
    const extensions = processors();
    const base = builtFromFeatures(extensions, (features) => build(having(features)));
    target = { ...base, refusedProcessors: refusedProcessors(extensions) };
  }
  return target;
}
