/**
 * The hash-consing table, scoped by dominators.
 *
 * Blocks are filled in dominator preorder, so an entry is visible up to a known rank and useless
 * after it. An equal node made later simply takes its place.
 *
 * @module
 */

import { intTable } from "../support/tables.ts";
import type { Node, NodeData } from "./dag.ts";
import type { Op } from "./op.ts";
import type { ValueType } from "./value_type.ts";

export class NodeTable {
  #nodes: (Node | undefined)[];
  /** Two for each place: the hash, and the last rank from which the node is visible. */
  #facts: Int32Array;
  #size = 0;
  #hash = 0;

  constructor(expected: number) {
    const capacity = 1 << 33 - Math.clz32(expected | 15);
    this.#nodes = new Array(capacity);
    this.#facts = intTable(capacity * 2);
  }

  /** The place that holds an equal node, or where one would go. Valid until the next call. */
  find(
    op: Op,
    type: ValueType,
    operands: readonly Node[],
    attribute: number,
    data: NodeData,
    chain: Node | undefined,
    salt: number,
  ): number {
    let hash = op + (type.id << 8) + Math.imul(attribute ^ salt, 0x2c1b3c6d) | 0;
    for (let i = 0; i < operands.length; i++) hash = Math.imul(hash, 0x01000193) + operands[i].id | 0;
    if (chain) hash = Math.imul(hash, 0x01000193) + chain.id | 0;
    hash = Math.imul(hash ^ hash >>> 15, 0x9e3779b1);
    hash ^= hash >>> 16;
    this.#hash = hash;
    const nodes = this.#nodes;
    const mask = nodes.length - 1;
    for (let place = hash & mask;; place = place + 1 & mask) {
      const node = nodes[place];
      if (node === undefined) return place;
      if (
        this.#facts[place * 2] === hash && node.op === op && node.type === type && node.attribute === attribute &&
        node.chain === chain && node.data === data && sameNodes(node.operands, operands)
      ) return place;
    }
  }

  visibleAt(place: number, rank: number): Node | undefined {
    return rank <= this.#facts[place * 2 + 1] ? this.#nodes[place] : undefined;
  }

  put(place: number, node: Node, lastRank: number): void {
    if (this.#nodes[place] === undefined) this.#size++;
    this.#nodes[place] = node;
    this.#facts[place * 2] = this.#hash;
    this.#facts[place * 2 + 1] = lastRank;
    if (this.#size * 2 > this.#nodes.length) this.#grow();
  }

  #grow(): void {
    const nodes = this.#nodes;
    const facts = this.#facts;
    const mask = nodes.length * 4 - 1;
    this.#nodes = new Array(mask + 1);
    this.#facts = intTable((mask + 1) * 2);
    for (let old = 0; old < nodes.length; old++) {
      if (nodes[old] === undefined) continue;
      let place = facts[old * 2] & mask;
      while (this.#nodes[place] !== undefined) place = place + 1 & mask;
      this.#nodes[place] = nodes[old];
      this.#facts[place * 2] = facts[old * 2];
      this.#facts[place * 2 + 1] = facts[old * 2 + 1];
    }
  }
}

export function sameNodes(left: readonly Node[], right: readonly Node[]): boolean {
  if (left.length !== right.length) return false;
  for (let i = 0; i < left.length; i++) if (left[i] !== right[i]) return false;
  return true;
}
