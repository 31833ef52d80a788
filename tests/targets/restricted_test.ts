/** Subtargets with fewer registers. Their results are checked by the fuzzer, and their calls against llc's elsewhere. */

import { Dice } from "../../api/testing/dice.ts";
import { writeProgram } from "../../api/testing/programs.ts";
import { assert, join } from "../deps.ts";
import { MACHINES } from "../fuzz/machines.ts";
import { outcome } from "../support/outcome.ts";
import { execute, inFolder, machineFor, toolTest } from "../support/toolchain.ts";

function randomModule(name, uses = {}) {
  const programs = [1, 2, 3, 4, 5, 6].map((seed) =>
    writeProgram(new Dice(seed), { ...MACHINES[name].uses, floats: ["float", "double"], ...uses })
  );
  const definitions = programs.map(({ definition }, i) => definition.replace(/@f\b/g, `@f${i}`));
  return [...definitions, ...new Set(programs.flatMap(({ declarations }) => declarations))].join("\n");
}

/** What would bring in float or vector registers although the program has no such values. */
const TEMPTING = `declare preserve_nonecc void @keeps_none()
  define preserve_allcc void @keeps_all() { call preserve_nonecc void @keeps_none()  ret void }
  define i64 @counts(ptr %to, ptr %from, i64 %x, ...) "zero-call-used-regs"="all" {
    call preserve_nonecc void @keeps_none()
    call void @llvm.va_start(ptr %to)
    call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 64, i1 false)
    %r = call i64 @llvm.ctpop.i64(i64 %x)
    ret i64 %r
  }`;

const FORBIDDEN = [
  ["x86_64", ["+soft-float"], /mm\d|%st|\bfld/],
  ["x86_64", ["-sse"], /mm\d/, { library: false, functions: false, variadics: false }],
  ["x86_64", ["-x87"], /%st|\bfld/],
  ["aarch64", ["-fp-armv8", "+reserve-x9", "+reserve-x21"], /\t.*\b([qdshbv]\d+|[xw](9|21))\b/],
];

for (const [name, features, forbidden, uses] of FORBIDDEN) {
  Deno.test(`no register is named that ${features} rules out (${name})`, () => {
    const { machine } = machineFor(name), ir = randomModule(name, uses) + TEMPTING;
    const cpu = name === "x86_64" ? "x86-64-v3" : undefined;
    assert.match(machine.compile(TEMPTING), forbidden);
    for (const optLevel of [0, 2]) {
      assert.equal(forbidden.exec(machine.compile(ir, { cpu, features, optLevel }))?.[0], undefined);
    }
  });
}

toolTest("code without NEON assembles without it", ["llvm-mc-22"], () =>
  inFolder(async (folder) => {
    const ir = `${randomModule("aarch64", { floats: ["float", "double", "fp128"] })}\n${TEMPTING}`;
    const path = await machineFor("aarch64").machine.write(join(folder, "ours"), ir, { features: ["-neon"] });
    await execute(["llvm-mc-22", "-triple=aarch64", "-mattr=-neon", path, "-o", `${path}.out`]);
  }));

const x86 = machineFor("x86_64");

toolTest(
  "without SSE, floats are passed on the stack as llc passes them",
  [...x86.programs, "llc-22"],
  () =>
    inFolder(async (folder) => {
      const parameters = "i32 %n, float %a, x86_fp80 %b, i64 %m, <2 x double> %c";
      const callee = `define i32 @sum(${parameters}) {
      %wide = fpext float %a to x86_fp80
      %lane = extractelement <2 x double> %c, i32 1
      %other = fpext double %lane to x86_fp80
      %product = fmul x86_fp80 %wide, %b
      %difference = fsub x86_fp80 %product, %other
      %whole = fptosi x86_fp80 %difference to i32
      %short = trunc i64 %m to i32
      %some = add i32 %whole, %short
      %r = sub i32 %some, %n
      ret i32 %r
    }`;
      const caller = `declare i32 @sum(${parameters})
      define i32 @main() {
        %r = call i32 @sum(i32 1009, float 2.5, x86_fp80 0xK40018000000000000000, i64 1007, <2 x double> <double 1.0, double 8.0>)
        ret i32 %r
      }`;
      const [source, theirs] = [join(folder, "theirs.ll"), join(folder, "theirs.o")];
      for (const [ours, other] of [[caller, callee], [callee, caller]]) {
        await Deno.writeTextFile(source, other);
        await execute(["llc-22", "-mattr=-sse", "-relocation-model=pic", "-filetype=obj", source, "-o", theirs]);
        await x86.machine.run(ours, { link: [theirs], options: { features: ["-sse"] } });
      }
    }),
);

Deno.test("what the remaining registers cannot do is refused", () => {
  const refusal = (ir, features, triple) => outcome(`\n${ir}`, { features, triple });
  const returning = (type) => `define ${type} @f(ptr %p) { %r = load ${type}, ptr %p  ret ${type} %r }`;
  assert.match(refusal(returning("double"), ["-sse"]), /^2: .*cannot be returned with SSE turned off/);
  assert.match(refusal(returning("float"), ["-sse2"]), /^2: .*SSE without SSE2/);
  assert.match(refusal(returning("x86_fp80"), ["-x87"]), /^2: .*x87 is turned off/);
  assert.match(refusal("define preserve_nonecc void @f(i64 %a) { ret void }", ["+reserve-x20"], "aarch64"), /x20/);
  const calling = "define void @f() { call void @f()  ret void }";
  assert.match(refusal(calling, ["+reserve-x4"], "aarch64"), /^2: .*x4, which is reserved/);
});

const arm64 = machineFor("aarch64");

toolTest("what is written to a reserved register stays", arm64.programs, async () => {
  const ir = `define void @set(i64 %x) { call void @llvm.write_register.i64(metadata !0, i64 %x)  ret void }
    !0 = !{!"x27"}`;
  const c = `#include <stdio.h>
    register long kept __asm__("x27");  void set(long);
    int main() { long before = kept; set(42); printf("%ld", kept); kept = before; }`;
  assert.equal(await arm64.machine.run(ir, { c, options: { features: ["+reserve-x27"] } }), "42");
});

Deno.test("strict-align splits each access that may be misaligned", () => {
  const copy = (type, align) =>
    `define void @f(ptr %to, ptr %from) {
      %v = load ${type}, ptr %from, align ${align}
      store ${type} %v, ptr %to, align ${align}
      ret void
    }`;
  const fill =
    "define void @f(ptr %to) { call void @llvm.memset.p0.i64(ptr align 2 %to, i8 0, i64 14, i1 false)  ret void }";
  for (const triple of ["aarch64-linux-gnu", "armv7-linux-gnueabihf"]) {
    for (const optLevel of [0, 2]) {
      /** The mnemonics of the accesses that are not to the frame. */
      const accesses = (ir) => {
        const text = outcome(ir, { triple, optLevel, features: ["+strict-align"] });
        return [...new Set(text.match(/(?<=\t)v?(ld|st)\w+(?= .*\[[xr]\d)/g))].sort().join();
      };
      for (const type of ["i32", "double", "fp128"]) assert.equal(accesses(copy(type, 1)), "ldrb,strb", type);
      assert.equal(accesses(copy("<4 x i32>", 2)), "ldrh,strh");
      assert.equal(accesses(copy("i32", 4)), "ldr,str");
      assert.match(accesses(fill), /^(strh)?$/);
    }
  }
});
