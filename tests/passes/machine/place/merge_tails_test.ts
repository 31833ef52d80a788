import { assert } from "../../../deps.ts";
import { everyMachineTest, nativeTest } from "../../../support/toolchain.ts";

const REASONS = [7, 8, 7, 7, 8];

const IR = `declare void @fail(i32) noreturn
  define void @check(ptr %flags) {
    br label %test0
    ${
  REASONS.map((reason, i) =>
    `test${i}:
      %place${i} = getelementptr i8, ptr %flags, i64 ${i}
      %flag${i} = load i8, ptr %place${i}
      %bad${i} = icmp ne i8 %flag${i}, 0
      br i1 %bad${i}, label %fail${i}, label %test${i + 1}
    fail${i}:
      call void @fail(i32 ${reason})
      unreachable`
  ).join("\n")
}
  test${REASONS.length}:
    ret void
  }`;

/** Sets each flag in turn, and prints `report` on each failure. */
const driver = (report: string) =>
  `#include <setjmp.h>
  #include <stdio.h>
  jmp_buf back;
  char flags[8];
  void *last;
  void check(char *);
  void fail(int reason) {
    void *caller = __builtin_return_address(0);
    printf("%d", ${report});
    last = caller;
    longjmp(back, 1);
  }
  int main() {
    for (volatile int i = 0; i < 8; i++) {
      flags[i] = 1;
      if (!setjmp(back)) check(flags);
      flags[i] = 0;
    }
  }`;

everyMachineTest("error calls are shared only when their arguments agree", async (machine) => {
  assert.equal(await machine.run(IR, { c: driver("reason") }), REASONS.join(""));
  assert.equal(machine.compile(IR).match(/\bfail\b/g)?.length, 2);
});

for (const attribute of ["nomerge", "convergent"]) {
  nativeTest(`${attribute} calls keep their own addresses`, async (machine) => {
    const ir = IR.replace("noreturn", `noreturn ${attribute}`);
    assert.equal(await machine.run(ir, { c: driver("caller != last") }), "11111");
  });
}
