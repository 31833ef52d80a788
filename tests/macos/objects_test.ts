/** Mach-O objects, linked by ld64.lld and run in the test loader. */

import { compile, unwrap } from "../../mod.ts";
import { assert, join } from "../deps.ts";
import { MACS, macTest } from "../support/mac.ts";
import { outcome } from "../support/outcome.ts";
import { execute, inFolder } from "../support/toolchain.ts";

const SHOW = `
  @format = private unnamed_addr constant [5 x i8] c"%ld \\00"
  declare i32 @printf(ptr, ...)
  define internal void @show(i64 %n) noinline {
    call i32 (ptr, ...) @printf(ptr @format, i64 %n)
    ret void
  }
  define internal void @peek(ptr %p) noinline {
    %n = load i64, ptr %p
    call void @show(i64 %n)
    ret void
  }`;

const FIRST = `${SHOW}
  @numbers = global [3 x i64] [i64 1, i64 2, i64 3]
  @second = alias i64, getelementptr (i64, ptr @numbers, i64 1)
  @last = global ptr getelementptr (i64, ptr @numbers, i64 2)
  @unused = global [64 x i64] [${Array(64).fill("i64 1")}]
  @near = constant i32 trunc (i64 sub (i64 ptrtoint (ptr @theirs to i64), i64 ptrtoint (ptr @near to i64)) to i32)
  @gap = constant i64 sub (i64 ptrtoint (ptr @after to i64), i64 ptrtoint (ptr @numbers to i64))
  @after = global i64 5
  @theirs = weak hidden global i64 0
  @shared = common global i64 0, align 64
  @zeros = internal global [100000 x i64] zeroinitializer
  @named = global i64 0, section "__DATA, __bss"
  @once = linkonce_odr global i64 7
  @missing = extern_weak global i64
  @each = thread_local global i64 10
  @blank = internal thread_local global [9 x i64] zeroinitializer, align 64
  @foreign = external thread_local global i64
  @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 1, ptr @start, ptr null}]
  @llvm.global_dtors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 1, ptr @stop, ptr null}]
  declare i32 @pthread_create(ptr, ptr, ptr, ptr)
  declare i32 @pthread_join(i64, ptr)
  declare void @fill()
  define internal void @start() { call void @show(i64 -1)  ret void }
  define internal void @stop() { call void @show(i64 -2)  ret void }
  define weak i64 @replaced() noinline { ret i64 0 }
  define void @dropped() { call void @peek(ptr @unused)  ret void }
  define i64 @prefixed() noinline prefix i64 13 { ret i64 14 }
  define internal ptr @thread(ptr %unused) { call void @peek(ptr @each)  ret ptr null }
  define i64 @choose(i64 %n) noinline {
    switch i64 %n, label %e [i64 0, label %a i64 1, label %b i64 2, label %c i64 3, label %d i64 4, label %b]
  a: call void @show(i64 20)  br label %e
  b: call void @peek(ptr @after)  br label %e
  c: call void @show(i64 22)  ret i64 1
  d: indirectbr ptr blockaddress(@choose, %c), [label %c, label %a]
  e: ret i64 0
  }
  define i32 @main() sspreq {
    %handle = alloca i64
    call void @peek(ptr @second)
    %last = load ptr, ptr @last
    call void @peek(ptr %last)
    %near = load volatile i32, ptr @near
    %theirs = getelementptr i8, ptr @near, i32 %near
    call void @peek(ptr %theirs)
    %gap = load volatile i64, ptr @gap
    %after = getelementptr i8, ptr @numbers, i64 %gap
    call void @peek(ptr %after)
    call void @fill()
    call void @peek(ptr @shared)
    call void @peek(ptr @once)
    store i64 8, ptr getelementptr (i64, ptr @zeros, i64 99999)
    call void @peek(ptr getelementptr (i64, ptr @zeros, i64 99999))
    call void @peek(ptr @named)
    call void @show(i64 ptrtoint (ptr @missing to i64))
    %replaced = call i64 @replaced()
    call void @show(i64 %replaced)
    store i64 11, ptr @each
    call i32 @pthread_create(ptr %handle, ptr null, ptr @thread, ptr null)
    %thread = load i64, ptr %handle
    call i32 @pthread_join(i64 %thread, ptr null)
    call void @peek(ptr @each)
    call void @peek(ptr @foreign)
    call void @peek(ptr getelementptr (i64, ptr @blank, i64 8))
    call void @peek(ptr getelementptr (i8, ptr @prefixed, i64 -8))
    call i64 @choose(i64 0)
    call i64 @choose(i64 3)
    call i64 @choose(i64 4)
    ret i32 0
  }`;

const SECOND = `
  @theirs = hidden global i64 4
  @shared = common global i64 0
  @once = linkonce_odr global i64 7
  @foreign = thread_local global i64 12
  @llvm.used = appending global [1 x ptr] [ptr @kept], section "llvm.metadata"
  define internal void @kept() { ret void }
  define i64 @replaced() { ret i64 9 }
  define void @fill() "probe-stack"="__chkstk_darwin" { store i64 6, ptr @shared  ret void }`;

macTest("each kind of global has its value, with either kind of fixups", async (mac) => {
  for (const [fileType, optLevel, fixups] of [["obj", 2, ""], ["obj", 0, "no_"], ["asm", 2, "no_"]]) {
    const options = { fileType, optLevel, relocationModel: optLevel === 0 ? "static" : "pic" };
    // clang's assembler for x86-64 cannot subtract from an undefined symbol.
    const first = fileType === "obj" ? FIRST.replace("weak hidden global i64 0", "external hidden global i64") : FIRST;
    assert.equal(
      await mac.run([first, SECOND], { options, link: [`-${fixups}fixup_chains`] }),
      "-1 2 3 4 5 6 7 8 0 0 9 10 11 12 0 13 20 22 5 -2 ",
    );
  }
});

macTest("the loader gives llc's objects the same values", (mac) =>
  inFolder(async (folder) => {
    const objects = [];
    for (
      const [i, ir] of [FIRST.replace('"__DATA, __bss"', '"__DATA,__bss,zerofill"'), SECOND.replace(/"probe\S*/, "")]
        .entries()
    ) {
      await Deno.writeTextFile(
        join(folder, "in.ll"),
        ir.replace(/getelementptr \(i8, ptr @prefixed, i64 -8\)/, "@after"),
      );
      objects.push(join(folder, `${i}.o`));
      await execute(["llc-22", `-mtriple=${mac.triple}`, "-filetype=obj", join(folder, "in.ll"), "-o", objects[i]]);
    }
    for (const fixups of ["-fixup_chains", "-no_fixup_chains"]) {
      const program = await mac.link(join(folder, "program"), [...objects, fixups]);
      assert.equal(await mac.load(program), "-1 2 3 4 5 6 7 8 0 0 9 10 11 12 0 5 20 22 5 -2 ");
    }
  }), ["llc-22"]);

macTest(
  "the linker drops the atoms that nothing uses, and folds those whose addresses do not matter",
  (mac) =>
    inFolder(async (folder) => {
      const twins = ["a", "b", "c", "d"].map((name, i) =>
        `define i64 @${name}() ${i < 2 ? "unnamed_addr" : ""} { ret i64 77 }`
      );
      const table = "@table = global [4 x ptr] [ptr @a, ptr @b, ptr @c, ptr @d]";
      const objects = await Promise.all(
        [FIRST, SECOND, [table, ...twins].join("\n")].map((ir, i) =>
          mac.write(join(folder, `${i}`), ir, { addressSignificance: true })
        ),
      );
      const program = await mac.link(join(folder, "program"), [...objects, "--icf=safe", "-u", "_table"]);
      const listing = await execute(["llvm-nm-22", program]);
      const addressOf = (name) => new RegExp(`^(\\w+) . _${name}$`, "m").exec(listing)?.[1];
      assert.deepEqual(["dropped", "unused", "kept", "a"].map((name) => Boolean(addressOf(name))), [
        false,
        false,
        true,
        true,
      ]);
      assert.equal(addressOf("a"), addressOf("b"));
      assert.notEqual(addressOf("c"), addressOf("d"));
    }),
);

const OBJECTIVE_C = `
  __attribute__((objc_root_class)) @interface Counter { @public long count; } @end
  @implementation Counter
  - (long)plus:(long)more { return count + more; }
  + (id)name { return @"a constant string"; }
  @end
  @interface Counter (More) - (void)more; @end
  @implementation Counter (More) - (void)more { [self plus:1]; [Counter name]; } @end
  int main(void) { return 0; }`;

macTest("Objective-C's classes are linked as llc's are", (mac) =>
  inFolder(async (folder) => {
    const [source, ir, theirs] = ["in.m", "in.ll", "theirs.o"].map((file) => join(folder, file));
    await Deno.writeTextFile(source, OBJECTIVE_C);
    await execute(["clang-22", `--target=${mac.triple}`, "-w", "-O1", "-S", "-emit-llvm", source, "-o", ir]);
    await execute(["llc-22", "-filetype=obj", ir, "-o", theirs]);
    const described = async (object) => {
      const program = await mac.link(join(folder, "program"), [
        object,
        "-no_fixup_chains",
        "-no_objc_relative_method_lists",
      ]);
      const text = await execute(["llvm-objdump-22", "--macho", "--objc-meta-data", program]);
      const headers = await execute(["llvm-objdump-22", "--macho", "-p", object]);
      const sections = [...headers.matchAll(/sectname (__(?:objc|cfstring).*)[^]*?( type .*\n.*)/g)];
      const unplaced = text.replace(/\b(0x|0000000)[\da-f]+/g, "").replace(/ *(l[_.]|__OBJC|_OBJC)\S*/g, "");
      return [unplaced, sections.map(([, name, flags]) => name + flags).sort()];
    };
    const ours = await described(await mac.write(join(folder, "ours"), await Deno.readTextFile(ir)));
    assert.match(ours[0], /plus:/);
    assert(ours[1].length > 8);
    assert.deepEqual(ours, await described(theirs));
  }), ["llc-22"]);

macTest("line tables lead from each function's address to its source", (mac) =>
  inFolder(async (folder) => {
    const [source, ir] = ["in.c", "in.ll"].map((file) => join(folder, file));
    await Deno.writeTextFile(
      source,
      "int n = 1;\nint twice(void) { return 2 * n; }\nint main(void) {\n  return twice();\n}\n",
    );
    for (const version of [4, 5]) {
      await execute(["clang-22", `--target=${mac.triple}`, `-gdwarf-${version}`, "-S", "-emit-llvm", source, "-o", ir]);
      const object = await mac.write(join(folder, "ours"), await Deno.readTextFile(ir));
      await execute(["llvm-dwarfdump-22", "--verify", object]);
      const program = await mac.link(join(folder, "program"), [object]);
      await execute(["dsymutil-22", program]);
      const addresses = (await execute(["llvm-nm-22", program])).match(/\w+(?= T _(main|twice))/g);
      const lines = await execute(["llvm-symbolizer-22", `--obj=${program}`, ...addresses.map((each) => `0x${each}`)]);
      assert.deepEqual(lines.match(/in\.c:\d+/g), ["in.c:3", "in.c:2"]);
    }
  }), ["dsymutil-22", "llvm-dwarfdump-22", "llvm-symbolizer-22"]);

macTest(
  "the build version is the triple's, and the linker gets the module's options",
  (mac) =>
    inFolder(async (folder) => {
      const isArm = mac.name === "aarch64";
      const ir = '!llvm.linker.options = !{!0, !1}\n!0 = !{!"-lz"}\n!1 = !{!"-framework", !"Cocoa"}';
      for (
        const [system, expected] of [
          ["macosx14.2.1", "macos 14.2.1"],
          ["darwin23.1.0", "macos 14.0"],
          ["darwin19", isArm ? "macos 11.0" : "macos 10.15"],
          ["ios17.0-simulator", "iossimulator 17.0"],
          ["ios16.4-macabi", "macCatalyst 16.4"],
          ["ios15", isArm ? "ios 15.0" : "iossimulator 15.0"],
        ]
      ) {
        const object = await mac.write(join(folder, "ours"), ir, { triple: `${mac.name}-apple-${system}` });
        const headers = await execute(["llvm-objdump-22", "--macho", "-p", object]);
        assert.equal(/platform (\w+)[^]*minos (.*)/.exec(headers).slice(1).join(" "), expected);
        assert.deepEqual(headers.match(/(?<=string #\d ).*/g), ["-lz", "-framework", "Cocoa"]);
      }
      assert.match(unwrap(compile("", { triple: mac.triple })), /^\t.build_version\tmacos, 13, 0, 0\n/);
    }),
);

Deno.test("an Intel Mac has no thread pointer", () => {
  const ir = "define ptr @f() { %p = call ptr @llvm.thread.pointer()  ret ptr %p }";
  assert.match(outcome(ir, { triple: MACS[0].triple }), /llvm.thread.pointer/);
});

Deno.test("what a Mach-O object cannot hold is refused by name", () => {
  const sections = Array.from({ length: 256 }, (_, i) => `@v${i} = global i8 1, section "__DATA,__s${i}"`);
  for (const { triple } of MACS) {
    for (
      const [ir, message] of [
        ['@a = global i8 1, section "__DATA,__bss"', /anything but zeros/],
        ['@a = global i8 1, section "__DATA,__a,regular,sticky"', /has no "sticky"/],
        ["@a = global i32 ptrtoint (ptr @a to i32)", /no addresses of 32 bits/],
        [
          "@b = external global i8\n@a = global i64 sub (i64 ptrtoint (ptr @a to i64), i64 ptrtoint (ptr @b to i64))",
          /subtracts only a symbol that the object defines/,
        ],
        [sections.join("\n"), /limit is 255/],
      ]
    ) assert.match(outcome(ir, { triple, fileType: "obj" }), message);
  }
});
