/**
 * Vectors of `i1` on a target that has registers for some of them: predicates.
 *
 * Such booleans are either a real node, in a predicate register, or a stand-in for a mask, as on any other target.
 * A comparison gives whichever suits the vectors that it compares, and logic on a predicate gives a predicate. Booleans
 * that cross an edge, or that reach one of the target's own operations, are always predicates.
 *
 * Ensures: predicates meet only logic, comparisons and selects of legal vectors, `sext`, and the target's operations.
 *
 * @module
 */

import type { Access } from "../../../core/dag/access.ts";
import { Condition } from "../../../core/dag/condition.ts";
import { constantLanes, constantOf, type Node } from "../../../core/dag/dag.ts";
import { Family, isLeaf, Op, OPS } from "../../../core/dag/op.ts";
import { i1, i32, i64, integer, type ValueType, vector } from "../../../core/dag/value_type.ts";
import { floatFromNumber } from "../../../core/support/float.ts";
import type { Predicates } from "../../../core/target/legality.ts";
import { isStandIn, type PartSource } from "../types/stand_in.ts";
import { isBooleans, times, Vectors } from "./vectors.ts";

/** What arithmetic on single bits comes to. */
// deno-fmt-ignore
const AS_LOGIC: Partial<Record<Op, Op>> = {
  [Op.and]: Op.and, [Op.mul]: Op.and, [Op.umin]: Op.and, [Op.smax]: Op.and,
  [Op.or]: Op.or, [Op.umax]: Op.or, [Op.smin]: Op.or,
  [Op.xor]: Op.xor, [Op.add]: Op.xor, [Op.sub]: Op.xor,
};

/** Stands for a node that is left to the lowering by masks. */
const BY_MASKS = "by masks";

/** `undefined` keeps the node. */
type Outcome = Node | undefined | typeof BY_MASKS;

function isPredicate(value: Node): boolean {
  return isBooleans(value.type) && !isStandIn(value) && !isLeaf(value.op);
}

export class PredicatedVectors extends Vectors {
  get #own(): Predicates {
    return this.own!.predicates!;
  }

  override hasPredicate({ lanes }: ValueType): boolean {
    return lanes > 0 && this.lowering.target.legality.classes.has(vector(lanes, i1));
  }

  override maskOf(booleans: Node, bits = isPredicate(booleans) ? this.usualMask(booleans.type).bits : undefined): Node {
    if (!isPredicate(booleans)) return super.maskOf(booleans, bits);
    return this.b.resize(booleans, vector(booleans.type.lanes, integer(bits!)), Op.sext);
  }

  override disassemble(value: Node, parts: Node[]): void {
    if (isBooleans(value.type) && this.hasPredicate(value.type)) parts.push(this.#predicateOf(value));
    else super.disassemble(value, parts);
  }

  override assemble(type: ValueType, next: PartSource): Node {
    return isBooleans(type) && this.hasPredicate(type) ? next(type, 0) : super.assemble(type, next);
  }

  override lower(node: Node, usual: (node: Node, vectors: Vectors) => Node): Node | undefined {
    const booleans = [node, ...node.operands].filter(({ type }) => isBooleans(type));
    const isHeld = booleans.length > 0 && booleans.every(({ type }) => this.hasPredicate(type));
    const outcome = isHeld ? this.#lowerHeld(node) : BY_MASKS;
    return outcome === BY_MASKS ? usual(node, this) : outcome;
  }

  #lowerHeld(node: Node): Outcome {
    const { b } = this;
    const { op, type, operands, data } = node;
    const [x, y] = operands;
    const { family, isCallLike } = OPS[op];
    const areLegal = [node, ...operands].every((each) => isBooleans(each.type) || this.isLegal(each.type));
    if (family === Family.custom || family === Family.incoming || isCallLike || areLegal && this.#own.takesAll) {
      return areLegal ? this.#onPredicates(node) : BY_MASKS;
    }
    const hasAny = operands.some(isPredicate);
    if (AS_LOGIC[op] !== undefined) {
      return AS_LOGIC[op] !== op ? b.binary(AS_LOGIC[op], x, y) : hasAny ? this.#onPredicates(node) : BY_MASKS;
    }
    const isPreferred = isBooleans(type) && this.#suits(this.usualMask(type));
    switch (op) {
      case Op.setcc:
        return isBooleans(x.type) || !this.#suits(x.type) ? BY_MASKS : this.#compare(node);
      case Op.trunc:
        if (!this.#suits(x.type)) return BY_MASKS;
        return b.node(Op.setcc, type, [b.binary(Op.and, x, 1), b.constant(x.type, 0)], Condition.ne);
      case Op.select:
        if (!isBooleans(type)) {
          return isPredicate(x) || isLeaf(x.op) && this.#suits(type) ? this.#byPieces(node) : BY_MASKS;
        }
        if (!hasAny) return BY_MASKS;
        if (!x.type.lanes) return b.node(op, type, [b.node(Op.splat, type, [x]), y, operands[2]]);
        return b.binary(Op.or, b.binary(Op.and, x, y), b.binary(Op.and, b.binary(Op.xor, x, -1), operands[2]));
      case Op.sext:
        return hasAny ? this.#byPieces(node) : BY_MASKS;
      case Op.sitofp:
      case Op.uitofp: {
        if (!this.pieceType(type).lanes) return BY_MASKS;
        const one = b.constant(type, floatFromNumber(type.element, op === Op.sitofp ? -1 : 1));
        return b.node(Op.select, type, [x, one, b.constant(type, 0)]);
      }
      case Op.fptosi:
      case Op.fptoui:
        return b.resize(b.node(Op.fptosi, vector(type.lanes, i32), [x]), type);
      case Op.load:
        return this.#fromBits(b.load(integer(type.lanes), x, data as Access), type);
      case Op.store:
        return hasAny ? b.store(this.#toBits(x), y, data as Access) : BY_MASKS;
      case Op.bitcast:
        if (type === x.type) return x;
        if (isBooleans(type)) return this.#fromBits(this.cast(x, integer(type.lanes)), type);
        return hasAny ? this.cast(this.#toBits(x), type) : BY_MASKS;
      case Op.splat:
        return isPreferred ? this.#fromBits(b.resize(x, integer(type.lanes), Op.sext), type) : BY_MASKS;
      case Op.insertElement:
        return hasAny || isPreferred && isLeaf(x.op) ? this.#insert(node) : BY_MASKS;
      case Op.extractElement: {
        if (!hasAny) return BY_MASKS;
        const bits = this.#toBits(x);
        return b.resize(b.resize(b.binary(Op.lshr, bits, b.resize(y, bits.type)), i1), type);
      }
      case Op.reduce:
        return hasAny ? this.#reduce(node) : BY_MASKS;
      case Op.shuffle:
        return hasAny || type.lanes < x.type.lanes && this.#suits(vector(type.lanes, i64))
          ? this.#shuffle(node)
          : BY_MASKS;
      default:
        return BY_MASKS;
    }
  }

  #suits(type: ValueType): boolean {
    const piece = this.pieceType(type);
    return this.hasPredicate(piece) && this.#own.suits(piece);
  }

  #fromBits(bits: Node, type: ValueType): Node {
    return this.#own.fromBits(this.b, bits, type);
  }

  #toBits(booleans: Node): Node {
    if (!isLeaf(booleans.op)) return this.#own.toBits(this.b, this.#predicateOf(booleans));
    const lanes = constantLanes(booleans) ?? [];
    return this.b.constant(integer(booleans.type.lanes), lanes.reduceRight((high, lane) => high << 1n | lane & 1n, 0n));
  }

  #predicateOf(booleans: Node): Node {
    const { b } = this;
    const { type } = booleans;
    if (booleans.op === Op.vectorConstant && !this.#own.takesAll) return this.#fromBits(this.#toBits(booleans), type);
    if (!isStandIn(booleans)) return booleans;
    const own = this.maskOf(booleans);
    const mask = this.hasPredicate(this.pieceType(own.type)) ? own : this.maskOf(booleans, this.usualMask(type).bits);
    return this.#joined(this.piecesOf(mask).map((piece) => this.#own.fromMask(b, piece)), type);
  }

  /** The predicate of `type` from those of its pieces. */
  #joined(pieces: readonly Node[], type: ValueType): Node {
    const { b } = this;
    while (pieces.length > 1) {
      const halves = pieces;
      pieces = times(halves.length / 2, (i) => this.#own.join(b, halves[2 * i], halves[2 * i + 1]));
    }
    return this.#own.slice(b, pieces[0], 0, type.lanes);
  }

  #onPredicates({ op, type, operands, attribute, data }: Node): Node | undefined {
    const held = operands.map((each) => isBooleans(each.type) ? this.#predicateOf(each) : each);
    return held.every((each, i) => each === operands[i]) ? undefined : this.b.node(op, type, held, attribute, data);
  }

  #compare({ op, type, operands, attribute }: Node): Outcome {
    if (this.isLegal(operands[0].type)) return undefined;
    const [left, right] = operands.map((each) => this.piecesOf(each));
    const result = vector(left[0].type.lanes, i1);
    return this.#joined(left.map((piece, i) => this.b.node(op, result, [piece, right[i]], attribute)), type);
  }

  /** For a `select` or a `sext`, whose first operand is the booleans. */
  #byPieces(node: Node): Outcome {
    const { b } = this;
    const { op, type, operands: [booleans, ...others] } = node;
    if (this.isLegal(type)) return this.#onPredicates(node);
    const piece = this.pieceType(type);
    if (!this.hasPredicate(piece)) return op === Op.select ? BY_MASKS : b.resize(this.maskOf(booleans), type, op);
    const predicate = this.#predicateOf(booleans);
    const lists = others.map((each) => this.piecesOf(each));
    const pieceAt = (i: number): Node =>
      b.node(op, piece, [this.#own.slice(b, predicate, i * piece.lanes, piece.lanes), ...lists.map((list) => list[i])]);
    return this.fromPieces(type, times(this.pieceCount(type), pieceAt));
  }

  #insert({ type, operands: [booleans, value, index] }: Node): Node {
    const { b } = this;
    const bits = this.#toBits(booleans);
    const known = constantOf(index);
    const place = known === undefined
      ? b.resize(index, bits.type)
      : b.constant(bits.type, known & BigInt(type.lanes - 1));
    const others = b.binary(Op.and, bits, b.binary(Op.xor, b.binary(Op.shl, b.constant(bits.type, 1), place), -1));
    return this.#fromBits(
      b.binary(Op.or, others, b.binary(Op.shl, b.resize(b.resize(value, i1), bits.type), place)),
      type,
    );
  }

  #reduce({ type, operands: [booleans], attribute }: Node): Node {
    const { b } = this;
    const bits = this.#toBits(booleans);
    const fold = AS_LOGIC[attribute as Op];
    if (fold === Op.xor) return b.resize(b.resize(b.node(Op.ctpop, bits.type, [bits]), i1), type);
    const isAll = fold === Op.and;
    return b.resize(
      b.node(Op.setcc, i1, [bits, b.constant(bits.type, isAll ? -1 : 0)], isAll ? Condition.eq : Condition.ne),
      type,
    );
  }

  /** Only a run of lanes, two predicates end to end, or one that is shifted among zeros. */
  #shuffle({ type, operands, data }: Node): Outcome {
    const { b } = this;
    const { lanes } = operands[0].type;
    const indices = (data as readonly number[]).map((index) =>
      index < 0 || operands[Number(index >= lanes)].op === Op.undef ? -1 : index
    );
    const first = indices.findIndex((index) => index >= 0);
    const start = indices[first] - first;
    const isRun = first >= 0 && start >= 0 && indices.every((index, i) => index < 0 || index === start + i);
    const side = Number(start >= lanes);
    if (isRun && indices.every((index) => index < (side + 1) * lanes)) {
      return this.#own.slice(b, this.#predicateOf(operands[side]), start % lanes, type.lanes);
    }
    const shifted = this.#shiftedIntoZeros(operands, indices, type);
    if (shifted) return shifted;
    if (!isRun || start !== 0 || type.lanes !== 2 * lanes) return BY_MASKS;
    return this.#own.join(b, this.#predicateOf(operands[0]), this.#predicateOf(operands[1]));
  }

  /** For a shuffle with zeros in which the other lanes all move equally far. */
  #shiftedIntoZeros(operands: readonly Node[], indices: readonly number[], type: ValueType): Node | undefined {
    const { b } = this;
    const { lanes } = operands[0].type;
    const side = operands.findIndex((each) => constantOf(each) !== 0n);
    const moved = indices.flatMap((index, i) =>
      Math.floor(index / lanes) === side ? [{ i, by: i - index % lanes }] : []
    );
    if (constantOf(operands[1 - side]) !== 0n || moved.length === 0 || moved.some(({ by }) => by !== moved[0].by)) {
      return undefined;
    }
    const { by } = moved[0];
    const bits = b.resize(this.#toBits(operands[side]), integer(Math.max(lanes, type.lanes)));
    const shifted = by === 0 ? bits : b.binary(by > 0 ? Op.shl : Op.lshr, bits, Math.abs(by));
    const kept = b.binary(Op.and, shifted, moved.reduce((ones, { i }) => ones | 1n << BigInt(i), 0n));
    return this.#fromBits(b.resize(kept, integer(type.lanes)), type);
  }
}
