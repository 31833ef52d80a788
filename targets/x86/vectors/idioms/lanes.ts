/**
 * Cheaper ways to fill, update and pair up lanes.
 *
 * @module
 */

import { type Access, accessAt, isPlain } from "../../../../core/dag/access.ts";
import { constantOf, type Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import { i32, totalBits, withElement } from "../../../../core/dag/value_type.ts";
import { listOf, picking, piecewise } from "../../../kit/pieces.ts";
import * as sse from "../ops.ts";
import { longestPieceOf, onPieces } from "../pieces.ts";
import { narrow, type Site } from "../types.ts";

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
  const lanes = value.operands.map((lane) =>
    b.resize(lane, i32, op === Op.sext || op === Op.sitofp ? Op.sext : Op.zext)
  );
  const built = b.node(Op.buildVector, withElement(type, i32), lanes);
  return type.kind === "float" ? b.node(Op.sitofp, type, [built]) : built;
}

/** An extension can read memory itself, and so needs no shuffle to reach the later lanes. */
export function loadInPieces({ op, type, operands: [load] }: Node, site: Site): Node | undefined {
  const { b } = site;
  const piece = longestPieceOf(type, site);
  const access = load.data as Access;
  const isAtHand = load.block === b.block && load.chain === b.chain && isPlain(access);
  if (!isAtHand || type.lanes === piece.lanes || type.lanes % piece.lanes !== 0) return undefined;
  return piecewise(b, type.lanes, piece.lanes, (start) => {
    const offset = start * load.type.bits / 8;
    const address = b.offset(load.operands[0], offset);
    return b.node(op, piece, [b.load(withElement(piece, load.type.element), address, accessAt(access, offset))]);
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

/** Adds or subtracts neighbouring lanes, which two shuffles have dealt out. */
export function ofNeighbours({ op, type, operands }: Node, site: Site): Node | undefined {
  const { b, has } = site;
  const [first, second] = operands[0].operands;
  const [left, right] = operands.map(({ data }) => data as readonly number[]);
  const isSubtraction = op === Op.sub || op === Op.fsub;
  const pairs = left.map((index, lane) => {
    if (index < 0 || right[lane] < 0) return -1;
    return (index ^ right[lane]) === 1 && !(isSubtraction && index & 1) ? index >> 1 : NaN;
  });
  const isWhole = totalBits(first.type) === 256 && has(type.kind === "float" ? "avx" : "avx2");
  const piece = isWhole ? first.type : narrow(type);
  const half = 64 / type.bits;
  const isAlike = operands[1].operands[0] === first && operands[1].operands[1] === second;
  if (!isAlike || pairs.includes(NaN) || first.type.lanes % piece.lanes !== 0) return undefined;
  if (new Set(pairs).size < 2 || operands.some((each) => b.usesOf(each) > 1)) return undefined;
  const native = type.kind === "float"
    ? isSubtraction ? sse.SUBTRACT_FLOAT_NEIGHBOURS : sse.ADD_FLOAT_NEIGHBOURS
    : isSubtraction
    ? sse.SUBTRACT_NEIGHBOURS
    : sse.ADD_NEIGHBOURS;
  const part = (start: number): Node | undefined =>
    pairs.some((pair) => pair * 2 >= start && pair * 2 < start + piece.lanes)
      ? picking(b, first, second, listOf(piece.lanes, (i) => start + i))
      : undefined;
  const results = piecewise(b, first.type.lanes, piece.lanes, (start) => {
    const [low, high] = [part(start * 2), part(start * 2 + piece.lanes)];
    return low || high ? b.node(native, piece, [low ?? high!, high ?? low!]) : b.leaf(Op.undef, piece);
  });
  // A wide instruction works within each half, which exchanges the middle quarters.
  const placeOf = (pair: number): number => isWhole && !(pair & half) !== !(pair & half * 2) ? pair ^ half * 3 : pair;
  return picking(b, results, results, pairs.map((pair) => pair < 0 ? pair : placeOf(pair)));
}

/** Differences in the even lanes and sums in the odd ones, as in a product of complex numbers. */
export function alternating({ type, operands, data }: Node, site: Site): Node | undefined {
  const side = Number(operands[0].op === Op.fadd);
  const [difference, sum] = side ? operands.toReversed() : operands;
  if (site.has("avx512f") && totalBits(type) > 256) return undefined;
  const isAlike = difference.operands.every((term) => sum.operands.includes(term)) &&
    sum.operands.every((term) => difference.operands.includes(term));
  const alternates = (data as readonly number[]).every((index, lane) =>
    index < 0 || index === lane + (lane & 1 ^ side) * type.lanes
  );
  return isAlike && alternates && sum.type === type
    ? onPieces(site, sse.SUBTRACT_AND_ADD, type, difference.operands)
    : undefined;
}
