import { assert } from "../../deps.ts";
import { outcome } from "../../support/outcome.ts";
import { machineFor, toolTest } from "../../support/toolchain.ts";

const { machine, programs } = machineFor("s390x");

const ir = (head) =>
  `declare void @walk(ptr)
  define void @large(i64 %n) ${head} {
    %local = alloca [600000 x i8], align 64
    call void @walk(ptr %local)
    ret void
  }
  define void @dynamic(i64 %n) ${head} {
    %saved = call ptr @llvm.stacksave.p0()
    %first = alloca i8, i64 %n
    call void @llvm.memset.p0.i64(ptr %first, i8 1, i64 %n, i1 true)
    call void @large(i64 0)
    call void @llvm.stackrestore.p0(ptr %saved)
    call void @large(i64 0)
    ret void
  }
  define void @small() ${head} {
    call void @dynamic(i64 500)
    ret void
  }`;

// Follows the chain as a kernel's unwinder does, and holds each return address against the tables' one.
const C = `#include <execinfo.h>
  #include <stdio.h>
  void small(void);
  void walk(void *unused) {
    void *trace[8];
    backtrace(trace, 8);
    char *stack = (char *)__builtin_dwarf_cfa() - 160;
    for (int i = 2; i < 5; i++) {
      stack = *(char **)(stack + LINK);
      printf("%d", *(void **)(stack + RETURN) == trace[i]);
    }
  }
  int main() { small(); }`;

toolTest("the back chain leads through every kind of frame", programs, async () => {
  const packed = '"backchain" "packed-stack" "use-soft-float"="true"';
  for (const [head, link, address] of [['"backchain"', 0, 112], [packed, 152, 136]]) {
    for (const optLevel of [0, 2]) {
      const flags = [`-DLINK=${link}`, `-DRETURN=${address}`];
      assert.equal(await machine.run(ir(head), { c: C, link: flags, options: { optLevel } }), "111111");
    }
  }
});

Deno.test("a packed stack has no room for both a back chain and floats", () => {
  assert.match(outcome(ir('"backchain" "packed-stack"'), { triple: machine.triple }), /^2: .*packed-stack/);
});
