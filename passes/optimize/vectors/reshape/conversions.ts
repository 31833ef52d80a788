/**
 * Converts floats to integers of another width by way of the machine's own conversion, which keeps the width.
 *
 * @module
 */

import type { DagBuilder } from "../../../../core/dag/builder.ts";
import { constantOf, type Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import { asInteger, f32, f64, type ValueType, withElement } from "../../../../core/dag/value_type.ts";
import { lowMask } from "../../../../core/support/bits.ts";
import type { Legality } from "../../../../core/target/legality.ts";
import { actionFor } from "../../../legalize/actions.ts";

export function isToInteger(op: Op): boolean {
  return op === Op.fptosi || op === Op.fptoui || op === Op.fptosiSat || op === Op.fptouiSat;
}

/** The narrowest floats that hold those of `from`, and that the target converts to integers of at least `bits`. */
function carrierFor(op: Op, from: ValueType, bits: number, legality: Legality): ValueType | undefined {
  const converts = (floats: ValueType): boolean =>
    floats.lanes > 0 && floats.bits >= bits && actionFor(legality, op, asInteger(floats), floats) === "legal";
  const legal = [...legality.classes.keys()];
  const element = [from.element, f32, f64].find((each) =>
    (each === from.element || each.bits > from.bits) && legal.some((type) => type.element === each && converts(type))
  );
  return element && withElement(from, element);
}

export function convertAtOneWidth(
  { op, type, operands: [value] }: Node,
  b: DagBuilder,
  legality: Legality,
): Node | undefined {
  if (!isToInteger(op) || type.lanes < 2 || type.bits === 1 || type.bits === value.type.bits) return undefined;
  const saturates = op === Op.fptosiSat || op === Op.fptouiSat;
  const floats = saturates || type.bits > value.type.bits ? carrierFor(op, value.type, type.bits, legality) : undefined;
  if (!floats) return undefined;
  const whole = b.node(op, asInteger(floats), [floats === value.type ? value : b.node(Op.fpext, floats, [value])]);
  if (!saturates || floats.bits === type.bits) return b.resize(whole, type);
  const most = lowMask(type.bits - Number(op === Op.fptosiSat));
  return b.resize(
    op === Op.fptosiSat ? b.binary(Op.smax, b.binary(Op.smin, whole, most), ~most) : b.binary(Op.umin, whole, most),
    type,
  );
}

/** A conversion that is clamped and then truncated saturates. Out of its own range it gave poison, so any value will do. */
export function asSaturating(
  { op, type, operands: [value] }: Node,
  b: DagBuilder,
  legality: Legality,
): Node | undefined {
  if (op !== Op.trunc || type.lanes < 2 || value.type.bits <= type.bits) return undefined;
  const bounds = new Map<Op, bigint | undefined>();
  let source = value;
  for (; [Op.smin, Op.smax, Op.umin].includes(source.op) && !bounds.has(source.op); source = source.operands[0]) {
    bounds.set(source.op, constantOf(source.operands[1]));
  }
  const [signed, unsigned] = [lowMask(type.bits - 1), lowMask(type.bits)];
  const isWithin = (low: bigint, high: bigint): boolean =>
    source.op === Op.fptosi && bounds.size === 2 && bounds.get(Op.smax) === low && bounds.get(Op.smin) === high;
  const isCapped = source.op === Op.fptoui && bounds.size === 1 && bounds.get(Op.umin) === unsigned;
  const chosen = isWithin(~signed, signed)
    ? Op.fptosiSat
    : isWithin(0n, unsigned) || isCapped
    ? Op.fptouiSat
    : undefined;
  if (chosen === undefined) return undefined;
  const floats = carrierFor(chosen, source.operands[0].type, type.bits, legality);
  return floats && floats.bits < value.type.bits ? b.node(chosen, type, source.operands) : undefined;
}

/** The distance between two extended lanes is their maximum less their minimum, which fits the narrow ones. */
export function narrowDistance({ op, type, operands: [distance] }: Node, b: DagBuilder): Node | undefined {
  if (op !== Op.trunc || type.lanes < 2 || distance.op !== Op.abs || distance.operands[0].op !== Op.sub) {
    return undefined;
  }
  const [left, right] = distance.operands[0].operands;
  if (left.op !== right.op || left.op !== Op.zext && left.op !== Op.sext) return undefined;
  const [[x], [y]] = [left.operands, right.operands];
  if (x.type !== type || y.type !== type) return undefined;
  const [most, least] = left.op === Op.zext ? [Op.umax, Op.umin] : [Op.smax, Op.smin];
  return b.binary(Op.sub, b.binary(most, x, y), b.binary(least, x, y));
}
