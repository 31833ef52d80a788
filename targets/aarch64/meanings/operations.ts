/**
 * What AArch64's own operations on the DAG compute, and the ways in which its lowerings make them.
 *
 * @module
 */

import { type Op, OPS } from "../../../core/dag/op.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import { type Bits, bits as v, type OperationMeaning, type Shape } from "../../kit/meanings.ts";
import { listOf } from "../../kit/pieces.ts";
import { DUPLICATE, LOOK_UP, LOOK_UP_IN_TWO, PERMUTATIONS, PERMUTE, REVERSE, WINDOW } from "../lanes.ts";
import { NARROW, NARROW_HIGH, SIGN_EXTEND, ZERO_EXTEND } from "../resize.ts";
import { BYTES, INTEGER_VECTORS, VECTORS } from "../views.ts";

const HALF = 64;

/** For each index, that byte of the tables, or zero past their end. */
export function lookedUp(tables: readonly Bits[], indices: Bits): Bits {
  const bytes = [...tables.flatMap((table) => v.lanesOf(table, 8)), v.literal(0, 8)];
  return v.lanewise(8, [indices], (index) => v.chosen(index, bytes));
}

/** `source` gives a lane's index among all the operands' lanes. */
function moving(
  arity: number,
  attributesFor: (type: ValueType) => number[],
  source: (lane: number, attribute: number, type: ValueType) => number,
): OperationMeaning {
  return {
    shapes: VECTORS.map(({ type }) => ({ type, operands: listOf(arity, () => type), attributes: attributesFor(type) }))
      .filter(({ attributes }) => attributes.length > 0),
    apply(operands, { type, attribute }): Bits {
      const lanes = operands.flatMap((operand) => v.lanesOf(operand, type.bits));
      return v.packed(listOf(type.lanes, (lane) => lanes[source(lane, attribute, type)]));
    },
  };
}

function lookingUp(tables: number): OperationMeaning {
  return {
    shapes: [{ type: BYTES.type, operands: listOf(tables + 1, () => BYTES.type) }],
    apply: (operands) => lookedUp(operands.slice(0, -1), operands[tables]),
  };
}

function resizing(shape: (narrow: ValueType, wide: ValueType) => Shape): Shape[] {
  return INTEGER_VECTORS.slice(1).map((wide, i) => shape(INTEGER_VECTORS[i].type, wide.type));
}

function extending(extend: (lane: Bits, width: number) => Bits): OperationMeaning {
  return {
    shapes: resizing((narrow, wide) => ({ type: wide, operands: [narrow], attributes: [0, 1] })),
    apply: ([source], { type: { bits }, attribute: half }) =>
      v.lanewise(bits / 2, [v.slice(source, half * HALF, HALF)], (lane) => extend(lane, bits)),
  };
}

function narrowed(source: Bits, { bits }: ValueType): Bits {
  return v.lanewise(2 * bits, [source], (lane) => v.low(lane, bits));
}

const MEANINGS: readonly (readonly [Op, OperationMeaning])[] = [
  [
    PERMUTE,
    moving(2, () => [...PERMUTATIONS.keys()], (lane, which, { lanes }) => PERMUTATIONS[which][1](lane, lanes)),
  ],
  [DUPLICATE, moving(1, ({ lanes }) => listOf(lanes, (lane) => lane), (_, from) => from)],
  [
    WINDOW,
    moving(
      2,
      ({ lanes, bits }) => listOf(lanes, (lane) => lane * bits / 8),
      (lane, firstByte, { bits }) => lane + firstByte * 8 / bits,
    ),
  ],
  [
    REVERSE,
    moving(
      1,
      ({ bits }) => [16, 32, 64].filter((group) => group > bits),
      (lane, group, { bits }) => lane ^ group / bits - 1,
    ),
  ],
  [LOOK_UP, lookingUp(1)],
  [LOOK_UP_IN_TWO, lookingUp(2)],
  [ZERO_EXTEND, extending(v.zext)],
  [SIGN_EXTEND, extending(v.sext)],
  [NARROW, {
    shapes: resizing((narrow, wide) => ({ type: narrow, operands: [wide] })),
    apply: ([source], { type }) => v.zext(narrowed(source, type), 2 * HALF),
  }],
  [NARROW_HIGH, {
    shapes: resizing((narrow, wide) => ({ type: narrow, operands: [narrow, wide] })),
    apply: ([low, source], { type }) => v.inserted(low, narrowed(source, type), HALF),
  }],
];

export const OPERATIONS: Readonly<Record<string, OperationMeaning>> = Object.fromEntries(
  MEANINGS.map(([op, meaning]) => [OPS[op].name, meaning]),
);
