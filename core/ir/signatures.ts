/**
 * Makes signatures and the attributes in them, for every kind of source. Equal ones are the same object within a module.
 *
 * @module
 */

import { listFrom } from "../support/tables.ts";
import type { Trie } from "../support/trie.ts";
import { LIMITS } from "./limits.ts";
import type { FunctionAttributes, ParameterAttributes, Signature } from "./module.ts";
import { functionType, type Type } from "./type.ts";

/** What makes equal attributes and equal signatures one object. */
export interface SignatureTables {
  readonly parameterAttributes: Trie<ParameterAttributes>;
  readonly signatures: Trie<Signature>;
}

export const NO_FUNCTION_ATTRIBUTES: FunctionAttributes = new Map();

/** The keywords that change how an argument is passed. */
const PASSING_KEYWORDS = ["sret", "inreg", "nest", "swiftself", "swiftasync", "swifterror"];

export function withAttribute(old: ParameterAttributes, word: string, argument?: Type | number): ParameterAttributes {
  // Optimizers write the greatest alignment of all on null pointers.
  const align = typeof argument === "number" ? Math.min(argument, LIMITS.alignment.most) : undefined;
  const isKeyword = align === undefined && !["signext", "zeroext", "byval", "elementtype"].includes(word);
  return {
    extension: word === "signext" || word === "zeroext" ? word : old.extension,
    byval: word === "byval" ? argument as Type : old.byval,
    elementType: word === "elementtype" ? argument as Type : old.elementType,
    align: word === "align" ? align! : old.align,
    stackAlign: word === "alignstack" ? align! : old.stackAlign,
    keywords: isKeyword ? new Set(old.keywords).add(word) : old.keywords,
    affectsPlace: old.affectsPlace || word === "byval" || word === "alignstack" || PASSING_KEYWORDS.includes(word),
  };
}

/** A call passes an argument as the callee's declaration says, even if it does not repeat that. */
export function inheritPassing(
  tables: SignatureTables,
  site: ParameterAttributes,
  declared: ParameterAttributes,
): ParameterAttributes {
  if (site === declared || !declared.affectsPlace && declared.extension === "none") return site;
  return tables.parameterAttributes.step(site).step(declared).value ??= mergePassing(site, declared);
}

function mergePassing(site: ParameterAttributes, declared: ParameterAttributes): ParameterAttributes {
  const missing = PASSING_KEYWORDS.filter((word) => declared.keywords.has(word) && !site.keywords.has(word));
  const extension = site.extension === "none" ? declared.extension : site.extension;
  if (missing.length === 0 && extension === site.extension && !declared.byval && !declared.stackAlign) return site;
  return {
    extension,
    byval: site.byval ?? declared.byval,
    elementType: site.elementType,
    align: site.align || (declared.byval ? declared.align : 0),
    stackAlign: site.stackAlign || declared.stackAlign,
    keywords: new Set([...site.keywords, ...missing]),
    affectsPlace: site.affectsPlace || declared.affectsPlace,
  };
}

/** Whether a call with these types agrees with the declaration, whichever of them is variadic. */
export function hasTypes({ type }: Signature, result: Type, parameters: readonly Type[]): boolean {
  if (type.result !== result || type.parameters.length !== parameters.length) return false;
  for (let i = 0; i < parameters.length; i++) if (type.parameters[i] !== parameters[i]) return false;
  return true;
}

/** A signature's parts, as a call or a function's header gives them. */
export interface SignatureParts extends Omit<Signature, "type" | "isCold" | "returnsTwice" | "isUnmergeable"> {
  readonly resultType: Type;
  readonly parameterTypes: readonly Type[];
  readonly variadic: boolean;
}

export function internSignature(tables: SignatureTables, parts: SignatureParts): Signature {
  const { convention, result, parameters, attributes, resultType, parameterTypes, variadic } = parts;
  let known = tables.signatures.step(convention).step(attributes).step(resultType).step(result);
  for (let i = 0; i < parameterTypes.length; i++) known = known.step(parameterTypes[i]);
  if (variadic) known = known.step("...");
  for (let i = 0; i < parameters.length; i++) known = known.step(parameters[i]);
  return known.value ??= {
    type: functionType(resultType, parameterTypes, variadic),
    convention,
    result,
    // A copy has no room to spare.
    parameters: listFrom(parameters),
    attributes,
    isCold: attributes.has("cold"),
    returnsTwice: attributes.has("returns_twice"),
    isUnmergeable: attributes.has("nomerge") || attributes.has("convergent"),
  };
}

/** The signature of a call, whose callee has the `declared` one if it is a function. It changes `parameters`. */
export function internCallSignature(
  tables: SignatureTables,
  parts: SignatureParts & { result: ParameterAttributes; parameters: ParameterAttributes[] },
  declared: Signature | undefined,
): Signature {
  if (declared !== undefined && hasTypes(declared, parts.resultType, parts.parameterTypes)) {
    const { parameters } = parts;
    const count = Math.min(declared.parameters.length, parameters.length);
    parts.result = inheritPassing(tables, parts.result, declared.result);
    for (let i = 0; i < count; i++) parameters[i] = inheritPassing(tables, parameters[i], declared.parameters[i]);
  }
  return internSignature(tables, parts);
}
