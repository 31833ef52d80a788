/**
 * Reads the instructions that reserve or touch memory.
 *
 * @module
 */

import {
  type Access,
  ATOMIC_OPERATIONS,
  internAccess,
  type Ordering,
  ORDERINGS,
  plainAccess,
} from "../../dag/access.ts";
import { type Draft, draftInstruction } from "../drafts.ts";
import type { Alloca, MemoryInstruction } from "../instruction.ts";
import { LIMITS, within } from "../limits.ts";
import { defaultAlignment, strongerOrdering } from "../results.ts";
import { integerType, pointerType, structType, type Type, VOID } from "../type.ts";
import type { Value } from "../value.ts";
import { damaged } from "./bitstream.ts";
import type { BodyReader } from "./body_reader.ts";
import { alignmentOf, memberAt, unsupported } from "./fields.ts";
import { addressSpaceOf } from "./types.ts";

/** The bits of an `alloca`'s field of marks. Its alignment lies in the five below them and the three above. */
const IS_IN_ALLOCA = 1 << 5;
const HAS_OWN_TYPE = 1 << 6;

/** What makes an access atomic. */
type Atomicity = Pick<Access, "ordering" | "scope">;

const NOT_ATOMIC: Atomicity = { ordering: "none", scope: "" };

export function readAlloca(reader: BodyReader): Alloca {
  const { layout } = reader.tables;
  const allocated = reader.takeValueType();
  const countType = reader.takeValueType();
  // Unlike other operands, the count goes by its own number.
  const count = reader.operandAt(reader.values.count - reader.take(), countType);
  const marks = reader.take();
  if (marks & IS_IN_ALLOCA) unsupported("an alloca marked inalloca");
  if ((marks & HAS_OWN_TYPE) === 0) damaged("an alloca has no type");
  const align = within(LIMITS.alignment, alignmentOf(marks & 31 | (marks >> 8 & 7) << 5), reader.position);
  const space = reader.left > 0 ? addressSpaceOf(reader.take()) : layout.allocaSpace;
  const alloca = draftInstruction<Alloca>("alloca", pointerType(space), [count], reader.position);
  alloca.allocated = allocated;
  alloca.align = align || layout.alignOf(allocated);
  return alloca;
}

export function readLoad(reader: BodyReader, isAtomic: boolean): MemoryInstruction {
  const address = reader.takeOperand();
  const type = reader.takeValueType();
  return memory(reader, "load", type, [address], takeAccess(reader, address, type, isAtomic));
}

export function readStore(reader: BodyReader, isAtomic: boolean): MemoryInstruction {
  const address = reader.takeOperand();
  const value = reader.takeOperand();
  return memory(reader, "store", VOID, [value, address], takeAccess(reader, address, value.type, isAtomic));
}

export function readCompareExchange(reader: BodyReader): MemoryInstruction {
  const address = reader.takeOperand();
  const expected = reader.takeOperand();
  const { type } = expected;
  const operands = [address, expected, reader.takeOperandOf(type)];
  const volatile = reader.take() !== 0;
  const { ordering: success, scope } = takeAtomicity(reader);
  const ordering = strongerOrdering(success, takeOrdering(reader), reader.position);
  // A strong exchange is a correct weak one.
  reader.take();
  const access = accessOf(reader, address, type, reader.takeOrZero(), volatile, { ordering, scope });
  return memory(reader, "cmpxchg", structType([type, integerType(1)]), operands, access);
}

export function readAtomicUpdate(reader: BodyReader): MemoryInstruction {
  const address = reader.takeOperand();
  const value = reader.takeOperand();
  const operation = memberAt(ATOMIC_OPERATIONS, reader.take(), "atomic operation");
  const volatile = reader.take() !== 0;
  const atomicity = takeAtomicity(reader);
  const access = accessOf(reader, address, value.type, reader.takeOrZero(), volatile, atomicity);
  const update = memory(reader, "atomicrmw", value.type, [address, value], access);
  update.operation = operation;
  return update;
}

export function readFence(reader: BodyReader): MemoryInstruction {
  return memory(reader, "fence", VOID, [], internAccess({ ...plainAccess(1), ...takeAtomicity(reader) }));
}

function memory(
  reader: BodyReader,
  opcode: MemoryInstruction["opcode"],
  type: Type,
  operands: readonly Value[],
  access: Access,
): Draft<MemoryInstruction> {
  const draft = draftInstruction<MemoryInstruction>(opcode, type, operands, reader.position);
  draft.access = access;
  return draft;
}

function takeOrdering(reader: BodyReader): Ordering {
  return memberAt(ORDERINGS, reader.take() - 1, "ordering");
}

function takeAtomicity(reader: BodyReader): Atomicity {
  return { ordering: takeOrdering(reader), scope: memberAt(reader.tables.outline.syncScopes, reader.take(), "scope") };
}

/** Reads what follows the operands of a load or a store. */
function takeAccess(reader: BodyReader, address: Value, type: Type, isAtomic: boolean): Access {
  const alignField = reader.take();
  const volatile = reader.take() !== 0;
  return accessOf(reader, address, type, alignField, volatile, isAtomic ? takeAtomicity(reader) : NOT_ATOMIC);
}

function accessOf(
  reader: BodyReader,
  address: Value,
  type: Type,
  alignField: number,
  volatile: boolean,
  { ordering, scope }: Atomicity,
): Access {
  // Optimizers write the greatest alignment of all on null pointers.
  const written = Math.min(alignmentOf(alignField), LIMITS.alignment.most);
  const align = written || defaultAlignment(reader.tables.layout, type, ordering);
  const addressSpace = address.type.kind === "pointer" ? address.type.addressSpace : 0;
  if (ordering === "none" && !volatile && addressSpace === 0) return plainAccess(align);
  return internAccess({ align, volatile, ordering, scope, addressSpace, invariant: false });
}
