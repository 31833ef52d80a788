/**
 * The hash-consing table, scoped by dominators. It uses open addressing with linear probing.
 *
 * Blocks are filled in dominator preorder, so an entry is visible up to a known rank and useless
 * after it. An equal node made later simply takes its place.
 *
 * @module
 */

import { intTable, listOf } from "../support/tables.ts";
import type { Node, NodeData } from "./dag.ts";
import type { Op } from "./op.ts";
import type { ValueType } from "./value_type.ts";

/** The fields of a place. Its `entry` is an index into the list of nodes, or zero if the place is free. */
enum Field {
  entry,
  hash,
  lastRank,
  count,
}

const NO_PLACES: Int32Array = new Int32Array(0);
/** One huge function must not cost a long-lived process its memory for good. */
const LONGEST_SPARE = 1 << 20;

/** The places of a table that was released. Every phase needs some, and fresh ones cost more than clearing these. */
let spare = NO_PLACES;

function freePlaces(capacity: number): Int32Array {
  const length = capacity * Field.count;
  if (spare.length < length) return intTable(length);
  const places = spare;
  spare = NO_PLACES;
  return places.fill(0, 0, length);
}

function offerAsSpare(places: Int32Array): void {
  if (places.length > spare.length && places.length <= LONGEST_SPARE) spare = places;
}

export class NodeTable {
  /** The first is never set. */
  readonly #nodes: (Node | undefined)[];
  #size = 0;
  #places: Int32Array;
  /** One less than the capacity, which is a power of two. */
  #mask: number;
  /** Where the last search ended, and the hash that it looked for. */
  #place = 0;
  #hash = 0;

  constructor(expected: number) {
    this.#mask = (2 << 32 - Math.clz32(expected | 31)) - 1;
    this.#places = freePlaces(this.#mask + 1);
    this.#nodes = listOf(expected + 16);
  }

  /** The node with these parts that is visible from the block of that `rank`. `salt` is mixed into the hash. */
  find(
    op: Op,
    type: ValueType,
    operands: readonly Node[],
    attribute: number,
    data: NodeData,
    chain: Node | undefined,
    salt: number,
    rank: number,
  ): Node | undefined {
    let hash = op + (type.id << 8) + Math.imul(attribute, 0x2c1b3c6d) ^ Math.imul(salt, 0x297a2d39);
    for (let i = 0; i < operands.length; i++) hash = Math.imul(hash, 0x01000193) + operands[i].id | 0;
    if (chain !== undefined) hash = Math.imul(hash, 0x01000193) + chain.id | 0;
    hash = Math.imul(hash ^ hash >>> 15, 0x9e3779b1 | 0);
    hash ^= hash >>> 16;
    this.#hash = hash;
    const places = this.#places;
    const mask = this.#mask;
    for (let index = hash & mask;; index = index + 1 & mask) {
      const place = index * Field.count;
      const entry = places[place + Field.entry];
      this.#place = place;
      if (entry === 0) return undefined;
      if (places[place + Field.hash] !== hash) continue;
      const node = this.#nodes[entry]!;
      if (
        node.op === op && node.type === type && node.attribute === attribute && node.chain === chain &&
        node.data === data && sameNodes(node.operands, operands)
      ) return rank <= places[place + Field.lastRank] ? node : undefined;
    }
  }

  /** Enters the node that the last `find` asked for, in place of any equal one. */
  put(node: Node, lastRank: number): void {
    const places = this.#places;
    const place = this.#place;
    if (places[place + Field.entry] === 0) places[place + Field.entry] = ++this.#size;
    places[place + Field.hash] = this.#hash;
    places[place + Field.lastRank] = lastRank;
    this.#nodes[places[place + Field.entry]] = node;
    if (this.#size * 2 > this.#mask) this.#grow();
  }

  /** Ends the table's use. */
  release(): void {
    offerAsSpare(this.#places);
    this.#places = NO_PLACES;
  }

  #grow(): void {
    const olds = this.#places;
    const end = (this.#mask + 1) * Field.count;
    const mask = this.#mask * 4 + 3;
    const places = freePlaces(mask + 1);
    for (let old = 0; old < end; old += Field.count) {
      if (olds[old + Field.entry] === 0) continue;
      let index = olds[old + Field.hash] & mask;
      while (places[index * Field.count + Field.entry] !== 0) index = index + 1 & mask;
      for (let field = 0; field < Field.count; field++) places[index * Field.count + field] = olds[old + field];
    }
    offerAsSpare(olds);
    this.#places = places;
    this.#mask = mask;
  }
}

export function sameNodes(left: readonly Node[], right: readonly Node[]): boolean {
  if (left.length !== right.length) return false;
  for (let i = 0; i < left.length; i++) if (left[i] !== right[i]) return false;
  return true;
}
