/**
 * Keeps vectors of halves and bfloats in vector registers, on a machine that can convert them but may have no arithmetic
 * on them. It runs before vectors are split, and so takes any length.
 *
 * Such a vector is held as the integers with its bits. Arithmetic widens them, and rounds its result back: a `float` has
 * more than twice their precision, so rounding twice does no harm. Where the machine has registers for the type, only
 * the conversions that change the width of lanes are rewritten.
 *
 * @module
 */

import type { DagBuilder } from "../../core/dag/builder.ts";
import { Condition } from "../../core/dag/condition.ts";
import { constantLanes, type Dag, type Node } from "../../core/dag/dag.ts";
import { Op, OPS } from "../../core/dag/op.ts";
import { SnapshotBuilder } from "../../core/dag/snapshot_builder.ts";
import { asInteger, bf16, f32, f64, i1, i32, type ValueType, withElement } from "../../core/dag/value_type.ts";
import { convertFloat } from "../../core/support/float.ts";
import { refuse } from "../../core/support/refusal.ts";
import type { Lowering } from "../../core/target/target.ts";
import {
  isStandIn,
  type PartSource,
  rebuildAll,
  type Representation,
  standIn,
} from "../../passes/legalize/types/stand_in.ts";
import { isShortVector } from "../../passes/legalize/vectors/vectors.ts";
import { listOf, window } from "./pieces.ts";

/** A machine's conversions, of vectors of any length. */
export interface ShortConversions {
  /** Gives the `float`s that equal the halves with these bits. */
  readonly widenHalves: (b: DagBuilder, bits: Node) => Node;
  /** Gives the bits of the nearest to each `float`. For bfloats it may give `undefined`, to have it done on integers. */
  readonly narrow: (b: DagBuilder, floats: Node, element: ValueType, lowering: Lowering) => Node | undefined;
  /** Gives `double`s as `float`s that are odd unless they are exact, which can be rounded once more without harm. */
  readonly roundToOdd: (b: DagBuilder, doubles: Node) => Node;
}

const SIGN = 0x8000n;
const FLOAT_PRECISION = 24;
const QUIET = 1 << 22;

class ShortVectors implements Representation {
  readonly b: SnapshotBuilder;
  /** The lanes of the legal vectors. */
  readonly #elements: ReadonlySet<ValueType>;

  constructor(dag: Dag, private readonly lowering: Lowering, private readonly conversions: ShortConversions) {
    this.b = new SnapshotBuilder(dag.flow, this.#lower.bind(this), dag);
    this.#elements = new Set(
      [...lowering.target.legality.classes.keys()].filter(isShortVector).map((type) => type.element),
    );
  }

  isLegal(type: ValueType): boolean {
    return !isShortVector(type) || this.#elements.has(type.element);
  }

  disassemble(value: Node, parts: Node[]): void {
    parts.push(this.isLegal(value.type) ? value : this.#bitsOf(value));
  }

  assemble(type: ValueType, next: PartSource): Node {
    return standIn(type, [next(asInteger(type), 0)]);
  }

  #bitsOf(value: Node): Node {
    const { b } = this;
    const type = asInteger(value.type);
    if (isStandIn(value)) return value.operands[0];
    const isLeaf = value.op === Op.constant || value.op === Op.vectorConstant || value.op === Op.undef;
    return isLeaf ? b.leaf(value.op, type, 0, value.data) : b.reinterpret(value, type);
  }

  #fromBits(type: ValueType, bits: Node): Node {
    return this.isLegal(type) ? this.b.reinterpret(bits, type) : standIn(type, [bits]);
  }

  #lower(node: Node): Node | undefined {
    const { op, type, operands } = node;
    const types = [type, ...operands.map((operand) => operand.type)];
    if (!types.some(isShortVector)) return undefined;
    if (types.every((each) => this.isLegal(each))) return this.#changesWidth(node) ? this.#compute(node) : undefined;
    if (op === Op.reduce) return this.#reduce(node);
    return this.#onBits(node) ?? this.#compute(node);
  }

  /** Integers that are narrower than the floats are left to the vector legalizer. */
  #changesWidth({ op, type, operands }: Node): boolean {
    return OPS[op].isLanewise && op !== Op.bitcast && op !== Op.select &&
      Math.max(type.bits, operands[0].type.bits) > 16;
  }

  #onBits({ op, type, operands, attribute, data }: Node): Node | undefined {
    const { b } = this;
    const isShort = ({ kind, bits }: ValueType): boolean => kind === "float" && bits === 16;
    const bits = (): Node[] => operands.map((each) => isShort(each.type) ? this.#bitsOf(each) : each);
    const held = isShort(type) ? asInteger(type) : type;
    const done = (result: Node): Node => isShort(type) ? this.#fromBits(type, result) : result;
    // deno-fmt-ignore
    switch (op) {
      case Op.load: case Op.store: case Op.select: case Op.shuffle:
      case Op.buildVector: case Op.splat: case Op.insertElement: case Op.extractElement:
        return done(b.node(op, held, bits(), attribute, data));
      case Op.bitcast:
        return done(b.reinterpret(bits()[0], held));
      case Op.fneg:
        return done(b.binary(Op.xor, bits()[0], SIGN));
      case Op.fabs:
        return done(b.binary(Op.and, bits()[0], SIGN - 1n));
      case Op.copysign: {
        const [magnitude, sign] = bits();
        return done(b.binary(Op.or, b.binary(Op.and, magnitude, SIGN - 1n), b.binary(Op.and, sign, SIGN)));
      }
      default:
        return undefined;
    }
  }

  #compute(node: Node): Node {
    const { b } = this;
    const { op, type, operands, attribute } = node;
    const from = operands[0].type;
    if (!OPS[op].isLanewise) refuse(`Cannot compile ${OPS[op].name} on vectors of 16-bit floats`, node.position);
    if (op === Op.fpext) return this.#widen(operands[0], type.element);
    if (op === Op.fptrunc) return from.bits > 64 ? this.#unroll(node) : this.#narrow(operands[0], type);
    // An integer that a `float` would round is too large for a half, but not for a bfloat.
    if (type.element === bf16 && from.kind === "integer" && from.bits > FLOAT_PRECISION) return this.#unroll(node);
    const wide = op === Op.fma || from.bits === 64 ? f64 : f32;
    const widened = operands.map((each) => isShortVector(each.type) ? this.#widen(each, wide) : each);
    if (!isShortVector(type)) return b.node(op, type, widened, attribute);
    return this.#narrow(b.node(op, withElement(type, wide), widened, attribute), type);
  }

  #widen(value: Node, element: ValueType): Node {
    const { b } = this;
    const type = withElement(value.type, f32);
    const bits = this.#bitsOf(value);
    const constants = constantLanes(bits)?.map((lane) => convertFloat(value.type.element, f32, lane));
    const floats = constants
      ? b.vectorConstant(type, constants)
      : value.type.element === bf16
      ? b.reinterpret(b.binary(Op.shl, b.resize(bits, asInteger(type)), 16), type)
      : this.conversions.widenHalves(b, bits);
    return b.resize(floats, withElement(type, element), Op.fpext);
  }

  #narrow(value: Node, type: ValueType): Node {
    const { b, conversions } = this;
    const floats = value.type.element === f64 ? conversions.roundToOdd(b, value) : value;
    return this.#fromBits(
      type,
      conversions.narrow(b, floats, type.element, this.lowering) ?? this.#toBfloats(floats, type),
    );
  }

  /** Adds just under half of the last place that is kept, and one more if that place is odd. */
  #toBfloats(floats: Node, type: ValueType): Node {
    const { b } = this;
    const bits = b.reinterpret(floats, withElement(type, i32));
    const odd = b.binary(Op.and, b.binary(Op.lshr, bits, 16), 1);
    const rounded = b.binary(Op.add, b.binary(Op.add, bits, 0x7fff), odd);
    const isNumber = b.node(Op.setcc, withElement(type, i1), [floats, floats], Condition.foeq);
    const chosen = b.node(Op.select, bits.type, [isNumber, rounded, b.binary(Op.or, bits, QUIET)]);
    return b.resize(b.binary(Op.lshr, chosen, 16), asInteger(type));
  }

  #laneOf(value: Node, index: number): Node {
    return this.b.node(Op.extractElement, value.type.element, [value, this.b.constant(this.lowering.pointer, index)]);
  }

  #unroll({ op, type, operands: [value] }: Node): Node {
    const { b } = this;
    return b.node(Op.buildVector, type, listOf(type.lanes, (i) => b.node(op, type.element, [this.#laneOf(value, i)])));
  }

  /** A sum or a product rounds at each step. An extreme is one of the lanes, so it needs no rounding. */
  #reduce({ op, type, operands: [value], attribute: fold }: Node): Node {
    const { b } = this;
    const { lanes } = value.type;
    if (fold !== Op.fadd && fold !== Op.fmul) {
      return b.node(Op.fptrunc, type, [b.node(op, f32, [this.#widen(value, f32)], fold)]);
    }
    const half = lanes >> 1;
    const paired = half === 1
      ? b.binary(fold, this.#laneOf(value, 0), this.#laneOf(value, 1))
      : b.node(op, type, [b.binary(fold, window(b, value, 0, half), window(b, value, half, half))], fold);
    return lanes % 2 === 0 ? paired : b.binary(fold, paired, this.#laneOf(value, lanes - 1));
  }
}

export function lowerShortVectors(dag: Dag, lowering: Lowering, conversions: ShortConversions): Dag {
  const vectors = new ShortVectors(dag, lowering, conversions);
  return rebuildAll(dag, vectors.b, vectors);
}
