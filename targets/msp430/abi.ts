/**
 * The calling convention, and the runtime's helpers.
 *
 * @module
 */

import { type Abi, contiguousUnnamed, type Convention, form, i16, registerAbi, registerSet } from "../kit/mod.ts";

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
  ignoredKeywords: ["inreg", "nest", "swiftself", "swifterror", "swiftasync"],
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

export function abi(): Abi {
  return { ...registerAbi(CONVENTION), helpers: HELPERS };
}
