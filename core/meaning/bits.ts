/**
 * Bit vectors as terms: what the meaning of an instruction is written in.
 *
 * Each function builds a typed tree of the DAG's own operations, and folds it by the interpreter where its operands are
 * constants. So a meaning that is given unknowns yields a formula for the prover, and the same meaning given constants
 * yields the result that a test compares with the processor's.
 *
 * Nothing here is poison: a shift by the width or more gives zeros, or copies of the sign. Truth is one bit.
 *
 * @module
 */

import { Condition, holdsWhen, invertCondition, swapCondition } from "../dag/condition.ts";
import { evaluateScalar } from "../dag/evaluate.ts";
import { defineOp, isTest, Op } from "../dag/op.ts";
import { i1, integer, type ValueType } from "../dag/value_type.ts";
import { ANY_OP, type ConstantTerm, type Tree } from "../pattern/term.ts";

/** A term of some integer type: a constant, an unknown, or an operation on others. */
export type Bits = BitsConstant | BitsTree;

/** Bits that are known. */
export interface BitsConstant extends ConstantTerm {
  /** Signed. */
  readonly value: bigint;
  /** An integer. */
  readonly type: ValueType;
}

/** An operation on bits. An unknown has a name and no operands. */
export interface BitsTree extends Tree {
  /** Constants among them have not all folded. */
  readonly operands: readonly Bits[];
  /** As for a node of the DAG. */
  readonly attribute: number;
  /** An integer. */
  readonly type: ValueType;
}

/** Bits, or a number that takes the width of the operand beside it. */
export type BitsLike = Bits | number | bigint;

/** An operation on two operands of one width. */
export type Binary = (a: Bits, b: BitsLike) => Bits;

/** Something has no meaning here. The message names it. */
export class NotExpressible extends Error {}

/** The first operand's bits above the second's. */
export const JOIN: Op = defineOp("join");
/** As many of its operand's bits as its type has, from the one that the attribute numbers. */
export const SLICE: Op = defineOp("slice");

/** How many bits there are. */
export function widthOf(bits: Bits): number {
  return bits.type.bits;
}

/** The low bits of a number. */
export function literal(value: number | bigint | boolean, width: number): Bits {
  return { kind: "constant", value: BigInt.asIntN(width, BigInt(value)), type: integer(width) };
}

/** One bit, set. */
export const TRUE: Bits = literal(1, 1);
/** One bit, clear. */
export const FALSE: Bits = literal(0, 1);

/** Bits that may be anything. Unknowns of one name are equal. */
export function unknown(name: string, width: number): Bits {
  return {
    kind: "tree",
    op: ANY_OP,
    operands: [],
    attribute: 0,
    type: integer(width),
    name: { kind: "variable", name },
  };
}

/** The value read as unsigned, if it is a constant. */
export function unsignedValue(bits: Bits): bigint | undefined {
  return bits.kind === "constant" ? BigInt.asUintN(widthOf(bits), bits.value) : undefined;
}

/** The signed value of bits that must be constant, as a lane's index must. The prover then tries each value in turn. */
export function knownNumber(bits: Bits): number {
  if (bits.kind !== "constant") throw new NotExpressible("a number that must be known");
  return Number(bits.value);
}

/** Hash-consing: each tree has a number, and keeps the trees made of it. So they all go when their unknowns do. */
const records = new WeakMap<Bits, { readonly id: number; readonly users: Map<string, BitsTree> }>();
let treeCount = 0;

function recordOf(bits: Bits): { readonly id: number; readonly users: Map<string, BitsTree> } {
  if (!records.has(bits)) records.set(bits, { id: treeCount++, users: new Map() });
  return records.get(bits)!;
}

function treeOf(op: Op, width: number, operands: readonly Bits[], attribute = 0): BitsTree {
  const { users } = recordOf(operands.find(({ kind }) => kind === "tree") ?? operands[0]);
  const names = operands.map((each) => each.kind === "tree" ? recordOf(each).id : `${each.value}:${widthOf(each)}`);
  const key = `${op} ${width} ${attribute} ${names}`;
  if (!users.has(key)) users.set(key, { kind: "tree", op, operands, attribute, type: integer(width) });
  return users.get(key)!;
}

function is(op: Op, bits: Bits): bits is BitsTree {
  return bits.kind === "tree" && bits.op === op;
}

function equals(bits: Bits, value: bigint): boolean {
  return bits.kind === "constant" && bits.value === value;
}

function like(model: Bits, value: BitsLike): Bits {
  if (typeof value !== "object") return literal(value, widthOf(model));
  if (value.type !== model.type) throw new TypeError(`Cannot combine ${model.type.name} with ${value.type.name}`);
  return value;
}

/** Any integer operation or test of the DAG, on operands of one width. A quotient by zero is some unspecified value. */
export function operation(op: Op, given: readonly [Bits, ...BitsLike[]], attribute = 0): Bits {
  const first = given[0];
  const operands = given.map((each) => like(first, each));
  const type = isTest(op) ? i1 : first.type;
  const values = operands.every((each) => each.kind === "constant") ? operands.map(({ value }) => value) : undefined;
  const value = values && evaluateScalar(op, type, first.type, attribute, values);
  if (value !== undefined) return literal(value, type.bits);
  if (TURNS.includes(op)) operands.push(turnOf(operands.pop()!));
  return simplified(op, first, operands[1], attribute) ?? treeOf(op, type.bits, operands, attribute);
}

const TURNS: readonly Op[] = [Op.rotl, Op.rotr, Op.fshl, Op.fshr];

/** The bits of a rotation's count that matter, so that it makes no difference who masked the others. */
function turnOf(count: Bits): Bits {
  const needed = Math.log2(widthOf(count));
  return Number.isInteger(needed) && needed > 0 ? zext(low(count, needed), widthOf(count)) : count;
}

function isQuotient(bits: Bits, dividend: Bits, divisor: Bits): boolean {
  return (is(Op.sdiv, bits) || is(Op.udiv, bits)) && bits.operands[0] === dividend && bits.operands[1] === divisor;
}

/** The identities that let equal addresses, and the paths of an instruction that are never taken, be seen at once. */
function simplified(op: Op, a: Bits, b: Bits, attribute: number): Bits | undefined {
  const width = widthOf(a);
  switch (op) {
    case Op.xor:
      if (equals(b, -1n) && is(Op.xor, a) && equals(a.operands[1], -1n)) return a.operands[0];
      return equals(b, 0n) ? a : equals(a, 0n) ? b : a === b ? literal(0, width) : undefined;
    case Op.add:
      return equals(b, 0n) ? a : equals(a, 0n) ? b : undefined;
    case Op.sub:
      if (is(Op.add, a) && a.operands[0] === b) return a.operands[1];
      if (is(Op.mul, b) && isQuotient(b.operands[0], a, b.operands[1])) {
        return operation(is(Op.sdiv, b.operands[0]) ? Op.srem : Op.urem, [a, b.operands[1]]);
      }
      return equals(b, 0n) ? a : a === b ? literal(0, width) : undefined;
    case Op.and:
      if (b.kind === "constant" && is(Op.and, a) && a.operands[1].kind === "constant") {
        return and(a.operands[0], a.operands[1].value & b.value);
      }
      return a === b || equals(a, 0n) || equals(b, -1n) ? a : equals(b, 0n) || equals(a, -1n) ? b : undefined;
    case Op.or:
      return equals(a, -1n) || equals(b, 0n) ? a : equals(b, -1n) || equals(a, 0n) ? b : undefined;
    case Op.shl:
    case Op.lshr:
    case Op.ashr:
      if ((unsignedValue(b) ?? 0n) < width) return equals(b, 0n) ? a : undefined;
      return op === Op.ashr ? ashr(a, width - 1) : literal(0, width);
    case Op.setcc:
      return a === b ? literal(holdsWhen(attribute, "equal"), 1) : canonicalComparison(attribute, a, b);
    default:
      return undefined;
  }
}

/** Only `eq`, `ult` and `slt` are left, so that two ways to ask one thing give one tree. */
function canonicalComparison(condition: Condition, a: Bits, b: Bits): Bits | undefined {
  if (condition !== Condition.eq) {
    const isInverse = condition === Condition.ne || holdsWhen(condition, "equal");
    if (isInverse) return not(operation(Op.setcc, [a, b], invertCondition(condition)));
    return holdsWhen(condition, "less") ? undefined : operation(Op.setcc, [b, a], swapCondition(condition));
  }
  if (a.kind === "constant") return eq(b, a);
  if (b.kind !== "constant") return recordOf(b).id < recordOf(a).id ? eq(b, a) : undefined;
  if (widthOf(a) === 1) return xor(a, ~b.value);
  if (a.op !== JOIN || a.operands[0].kind !== "constant") return undefined;
  const [upper, lower] = a.operands;
  return and(eq(upper, b.value >> BigInt(widthOf(lower))), eq(lower, b.value));
}

const binary = (op: Op, attribute = 0): Binary => (a, b) => operation(op, [a, b], attribute);

/** A sum, which wraps. */
export const add: Binary = binary(Op.add);
/** A difference, which wraps. */
export const sub: Binary = binary(Op.sub);
/** The low half of a product. */
export const mul: Binary = binary(Op.mul);
/** The bits that both have. */
export const and: Binary = binary(Op.and);
/** The bits that either has. */
export const or: Binary = binary(Op.or);
/** The bits that just one has. */
export const xor: Binary = binary(Op.xor);
/** A shift to the left. */
export const shl: Binary = binary(Op.shl);
/** A shift to the right that brings in zeros. */
export const lshr: Binary = binary(Op.lshr);
/** A shift to the right that keeps the sign. */
export const ashr: Binary = binary(Op.ashr);
/** Whether they are equal. */
export const eq: Binary = binary(Op.setcc, Condition.eq);
/** Whether they differ. */
export const ne: Binary = binary(Op.setcc, Condition.ne);
/** Whether the first is less, both read as unsigned. */
export const ult: Binary = binary(Op.setcc, Condition.ult);
/** Whether the first is no greater, both read as unsigned. */
export const ule: Binary = binary(Op.setcc, Condition.ule);
/** Whether the first is less, both read as signed. */
export const slt: Binary = binary(Op.setcc, Condition.slt);
/** Whether the first is no greater, both read as signed. */
export const sle: Binary = binary(Op.setcc, Condition.sle);

/** Every bit flipped. */
export function not(bits: Bits): Bits {
  return xor(bits, -1);
}

/** Zero minus the value. */
export function neg(bits: Bits): Bits {
  return sub(literal(0, widthOf(bits)), bits);
}

/** Whether every claim holds. */
export function all(...claims: readonly Bits[]): Bits {
  return claims.reduce(and, TRUE);
}

/** Whether some claim holds. */
export function either(...claims: readonly Bits[]): Bits {
  return claims.reduce(or, FALSE);
}

/** Whether the conclusion holds wherever the premise does. */
export function implies(premise: Bits, conclusion: Bits): Bits {
  return or(not(premise), conclusion);
}

/** Whether a signed value lies between two others, both included. */
export function within(bits: Bits, least: BitsLike, most: BitsLike): Bits {
  return and(sle(like(bits, least), bits), sle(bits, most));
}

/** Whether a signed value needs no more than so many bits. */
export function fits(bits: Bits, width: number): Bits {
  return eq(sext(low(bits, width), widthOf(bits)), bits);
}

/** One value if the claim holds, and otherwise the other. */
export function select(claim: Bits, ifTrue: Bits, ifFalse: BitsLike): Bits {
  const otherwise = like(ifTrue, ifFalse);
  if (equals(like(TRUE, claim), 0n)) return otherwise;
  if (claim.kind === "constant" || ifTrue === otherwise) return ifTrue;
  if (claim.op === Op.xor && equals(claim.operands[1], -1n)) return select(claim.operands[0], otherwise, ifTrue);
  return treeOf(Op.select, widthOf(ifTrue), [claim, ifTrue, otherwise]);
}

/** So many bits, from the one numbered `start` upward. */
export function slice(bits: Bits, start: number, width: number): Bits {
  if (start < 0 || width < 1 || start + width > widthOf(bits)) {
    throw new RangeError(`Cannot take ${width} bits of ${bits.type.name} from bit ${start}`);
  }
  if (width === widthOf(bits)) return bits;
  if (bits.kind === "constant") return literal(bits.value >> BigInt(start), width);
  const [first, second] = bits.operands;
  if (bits.op === SLICE) return slice(first, bits.attribute + start, width);
  if (bits.op === Op.sext) {
    const from = Math.min(start, widthOf(first) - 1);
    return sext(slice(first, from, Math.min(width, widthOf(first) - from)), width);
  }
  if (bits.op !== JOIN) return treeOf(SLICE, width, [bits], start);
  const seam = widthOf(second);
  if (start >= seam) return slice(first, start - seam, width);
  if (start + width <= seam) return slice(second, start, width);
  return join(slice(first, 0, start + width - seam), slice(second, start, seam - start));
}

/** The low bits. */
export function low(bits: Bits, width: number): Bits {
  return slice(bits, 0, width);
}

/** One bit. */
export function bit(bits: Bits, place: number): Bits {
  return slice(bits, place, 1);
}

/** The highest bit. */
export function sign(bits: Bits): Bits {
  return bit(bits, widthOf(bits) - 1);
}

/** The first's bits above the second's. */
export function join(upper: Bits, lower: Bits): Bits {
  const width = widthOf(upper) + widthOf(lower);
  if (upper.kind === "constant" && lower.kind === "constant") {
    return literal(upper.value << BigInt(widthOf(lower)) | unsignedValue(lower)!, width);
  }
  const areNeighbours = is(SLICE, upper) && is(SLICE, lower) && upper.operands[0] === lower.operands[0] &&
    upper.attribute === lower.attribute + widthOf(lower);
  return areNeighbours ? slice(lower.operands[0], lower.attribute, width) : treeOf(JOIN, width, [upper, lower]);
}

/** Widened with zeros, or cut short. */
export function zext(bits: Bits, width: number): Bits {
  return width <= widthOf(bits) ? low(bits, width) : join(literal(0, width - widthOf(bits)), bits);
}

/** Widened with the sign, or cut short. */
export function sext(bits: Bits, width: number): Bits {
  if (width <= widthOf(bits)) return low(bits, width);
  if (bits.kind === "constant") return literal(bits.value, width);
  return treeOf(Op.sext, width, is(Op.sext, bits) ? bits.operands : [bits]);
}

/** The whole with a part of it replaced, from the bit numbered `start` upward. */
export function inserted(whole: Bits, part: Bits, start = 0): Bits {
  const end = start + widthOf(part);
  const below = start === 0 ? part : join(part, low(whole, start));
  return end === widthOf(whole) ? below : join(slice(whole, end, widthOf(whole) - end), below);
}

/** Cut into lanes of this width, the lowest first. */
export function lanesOf(bits: Bits, width: number): Bits[] {
  const lanes: Bits[] = [];
  for (let start = 0; start + width <= widthOf(bits); start += width) lanes.push(slice(bits, start, width));
  return lanes;
}

/** Lanes side by side, the first lowest. */
export function packed(lanes: readonly Bits[]): Bits {
  return lanes.reduce((lower, lane) => join(lane, lower));
}

/** Copies of the bits, side by side, that fill a width. */
export function repeated(bits: Bits, width: number): Bits {
  return packed(Array<Bits>(width / widthOf(bits)).fill(bits));
}

/** Applies a function to the operands' lanes of this width, one lane at a time. */
export function lanewise(width: number, operands: readonly Bits[], apply: (...lanes: Bits[]) => Bits): Bits {
  const cut = operands.map((operand) => lanesOf(operand, width));
  return packed(cut[0].map((_, lane) => apply(...cut.map((lanes) => lanes[lane]))));
}

/** The choice that an index numbers. Past the end, it is the last. */
export function chosen(index: Bits, choices: readonly Bits[]): Bits {
  const known = unsignedValue(index);
  if (known !== undefined) return choices[Math.min(Number(known), choices.length - 1)];
  const reachable = choices.slice(0, 2 ** widthOf(index));
  return reachable.reduceRight((later, choice, i) => select(eq(index, i), choice, later));
}
