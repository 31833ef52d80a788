/**
 * Declares the intrinsics that vector code calls. They belong to no module, like those that a call declares in text.
 *
 * @module
 */

import { draftConstant, draftGlobal } from "../../../core/ir/drafts.ts";
import { type GlobalFunction, NO_ATTRIBUTES, type Signature } from "../../../core/ir/module.ts";
import { functionType, pointerType, type Type } from "../../../core/ir/type.ts";
import type { GlobalAddress } from "../../../core/ir/value.ts";
import { NO_POSITION } from "../../../core/support/refusal.ts";

const PURE = new Map([["memory", "none"], ["nounwind", ""], ["speculatable", ""], ["willreturn", ""]]);

const declared = new Map<string, GlobalAddress>();

function suffixOf(type: Type): string {
  if (type.kind === "vector") return `v${type.length}${suffixOf(type.element)}`;
  return type.kind === "float" ? `f${type.format.bits}` : `i${type.kind === "integer" && type.bits}`;
}

/** Requires: the intrinsic is pure, and overloaded on one type, of integers or floats. */
export function pureIntrinsic(stem: string, result: Type, parameters: readonly Type[]): GlobalAddress {
  const name = `llvm.${stem}.${suffixOf(parameters.find(({ kind }) => kind === "vector") ?? result)}`;
  if (declared.has(name)) return declared.get(name)!;
  const signature: Signature = {
    type: functionType(result, parameters),
    convention: "ccc",
    result: NO_ATTRIBUTES,
    parameters: parameters.map(() => NO_ATTRIBUTES),
    attributes: PURE,
    isCold: false,
    returnsTwice: false,
    isUnmergeable: false,
  };
  const fields = { kind: "function", isDeclaration: true, isIntrinsic: true, signature };
  const address = draftConstant<GlobalAddress>("global", pointerType());
  address.global = Object.assign(draftGlobal(name, -1, 0, NO_POSITION), fields) as GlobalFunction;
  declared.set(name, address);
  return address;
}
