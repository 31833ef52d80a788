/**
 * All that is known ahead: where each value is last used, and which register it would like.
 *
 * Steps number the instructions in the order of their blocks, with one more for each block's edges.
 *
 * @module
 */

import type { Code } from "../../../core/machine/code.ts";
import type { RegisterOperand } from "../../../core/machine/form.ts";
import { FIRST_VIRTUAL, NO_REGISTER, type Register } from "../../../core/machine/register.ts";
import { intTable, listOf, type ReadonlyTable } from "../../../core/support/tables.ts";

export interface Survey {
  /** By virtual register, less `FIRST_VIRTUAL`: the step of its last use, or -1 if it has none. */
  readonly lastUses: ReadonlyTable;
  /** By value: the fixed register of its first use that has one, seen through ties. */
  readonly hints: ReadonlyTable;
  /** By block: how many edges lead to it. */
  readonly arrivals: ReadonlyTable;
  /** By block: an edge leads back to it. */
  readonly isLoopTop: readonly (true | undefined)[];
}

export function survey({ blocks, virtuals }: Code): Survey {
  const lastUses = intTable(virtuals.length, -1);
  const hints = intTable(virtuals.length, NO_REGISTER);
  const arrivals = intTable(blocks.length);
  const isLoopTop = listOf<true>(blocks.length);
  let step = 0;
  for (let block = 0; block < blocks.length; block++) step += blocks[block].instructions.length + 1;
  const end = step;
  for (let block = blocks.length - 1; block >= 0; block--) {
    const { instructions, edges } = blocks[block];
    step--;
    for (let i = 0; i < edges.length; i++) {
      const { target, arguments: passed } = edges[i];
      arrivals[target]++;
      if (target <= block) isLoopTop[target] = true;
      for (let k = 0; k < passed.length; k++) {
        const value = passed[k] - FIRST_VIRTUAL;
        if (value >= 0 && lastUses[value] < 0) lastUses[value] = step;
      }
    }
    for (let i = instructions.length - 1; i >= 0; i--) {
      const { form, operands } = instructions[i];
      const { registers } = form;
      step--;
      if (form.allocatesStack) lastUses[(operands[0] as Register) - FIRST_VIRTUAL] = end;
      for (let k = 0; k < registers.length; k++) {
        const value = (operands[registers[k]] as Register) - FIRST_VIRTUAL;
        if (value < 0) continue;
        const { kind, fixed, tiedTo } = form.operands[registers[k]] as RegisterOperand;
        if (kind !== "use") continue;
        if (lastUses[value] < 0) lastUses[value] = step;
        if (fixed !== NO_REGISTER) hints[value] = fixed;
        else if (tiedTo >= 0 && (operands[tiedTo] as Register) >= FIRST_VIRTUAL) {
          hints[value] = hints[(operands[tiedTo] as Register) - FIRST_VIRTUAL];
        }
      }
    }
  }
  return { lastUses, hints, arrivals, isLoopTop };
}
