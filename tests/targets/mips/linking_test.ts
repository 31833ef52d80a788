/** What depends on the GOT, on paired relocations and on the ABI's records, with each assembler and each linker. */

import { assert, join } from "../../deps.ts";
import { execute, inFolder, machineFor, testOn } from "../../support/toolchain.ts";

const mipsTest = testOn("mipsel");
const { runner } = machineFor("mipsel");

/** `@far` is over 64 KiB long, so that the high parts of its elements differ. */
const MODULE = String.raw`
  @far = internal global [40000 x i32] zeroinitializer
  @kept = private global [40000 x i32] zeroinitializer
  @shown = hidden global [40000 x i32] zeroinitializer
  @own = internal thread_local global i32 5
  @theirs = external thread_local global i32
  ; lld gives a wrong offset for such a variable if a library exports it.
  @early = internal thread_local(initialexec) global i32 7
  @_ZTIi = external constant ptr
  declare void @raise_if(i32)
  declare i32 @__gxx_personality_v0(...)
  declare ptr @__cxa_begin_catch(ptr)
  declare void @__cxa_end_catch()

  define internal i32 @twice(i32 %x) noinline {
    %y = shl i32 %x, 1
    ret i32 %y
  }
  define i32 @symbols(i32 %x) {
    ${
  ["far", "kept", "shown"].flatMap((name) =>
    [0, 8191, 8192, 39999].map((at) => `store volatile i32 ${at + 1}, ptr getelementptr (i32, ptr @${name}, i32 ${at})`)
  ).join("\n")
}
    ${
  ["far", "kept", "shown"].map((name) =>
    `%${name}.at = getelementptr i32, ptr @${name}, i32 %x\n%${name} = load volatile i32, ptr %${name}.at`
  ).join("\n")
}
    %two = add i32 %far, %kept
    %three = add i32 %two, %shown
    %doubled = tail call i32 @twice(i32 %three)
    ret i32 %doubled
  }
  define i32 @threads() {
    %a = load volatile i32, ptr @own
    %b = load volatile i32, ptr @theirs
    %c = load volatile i32, ptr @early
    %ab = mul i32 %a, %b
    %abc = add i32 %ab, %c
    ret i32 %abc
  }
  ; The handler needs the GOT, and the double that the thrower's frame has saved.
  define double @catching(i32 %x, double %scale) personality ptr @__gxx_personality_v0 {
    switch i32 %x, label %try [i32 2, label %two  i32 3, label %three  i32 4, label %four  i32 5, label %five]
  try:
    invoke void @thrower(i32 %x, double 9.0) to label %two unwind label %pad
  pad:
    %caught = landingpad {ptr, i32} catch ptr @_ZTIi
    %exception = extractvalue {ptr, i32} %caught, 0
    call ptr @__cxa_begin_catch(ptr %exception)
    call void @__cxa_end_catch()
    %scaled = fmul double %scale, 1.1
    ret double %scaled
  two:
    ret double 2.5
  three:
    call void @raise_if(i32 0)
    ret double 3.5
  four:
    %sum = fadd double %scale, 4.0
    ret double %sum
  five:
    ret double %scale
  }
  define internal void @thrower(i32 %x, double %y) noinline {
    %room = alloca [70000 x i8]
    call void @raise_if(i32 %x)
    store volatile double %y, ptr %room
    call void @raise_if(i32 0)
    ret void
  }`;

const MAIN = String.raw`
  #include <cstdio>
  extern "C" {
    __thread int theirs = 6;
    int symbols(int), threads();
    double catching(int, double);
    void raise_if(int x) { if (x) throw x; }
  }
  int main() {
    printf("%d %d %d %d", symbols(8191), symbols(8192), symbols(39999), threads());
    for (int x = 0; x < 6; x++) printf(" %g", catching(x, 10));
  }`;

const EXPECTED = "49152 49158 240000 37 2.5 11 2.5 3.5 14 10";

mipsTest(
  "symbols, thread-locals and exceptions work with each assembler and each linker",
  (machine) =>
    inFolder(async (folder) => {
      const [source, main, assembled, library, program] = ["main.cc", "main.o", "clang.o", "ours.so", "program"]
        .map((name) => join(folder, name));
      const cxx = (...args) => execute(["mipsel-linux-gnu-g++", "-Wl,--fatal-warnings", ...args]);
      const lld = (...args) => execute(["ld.lld-22", "--fatal-warnings", "--eh-frame-hdr", "-shared", ...args]);
      await Deno.writeTextFile(source, MAIN);
      await cxx("-c", source, "-o", main);
      const write = (options) => machine.write(join(folder, "ours"), MODULE, { features: ["+nooddspreg"], ...options });
      async function check(...inputs) {
        await cxx(main, ...inputs, "-o", program);
        assert.equal(await execute([...runner, program]), EXPECTED, inputs.join(" "));
      }

      await cxx("-shared", await write({}), "-o", library);
      await check(library);
      await execute([
        "llvm-mc-22",
        "-triple=mipsel-linux-gnu",
        "-position-independent",
        "-filetype=obj",
        await write({}),
        "-o",
        assembled,
      ]);
      await lld(assembled, "-o", library);
      await check(library);
      await lld(await write({ fileType: "obj" }), "-o", library);
      await check(library);
      await check(await write({ fileType: "obj", optLevel: 0, features: [] }));
      await check("-no-pie", await write({ relocationModel: "static", optLevel: 0 }));
      await check("-no-pie", await write({ relocationModel: "static", fileType: "obj" }));
    }),
  ["mipsel-linux-gnu-g++", "llvm-mc-22", "ld.lld-22"],
);

mipsTest("an object states the same ABI as its assembly does", (machine) =>
  inFolder(async (folder) => {
    const ir = "define float @f(float %x) { %y = fadd float %x, %x  ret float %y }";
    const abiOf = async (object) =>
      (await execute(["mipsel-linux-gnu-readelf", "-hA", object])).match(
        /^ *(Flags|ISA|GPR|CPR1|FP ABI|FLAGS 1)\b.*/gm,
      );
    for (
      const options of [{}, { features: ["+fpxx", "+nooddspreg", "+nan2008"] }, { relocationModel: "static" }, {
        features: ["+soft-float", "+noabicalls"],
        relocationModel: "static",
      }]
    ) {
      const [stem, theirs] = ["ours", "theirs.o"].map((name) => join(folder, name));
      await execute(["mipsel-linux-gnu-as", "-mips32r2", await machine.write(stem, ir, options), "-o", theirs]);
      const ours = await machine.write(stem, ir, { ...options, fileType: "obj" });
      assert.deepEqual(await abiOf(ours), await abiOf(theirs));
    }
  }));
