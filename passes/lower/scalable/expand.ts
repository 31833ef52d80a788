/**
 * The default expansions, for what a target declines.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Family, Op, OPS } from "../../../core/dag/op.ts";
import { asInteger, f32, i1, i32, i8, integer, scalable, type ValueType } from "../../../core/dag/value_type.ts";
import { lowMask } from "../../../core/support/bits.ts";
import { floatFromInteger, floatFromNumber } from "../../../core/support/float.ts";
import type { Parts, ScalableOperation } from "../../../core/target/scalable.ts";
import type { Builder } from "./builder.ts";
import { foldLanes, mapLanes } from "./by_lane.ts";
import { insertByMask, steps } from "./lanes.ts";
import { reduce } from "./reductions.ts";

export function expand(s: Builder, operation: ScalableOperation): Node | undefined {
  return expandInRegisters(s, operation) ?? expandByLane(s, operation);
}

function expandByLane(s: Builder, { verb, type, operands, attribute, flags }: ScalableOperation): Node | undefined {
  const { b } = s;
  const [first, second] = operands;
  if (verb === "orderedSum") return foldLanes(s, Op.fadd, first, [second]);
  if (verb === Op.reduce) return foldLanes(s, attribute, startOfFold(s, attribute, first), [first]);
  if (typeof verb === "string" || !OPS[verb].isLanewise || verb === Op.bitcast) return undefined;
  const compute = (lanes: readonly Node[]): Node[] => [b.node(verb, type.element, lanes, attribute, undefined, flags)];
  return mapLanes(s, [type.element], operands.map((operand) => [operand]), compute)[0][0];
}

/** A value that changes nothing when the vector's lanes are folded with it. */
function startOfFold(s: Builder, op: Op, vector: Node): Node {
  const { element } = vector.type;
  if (op === Op.fadd || op === Op.fmul) return s.b.constant(element, floatFromNumber(element, op === Op.fadd ? -0 : 1));
  if (op === Op.add || op === Op.xor || op === Op.mul) return s.b.constant(element, Number(op === Op.mul));
  return s.make(Op.extractElement, element, [vector, s.index(0)]);
}

function expandInRegisters(s: Builder, operation: ScalableOperation): Node | undefined {
  const { verb, type, operands } = operation;
  if (typeof verb === "string" || !OPS[verb].isLanewise) return expandAcrossLanes(s, operation);
  if (OPS[verb].family === Family.conversion) return expandConversion(s, operation);
  if (verb === Op.select) {
    if (type.element !== i1) return undefined;
    const [condition, yes, no] = operands;
    const difference = s.make(Op.and, type, [condition, s.make(Op.xor, type, [yes, no])]);
    return s.make(Op.xor, type, [no, difference]);
  }
  return (operands[0].type.element.kind === "float" ? expandFloat : expandInteger)(s, operation);
}

function compare(s: Builder, condition: Condition, left: Node, right: Node | number): Node {
  const second = typeof right === "number" ? s.constant(left.type, right) : right;
  return s.make(Op.setcc, scalable(left.type.leastLanes, i1), [left, second], condition);
}

function binary(s: Builder, op: Op, left: Node, right: Node | number | bigint): Node {
  return s.make(op, left.type, [left, typeof right === "object" ? right : s.constant(left.type, right)]);
}

function select(s: Builder, condition: Node, yes: Node, no: Node): Node {
  return s.make(Op.select, yes.type, [condition, yes, no]);
}

// deno-fmt-ignore
const EXTREMES: ReadonlyMap<unknown, Condition> = new Map([
  [Op.smin, Condition.slt], [Op.smax, Condition.sgt], [Op.umin, Condition.ult], [Op.umax, Condition.ugt],
]);

/** Every other field of `width` bits, from the lowest on. */
function lowFields(width: number, bits: number): bigint {
  return lowMask(bits) / ((1n << BigInt(width)) + 1n);
}

function expandInteger(s: Builder, { verb, type, operands }: ScalableOperation): Node | undefined {
  const [x, y, z] = operands;
  const { bits } = x.type.element;
  const of = (op: Op, left: Node, right: Node | number | bigint): Node => binary(s, op, left, right);
  const extreme = EXTREMES.get(verb);
  if (bits === 1) return undefined;
  if (extreme !== undefined) return select(s, compare(s, extreme, x, y), x, y);
  switch (verb) {
    case Op.srem:
    case Op.urem:
      return of(Op.sub, x, of(Op.mul, of(verb === Op.srem ? Op.sdiv : Op.udiv, x, y), y));
    case Op.sdiv:
    case Op.udiv: {
      if (bits >= 32) return undefined;
      const wide = [x, y].map((each) => s.resize([each], i32, verb === Op.sdiv ? Op.sext : Op.zext));
      return s.resize(s.lanewise(verb, i32, wide), type.element)[0];
    }
    case Op.mulhs:
    case Op.mulhu: {
      if (bits >= 64) return undefined;
      const double = integer(2 * bits);
      const product = s.lanewise(
        Op.mul,
        double,
        [x, y].map((each) => s.resize([each], double, verb === Op.mulhs ? Op.sext : Op.zext)),
      );
      return s.resize(s.lanewise(Op.lshr, double, [product, s.filled(product, bits)]), type.element)[0];
    }
    case Op.abs:
      return of(Op.smax, x, of(Op.sub, s.constant(type, 0), x));
    case Op.ctlz: {
      let smeared = x;
      for (let step = 1; step < bits; step *= 2) smeared = of(Op.or, smeared, of(Op.lshr, smeared, step));
      return s.make(Op.ctpop, type, [of(Op.xor, smeared, -1)]);
    }
    case Op.ctpop: {
      const pairs = of(Op.sub, x, of(Op.and, of(Op.lshr, x, 1), lowFields(1, bits)));
      const fours = of(
        Op.add,
        of(Op.and, pairs, lowFields(2, bits)),
        of(Op.and, of(Op.lshr, pairs, 2), lowFields(2, bits)),
      );
      const bytes = of(Op.and, of(Op.add, fours, of(Op.lshr, fours, 4)), lowFields(4, bits));
      return of(Op.lshr, of(Op.mul, bytes, lowMask(bits) / 0xffn), bits - 8);
    }
    case Op.bswap:
    case Op.bitreverse: {
      let swapped = x;
      for (let step = verb === Op.bswap ? 8 : 1; step < bits; step *= 2) {
        const low = (value: Node): Node => 2 * step === bits ? value : of(Op.and, value, lowFields(step, bits));
        swapped = of(Op.or, low(of(Op.lshr, swapped, step)), of(Op.shl, low(swapped), step));
      }
      return swapped;
    }
    case Op.cttz:
      return s.make(Op.ctpop, type, [of(Op.and, of(Op.xor, x, -1), of(Op.add, x, -1))]);
    case Op.fshl:
    case Op.fshr: {
      const count = s.constantOf(z);
      const known = count === undefined ? undefined : Number(BigInt.asUintN(bits, count) % BigInt(bits));
      if (known === 0) return verb === Op.fshl ? x : y;
      if (known !== undefined) {
        const left = verb === Op.fshl ? known : bits - known;
        return of(Op.or, of(Op.shl, x, left), of(Op.lshr, y, bits - left));
      }
      const some = of(Op.and, z, bits - 1);
      const rest = of(Op.xor, some, bits - 1);
      return verb === Op.fshl
        ? of(Op.or, of(Op.shl, x, some), of(Op.lshr, of(Op.lshr, y, 1), rest))
        : of(Op.or, of(Op.shl, of(Op.shl, x, 1), rest), of(Op.lshr, y, some));
    }
    case Op.uaddSat:
      return of(Op.add, of(Op.umin, x, of(Op.xor, y, -1)), y);
    case Op.usubSat:
      return of(Op.sub, of(Op.umax, x, y), y);
    case Op.saddSat:
    case Op.ssubSat: {
      const wrapped = of(verb === Op.saddSat ? Op.add : Op.sub, x, y);
      const test = verb === Op.saddSat ? Op.saddOverflow : Op.ssubOverflow;
      const limit = of(Op.xor, of(Op.ashr, wrapped, bits - 1), 1n << BigInt(bits - 1));
      return select(s, s.make(test, scalable(type.leastLanes, i1), [x, y]), limit, wrapped);
    }
    case Op.uaddOverflow:
      return compare(s, Condition.ult, of(Op.add, x, y), x);
    case Op.usubOverflow:
      return compare(s, Condition.ult, x, y);
    case Op.saddOverflow:
      return of(Op.xor, compare(s, Condition.slt, of(Op.add, x, y), x), compare(s, Condition.slt, y, 0));
    case Op.ssubOverflow:
      return of(Op.xor, compare(s, Condition.slt, of(Op.sub, x, y), x), compare(s, Condition.sgt, y, 0));
    case Op.umulOverflow:
      return compare(s, Condition.ne, of(Op.mulhu, x, y), 0);
    case Op.smulOverflow:
      return compare(s, Condition.ne, of(Op.mulhs, x, y), of(Op.ashr, of(Op.mul, x, y), bits - 1));
    default:
      return undefined;
  }
}

function expandFloat(s: Builder, { verb, type, operands, attribute, flags }: ScalableOperation): Node | undefined {
  const { element, leastLanes } = operands[0].type;
  if (verb === Op.fneg || verb === Op.fabs || verb === Op.copysign) {
    const [x, y] = operands.map((each) => s.make(Op.bitcast, scalable(leastLanes, asInteger(element)), [each]));
    const sign = 1n << BigInt(element.bits - 1);
    const own = verb === Op.fneg ? binary(s, Op.xor, x, sign) : binary(s, Op.and, x, sign - 1n);
    return s.make(Op.bitcast, type, [y ? binary(s, Op.or, own, binary(s, Op.and, y, sign)) : own]);
  }
  // A `float` has more than twice the digits, so that rounding twice does no harm, except to a fused product.
  if (element.bits >= 32 || verb === Op.fma) return undefined;
  const wide = operands.map((each) => s.lanewise(Op.fpext, f32, [[each]]));
  if (verb === Op.setcc) return s.lanewise(verb, i1, wide, attribute, flags)[0];
  return s.lanewise(Op.fptrunc, element, [s.lanewise(verb as Op, f32, wide, attribute, flags)])[0];
}

function expandConversion(s: Builder, { verb, type, operands: [value] }: ScalableOperation): Node | undefined {
  const from = value.type.element;
  const to = type.element;
  const through = (first: Op, middle: ValueType, second: Op): Node =>
    s.lanewise(second, to, [s.lanewise(first, middle, [[value]])])[0];
  if (verb === Op.bitcast) return undefined;
  if (from === i1) {
    const one = verb === Op.sext || verb === Op.sitofp ? -1n : 1n;
    return select(
      s,
      value,
      s.constant(type, to.kind === "float" ? floatFromInteger(to, one) : one),
      s.constant(type, 0),
    );
  }
  // A `float` holds any such integer exactly.
  if (from.kind === "integer" && from.bits <= 16 && to.kind === "float" && to.bits < 32) {
    return through(verb as Op, f32, Op.fptrunc);
  }
  const takesFloat = from.kind === "float" && verb !== Op.fptrunc;
  if (takesFloat && from.bits < 32 && to !== f32) return through(Op.fpext, f32, verb as Op);
  if (to === i1 && (verb === Op.fptosi || verb === Op.fptoui)) return through(verb, asInteger(from), Op.trunc);
  return undefined;
}

function expandAcrossLanes(
  s: Builder,
  { verb, type, operands, attribute, flags }: ScalableOperation,
): Node | undefined {
  const { b, lowering: { pointer } } = s;
  const [first, second, third] = operands;
  switch (verb) {
    case "laneMask": {
      const numbers = steps(s, scalable(type.leastLanes, pointer));
      const count = s.splat(scalable(type.leastLanes, pointer), b.binary(Op.usubSat, second, first));
      return s.lanewise(Op.setcc, i1, [numbers, count], Condition.ult)[0];
    }
    case "average": {
      const half = binary(s, attribute & 1 ? Op.ashr : Op.lshr, binary(s, Op.xor, first, second), 1);
      return binary(s, attribute & 2 ? Op.sub : Op.add, binary(s, attribute & 2 ? Op.or : Op.and, first, second), half);
    }
    case Op.insertElement:
      return insertByMask(s, [first], second, third)[0];
    case Op.extractElement:
      if (type !== i1) return undefined;
      return b.resize(s.make(verb, i8, [s.resize([first], i8)[0], second]), i1);
    case Op.reduce: {
      if (type.kind === "float" && type.bits < 32) {
        return b.node(Op.fptrunc, type, [reduce(s, attribute, s.lanewise(Op.fpext, f32, [[first]]), flags)]);
      }
      if (type !== i1) return undefined;
      const count = s.make("countTrue", pointer, [attribute === Op.and ? binary(s, Op.xor, first, 1) : first]);
      if (attribute === Op.xor) return b.resize(count, i1);
      return b.node(Op.setcc, i1, [count, s.index(0)], attribute === Op.and ? Condition.eq : Condition.ne);
    }
    case "half":
    case "concat":
    case "reverse":
    case "splice":
    case "zip":
    case "unzip": {
      if (type.element !== i1) return undefined;
      const bytes = operands.map((mask): Parts => s.resize([mask], i8));
      const moved = s.make(verb, scalable(type.leastLanes, i8), bytes.flat(), attribute, flags);
      return compare(s, Condition.ne, moved, 0);
    }
    default:
      return undefined;
  }
}
