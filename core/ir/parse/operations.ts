/**
 * Reads computations, as instructions (`add i32 %a, 1`) and as constant expressions
 * (`add (i32 2, i32 1)`). It checks only what it takes to find the result's type.
 *
 * @module
 */

import { Condition, FLOAT_CONDITIONS, INTEGER_CONDITIONS } from "../../dag/condition.ts";
import { Flag, type Flags } from "../../dag/flags.ts";
import type { Position } from "../../support/refusal.ts";
import { type Draft, draftInstruction } from "../drafts.ts";
import type { Computation } from "../instruction.ts";
import { checkedMemberType, comparisonType, elementOf, elementPointerType, takeShuffleMask } from "../results.ts";
import { type Type, VOID } from "../type.ts";
import type { Operation, Value } from "../value.ts";
import type { Reader } from "./reader.ts";
import { Token } from "./scanner.ts";
import { readType, readValueType } from "./types.ts";
import { readTypedValue, readValue } from "./values.ts";

/** Sets the operands, and returns the result's type. */
type OperandReader = (reader: Reader, draft: Draft<Computation>, isConstant: boolean) => Type;

interface Syntax {
  readonly opcode: Operation["opcode"];
  readonly flags: ReadonlyMap<string, Flags>;
  readonly read: OperandReader;
}

function flagWords(...words: (keyof typeof Flag)[]): Map<string, Flags> {
  return new Map(words.map((word) => [word, Flag[word]]));
}

const FAST_MATH = flagWords("nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc");
FAST_MATH.set("fast", [...FAST_MATH.values()].reduce((all, flag) => all | flag));

const SYNTAX = new Map<string, Syntax>();

function define(opcodes: readonly Operation["opcode"][], read: OperandReader, flags = flagWords()): void {
  for (const opcode of opcodes) SYNTAX.set(opcode, { opcode, flags, read });
}

define(["add", "sub", "mul", "shl"], readPair, flagWords("nuw", "nsw"));
define(["udiv", "sdiv", "lshr", "ashr"], readPair, flagWords("exact"));
define(["or"], readPair, flagWords("disjoint"));
define(["urem", "srem", "and", "xor"], readPair);
define(["fadd", "fsub", "fmul", "fdiv", "frem"], readPair, FAST_MATH);
define(["fneg"], readSingle, FAST_MATH);
define(["freeze"], readSingle);
define(["trunc"], readCast, flagWords("nuw", "nsw"));
define(["zext", "uitofp"], readCast, flagWords("nneg"));
define(["fptrunc", "fpext"], readCast, FAST_MATH);
define(["sext", "fptoui", "fptosi", "sitofp", "ptrtoint", "inttoptr", "bitcast", "addrspacecast"], readCast);
// A promise that we make no use of is read as no flag.
define(["icmp"], readComparison, flagWords().set("samesign", 0));
define(["fcmp"], readComparison, FAST_MATH);
define(["select"], (reader, draft) => readOperands(reader, draft, 3)[1].type, FAST_MATH);
define(["getelementptr"], readElementPointer, flagWords("inbounds", "nuw").set("nusw", 0));
define(["extractelement"], readExtractElement);
define(["insertelement"], (reader, draft) => readOperands(reader, draft, 3)[0].type);
define(["shufflevector"], readShuffle);
define(["extractvalue", "insertvalue"], readMemberAccess);
// The two differ only where a pointer holds more than an address.
SYNTAX.set("ptrtoaddr", SYNTAX.get("ptrtoint")!);

const NO_OPERANDS: readonly Value[] = [];
const INTEGER_PREDICATES = new Map(INTEGER_CONDITIONS.map((each) => [Condition[each], [each]]));
const FLOAT_PREDICATES = new Map(FLOAT_CONDITIONS.map((each) => [Condition[each].slice(1), [each]]));

export function isOperation(word: string): boolean {
  return SYNTAX.has(word);
}

/** By their words. */
export function allowedFlags(opcode: Operation["opcode"]): ReadonlyMap<string, Flags> {
  return SYNTAX.get(opcode)!.flags;
}

export function readFastMathFlags(reader: Reader): Flags {
  return readFlags(reader, FAST_MATH);
}

function readFlags(reader: Reader, allowed: ReadonlyMap<string, Flags>): Flags {
  let flags = 0;
  while (reader.token === Token.word && reader.name.builtinType === undefined) {
    const flag = allowed.get(reader.word);
    if (flag === undefined) break;
    flags |= flag;
    reader.next();
  }
  return flags;
}

export function readOperation(reader: Reader, position: Position, isConstant: boolean): Computation {
  const syntax = SYNTAX.get(reader.word) ?? reader.expected("an instruction");
  const opcode = syntax.opcode;
  reader.next();
  const draft = draftInstruction<Computation>(opcode, VOID, NO_OPERANDS, position);
  draft.flags = readFlags(reader, syntax.flags);
  if (syntax.read === readComparison) {
    const predicates = opcode === "icmp" ? INTEGER_PREDICATES : FLOAT_PREDICATES;
    draft.indices = predicates.get(reader.word) ?? reader.expected(`a condition for ${opcode}`);
    reader.next();
  }
  if (isConstant) {
    if (reader.acceptWord("inrange")) reader.skipGroup();
    reader.expect(Token.openParen);
  }
  draft.type = syntax.read(reader, draft, isConstant);
  if (isConstant) reader.expect(Token.closeParen);
  return draft;
}

function readOperands(reader: Reader, draft: Draft<Computation>, count: number): Value[] {
  const operands = [readTypedValue(reader)];
  while (operands.length < count) {
    reader.expect(Token.comma);
    operands.push(readTypedValue(reader));
  }
  draft.operands = operands;
  return operands;
}

function readSingle(reader: Reader, draft: Draft<Computation>): Type {
  return readOperands(reader, draft, 1)[0].type;
}

function readPair(reader: Reader, draft: Draft<Computation>, isConstant: boolean): Type {
  const type = readValueType(reader);
  const left = readValue(reader, type);
  reader.expect(Token.comma);
  draft.operands = [left, isConstant ? readTypedValue(reader) : readValue(reader, type)];
  return type;
}

function readComparison(reader: Reader, draft: Draft<Computation>, isConstant: boolean): Type {
  return comparisonType(readPair(reader, draft, isConstant));
}

function readCast(reader: Reader, draft: Draft<Computation>): Type {
  draft.operands = [readTypedValue(reader)];
  reader.expectWord("to");
  return readValueType(reader);
}

function readElementPointer(reader: Reader, draft: Draft<Computation>): Type {
  draft.sourceType = readType(reader);
  reader.expect(Token.comma);
  const base = readTypedValue(reader);
  let operands = [base];
  while (reader.acceptOperandComma()) {
    reader.acceptWord("inrange");
    const index = readTypedValue(reader);
    // An array that grows makes room for sixteen more, and most have one index.
    if (operands.length === 1) operands = [base, index];
    else operands.push(index);
  }
  draft.operands = operands;
  return elementPointerType(operands);
}

function readExtractElement(reader: Reader, draft: Draft<Computation>): Type {
  readOperands(reader, draft, 2);
  return elementOf(draft);
}

function readShuffle(reader: Reader, draft: Draft<Computation>): Type {
  return takeShuffleMask(draft, readOperands(reader, draft, 3).pop()!);
}

function readMemberAccess(reader: Reader, draft: Draft<Computation>): Type {
  const isInsertion = draft.opcode === "insertvalue";
  const indices: number[] = [];
  const operands = readOperands(reader, draft, isInsertion ? 2 : 1);
  let type = operands[0].type;
  reader.expect(Token.comma);
  do {
    const start = reader.start;
    const index = reader.takeCount();
    type = checkedMemberType(type, index, draft.opcode, start);
    indices.push(index);
  } while (reader.acceptOperandComma());
  draft.indices = indices;
  return isInsertion ? operands[0].type : type;
}
