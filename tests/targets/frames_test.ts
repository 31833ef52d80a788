/** Frames of every shape, as gcc's code and the unwinder see them. */

import { assert } from "../deps.ts";
import { everyMachineTest } from "../support/toolchain.ts";

const LOCALS = [["i64", 8], ["[100000 x i8]", 16], ["i64", 64], ["[9000 x i8]", 8192]] as const;

everyMachineTest(
  "locals are aligned and apart, stack arguments arrive, and the unwinder finds main",
  async (machine) => {
    const shapes = LOCALS.flatMap(([type, align]) =>
      [0, 16, 128].map((dynamicAlign) => ({ type, align, dynamicAlign }))
    );
    const numbers = Array.from({ length: 10 }, (_, i) => `i64 %n${i}`);
    const ir = `declare void @inspect(ptr, i64, ptr, i64, ${numbers})\n` +
      shapes.map(({ type, align, dynamicAlign }, i) =>
        `define i64 @frame${i}(i64 %size, ${numbers}) {
        %fixed = alloca ${type}, align ${align}
        %other = ${dynamicAlign ? `alloca i8, i64 %size, align ${dynamicAlign}` : "alloca [5000 x i8]"}
        store i64 %n9, ptr %fixed
        call void @inspect(ptr %fixed, i64 ${align}, ptr %other, i64 ${dynamicAlign || 1}, ${numbers})
        %kept = load i64, ptr %fixed
        %sum = add i64 %kept, %n0
        ret i64 %sum
      }`
      ).join("\n");
    const longs = numbers.map((_, i) => `long long n${i}`);
    const c = `#include <execinfo.h>
    #include <stdio.h>
    #include <string.h>
    int depthOfMain;
    void *trace[20];
    void inspect(char *fixed, long long align, char *other, long long otherAlign, ${longs}) {
      memset(other, 255, 5000);
      printf("%lld %lld %d ", (long long)fixed % align + (long long)other % otherAlign, *(volatile long long *)&n9, backtrace(trace, 20) - depthOfMain);
    }
    long long ${shapes.map((_, i) => `frame${i}(long long, ${longs})`)};
    int main() {
      depthOfMain = backtrace(trace, 20);
      ${shapes.map((_, i) => `printf("%lld\\n", frame${i}(5000, ${numbers.map((_, n) => n + 1)}));`).join("\n")}
    }`;
    assert.equal(await machine.run(ir, { c }), "0 10 2 11\n".repeat(shapes.length));
  },
);
