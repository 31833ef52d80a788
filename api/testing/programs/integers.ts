/**
 * Random arithmetic on integers and on vectors of them, and conditions.
 *
 * @module
 */

import { i1, integer, type ValueType, withElement } from "../../../core/dag/value_type.ts";
import { compareFloats, fromFloat } from "./floats.ts";
import { expression, follow, operand, type Recipe, variable } from "./operands.ts";
import { byLane, literal, randomConstant, randomInteger, reshaped, spell, type Value } from "./values.ts";
import type { ProgramWriter } from "./writer.ts";

const PREDICATES = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];

export function compare(w: ProgramWriter, predicate: string, left: Value, right: Value): Value {
  const opcode = left.type.kind === "float" ? "fcmp" : "icmp";
  return w.let(withElement(left.type, i1), `${opcode} ${predicate} ${left}, ${right.name}`);
}

/** An `i1`, or a mask with the lanes of `shape`. */
export function condition(w: ProgramWriter, shape: ValueType = i1): Value {
  const { dice } = w;
  if (dice.oneIn(6)) return variable(w, withElement(shape, i1));
  const other = w.draft.type();
  const type = shape.bits > 1 && !dice.oneIn(3) ? shape : reshaped(shape, other.element);
  if (type.kind === "float") return compareFloats(w, type);
  if (!dice.oneIn(3)) return compare(w, dice.pick(PREDICATES), variable(w, type), operand(w, type));
  const masked = w.binary("and", variable(w, type), dice.oneIn(3) ? variable(w, type) : randomConstant(dice, type));
  return compare(w, dice.pick(["eq", "ne"]), masked, literal(type, 0));
}

export function choice(w: ProgramWriter, type: ValueType): Value {
  return w.select(condition(w, type.lanes && w.dice.oneIn(4) ? i1 : type), operand(w, type), operand(w, type));
}

function plain(w: ProgramWriter, type: ValueType): Value {
  const opcode = w.draft.choose(["add", "sub", "mul", "and", "or", "xor"]);
  if (w.dice.oneIn(8)) return w.binary(opcode, randomConstant(w.dice, type), variable(w, type));
  return w.binary(opcode, variable(w, type), operand(w, type));
}

/** Less than the type's width. */
function shiftCount(w: ProgramWriter, type: ValueType): Value {
  const { dice } = w;
  const { bits } = type;
  if (dice.oneIn(3)) return byLane(dice, type, () => dice.pick([dice.below(bits), bits - 1, bits >> 1, 8 % bits, 1]));
  if (dice.oneIn(2)) return w.binary("and", variable(w, type), literal(type, (1 << Math.log2(bits)) - 1));
  return w.binary("urem", variable(w, type), literal(type, dice.pick([bits, 1 + dice.below(bits)])));
}

function shift(w: ProgramWriter, type: ValueType): Value | undefined {
  if (type.bits === 1) return undefined;
  return w.binary(w.dice.pick(["shl", "lshr", "ashr"]), operand(w, type), shiftCount(w, type));
}

function funnelShift(w: ProgramWriter, type: ValueType): Value {
  const high = operand(w, type);
  const low = w.dice.oneIn(2) ? high : operand(w, type);
  return w.intrinsic(w.dice.pick(["fshl", "fshr"]), high, low, operand(w, type));
}

/** The divisor is neither 0 nor -1. */
function division(w: ProgramWriter, type: ValueType): Value | undefined {
  if (type.bits === 1) return undefined;
  const { dice } = w;
  const constant = (): bigint => {
    const value = dice.oneIn(2) ? dice.value(type.element) : BigInt(dice.below(24) - 8);
    return value === 0n || value === -1n ? 3n : value;
  };
  const divisor = dice.oneIn(2)
    ? w.binary("or", w.binary("and", variable(w, type), literal(type, -2)), literal(type, 2))
    : byLane(dice, type, constant);
  return w.binary(dice.pick(["udiv", "sdiv", "urem", "srem"]), variable(w, type), divisor);
}

function conversion(w: ProgramWriter, type: ValueType): Value | undefined {
  const from = reshaped(type, w.dice.oneIn(2) ? w.draft.type().element : randomInteger(w.dice));
  if (from.kind === "float") return fromFloat(w, from, type);
  return from === type ? undefined : w.resize(variable(w, from), type, w.dice.pick(["zext", "sext"]));
}

function fromCondition(w: ProgramWriter, type: ValueType): Value {
  return w.resize(condition(w, type), type, w.dice.pick(["zext", "sext"]));
}

function clamped(w: ProgramWriter, type: ValueType): Value {
  const name = w.draft.choose(["smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"]);
  return w.intrinsic(name, variable(w, type), operand(w, type));
}

/** A choice between the things that it compares, as a minimum is. */
function extreme(w: ProgramWriter, type: ValueType): Value {
  const left = variable(w, type);
  const right = operand(w, type);
  const other = w.dice.oneIn(3) ? w.binary(w.dice.pick(["sub", "add", "xor"]), right, left) : right;
  return w.select(compare(w, w.dice.pick(PREDICATES), left, right), left, other);
}

function unary(w: ProgramWriter, type: ValueType): Value {
  const name = w.dice.pick(["ctpop", "bitreverse", "ctlz", "cttz", "abs", type.bits % 16 ? "ctpop" : "bswap"]);
  const flags = ["ctlz", "cttz", "abs"].includes(name) ? [literal(i1, 0)] : [];
  return w.intrinsic(name, variable(w, type), ...flags);
}

/** Clears or isolates low bits, as `x & x - 1` does. */
function bitTrick(w: ProgramWriter, type: ValueType): Value {
  const value = variable(w, type);
  const [opcode, constant] = w.dice.pick([["add", -1], ["sub", 0], ["xor", -1], ["add", 1]] as const);
  const changed = w.binary(opcode, literal(type, constant), value);
  return w.binary(w.dice.pick(["and", "xor", "or"]), changed, w.dice.oneIn(3) ? variable(w, type) : value);
}

function overflow(w: ProgramWriter, type: ValueType): Value {
  const flag = withElement(type, i1);
  const pair = `{${spell(type)}, ${spell(flag)}}`;
  const name = `${w.dice.pick(["sadd", "uadd", "ssub", "usub", "smul", "umul"])}.with.overflow.${type.name}`;
  const both = w.letOpaque(w.intrinsicCall(pair, name, [variable(w, type), operand(w, type)]));
  const value = w.let(type, `extractvalue ${pair} ${both}, 0`);
  const overflows = w.let(flag, `extractvalue ${pair} ${both}, 1`);
  if (w.dice.oneIn(2)) return w.select(overflows, operand(w, type), value);
  return w.binary("add", value, w.resize(overflows, type));
}

/** Works at twice the width and comes back: a high product, an average, or a saturated result. */
function widened(w: ProgramWriter, type: ValueType): Value | undefined {
  const { dice } = w;
  const wide = reshaped(type, integer(2 * type.bits));
  if (type.bits < 8 || wide.bits !== 2 * type.bits) return undefined;
  const extension = dice.pick(["zext", "sext"]);
  const [left, right] = [variable(w, type), operand(w, type)].map((value) => w.resize(value, wide, extension));
  const exact = w.binary(dice.pick(["mul", "add", "sub"]), left, right);
  const limit = 1n << BigInt(type.bits - 1);
  const clamp = (least: bigint, most: bigint): Value =>
    w.intrinsic("smin", w.intrinsic("smax", exact, literal(wide, least)), literal(wide, most));
  const narrow = dice.pick([
    (): Value => w.binary(dice.pick(["lshr", "ashr"]), exact, literal(wide, type.bits)),
    (): Value => w.binary("lshr", w.binary("add", exact, literal(wide, dice.below(2))), literal(wide, 1)),
    (): Value => dice.oneIn(2) ? clamp(-limit, limit - 1n) : clamp(0n, 2n * limit - 1n),
  ])();
  return w.resize(narrow, type);
}

/** Two operations in a row, with no other use of the first, as a pattern wants them. */
function fused(w: ProgramWriter, type: ValueType): Value | undefined {
  if (w.nesting > 2 || w.draft.isSpent) return undefined;
  return w.binary(w.dice.pick(["add", "and", "or", "sub", "xor"]), expression(w, type), operand(w, type));
}

// deno-fmt-ignore
const RECIPES: readonly Recipe[] = [
  plain, plain, plain, plain, fused, fused, shift, shift, shift, funnelShift, division, conversion, conversion,
  fromCondition, choice, clamped, extreme, unary, bitTrick, overflow, widened,
];

export function integerExpression(w: ProgramWriter, type: ValueType): Value {
  return type.bits === 1 && w.dice.oneIn(2) ? condition(w, type) : follow(w, type, RECIPES);
}
