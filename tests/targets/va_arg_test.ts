import { assert } from "../deps.ts";
import { checkFromC } from "../passes/lower/build/programs.ts";
import { everyMachineTest, nativeTest } from "../support/toolchain.ts";

nativeTest("va_arg reads what C passed, from registers and then from the stack", (machine) => {
  const kinds = [
    ["i32", "int", (n: number) => `-${n}`],
    ["i128", "__int128", (n: number) => `((__int128)${n} << 64) + ${n + 1}`],
    ["double", "double", (n: number) => `${n}.5`],
    ["ptr", "char *", (n: number) => `(char *)${n}`],
    [machine.name === "x86_64" ? "x86_fp80" : "fp128", "long double", (n: number) => `${n}.25L`],
    ["<4 x i32>", "quad", (n: number) => `(quad){${n}, 2, 3, 4}`],
    // On x86-64, C passes a short vector as a double, where IR's own is widened.
    [machine.name === "x86_64" ? "double" : "<2 x float>", "pair", (n: number) => `(pair){${n}, 2}`],
  ] as const;
  // Each start leaves a different number of registers for the pairs that an i128 needs.
  const lists = kinds.map((_, start) => Array.from({ length: 30 }, (_, i) => kinds[(start + i) % kinds.length]));
  const ir = lists.map((list, n) =>
    `define void @read${n}(ptr %out, ...) {
       %list = alloca [4 x i64]
       call void @llvm.va_start.p0(ptr %list)
       ${
      list.map(([type], i) =>
        `%v${i} = va_arg ptr %list, ${type}
         %p${i} = getelementptr i128, ptr %out, i64 ${i}
         store ${type} %v${i}, ptr %p${i}`
      ).join("\n")
    }
       ret void
     }`
  );
  const checks = lists.map((list, n) =>
    `read${n}(out, ${list.map(([, , value], i) => value(i))});` +
    list.map(([, type, value], i) =>
      `{ ${type} expected = ${value(i)};
         CHECK(!memcmp(out + ${i}, &expected, ${list[i][0] === "x86_fp80" ? 10 : "sizeof expected"})); }`
    ).join("\n")
  );
  return checkFromC(
    machine,
    `declare void @llvm.va_start.p0(ptr)\n${ir.join("\n")}`,
    `typedef int quad __attribute__((vector_size(16))); typedef float pair __attribute__((vector_size(8)));
     ${lists.map((_, n) => `void read${n}(void *, ...);`).join("")} __int128 out[30];`,
    checks.join("\n"),
  );
});

everyMachineTest("va_arg of what front ends take apart themselves is refused", (machine) => {
  // PowerPC reads wide integers, and MIPS long vectors.
  const refused = { ppc64le: ["<8 x i32>"], mipsel: ["{ i64, i256 }", "i256"] }[machine.name];
  for (const type of refused ?? ["{ i64, i256 }", "<8 x i32>", "i256"]) {
    const ir = `define void @f(ptr %list) { %v = va_arg ptr %list, ${type}\n ret void }`;
    assert.throws(() => machine.compile(ir), /va_arg of/);
  }
});
