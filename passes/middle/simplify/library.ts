/**
 * Works out calls to the C library's string functions on constants, and turns short copies, fills and comparisons of
 * memory into loads and stores.
 *
 * @module
 */

import { internAccess, plainAccess } from "../../../core/dag/access.ts";
import type { Condition } from "../../../core/dag/condition.ts";
import { Flag } from "../../../core/dag/flags.ts";
import { blankConstant } from "../../../core/ir/drafts.ts";
import type { Call, MemoryInstruction } from "../../../core/ir/instruction.ts";
import { integerType, type PointerType, type Type, VOID } from "../../../core/ir/type.ts";
import type { TypeTag } from "../../../core/ir/type_tag.ts";
import type { Value } from "../../../core/ir/value.ts";
import { lowMask } from "../../../core/support/bits.ts";
import { calleeOf, hasAttribute } from "../../lower/build/calls.ts";
import { matchesSignature } from "../../lower/build/intrinsics/intrinsic.ts";
import { Touch, touchOf } from "../effects.ts";
import { offsetBy } from "./addresses.ts";
import { bitsOf, BOOLEAN, BYTE, constantOf, isSameValue, truthOf } from "./constants.ts";
import { isNeverBelowZero } from "./floats.ts";
import { byteOf, contentOf, loadConstant } from "./globals.ts";
import { addressOf } from "./pointers.ts";
import type { Simplifier } from "./simplifier.ts";

/** No more of a constant is read. */
const LONGEST = 4096;

type Simplification = (call: Call, simplifier: Simplifier) => Value | undefined;
/** Gives nothing for a byte that is not known. */
type Bytes = (index: number) => number | undefined;

function bytesAt(pointer: Value, { context: { lowering }, layout }: Simplifier): Bytes {
  const { base, offset, indices } = addressOf(pointer, layout);
  const content = indices.length === 0 ? contentOf(base, lowering) : undefined;
  return (index) => content && index < LONGEST ? byteOf(content, Number(offset) + index, layout) : undefined;
}

function sizeOf(value: Value): number | undefined {
  return value.kind === "scalar" ? Number(BigInt.asUintN(bitsOf(value.type), value.value)) : undefined;
}

function access(
  opcode: "load" | "store",
  type: Type,
  operands: readonly Value[],
  align: number,
  simplifier: Simplifier,
  tag?: TypeTag,
): Value {
  const instruction = simplifier.editor.make<MemoryInstruction>(opcode, type, operands, simplifier.position);
  instruction.tag = tag;
  const { addressSpace } = operands.at(-1)!.type as PointerType;
  instruction.access = internAccess({ ...plainAccess(align || 1), addressSpace });
  return simplifier.add(instruction);
}

function load(type: Type, pointer: Value, align: number, simplifier: Simplifier): Value {
  return loadConstant(pointer, type, simplifier.context.lowering) ?? access("load", type, [pointer], align, simplifier);
}

function measure({ type, operands }: Call, simplifier: Simplifier): Value | undefined {
  const bytes = bytesAt(operands[1], simplifier);
  let length = 0;
  while (bytes(length)) length++;
  return bytes(length) === 0 ? constantOf(type, BigInt(length)) : undefined;
}

function comparing(stopsAtNul: boolean): Simplification {
  return ({ type, operands }, simplifier) => {
    const limit = operands.length > 3 ? sizeOf(operands[3]) : Infinity;
    if (limit === 0 || isSameValue(operands[1], operands[2])) return constantOf(type, 0n);
    if (limit === undefined) return undefined;
    const [left, right] = [bytesAt(operands[1], simplifier), bytesAt(operands[2], simplifier)];
    if (limit === 1 || stopsAtNul && (left(0) === 0 || right(0) === 0)) {
      const first = (pointer: Value): Value => simplifier.compute("zext", type, [load(BYTE, pointer, 1, simplifier)]);
      return simplifier.compute("sub", type, [first(operands[1]), first(operands[2])], Flag.nsw);
    }
    for (let i = 0; i < limit; i++) {
      const [a, b] = [left(i), right(i)];
      if (a === undefined || b === undefined) return undefined;
      if (a !== b) return constantOf(type, a < b ? -1n : 1n);
      if (a === 0 && stopsAtNul) break;
    }
    return constantOf(type, 0n);
  };
}

function searching(stopsAtNul: boolean): Simplification {
  return ({ type, operands }, simplifier) => {
    const limit = operands.length > 3 ? sizeOf(operands[3]) : Infinity;
    const sought = operands[2];
    if (limit === undefined || sought.kind !== "scalar" || type !== operands[1].type) return undefined;
    const bytes = bytesAt(operands[1], simplifier);
    for (let i = 0; i < limit; i++) {
      const byte = bytes(i);
      if (byte === undefined) return undefined;
      if (byte === Number(sought.value & 0xffn)) return offsetBy(operands[1], BigInt(i), Flag.inbounds, simplifier);
      if (byte === 0 && stopsAtNul) break;
    }
    return blankConstant("zero", type);
  };
}

const absolute: Simplification = ({ operands }, simplifier) =>
  simplifier.intrinsic("abs", [operands[1], truthOf(BOOLEAN, false)]);

/** With no `errno` to set, it is the intrinsic. */
function squareRoot(call: Call, simplifier: Simplifier): Value | undefined {
  const value = call.operands[1];
  const isPure = touchOf(simplifier.context.effectsOf(call)) === Touch.none || isNeverBelowZero(value, simplifier);
  return isPure && !hasAttribute(call, "strictfp") ? simplifier.intrinsic("sqrt", [value]) : undefined;
}

/** By name: the signature that C gives the function, and what to try. */
const FUNCTIONS = new Map<string, readonly [string, Simplification]>([
  ["strlen", ["size ptr", measure]],
  ["strcmp", ["size ptr ptr", comparing(true)]],
  ["strncmp", ["size ptr ptr size", comparing(true)]],
  ["memcmp", ["size ptr ptr size", comparing(false)]],
  ["bcmp", ["size ptr ptr size", comparing(false)]],
  ["strchr", ["ptr ptr size", searching(true)]],
  ["memchr", ["ptr ptr size size", searching(false)]],
  ["abs", ["i32 i32", absolute]],
  ["labs", ["i32 i32 | i64 i64", absolute]],
  ["sqrt", ["f64 f64", squareRoot]],
  ["sqrtf", ["f32 f32", squareRoot]],
  ["llabs", ["i64 i64", absolute]],
]);

/** The name of the function of the library that is called, if it is one of those above and may be taken for it. */
function libraryName(call: Call, { context: { lowering } }: Simplifier): string | undefined {
  const callee = calleeOf(call);
  const known = callee?.isDeclaration ? FUNCTIONS.get(callee.name) : undefined;
  if (!callee || !known || call.tail === "musttail" || hasAttribute(call, "nobuiltin")) return undefined;
  const forbidding = ["no-builtins", `no-builtin-${callee.name}`];
  const { attributes } = lowering.function.signature;
  if (forbidding.some((name) => attributes.has(name) || call.signature.attributes.has(name))) return undefined;
  const isWideEnough = call.type.kind !== "integer" || bitsOf(call.type) >= 16;
  return isWideEnough && matchesSignature(known[0], call.signature.type) ? callee.name : undefined;
}

export function simplifyLibraryCall(call: Call, simplifier: Simplifier): Value | undefined {
  const name = libraryName(call, simplifier);
  return name === undefined ? undefined : FUNCTIONS.get(name)![1](call, simplifier);
}

/**
 * Whether a `memcmp` of a few bytes gave zero, by one or two loads from each side, which may overlap.
 * The call must be the last instruction so far, so that memory is as it was.
 */
export function compareBlocks(condition: Condition, result: Value, simplifier: Simplifier): Value | undefined {
  const call = simplifier.definitionOf(result);
  if (call?.opcode !== "call" || simplifier.last !== call || !simplifier.isUsedOnce(result)) return undefined;
  const name = libraryName(call, simplifier);
  const size = name === "memcmp" || name === "bcmp" ? sizeOf(call.operands[3]) : undefined;
  const word = simplifier.layout.pointer().bits / 8;
  if (size === undefined || size > 2 * word) return undefined;
  const piece = Math.min(word, 1 << 31 - Math.clz32(size));
  const type = integerType(8 * piece);
  const differenceAt = (offset: number): Value => {
    const part = (pointer: Value): Value => load(type, offsetBy(pointer, BigInt(offset), 0, simplifier), 1, simplifier);
    return simplifier.compute("xor", type, [part(call.operands[1]), part(call.operands[2])]);
  };
  const first = differenceAt(0);
  const all = size === piece ? first : simplifier.compute("or", type, [first, differenceAt(size - piece)]);
  return simplifier.compare(condition, all, constantOf(type, 0n));
}

/** Whether the `memcpy`, `memmove` or `memset` is needless, or has been replaced. */
export function replaceTransfer({ operands, signature, tag }: Call, isFill: boolean, simplifier: Simplifier): boolean {
  const [, target, source, length, isVolatile] = operands;
  if (sizeOf(isVolatile) !== 0) return false;
  const size = sizeOf(length);
  if (size === 0 || !isFill && isSameValue(target, source)) return true;
  if (size === undefined || size * 8 > simplifier.layout.pointer().bits || (size & size - 1) !== 0) return false;
  const type = integerType(8 * size);
  if (isFill && source.kind !== "scalar") return false;
  const value = source.kind === "scalar"
    ? constantOf(type, (source.value & 0xffn) * (lowMask(type.bits) / 0xffn))
    : load(type, source, signature.parameters[1].align, simplifier);
  access("store", VOID, [value, target], signature.parameters[0].align, simplifier, tag);
  return true;
}
