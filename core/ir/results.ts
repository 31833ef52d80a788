/**
 * What follows from an instruction's operands, whatever it was read from: its type, alignment and ordering. Only what
 * that takes is checked here. The other rules are the verifier's.
 *
 * @module
 */

import { internAccess, isPlain, type Ordering, ORDERINGS } from "../dag/access.ts";
import { storeBytes } from "../dag/value_type.ts";
import { nextPowerOfTwo } from "../support/bits.ts";
import { type Position, refuse } from "../support/refusal.ts";
import type { Draft } from "./drafts.ts";
import { type Call, type Computation, type Instruction, LoadPromise, type Terminator } from "./instruction.ts";
import type { DataLayout } from "./layout.ts";
import { LIMITS, within } from "./limits.ts";
import { LIKELY_CALLEE } from "./metadata.ts";
import { printType } from "./print/type.ts";
import {
  integerType,
  isAggregate,
  LABEL,
  memberType,
  scalableType,
  shapedLike,
  type Type,
  vectorType,
  VOID,
} from "./type.ts";
import type { TypeTag } from "./type_tag.ts";
import type { Value } from "./value.ts";

/** Whether something that is passed or stored can have this type. */
export function isValueType(type: Type): boolean {
  return type !== VOID && type !== LABEL && type.kind !== "function";
}

export function checkedVectorType(length: number, element: Type, position: Position, isScalable = false): Type {
  if (length === 0 || element.kind !== "integer" && element.kind !== "float" && element.kind !== "pointer") {
    refuse("A vector holds one or more integers, floats or pointers", position);
  }
  within(LIMITS.vectorLength, length, position);
  if (element.kind === "integer") within(LIMITS.vectorBits, length * element.bits, position);
  return (isScalable ? scalableType : vectorType)(length, element);
}

export function comparisonType(compared: Type): Type {
  return shapedLike(compared, integerType(1));
}

/** One vector among a `getelementptr`'s operands makes it give a vector of addresses. */
export function elementPointerType(operands: readonly Value[]): Type {
  const base = operands[0].type;
  for (let i = 1; i < operands.length && base.kind === "pointer"; i++) {
    const { type } = operands[i];
    if (type.kind !== "integer") return shapedLike(type, base);
  }
  return base;
}

/** The type of the first operand's lanes. */
export function elementOf({ opcode, operands: [{ type }], position }: Computation): Type {
  return type.kind === "vector" || type.kind === "scalable"
    ? type.element
    : refuse(`Invalid ${opcode}: ${printType(type)} is not a vector`, position);
}

/** Sets a shuffle's lanes, and gives its type. */
export function takeShuffleMask(draft: Draft<Computation>, mask: Value): Type {
  const invalid = (): never =>
    refuse("Invalid shufflevector: the mask is not a constant vector of i32", draft.position);
  const lane = (value: Value): number => {
    if (value.kind === "scalar") return Number(BigInt.asUintN(32, value.value));
    return value.kind === "zero" ? 0 : value.kind === "undef" || value.kind === "poison" ? -1 : invalid();
  };
  const isScalable = draft.operands[0].type.kind === "scalable";
  if (mask.type.kind !== "vector" && mask.type.kind !== "scalable") return invalid();
  if (mask.type.element !== integerType(32) || isScalable !== (mask.type.kind === "scalable")) return invalid();
  draft.indices = mask.kind === "aggregate" ? mask.members.map(lane) : new Array(mask.type.length).fill(lane(mask));
  return checkedVectorType(mask.type.length, elementOf(draft), draft.position, isScalable);
}

export function checkedMemberType(type: Type, index: number, opcode: string, position: Position): Type {
  if (!isAggregate(type) || index >= (type.kind === "array" ? type.length : type.fields.length)) {
    refuse(`Invalid ${opcode}: ${printType(type)} has no member ${index}`, position);
  }
  return memberType(type, index);
}

/** The alignment of an access that gives none. An atomic one is aligned to its size. */
export function defaultAlignment(layout: DataLayout, type: Type, ordering: Ordering): number {
  return ordering === "none" ? layout.alignOf(type) : nextPowerOfTwo(storeBytes(layout.valueType(type)));
}

/** An ordering that is as strong as both of a `cmpxchg`'s. */
export function strongerOrdering(success: Ordering, failure: Ordering, position: Position): Ordering {
  if (success === "unordered" || failure === "unordered" || failure === "release" || failure === "acq_rel") {
    refuse(`Invalid cmpxchg: its orderings cannot be ${success} and ${failure}`, position);
  }
  if (success === "release" && failure === "acquire") return "acq_rel";
  return ORDERINGS.indexOf(failure) > ORDERINGS.indexOf(success) ? failure : success;
}

/** For `!invariant.load`. */
export function markInvariant(instruction: Draft<Instruction>): void {
  if (instruction.opcode !== "load" || !isPlain(instruction.access)) return;
  instruction.access = internAccess({ ...instruction.access, invariant: true });
}

/** For a select's `branch_weights`. `!unpredictable` counts as even ones, and overrules any others. */
export function weighSelect(select: Draft<Instruction>, weights: readonly number[]): void {
  if (select.opcode !== "select" || weights.length !== 2) return;
  if (select.indices.length === 0 || weights[0] === weights[1]) select.indices = weights;
}

export const EVEN_WEIGHTS: readonly number[] = [1, 1];

/** For `!nonnull` and `!noundef`. */
export function markPromise(instruction: Draft<Instruction>, kind: keyof typeof LoadPromise): void {
  if (instruction.opcode === "load" && instruction.type.kind === "pointer") instruction.flags! |= LoadPromise[kind];
}

/** For `!tbaa` and `!tbaa.struct`. An instruction with both keeps the first. */
export function setTypeTag(instruction: Draft<Instruction>, tag: TypeTag | undefined): void {
  const { opcode } = instruction;
  if (opcode === "load" || opcode === "store" || opcode === "call") instruction.tag ??= tag;
}

/** For `branch_weights`, which count only if there is one for each target. */
export function setWeights(branch: Draft<Terminator | Call>, weights: readonly number[]): void {
  if (branch.opcode === "invoke" || branch.opcode === "callbr" || weights.length < 2) return;
  if (weights.length === branch.targets.length) (branch as Draft<Terminator>).weights = weights;
}

/** Whether `!prof` on the instruction may be a value profile of its callees. */
export function isIndirectCall(instruction: Instruction): instruction is Call {
  return (instruction.opcode === "call" || instruction.opcode === "invoke") && instruction.operands[0].kind === "local";
}

export function setLikelyCallee(call: Draft<Call>, hash: string | undefined): void {
  if (hash === undefined) return;
  call.signature = { ...call.signature, attributes: new Map(call.signature.attributes).set(LIKELY_CALLEE, hash) };
}
