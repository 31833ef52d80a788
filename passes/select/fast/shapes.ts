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
import type { ValueType } from "../../../core/dag/value_type.ts";
import type { Module } from "../../../core/ir/module.ts";
import { bindsLocally, hasLocalLinkage, type LinkSymbol } from "../../../core/object/symbol.ts";
import type { PatternSet } from "../../../core/pattern/pattern.ts";
import { Trie } from "../../../core/support/trie.ts";
import type { Stencil } from "./stencil.ts";

export type Shape = Trie<Stencil>;

const MARK_BITS = 3;
const OP_BITS = 11;
/** Targets may define any number of operations. Each from this one on takes a second step. */
const LAST_PACKED_OP = (1 << OP_BITS) - 1;

/** Shapes hold a module's constants, so they last only as long as it does. */
const roots = new WeakMap<Module, Shape>();

export function emptyShape(module: Module, patterns: PatternSet): Shape {
  if (!roots.has(module)) roots.set(module, new Trie());
  return roots.get(module)!.step(patterns);
}

/** Goes on with one node, leaving its operands to the caller. */
export function withNode(before: Shape, { op, type, attribute, data }: Node, isAtHand: boolean): Shape {
  const hasData = data !== undefined;
  const shape = withHead(before, op, type, op === Op.slot ? 0 : attribute, isAtHand, hasData);
  if (op === Op.symbol) return shape.step(reachOf(data as LinkSymbol)).step((data as LinkSymbol).align);
  return hasData ? shape.step(data) : shape;
}

function reachOf(symbol: LinkSymbol): number {
  return (bindsLocally(symbol) ? 1 : 0) | (symbol.area === undefined ? 0 : 2) | (hasLocalLinkage(symbol) ? 4 : 0);
}

/** Goes on with a sealed node, which patterns see as a parameter with this attribute. */
export function withParameter(before: Shape, type: ValueType, attribute: number): Shape {
  return withHead(before, Op.parameter, type, attribute, true, false);
}

/** One small integer holds most of a node, so that most nodes are one step. */
function withHead(
  before: Shape,
  op: Op,
  type: ValueType,
  attribute: number,
  isAtHand: boolean,
  hasData: boolean,
): Shape {
  const marks = (isAtHand ? 4 : 0) | (attribute !== 0 ? 2 : 0) | (hasData ? 1 : 0);
  const head = type.id << OP_BITS + MARK_BITS | Math.min(op, LAST_PACKED_OP) << MARK_BITS | marks;
  const shape = op < LAST_PACKED_OP ? before.step(head) : before.step(head).step(op);
  return attribute !== 0 ? shape.step(attribute) : shape;
}

/** Goes on with a node that came before, at this place in the preorder. */
export function withRepeat(before: Shape, place: number): Shape {
  return before.step(~place);
}
