/**
 * Cheaper ways to fill, update and shift lanes.
 *
 * @module
 */

import { type Access, accessAt, isPlain } from "../../../../core/dag/access.ts";
import { constantOf, type Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import { i32, i64, withElement } from "../../../../core/dag/value_type.ts";
import { listOf, piecewise, window } from "../../../kit/pieces.ts";
import * as sse from "../ops.ts";
import { longestPieceOf } from "../pieces.ts";
import { uniformShift } from "../shifts.ts";
import { type Site, v2i64 } from "../types.ts";

/** Inserts that have a vector to themselves make it at once, which needs fewer shuffles. */
export function asBuild({ type, operands: [vector, scalar, index] }: Node, { b }: Site): Node | undefined {
  const lane = Number(constantOf(index) ?? -1);
  const isFresh = vector.op === Op.undef;
  if (lane < 0 || lane >= type.lanes || !isFresh && (vector.op !== Op.buildVector || b.usesOf(vector) > 1)) {
    return undefined;
  }
  const lanes = isFresh ? listOf(type.lanes, () => b.leaf(Op.undef, type.element)) : vector.operands;
  return b.node(Op.buildVector, type, lanes.with(lane, scalar));
}

/** Scalars are extended for free as they are loaded, and wider lanes are quicker to fill. */
export function buildExtended({ op, type, operands: [value] }: Node, { b }: Site): Node | undefined {
  if (value.type.bits > 16 || type.bits !== 32 || type.lanes > 4 || b.usesOf(value) > 1) return undefined;
  const lanes = value.operands.map((lane) => b.resize(lane, i32, op === Op.sext ? op : Op.zext));
  const built = b.node(Op.buildVector, withElement(type, i32), lanes);
  return op === Op.uitofp ? b.node(Op.sitofp, type, [built]) : built;
}

/** An extension can read memory itself, and so needs no shuffle to reach the later lanes. */
export function loadInPieces({ op, type, operands: [load] }: Node, site: Site): Node | undefined {
  const { b } = site;
  const piece = longestPieceOf(type, site);
  const access = load.data as Access;
  const isAtHand = load.block === b.block && load.chain === b.chain && isPlain(access) && b.usesOf(load) === 1;
  if (!isAtHand || type.lanes === piece.lanes || type.lanes % piece.lanes !== 0) return undefined;
  return piecewise(b, type.lanes, piece.lanes, (start) => {
    const offset = start * load.type.bits / 8;
    const address = b.offset(load.operands[0], offset);
    return b.resize(b.load(withElement(piece, load.type.element), address, accessAt(access, offset)), piece, op);
  });
}

/** Masking an operand is cheaper than choosing between the old value and the new. */
export function maskedUpdate({ type, operands: [condition, yes, no] }: Node, { b, has }: Site): Node | undefined {
  if (has("avx512f")) return undefined;
  const changeOf = (updated: Node, old: Node): Node | undefined => {
    const { op, operands: [x, y] } = updated;
    const commutes = op === Op.add || op === Op.or || op === Op.xor;
    if (!commutes && op !== Op.sub || b.usesOf(updated) > 1) return undefined;
    return x === old ? y : commutes && y === old ? x : undefined;
  };
  const ifYes = changeOf(yes, no);
  const ifNo = changeOf(no, yes);
  const change = ifYes ?? ifNo;
  if (!change) return undefined;
  const zero = b.constant(type, 0);
  const masked = b.node(Op.select, type, ifYes ? [condition, change, zero] : [condition, zero, change]);
  return ifYes ? b.binary(yes.op, no, masked) : b.binary(no.op, yes, masked);
}

export function shiftAll({ op, type, operands: [value, counts] }: Node, site: Site): Node | undefined {
  const { b } = site;
  const native = uniformShift(op, type);
  const piece = longestPieceOf(type, site);
  if (native === undefined) return undefined;
  const count = b.node(sse.FROM_SCALAR, v2i64, [b.resize(counts.operands[0], i64)]);
  const shifted = (start: number): Node => b.node(native, piece, [window(b, value, start, piece.lanes), count]);
  return piecewise(b, type.lanes, piece.lanes, shifted);
}
