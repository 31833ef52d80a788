/**
 * When a definition may take the place of a declaration.
 *
 * @module
 */

import type { Global, GlobalVariable, Signature } from "../module.ts";
import { printParameterAttributes } from "../print/signature.ts";
import { printType } from "../print/type.ts";
import type { Type } from "../type.ts";
import { mistake } from "./mistake.ts";
import type { BuiltSignature } from "./signature.ts";

function typeOf(global: Global): Type {
  return global.kind === "function" ? global.signature.type : global.valueType;
}

function passingOf(signature: Signature): string {
  const { convention, structs, result, parameters } = signature as BuiltSignature;
  return [convention, structs, ...[result, ...parameters].map(printParameterAttributes)].join();
}

/** All that the code which mentions a global has relied on, besides its type. */
function accessOf(global: Global): string {
  if (global.kind === "function") return passingOf(global.signature);
  return [global.addressSpace, (global as GlobalVariable).threadLocal].join();
}

export function checkCompletion(declared: Global, defined: Global): void {
  const name = `"@${declared.name}"`;
  if (!declared.isDeclaration || defined.isDeclaration || declared.kind !== defined.kind) {
    mistake(`The module has ${name} already`);
  }
  const [had, given] = [declared, defined].map(typeOf);
  if (had !== given) mistake(`${name} has type ${printType(had)}, not ${printType(given)}`);
  if (accessOf(declared) !== accessOf(defined)) {
    const what = declared.kind === "function" ? "passes its values" : "is reached";
    mistake(`${name} ${what} in another way than its declaration says`);
  }
  if (defined.align !== 0 && defined.align < declared.align || defined.align === 0 && declared.align !== 0) {
    mistake(`${name} was declared with an alignment of ${declared.align}, so its definition must give as much`);
  }
}
