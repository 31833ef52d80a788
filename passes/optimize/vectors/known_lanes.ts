/**
 * What is known about the bits of some lanes of a vector.
 *
 * The analyses of `known_bits.ts` speak of all lanes alike. They are asked here about a stand-in for the vector, which is
 * in no graph: its constants keep only the lanes in question, and what moves lanes is a choice among their sources.
 *
 * @module
 */

import { constantLanes, NO_NODES, type Node, variantOf } from "../../../core/dag/dag.ts";
import { knownZeros, signBits } from "../../../core/dag/known_bits.ts";
import { Op, OPS } from "../../../core/dag/op.ts";
import { lowMask } from "../../../core/support/bits.ts";
import { allLanes, ANY, hasLane, laneNamed, type LaneSet, lanesRead, type Mask, onlyLane } from "./lane_sets.ts";

const DEPTH = 5;

/** An unsigned mask of the bits that may be one in any of the lanes. */
export function possibleOnesIn(value: Node, lanes: LaneSet = allLanes(value.type)): bigint {
  return knownZeros(projected(value, lanes, DEPTH)) ^ lowMask(value.type.bits);
}

/** How many top bits equal the sign bit in each of the lanes. */
export function signBitsIn(value: Node, lanes: LaneSet = allLanes(value.type)): number {
  return signBits(projected(value, lanes, DEPTH));
}

function projected(value: Node, lanes: LaneSet, depth: number): Node {
  const { op, type, operands } = value;
  if (!type.lanes || lanes === 0n) return value;
  if (op === Op.vectorConstant) {
    const kept = constantLanes(value)!.filter((_, lane) => hasLane(lanes, lane));
    const packed = kept.reduce((high, lane) => high << BigInt(type.bits) | BigInt.asUintN(type.bits, lane), 0n);
    const padding = Array.from({ length: type.lanes - kept.length }, () => BigInt.asUintN(type.bits, kept[0]));
    return variantOf(value, { data: padding.reduce((high, lane) => high << BigInt(type.bits) | lane, packed) });
  }
  if (depth === 0) return value;
  const sources = sourcesOf(value, lanes, depth - 1);
  if (sources !== undefined) {
    if (sources.length === 0 || sources.some((each) => each.type.bits !== type.bits)) return unknown(value);
    return sources.reduce((one, other) => variantOf(value, { op: Op.select, operands: [one, one, other] }));
  }
  if (!OPS[op].isLanewise || op === Op.bitcast) return value;
  return variantOf(value, { operands: operands.map((each) => projected(each, lanes, depth - 1)) });
}

function unknown(value: Node): Node {
  return variantOf(value, { op: Op.result, operands: NO_NODES });
}

/** For an operation that moves lanes: where they come from, or nothing if some may be anything. */
function sourcesOf(value: Node, lanes: LaneSet, depth: number): readonly Node[] | undefined {
  const { op, operands } = value;
  switch (op) {
    case Op.splat:
      return operands;
    case Op.buildVector:
      return operands.filter((_, lane) => hasLane(lanes, lane));
    case Op.insertElement: {
      const lane = laneNamed(value);
      const others = lane === undefined ? lanes : lanes & ~onlyLane(lane);
      const inserted = lane === undefined || hasLane(lanes, lane) ? [operands[1]] : [];
      return others === 0n ? inserted : [projected(operands[0], others, depth), ...inserted];
    }
    case Op.shuffle:
      if ((value.data as Mask).some((index, lane) => index === ANY && hasLane(lanes, lane))) return [];
      return lanesRead(value, lanes).flatMap((read, i) => read === 0n ? [] : [projected(operands[i], read, depth)]);
    default:
      return undefined;
  }
}
