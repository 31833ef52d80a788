/** The vector facility. `SEED` and `RUNS` choose other cases. */

import { compile } from "../../../mod.ts";
import { assert, join } from "../../deps.ts";
import { execute, inFolder, machineFor, toolTest } from "../../support/toolchain.ts";
import { driverFor, vectorCases } from "./vector_cases.ts";

const SEED = Number(Deno.env.get("SEED") ?? 1);
const RUNS = Number(Deno.env.get("RUNS") ?? 5);

const { machine, programs, runner } = machineFor("s390x");
const [cc] = programs;
const options = { cpu: "z14" };

toolTest("vectors give what llc's scalar code does", ["llc-22", ...programs], () =>
  inFolder(async (folder) => {
    const cases = vectorCases(SEED, RUNS), ir = cases.map((each) => each.ir).join("\n");
    const [source, driver, program] = ["cases.ll", "driver", "program"].map((name) => join(folder, name));
    await Deno.writeTextFile(source, ir);
    await Deno.writeTextFile(`${driver}.c`, driverFor(cases));
    await execute([cc, "-c", `${driver}.c`, "-o", `${driver}.o`]);
    async function hashesOf(code: string) {
      await execute([cc, `${driver}.o`, code, "-o", program, "-lm"]);
      return (await execute([...runner, program])).trim().split("\n");
    }
    const theirs = join(folder, "theirs.o");
    const flags = [`-mtriple=${machine.triple}`, "-mcpu=z196", "-O0", "-relocation-model=pic", "-filetype=obj"];
    await execute(["llc-22", ...flags, source, "-o", theirs]);
    const expected = await hashesOf(theirs);
    assert.equal(expected.length, cases.length);
    for (const way of [{ cpu: "z13" }, { cpu: "z15" }, { cpu: "z14", optLevel: 0 }]) {
      const found = await hashesOf(await machine.write(join(folder, "ours"), ir, way));
      const wrong = cases.filter((_, index) => found[index] !== expected[index]);
      assert.equal(wrong.slice(0, 4).map((each) => each.ir).join("\n"), "", JSON.stringify(way));
    }
  }));

toolTest("gcc's code and ours pass each other vectors, short ones and unnamed ones too", programs, async () => {
  const names = Array.from({ length: 9 }, (_, i) => `<4 x i32> %v${i}`);
  const ir = `declare <2 x i32> @theirs(${names}, <2 x i16>, <2 x i32>, ...)
    define <2 x i32> @ours(${names}, <2 x i16> %short, ...) {
      %list = alloca [4 x i64]
      call void @llvm.va_start(ptr %list)
      %pair = va_arg ptr %list, <2 x i32>
      %bytes = va_arg ptr %list, <4 x i8>
      %whole = va_arg ptr %list, <2 x double>
      %sum = call <2 x i32> (${Array(9).fill("<4 x i32>")}, <2 x i16>, <2 x i32>, ...) @theirs(${names.toReversed()},
        <2 x i16> %short, <2 x i32> %pair, <4 x i8> %bytes, <2 x double> %whole)
      %twice = add <2 x i32> %sum, %pair
      ret <2 x i32> %twice
    }`;
  const c = `#include <stdarg.h>
    #define VECTOR(name, type, lanes) typedef type name __attribute__((vector_size(lanes * sizeof(type))));
    VECTOR(Ints, int, 4) VECTOR(Pair, int, 2) VECTOR(Shorts, short, 2) VECTOR(Bytes, char, 4) VECTOR(Doubles, double, 2)
    #define NINE ${names.map((_, i) => `Ints v${i}`)}
    Pair ours(NINE, Shorts, ...);
    Pair theirs(NINE, Shorts shorts, Pair pair, ...) {
      va_list list;
      va_start(list, pair);
      Bytes bytes = va_arg(list, Bytes);
      Doubles doubles = va_arg(list, Doubles);
      printf("%d %d %d %d %d %g ", v0[3], v1[0], v8[1], shorts[1], bytes[3], doubles[1]);
      return pair * 10;
    }
    int main() {
      Pair pair = ours(${names.map((_, i) => `(Ints){${[0, 1, 2, 3].map((lane) => 10 * i + lane)}}`)},
        (Shorts){4, 5}, (Pair){1, 2}, (Bytes){6, 7, 8, 9}, (Doubles){0.5, 1.5});
      printf("%d %d", pair[0], pair[1]);
    }`;
  for (const optLevel of [0, 2]) {
    const printed = await machine.run(ir, { c, options: { ...options, optLevel }, link: ["-march=z13"] });
    assert.equal(printed, "83 70 1 5 9 1.5 11 22");
  }
});

toolTest(
  "vectors outlive a call that destroys all that it may, in a frame beyond short offsets",
  programs,
  async () => {
    const each = (line: (i: number) => string) => Array.from({ length: 30 }, (_, i) => line(i)).join("\n");
    const ir = `declare void @destroy(ptr)
    define void @keep(ptr %p) {
      %room = alloca [5000 x i8]
      ${each((i) => `%p${i} = getelementptr <2 x i64>, ptr %p, i32 ${i}  %v${i} = load <2 x i64>, ptr %p${i}`)}
      call void @destroy(ptr %room)
      ${each((i) => `store <2 x i64> %v${29 - i}, ptr %p${i}`)}
      ret void
    }
    define void @ruin() {
      call void asm sideeffect "${each((i) => `vone %v${i + 2}`).replaceAll("\n", ";")}", "${
      each((i) => `~{v${i + 2}}`).replaceAll("\n", ",")
    }"()
      ret void
    }`;
    const c = `long words[60];
    void destroy(void *room) { ruin(); }
    int main() {
      for (int i = 0; i < 60; i++) words[i] = i;
      keep(words);
      int right = 0;
      for (int i = 0; i < 60; i++) right += words[i] == (59 - i ^ 1);
      printf("%d", right);
    }`;
    for (const optLevel of [0, 2]) assert.equal(await machine.run(ir, { c, options: { ...options, optLevel } }), "60");
    assert.doesNotMatch(machine.compile(ir, options), /nilf\s%r15/, "spills need no more than the stack's alignment");
  },
);

toolTest("inline assembly takes vectors, and whatever is narrower at the left of a register", programs, async () => {
  const ir = `define void @f(ptr %r, i128 %wide) {
      %a = call <4 x i32> asm "vaf $0, $1, $2", "=v,v,{v20}"(<4 x i32> <i32 1, i32 2, i32 3, i32 4>, <4 x i32> splat (i32 10))
      %b = call <4 x i32> asm "vuplhh $0, $1", "={v9},v"(<2 x i16> <i16 5, i16 6>)
      %c = call <2 x i8> asm "vreph $0, $1, 7", "=v,v"(i128 %wide)
      %d = call i32 asm "vlgvh $0, $1, 0", "=d,f"(half 1.0)
      %b1 = extractelement <4 x i32> %b, i32 1
      %c0 = extractelement <2 x i8> %c, i32 0
      %c1 = zext i8 %c0 to i32
      %x = insertelement <4 x i32> %a, i32 %b1, i32 1
      %y = insertelement <4 x i32> %x, i32 %c1, i32 2
      %z = insertelement <4 x i32> %y, i32 %d, i32 0
      store <4 x i32> %z, ptr %r, align 4
      ret void
    }`;
  const c =
    `void f(int *, __int128); int main() { int r[4]; f(r, 0x0708); printf("%x %d %d %d", r[0], r[1], r[2], r[3]); }`;
  for (const optLevel of [0, 2]) {
    assert.equal(await machine.run(ir, { c, options: { ...options, optLevel } }), "3c00 6 7 14");
  }
});

Deno.test("inline assembly is refused a register that cannot hold its operand", () => {
  const cases = [["z14", "f", "fp128"], ["z14", "{f0}", "<4 x i32>"], ["z14", "{v16}", "double"], [
    "z196",
    "{v16}",
    "double",
  ]];
  for (const [cpu, constraint, type] of cases) {
    const ir =
      `define void @f(${type} %x) { call void asm sideeffect "use $0", "${constraint}"(${type} %x)  ret void }`;
    assert.match(
      compile(ir, { triple: machine.triple, cpu }).left.message,
      /Cannot meet the inline assembly constraint/,
    );
  }
});

toolTest("strict comparisons of vectors raise what they should", programs, async () => {
  const PREDICATES = ["oeq", "one", "ult", "oge", "uno"];
  const ir = ["fcmp", "fcmps"].flatMap((kind) =>
    PREDICATES.map((predicate) =>
      `define void @${kind}_${predicate}(ptr %r, ptr %p) strictfp {
      %x = load <2 x double>, ptr %p, align 8
      %m = call <2 x i1> @llvm.experimental.constrained.${kind}(<2 x double> %x, <2 x double> splat (double 2.0),
        metadata !"${predicate}", metadata !"fpexcept.strict")
      %v = zext <2 x i1> %m to <2 x i32>
      store <2 x i32> %v, ptr %r, align 4
      ret void
    }`
    )
  ).join("\n");
  const c = `#include <fenv.h>
    int main() {
      double lanes[] = {3, __builtin_nan("")};
      int r[2];
      ${
    [...ir.matchAll(/@(fcmp\w+)/g)].map(([, name]) =>
      `feclearexcept(FE_INVALID), ${name}(r, lanes), printf("%d%d%d ", r[0], r[1], !!fetestexcept(FE_INVALID));`
    ).join("")
  }
    }`;
  for (const cpu of ["z13", "z14"]) {
    assert.equal(await machine.run(ir, { c, options: { cpu } }), "000 100 010 100 010 001 101 011 101 011 ");
  }
});

Deno.test("the assembler is told of the latest processor, and the linker of how vectors are passed", () => {
  const moduleWith = (attributes: string) =>
    `define void @plain() { ret void }
     define <2 x i64> @f(<2 x i64> %v) ${attributes} { ret <2 x i64> %v }
     !llvm.module.flags = !{!0}
     !0 = !{i32 2, !"s390x-visible-vector-ABI", i32 1}`;
  assert.match(machine.compile(moduleWith('"target-cpu"="z15"')), /\.machine\tz15\n\t\.gnu_attribute\t8, 2\n/);
  assert.match(machine.compile(moduleWith("")), /\.machine\tz196\n\t\.gnu_attribute\t8, 1\n/);
  for (const features of [["-vector"], ["+soft-float"]]) {
    const text = machine.compile(moduleWith('"target-cpu"="z15"'), { features });
    assert.match(text, /\.gnu_attribute\t8, 1\n/);
    assert.match(text, /%r4/);
  }
});
