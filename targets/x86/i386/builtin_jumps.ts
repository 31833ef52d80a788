/**
 * `__builtin_setjmp` and `__builtin_longjmp`, with the buffer of 64-bit mode in words of 32 bits. Word 3 is esi, which
 * may address the locals.
 *
 * @module
 */

import { def, form, use } from "../../../core/machine/form.ts";
import { registerSet } from "../../../core/machine/register.ts";
import type { Abi } from "../../../core/target/target.ts";
import { EAX, EDI, GENERAL, XMM } from "./registers.ts";

/** The call pushes where to resume. */
const SET = "call 1f\nmovl $1, %eax\njmp 2f\n1:\npopl 4(%edi)\nmovl %esi, 12(%edi)\nxorl %eax, %eax\n2:";
const JUMP = "movl 4(%edi), %eax\nmovl 12(%edi), %esi\nmovl (%edi), %ebp\nmovl 8(%edi), %esp\njmp *%eax";

export const BUILTIN_JUMPS: NonNullable<Abi["builtinJumps"]> = {
  set: form(SET, [def(GENERAL, EAX), use(GENERAL, EDI)], {
    control: "call",
    clobbers: registerSet([...GENERAL.registers, ...XMM.registers]),
    writesFlags: true,
    needsFramePointer: true,
  }),
  jump: form(JUMP, [use(GENERAL, EDI)], { control: "call", usesStack: true }),
};
