/**
 * The members of a large aggregate, as a tree that an update shares with the original. A chain of
 * `insertvalue`s would otherwise copy all the members at each step.
 *
 * @module
 */

import type { Node } from "../../core/dag/dag.ts";

const LEAF_SIZE = 32;

export type MemberTree =
  | { readonly size: number; readonly members: readonly Node[] }
  | { readonly size: number; readonly low: MemberTree; readonly high: MemberTree };

export function treeOf(members: readonly Node[], start = 0, size = members.length): MemberTree {
  if (size <= LEAF_SIZE) return { size, members: members.slice(start, start + size) };
  const half = size >> 1;
  return { size, low: treeOf(members, start, half), high: treeOf(members, start + half, size - half) };
}

/** `inserted` takes the places from `start` on, which may begin before this tree and end after it. */
export function withMembers(tree: MemberTree, start: number, inserted: readonly Node[]): MemberTree {
  const { size } = tree;
  if (start >= size || start + inserted.length <= 0) return tree;
  if ("members" in tree) return { size, members: tree.members.map((member, i) => inserted[i - start] ?? member) };
  const { low, high } = tree;
  return { size, low: withMembers(low, start, inserted), high: withMembers(high, start - low.size, inserted) };
}

export function membersBetween(tree: MemberTree, start: number, end: number): readonly Node[] {
  if (start >= tree.size || end <= 0) return [];
  if ("members" in tree) return tree.members.slice(Math.max(start, 0), end);
  const { low, high } = tree;
  return membersBetween(low, start, end).concat(membersBetween(high, start - low.size, end - low.size));
}
