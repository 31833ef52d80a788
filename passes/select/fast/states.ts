/**
 * What the fast path knows about each node, by id. It lies beside the nodes, which never change.
 *
 * A node that has been emitted in its own block is _sealed_: its register serves wherever the node could be used. Later
 * nodes get a _view_ of it for an operand, which is a `parameter` with the same id. So neither a lowering nor a pattern
 * looks into work that is done, and none can move a load past a store.
 *
 *   a = load p      emitted at once, so its maker gets the view a'
 *   s = add a', 4   waits
 *   call f          s is emitted first
 *   t = mul s, 3    made as mul s', 3, while s is still add a', 4
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { isLeaf, Op, OPS } from "../../../core/dag/op.ts";
import { none } from "../../../core/dag/value_type.ts";
import type { Register } from "../../../core/machine/register.ts";
import { intTable } from "../../../core/support/tables.ts";
import { isStandIn } from "../../legalize/types/stand_in.ts";

/** How many integers each node has in the table. */
const COLUMNS = 4;
/** The column of a node's register. */
const REGISTER = 0;
/** The column that holds `WAITING`, `SEALED`, or one more than the only block in which the node's register serves. */
const SCOPE = 1;
/** The column that counts the nodes that are not sealed on the longest path down from a node. */
const DEPTH = 2;
/** The column that holds 1 if some pattern does the node's work, or is about to. */
const IS_COVERED = 3;

const WAITING = 0;
const SEALED = -1;
const NO_NODES: readonly Node[] = [];

/** The attribute of a sealed node's view: the unsigned bits that its value is known to fit in, or zero. */
export function knownWidthOf({ op, attribute }: Node): number {
  return op === Op.parameter || op === Op.zextLoad || op === Op.assertZext ? attribute : 0;
}

export class NodeStates {
  /** How many ids have been given out. */
  count = 0;
  #table: Int32Array;
  /** Nodes from this id on are up to date: nothing older than them has been sealed since they were made. */
  #currentFrom = 0;
  /** By id, the latest view of each node that went out of date after its maker got it. */
  #views: Map<number, Node> | undefined = undefined;

  constructor(expected: number) {
    this.#table = intTable((expected + 16) * COLUMNS);
  }

  newId(): number {
    if (this.count * COLUMNS === this.#table.length) {
      const larger = intTable(this.#table.length * 2);
      larger.set(this.#table);
      this.#table = larger;
    }
    return this.count++;
  }

  /** Requires: the node has been emitted. For a call, it is the register of the first result. */
  registerOf({ id }: Node): Register {
    return this.#table[id * COLUMNS + REGISTER];
  }

  /** Gives the node a register that serves only in `block`. */
  place({ id }: Node, register: Register, block: number): void {
    this.#table[id * COLUMNS + REGISTER] = register;
    this.#table[id * COLUMNS + SCOPE] = block + 1;
  }

  /** Gives the node its register for good. */
  seal({ id }: Node, register: Register): void {
    this.#table[id * COLUMNS + REGISTER] = register;
    this.#table[id * COLUMNS + SCOPE] = SEALED;
    // The newest node has no users yet, and its maker gets its view.
    if (id !== this.count - 1) this.#currentFrom = this.count;
  }

  isSealed({ id }: Node): boolean {
    return this.#table[id * COLUMNS + SCOPE] === SEALED;
  }

  /** Whether its register holds the node in `block`. */
  isAtHand({ id }: Node, block: number): boolean {
    const scope = this.#table[id * COLUMNS + SCOPE];
    return scope === SEALED || scope === block + 1;
  }

  isWaiting({ id }: Node): boolean {
    return this.#table[id * COLUMNS + SCOPE] === WAITING;
  }

  isCovered({ id }: Node): boolean {
    return this.#table[id * COLUMNS + IS_COVERED] !== 0;
  }

  cover({ id }: Node): void {
    this.#table[id * COLUMNS + IS_COVERED] = 1;
  }

  /** Records and gives the depth of a new node: how many that are not sealed lie on the longest path down from it. */
  measure({ id, operands }: Node): number {
    const table = this.#table;
    let depth = 0;
    for (let i = 0; i < operands.length; i++) {
      const row = operands[i].id * COLUMNS;
      if (table[row + SCOPE] !== SEALED) depth = Math.max(depth, table[row + DEPTH] + 1);
    }
    table[id * COLUMNS + DEPTH] = depth;
    return depth;
  }

  /** `viewOf` for a node that nobody holds yet, so that its view need not be remembered. */
  firstViewOf(node: Node): Node {
    return node.type !== none && this.isSealed(node) && !OPS[node.op].isCallLike ? asParameter(node) : node;
  }

  /** The node as it looks now: with a `parameter` in place of each sealed node in it. It is itself if it has none. */
  viewOf(node: Node): Node {
    const { id, op } = node;
    return id >= this.#currentFrom || op === Op.parameter || op === Op.slot ? node : this.#refresh(node);
  }

  #refresh(node: Node): Node {
    if (isLeaf(node.op) || OPS[node.op].isCallLike) return node;
    if (isStandIn(node)) return withOperands(node, this.viewsOf(node.operands));
    const isSealed = this.isSealed(node);
    if (!isSealed && this.viewsOf(node.operands) === node.operands) return node;
    this.#views ??= new Map();
    const last = this.#views.get(node.id) ?? node;
    const view = isSealed ? asParameter(last) : withOperands(last, this.viewsOf(last.operands));
    this.#views.set(node.id, view);
    return view;
  }

  /** The view of each node. The list is given back if none is out of date. */
  viewsOf(nodes: readonly Node[]): readonly Node[] {
    let changed: Node[] | undefined;
    for (let i = 0; i < nodes.length; i++) {
      // A value that is given twice, as to a funnel shift that rotates, must stay one value.
      const view = i > 0 && nodes[i] === nodes[i - 1] ? (changed ?? nodes)[i - 1] : this.viewOf(nodes[i]);
      if (view === nodes[i]) continue;
      changed ??= nodes.slice();
      changed[i] = view;
    }
    return changed ?? nodes;
  }
}

function asParameter(node: Node): Node {
  if (node.op === Op.parameter) return node;
  const { id, type, flags, chain, block, position } = node;
  const attribute = knownWidthOf(node);
  return { id, op: Op.parameter, type, operands: NO_NODES, attribute, data: undefined, flags, chain, block, position };
}

function withOperands(node: Node, operands: readonly Node[]): Node {
  if (operands === node.operands) return node;
  const { id, op, type, attribute, data, flags, chain, block, position } = node;
  return { id, op, type, operands, attribute, data, flags, chain, block, position };
}
