/**
 * What the tuples of metadata that affect code mean, whatever they were read from. One that has another shape than
 * expected just gives nothing.
 *
 * @module
 */

import type { Annotation, Attachments } from "./module.ts";

/** A member of a tuple. `Node` is how its source knows a node. */
export type MetadataField<Node> = number | string | { readonly node: Node } | { readonly global: string } | undefined;

/** Gives the members of a tuple, or none for another kind of node. */
export type TupleReader<Node> = (node: Node) => MetadataField<Node>[];

function membersOf<Node>(field: MetadataField<Node>, tupleAt: TupleReader<Node>): MetadataField<Node>[] {
  return typeof field === "object" && "node" in field ? tupleAt(field.node) : [];
}

export function moduleFlagsIn<Node>(
  list: readonly MetadataField<Node>[],
  tupleAt: TupleReader<Node>,
): Map<string, number | string> {
  const flags = new Map<string, number | string>();
  for (const member of list) {
    const [, name, value] = membersOf(member, tupleAt);
    if (typeof name === "string" && (typeof value === "number" || typeof value === "string")) flags.set(name, value);
  }
  return flags;
}

/** The strings in each node of a list. */
export function stringListsIn<Node>(list: readonly MetadataField<Node>[], tupleAt: TupleReader<Node>): string[][] {
  return list.filter(Boolean).map((member) => membersOf(member, tupleAt).filter((field) => typeof field === "string"));
}

/** Each node is a global, then keys and their values. */
export function annotationsIn<Node>(
  list: readonly MetadataField<Node>[],
  tupleAt: TupleReader<Node>,
): Map<string, Annotation[]> {
  const annotations = new Map<string, Annotation[]>();
  for (const member of list) {
    const [subject, ...pairs] = membersOf(member, tupleAt);
    if (typeof subject !== "object" || !("global" in subject)) continue;
    const known = annotations.get(subject.global) ?? annotations.set(subject.global, []).get(subject.global)!;
    for (let i = 0; i < pairs.length; i += 2) {
      const key = pairs[i];
      const values = [pairs[i + 1], ...membersOf(pairs[i + 1], tupleAt)];
      for (const value of values) if (typeof key === "string" && typeof value === "number") known.push([key, value]);
    }
  }
  return annotations;
}

/** What one of a global's attachments asks of the object, if anything. */
export function objectAttachment<Node>(kind: string, node: Node, tupleAt: TupleReader<Node>): Attachments | undefined {
  if (kind === "exclude") return { exclude: true };
  if (kind === "func_sanitize") return { func_sanitize: tupleAt(node).filter((field) => typeof field === "number") };
  if (kind !== "associated") return undefined;
  const [subject] = tupleAt(node);
  return typeof subject === "object" && "global" in subject ? { associated: subject.global } : undefined;
}

/** Empty if the tuple holds something else. */
export function branchWeightsIn<Node>(tuple: readonly MetadataField<Node>[]): readonly number[] {
  const numbers = tuple[0] === "branch_weights" ? tuple.filter((field) => typeof field === "number") : [];
  return numbers.map((weight) => weight >>> 0);
}

/** The string in a tuple such as `!{!"rsp"}`. */
export function loneStringIn<Node>(tuple: readonly MetadataField<Node>[]): string | undefined {
  return tuple.length === 1 && typeof tuple[0] === "string" ? tuple[0] : undefined;
}

/** What `!llvm.loop` says. Only the optimizer has readers keep it. */
export interface LoopHints {
  /** The loop ends, or has effects. */
  readonly mustProgress?: boolean;
  /** How many copies of the body are asked for: 1 forbids unrolling, and `Infinity` asks for all trips. */
  readonly unroll?: number;
  /** Unrolling is asked for, by a factor of our choice. */
  readonly wantsUnrolling?: boolean;
  /** It may not be unrolled with a remainder. */
  readonly forbidsRemainder?: boolean;
  readonly vectorize?: boolean;
  /** How many lanes are asked for. */
  readonly width?: number;
}

function hintNamed(name: unknown, value: number): LoopHints | undefined {
  switch (name) {
    case "llvm.loop.mustprogress":
      return { mustProgress: true };
    case "llvm.loop.unroll.disable":
      return { unroll: 1 };
    case "llvm.loop.unroll.count":
      return value > 0 ? { unroll: value } : undefined;
    case "llvm.loop.unroll.full":
      return { unroll: Infinity };
    case "llvm.loop.unroll.enable":
      return { wantsUnrolling: true };
    case "llvm.loop.unroll.runtime.disable":
      return { forbidsRemainder: true };
    case "llvm.loop.isvectorized":
      return value !== 0 ? { vectorize: false } : undefined;
    case "llvm.loop.vectorize.enable":
      return { vectorize: value !== 0 };
    case "llvm.loop.vectorize.width":
      return value === 1 ? { vectorize: false } : value > 1 ? { width: value } : undefined;
    default:
      return undefined;
  }
}

export function loopHintsIn(node: number, tupleAt: TupleReader<number>): LoopHints | undefined {
  let hints: LoopHints | undefined;
  // The first member is the node itself.
  for (const member of tupleAt(node).slice(1)) {
    if (typeof member !== "object" || !("node" in member)) continue;
    const [name, value] = tupleAt(member.node);
    const hint = hintNamed(name, typeof value === "number" ? value : 0);
    if (hint !== undefined) {
      hints = hints?.vectorize === false ? { ...hints, ...hint, vectorize: false } : { ...hints, ...hint };
    }
  }
  return hints;
}

/** The attribute that a call gets from its value profile: the hash of the callee that most of its calls had. */
export const LIKELY_CALLEE = "likely-callee";

const LIKELY_SHARE = 0.6;

/** A value profile is "VP", its kind (0 for callees) and a total, and then hashes and counts, the greatest first. */
export function likelyCalleeIn<Node>(
  [name, kind, total, hash, count]: readonly MetadataField<Node>[],
): string | undefined {
  const isLikely = name === "VP" && kind === 0 && typeof count === "number" && count > LIKELY_SHARE * Number(total);
  return isLikely && typeof hash === "number" ? `${hash}` : undefined;
}
