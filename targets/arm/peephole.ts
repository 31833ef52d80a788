/**
 * Improves final code: accesses that step their base, and a `pop` that returns.
 *
 * @module
 */

import type { Instruction } from "../../core/machine/code.ts";
import { form, immediate } from "../../core/machine/form.ts";
import { maskHas, maskOf } from "../../core/machine/register.ts";
import { foldSteps, type Stepping } from "../kit/post_increment.ts";
import { POP } from "./frame.ts";
import { COUNTER, LINK, STACK_POINTER } from "./registers.ts";

export const POP_AND_RETURN = form("pop {0:list}", [immediate], { control: "return" });

const STEPPING: Stepping = {
  stepOf({ form: { addsImmediate }, operands: [target, source, amount] }): number | undefined {
    const isStep = addsImmediate !== undefined && target === source && target !== STACK_POINTER;
    return isStep ? Number(amount) * addsImmediate : undefined;
  },
  // NEON's accesses, which alone say their size, can step by just that.
  allows: ({ form: { offsets, memory } }, step) =>
    offsets?.withStep ? Math.abs(step) <= -offsets.least : step === memory?.bytes,
};

function popsLink({ operands: [mask] }: Instruction): boolean {
  return maskHas(Number(mask), LINK);
}

/** A `pop` can return by itself. */
export function peephole(instructions: Instruction[]): Instruction[] {
  const pop = instructions.at(-2);
  const last = instructions.at(-1);
  if (pop?.form === POP && last!.form.control === "return" && !last!.form.isTailCall && popsLink(pop)) {
    const mask = pop.operands[0] as bigint ^ BigInt(maskOf(LINK) | maskOf(COUNTER));
    instructions.splice(-2, 2, { form: POP_AND_RETURN, operands: [mask], position: last!.position });
  }
  return foldSteps(instructions, STEPPING);
}
