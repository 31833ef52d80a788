/**
 * Which calls follow C's rules, and so which modules must wait for their target.
 *
 * @module
 */

import type { Call, Instruction } from "../../instruction.ts";
import type { GlobalFunction, Module, Signature } from "../../module.ts";
import { holdsScalable, type Type } from "../../type.ts";
import type { BuiltSignature } from "../signature.ts";
import { holdsC } from "./forms.ts";

/** With `structs`, only the structs are passed as C does, and each scalar is left as it was written. */
export type Rules = "c" | "structs" | "llvm";

/** Whether it has no scalar in it. */
export function isEmpty(type: Type): boolean {
  if (type.kind === "array") return type.length === 0 || isEmpty(type.element);
  return type.kind === "struct" && type.fields.every(isEmpty);
}

export function isPassedStruct(type: Type): boolean {
  return type.kind === "struct" && !isEmpty(type) && !holdsScalable(type);
}

/** `others` are the types of the varargs. */
export function rulesFor(signature: Signature, others: readonly Type[] = []): Rules {
  const { type, convention, structs } = signature as BuiltSignature;
  if (convention !== "ccc" || structs === "llvm") return "llvm";
  if (holdsScalable(type)) return "llvm";
  if (holdsC(type)) return "c";
  const hasStruct = isPassedStruct(type.result) || type.parameters.some(isPassedStruct);
  return hasStruct || others.some((other) => isPassedStruct(other) || holdsC(other)) ? "structs" : "llvm";
}

export function rulesOfFunction({ isIntrinsic, signature }: GlobalFunction): Rules {
  return isIntrinsic ? "llvm" : rulesFor(signature);
}

export function rulesOfCall({ operands, signature }: Call): Rules {
  const [callee] = operands;
  if (callee.kind === "global" && callee.global.kind === "function" && callee.global.isIntrinsic) return "llvm";
  return rulesFor(signature, operands.slice(1 + signature.type.parameters.length).map(({ type }) => type));
}

/** The rules by which `owner` reads a vararg. */
export function rulesOfVararg(owner: GlobalFunction, type: Type): Rules {
  return rulesFor(owner.signature, [type]);
}

function followsC(instruction: Instruction, owner: GlobalFunction): boolean {
  if (instruction.opcode === "va_arg") return rulesOfVararg(owner, instruction.type) !== "llvm";
  return (instruction.opcode === "call" || instruction.opcode === "invoke") && rulesOfCall(instruction) !== "llvm";
}

/**
 * What must wait for the target. With `code`, the module's functions pass plain structs only to each other, as far as it
 * can tell, so its text suits any target as it stands.
 */
export type Dependence = "none" | "code" | "text";

/** Requires: the module mentions none of C's types. */
export function dependenceOf({ globals }: Module): Dependence {
  let dependence: Dependence = "none";
  for (const global of globals) {
    if (global.kind !== "function") continue;
    if (rulesOfFunction(global) !== "llvm") {
      if (global.isDeclaration) return "text";
      dependence = "code";
    }
    for (const { instructions } of global.readBody?.().blocks ?? []) {
      for (const instruction of instructions) {
        if (!followsC(instruction, global)) continue;
        const [callee] = instruction.operands;
        if (callee.kind === "global" && callee.global.isDeclaration) return "text";
        dependence = "code";
      }
    }
  }
  return dependence;
}
