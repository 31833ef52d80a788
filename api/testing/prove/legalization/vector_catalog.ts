/**
 * The vector types that are tried, and the operations on them that do not work lane by lane.
 *
 * @module
 */

import { Condition } from "../../../../core/dag/condition.ts";
import type { Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import {
  i1,
  i16,
  i32,
  integer,
  totalBits,
  type ValueType,
  vector,
  withElement,
} from "../../../../core/dag/value_type.ts";
import type { Legality } from "../../../../core/target/legality.ts";
import type { Instance, Subject } from "./catalog.ts";
import type { Harness } from "./harness.ts";
import { masksFor } from "./samples.ts";

/** Where vectors have more lengths than this, they are tried in part of a register, in a whole one and in a group. */
const MOST_LENGTHS = 3;
const REDUCTIONS: readonly Op[] = [Op.add, Op.mul, Op.and, Op.or, Op.xor, Op.smin, Op.smax, Op.umin, Op.umax];

export function* laneMoves(type: ValueType): Generator<Subject> {
  const { element, lanes } = type;
  const subject = (name: string, instances: readonly Instance[], limit?: string): Subject => (
    { name: `${name} ${type.name}`, types: [type], instances, limit }
  );
  const indexes: Instance[] = [
    (h) => h.input(h.lowering.pointer),
    ...Array.from({ length: lanes }, (_, lane): Instance => (h) => h.b.constant(h.lowering.pointer, lane)),
  ];
  const atEach = (op: Op, result: ValueType, given: readonly ValueType[]): Instance[] =>
    indexes.map((index) => (h) => h.b.node(op, result, [...given.map((each) => h.input(each)), index(h)]));
  const built = (lane: (h: Harness, i: number) => Node): Instance => (h) =>
    h.b.node(Op.buildVector, type, Array.from({ length: lanes }, (_, i) => lane(h, i)));
  yield subject("splat", [(h) => h.b.node(Op.splat, type, [h.input(element)])]);
  yield subject("buildVector", [
    built((h) => h.input(element)),
    built((h, i) => i % 2 === 0 ? h.input(element) : h.b.constant(element, i - 1)),
    built((h, i) => i === 0 ? h.input(element) : h.b.constant(element, 0)),
    built((h, i) => h.inputs[i % 2] ?? h.input(element)),
  ]);
  yield subject("extractElement", atEach(Op.extractElement, element, [type]));
  yield subject("insertElement", atEach(Op.insertElement, type, [type, element]));
  const { values, isComplete } = masksFor(lanes);
  const shuffles = values.map((mask): Instance => (h) =>
    h.b.node(Op.shuffle, type, [h.input(type), h.input(type)], 0, mask)
  );
  yield subject("shuffle", shuffles, isComplete ? undefined : "for sampled masks");
  for (const op of REDUCTIONS) {
    yield subject(`reduce.${Op[op]}`, [(h) => h.b.node(Op.reduce, element, [h.input(type)], op)]);
  }
}

/** What becomes of a comparison's lanes, which are booleans. */
export function* masks(type: ValueType): Generator<Subject> {
  const booleans = withElement(type, i1);
  const mask = (h: Harness): Node => h.b.node(Op.setcc, booleans, [h.input(type), h.input(type)], Condition.slt);
  const widened = (h: Harness, value: Node): Node => h.b.node(Op.sext, type, [value]);
  const other = withElement(type, integer(type.bits === 32 ? 16 : 32));
  const ways: Readonly<Record<string, readonly Instance[]>> = {
    logic: [Op.and, Op.or, Op.xor].map((op) => (h) => widened(h, h.b.binary(op, mask(h), mask(h)))),
    zext: [(h) => h.b.node(Op.zext, type, [mask(h)])],
    trunc: [(h) => widened(h, h.b.node(Op.trunc, booleans, [h.input(type)]))],
    select: [(h) => h.b.node(Op.select, other, [mask(h), h.input(other), h.input(other)])],
    bitcast: [
      (h) => h.b.node(Op.bitcast, integer(type.lanes), [mask(h)]),
      (h) => widened(h, h.b.node(Op.bitcast, booleans, [h.input(integer(type.lanes))])),
    ],
    reduce: [Op.and, Op.or, Op.xor].map((op) => (h) => h.b.node(Op.reduce, i1, [mask(h)], op)),
  };
  for (const [name, instances] of Object.entries(ways)) {
    yield { name: `${name} with masks of ${type.name}`, types: [type, booleans], instances };
  }
}

/** The legal vectors, one that is widened and one that is split; or else one that becomes scalars. */
export function vectorsFor({ classes }: Legality): ValueType[] {
  const legal = [...classes.keys()].filter(({ kind, lanes, bits }) => kind === "integer" && lanes > 0 && bits >= 8);
  if (legal.length === 0) return [vector(2, i16)];
  const isVaried = legal.filter(({ bits }) => bits === 8).length > MOST_LENGTHS;
  const tried = legal.filter((type) => !isVaried || type.lanes === 2 || [128, 256].includes(totalBits(type)));
  return [...new Set([...tried, vector(3, i32), vector(2 * Math.max(...legal.map(totalBits)) / 32, i32)])];
}
