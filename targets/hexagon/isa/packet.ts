/**
 * Which instructions may share a packet, and which of them then share a word. An assembler finds the same compounds and
 * duplexes by itself, so assembly never spells them out.
 *
 * @module
 */

import { assignSlots } from "../../kit/mod.ts";
import { DUPLEX_CLASSES } from "./fused_opcodes.ts";
import { NOT_EXTENDED } from "./opcode.ts";
import { compoundOf, type Operation, SLOT_0, UPPER_SLOTS } from "./operation.ts";

/** A packet has no more words than this, extenders included. */
export const MOST_WORDS = 4;

export interface Duplex<Label> {
  /** In slot 1 and in slot 0. */
  readonly high: Operation<Label>;
  readonly low: Operation<Label>;
  readonly code: number;
}

export interface Fused<Label> {
  /** What takes a word of its own, a compound included, in the program's order. */
  readonly singles: readonly Operation<Label>[];
  readonly duplex: Duplex<Label> | undefined;
}

export function wordsIn(operations: readonly Operation[]): number {
  return operations.reduce((sum, { extended }) => sum + (extended === NOT_EXTENDED ? 1 : 2), 0);
}

function isStore({ unit: { access } }: Operation): boolean {
  return access === "store" || access === "exclusive";
}

/** Whether the memory can take all of their accesses at once. */
export function suitMemory(operations: readonly Operation[]): boolean {
  return !operations.some(({ unit }) => unit.access === "exclusive") || operations.filter(isStore).length === 1;
}

function duplexOf<Label>(high: Operation<Label>, low: Operation<Label>): Duplex<Label> | undefined {
  const [upper, lower] = [high.half!, low.half!];
  const code = DUPLEX_CLASSES[lower.group][upper.group];
  // Only slot 1 can be extended, and only slot 0 can jump or make a frame.
  if (code === undefined || low.extended !== NOT_EXTENDED || high.unit.isJump || high.unit.slots === SLOT_0) {
    return undefined;
  }
  // Within one group the smaller opcode goes in slot 1, but stores keep their order.
  const isInOrder = upper.group !== lower.group || upper.opcode.bits <= lower.opcode.bits ||
    high.unit.access === "store";
  return isInOrder ? { high, low, code } : undefined;
}

function withCompound<Label>(operations: readonly Operation<Label>[]): readonly Operation<Label>[] {
  const jumps = operations.filter(({ unit }) => unit.isJump);
  if (jumps.length !== 1 || !jumps[0].mayCompound) return operations;
  for (const first of operations) {
    const compound = compoundOf(first, jumps[0]);
    if (compound) return operations.filter((each) => each !== first).map((each) => each === jumps[0] ? compound : each);
  }
  return operations;
}

/** Makes a compound if it can, and then a duplex if that leaves slots for the rest. */
export function fuse<Label>(operations: readonly Operation<Label>[]): Fused<Label> {
  const all = withCompound(operations);
  for (let j = 1; j < all.length; j++) {
    for (let i = 0; i < j; i++) {
      const [earlier, later] = [all[i], all[j]];
      if (!earlier.half || !later.half) continue;
      const mayTurn = earlier.unit.access !== "store" || later.unit.access !== "store" || earlier.unit.slots === SLOT_0;
      const duplex = duplexOf(earlier, later) ?? (mayTurn ? duplexOf(later, earlier) : undefined);
      if (duplex === undefined) continue;
      const singles = all.filter((each) => each !== earlier && each !== later);
      if (assignSlots(singles.map(({ unit }) => unit.slots & UPPER_SLOTS))) return { singles, duplex };
    }
  }
  return { singles: all, duplex: undefined };
}

/** The single instructions in the order of their words, which is from the highest slot down. */
export function inSlotOrder<Label>({ singles, duplex }: Fused<Label>): readonly Operation<Label>[] | undefined {
  if (singles.length === 1 && !duplex) return singles;
  // Slot 0 goes to the last store, which thus lands last, or else to the last load.
  const accesses = singles.filter(({ unit }) => unit.access !== undefined);
  const lowest = accesses.find(({ unit }) => unit.slots === SLOT_0) ?? accesses.findLast(isStore) ?? accesses.at(-1);
  const slots = assignSlots(
    singles.map((each) => each === lowest ? SLOT_0 : each.unit.slots & (duplex ? UPPER_SLOTS : -1)),
  );
  return slots && singles.toSorted((a, b) => slots[singles.indexOf(b)] - slots[singles.indexOf(a)]);
}
