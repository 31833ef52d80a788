/**
 * Apple's arm64, as its differences from the standard AArch64 record: first the calling convention, which
 * also works with ELF, and then Mach-O.
 *
 * @module
 */

import { plainAccess } from "../../core/dag/access.ts";
import { defineOp, Op } from "../../core/dag/op.ts";
import { bf16, f16, f32, f64, i32, i64 } from "../../core/dag/value_type.ts";
import { def, form, symbol } from "../../core/machine/form.ts";
import { registerSet } from "../../core/machine/register.ts";
import { emit, type Pattern, pattern } from "../../core/pattern/pattern.ts";
import { tree } from "../../core/pattern/term.ts";
import { alignUp } from "../../core/support/bits.ts";
import type { Convention } from "../../core/target/convention.ts";
import { amended } from "../../core/target/features.ts";
import type { Target } from "../../core/target/target.ts";
import { MACH_O } from "../../passes/emit/mach_o.ts";
import { registerAbi } from "../../passes/lower/calls/register_abi.ts";
import { ASSEMBLY } from "../../passes/native.ts";
import { AAPCS64 } from "./abi.ts";
import { s } from "./patterns/vocabulary.ts";
import { GENERAL, PLATFORM_REGISTER } from "./registers.ts";
import { type Relocations, symbolSyntax } from "./syntax.ts";
import { aarch64 } from "./target.ts";

const RELOCATIONS: Relocations = {
  page: ["", "@PAGE"],
  low: ["", "@PAGEOFF"],
  gotPage: ["", "@GOTPAGE"],
  gotLow: ["", "@GOTPAGEOFF"],
};

const THREAD_LOCAL_ADDRESS = defineOp("aarch64.threadLocalAddress");

/** A `va_list` is a pointer to the next argument on the stack. */
function convention(): Convention {
  return {
    ...AAPCS64,
    arguments: [
      {
        types: AAPCS64.arguments.flatMap(({ types }) => types),
        registers: [],
        keepsTogether: ["argument"],
        alignOnStack: () => 8,
        when: ({ isVararg, isUniformArray }) => isVararg && isUniformArray,
      },
      {
        types: [i32],
        registers: [],
        alignOnStack: () => 16,
        when: (part) => part.isVararg && part.isFirst && part.count > 1,
      },
      { types: [f16, bf16, f32], registers: [], extendsTo: f64, when: ({ isVararg }) => isVararg },
      ...AAPCS64.arguments.map((rule) => ({ ...rule, alignsPairs: false })),
    ],
    packsStack: true,
    stacksVarargs: true,
    varargRegisters: () => [],
    saveVarargs: (b, _values, named) => {
      const first = b.newSlot(i64, { kind: "incoming", size: 8, align: 8, offset: alignUp(named.stackBytes, 8) });
      return (list) => void b.store(first, list, plainAccess(8));
    },
  };
}

/** The descriptor's function takes and gives x0. It keeps every other register that can hold a value. */
function threadLocalPattern(): Pattern {
  const call = form("adrp x0, {1}@TLVPPAGE\nldr x0, [x0, {1}@TLVPPAGEOFF]\nldr x16, [x0]\nblr x16", [
    def(GENERAL, 0),
    symbol,
  ], { control: "call", clobbers: registerSet([0]), writesFlags: true });
  return pattern(tree(THREAD_LOCAL_ADDRESS, [s]), emit(call, s));
}

function withConvention({ legality, abi }: Target): Partial<Target> {
  return {
    dataLayout: "e-m:e-i64:64-i128:128-n32:64-S128",
    legality: { ...legality, longDouble: f64 },
    abi: {
      ...abi,
      ...registerAbi(convention()),
      lowerThreadLocal: abi.lowerThreadLocal,
      vaListBytes: 8,
      reserved: [PLATFORM_REGISTER],
      chainsFrames: true,
      protectsEveryArray: true,
    },
  };
}

function withMachO({ dataLayout, abi, selection, machine }: Target): Partial<Target> {
  return {
    dataLayout: dataLayout.replace("m:e", "m:o"),
    format: MACH_O,
    backEnds: { asm: ASSEMBLY },
    abi: {
      ...abi,
      helpers: { ...abi.helpers, exp10: "__exp10", exp10f: "__exp10f" },
      lowerThreadLocal: (b, variable) => b.node(THREAD_LOCAL_ADDRESS, i64, [b.leaf(Op.symbol, i64, 0, variable)]),
    },
    selection: { ...selection, patterns: [...selection.patterns, threadLocalPattern()] },
    machine: { ...machine!, syntax: { ...machine!.syntax, ...symbolSyntax(RELOCATIONS), comment: ";" } },
  };
}

export function appleOnElf(): Target {
  return amended(aarch64(), withConvention);
}

export function apple(): Target {
  return amended(appleOnElf(), withMachO);
}
