/**
 * Finds the locals that `llvm.gcroot` marks, and the calls by which a function may be left.
 *
 * @module
 */

import type { Alloca, Body, Call, Instruction } from "../../../core/ir/instruction.ts";
import type { Constant, Value } from "../../../core/ir/value.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { calleeOf, hasAttribute } from "../build/calls.ts";
import { checkCallee, checkDeclaration } from "../build/intrinsics/intrinsic.ts";

const SIGNATURES: ReadonlyMap<string, string> = new Map([
  ["llvm.gcroot", "void ptr ptr"],
  ["llvm.gcread", "ptr ptr ptr"],
  ["llvm.gcwrite", "void ptr ptr ptr"],
]);

const THROWING_INTRINSICS = ["llvm.wasm.throw", "llvm.wasm.rethrow"];

export interface Root {
  readonly alloca: Alloca;
  /** What the collector is told about it, unless that is null. */
  readonly metadata: Constant | undefined;
}

/** The name of the collector's intrinsic that the instruction calls, if it calls one. */
export function collectorIntrinsic(instruction: Instruction): string | undefined {
  const callee = instruction.opcode === "call" ? calleeOf(instruction) : undefined;
  const signature = callee && SIGNATURES.get(callee.name);
  if (signature === undefined) return undefined;
  checkDeclaration(callee!, signature, instruction.position);
  checkCallee(instruction as Call, callee!);
  return callee!.name;
}

function keepsAddress({ opcode, operands }: Instruction): boolean {
  const isZero = (index: Value): boolean => index.kind === "zero" || index.kind === "scalar" && index.value === 0n;
  return opcode === "bitcast" || opcode === "addrspacecast" ||
    opcode === "getelementptr" && operands.slice(1).every(isZero);
}

/** Those with metadata come first, as a frame map needs them. Requires: the body has been verified. */
export function rootsOf({ blocks }: Body, order: ArrayLike<number>): Root[] {
  const allocas = new Map<Value, Alloca>();
  const roots = new Map<Alloca, Root>();
  for (const instruction of Array.from(order).flatMap((block) => blocks[block].instructions)) {
    const { opcode, operands, result, position } = instruction;
    if (opcode === "alloca") allocas.set(result!, instruction);
    else if (keepsAddress(instruction) && allocas.has(operands[0])) allocas.set(result!, allocas.get(operands[0])!);
    else if (collectorIntrinsic(instruction) === "llvm.gcroot") {
      const [, place, metadata] = operands;
      const alloca = allocas.get(place);
      const count = alloca?.operands[0];
      if (count?.kind !== "scalar" || count.value !== 1n || metadata.kind === "local") {
        refuse("Cannot compile this llvm.gcroot: it takes an alloca of one value, and a constant", position);
      }
      roots.set(alloca!, { alloca: alloca!, metadata: metadata.kind === "zero" ? undefined : metadata as Constant });
    }
  }
  return [...roots.values()].sort((a, b) => Number(!a.metadata) - Number(!b.metadata));
}

/** Whether it is a call that an exception may leave the function by, while the frame is still there. */
export function mayUnwind(instruction: Instruction): instruction is Call {
  if (instruction.opcode !== "call" || instruction.tail === "musttail") return false;
  const callee = calleeOf(instruction);
  if (callee?.isIntrinsic) return THROWING_INTRINSICS.includes(callee.name);
  return instruction.operands[0].kind !== "asm" && !hasAttribute(instruction, "nounwind");
}
