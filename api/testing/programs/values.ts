/**
 * The types and constants of random programs, and their text.
 *
 * @module
 */

import { f64, f80, integer, totalBits, type ValueType, vector, withElement } from "../../../core/dag/value_type.ts";
import { printType } from "../../../core/ir/print/type.ts";
import { noLocals, printValue } from "../../../core/ir/print/value.ts";
import { FLOAT_TYPES, integerType, type Type } from "../../../core/ir/type.ts";
import { alignUp } from "../../../core/support/bits.ts";
import { floatFromNumber } from "../../../core/support/float.ts";
import type { Dice } from "../dice.ts";

/** A local or a constant. In a template it prints as an operand, with its type. */
export class Value {
  /** Something reads it, so it need not be stored to be seen. */
  isUsed = false;

  constructor(readonly type: ValueType, readonly name: string) {}

  toString(): string {
    return `${spell(this.type)} ${this.name}`;
  }
}

const FLOATS = new Map(Object.values(FLOAT_TYPES).map((type) => [type.format, type]));

function scalarType({ element }: ValueType): Type {
  return FLOATS.get(element) ?? integerType(element.bits);
}

export function spell(type: ValueType): string {
  const element = printType(scalarType(type));
  return type.lanes ? `<${type.lanes} x ${element}>` : element;
}

/** The type that stands for this one in shared memory, where every bit must be defined and every pattern valid. */
export function storageOf(type: ValueType): ValueType {
  return withElement(type, type.element === f80 ? f64 : type.bits % 8 ? integer(alignUp(type.bits, 8)) : type.element);
}

/** Roughly how many instructions an operation takes. */
export function costOf(type: ValueType): number {
  return Math.ceil(type.bits / 64) * Math.max(1, type.lanes / 2);
}

function fromBits(type: ValueType, bits: bigint): Value {
  const value = BigInt.asIntN(type.bits, bits);
  const lane = new Value(type.element, printValue({ kind: "scalar", type: scalarType(type), value }, noLocals));
  return type.lanes ? new Value(type, `splat (${lane})`) : lane;
}

/** The same number in every lane. */
export function literal(type: ValueType, value: bigint | number): Value {
  return fromBits(type, type.kind === "float" ? floatFromNumber(type, Number(value)) : BigInt(value));
}

/** A splat more often than not. */
export function byLane(dice: Dice, type: ValueType, lane: () => bigint | number): Value {
  if (!type.lanes || !dice.oneIn(3)) return literal(type, lane());
  return new Value(type, `<${Array.from({ length: type.lanes }, () => literal(type.element, lane())).join(", ")}>`);
}

const FLOAT_CONSTANTS = [1, 0, -0, -1, 2, 0.5, 0.1, -3.5, 255, 2 ** 31, 2 ** 63, 1e-40, Infinity, -Infinity, NaN];
const SMALL_CONSTANTS = [1, 0, -1, 2, 3, 5, 7, 8, 10, 15, 127, 128, 255, 256, 4095, 0xffff, 0xffffffff];

export function randomConstant(dice: Dice, type: ValueType): Value {
  return byLane(dice, type, () => {
    if (type.kind === "float") return dice.pick(FLOAT_CONSTANTS);
    return dice.oneIn(2) ? dice.value(type.element) : dice.pick(SMALL_CONSTANTS);
  });
}

export const MOST_BITS = 512;

const USUAL_WIDTHS = [32, 64, 32, 64, 8, 16];
const OTHER_WIDTHS = [1, 1, 7, 24, 33, 48, 65, 96, 128, 128, 128, 256, MOST_BITS];

export function randomInteger(dice: Dice): ValueType {
  return integer(dice.pick(dice.oneIn(4) ? OTHER_WIDTHS : USUAL_WIDTHS));
}

/** Fills a register or two more often than not. */
export function randomVector(dice: Dice, element: ValueType): ValueType {
  const filling = dice.pick([128, 128, 128, 256, 256, 64, MOST_BITS]) / element.bits;
  const isOdd = dice.oneIn(3) || !Number.isInteger(filling) || filling > 32;
  const type = vector(isOdd ? dice.pick([2, 3, 4, 5, 6, 7, 8, 1, 12, 16]) : filling, element);
  return totalBits(storageOf(type)) <= MOST_BITS
    ? type
    : vector(Math.floor(MOST_BITS / alignUp(element.bits, 8)), element);
}

export function randomType(dice: Dice, floats: readonly ValueType[]): ValueType {
  const scalar = dice.oneIn(5) && floats.length > 0 ? dice.pick(floats) : randomInteger(dice);
  return dice.oneIn(3) && scalar !== f80 ? randomVector(dice, scalar) : scalar;
}

/** `shape` with other lanes, unless that is too large: then with lanes of a byte. */
export function reshaped(shape: ValueType, element: ValueType): ValueType {
  const type = withElement(shape, element);
  return totalBits(storageOf(type)) <= MOST_BITS ? type : withElement(shape, integer(8));
}
