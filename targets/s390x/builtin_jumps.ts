/**
 * `__builtin_setjmp` and `__builtin_longjmp`. The front end leaves the whole buffer to us. Its words 0, 1, 3 and 4 hold
 * the frame pointer, where to resume, the stack pointer, and r13, which may address the locals. Nothing else survives in
 * a register.
 *
 * @module
 */

import { def, form, use } from "../../core/machine/form.ts";
import { registerSet } from "../../core/machine/register.ts";
import type { Abi } from "../../core/target/target.ts";
import { FLOAT, GENERAL, VECTOR } from "./registers.ts";

export function builtinJumps(hasFloatUnit: boolean): Abi["builtinJumps"] {
  const clobbers = registerSet([
    ...GENERAL.registers,
    ...hasFloatUnit ? [...FLOAT.registers, ...VECTOR.registers] : [],
  ]);
  return {
    set: form(
      "larl %r1, 1f\nstg %r11, 0(%r2)\nstg %r1, 8(%r2)\nstg %r15, 24(%r2)\nstg %r13, 32(%r2)\nlhi %r2, 0\nj 2f\n1:\nlhi %r2, 1\n2:",
      [def(GENERAL, 2), use(GENERAL, 2)],
      { control: "call", clobbers, writesFlags: true, needsFramePointer: true },
    ),
    jump: form("lg %r1, 8(%r2)\nlg %r11, 0(%r2)\nlg %r13, 32(%r2)\nlg %r15, 24(%r2)\nbr %r1", [use(GENERAL, 2)], {
      control: "call",
      usesStack: true,
    }),
  };
}
