/**
 * Makes vectors of scalars, and sums of vectors.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { isLoad, Op } from "../../../core/dag/op.ts";
import { i64, type ValueType } from "../../../core/dag/value_type.ts";
import { picking } from "../../kit/pieces.ts";
import { sumsOf } from "./arithmetic.ts";
import { operate, sizeLetter, v4i32 } from "./types.ts";

/** `undefined` stands for a lane that may hold anything. */
type Lanes = readonly (Node | undefined)[];

/** A vector to start from, and whether it has a lane already. */
type Start = readonly [vector: Node, has: (value: Node, lane: number) => boolean];

/** For lanes that all come from at most two vectors. */
function asShuffle(b: DagBuilder, type: ValueType, lanes: Lanes): Node | undefined {
  const sources: Node[] = [];
  const mask: number[] = [];
  for (const value of lanes) {
    if (value && (value.op !== Op.extractElement || value.operands[0].type !== type)) return undefined;
    if (value && !sources.includes(value.operands[0])) sources.push(value.operands[0]);
    const lane = value ? Number(constantOf(value.operands[1]) ?? -1) : 0;
    if (lane < 0 || lane >= type.lanes || sources.length > 2) return undefined;
    mask.push(value ? sources.indexOf(value.operands[0]) * type.lanes + lane : -1);
  }
  return picking(b, sources[0], sources.at(-1)!, mask);
}

/** Each float is lane 0 of its own register, so merging the left halves joins them in pairs. */
function mergeFloats(b: DagBuilder, type: ValueType, lanes: Lanes): Node | undefined {
  if (lanes.length === 1) return lanes[0];
  const half = lanes.length / 2;
  const [left, right] = [lanes.slice(0, half), lanes.slice(half)].map((some) => mergeFloats(b, type, some));
  return right ? operate(b, `vmrh${sizeLetter(half * type.bits)}`, type, left ?? right, right) : left;
}

function startFor(b: DagBuilder, type: ValueType, lanes: Lanes): Start {
  const values = lanes.filter((value) => value !== undefined);
  const splatOf = (chosen: Node): Start => [b.node(Op.splat, type, [chosen]), (value) => value === chosen];
  const known = values.map(constantOf).find((bits) => bits !== undefined);
  if (known !== undefined) {
    const constants = lanes.map((value) => (value && constantOf(value)) ?? known);
    return [b.vectorConstant(type, constants), ({ op }) => op === Op.constant];
  }
  const countOf = (value: Node): number => values.filter((other) => other === value).length;
  const commonest = values.reduce((best, value) => countOf(value) > countOf(best) ? value : best);
  const loaded = values.find((value) => isLoad(value.op) && b.usesOf(value) === 1);
  if (countOf(commonest) > (type.kind === "float" && !loaded ? values.length / 2 : 1)) return splatOf(commonest);
  if (loaded) return splatOf(loaded);
  if (type.kind === "float" && values.length > 1) return [mergeFloats(b, type, lanes)!, () => true];
  // `vlvgp` fills each half of a vector from a register, whose low bits make that half's last lane.
  const ends = [type.lanes / 2 - 1, type.lanes - 1];
  const [left, right] = ends.map((lane) => lanes[lane]);
  if (left && right) return [operate(b, "vlvgp", type, left, right), (_, lane) => ends.includes(lane)];
  return type.kind === "float" && !lanes[0] ? splatOf(commonest) : [b.leaf(Op.undef, type), () => false];
}

/** Starts from whatever fills the most lanes, and inserts the rest. */
export function lowerBuild({ type, operands }: Node, b: DagBuilder): Node {
  const lanes = operands.map((value) => value.op === Op.undef ? undefined : value);
  if (!lanes.some(Boolean)) return b.leaf(Op.undef, type);
  const shuffled = asShuffle(b, type, lanes);
  if (shuffled) return shuffled;
  const [start, has] = startFor(b, type, lanes);
  return lanes.reduce(
    (built: Node, value, lane) =>
      !value || has(value, lane) ? built : b.node(Op.insertElement, type, [built, value, b.constant(i64, lane)]),
    start,
  );
}

/** Adds the lanes up in words, and those in the whole register. The last lane then has the low bits. */
export function lowerSum({ type, operands: [value] }: Node, b: DagBuilder): Node {
  const { bits, lanes } = value.type;
  const words = bits < 32 ? sumsOf(b, `vsum${sizeLetter(bits)}`, v4i32, value) : value;
  const sum = sumsOf(b, `vsumq${sizeLetter(words.type.bits)}`, value.type, words);
  return b.node(Op.extractElement, type, [sum, b.constant(i64, lanes - 1)]);
}
