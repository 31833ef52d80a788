/**
 * Reads and makes constants. An integer here is a signed `bigint`, and stands for a vector with it in every lane too.
 *
 * @module
 */

import { aggregateConstant, blankConstant, scalarConstant } from "../../../core/ir/drafts.ts";
import {
  type ArrayType,
  type IntegerType,
  integerType,
  memberType,
  scalarOf,
  type Type,
} from "../../../core/ir/type.ts";
import type { Constant, Operation, Value } from "../../../core/ir/value.ts";

export const BOOLEAN: IntegerType = integerType(1);
export const BYTE: IntegerType = integerType(8);

export function isConstant(value: Value): value is Constant {
  return value.kind !== "local" && value.kind !== "metadata" && value.kind !== "asm";
}

export function isUndefined({ kind }: Value): boolean {
  return kind === "undef" || kind === "poison";
}

/** The width of an integer, or of a vector's integer lanes. It is zero for any other type. */
export function bitsOf(type: Type): number {
  const lane = scalarOf(type);
  return lane.kind === "integer" ? lane.bits : 0;
}

/** The bits of a number, or those that all of a vector's lanes have. */
export function numberOf(value: Value): bigint | undefined {
  if (value.kind === "scalar") return value.value;
  if (value.kind === "local" || value.type.kind !== "vector" || value.type.element.kind === "pointer") return undefined;
  if (value.kind !== "aggregate") return value.kind === "zero" ? 0n : undefined;
  const first = numberOf(value.members[0]);
  return value.members.every((lane) => lane.kind === "scalar" && lane.value === first) ? first : undefined;
}

export function integerOf(value: Value): bigint | undefined {
  return value.kind === "local" || bitsOf(value.type) === 0 ? undefined : numberOf(value);
}

/** Requires: the type is a number's or a vector of numbers. The bits wrap. */
export function constantOf(type: Type, bits: bigint): Constant {
  if (type.kind !== "vector") return scalarConstant(type as IntegerType, bits);
  return aggregateConstant(type, new Array(type.length).fill(constantOf(type.element, bits)));
}

export function truthOf(type: Type, holds: boolean): Constant {
  return constantOf(type, holds ? -1n : 0n);
}

/** A member of a constant struct or array, or a lane of a constant vector. Requires: the index is in range. */
export function memberOf(whole: Value, index: number): Constant | undefined {
  switch (whole.kind) {
    case "aggregate":
      return whole.members[index];
    case "bytes":
      return scalarConstant(BYTE, BigInt(whole.bytes[index]));
    case "zero":
    case "undef":
    case "poison": {
      const { type } = whole;
      return blankConstant(whole.kind, type.kind === "vector" ? type.element : memberType(type as ArrayType, index));
    }
    default:
      return undefined;
  }
}

/** Whether two values are written alike. Equal constants need not be one object. */
export function isSameValue(a: Value, b: Value): boolean {
  if (a === b) return true;
  if (a.kind !== b.kind || a.type !== b.type) return false;
  switch (a.kind) {
    case "scalar":
      return a.value === (b as typeof a).value;
    case "zero":
    case "undef":
    case "poison":
      return true;
    case "global":
      return a.global === (b as typeof a).global;
    case "blockaddress":
      return a.function === (b as typeof a).function && a.block === (b as typeof a).block;
    case "aggregate":
      return areSameValues(a.members, (b as typeof a).members);
    case "expression":
      return a.operation.flags === (b as typeof a).operation.flags &&
        isSameOperation(a.operation, (b as typeof a).operation);
    default:
      return false;
  }
}

export function areSameValues(a: readonly Value[], b: readonly Value[]): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (!isSameValue(a[i], b[i])) return false;
  return true;
}

/** Their flags may differ. */
export function isSameOperation(a: Operation, b: Operation): boolean {
  return a.opcode === b.opcode && a.type === b.type && a.sourceType === b.sourceType &&
    areSameValues(a.operands, b.operands) && a.indices.length === b.indices.length &&
    a.indices.every((index, i) => index === b.indices[i]);
}
