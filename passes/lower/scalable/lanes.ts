/**
 * Operations that move the lanes of whole vectors. What crosses parts by a distance that depends on `vscale` goes through
 * a frame slot.
 *
 * @module
 */

import { plainAccess } from "../../../core/dag/access.ts";
import { Condition } from "../../../core/dag/condition.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { i1, i8, scalable, type ValueType, vector } from "../../../core/dag/value_type.ts";
import type { Parts } from "../../../core/target/scalable.ts";
import { compare, select } from "../build/operations.ts";
import type { Builder } from "./builder.ts";
import { loadFields, loadVector, storeFields, storeVector } from "./memory.ts";
import { leastBytes, times, wholeOf } from "./parts.ts";

/** Each lane has its own number. */
export function steps(s: Builder, whole: ValueType): Parts {
  const type = s.partOf(whole);
  const first = s.make("step", type, []);
  const stride = (): Node => s.make(Op.splat, type, [s.b.resize(s.scaled(type.leastLanes), type.element)]);
  const parts = [first];
  while (parts.length * type.leastLanes < whole.leastLanes) parts.push(s.make(Op.add, type, [parts.at(-1)!, stride()]));
  return parts;
}

/** The mask of the lanes whose number plus `start` is less than `end`. */
export function laneMask(s: Builder, leastLanes: number, start: Node, end: Node): Parts {
  const type = s.partOf(scalable(leastLanes, i1));
  return times(leastLanes / type.leastLanes, (i) => {
    const own = i === 0 ? start : s.b.binary(Op.uaddSat, start, s.scaled(i * type.leastLanes));
    return s.make("laneMask", type, [own, end]);
  });
}

function isInFirstPart(parts: Parts, index: Node): boolean {
  const known = constantOf(index);
  return parts.length === 1 || known !== undefined && known >= 0n && known < parts[0].type.leastLanes;
}

export function extractElement(s: Builder, parts: Parts, index: Node): Node {
  const { b } = s;
  const { leastLanes, element } = parts[0].type;
  const meaning = s.meaningOf(parts[0]);
  // The first lane of such a mask is true if any is.
  if (meaning?.verb === "laneMask" && constantOf(index) === 0n) return s.make(Op.reduce, i1, [parts[0]], Op.or);
  if (meaning?.verb === Op.splat && parts.every((part) => part === parts[0])) return meaning.operands[0];
  const first = s.make(Op.extractElement, element, [parts[0], index]);
  if (isInFirstPart(parts, index)) return first;
  return parts.slice(1).reduce((earlier, part, i) => {
    const start = s.scaled((i + 1) * leastLanes);
    const own = s.make(Op.extractElement, element, [part, b.binary(Op.sub, index, start)]);
    return select(b, compare(b, Condition.ult, index, start), earlier, own);
  }, first);
}

export function insertByMask(s: Builder, parts: Parts, scalar: Node, index: Node): Parts {
  const whole = wholeOf(parts);
  const upTo = [index, s.b.offset(index, 1)].map((end) => laneMask(s, whole.leastLanes, s.index(0), end));
  return s.lanewise(Op.select, whole.element, [s.lanewise(Op.xor, i1, upTo), s.splat(whole, scalar), parts]);
}

export function insertElement(s: Builder, parts: Parts, scalar: Node, index: Node): Parts {
  if (!isInFirstPart(parts, index)) return insertByMask(s, parts, scalar, index);
  return parts.with(0, s.make(Op.insertElement, parts[0].type, [parts[0], scalar, index]));
}

export function reverse(s: Builder, parts: Parts): Parts {
  return parts.toReversed().map((part) => s.make("reverse", part.type, [part]));
}

/** Memory has no address for a mask's lane, so masks go through it as bytes. */
function inBytes(
  s: Builder,
  vectors: readonly Parts[],
  work: (bytes: readonly Parts[]) => readonly Parts[],
): readonly Parts[] {
  if (vectors[0][0].type.element !== i1) return work(vectors);
  return work(vectors.map((mask) => s.resize(mask, i8)))
    .map((bytes) => s.lanewise(Op.setcc, i1, [bytes, s.filled(bytes, 0)], Condition.ne));
}

/** In multiples of a vector's least lanes. */
const FURTHEST_SPLICE = 16;

const ANY_ACCESS = plainAccess(1);

function laneAccess({ element }: ValueType): ReturnType<typeof plainAccess> {
  return plainAccess(element.bits / 8);
}

/** The address of a new slot that holds the vector. `spare` more bytes may be touched after it. */
export function spilled(s: Builder, parts: Parts, spare = 0): Node {
  const address = s.temporary(leastBytes(wholeOf(parts)) + spare);
  storeVector(s, parts, { address, mask: undefined, access: laneAccess(parts[0].type) });
  return address;
}

export function reloaded(s: Builder, whole: ValueType, address: Node): Parts {
  return loadVector(s, whole, { address, mask: undefined, access: laneAccess(whole) });
}

/** The offset of a lane in bytes, which is kept to at most `vscale` times `limit`. */
function clampedOffset(s: Builder, lane: Node, limit: ValueType): Node {
  return s.b.binary(Op.mul, s.b.binary(Op.umin, lane, s.scaled(limit.leastLanes)), limit.element.bits / 8);
}

/** Of two vectors in a row, the lanes from `count` on; or if `fromEnd`, those from so many before the second. */
export function splice(s: Builder, first: Parts, second: Parts, count: Node, fromEnd: boolean): Parts {
  const { type } = first[0];
  const known = constantOf(count);
  if (known === 0n) return fromEnd ? second : first;
  if (known !== undefined && known > 0n && known < type.leastLanes + Number(fromEnd)) {
    const row = [...first, ...second].slice(fromEnd ? first.length - 1 : 0);
    return first.map((_, i) => s.make("splice", type, [row[i], row[i + 1]], Number(fromEnd ? -known : known)));
  }
  return inBytes(s, [first, second], ([low, high]) => {
    const whole = wholeOf(low);
    const start = s.advance(spilled(s, [...low, ...high]), fromEnd ? leastBytes(whole) : 0);
    return [reloaded(s, whole, s.b.binary(fromEnd ? Op.sub : Op.add, start, clampedOffset(s, count, whole)))];
  })[0];
}

function isPowerOfTwo(count: number): boolean {
  return (count & count - 1) === 0;
}

/** One lane of each field in turn. */
export function interleave(s: Builder, fields: readonly Parts[]): Parts {
  if (fields.length === 1) return fields[0];
  if (!isPowerOfTwo(fields.length)) {
    return inBytes(s, fields, (bytes) => {
      const whole = wholeOf(bytes.flat());
      const address = s.temporary(leastBytes(whole));
      storeFields(s, bytes, { address, mask: undefined, access: laneAccess(whole) });
      return [reloaded(s, whole, address)];
    })[0];
  }
  const [even, odd] = [0, 1].map((side) => interleave(s, fields.filter((_, i) => i % 2 === side)));
  return s.join(even.flatMap((part, i) => [0, 1].map((side) => s.make("zip", part.type, [part, odd[i]], side))));
}

/** The inverse of `interleave`. */
export function deinterleave(s: Builder, parts: Parts, count: number): readonly Parts[] {
  if (count === 1) return [parts];
  const { leastLanes, element } = wholeOf(parts);
  if (!isPowerOfTwo(count)) {
    return inBytes(s, [parts], ([bytes]) => {
      const field = scalable(leastLanes / count, bytes[0].type.element);
      return loadFields(s, field, count, { address: spilled(s, bytes), mask: undefined, access: laneAccess(field) });
    });
  }
  const type = s.partOf(scalable(leastLanes / 2, element));
  const pieces = s.recut(parts, type.leastLanes);
  const [even, odd] = [0, 1].map((side) => {
    const half = times(pieces.length / 2, (i) => s.make("unzip", type, [pieces[2 * i], pieces[2 * i + 1]], side));
    return deinterleave(s, half, count / 2);
  });
  return times(count, (i) => (i % 2 === 0 ? even : odd)[i >> 1]);
}

/** `start` counts in units of `vscale`, and is a multiple of the result's lanes. */
export function extractScalable(s: Builder, parts: Parts, type: ValueType, start: number): Parts {
  const lanes = Math.min(parts[0].type.leastLanes, s.partOf(type).leastLanes);
  return s.join(s.recut(parts, lanes).slice(start / lanes, (start + type.leastLanes) / lanes));
}

export function insertScalable(s: Builder, parts: Parts, inserted: Parts, start: number): Parts {
  const lanes = Math.min(parts[0].type.leastLanes, inserted[0].type.leastLanes);
  const pieces = s.recut(inserted, lanes);
  return s.join(s.recut(parts, lanes).toSpliced(start / lanes, pieces.length, ...pieces));
}

/** Where a fixed vector lies in a spilled one. A lane beyond the end gives poison, but must touch no other slot. */
function fixedAt(s: Builder, slot: Node, whole: ValueType, start: number): Node {
  if (start <= whole.leastLanes) return s.b.offset(slot, start * whole.element.bits / 8);
  return s.b.binary(Op.add, slot, clampedOffset(s, s.index(start), whole));
}

export function extractFixed(s: Builder, parts: Parts, type: ValueType, start: number): Node {
  const { b } = s;
  const { lanes, element } = type;
  if (element === i1) return b.node(Op.trunc, type, [extractFixed(s, s.resize(parts, i8), vector(lanes, i8), start)]);
  const { leastLanes } = parts[0].type;
  const isNear = parts.length === 1 && lanes > 1 && lanes <= leastLanes && start < FURTHEST_SPLICE * leastLanes;
  if (isNear || start + lanes <= leastLanes) {
    const moved = start === 0 ? parts[0] : s.make("splice", parts[0].type, [parts[0], parts[0]], start);
    const direct = s.attempt("toFixed", type, [moved]);
    if (direct) return direct;
  }
  return b.load(type, fixedAt(s, spilled(s, parts, lanes * element.bits / 8), wholeOf(parts), start), ANY_ACCESS);
}

/** Without `keepsRest`, the other lanes may become anything. */
export function insertFixed(s: Builder, parts: Parts, inserted: Node, start: number, keepsRest: boolean): Parts {
  const { b } = s;
  const { lanes } = inserted.type;
  return inBytes(s, [parts], ([bytes]) => {
    const { type } = bytes[0];
    const fixed = inserted.type.element === i1 ? b.node(Op.zext, vector(lanes, i8), [inserted]) : inserted;
    const direct = start === 0 && lanes <= type.leastLanes ? s.attempt("fromFixed", type, [fixed]) : undefined;
    if (direct && !keepsRest) return [bytes.with(0, direct)];
    if (direct) {
      const [isNew] = laneMask(s, type.leastLanes, s.index(0), s.index(lanes));
      return [bytes.with(0, s.make(Op.select, type, [isNew, direct, bytes[0]]))];
    }
    const slot = spilled(s, bytes, lanes * type.element.bits / 8);
    b.store(fixed, fixedAt(s, slot, wholeOf(bytes), start), ANY_ACCESS);
    return [reloaded(s, wholeOf(bytes), slot)];
  })[0];
}

/** The same bits as other lanes. */
export function bitcast(s: Builder, parts: Parts, whole: ValueType): Parts {
  const from = wholeOf(parts);
  if (from.leastLanes === whole.leastLanes) return s.lanewise(Op.bitcast, whole.element, [parts]);
  const type = s.partOf(whole);
  const isPartForPart = parts.length * type.leastLanes === whole.leastLanes;
  const direct = isPartForPart ? parts.map((part) => s.attempt(Op.bitcast, type, [part])) : [undefined];
  if (direct.every((part) => part !== undefined)) return direct;
  const address = s.temporary(leastBytes(whole));
  const access = plainAccess(s.lowering.target.abi.stackAlign);
  storeVector(s, parts, { address, mask: undefined, access });
  return loadVector(s, whole, { address, mask: undefined, access });
}
