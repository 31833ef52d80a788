import { compile } from "../../../mod.ts";
import { assert } from "../../deps.ts";
import { linkForMac, MAC_TOOLS } from "../../support/mac.ts";
import { execute, toolTest } from "../../support/toolchain.ts";

const SHARED = `
  $twice = comdat any
  @once = weak_odr global i32 0
  @tentative = common global i64 0, align 8
  define linkonce_odr i32 @twice(i32 %x) comdat {
    switch i32 %x, label %e [i32 0, label %a i32 1, label %b i32 2, label %c i32 3, label %d i32 4, label %f]
    a: ret i32 7
    b: ret i32 %x
    c: ret i32 91
    d: ret i32 3
    f: ret i32 55
    e: ret i32 0
  }`;

const LIBRARY = `${SHARED}
  @counter = thread_local global i32 5
  @hidden = hidden global i32 3
  @dead = global i32 1
  @kept = internal global i32 2, section "__DATA,__mine"
  @llvm.used = appending global [1 x ptr] [ptr @kept], section "llvm.metadata"
  @llvm.global_ctors = appending global [2 x {i32, ptr, ptr}] [
    {i32, ptr, ptr} {i32 65535, ptr @late, ptr null}, {i32, ptr, ptr} {i32 101, ptr @early, ptr null}]
  define internal void @late() { ret void }
  define internal void @early() { unreachable }
  define void @unused() { ret void }`;

const PROGRAM = `${SHARED}
  @counter = external thread_local global i32
  @own = internal thread_local global [100 x i64] zeroinitializer
  @hidden = external hidden global i32
  @maybe = extern_weak global i32
  @huge = internal global [100000000 x i8] zeroinitializer, align 16
  @empty = internal global {} zeroinitializer
  @pair = internal global [2 x i32] [i32 1, i32 2], align 8
  @second = alias i32, getelementptr (i32, ptr @pair, i64 1)
  @text = private unnamed_addr constant [3 x i8] c"hi\\00"
  @table = internal constant [2 x ptr] [ptr @text, ptr blockaddress(@main, %done)]
  @_ZTIi = external constant ptr
  declare void @take(...)
  declare i32 @__gxx_personality_v0(...)
  define i32 @main(i32 %n) sspreq personality ptr @__gxx_personality_v0 !dbg !3 {
    %h = load i32, ptr @hidden, !dbg !4
    %t = call i32 @twice(i32 %n), !dbg !4
    invoke void (...) @take(ptr @counter, ptr @own, i32 %h, ptr @maybe, ptr @huge, ptr @empty, ptr @second, ptr @table,
      ptr getelementptr (i8, ptr @pair, i64 -24), ptr @once, ptr @tentative, i32 %t, <2 x i64> <i64 3, i64 77>)
      to label %done unwind label %pad, !dbg !5
  pad:
    landingpad {ptr, i32} catch ptr @_ZTIi
    ret i32 1
  done:
    ret i32 0
  }
  !llvm.dbg.cu = !{!1}
  !llvm.module.flags = !{!0}
  !0 = !{i32 2, !"Debug Info Version", i32 3}
  !1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2, emissionKind: FullDebug)
  !2 = !DIFile(filename: "main.c", directory: "/source")
  !3 = distinct !DISubprogram(name: "main", scope: !2, file: !2, line: 10, spFlags: DISPFlagDefinition, unit: !1)
  !4 = !DILocation(line: 11, scope: !3)
  !5 = !DILocation(line: 42, scope: !3)`;

toolTest(
  "Mach-O objects link, with each kind of global where it belongs",
  MAC_TOOLS,
  () =>
    linkForMac([PROGRAM, LIBRARY], async (program, [object, library]) => {
      const symbols = await execute(["llvm-nm-22", "-m", program]);
      const dump = (file: string, ...flags: string[]) => execute(["llvm-objdump-22", ...flags, file]);
      const address = (name: string) => BigInt(`0x${new RegExp(`^(\\w+) .* _${name}$`, "m").exec(symbols)![1]}`);
      for (
        const expected of [
          /__thread_vars\) external _counter$/m,
          /__text\) weak external _twice$/m,
          /__data\) weak external _once$/m,
          /__common\) external _tentative$/m,
          /non-external \(was a private external\) _hidden$/m,
          /undefined\) weak external _maybe/,
          /undefined\) external ___stack_chk_guard/,
          /__mine\) .* _kept$/m,
        ]
      ) assert.match(symbols, expected);
      assert.doesNotMatch(symbols, /_dead|_unused/);
      assert((await Deno.stat(program)).size < 1e6, "zeros take no room in the file");
      assert.equal(address("second"), address("pair") + 4n);
      assert.notEqual(address("empty"), address("huge"));
      assert.notEqual(address("early"), address("late"));

      const code = await dump(program, "-dl", "--no-show-raw-insn");
      const reached = Array.from(
        code.matchAll(/adrp\t(x\d+), (0x\w+).*\n.*add\t\1, \1, #(0x\w+)/g),
        ([, , page, low]) => BigInt(page) + BigInt(low),
      );
      for (const expected of [address("pair"), address("counter"), address("own")]) {
        assert(reached.includes(expected), `the code computes ${expected.toString(16)}`);
      }
      assert.match(await dump(library, "-r"), /__mod_init_func[^]*0{15}8 .* _late\n0{16} .* _early\n/);
      assert.match(await dump(program, "--unwind-info"), /LSDA descriptors:\n +\[0\]/);
      assert.match(
        await dump(program, "--dwarf=frames"),
        /Personality Address: 0*[1-9a-f][^]*LSDA Address: 0*[1-9a-f]/,
      );
      assert.match(await dump(object, "-dl"), /main\.c:11[^]*main\.c:42/);
    }),
);

Deno.test("what Mach-O cannot hold is refused by name", () => {
  const cases: [string, RegExp][] = [
    ['@x = global i32 1, section ".mine"', /section name ".mine"/],
    ['@x = global i32 1, section "a,b\\0A.byte 1"', /section name/],
    ["@x = global i32 1, align 65536", /limit is 32768/],
    ["@f = ifunc void (), ptr @pick\ndefine ptr @pick() { ret ptr null }", /ifunc/],
  ];
  for (const [ir, message] of cases) {
    const result = compile(ir, { triple: "arm64-apple-macosx" });
    assert.match(result._tag === "Left" ? result.left.message : "compiled", message);
  }
});
