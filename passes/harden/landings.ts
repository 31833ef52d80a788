/**
 * Marks the places where indirect branches arrive: the entry, landing pads, labels whose address is taken, and the
 * targets of jump tables. The marker after a call that returns twice is part of the call.
 *
 * A function's code may not depend on other functions, so even a local one is taken to be called indirectly.
 *
 * @module
 */

import { type Instruction, type MachineBlock, withInstructions } from "../../core/machine/code.ts";
import { isUnwindOp } from "../../core/machine/unwind.ts";
import type { BranchTracking } from "../../core/target/hardening.ts";
import { controlOf } from "../machine/place/exits.ts";

/** Changes `blocks`. The entry is left to `withEntryMarker`. */
export function markLandings(blocks: MachineBlock[], order: readonly number[], tracking: BranchTracking): void {
  const landings = new Set(order.filter((index) => blocks[index].label || blocks[index].landingPad));
  for (const index of order) {
    const block = blocks[index];
    if (controlOf(block) !== "indirect" || block.edges.every(({ target }) => blocks[target].label)) continue;
    const exempted = tracking.exempt?.(block.instructions.at(-1)!);
    if (exempted) blocks[index] = withInstructions(block, block.instructions.with(-1, exempted));
    else for (const { target } of block.edges) landings.add(target);
  }
  for (const index of landings) {
    blocks[index] = withInstructions(blocks[index], [tracking.forJumps, ...blocks[index].instructions]);
  }
}

export function withEntryMarker(entry: readonly Instruction[], tracking: BranchTracking): readonly Instruction[] {
  const first = entry.find((instruction) => !isUnwindOp(instruction) && !instruction.form.template.isEmpty);
  const isMarked = first !== undefined && tracking.acceptsCalls?.(first.form);
  return isMarked || !tracking.forCalls ? entry : [tracking.forCalls, ...entry];
}
