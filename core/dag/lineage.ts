/**
 * How a snapshot came from the IR, kept only for a function with debug information. A phase adds one link, which holds
 * the tables that it made anyway. No link counts as a use, so the code is the same with and without them.
 *
 * @module
 */

import type { Position } from "../support/refusal.ts";
import type { Node } from "./dag.ts";

/** A store to a frame slot that does not happen where the IR has it, or that makes up for such a one. */
export interface SlotWrite {
  readonly slot: number;
  /** In bytes, as is `size`. */
  readonly offset: number;
  readonly size: number;
  /** A `join` is the parameter by which a block receives the bytes. After a `catchUp` they are in memory again. */
  readonly kind: "store" | "join" | "catchUp";
  readonly value: Node | undefined;
  readonly block: number;
  readonly position: Position;
}

/** Stands for a slot, and lags while any store is outstanding. */
export const ANY_MEMORY = -1;
/** Stands for a slot, and lags while a store is outstanding whose pointer may lead to any local. */
export const ANY_SLOT = -2;

/** The IR's locals, as they were built. */
export interface Built {
  readonly kind: "built";
  readonly earlier: undefined;
  /** By a local's index: its node, or its members' nodes. */
  readonly locals: readonly (Node | readonly Node[] | undefined)[];
  /** The slot's address for each local that was given one by its lifetime. */
  readonly sharedSlots: readonly Node[];
  /** By a parameter's index as a local: the slot that keeps a copy of it. */
  readonly homes: ReadonlyMap<number, number> | undefined;
}

/** What a phase did. */
export type Change =
  /** By id, the node that has each old one's value. For an illegal type it is a stand-in, which lists the parts. */
  | { readonly kind: "replaced"; readonly nodes: readonly (Node | undefined)[] }
  /** By block, whether some paths now go round it, so that its values no longer hold in the blocks after it. */
  | { readonly kind: "bypassed"; readonly blocks: readonly boolean[] }
  /** These slots left memory. The writes name nodes as they are at this link. */
  | { readonly kind: "promoted"; readonly slots: readonly number[]; readonly writes: readonly SlotWrite[] }
  /** These stores are about to be dropped or merged into later ones. */
  | { readonly kind: "delayed"; readonly writes: readonly SlotWrite[] };

export type Lineage = Built | Change & { readonly earlier: Lineage };

/** Without a lineage nobody follows values, and it stays so. */
export function extended(earlier: Lineage | undefined, change: Change): Lineage | undefined {
  return earlier && { ...change, earlier };
}

/** How scheduled code came from the IR. */
export interface Origin {
  readonly lineage: Lineage;
  /** The node whose register serves for this one of the last snapshot: itself, unless it needs no instruction. */
  readonly sourceOf: (node: Node) => Node;
  /** Its virtual register, or a call's first result's. Any lower number means that it has none. */
  readonly registerOf: (node: Node) => number;
  /** In unoptimized code, by block: the position of the `br` that ends it, which is not yet an instruction. */
  readonly jumps?: ReadonlyMap<number, Position>;
}
