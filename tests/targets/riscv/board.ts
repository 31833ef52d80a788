/** RV32 under qemu, with a few lines in place of a C library. */

import type { CompileOptions } from "../../../mod.ts";
import { join } from "../../deps.ts";
import { type Board, emittedBy } from "../../support/boards/board.ts";
import { execute } from "../../support/toolchain.ts";

/** Linux's `write`, `exit` and `rt_sigaction` are calls 64, 93 and 134. */
const START = `.globl _start, emit
.weak resumes
_start: la t0, emitted
  sw t0, end, t1
  sw sp, top, t1
  la t0, resumes
  beqz t0, again
  li a0, 11
  la a1, on_fault
  li a2, 0
  li a3, 8
  li a7, 134
  ecall
again: lw sp, top
  call main
  li a0, 1
  la a1, emitted
  lw a2, end
  sub a2, a2, a1
  li a7, 64
  ecall
  li a0, 0
  li a7, 93
  ecall
emit: lw t0, end
  sb a0, 0(t0)
  addi t0, t0, 1
  sw t0, end, t1
  ret
.p2align 2
on_fault: .word again, 0x40000000, 0, 0, 0 # SA_NODEFER
.bss
.p2align 2
top: .zero 4
end: .zero 4
emitted: .zero 1 << 20
`;

const started = new Map<string, Uint8Array>();

/** `extensions` are separated by commas. The ABI is by default the one with all their floats. */
export function rv32(extensions: string, abi?: string): Board {
  const names = extensions.match(/\w+/g) ?? [];
  abi ??= names.includes("d") ? "ilp32d" : names.includes("f") ? "ilp32f" : "ilp32";
  const features = ["i", ...names].map((name) => `+${name}`);
  const architecture = `rv32i${names.map((name) => name.length > 1 ? `_${name}` : name).join("")}`;
  const clangFlags = [`-march=${architecture}`, `-mabi=${abi}`];
  return {
    options: { triple: "riscv32-unknown-elf", features, targetAbi: abi, relocationModel: "static" },
    clangFlags,
    llcFlags: [`-mattr=${features}`, `-target-abi=${abi}`],
    tools: ["clang-22", "ld.lld-22", "llvm-nm-22", "qemu-riscv32"],
    async run(objects, folder) {
      const [source, start, program] = ["start.s", "start.o", "program"].map((file) => join(folder, file));
      if (!started.has(abi)) {
        await Deno.writeTextFile(source, START);
        await execute(["clang-22", "--target=riscv32", ...clangFlags, "-c", source, "-o", start]);
        started.set(abi, await Deno.readFile(start));
      }
      await Deno.writeFile(start, started.get(abi)!);
      await execute(["ld.lld-22", start, ...objects, "-o", program]);
      return emittedBy(["qemu-riscv32", "-cpu", `rv32${names.includes("zfh") ? ",Zfh=true" : ""}`, program]);
    },
  };
}

export function rv32For({ features = [] }: CompileOptions): Board {
  return rv32(features.filter((name) => name !== "+i").join());
}
