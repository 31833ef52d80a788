/**
 * The calls that the analysis of memory knows by name, and what calls do with their pointer arguments.
 *
 * @module
 */

import type { Call, Instruction } from "../../../core/ir/instruction.ts";
import type { GlobalFunction } from "../../../core/ir/module.ts";
import type { Value } from "../../../core/ir/value.ts";
import { Touch } from "../effects.ts";

export type MemoryIntrinsic = "memcpy" | "memmove" | "memset" | "lifetime.start" | "lifetime.end" | "stackrestore";

const NAMES = /^llvm\.(memcpy|memmove|memset|lifetime\.start|lifetime\.end|stackrestore)(\.p\d|$)/;
const intrinsics = new WeakMap<GlobalFunction, MemoryIntrinsic | undefined>();

export function isCall(instruction: Instruction): instruction is Call {
  const { opcode } = instruction;
  return opcode === "call" || opcode === "invoke" || opcode === "callbr";
}

export function calleeOf({ operands: [callee] }: Call): GlobalFunction | undefined {
  return callee.kind === "global" && callee.global.kind === "function" ? callee.global : undefined;
}

export function memoryIntrinsicOf(instruction: Instruction): MemoryIntrinsic | undefined {
  const callee = instruction.opcode === "call" ? calleeOf(instruction) : undefined;
  if (!callee?.isIntrinsic) return undefined;
  if (!intrinsics.has(callee)) intrinsics.set(callee, NAMES.exec(callee.name)?.[1] as MemoryIntrinsic | undefined);
  return intrinsics.get(callee);
}

/** Whether the instruction is a `memcpy`, `memmove` or `memset` that is not volatile. */
export function isPlainFill(instruction: Instruction): boolean {
  const name = memoryIntrinsicOf(instruction);
  if (name !== "memcpy" && name !== "memmove" && name !== "memset") return false;
  const isVolatile = instruction.operands.at(-1)!;
  return isVolatile.kind === "scalar" && isVolatile.value === 0n;
}

/** A number of bytes, or `Infinity` if it is no constant. */
export function byteCountOf(length: Value): number {
  return length.kind === "scalar" && length.value >= 0n && length.value < 1n << 40n ? Number(length.value) : Infinity;
}

/** Whether the call or its callee has this attribute on an argument, which is counted from zero. */
export function argumentHas(call: Call, index: number, keyword: string): boolean {
  if (call.signature.parameters[index].keywords.has(keyword)) return true;
  const declared = calleeOf(call)?.signature;
  return declared?.type === call.signature.type && declared.parameters[index]?.keywords.has(keyword) === true;
}

/** What an argument's own attributes let the callee do through it. */
export function permittedThrough(call: Call, index: number): Touch {
  if (argumentHas(call, index, "readnone")) return Touch.none;
  if (argumentHas(call, index, "readonly")) return Touch.read;
  return argumentHas(call, index, "writeonly") ? Touch.write : Touch.both;
}

/** Whether the call gives memory that nothing else points to. */
export function allocates(call: Call): boolean {
  return call.signature.result.keywords.has("noalias") ||
    calleeOf(call)?.signature.result.keywords.has("noalias") === true;
}
