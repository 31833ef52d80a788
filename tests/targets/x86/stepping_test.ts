import { assert } from "../../deps.ts";
import { processorTest } from "./processors.ts";

const functions = (attributes) =>
  `define x86_fp80 @inner(i64 %n) noinline uwtable ${attributes} {
    %r = sitofp i64 %n to x86_fp80
    ret x86_fp80 %r
  }
  define x86_fp80 @outer(i64 %n, i64 %m) uwtable ${attributes} {
    %a = call x86_fp80 @inner(i64 %n)
    %b = call x86_fp80 @inner(i64 %m)
    %q = fdiv x86_fp80 %a, %b
    %whole = fptosi x86_fp80 %q to i64
    %sum = add i64 %whole, %n
    %c = sitofp i64 %sum to x86_fp80
    %less = fcmp olt x86_fp80 %c, %b
    %r = select i1 %less, x86_fp80 %b, x86_fp80 %c
    ret x86_fp80 %r
  }`;

// The trap flag stops after each instruction. The handler, on a stack of its own, unwinds to main and checks its rbp.
// With SCRIBBLES it also overwrites the red zone below the saved registers, as an interrupt in a kernel would.
const C = `#define _GNU_SOURCE
  #include <signal.h>
  #include <stdio.h>
  #include <string.h>
  #include <ucontext.h>
  #include <unwind.h>
  long double outer(long, long), result;
  int main(), steps, lost, found;
  void *frame;
  _Unwind_Reason_Code visit(struct _Unwind_Context *c, void *unused) {
    found |= _Unwind_GetRegionStart(c) == (long)main && _Unwind_GetGR(c, 6) == (long)frame;
    return found ? _URC_END_OF_STACK : _URC_NO_REASON;
  }
  void step(int signal, siginfo_t *info, void *context) {
    found = 0, steps++;
    _Unwind_Backtrace(visit, 0);
    lost += !found;
    if (SCRIBBLES) memset((char *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RSP] - 128, 0x55, 128 - 48);
  }
  int main() {
    static char stack[1 << 18];
    sigaltstack(&(stack_t){stack, 0, sizeof stack}, 0);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = step, .sa_flags = SA_SIGINFO | SA_ONSTACK}, 0);
    frame = __builtin_frame_address(0);
    __asm__ volatile("pushfq; orq $256, (%rsp); popfq");
    result = outer(100, 7);
    __asm__ volatile("pushfq; andq $-257, (%rsp); popfq");
    printf("%Lg %d %d", result, steps > 30, lost);
  }`;

processorTest(
  "x87 code can be unwound at each instruction, and heeds noredzone",
  ["x86-64", "haswell"],
  async (machine, cpu) => {
    for (const zone of ["", "noredzone"]) {
      for (const pointer of ["", '"frame-pointer"="all"']) {
        for (const fileType of machine.fileTypes) {
          const link = [`-DSCRIBBLES=${Number(zone !== "")}`, "-mno-red-zone"];
          const output = await machine.run(functions(`${zone} ${pointer}`), { c: C, link, options: { cpu, fileType } });
          assert.equal(output, "114 1 0", `${zone} ${pointer} ${fileType}`);
        }
      }
    }
  },
);
