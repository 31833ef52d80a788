import { nativeTest } from "../../../../support/toolchain.ts";
import { checkFromC } from "../programs.ts";

nativeTest("three-way comparisons and saturating shifts agree with C on every byte", async (machine) => {
  const meanings = Object.entries({
    "scmp.i8": "(a > b) - (a < b)",
    "ucmp.i8": "((uint8_t) a > (uint8_t) b) - ((uint8_t) a < (uint8_t) b)",
    "sshl.sat": "fmax(-128, fmin(127, a * (1 << b)))",
    "ushl.sat": "fmin(255, (uint8_t) a << b)",
  });
  await checkFromC(
    machine,
    meanings.map(([name], i) =>
      `declare i8 @llvm.${name}.i8(i8, i8)
       define i8 @f${i}(i8 %a, i8 %b) {
         %r = call i8 @llvm.${name}.i8(i8 %a, i8 %b)
         ret i8 %r
       }`
    ).join("\n"),
    meanings.map((_, i) => `int8_t f${i}(int8_t, int8_t);`).join(""),
    meanings.map(([name, meaning], i) =>
      `for (int a = -128; a < 128; a++) for (int b = ${name.includes("shl") ? 0 : -8}; b < 8; b++)
         CHECK(f${i}(a, b) == (int8_t) (int) (${meaning}));`
    ).join("\n"),
  );
});
