/**
 * Shifts and rotations whose counts are the same in all lanes, or constants.
 *
 * @module
 */

import { constantLanes, type Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import { i32, i64 } from "../../../../core/dag/value_type.ts";
import { isUniform, uniformLane } from "../../../kit/idioms.ts";
import { piecewise, window } from "../../../kit/pieces.ts";
import * as sse from "../ops.ts";
import { longestPieceOf } from "../pieces.ts";
import { uniformShift } from "../shifts.ts";
import { inLanesOf, type Site, v2i64, viewAs } from "../types.ts";

/** A count that is chosen lane by lane between two uniform ones is as good as uniform. */
export function hasUniformCounts({ op, operands }: Node): boolean {
  const counts = operands[op === Op.fshl || op === Op.fshr ? 2 : 1];
  if (counts.op === Op.constant) return false;
  const choices = counts.op === Op.select ? counts.operands.slice(1) : [counts];
  return counts.op === Op.vectorConstant || choices.every((each) => isUniform(each));
}

export function shiftAll(node: Node, site: Site): Node | undefined {
  const { b, has } = site;
  const { op, type, operands } = node;
  const counts = operands.at(-1)!;
  if (op !== Op.shl && op !== Op.lshr && op !== Op.ashr) {
    return (type.bits >= 32 ? has("avx512f") : type.bits === 16 && has("avx512vbmi2")) ? undefined : funnel(node, site);
  }
  const [value] = operands;
  if (counts.op === Op.vectorConstant) return undefined;
  if (!isUniform(counts)) {
    const [condition, ...choices] = counts.operands;
    if (has("avx2") && type.bits >= 32) return undefined;
    return b.node(Op.select, type, [condition, ...choices.map((each) => b.binary(op, value, each))]);
  }
  const count = uniformLane(b, counts, has("32bit-mode") ? i32 : i64);
  const native = uniformShift(op, type);
  if (native !== undefined) {
    const piece = longestPieceOf(type, site);
    const inVector = type.bits === 64 && !has("32bit-mode")
      ? b.node(sse.FROM_SCALAR, v2i64, [count])
      : b.node(sse.SCALAR_AND_ZEROS, v2i64, [b.resize(count, i32)]);
    return piecewise(
      b,
      type.lanes,
      piece.lanes,
      (start) => b.node(native, piece, [window(b, value, start, piece.lanes), inVector]),
    );
  }
  const everywhere = (scalar: Node): Node => b.node(Op.splat, type, [scalar]);
  if (op === Op.ashr) {
    const signs = everywhere(b.binary(Op.lshr, b.constant(count.type, 1n << BigInt(type.bits - 1)), count));
    return b.binary(Op.sub, b.binary(Op.xor, b.binary(Op.lshr, value, counts), signs), signs);
  }
  if (type.lanes % 2 !== 0) return undefined;
  const words = inLanesOf(b, 16, value);
  const shifted = b.binary(op, words, b.node(Op.splat, words.type, [b.resize(count, words.type.element)]));
  return b.binary(Op.and, viewAs(b, type, shifted), everywhere(b.binary(op, b.constant(count.type, -1), count)));
}

/** As two shifts, which must know their counts before those are split. One of the whole width would be poison. */
function funnel({ op, type, operands }: Node, { b }: Site): Node {
  const [high, low, counts] = operands.length === 3 ? operands : [operands[0], ...operands];
  const isLeft = op === Op.fshl || op === Op.rotl;
  const last = BigInt(type.bits - 1);
  const [near, far] = isLeft ? [high, low] : [low, high];
  const [toward, away] = isLeft ? [Op.shl, Op.lshr] : [Op.lshr, Op.shl];
  const known = constantLanes(counts)?.map((count) => count & last);
  const amounts = known ? b.vectorConstant(type, known) : b.binary(Op.and, counts, last);
  const isOneStep = high === low || known?.every(Boolean);
  const rests = known
    ? b.vectorConstant(type, known.map((count) => (isOneStep ? -count : ~count) & last))
    : b.binary(Op.and, isOneStep ? b.binary(Op.sub, b.constant(type, 0), counts) : b.binary(Op.xor, counts, -1), last);
  return b.binary(
    Op.or,
    b.binary(toward, near, amounts),
    b.binary(away, isOneStep ? far : b.binary(away, far, 1), rests),
  );
}
