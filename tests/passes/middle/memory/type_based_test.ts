import { readUnit } from "../../../../api/unit.ts";
import { bitcodeSource } from "../../../../core/ir/bitcode/source.ts";
import { textSource } from "../../../../core/ir/parse/source.ts";
import { printModule } from "../../../../core/ir/print.ts";
import { compile, CompileCache, unwrap } from "../../../../mod.ts";
import { assert, join } from "../../../deps.ts";
import { execute, inFolder, toolTest } from "../../../support/toolchain.ts";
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
