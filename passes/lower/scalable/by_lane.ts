/**
 * The last resort, for what has neither an instruction nor an expansion: a loop over the lanes, which lie in frame slots.
 *
 * @module
 */

import { plainAccess } from "../../../core/dag/access.ts";
import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { doWhile } from "../../../core/dag/structured.ts";
import { i1, i8, scalable, type ValueType } from "../../../core/dag/value_type.ts";
import type { Parts } from "../../../core/target/scalable.ts";
import { scale } from "../build/address.ts";
import { compare } from "../build/operations.ts";
import type { Builder } from "./builder.ts";
import { reloaded, spilled } from "./lanes.ts";
import { leastBytes, wholeOf } from "./parts.ts";

/** A slot with a vector in it. A mask has a byte for each lane. */
interface Row {
  readonly address: Node;
  readonly element: ValueType;
  readonly stored: ValueType;
}

function storedFor(element: ValueType): ValueType {
  return element === i1 ? i8 : element;
}

function rowOf(s: Builder, parts: Parts): Row {
  const { element } = parts[0].type;
  return { address: spilled(s, s.resize(parts, storedFor(element))), element, stored: storedFor(element) };
}

function addressIn({ b }: Builder, { address, stored }: Row, lane: Node): Node {
  return b.binary(Op.add, address, scale(b, lane, stored.bits / 8));
}

function read(s: Builder, row: Row, lane: Node): Node {
  return s.b.resize(s.b.load(row.stored, addressIn(s, row, lane), plainAccess(row.stored.bits / 8)), row.element);
}

/** Visits each lane in turn, and hands what it gives on to the next. */
function eachLane(
  s: Builder,
  leastLanes: number,
  carried: readonly Node[],
  visit: (lane: Node, carried: readonly Node[]) => readonly Node[],
): readonly Node[] {
  const { b } = s;
  const count = s.scaled(leastLanes);
  return doWhile(b, [s.index(0), ...carried], ([lane, ...others]) => {
    const next = [b.offset(lane, 1), ...visit(lane, others)];
    return { next, again: compare(b, Condition.ne, next[0], count) };
  }).slice(1);
}

/** A vector for each of `elements`, whose lanes `compute` gives from those of the operands. */
export function mapLanes(
  s: Builder,
  elements: readonly ValueType[],
  operands: readonly Parts[],
  compute: (lanes: readonly Node[]) => readonly Node[],
): Parts[] {
  const { b } = s;
  const { leastLanes } = wholeOf(operands[0]);
  const inputs = operands.map((operand) => rowOf(s, operand));
  const outputs = elements.map((element): Row => {
    const stored = storedFor(element);
    return { address: s.temporary(leastBytes(scalable(leastLanes, stored))), element, stored };
  });
  eachLane(s, leastLanes, [], (lane) => {
    compute(inputs.map((row) => read(s, row, lane))).forEach((value, i) => {
      const row = outputs[i];
      b.store(b.resize(value, row.stored), addressIn(s, row, lane), plainAccess(row.stored.bits / 8));
    });
    return [];
  });
  return outputs.map(({ address, element, stored }) =>
    s.resize(reloaded(s, scalable(leastLanes, stored), address), element)
  );
}

/** `start`, combined with each lane in turn. */
export function foldLanes(s: Builder, op: Op, start: Node, parts: Parts): Node {
  const row = rowOf(s, parts);
  return eachLane(
    s,
    wholeOf(parts).leastLanes,
    [start],
    (lane, [total]) => [s.b.binary(op, total, read(s, row, lane))],
  )[0];
}
