/**
 * Makes a constant from its record. What it returns always has the type that was asked for.
 *
 * @module
 */

import { NO_POSITION } from "../../support/refusal.ts";
import {
  aggregateConstant,
  blankConstant,
  draftConstant,
  expressionConstant,
  scalarConstant,
  splatConstant,
} from "../drafts.ts";
import type { Computation } from "../instruction.ts";
import { elementOf, elementPointerType, takeShuffleMask } from "../results.ts";
import { type FloatType, integerType, memberType, type Type } from "../type.ts";
import type { BytesConstant, Constant, InlineAssembly, Value } from "../value.ts";
import { type BitRecord, damaged } from "./bitstream.ts";
import { afterRange, fieldAt, signedAt, textOf, unsignedAt, unsupported } from "./fields.ts";
import { binaryOpcode, castOpcode, comparison, computation } from "./opcodes.ts";
import type { TypeTable } from "./types.ts";

export enum ConstantCode {
  setType = 1,
  null = 2,
  undef = 3,
  integer = 4,
  wideInteger = 5,
  float = 6,
  aggregate = 7,
  string = 8,
  terminatedString = 9,
  binary = 10,
  cast = 11,
  plainElementPointer = 12,
  select = 13,
  extractElement = 14,
  insertElement = 15,
  shuffle = 16,
  compare = 17,
  resizingShuffle = 19,
  inboundsElementPointer = 20,
  blockAddress = 21,
  data = 22,
  elementPointerWithIndex = 24,
  unary = 25,
  poison = 26,
  localEquivalent = 27,
  noCfi = 29,
  inlineAssembly = 30,
  elementPointerWithRange = 31,
  elementPointer = 32,
  signedPointer = 33,
  signedPointerWithSymbol = 34,
}

export interface ConstantContext {
  readonly types: TypeTable;
  constantAt(id: number): Constant;
}

/** Bitcode knows blocks by their index alone. */
export function blockName(index: number): string {
  return `b${index}`;
}

function mistyped(): never {
  damaged("a constant does not suit its type");
}

export function readConstant(record: BitRecord, type: Type, context: ConstantContext): Value {
  const value = readUnchecked(record, type, context);
  return value.type === type ? value : mistyped();
}

function readUnchecked(record: BitRecord, type: Type, context: ConstantContext): Value {
  switch (record.code) {
    case ConstantCode.integer:
      return type.kind === "integer" ? scalarConstant(type, signedAt(record, 0)) : splat(record, type, context);
    case ConstantCode.wideInteger:
      return type.kind === "integer" ? scalarConstant(type, wideInteger(record)) : splat(record, type, context);
    case ConstantCode.float:
      return type.kind === "float" ? scalarConstant(type, floatBits(record, type)) : splat(record, type, context);
    case ConstantCode.null:
      return blankConstant("zero", type);
    case ConstantCode.undef:
      return blankConstant("undef", type);
    case ConstantCode.poison:
      return blankConstant("poison", type);
    case ConstantCode.aggregate:
      return checkedAggregate(type, record.fields.map((id) => context.constantAt(id)));
    case ConstantCode.string:
    case ConstantCode.terminatedString:
      return readBytes(record, type);
    case ConstantCode.data:
      return readData(record, type);
    case ConstantCode.blockAddress: {
      const address = context.constantAt(fieldAt(record, 1));
      if (address.kind !== "global") mistyped();
      return {
        kind: "blockaddress",
        type: address.type,
        // The function may be read after this constant is.
        get function() {
          return address.global;
        },
        block: blockName(fieldAt(record, 2)),
      };
    }
    case ConstantCode.localEquivalent:
    case ConstantCode.noCfi:
      // Both stand for something that behaves as the function does, which the function itself does.
      return context.constantAt(fieldAt(record, 1));
    case ConstantCode.inlineAssembly:
      return readInlineAssembly(record, type);
    case ConstantCode.signedPointer:
    case ConstantCode.signedPointerWithSymbol:
      return unsupported("a ptrauth constant");
    default:
      return expressionConstant(readExpression(record, type, context));
  }
}

function splat(record: BitRecord, type: Type, context: ConstantContext): Constant {
  if (type.kind !== "vector" && type.kind !== "scalable") mistyped();
  return splatConstant(type, readConstant(record, type.element, context) as Constant);
}

/** Each word is written as a signed number, the lowest first. */
function wideInteger(record: BitRecord): bigint {
  const digits = record.fields.map((_, i) => BigInt.asUintN(64, signedAt(record, i)).toString(16).padStart(16, "0"));
  return BigInt(`0x0${digits.reverse().join("")}`);
}

function floatBits(record: BitRecord, { name }: FloatType): bigint {
  const first = unsignedAt(record, 0);
  if (name === "x86_fp80") return first << 16n | unsignedAt(record, 1) & 0xffffn;
  return name === "fp128" || name === "ppc_fp128" ? unsignedAt(record, 1) << 64n | first : first;
}

function checkedAggregate(type: Type, members: readonly Constant[]): Constant {
  if (type.kind !== "array" && type.kind !== "struct" && type.kind !== "vector") mistyped();
  if (members.length !== (type.kind === "struct" ? type.fields.length : type.length)) mistyped();
  for (let i = 0; i < members.length; i++) {
    if (members[i].type !== (type.kind === "vector" ? type.element : memberType(type, i))) mistyped();
  }
  return aggregateConstant(type, members);
}

function readBytes({ code, fields }: BitRecord, type: Type): Constant {
  const bytes = new Uint8Array(fields.length + Number(code === ConstantCode.terminatedString));
  bytes.set(fields);
  if (type.kind !== "array" || type.length !== bytes.length || type.element !== integerType(8)) mistyped();
  const constant = draftConstant<BytesConstant>("bytes", type);
  constant.bytes = bytes;
  return constant;
}

function readData(record: BitRecord, type: Type): Constant {
  const element = type.kind === "array" || type.kind === "vector" ? type.element : mistyped();
  if (element.kind !== "integer" && element.kind !== "float") mistyped();
  return checkedAggregate(type, record.fields.map((_, i) => scalarConstant(element, unsignedAt(record, i))));
}

function readInlineAssembly(record: BitRecord, type: Type): InlineAssembly {
  const flags = fieldAt(record, 1);
  const templateEnd = 3 + fieldAt(record, 2);
  if (flags & 8) unsupported("inline assembly that unwinds");
  return {
    kind: "asm",
    type,
    template: textOf(record.fields, 3, templateEnd),
    constraints: textOf(record.fields, templateEnd + 1, templateEnd + 1 + fieldAt(record, templateEnd)),
    sideEffects: (flags & 1) !== 0,
    alignsStack: (flags & 2) !== 0,
    intelDialect: (flags & 4) !== 0,
  };
}

function readExpression(record: BitRecord, type: Type, context: ConstantContext): Computation {
  const { code, fields } = record;
  const operandsAt = (...indices: number[]): Constant[] => indices.map((i) => context.constantAt(fieldAt(record, i)));
  switch (code) {
    case ConstantCode.binary: {
      const operands = operandsAt(1, 2);
      return computation(binaryOpcode(fields[0], type), operands[0].type, operands, fields[3] ?? 0, NO_POSITION);
    }
    case ConstantCode.unary: {
      const operands = operandsAt(1);
      return computation("fneg", operands[0].type, operands, 0, NO_POSITION);
    }
    case ConstantCode.cast:
      return computation(castOpcode(fields[0]), type, operandsAt(2), 0, NO_POSITION);
    case ConstantCode.compare:
      return comparison(operandsAt(1, 2), fieldAt(record, 3), 0, NO_POSITION);
    case ConstantCode.select: {
      const operands = operandsAt(0, 1, 2);
      return computation("select", operands[1].type, operands, 0, NO_POSITION);
    }
    case ConstantCode.extractElement: {
      const draft = computation("extractelement", type, operandsAt(1, 3), 0, NO_POSITION);
      draft.type = elementOf(draft);
      return draft;
    }
    case ConstantCode.insertElement: {
      const operands = operandsAt(0, 1, 3);
      return computation("insertelement", operands[0].type, operands, 0, NO_POSITION);
    }
    case ConstantCode.shuffle:
    case ConstantCode.resizingShuffle: {
      const [left, right, mask] = code === ConstantCode.shuffle ? operandsAt(0, 1, 2) : operandsAt(1, 2, 3);
      const draft = computation("shufflevector", type, [left, right], 0, NO_POSITION);
      draft.type = takeShuffleMask(draft, mask);
      return draft;
    }
    default:
      return readElementPointer(record, context);
  }
}

/** Where a constant `getelementptr`'s operands start, and its flags. Each form begins with the source type. */
function elementPointerHead(record: BitRecord): readonly [start: number, flagField: number] {
  switch (record.code) {
    case ConstantCode.plainElementPointer:
      return [1, 0];
    case ConstantCode.inboundsElementPointer:
      return [1, 1];
    case ConstantCode.elementPointerWithIndex:
      return [2, fieldAt(record, 1) & 1];
    case ConstantCode.elementPointer:
      return [2, fieldAt(record, 1)];
    case ConstantCode.elementPointerWithRange:
      return [afterRange(record, 3, fieldAt(record, 2)), fieldAt(record, 1)];
    default:
      return unsupported(`bitcode with the constant record ${record.code}`);
  }
}

function readElementPointer(record: BitRecord, context: ConstantContext): Computation {
  const [start, flagField] = elementPointerHead(record);
  const operands: Constant[] = [];
  // Each operand follows its type.
  do operands.push(context.constantAt(fieldAt(record, start + 2 * operands.length + 1))); while (
    start + 2 * operands.length < record.fields.length
  );
  const draft = computation("getelementptr", elementPointerType(operands), operands, flagField, NO_POSITION);
  draft.sourceType = context.types.at(record.fields[0]);
  return draft;
}
