/**
 * `__builtin_setjmp` and `__builtin_longjmp`. The front end stores the frame pointer and the stack pointer
 * in words 0 and 2 of the buffer. Word 1 is where to resume, and word 3 is rbx, which may address the locals.
 * Word 4 is the shadow stack's pointer, if there is one. Nothing else survives in a register.
 *
 * @module
 */

import { def, form, use } from "../../core/machine/form.ts";
import { registerSet } from "../../core/machine/register.ts";
import type { Abi } from "../../core/target/target.ts";
import { AVX512_REGISTERS, GPR, RAX, RDI, XMM } from "./registers.ts";

type BuiltinJumps = NonNullable<Abi["builtinJumps"]>;

/** Further lines of assembly. They may overwrite rax and rcx. */
interface Additions {
  readonly beforeSet?: readonly string[];
  readonly onResuming?: readonly string[];
  readonly beforeJump?: readonly string[];
}

const SET = "leaq 1f(%rip), %rax\nmovq %rax, 8(%rdi)\nmovq %rbx, 24(%rdi)\nxorl %eax, %eax\njmp 2f\n1:";
const RESUME = "movl $1, %eax\n2:";
const JUMP = "movq 8(%rdi), %rax\nmovq 24(%rdi), %rbx\nmovq (%rdi), %rbp\nmovq 16(%rdi), %rsp\njmp *%rax";

export function builtinJumps({ beforeSet = [], onResuming = [], beforeJump = [] }: Additions): BuiltinJumps {
  return {
    set: form([...beforeSet, SET, ...onResuming, RESUME].join("\n"), [def(GPR, RAX), use(GPR, RDI)], {
      control: "call",
      clobbers: registerSet([...GPR.registers, ...XMM.registers, ...AVX512_REGISTERS]),
      writesFlags: true,
      needsFramePointer: true,
    }),
    jump: form([...beforeJump, JUMP].join("\n"), [use(GPR, RDI)], { control: "call", usesStack: true }),
  };
}

export const BUILTIN_JUMPS: BuiltinJumps = builtinJumps({});
