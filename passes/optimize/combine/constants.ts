/**
 * Constant folding, and what else follows from an operand being a constant.
 *
 * @module
 */

import { swapCondition } from "../../../core/dag/condition.ts";
import { constantLanes, constantOf, type Node } from "../../../core/dag/dag.ts";
import { evaluateScalar } from "../../../core/dag/evaluate.ts";
import { Op, OPS } from "../../../core/dag/op.ts";
import { totalBits, type ValueType } from "../../../core/dag/value_type.ts";
import type { LinkSymbol } from "../../../core/object/symbol.ts";
import { exactReciprocal, floatFromInteger } from "../../../core/support/float.ts";
import type { Context, Transform } from "./context.ts";

/** Every object format's relocations carry an offset of this size. */
const SYMBOL_OFFSET_LIMIT = 1 << 20;

export const CONSTANT_TRANSFORMS: readonly Transform[] = [
  { ops: [Op.add], apply: offsetSymbol },
  { ops: [Op.bitcast], apply: foldBitcast },
];

export const FLOAT_CONSTANT_TRANSFORMS: readonly Transform[] = [
  { ops: [Op.fdiv], apply: multiplyByReciprocal },
  // Legalization makes such a product of `canonicalize`, and that one must stay.
  { ops: [Op.fmul], apply: skipFactorOfOne, stage: "early" },
  { ops: [Op.fmul], apply: doubleByAdding },
];

export function isConstant(node: Node): boolean {
  return node.op === Op.constant || node.op === Op.vectorConstant;
}

/** A scalar or vector constant, if one may be made. */
export function constantFrom(lanes: readonly bigint[], type: ValueType, context: Context): Node | undefined {
  const isSplat = lanes.every((lane) => BigInt.asUintN(type.bits, lane - lanes[0]) === 0n);
  return context.allows(isSplat ? Op.constant : Op.vectorConstant, type)
    ? context.b.vectorConstant(type, lanes)
    : undefined;
}

/** Computes a node whose operands are all constants, or moves a constant first operand to the right. */
export function foldOrReorder(node: Node, context: Context): Node | undefined {
  const { op, type, operands } = node;
  if (OPS[op].foldsUpTo > 0) return operands.every(isConstant) ? foldCustom(node, context) : undefined;
  if (!isConstant(operands[0]) || !OPS[op].isLanewise || op === Op.bitcast) return undefined;
  if (operands.every(isConstant)) return fold(node, context);
  if (op !== Op.setcc && !OPS[op].commutative) return undefined;
  const attribute = op === Op.setcc ? swapCondition(node.attribute) : node.attribute;
  if (op === Op.setcc && !context.allows(op, type, operands[0].type, attribute)) return undefined;
  return context.b.node(op, type, [operands[1], operands[0]], attribute, undefined, node.flags);
}

function fold({ op, type, operands, attribute }: Node, context: Context): Node | undefined {
  const inputs = operands.map((operand) => constantLanes(operand)!);
  const lanes: bigint[] = [];
  for (let i = 0; i < (type.lanes || 1); i++) {
    // A select's scalar condition serves every lane.
    const lane = evaluateScalar(op, type, operands[0].type, attribute, inputs.map((input) => input[i] ?? input[0]));
    // One lane of poison does not spoil the others.
    if (lane === undefined && (!type.lanes || OPS[op].mayTrap)) return undefined;
    lanes.push(lane ?? 0n);
  }
  return constantFrom(lanes, type, context);
}

function foldCustom({ op, type, operands, attribute }: Node, context: Context): Node | undefined {
  if (Math.max(totalBits(type), totalBits(operands[0].type)) > OPS[op].foldsUpTo) return undefined;
  const inputs = operands.map((operand) => packed(constantLanes(operand)!, operand.type.bits));
  const bits = OPS[op].evaluate!(inputs, type.bits, attribute);
  return constantFrom(Array.from({ length: type.lanes }, (_, i) => bits >> BigInt(i * type.bits)), type, context);
}

/** The first lane is the lowest. */
function packed(lanes: readonly bigint[], bits: number): bigint {
  return lanes.reduceRight((high, lane) => high << BigInt(bits) | BigInt.asUintN(bits, lane), 0n);
}

function foldBitcast({ type, operands: [value] }: Node, context: Context): Node | undefined {
  if (value.type === type) return value;
  if (value.op === Op.bitcast) {
    const source = value.operands[0];
    if (source.type === type) return source;
    return context.allows(Op.bitcast, type, source.type) ? context.b.node(Op.bitcast, type, [source]) : undefined;
  }
  const lanes = constantLanes(value);
  if (lanes === undefined) return undefined;
  const fromLowest = (list: bigint[]): bigint[] => context.lowering.layout.littleEndian ? list : list.reverse();
  const bits = packed(fromLowest(lanes), value.type.bits);
  const pieces = Array.from({ length: type.lanes || 1 }, (_, i) => bits >> BigInt(i * type.bits));
  return constantFrom(fromLowest(pieces), type, context);
}

function offsetSymbol({ type, operands }: Node, context: Context): Node | undefined {
  const base = operands[0];
  const step = operands[1];
  if (base.op !== Op.symbol || step.op !== Op.constant || (base.data as LinkSymbol).threadLocal) return undefined;
  const offset = base.attribute + Number(step.data);
  if (Math.abs(offset) >= SYMBOL_OFFSET_LIMIT || !context.allows(Op.symbol, type, undefined, offset)) return undefined;
  return context.b.leaf(Op.symbol, type, offset, base.data);
}

function multiplyByReciprocal({ type, operands, flags }: Node, context: Context): Node | undefined {
  const divisor = constantOf(operands[1]);
  const reciprocal = divisor === undefined ? undefined : exactReciprocal(type, divisor);
  if (reciprocal === undefined || !context.allows(Op.fmul, type, type)) return undefined;
  return context.b.binary(Op.fmul, operands[0], reciprocal, flags);
}

function skipFactorOfOne({ type, operands }: Node): Node | undefined {
  const factor = constantOf(operands[1]);
  return factor !== undefined && factor === floatFromInteger(type, 1n) ? operands[0] : undefined;
}

function doubleByAdding({ type, operands, flags }: Node, context: Context): Node | undefined {
  const value = operands[0];
  const factor = constantOf(operands[1]);
  if (factor === undefined) return undefined;
  const doubles = factor === floatFromInteger(type, 2n) && context.allows(Op.fadd, type, type);
  return doubles ? context.b.binary(Op.fadd, value, value, flags) : undefined;
}
