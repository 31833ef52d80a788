import { checkTarget, compile, formatError, stockTarget, unwrap } from "../../../mod.ts";
import { assert, join } from "../../deps.ts";
import { execute, inFolder, toolTest } from "../../support/toolchain.ts";
import { BARE, MUSL } from "./board.ts";

Deno.test("static code for the oldest processor lacks nothing", () =>
  assert.deepEqual(checkTarget(stockTarget(BARE, { cpu: "hexagonv60", relocationModel: "static" })), []));

Deno.test("what Hexagon's scalar core cannot honour is refused", () => {
  const plain = "define void @f() { ret void }", passing = (type) => `define void @f(${type} %v) { ret void }`;
  const refusals = [
    [plain, { features: ["+hvxv68"] }, /hvxv68/],
    [plain, { features: ["+small-data"] }, /small-data/],
    [plain, { cpu: "hexagonv67t" }, /hexagonv67t/],
    [plain, { cpu: "hexagonv5" }, /hexagonv5/],
    [passing("<32 x i32>"), { features: ["+hvx-length128b"] }, /HVX/],
    [passing("<8 x i1>"), {}, /predicate/],
    ["define i32 @f() { %v = call i32 @llvm.hexagon.A2.abs(i32 1)  ret i32 %v }", {}, /llvm.hexagon.A2.abs/],
  ];
  for (const [ir, options, reason] of refusals) {
    const result = compile(ir, { triple: MUSL, ...options });
    assert.match(result._tag === "Left" ? formatError(result.left) : "", reason);
  }
  unwrap(compile(plain, { triple: MUSL, cpu: "hexagonv60", features: ["-small-data", "+hvx-length128b"] }));
});

const packetsOf = (ir, options = {}) => unwrap(compile(ir, { triple: BARE, ...options })).match(/\{[^}]*\}/g) ?? [];

Deno.test("plain accesses share packets, but volatile ones keep their order", () => {
  const accesses = (how) =>
    `define i32 @f(ptr %p, ptr %q) {
    %a = load ${how} i32, ptr %p
    %b = load ${how} i32, ptr %q
    %sum = add i32 %a, %b
    ret i32 %sum }`;
  const hasBoth = (packet) => /memw[^]*memw/.test(packet);
  assert(packetsOf(accesses("")).some(hasBoth));
  assert(!packetsOf(accesses("volatile")).some(hasBoth));
  assert.deepEqual(packetsOf(accesses(""), { features: ["-packets"] }), []);
});

Deno.test("a debugger is not told that a loop's value is where an earlier packet has overwritten it", () => {
  const step = ([from, to], i) => `%shifted${i} = lshr i32 %${from}, ${3 + i}\n%${to} = add i32 %${from}, %shifted${i}`;
  const ir = `define i32 @f(i32 %seed, ptr %p) !dbg !3 {
    entry:
      br label %loop
    loop:
      %state = phi i32 [%seed, %entry], [%third, %loop]
      %bound = load volatile i32, ptr %p, !dbg !4
      ${[["state", "first"], ["first", "second"], ["second", "third"]].map(step).join("\n")}
      %again = icmp ult i32 %third, %bound, !dbg !4
      br i1 %again, label %loop, label %done, !dbg !4
    done:
      ret i32 %third, !dbg !4
    }
    !llvm.dbg.cu = !{!0}
    !llvm.module.flags = !{!2}
    !0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
    !1 = !DIFile(filename: "f.c", directory: "/")
    !2 = !{i32 2, !"Debug Info Version", i32 3}
    !3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
    !4 = !DILocation(line: 2, scope: !3)`;
  // The checker holds every value's place against the instructions that read it.
  assert.match(unwrap(compile(ir, { triple: BARE, verify: true })), /lsr[^]*lsr[^]*memw/);
});

const LIBRARY = `
  @shared = global i32 1
  @own = thread_local global i32 2
  declare void @throws(ptr, i32)
  declare i32 @__gxx_personality_v0(...)
  define i32 @f(i32 %n) uwtable personality ptr @__gxx_personality_v0 {
    invoke void @throws(ptr @own, i32 1) to label %fine unwind label %caught
  fine:
    store i32 %n, ptr @shared
    ret i32 %n
  caught:
    %pad = landingpad { ptr, i32 } catch ptr @shared
    %selector = extractvalue { ptr, i32 } %pad, 1
    ret i32 %selector
  }`;

toolTest(
  "a shared library's tables are the same from assembly, and describe its frame",
  ["llvm-mc-22", "ld.lld-22", "llvm-dwarfdump-22", "llvm-readelf-22"],
  () =>
    inFolder(async (folder) => {
      const [source, object, library] = ["f.s", "f.o", "f.so"].map((name) => join(folder, name));
      async function tables() {
        await execute(["ld.lld-22", "-shared", "-z", "text", object, "-o", library]);
        const rows = (await execute(["llvm-dwarfdump-22", "--eh-frame", library])).match(/(?<=0x\w+: )CFA=.*/g);
        const handlers = await execute(["llvm-readelf-22", "-x", ".gcc_except_table", object]);
        return [[...new Set(rows)], handlers.match(/ [\da-f]{2,8}(?= )/g)];
      }
      await Deno.writeFile(object, unwrap(compile(LIBRARY, { triple: MUSL, fileType: "obj" })));
      const ours = await tables();
      await Deno.writeTextFile(source, unwrap(compile(LIBRARY, { triple: MUSL })));
      await execute(["llvm-mc-22", "-triple=hexagon", "--position-independent", "-filetype=obj", source, "-o", object]);
      assert.deepEqual(ours, await tables());
      assert.equal(ours[0][0], "CFA=R29");
      assert.equal(ours[0].at(-1), "CFA=R30+8: R16=[CFA-16], R30=[CFA-8], R31=[CFA-4]");
    }),
);
