/** What depends on the TOC, on the two entry points and on the frame's layout, with each assembler and each linker. */

import { assert, join } from "../../deps.ts";
import { execute, inFolder, machineFor, testOn } from "../../support/toolchain.ts";

/** Each way to define a function that needs the TOC. */
const KINDS = { a: "internal", b: "private", c: "hidden", d: "dso_local", e: "", f: "weak" };
const CALLEES = [...Object.keys(KINDS), "aliased", "chosen"];

const MODULE = String.raw`
  @far = internal global [40000 x i32] zeroinitializer
  @own = internal thread_local global i32 5
  @theirs = external thread_local global i32
  @early = thread_local(initialexec) global i32 7
  @_ZTIi = external constant ptr
  declare void @raise_if(i32)
  declare i32 @__gxx_personality_v0(...)
  declare ptr @__cxa_begin_catch(ptr)
  declare void @__cxa_end_catch()

  ${
  Object.entries(KINDS).map(([name, kind]) =>
    `define ${kind} i32 @${name}() noinline {
    %old = load volatile i32, ptr getelementptr (i32, ptr @far, i32 39999)
    %new = add i32 %old, 1
    store volatile i32 %new, ptr getelementptr (i32, ptr @far, i32 39999)
    ret i32 %new
  }`
  ).join("\n")
}
  @aliased = hidden alias i32 (), ptr @a
  @chosen = internal ifunc i32 (), ptr @choose
  define internal ptr @choose() { ret ptr @b }

  ; r12 is what a global entry point would wrongly trust.
  define signext i32 @entries(ptr %other) {
    %pointer = alloca ptr
    ${
  CALLEES.map((name) =>
    `call void asm sideeffect "li 12, 0", "~{r12}"()
      call i32 @${name}()
      store volatile ptr @${name}, ptr %pointer
      %${name} = load volatile ptr, ptr %pointer
      call i32 %${name}()
      call void %other(i32 0)`
  ).join("\n")
}
    %last = tail call signext i32 @d()
    ret i32 %last
  }
  define signext i32 @threads() sspreq {
    %a = load volatile i32, ptr @own
    %b = load volatile i32, ptr @theirs
    %c = load volatile i32, ptr @early
    %ab = mul i32 %a, %b
    %abc = add i32 %ab, %c
    ret i32 %abc
  }

  ; The exchange fails, as it must here: qemu 7.2 lets no stqcx. succeed.
  define void @count(ptr %p) {
    %old = load atomic i128, ptr %p seq_cst, align 16
    %more = add i128 %old, u0x1ffffffffffffffff
    store atomic i128 %more, ptr %p seq_cst, align 16
    %pair = cmpxchg ptr %p, i128 u0x10000000000000002, i128 0 seq_cst seq_cst, align 16
    %found = extractvalue {i128, i1} %pair, 0
    %sum = add i128 %found, u0x300000000000000005
    store i128 %sum, ptr %p
    ret void
  }

  ; Overwrites some of each kind of register that a callee keeps, in a frame that takes several steps to make.
  define void @thrower(i32 %x) noinline {
    %big = alloca [70000 x i8]
    call void asm sideeffect "li 0, 0; mtcr 0; li 20, 0; xxlxor 20, 20, 20; vspltisb 20, 0; stb 0, 0($0)",
      "b,~{r0},~{cr0},~{cr1},~{cr2},~{cr3},~{cr4},~{r20},~{f20},~{v20},~{memory}"(ptr %big)
    call void @raise_if(i32 %x)
    ret void
  }
  define i64 @catching(i32 %x) personality ptr @__gxx_personality_v0 {
    call void asm sideeffect "li 0, -1; mtcrf 56, 0; li 20, 7; mtvsrd 20, 20; mtvsrd 52, 20",
      "~{r0},~{cr2},~{cr3},~{cr4},~{r20},~{f20},~{v20}"()
    invoke void @thrower(i32 %x) to label %done unwind label %pad
  pad:
    %caught = landingpad {ptr, i32} catch ptr @_ZTIi
    %exception = extractvalue {ptr, i32} %caught, 0
    call ptr @__cxa_begin_catch(ptr %exception)
    call void @__cxa_end_catch()
    br label %done
  done:
    %kept = call i64 asm sideeffect
      "mfcr $0; rlwinm $0, $0, 20, 20, 31; add $0, $0, 20; mfvsrd 0, 20; add $0, $0, 0; mfvsrd 0, 52; add $0, $0, 0", "=r,~{r0}"()
    ret i64 %kept
  }

  ; Frames that are realigned and of varying size still link to their callers'.
  define ptr @chained(i64 %bytes) noinline {
    %aligned = alloca i8, align 256
    %space = alloca i8, i64 %bytes
    call void @llvm.memset.p0.i64(ptr %space, i8 -1, i64 %bytes, i1 true)
    store volatile i8 0, ptr %aligned
    %address = call ptr @grandparent()
    ret ptr %address
  }
  define internal ptr @grandparent() noinline {
    %address = call ptr @llvm.returnaddress(i32 2)
    ret ptr %address
  }`;

const MAIN = `
  #include <cstdio>
  extern "C" {
    __thread int theirs = 3;
    void raise_if(int x) { if (x) throw x; }
    int entries(void (*)(int)), threads();
    long catching(int);
    void *chained(long), *count(void *);
  }
  __attribute__((noinline)) bool isChained() { return chained(10000) == __builtin_return_address(0); }
  int main() {
    alignas(16) long words[] = {2, 0};
    count(words);
    std::printf("%ld %ld ", words[0], words[1]);
    std::printf("%d %d %ld %ld %d", entries(raise_if), threads(), catching(0), catching(1), isChained());
  }`;

testOn("ppc64le")(
  "a library and a program work with each assembler and each linker",
  (machine) =>
    inFolder(async (folder) => {
      const [main, ours, library, program] = ["main", "ours", "ours.so", "program"].map((name) => join(folder, name));
      const cxx = `${machine.toolchain}-g++`;
      await Deno.writeTextFile(`${main}.cc`, MAIN);
      await execute([cxx, "-O1", "-c", `${main}.cc`, "-o", `${main}.o`]);
      await Deno.symlink((await execute(["which", "ld.lld-22"])).trim(), join(folder, "ld.lld"));
      const lld = ["-fuse-ld=lld", `-B${folder}`];

      async function check(object: string, linker: string[], isShared: boolean) {
        if (isShared) await execute([cxx, ...linker, "-shared", object, "-o", library]);
        await execute([cxx, ...linker, `${main}.o`, ...isShared ? [library] : [object, "-no-pie"], "-o", program]);
        const output = await execute([...machineFor("ppc64le").runner, program]);
        assert.equal(output, `6 50 ${2 * CALLEES.length + 1} 22 4116 4116 1`, `${object} ${linker}`);
      }

      const text = await machine.write(ours, MODULE);
      await check(text, [], true);
      await execute(["llvm-mc-22", `-triple=${machine.triple}`, "-filetype=obj", text, "-o", `${ours}.mc.o`]);
      await check(`${ours}.mc.o`, lld, true);
      await check(await machine.write(ours, MODULE, { fileType: "obj" }), [], true);
      await check(
        await machine.write(ours, MODULE, { fileType: "obj", relocationModel: "static", optLevel: 0 }),
        lld,
        false,
      );
    }),
  ["llvm-mc-22", "ld.lld-22", "powerpc64le-linux-gnu-g++"],
);
