/**
 * Sets of lanes, and the small questions about vectors that the transforms share.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { totalBits, type ValueType, vector } from "../../../core/dag/value_type.ts";
import { lowMask } from "../../../core/support/bits.ts";
import type { Legality } from "../../../core/target/legality.ts";
import { actionFor } from "../../legalize/actions.ts";

/** A bit for each lane, lane 0 lowest. */
export type LaneSet = bigint;

/** For each lane of a shuffle, its index in the two operands, or `ANY`. */
export type Mask = readonly number[];

export const ANY = -1;

const singleLanes: LaneSet[] = [];

export function onlyLane(lane: number): LaneSet {
  return singleLanes[lane] ??= 1n << BigInt(lane);
}

export function allLanes({ lanes }: ValueType): LaneSet {
  return lowMask(lanes);
}

export function hasLane(set: LaneSet, lane: number): boolean {
  return (set & onlyLane(lane)) !== 0n;
}

/** The lanes of each operand that a shuffle reads for the `wanted` ones. */
export function lanesRead({ operands, data }: Node, wanted: LaneSet): [LaneSet, LaneSet] {
  const { type } = operands[0];
  let read = 0n;
  (data as Mask).forEach((index, lane) => {
    if (index !== ANY && hasLane(wanted, lane)) read |= onlyLane(index);
  });
  return [read & allLanes(type), read >> BigInt(type.lanes)];
}

/** The lane that an insert or an extract names, if that is a constant within the vector. */
export function laneNamed({ operands }: Node): number | undefined {
  const lane = Number(constantOf(operands.at(-1)!) ?? -1);
  return lane >= 0 && lane < operands[0].type.lanes ? lane : undefined;
}

export function shuffled(b: DagBuilder, first: Node, second: Node | undefined, mask: Mask): Node {
  const operands = [first, second ?? b.leaf(Op.undef, first.type)];
  return b.node(Op.shuffle, vector(mask.length, first.type.element), operands, 0, mask);
}

/** `length` lanes from `start` on, with spare ones past the end. */
export function sliced(b: DagBuilder, value: Node, start: number, length: number): Node {
  const { lanes } = value.type;
  if (start === 0 && length === lanes) return value;
  return shuffled(b, value, undefined, Array.from({ length }, (_, i) => start + i < lanes ? start + i : ANY));
}

/** The legal vector that will hold the type's first lanes, if they will not be scalars. */
export function pieceFor({ classes }: Legality, { element, lanes }: ValueType): ValueType | undefined {
  if (lanes < 2) return undefined;
  const choices = [...classes.keys()].filter((each) => each.lanes > 0 && each.element === element)
    .sort((x, y) => x.lanes - y.lanes);
  return choices.find((each) => each.lanes >= lanes) ?? choices.at(-1);
}

/** Whether the target will do the operation in its vector registers, in a way of its own. */
export function hasOperation(legality: Legality, op: Op, type: ValueType): boolean {
  const piece = pieceFor(legality, type);
  return piece !== undefined && actionFor(legality, op, piece, piece) !== "expand";
}

export function hasVectorRegisters({ classes }: Legality): boolean {
  return [...classes.keys()].some((type) => type.lanes > 0 && totalBits(type) >= 64);
}
