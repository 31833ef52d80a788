/**
 * Moves single lanes into and out of 512-bit vectors, by way of their parts or under a mask.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { asInteger, i32, i64 } from "../../../core/dag/value_type.ts";
import { listOf } from "../../kit/pieces.ts";
import { BROADCAST, FROM_SCALAR } from "../vectors/ops.ts";
import type { Site } from "../vectors/types.ts";
import { constantMask } from "./masks.ts";
import { inserted, joined, part, partAtHand } from "./parts.ts";
import { type FullSite, hasLanes, isFull, isMaskable, maskFor, type Outcome, sized } from "./types.ts";

export function lowerExtract({ op, type, operands: [vector, index] }: Node, { b }: Site): Outcome {
  const known = constantOf(index);
  if (known === undefined) return "expand";
  const step = vector.type.lanes / 4;
  const lane = Number(known & BigInt(vector.type.lanes - 1));
  return b.node(op, type, [part(b, vector, 128, Math.floor(lane / step)), b.constant(index.type, lane % step)]);
}

export function lowerInsert(node: Node, site: FullSite): Outcome {
  const { b, has } = site;
  const { op, type, operands: [vector, scalar, index] } = node;
  const known = constantOf(index);
  if (known === undefined && isMaskable(type, has)) {
    const numbers = asInteger(type);
    const wanted = b.node(Op.splat, numbers, [b.resize(index, type.bits === 64 ? i64 : i32)]);
    const isThere = b.node(
      Op.setcc,
      maskFor(type),
      [wanted, b.vectorConstant(numbers, listOf(type.lanes, BigInt))],
      Condition.eq,
    );
    return b.node(Op.select, type, [isThere, b.node(Op.splat, type, [scalar]), vector]);
  }
  if (!isFull(type)) return site.usual(node);
  if (known === undefined) return "expand";
  const step = type.lanes / 4;
  const lane = Number(known & BigInt(type.lanes - 1));
  const which = Math.floor(lane / step);
  // That takes one instruction in a loop, where the mask is made beforehand.
  if (isMaskable(type, has) && which > 0 && !partAtHand(b, vector, 128, which)) {
    const isThere = constantMask(b, listOf(type.lanes, (each) => each === lane));
    return b.node(Op.select, type, [isThere, b.node(Op.splat, type, [scalar]), vector]);
  }
  const quarter = b.node(op, sized(type, 128), [
    part(b, vector, 128, which),
    scalar,
    b.constant(index.type, lane % step),
  ]);
  return inserted(b, vector, quarter, which);
}

export function lowerBuild({ op, type, operands }: Node, { b }: Site): Node {
  const step = type.lanes / 2;
  const build = (lanes: readonly Node[]): Node =>
    lanes.every((lane) => lane.op === Op.undef)
      ? b.leaf(Op.undef, sized(type, 256))
      : b.node(op, sized(type, 256), lanes);
  return joined(b, build(operands.slice(0, step)), build(operands.slice(step)));
}

export function lowerSplat({ op, type, operands: [scalar] }: Node, { b, has }: Site): Node {
  if (scalar.op === Op.undef || scalar.op === Op.constant) return b.constant(type, constantOf(scalar) ?? 0n);
  if (hasLanes(type, has)) return b.node(BROADCAST, type, [b.node(FROM_SCALAR, sized(type, 128), [scalar])]);
  const half = b.node(op, sized(type, 256), [scalar]);
  return joined(b, half, half);
}
