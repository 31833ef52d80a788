/**
 * Turns shuffles and built vectors into the lane moves that NEON has.
 *
 * @module
 */

import type { DagBuilder } from "../../core/dag/builder.ts";
import { constantOf, type Node } from "../../core/dag/dag.ts";
import { defineOp, Op } from "../../core/dag/op.ts";
import { i32, i64, integer, vector } from "../../core/dag/value_type.ts";
import type { Form } from "../../core/machine/form.ts";
import { compute } from "../kit/instruction.ts";
import { joiningNarrowed, resizingBuild, resizingShuffle } from "./resize.ts";
import { BYTES, pure } from "./views.ts";

/** For a result's lane, its index in the two sources of so many lanes each. */
type Source = (lane: number, lanes: number) => number;

export const PERMUTATIONS: readonly (readonly [mnemonic: string, source: Source])[] = [
  ["zip1", (lane, lanes) => (lane >> 1) + lane % 2 * lanes],
  ["zip2", (lane, lanes) => (lane >> 1) + lane % 2 * lanes + lanes / 2],
  ["uzp1", (lane) => lane * 2],
  ["uzp2", (lane) => lane * 2 + 1],
  ["trn1", (lane, lanes) => (lane & ~1) + lane % 2 * lanes],
  ["trn2", (lane, lanes) => (lane | 1) + lane % 2 * lanes],
];

const WHOLE = 128;

function gather(source: (lane: number) => number, [first, second = 0n]: readonly bigint[], bits: number): bigint {
  const both = second << BigInt(WHOLE) | first;
  let result = 0n;
  for (let lane = 0; lane < WHOLE / bits; lane++) {
    result |= BigInt.asUintN(bits, both >> BigInt(source(lane) * bits)) << BigInt(lane * bits);
  }
  return result;
}

/** Attribute: an index into `PERMUTATIONS`. */
export const PERMUTE: Op = defineOp("aarch64.permute", {
  evaluate: (operands, bits, which) => gather((lane) => PERMUTATIONS[which][1](lane, WHOLE / bits), operands, bits),
});
/** Attribute: the lane. */
export const DUPLICATE: Op = defineOp("aarch64.duplicate", {
  evaluate: (operands, bits, from) => gather(() => from, operands, bits),
});
/** Sixteen bytes of two vectors laid end to end. Attribute: the first byte. */
export const WINDOW: Op = defineOp("aarch64.window", {
  evaluate: (operands, _bits, start) => gather((byte) => start + byte, operands, 8),
});
/** Reverses the lanes of each group. Attribute: a group's bits. */
export const REVERSE: Op = defineOp("aarch64.reverse", {
  evaluate: (operands, bits, group) => gather((lane) => lane ^ group / bits - 1, operands, bits),
});
/** One or two tables, then indices: a byte for each index, or zero if it is out of range. */
export const LOOK_UP: Op = defineOp("aarch64.lookUp", { evaluate: lookUp });
export const LOOK_UP_IN_TWO: Op = defineOp("aarch64.lookUpInTwo", { evaluate: lookUp });

function lookUp(operands: readonly bigint[]): bigint {
  return gather((byte) => Number(operands.at(-1)! >> BigInt(byte * 8) & 0xffn), operands.slice(0, -1), 8);
}

type Mask = readonly number[];

/** One instruction for the mask, if there is one. */
function singleMove(b: DagBuilder, first: Node, second: Node, mask: Mask): Node | undefined {
  const { type } = first;
  const { lanes, bits } = type;
  const period = first === second ? lanes : lanes * 2;
  const follows = (source: Source): boolean =>
    mask.every((from, lane) => from < 0 || from === source(lane, lanes) % period);
  const known = mask.findIndex((from) => from >= 0);
  if (follows((lane) => lane)) return first;
  if (mask[known] < lanes && follows(() => mask[known])) return b.node(DUPLICATE, type, [first], mask[known]);
  const which = PERMUTATIONS.findIndex(([, source]) => follows(source));
  if (which >= 0) return b.node(PERMUTE, type, [first, second], which);
  const start = (mask[known] - known + period) % period;
  if (start < lanes && follows((lane) => lane + start)) return b.node(WINDOW, type, [first, second], start * bits / 8);
  const group = [16, 32, 64].find((group) => group > bits && follows((lane) => lane ^ group / bits - 1));
  if (group) return b.node(REVERSE, type, [first], group);

  const strays = mask.flatMap((from, lane) => from < 0 || from === lane ? [] : [lane]);
  if (strays.length !== 1) return undefined;
  const from = mask[strays[0]];
  const scalar = type.kind === "integer" && bits < 32 ? i32 : type.element;
  const value = b.node(Op.extractElement, scalar, [from < lanes ? first : second, b.constant(i64, from % lanes)]);
  return b.node(Op.insertElement, type, [first, value, b.constant(i64, strays[0])]);
}

/** The same mask over lanes twice as wide, if it keeps neighbours together. */
function widened(mask: Mask): Mask | undefined {
  const wide = mask.slice(mask.length / 2).map((_, lane) => Math.max(mask[lane * 2], mask[lane * 2 + 1]) >> 1);
  return mask.every((from, lane) => from < 0 || from === wide[lane >> 1] * 2 + lane % 2) ? wide : undefined;
}

function exchanged(mask: Mask): Mask {
  return mask.map((from) => from < 0 ? from : from ^ mask.length);
}

/** Tries both orders of the sources, and then wider lanes. */
function directMove(b: DagBuilder, first: Node, second: Node, mask: Mask): Node | undefined {
  const move = singleMove(b, first, second, mask) ??
    (first === second ? undefined : singleMove(b, second, first, exchanged(mask)));
  const wide = move || mask.length === 2 ? undefined : widened(mask);
  if (!wide) return move;
  const type = vector(wide.length, integer(first.type.bits * 2));
  return directMove(b, b.reinterpret(first, type), b.reinterpret(second, type), wide);
}

function tableMove(b: DagBuilder, tables: readonly Node[], mask: Mask): Node {
  const bytes = 16 / mask.length;
  const indices = mask.flatMap((from) =>
    Array.from({ length: bytes }, (_, i) => BigInt(from < 0 ? -1 : from * bytes + i))
  );
  const operands = [...tables.map((table) => b.reinterpret(table, BYTES.type)), b.vectorConstant(BYTES.type, indices)];
  return b.node(tables.length === 1 ? LOOK_UP : LOOK_UP_IN_TWO, BYTES.type, operands);
}

export function lowerShuffle(node: Node, b: DagBuilder): Node {
  return resizingShuffle(node, b, wholeAbove(node.operands[0])) ?? joiningNarrowed(node, b) ?? moveLanes(node, b);
}

/** The vector whose upper half has been moved down to make this one. */
function wholeAbove(value: Node): Node | undefined {
  const { op, type, attribute, operands: [source] } = value;
  if (op === Op.bitcast && source.type.lanes > 0) return wholeAbove(source);
  return op === WINDOW && attribute === 8 || op === DUPLICATE && type.lanes === 2 && attribute === 1
    ? source
    : undefined;
}

function moveLanes({ type, operands: [first, second], data }: Node, b: DagBuilder): Node {
  const { lanes } = type;
  const mask = data as Mask;
  const isFrom = (start: number): boolean => mask.every((from) => from < 0 || from >= start && from < start + lanes);
  const only = first === second || isFrom(0) ? first : isFrom(lanes) ? second : undefined;
  if (only) {
    const own = mask.map((from) => from % lanes);
    return b.reinterpret(
      directMove(b, only, only, own) ?? shortMove(b, only, only, own) ?? tableMove(b, [only], own),
      type,
    );
  }
  const direct = directMove(b, first, second, mask);
  if (direct) return b.reinterpret(direct, type);
  if (constantOf(second) === 0n) return b.reinterpret(tableMove(b, [first], mask), type);
  return b.reinterpret(fromLowHalves(b, first, second, mask) ?? tableMove(b, [first, second], mask), type);
}

const shortForms = new Map<string, Form>();

/** One instruction on vectors of 64 bits, if the result's upper half may be anything. Each source has half the lanes. */
function shortMove(b: DagBuilder, first: Node, second: Node, mask: Mask): Node | undefined {
  const { type } = first;
  const lanes = type.lanes / 2;
  const follows = (source: Source): boolean =>
    mask.every((from, lane) =>
      from < 0 || lane < lanes && from === source(lane, lanes) % (first === second ? lanes : 2 * lanes)
    );
  const move = (template: string): Node => {
    if (!shortForms.has(template)) shortForms.set(template, pure(template, [BYTES.def, BYTES.use, BYTES.use]));
    return compute(b, shortForms.get(template)!, type, first, second);
  };
  const operands = (spelling: string): string => `{0:${spelling}}, {1:${spelling}}, {2:${spelling}}`;
  const [mnemonic] = PERMUTATIONS.find(([, source]) => follows(source)) ?? [];
  if (mnemonic) return move(`${mnemonic} ${operands(`${lanes}${"bhs"[Math.log2(type.bits / 8)]}`)}`);
  const start = mask.findIndex((_, start) => start < lanes && follows((lane) => lane + start));
  return start < 0 ? undefined : move(`ext ${operands("8b")}, #${start * type.bits / 8}`);
}

/** Two vectors of 64 bits fit one register, and a shuffle of one needs no neighbouring registers. */
function fromLowHalves(b: DagBuilder, first: Node, second: Node, mask: Mask): Node | undefined {
  const { type } = first;
  const half = type.lanes / 2;
  if (mask.some((from) => from % type.lanes >= half)) return undefined;
  const own = mask.map((from) => from < type.lanes ? from : from - half);
  const short = shortMove(b, first, second, own) ??
    shortMove(b, second, first, own.map((from) => from < 0 ? from : from ^ half));
  if (short) return short;
  const longs = vector(2, i64);
  const joined = b.reinterpret(
    b.node(PERMUTE, longs, [first, second].map((each) => b.reinterpret(each, longs)), 0),
    type,
  );
  return directMove(b, joined, joined, own) ?? tableMove(b, [joined], own);
}

export function lowerBuildVector(node: Node, b: DagBuilder): Node {
  return resizingBuild(node, b) ?? insertLanes(node, b);
}

/** Starts from the constant lanes, or else from a splat of a lane that repeats, and inserts the rest. */
function insertLanes({ type, operands }: Node, b: DagBuilder): Node {
  const constants = operands.map(constantOf);
  const hasConstants = constants.some((lane) => lane !== undefined);
  const repeated = operands.find((value, lane) => value.op !== Op.undef && operands.includes(value, lane + 1));
  let built = hasConstants
    ? b.vectorConstant(type, constants.map((lane) => lane ?? 0n))
    : repeated
    ? b.node(Op.splat, type, [repeated])
    : b.leaf(Op.undef, type);
  operands.forEach((value, lane) => {
    const isThere = value.op === Op.undef || (hasConstants ? value.op === Op.constant : value === repeated);
    if (!isThere) built = b.node(Op.insertElement, type, [built, value, b.constant(i64, lane)]);
  });
  return built;
}
