/**
 * The x87 unit as a calculator. An 80-bit float lives in an SSE register, and each operation carries
 * its operands over and its result back, so the register stack is empty between instructions and
 * the allocator never hears of it. The values travel through the red zone, which frames leave free.
 *
 * @module
 */

import { def, type Form, form, use } from "../../../core/machine/form.ts";
import { XMM } from "../registers.ts";

export const SCRATCH = "-16(%rsp)";

/** The lines that push an operand onto the register stack. */
export function pushExtended(operand: number): string {
  return `movups {${operand}}, ${SCRATCH}\nfldt ${SCRATCH}`;
}

export function popExtended(operand: number): string {
  return `fstpt ${SCRATCH}\nmovups ${SCRATCH}, {${operand}}`;
}

/** Sets the flags as `ucomisd` does. */
export const X87_COMPARE = form(
  `${pushExtended(1)}\n${pushExtended(0)}\nfucomip %st(1), %st\nfstp %st(0)`,
  [use(XMM), use(XMM)],
  { writesFlags: true },
);

/** `instruction` finds the first operand on top of the stack, and the second below it. */
export function x87Binary(instruction: string): Form {
  const syntax = `${pushExtended(2)}\n${pushExtended(1)}\n${instruction} %st(1), %st\n${popExtended(0)}\nfstp %st(0)`;
  return form(syntax, [def(XMM), use(XMM), use(XMM)]);
}
