/**
 * Reads operands and constants. What it returns always has the type that was asked for.
 *
 * @module
 */

import { type Position, refuse } from "../../support/refusal.ts";
import { aggregateConstant, blankConstant, draftConstant, expressionConstant, splatConstant } from "../drafts.ts";
import { loneStringIn } from "../metadata.ts";
import { printType } from "../print/type.ts";
import { arrayType, integerType, memberType, METADATA, TOKEN, type Type } from "../type.ts";
import type { BlankConstant, BlockAddress, BytesConstant, Constant, GlobalAddress, Value } from "../value.ts";
import { readTuple, skipMetadata } from "./metadata.ts";
import type { Name } from "./names.ts";
import { integerConstant, readFloat, readInteger } from "./numbers.ts";
import { isOperation, readOperation } from "./operations.ts";
import type { Reader } from "./reader.ts";
import { Token } from "./scanner.ts";
import { unescapeBytes } from "./strings.ts";
import { readValueType } from "./types.ts";

export function readTypedValue(reader: Reader): Value {
  return readValue(reader, readValueType(reader));
}

export function readValue(reader: Reader, type: Type): Value {
  // Inside a constant, everything is constant.
  if (reader.token !== Token.local || reader.depth > 0) return readConstant(reader, type);
  const local = reader.scope!.use(reader.name, type, reader.start);
  reader.next();
  return local;
}

/** An argument, which unlike other operands may be metadata. */
export function readArgument(reader: Reader, type: Type): Value {
  if (type !== METADATA) return readValue(reader, type);
  let text: string | undefined;
  if (reader.is(Token.bang) && reader.isFollowedBy(Token.string)) {
    reader.next();
    text = reader.takeString();
  } else if (reader.source[reader.start] === "!") {
    const node = skipMetadata(reader);
    const resume = reader.start;
    text = loneStringIn(readTuple(reader, node));
    reader.seek(resume);
  } else readTypedValue(reader);
  return { kind: "metadata", type, text };
}

export function readTypedConstant(reader: Reader): Constant {
  return readConstant(reader, readValueType(reader));
}

export function readConstant(reader: Reader, type: Type): Constant {
  const token = reader.token;
  if (token === Token.word) return readKeywordConstant(reader, type);
  if (token === Token.global) return readAddress(reader, type);
  if (token === Token.integer && type.kind === "integer") return readInteger(reader, type);
  if ((token === Token.float || token === Token.integer) && type.kind === "float") return readFloat(reader, type);
  return readAggregate(reader, type);
}

/** A numbered global's symbol has a name like any other. */
export function globalName(reader: Reader, name: Name): Name {
  return name.number < 0 ? name : reader.input.named(`__unnamed_${name.text}`);
}

/** `type` is undefined where the text does not give one. */
function readAddress(reader: Reader, type: Type | undefined): GlobalAddress {
  const start = reader.start;
  const name = reader.takeName(Token.global, "the name of a global");
  const address = globalName(reader, name).address ?? refuse(`The global "@${name.text}" is not defined`, start);
  if (type !== undefined && address.type !== type) mismatch(`"@${name.text}"`, address.type, type, start);
  return address;
}

function mismatch(what: string, found: Type, wanted: Type, position: Position): never {
  refuse(`${what} has type ${printType(found)}, but is used as ${printType(wanted)}`, position);
}

function expectedConstant(reader: Reader, type: Type): never {
  reader.expected(`a ${reader.scope && reader.depth === 0 ? "value" : "constant"} of type ${printType(type)}`);
}

function readKeywordConstant(reader: Reader, type: Type): Constant {
  const word = reader.word;
  switch (word) {
    case "null":
    case "none":
      if (word === "null" ? type.kind !== "pointer" : type !== TOKEN) break;
      reader.next();
      return draftConstant<BlankConstant>("zero", type);
    case "true":
    case "false":
      if (type.kind !== "integer" || type.bits !== 1) break;
      reader.next();
      return integerConstant(reader, type, word === "true" ? -1 : 0);
    case "zeroinitializer":
      reader.next();
      return blankConstant("zero", type);
    case "undef":
    case "poison":
      reader.next();
      return draftConstant<BlankConstant>(word, type);
    case "c":
      return readBytes(reader, type);
    case "splat":
      return readSplat(reader, type);
    case "blockaddress":
      return readBlockAddress(reader, type);
    case "dso_local_equivalent":
    case "no_cfi":
      // Both stand for something that behaves as the function does, which the function itself does.
      reader.next();
      return readAddress(reader, type);
    case "ptrauth":
      return reader.unsupported("a ptrauth constant");
    default:
      if (isOperation(word)) return readExpression(reader, type);
      if (type.kind === "integer" && word.startsWith("0x", 1)) return readInteger(reader, type);
  }
  expectedConstant(reader, type);
}

function readBytes(reader: Reader, type: Type): Constant {
  reader.next();
  if (!reader.is(Token.string)) reader.expected("a string");
  const bytes = unescapeBytes(reader.source.slice(reader.start + 1, reader.end - 1), reader.start);
  if (type.kind !== "array" || type.length !== bytes.length || type.element !== integerType(8)) {
    mismatch("The string", arrayType(bytes.length, integerType(8)), type, reader.start);
  }
  reader.next();
  const constant = draftConstant<BytesConstant>("bytes", type);
  constant.bytes = bytes;
  return constant;
}

function readMember(reader: Reader, type: Type): Constant {
  const start = reader.start;
  const written = readValueType(reader);
  if (written !== type) mismatch("The member", written, type, start);
  return readConstant(reader, type);
}

function readSplat(reader: Reader, type: Type): Constant {
  if (type.kind !== "vector" && type.kind !== "scalable") expectedConstant(reader, type);
  reader.next();
  reader.expect(Token.openParen);
  reader.descend();
  const lane = readMember(reader, type.element);
  reader.ascend();
  reader.expect(Token.closeParen);
  return splatConstant(type, lane);
}

function readBlockAddress(reader: Reader, type: Type): Constant {
  if (type.kind !== "pointer") expectedConstant(reader, type);
  reader.next();
  reader.expect(Token.openParen);
  const address = readAddress(reader, type);
  reader.expect(Token.comma);
  const block = reader.takeName(Token.local, "a label").text;
  reader.expect(Token.closeParen);
  const constant: BlockAddress = { kind: "blockaddress", type, function: address.global, block };
  if (reader.scope === undefined) reader.earlyBlockAddresses.push([constant, address]);
  return constant;
}

function readExpression(reader: Reader, type: Type): Constant {
  const start = reader.start;
  reader.descend();
  const operation = readOperation(reader, start, true);
  reader.ascend();
  if (operation.type !== type) mismatch("The expression", operation.type, type, start);
  return expressionConstant(operation);
}

function readAggregate(reader: Reader, type: Type): Constant {
  const start = reader.start;
  const members: Constant[] = [];
  if (type.kind !== "array" && type.kind !== "struct" && type.kind !== "vector") expectedConstant(reader, type);
  const angled = type.kind === "vector" || type.kind === "struct" && type.packed;
  const count = type.kind === "struct" ? type.fields.length : type.length;
  if (!reader.accept(angled ? Token.less : type.kind === "array" ? Token.openBracket : Token.openBrace)) {
    expectedConstant(reader, type);
  }
  if (angled && type.kind === "struct") reader.expect(Token.openBrace);
  const closing = type.kind === "vector"
    ? Token.greater
    : type.kind === "array"
    ? Token.closeBracket
    : Token.closeBrace;
  reader.descend();
  if (!reader.is(closing)) {
    do {
      if (members.length === count) reader.fail(`Too many members for ${printType(type)}`);
      members.push(readMember(reader, type.kind === "vector" ? type.element : memberType(type, members.length)));
    } while (reader.accept(Token.comma));
  }
  reader.ascend();
  reader.expect(closing);
  if (angled && type.kind === "struct") reader.expect(Token.greater);
  if (members.length < count) refuse(`Too few members for ${printType(type)}: ${members.length}`, start);
  return aggregateConstant(type, members);
}
