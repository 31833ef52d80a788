import { openSource } from "../../../api/sources.ts";
import { printModule } from "../../../core/ir/print.ts";
import { compile, ir, unwrap } from "../../../mod.ts";
import { assert, join } from "../../deps.ts";
import { outcome } from "../../support/outcome.ts";
import { scalablePrograms } from "../../support/scalable_programs.ts";
import { execute, inFolder, toolTest } from "../../support/toolchain.ts";

const SVE = { triple: "aarch64-linux-gnu", features: ["+sve"] };

toolTest(
  "scalable vectors read alike from text, from bitcode and from what is printed",
  ["llvm-as-22"],
  () =>
    inFolder(async (folder) => {
      const text = scalablePrograms(
        [1, 2, 3, 4, 5, 6],
        { lanes: [2, 4, 8, 16], floats: ["float", "double"] },
        1,
        "scalable",
      );
      const printed = printModule(openSource(text).read({ layoutFor: () => "e-i64:64" }));
      await Deno.writeTextFile(join(folder, "in.ll"), printed);
      await execute(["llvm-as-22", join(folder, "in.ll")]);
      const [first, ...others] = [text, printed, await Deno.readFile(join(folder, "in.bc"))]
        .map((source) => unwrap(compile(source, { ...SVE, fileType: "obj" })));
      for (const other of others) assert.deepEqual(other, first);
    }),
);

Deno.test("a scalable vector never passes for a fixed one", () => {
  const faults: [string, RegExp][] = [
    ["%r = bitcast S %s to F", /Invalid bitcast/],
    ["%r = zext S %s to <4 x i64>", /Invalid zext/],
    ["%r = select <4 x i1> zeroinitializer, S %s, S %s", /Invalid select/],
    ["%r = shufflevector S %s, S %s, F zeroinitializer", /Invalid shufflevector/],
    ["%r = add S %s, <i32 1, i32 2, i32 3, i32 4>", /Expected a value/],
    ["%r = getelementptr i8, <4 x ptr> zeroinitializer, S %s", /Invalid getelementptr/],
    ["store atomic S %s, ptr %p release, align 16", /Invalid store/],
    ["call void %p(ptr byval(S) %p)", /no fixed size/],
    ["%r = load {S, i32}, ptr %p", /mixes scalable and fixed/],
    ["store i64 ptrtoint (ptr getelementptr (S, ptr null, i32 1) to i64), ptr %p", /no fixed size/],
  ];
  for (const [line, message] of faults) {
    const text = `define void @f(S %s, ptr %p) {\n${line}\nret void }`;
    const result = outcome(text.replace(/\bS\b/g, "<vscale x 4 x i32>").replace(/\bF\b/g, "<4 x i32>"), SVE);
    assert.match(result, message);
    assert.match(result, /^2: /);
  }
  assert.match(outcome("@v = global <vscale x 4 x i32> zeroinitializer", SVE), /^1: .*no fixed size/);
});

Deno.test("every target without scalable vectors refuses them, at every level", () => {
  const text = "define void @f(ptr %p) {\nstore <vscale x 4 x i32> zeroinitializer, ptr %p\nret void }";
  for (
    const triple of [
      "x86_64",
      "aarch64",
      "riscv64",
      "arm-linux-gnueabihf",
      "s390x",
      "wasm32",
      "nvptx64",
      "x86_64-w64-windows-gnu",
    ]
  ) {
    for (const optLevel of [0, 2, 3] as const) {
      assert.match(outcome(text, { triple, optLevel }), /^2: .*scalable vector/);
    }
  }
});

Deno.test("the builder makes scalable vectors", () => {
  const words = ir.scalableVector(4, ir.i32);
  const module = new ir.ModuleBuilder(), f = module.define("f", ir.signature(words, [words, ir.i32]));
  const [vector, scalar] = f.parameters;
  const sum = f.add(vector, f.splat(words, scalar));
  f.ret(f.select(f.icmp("ult", sum, 9), sum, f.convert(f.convert(vector, ir.scalableVector(4, ir.i8)), words)));
  const expected = `define V @f(V %v, i32 %x) {
    %first = insertelement V poison, i32 %x, i32 0
    %all = shufflevector V %first, V poison, V zeroinitializer
    %sum = add V %v, %all
    %small = icmp ult V %sum, splat (i32 9)
    %bytes = trunc V %v to <vscale x 4 x i8>
    %low = zext <vscale x 4 x i8> %bytes to V
    %r = select <vscale x 4 x i1> %small, V %sum, V %low
    ret V %r }`.replace(/\bV\b/g, "<vscale x 4 x i32>");
  for (const source of [module, module.toString()]) {
    assert.equal(unwrap(compile(source, SVE)), unwrap(compile(expected, SVE)));
  }
});
