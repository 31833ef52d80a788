/**
 * The meaning of the DAG's pure integer operations as bits, lane by lane, with poison and undefined behaviour beside them.
 *
 * @module
 */

import { isFloatCondition } from "../dag/condition.ts";
import { trueValue } from "../dag/evaluate.ts";
import { Family, Op, OPS } from "../dag/op.ts";
import { totalBits, type ValueType } from "../dag/value_type.ts";
import * as v from "./bits.ts";
import { type Bits, NotExpressible } from "./bits.ts";
import type { Meanings } from "./meanings.ts";

export interface Lane {
  readonly bits: Bits;
  readonly poison: Bits;
}

/** A node's value. A scalar has one lane. */
export interface Lanes {
  readonly type: ValueType;
  readonly lanes: readonly Lane[];
}

/** A node, with its operands' values. */
export interface Computation {
  readonly op: Op;
  readonly type: ValueType;
  readonly attribute: number;
  /** As for an `Occurrence`. */
  readonly anyAttribute?: Bits;
  readonly operands: readonly Lanes[];
  /** A shuffle's. */
  readonly mask?: readonly number[];
}

export interface Surroundings {
  readonly operations?: Meanings["operations"];
  /** Bits of the lane's width, from which the node takes those that it leaves open. */
  choice(lane: number, width: number): Bits;
  /** The program has no defined behaviour if this holds. */
  undefinedIf(claim: Bits): void;
}

export function unpacked(type: ValueType, bits: Bits, poison: Bits = v.FALSE): Lanes {
  return { type, lanes: v.lanesOf(bits, type.bits).map((lane) => ({ bits: lane, poison })) };
}

export function packedBits({ lanes }: Lanes): Bits {
  return v.packed(lanes.map(({ bits }) => bits));
}

export function anyPoison(...values: readonly Lanes[]): Bits {
  return v.either(...values.flatMap(({ lanes }) => lanes.map(({ poison }) => poison)));
}

export function splatOf(type: ValueType, lane: Lane): Lanes {
  return { type, lanes: Array<Lane>(type.lanes || 1).fill(lane) };
}

/** What a lane of this type holds for the claim. */
export function booleanOf(type: ValueType, claim: Bits): Bits {
  return (trueValue(type) < 0n ? v.sext : v.zext)(claim, type.bits);
}

export function isBoolean(type: ValueType, bits: Bits): Bits {
  return v.or(v.eq(bits, 0), v.eq(bits, trueValue(type)));
}

export function compute(node: Computation, around: Surroundings): Lanes {
  const { op, type, attribute, operands } = node;
  const { family, name, isLanewise } = OPS[op];
  if (op === Op.bitcast) return recast(operands[0], type);
  if (family === Family.lanes) return { type, lanes: movedLanes(node, around) };
  if (isLanewise) {
    const laneAt = ({ lanes }: Lanes, i: number): Lane => lanes[lanes.length === 1 ? 0 : i];
    const lanes = Array.from(
      { length: type.lanes || 1 },
      (_, i) => computeLane(node, operands.map((each) => laneAt(each, i)), () => around.choice(i, type.bits), around),
    );
    return { type, lanes };
  }
  const own = around.operations?.[name];
  if (own === undefined) throw new NotExpressible(`the operation ${name}`);
  const occurrence = { type, attribute, anyAttribute: node.anyAttribute, operands: operands.map((each) => each.type) };
  const open = (): Bits => v.packed(Array.from({ length: type.lanes || 1 }, (_, i) => around.choice(i, type.bits)));
  const bits = own.apply(operands.map(packedBits), occurrence, open);
  if (v.widthOf(bits) !== totalBits(type)) throw new TypeError(`The meaning of ${name} does not give ${type.name}`);
  return unpacked(type, bits, anyPoison(...operands));
}

/** A lane is poison if any that it has bits of is. */
function recast(value: Lanes, type: ValueType): Lanes {
  const ratio = type.bits / value.type.bits;
  const lanes = v.lanesOf(packedBits(value), type.bits).map((bits, i) => {
    const sources = value.lanes.slice(Math.floor(i * ratio), Math.ceil((i + 1) * ratio));
    return { bits, poison: v.either(...sources.map(({ poison }) => poison)) };
  });
  return { type, lanes };
}

function computeLane(node: Computation, lanes: readonly Lane[], choice: () => Bits, around: Surroundings): Lane {
  const { op, type, attribute } = node;
  const [a, b, c] = lanes.map(({ bits }) => bits);
  const { family, name, divides } = OPS[op];
  const width = type.bits;
  const giving = (bits: Bits, ...faults: Bits[]): Lane => ({
    bits,
    poison: v.either(...lanes.map(({ poison }) => poison), ...faults),
  });
  if (divides) {
    const mayBeLeast = v.or(lanes[0].poison, v.eq(a, 1n << BigInt(width - 1)));
    const overflows = op === Op.sdiv || op === Op.srem ? v.and(mayBeLeast, v.eq(b, -1)) : v.FALSE;
    around.undefinedIf(v.either(lanes[1].poison, v.eq(b, 0), overflows));
  }
  // deno-fmt-ignore
  switch (op) {
    case Op.shl: case Op.lshr: case Op.ashr: return giving(v.operation(op, [a, b]), v.not(v.ule(b, width - 1)));
    case Op.ctlz: case Op.cttz: return giving(v.operation(op, [a]), attribute === 1 ? v.eq(a, 0) : v.FALSE);
    case Op.zext: case Op.trunc: return giving(v.zext(a, width));
    case Op.sext: return giving(v.sext(a, width));
    case Op.anyext: return giving(v.inserted(choice(), a));
    case Op.sextInReg: return giving(v.sext(v.low(a, attribute), width));
    case Op.assertZext: return giving(a, v.ne(a, v.zext(v.low(a, attribute), width)));
    case Op.assertSext: return giving(a, v.not(v.fits(a, attribute)));
    case Op.freeze: return { bits: v.select(lanes[0].poison, choice(), a), poison: v.FALSE };
    case Op.select: {
      const holds = v.ne(a, 0);
      const isUnsure = v.or(lanes[0].poison, v.not(isBoolean(node.operands[0].type, a)));
      return { bits: v.select(holds, b, c), poison: v.or(isUnsure, v.select(holds, lanes[1].poison, lanes[2].poison)) };
    }
  }
  if (family === Family.integer) return giving(v.operation(op, [a, ...lanes.slice(1).map(({ bits }) => bits)]));
  if (family !== Family.test || op === Op.setcc && isFloatCondition(attribute)) {
    throw new NotExpressible(`the operation ${name}`);
  }
  return giving(booleanOf(type, v.operation(op, [a, b], attribute)));
}

function movedLanes({ op, type, attribute, operands, mask }: Computation, around: Surroundings): readonly Lane[] {
  const [first, second, third] = operands.map(({ lanes }) => lanes);
  const resized = ({ bits, poison }: Lane): Lane => ({ bits: v.zext(bits, type.bits), poison });
  const isOutside = ([index]: readonly Lane[]): Bits => v.or(index.poison, v.not(v.ult(index.bits, first.length)));
  switch (op) {
    case Op.buildVector:
      return operands.map(({ lanes }) => resized(lanes[0]));
    case Op.splat:
      return splatOf(type, resized(first[0])).lanes;
    case Op.extractElement: {
      const bits = v.chosen(second[0].bits, first.map(({ bits }) => bits));
      const poison = v.chosen(second[0].bits, first.map(({ poison }) => poison));
      return [resized({ bits, poison: v.or(poison, isOutside(second)) })];
    }
    case Op.insertElement:
      return first.map(({ bits, poison }, i) => {
        const isReplaced = v.eq(third[0].bits, i);
        const given = resized(second[0]);
        return {
          bits: v.select(isReplaced, given.bits, bits),
          poison: v.or(v.select(isReplaced, given.poison, poison), isOutside(third)),
        };
      });
    case Op.shuffle:
      if (mask === undefined) throw new NotExpressible("a shuffle by any mask");
      return mask.map((from, i) =>
        [...first, ...second][from] ?? { bits: around.choice(i, type.bits), poison: v.FALSE }
      );
    default: {
      if (OPS[attribute].family !== Family.integer) throw new NotExpressible("a reduction of floats");
      const total = first.map(({ bits }) => bits).reduce((sum, lane) => v.operation(attribute, [sum, lane]));
      const bits = v.widthOf(total) < type.bits ? v.inserted(around.choice(0, type.bits), total) : total;
      return [{ bits, poison: anyPoison(operands[0]) }];
    }
  }
}
