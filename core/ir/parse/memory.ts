/**
 * Reads the instructions that reserve or touch memory. Each reader starts after the opcode.
 *
 * @module
 */

import {
  type Access,
  ATOMIC_OPERATIONS,
  type AtomicOperation,
  internAccess,
  type Ordering,
  ORDERINGS,
  plainAccess,
} from "../../dag/access.ts";
import type { Position } from "../../support/refusal.ts";
import { draftInstruction } from "../drafts.ts";
import type { Alloca, MemoryInstruction } from "../instruction.ts";
import { LIMITS, within } from "../limits.ts";
import { defaultAlignment, strongerOrdering } from "../results.ts";
import { integerType, pointerType, structType, type Type, VOID } from "../type.ts";
import type { Value } from "../value.ts";
import { readAlignment } from "./attributes.ts";
import { integerConstant } from "./numbers.ts";
import type { Reader } from "./reader.ts";
import { Token } from "./scanner.ts";
import { readAddressSpace, readValueType } from "./types.ts";
import { readTypedValue } from "./values.ts";

export function readAlloca(reader: Reader, position: Position): Alloca {
  if (reader.word === "inalloca") reader.unsupported("an alloca marked inalloca");
  reader.acceptWord("swifterror");
  const allocated = readValueType(reader);
  let count: Value = integerConstant(reader, integerType(32), 1);
  let align = reader.acceptSmallAlignment();
  let space = 0;
  while (reader.acceptOperandComma()) {
    if (reader.acceptWord("align")) align = within(LIMITS.alignment, readAlignment(reader), position);
    else if (reader.word === "addrspace") space = readAddressSpace(reader);
    else count = readTypedValue(reader);
  }
  const alloca = draftInstruction<Alloca>("alloca", pointerType(space), [count], position);
  alloca.allocated = allocated;
  alloca.align = align || reader.layout.alignOf(allocated);
  return alloca;
}

export function readLoad(reader: Reader, position: Position): MemoryInstruction {
  const atomic = reader.acceptWord("atomic");
  const volatile = reader.acceptWord("volatile");
  const type = readValueType(reader);
  const address = readNextOperand(reader);
  return memory("load", type, [address], position, readAccess(reader, address, type, volatile, atomic ? 1 : 0));
}

export function readStore(reader: Reader, position: Position): MemoryInstruction {
  const atomic = reader.acceptWord("atomic");
  const volatile = reader.acceptWord("volatile");
  const value = readTypedValue(reader);
  const address = readNextOperand(reader);
  const access = readAccess(reader, address, value.type, volatile, atomic ? 1 : 0);
  return memory("store", VOID, [value, address], position, access);
}

export function readCompareExchange(reader: Reader, position: Position): MemoryInstruction {
  // A strong exchange is a correct weak one.
  reader.acceptWord("weak");
  const volatile = reader.acceptWord("volatile");
  const operands = [readTypedValue(reader), readNextOperand(reader), readNextOperand(reader)];
  const type = operands[1].type;
  const access = readAccess(reader, operands[0], type, volatile, 2);
  return memory("cmpxchg", structType([type, integerType(1)]), operands, position, access);
}

export function readAtomicUpdate(reader: Reader, position: Position): MemoryInstruction {
  const volatile = reader.acceptWord("volatile");
  const operation = reader.takeOneOf(ATOMIC_OPERATIONS, "an atomic operation");
  const address = readTypedValue(reader);
  const value = readNextOperand(reader);
  const access = readAccess(reader, address, value.type, volatile, 1);
  return memory("atomicrmw", value.type, [address, value], position, access, operation);
}

export function readFence(reader: Reader, position: Position): MemoryInstruction {
  const scope = readScope(reader);
  const ordering = readOrdering(reader);
  return memory("fence", VOID, [], position, internAccess({ ...plainAccess(1), ordering, scope }));
}

function memory(
  opcode: MemoryInstruction["opcode"],
  type: Type,
  operands: readonly Value[],
  position: Position,
  access: Access,
  operation?: AtomicOperation,
): MemoryInstruction {
  const draft = draftInstruction<MemoryInstruction>(opcode, type, operands, position);
  draft.access = access;
  draft.operation = operation;
  return draft;
}

function readNextOperand(reader: Reader): Value {
  reader.expect(Token.comma);
  return readTypedValue(reader);
}

function readScope(reader: Reader): string {
  if (!reader.acceptWord("syncscope")) return "";
  reader.expect(Token.openParen);
  const scope = reader.takeString();
  reader.expect(Token.closeParen);
  return scope;
}

function readOrdering(reader: Reader): Ordering {
  return reader.takeOneOf(ORDERINGS, "an atomic ordering");
}

/** Reads a `cmpxchg`'s orderings, and gives one that is as strong as both. */
function readOrderingPair(reader: Reader): Ordering {
  const success = readOrdering(reader);
  const start = reader.start;
  const failure = readOrdering(reader);
  return strongerOrdering(success, failure, start);
}

function readAccessAlignment(reader: Reader, type: Type, ordering: Ordering): number {
  if (!reader.acceptOperandComma()) return defaultAlignment(reader.layout, type, ordering);
  reader.expectWord("align");
  // Optimizers write the greatest alignment of all on null pointers.
  return Math.min(readAlignment(reader), LIMITS.alignment.most);
}

/** Reads what follows the operands. */
function readAccess(reader: Reader, address: Value, type: Type, volatile: boolean, orderings: 0 | 1 | 2): Access {
  const scope = orderings === 0 ? "" : readScope(reader);
  const ordering = orderings === 0 ? "none" : orderings === 1 ? readOrdering(reader) : readOrderingPair(reader);
  const align = reader.acceptSmallAlignment() || readAccessAlignment(reader, type, ordering);
  const addressSpace = address.type.kind === "pointer" ? address.type.addressSpace : 0;
  if (orderings === 0 && !volatile && addressSpace === 0) return plainAccess(align);
  return internAccess({ align, volatile, ordering, scope, addressSpace, invariant: false });
}
