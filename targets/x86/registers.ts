/**
 * The general registers, numbered as the hardware does, the vector registers, and the masks.
 *
 * @module
 */

import { i64, type ValueType } from "../../core/dag/value_type.ts";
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

/** How wide the general registers and addresses are. */
export interface Mode {
  readonly word: ValueType;
  readonly bytes: number;
  /** That of an instruction on a word. */
  readonly suffix: string;
  readonly general: RegisterClass;
  /** The stack pointer, as a template names it. */
  readonly stack: string;
}

export const LONG_MODE: Mode = { word: i64, bytes: 8, suffix: "q", general: GPR, stack: "%rsp" };

export function hasUpperHalves({ bytes }: RegisterClass): boolean {
  return bytes > XMM.bytes;
}

/** AVX-512 adds sixteen vector registers, and eight masks. */
export const HIGH_VECTORS: readonly Register[] = XMM.registers.map((_, index) => physical(XMM.bank, 16 + index));
export const MASK_BANK = 2;
export const MASKS: readonly Register[] = bank(MASK_BANK).slice(0, 8);
/** Calls destroy them all. */
export const AVX512_REGISTERS: readonly Register[] = [...HIGH_VECTORS, ...MASKS];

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
const [VECTORS, WIDE_VECTORS, FULL_VECTORS] = ["x", "y", "z"].map((width) =>
  Array.from({ length: 32 }, (_, index) => `%${width}mm${index}`)
);

/** The modifiers are those of inline assembly: `b`, `w`, `k`, `t` and `g` name the low 8, 16, 32, 256 and 512 bits. */
export function registerName(register: Register, modifier = ""): string {
  const bank = bankOf(register);
  if (bank === XMM.bank) {
    return (modifier === "t" ? WIDE_VECTORS : modifier === "g" ? FULL_VECTORS : VECTORS)[indexOf(register)];
  }
  if (bank === MASK_BANK) return `%k${indexOf(register)}`;
  return (modifier === "k" ? LONGS : modifier === "b" ? BYTES : modifier === "w" ? WORDS : QUADS)[register];
}

/** DWARF has the first eight general registers in this order, and the SSE registers after the return address. */
const DWARF_ORDER = [RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP];
const DWARF_XMM0 = 17;
const DWARF_XMM16 = 67;
const DWARF_K0 = 118;

export function dwarfNumber(register: Register): number {
  const index = indexOf(register);
  if (bankOf(register) === XMM.bank) return index < 16 ? DWARF_XMM0 + index : DWARF_XMM16 + index - 16;
  if (bankOf(register) === MASK_BANK) return DWARF_K0 + index;
  return register < R8 ? DWARF_ORDER.indexOf(register) : register;
}
