import { assert } from "../../../deps.ts";
import { everyMachineTest } from "../../../support/toolchain.ts";

const start = (name: string) => `call void @llvm.lifetime.start.p0(ptr %${name})\ncall void @fill(ptr %${name})`;
const end = (name: string) => `call void @check(ptr %${name})\ncall void @llvm.lifetime.end.p0(ptr %${name})`;

/** Each body, and whether its two locals can have one address. */
const CASES: [string, boolean][] = [
  [`${start("a")}\n${end("a")}\n${start("b")}\n${end("b")}`, true],
  [`${start("a")}\n${start("b")}\n${end("a")}\n${end("b")}`, false],
  // Without markers, a local lives throughout.
  [`call void @fill(ptr %a)\n${start("b")}\n${end("b")}\ncall void @check(ptr %a)`, false],
  [
    `br i1 %yes, label %left, label %right
    left:\n${start("a")}\n${end("a")}\nbr label %done
    right:\n${start("b")}\n${end("b")}\nbr label %done
    done:`,
    true,
  ],
  // Only the back edge shows that they meet.
  [
    `br label %top
    top:\n%again = phi i1 [false, %0], [true, %latch]\n${start("a")}\n${
      end("a")
    }\nbr i1 %again, label %done, label %latch
    latch:\n${start("b")}\nbr label %top
    done:\n${end("b")}`,
    false,
  ],
  [`${start("a")}\n${end("a")}\n%same = call i32 @twice()\n${start("b")}\n${end("b")}`, false],
];

everyMachineTest("locals share a slot exactly when their lifetimes never meet", async (machine) => {
  const ir = `declare void @fill(ptr)
    declare void @check(ptr)
    declare i32 @twice() returns_twice
    declare void @report(ptr, ptr)
    declare void @llvm.lifetime.start.p0(ptr)
    declare void @llvm.lifetime.end.p0(ptr)
    ${
    CASES.map(([body], i) =>
      `define void @case${i}(i1 %yes) {
        %a = alloca [40 x i8]
        %b = alloca [32 x i8], align 32
        ${body}
        call void @report(ptr %a, ptr %b)
        ret void
      }`
    ).join("\n")
  }`;
  const c = `#include <stdio.h>
    #include <string.h>
    char *filled[256];
    int count;
    void fill(char *p) { filled[++count] = p; memset(p, count, 32); }
    void check(char *p) { if (filled[p[0]] != p || memcmp(p, p + 1, 31)) puts("overwritten"); }
    int twice() { return 0; }
    void report(char *a, char *b) { printf("%d%s", a == b, (long) b % 32 ? " misaligned" : ""); }
    ${CASES.map((_, i) => `void case${i}(_Bool);`).join("")}
    int main() { ${CASES.map((_, i) => `case${i}(1);`).join("")} }`;
  assert.equal(await machine.run(ir, { c }), CASES.map(([, shares]) => Number(shares)).join(""));
});
