import { assert, join } from "../../deps.ts";
import { MAC_TOOLS } from "../../support/mac.ts";
import { moduleFlags, outcome } from "../../support/outcome.ts";
import { everyMachineTest, execute, inFolder, objectTest, toolTest } from "../../support/toolchain.ts";

everyMachineTest("a section's name takes nothing away from its variables", async (machine) => {
  const ir = `@own = dso_local thread_local global i32 5, section ".tdata.mine"
    @other = constant i32 6, section "mixed"
    @shared = global i32 7, section "mixed"
    @code = global i32 8, section ".text.x"
    @fixed = global i32 9, section ".rodata.x"
    @beside = global i32 10, section "with_code"
    define i32 @f() section "with_code" { ret i32 11 }`;
  const c = `extern __thread int own; extern int shared, code, fixed, beside, f();
    int main() { fixed++, beside++; printf("%d %d %d %d %d %d", own, shared, code, fixed, beside, f()); }`;
  for (const fileType of machine.fileTypes) {
    assert.equal(await machine.run(ir, { c, options: { fileType } }), "5 7 8 10 11 11");
  }
});

objectTest("a variable stays thread-local in a section that is named like data", async (machine) => {
  const ir = `@v = dso_local thread_local(localexec) global i32 5, section ".data.mine"
    define i32 @main() { %v = load i32, ptr @v  %r = sub i32 %v, 5  ret i32 %r }`;
  for (const fileType of machine.fileTypes) assert.equal(await machine.run(ir, { options: { fileType } }), "");
});

Deno.test("a variable that its section cannot hold is refused", () => {
  assert.match(outcome(`@v = global i32 1, section ".bss.x"`), /^1: .*only zeros/);
  assert.match(outcome(`@v = global i32 1, section ".tdata.x"`), /^1: .*thread-local/);
  assert.match(outcome(`@v = global i32 1, section "s"\n@t = thread_local global i32 1, section "s"`), /^2: .*beside/);
  assert.match(outcome(`$v = comdat largest\n@v = global i32 1, comdat`), /^2: .*largest/);
});

objectTest("an associated variable goes with its leader, when the linker collects garbage", async (machine) => {
  const ir = `@kept = global i32 1
    @lost = global i32 2
    @a = internal global i32 30, section "meta", !associated !0
    @b = internal global i32 40, section "meta", !associated !1
    !0 = !{ptr @kept}
    !1 = !{ptr @lost}`;
  const c = `extern int kept, __start_meta[], __stop_meta[];
    int main() { printf("%d %d %d", kept, (int)(__stop_meta - __start_meta), *__start_meta); }`;
  for (const fileType of machine.fileTypes) {
    const options = { fileType, dataSections: true };
    assert.equal(await machine.run(ir, { c, options, link: ["-Wl,--gc-sections,-z,start-stop-gc"] }), "1 1 30");
  }
});

const FOR_TOOLS =
  `@llvm.embedded.object = private constant [3 x i8] c"abc", section ".llvm.offloading", align 8, !exclude !{}
  @llvm.embedded.module = private constant [2 x i8] c"de", section ".llvmbc", align 1
  @coverage = private constant i32 5, section "__llvm_covmap"
  @dropped = private constant i32 6, section "llvm.metadata"
  !llvm.dependent-libraries = !{!0}
  !llvm.linker.options = !{!1}
  !llvm.commandline = !{!0}
  !0 = !{!"m\\22\\0A"}
  !1 = !{!"key", !"value"}`;

objectTest("the sections that other tools read are llc's", (machine) =>
  inFolder(async (folder) => {
    const describe = async (object) => {
      const text = await execute(["llvm-readobj-22", "--sections", "--section-data", object]);
      return text.split("Section {").filter((each) => /Name: \S*(llvm|deplibs|linker|GCC)/.test(each))
        .map((each) => each.replace(/(Index|Offset): \w+|(?<=Name: \S+) \(\d+\)|\s+/g, "").replace(/]$/, "")).sort();
    };
    const [input, theirs, assembled] = ["in.ll", "llc.o", "assembled.o"].map((name) => join(folder, name));
    await Deno.writeTextFile(input, FOR_TOOLS);
    await execute(["llc-22", `-mtriple=${machine.triple}`, "-filetype=obj", input, "-o", theirs]);
    const expected = await describe(theirs);
    assert.equal(expected.length, 6);
    assert.deepEqual(
      await describe(await machine.write(join(folder, "ours"), FOR_TOOLS, { fileType: "obj" })),
      expected,
    );
    const assembly = await machine.write(join(folder, "ours"), FOR_TOOLS);
    for (const assembler of [[`${machine.triple}-gcc`], ["clang-22", `--target=${machine.triple}`]]) {
      await execute([...assembler, "-c", assembly, "-o", assembled]);
      assert.deepEqual(await describe(assembled), expected);
    }
  }), ["llc-22", "clang-22", "llvm-readobj-22"]);

toolTest("Mach-O gets linker options, Objective-C's image information and Apple's names", MAC_TOOLS, () => {
  const ir = `declare void @use(ptr)
    define i32 @main() ssp { %a = alloca [16 x i32]  call void @use(ptr %a)  ret i32 0 }
    define double @g(double %x) { %r = call double @llvm.exp10.f64(double %x)  ret double %r }
    !llvm.linker.options = !{!0}
    !0 = !{!"-lz"}` + moduleFlags({
    "Objective-C Image Info Section": "__DATA,__objc_imageinfo,regular,no_dead_strip",
    "Objective-C Class Properties": 64,
    "Swift Major Version": 5,
  });
  return inFolder(async (folder) => {
    const [source, object] = [join(folder, "a.s"), join(folder, "a.o")];
    await Deno.writeTextFile(source, outcome(ir, { triple: "arm64-apple-macosx13" }));
    await execute(["clang-22", "--target=arm64-apple-macosx13", "-c", source, "-o", object]);
    assert.match(await execute(["llvm-nm-22", "-u", object]), /___exp10\n___stack_chk_fail\n/);
    assert.match(await execute(["llvm-objdump-22", "--macho", "-p", object]), /LC_LINKER_OPTION.*-lz/s);
    assert.match(await execute(["llvm-objdump-22", "-s", object]), /__objc_imageinfo:\s+\w+ 00000000 40000005/);
  });
});
