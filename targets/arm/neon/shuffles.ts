/**
 * Shuffles. One that a single instruction does on whole registers gets that. Any other is made a double register at a
 * time, from the double registers of its sources, and in the last resort by looking its bytes up in them.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { defineOp, Op } from "../../../core/dag/op.ts";
import { asInteger, i32, i8, integer, totalBits, type ValueType, vector } from "../../../core/dag/value_type.ts";
import { def, form, tied, use } from "../../../core/machine/form.ts";
import type { CustomLowering } from "../../../core/target/legality.ts";
import { compute } from "../../kit/instruction.ts";
import { DOUBLE } from "../registers.ts";
import { cast, doublesOf, JOIN, join, laneIndex, quadOf, singleOf, uncast, withSingles } from "./parts.ts";
import { remembered } from "../remembered.ts";
import { classFor, isQuad, neon, regrouped } from "./views.ts";

/** For each lane of the result, its index in the sources laid end to end, or -1. */
type Mask = readonly number[];

/** Each lane is one lane of a double register, of whatever type. Attribute: that lane. */
export const DUPLICATE: Op = defineOp("arm.duplicate");

const BYTES = vector(8, i8);

/** Each overwrites both its registers. This gives a lane's source in the first result or in the second. */
const PERMUTATIONS: readonly (readonly [string, (lane: number, lanes: number, second: number) => number])[] = [
  ["vtrn", (lane, lanes, second) => (lane & ~1) + second + lane % 2 * lanes],
  ["vzip", (lane, lanes, second) => (lane + second * lanes >> 1) + lane % 2 * lanes],
  ["vuzp", (lane, _, second) => 2 * lane + second],
];

function follows(mask: Mask, source: (lane: number) => number): boolean {
  return mask.every((from, lane) => from < 0 || from === source(lane));
}

/** Both results have names, so that machine CSE makes one instruction of two. */
function permute(b: DagBuilder, mnemonic: string, which: number, first: Node, second: Node): Node {
  const { type } = first;
  const registers = classFor(type);
  const name = `${mnemonic}.${type.bits}`;
  const made = remembered(
    `${name} ${which} ${registers.name}`,
    () =>
      form(`${name} {${which}}, {${1 - which}}`, [
        def(registers),
        def(registers),
        tied(registers, which),
        tied(registers, 1 - which),
      ], {
        yields: { values: [`${name} ${which}`, `${name} ${1 - which}`], isSymmetric: false },
      }),
  );
  return compute(b, made, type, first, second);
}

/** One instruction that takes the sources in this order. */
function oneInstruction(b: DagBuilder, first: Node, second: Node, mask: Mask): Node | undefined {
  const { type } = first;
  const { lanes, bits } = type;
  const period = first === second ? lanes : 2 * lanes;
  const is = (source: (lane: number) => number): boolean => follows(mask, (lane) => source(lane) % period);
  const known = mask.findIndex((from) => from >= 0);
  const start = (mask[known] - known + period) % period;
  if (start < lanes && is((lane) => lane + start)) {
    return start === 0 ? first : neon(b, `vext.8 {0}, {1}, {2}, #${start * bits / 8}`, type, [first, second]);
  }
  if (bits === 64) return undefined;
  const group = [16, 32, 64].find((group) => group > bits && is((lane) => lane ^ group / bits - 1));
  if (group) return neon(b, `vrev${group}.${bits} {0}, {1}`, type, [first]);
  if (mask[known] < lanes && is(() => mask[known])) return duplicate(b, first, mask[known], type);
  for (const [mnemonic, source] of PERMUTATIONS) {
    const which = [0, 1].find((which) => is((lane) => source(lane, lanes, which)));
    if (which !== undefined) return permute(b, mnemonic, which, first, second);
  }
  return undefined;
}

export function duplicate(b: DagBuilder, source: Node, lane: number, type: ValueType): Node {
  const perDouble = 64 / type.bits;
  const double = doublesOf(b, source)[Math.floor(lane / perDouble)];
  return b.node(DUPLICATE, type, [uncast(double)], lane % perDouble);
}

/** Starts from the first source, if few of its lanes change. */
function fewChanges(b: DagBuilder, first: Node, second: Node, mask: Mask): Node | undefined {
  const { type } = first;
  const { lanes, bits } = type;
  const changed = mask.flatMap((from, lane) => from < 0 || from === lane ? [] : [lane]);
  const sourceOf = (lane: number): Node => mask[lane] < lanes ? first : second;
  if (bits === 32 && changed.length <= lanes / 2) {
    const singles = mask.map((from, lane) =>
      changed.includes(lane) ? singleOf(b, sourceOf(lane), from % lanes) : undefined
    );
    return withSingles(b, type, singles, first);
  }
  if (bits >= 32) return undefined;
  if (changed.length === 1) {
    const [lane] = changed;
    const value = b.node(Op.extractElement, i32, [sourceOf(lane), laneIndex(b, mask[lane] % lanes)]);
    return b.node(Op.insertElement, type, [first, value, laneIndex(b, lane)]);
  }
  if (!changed.every((lane) => mask[lane] === lane + lanes)) return undefined;
  const chosen = b.vectorConstant(type, mask.map((from) => from < lanes ? 0n : -1n));
  return b.node(Op.select, type, [chosen, second, first]);
}

/** The same mask over lanes twice as wide, if it keeps neighbours together. */
function paired(mask: Mask): Mask | undefined {
  const wide = mask.slice(mask.length / 2).map((_, lane) => Math.max(mask[2 * lane], mask[2 * lane + 1]) >> 1);
  return mask.length > 1 && follows(mask, (lane) => 2 * wide[lane >> 1] + lane % 2) ? wide : undefined;
}

/** Tries a way with the sources in either order, and with the widest lanes first. */
function attempt(b: DagBuilder, way: typeof oneInstruction, first: Node, second: Node, mask: Mask): Node | undefined {
  const { type } = first;
  const wide = type.bits < 64 ? paired(mask) : undefined;
  if (wide) {
    const wider = regrouped(type, integer(2 * type.bits));
    const left = cast(b, first, wider);
    const moved = attempt(b, way, left, first === second ? left : cast(b, second, wider), wide);
    if (moved) return cast(b, moved, type);
  }
  const exchanged = mask.map((from) => from < 0 ? from : from ^ mask.length);
  return way(b, first, second, mask) ?? (first === second ? undefined : way(b, second, first, exchanged));
}

/** For one or two sources of the result's size. */
function directly(b: DagBuilder, [first, second = first]: readonly Node[], mask: Mask): Node | undefined {
  return attempt(b, oneInstruction, first, second, mask) ?? attempt(b, fewChanges, first, second, mask);
}

/** Leaves out the sources that the mask does not read, and those that repeat. */
function trimmed(given: readonly Node[], mask: Mask): { sources: Node[]; mask: Mask } {
  const { lanes } = given[0].type;
  const sourceOf = (from: number): Node => given[Math.floor(from / lanes)];
  const isRead = (from: number): boolean => from >= 0 && sourceOf(from).op !== Op.undef;
  const sources = [...new Set(mask.filter(isRead).sort((x, y) => x - y).map(sourceOf))];
  return {
    sources,
    mask: mask.map((from) => isRead(from) ? sources.indexOf(sourceOf(from)) * lanes + from % lanes : -1),
  };
}

/**
 * Looks up each byte of `indices` in one to four double registers. One that is out of range gives that of `rest`, or
 * else zero. More than two tables have fixed registers, since they must be neighbours.
 */
export function lookUp(b: DagBuilder, tables: readonly Node[], indices: Node, rest?: Node): Node {
  const held = tables.length === 2 ? [join(b, vector(16, i8), tables[0], tables[1])] : tables;
  const first = rest ? 2 : 1;
  const list = tables.length === 2 ? `{${first}:d0}, {${first}:d1}` : tables.map((_, i) => `{${first + i}}`).join(", ");
  const text = `${rest ? "vtbx" : "vtbl"}.8 {0}, {{${list}}, {${first + held.length}}`;
  const inputs = [...rest ? [rest] : [], ...held, indices];
  if (tables.length <= 2) return neon(b, text, BYTES, inputs, { accumulates: rest !== undefined });
  const made = remembered(text, () => {
    const fixed = tables.map((_, i) => use(DOUBLE, DOUBLE.registers[4 + i]));
    return form(text, [def(DOUBLE), rest ? [tied(DOUBLE)] : [], fixed, use(DOUBLE)]);
  });
  return compute(b, made, BYTES, ...inputs);
}

function byTable(b: DagBuilder, given: readonly Node[], wanted: Mask): Node {
  const { type } = given[0];
  const bytes = type.bits / 8;
  const isZero = (from: number): boolean => from < 0 || constantOf(given[Math.floor(from / type.lanes)]) === 0n;
  const { sources, mask } = trimmed(given, wanted.map((from) => isZero(from) ? -1 : from));
  if (sources.length === 0) return b.constant(type, 0);
  const indices = mask.flatMap((from) =>
    Array.from({ length: bytes }, (_, i) => BigInt(from < 0 ? -1 : from * bytes + i))
  );
  return cast(b, lookUp(b, sources, b.vectorConstant(BYTES, indices)), type);
}

/** Every other lane of a quad is one half of a wider lane. */
function narrowed(b: DagBuilder, [low, high]: readonly Node[], mask: Mask): Node | undefined {
  const whole = high && quadOf(low, 0);
  const odd = [0, 1].find((odd) => follows(mask, (lane) => 2 * lane + odd));
  if (!whole || whole !== quadOf(high, 1) || odd === undefined) return undefined;
  const wide = cast(b, whole, regrouped(whole.type, integer(2 * low.type.bits)));
  return b.resize(odd ? b.binary(Op.lshr, wide, low.type.bits) : wide, low.type);
}

function oneDouble(b: DagBuilder, doubles: readonly Node[], wanted: Mask): Node {
  const { sources, mask } = trimmed(doubles, wanted);
  const { type } = doubles[0];
  if (sources.length === 0) return b.leaf(Op.undef, type);
  const quick = sources.length <= 2 ? narrowed(b, sources, mask) ?? directly(b, sources, mask) : undefined;
  if (quick || type.bits !== 32) return quick ?? byTable(b, sources, mask);
  return withSingles(b, type, mask.map((from) => from < 0 ? undefined : singleOf(b, sources[from >> 1], from & 1)));
}

/** Whether the quad is only there to hold a double register. */
function isPadded(quad: Node): boolean {
  const { op, operands } = uncast(quad);
  return op === JOIN && operands.some((half) => half.op === Op.undef);
}

function shuffleIntegers(b: DagBuilder, type: ValueType, given: readonly Node[], wanted: Mask): Node {
  const { sources, mask } = trimmed(given, wanted);
  if (sources.length === 0) return b.leaf(Op.undef, type);
  const perDouble = 64 / type.bits;
  const halves = Array.from(
    { length: totalBits(type) / 64 },
    (_, half) => mask.slice(half * perDouble, (half + 1) * perDouble),
  );
  if (isQuad(type) && halves.every((half) => half.some((from) => from >= 0))) {
    const first = mask.find((from) => from >= 0)!;
    if (type.bits < 64 && follows(mask, () => first)) return duplicate(b, sources[0], first, type);
    const moved = sources[0].type === type && !sources.some(isPadded) ? directly(b, sources, mask) : undefined;
    if (moved) return moved;
  }
  const doubles = sources.flatMap((source) => doublesOf(b, source));
  const low = oneDouble(b, doubles, halves[0]);
  if (!isQuad(type)) return low;
  return join(
    b,
    type,
    low,
    halves[1].every((from, lane) => from >= 0 && from === mask[lane]) ? low : oneDouble(b, doubles, halves[1]),
  );
}

export const lowerShuffle: CustomLowering = ({ type, operands: [first, second], data }, b) => {
  const left = cast(b, first, asInteger(first.type));
  const right = first === second ? left : cast(b, second, left.type);
  return cast(b, shuffleIntegers(b, asInteger(type), [left, right], data as Mask), type);
};
