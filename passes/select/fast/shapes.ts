/**
 * Remembers a stencil for each shape of tree. A shape is all that a pattern can ask about: every node's operation,
 * type, attribute and data, and which nodes are the same. It leaves out registers and which slot or symbol is
 * meant, so trees of one shape get the same instructions.
 *
 * Shapes form a trie over a tree's nodes in preorder. Every node of every function walks it, so shapes and keys are
 * integers, and all the trie's links lie in one open-addressed hash table.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import type { Module } from "../../../core/ir/module.ts";
import { bindsLocally, type LinkSymbol } from "../../../core/object/symbol.ts";
import type { PatternSet } from "../../../core/pattern/pattern.ts";
import type { Stencil } from "./stencil.ts";

export type Shape = number & { readonly tag?: "shape" };

/** No link leads to it, so it also marks a vacant link. */
export const EMPTY_SHAPE: Shape = 0;

/** A link is the shape that it leads to, the shape that it leaves, and its key. */
const LINK_SIZE = 3;
const FIRST_LINK_COUNT = 1024;
const MIXER = 0x2c1b3c6d;

const MARK_BITS = 3;
const AT_HAND = 4;
const HAS_ATTRIBUTE = 2;
const HAS_DATA = 1;
const OP_BITS = 11;
/** Targets may define any number of operations. Each from this one on takes a second step. */
const LAST_PACKED_OP = (1 << OP_BITS) - 1;
/** Keys that no node's head equals. */
const SAME_NODE = -1;
const SAME_SYMBOL = -2;

/** Shapes hold a module's constants, so they last only as long as it does. */
const known = new WeakMap<Module, Map<PatternSet, Shapes>>();

export function shapesFor(module: Module, patterns: PatternSet): Shapes {
  if (!known.has(module)) known.set(module, new Map());
  const byPatterns = known.get(module)!;
  if (!byPatterns.has(patterns)) byPatterns.set(patterns, new Shapes());
  return byPatterns.get(patterns)!;
}

export class Shapes {
  /** By shape. */
  readonly stencils: (Stencil | undefined)[] = [undefined];
  #links = new Int32Array(FIRST_LINK_COUNT * LINK_SIZE);
  /** One less than the number of links that there is room for. */
  #mask = FIRST_LINK_COUNT - 1;
  /** The key that stands for each attribute and each piece of data. */
  readonly #keys = new Map<unknown, number>();

  /** Goes on with one node, leaving its operands to the caller. */
  withNode(before: Shape, { op, type, attribute, data }: Node, isAtHand: boolean): Shape {
    const hasAttribute = attribute !== 0 && op !== Op.slot;
    const marks = (isAtHand ? AT_HAND : 0) | (hasAttribute ? HAS_ATTRIBUTE : 0) | (data === undefined ? 0 : HAS_DATA);
    let shape = this.#step(before, headOf(op, type, marks));
    if (op >= LAST_PACKED_OP) shape = this.#step(shape, op);
    if (hasAttribute) shape = this.#step(shape, this.#keyOf(attribute));
    if (data === undefined) return shape;
    if (op !== Op.symbol) return this.#step(shape, this.#keyOf(data));
    const align = this.#keyOf((data as LinkSymbol).align);
    return this.#step(shape, bindsLocally(data as LinkSymbol) ? align : ~align);
  }

  /** Goes on with a sealed node, which patterns see as a parameter with this attribute. */
  withParameter(before: Shape, type: ValueType, attribute: number): Shape {
    if (attribute === 0) return this.#step(before, headOf(Op.parameter, type, AT_HAND));
    return this.#step(this.#step(before, headOf(Op.parameter, type, AT_HAND | HAS_ATTRIBUTE)), this.#keyOf(attribute));
  }

  /** Goes on with a node that came before, at this place in the preorder. */
  withRepeat(before: Shape, place: number): Shape {
    return this.#step(this.#step(before, SAME_NODE), place);
  }

  /** Notes that the next node names the same symbol as the one at this place in the preorder. */
  withSymbolAgain(before: Shape, place: number): Shape {
    return this.#step(this.#step(before, SAME_SYMBOL), place);
  }

  #keyOf(value: unknown): number {
    let key = this.#keys.get(value);
    if (key === undefined) {
      key = this.#keys.size;
      this.#keys.set(value, key);
    }
    return key;
  }

  #step(before: Shape, key: number): Shape {
    const at = this.#find(before, key);
    const shape = this.#links[at];
    return shape === EMPTY_SHAPE ? this.#link(at, before, key) : shape;
  }

  /** Where the link is, or else the vacant place where it belongs. */
  #find(before: Shape, key: number): number {
    const links = this.#links;
    const hash = Math.imul(Math.imul(before, MIXER) ^ key, MIXER);
    for (let probe = (hash ^ hash >> 16) & this.#mask;; probe = probe + 1 & this.#mask) {
      const at = probe * LINK_SIZE;
      if (links[at] === EMPTY_SHAPE || links[at + 1] === before && links[at + 2] === key) return at;
    }
  }

  /** Makes a new shape, and puts the link to it in a vacant place. */
  #link(at: number, before: Shape, key: number): Shape {
    const shape = this.stencils.push(undefined) - 1;
    this.#links[at] = shape;
    this.#links[at + 1] = before;
    this.#links[at + 2] = key;
    if (2 * shape > this.#mask) this.#grow();
    return shape;
  }

  #grow(): void {
    const old = this.#links;
    const links = new Int32Array(4 * old.length);
    this.#links = links;
    this.#mask = 4 * this.#mask + 3;
    for (let from = 0; from < old.length; from += LINK_SIZE) {
      if (old[from] === EMPTY_SHAPE) continue;
      const at = this.#find(old[from + 1], old[from + 2]);
      for (let i = 0; i < LINK_SIZE; i++) links[at + i] = old[from + i];
    }
  }
}

/** One integer holds most of a node, so that most nodes are one step. */
function headOf(op: Op, type: ValueType, marks: number): number {
  return type.id << OP_BITS + MARK_BITS | Math.min(op, LAST_PACKED_OP) << MARK_BITS | marks;
}
