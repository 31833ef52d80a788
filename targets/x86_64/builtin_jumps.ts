/**
 * `__builtin_setjmp` and `__builtin_longjmp`. The front end stores the frame pointer and the stack pointer
 * in words 0 and 2 of the buffer. Word 1 is where to resume, and word 3 is rbx, which may address the locals.
 * Nothing else survives in a register.
 *
 * @module
 */

import { def, form, use } from "../../core/machine/form.ts";
import { registerSet } from "../../core/machine/register.ts";
import type { Abi } from "../../core/target/target.ts";
import { GPR, RAX, RDI, XMM } from "./registers.ts";

export const BUILTIN_JUMPS: Abi["builtinJumps"] = {
  set: form(
    "leaq 1f(%rip), %rax\nmovq %rax, 8(%rdi)\nmovq %rbx, 24(%rdi)\nxorl %eax, %eax\njmp 2f\n1:\nmovl $1, %eax\n2:",
    [def(GPR, RAX), use(GPR, RDI)],
    {
      control: "call",
      clobbers: registerSet([...GPR.registers, ...XMM.registers]),
      writesFlags: true,
      needsFramePointer: true,
    },
  ),
  jump: form(
    "movq 8(%rdi), %rax\nmovq 24(%rdi), %rbx\nmovq (%rdi), %rbp\nmovq 16(%rdi), %rsp\njmp *%rax",
    [use(GPR, RDI)],
    { control: "call", usesStack: true },
  ),
};
