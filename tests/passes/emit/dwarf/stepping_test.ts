import { assert, join } from "../../../deps.ts";
import { inFolder, toolTest } from "../../../support/toolchain.ts";
import { gdb, irOf, lineOf, link, objectOf, TOOLS } from "./build.ts";

function debuggee(name: string) {
  return Deno.readTextFile(join(import.meta.dirname!, "debuggees", name));
}

async function unoptimized(folder: string, ir: string, ...linkFlags: string[]) {
  return link(await objectOf(folder, ir, { optLevel: 0, fileType: "obj" }), ...linkFlags);
}

/** Stops at the line that ends in each comment, in order, and holds each expression there against its value. */
function checkStops(name: string, flag: string, stops: Record<string, Record<string, string>>) {
  return inFolder(async (folder) => {
    const source = await debuggee(name);
    const program = await unoptimized(folder, await irOf(folder, name, source, flag));
    const commands = Object.entries(stops).flatMap(([comment, values], index) => [
      `tbreak ${name}:${lineOf(source, comment)}`,
      index === 0 ? "run" : "continue",
      ...Object.keys(values).map((expression) => `print ${expression}`),
    ]);
    const session = await gdb(program, ...commands);
    const printed = [...session.matchAll(/^\$\d+ = (.*)$/gm)].map(([, value]) => value);
    assert.deepEqual(printed, Object.values(stops).flatMap(Object.values), session);
  });
}

toolTest("gdb finds C's locals in frames of every shape", TOOLS, () =>
  checkStops("frames.c", "-std=c23", {
    "copies": { from: "{cells = {-1, -1, 3, 4, 5}}", to: "{cells = {3, 6, 3, 4, 5}}" },
    "on the stack": { i: "17", j: "10", k: "11.5", lanes: "{1, 2, 3, 4}" },
    "variable length": { grid: "{{0, 0, 20}, {0, 0, 22}}", "sizeof grid": "24", aligned: "7" },
    "realigned": { big: "{cells = {3, 6, 3, 4, 13}}", "page[2] + seed": "9" },
  }));

toolTest("gdb finds C++'s objects, wherever they were built", TOOLS, () =>
  checkStops("objects.cpp", "-std=c++20", {
    "in place": { made: "{number = 7, uses = 1}" },
    "copied": { ticket: "{number = 107, uses = 3}", "bonus + 0": "3" },
    "captured": { first: "{number = 107, uses = 2}", amount: "2" },
    "caught": { "caught.number": "106", seen: "106" },
    "through a thunk": { size: "6", name: "1" },
    "containers": {
      list: "std::vector of length 2, capacity 2 = {3, 1}",
      ages: 'std::map with 1 element = {["ann"] = 31}',
    },
  }));

const NESTED = `struct Inner { int a, b; };
struct Outer { long pad; struct Inner inner; };
void touch(void) {}
int fill(struct Outer *outer) {
  outer->inner.b = 1;
  outer->inner.a = 2;
  touch();
  outer->inner.b += 3;
  return 4;
}
int main(void) { struct Outer outer; fill(&outer); }`;

toolTest("steps through straight unoptimized code only go forward", TOOLS, () =>
  inFolder(async (folder) => {
    const program = await unoptimized(folder, await irOf(folder, "nested.c", NESTED));
    const session = await gdb(program, "break fill", "run", "next", "next", "next", "next");
    assert.deepEqual([...session.matchAll(/^(\d+)\t/gm)].map(([, line]) => Number(line)), [5, 6, 7, 8, 9]);
  }));

const SCALED = `struct Big { long cells[5]; };
long scaled(struct Big big, int by) {
  return big.cells[by] * by;
}
int main(void) { return scaled((struct Big){{1, 2, 3}}, 2) - 6; }`;

toolTest(
  "a breakpoint on a function stops after all the blocks of a sanitizer's prologue",
  TOOLS,
  () =>
    inFolder(async (folder) => {
      const ir = await irOf(folder, "scaled.c", SCALED, "-fsanitize=address");
      const session = await gdb(
        await unoptimized(folder, ir, "-fsanitize=address"),
        "break scaled",
        "run",
        "info args",
      );
      assert.match(session, /big = \{cells = \{1, 2, 3, 0, 0\}\}\nby = 2\n/);
    }),
);

// As rustc writes it: the call returns straight to the top of a loop, so the jump there has no location.
const RETURNING = `
declare i32 @__gxx_personality_v0(...)
define void @leaf() {
  ret void
}
define i32 @main() personality ptr @__gxx_personality_v0 !dbg !3 {
  %inner = alloca i32
    #dbg_declare(ptr %inner, !5, !DIExpression(), !7)
  br label %top, !dbg !7
top:
  store i32 42, ptr %inner, !dbg !7
  invoke void @leaf() to label %top unwind label %pad, !dbg !7
pad:
  %thrown = landingpad { ptr, i32 } cleanup
  ret i32 1
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "loop.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "main", file: !1, line: 1, type: !8, spFlags: DISPFlagDefinition, unit: !0)
!4 = distinct !DILexicalBlock(scope: !3, file: !1, line: 2)
!5 = !DILocalVariable(name: "inner", scope: !4, file: !1, line: 2, type: !6)
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !DILocation(line: 3, scope: !4)
!8 = !DISubroutineType(types: !{!6})`;

toolTest("a call that may throw returns into its own scope", TOOLS, () =>
  inFolder(async (folder) => {
    const session = await gdb(await unoptimized(folder, RETURNING), "break leaf", "run", "finish", "info locals");
    assert.match(session, /^inner = 42$/m);
  }));
