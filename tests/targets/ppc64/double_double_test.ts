/** Each operation on `ppc_fp128`, beside what gcc computes for `long double`. */

import { compile } from "../../../mod.ts";
import { assert, join } from "../../deps.ts";
import { outcome } from "../../support/outcome.ts";
import { execute, inFolder, machineFor, testOn } from "../../support/toolchain.ts";

const T = "ppc_fp128";
const C_TYPES = { [T]: "long double", double: "double", float: "float", i32: "int", i64: "long", i128: "__int128" };

/** The result's type, the lines that give `%r` from `%a` and `%b`, the same in C, and where both are defined. */
type Case = [type: string, ir: string, c: string, when?: string];

const intrinsic = (name: string, count: number) =>
  `%r = call ${T} @llvm.${name}.ppcf128(${["%a", "%b", "%a"].slice(0, count).map((each) => `${T} ${each}`)})`;

const CONDITIONS = {
  oeq: "a == b",
  une: "a != b",
  olt: "a < b",
  ole: "a <= b",
  ogt: "a > b",
  uge: "!(a < b)",
  one: "a < b || a > b",
  uno: "a != a || b != b",
};

const CASES: Case[] = [
  ...Object.entries({ fadd: "+", fsub: "-", fmul: "*", fdiv: "/" })
    .map(([name, sign]): Case => [T, `%r = ${name} ${T} %a, %b`, `a ${sign} b`]),
  [T, `%r = frem ${T} %a, %b`, "fmodl(a, b)"],
  [T, `%r = fneg ${T} %a`, "-a"],
  ...["fabs", "sqrt", "floor", "round", "exp"].map((name): Case => [T, intrinsic(name, 1), `${name}l(a)`]),
  [T, intrinsic("copysign", 2), "copysignl(a, b)"],
  [T, intrinsic("minnum", 2), "fminl(a, b)", "a != 0 || b != 0"],
  [T, intrinsic("maximum", 2), "fmaximuml(a, b)"],
  [T, intrinsic("fmuladd", 3), "a * b + a"],
  [T, `%r = call ${T} @llvm.powi.ppcf128.i32(${T} %a, i32 5)`, "__builtin_powil(a, five)"],
  ...Object.entries(CONDITIONS)
    .map(([name, c]): Case => ["i32", `%c = fcmp ${name} ${T} %a, %b\n%r = zext i1 %c to i32`, c]),
  ["i32", `%c = call i1 @llvm.is.fpclass.ppcf128(${T} %a, i32 516)\n%r = zext i1 %c to i32`, "isinf(a) != 0"],
  ["double", `%r = fptrunc ${T} %a to double`, "a"],
  // gcc rounds twice, so the reference goes by way of quadruple precision.
  [
    "float",
    `%r = fptrunc ${T} %a to float`,
    "(__float128)(double)a + (double)(a - (double)a)",
    "a != 0 && isfinite(a)",
  ],
  ["i32", `%r = fptosi ${T} %a to i32`, "(long)a", "fabsl(a) < 2e9"],
  ["i32", `%r = fptoui ${T} %a to i32`, "(long)a", "a >= 0 && a < 4e9"],
  ["i64", `%r = fptoui ${T} %a to i64`, "(unsigned long)a", "a >= 0 && a < 1.8e19"],
  ["i128", `%r = fptosi ${T} %a to i128`, "a", "fabsl(a) < 1e38"],
  [
    "i64",
    `%r = call i64 @llvm.fptosi.sat.i64.ppcf128(${T} %a)`,
    "a != a ? 0 : a >= 0x1p63L ? LONG_MAX : a <= -0x1p63L ? LONG_MIN : (long)a",
  ],
  ...[["sitofp", "i32", "int"], ["uitofp", "i32", "unsigned"], ["sitofp", "i64", "long"], [
    "uitofp",
    "i64",
    "unsigned long",
  ]]
    .map(([op, type, c]): Case => [
      T,
      `%w = bitcast ${T} %a to i128\n%n = trunc i128 %w to ${type}\n%r = ${op} ${type} %n to ${T}`,
      `(${c})*(long *)&a`,
    ]),
  [T, `%d = fptrunc ${T} %a to double\n%r = fpext double %d to ${T}`, "(double)a"],
  // What a folder that took the bits for a quadruple's would get wrong.
  [
    T,
    `%r = fdiv ${T} 0xM3FF00000000000000000000000000000, 0xM40080000000000003C90000000000000`,
    "one / (3 + 0x1p-54L)",
  ],
  [T, `%r = fneg ${T} 0xM3FF00000000000003C90000000000000`, "-(1 + 0x1p-54L)"],
  [T, `%r = fmul ${T} %a, 0xM00000000000000003FFF000000000000`, "a * odd.value"],
  [
    T,
    `%v = insertelement <2 x ${T}> zeroinitializer, ${T} %a, i32 1\n%s = fsub <2 x ${T}> zeroinitializer, %v
    %r = extractelement <2 x ${T}> %s, i32 1`,
    "(one - one) - a",
  ],
  [T, `%r = call ${T} (i32, ...) @last(i32 9, ${Array(8).fill(`${T} %a`)}, ${T} %b)`, "b"],
];

const MODULE = `target triple = "powerpc64le-linux-gnu"
  ${
  CASES.map(([type, ir], i) =>
    `define ${type === "i32" ? "signext " : ""}${type} @f${i}(${T} %a, ${T} %b) {\n${ir}\nret ${type} %r\n}`
  ).join("\n")
}
  define ${T} @last(i32 %count, ...) {
  entry:
    %list = alloca ptr
    call void @llvm.va_start(ptr %list)
    br label %loop
  loop:
    %left = phi i32 [%count, %entry], [%next, %loop]
    %value = va_arg ptr %list, ${T}
    %next = add i32 %left, -1
    %more = icmp ne i32 %next, 0
    br i1 %more, label %loop, label %done
  done:
    ret ${T} %value
  }
  @third = constant ${T} 0xM3FD55555555555553C75555555555555`;

const DRIVER = `
  #define _GNU_SOURCE
  #include <limits.h>
  #include <math.h>
  #include <stdio.h>
  extern const long double third;
  volatile long double one = 1;
  volatile int five = 5;
  volatile union { long words[2]; long double value; } odd = {{0, 0x3fff000000000000}};
  long double values[] = {0, -0.0L, 1, 1 + 0x1p-80L, 1 - 0x1p-80L, -3 + 0x1p-70L, 1 + 0x1p-24L + 0x1p-90L,
    1 + 0x3p-24L - 0x1p-90L, 0x1p63L - 0.5L, -3.3333333333333333333333333333e24L, 3e9L - 0x1p-40L, INFINITY, NAN};
  ${CASES.map(([type], i) => `${C_TYPES[type]} f${i}(long double, long double);`).join("\n")}
  int main(void) {
    int count = sizeof values / sizeof *values;
    for (int i = 0; i < count * count; i++) {
      long double a = values[i / count], b = values[i % count];
      ${
  CASES.map(([type, , c, when = "1"], k) =>
    `if (${when}) {
        ${C_TYPES[type]} wanted = ${c}, got = f${k}(a, b);
        if (wanted == wanted ? got != wanted || !signbit((double)got) != !signbit((double)wanted) : got == got)
          printf("f${k} %La %La\\n", a, b);
      }`
  ).join("\n")
}
    }
    printf("%.30Lf", third);
  }`;

testOn("ppc64le")(
  "ppc_fp128 computes as long double does, from text and from bitcode",
  (machine) =>
    inFolder(async (folder) => {
      const [source, bitcode, driver, program] = ["in.ll", "in.bc", "driver.c", "program"].map((name) =>
        join(folder, name)
      );
      const cc = `${machine.toolchain}-gcc`;
      await Deno.writeTextFile(source, MODULE);
      await Deno.writeTextFile(driver, DRIVER);
      await execute(["llvm-as-22", source, "-o", bitcode]);
      await execute([cc, "-w", "-fno-strict-aliasing", "-c", driver, "-o", `${driver}.o`]);
      for (const [ir, optLevel] of [[MODULE, 0], [await Deno.readFile(bitcode), 2], [MODULE, 3]] as const) {
        await execute([cc, await machine.write(program, ir, { optLevel }), `${driver}.o`, "-lm", "-o", program]);
        assert.equal(await execute([...machineFor("ppc64le").runner, program]), `0.${"3".repeat(30)}`, `-O${optLevel}`);
      }
    }),
  ["llvm-as-22"],
);

Deno.test("another machine moves a ppc_fp128, and refuses to compute on it", () => {
  const copying =
    `define void @f(ptr %p, ptr %q) {\n%a = load ${T}, ptr %p\n%b = OPERATION ${T} %a\nstore ${T} %b, ptr %q\nret void }`;
  for (const optLevel of [0, 2, 3] as const) {
    assert.equal(compile(copying.replace("OPERATION", "freeze"), { optLevel })._tag, "Right");
    assert.equal(
      outcome(copying.replace("OPERATION", "fneg"), { optLevel }),
      "3: Cannot compute with ppc_fp128 on x86_64",
    );
  }
});
