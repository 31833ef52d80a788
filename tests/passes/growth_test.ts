/** Long and deep inputs. A phase that recursed on them would overflow the stack. */

import { compile, formatError } from "../../mod.ts";
import { assert } from "../deps.ts";
import { nativeTest } from "../support/toolchain.ts";

const lines = (count: number, line: (i: number) => string) =>
  Array.from({ length: count }, (_, i) => line(i)).join("\n");
const define = (...body: string[]) => `define i64 @f(i64 %v0, ptr %p) {\nentry:\n${body.join("\n")}\n}\n`;

function chain(length: number) {
  const step = (i: number) => `%v${i + 1} = ${i % 2 ? "xor" : "mul"} i64 %v${i}, %v${Math.max(i - 3, 0)}`;
  return define(lines(length, step), `ret i64 %v${length}`);
}

function diamonds(count: number) {
  const diamond = (i: number) =>
    `b${i}:
      %c${i} = icmp slt i64 %v0, ${i}
      br i1 %c${i}, label %t${i}, label %b${i + 1}
    t${i}:
      store volatile i64 ${i}, ptr %p
      br label %b${i + 1}`;
  return ["br label %b0", lines(count, diamond), `b${count}:`].join("\n");
}

function nest(depth: number) {
  const head = (i: number) =>
    `br label %h${i}
    h${i}:
      %i${i} = phi i64 [0, %${i ? `h${i - 1}` : "entry"}], [%n${i}, %l${i}]`;
  const latch = (i: number) =>
    `l${i}:
      %n${i} = add i64 %i${i}, 1
      %c${i} = icmp ult i64 %n${i}, %v0
      br i1 %c${i}, label %h${i}, label %${i ? `l${i - 1}` : "done"}`;
  return define(
    lines(depth, head),
    `store volatile i64 %i0, ptr %p\nbr label %l${depth - 1}`,
    lines(depth, (i) => latch(depth - 1 - i)),
    "done:\nret i64 0",
  );
}

const SHAPES = {
  "an expression 100,000 nodes deep": () => chain(100_000),
  "a row of 16,000 blocks": () => define(diamonds(8_000), "ret i64 0"),
  "a nest of 4,000 loops": () => nest(4_000),
};

for (const [name, source] of Object.entries(SHAPES)) {
  Deno.test(`${name} compiles`, () => {
    for (const optLevel of [0, 2] as const) {
      const result = compile(source(), { optLevel });
      if (result._tag === "Left") assert.fail(formatError(result.left));
      assert.match(result.right, /\bret/);
    }
  });
}

nativeTest("more values than liveness can follow one by one survive a loop of many blocks", async (machine) => {
  const count = 300;
  const ir = define(
    lines(count, (i) => `%a${i} = getelementptr i64, ptr %p, i64 ${i + 1}\n%x${i} = load volatile i64, ptr %a${i}`),
    "br label %top\ntop:",
    "%trip = phi i64 [0, %entry], [%next, %b200]",
    "%s0 = phi i64 [0, %entry], [%s300, %b200]",
    lines(count, (i) => `%m${i} = mul i64 %s${i}, 3\n%s${i + 1} = add i64 %m${i}, %x${i}`),
    diamonds(200),
    "%next = add i64 %trip, 1\n%again = icmp ult i64 %next, 3\nbr i1 %again, label %top, label %done",
    "done:\nret i64 %s300",
  );
  const c = `#include <stdio.h>
    unsigned long f(long, long *);
    int main(void) {
      long cells[${count + 1}];
      for (int i = 0; i < ${count}; i++) cells[i + 1] = i * i;
      printf("%lu", f(100, cells));
    }`;
  let sum = 0n;
  for (let i = 0; i < 3 * count; i++) sum = BigInt.asUintN(64, sum * 3n + BigInt((i % count) ** 2));
  assert.equal(await machine.run(ir, { c }), String(sum));
});
