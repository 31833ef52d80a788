/**
 * Run-time values, and what each pure operation does to whole ones.
 *
 * @module
 */

import { evaluateScalar } from "../dag/evaluate.ts";
import { Op, OPS } from "../dag/op.ts";
import type { ValueType } from "../dag/value_type.ts";

export interface Lanes {
  readonly type: ValueType;
  /** Signed bits. A scalar has one. */
  readonly lanes: readonly bigint[];
}

/** The program did something undefined, or something that the interpreter does not know. */
export class Stuck extends Error {}

/** The program threw. It passes through interpreted functions until an `invoke` takes it to a landing pad. */
export class Thrown extends Error {
  /** `exception` is the pointer that the landing pad gets. */
  constructor(readonly exception: bigint) {
    super("An exception was not caught");
  }
}

export function lanesOf(type: ValueType, lane: (index: number) => bigint): Lanes {
  const lanes: bigint[] = [];
  for (let i = 0; i < (type.lanes || 1); i++) lanes.push(BigInt.asIntN(type.bits, lane(i)));
  return { type, lanes };
}

export function unsignedLane({ type, lanes }: Lanes, index = 0): bigint {
  return BigInt.asUintN(type.bits, lanes[index] ?? 0n);
}

/** As one unsigned integer. Lane 0 is the lowest in little-endian order, and the highest otherwise. */
export function pack(value: Lanes, littleEndian = true): bigint {
  const lanes = value.lanes.map((_, i) => unsignedLane(value, i));
  return (littleEndian ? lanes.reverse() : lanes).reduce((high, lane) => high << BigInt(value.type.bits) | lane);
}

export function unpack(type: ValueType, bits: bigint, littleEndian = true): Lanes {
  return lanesOf(type, (i) => bits >> BigInt((littleEndian ? i : (type.lanes || 1) - 1 - i) * type.bits));
}

/** What stands in for poison and for bits that may be anything. It is not zero, so that relying on it shows. */
export const JUNK = 0x5a5a5a5a5a5a5a5bn;

export function apply(
  op: Op,
  type: ValueType,
  operands: readonly Lanes[],
  attribute: number,
  mask: readonly number[],
  littleEndian: boolean,
): Lanes {
  const [first, second, third] = operands;
  const custom = OPS[op].evaluate;
  if (custom) return unpack(type, custom(operands.map((each) => pack(each)), type.bits, attribute));
  switch (op) {
    case Op.bitcast:
      return unpack(type, pack(first, littleEndian), littleEndian);
    case Op.anyext:
      return lanesOf(type, (i) => JUNK << BigInt(first.type.bits) | unsignedLane(first, i));
    case Op.buildVector:
      return lanesOf(type, (i) => operands[i].lanes[0]);
    case Op.splat:
      return lanesOf(type, () => first.lanes[0]);
    case Op.extractElement:
      return lanesOf(type, () => unsignedLane(first, Number(unsignedLane(second))));
    case Op.insertElement:
      return lanesOf(type, (i) => BigInt(i) === unsignedLane(third) ? second.lanes[0] : first.lanes[i]);
    case Op.shuffle: {
      const both = [...first.lanes, ...second.lanes];
      return lanesOf(type, (i) => both[mask[i]] ?? JUNK);
    }
    case Op.reduce: {
      const { element } = first.type;
      return lanesOf(type, () => first.lanes.reduce((a, b) => evaluateScalar(attribute, element, element, 0, [a, b])!));
    }
  }
  if (!OPS[op].isLanewise) throw new Stuck(`Cannot interpret ${OPS[op].name}`);
  return lanesOf(type, (i) => {
    const result = evaluateScalar(op, type, first.type, attribute, operands.map(({ lanes }) => lanes[i] ?? lanes[0]));
    if (result === undefined && OPS[op].divides) throw new Stuck("Division by zero, or overflow");
    return result ?? JUNK;
  });
}
