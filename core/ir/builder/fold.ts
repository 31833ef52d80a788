/**
 * Works out computations on constants, by the meanings that the compiler itself uses.
 *
 * @module
 */

import { evaluateScalar } from "../../dag/evaluate.ts";
import { Op } from "../../dag/op.ts";
import { integer, type ValueType } from "../../dag/value_type.ts";
import { isOfC } from "../cast.ts";
import type { Type } from "../type.ts";
import type { Operation, ScalarConstant, Value } from "../value.ts";
import { scalar } from "./constants.ts";

function valueTypeOf(type: Type): ValueType | undefined {
  return type.kind === "float" ? type.format : type.kind === "integer" ? integer(type.bits) : undefined;
}

function isScalar(value: Value): value is ScalarConstant {
  return value.kind === "scalar";
}

/** Requires: the operation is valid. Poison and undefined behaviour are left for the program to meet. */
export function fold({ opcode, type, operands, indices }: Operation): Value | undefined {
  const [first] = operands;
  if (opcode === "select") return isScalar(first) ? operands[first.value ? 1 : 2] : undefined;
  if (opcode === "extractvalue") {
    const member = (whole: Value | undefined, i: number): Value | undefined =>
      whole?.kind === "aggregate" ? whole.members[i] : undefined;
    return indices.reduce(member, first);
  }
  if (isOfC(type) || isOfC(first.type)) return undefined;
  const result = valueTypeOf(type);
  if (result === undefined || !operands.every(isScalar)) return undefined;
  const op = opcode === "icmp" || opcode === "fcmp" ? Op.setcc : Op[opcode as keyof typeof Op];
  if (op === undefined) return undefined;
  const bits = evaluateScalar(
    op,
    result,
    valueTypeOf(first.type)!,
    indices[0] ?? 0,
    operands.map(({ value }) => value),
  );
  return bits === undefined ? undefined : scalar(type, bits);
}
