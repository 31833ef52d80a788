import { assert } from "../../../deps.ts";
import { nativeTest } from "../../../support/toolchain.ts";

const STEPS = ["add i64 %value, 3", "mul i64 %value, 5", "xor i64 %value, 9"];
const labels = [...STEPS.keys()].map((i) => `step${i}`).concat("halt");

const IR = `@handlers = constant [4 x ptr] [${labels.map((label) => `ptr blockaddress(@interpret, %${label})`)}]
  define i64 @interpret(ptr %program) {
    br label %dispatch
  dispatch:
    %pc = phi ptr [%program, %0], ${STEPS.map((_, i) => `[%next, %step${i}]`)}
    %value = phi i64 [1, %0], ${STEPS.map((_, i) => `[%value${i}, %step${i}]`)}
    %code = load i8, ptr %pc
    %next = getelementptr i8, ptr %pc, i64 1
    %entry = getelementptr ptr, ptr @handlers, i8 %code
    %handler = load ptr, ptr %entry
    indirectbr ptr %handler, [${labels.map((label) => `label %${label}`)}]
  ${STEPS.map((step, i) => `step${i}:\n%value${i} = ${step}\nbr label %dispatch`).join("\n")}
  halt:
    ret i64 %value
  }`;

nativeTest("each handler of an interpreter ends in a computed goto of its own", async (machine) => {
  const c = `#include <stdio.h>
    long interpret(char *);
    int main() { printf("%ld", interpret((char[]) { 0, 1, 2, 1, 0, 3 })); }`;
  assert.equal(await machine.run(IR, { c }), String(((1 + 3) * 5 ^ 9) * 5 + 3));
  assert(machine.compile(IR).match(/\t(jmp \*|br )/g)!.length >= STEPS.length);
});
