/**
 * Merges instructions once registers are final.
 *
 * @module
 */

import type { Instruction } from "../../../core/machine/code.ts";
import { listOf } from "../../../core/support/tables.ts";
import { mergeAccess } from "./accesses.ts";
import { mergeFlags } from "./flags.ts";

export function peephole(instructions: readonly Instruction[]): readonly Instruction[] {
  if (instructions.length < 2) return instructions;
  const improved: Instruction[] = listOf(0);
  for (let i = 0; i < instructions.length; i++) {
    const next = instructions[i];
    if (next.form.unwind || !mergeAccess(improved, next) && !mergeFlags(improved, next)) improved.push(next);
  }
  return improved;
}
