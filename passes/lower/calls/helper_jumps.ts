/**
 * Whether a call to a helper that has been lowered already can become a jump.
 *
 * @module
 */

import type { CallLike, Node } from "../../../core/dag/dag.ts";
import type { RegisterOperand } from "../../../core/machine/form.ts";
import { hasRegister } from "../../../core/machine/register.ts";
import { identity } from "../../../core/support/deps.ts";
import type { Lowering } from "../../../core/target/target.ts";
import type { Declared } from "./context.ts";

/** Requires: `exit` returns the call's results in their order, and no argument is on the stack. */
export function jumpInsteadOf(
  call: Node,
  exit: Node,
  caller: Declared,
  helper: Declared,
  lowering: Lowering,
): CallLike | undefined {
  const [called, returned] = [call, exit].map(({ data }) => (data as CallLike).form);
  const specs = called.operands as readonly RegisterOperand[];
  const resultCount = specs.length - call.operands.length;
  const isDirect = called.operands[resultCount].kind === "symbol";
  if (!isDirect || returned.popsBytes !== undefined || returned.operands.length !== resultCount) return undefined;
  const ours = caller.planner.convention;
  const { inWindow = identity } = ours;
  if (returned.operands.some((spec, i) => (spec as RegisterOperand).fixed !== inWindow(specs[i].fixed))) {
    return undefined;
  }

  const { clobbers, lostInEpilogue, stubsNeedFrame } = helper.planner.convention;
  if (stubsNeedFrame) return undefined;
  if (ours.preserves || ours.registers || clobbers.some((units, bank) => units & ~ours.clobbers[bank])) {
    return undefined;
  }
  const pins = call.operands.slice(1).map(({ type }, i) => ({ register: specs[resultCount + 1 + i].fixed, type }));
  const outlivesEpilogue = pins.every(({ register }) => hasRegister(clobbers, register) && register !== lostInEpilogue);
  return outlivesEpilogue ? helper.callLikes.tailCall(undefined, pins, lowering) : undefined;
}
