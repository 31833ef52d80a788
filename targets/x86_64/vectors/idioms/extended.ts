/**
 * Sees through extensions.
 *
 * @module
 */

import type { DagBuilder } from "../../../../core/dag/builder.ts";
import { constantLanes, type Node } from "../../../../core/dag/dag.ts";
import { signBits, unsignedBits } from "../../../../core/dag/known_bits.ts";
import { Op } from "../../../../core/dag/op.ts";
import { type ValueType, withElement } from "../../../../core/dag/value_type.ts";
import { hasPieces } from "../../../kit/pieces.ts";

/** What `value` is the extension of, in lanes of `element`, if that is free to see. */
function unextended(b: DagBuilder, value: Node, element: ValueType, isSigned: boolean): Node | undefined {
  const type = withElement(value.type, element);
  const lanes = constantLanes(value);
  const { op, operands: [source] } = value;
  if (lanes) {
    const exact = (lane: bigint): bigint => (isSigned ? BigInt.asIntN : BigInt.asUintN)(element.bits, lane);
    const fits = lanes.every((lane) => exact(lane) === BigInt.asIntN(value.type.bits, lane));
    return fits ? b.vectorConstant(type, lanes) : undefined;
  }
  if (op !== Op.zext && op !== Op.sext || !hasPieces(source.type)) return undefined;
  const room = element.bits - source.type.bits;
  return (op === Op.sext ? isSigned && room >= 0 : room >= Number(isSigned)) ? b.resize(source, type, op) : undefined;
}

export function allUnextended(
  b: DagBuilder,
  values: readonly Node[],
  element: ValueType,
  isSigned: boolean,
): Node[] | undefined {
  const sources = values.map((value) => unextended(b, value, element, isSigned));
  return sources.every((source) => source !== undefined) ? sources : undefined;
}

export function fitsSigned(value: Node, bits: number): boolean {
  return signBits(value) > value.type.bits - bits || unsignedBits(value) < bits;
}
