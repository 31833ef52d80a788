/**
 * Protects a function, and prepares it for profilers and for patching, as its attributes and the module's flags ask.
 *
 * Its machine code is changed once blocks have their order. Nothing is merged or copied after that, so what is put first
 * in a block stays first. Branches are relaxed later, and so allow for it. A function then starts like this, with
 * whichever parts it has asked for:
 *
 *       nops                   patchable-function-prefix
 *   f:  the marker for calls   cf-protection-branch, branch-target-enforcement
 *       nops                   patchable-function-entry
 *       call __fentry__        fentry-call
 *       the prologue           sign-return-address
 *       call mcount            instrument-function-entry
 *
 * @module
 */

import { type Instruction, type MachineBlock, withInstructions } from "../../core/machine/code.ts";
import type { FrameLowering } from "../../core/machine/machine.ts";
import { refuse } from "../../core/support/refusal.ts";
import type { Hardening } from "../../core/target/hardening.ts";
import { isNaked, type NativeLowering } from "../../core/target/target.ts";
import type { EntrySites } from "../emit/function.ts";
import { clearingBeforeReturns } from "./clear_registers.ts";
import { markLandings, withEntryMarker } from "./landings.ts";
import { patchableEntry } from "./patchable_entry.ts";

export { addHooks } from "./hooks.ts";

/** How the phases from `frame` on treat a function that is hardened. */
export interface HardeningPlan {
  readonly frame: FrameLowering;
  /** Changes `blocks`, of which only those in `order` are left in the function. */
  readonly amend: (blocks: MachineBlock[], order: readonly number[]) => void;
  readonly sites: EntrySites | undefined;
}

export function planHardening(lowering: NativeLowering): HardeningPlan {
  const { target } = lowering;
  const hardening: Hardening = target.hardening?.(lowering) ?? {};
  // A naked function has no prologue to sign in, and no epilogue to clear registers in.
  const hasEnds = !isNaked(lowering);
  const { tracking, replace } = hardening;
  const { opening, sites } = patchableEntry(hardening, lowering);
  if (lowering.function.prologue && (tracking?.forCalls || opening.length > 0)) {
    refuse(
      "Cannot compile prologue data where a marker or a patchable entry must come first",
      lowering.function.position,
    );
  }

  function amend(blocks: MachineBlock[], order: readonly number[]): void {
    const clearingBefore = clearingBeforeReturns(order.map((index) => blocks[index]), hardening, lowering);
    function hardened(instruction: Instruction): readonly Instruction[] | Instruction {
      const { control } = instruction.form;
      if (control !== "call" && control !== "return") return instruction;
      const replacement = replace?.(instruction) ?? [instruction];
      return control === "return" && hasEnds ? [...clearingBefore(instruction), ...replacement] : replacement;
    }

    for (const index of order) {
      blocks[index] = withInstructions(blocks[index], blocks[index].instructions.flatMap(hardened));
    }
    if (tracking) markLandings(blocks, order, tracking);
    const entry = [...opening, ...blocks[0].instructions];
    blocks[0] = withInstructions(blocks[0], tracking ? withEntryMarker(entry, tracking) : entry);
  }

  return { frame: hasEnds && hardening.frame || target.machine.frame, amend, sites };
}
