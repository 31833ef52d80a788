/**
 * What AArch64 does differently on Mach-O: its operators for relocations, and its thread-local variables.
 *
 * @module
 */

import { defineOp, Op } from "../../core/dag/op.ts";
import { i64 } from "../../core/dag/value_type.ts";
import { def, form, symbol } from "../../core/machine/form.ts";
import { registerSet } from "../../core/machine/register.ts";
import { emit, type Pattern, pattern } from "../../core/pattern/pattern.ts";
import { tree } from "../../core/pattern/term.ts";
import type { Target } from "../../core/target/target.ts";
import { MACH_O } from "../../passes/emit/mach_o.ts";
import { ASSEMBLY } from "../../passes/native.ts";
import { s } from "./patterns/vocabulary.ts";
import { GENERAL } from "./registers.ts";
import { syntaxFor } from "./syntax.ts";

const THREAD_LOCAL_ADDRESS = defineOp("aarch64.threadLocalAddress");

/** The descriptor's function takes and gives x0. It keeps every other register that can hold a value. */
function threadLocalPattern(): Pattern {
  const call = form("adrp x0, {1}@TLVPPAGE\nldr x0, [x0, {1}@TLVPPAGEOFF]\nldr x16, [x0]\nblr x16", [
    def(GENERAL, 0),
    symbol,
  ], { control: "call", clobbers: registerSet([0]), writesFlags: true });
  return pattern(tree(THREAD_LOCAL_ADDRESS, [s]), emit(call, s));
}

export function withMachO({ dataLayout, abi, selection, machine }: Target): Partial<Target> {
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
    machine: { ...machine!, syntax: syntaxFor(MACH_O) },
  };
}
