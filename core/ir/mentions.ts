/**
 * Finds the types and globals that a global or a body mentions directly.
 *
 * @module
 */

import type { Body } from "./instruction.ts";
import type { Global, Signature } from "./module.ts";
import type { Type } from "./type.ts";
import type { Operation, Value } from "./value.ts";

/** Told of each mention, in order, repeats included. */
export interface MentionVisitor {
  type(type: Type): void;
  global?(global: Global): void;
  /** Told of the function in a `blockaddress`. */
  labelled?(owner: Global): void;
}

/** Leaves out a function's body. */
export function visitGlobal(global: Global, visitor: MentionVisitor): void {
  if (global.kind === "function") {
    visitSignature(global.signature, visitor);
    for (const constant of [global.personality, global.prefix, global.prologue]) {
      if (constant) visitValue(constant, visitor);
    }
    return;
  }
  visitor.type(global.valueType);
  const content = global.kind === "variable" ? global.initializer : global.aliasee;
  if (content) visitValue(content, visitor);
}

/** Visits the values that only debug records mention, which must not affect code. */
export function visitRecords({ debug }: Body, visitor: MentionVisitor): void {
  for (const { values, home } of debug?.records ?? []) {
    for (const value of values) visitValue(value, visitor);
    if (home) visitValue(home.address, visitor);
  }
}

export function visitBody({ blocks }: Body, visitor: MentionVisitor): void {
  for (const { instructions } of blocks) {
    for (const instruction of instructions) {
      const { opcode } = instruction;
      visitOperation(instruction, visitor);
      if (opcode === "alloca") visitor.type(instruction.allocated);
      else if (opcode === "call" || opcode === "invoke" || opcode === "callbr") {
        visitSignature(instruction.signature, visitor);
      }
    }
  }
}

function visitOperation(
  { type, sourceType, operands }: Pick<Operation, "type" | "operands"> & Partial<Pick<Operation, "sourceType">>,
  visitor: MentionVisitor,
): void {
  visitor.type(type);
  if (sourceType) visitor.type(sourceType);
  for (const operand of operands) visitValue(operand, visitor);
}

function visitValue(value: Value, visitor: MentionVisitor): void {
  visitor.type(value.type);
  if (value.kind === "global") visitor.global?.(value.global);
  else if (value.kind === "blockaddress") visitor.labelled?.(value.function);
  else if (value.kind === "expression") visitOperation(value.operation, visitor);
  else if (value.kind === "aggregate") value.members.forEach((member) => visitValue(member, visitor));
}

function visitSignature({ type, parameters }: Signature, visitor: MentionVisitor): void {
  visitor.type(type);
  for (const { byval, elementType } of parameters) {
    if (byval) visitor.type(byval);
    if (elementType) visitor.type(elementType);
  }
}

/** The types that a type is directly made of. */
export function componentsOf(type: Type): readonly Type[] {
  if (type.kind === "struct") return type.fields;
  if (type.kind === "function") return [type.result, ...type.parameters];
  return type.kind === "array" ? [type.element] : [];
}
