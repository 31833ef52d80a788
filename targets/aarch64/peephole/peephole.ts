/**
 * Merges instructions once registers are final.
 *
 * @module
 */

import type { Instruction } from "../../../core/machine/code.ts";
import { mergeAccess } from "./accesses.ts";
import { mergeFlags } from "./flags.ts";

export function peephole(instructions: readonly Instruction[]): readonly Instruction[] {
  const improved: Instruction[] = [];
  for (const next of instructions) if (!mergeAccess(improved, next) && !mergeFlags(improved, next)) improved.push(next);
  return improved;
}
