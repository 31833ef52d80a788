import { readUnit } from "../../../../api/unit.ts";
import { bitcodeSource } from "../../../../core/ir/bitcode/source.ts";
import { textSource } from "../../../../core/ir/parse/source.ts";
import { printModule } from "../../../../core/ir/print.ts";
import { compile, CompileCache, unwrap } from "../../../../mod.ts";
import { eliminateLoads } from "../../../../passes/middle/memory/loads.ts";
import { assert, join } from "../../../deps.ts";
import { execute, inFolder, toolTest } from "../../../support/toolchain.ts";
import { optimized } from "../support.ts";
import { moduleOf } from "./support.ts";

const SOURCE = moduleOf(
  `store i32 %x, ptr %p, !tbaa $nested | store i32 0, ptr %q, !tbaa $float | %v = load i32, ptr %p, !tbaa $second | ret i32 %v`,
);

const PATHS = [
  "Outer 8, Pair 4, int 0, char 0, root 0",
  "float 0, char 0, root 0",
  "Pair 4, int 0, char 0, root 0",
  "",
];

function pathsIn(source, optLevel = 3) {
  const pathOf = (tag) => tag ? [`${tag.name} ${tag.offset}`, ...pathOf(tag.parent)] : [];
  const { blocks } = readUnit(source, { optLevel }).module.globals.find(({ name }) => name === "f").readBody();
  return blocks[0].instructions.map(({ tag }) => pathOf(tag).join(", "));
}

const printed = () => printModule(readUnit(textSource(SOURCE), { optLevel: 3 }).module);

Deno.test("tags are read at -O3 alone, and are printed", () => {
  assert.deepEqual(pathsIn(textSource(SOURCE)), PATHS);
  assert.deepEqual(pathsIn(textSource(SOURCE), 2), ["", "", "", ""]);
  assert.deepEqual(pathsIn(textSource(printed())), PATHS);
});

toolTest("tags are read from bitcode, and LLVM accepts them as printed", ["llvm-as-22"], async () => {
  await inFolder(async (cwd) => {
    for (const text of [SOURCE, printed()]) {
      Deno.writeTextFileSync(join(cwd, "in.ll"), text);
      await execute(["llvm-as-22", "in.ll"], { cwd });
      assert.deepEqual(pathsIn(bitcodeSource(Deno.readFileSync(join(cwd, "in.bc")))), PATHS);
    }
  });
});

const COPY = "call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %r, i64 6, i1 0), !tbaa.struct $mixed";

Deno.test("a struct's copy touches only its members' types, also once it has been printed", () => {
  for (const [tag, stays] of Object.entries({ float: 0, int: 1, second: 1, char: 1, foreign: 1 })) {
    const source = moduleOf(`store i32 %x, ptr %p | ${COPY} | %v = load i32, ptr %p, !tbaa $${tag} | ret i32 %v`);
    for (const text of [source, printModule(readUnit(textSource(source), { optLevel: 3 }).module)]) {
      assert.equal(optimized(text, [eliminateLoads]).count("load"), stays, tag);
    }
  }
});

toolTest("bitcode and text say the same of copies and of what can be dereferenced", ["llvm-as-22"], async () => {
  await inFolder(async (cwd) => {
    const text = moduleOf(`${COPY} | ret i32 0`);
    Deno.writeTextFileSync(join(cwd, "in.ll"), text);
    await execute(["llvm-as-22", "in.ll"], { cwd });
    for (const source of [textSource(text), bitcodeSource(Deno.readFileSync(join(cwd, "in.bc")))]) {
      assert.match(
        printModule(readUnit(source, { optLevel: 3 }).module),
        /dereferenceable\(8\).*tbaa.struct.*"short"/s,
      );
      const plain = printModule(readUnit(source, { optLevel: 2 }).module);
      assert.match(plain, /^define.*dereferenceable\(8\)/m);
      assert.doesNotMatch(plain, /tbaa/);
    }
  });
});

Deno.test("a tag of another shape says nothing", () => {
  const float = '!3 = !{!"float", !1, i64 0}';
  for (const odd of ['!{!"float", !3, i64 0}', '!{!1, i64 4, !"float"}', "!{}", '!{!"float", !99}']) {
    assert.equal(pathsIn(textSource(SOURCE.replace(float, `!3 = ${odd}`)))[1], "", odd);
  }
});

Deno.test("the cache tells functions apart by the types that their tags lead to", () => {
  const aliasing = SOURCE.replace('!2 = !{!"int", !1,', '!2 = !{!"int", !3,');
  const cache = new CompileCache();
  const texts = [SOURCE, aliasing].map((source) => unwrap(compile(source, { optLevel: 3, cache })));
  assert.notDeepEqual(texts[0], texts[1]);
  assert.deepEqual(texts[1], unwrap(compile(aliasing, { optLevel: 3 })));
});
