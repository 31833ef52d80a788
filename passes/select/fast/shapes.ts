/**
 * Remembers a stencil for each shape of tree. A shape is all that a pattern can ask about: every node's operation,
 * type, attribute and data, and which nodes are the same. It leaves out registers and which slot or symbol is
 * meant, so trees of one shape get the same instructions.
 *
 * Shapes form a trie over a tree's nodes in preorder.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import type { Module } from "../../../core/ir/module.ts";
import { bindsLocally, type LinkSymbol } from "../../../core/object/symbol.ts";
import type { PatternSet } from "../../../core/pattern/pattern.ts";
import { Trie } from "../../../core/support/trie.ts";
import type { Stencil } from "./stencil.ts";

export type Shape = Trie<Stencil>;

/** Shapes hold a module's constants, so they last only as long as it does. */
const roots = new WeakMap<Module, Shape>();

export function emptyShape(module: Module, patterns: PatternSet): Shape {
  if (!roots.has(module)) roots.set(module, new Trie());
  return roots.get(module)!.step(patterns);
}

/** Goes on with one node, leaving its operands to the caller. */
export function withNode(before: Shape, { op, type, attribute, data }: Node, isAtHand: boolean): Shape {
  const hasAttribute = attribute !== 0 && op !== Op.slot;
  const hasData = data !== undefined;
  let shape = before.step(type.id << 14 | op << 3 | (isAtHand ? 4 : 0) | (hasAttribute ? 2 : 0) | (hasData ? 1 : 0));
  if (hasAttribute) shape = shape.step(attribute);
  if (op === Op.symbol) return shape.step(bindsLocally(data as LinkSymbol)).step((data as LinkSymbol).align);
  return hasData ? shape.step(data) : shape;
}

/** Goes on with a node that came before, at this place in the preorder. */
export function withRepeat(before: Shape, place: number): Shape {
  return before.step(~place);
}
