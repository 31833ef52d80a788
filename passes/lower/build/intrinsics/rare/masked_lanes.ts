/**
 * Masked accesses for which the target has no instruction: a branch for each lane.
 *
 * @module
 */

import { type Access, accessAt, plainAccess } from "../../../../../core/dag/access.ts";
import { Condition } from "../../../../../core/dag/condition.ts";
import { constantOf, type Node } from "../../../../../core/dag/dag.ts";
import { Op } from "../../../../../core/dag/op.ts";
import { ifElse } from "../../../../../core/dag/structured.ts";
import { integer, vector } from "../../../../../core/dag/value_type.ts";
import { refuse } from "../../../../../core/support/refusal.ts";
import { compare } from "../../operations.ts";
import { accessThrough, loadFrom, storeTo } from "../../pointers.ts";
import type { Values } from "../../values.ts";
import { NOTHING } from "../intrinsic.ts";
import { laneOf, type Masked } from "../vectors.ts";

const MOST_LANES_IN_BITS = 64;
const REGISTER_BITS = 128;

export function loadByLanes(values: Values, masked: Masked): Node {
  const { b, lowering } = values;
  const { value: otherwise, value: { type } } = masked;
  const lanes = new MaskedLanes(values, masked);
  const load = (address: Node): Node => loadFrom(values, type.element, address, lanes.access);
  const step = REGISTER_BITS / type.bits;
  const piece = Number.isInteger(step) ? vector(step, type.element) : undefined;
  if (!piece || type.lanes > MOST_LANES_IN_BITS || !lowering.target.legality.classes.has(piece)) {
    const loadLane = (_: unknown, lane: number): Node =>
      lanes.ifOn(lane, (address) => [load(address)], () => [laneOf(values, otherwise, lane)])[0];
    return b.node(Op.buildVector, type, Array.from({ length: type.lanes }, loadLane));
  }
  const picked = (first: Node, second: Node, length: number, index: (lane: number) => number): Node =>
    b.node(Op.shuffle, vector(length, type.element), [first, second], 0, Array.from({ length }, (_, i) => index(i)));
  // Each branch passes on just the register that it changes.
  let whole = otherwise;
  for (let start = 0; start < type.lanes; start += step) {
    let part = picked(otherwise, otherwise, step, (i) => start + i < type.lanes ? start + i : -1);
    for (let i = 0; i < step && start + i < type.lanes; i++) {
      const index = b.constant(lowering.pointer, i);
      [part] = lanes.ifOn(
        start + i,
        (address) => [b.node(Op.insertElement, piece, [part, load(address), index])],
        () => [part],
      );
    }
    const placed = picked(part, part, type.lanes, (i) => i >= start && i < start + step ? i - start : -1);
    whole = picked(whole, placed, type.lanes, (i) => i < start ? i : type.lanes + i);
  }
  return whole;
}

export function storeByLanes(values: Values, masked: Masked): void {
  const { value } = masked;
  const lanes = new MaskedLanes(values, masked);
  for (let lane = 0; lane < value.type.lanes; lane++) {
    const store = (address: Node): readonly Node[] => {
      storeTo(values, laneOf(values, value, lane), address, lanes.access);
      return NOTHING;
    };
    lanes.ifOn(lane, store, () => NOTHING);
  }
}

/** Visits the lanes, in order. */
class MaskedLanes {
  readonly access: Access;
  /** The mask as an integer, whose bits are quicker to test than lanes are. */
  readonly #bits: Node | undefined;
  #base: Node;

  constructor(readonly values: Values, readonly masked: Masked) {
    const { b, lowering: { target, layout } } = values;
    const { pointer, address, align, mask, value: { type } } = masked;
    const { lanes, bits } = type;
    if (!lanes || bits % 8) refuse(`Cannot compile a masked access to ${type.name}: not supported`, b.position);
    this.access = accessAt(accessThrough(values, pointer, plainAccess(align)), bits / 8);
    this.#base = address;
    const packs = target.legality.vectors && layout.littleEndian && lanes > 1 && lanes <= MOST_LANES_IN_BITS;
    this.#bits = packs ? b.resize(b.reinterpret(mask, integer(lanes)), integer(lanes > 32 ? 64 : 32)) : undefined;
  }

  /** Gives the values of the arm that ran. */
  ifOn(lane: number, on: (address: Node) => readonly Node[], off: () => readonly Node[]): readonly Node[] {
    const { values, masked: { mask, value, isPacked } } = this;
    const { b } = values;
    const base = this.#base;
    const bytes = value.type.bits / 8;
    const isOn = this.#bits
      ? compare(b, Condition.ne, b.binary(Op.and, this.#bits, 1n << BigInt(lane)), 0)
      : laneOf(values, mask, lane);
    const whenOn = (): readonly Node[] =>
      isPacked
        ? [...on(base), b.binary(Op.add, base, bytes)]
        : on(base.type.lanes ? laneOf(values, base, lane) : b.offset(base, lane * bytes));
    const whenOff = (): readonly Node[] => isPacked ? [...off(), base] : off();
    const known = constantOf(isOn);
    const results = known === undefined ? ifElse(b, isOn, whenOn, whenOff) : known ? whenOn() : whenOff();
    if (!isPacked) return results;
    this.#base = results.at(-1)!;
    return results.slice(0, -1);
  }
}
