/**
 * x86-64 with SSE2, for the System V ABI.
 *
 * @module
 */

import type { Target } from "../../core/target.ts";
import { registerAbi } from "../../passes/calls/register_abi.ts";
import { ELF } from "../../passes/emit/elf.ts";
import { BUILTIN_JUMPS } from "./builtin_jumps.ts";
import { systemV } from "./convention.ts";
import { REFUSED_FEATURES } from "./features.ts";
import { FRAME } from "./frame.ts";
import { INLINE_ASSEMBLY } from "./inline_assembly.ts";
import { BRANCHING, GPR_MOVES, XMM_MOVES } from "./instructions/control.ts";
import { integerForms } from "./instructions/integer.ts";
import { INTRINSICS } from "./intrinsics.ts";
import { legality } from "./legality.ts";
import { peepholeFor } from "./peephole.ts";
import { CALLEE_SAVED, GPR, RBP, RBX, registerName, RSP } from "./registers.ts";
import { selection } from "./selection.ts";
import { loadStackGuard } from "./stack_guard.ts";
import { SYNTAX } from "./syntax.ts";
import { lowerThreadLocal } from "./thread_local.ts";

let target: Target | undefined;

export function x86_64(): Target {
  return target ??= build();
}

function build(): Target {
  const forms = integerForms();
  return {
    name: "x86_64",
    dataLayout: "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    refusedFeatures: REFUSED_FEATURES,
    legality: legality(),
    abi: {
      ...registerAbi(systemV()),
      lowerThreadLocal,
      loadStackGuard,
      builtinJumps: BUILTIN_JUMPS,
      vaListBytes: 24,
      frameRecord: { callerFrame: 0, returnAddress: 8 },
    },
    inlineAssembly: INLINE_ASSEMBLY,
    intrinsics: INTRINSICS,
    format: ELF,
    selection: selection(forms),
    machine: {
      registers: {
        movesFor: (registers) => registers.bank === GPR.bank ? GPR_MOVES : XMM_MOVES,
        calleeSaved: CALLEE_SAVED,
        stackPointer: RSP,
        framePointer: RBP,
        basePointer: RBX,
        nameOf: registerName,
      },
      frame: FRAME,
      branching: BRANCHING,
      peephole: peepholeFor(forms),
      syntax: SYNTAX,
    },
  };
}
