/**
 * Random code that moves lanes: building, shuffling, extracting and reducing vectors, and bitcasts.
 *
 * @module
 */

import { f80, i32, integer, totalBits, type ValueType, vector } from "../../../core/dag/value_type.ts";
import { withoutNaN } from "./floats.ts";
import { operand, type Recipe, variable } from "./operands.ts";
import { literal, MOST_BITS, randomVector, spell, storageOf, Value } from "./values.ts";
import type { ProgramWriter } from "./writer.ts";

const POISON_LANE = -1;

function blank(w: ProgramWriter, type: ValueType): Value {
  return new Value(type, w.dice.oneIn(4) ? "undef" : "poison");
}

function lanesFrom<T>(type: ValueType, lane: (index: number) => T): T[] {
  return Array.from({ length: type.lanes }, (_, i) => lane(i));
}

function laneIndex(w: ProgramWriter, { lanes }: ValueType): Value {
  return w.dice.oneIn(4) ? w.binary("urem", variable(w, i32), literal(i32, lanes)) : literal(i32, w.dice.below(lanes));
}

function insert(w: ProgramWriter, into: Value, index: Value): Value {
  return w.let(into.type, `insertelement ${into}, ${operand(w, into.type.element)}, ${index}`);
}

function shuffle(w: ProgramWriter, left: Value, right: Value, mask: readonly number[]): Value {
  const lanes = mask.map((lane) => `i32 ${lane === POISON_LANE ? "poison" : lane}`).join(", ");
  return w.let(
    vector(mask.length, left.type.element),
    `shufflevector ${left}, ${right}, <${mask.length} x i32> <${lanes}>`,
  );
}

/** A vector with this element, and often one that the program has already. */
function vectorOf(w: ProgramWriter, element: ValueType): ValueType {
  const type = w.draft.type();
  return type.lanes && type.element === element ? type : randomVector(w.dice, element);
}

function inserted(w: ProgramWriter, type: ValueType): Value {
  return insert(w, operand(w, type), laneIndex(w, type));
}

function splat(w: ProgramWriter, type: ValueType): Value {
  const lane = w.dice.oneIn(4) ? w.dice.below(type.lanes) : 0;
  return shuffle(w, insert(w, blank(w, type), literal(i32, lane)), blank(w, type), lanesFrom(type, () => lane));
}

function built(w: ProgramWriter, type: ValueType): Value | undefined {
  if (type.lanes > 8) return undefined;
  return lanesFrom(type, (i) => literal(i32, i)).reduce((into, index) => insert(w, into, index), blank(w, type));
}

/** The orders that machines have instructions for, and any other. They choose among `count` lanes. */
function randomMask(w: ProgramWriter, type: ValueType, count: number): number[] {
  const { dice } = w;
  const start = dice.below(count);
  const half = count >> 1;
  const step = dice.pick([1, 2, 4]);
  const lane = dice.pick<(i: number) => number>([
    () => dice.below(count),
    () => dice.below(count),
    () => start,
    (i) => i + start,
    (i) => i + dice.below(2) * half,
    (i) => i ^ start,
    (i) => i * step + (start & 1),
    (i) => (i >> 1) + (i & 1) * half + (start & 1) * (half >> 1),
    (i) => (i & ~1) + (i & 1) * half + (start & 1),
    (i) => i % step ? count - 1 : i / step,
  ]);
  return lanesFrom(type, (i) => lane(i) % count);
}

function shuffled(w: ProgramWriter, type: ValueType): Value {
  const { dice } = w;
  const from = dice.oneIn(3) ? vectorOf(w, type.element) : type;
  const isUnary = dice.oneIn(3);
  const left = variable(w, from);
  const right = isUnary ? blank(w, from) : dice.oneIn(6) ? literal(from, 0) : operand(w, from);
  const mask = randomMask(w, type, isUnary ? from.lanes : 2 * from.lanes);
  if (!dice.oneIn(5)) return shuffle(w, left, right, mask);
  const hole = dice.below(type.lanes);
  return insert(w, shuffle(w, left, right, mask.with(hole, POISON_LANE)), literal(i32, hole));
}

function extracted(w: ProgramWriter, type: ValueType): Value {
  const from = vectorOf(w, type);
  return w.let(type, `extractelement ${variable(w, from)}, ${laneIndex(w, from)}`);
}

function reduced(w: ProgramWriter, type: ValueType): Value | undefined {
  if (type.kind === "float") return undefined;
  const from = vectorOf(w, type);
  const name = w.dice.pick(["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"]);
  return w.let(type, w.intrinsicCall(spell(type), `vector.reduce.${name}.${from.name}`, [variable(w, from)]));
}

function bitcast(w: ProgramWriter, type: ValueType): Value | undefined {
  const bits = totalBits(type);
  const elements = [1, 8, 16, 32, 64, 128].map(integer).concat(w.draft.floats.filter((float) => float !== f80));
  const vectors = elements.filter((element) => bits % element.bits === 0 && bits / element.bits <= 32)
    .map((element) => bits === element.bits ? element : vector(bits / element.bits, element));
  const from = w.dice.oneIn(3) || vectors.length === 0 ? integer(bits) : w.dice.pick(vectors);
  if (from === type || totalBits(storageOf(from)) > MOST_BITS) return undefined;
  const value = variable(w, from);
  return w.cast("bitcast", from.kind === "float" ? withoutNaN(w, value) : value, type);
}

const FOR_VECTORS: readonly Recipe[] = [inserted, splat, built, shuffled, shuffled, shuffled, bitcast, bitcast];
const FOR_SCALARS: readonly Recipe[] = [extracted, reduced, bitcast];

/** Gives `undefined` if the way that it chose does not suit the type. */
export function laneExpression(w: ProgramWriter, type: ValueType): Value | undefined {
  return type === f80 ? undefined : w.draft.choose(type.lanes ? FOR_VECTORS : FOR_SCALARS)(w, type);
}
