/**
 * Arranges a unit's fragments into a tree, by a work list. It starts with the functions' shares and the unit's roots.
 * Each node that a fragment refers to is then described in a fragment of its own, which becomes a child of the entry of
 * the node's scope.
 *
 * A unit has its own entry for all that it refers to, so no reference leaves it.
 *
 * @module
 */

import type { DebugNode } from "../../../core/ir/debug/node.ts";
import { DISPFlag, DW_TAG } from "./constants.ts";
import { describeAbstract, homeOfFunction, isFull, isVariadic, writeEllipsis } from "./declarations.ts";
import type { UnitContext } from "./describe/context.ts";
import { describe, parentOf, rootsOf } from "./describe/describe.ts";
import { abstractKey, type Fragment, FragmentWriter, idOf, isAbstract, type Key, keyOf, NO_KEY } from "./fragment.ts";
import type { FunctionShare } from "./function.ts";
import type { Setting } from "./setting.ts";

/** Children are written by rank, so that parameters keep their order. */
export interface Child {
  readonly rank: number;
  readonly fragment: Fragment;
}

const ELLIPSIS_RANK = 0x10000;
const LAST_RANK = ELLIPSIS_RANK + 1;

/** By unit and key: the fragments that have been made, by whichever tree. */
const descriptions = new WeakMap<UnitContext, Map<Key, Fragment>>();

/** Whether its entry, if it has one that is not abstract, comes with a function's share. */
function belongsToCode({ kind, fields }: DebugNode): boolean {
  if (kind === "DISubprogram") return ((fields.spFlags ?? 0) & DISPFlag.Definition) !== 0;
  return kind === "DILexicalBlock" || kind === "DILocalVariable" || kind === "DILabel";
}

export class UnitTree {
  /** By key, with `NO_KEY` for the unit: the children that follow those in the entry's own fragment. */
  readonly children = new Map<Key, Child[]>();
  readonly #defined = new Set<Key>();
  /** Keeps a cycle of scopes from being followed for ever. */
  readonly #visited = new Set<Key>();
  /** Fragments whose references have yet to be followed. */
  readonly #pending: Fragment[] = [];
  readonly #descriptions: Map<Key, Fragment>;

  constructor(private readonly context: UnitContext, private readonly setting: Setting) {
    if (!descriptions.has(context)) descriptions.set(context, new Map());
    this.#descriptions = descriptions.get(context)!;
  }

  /** `extras` get entries as the roots do. */
  grow(shares: readonly FunctionShare[], extras: readonly DebugNode[] = []): this {
    for (const { fragment } of shares) this.#define(fragment);
    // Where a function's own types and statics go depends on whether it has been inlined anywhere.
    for (const { fragment } of shares) for (const key of fragment.wanted) if (isAbstract(key)) this.#require(key);
    if (isFull(this.context)) { for (const root of [...rootsOf(this.context), ...extras]) this.#include(root); }
    for (const { home, fragment } of shares) this.#attach(home === NO_KEY ? NO_KEY : this.#entryOfHome(home), fragment);
    for (const { wanted } of this.#pending) for (let i = 0; i < wanted.length; i++) this.#require(wanted[i]);
    return this;
  }

  /** A function that lies in another goes with that one's code, if there is any. */
  #entryOfHome(home: Key): Key {
    const node = this.#nodeOf(home);
    if (!belongsToCode(node)) return this.#entryOfScope(node);
    return this.#defined.has(home) ? home : NO_KEY;
  }

  #nodeOf(key: Key): DebugNode {
    return this.setting.module.debug!.nodeAt(idOf(key));
  }

  #define(fragment: Fragment): void {
    const { defined } = fragment;
    for (let i = 0; i < defined.length; i++) this.#defined.add(defined[i]);
    this.#pending.push(fragment);
  }

  #attach(parent: Key, fragment: Fragment, rank = LAST_RANK): void {
    const siblings = this.children.get(parent);
    if (siblings) siblings.push({ rank, fragment });
    else this.children.set(parent, [{ rank, fragment }]);
  }

  /** Sees to it that a reference leads somewhere. One to a key that is not abstract is content with either entry. */
  #require(key: Key): void {
    if (this.#defined.has(key)) return;
    const node = this.#nodeOf(key);
    if (isAbstract(key) || belongsToCode(node)) return this.#includeAbstract(node);
    this.#include(node);
    if (this.#defined.has(key)) return;
    const unknown = new FragmentWriter(this.setting);
    unknown.open(DW_TAG.unspecified_type, node);
    unknown.close();
    this.#define(unknown);
    this.#attach(NO_KEY, unknown);
  }

  #isNew(key: Key): boolean {
    if (this.#defined.has(key) || this.#visited.has(key)) return false;
    this.#visited.add(key);
    return true;
  }

  #described(node: DebugNode, key: Key): Fragment {
    let fragment = this.#descriptions.get(key);
    if (fragment === undefined) {
      const out = fragment = new FragmentWriter(this.setting);
      (isAbstract(key) ? describeAbstract : describe)(node, out, this.context);
      this.#descriptions.set(key, fragment);
    }
    this.#define(fragment);
    return fragment;
  }

  /** The node and the scopes round it for as long as they are `missing`, the outermost first. Recursion might overflow. */
  #chainOf(node: DebugNode, missing: (node: DebugNode) => boolean): DebugNode[] {
    const chain: DebugNode[] = [];
    for (let each: DebugNode | undefined = node; each && missing(each); each = this.#parentOf(each)) chain.push(each);
    return chain.reverse();
  }

  #parentOf(node: DebugNode): DebugNode | undefined {
    return node.kind === "DISubprogram" && belongsToCode(node) ? homeOfFunction(node, this.context) : parentOf(node);
  }

  readonly #lacksEntry = (node: DebugNode): boolean => !belongsToCode(node) && this.#isNew(keyOf(node));
  readonly #lacksAbstractEntry = (node: DebugNode): boolean =>
    belongsToCode(node) && this.#isNew(abstractKey(keyOf(node)));

  #include(innermost: DebugNode): void {
    for (const node of this.#chainOf(innermost, this.#lacksEntry)) {
      const parent = this.#entryOfScope(parentOf(node));
      if (this.#defined.has(keyOf(node))) continue;
      const fragment = this.#described(node, keyOf(node));
      if (fragment.steps.length === 0) continue;
      this.#attach(parent, fragment);
      // A function that also has code of its own needs its statics and imports there too.
      const hasTwin = parent !== NO_KEY && isAbstract(parent) && this.#defined.has(parent - 1);
      if (hasTwin && !node.kind.endsWith("Type") && node.kind !== "DISubprogram") this.#attach(parent - 1, fragment);
    }
  }

  #includeAbstract(innermost: DebugNode): void {
    for (const node of this.#chainOf(innermost, this.#lacksAbstractEntry)) {
      const key = abstractKey(keyOf(node));
      const parent = this.#entryOfScope(this.#parentOf(node));
      this.#attach(parent, this.#described(node, key), node.fields.arg || LAST_RANK);
      if (node.kind === "DISubprogram" && isVariadic(node, this.context)) {
        const ellipsis = new FragmentWriter(this.setting);
        writeEllipsis(ellipsis);
        this.#attach(key, ellipsis, ELLIPSIS_RANK);
      }
    }
  }

  /** Of the node's two keys, the one that has an entry. The abstract one is preferred. */
  #entryOf(node: DebugNode): Key {
    const key = keyOf(node);
    return this.#defined.has(abstractKey(key)) ? abstractKey(key) : this.#defined.has(key) ? key : NO_KEY;
  }

  /** A lexical block that has no entry leaves what is in it to the scope round it. */
  #entryOfScope(scope: DebugNode | undefined): Key {
    while (scope?.kind === "DILexicalBlock" && this.#entryOf(scope) === NO_KEY) scope = parentOf(scope);
    if (scope === undefined) return NO_KEY;
    if (this.#entryOf(scope) === NO_KEY) {
      if (belongsToCode(scope)) this.#includeAbstract(scope);
      else this.#include(scope);
    }
    return this.#entryOf(scope);
  }
}
