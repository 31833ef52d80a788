/**
 * Double-double arithmetic, as in IBM's `long double`: a number is the sum of two doubles. The _high_ one is the sum
 * rounded to nearest, and comes first in memory. The _low_ one is what that rounding lost.
 *
 * This is no IEEE format: it has two signs, and libgcc's arithmetic on it does not round correctly. So no rule and no
 * constant folder may see an operation on it. Each is replaced as it is built, by operations on doubles or by a call.
 *
 * Ensures: a `ppcf128` is only moved, chosen and cast, which type legalization does to its bits.
 *
 * @module
 */

import type { DagBuilder, Simplifier } from "../../../core/dag/builder.ts";
import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op, OPS } from "../../../core/dag/op.ts";
import { f64, i128, i64, ppcf128, type ValueType } from "../../../core/dag/value_type.ts";
import { lowMask } from "../../../core/support/bits.ts";
import { floatFromInteger, signMask } from "../../../core/support/float.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { callRuntime } from "../../../core/target/runtime_call.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { libcallName } from "../../legalize/libcalls.ts";
import { floatHalves, fromFloatHalves } from "../calls/parts.ts";
import { compare, select } from "./operations.ts";

const MOVES: readonly Op[] = [Op.select, Op.freeze, Op.bitcast];

const HELPERS: Readonly<Partial<Record<Op, string>>> = {
  [Op.fadd]: "__gcc_qadd",
  [Op.fsub]: "__gcc_qsub",
  [Op.fmul]: "__gcc_qmul",
  [Op.fdiv]: "__gcc_qdiv",
};

/** A double holds every integer of so many bits. */
const EXACT_BITS = 53;

function computesOnDoubleDoubles({ op, type, operands }: Node): boolean {
  const computes = op === Op.reduce || OPS[op].isLanewise && !MOVES.includes(op);
  return computes && (type.element === ppcf128 || operands[0].type.element === ppcf128);
}

/** Replaces what computes on double-doubles, and leaves all else to `others`. */
export function replacingDoubleDoubles(others: Simplifier | undefined, lowering: Lowering): Simplifier {
  return (node, b) => {
    if (!computesOnDoubleDoubles(node)) return others?.(node, b);
    const { name, legality } = lowering.target;
    if (legality.longDouble !== ppcf128) refuse(`Cannot compute with ppc_fp128 on ${name}`, b.position);
    const pairs = new Pairs(b, lowering);
    return node.operands[0].type.lanes ? pairs.byLanes(node) : pairs.compute(node);
  };
}

class Pairs {
  constructor(private readonly b: DagBuilder, private readonly lowering: Lowering) {}

  #halves(value: Node): Node[] {
    return floatHalves(this.b, value, f64, this.lowering);
  }

  #join(halves: readonly Node[]): Node {
    return fromFloatHalves(this.b, halves, ppcf128, this.lowering);
  }

  #fromDouble(value: Node): Node {
    return this.#join([value, this.b.constant(f64, 0)]);
  }

  byLanes({ op, type, operands, attribute }: Node): Node {
    const { b, lowering } = this;
    const lanes = Array.from(
      { length: operands[0].type.lanes },
      (_, lane) =>
        operands.map((whole) =>
          b.node(Op.extractElement, whole.type.element, [whole, b.constant(lowering.pointer, lane)])
        ),
    );
    if (op === Op.reduce) return lanes.flat().reduce((left, right) => b.binary(attribute, left, right));
    return b.node(Op.buildVector, type, lanes.map((scalars) => b.node(op, type.element, scalars, attribute)));
  }

  compute({ op, type, operands, attribute }: Node): Node {
    const { b } = this;
    const [x, y] = operands;
    switch (op) {
      case Op.fneg:
        return this.#join(this.#halves(x).map((half) => b.node(Op.fneg, f64, [half])));
      case Op.fabs:
        return this.#copySign(x, b.constant(f64, 0));
      case Op.copysign:
        return this.#copySign(x, this.#halves(y)[0]);
      case Op.canonicalize:
        return this.#call(Op.fmul, type, [x, this.#fromDouble(b.constant(f64, floatFromInteger(f64, 1n)))]);
      case Op.minimum:
      case Op.maximum:
        return this.#extremum(op, x, y);
      case Op.setcc:
        return this.#compare(attribute, x, y);
      case Op.fpext:
        if (x.type.bits > f64.bits) refuse(`Cannot convert ${x.type.name} to ppc_fp128: not supported`, b.position);
        return this.#fromDouble(b.resize(x, f64, Op.fpext));
      case Op.fptrunc:
        if (type.bits > f64.bits) refuse(`Cannot convert ppc_fp128 to ${type.name}: not supported`, b.position);
        return type === f64 ? this.#halves(x)[0] : b.node(op, type, [this.#roundToOdd(x)]);
      case Op.sitofp:
      case Op.uitofp:
        if (x.type.bits <= EXACT_BITS) return this.#fromDouble(b.node(op, f64, [x]));
        return this.#call(op, type, [b.resize(x, this.#helperWidth(x.type), op === Op.sitofp ? Op.sext : Op.zext)]);
      case Op.fptosi:
      case Op.fptoui:
        return b.resize(this.#call(op, this.#helperWidth(type), [x]), type);
      case Op.fptosiSat:
      case Op.fptouiSat:
        return this.#saturate(op === Op.fptosiSat, x, type);
      default:
        return this.#call(op, type, operands);
    }
  }

  #call(op: Op, type: ValueType, operands: readonly Node[]): Node {
    const { b, lowering } = this;
    const name = HELPERS[op] ?? libcallName(op, type, operands[0].type, lowering)!;
    return callRuntime(b, lowering, name, operands, [type])[0];
  }

  #helperWidth({ bits, name }: ValueType): ValueType {
    if (bits > i128.bits) refuse(`Cannot convert between ${name} and ppc_fp128: not supported`, this.b.position);
    return bits > i64.bits ? i128 : i64;
  }

  /** Both halves change their signs, or neither does. */
  #copySign(value: Node, signed: Node): Node {
    const { b } = this;
    const words = this.#halves(value).map((half) => b.reinterpret(half, i64));
    const change = b.binary(Op.and, b.binary(Op.xor, words[0], b.reinterpret(signed, i64)), signMask(f64));
    return this.#join(words.map((word) => b.reinterpret(b.binary(Op.xor, word, change), f64)));
  }

  /** The low halves decide only where the high ones are equal. */
  #compare(condition: Condition, left: Node, right: Node): Node {
    const { b } = this;
    const [leftHigh, leftLow] = this.#halves(left);
    const [rightHigh, rightLow] = this.#halves(right);
    const byHigh = compare(b, condition, leftHigh, rightHigh);
    if (condition === Condition.ford || condition === Condition.funo) return byHigh;
    return select(b, compare(b, Condition.foeq, leftHigh, rightHigh), compare(b, condition, leftLow, rightLow), byHigh);
  }

  /** The high halves settle NaNs and the signs of zeros. */
  #extremum(op: Op.minimum | Op.maximum, left: Node, right: Node): Node {
    const { b } = this;
    const [leftHigh, leftLow] = this.#halves(left);
    const [rightHigh, rightLow] = this.#halves(right);
    const keepsLeft = this.#compare(op === Op.minimum ? Condition.folt : Condition.fogt, left, right);
    return this.#join([b.binary(op, leftHigh, rightHigh), select(b, keepsLeft, leftLow, rightLow)]);
  }

  /** A double that is odd unless it is exact. Rounding that once more is as good as rounding just once. */
  #roundToOdd(value: Node): Node {
    const { b } = this;
    const [high, low] = this.#halves(value);
    const bits = b.reinterpret(high, i64);
    const inward = b.binary(Op.ashr, b.binary(Op.xor, bits, b.reinterpret(low, i64)), 63);
    const odd = b.reinterpret(b.binary(Op.or, b.binary(Op.add, bits, inward), 1), f64);
    return select(b, compare(b, Condition.fone, low, 0), odd, high);
  }

  #saturate(isSigned: boolean, value: Node, type: ValueType): Node {
    const { b } = this;
    const magnitudeBits = isSigned ? type.bits - 1 : type.bits;
    const limit = 1n << BigInt(magnitudeBits);
    const least = isSigned ? -limit : 0n;
    const holds = (condition: Condition, bound: bigint): Node =>
      this.#compare(condition, value, this.#fromDouble(b.constant(f64, floatFromInteger(f64, bound))));
    const inRange = b.node(isSigned ? Op.fptosi : Op.fptoui, type, [value]);
    const capped = select(b, holds(Condition.foge, limit), b.constant(type, lowMask(magnitudeBits)), inRange);
    const clamped = select(b, holds(Condition.fole, least), b.constant(type, least), capped);
    return select(b, holds(Condition.funo, 0n), b.constant(type, 0), clamped);
  }
}
