/** Runs snippets of IR on x86-64, and holds them to what the interpreter makes of them. */

import { i64 } from "../../../core/dag/value_type.ts";
import { interpretIr } from "../../../core/interpret/ir.ts";
import { lanesOf, unsignedLane } from "../../../core/interpret/value.ts";
import { World } from "../../../core/interpret/world.ts";
import type { GlobalFunction } from "../../../core/ir/module.ts";
import { parseModule } from "../../../core/ir/parse/module.ts";
import { x86_64 } from "../../../targets/x86/target.ts";
import { assert } from "../../deps.ts";
import { machineFor, toolTest } from "../../support/toolchain.ts";

export const { machine, programs } = machineFor("x86_64");

// deno-fmt-ignore
const SAMPLES = [0n, 1n, -1n, 127n, 128n, 0x80000000n, 1n << 63n, 0x1000000000n, 0x0123456789abcdefn]
  .map((value) => BigInt.asUintN(64, value));
const ROWS = SAMPLES.flatMap((a, i) => SAMPLES.map((b, k) => [a, b, SAMPLES[(i + 2 * k) % SAMPLES.length]]));

/**
 * A snippet has `%a` and `%b` of type `T`, cut from the words `%A` and `%B`, and a word at `%p`. It leaves
 * a `T` in `%r`. `BITS` is the width, and a semicolon ends a line.
 */
function define(snippet: string, bits: number, index: number) {
  const [narrow, widen] = bits === 64 ? ["bitcast", "bitcast"] : ["trunc", "zext"];
  return `define i64 @f${index}(i64 %A, i64 %B, ptr %p) {
    entry: %a = ${narrow} i64 %A to T; %b = ${narrow} i64 %B to T; ${snippet}; %R = ${widen} T %r to i64; ret i64 %R
  }\n`.replaceAll(";", "\n").replace(/\bT\b/g, `i${bits}`).replaceAll("BITS", `${bits}`);
}

/** Uses the boolean `%c` in a branch. */
export const BRANCH = "br i1 %c, label %yes, label %no; yes: store volatile i8 9, ptr %p; br label %no; " +
  "no: %r = phi T [%a, %yes], [%b, %entry]";
/** The other ways to use it. */
export const CHOICES = [
  "%r = select i1 %c, T %a, T %b",
  "%z = zext i1 %c to T; %r = add T %b, %z",
  "%z = zext i1 %c to T; %r = sub T %b, %z",
  "%z = zext i1 %c to i8; store i8 %z, ptr %p; %r = add T %a, 0",
];

export function snippetTest(name: string, widths: number[], snippetsAt: (bits: number) => string[]) {
  toolTest(name, programs, async () => {
    const cases = widths.flatMap((bits) => snippetsAt(bits).map((snippet) => ({ snippet, bits })));
    const bodies = cases.map(({ snippet, bits }, i) => define(snippet, bits, i)).join("");
    const intrinsics = [...bodies.matchAll(/call (.*?@llvm[\w.]+)\((.*)\)/g)]
      .map(([, head, operands]) => `declare ${head}(${operands.replace(/ [^ ,]+(?=,|$)/g, "")})\n`);
    const ir = bodies + [...new Set(intrinsics)].join(""), names = cases.map((_, i) => `f${i}`);
    const c = `
      #include <stdio.h>
      typedef unsigned long Word, Function(Word, Word, Word *);
      Function ${names}, *functions[] = {${names}};
      Word rows[][3] = {${ROWS.map((row) => `{${row.join("ul,")}ul}`)}};
      int main(void) {
        for (int f = 0; f < ${cases.length}; f++)
          for (int row = 0; row < ${ROWS.length}; row++) {
            Word word = rows[row][2], result = functions[f](rows[row][0], rows[row][1], &word);
            printf("%lu %lu\\n", result, word);
          }
      }`;
    const lines = (await machine.run(ir, { c })).split("\n");
    const { globals, layout } = parseModule(ir, () => x86_64().dataLayout);
    cases.forEach(({ snippet, bits }, i) => {
      const owner = globals.find((global) => global.name === names[i]) as GlobalFunction, body = owner.readBody!();
      const parsed = { ...owner, readBody: () => body }, world = new World(true), p = world.allocate(8, 8);
      ROWS.forEach(([a, b, word], row) => {
        world.store(lanesOf(i64, () => word), p);
        const expected = `${interpretIr(parsed, [a, b, p], layout, world)} ${unsignedLane(world.load(i64, p))}`;
        const got = lines[i * ROWS.length + row];
        if (got !== expected) assert.fail(`i${bits}: ${snippet} with ${[a, b, word]} gave ${got}, not ${expected}`);
      });
    });
  });
}
