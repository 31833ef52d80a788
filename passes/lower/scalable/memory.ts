/**
 * Accesses to whole vectors: consecutive, indexed, and of records.
 *
 * @module
 */

import { type Access, accessAt } from "../../../core/dag/access.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { i1, scalable, type ValueType } from "../../../core/dag/value_type.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { IndexedTransfer, Parts, Transfer } from "../../../core/target/scalable.ts";
import type { Builder } from "./builder.ts";
import { laneMask, steps } from "./lanes.ts";
import { leastBytes, times, wholeOf } from "./parts.ts";

/** Where a whole vector lies. */
export interface Place {
  readonly address: Node;
  readonly mask: Parts | undefined;
  readonly access: Access;
  /** These three are as for a `Transfer`, whatever the target takes. */
  readonly length?: Node;
  readonly stride?: Node;
  readonly isSigned?: boolean;
}

/** A vector of addresses, as `address` plus each index times `scale`. */
export interface Spread extends Pick<IndexedTransfer, "address" | "scale" | "extension"> {
  readonly indices: Parts;
}

function unsupported(s: Builder, action: string, type: ValueType): never {
  refuse(`Cannot compile ${action} of the scalable vector ${type.name}: not supported`, s.b.position);
}

/** The lanes that are on, for each of `count` pieces. */
function activeIn(
  s: Builder,
  { mask, length }: Pick<Place, "mask" | "length">,
  lanes: number,
  count: number,
): Pick<Transfer, "mask" | "length">[] {
  const { b } = s;
  if (length && !s.target.takesLengths) {
    const body = laneMask(s, lanes * count, s.index(0), length);
    return activeIn(s, { mask: mask ? s.lanewise(Op.and, i1, [body, mask]) : body }, lanes, count);
  }
  const masks = mask && s.recut(mask, lanes);
  const share = (i: number): Node =>
    count === 1 ? length! : b.binary(Op.umin, b.binary(Op.usubSat, length!, s.scaled(i * lanes)), s.scaled(lanes));
  return times(
    count,
    (i) => ({ mask: masks && s.constantOf(masks[i]) !== -1n ? masks[i] : undefined, length: length && share(i) }),
  );
}

function spreadByStride(s: Builder, whole: ValueType, { address, stride }: Place): Spread {
  const type = scalable(whole.leastLanes, s.lowering.pointer);
  const indices = s.lanewise(Op.mul, type.element, [steps(s, type), s.splat(type, stride!)]);
  return { address, indices, scale: 1, extension: Op.zext };
}

/** One for each piece of the type, of which each is a field of `fields`. */
function transfersFor(s: Builder, type: ValueType, count: number, place: Place, fields = 1): Transfer[] {
  const active = activeIn(s, place, type.leastLanes, count);
  const stride = leastBytes(type) * fields;
  if (count > 1 && type.leastLanes * type.element.bits < 8) unsupported(s, "an access to a part", type);
  return times(count, (i) => ({
    type,
    address: place.stride
      ? s.b.binary(Op.add, place.address, s.b.binary(Op.mul, place.stride, s.scaled(i * type.leastLanes)))
      : s.advance(place.address, i * stride),
    ...active[i],
    stride: place.stride,
    access: accessAt(place.access, i * stride),
    isSigned: place.isSigned,
  }));
}

/** `lanes` is how many to load at once, if fewer than a part has. */
export function loadVector(s: Builder, whole: ValueType, place: Place, lanes = Infinity): Parts {
  if (place.stride && !s.target.takesLengths) return gather(s, whole, spreadByStride(s, whole, place), place);
  const type = scalable(Math.min(lanes, s.partOf(whole).leastLanes), whole.element);
  const transfers = transfersFor(s, type, whole.leastLanes / type.leastLanes, place);
  return s.join(transfers.map((transfer) => s.target.load(s, transfer) ?? unsupported(s, "a load", type)));
}

export function storeVector(s: Builder, parts: Parts, place: Place): void {
  if (place.stride && !s.target.takesLengths) return scatter(s, parts, spreadByStride(s, wholeOf(parts), place), place);
  const { type } = parts[0];
  transfersFor(s, type, parts.length, place).forEach((transfer, i) => {
    if (!s.target.store(s, transfer, parts[i])) unsupported(s, "a store", type);
  });
}

/** The same addresses, with indices in bytes that are as wide as a pointer. */
export function inBytes(s: Builder, spread: Spread): Spread {
  const { pointer } = s.lowering;
  const wide = s.resize(spread.indices, pointer, spread.extension);
  return { ...spread, indices: s.lanewise(Op.mul, pointer, [wide, s.filled(wide, spread.scale)]), scale: 1 };
}

/** Gives what `transfer` gives for each piece. If it declines the first, the indices are made plainer. */
function eachIndexed<T>(
  s: Builder,
  whole: ValueType,
  spread: Spread,
  place: Omit<Place, "address">,
  transfer: (piece: IndexedTransfer, index: number) => T | undefined | false,
): T[] {
  const attempt = ({ address, indices, scale, extension }: Spread): T[] | undefined => {
    const lanes = Math.min(s.partOf(whole).leastLanes, indices[0].type.leastLanes);
    const active = activeIn(s, place, lanes, whole.leastLanes / lanes);
    const common = { ...place, type: scalable(lanes, whole.element), address, scale, extension };
    const results: T[] = [];
    for (const [i, piece] of s.recut(indices, lanes).entries()) {
      const result = transfer({ ...common, ...active[i], indices: piece }, i);
      if (!result) return undefined;
      results.push(result);
    }
    return results;
  };
  return attempt(spread) ?? attempt(inBytes(s, spread)) ?? unsupported(s, "a gather or a scatter", whole);
}

export function gather(s: Builder, whole: ValueType, spread: Spread, place: Omit<Place, "address">): Parts {
  return s.join(eachIndexed(s, whole, spread, place, (piece) => s.target.gather(s, piece)));
}

export function scatter(s: Builder, parts: Parts, spread: Spread, place: Omit<Place, "address">): void {
  eachIndexed(
    s,
    wholeOf(parts),
    spread,
    place,
    (piece, i) => s.target.scatter(s, piece, s.recut(parts, piece.type.leastLanes)[i]),
  );
}

/** The addresses of one field in records of `count`. */
function fieldAt(s: Builder, whole: ValueType, { address }: Place, field: number, count: number): Spread {
  const bytes = whole.element.bits / 8;
  const indices = steps(s, scalable(whole.leastLanes, s.lowering.pointer));
  return { address: s.b.offset(address, field * bytes), indices, scale: count * bytes, extension: Op.zext };
}

function fieldPlace(place: Place, { element }: ValueType): Place {
  return { ...place, access: accessAt(place.access, element.bits / 8) };
}

/** The target's own load of records, if it has one. `whole` is each field's type. */
export function loadFieldsDirectly(s: Builder, whole: ValueType, count: number, place: Place): Parts[] | undefined {
  const type = s.partOf(whole);
  const rows: (readonly Node[])[] = [];
  for (const transfer of transfersFor(s, type, whole.leastLanes / type.leastLanes, place, count)) {
    const row = s.target.loadFields?.(s, transfer, count);
    if (!row) return undefined;
    rows.push(row);
  }
  return times(count, (field) => rows.map((row) => row[field]));
}

export function loadFields(s: Builder, whole: ValueType, count: number, place: Place): Parts[] {
  return loadFieldsDirectly(s, whole, count, place) ??
    times(count, (field) => gather(s, whole, fieldAt(s, whole, place, field, count), fieldPlace(place, whole)));
}

/** The target's own store of records. It gives false if there is none. */
export function storeFieldsDirectly(s: Builder, fields: readonly Parts[], place: Place): boolean {
  return transfersFor(s, fields[0][0].type, fields[0].length, place, fields.length)
    .every((transfer, i) => s.target.storeFields?.(s, transfer, fields.map((field) => field[i])));
}

export function storeFields(s: Builder, fields: readonly Parts[], place: Place): void {
  if (storeFieldsDirectly(s, fields, place)) return;
  const whole = wholeOf(fields[0]);
  fields.forEach((field, i) => scatter(s, field, fieldAt(s, whole, place, i, fields.length), fieldPlace(place, whole)));
}
