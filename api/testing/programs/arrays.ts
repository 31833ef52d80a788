/**
 * Counted loops over arrays, as a vectorizer wants them, and runs of like statements such as unrolling leaves.
 *
 * The arrays lie close together in the buffer, so they often overlap. Their places and the count of trips may be hidden
 * from the compiler, and the count is most often within one of a power of two.
 *
 * @module
 */

import { f32, f64, i1, i16, i32, i64, i8, type ValueType } from "../../../core/dag/value_type.ts";
import { Dice } from "../dice.ts";
import { INPUT_BYTES } from "./draft.ts";
import { withoutNaN } from "./floats.ts";
import { compare } from "./integers.ts";
import { observe } from "./memory.ts";
import { variable } from "./operands.ts";
import { literal, randomConstant, spell, type Value } from "./values.ts";
import type { ProgramWriter } from "./writer.ts";

interface Strided {
  readonly type: ValueType;
  /** In elements. */
  readonly stride: number;
  /** The first trip's pointer. */
  readonly start: string;
}

/** What the body of one loop may use. */
interface Scope {
  readonly w: ProgramWriter;
  readonly arrays: readonly Strided[];
  /** The type that arithmetic is promoted to. */
  readonly type: ValueType;
  readonly counter: Value;
  /** The flags of the arithmetic on indices. */
  readonly promise: "nsw" | "";
  readonly values: Value[];
  /** The field that all loads are of, if that is not left to chance. */
  readonly field?: number;
  /** The dice for constants, if those differ between fields that are otherwise alike. */
  readonly constants?: Dice;
}

const TRIPS = [16, 0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 17, 17, 24, 31, 32, 33, 33, 40, 63, 64, 65];
const STRIDES = [1, 1, 1, 1, 1, 1, -1, -1, 2, 2, 3, 4, 0, 5, -2];
/** An access may be up to this many elements past its trip's first. */
const REACH = 4;
const PREDICATES = ["eq", "ne", "ult", "ugt", "uge", "slt", "sgt", "sle"];

/** The number, by way of memory that no compiler may look through. */
function hidden(w: ProgramWriter, type: ValueType, number: number): Value {
  const place = w.letOpaque(`getelementptr i8, ptr %buffer, i64 ${w.draft.placeResult(type.bits / 8)}`);
  w.write(`store volatile ${literal(type, number)}, ptr ${place}, align 1`);
  return w.let(type, `load volatile ${spell(type)}, ptr ${place}, align 1`);
}

function numberOf(w: ProgramWriter, type: ValueType, number: number, isHidden: boolean): Value {
  return isHidden ? hidden(w, type, number) : literal(type, number);
}

function randomArray(w: ProgramWriter, type: ValueType, stride: number, trips: number, isHidden: boolean): Strided {
  const { dice } = w;
  const size = type.bits / 8;
  const span = Math.abs(stride) * Math.max(0, trips - 1) * size;
  const room = INPUT_BYTES - span - (REACH + 1) * size;
  const offset = dice.oneIn(3)
    ? dice.below(room + 1)
    : Math.min(room, size * dice.pick([0, 0, 1, 3, 4, 7, 8, 16, 17, 32, 99]));
  const first = numberOf(w, i32, offset + (stride < 0 ? span : 0), isHidden);
  return { type, stride, start: w.letOpaque(`getelementptr i8, ptr %buffer, ${first}`) };
}

function addressOf({ w, counter, promise }: Scope, { type, stride, start }: Strided, field: number): string {
  const scaled = stride === 1 ? counter : w.binary(`mul ${promise}`, counter, literal(counter.type, stride));
  const index = field === 0 ? scaled : w.binary(`add ${promise}`, scaled, literal(counter.type, field));
  return `ptr ${w.letOpaque(`getelementptr ${spell(type)}, ptr ${start}, ${index}`)}, align 1`;
}

function converted(w: ProgramWriter, value: Value, type: ValueType): Value {
  const { dice } = w;
  if (value.type.kind !== "float") {
    return type.kind === "float"
      ? w.cast(dice.pick(["sitofp", "uitofp"]), value, type)
      : w.resize(value, type, dice.pick(["zext", "zext", "sext"]));
  }
  if (type.kind === "float") return w.cast(type.bits > value.type.bits ? "fpext" : "fptrunc", value, type);
  const isSmall = compare(w, "olt", w.intrinsic("fabs", value), literal(value.type, 100));
  return w.cast("fptosi", w.select(isSmall, value, literal(value.type, 5)), type);
}

function floatTerm(scope: Scope, left: Value, depth: number): Value {
  const { w } = scope;
  const right = term(scope, depth);
  if (w.dice.oneIn(5)) return w.select(compare(w, w.dice.pick(["olt", "ugt", "oeq"]), left, right), left, right);
  return w.binary(w.dice.pick(["fadd", "fmul", "fsub", "fdiv"]), left, right);
}

/** A sum or a difference, held to about the range of a byte or a half. */
function clamped(scope: Scope): Value {
  const { w, type } = scope;
  const { dice } = w;
  const [narrow, isSigned] = [dice.pick([i8, i16]), dice.oneIn(2)];
  const operand = (): Value =>
    w.resize(w.resize(term(scope, 0), narrow), type, isSigned === dice.oneIn(8) ? "zext" : "sext");
  const least = (isSigned ? -(2 ** (narrow.bits - 1)) : 0) + dice.pick([0, 0, 0, 0, 0, 1]);
  const sum = w.binary(dice.pick(["add", "sub"]), operand(), operand());
  const raised = dice.oneIn(3) ? sum : w.intrinsic("smax", sum, literal(type, least));
  return dice.oneIn(4)
    ? raised
    : w.intrinsic(dice.pick(["smin", "umin"]), raised, literal(type, least + 2 ** narrow.bits - 1));
}

function integerTerm(scope: Scope, left: Value, depth: number): Value {
  const { w, type } = scope;
  const { dice } = w;
  const right = (): Value => term(scope, depth);
  const shift = (count: Value): Value => w.binary(dice.pick(["lshr", "ashr", "shl"]), left, count);
  const plain = (): Value => w.binary(dice.pick(["add", "add", "sub", "mul", "and", "or", "xor"]), left, right());
  return dice.pick([
    plain,
    plain,
    plain,
    plain,
    (): Value => shift(literal(type, dice.pick([1, 2, 7, 8, 9, 15, 16, 31]) % type.bits)),
    (): Value => shift(dice.oneIn(3) ? w.binary("and", right(), literal(type, 7)) : literal(type, dice.below(8))),
    (): Value => w.binary(dice.pick(["udiv", "sdiv", "urem", "srem"]), left, literal(type, dice.pick([2, 3, 16, 127]))),
    (): Value => w.intrinsic(dice.pick(["smin", "smax", "umin", "umax", "smin", "smax", "usub.sat"]), left, right()),
    (): Value => w.intrinsic("abs", left, literal(i1, 0)),
    (): Value => clamped(scope),
    (): Value => w.select(test(scope, left), right(), right()),
    (): Value => w.resize(test(scope, left), type, dice.pick(["zext", "sext"])),
    (): Value => converted(w, w.resize(left, dice.pick([i8, i16])), type),
  ])();
}

function term(scope: Scope, depth = 2): Value {
  const { w, type, values } = scope;
  if (depth > 0 && !w.dice.oneIn(4)) {
    return (type.kind === "float" ? floatTerm : integerTerm)(scope, term(scope, depth - 1), depth - 1);
  }
  if (w.dice.oneIn(5)) return randomConstant(scope.constants ?? w.dice, type);
  return w.dice.oneIn(3) ? w.dice.pick(values) : element(scope, w.dice.pick(scope.arrays));
}

function test(scope: Scope, left = term(scope, 0)): Value {
  const { w } = scope;
  return compare(w, w.dice.pick(left.type.kind === "float" ? ["ogt", "ule"] : PREDICATES), left, term(scope, 0));
}

function element(scope: Scope, array: Strided): Value {
  const { w } = scope;
  if (w.dice.oneIn(24)) {
    const index = w.binary("and", converted(w, term(scope, 0), i32), literal(i32, 3));
    return converted(
      w,
      w.let(
        array.type,
        `load ${spell(array.type)}, ${addressOf({ ...scope, counter: index }, { ...array, stride: 1 }, 0)}`,
      ),
      scope.type,
    );
  }
  const field = scope.field ?? (w.dice.oneIn(array.stride > 1 ? 2 : 6) ? w.dice.below(REACH + 1) : 0);
  const loaded = w.let(array.type, `load ${spell(array.type)}, ${addressOf(scope, array, field)}`);
  const value = converted(w, loaded, scope.type);
  scope.values.push(value);
  return value;
}

function assign(scope: Scope, array: Strided, field: number, value = term(scope)): void {
  const { w } = scope;
  const stored = converted(w, value, array.type);
  w.write(`store ${array.type.kind === "float" ? withoutNaN(w, stored) : stored}, ${addressOf(scope, array, field)}`);
}

/** Stores to one field, or to all of a structure's, which may be computed alike. */
function assignment(scope: Scope): void {
  const { dice } = scope.w;
  const array = dice.pick(scope.arrays);
  if (array.stride < 2 || dice.oneIn(5)) return assign(scope, array, dice.oneIn(4) ? dice.below(REACH + 1) : 0);
  const seed = dice.oneIn(2) ? dice.below(1 << 20) : undefined;
  const constants = dice.oneIn(2) ? dice : undefined;
  for (let field = 0; field < array.stride; field++) {
    const alike = { ...scope, w: withDice(scope.w, new Dice(seed!)), values: [...scope.values], field, constants };
    if (seed === undefined) assign(scope, array, field, term(scope, 1));
    else assign(alike, array, field);
  }
}

/** An `if` with an `else`, of which neither, one or both store to the same place. */
function choice(scope: Scope, depth = 1): Value {
  const { w } = scope;
  const join = w.newJoin([scope.type]);
  const labels = [w.label(), w.label()];
  const array = w.dice.pick(scope.arrays);
  const storing = w.dice.pick([0, 0, 0, 2, 2, 1]);
  const known = [...scope.values, element(scope, array)];
  w.write(`br ${test(scope)}, label %${labels[0]}, label %${labels[1]}`);
  labels.forEach((label, i) => {
    w.open(label);
    const inner = { ...scope, arrays: w.dice.oneIn(6) ? scope.arrays : [array], values: [...known] };
    const value = depth > 0 && w.dice.oneIn(4) ? choice(inner, depth - 1) : term(inner, 1);
    if (i < storing) assign(inner, array, 0, value);
    w.write(`br ${w.edgeTo(join, [value])}`);
  });
  w.openJoin(join);
  w.pool.pop();
  return join.phis[0];
}

/** The next value of a phi: a reduction, a value that is one trip late, or anything at all. */
function gathered(scope: Scope, phi: Value): Value {
  const { w, type } = scope;
  const { dice } = w;
  if (dice.oneIn(5)) return term(scope, 1);
  if (type.kind === "float") return w.binary("fadd", phi, term(scope, 1));
  if (dice.oneIn(8)) return w.select(test(scope), randomConstant(dice, type), phi);
  const name = dice.pick(["add", "add", "sub", "xor", "or", "and", "mul", "smin", "smax", "umin", "umax"]);
  const wide = type.bits < 32 && dice.oneIn(2) ? i32 : type;
  const [total, value] = [phi, term(scope)].map((each) => converted(w, each, wide));
  const next = w.resize(/min|max/.test(name) ? w.intrinsic(name, total, value) : w.binary(name, total, value), type);
  return dice.oneIn(4) ? w.select(test(scope), next, phi) : next;
}

function randomTypes(w: ProgramWriter): [elements: ValueType[], promoted: ValueType] {
  const { dice } = w;
  const choices = [
    i8,
    i8,
    i8,
    i16,
    i16,
    i32,
    i32,
    i64,
    ...w.draft.floats.filter((type) => type === f32 || type === f64),
  ];
  const main = dice.pick(choices);
  const elements = dice.some(1, 3, () => dice.oneIn(5) ? dice.pick(choices) : main);
  return [elements, main.bits < 32 && !dice.oneIn(4) ? i32 : main];
}

export function arrayLoop(w: ProgramWriter): void {
  const { dice } = w;
  const [elements, type] = randomTypes(w);
  const usual = dice.pick(STRIDES);
  const strides = elements.map(() => dice.oneIn(3) ? dice.pick(STRIDES) : usual);
  const room = elements.map(({ bits }, i) => (INPUT_BYTES / (bits / 8) - REACH - 1) / Math.abs(strides[i]) + 1);
  const trips = dice.pick(TRIPS.filter((count) => count <= Math.min(...room)));
  const arrays = elements.map((each, i) => randomArray(w, each, strides[i], trips, dice.oneIn(2)));
  const invariant = converted(w, variable(w, dice.pick([i8, i32])), type);
  const limit = numberOf(w, dice.pick([i64, i32, i32, i16]), trips, dice.oneIn(2));
  const zero = literal(limit.type, 0);

  const firsts = dice.some(0, 2, () => dice.oneIn(2) ? invariant : randomConstant(dice, type));
  const header = w.newJoin([limit.type, ...firsts.map(() => type)]);
  const exit = w.newJoin(firsts.map(() => type));
  const [counter, ...carried] = header.phis;
  w.write(`br ${compare(w, "sgt", limit, zero)}, ${w.edgeTo(header, [zero, ...firsts])}, ${w.edgeTo(exit, firsts)}`);
  w.openJoin(header);
  w.pool.length -= header.phis.length;

  const promise = dice.oneIn(4) ? "" : "nsw";
  const scope: Scope = { w, arrays, type, counter, promise, values: [invariant, converted(w, counter, type)] };
  const isLate = carried.length > 0 && dice.oneIn(4);
  const late = isLate ? [element(scope, arrays[0])] : [];
  if (isLate) scope.values.push(carried[0], carried[0]);
  if (dice.oneIn(3)) scope.values.push(choice(scope));
  dice.some(carried.length > late.length ? 0 : 1, dice.pick([1, 1, 2]), () => assignment(scope));
  const nexts = carried.map((phi, i) => late[i] ?? gathered(scope, phi));
  const counted = w.binary("add nsw", counter, literal(limit.type, 1));
  const again = compare(w, dice.pick(["slt", "ne", "ult"]), counted, limit);
  w.write(`br ${again}, ${w.edgeTo(header, [counted, ...nexts])}, ${w.edgeTo(exit, dice.oneIn(10) ? carried : nexts)}`);
  w.openJoin(exit);
}

/** A writer whose choices come from other dice. */
function withDice(w: ProgramWriter, dice: Dice): ProgramWriter {
  return Object.create(w, { dice: { value: dice } }) as ProgramWriter;
}

/** One assignment for each of a few neighbouring elements, with now and then another among them. They may be in a loop. */
export function unrolledRun(w: ProgramWriter): void {
  const { dice } = w;
  const [elements, type] = randomTypes(w);
  const count = dice.pick([4, 2, 2, 3, 4, 8, 9]);
  const arrays = elements.map((each) => randomArray(w, each, dice.pick([1, 1, 1, 1, -1, 0]), count, dice.oneIn(6)));
  const invariant = converted(w, variable(w, i32), type);
  const seed = dice.below(1 << 20);
  const lanes = Array.from({ length: count }, (_, lane) => lane);
  if (dice.oneIn(4)) lanes.reverse();
  const scopeOf = (lane: number, phase: number, values: Value[]): Scope => {
    const alike = withDice(w, new Dice(seed + phase + (dice.oneIn(24) ? 9 : 0)));
    return { w: alike, arrays, type, counter: literal(i32, lane), promise: "nsw", values: [invariant, ...values] };
  };

  let totals = lanes.map((lane) => term(scopeOf(lane, 0, []), 0));
  if (dice.oneIn(3)) {
    const header = w.newJoin([i32, ...totals.map(() => type)]);
    const [left, ...carried] = header.phis;
    const exit = w.label();
    w.write(`br ${w.edgeTo(header, [literal(i32, 3), ...totals])}`);
    w.openJoin(header);
    w.pool.length -= header.phis.length;
    totals = lanes.map((lane, i) => {
      const scope = scopeOf(lane, 1, [carried[i], carried[(i ^ 1) % count]]);
      return w.binary(type.kind === "float" ? dice.pick(["fadd", "fsub"]) : "add", carried[i], term(scope));
    });
    const next = w.binary("add", left, literal(i32, -1));
    w.write(`br ${compare(w, "ne", next, literal(i32, 0))}, ${w.edgeTo(header, [next, ...totals])}, label %${exit}`);
    w.open(exit);
  }
  if (dice.oneIn(6)) return totals.forEach((total) => observe(w, total));
  const isDeferred = dice.oneIn(2);
  const stores = lanes.map((lane, i) => {
    const scope = scopeOf(lane, 2, [totals[i]]);
    const value = w.binary(type.kind === "float" ? "fmul" : "xor", totals[i], term(scope));
    if (dice.oneIn(8)) observe(w, dice.pick([value, ...scope.values]));
    if (!isDeferred) assign(scope, arrays[0], 0, value);
    return () => assign(scope, arrays[0], 0, value);
  });
  for (const store of isDeferred ? stores : []) store();
}
