/**
 * Makes operations on scalable vectors: asks the target for each, and remembers what each node was made for, so that
 * later operations can fuse with it. A node that all its users have fused is dead, and leaves with the next sweep.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import type { Flags } from "../../../core/dag/flags.ts";
import { isLeaf, Op, OPS } from "../../../core/dag/op.ts";
import { scalable, type ValueType } from "../../../core/dag/value_type.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type {
  Parts,
  ScalableBuilder,
  ScalableOperation,
  ScalableVectors,
  Verb,
} from "../../../core/target/scalable.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { expand } from "./expand.ts";
import { isLegal, partOf, times, wholeOf } from "./parts.ts";
import { simplify } from "./simplify.ts";

/** A multiple of `vscale` stays within this, so that it fits an attribute. */
const MOST_FACTOR = 1 << 30;

export class Builder implements ScalableBuilder {
  readonly target: ScalableVectors;
  readonly #meanings = new Map<Node, ScalableOperation>();
  readonly #uses = new Map<Node, number>();

  constructor(readonly b: DagBuilder, readonly lowering: Lowering) {
    this.target = lowering.target.scalable!;
  }

  /** What the target makes of the operation, if it does not decline. */
  attempt(verb: Verb, type: ValueType, operands: readonly Node[], attribute = 0, flags: Flags = 0): Node | undefined {
    const operation = { verb, type, operands, attribute, flags };
    return this.#noted(this.target.lower(this, operation), operation);
  }

  make(verb: Verb, type: ValueType, operands: readonly Node[], attribute = 0, flags: Flags = 0): Node {
    const operation = { verb, type, operands, attribute, flags };
    if (type.kind === "scalable" && !isLegal(type, this.lowering)) this.#refuse(operation);
    const node = simplify(this, operation) ?? this.target.lower(this, operation) ?? expand(this, operation);
    return this.#noted(node, operation) ?? this.#refuse(operation);
  }

  /** An operand that is younger than the node may not be available wherever the node is. */
  #noted(node: Node | undefined, operation: ScalableOperation): Node | undefined {
    const isOlder = (operand: Node): boolean => isLeaf(operand.op) || operand.id < node!.id;
    if (node && !this.#meanings.has(node) && operation.operands.every(isOlder)) this.#meanings.set(node, operation);
    return node;
  }

  #refuse({ verb, type, operands, attribute }: ScalableOperation): never {
    const name = verb === Op.reduce
      ? `a reduction by ${OPS[attribute].name}`
      : typeof verb === "string"
      ? verb
      : OPS[verb].name;
    const types = new Set([type, ...operands.map((each) => each.type)].filter(({ kind }) => kind === "scalable"));
    const list = [...types].map((each) => each.name).join(" and ");
    refuse(`Cannot compile ${name} on the scalable vector ${list}: not supported`, this.b.position);
  }

  partOf(whole: ValueType): ValueType {
    return partOf(whole, this.lowering, this.b.position);
  }

  /** The same lanes, in parts of another power of two. */
  recut(parts: Parts, lanes: number): Parts {
    const { leastLanes, element } = parts[0].type;
    if (leastLanes === lanes) return parts;
    const type = scalable(leastLanes > lanes ? leastLanes / 2 : leastLanes * 2, element);
    const closer = leastLanes > lanes
      ? parts.flatMap((part) => [this.make("half", type, [part], 0), this.make("half", type, [part], 1)])
      : times(parts.length / 2, (i) => this.make("concat", type, [parts[2 * i], parts[2 * i + 1]]));
    return this.recut(closer, lanes);
  }

  /** The same lanes, cut as every vector of their type is. */
  join(pieces: Parts): Parts {
    return this.recut(pieces, this.partOf(wholeOf(pieces)).leastLanes);
  }

  lanewise(op: Op, element: ValueType, operands: readonly Parts[], attribute = 0, flags: Flags = 0): Parts {
    const total = wholeOf(operands[0]).leastLanes;
    const own = this.partOf(scalable(total, element)).leastLanes;
    const lanes = Math.min(own, ...operands.map(([first]) => first.type.leastLanes));
    const pieces = operands.map((operand) => this.recut(operand, lanes));
    const type = scalable(lanes, element);
    return this.recut(
      times(total / lanes, (i) => this.make(op, type, pieces.map((each) => each[i]), attribute, flags)),
      own,
    );
  }

  /** Truncates integers, widens them with `extension`, or leaves them. */
  resize(parts: Parts, element: ValueType, extension: Op = Op.zext): Parts {
    const { bits } = parts[0].type.element;
    return bits === element.bits ? parts : this.lanewise(bits > element.bits ? Op.trunc : extension, element, [parts]);
  }

  splat(whole: ValueType, scalar: Node): Parts {
    const type = this.partOf(whole);
    const part = this.make(Op.splat, type, [scalar]);
    return times(whole.leastLanes / type.leastLanes, () => part);
  }

  /** A vector like `shape`, with these bits in every lane. */
  filled(shape: Parts, bits: number | bigint): Parts {
    return shape.map(({ type }) => this.constant(type, bits));
  }

  constant(type: ValueType, bits: number | bigint): Node {
    return this.make(Op.splat, type, [this.b.constant(type.element, bits)]);
  }

  /** A constant as wide as a pointer. */
  index(value: number): Node {
    return this.b.constant(this.lowering.pointer, value);
  }

  scaled(factor: number): Node {
    if (factor === 0) return this.index(0);
    if (Math.abs(factor) > MOST_FACTOR) return this.b.binary(Op.mul, this.scaled(1), factor);
    return this.make("vscale", this.lowering.pointer, [], factor);
  }

  /** The address that is `vscale` times so many bytes further on. */
  advance(address: Node, bytes: number): Node {
    const known = address.op === Op.add ? this.factorOf(address.operands[1]) : undefined;
    if (known !== undefined) return this.advance(address.operands[0], known + bytes);
    return bytes === 0 ? address : this.b.binary(Op.add, address, this.scaled(bytes));
  }

  /** The address of a new frame slot, of `vscale` times so many bytes. */
  temporary(bytes: number): Node {
    const { pointer, target: { abi: { stackAlign } } } = this.lowering;
    const size = Math.ceil(bytes / stackAlign) * stackAlign;
    return this.b.newSlot(pointer, { kind: "local", size, align: stackAlign, offset: 0, isScaled: true });
  }

  factorOf(node: Node): number | undefined {
    const meaning = this.#meanings.get(node);
    if (meaning?.verb === "vscale") return meaning.attribute;
    const by = node.op === Op.shl || node.op === Op.mul ? constantOf(node.operands[1]) : undefined;
    const inner = by === undefined ? undefined : this.factorOf(node.operands[0]);
    if (inner === undefined || node.op === Op.shl && by! < 0n) return undefined;
    const factor = inner * (node.op === Op.shl ? 2 ** Number(by) : Number(by));
    return Math.abs(factor) <= MOST_FACTOR ? factor : undefined;
  }

  meaningOf(node: Node): ScalableOperation | undefined {
    return this.#meanings.get(node);
  }

  /** The scalar in every lane, if the node is a splat. */
  scalarOf(node: Node): Node | undefined {
    const meaning = this.#meanings.get(node);
    return meaning?.verb === Op.splat ? meaning.operands[0] : undefined;
  }

  constantOf(node: Node): bigint | undefined {
    const scalar = this.scalarOf(node);
    return scalar && constantOf(scalar);
  }

  addUses(node: Node, count: number): void {
    this.#uses.set(node, (this.#uses.get(node) ?? 0) + count);
  }

  isUsedOnce(node: Node): boolean {
    return (this.#uses.get(node) ?? 1) <= 1;
  }
}
