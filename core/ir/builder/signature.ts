/**
 * Turns the options of a function or a call into a signature.
 *
 * @module
 */

import { nextPowerOfTwo } from "../../support/bits.ts";
import { LIMITS } from "../limits.ts";
import { NO_ATTRIBUTES, type ParameterAttributes, type Signature } from "../module.ts";
import type { FunctionType, Type } from "../type.ts";
import { formOf } from "./c/forms.ts";
import { mistake, wholeNumber } from "./mistake.ts";
import { encodeText } from "./names.ts";

/** How an argument or a result is passed, where a C ABI needs more than its type. */
export interface Passing {
  /** A narrow integer is widened on its way. */
  readonly extension?: "signext" | "zeroext";
  /** The pointer stands for a copy of a value of this type. */
  readonly byval?: Type;
  /** The pointer is where the function puts its result. */
  readonly sret?: boolean;
  /** What the pointer is a multiple of. */
  readonly align?: number;
}

/** What a caller and a callee must agree on besides types. */
export interface SignatureOptions {
  /** `ccc`, C's, by default. */
  readonly convention?:
    | "ccc"
    | "fastcc"
    | "coldcc"
    | "tailcc"
    | "swifttailcc"
    | "swiftcc"
    | "ghccc"
    | "preserve_mostcc"
    | "preserve_allcc"
    | "preserve_nonecc"
    | "ptx_kernel";
  /**
   * How `ccc` passes a struct by value: as the target's C compiler does, by default, or member by member, as the same
   * signature does in IR's text.
   */
  readonly structs?: "c" | "llvm";
  /** How the result is passed. */
  readonly result?: Passing;
  /** How each argument is passed, by its place. */
  readonly parameters?: Readonly<Record<number, Passing>>;
  /** Keywords such as `{ noreturn: "" }`, and others such as `{ "target-cpu": "haswell" }`. */
  readonly attributes?: Readonly<Record<string, string>>;
}

/** A signature as it was written, before C's rules have been applied to it. */
export interface BuiltSignature extends Signature {
  readonly structs: SignatureOptions["structs"];
}

/** Zero leaves it to the target. */
export function alignment(align: number | undefined): number {
  if (align === undefined) return 0;
  wholeNumber("An alignment", align, 1, LIMITS.alignment.most);
  return align === nextPowerOfTwo(align) ? align : mistake(`An alignment must be a power of two, not ${align}`);
}

function attributesOf(passing: Passing | undefined): ParameterAttributes {
  if (passing === undefined) return NO_ATTRIBUTES;
  const { extension = "none", byval, sret = false, align } = passing;
  const keywords = new Set(sret ? ["sret"] : []);
  return { ...NO_ATTRIBUTES, extension, byval, keywords, align: alignment(align), affectsPlace: sret || !!byval };
}

export function signatureOf(
  type: FunctionType,
  options: SignatureOptions,
  count = type.parameters.length,
): BuiltSignature {
  const { convention = "ccc", result, parameters = {}, attributes = {}, structs = "c" } = options;
  const isByHand = Object.values(parameters).some((each) => each?.byval || each?.sret);
  if (formOf(type) && (convention !== "ccc" || structs !== "c" || isByHand)) {
    mistake("A signature from ir.c has C's convention, and says for itself how its structs are passed");
  }
  for (const place of Object.keys(parameters)) wholeNumber("A parameter's place", Number(place), 0, count - 1);
  return {
    type,
    convention,
    structs,
    result: attributesOf(result),
    parameters: Array.from({ length: count }, (_, i) => attributesOf(parameters[i])),
    attributes: new Map(Object.entries(attributes).map(([key, value]) => [encodeText(key), encodeText(value)])),
    isCold: "cold" in attributes,
    returnsTwice: "returns_twice" in attributes,
    isUnmergeable: "nomerge" in attributes || "convergent" in attributes,
  };
}
