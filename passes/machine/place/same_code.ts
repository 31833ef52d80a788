/**
 * When two finished instructions do the same.
 *
 * @module
 */

import type { Instruction, Operand } from "../../../core/machine/code.ts";

/** Is told of each instruction that is dropped because an equal one does its work. */
export type NoteMerge = (kept: Instruction, lost: Instruction) => void;

function isSameOperand(a: Operand, b: Operand): boolean {
  if (typeof a !== "object" || typeof b !== "object") return a === b;
  return a.symbol === b.symbol && a.offset === b.offset && a.scale === b.scale && a.mode === b.mode &&
    a.constant?.bits === b.constant?.bits && a.constant?.bytes === b.constant?.bytes &&
    a.constant?.symbol === b.constant?.symbol;
}

/** Inline assembly is like nothing else, since it must appear exactly once. */
export function isSameInstruction(a: Instruction, b: Instruction): boolean {
  if (a.form !== b.form || a.form.isInlineAssembly) return false;
  for (let i = 0; i < a.operands.length; i++) if (!isSameOperand(a.operands[i], b.operands[i])) return false;
  return true;
}

export function mix(hash: number, part: number): number {
  return (Math.imul(hash, 8191) + part) & 0x3fffffff;
}

/** A hash that is equal for instructions that are the same. */
export function hashInstruction({ form, operands }: Instruction): number {
  let hash = form.template.hash;
  for (let i = 0; i < operands.length; i++) {
    const operand = operands[i];
    hash = mix(
      hash,
      typeof operand === "object" ? operand.offset + (operand.symbol?.name.length ?? 0) : Number(operand),
    );
  }
  return hash;
}
