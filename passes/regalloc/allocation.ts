/**
 * What both allocators give, and what the checkers read.
 *
 * An allocator sees operands and constraints, never opcodes, and leaves its input alone.
 *
 * Requires: SSA form with block parameters, where each block follows its dominator. Critical edges need not be split.
 * Ensures: blocks keep their numbers and the order of their edges; blocks for edges' moves are appended; nothing that
 * is inserted writes the flags.
 *
 * @module
 */

import type { Code } from "../../core/machine/code.ts";
import type { Register } from "../../core/machine/register.ts";

export interface Allocation {
  readonly code: Code;
  /** By original block: where its instructions went. */
  readonly origins: readonly BlockOrigin[];
  /** The registers that were withheld from the allocator. */
  readonly reserved: readonly Register[];
  /** Where a block's parameter is, once the moves of the edge into the block have run. */
  readonly homeOf: (block: number, index: number) => Home;
}

/** A value may be in both places, or in neither: `NO_REGISTER` and `NO_SLOT`. */
export interface Home {
  readonly register: Register;
  readonly slot: number;
}

/** How an allocated block relates to the block of the same number that it came from. */
export interface BlockOrigin {
  /** One for each original instruction. */
  readonly fates: readonly Fate[];
  /** How many instructions at the start belong to the block's only incoming edge. */
  readonly edgeMoves: number;
}

/** Whether an instruction was kept, and its index in the allocated block. It is packed, as each instruction has one. */
export type Fate = number & { readonly tag?: "fate" };

export function keptAt(index: number): Fate {
  return index;
}

/** The fate of an instruction that was not needed, and would otherwise have had this index. */
export function droppedAt(index: number): Fate {
  return ~index;
}

export function isKept(fate: Fate): boolean {
  return fate >= 0;
}

/** The index that the instruction has in the allocated block, or would have had. */
export function newIndexOf(fate: Fate): number {
  return fate >= 0 ? fate : ~fate;
}
