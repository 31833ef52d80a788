/**
 * What the passes over a function with funclets share.
 *
 * @module
 */

import type { Body, Call, Instruction, Phi } from "../../../core/ir/instruction.ts";
import type { GlobalVariable } from "../../../core/ir/module.ts";
import { pointerType } from "../../../core/ir/type.ts";
import type { GlobalAddress } from "../../../core/ir/value.ts";
import type { LinkSymbol } from "../../../core/object/symbol.ts";
import { type BodyWriter, declare } from "../../../passes/lower/build/body_writer.ts";
import { calleeOf } from "../../../passes/lower/build/calls.ts";
import { checkCallee, checkDeclaration } from "../../../passes/lower/build/intrinsics/intrinsic.ts";

const VARIABLE = declare<GlobalVariable>("@label = external global i8");

/** Gives the body that `write` makes of each instruction in turn. */
export function rewrite(
  body: Body,
  out: BodyWriter,
  write: (instruction: Instruction) => void,
): Body {
  body.blocks.forEach(({ instructions }, block) => {
    out.moveTo(block);
    for (const instruction of instructions) {
      out.position = instruction.position;
      write(instruction);
    }
  });
  return out.finish();
}

/** A label of our own, as an operand. */
export function addressOfLabel(label: LinkSymbol): GlobalAddress {
  return { kind: "global", type: pointerType(), global: { ...VARIABLE, ...label } };
}

export function phisOf({ blocks }: Body, block: number): readonly Phi[] {
  const { instructions } = blocks[block];
  return instructions.slice(0, instructions.findIndex(({ opcode }) => opcode !== "phi")) as Phi[];
}

/** Whether the instruction is an `alloca` with a fixed place in the frame. */
export function isStaticAlloca({ opcode, operands }: Instruction, block: number): boolean {
  return opcode === "alloca" && block === 0 && operands[0].kind === "scalar";
}

/** The name of the intrinsic that the instruction calls, or "". */
export function intrinsicOf(instruction: Instruction): string {
  const callee = instruction.opcode === "call" ? calleeOf(instruction) : undefined;
  return callee?.isIntrinsic ? callee.name : "";
}

/** Refuses a call of an intrinsic that is not declared with this signature. */
export function checkIntrinsic(instruction: Instruction, signature: string): void {
  const callee = calleeOf(instruction as Call)!;
  checkDeclaration(callee, signature, instruction.position);
  checkCallee(instruction as Call, callee);
}
