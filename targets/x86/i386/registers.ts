/**
 * The registers of 32-bit mode: the first eight of each bank. Only four of the general ones have a low byte.
 *
 * @module
 */

import { i32 } from "../../../core/dag/value_type.ts";
import { bankOf, indexOf, type Register, type RegisterClass } from "../../../core/machine/register.ts";
import * as wide from "../registers.ts";

export const { RAX: EAX, RCX: ECX, RDX: EDX, RBX: EBX, RSP: ESP, RBP: EBP, RSI: ESI, RDI: EDI } = wide;

export const CALLER_SAVED: readonly Register[] = [EAX, ECX, EDX];
/** ebx comes late, since bytes and calls through the PLT want it. */
export const CALLEE_SAVED: readonly Register[] = [ESI, EDI, EBX, EBP];

export const GENERAL: RegisterClass = { ...wide.GPR, registers: [...CALLER_SAVED, ...CALLEE_SAVED], bytes: 4 };
export const WITH_LOW_BYTE: RegisterClass = { ...GENERAL, name: "abcd", registers: [...CALLER_SAVED, EBX] };
/** Where the PLT wants the GOT's address. As a class, and not a fixed operand, it lets that address stay in ebx. */
export const STUB_BASE: RegisterClass = { ...GENERAL, name: "ebx", registers: [EBX] };
export const XMM: RegisterClass = { ...wide.XMM, registers: wide.XMM.registers.slice(0, 8) };
export const YMM: RegisterClass = { ...wide.YMM, registers: XMM.registers };

export const MODE: wide.Mode = { word: i32, bytes: 4, suffix: "l", general: GENERAL, stack: "%esp" };

export function exists(register: Register): boolean {
  return bankOf(register) <= XMM.bank && indexOf(register) < 8;
}

/** As in 64-bit mode, but a whole general register has 32 bits. */
export function registerName(register: Register, modifier = ""): string {
  if (register === wide.RETURN_ADDRESS) return "%eip";
  return wide.registerName(register, bankOf(register) === GENERAL.bank && modifier === "" ? "k" : modifier);
}

export const RETURN_COLUMN = 8;
const DWARF_XMM0 = 21;

/** DWARF numbers the general registers as the hardware does. */
export function dwarfNumber(register: Register): number {
  if (register === wide.RETURN_ADDRESS) return RETURN_COLUMN;
  return bankOf(register) === XMM.bank ? DWARF_XMM0 + indexOf(register) : register;
}
