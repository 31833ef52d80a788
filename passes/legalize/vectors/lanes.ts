/**
 * Operations that move values between lanes.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { i1, type ValueType } from "../../../core/dag/value_type.ts";
import { nextPowerOfTwo } from "../../../core/support/bits.ts";
import { booleanOfAnyType, Expander } from "../expand/expander.ts";
import { Temporary } from "../expand/temporary.ts";
import { actionFor } from "../actions.ts";
import { lanesIn, times, type Vectors } from "./vectors.ts";

/** Which piece holds the lane at `index`, and where in it. An index out of range means any lane. */
function locate({ b }: Vectors, pieces: readonly Node[], index: Node): { piece: Node; lane: Node } {
  const step = lanesIn(pieces[0].type);
  const constant = constantOf(index);
  if (constant === undefined && pieces.length > 1) {
    return { piece: b.binary(Op.lshr, index, Math.log2(step)), lane: b.binary(Op.and, index, step - 1) };
  }
  const known = Number(BigInt.asUintN(31, constant ?? 0n)) % (step * pieces.length);
  const lane = constant === undefined ? index : b.constant(index.type, known % step);
  return { piece: b.constant(index.type, Math.floor(known / step)), lane };
}

/** `chosen()` if `number` is `expected`, else `other`. */
function chooseIf({ b }: Vectors, number: Node, expected: number, chosen: () => Node, other: Node): Node {
  if (number.op === Op.constant) return Number(number.data) === expected ? chosen() : other;
  const matches = b.node(Op.setcc, i1, [number, b.constant(number.type, expected)], Condition.eq);
  return b.node(Op.select, other.type, [matches, chosen(), other]);
}

/** For a variable index into several registers, each of which would otherwise go through memory by itself. */
function throughMemory(v: Vectors, value: Node, index: Node): Temporary | undefined {
  const { type } = value;
  const piece = v.pieceType(type);
  const isWhole = piece.lanes > 0 && type.lanes > piece.lanes && type.lanes % piece.lanes === 0 && type.bits % 8 === 0;
  if (index.op === Op.constant || !isWhole) return undefined;
  return Temporary.holding(value, new Expander(v.b, v.lowering, booleanOfAnyType));
}

export function extractElement({ type, operands: [value, index] }: Node, v: Vectors): Node {
  const pieces = v.piecesOf(value);
  const copy = throughMemory(v, value, index);
  if (copy) return v.b.resize(copy.read(value.type.element, copy.laneOffset(index)), type);
  const { piece, lane } = locate(v, pieces, index);
  const extractFrom = (source: Node): Node =>
    v.b.resize(source.type.lanes ? v.b.node(Op.extractElement, value.type.element, [source, lane]) : source, type);
  if (piece.op === Op.constant) return extractFrom(pieces[Number(piece.data)]);
  return pieces.map(extractFrom).reduce((other, each, i) => chooseIf(v, piece, i, () => each, other));
}

export function insertElement({ type, operands: [value, scalar, index] }: Node, v: Vectors): Node {
  const pieces = v.piecesOf(value);
  const copy = throughMemory(v, value, index);
  if (copy) {
    copy.write(scalar, copy.laneOffset(index));
    return copy.read(type);
  }
  const { piece, lane } = locate(v, pieces, index);
  const insertIn = (old: Node): Node =>
    old.type.lanes ? v.b.node(Op.insertElement, old.type, [old, scalar, lane]) : scalar;
  return v.fromPieces(type, pieces.map((old, i) => chooseIf(v, piece, i, () => insertIn(old), old)));
}

interface Pick {
  readonly source: Node;
  readonly lane: number;
}

export function shuffle({ type, operands, data }: Node, v: Vectors): Node {
  const { lanes } = operands[0].type;
  const piece = v.pieceType(type);
  const lists = operands.map((operand) => v.piecesOf(operand));
  const step = lanesIn(lists[0][0].type);
  const picks = (data as readonly number[]).map((index): Pick | undefined => {
    const lane = index % lanes;
    const source = index < 0 ? undefined : lists[index < lanes ? 0 : 1][Math.floor(lane / step)];
    return source && source.op !== Op.undef ? { source, lane: lane % step } : undefined;
  });
  if (!piece.lanes || !lists[0][0].type.lanes) {
    return v.fromLanes(type, picks.map((pick) => pick && v.laneOfPiece(pick.source, pick.lane)));
  }
  const fitted = piece === lists[0][0].type ? picks : refit(v, picks, piece);
  const pieceAt = (i: number): Node =>
    gather(v, times(piece.lanes, (j) => fitted[i * piece.lanes + j])) ?? v.b.leaf(Op.undef, piece);
  return v.fromPieces(type, times(v.pieceCount(type), pieceAt));
}

/** The same lanes, from sources that are lengthened or cut to another legal type. */
function refit(v: Vectors, picks: readonly (Pick | undefined)[], { lanes }: ValueType): (Pick | undefined)[] {
  const cuts = new Map<Node, Node[]>();
  return picks.map((pick) => {
    if (!pick) return undefined;
    const { source, lane } = pick;
    const part = Math.floor(lane / lanes);
    if (!cuts.has(source)) cuts.set(source, []);
    const indices = (): number[] => times(lanes, (i) => i < source.type.lanes ? part * lanes + i : -1);
    const parts = cuts.get(source)!;
    parts[part] ??= v.shuffle(source, source, indices());
    return { source: parts[part], lane: lane % lanes };
  });
}

/** One piece from lanes of others, merged in pairs. */
function gather(v: Vectors, picks: readonly (Pick | undefined)[]): Node | undefined {
  const sources = [...new Set(picks.flatMap((pick) => pick ? [pick.source] : []))];
  const [first, second = first] = sources;
  if (picks.every((pick, i) => !pick || pick.source === first && pick.lane === i)) return first;
  if (sources.length <= 2) {
    return v.shuffle(
      first,
      second,
      picks.map((pick) => !pick ? -1 : pick.lane + (pick.source === first ? 0 : picks.length)),
    );
  }
  const zipped = sources.length === 4 && v.own?.shuffleCost ? byZipping(v, picks, sources) : undefined;
  if (zipped) return zipped;
  const early = new Set(sources.slice(0, nextPowerOfTwo(sources.length) / 2));
  const merged = (isEarly: boolean): (Pick | undefined)[] => {
    const own = picks.map((pick) => pick && early.has(pick.source) === isEarly ? pick : undefined);
    if (!isEarly && sources.length === early.size + 1) return own;
    const source = gather(v, own)!;
    return own.map((pick, lane) => pick && { source, lane });
  };
  const front = merged(true);
  const back = merged(false);
  return gather(v, front.map((pick, lane) => pick ?? back[lane]));
}

export function reducesWhole({ lowering }: Vectors, piece: ValueType, fold: Op): boolean {
  return actionFor(lowering.target.legality, Op.reduce, piece, piece, fold) === "legal";
}

/** A whole register with the same sum, or the same extreme. */
function fillUp(v: Vectors, value: Node, piece: ValueType, fold: Op): Node | undefined {
  const { lanes } = value.type;
  if (fold === Op.add) {
    return v.shuffle(value, v.b.constant(value.type, 0), times(piece.lanes, (i) => i < lanes ? i : lanes + i % lanes));
  }
  const isExtreme = [Op.smin, Op.smax, Op.umin, Op.umax].includes(fold);
  return isExtreme ? v.shuffle(value, value, times(piece.lanes, (i) => i % lanes)) : undefined;
}

/** Four sources that take turns are zipped in pairs. Each zip serves two pieces of the result, as in a transposition. */
function byZipping(v: Vectors, picks: readonly (Pick | undefined)[], sources: readonly Node[]): Node | undefined {
  const count = picks.length;
  const start = picks[0]?.lane ?? NaN;
  const takeTurns = picks.every((pick, i) => pick?.source === sources[i & 3] && pick.lane === start + (i >> 2));
  if (!takeTurns || start % (count / 4) !== 0) return undefined;
  const half = start - start % (count / 2);
  const zip = times(count, (i) => half + (i >> 1) + (i & 1) * count);
  const [front, back] = [0, 2].map((first) => v.shuffle(sources[first], sources[first + 1], zip));
  return v.shuffle(front, back, times(count, (i) => (start - half + (i >> 2)) * 2 + (i & 1) + (i & 2 ? count : 0)));
}

/** Folds halves together until the target can take over. */
export function reduce({ op, type, operands: [value], attribute: fold }: Node, v: Vectors): Node {
  const { b } = v;
  const { lanes } = value.type;
  const half = nextPowerOfTwo(lanes) / 2;
  if (!v.pieceType(value.type).lanes) return v.lanesOf(value).reduce((x, y) => b.binary(fold, x, y));
  const piece = v.pieceType(value.type);
  const filled = lanes > 2 && lanes < piece.lanes && reducesWhole(v, piece, fold)
    ? fillUp(v, value, piece, fold)
    : undefined;
  if (filled) return b.node(op, type, [filled], fold);
  const front = v.slice(value, 0, half);
  const back = v.slice(value, half, lanes - half);
  const reduced = (part: Node): Node => b.node(op, type, [part], fold);
  return lanes === 2 * half ? reduced(b.binary(fold, front, back)) : b.binary(fold, reduced(front), reduced(back));
}
