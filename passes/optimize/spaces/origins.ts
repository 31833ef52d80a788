/**
 * Finds what each address may point to.
 *
 * An address has the origins of the pointers that it is made from: by adding offsets, by a select, or as a block's
 * parameter. A search goes backward from the accesses to find those links, and sets of origins then flow forward
 * along them until none grows. A set has few members, so each link is crossed a few times at most.
 *
 * Only a constant or a marked offset keeps a pointer within its object. Any other integer could be the distance to
 * another space.
 *
 * @module
 */

import type { Dag, Edge, Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import type { Global } from "../../../core/ir/module.ts";
import { intTable, listOf, pushAt } from "../../../core/support/tables.ts";
import {
  type AddressSpaces,
  FROM_GENERIC,
  isSpaceCast,
  OFFSET,
  UNWRITTEN,
} from "../../../core/target/address_space.ts";

/** A set of origins has a bit for each listed space, and these. */
const ANYWHERE = 1 << 24, NULL = 1 << 25, WRITTEN = 1 << 26;
const PLACES = NULL - 1;
const DEEPEST_OFFSET = 6;

/** The combiner may have regrouped offsets, or made one out of a choice between constants. */
function isOffset({ op, operands }: Node, depth = DEEPEST_OFFSET): boolean {
  if (op === Op.constant || op === OFFSET) return true;
  if (op === Op.zext || op === Op.sext) return operands[0].type.bits === 1;
  const isComposed = op === Op.add || op === Op.sub || op === Op.shl || op === Op.mul || op === Op.and;
  if (depth === 0 || !isComposed && op !== Op.select) return false;
  return operands.slice(-2).every((operand) => isOffset(operand, depth - 1));
}

/** Of a node that is not a parameter: the indices of the operands whose pointer it passes on, in the same space. */
export function pointerOperands({ op, operands }: Node): readonly number[] {
  if (op === Op.select) return [1, 2];
  if (op === Op.freeze || op === UNWRITTEN) return [0];
  if (op !== Op.add && op !== Op.sub) return [];
  return isOffset(operands[1]) ? [0] : op === Op.add && isOffset(operands[0]) ? [1] : [];
}

export class Origins {
  readonly #sets: Int32Array;
  /** By block. */
  readonly #incoming: (Edge[] | undefined)[];
  /** By a parameter's id. */
  readonly #indices: Int32Array;

  /** Knows only of `addresses`, and of what they are made from. */
  constructor(dag: Dag, readonly spaces: AddressSpaces, addresses: readonly Node[]) {
    this.#sets = intTable(dag.idCount);
    this.#indices = intTable(dag.idCount);
    this.#incoming = listOf(dag.blocks.length);
    for (const { parameters, edges } of dag.blocks) {
      for (let i = 0; i < parameters.length; i++) this.#indices[parameters[i].id] = i;
      for (const edge of edges) pushAt(this.#incoming, edge.target, edge);
    }
    const users = listOf<Node[] | undefined>(dag.idCount);
    const grown: Node[] = [];
    this.searchBack(addresses, (node) => {
      const sources = isSpaceCast(node.op) ? node.operands : this.sourcesOf(node);
      for (const source of sources) pushAt(users, source.id, node);
      if (sources.length === 0) {
        this.#sets[node.id] = this.#ofRoot(node);
        grown.push(node);
      }
      return sources;
    });
    for (let node = grown.pop(); node !== undefined; node = grown.pop()) {
      for (const user of users[node.id] ?? []) {
        const added = this.#passedOn(this.#sets[node.id], user) & ~this.#sets[user.id];
        this.#sets[user.id] |= added;
        if (added !== 0) grown.push(user);
      }
    }
  }

  /** The one space that a generic address points into, unless it is null. */
  spaceOf({ id }: Node): number | undefined {
    const places = this.#sets[id] & PLACES;
    return (places & places - 1) === 0 ? this.spaces.listed[31 - Math.clz32(places)] : undefined;
  }

  /** A null pointer has no counterpart in a space, so it cannot be cast there and back. */
  mayBeNull({ id }: Node): boolean {
    return (this.#sets[id] & NULL) !== 0;
  }

  isUnwritten({ id }: Node): boolean {
    return (this.#sets[id] & (PLACES | WRITTEN)) > 0 && (this.#sets[id] & WRITTEN) === 0;
  }

  /** The pointers that the node is made from, in its own space. */
  sourcesOf(node: Node): readonly Node[] {
    if (node.op !== Op.parameter) return pointerOperands(node).map((i) => node.operands[i]);
    return this.#incoming[node.block]!.map((edge) => edge.arguments[this.#indices[node.id]]);
  }

  /** Visits each node once, and gives a table by id of those that it met. `visit` says where to go on. */
  searchBack(starts: readonly Node[], visit: (node: Node) => readonly Node[]): Int32Array {
    const isMet = intTable(this.#sets.length);
    const pending = starts.slice();
    for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
      if (isMet[node.id]) continue;
      isMet[node.id] = 1;
      for (const source of visit(node)) pending.push(source);
    }
    return isMet;
  }

  #bitOf(space: number): number {
    const index = this.spaces.listed.indexOf(space);
    return index < 0 ? ANYWHERE : 1 << index;
  }

  #ofRoot({ op, data }: Node): number {
    if (op === Op.undef) return 0;
    if (op === Op.constant && data === 0n) return NULL;
    if (op === Op.slot || op === Op.dynamicAlloca) return this.#bitOf(this.spaces.local) | WRITTEN;
    const global = op === Op.symbol ? data as Global : undefined;
    return global?.kind === "variable" && global.isConstant ? ANYWHERE : ANYWHERE | WRITTEN;
  }

  #passedOn(set: number, { op, attribute }: Node): number {
    if (op === UNWRITTEN) return set & ~WRITTEN;
    if (!isSpaceCast(op)) return set;
    // Zero is an ordinary address in some spaces.
    const written = set & (NULL | WRITTEN) ? WRITTEN : 0;
    return written | (op === FROM_GENERIC ? ANYWHERE : this.#bitOf(attribute));
  }
}
