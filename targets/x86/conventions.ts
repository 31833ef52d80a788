/**
 * The conventions besides C's, as their differences from it.
 *
 * @module
 */

import { f128, f32, f64, i1, i32, i64, vector } from "../../core/dag/value_type.ts";
import { type Form, form, type OperandSpec, type Traits } from "../../core/machine/form.ts";
import { bankOf, type Register, registerSet } from "../../core/machine/register.ts";
import { alignUp } from "../../core/support/bits.ts";
import { refuse } from "../../core/support/refusal.ts";
import type { Convention, Situation, Variant, Variants } from "../../core/target/convention.ts";
import { ALL_KEYWORDS, releasing, without } from "../kit/conventions.ts";
import { X87_RESULTS } from "./abi.ts";
import type { Has } from "./features.ts";
import { REGISTERS } from "./frame.ts";
import { asVex } from "./instructions/vex.ts";
import {
  AVX512_REGISTERS,
  CALLEE_SAVED,
  CALLER_SAVED,
  R10,
  R11,
  R12,
  R13,
  R14,
  R15,
  R8,
  R9,
  RAX,
  RBP,
  RBX,
  RCX,
  RDI,
  RDX,
  RSI,
  XMM,
} from "./registers.ts";
import { win64 } from "./win64.ts";

const same: Variant = () => ({});

function isLeft({ isFull }: Situation): boolean {
  return !isFull;
}

/** With its return address, what a callee pops keeps the stack aligned. */
const popping: Variant = () => ({ poppedBytes: (stackBytes) => alignUp(stackBytes + 8, 16) - 8 });

/** The registers of GHC's abstract machine: its base, stack and heap pointers, six values, and the stack's limit. */
const ghc: Variant = (base) => ({
  ...releasing(base, REGISTERS, CALLEE_SAVED),
  arguments: [
    { types: [i64], registers: [R13, RBP, R12, RBX, R14, RSI, RDI, R8, R9, R15] },
    {
      types: [f32, f64, ...base.arguments.flatMap(({ types }) => types).filter(({ lanes }) => lanes > 0)],
      registers: XMM.registers.slice(1, 7),
    },
  ],
  widensTo: i64,
  ignoredKeywords: ALL_KEYWORDS,
  lacksVarargs: true,
});

const swift: Variant = (base) => ({
  arguments: [{ types: [i64], keyword: "sret", registers: [RAX] }, ...base.arguments],
  results: [
    { types: [i32, i64], registers: [RAX, RDX, RCX, R8] },
    { types: [f32, f64, f128], registers: XMM.registers.slice(0, 4), when: isLeft },
    ...base.results,
  ],
  returnsResultPointer: false,
});

const preserveNone: Variant = (base) => {
  const { clobbers, registers } = releasing(base, REGISTERS, [RBX, R12, R13, R14, R15]);
  return {
    clobbers,
    registers: { ...registers, prologueScratch: RBX },
    arguments: [
      {
        types: [i32, i64],
        registers: [R12, R13, R14, R15, RDI, RSI, RDX, RCX, R8, R9, R11, RAX],
        // As with llc, narrower integers go by C's rules.
        when: ({ isFull, member }) => !isFull && member.bits > 16,
        takesCopyAddresses: true,
      },
      ...base.arguments,
    ],
    tailCallRegister: R10,
    isLostInStubs: true,
    lacksVarargs: true,
  };
};

/** What a function does to keep these registers too, unless they hold its result. */
function preserving(base: Convention, kept: readonly Register[], has: Has): Partial<Convention> {
  const keepsAvx512 = kept.includes(AVX512_REGISTERS[0]);
  const whole = vector(keepsAvx512 ? 8 : has("avx") ? 4 : 2, i64);
  const typeByBank = [i64, whole, vector(has("avx512bw") ? 64 : 16, i1)];
  const keepsVectors = kept.includes(X87_RESULTS[0]);
  const plainReturn = (operands: readonly OperandSpec[], traits: Traits): Form => {
    const legacy = form("ret", operands, traits);
    return has("avx") ? asVex(legacy) : legacy;
  };
  // A prologue may probe the stack with r11, so it is for the frame to save.
  const calleeSaved = [...base.registers?.calleeSaved ?? CALLEE_SAVED, R11];
  return {
    registers: kept.includes(R11) ? { calleeSaved, prologueScratch: R11 } : base.registers,
    preserves(results, { function: owner }): ReturnType<NonNullable<Convention["preserves"]>> {
      if (keepsVectors && results.includes(X87_RESULTS[0])) {
        refuse("Cannot compile a function that keeps all SSE registers and returns on the x87 stack", owner.position);
      }
      if (keepsAvx512 && !has("avx512vl")) {
        refuse("Cannot compile a function that keeps all of AVX-512's registers without avx512vl", owner.position);
      }
      return kept.filter((register) => register !== R11 && !results.includes(register))
        .map((register) => ({ register, type: typeByBank[bankOf(register)] }));
    },
    return: keepsVectors ? plainReturn : base.return,
  };
}

/** A convention whose callers rely on these registers too. If rax is one, it does not bring an `sret` pointer back. */
function keeping(kept: readonly Register[], has: Has): Variant {
  return (base) => ({
    ...preserving(base, kept, has),
    // A callee keeps no more than 256 bits of a vector register.
    clobbers: without(base.clobbers, has("avx512f") ? kept.filter((each) => bankOf(each) !== XMM.bank) : kept),
    returnsResultPointer: !kept.includes(RAX),
    isLostInStubs: true,
  });
}

export function variantsFor(has: Has): Variants {
  const most = CALLER_SAVED.filter((register) => register !== R11);
  return {
    x86_64_sysvcc: same,
    x86_stdcallcc: same,
    x86_fastcallcc: same,
    x86_thiscallcc: same,
    win64cc: (base) => win64(base, has),
    ghccc: ghc,
    tailcc: (base) => ({ ...base.variants!.fastcc, ...popping(base) }),
    tailcallopt: popping,
    swiftcc: swift,
    swifttailcc: (base) => ({ ...swift(base), ...popping(base), ...releasing(base, REGISTERS, [R13, R14]) }),
    swifterror: (base) => releasing(base, REGISTERS, [R12]),
    preserve_mostcc: keeping(most, has),
    preserve_allcc: keeping([...most, ...XMM.registers], has),
    preserve_nonecc: preserveNone,
    cxx_fast_tlscc: keeping([RCX, RDX, RSI, R8, R9, R10, R11], has),
    no_caller_saved_registers: (base) =>
      preserving(base, [...CALLER_SAVED, ...XMM.registers, ...has("avx512f") ? AVX512_REGISTERS : []], has),
    no_callee_saved_registers: (base) => ({
      clobbers: registerSet([...CALLER_SAVED, ...CALLEE_SAVED, ...XMM.registers, ...AVX512_REGISTERS]),
      registers: { ...base.registers, calleeSaved: [] },
      preserves: undefined,
    }),
  };
}
