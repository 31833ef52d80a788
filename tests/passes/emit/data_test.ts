import { assert } from "../../deps.ts";
import { everyMachineTest } from "../../support/toolchain.ts";

everyMachineTest("long strings, large tables and many variables keep their contents", async (machine) => {
  const each = (count: number, text: (i: number) => string, separator = "") =>
    Array.from({ length: count }, (_, i) => text(i)).join(separator);
  const ir = `
    @mixed = constant { i8, [1025 x i8], [0 x i8], [700 x i32] } {
      i8 9, [1025 x i8] c"${each(1025, (i) => `\\${(i % 251).toString(16).padStart(2, "0")}`)}", [0 x i8] c"",
      [700 x i32] [${each(700, (i) => `i32 ${5 - i * i}`, ", ")}] }
    @all = constant [600 x ptr] [${each(600, (i) => `ptr @v${i}`, ", ")}]
    ${each(600, (i) => `@v${i} = internal global i16 ${i}\n`)}`;
  const c = `
    #include <stdio.h>
    extern struct { char first; unsigned char text[1025]; int table[700]; } mixed;
    extern short *all[600];
    int main(void) {
      int right = mixed.first == 9;
      for (int i = 0; i < 1025; i++) right += mixed.text[i] == i % 251;
      for (int i = 0; i < 700; i++) right += mixed.table[i] == 5 - i * i;
      for (int i = 0; i < 600; i++) right += *all[i] == i;
      printf("%d", right);
    }`;
  assert.equal(await machine.run(ir, { c }), String(1 + 1025 + 700 + 600));
});

everyMachineTest("a variable that states no alignment gets what LLVM's optimizer takes it to have", async (machine) => {
  const ir = `
    @a = global i8 1
    @table = global [5 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5]
    @b = global i8 1
    @pair = global {i8, i8} {i8 1, i8 2}
    @c = global i8 1, align 16
    @stated = global [5 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5], align 4`;
  const c = `
    #include <stdio.h>
    extern char table[], pair[], c[], stated[];
    char *volatile places[] = {table, pair, c, stated};
    int main(void) { printf("%ld %ld %d", (long)places[0] % 16, (long)places[1] % 2, (int)(places[3] - places[2])); }`;
  assert.equal(await machine.run(ir, { c }), "0 0 4");
});
