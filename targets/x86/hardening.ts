/**
 * Control-flow enforcement (CET), patchable entries, `__fentry__`, and the clearing of registers.
 *
 * A shadow stack needs no code, except where `__builtin_longjmp` leaves frames without returning from them.
 *
 * @module
 */

import { displacement, type Instruction, make } from "../../core/machine/code.ts";
import { def, type Form, form, symbol } from "../../core/machine/form.ts";
import type { Register } from "../../core/machine/register.ts";
import { runtimeSymbol } from "../../core/object/symbol.ts";
import type { BranchTracking, Clearable, ClearableUnit, Hardening } from "../../core/target/hardening.ts";
import type { Lowering } from "../../core/target/target.ts";
import { BUILTIN_JUMPS, builtinJumps } from "./builtin_jumps.ts";
import { type Has, lacksSse } from "./features.ts";
import { JUMP_INDIRECT } from "./instructions/control.ts";
import { underAvx, x86TraitsOf } from "./instructions/traits.ts";
import { asVex } from "./instructions/vex.ts";
import { CALLEE_SAVED, CALLER_SAVED, GPR, HIGH_VECTORS, MASKS, R10, R11, RBP, XMM } from "./registers.ts";

const END_BRANCH = make(form("endbr64", []));
const UNTRACKED_JUMP = form("notrack jmp *{0}", JUMP_INDIRECT.operands, JUMP_INDIRECT);

const TRACKING: BranchTracking = {
  forCalls: END_BRANCH,
  forJumps: END_BRANCH,
  markerBytes: 4,
  exempt: (jump) => jump.form === JUMP_INDIRECT ? { ...jump, form: UNTRACKED_JUMP } : undefined,
};
const TRACKING_BUT_FOR_CALLS: BranchTracking = { ...TRACKING, forCalls: undefined };

/** Where the shadow stack is off, `rdsspq` does nothing, and leaves the zero. */
const SAVE_SHADOW = ["xorl %eax, %eax", "rdsspq %rax", "movq %rax, 32(%rdi)"];
/** `incsspq` pops at most 255 entries at a time. */
// deno-fmt-ignore
const UNWIND_SHADOW = [
  "xorl %ecx, %ecx", "rdsspq %rcx", "testq %rcx, %rcx", "je 2f",
  "movq 32(%rdi), %rax", "subq %rcx, %rax", "jbe 2f", "shrq $3, %rax",
  "1:", "movl $255, %ecx", "cmpq %rcx, %rax", "cmovbq %rax, %rcx", "incsspq %rcx", "subq %rcx, %rax", "jne 1b",
  "2:",
];
const PROTECTED_JUMPS = builtinJumps({ beforeSet: SAVE_SHADOW, onResuming: ["endbr64"], beforeJump: UNWIND_SHADOW });

function protectBuiltinJump(instruction: Instruction): readonly Instruction[] | undefined {
  if (instruction.form === BUILTIN_JUMPS.set) return [{ ...instruction, form: PROTECTED_JUMPS.set }];
  return instruction.form === BUILTIN_JUMPS.jump ? [{ ...instruction, form: PROTECTED_JUMPS.jump }] : undefined;
}

/** An assembler would shorten some of these if they were spelled as instructions. */
function inBytes(...bytes: number[]): Instruction {
  return make(form(`.byte ${bytes.map((byte) => `0x${byte.toString(16)}`).join(", ")}`, []));
}

/** One instruction that does nothing, by its length less one. */
const NOPS: readonly Instruction[] = [
  make(form("nop", [])),
  inBytes(0x66, 0x90),
  inBytes(0x0f, 0x1f, 0x00),
  inBytes(0x0f, 0x1f, 0x40, 0),
  inBytes(0x0f, 0x1f, 0x44, 0, 0),
  inBytes(0x66, 0x0f, 0x1f, 0x44, 0, 0),
  inBytes(0x0f, 0x1f, 0x80, 0, 0, 0, 0),
  inBytes(0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0),
];
const CALL_BYTES = 5;

function longNops(bytes: number): Instruction[] {
  const nops: Instruction[] = [];
  for (let left = bytes; left > 0; left -= NOPS.length) nops.push(NOPS[Math.min(left, NOPS.length) - 1]);
  return nops;
}

const CALL = form("call {0:callee}", [symbol]);

const CLEAR_GENERAL = form("xorl {0:k}, {0:k}", [def(GPR)], { writesFlags: true });
const CLEAR_VECTOR = form("xorps {0}, {0}", [def(XMM)], underAvx("vxorps {0}, {0}, {0}"));

const OTHERS = [R10, R11, ...CALLEE_SAVED.filter((register) => register !== RBP)];

/** rax counts as an argument, since it is one in a variadic call. */
function clearable(has: Has): Clearable[] {
  const clearVector = has("avx") ? asVex(CLEAR_VECTOR) : CLEAR_VECTOR;
  return [
    ...Array.from(new Set([...CALLER_SAVED, ...OTHERS]), (register) => ({
      register,
      isGeneral: true,
      carriesArguments: !OTHERS.includes(register),
      clear: make(CLEAR_GENERAL, register),
    })),
    ...has("avx512f") ? clearableWithAvx512() : [],
    ...(lacksSse(has) ? [] : XMM.registers).map((register, i) => ({
      register,
      isGeneral: false,
      carriesArguments: i < 8,
      clear: make(clearVector, register),
    })),
  ];
}

const times = (count: number, line: string): string[] => Array.from({ length: count }, () => line);
const isInlineAssembly = (form: Form): boolean => form.isInlineAssembly === true;

/** A register keeps its value when it is popped, so the whole stack is filled with zeros first. */
const X87_STACK: ClearableUnit = {
  isUsedBy: (form) => x86TraitsOf(form).usesX87 === true || isInlineAssembly(form),
  clear: [make(form([...times(8, "fldz"), ...times(8, "fstp %st(0)")].join("\n"), []))],
};

/** `vpxord` on one of zmm16 to zmm31. In bytes, it needs no encoder for AVX-512. */
function clearHighVector(i: number): Instruction {
  return inBytes(0x62, i < 8 ? 0xa1 : 0x01, (15 - i) << 3 | 5, 0x40, 0xef, 0xc0 | (i & 7) * 9);
}

/** `kxorw`. */
function clearMask(i: number): Instruction {
  return inBytes(0xc5, 0xfc - 8 * i, 0x47, 0xc0 | i * 9);
}

function clearableWithAvx512(): Clearable[] {
  const each = (registers: readonly Register[], clear: (i: number) => Instruction): Clearable[] =>
    registers.map((register, i) => ({ register, isGeneral: false, carriesArguments: false, clear: clear(i) }));
  return [...each(HIGH_VECTORS, clearHighVector), ...each(MASKS, clearMask)];
}

/** Without VL they are reserved, and only inline assembly can have used them. */
const RESERVED_VECTORS: ClearableUnit = {
  isUsedBy: isInlineAssembly,
  clear: HIGH_VECTORS.map((_, i) => clearHighVector(i)),
};

export function hardeningFor({ function: owner, module: { flags } }: Lowering, has: Has): Hardening {
  const { attributes } = owner.signature;
  const tracking = attributes.has("nocf_check") ? TRACKING_BUT_FOR_CALLS : TRACKING;
  const isTracked = Boolean(flags.get("cf-protection-branch"));
  const hook = runtimeSymbol("__fentry__", Boolean(flags.get("RtLibUseGOT")));
  const hasX87 = !has("-x87") && !has("soft-float") && !has("use-soft-float");
  return {
    tracking: isTracked ? tracking : undefined,
    replace: isTracked || flags.get("cf-protection-return") ? protectBuiltinJump : undefined,
    nop: { instruction: NOPS[0], bytes: 1 },
    longNops,
    fentry: { call: make(CALL, displacement({ symbol: hook })), nop: NOPS[CALL_BYTES - 1] },
    clearable: attributes.has("zero-call-used-regs") ? clearable(has) : undefined,
    clearableUnits: [...hasX87 ? [X87_STACK] : [], ...has("avx512f") && !has("avx512vl") ? [RESERVED_VECTORS] : []],
  };
}
