import { assert } from "../../../deps.ts";
import { moduleFlags, outcome } from "../../../support/outcome.ts";
import { everyMachineTest, machineFor, toolTest } from "../../../support/toolchain.ts";
import { waysOf } from "../../harden/programs.ts";

/** Each function hands `see` a local, and so shows it the stack pointer at a call. */
const functions = (head) =>
  `declare void @see(ptr)
  define i32 @fixed(i32 %n) ${head} {
    %local = alloca i32, align 16
    call void @see(ptr %local)
    ret i32 %n
  }
  define i32 @dynamic(i32 %n) ${head} {
    %local = alloca i8, i32 %n, align 16
    call void @see(ptr %local)
    ret i32 %n
  }`;

const SEE = `#include <stdio.h>
  int fixed(int), dynamic(int), both(int);
  long stacks, locals;
  __attribute__((noinline)) void see(void *local) { stacks |= (long)__builtin_dwarf_cfa() - BIAS, locals |= (long)local; }`;

everyMachineTest("alignstack and a greater stack alignment hold at every call", async (machine) => {
  const c = `${SEE}
    __attribute__((noinline)) int from(int depth) {
      volatile char pad[depth];
      pad[0] = 0;
      return both(depth) + pad[0];
    }
    int main() {
      int sum = 0;
      for (int depth = 1; depth < 64; depth += 8) sum += from(depth);
      printf("%d %ld %ld", sum, stacks & 63, locals & 15);
    }`;
  const link = [`-DBIAS=${machine.name === "s390x" ? 160 : 0}`];
  const both = (head) =>
    `define i32 @both(i32 %n) ${head} {
      %a = call i32 @fixed(i32 %n)
      %b = call i32 @dynamic(i32 %n)
      %r = add i32 %a, %b
      ret i32 %r
    }`;
  // With the flag, every function trusts its caller, unless it says otherwise.
  const overridden = functions("") + both('"stackrealign"') + moduleFlags({ "override-stack-alignment": 64 });
  for (const [ir, optLevel] of [[functions("alignstack(64)") + both(""), 0], [overridden, 2]]) {
    assert.equal(await machine.run(ir, { c, link, options: { optLevel } }), "464 0 0");
  }
});

const { machine, programs } = machineFor("x86_64");

toolTest("a function that does not trust its caller's stack aligns its own", programs, async () => {
  const c = `${SEE}
    int misaligned(int, void *);
    __asm__(".text; misaligned: call *%rsi; ret");
    int main() { int sum = misaligned(3, fixed) + misaligned(5, dynamic); printf("%d %ld", sum, (stacks | locals) & 15); }`;
  const run = (ir, options) => machine.run(ir, { c, options, link: ["-DBIAS=0"] });
  assert.equal(await run(functions("")), "8 8");
  const eight = functions("") + moduleFlags({ "override-stack-alignment": 8 });
  for (const options of waysOf(machine)) assert.equal(await run(functions('"stackrealign"'), options), "8 0");
  assert.equal(await run(eight), "8 0");
  assert.equal(await run(eight, { features: ["+soft-float"] }), "8 0");
});

Deno.test("a kernel's function needs no realigning, and an alignment is a power of two", () => {
  const ir = "declare void @g(ptr)\ndefine void @f() { %a = alloca i64  call void @g(ptr %a)  ret void }";
  const aligned = (bytes) => ir + moduleFlags({ "override-stack-alignment": bytes });
  assert.equal(outcome(aligned(8), { features: ["+soft-float"] }), outcome(ir));
  assert.match(outcome(aligned(24)), /^2: .*power of two/);
});
