/**
 * Demanded lanes and bits: one backward walk finds what the users of each vector look at. A block's parameter, an effect
 * and an operation that may trap look at everything.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import { constantLanes, constantOf, type Dag, type Node } from "../../../core/dag/dag.ts";
import { Op, OPS } from "../../../core/dag/op.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import { bitLength, lowMask } from "../../../core/support/bits.ts";
import { allLanes, hasLane, laneNamed, type LaneSet, lanesRead, onlyLane } from "./lane_sets.ts";

/** Only these bits of these lanes matter. */
export interface Demand {
  readonly lanes: LaneSet;
  readonly bits: bigint;
}

export function everything(type: ValueType): Demand {
  return { lanes: allLanes(type), bits: lowMask(type.bits) };
}

export function isEverything({ lanes, bits }: Demand, type: ValueType): boolean {
  return lanes === allLanes(type) && bits === lowMask(type.bits);
}

/** `nodes` are those that involve vectors, each after its operands. Every vector that is used gets an entry. */
export function demandsIn(dag: Dag, nodes: readonly Node[], littleEndian: boolean): Map<Node, Demand> {
  const demands = new Map<Node, Demand>();
  for (const { edges } of dag.blocks) {
    for (const edge of edges) {
      for (const value of edge.arguments) if (value.type.lanes) demands.set(value, everything(value.type));
    }
  }
  for (const node of nodes.toReversed()) {
    const own = demands.get(node) ?? everything(node.type);
    node.operands.forEach((operand, i) => {
      if (!operand.type.lanes || operand.operands.length === 0) return;
      const { lanes, bits } = demandOn(node, i, own, littleEndian) ?? everything(operand.type);
      const { lanes: moreLanes = 0n, bits: moreBits = 0n } = demands.get(operand) ?? {};
      demands.set(operand, { lanes: lanes | moreLanes, bits: lanes === 0n ? moreBits : bits | moreBits });
    });
  }
  return demands;
}

function demandOn(node: Node, operand: number, own: Demand, littleEndian: boolean): Demand | undefined {
  const { op, type, operands } = node;
  const from = operands[operand].type;
  switch (op) {
    case Op.extractElement:
    case Op.insertElement: {
      const lane = laneNamed(node);
      if (lane === undefined) return undefined;
      return op === Op.extractElement
        ? { lanes: onlyLane(lane), bits: lowMask(from.bits) }
        : { lanes: own.lanes & ~onlyLane(lane), bits: own.bits };
    }
    case Op.shuffle:
      return { lanes: lanesRead(node, own.lanes)[operand], bits: own.bits };
    case Op.bitcast:
      return type.lanes ? throughBitcast(own, type, from, littleEndian) : undefined;
    default:
      if (!OPS[op].isLanewise || OPS[op].mayTrap || !type.lanes) return undefined;
      return { lanes: own.lanes, bits: bitsRead(node, operand, own) ?? lowMask(from.bits) };
  }
}

function throughBitcast(own: Demand, to: ValueType, from: ValueType, littleEndian: boolean): Demand | undefined {
  if (to.bits === from.bits) return own;
  const narrow = Math.min(to.bits, from.bits);
  const ratio = Math.max(to.bits, from.bits) / narrow;
  if (narrow % 8 !== 0 || !Number.isInteger(ratio)) return undefined;
  let lanes = 0n;
  let bits = 0n;
  for (let part = 0; part < Math.max(to.lanes, from.lanes); part++) {
    const whole = Math.floor(part / ratio);
    const shift = BigInt((littleEndian ? part % ratio : ratio - 1 - part % ratio) * narrow);
    const read = to.bits > from.bits ? own.bits >> shift & lowMask(narrow) : own.bits << shift;
    if (read === 0n || !hasLane(own.lanes, to.bits > from.bits ? whole : part)) continue;
    lanes |= onlyLane(to.bits > from.bits ? part : whole);
    bits |= read;
  }
  return { lanes, bits };
}

/** The lanes of a constant that are among these, unsigned. */
export function constantsIn(value: Node, lanes: LaneSet): bigint[] | undefined {
  return constantLanes(value)?.filter((_, lane) => hasLane(lanes, lane))
    .map((each) => BigInt.asUintN(value.type.bits, each));
}

/** A shift's count, if it is the same constant in each of the lanes, and in range. */
export function countIn({ type, operands }: Node, lanes: LaneSet): bigint | undefined {
  const [count, ...others] = constantsIn(operands[1], lanes) ?? [];
  return count < type.bits && others.every((each) => each === count) ? count : undefined;
}

function bitsRead(node: Node, operand: number, { lanes, bits }: Demand): bigint | undefined {
  const { op, type, operands, attribute } = node;
  const width = operands[operand].type.bits;
  const sign = 1n << BigInt(width - 1);
  switch (op) {
    case Op.and:
      return bits & (constantsIn(operands[1 - operand], lanes)?.reduce((x, y) => x | y, 0n) ?? -1n);
    case Op.or:
    case Op.xor:
    case Op.trunc:
    case Op.fneg:
    case Op.fabs:
      return bits;
    case Op.add:
    case Op.sub:
    case Op.mul:
      return lowMask(bitLength(bits));
    case Op.zext:
    case Op.anyext:
    case Op.sext:
      return bits & lowMask(width) | (op === Op.sext && bits >> BigInt(width) !== 0n ? sign : 0n);
    case Op.shl:
    case Op.lshr:
    case Op.ashr: {
      const count = operand === 0 ? countIn(node, lanes) : undefined;
      if (count === undefined) return undefined;
      if (op === Op.shl) return bits >> count;
      return bits << count & lowMask(width) | (op === Op.ashr && bits << count >> BigInt(width) !== 0n ? sign : 0n);
    }
    case Op.select:
      return operand > 0 && type.kind === "integer" ? bits : undefined;
    case Op.setcc:
      return attribute === Condition.slt && constantOf(operands[1]) === 0n ? sign : undefined;
    default:
      return undefined;
  }
}
