/**
 * How illegal vectors are held, and the means to get at their lanes.
 *
 * A vector is a list of pieces of one type: legal vectors with its element, or else single elements.
 * The last piece may have spare lanes, which hold anything. A vector of booleans is a mask: an integer
 * vector, legal or not, with lanes of all zeros or all ones and of whatever width came naturally.
 *
 * @module
 */

import { constantLanes, type Dag, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { SnapshotBuilder } from "../../../core/dag/snapshot_builder.ts";
import { i1, i8, integer, totalBits, type ValueType, vector, withElement } from "../../../core/dag/value_type.ts";
import { nextPowerOfTwo } from "../../../core/support/bits.ts";
import type { VectorLowering } from "../../../core/target/legality.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { isStandIn, type PartSource, type Representation, standIn } from "../types/stand_in.ts";

export function isBooleans(type: ValueType): boolean {
  return type.lanes > 0 && type.element === i1;
}

/** Whether it has several halves or bfloats. */
export function isShortVector({ kind, bits, lanes }: ValueType): boolean {
  return kind === "float" && bits === 16 && lanes > 1;
}

export function lanesIn(type: ValueType): number {
  return type.lanes || 1;
}

export function times<T>(length: number, make: (index: number) => T): T[] {
  return Array.from({ length }, (_, index) => make(index));
}

export class Vectors implements Representation {
  readonly b: SnapshotBuilder;
  readonly own: VectorLowering | undefined;
  /** Shortest first. */
  readonly #legal: readonly ValueType[];

  constructor(dag: Dag, readonly lowering: Lowering, lower: (node: Node, vectors: Vectors) => Node | undefined) {
    this.b = new SnapshotBuilder(dag.flow, (node) => lower(node, this), dag);
    this.own = lowering.target.legality.vectors;
    this.#legal = [...lowering.target.legality.classes.keys()].filter((type) => type.lanes && !isBooleans(type))
      .sort((x, y) => x.lanes - y.lanes);
  }

  /** What to use instead of a node with an illegal vector. `undefined` keeps it. */
  lower(node: Node, usual: (node: Node, vectors: Vectors) => Node): Node | undefined {
    return usual(node, this);
  }

  /** Whether as many booleans as the type has lanes have a register of their own. */
  hasPredicate(_type: ValueType): boolean {
    return false;
  }

  /** Scalars all count as legal here. */
  isLegal(type: ValueType): boolean {
    return !type.lanes || this.#legal.includes(type);
  }

  pieceType(type: ValueType): ValueType {
    if (this.isLegal(type)) return type;
    const choices = type.lanes > 1 ? this.#legal.filter((each) => each.element === type.element) : [];
    return choices.find((each) => each.lanes >= type.lanes) ?? choices.at(-1) ?? type.element;
  }

  pieceCount(type: ValueType): number {
    return Math.ceil(type.lanes / lanesIn(this.pieceType(type)));
  }

  /** The legal vector of this element that fills the same register as `piece`. */
  viewOf(piece: ValueType, element: ValueType): ValueType | undefined {
    return this.#legal.find((each) => each.element === element && totalBits(each) === totalBits(piece));
  }

  piecesOf(value: Node): readonly Node[] {
    if (isStandIn(value)) return value.operands;
    if (this.isLegal(value.type)) return [value];
    const { b } = this;
    const piece = this.pieceType(value.type);
    const step = lanesIn(piece);
    const count = this.pieceCount(value.type);
    if (value.op !== Op.vectorConstant) return times(count, () => b.leaf(value.op, piece, 0, value.data));
    const lanes = constantLanes(value)!;
    return times(count, (i) => b.vectorConstant(piece, times(step, (j) => lanes[i * step + j] ?? lanes[i * step])));
  }

  fromPieces(type: ValueType, pieces: readonly Node[]): Node {
    return this.isLegal(type) ? pieces[0] : standIn(type, pieces);
  }

  lanesOf(value: Node): Node[] {
    if (isBooleans(value.type)) return this.lanesOf(this.maskOf(value)).map((lane) => this.b.resize(lane, i1));
    const pieces = this.piecesOf(value);
    const step = lanesIn(pieces[0].type);
    return times(value.type.lanes, (i) => this.laneOfPiece(pieces[Math.floor(i / step)], i % step));
  }

  laneOfPiece(piece: Node, index: number): Node {
    const { b } = this;
    const { op, type, operands } = piece;
    if (!type.lanes) return piece;
    if (op === Op.buildVector || op === Op.splat) return operands[op === Op.splat ? 0 : index];
    const constants = constantLanes(piece);
    if (constants) return b.constant(type.element, constants[index]);
    return b.node(Op.extractElement, type.element, [piece, b.constant(this.lowering.pointer, index)]);
  }

  /** Lanes that are left out hold anything. */
  fromLanes(type: ValueType, lanes: readonly (Node | undefined)[]): Node {
    const { b } = this;
    if (isBooleans(type)) {
      const mask = this.usualMask(type);
      return standIn(type, [this.fromLanes(mask, lanes.map((lane) => lane && b.resize(lane, mask.element, Op.sext)))]);
    }
    const piece = this.pieceType(type);
    const laneAt = (i: number): Node => lanes[i] ?? b.leaf(Op.undef, type.element);
    const pieceAt = (i: number): Node =>
      b.node(Op.buildVector, piece, times(piece.lanes, (j) => laneAt(i * piece.lanes + j)));
    return this.fromPieces(type, times(this.pieceCount(type), piece.lanes ? pieceAt : laneAt));
  }

  /** The mask type for booleans that no comparison made: the one that best fills a register. */
  usualMask({ lanes }: ValueType): ValueType {
    const choices = this.#legal.filter((each) => each.kind === "integer");
    return vector(lanes, (choices.find((each) => each.lanes >= lanes) ?? choices.at(-1))?.element ?? i8);
  }

  /** Booleans as a mask, with lanes as wide as asked for, or as they are. */
  maskOf(booleans: Node, bits?: number): Node {
    const { b } = this;
    const mask = isStandIn(booleans) ? booleans.operands[0] : undefined;
    const type = bits ? withElement(booleans.type, integer(bits)) : mask?.type ?? this.usualMask(booleans.type);
    if (!mask) return b.vectorConstant(type, constantLanes(booleans) ?? [0n]);
    if (mask.type === type) return mask;
    return this.own?.resizeMask?.(b, mask, type) ??
      (this.widensByShuffles(mask.type, type) ? this.#repeatLanes(mask, type) : b.resize(mask, type, Op.sext));
  }

  #repeatLanes(mask: Node, type: ValueType): Node {
    while (mask.type !== type) mask = this.interleave(mask, mask);
    return mask;
  }

  /** Whether each width from one integer vector's up to a wider one's stays in vector registers. */
  widensByShuffles(narrow: ValueType, wide: ValueType): boolean {
    const piece = this.pieceType(narrow);
    if (!piece.lanes || wide.bits <= narrow.bits || wide.bits !== nextPowerOfTwo(wide.bits)) return false;
    for (let bits = narrow.bits; bits <= wide.bits; bits *= 2) if (!this.viewOf(piece, integer(bits))) return false;
    return true;
  }

  /** Lanes of twice the width, from their halves. */
  interleave(low: Node, high: Node): Node {
    const { lanes, bits } = low.type;
    const [first, second] = this.lowering.layout.littleEndian ? [low, high] : [high, low];
    const pairs = this.shuffle(first, second, times(2 * lanes, (i) => (i >> 1) + (i & 1) * lanes));
    return this.cast(pairs, vector(lanes, integer(2 * bits)));
  }

  shuffle(first: Node, second: Node, indices: readonly number[]): Node {
    return this.b.node(Op.shuffle, vector(indices.length, first.type.element), [first, second], 0, indices);
  }

  slice(value: Node, start: number, length: number): Node {
    return length === value.type.lanes ? value : this.shuffle(value, value, times(length, (i) => start + i));
  }

  cast(value: Node, type: ValueType): Node {
    if (value.op === Op.bitcast && value.operands[0].type === type) return value.operands[0];
    return this.b.reinterpret(value, type);
  }

  disassemble(value: Node, parts: Node[]): void {
    const held = isBooleans(value.type) ? this.maskOf(value, this.usualMask(value.type).bits) : value;
    for (const piece of this.piecesOf(held)) parts.push(piece);
  }

  assemble(type: ValueType, next: PartSource): Node {
    if (isBooleans(type)) return standIn(type, [this.assemble(this.usualMask(type), next)]);
    return this.fromPieces(type, times(this.pieceCount(type), () => next(this.pieceType(type), 0)));
  }
}
