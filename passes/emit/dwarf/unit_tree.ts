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
    for (const { home, fragment } of shares) {
      const parent = home === NO_KEY ? undefined : this.#nodeOf(home);
      this.#attach(parent && !belongsToCode(parent) ? this.#entryOfScope(parent) : NO_KEY, fragment);
    }
    for (const { wanted } of this.#pending) for (let i = 0; i < wanted.length; i++) this.#require(wanted[i]);
    return this;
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
    if (isAbstract(key) || belongsToCode(node)) return void this.#includeAbstract(node);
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

  #include(node: DebugNode): void {
    const key = keyOf(node);
    if (!this.#isNew(key)) return;
    const scope = parentOf(node);
    const parent = this.#entryOfScope(scope);
    if (this.#defined.has(key)) return;
    const fragment = this.#described(node, key);
    if (fragment.steps.length === 0) return;
    this.#attach(parent, fragment);
    // A function that also has code of its own needs its statics and imports there too.
    const hasTwin = parent !== NO_KEY && isAbstract(parent) && this.#defined.has(parent - 1);
    if (hasTwin && !node.kind.endsWith("Type") && node.kind !== "DISubprogram") this.#attach(parent - 1, fragment);
  }

  #includeAbstract(node: DebugNode): Key {
    const key = abstractKey(keyOf(node));
    if (this.#isNew(key)) {
      const isFunction = node.kind === "DISubprogram";
      const scope = isFunction ? homeOfFunction(node, this.context) : parentOf(node);
      const parent = scope && belongsToCode(scope) ? this.#includeAbstract(scope) : this.#entryOfScope(scope);
      this.#attach(parent, this.#described(node, key), node.fields.arg || LAST_RANK);
      if (isFunction && isVariadic(node, this.context)) {
        const ellipsis = new FragmentWriter(this.setting);
        writeEllipsis(ellipsis);
        this.#attach(key, ellipsis, ELLIPSIS_RANK);
      }
    }
    return this.#defined.has(key) ? key : NO_KEY;
  }

  /** A lexical block that has no entry leaves what is in it to the scope around it. */
  #entryOfScope(scope: DebugNode | undefined): Key {
    if (scope === undefined) return NO_KEY;
    const key = keyOf(scope);
    if (!belongsToCode(scope)) this.#include(scope);
    else if (this.#defined.has(abstractKey(key))) return abstractKey(key);
    else if (!this.#defined.has(key)) {
      return scope.kind === "DILexicalBlock" ? this.#entryOfScope(parentOf(scope)) : this.#includeAbstract(scope);
    }
    return this.#defined.has(key) ? key : NO_KEY;
  }
}
