/**
 * The text of values, and of the computations that instructions and constants share.
 *
 * @module
 */

import { Condition } from "../../dag/condition.ts";
import { Flag, type Flags } from "../../dag/flags.ts";
import { type FloatType, integerType, shapedLike, type Type } from "../type.ts";
import type { AggregateConstant, Local, Operation, Value } from "../value.ts";
import { printLocalName, printName, printString, printType } from "./type.ts";

export type LocalNamer = (local: Local) => string;

export function noLocals(): never {
  throw new Error("A constant mentions a local");
}

/** Joins the parts that are there with spaces. */
export function words(...parts: (string | false | 0 | undefined)[]): string {
  return parts.filter(Boolean).join(" ");
}

export function printFlags(flags: Flags): string {
  const names: string[] = [];
  for (let flag = 1; flag <= flags; flag <<= 1) if (flags & flag) names.push(Flag[flag]);
  return names.join(" ");
}

export function printTypedValue(value: Value, nameOf: LocalNamer): string {
  return `${printType(value.type)} ${printValue(value, nameOf)}`;
}

export function printValue(value: Value, nameOf: LocalNamer): string {
  const { type } = value;
  switch (value.kind) {
    case "local":
      return `%${printLocalName(nameOf(value))}`;
    case "scalar":
      if (type.kind === "float") return printFloat(type, BigInt.asUintN(type.format.bits, value.value));
      return type === integerType(1) ? String(value.value !== 0n) : String(value.value);
    case "zero":
      return type.kind === "pointer" ? "null" : type.kind === "token" ? "none" : "zeroinitializer";
    case "undef":
    case "poison":
      return value.kind;
    case "aggregate":
      return printAggregate(value);
    case "bytes":
      return `c${printString(Array.from(value.bytes, (byte) => String.fromCharCode(byte)).join(""))}`;
    case "global":
      return `@${printName(value.global.name)}`;
    case "blockaddress":
      return `blockaddress(@${printName(value.function.name)}, %${printLocalName(value.block)})`;
    case "expression":
      return printOperation(value.operation, noLocals, true);
    case "metadata":
      return value.text === undefined ? "!{}" : `!${printString(value.text)}`;
    case "asm": {
      const strings = `${printString(value.template)}, ${printString(value.constraints)}`;
      const marks = words(value.sideEffects && "sideeffect", value.alignsStack && "alignstack");
      return words("asm", marks, value.intelDialect && "inteldialect", strings);
    }
  }
}

function printAggregate({ type, members }: AggregateConstant): string {
  const list = members.map((member) => printTypedValue(member, noLocals)).join(", ");
  if (type.kind !== "struct") return type.kind === "vector" ? `<${list}>` : `[${list}]`;
  return type.packed ? `<{ ${list} }>` : `{ ${list} }`;
}

function hex(bits: bigint, digits: number): string {
  return BigInt.asUintN(digits * 4, bits).toString(16).toUpperCase().padStart(digits, "0");
}

function printFloat({ name }: FloatType, bits: bigint): string {
  if (name === "half" || name === "bfloat") return `0x${name === "half" ? "H" : "R"}${hex(bits, 4)}`;
  if (name === "x86_fp80") return `0xK${hex(bits, 20)}`;
  if (name === "ppc_fp128") return `0xM${hex(bits, 16)}${hex(bits >> 64n, 16)}`;
  if (name === "fp128") return `0xL${hex(bits, 16)}${hex(bits >> 64n, 16)}`;
  const view = new DataView(new ArrayBuffer(8));
  view.setBigUint64(0, name === "float" ? bits << 32n : bits);
  const number = name === "float" ? view.getFloat32(0) : view.getFloat64(0);
  if (Number.isNaN(number)) {
    // By bits, since a NaN's payload would not survive in a number.
    return `0x${hex(name === "float" ? bits >> 31n << 63n | 0x7ffn << 52n | (bits & 0x7fffffn) << 29n : bits, 16)}`;
  }
  if (/^-?\d{1,9}(\.\d{1,6})?$/.test(String(number)) && !Object.is(number, -0)) {
    return Number.isInteger(number) ? `${number}.0` : String(number);
  }
  view.setFloat64(0, number);
  return `0x${hex(view.getBigUint64(0), 16)}`;
}

function printMask(lanes: readonly number[], shape: Type): string {
  const type = shapedLike(shape, integerType(32));
  if (type.kind === "scalable") return `${printType(type)} ${lanes[0] < 0 ? "poison" : "zeroinitializer"}`;
  return `${printType(type)} <${lanes.map((lane) => `i32 ${lane < 0 ? "poison" : lane}`).join(", ")}>`;
}

export function printOperation(operation: Operation, nameOf: LocalNamer, isConstant: boolean): string {
  const { opcode, operands, indices, sourceType, type } = operation;
  const parts = operands.map((operand) => printTypedValue(operand, nameOf));
  let condition = "";
  if (sourceType) parts.unshift(printType(sourceType));
  else if (opcode === "shufflevector") parts.push(printMask(indices, type));
  else if (opcode === "extractvalue" || opcode === "insertvalue") parts.push(indices.join(", "));
  else if (operands.length === 1) {
    if (opcode !== "fneg" && opcode !== "freeze") parts[0] += ` to ${printType(type)}`;
  } else if (operands.length === 2 && opcode !== "extractelement") {
    if (!isConstant) parts[1] = printValue(operands[1], nameOf);
    if (indices.length) condition = Condition[indices[0]].slice(opcode === "fcmp" ? 1 : 0);
  }
  const list = parts.join(", ");
  return words(opcode, printFlags(operation.flags), condition, isConstant ? `(${list})` : list);
}
