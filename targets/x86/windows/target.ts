/**
 * x86-64 on Windows, for Microsoft's toolchain and for MinGW.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { f64, i64 } from "../../../core/dag/value_type.ts";
import type { Syntax } from "../../../core/machine/machine.ts";
import type { CoffFlavor } from "../../../core/object/coff.ts";
import type { ObjectFormat } from "../../../core/object/format.ts";
import type { Pattern, PatternSet } from "../../../core/pattern/pattern.ts";
import { onDemand } from "../../../core/support/on_demand.ts";
import { builtFromFeatures } from "../../../core/target/features.ts";
import type { NativeLowering, NativeTarget, TargetIntrinsic } from "../../../core/target/target.ts";
import type { Triple } from "../../../core/target/triple.ts";
import { COFF } from "../../../passes/emit/coff/coff.ts";
import { sehDirectives } from "../../../passes/emit/coff/directives.ts";
import { registerAbi } from "../../../passes/lower/calls/register_abi.ts";
import { type Has, having, processors } from "../features.ts";
import { integerForms } from "../instructions/integer.ts";
import { registerName } from "../registers.ts";
import { syntaxFor } from "../syntax.ts";
import { build } from "../target.ts";
import { WINDOWS_CALLEE_SAVED, windowsConvention } from "./convention.ts";
import { frameLowering, WINDOWS_FRAME } from "./frame.ts";
import { FUNCLETS, mayHaveFunclets } from "./funclets.ts";
import { lastLook } from "./last_look.ts";
import { runtimeFor } from "./runtime.ts";
import { fitGlobal, lowerThreadLocal, threadLocalPattern } from "./symbols.ts";

export const C_ABI = onDemand(() => import("./c_abi.ts"), "rare");

/** The convention needs SSE, and the x87 is the only way to compute with an `x86_fp80`. */
const REFUSED_FEATURES = /^(-sse2?|-x87|\+soft-float)$/;

const STACK_OPS: readonly Op[] = [Op.dynamicAlloca, Op.stackSave, Op.stackRestore, Op.frameAddress, Op.returnAddress];

/** A frame pointer is at no fixed distance from it. */
const RETURN_ADDRESS_SLOT: TargetIntrinsic = {
  signature: "p0",
  build: (b) => b.newSlot(i64, { kind: "incoming", size: 8, align: 8, offset: -8 }),
};

function selectionFor(usual: PatternSet): PatternSet {
  const isKept = ({ match }: Pattern): boolean => match.kind !== "tree" || !STACK_OPS.includes(match.op);
  return {
    ...usual,
    patterns: [...usual.patterns.filter(isKept), ...WINDOWS_FRAME.stackPatterns, threadLocalPattern()],
  };
}

function syntaxOf(format: ObjectFormat): Syntax {
  const usual = syntaxFor(format);
  const bare = (register: number): string => registerName(register).slice(1);
  return {
    ...usual,
    directives: { unwind: (ops) => sehDirectives(ops, registerName) },
    intel: { ...usual.intel!, directives: { unwind: (ops) => sehDirectives(ops, bare) } },
  };
}

function onWindows(usual: NativeTarget, has: Has, flavor: CoffFlavor): NativeTarget {
  const { abi, legality, machine } = usual;
  const format = COFF[flavor];
  return {
    ...usual,
    dataLayout: usual.dataLayout.replace("m:e", "m:w"),
    addressModels: undefined,
    refusedFeatures: new RegExp(`${usual.refusedFeatures!.source}|${REFUSED_FEATURES.source}`),
    honours: [],
    fitGlobal: (global) => fitGlobal(global, flavor),
    legality: flavor === "msvc" ? { ...legality, longDouble: f64 } : legality,
    abi: {
      ...registerAbi(windowsConvention(has)),
      ...runtimeFor(flavor),
      c: () => C_ABI.get()[flavor === "msvc" ? "MSVC" : "MINGW"],
      lowerThreadLocal,
      builtinJumps: abi.builtinJumps,
      trampoline: abi.trampoline,
      reserved: abi.reserved,
    },
    intrinsics: new Map([...usual.intrinsics!, ["llvm.addressofreturnaddress", RETURN_ADDRESS_SLOT]]),
    state: () => ({ ...usual.state!(), threadPointer: undefined }),
    compileFunclets: (body, lowering, schedule) =>
      mayHaveFunclets(body, lowering)
        ? FUNCLETS.get().compileFunclets(body, lowering as NativeLowering, schedule)
        : undefined,
    format,
    selection: selectionFor(usual.selection),
    machine: {
      ...machine,
      registers: { ...machine.registers, calleeSaved: WINDOWS_CALLEE_SAVED },
      frame: frameLowering(has("avx")),
      afterPlacing: lastLook,
      syntax: syntaxOf(format),
    },
  };
}

const targets: Partial<Record<CoffFlavor, NativeTarget>> = {};

function withSubtargets(flavor: CoffFlavor): NativeTarget {
  const forms = integerForms();
  return builtFromFeatures(processors(), (features) => {
    const has = having(new Set([...features, "noredzone"]));
    return onWindows(build(has, forms), has, flavor);
  });
}

export function windows({ coffFlavor }: Triple): NativeTarget {
  return targets[coffFlavor!] ??= withSubtargets(coffFlavor!);
}
