/**
 * What expansions are written with: a builder, questions about the target, and booleans that work
 * both before and after types are legal.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { i1, integer, type ValueType } from "../../../core/dag/value_type.ts";
import { lowMask } from "../../../core/support/bits.ts";
import type { Legality } from "../../../core/target/legality.ts";
import { callRuntime } from "../../../core/target/runtime_call.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { actionFor, legalIntegers } from "../actions.ts";

/** Gives the node's value in other terms, or `undefined` if it knows no way. */
export type Expansion = (node: Node, x: Expander) => Node | undefined;

type NodeOrConstant = Node | number | bigint;

/** Stands for `booleanFor` before types are legal. */
export function booleanOfAnyType(): ValueType {
  return i1;
}

export class Expander {
  readonly legality: Legality;
  /** Types have been legalized, so an expansion must make no illegal one. */
  readonly typesAreLegal: boolean;

  constructor(
    readonly b: DagBuilder,
    readonly lowering: Lowering,
    readonly booleanFor: (operandType: ValueType) => ValueType,
  ) {
    this.legality = lowering.target.legality;
    this.typesAreLegal = booleanFor !== booleanOfAnyType;
  }

  /** Whether one instruction does it. Such a node is never expanded, so any expansion may use it. */
  isLegal(op: Op, type: ValueType, from: ValueType = type, attribute = 0): boolean {
    return actionFor(this.legality, op, type, from, attribute) === "legal";
  }

  /** Whether the target has some way of its own. It may still decline, so only ask this of simpler operations. */
  has(op: Op, type: ValueType, from: ValueType = type, attribute = 0): boolean {
    return actionFor(this.legality, op, type, from, attribute) !== "expand";
  }

  mayUse(type: ValueType): boolean {
    return !this.typesAreLegal || this.legality.classes.has(type);
  }

  /** The narrowest scalar that can carry an integer of so many bits. */
  carrier(bits: number): ValueType {
    return this.typesAreLegal && legalIntegers(this.legality).find((type) => type.bits >= bits) || integer(bits);
  }

  unary(op: Op, value: Node, attribute = 0): Node {
    return this.b.node(op, value.type, [value], attribute);
  }

  convert(op: Op, value: Node, type: ValueType): Node {
    return this.b.node(op, type, [value]);
  }

  bitcast(value: Node, type: ValueType): Node {
    return value.type === type ? value : this.convert(Op.bitcast, value, type);
  }

  shift(op: Op, value: Node, count: number): Node {
    return count === 0 ? value : this.b.binary(op, value, count);
  }

  not(value: Node): Node {
    return this.b.binary(Op.xor, value, -1);
  }

  negate(value: Node): Node {
    return this.b.binary(Op.sub, this.b.constant(value.type, 0), value);
  }

  /** All ones if the value is negative, else zero. */
  signMask(value: Node): Node {
    return this.shift(Op.ashr, value, value.type.bits - 1);
  }

  zeroExtendFrom(value: Node, bits: number): Node {
    return bits >= value.type.bits ? value : this.b.binary(Op.and, value, lowMask(bits));
  }

  signExtendFrom(value: Node, bits: number): Node {
    return bits >= value.type.bits ? value : this.unary(Op.sextInReg, value, bits);
  }

  compare(condition: Condition, left: Node, right: NodeOrConstant): Node {
    return this.b.node(Op.setcc, this.booleanFor(left.type), [left, this.#operand(right, left.type)], condition);
  }

  isNegative(value: Node): Node {
    return this.compare(Condition.slt, value, 0);
  }

  invert(boolean: Node): Node {
    return this.b.binary(Op.xor, boolean, boolean.type.lanes ? -1 : 1);
  }

  /** The same boolean in another type. */
  asBoolean(boolean: Node, type: ValueType): Node {
    return this.b.resize(boolean, type, type.lanes ? Op.sext : Op.zext);
  }

  /** All ones where the boolean holds, else zero. */
  maskOf(boolean: Node, type: ValueType): Node {
    return type.lanes ? this.asBoolean(boolean, type) : this.negate(this.asBoolean(boolean, type));
  }

  /** One of `yes` and `no` is a node. */
  choose(boolean: Node, yes: NodeOrConstant, no: NodeOrConstant): Node {
    const { type } = typeof yes === "object" ? yes : no as Node;
    const condition = boolean.type.lanes ? this.asBoolean(boolean, this.booleanFor(type)) : boolean;
    return this.b.node(Op.select, type, [condition, this.#operand(yes, type), this.#operand(no, type)]);
  }

  call(name: string, operands: readonly Node[], type: ValueType): Node {
    return callRuntime(this.b, this.lowering, name, operands, [type])[0];
  }

  #operand(value: NodeOrConstant, type: ValueType): Node {
    return typeof value === "object" ? value : this.b.constant(type, value);
  }
}

export function signBit(bits: number): bigint {
  return 1n << BigInt(bits - 1);
}
