/**
 * Texas Instruments' MSP430: 16 bits, no multiplier, and no system. It is written with the kit alone, as a target from
 * outside this repository would be.
 *
 * @module
 */

import {
  actions,
  ASSEMBLY,
  contiguousUnnamed,
  type Convention,
  ELF,
  f64,
  form,
  i16,
  i8,
  legalWhereMatched,
  Op,
  plainAssembly,
  registerAbi,
  registerSet,
  splittingMisaligned,
  type Target,
} from "../kit/mod.ts";
import { GENERAL, MACHINE } from "./machine.ts";
import { selection } from "./patterns.ts";
import { PROCESSOR_NAMES } from "./processor_names.ts";

const ARGUMENTS = [12, 13, 14, 15];

/** As clang has it. A variadic function takes all of its arguments on the stack. */
const CONVENTION: Convention = {
  arguments: [{
    types: [i16],
    registers: ARGUMENTS,
    keepsTogether: ["integer"],
    splitsUpTo: 2,
    when: ({ isVariadic }) => !isVariadic,
  }],
  results: [{ types: [i16], registers: ARGUMENTS }],
  returnsResultPointer: true,
  widensTo: i16,
  stackSlotBytes: 2,
  stackAlign: 2,
  clobbers: registerSet([11, ...ARGUMENTS]),
  tailCallRegister: 11,
  exceptionRegisters: [12, 13],
  call: (operands, traits, callee, isDirect, isTail) =>
    form(`${isTail ? "br" : "call"} ${isDirect ? "#" : ""}{${callee}}`, operands, traits),
  return: (operands, traits) => form("ret", operands, traits),
  ...contiguousUnnamed(i16),
};

/** The EABI's names. Its helpers for 64 bits have a convention of their own, so those keep libgcc's names. */
// deno-fmt-ignore
const HELPERS = {
  __mulhi3: "__mspabi_mpyi", __divhi3: "__mspabi_divi", __udivhi3: "__mspabi_divu", __modhi3: "__mspabi_remi",
  __umodhi3: "__mspabi_remu", __mulsi3: "__mspabi_mpyl", __divsi3: "__mspabi_divli", __udivsi3: "__mspabi_divul",
  __modsi3: "__mspabi_remli", __umodsi3: "__mspabi_remul",
};

/** These work on bytes by way of words. */
const WORD_OPERATIONS = [Op.mul, Op.sdiv, Op.udiv, Op.srem, Op.urem, Op.shl, Op.lshr, Op.ashr];

function build(): Target {
  const patterns = selection();
  return {
    name: "msp430",
    dataLayout: "e-m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16",
    names: PROCESSOR_NAMES,
    legality: {
      classes: new Map([[i8, GENERAL], [i16, GENERAL]]),
      actions: [
        ...legalWhereMatched(patterns),
        actions({ promoteTo: i16 }, WORD_OPERATIONS, [i8]),
        splittingMisaligned([i16]),
      ],
      runtimeIntegerBits: 64,
      longDouble: f64,
      needsAlignment: true,
    },
    abi: { ...registerAbi(CONVENTION), helpers: HELPERS },
    selection: patterns,
    inlineAssembly: plainAssembly({
      classes: [GENERAL],
      registerNamed: (name) => GENERAL.registers.find((register) => name === `r${register}`),
      unused: /^(cc|sr|r2)$/,
      memory: (register) => `0(${register})`,
      immediatePrefix: "#",
    }),
    backEnds: { asm: ASSEMBLY },
    machine: MACHINE,
    format: ELF,
  };
}

let built: Target | undefined;

export function msp430(): Target {
  return built ??= build();
}
