/**
 * Reads the attributes of parameters and functions, and calling conventions. Equal lists of
 * attributes give the same object.
 *
 * @module
 */

import { refuse } from "../../support/refusal.ts";
import { numberedConvention } from "../conventions.ts";
import { type AttributeSyntax, FUNCTION_KEYWORDS, PARAMETER_SYNTAX } from "../keywords.ts";
import { type FunctionAttributes, NO_ATTRIBUTES, type ParameterAttributes } from "../module.ts";
import { NO_FUNCTION_ATTRIBUTES, withAttribute } from "../signatures.ts";
import type { Type } from "../type.ts";
import type { Reader } from "./reader.ts";
import { Token } from "./scanner.ts";
import { readType } from "./types.ts";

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

export function readParameterAttributes(reader: Reader, keepsExtents = reader.keepsExtents): ParameterAttributes {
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
    let word = reader.word;
    const syntax = PARAMETER_SYNTAX.get(word);
    if (syntax === undefined) break;
    if (syntax === "unsupported") reader.unsupported(`the attribute ${word}`);
    reader.next();
    if (syntax === "ignored") {
      const capturesNothing = word === "captures" && reader.source.startsWith("(none)", reader.start);
      if (keepsExtents && word === "dereferenceable") word = readExtent(reader);
      else {
        if (reader.is(Token.openParen)) reader.skipGroup();
        if (!capturesNothing) continue;
        word = "nocapture";
      }
    }
    known = known.step(word);
    const argument = syntax === "keyword" || syntax === "ignored" ? undefined : readAttributeArgument(reader, syntax);
    if (argument !== undefined) known = known.step(argument);
    known.value ??= withAttribute(attributes, word, argument);
    attributes = known.value;
  }
  return attributes;
}

function readExtent(reader: Reader): string {
  reader.expect(Token.openParen);
  const bytes = reader.number;
  reader.expect(Token.integer);
  reader.expect(Token.closeParen);
  return `dereferenceable(${Math.min(bytes, 2 ** 32)})`;
}

function readAttributeArgument(reader: Reader, syntax: AttributeSyntax): Type | number {
  const parenthesized = reader.accept(Token.openParen);
  if (syntax === "type" && !parenthesized) reader.expected("a type in parentheses");
  const argument = syntax === "type" ? readType(reader) : readAlignment(reader);
  if (parenthesized) reader.expect(Token.closeParen);
  return argument;
}

export function readConvention(reader: Reader): string {
  const word = reader.word;
  if (reader.token !== Token.word || reader.name.builtinType !== undefined || word === "noundef") return "ccc";
  if (reader.acceptWord("cc")) return numberedConvention(reader.takeCount());
  if (!/^(\w+cc|cc\d+|(ptx|spir|amdgpu|aarch64|avr|intel|x86)_(?!fp80|mmx|amx)\w+)$/.test(word)) return "ccc";
  reader.next();
  return /^cc\d/.test(word) ? numberedConvention(Number(word.slice(2))) : word;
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
