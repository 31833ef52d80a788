/** Exceptions pass through frames that compact encodings describe, and through those that need DWARF. */

import { assert, join } from "../deps.ts";
import { macTest } from "../support/mac.ts";
import { execute, inFolder } from "../support/toolchain.ts";

const range = (count) => Array.from({ length: count }, (_, i) => i);

/** Keeps so many integers and floats across `call`, and ends with their sum. */
function keeping(integers, floats, start, call, end) {
  return [
    ...range(integers).map((i) => `%i${i} = call i64 @integer(i64 ${start + i})`),
    ...range(floats).map((i) => `%f${i} = call double @float(i64 ${start + 50 + i})`),
    call,
    ...range(integers).map((i) => `call void @note(i64 %i${i})`),
    ...range(floats).map((i) => `%n${i} = fptosi double %f${i} to i64  call void @note(i64 %n${i})`),
    end,
  ].join("\n");
}

const SHAPES = [
  ...[0, 1, 2, 3, 4, 5, 7, 11].map((integers) => ({ integers, floats: integers % 4 * 2 + integers % 2 })),
  { integers: 3, floats: 1, before: "%big = alloca [9000 x i8], align 256  call void @use(ptr %big)" },
  { integers: 3, floats: 1, before: "%sized = alloca i8, i64 %n  call void @use(ptr %sized)" },
  { integers: 3, floats: 1, before: "%early = icmp eq i64 %n, 0  br i1 %early, label %out, label %on\non:" },
  { integers: 2, floats: 2, after: "prefix i64 1" },
  { integers: 9, floats: 0, convention: "preserve_mostcc" },
  { integers: 2, floats: 0, before: 'call void asm sideeffect "_inside${:uid}: nop", ""()' },
  {
    integers: 0,
    floats: 0,
    before: `%room = alloca [3000 x i8]  %early = icmp eq i64 %n, 0  br i1 %early, label %out, label %on
      on: call void @use(ptr %room)  call void @cleans()  unreachable
      never:`,
  },
];

const MODULE = `
  @_ZTIi = external constant ptr
  @format = private constant [5 x i8] c"%ld \\00"
  declare i32 @printf(ptr, ...)
  declare ptr @__cxa_allocate_exception(i64)
  declare void @__cxa_throw(ptr, ptr, ptr)
  declare i32 @__gxx_personality_v0(...)
  declare i32 @__gcc_personality_v0(...)
  define i64 @integer(i64 %n) noinline { ret i64 %n }
  define double @float(i64 %n) noinline { %x = sitofp i64 %n to double  ret double %x }
  define void @use(ptr %p) noinline { ret void }
  define void @note(i64 %n) noinline { call i32 (ptr, ...) @printf(ptr @format, i64 %n)  ret void }
  define void @throw() noinline {
    %exception = call ptr @__cxa_allocate_exception(i64 4)
    call void @__cxa_throw(ptr %exception, ptr @_ZTIi, ptr null)
    unreachable
  }
  define void @cleans() noinline prefix i64 1 personality ptr @__gcc_personality_v0 {
    invoke void @throw() to label %out unwind label %pad
  pad:
    %exception = landingpad {ptr, i32} cleanup
    call void @note(i64 -1)
    resume {ptr, i32} %exception
  out:
    ret void
  }
  ${
  SHAPES.map(({ integers, floats, before = "", after = "", convention = "" }, i) => `
    define ${convention} void @passes${i}(i64 %n) noinline ${after} {
      ${before}
      ${keeping(integers, floats, 1000, "call void @cleans()", "br label %out")}
    out:
      ret void
    }
    define void @catches${i}() noinline personality ptr @__gxx_personality_v0 {
      ${
    keeping(
      10,
      8,
      0,
      `invoke ${convention} void @passes${i}(i64 99) to label %out unwind label %pad
       pad: landingpad {ptr, i32} catch ptr @_ZTIi`,
      "br label %out",
    )
  }
    out:
      ret void
    }`).join("")
}
  define i32 @main() { ${SHAPES.map((_, i) => `call void @catches${i}()`).join("\n")}  ret i32 0 }`;

/** From LLVM's assembler, ld64.lld does not unwind a function with a symbol inside, or always one with prefix data. */
const FOR_LLVM = MODULE.replace("_inside", "Linside").replaceAll("prefix i64 1", "");

const EXPECTED = `-1 ${[...range(10), ...range(8).map((i) => 50 + i)].join(" ")} `.repeat(SHAPES.length);

macTest("an exception restores the registers of each kind of frame", async (mac) => {
  for (const options of [{ optLevel: 2 }, { optLevel: 0 }, { framePointer: "all" }, { fileType: "asm" }]) {
    const ir = options.fileType ? FOR_LLVM : MODULE;
    assert.equal(await mac.run(ir, { options }), EXPECTED, JSON.stringify(options));
  }
});

macTest("the loader unwinds llc's frames too", (mac) =>
  inFolder(async (folder) => {
    const [source, object] = ["in.ll", "in.o"].map((file) => join(folder, file));
    await Deno.writeTextFile(source, FOR_LLVM.replaceAll("preserve_mostcc", ""));
    for (const frames of ["all", "none"]) {
      await execute([
        "llc-22",
        `-mtriple=${mac.triple}`,
        `-frame-pointer=${frames}`,
        "-filetype=obj",
        source,
        "-o",
        object,
      ]);
      assert.equal(await mac.load(await mac.link(join(folder, "program"), [object])), EXPECTED);
    }
  }), ["llc-22"]);

macTest("only the frames that no compact encoding describes go to DWARF", (mac) =>
  inFolder(async (folder) => {
    const object = await mac.write(join(folder, "ours"), MODULE, { framePointer: "all" });
    const listing = await execute(["llvm-objdump-22", "--unwind-info", object]);
    const dwarf = mac.name === "aarch64" ? "0x03000000" : "0x04000000";
    const entries = [...listing.matchAll(/start: .* (\w+)\n.*\n *compact encoding: +(\w+)/g)];
    assert.equal(entries.length, 2 * SHAPES.length + 7);
    const names = entries.filter(([, , encoding]) => encoding === dwarf).map(([, name]) => name);
    // Another personality, an exit before the prologue, and registers that the frame saves but no encoding lists.
    assert.deepEqual(names, ["_cleans", "_passes10", ...mac.name === "aarch64" ? ["_passes12"] : []]);
  }));
