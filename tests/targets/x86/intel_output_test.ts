/** Output in Intel's syntax. The encoding test holds each declared instruction's translation against llvm-mc. */

import { readFlags } from "../../../cli/flags.ts";
import { programsWith, sourceOf } from "../../../testing.ts";
import { assert, fc, join } from "../../deps.ts";
import { assertAssemblesAlike, contentsOf, MC_TOOLS, moduleOf } from "../../support/assembler.ts";
import { execute, inFolder, machineFor, toolTest } from "../../support/toolchain.ts";

const { machine, programs } = machineFor("x86_64");
const INTEL = { x86AssemblySyntax: "intel" };
const NAMES = ["si", "RAX", "offset", "byte", "mod", "shl", "xmm20", "k1", "flat", "ne", "$a", "plain"];

const PROGRAM = `
  ${NAMES.map((name, i) => `@"${name}" = dso_local global i32 ${i}`).join("\n")}
  @table = global [2 x ptr] [ptr @si, ptr @byte]
  @own = thread_local global i32 100
  declare i32 @seven()
  define internal i32 @or() noinline { ret i32 1000 }
  define i32 @all(double %x) {
    %sum0 = call i32 @or()
    ${
  NAMES.map((name, i) => `%v${i} = load volatile i32, ptr @"${name}"  %sum${i + 1} = add i32 %sum${i}, %v${i}`).join(
    "\n",
  )
}
    %t = load i32, ptr @own
    %long = fpext double %x to x86_fp80
    %less = fsub x86_fp80 0xK4002A000000000000000, %long
    %n = fptosi x86_fp80 %less to i32
    %s = call i32 @seven()
    %a = call i32 asm "addl $2, $0", "=r,0,r,~{flags}"(i32 %sum${NAMES.length}, i32 %t)
    %b = call i32 asm inteldialect "sub $0, $2", "=r,0,r,~{flags}"(i32 %a, i32 %n)
    %c = call i32 asm ".intel_syntax; sub \${0:V}, \${2:V}", "=r,0,r,~{flags}"(i32 %b, i32 %s)
    ret i32 %c
  }`;

const SEVEN = { att: "movl $7, %eax", intel: "mov eax, 7" };
const withSeven = (syntax) => moduleOf(`.globl seven\nseven: ${SEVEN[syntax]}\nret`) + PROGRAM;

toolTest("a program runs alike in either syntax, whatever its symbols are called", programs, async () => {
  const c = `int all(double); int main() { printf("%d", all(2)); }`;
  for (const options of [{}, INTEL, { ...INTEL, optLevel: 0 }, { ...INTEL, fileType: "obj" }]) {
    const printed = await machine.run(withSeven(options.x86AssemblySyntax ?? "att"), { c, options });
    assert.equal(printed, `${1000 + 66 + 100 - 8 - 7}`);
  }
});

toolTest("clang's assembler makes the same object of either syntax", MC_TOOLS, () =>
  inFolder(async (folder) => {
    for (const relocationModel of ["pic", "static"]) {
      const [att, intel] = await Promise.all(["att", "intel"].map(async (syntax) => {
        const options = { x86AssemblySyntax: syntax, relocationModel };
        const source = await machine.write(join(folder, syntax), withSeven(syntax), options);
        await execute(["llvm-mc-22", "-triple=x86_64-linux", "-filetype=obj", source, "-o", `${source}.o`]);
        return contentsOf(`${source}.o`);
      }));
      assert.deepEqual(intel, att);
    }
  }));

Deno.test("the flag asks for it, and other machines take no notice", () => {
  const { options } = readFlags(["-x86-asm-syntax=intel"]);
  const ir = "define i64 @f(ptr %p) { %x = load i64, ptr %p  ret i64 %x }";
  assert.match(machine.compile(ir, { x86AssemblySyntax: options.x86AssemblySyntax }), /mov rax, qword ptr \[rdi\]/);
  assert.equal(machine.compile(ir, { ...INTEL, triple: "aarch64" }), machine.compile(ir, { triple: "aarch64" }));
});

toolTest("random programs' assembly goes through the built-in assembler as through llvm-mc", MC_TOOLS, async () => {
  const features = {
    floats: ["float", "double", "x86_fp80"],
    library: true,
    functions: true,
    globals: true,
    threadLocals: true,
  };
  for (const [i, program] of fc.sample(fc.noBias(programsWith(features)), { seed: 3, numRuns: 4 }).entries()) {
    const ir = sourceOf(program);
    const inBoth = (options) => [{}, INTEL].map((syntax) => machine.compile(ir, { ...options, ...syntax }));
    const [att, intel] = inBoth({ optLevel: i % 2 * 2 });
    assert.deepEqual(await assertAssemblesAlike(intel), await assertAssemblesAlike(att));
    // llvm-mc exchanges the operands of some instructions of AVX, so there we can only agree with ourselves.
    const objects = inBoth({ cpu: "x86-64-v3" }).map((text) => machine.compile(moduleOf(text), { fileType: "obj" }));
    assert.deepEqual(objects[0], objects[1]);
  }
});
