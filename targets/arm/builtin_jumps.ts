/**
 * `__builtin_setjmp` and `__builtin_longjmp`. The front end stores the frame pointer and the stack pointer in words 0
 * and 2 of the buffer. Word 1 is where to resume, and word 3 is r6, which may address the locals. Nothing else survives
 * in a register.
 *
 * @module
 */

import { def, form, use } from "../../core/machine/form.ts";
import { registerSet } from "../../core/machine/register.ts";
import type { Abi } from "../../core/target/target.ts";
import { GENERAL, SINGLE, UPPER_DOUBLE } from "./registers.ts";
import type { Subtarget } from "./subtarget.ts";

/** The jump does not know the state that it goes to, so it sets the frame pointers of both. */
export function builtinJumps({ hasFloatUnit, isThumb }: Subtarget): Abi["builtinJumps"] {
  const floats = hasFloatUnit ? [...SINGLE.registers, ...UPPER_DOUBLE.registers] : [];
  const resumption = isThumb ? "adr.w ip, 1f\norr ip, ip, #1" : "adr ip, 1f";
  return {
    set: form(
      `${resumption}\nstr ip, [r0, #4]\nstr r6, [r0, #12]\nmov r0, #0\nb 2f\n1:\nmov r0, #1\n2:`,
      [def(GENERAL, 0), use(GENERAL, 0)],
      {
        control: "call",
        clobbers: registerSet([...GENERAL.registers, ...floats]),
        writesFlags: true,
        needsFramePointer: true,
      },
    ),
    jump: form("ldr ip, [r0, #4]\nldr r6, [r0, #12]\nldr r7, [r0]\nmov r11, r7\nldr sp, [r0, #8]\nbx ip", [
      use(GENERAL, 0),
    ], {
      control: "call",
      usesStack: true,
    }),
  };
}
