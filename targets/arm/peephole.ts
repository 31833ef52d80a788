/**
 * Improves final code: accesses that step their base, and a `pop` that returns.
 *
 * @module
 */

import type { Instruction } from "../../core/machine/code.ts";
import { form, immediate } from "../../core/machine/form.ts";
import { foldSteps, type Stepping } from "../kit/post_increment.ts";
import { POP } from "./frame.ts";
import { COUNTER, LINK, STACK_POINTER } from "./registers.ts";

const POP_AND_RETURN = form(POP.syntax, [immediate], { control: "return" });

const STEPPING: Stepping = {
  stepOf({ form: { syntax }, operands: [target, source, amount] }): number | undefined {
    const isStep = /^(add|sub) \{0\}, \{1\}, #\{2\}$/.test(syntax) && target === source && target !== STACK_POINTER;
    return isStep ? Number(amount) * (syntax[0] === "s" ? -1 : 1) : undefined;
  },
  allows: ({ form: { syntax, offsets } }, step) => syntax[0] !== "v" && Math.abs(step) <= offsets!.most,
};

/** A `pop` can return by itself. */
export function peephole(instructions: Instruction[]): Instruction[] {
  const pop = instructions.at(-2);
  const last = instructions.at(-1);
  if (pop?.form === POP && last!.form.syntax === "bx lr") {
    const mask = pop.operands[0] as bigint ^ BigInt(1 << LINK | 1 << COUNTER);
    instructions.splice(-2, 2, { form: POP_AND_RETURN, operands: [mask], position: last!.position });
  }
  return foldSteps(instructions, STEPPING);
}
