/**
 * Takes a pointer apart into a base, a constant offset and scaled indices, and puts constant addresses together.
 *
 * @module
 */

import { Flag } from "../../../core/dag/flags.ts";
import { expressionConstant, scalarConstant } from "../../../core/ir/drafts.ts";
import type { Instruction } from "../../../core/ir/instruction.ts";
import { type DataLayout, offsetsOf } from "../../../core/ir/layout.ts";
import { type IntegerType, integerType, type PointerType, scalarOf, type Type } from "../../../core/ir/type.ts";
import type { Constant, Local, Operation, Value } from "../../../core/ir/value.ts";
import { BYTE } from "./constants.ts";

/** An index, sign-extended or truncated to the pointer's width, times a number of bytes. */
export interface ScaledIndex {
  readonly index: Value;
  readonly scale: bigint;
}

/** The address `base + offset + sum(index * scale)`. */
export interface Address {
  readonly base: Value;
  /** In bytes, signed, and wrapped to the pointer's width. */
  readonly offset: bigint;
  readonly indices: readonly ScaledIndex[];
  /** Every step from the base was `inbounds`. */
  readonly isInBounds: boolean;
}

/** The instruction that gives a local, with its operands up to date, if it is known. */
export type DefinitionOf = (local: Local) => Instruction | undefined;

const MOST_STEPS = 8;
const NO_INDICES: readonly ScaledIndex[] = [];

/** The integer that is as wide as the pointer, or as the pointers of a vector. */
export function indexTypeOf(pointer: Type, layout: DataLayout): IntegerType {
  return integerType(layout.pointer((scalarOf(pointer) as PointerType).addressSpace).bits);
}

/** What one `getelementptr` adds to its first operand. Requires: it gives no vector. */
export function stepOf(operation: Operation, layout: DataLayout): Address {
  const { type, operands, flags } = operation;
  const { constant, scaled } = offsetsOf(operation, layout);
  const offset = BigInt.asIntN(indexTypeOf(type, layout).bits, constant);
  let indices = NO_INDICES;
  for (const { index, stride } of scaled) if (stride !== 0) indices = [...indices, { index, scale: BigInt(stride) }];
  return { base: operands[0], offset, indices, isInBounds: (flags & Flag.inbounds) !== 0 };
}

/** Looks through a few `getelementptr`s. Without `definitionOf`, it looks only into constant expressions. */
export function addressOf(pointer: Value, layout: DataLayout, definitionOf?: DefinitionOf): Address {
  let address: Address = { base: pointer, offset: 0n, indices: NO_INDICES, isInBounds: true };
  for (let steps = 0; steps < MOST_STEPS && pointer.type.kind === "pointer"; steps++) {
    const { base } = address;
    const operation = base.kind === "local" ? definitionOf?.(base) : base.kind === "expression" && base.operation;
    if (!operation || operation.opcode !== "getelementptr") break;
    const step = stepOf(operation, layout);
    address = steps === 0 ? step : {
      base: step.base,
      offset: BigInt.asIntN(indexTypeOf(pointer.type, layout).bits, step.offset + address.offset),
      indices: step.indices.length === 0 ? address.indices : [...step.indices, ...address.indices],
      isInBounds: step.isInBounds && address.isInBounds,
    };
  }
  return address;
}

/** The constant that points so many bytes beyond a constant pointer. */
export function constantAddress(base: Constant, offset: bigint, layout: DataLayout): Constant {
  if (offset === 0n) return base;
  const operands = [base, scalarConstant(indexTypeOf(base.type, layout), offset)];
  return expressionConstant({
    opcode: "getelementptr",
    type: base.type,
    operands,
    flags: 0,
    indices: [],
    sourceType: BYTE,
  });
}
