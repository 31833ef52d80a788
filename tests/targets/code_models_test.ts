import { compile, CompileCache, jit, unwrap } from "../../mod.ts";
import { assert, join } from "../deps.ts";
import { execute, inFolder, machineFor, objectTest, toolTest } from "../support/toolchain.ts";

const GIB = 2 ** 30;

/**
 * Reaches each kind of symbol, pooled constants and a jump table. `after` lies beyond the array, wherever that is put,
 * and both are larger than the medium model's threshold.
 */
function program(bytes, mark = "") {
  return `@format = private constant [22 x i8] c"%ld %ld %g %ld %d %d\\0A\\00"
    @big = dso_local global [${bytes} x i8] zeroinitializer ${mark}
    @after = internal global [9000 x i64] zeroinitializer ${mark}
    @inside = internal alias i64, ptr getelementptr (i64, ptr @after, i64 5)
    @small = internal global i64 7
    @open = global [2 x i64] [i64 100, i64 200]
    @pointers = internal constant [2 x ptr] [ptr @after, ptr @twice]
    @own = internal thread_local global i32 3
    @missing = extern_weak global i32
    declare i32 @printf(ptr, ...)
    define internal i64 @twice(i64 %x) noinline { %y = shl i64 %x, 1  ret i64 %y }
    define internal i64 @pick(i64 %x) noinline {
      switch i64 %x, label %other [${[0, 1, 2, 3, 4].map((n) => `i64 ${n}, label %c${n}`).join(" ")}]
      ${[0, 1, 2, 3, 4].map((n) => `c${n}: %r${n} = tail call i64 @twice(i64 ${n * n})  ret i64 %r${n}`).join("\n")}
      other: ret i64 -1
    }
    define i32 @main(i32 %count) {
      %one = sext i32 %count to i64
      store volatile i8 5, ptr getelementptr (i8, ptr @big, i64 ${bytes - 1})
      store volatile i64 11, ptr @inside
      %end = getelementptr i8, ptr @big, i64 ${bytes - 2}
      %last = getelementptr i8, ptr %end, i64 %one
      %byte = load volatile i8, ptr %last
      %a = zext i8 %byte to i64
      %table = load volatile ptr, ptr @pointers
      %fifth = getelementptr i64, ptr %table, i64 5
      %b = load volatile i64, ptr %fifth
      %c = load volatile i64, ptr @small
      %d = load volatile i64, ptr getelementptr (i64, ptr @open, i64 1)
      %ab = add i64 %a, %b
      %cd = add i64 %c, %d
      %real = sitofp i64 %cd to double
      %scaled = fmul double %real, 1.1
      %rest = frem double %scaled, 100.0
      %three = add i64 %one, 2
      %picked = call i64 @pick(i64 %three)
      %mine = load volatile i32, ptr @own
      %isNull = icmp eq ptr @missing, null
      %null = zext i1 %isNull to i32
      call i32 (ptr, ...) @printf(ptr @format, i64 %ab, i64 %cd, double %rest, i64 %picked, i32 %mine, i32 %null)
      ret i32 0
    }`;
}

const PRINTED = "16 207 27.7 18 3 1\n";

/** Each with enough data that the small model would not link. */
const MODELS = {
  x86_64: { medium: 3 * GIB, large: 3 * GIB, kernel: 100 },
  aarch64: { large: 4.25 * GIB, tiny: 100 },
  riscv64: { large: 3 * GIB, medium: 100 },
};

/** Taken together, these meet each way of writing a file on each path, with both relocation models. */
const WAYS = [["asm", 2, "pic"], ["obj", 2, "static"], ["obj", 0, "pic"], ["asm", 0, "static"]];

objectTest("each code model reaches all that it promises to", async (machine) => {
  for (const [codeModel, bytes] of Object.entries(MODELS[machine.name])) {
    for (const [fileType, optLevel, relocationModel] of WAYS) {
      const options = { codeModel, fileType, optLevel, relocationModel };
      const link = relocationModel === "pic" ? [] : ["-no-pie"];
      assert.equal(await machine.run(program(bytes), { options, link }), PRINTED, JSON.stringify(options));
    }
  }
});

const x86 = machineFor("x86_64");

toolTest("on x86-64, a variable or the module can ask for room by itself", x86.programs, async () => {
  const flagged = `${program(3 * GIB)}\n!llvm.module.flags = !{!0}\n!0 = !{i32 1, !"Code Model", i32 3}`;
  for (const ir of [flagged, program(3 * GIB, ', code_model "large"'), program(3 * GIB, ', section ".lbss.own"')]) {
    assert.equal(await x86.machine.run(ir, { options: { fileType: "obj" } }), PRINTED);
  }
  await assert.rejects(x86.machine.run(flagged, { options: { codeModel: "small" } }), /relocation truncated/);
});

toolTest(
  "on x86-64, large code calls and unwinds as small code does",
  [...x86.programs, "clang-22"],
  () =>
    inFolder(async (folder) => {
      const source = join(folder, "throws.cc");
      Deno.writeTextFileSync(
        source,
        `[[gnu::noinline]] void fail(int n) { throw n; }
      int main() { try { fail(4); } catch (int n) { __builtin_printf("%d", n); } }`,
      );
      const ir = await execute(["clang-22", "-O1", "-mcmodel=large", "-S", "-emit-llvm", source, "-o", "-"]);
      assert.equal(await x86.machine.run(ir, { options: { fileType: "obj" }, link: ["-lstdc++"] }), "4");
    }),
);

Deno.test("the threshold decides which variables are large, also for a function in the cache", () => {
  const ir = (bytes) => `@g = internal global [${bytes} x i8] zeroinitializer  define ptr @f() { ret ptr @g }`;
  const options = { codeModel: "medium", largeDataThreshold: 16, cache: new CompileCache() };
  const [small, large] = [16, 17].map((bytes) => unwrap(compile(ir(bytes), options)));
  assert.doesNotMatch(small, /movabs|\.lbss/);
  assert.match(large, /movabs.*\.lbss,"awl"/s);
});

Deno.test("a kernel's stack guard lies in gs", () => {
  assert.match(unwrap(compile("define void @f() sspreq { ret void }", { codeModel: "kernel" })), /%gs:40/);
});

Deno.test("a code model that the target lacks is refused", () => {
  for (const [triple, codeModel] of [["aarch64", "medium"], ["arm64-apple-macosx", "large"], ["s390x", "large"]]) {
    assert.match(compile("", { triple, codeModel }).left.message, new RegExp(`code model "${codeModel}"`));
  }
});

Deno.test({
  name: "the JIT keeps a module's image together, whatever its code model",
  ignore: Deno.build.os !== "linux",
  fn() {
    using loaded = unwrap(jit(`@g = internal global i32 42, code_model "large"
      define i32 @main() { %v = load volatile i32, ptr @g  ret i32 %v }
      !llvm.module.flags = !{!0}
      !0 = !{i32 1, !"Code Model", i32 4}`));
    assert.equal(loaded.run(), 42);
  },
});

const arm = machineFor("arm");

toolTest(
  "on ARM, ropi code runs at another address, and rwpi code with other variables",
  [...arm.programs, "clang-22"],
  () =>
    inFolder(async (folder) => {
      const ir = `@constants = constant [2 x i32] [i32 1, i32 20], section "moved"
      @variables = global [2 x i32] [i32 3, i32 400]
      define i32 @sum() section "moved" {
        %a = load volatile i32, ptr getelementptr (i32, ptr @constants, i32 1)
        %b = load volatile i32, ptr getelementptr (i32, ptr @variables, i32 1)
        %c = add i32 %a, %b
        ret i32 %c
      }`;
      // The copy of the code has another constant. The second base is one word lower, so it leads to the first variable.
      const c = `#include <string.h>
      #include <sys/mman.h>
      extern char __start_moved[], __stop_moved[], constants[], base[], sum[];
      static int call(void *code, char *base) {
        register char *r9 asm("r9") = base;
        register int r0 asm("r0");
        asm volatile("blx %2" : "=&r"(r0) : "r"(r9), "r"(code) : "r1", "r2", "r3", "ip", "lr", "cc", "memory");
        return r0;
      }
      int main(void) {
        char *copy = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        memcpy(copy, __start_moved, __stop_moved - __start_moved);
        ((int *)(copy + (constants - __start_moved)))[1] = 50;
        __builtin_printf("%d", call(copy + (sum - __start_moved), base - 4));
      }`;
      const [main, script, linked] = ["main.c", "script", "program"].map((name) => join(folder, name));
      Deno.writeTextFileSync(main, c);
      // The static base is the start of the segment that holds the variables.
      Deno.writeTextFileSync(script, "base = ADDR(.data);");
      const ways = [["ropi", "450", "asm"], ["rwpi", "23", "obj"], ["ropi-rwpi", "53", "asm"], [
        "ropi-rwpi",
        "53",
        "obj",
      ]];
      for (const [relocationModel, printed, fileType] of ways) {
        const ours = await arm.machine.write(join(folder, "ours"), ir, { relocationModel, fileType });
        await execute([
          "clang-22",
          "--target=arm-linux-gnueabihf",
          "-fuse-ld=lld",
          "-no-pie",
          ours,
          main,
          script,
          "-o",
          linked,
        ]);
        assert.equal(await execute([...arm.runner, linked]), printed, relocationModel);
      }
    }),
);
