/**
 * Finds the frame slots that can live in registers: small locals whose address is only ever offset by
 * constants and followed by plain loads and stores that stay inside.
 *
 * Those slots are laid end to end, so that one number, a place, names a byte of any of them.
 *
 * @module
 */

import { type Access, isPlain } from "../../../core/dag/access.ts";
import type { Block, Dag, Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { storeBytes, totalBits, type ValueType } from "../../../core/dag/value_type.ts";
import type { FrameSlot } from "../../../core/machine/code.ts";
import { intTable } from "../../../core/support/tables.ts";
import { GENERIC } from "../../../core/target/address_space.ts";

const MOST_SLOT_BYTES = 256;

export const NOWHERE = 0;

export interface Survey {
  /** The loads and stores of those slots, in the order of the walk. */
  readonly accesses: readonly Node[];
  /** By the id of a load or a store: its first byte, or `NOWHERE`. */
  readonly places: Int32Array;
  readonly placeCount: number;
  /** Those slots, by number. */
  readonly slots: readonly number[];
  /** By slot: its first byte, or `NOWHERE`. */
  readonly starts: Int32Array;
  /** By the id of a load that is only stored again, from or to such a slot: those stores. */
  readonly copies: ReadonlyMap<number, readonly Node[]>;
}

export function accessedType(access: Node): ValueType {
  return access.op === Op.store ? access.operands[0].type : access.type;
}

export function fillsItsBytes(type: ValueType): boolean {
  return totalBits(type) % 8 === 0;
}

export function surveySlots(dag: Dag): Survey | undefined {
  if (!dag.slots.some(isSmallLocal)) return undefined;
  const surveyor = new Surveyor(dag);
  const { order } = dag.flow;
  for (let rank = 0; rank < order.length; rank++) {
    surveyor.visit(dag.blocks[order[rank]]);
    if (surveyor.candidates === 0) return undefined;
  }
  return surveyor.finish();
}

function isSmallLocal({ kind, size }: FrameSlot): boolean {
  return kind === "local" && size <= MOST_SLOT_BYTES;
}

class Surveyor {
  /** How many slots may still move. */
  candidates: number;
  readonly #isCandidate: boolean[];
  /** By id, for a sum of a slot and a constant: the slot's number plus one. */
  readonly #owners: Int32Array;
  /** By id, for such a sum: the constant. */
  readonly #offsets: Int32Array;
  readonly #followers: Node[] = [];
  /** The stores of loads. */
  readonly #stored: Node[] = [];

  constructor(readonly dag: Dag) {
    this.#isCandidate = dag.slots.map(isSmallLocal);
    this.candidates = this.#isCandidate.filter(Boolean).length;
    this.#owners = intTable(dag.idCount);
    this.#offsets = intTable(dag.idCount);
  }

  visit({ nodes, edges }: Block): void {
    for (let i = 0; i < nodes.length; i++) {
      const { op, operands } = nodes[i];
      if (op === Op.store && operands[0].op === Op.load) this.#stored.push(nodes[i]);
      for (let k = 0; k < operands.length; k++) {
        const slot = this.#slotOf(operands[k]);
        if (slot >= 0 && this.#isCandidate[slot]) this.#notice(nodes[i], k, slot);
      }
    }
    for (let i = 0; i < edges.length; i++) {
      const values = edges[i].arguments;
      for (let k = 0; k < values.length; k++) this.#reject(this.#slotOf(values[k]));
    }
  }

  finish(): Survey | undefined {
    const { dag } = this;
    const starts = intTable(dag.slots.length);
    const places = intTable(dag.idCount);
    const accesses: Node[] = [];
    const slots: number[] = [];
    let placeCount = NOWHERE + 1;
    for (const access of this.#followers) {
      const address = access.operands[access.operands.length - 1];
      const slot = this.#slotOf(address);
      if (!this.#isCandidate[slot]) continue;
      if (starts[slot] === NOWHERE) {
        slots.push(slot);
        starts[slot] = placeCount;
        placeCount += dag.slots[slot].size + 1;
      }
      places[access.id] = starts[slot] + this.#offsets[address.id];
      accesses.push(access);
    }
    return accesses.length
      ? { accesses, places, placeCount, slots, starts, copies: copiesAmong(this.#stored, places, dag) }
      : undefined;
  }

  /** The slot that the node is an address in, or -1. */
  #slotOf(node: Node): number {
    return node.op === Op.slot ? node.attribute : this.#owners[node.id] - 1;
  }

  #reject(slot: number): void {
    if (slot < 0 || !this.#isCandidate[slot]) return;
    this.#isCandidate[slot] = false;
    this.candidates--;
  }

  #notice(user: Node, index: number, slot: number): void {
    const { op, operands } = user;
    const offset = this.#offsets[operands[index].id];
    if (op === Op.add && operands[1].op === Op.constant) {
      const sum = offset + Number(operands[1].data);
      if (Math.abs(sum) > MOST_SLOT_BYTES) return this.#reject(slot);
      this.#owners[user.id] = slot + 1;
      this.#offsets[user.id] = sum;
    } else if (op === Op.load || op === Op.store && index === 1) {
      const type = accessedType(user);
      const isInside = offset >= 0 && offset + storeBytes(type) <= this.dag.slots[slot].size;
      const hasPackedLanes = type.lanes > 0 && type.bits % 8 !== 0;
      const access = user.data as Access;
      if (isInside && !hasPackedLanes && isPlain(access) && access.addressSpace === GENERIC) this.#followers.push(user);
      else this.#reject(slot);
    } else this.#reject(slot);
  }
}

function copiesAmong(stores: readonly Node[], places: Int32Array, { uses }: Dag): Map<number, Node[]> {
  const copies = new Map<number, Node[]>();
  for (const store of stores) {
    const load = store.operands[0];
    if (!fillsItsBytes(load.type) || !isPlain(load.data as Access) || !isPlain(store.data as Access)) continue;
    if (copies.has(load.id)) copies.get(load.id)!.push(store);
    else copies.set(load.id, [store]);
  }
  for (const [id, users] of copies) {
    const touchesSlot = places[id] !== NOWHERE || users.some((store) => places[store.id] !== NOWHERE);
    if (!touchesSlot || uses[id] !== users.length) copies.delete(id);
  }
  return copies;
}
