import { compile, type CompileOptions, compileParallel } from "../../../../mod.ts";
import { assert, join } from "../../../deps.ts";
import { execute, inFolder, toolTest } from "../../../support/toolchain.ts";
import { gdb, HOST, irOf, lineOf, link, objectOf, TOOLS, verify } from "./build.ts";

const SHARED = `namespace shapes {
struct Box { int side; int area() const { return side * side; } };
template <class T> __attribute__((noinline)) T twice(T x) {
  struct Local { T half; } local = {x};
  return local.half + x; // twice
}
}
void stop(int);
`;

const FIRST = `${SHARED}static volatile int own = 1;
int second(shapes::Box box);
__attribute__((noinline)) void stop(int n) { own = own + 0 * n; }
int main() {
  shapes::Box box = {own + 2};
  return shapes::twice(second(box)) + box.area() - 53; // main
}`;

const SECOND = `${SHARED}static volatile int own = 2;
int second(shapes::Box box) {
  __asm__ volatile("nop");
  stop(own); // second
  return shapes::twice(box.area() + own);
}`;

/** Each module is compiled in a folder of its own. */
async function twoModules(folder: string, level: string, ...flags: string[]) {
  await Deno.mkdir(join(folder, "other"));
  return [
    await irOf(folder, "first.cpp", FIRST, level),
    await irOf(join(folder, "other"), "second.cpp", SECOND, level, ...flags),
  ];
}

async function linkedIr(folder: string, modules: string[]) {
  const paths = modules.map((_, i) => join(folder, `${i}.ll`));
  paths.forEach((path, i) => Deno.writeTextFileSync(path, modules[i]));
  return await execute(["llvm-link-22", "-S", ...paths]);
}

toolTest(
  "each unit of a linked module has its own files, statics and types",
  [...TOOLS, "llvm-link-22"],
  () =>
    inFolder(async (folder) => {
      const ir = await linkedIr(folder, await twoModules(folder, "-O0"));
      const ways = [[{ fileType: "obj" }], [{ dwarfVersion: 4 }, "clang-22"], [{}]] as [CompileOptions, string?][];
      for (const [options, assembler] of ways) {
        const object = await objectOf(folder, ir, { optLevel: 0, ...options }, assembler);
        await verify(object);
        const stop = `break second.cpp:${lineOf(SECOND, "second")}`;
        const session = await gdb(await link(object), stop, "run", "print own", "print box", "up", "print own");
        assert.match(session, /stop\(own\);.*\n\$1 = 2\n\$2 = {side = 3}\n#1 +main .*first\.cpp:\d+\n.*\n\$3 = 1\n/);
      }
    }),
);

toolTest(
  "a function may be inlined from another unit, even one that asks for less",
  [...TOOLS, "opt-22"],
  () =>
    inFolder(async (folder) => {
      const modules = await twoModules(folder, "-O1", "-gline-tables-only");
      await Deno.writeTextFile(join(folder, "all.ll"), await linkedIr(folder, modules));
      const ir = await execute(["opt-22", "-O2", "-S", join(folder, "all.ll")]);
      for (const kind of ["LineTablesOnly", "NoDebug"]) {
        const object = await objectOf(folder, ir.replace("LineTablesOnly", kind), { fileType: "obj" });
        await verify(object);
        const session = await gdb(await link(object), "break stop", "run", "bt");
        assert.match(session, /#1 +second .*second\.cpp:\d+\n#2 +main .*first\.cpp/);
      }
    }),
);

toolTest("a linker keeps one copy of a template, with its local types", TOOLS, () =>
  inFolder(async (folder) => {
    const [first, second] = await twoModules(folder, "-O0");
    const objects = [
      await HOST.write(join(folder, "first"), first, { optLevel: 0, fileType: "obj" }),
      await HOST.write(join(folder, "second"), second, { optLevel: 0, functionSections: true }),
    ];
    const session = await gdb(
      await link(...objects),
      "break shapes::twice<int>",
      "run",
      "next",
      "print local",
      "whatis T",
    );
    assert.match(session, /Breakpoint 1, shapes::twice<int> \(x=11\)/);
    assert.match(session, /\$1 = {half = 11}\ntype = int\n/);
  }));

toolTest(
  "workers write the debug information that one thread does",
  ["clang-22", "llvm-link-22"],
  () =>
    inFolder(async (folder) => {
      const functions = Array.from(
        { length: 60 },
        (_, i) =>
          `struct S${i} { int a; }; int f${i}(S${i} *s) { shapes::Box b = {s->a}; stop(${i}); return b.area(); }\n`,
      );
      const ir = await irOf(folder, "many.cpp", SHARED + functions.join(""), "-O2");
      for (const fileType of ["asm", "obj"] as const) {
        const alone = compile(ir, { fileType });
        assert.equal(alone._tag, "Right");
        assert.deepEqual(await compileParallel(ir, { fileType, jobs: 2 }), alone);
      }
    }),
);

/** A function in a namespace, whose blocks are inlined into it again. All three nest to this depth. */
function nested(depth: number) {
  const lines = [
    "declare void @g()",
    "define void @f(i32 %x) !dbg !2 {",
    "  #dbg_value(i32 %x, !3, !DIExpression(), !4)",
    "  call void @g(), !dbg !4",
    "  ret void, !dbg !4",
    "}",
    '!llvm.dbg.cu = !{!0}\n!llvm.module.flags = !{!5}\n!5 = !{i32 2, !"Debug Info Version", i32 3}',
    "!0 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !1, emissionKind: FullDebug)",
    '!1 = !DIFile(filename: "deep.rs", directory: "/")',
    '!2 = distinct !DISubprogram(name: "f", scope: !10, file: !1, spFlags: DISPFlagDefinition, unit: !0)',
    '!3 = !DILocalVariable(name: "x", scope: !11, type: !DIBasicType(name: "i32", size: 32, encoding: DW_ATE_signed))',
    "!4 = !DILocation(line: 1, scope: !11, inlinedAt: !12)",
  ];
  for (let i = 0, id = 10; i < depth; i++, id += 3) {
    const outer = (field: string, offset: number) => i === depth - 1 ? "" : `, ${field}: !${id + 3 + offset}`;
    lines.push(
      `!${id} = !DINamespace(name: "n"${outer("scope", 0) || ", scope: null"})`,
      `!${id + 1} = distinct !DILexicalBlock(file: !1${outer("scope", 1) || ", scope: !2"})`,
      `!${id + 2} = distinct !DILocation(line: 2, scope: !2${outer("inlinedAt", 2)})`,
    );
  }
  return lines.join("\n");
}

Deno.test("scopes may nest more deeply than the stack would allow", () => {
  const [shallow, deep] = [1, 12_000].map((depth) => HOST.compile(nested(depth), { fileType: "obj" }).length);
  assert(deep > shallow + 12_000 * 20);
});
