import { compile } from "../mod.ts";
import { assert, join } from "./deps.ts";
import { everyMachineTest, execute, inFolder } from "./support/toolchain.ts";

const ROOT = join(import.meta.dirname!, ".."), EXAMPLE = join(ROOT, "examples/hello.ll");

function refusalOf(...args: Parameters<typeof compile>) {
  const result = compile(...args);
  assert(result._tag === "Left");
  return result.left;
}

everyMachineTest("the example prints Fibonacci numbers", async (machine) => {
  const printed = await machine.run(await Deno.readTextFile(EXAMPLE));
  assert.equal(printed, [0, 1, 1, 2, 3, 5, 8, 13, 21, 34].map((value, n) => `fib(${n}) = ${value}\n`).join(""));
});

Deno.test("the command works with the documented permissions, and agrees with the library", () =>
  inFolder(async (folder) => {
    const output = join(folder, "out.s"), triple = "aarch64-linux-gnu";
    const permissions = [`--allow-read=${EXAMPLE},${folder}`, `--allow-write=${folder}`, "--allow-env=NODE_ENV"];
    await execute([
      Deno.execPath(),
      "run",
      ...permissions,
      join(ROOT, "mod.ts"),
      `-mtriple=${triple}`,
      EXAMPLE,
      "-o",
      output,
    ]);
    const right = await Deno.readTextFile(output);
    assert.deepEqual(compile(await Deno.readTextFile(EXAMPLE), { triple }), { _tag: "Right", right });
  }));

Deno.test("-time-passes counts the functions for which the fast path fell back", () =>
  inFolder(async (folder) => {
    const input = join(folder, "in.ll");
    const copy = (name: string, type: string) =>
      `define void @${name}(ptr %p, ptr %q) { %v = load ${type}, ptr %p store ${type} %v, ptr %q ret void }\n`;
    await Deno.writeTextFile(input, copy("a", "i32") + copy("b", "<24 x i32>") + copy("c", "double"));
    const args = ["run", "-A", join(ROOT, "mod.ts"), "-O0", "-time-passes", "-mtriple=x86_64-linux-gnu", input];
    const { stderr } = await new Deno.Command(Deno.execPath(), { args }).output();
    assert.match(new TextDecoder().decode(stderr), /fell back for 1 of 3 functions/);
  }));

Deno.test("a refusal from deep in the pipeline has its line", () => {
  const error = refusalOf(
    "declare void @llvm.made.up()\ndefine void @f() {\n  call void @llvm.made.up()\n  ret void\n}",
  );
  assert.match(error.message, /llvm\.made\.up/);
  assert.deepEqual([error.line, error.sourceLine], [3, "  call void @llvm.made.up()"]);
});

Deno.test("IR for another architecture is refused, and another spelling of the same one is not", () => {
  const source = 'target triple = "amd64-unknown-linux-gnu"\n';
  assert.match(refusalOf(source, { triple: "aarch64-linux-gnu" }).message, /made for "amd64/);
  assert.match(refusalOf('target triple = "mips-linux-gnu"').message, /mips.*x86_64/);
  assert.equal(compile(source, { triple: "x86_64-pc-linux-gnu" })._tag, "Right");
});

Deno.test("stopping after a phase gives its snapshot", () => {
  const result = compile("define i8 @f(i8 %x) { %y = mul i8 %x, 4 ret i8 %y }", { stopAfter: "build" });
  assert(result._tag === "Right");
  assert.match(result.right, /i8 = shl t\d+, i8 2/);
  assert.match(refusalOf("", { stopAfter: "lunch" }).message, /the phases are parse, build/);
});

Deno.test("the command's version is the package's", async () => {
  const { version } = JSON.parse(await Deno.readTextFile(join(ROOT, "deno.json")));
  const printed = await execute([Deno.execPath(), "run", "-A", join(ROOT, "mod.ts"), "--version"]);
  assert.equal(printed.split("\n")[0], `seldag ${version}`);
});
