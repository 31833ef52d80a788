/** Random functions with early exits, repeated endings and loops of any shape, against their `optnone` twins. */

import { assert, fc } from "../../../deps.ts";
import { nativeTest } from "../../../support/toolchain.ts";

const VARIABLES = 5, FUNCTIONS = 60;

const variable = fc.nat(VARIABLES - 1);
const step = fc.record({ kind: fc.constantFrom("add", "mul", "xor", "shl", "call"), to: variable, from: variable });
const sketch = fc.record({
  steps: fc.array(step, { maxLength: 2 }),
  exit: fc.constantFrom("return", "return", "skip", "back"),
  tested: variable,
  distance: fc.nat(3),
});
type Sketch = typeof sketch extends fc.Arbitrary<infer Value> ? Value : never;

function bodyOf(sketches: Sketch[]) {
  let count = 0;
  const lines: string[] = [];
  const make = (text: string) => (lines.push(`%t${count} = ${text}`), `%t${count++}`);
  const read = (name: number | string) => make(`load i64, ptr %v${name}`);
  for (let v = 0; v < VARIABLES; v++) lines.push(`%v${v} = alloca i64`, `store i64 %a${v}, ptr %v${v}`);
  lines.push("%vfuel = alloca i64", "store i64 3, ptr %vfuel", "br label %b0");
  sketches.forEach(({ steps, exit, tested, distance }, i) => {
    lines.push(`b${i}:`);
    for (const { kind, to, from } of steps) {
      const right = kind === "shl" ? make(`and i64 ${read(from)}, 7`) : read(from);
      const isCall = kind === "call" && i > 0;
      const text = isCall
        ? `call i64 @visit(i64 ${right})`
        : `${kind.replace("call", "sub")} i64 ${read(to)}, ${right}`;
      lines.push(`store i64 ${make(text)}, ptr %v${to}`);
    }
    if (exit === "back") lines.push(`store i64 ${make(`sub i64 ${read("fuel")}, 1`)}, ptr %vfuel`);
    const taken = exit === "back"
      ? make(`icmp sgt i64 ${read("fuel")}, 0`)
      : make(`icmp eq i64 ${make(`and i64 ${read(tested)}, ${1 << distance}`)}, 0`);
    const target = exit === "back" ? Math.max(0, i - distance) : Math.min(sketches.length, i + 2 + distance);
    lines.push(`br i1 ${taken}, label %${exit === "return" ? `r${i}` : `b${target}`}, label %b${i + 1}`, `r${i}:`);
    lines.push(`ret i64 ${read(tested)}`);
  });
  lines.push(`b${sketches.length}:`);
  lines.push(`ret i64 ${make(`add i64 ${read(0)}, ${read(1)}`)}`);
  return lines.join("\n");
}

nativeTest("random exits give the same results wherever the prologue goes", async (machine) => {
  const seed = Number(Deno.env.get("SEED") ?? 1);
  const bodies = fc.sample(fc.noBias(fc.array(sketch, { minLength: 3, maxLength: 9 })), { seed, numRuns: FUNCTIONS })
    .map(bodyOf);
  const parameters = Array.from({ length: VARIABLES }, (_, v) => `i64 %a${v}`);
  const ir = "declare i64 @visit(i64)\n" +
    bodies.map((body, i) =>
      `define i64 @fast${i}(${parameters}) {\n${body}\n}\ndefine i64 @plain${i}(${parameters}) optnone {\n${body}\n}`
    ).join("\n");
  const c = `#include <execinfo.h>
    #include <stdio.h>
    #include <stdlib.h>
    long visit(long x) { void *trace[9]; return x * 3 + backtrace(trace, 9); }
    typedef long Function(long, long, long, long, long);
    Function ${bodies.map((_, i) => `fast${i}, plain${i}`)};
    Function *pairs[][2] = { ${bodies.map((_, i) => `{ fast${i}, plain${i} }`)} };
    int main() {
      for (int i = 0; i < ${FUNCTIONS} * 40; i++) {
        long a = rand(), b = rand(), c = rand(), d = rand(), e = rand();
        if (pairs[i / 40][0](a, b, c, d, e) != pairs[i / 40][1](a, b, c, d, e)) printf("%d ", i / 40);
      }
    }`;
  assert.equal(await machine.run(ir, { c }), "");
  const late = machine.compile(ir).split(".cfi_startproc").filter((body) =>
    /^\t(j[a-z]+|[ct]bn?z|b\.)/m.test(body.split(".cfi_")[0]) && body.includes(".cfi_offset")
  );
  assert(late.length > FUNCTIONS / 10, `only ${late.length} prologues are late`);
});
