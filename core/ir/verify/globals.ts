/**
 * The rules on variables, aliases and the headers of functions.
 *
 * @module
 */

import { refuse } from "../../support/refusal.ts";
import { LIMITS, within } from "../limits.ts";
import type { Global, GlobalAlias, GlobalFunction, GlobalVariable } from "../module.ts";
import { integerType, type Type } from "../type.ts";
import type { Value } from "../value.ts";
import { isIntrinsic, verifyConstant } from "./operations.ts";
import { verifyFixedSize, verifyPassed, verifyResult, verifySized } from "./types.ts";

/** How deep the expression behind each alias is, through other aliases; infinite while that is being found. */
export type AliasDepths = Map<Global, number>;

export function verifyGlobal(global: Global, aliases: AliasDepths): void {
  verifyLinkage(global);
  if (global.kind === "variable") verifyVariable(global);
  else if (global.kind === "function") verifyHeader(global);
  else {
    if (global.aliasee.type.kind !== "pointer") invalid(global, "it must point to something");
    verifyConstant(global.aliasee, global.position);
    aliasDepth(global, 0, aliases);
  }
}

function invalid(global: Global, rule: string): never {
  refuse(`Invalid ${global.kind} "@${global.name}": ${rule}`, global.position);
}

function verifyLinkage(global: Global): void {
  const { linkage, isDeclaration, kind } = global;
  const isAllowed = isDeclaration
    ? linkage === "external" || linkage === "extern_weak"
    : linkage !== "extern_weak" && (kind === "variable" || linkage !== "common" && linkage !== "appending");
  if (!isAllowed) invalid(global, `such a ${isDeclaration ? "declaration" : "definition"} cannot be ${linkage}`);
  if ((linkage === "private" || linkage === "internal") && global.visibility !== "default") {
    invalid(global, `it cannot be both ${linkage} and ${global.visibility}`);
  }
  if (isDeclaration && global.comdat) invalid(global, "a declaration cannot be in a comdat");
}

function verifyVariable(variable: GlobalVariable): void {
  const { initializer, valueType, linkage, name, position } = variable;
  if (initializer === undefined) {
    if (valueType.kind === "metadata" || valueType.kind === "token") verifySized(valueType, position);
    return;
  }
  verifyFixedSize(valueType, position);
  verifyConstant(initializer, position);
  if (linkage === "common" && (!isZero(initializer) || variable.isConstant || variable.comdat)) {
    invalid(variable, "a common variable is zero, writable and in no comdat");
  }
  if (linkage === "appending" && valueType.kind !== "array") invalid(variable, "only an array can be appending");
  if ((name === "llvm.global_ctors" || name === "llvm.global_dtors") && !isConstructorList(valueType)) {
    invalid(variable, "it must be an array of { i32, ptr, ptr }");
  }
}

function isZero(value: Value): boolean {
  if (value.kind === "aggregate") return value.members.every(isZero);
  if (value.kind === "bytes") return value.bytes.every((byte) => byte === 0);
  return value.kind === "zero" || value.kind === "scalar" && value.value === 0n;
}

function isConstructorList(type: Type): boolean {
  if (type.kind !== "array" || type.element.kind !== "struct" || type.element.fields.length !== 3) return false;
  const [priority, constructor, key] = type.element.fields;
  return priority === integerType(32) && constructor.kind === "pointer" && key.kind === "pointer";
}

function verifyHeader(fn: GlobalFunction): void {
  const { signature, personality, position } = fn;
  if (fn.threadLocal) invalid(fn, "it cannot be thread_local");
  if (personality) {
    if (personality.type.kind !== "pointer") invalid(fn, "its personality must be a pointer");
    verifyConstant(personality, position);
  }
  for (const data of [fn.prefix, fn.prologue]) {
    if (data === undefined) continue;
    verifySized(data.type, position);
    verifyConstant(data, position);
  }
  // What a declaration takes matters only where it is called.
  if (fn.isDeclaration) return;
  if (isIntrinsic(fn)) invalid(fn, "an intrinsic cannot be defined");
  verifyResult(signature, false, position);
  signature.type.parameters.forEach((type, i) => verifyPassed(type, signature.parameters[i], false, position));
}

function aliasDepth(alias: GlobalAlias, above: number, known: AliasDepths): number {
  if (known.get(alias) === Infinity) invalid(alias, "it leads back to itself");
  const depthOf = (value: Value, level: number): number => {
    within(LIMITS.nesting, level, alias.position);
    if (value.kind === "expression") {
      return 1 + value.operation.operands.reduce((most, operand) => Math.max(most, depthOf(operand, level + 1)), 0);
    }
    if (value.kind !== "global") return 1;
    const target = value.global;
    if (target.isDeclaration) invalid(alias, `"@${target.name}" must be defined in this module`);
    if (alias.kind === "ifunc" && target.kind === "variable") invalid(alias, "its resolver must be a function");
    return target.kind === "alias" || target.kind === "ifunc" ? 1 + aliasDepth(target, level + 1, known) : 1;
  };
  if (!known.has(alias)) {
    if (alias.aliasee.kind !== "global" && alias.aliasee.kind !== "expression") invalid(alias, "it must name a global");
    known.set(alias, Infinity).set(alias, within(LIMITS.nesting, depthOf(alias.aliasee, above), alias.position));
  }
  return known.get(alias)!;
}
