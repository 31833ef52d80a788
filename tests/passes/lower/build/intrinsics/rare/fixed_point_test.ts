import { everyMachineTest } from "../../../../../support/toolchain.ts";
import { assertRefused, checkFromC } from "../../programs.ts";

const CASES = ["smul", "umul", "sdiv", "udiv"].flatMap((operation) =>
  ["", ".sat"].flatMap((sat) => [0, 3, operation[0] === "s" ? 7 : 8].map((scale) => ({ operation, sat, scale })))
);

everyMachineTest("fixed-point arithmetic rounds down and saturates, on every pair of bytes", (machine) =>
  checkFromC(
    machine,
    CASES.map(({ operation, sat, scale }, i) =>
      `define i32 @f${i}(i32 %x, i32 %y) {
         %a = trunc i32 %x to i8
         %b = trunc i32 %y to i8
         %r = call i8 @llvm.${operation}.fix${sat}.i8(i8 %a, i8 %b, i32 ${scale})
         %wide = ${operation[0] === "s" ? "sext" : "zext"} i8 %r to i32
         ret i32 %wide
       }`
    ).join("\n"),
    `int ${CASES.map((_, i) => `f${i}(int, int)`)};
     int floored(int n, int d) { return n / d - (n % d != 0 && (n < 0) != (d < 0)); }
     int agrees(int (*f)(int, int), int least, int divides, int saturates, int scale) {
       for (int a = least; a < least + 256; a++) for (int b = least; b < least + 256; b++) {
         if (divides && b == 0) continue;
         int exact = divides ? floored(a * (1 << scale), b) : floored(a * b, 1 << scale);
         int clamped = exact < least ? least : exact > least + 255 ? least + 255 : exact;
         if ((saturates || clamped == exact) && f(a, b) != clamped) return 0;
       }
       return 1;
     }`,
    CASES.map(({ operation, sat, scale }, i) =>
      `CHECK(agrees(f${i}, ${operation[0] === "s" ? -128 : 0}, ${+operation.endsWith("div")}, ${+!!sat}, ${scale}))`
    ).join(";"),
  ));

Deno.test("a scale beyond the width is refused", () => {
  const ir = "define i8 @f(i8 %a) {\n  %r = call i8 @llvm.umul.fix.i8(i8 %a, i8 %a, i32 9)\n  ret i8 %r\n}";
  assertRefused(ir, /scale 9/, 2);
});
