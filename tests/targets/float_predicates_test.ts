/** Each float predicate as a value, a branch and a select, on NaN, both zeros and ordinary numbers. */

import { assert } from "../deps.ts";
import { nativeTest } from "../support/toolchain.ts";

const VALUES = [NaN, -0, 0, 1, 2];
const ORDERED: Record<string, (a: number, b: number) => boolean> = {
  eq: (a, b) => a === b,
  ne: (a, b) => a < b || a > b,
  lt: (a, b) => a < b,
  le: (a, b) => a <= b,
  gt: (a, b) => a > b,
  ge: (a, b) => a >= b,
};
const PREDICATES: [string, (a: number, b: number) => boolean][] = [
  ["ord", (a, b) => !isNaN(a + b)],
  ["uno", (a, b) => isNaN(a + b)],
  ...Object.entries(ORDERED).flatMap(([name, holds]): typeof PREDICATES => [
    [`o${name}`, holds],
    [`u${name}`, (a, b) => isNaN(a + b) || holds(a, b)],
  ]),
];

/** Each use of the comparison `%c`, and the number that it gives. */
const USES: [(type: string) => string, (holds: boolean, a: number, b: number) => number][] = [
  [(type) => `%r = uitofp i1 %c to ${type}`, (holds) => +holds],
  [(type) => `%i = select i1 %c, i32 7, i32 3\n%r = sitofp i32 %i to ${type}`, (holds) => holds ? 7 : 3],
  [(type) => `%r = select i1 %c, ${type} %a, ${type} %b`, (holds, a, b) => holds ? a : b],
  [(type) => `%r = select i1 %c, ${type} %b, ${type} %a`, (holds, a, b) => holds ? b : a],
  [
    (type) =>
      `br i1 %c, label %yes, label %no
      yes: store volatile i8 0, ptr @sink
      ret ${type} %b
      no: %r = fneg ${type} %a`,
    (holds, a, b) => holds ? b : -a,
  ],
];

const spell = (value: number) => Object.is(value, -0) ? "-0" : `${value}`.toLowerCase();

for (const cType of ["float", "double", "long double"]) {
  nativeTest(`predicates on ${cType} hold as IEEE 754 says`, async (machine) => {
    const type = cType !== "long double" ? cType : machine.name === "x86_64" ? "x86_fp80" : "fp128";
    const cases = PREDICATES.flatMap(([name, holds]) => USES.map(([use, gives]) => ({ name, holds, use, gives })));
    const ir = cases.map(({ name, use }, i) =>
      `define ${type} @test${i}(${type} %a, ${type} %b) {
        %c = fcmp ${name} ${type} %a, %b
        ${use(type)}
        ret ${type} %r
      }\n`
    ).join("") + `@sink = global i8 0\n@tests = global [${cases.length} x ptr] [${
      cases.map((_, i) => `ptr @test${i}`)
    }]`;
    const c = `#include <math.h>
      #include <stdio.h>
      extern ${cType} (*tests[])(${cType}, ${cType});
      ${cType} values[] = {NAN, -0.0, 0, 1, 2};
      int main() {
        for (int i = 0; i < ${cases.length}; i++, puts(""))
          for (int k = 0; k < 25; k++) printf("%g ", (double)tests[i](values[k / 5], values[k % 5]));
      }`;
    const lines = (await machine.run(ir, { c })).replaceAll("-nan", "nan").split("\n");
    cases.forEach(({ name, holds, use, gives }, i) => {
      const expected = VALUES.flatMap((a) => VALUES.map((b) => `${spell(gives(holds(a, b), a, b))} `)).join("");
      assert.equal(lines[i], expected, `${name} in ${use(type)}`);
    });
  });
}
