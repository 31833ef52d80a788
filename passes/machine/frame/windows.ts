/**
 * Frames on a machine with register windows, and the leaf procedure optimization.
 *
 * Every function is allocated as if it opened a window. A leaf can stay in its caller's instead, if the registers that
 * it may write there are enough: the shared ones, under the caller's names for them, and the global ones. Any other
 * register that it uses moves into one of those that it does not.
 *
 *     save                        add o0, o1, o2
 *     add i0, i1, l0      =>      mul o2, o2, o0
 *     mul l0, l0, i0              return
 *     restore and return
 *
 * @module
 */

import { type Code, type MachineBlock, withInstructions } from "../../../core/machine/code.ts";
import type { RegisterWindow } from "../../../core/machine/machine.ts";
import { emptySet, type Register } from "../../../core/machine/register.ts";
import type { NativeLowering } from "../../../core/target/target.ts";
import { type FramePlan, planFrame, survey } from "./plan.ts";
import { frameShape } from "./reserved.ts";
import { rename } from "./spare_saved.ts";

type Renaming = ReadonlyMap<Register, Register>;

/** What a function's instructions name. */
interface Mentions {
  readonly registers: ReadonlySet<Register>;
  /** Inline assembly may spell out any register, and counts on a window. */
  readonly hasAssembly: boolean;
  readonly readsGlobalBase: boolean;
}

function mentionsIn({ blocks }: Code, { globalBase }: RegisterWindow): Mentions {
  const registers = new Set<Register>();
  let hasAssembly = false;
  let readsGlobalBase = false;
  for (const { instructions } of blocks) {
    for (const { form, operands } of instructions) {
      for (const index of form.registers) registers.add(operands[index] as Register);
      hasAssembly ||= form.isInlineAssembly === true;
      readsGlobalBase ||= globalBase.isReadBy(form);
    }
  }
  if (readsGlobalBase) registers.add(globalBase.register);
  return { registers, hasAssembly, readsGlobalBase };
}

/** Gives `undefined` if the caller's window has too few registers. */
function withoutWindow(used: ReadonlySet<Register>, { shared, own, global }: RegisterWindow): Renaming | undefined {
  const spare = [...shared.keys(), ...global].filter((register) => !used.has(register));
  const homeless = own.filter((register) => used.has(register));
  if (homeless.length > spare.length) return undefined;
  return new Map([...shared, ...homeless.map((register, i) => [register, shared.get(spare[i]) ?? spare[i]] as const)]);
}

/** Requires: the machine's frames have a `window`. */
export function planWindowedFrame(code: Code, lowering: NativeLowering): FramePlan {
  const window = lowering.target.machine.frame.window!;
  const usage = survey(code);
  const { registers, hasAssembly, readsGlobalBase } = mentionsIn(code, window);
  const isLeaf = !usage.hasCalls && !hasAssembly && !frameShape(usage, code, lowering).hasFramePointer;
  const renaming = isLeaf ? withoutWindow(registers, window) : undefined;
  // Either way, no register needs saving.
  const { frame, addresses } = planFrame(code, lowering, { ...usage, written: emptySet(), opensWindow: !renaming });
  const { register } = window.globalBase;
  const globalBase = readsGlobalBase ? renaming?.get(register) ?? register : undefined;
  return { frame: { ...frame, globalBase }, addresses, renaming };
}

/** The blocks, with their registers renamed. */
export function renamed(blocks: readonly MachineBlock[], renaming: Renaming): readonly MachineBlock[] {
  return blocks.map((block) => withInstructions(block, block.instructions.map((each) => rename(each, renaming))));
}
