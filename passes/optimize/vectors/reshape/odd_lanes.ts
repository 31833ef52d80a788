/**
 * Computes on lanes of an odd width, such as `i13`, in the next wider ones. Each operation extends its operands and
 * truncates its result, and an extension of a truncation only masks or shifts. So only what is loaded, stored or carried
 * between blocks is left for the legalizer to take apart.
 *
 * @module
 */

import type { DagBuilder } from "../../../../core/dag/builder.ts";
import { isSignedCondition } from "../../../../core/dag/condition.ts";
import { constantLanes, type Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import { integer, type ValueType, withElement } from "../../../../core/dag/value_type.ts";
import { lowMask, nextPowerOfTwo } from "../../../../core/support/bits.ts";

/** Whether its lanes are integers of a width that no machine has, and that a wider one could hold. */
export function hasOddLanes({ lanes, bits, kind }: ValueType): boolean {
  return lanes > 1 && kind === "integer" && bits > 1 && bits < 64 && (bits < 8 || (bits & bits - 1) !== 0);
}

/** The operations that work as well on wider lanes, after the extension that their operands need. */
// deno-fmt-ignore
const WIDENED: readonly (readonly [Op, readonly Op[]])[] = [
  [Op.anyext, [Op.add, Op.sub, Op.mul, Op.and, Op.or, Op.xor, Op.select, Op.shuffle]],
  [Op.zext, [Op.shl, Op.lshr, Op.udiv, Op.urem, Op.umin, Op.umax, Op.ctpop, Op.uitofp]],
  [Op.sext, [Op.ashr, Op.sdiv, Op.srem, Op.smin, Op.smax, Op.abs, Op.sitofp]],
];

function extensionFor({ op, attribute }: Node): Op | undefined {
  if (op === Op.setcc) return isSignedCondition(attribute) ? Op.sext : Op.zext;
  return WIDENED.find(([, ops]) => ops.includes(op === Op.reduce ? attribute : op))?.[0];
}

function roomFor(type: ValueType): ValueType {
  return withElement(type, integer(Math.max(8, nextPowerOfTwo(type.bits))));
}

/** The extension of an odd vector, if it need not be made from the odd lanes themselves. */
function extendedFreely(b: DagBuilder, value: Node, type: ValueType, extension: Op): Node | undefined {
  const { bits } = value.type;
  const lanes = constantLanes(value);
  if (lanes) return b.vectorConstant(type, extension === Op.zext ? lanes.map((lane) => lane & lowMask(bits)) : lanes);
  if (value.op === Op.undef) return extension === Op.anyext ? b.leaf(Op.undef, type) : undefined;
  if (value.op !== Op.trunc || hasOddLanes(value.operands[0].type)) return undefined;
  const [source] = value.operands;
  const held = type.bits < source.type.bits ? b.resize(source, type) : source;
  const spare = held.type.bits - bits;
  const exact = extension === Op.zext
    ? b.binary(Op.and, held, lowMask(bits))
    : extension === Op.sext
    ? b.binary(Op.ashr, b.binary(Op.shl, held, spare), spare)
    : held;
  return b.resize(exact, type, extension);
}

function resized({ op, type, operands: [value] }: Node, b: DagBuilder): Node | undefined {
  const from = hasOddLanes(value.type) ? roomFor(value.type) : value.type;
  const to = hasOddLanes(type) ? roomFor(type) : type;
  const extension = op === Op.trunc ? Op.anyext : op;
  if (from === value.type) return op === Op.trunc ? undefined : b.resize(b.resize(value, to, op), type);
  const held = extendedFreely(b, value, from, extension);
  return held && b.resize(b.resize(held, to, extension), type);
}

export function inWiderLanes(node: Node, b: DagBuilder): Node | undefined {
  const { op, type, operands, attribute, data } = node;
  if (!hasOddLanes(type) && !operands.some((operand) => hasOddLanes(operand.type))) return undefined;
  if (op === Op.zext || op === Op.sext || op === Op.anyext || op === Op.trunc) return resized(node, b);
  if (op === Op.splat) return b.resize(b.node(op, roomFor(type), [b.resize(operands[0], roomFor(type).element)]), type);
  const extension = extensionFor(node);
  if (extension === undefined) return undefined;
  const wider = operands.map((each) =>
    hasOddLanes(each.type) ? extendedFreely(b, each, roomFor(each.type), extension) : each
  );
  if (!wider.every((each) => each !== undefined)) return undefined;
  const result = op === Op.reduce ? wider[0].type.element : hasOddLanes(type) ? roomFor(type) : type;
  return b.resize(b.node(op, result, wider, attribute, data), type);
}
