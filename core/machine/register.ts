/**
 * Registers are numbers. A physical one is its bank times 32 plus its index in the bank, so a set of
 * one bank's registers is a 32-bit mask. Virtual ones follow.
 *
 * @module
 */

export type Register = number;

/** Stands where there is none, as for an address without an index. */
export const NO_REGISTER: Register = -1;
export const BANK_COUNT = 4;
export const FIRST_VIRTUAL: Register = BANK_COUNT * 32;

/** One mask for each bank; missing ones are empty. */
export type RegisterSet = readonly number[];

/** Registers of one bank that can hold a kind of value. */
export interface RegisterClass {
  readonly name: string;
  readonly bank: number;
  /** What the allocator may hand out, the cheapest first. */
  readonly registers: readonly Register[];
  /** The size and the alignment of a spill slot. */
  readonly bytes: number;
}

/** The number of a bank's register. */
export function physical(bank: number, index: number): Register {
  return bank * 32 + index;
}

export function bankOf(register: Register): number {
  return register >> 5;
}

export function isVirtual(register: Register): boolean {
  return register >= FIRST_VIRTUAL;
}

/** These physical registers, as a set. */
export function registerSet(registers: readonly Register[]): RegisterSet {
  const masks = new Array<number>(BANK_COUNT).fill(0);
  for (const register of registers) masks[bankOf(register)] |= 1 << register;
  return masks;
}

export function hasRegister(set: RegisterSet, register: Register): boolean {
  return (set[bankOf(register)] >>> register & 1) === 1;
}
