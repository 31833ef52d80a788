/**
 * Remembers a stencil for each shape of tree. A shape is all that a pattern could ask about: every node's operation,
 * type, attribute and data, and which nodes are the same. It leaves out only registers and the numbers of slots,
 * so trees of one shape get the same instructions.
 *
 * Shapes form a trie over a tree's nodes in preorder.
 *
 * @module
 */

import type { Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import type { Module } from "../../core/ir/module.ts";
import type { PatternSet } from "../../core/pattern/pattern.ts";
import type { Stencil } from "./stencil.ts";

export class Shape {
  stencil: Stencil | undefined = undefined;
  /** Most shapes go on in only one way, which then needs no map. */
  #firstKey: unknown = undefined;
  #first: Shape | undefined = undefined;
  #others: Map<unknown, Shape> | undefined = undefined;

  /** Goes on with one node, leaving its operands to the caller. */
  with({ op, type, attribute, data }: Node, isAtHand: boolean): Shape {
    const hasAttribute = attribute !== 0 && op !== Op.slot, hasData = data !== undefined;
    let shape = this.#then(type.id << 14 | op << 3 | (isAtHand ? 4 : 0) | (hasAttribute ? 2 : 0) | (hasData ? 1 : 0));
    if (hasAttribute) shape = shape.#then(attribute);
    return hasData ? shape.#then(data) : shape;
  }

  /** Goes on with a node that came before, at this place in the preorder. */
  withRepeat(place: number): Shape {
    return this.#then(~place);
  }

  #then(key: unknown): Shape {
    if (this.#first === undefined) {
      this.#firstKey = key;
      return this.#first = new Shape();
    }
    if (key === this.#firstKey) return this.#first;
    let next = (this.#others ??= new Map()).get(key);
    if (next === undefined) this.#others.set(key, next = new Shape());
    return next;
  }
}

/** Shapes hold a module's symbols and constants, so they last only as long as it does. */
const roots = new WeakMap<Module, Map<PatternSet, Shape>>();

export function emptyShape(module: Module, patterns: PatternSet): Shape {
  let byPatterns = roots.get(module);
  if (byPatterns === undefined) roots.set(module, byPatterns = new Map());
  let root = byPatterns.get(patterns);
  if (root === undefined) byPatterns.set(patterns, root = new Shape());
  return root;
}
