/**
 * The general registers, numbered as the hardware does, and the SSE registers.
 *
 * @module
 */

import { bankOf, indexOf, physical, type Register, type RegisterClass } from "../../core/machine/register.ts";

const bank = (number: number): Register[] => Array.from({ length: 16 }, (_, index) => physical(number, index));

export const [RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15] = bank(0);

export const CALLER_SAVED: readonly Register[] = [RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11];
/** r12 and r13 come late because they take an extra byte as a base. */
export const CALLEE_SAVED: readonly Register[] = [RBX, R14, R15, RBP, R12, R13];

/** The upper half of a register that holds an `i32` may be anything. */
export const GPR: RegisterClass = { name: "gpr", bank: 0, registers: [...CALLER_SAVED, ...CALLEE_SAVED], bytes: 8 };
/** Holds vectors, and floats of every width in its low bytes. */
export const XMM: RegisterClass = { name: "xmm", bank: 1, registers: bank(1), bytes: 16 };
/** The same registers with their upper halves, which AVX adds. */
export const YMM: RegisterClass = { ...XMM, name: "ymm", bytes: 32 };

const names = (legacy: string, suffix: string): string[] => [
  ...legacy.split(" ").map((name) => `%${name}`),
  ...Array.from({ length: 8 }, (_, index) => `%r${index + 8}${suffix}`),
];

const BYTES = names("al cl dl bl spl bpl sil dil", "b");
const WORDS = names("ax cx dx bx sp bp si di", "w");
const LONGS = names("eax ecx edx ebx esp ebp esi edi", "d");
/** To the unwinder, the return address is the register after the last general one. */
export const RETURN_ADDRESS: Register = physical(0, 16);
const QUADS = [...names("rax rcx rdx rbx rsp rbp rsi rdi", ""), "%rip"];
const VECTORS = XMM.registers.map((_, index) => `%xmm${index}`);
const WIDE_VECTORS = XMM.registers.map((_, index) => `%ymm${index}`);

/** The modifiers are those of inline assembly: `b`, `w` and `k` name the low 8, 16 and 32 bits, and `t` names 256. */
export function registerName(register: Register, modifier = ""): string {
  if (bankOf(register) === XMM.bank) return (modifier === "t" ? WIDE_VECTORS : VECTORS)[indexOf(register)];
  return (modifier === "k" ? LONGS : modifier === "b" ? BYTES : modifier === "w" ? WORDS : QUADS)[register];
}

/** DWARF has the first eight general registers in this order, and the SSE registers after the return address. */
const DWARF_ORDER = [RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP];
const DWARF_XMM0 = 17;

export function dwarfNumber(register: Register): number {
  if (bankOf(register) === XMM.bank) return DWARF_XMM0 + indexOf(register);
  return register < R8 ? DWARF_ORDER.indexOf(register) : register;
}
