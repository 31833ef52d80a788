/**
 * The typing rules of computations, and of the constants built from them.
 *
 * @module
 */

import { type Position, refuse } from "../../support/refusal.ts";
import { isValidCast, lanesOf } from "../cast.ts";
import type { Global } from "../module.ts";
import { printType } from "../print/type.ts";
import {
  type ArrayType,
  holdsScalable,
  integerType,
  leastType,
  memberType,
  scalarOf,
  type StructType,
  type Type,
} from "../type.ts";
import type { BlockAddress, Operation, Value } from "../value.ts";
import { splatLane } from "../rare_types.ts";
import { verifySized, verifyValueType } from "./types.ts";

export function isIntrinsic(global: Global): boolean {
  return global.kind === "function" && global.isIntrinsic;
}

export function invalid(
  { opcode, operands }: { readonly opcode: string; readonly operands: readonly Value[] },
  rule: string,
  position: Position,
): never {
  const types = operands.slice(0, 8).map((operand) => printType(operand.type)).join(", ");
  refuse(`Invalid ${opcode}: ${rule}${types && ` (operands: ${types})`}`, position);
}

export function verifyOperation(operation: Operation, position: Position): void {
  const rule = brokenRule(operation, position);
  if (rule !== undefined && !isValidIfScalable(operation, position)) invalid(operation, rule, position);
}

/** An operation on scalable vectors follows the rules of fixed ones, and must not mix the two. */
function isValidIfScalable(operation: Operation, position: Position): boolean {
  const { opcode, type, operands, sourceType } = operation;
  const types = [type, ...operands.map((operand) => operand.type)];
  if (!types.some(holdsScalable) && !(sourceType && holdsScalable(sourceType))) return false;
  if (opcode === "insertvalue" || opcode === "bitcast" || types.some(({ kind }) => kind === "vector")) return false;
  const least = (value: Value): Value => {
    const lane = splatLane(value);
    return (lane
      ? { kind: "aggregate", type: leastType(value.type), members: [lane] }
      : { ...value, type: leastType(value.type) }) as Value;
  };
  const twin = {
    type: leastType(type),
    operands: operands.map(least),
    sourceType: sourceType && leastType(sourceType),
  };
  return brokenRule({ ...operation, ...twin }, position) === undefined;
}

function brokenRule(operation: Operation, position: Position): string | undefined {
  const { opcode, operands, type } = operation;
  const first = operands[0].type;
  switch (opcode) {
    case "getelementptr":
      return brokenElementPointerRule(operation, position);
    case "icmp":
      if (scalarOf(first).kind === "pointer" && first === operands[1].type) return undefined;
      return pairRule(operands, "integer");
    case "add":
    case "sub":
    case "mul":
    case "and":
    case "or":
    case "xor":
    case "shl":
    case "lshr":
    case "ashr":
    case "udiv":
    case "sdiv":
    case "urem":
    case "srem":
      return pairRule(operands, "integer");
    case "select": {
      const lanes = lanesOf(first);
      if (scalarOf(first) !== integerType(1) || lanes !== 0 && lanes !== lanesOf(type)) {
        return "the condition must be an i1, or one for each lane";
      }
      return operands[2].type === type ? undefined : "both choices must have the same type";
    }
    case "fadd":
    case "fsub":
    case "fmul":
    case "fdiv":
    case "frem":
    case "fcmp":
      return pairRule(operands, "float");
    case "fneg":
      return scalarOf(type).kind === "float" ? undefined : "it takes a float";
    case "freeze":
    case "extractvalue":
      return undefined;
    case "insertvalue": {
      let member = type;
      for (const index of operation.indices) member = memberType(member as ArrayType | StructType, index);
      return operands[1].type === member ? undefined : `the member has type ${printType(member)}`;
    }
    case "extractelement":
      return operands[1].type.kind === "integer" ? undefined : "the index must be an integer";
    case "insertelement":
      if (first.kind === "vector" && first.element === operands[1].type && operands[2].type.kind === "integer") break;
      return "it takes a vector, an element for it, and an integer index";
    case "shufflevector":
      if (first !== operands[1].type) return "both vectors must have the same type";
      return areBelow(operation.indices, 2 * lanesOf(first)) ? undefined : "the mask is out of range";
    default:
      if (!isValidCast(opcode, first, type)) return `it cannot give ${printType(type)}`;
  }
  return undefined;
}

function areBelow(numbers: readonly number[], bound: number): boolean {
  return numbers.every((number) => number < bound);
}

function pairRule(operands: readonly Value[], kind: "integer" | "float"): string | undefined {
  const type = operands[0].type;
  return scalarOf(type).kind === kind && operands[1].type === type ? undefined : `it takes two ${kind}s of one type`;
}

/** The field that a scalar or a splat selects, or -1. */
function fieldIndex(index: Value): number {
  if (scalarOf(index.type) !== integerType(32)) return -1;
  if (index.kind === "scalar") return Number(index.value);
  if (index.kind !== "aggregate") return index.kind === "zero" ? 0 : -1;
  const field = fieldIndex(index.members[0]);
  return index.members.every((member) => fieldIndex(member) === field) ? field : -1;
}

function brokenElementPointerRule({ operands, sourceType, type }: Operation, position: Position): string | undefined {
  if (scalarOf(operands[0].type).kind !== "pointer") return "the base must be a pointer";
  let inside: Type = sourceType!;
  verifySized(inside, position);
  for (let i = 1; i < operands.length; i++) {
    const index = operands[i];
    const lanes = lanesOf(index.type);
    if (scalarOf(index.type).kind !== "integer") return "an index must be an integer";
    if (lanes !== 0 && lanes !== lanesOf(type)) return "its vectors must have the same length";
    if (i === 1) continue;
    if (inside.kind === "array" || inside.kind === "vector") inside = inside.element;
    else if (inside.kind !== "struct") return `${printType(inside)} has no members`;
    else {
      const field = fieldIndex(index);
      if (field < 0 || field >= inside.fields.length) return `a constant i32 must name a field of ${printType(inside)}`;
      inside = inside.fields[field];
    }
  }
  return undefined;
}

export function verifyConstant(value: Value, position: Position): void {
  if (value.kind === "global") {
    if (isIntrinsic(value.global)) refuse(`The intrinsic "@${value.global.name}" has no address`, position);
  } else if (value.kind === "aggregate") {
    for (const member of value.members) if (member.kind !== "scalar") verifyConstant(member, position);
  } else if (value.kind === "expression") {
    for (const operand of value.operation.operands) {
      verifyValueType(operand.type, position);
      verifyConstant(operand, position);
    }
    verifyOperation(value.operation, position);
  } else if (value.kind === "blockaddress") verifyBlockAddress(value, position);
}

/** Kept because a table of labels would otherwise read its function once for each. */
const addressableBlocks = new WeakMap<Global, ReadonlySet<string>>();

function verifyBlockAddress({ function: owner, block }: BlockAddress, position: Position): void {
  let names = addressableBlocks.get(owner);
  if (names === undefined) {
    const blocks = owner.kind === "function" ? owner.readBody?.().blocks ?? [] : [];
    names = new Set(blocks.slice(1).map(({ name }) => name));
    addressableBlocks.set(owner, names);
  }
  if (!names.has(block)) {
    refuse(`Invalid blockaddress: "@${owner.name}" defines no block "%${block}" after its entry`, position);
  }
}
