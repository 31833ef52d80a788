import { assert } from "../../../deps.ts";
import { execute, inFolder, toolTest } from "../../../support/toolchain.ts";
import { gdb, irOf, lineOf, link, objectOf, TOOLS } from "./build.ts";

const FLOW = `int flow(int n) {
  int r = 0; // first
  if (n == 0) goto out;
  for (int i = 0; i < n; i++) {
    if (i % 4 == 1)
      continue; // continue
    switch (i) {
    case 0:
      r += 1;
      break; // falls through
    case 2:
      goto skip;
    default:
      r += 3; // default
      break; // break
    }
    r--;
  skip:
    r++;
  }
out:
  r *= 2; // label
  return r; // return
}
int main(void) { return flow(7) - 24; }`;

toolTest(
  "a breakpoint in unoptimized code is hit whenever its statement runs",
  TOOLS,
  () =>
    inFolder(async (folder) => {
      const program = await link(await objectOf(folder, await irOf(folder, "flow.c", FLOW), { optLevel: 0 }));
      const expected = { first: 1, continue: 2, default: 3, break: 3, label: 1, return: 1 };
      const places = Object.keys(expected).map((name) =>
        ({ first: "flow", label: "flow:out" })[name] ?? lineOf(FLOW, name)
      );
      const commands = places.flatMap((place) => [`break ${place}`, "ignore $bpnum 100"]);
      const session = await gdb(program, ...commands, "run", "info breakpoints");
      assert.match(session, new RegExp(`flow\\.c, line ${lineOf(FLOW, "continue")}\\.`));
      const hits = [...session.matchAll(/breakpoint already hit (\d+)/g)];
      assert.deepEqual(hits.map(([, count]) => Number(count)), Object.values(expected));
      // This line may have no instruction, and the next one in the source lies on another path.
      assert.match(await gdb(program, `break ${lineOf(FLOW, "falls through")}`, "run", "print i"), /\$1 = 0\n/);
    }),
);

/** The block `bare` has no location, and follows an inlined call in a file of its own. */
const ROWS = `declare void @g(i32)
define void @f(i1 %c, ptr %p) !dbg !4 {
  call void @g(i32 1), !dbg !DILocation(line: 11, column: 3, scope: !4)
  call void @g(i32 2), !dbg !DILocation(line: 11, column: 9, scope: !DILexicalBlockFile(scope: !4, file: !1, discriminator: 300))
  %v = load volatile i1, ptr %p, !dbg !DILocation(line: 0, scope: !4)
  br i1 %v, label %inlined, label %bare, !dbg !DILocation(line: 12, column: 1, scope: !4)
inlined:
  store volatile i32 1, ptr %p, !dbg !7
  ret void, !dbg !7
bare:
  store volatile i32 2, ptr %p
  unreachable
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!8, !9}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "src/f.c", directory: "/home")
!2 = !DIFile(filename: "h.h", directory: "/other")
!3 = !DISubroutineType(types: !{null})
!4 = distinct !DISubprogram(name: "f", file: !1, line: 9, scopeLine: 10, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!5 = distinct !DISubprogram(name: "h", file: !2, line: 1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!6 = distinct !DILocation(line: 13, column: 5, scope: !4)
!7 = !DILocation(line: 2000, column: 7, scope: !5, inlinedAt: !6)
!8 = !{i32 2, !"Debug Info Version", i32 3}
!9 = !{i32 7, !"Dwarf Version", i32 5}`;

toolTest("rows have columns, discriminators and flags, and a block takes none from another", [
  ...TOOLS,
  "llvm-symbolizer-22",
], () =>
  inFolder(async (folder) => {
    for (const [fileType, dwarfVersion] of [["asm", 5], ["obj", 5], ["asm", 4], ["obj", 4]] as const) {
      const object = await objectOf(folder, ROWS, { fileType, dwarfVersion, optLevel: 0 }, "clang-22");
      const table = await execute(["llvm-dwarfdump-22", "--debug-line", object]);
      const rows = [...table.matchAll(/^(0x\w+) +(\d+) +(\d+) +\d+ +\d+ +(\d+) +\d+ +(.*)$/gm)].slice(0, -1);
      assert.deepEqual(rows.map((row) => row.slice(2).join(" ").trim()), [
        "10 0 0 is_stmt",
        "11 3 0 is_stmt prologue_end",
        "11 9 300",
        "0 0 0",
        "12 1 0 is_stmt",
        "2000 7 0 is_stmt",
        "9 0 0",
        "0 0 0",
      ]);
      const frames = await execute(["llvm-symbolizer-22", `--obj=${object}`, rows[5][1], rows[6][1]]);
      assert.match(frames, /^h\n\/other\/h\.h:2000:7\nf\n\/home\/src\/f\.c:13:5\n\nf\n.*:0:0\n\n$/);
    }
    // GNU as drops the rows of line 0.
    const table = await execute(["llvm-dwarfdump-22", "--debug-line", await objectOf(folder, ROWS, { optLevel: 0 })]);
    assert.match(table, / 2000 .*\n\w+ +9 .*\n.*end_sequence/);
  }));
