/**
 * Reads types.
 *
 * @module
 */

import { refuse } from "../../support/refusal.ts";
import { LIMITS, within } from "../limits.ts";
import { printType } from "../print/type.ts";
import { checkedVectorType, isValueType } from "../results.ts";
import {
  arrayType,
  doubleDoubleType,
  FLOAT_TYPES,
  type FloatName,
  functionType,
  integerType,
  LABEL,
  METADATA,
  pointerType,
  structType,
  TOKEN,
  type Type,
  VOID,
  X86_MMX,
} from "../type.ts";
import type { Reader } from "./reader.ts";
import { Token } from "./scanner.ts";

export function readType(reader: Reader): Type {
  let type = reader.token === Token.word ? reader.name.builtinType : undefined;
  if (type !== undefined) reader.next();
  else type = readBaseType(reader);
  const hasSuffix = reader.token === Token.star || reader.token === Token.openParen || reader.word === "addrspace";
  return hasSuffix ? readSuffixes(reader, type) : type;
}

/** The type of something that is passed or stored. */
export function readValueType(reader: Reader): Type {
  const start = reader.start;
  const type = readType(reader);
  if (!isValueType(type)) {
    refuse(`Expected the type of a value, found ${printType(type)}`, start);
  }
  return type;
}

/** Reads `addrspace(N)`, if it is there. */
export function readAddressSpace(reader: Reader, otherwise = 0): number {
  if (!reader.acceptWord("addrspace")) return otherwise;
  reader.expect(Token.openParen);
  const start = reader.start;
  const space = within(LIMITS.addressSpace, reader.takeCount(), start);
  reader.expect(Token.closeParen);
  return space;
}

/** Reads `{ ... }`, or `<{ ... }>`. */
export function readFields(reader: Reader): Type[] {
  const packed = reader.accept(Token.less);
  const fields: Type[] = [];
  reader.expect(Token.openBrace);
  if (!reader.is(Token.closeBrace)) {
    do fields.push(readValueType(reader)); while (reader.accept(Token.comma));
  }
  reader.expect(Token.closeBrace);
  if (packed) reader.expect(Token.greater);
  return fields;
}

export function isAtStruct(reader: Reader): boolean {
  return reader.is(Token.openBrace) || reader.is(Token.less) && reader.isFollowedBy(Token.openBrace);
}

function readBaseType(reader: Reader): Type {
  if (reader.is(Token.word) || reader.is(Token.local)) {
    const name = reader.name;
    const isBuiltin = reader.is(Token.word);
    if (isBuiltin) name.builtinType = builtinType(reader);
    const type = isBuiltin ? name.builtinType : name.namedType;
    if (type === undefined) reader.fail(`Expected a type, but no type "%${name.text}" is defined`);
    reader.next();
    return type;
  }
  const packed = reader.is(Token.less);
  reader.descend();
  const type = isAtStruct(reader) ? structType(readFields(reader), packed) : readSequenceType(reader);
  reader.ascend();
  return type;
}

function builtinType(reader: Reader): Type {
  const word = reader.word;
  if (/^i[1-9]\d*$/.test(word)) return integerType(within(LIMITS.integerBits, Number(word.slice(1)), reader.start));
  if (Object.hasOwn(FLOAT_TYPES, word)) return FLOAT_TYPES[word as FloatName];
  if (word === "ptr") return pointerType();
  if (word === "x86_mmx") return X86_MMX;
  if (word === "ppc_fp128") return doubleDoubleType();
  if (["x86_amx", "target"].includes(word)) reader.unsupported(`the type ${word}`);
  return [VOID, LABEL, METADATA, TOKEN].find((type) => type.kind === word) ?? reader.expected("a type");
}

function readSequenceType(reader: Reader): Type {
  const start = reader.start;
  const isVector = reader.accept(Token.less);
  if (!isVector && !reader.accept(Token.openBracket)) reader.expected("a type");
  const isScalable = isVector && reader.acceptWord("vscale");
  if (isScalable) reader.expectWord("x");
  const length = readLength(reader);
  const element = readValueType(reader);
  reader.expect(isVector ? Token.greater : Token.closeBracket);
  return isVector ? checkedVectorType(length, element, start, isScalable) : arrayType(length, element);
}

/** Reads `3 x`, or `3x`. */
function readLength(reader: Reader): number {
  const joined = reader.is(Token.integer) ? null : /^(\d{1,15})x$/.exec(reader.text());
  const length = joined ? Number(joined[1]) : reader.takeCount();
  if (joined) reader.next();
  else reader.expectWord("x");
  return length;
}

/** Parameter lists, address spaces, and the stars of typed pointers. */
function readSuffixes(reader: Reader, type: Type): Type {
  for (;;) {
    if (reader.accept(Token.star)) type = pointerType();
    else if (reader.is(Token.openParen)) type = readFunctionType(reader, type);
    else if (reader.word === "addrspace") {
      const space = readAddressSpace(reader);
      if (!reader.accept(Token.star) && type !== pointerType()) reader.expected('"*"');
      type = pointerType(space);
    } else return type;
  }
}

function readFunctionType(reader: Reader, result: Type): Type {
  if (result.kind === "function") reader.fail("A function cannot return a function");
  const parameters: Type[] = [];
  let variadic = false;
  reader.descend();
  reader.next();
  if (!reader.is(Token.closeParen)) {
    do {
      variadic = reader.acceptWord("...");
      if (!variadic) parameters.push(readValueType(reader));
    } while (!variadic && reader.accept(Token.comma));
  }
  reader.expect(Token.closeParen);
  reader.ascend();
  return functionType(result, parameters, variadic);
}
