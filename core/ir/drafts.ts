/**
 * Objects that a reader is still filling in.
 *
 * Every instruction is given every field, and so is every constant and every global. The engine then sees one layout
 * wherever they are read, which is several times faster than telling eight apart.
 *
 * @module
 */

import type { Position } from "../support/refusal.ts";
import type { Instruction } from "./instruction.ts";
import type { Global } from "./module.ts";
import {
  type FloatType,
  type IntegerType,
  integerType,
  type ScalableType,
  type Type,
  type VectorType,
} from "./type.ts";
import type {
  AggregateConstant,
  BlankConstant,
  Constant,
  ConstantExpression,
  Operation,
  ScalarConstant,
  Value,
} from "./value.ts";

export type Draft<T> = { -readonly [Key in keyof T]: T[Key] };

type KeyOfAny<Union> = Union extends unknown ? keyof Union : never;
type FieldsOf<Union> = Record<KeyOfAny<Union>, unknown>;

const NONE: readonly never[] = [];

export function draftInstruction<T extends Instruction>(
  opcode: T["opcode"],
  type: Type,
  operands: readonly Value[],
  position: Position,
): Draft<T> {
  const draft: FieldsOf<Instruction> = {
    opcode,
    type,
    result: undefined,
    operands,
    position,
    flags: 0,
    indices: NONE,
    sourceType: undefined,
    allocated: undefined,
    align: 0,
    access: undefined,
    operation: undefined,
    tag: undefined,
    blocks: NONE,
    signature: undefined,
    tail: undefined,
    funclet: undefined,
    targets: NONE,
    weights: undefined,
    cleanup: undefined,
    clauses: undefined,
  };
  return draft as Draft<T>;
}

/** A copy with other operands. A spread would make V8 drop all the code that it has optimized to read `operands`. */
export function redraft<T extends Instruction>(instruction: T, operands: readonly Value[]): Draft<T> {
  const old = instruction as Partial<FieldsOf<Instruction>>;
  const draft: FieldsOf<Instruction> = {
    opcode: old.opcode,
    type: old.type,
    result: old.result,
    operands,
    position: old.position,
    flags: old.flags,
    indices: old.indices,
    sourceType: old.sourceType,
    allocated: old.allocated,
    align: old.align,
    access: old.access,
    operation: old.operation,
    tag: old.tag,
    blocks: old.blocks,
    signature: old.signature,
    tail: old.tail,
    funclet: old.funclet,
    targets: old.targets,
    weights: old.weights,
    cleanup: old.cleanup,
    clauses: old.clauses,
  };
  return draft as Draft<T>;
}

export function draftConstant<T extends Constant>(kind: T["kind"], type: Type): Draft<T> {
  const draft: Omit<FieldsOf<Constant>, "function" | "block"> = {
    kind,
    type,
    value: undefined,
    global: undefined,
    members: undefined,
    bytes: undefined,
    operation: undefined,
  };
  return draft as Draft<T>;
}

export function scalarConstant(type: IntegerType | FloatType, bits: bigint): ScalarConstant {
  const constant = draftConstant<ScalarConstant>("scalar", type);
  constant.value = BigInt.asIntN(type.kind === "integer" ? type.bits : type.format.bits, bits);
  return constant;
}

/** The zero of a number is a scalar like any other. */
export function blankConstant(kind: BlankConstant["kind"], type: Type): Constant {
  const isNumber = type.kind === "integer" || type.kind === "float";
  return kind === "zero" && isNumber ? scalarConstant(type, 0n) : draftConstant<BlankConstant>(kind, type);
}

export function aggregateConstant(type: Type, members: readonly Constant[]): Constant {
  const constant = draftConstant<AggregateConstant>("aggregate", type);
  constant.members = members;
  return constant;
}

/** A scalable vector cannot list its lanes, so its splat is a shuffle of one lane. */
export function splatConstant(type: VectorType | ScalableType, lane: Constant): Constant {
  if (type.kind === "vector") return aggregateConstant(type, new Array(type.length).fill(lane));
  const poison = blankConstant("poison", type);
  const plain = { type, flags: 0, indices: NONE, sourceType: undefined };
  const operands = [poison, lane, scalarConstant(integerType(64), 0n)];
  const first = expressionConstant({ ...plain, opcode: "insertelement", operands });
  const indices = new Array(type.length).fill(0);
  return expressionConstant({ ...plain, opcode: "shufflevector", operands: [first, poison], indices });
}

/** Requires: the operands are constants. */
export function expressionConstant(operation: Operation): Constant {
  const first = operation.operands[0] as Constant;
  // What is left of a cast between typed pointers.
  if (operation.opcode === "bitcast" && first.type === operation.type) return first;
  const expression = draftConstant<ConstantExpression>("expression", operation.type);
  expression.operation = operation;
  return expression;
}

export function draftGlobal(name: string, index: number, addressSpace: number, position: Position): Draft<Global> {
  const draft: FieldsOf<Global> = {
    kind: "",
    name,
    linkage: "external",
    visibility: "default",
    dsoLocal: false,
    threadLocal: undefined,
    isDeclaration: false,
    isBoundEagerly: false,
    align: 0,
    index,
    addressSpace,
    unnamedAddress: false,
    locallyUnnamedAddress: false,
    area: undefined,
    externallyInitialized: false,
    dllStorage: undefined,
    section: undefined,
    comdat: undefined,
    attachments: undefined,
    position,
    valueType: undefined,
    isConstant: false,
    initializer: undefined,
    codeModel: undefined,
    signature: undefined,
    isIntrinsic: false,
    personality: undefined,
    prefix: undefined,
    prologue: undefined,
    collector: undefined,
    readBody: undefined,
    aliasee: undefined,
  };
  return draft as Draft<Global>;
}
