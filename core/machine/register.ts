/**
 * Registers, and sets of them. All arithmetic on their bits is in this file.
 *
 * A machine has up to four _banks_, each of up to 32 _register units_: the smallest parts that can be written alone. A
 * physical register is an aligned run of 1, 2, 4 or 8 units, and two registers overlap if they share a unit. ARM's
 * floats are one bank:
 *
 *     unit    0    1    2    3
 *           | s0 | s1 | s2 | s3 |    physical(1, 0), physical(1, 1), ...
 *           |   d0    |   d1    |    physical(1, 0, 2), physical(1, 1, 2), ...
 *
 * A register's number says which units it has, so overlap needs no table. A register of one unit is numbered as that
 * unit is: its bank times 32, plus its index. The wider ones follow by width, and then the virtual registers.
 *
 * The types here are numbers with a tag that exists only for the type checker. A plain number passes for any of them,
 * but none passes for another.
 *
 * @module
 */

/** A physical or a virtual register. */
export type Register = number & { readonly tag?: "register" };
/** A register unit, numbered across all banks. */
export type Unit = number & { readonly tag?: "unit" };
/** How many units a register has. */
export type Width = 1 | 2 | 4 | 8;
/** All the registers of one bank and one width. No two of them overlap. */
export type Family = number & { readonly tag?: "family" };
/** A set of one family's registers. Each has the bit of its first unit. */
export type RegisterMask = number & { readonly tag?: "register mask" };
/** A set of one bank's units. */
export type UnitMask = number & { readonly tag?: "unit mask" };
/** Physical registers of any banks and widths, as their units: one mask for each bank. Missing masks are empty. */
export type RegisterSet = readonly UnitMask[];

/** Registers of one bank and one width that can hold a kind of value. */
export interface RegisterClass {
  readonly name: string;
  readonly bank: number;
  /** What the allocator may hand out, the cheapest first. */
  readonly registers: readonly Register[];
  /** The size and the alignment of a spill slot. */
  readonly bytes: number;
  /**
   * Set for scalable vectors: a spill slot has `vscale` times so many bytes. `bytes` is then the most that this can be,
   * and only classes with the same `scaledBytes` may have the same.
   */
  readonly scaledBytes?: number;
  /** A narrower value is in the high bits of its register, and not the low ones. */
  readonly fillsFromTop?: boolean;
}

// A physical register's bits are, from the top: two for the logarithm of its width, two for its bank, and five for its
// first unit within the bank. The helpers spell these sizes out, since V8 does not fold an exported constant.
export const BANK_COUNT = 4;
export const UNITS_PER_BANK = 32;
export const UNIT_COUNT = BANK_COUNT * UNITS_PER_BANK;
export const WIDEST: Width = 8;

/** Stands where there is none, as for an address without an index. */
export const NO_REGISTER: Register = -1;
/** The number of the first virtual register. All below it are physical. */
export const FIRST_VIRTUAL: Register = 4 * UNIT_COUNT;
/** The mask that rules out no register. */
export const ANY_REGISTER: RegisterMask = -1;

/** The families below this are those of one unit. */
const FIRST_WIDE_FAMILY: Family = 4;
/** By the logarithm of a width: the bits of the units with which such a register can start. */
const STARTS = [-1, 0x55555555, 0x11111111, 0x01010101];

// Single registers.

/** A bank's register. With a `width`, it is the bank's `index`th run of so many units. */
export function physical(bank: number, index: number, width: Width = 1): Register {
  return (31 - Math.clz32(width)) * UNIT_COUNT + bank * UNITS_PER_BANK + index * width;
}

export function isVirtual(register: Register): boolean {
  return register >= FIRST_VIRTUAL;
}

/** The bank of a physical register. */
export function bankOf(register: Register): number {
  return register >> 5 & 3;
}

/** The `index` that `physical` made this register from. */
export function indexOf(register: Register): number {
  return (register & 31) >> (register >> 7);
}

/** How many units a physical register has. */
export function widthOf(register: Register): Width {
  return 1 << (register >> 7) as Width;
}

/** The first of a physical register's units. The others follow it. */
export function firstUnitOf(register: Register): Unit {
  return register & 127;
}

/** A physical register's units, within its bank. */
export function unitsOf(register: Register): UnitMask {
  return (1 << (1 << (register >> 7))) - 1 << register;
}

/** One of a physical register's units, counted from its first. */
export function unitMaskAt(register: Register, part: number): UnitMask {
  return 1 << register + part;
}

/** Whether writing one register changes the other. A virtual register overlaps only itself, as does `NO_REGISTER`. */
export function overlaps(a: Register, b: Register): boolean {
  if (a === b) return true;
  if ((a | b) < 128 || isVirtual(a) || isVirtual(b)) return false;
  return bankOf(a) === bankOf(b) && (unitsOf(a) & unitsOf(b)) !== 0;
}

// Families.

/** The family of a physical register. That of `NO_REGISTER` is no real register's. */
export function familyOf(register: Register): Family {
  return register >> 5;
}

/** The family that all of a class's registers are in. */
export function familyOfClass({ bank, registers }: RegisterClass): Family {
  return registers.length === 0 ? bank : registers[0] >> 5;
}

function bankOfFamily(family: Family): number {
  return family & 3;
}

function widthOfFamily(family: Family): Width {
  return 1 << (family >> 2) as Width;
}

/** How many units each of a class's registers has. */
export function widthOfClass(registers: RegisterClass): Width {
  return widthOfFamily(familyOfClass(registers));
}

/** The family's register that has this unit, which must be of the family's bank. */
export function registerAt(family: Family, unit: Unit): Register {
  return family * 32 + (unit & 32 - widthOfFamily(family));
}

/** The family's register whose first unit is another register's, or `NO_REGISTER`. */
export function startingWith(family: Family, other: Register): Register {
  const register = registerAt(family, firstUnitOf(other));
  return firstUnitOf(register) === firstUnitOf(other) ? register : NO_REGISTER;
}

/** The first unit of a bank. Its others follow. */
export function firstUnitOfBank(bank: number): Unit {
  return bank * 32;
}

/** The place of a register or a unit in a table that has an entry for each unit of one bank. */
export function placeInBank(first: Register | Unit): number {
  return first & 31;
}

// Masks. Two of one type combine with `&`, `|` and `~`.

/** The mask that has only this register. */
export function maskOf(register: Register): RegisterMask {
  return 1 << register;
}

/** Whether a mask of the register's own family has it. */
export function maskHas(mask: RegisterMask, register: Register): boolean {
  return (mask >>> register & 1) === 1;
}

/** The lowest register of a mask that is not empty. */
export function lowestIn(family: Family, mask: RegisterMask): Register {
  return family * 32 + 31 - Math.clz32(mask & -mask);
}

/** The lowest unit of a mask that is not empty. */
export function lowestUnitIn(bank: number, units: UnitMask): Unit {
  return bank * 32 + 31 - Math.clz32(units & -units);
}

/** The mask without its lowest member, for going through the members in order. */
export function withoutLowest<Mask extends RegisterMask | UnitMask>(mask: Mask): Mask {
  return (mask & mask - 1) as Mask;
}

export function countIn(mask: RegisterMask | UnitMask): number {
  let count = 0;
  for (let rest = mask; rest !== 0; rest = withoutLowest(rest)) count++;
  return count;
}

/** Adds to each member's entry in a table that is indexed by `placeInBank`. */
export function addToEach(table: Float64Array, mask: RegisterMask, amount: number): void {
  for (let rest: number = mask; rest !== 0; rest &= rest - 1) table[31 - Math.clz32(rest & -rest)] += amount;
}

/** Empties each member's entry in a list that is indexed by unit. */
export function clearEach(list: unknown[], bank: number, units: UnitMask): void {
  for (let rest: number = units; rest !== 0; rest &= rest - 1) {
    list[bank * 32 + 31 - Math.clz32(rest & -rest)] = undefined;
  }
}

/** The cheapest of a class's registers that is in `mask`, which must have one. */
export function cheapestIn({ registers }: RegisterClass, mask: RegisterMask): Register {
  let i = 0;
  while ((mask >>> registers[i] & 1) === 0) i++;
  return registers[i];
}

/** All the units of these registers. */
export function unitsIn(family: Family, mask: RegisterMask): UnitMask {
  return family < FIRST_WIDE_FAMILY ? mask as number : unitsInWide(family, mask);
}

/** The family's registers that have any of these units. */
export function touching(family: Family, units: UnitMask): RegisterMask {
  return family < FIRST_WIDE_FAMILY ? units as number : touchingWide(family, units);
}

/** The family's registers that have no units but these. */
export function within(family: Family, units: UnitMask): RegisterMask {
  return family < FIRST_WIDE_FAMILY ? units as number : withinWide(family, units);
}

// The wide cases are apart, so that a machine without overlap gets the three above inlined as one comparison each.

function unitsInWide(family: Family, mask: RegisterMask): UnitMask {
  return Math.imul(mask & STARTS[family >> 2], (1 << widthOfFamily(family)) - 1);
}

function touchingWide(family: Family, units: UnitMask): RegisterMask {
  let gathered: number = units;
  for (let step = 1; step < widthOfFamily(family); step *= 2) gathered |= gathered >>> step;
  return gathered & STARTS[family >> 2];
}

function withinWide(family: Family, units: UnitMask): RegisterMask {
  return touchingWide(family, units) & ~touchingWide(family, ~units);
}

// Sets.

/** These physical registers, as a set. */
export function registerSet(registers: readonly Register[]): RegisterSet {
  const set = emptySet();
  for (const register of registers) addRegister(set, register);
  return set;
}

/** A set to be filled. */
export function emptySet(): UnitMask[] {
  return [0, 0, 0, 0];
}

export function clearSet(set: UnitMask[]): void {
  set[0] = 0;
  set[1] = 0;
  set[2] = 0;
  set[3] = 0;
}

export function addRegister(set: UnitMask[], register: Register): void {
  set[register >> 5 & 3] |= register < 128 ? 1 << register : unitsOf(register);
}

export function removeRegister(set: UnitMask[], register: Register): void {
  set[register >> 5 & 3] &= ~unitsOf(register);
}

export function addAll(set: UnitMask[], other: RegisterSet): void {
  for (let bank = 0; bank < other.length; bank++) set[bank] |= other[bank];
}

/** A new set, with one more register. */
export function withRegister(set: RegisterSet, register: Register): RegisterSet {
  const larger = registerSet([register]).slice();
  addAll(larger, set);
  return larger;
}

/** Whether the set has any part of a physical register. */
export function hasRegister(set: RegisterSet, register: Register): boolean {
  return (set[register >> 5 & 3] & unitsOf(register)) !== 0;
}

/** The family's registers of which the set has any part. It must have a mask for the family's bank. */
export function touchedBy(family: Family, set: RegisterSet): RegisterMask {
  return touching(family, set[bankOfFamily(family)]);
}
