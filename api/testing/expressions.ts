/**
 * Random expressions over one lane, and their values with poison, for testing rewrites.
 *
 * @module
 */

import type { DagBuilder, Simplifier } from "../../core/dag/builder.ts";
import type { Node } from "../../core/dag/dag.ts";
import { evaluateScalar, trueValue } from "../../core/dag/evaluate.ts";
import { Flag } from "../../core/dag/flags.ts";
import { Op, OPS } from "../../core/dag/op.ts";
import { SnapshotBuilder } from "../../core/dag/snapshot_builder.ts";
import { i1, integer, type ValueType } from "../../core/dag/value_type.ts";
import { fitsSigned, lowMask } from "../../core/support/bits.ts";
import { analyzeControlFlow } from "../../core/support/control_flow.ts";
import type { Dice } from "./dice.ts";

/** A builder with its only block open. */
export function openBuilder(simplify?: Simplifier): DagBuilder {
  const b = new SnapshotBuilder(analyzeControlFlow([[]]), simplify);
  b.open(0);
  return b;
}

/** Random values for the parameters, drawn as they are first asked for. */
export function randomInputs(dice: Dice): (parameter: Node) => bigint {
  const values = new Map<number, bigint>();
  return ({ id, type }) => values.get(id) ?? values.set(id, dice.value(type)).get(id)!;
}

/** The value of one lane, or `undefined` for poison. Frozen poison is `filler`, and so are the bits that `anyext` adds. */
export function valueOf(node: Node, input: (parameter: Node) => bigint, filler = 0n): bigint | undefined {
  const { op, type, attribute } = node;
  if (op === Op.constant) return node.data as bigint;
  if (op === Op.parameter) return input(node);
  const values = node.operands.map((operand) => valueOf(operand, input, filler));
  const from = node.operands[0].type;
  if (op === Op.freeze) return values[0] ?? BigInt.asIntN(type.bits, filler);
  if (op === Op.select) return values[0] === 0n ? values[2] : values[0] === trueValue(from) ? values[1] : undefined;
  if (!values.every((value) => value !== undefined) || breaksPromise(node, values)) return undefined;
  const custom = OPS[op].evaluate?.(values.map((value) => BigInt.asUintN(from.bits, value)), type.bits, attribute);
  if (custom !== undefined) return BigInt.asIntN(type.bits, custom);
  const result = evaluateScalar(op, type, from, attribute, values);
  return op === Op.anyext ? BigInt.asIntN(type.bits, result! | filler << BigInt(from.bits)) : result;
}

function breaksPromise({ op, flags, type }: Node, [a, b]: bigint[]): boolean {
  if (flags & Flag.disjoint) return (a & b) !== 0n;
  if (flags & (Flag.nsw | Flag.nuw)) {
    const unsigned = (value: bigint): bigint => BigInt.asUintN(type.bits, value);
    if (op === Op.shl && unsigned(b) >= type.bits) return true;
    const exactly = (x: bigint, y: bigint): bigint =>
      op === Op.add ? x + y : op === Op.sub ? x - y : op === Op.mul ? x * y : op === Op.shl ? x << unsigned(y) : 0n;
    const natural = exactly(unsigned(a), unsigned(b ?? 0n));
    return (flags & Flag.nsw) !== 0 && !fitsSigned(exactly(a, b), type.bits) ||
      (flags & Flag.nuw) !== 0 && natural !== unsigned(natural);
  }
  if (flags & Flag.nneg) return a < 0n;
  if (!(flags & Flag.exact)) return false;
  if (op === Op.lshr || op === Op.ashr) return b >= 0n && b < type.bits && (a & lowMask(Number(b))) !== 0n;
  return evaluateScalar(op === Op.sdiv ? Op.srem : Op.urem, type, type, 0, [a, b]) !== 0n;
}

export function show(node: Node): string {
  if (node.op === Op.constant) return `${node.data}`;
  const name = `${OPS[node.op].name}.${node.type.name}${node.attribute ? `[${node.attribute}]` : ""}`;
  return node.op === Op.parameter ? `%${node.id}` : `${name}(${node.operands.map(show).join(", ")})`;
}

// deno-fmt-ignore
const BINARY = [
  Op.add, Op.add, Op.sub, Op.mul, Op.and, Op.and, Op.or, Op.xor, Op.shl, Op.lshr, Op.ashr, Op.udiv, Op.sdiv, Op.urem,
  Op.srem, Op.rotl, Op.umin, Op.umax, Op.smin, Op.smax, Op.usubSat,
];

/** A random integer expression. The same dice make the same one, with the same parameters, in any builder. */
export function randomExpression(
  dice: Dice,
  b: DagBuilder,
  widths: readonly number[],
  depth: number,
  boolean = i1,
): Node {
  const parameters = new Map(widths.map((bits) => [bits, [0, 1].map(() => b.parameter(0, integer(bits)))]));
  b.setParameters(0, [...parameters.values()].flat());

  function grow(type: ValueType, depth: number): Node {
    const kind = depth === 0 ? -1 : dice.below(12);
    const other = integer(dice.pick(widths));
    if (kind < 1) return dice.pick(parameters.get(type.bits)!);
    const operand = (type: ValueType): Node =>
      dice.below(2) ? b.constant(type, dice.value(type)) : grow(type, depth - 1);
    const test = (): Node => b.node(Op.setcc, boolean, [grow(other, depth - 1), operand(other)], dice.condition(other));
    if (kind < 3) return b.resize(grow(other, depth - 1), type, dice.pick([Op.zext, Op.sext]));
    if (kind === 3) return b.node(Op.select, type, [test(), operand(type), operand(type)]);
    if (kind === 4) return b.resize(test(), type);
    if (kind === 5 && type.bits > 8) {
      const op = dice.pick([Op.sextInReg, Op.sextInReg, Op.ctpop, Op.ctlz]);
      return b.node(op, type, [grow(type, depth - 1)], op === Op.sextInReg ? 8 : 0);
    }
    return b.binary(dice.pick(BINARY), kind === 6 ? operand(type) : grow(type, depth - 1), operand(type));
  }
  return grow(integer(dice.pick(widths)), depth);
}
