/**
 * Reads the attributes of parameters and functions, and calling conventions. Equal lists of
 * attributes give the same object, and so do equal signatures.
 *
 * @module
 */

import { refuse } from "../../support/refusal.ts";
import { listFrom } from "../../support/tables.ts";
import { FUNCTION_KEYWORDS } from "../keywords.ts";
import { LIMITS } from "../limits.ts";
import { type FunctionAttributes, NO_ATTRIBUTES, type ParameterAttributes, type Signature } from "../module.ts";
import { functionType, type Type } from "../type.ts";
import type { Reader } from "./reader.ts";
import { Token } from "./scanner.ts";
import { readType } from "./types.ts";

/** What makes equal attributes and equal signatures one object, within a module. */
export type SignatureTables = Pick<Reader, "parameterAttributes" | "signatures">;

const NO_FUNCTION_ATTRIBUTES: FunctionAttributes = new Map();

type AttributeSyntax = "keyword" | "type" | "alignment" | "ignored" | "unsupported";

const PARAMETER_SYNTAX = new Map(
  Object.entries<string>({
    keyword: "signext zeroext noext inreg nest noalias nocapture nofree nonnull noundef readnone readonly writeonly " +
      "returned immarg swiftself swiftasync swifterror allocalign allocptr writable dead_on_unwind",
    type: "byval byref sret elementtype",
    alignment: "align alignstack",
    ignored: "dereferenceable dereferenceable_or_null range captures initializes nofpclass dead_on_return",
    unsupported: "inalloca preallocated",
  }).flatMap(([syntax, words]) => words.split(" ").map((word) => [word, syntax as AttributeSyntax])),
);

/** The keywords that change how an argument is passed. */
const PASSING_KEYWORDS = ["sret", "inreg", "nest", "swiftself", "swiftasync", "swifterror"];

/** What may stand between the parentheses of a function's attribute. */
const ARGUMENT_TOKENS = [Token.word, Token.label, Token.integer, Token.string, Token.comma, Token.bar];

export function readAlignment(reader: Reader): number {
  const start = reader.start;
  const align = reader.takeCount();
  if (align !== 2 ** 32 && (align === 0 || align > 2 ** 31 || (align & align - 1) !== 0)) {
    refuse(`An alignment is a power of two up to 2^32, which ${align} is not`, start);
  }
  return align;
}

export function readParameterAttributes(reader: Reader): ParameterAttributes {
  let known = reader.parameterAttributes;
  let attributes = NO_ATTRIBUTES;
  while (reader.token === Token.word ? reader.name.builtinType === undefined : reader.token === Token.string) {
    if (reader.token === Token.string) {
      const key = `"${reader.takeString()}"`;
      if (reader.accept(Token.equals)) reader.takeString();
      known = known.step(key);
      known.value ??= withAttribute(attributes, key);
      attributes = known.value;
      continue;
    }
    const word = reader.word;
    const syntax = PARAMETER_SYNTAX.get(word);
    if (syntax === undefined) break;
    if (syntax === "unsupported") reader.unsupported(`the attribute ${word}`);
    reader.next();
    if (syntax === "ignored") {
      if (reader.is(Token.openParen)) reader.skipGroup();
      continue;
    }
    known = known.step(word);
    const argument = syntax === "keyword" ? undefined : readAttributeArgument(reader, syntax);
    if (argument !== undefined) known = known.step(argument);
    known.value ??= withAttribute(attributes, word, argument);
    attributes = known.value;
  }
  return attributes;
}

function readAttributeArgument(reader: Reader, syntax: AttributeSyntax): Type | number {
  const parenthesized = reader.accept(Token.openParen);
  if (syntax === "type" && !parenthesized) reader.expected("a type in parentheses");
  const argument = syntax === "type" ? readType(reader) : readAlignment(reader);
  if (parenthesized) reader.expect(Token.closeParen);
  return argument;
}

function withAttribute(old: ParameterAttributes, word: string, argument?: Type | number): ParameterAttributes {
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

export function readConvention(reader: Reader): string {
  const word = reader.word;
  if (reader.token !== Token.word || reader.name.builtinType !== undefined || word === "noundef") return "ccc";
  if (reader.acceptWord("cc")) return numberedConvention(reader.takeCount());
  if (!/^(\w+cc|cc\d+|(ptx|spir|amdgpu|aarch64|avr|intel|x86)_(?!fp80|mmx|amx)\w+)$/.test(word)) return "ccc";
  reader.next();
  return /^cc\d/.test(word) ? numberedConvention(Number(word.slice(2))) : word;
}

function numberedConvention(number: number): string {
  return number === 0 ? "ccc" : number === 8 ? "fastcc" : number === 9 ? "coldcc" : `cc${number}`;
}

/** Reads `{ ... }` of an `attributes` definition. */
export function readAttributeGroup(reader: Reader): FunctionAttributes {
  const attributes = new Map<string, string>();
  reader.expect(Token.openBrace);
  while (!reader.accept(Token.closeBrace)) readFunctionAttribute(reader, attributes);
  return attributes;
}

/** Reads what follows a parameter list. A group that is never defined is empty, as it is in LLVM. */
export function readFunctionAttributes(reader: Reader): FunctionAttributes {
  let shared = NO_FUNCTION_ATTRIBUTES;
  let own: Map<string, string> | undefined;
  for (;;) {
    if (reader.is(Token.attributeGroup)) {
      const group = reader.attributeGroups.get(reader.number) ?? NO_FUNCTION_ATTRIBUTES;
      reader.next();
      if (own === undefined && shared.size === 0) shared = group;
      else if (group.size > 0) {
        own ??= new Map(shared);
        for (const [key, value] of group) own.set(key, value);
      }
    } else if (reader.is(Token.string) || reader.is(Token.word) && FUNCTION_KEYWORDS.has(reader.word)) {
      own ??= new Map(shared);
      readFunctionAttribute(reader, own);
    } else return own ?? shared;
  }
}

function readFunctionAttribute(reader: Reader, attributes: Map<string, string>): void {
  if (reader.is(Token.string)) {
    const key = reader.takeString();
    const value = reader.accept(Token.equals) ? reader.takeString() : "";
    // In quotes, a keyword means nothing.
    if (!FUNCTION_KEYWORDS.has(key) && key !== "align") attributes.set(key, value);
    return;
  }
  if (reader.is(Token.word) && !FUNCTION_KEYWORDS.has(reader.word) && reader.word !== "align") {
    reader.unsupported(`the attribute ${reader.word}`);
  }
  const key = reader.takeName(Token.word, "an attribute").text;
  const start = reader.end;
  let value = "";
  if (reader.accept(Token.equals)) value = String(readAlignment(reader));
  else if (reader.accept(Token.openParen)) {
    while (ARGUMENT_TOKENS.includes(reader.token)) reader.next();
    value = reader.source.slice(start, reader.start);
    reader.expect(Token.closeParen);
  }
  attributes.set(key, value);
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
