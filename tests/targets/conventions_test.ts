/** What other languages' front ends need of calls, besides where arguments go. */

import { compile, jit, unwrap } from "../../mod.ts";
import { assert, join } from "../deps.ts";
import { assertRefused, checkFromC } from "../passes/lower/build/programs.ts";
import { checkMixed } from "../support/cross_calls.ts";
import {
  everyMachine,
  everyMachineTest,
  execute,
  inFolder,
  objectTest,
  testOn,
  toolTest,
} from "../support/toolchain.ts";

const upTo = (length: number) => Array.from({ length }, (_, i) => i);

/** These refuse the conventions of Haskell and Swift. */
const WITHOUT_OTHER_LANGUAGES = ["i386", "ppc64le", "mipsel", "sparc64"];

// The address of a function in Thumb is odd, so it does not lead to the data.
everyMachine({ except: [...WITHOUT_OTHER_LANGUAGES, "thumb"] })(
  "ghccc functions jump on with their registers, and find data before each other",
  (machine) => {
    const { word } = machine, count = word === "i32" ? 8 : 10;
    const list = (words: string[], floats: string[]) =>
      [...words.map((each) => `${word} ${each}`), ...floats.map((each, i) => `${i % 2 ? "double" : "float"} ${each}`)]
        .join(", ");
    const words = upTo(count).map((i) => `%w${i}`);
    const own = list(words, upTo(4).map((i) => `%x${i}`));
    // As in GHC's tables, the second field is the distance from the function to something else.
    const step = (name: string, next: string, added: number) =>
      `@${name}.factor = internal constant i32 ${added}
     declare ghccc void @${next}(${own})
     define ghccc void @${name}(${own}) nounwind align 8 prefix <{ i32, i32 }> <{ i32 ${added}, i32 trunc (
       i64 sub (i64 ptrtoint (ptr @${name}.factor to i64), i64 ptrtoint (ptr @${name} to i64)) to i32) }> {
       %done = icmp eq ${word} %w0, 0
       br i1 %done, label %stop, label %again
     stop:
       ${words.map((each, i) => `store ${word} ${each}, ptr getelementptr (${word}, ptr @words, i32 ${i})`).join("\n")}
       store float %x2, ptr @single
       store double %x3, ptr @double
       call void @finish()
       unreachable
     again:
       %n = sub ${word} %w0, 1
       %added = load i32, ptr getelementptr (i32, ptr @${next}, i32 -2)
       %distance = load i32, ptr getelementptr (i32, ptr @${next}, i32 -1)
       %address = getelementptr i8, ptr @${next}, i32 %distance
       %factor = load i32, ptr %address
       %product = mul i32 %added, %factor
       %sum = add ${word} %w1, ${word === "i32" ? "%product" : "%wide"}
       tail call ghccc void @${next}(${list(["%n", ...words.slice(2), "%sum"], ["%x2", "%x3", "%x0", "%x1"])})
       ret void
     }
     declare void @finish()
     @words = external global ${word}
     @single = external global float
     @double = external global double`.replace("%sum =", "%wide = zext i32 %product to i64\n%sum =")
        .replace(
          word === "i32" ? /trunc \(\s*i64 (.*) to i32\)/ : /^$/,
          (_, difference) => difference.replaceAll("i64", "i32"),
        );
    const steps = 1_000_001;
    const start = `define void @start() {
    call ghccc void @even(${list([`${steps}`, ...upTo(count - 1).map(String)], ["1.0", "2.0", "3.0", "4.0"])})
    ret void
  }`;
    const sums = upTo(count - 1);
    for (let i = 0; i < steps; i++) sums[i % sums.length] += i % 2 ? 4 : 9;
    const values = sums.map((_, i) => sums[(steps + i) % sums.length]);
    const c = `long words[10]; float single; double twice __asm__("double"); void start(void);
    int main() { start(); return 1; }
    void finish(void) { for (int i = 1; i < ${count}; i++) printf("%ld ", words[i]); printf("%g %g", single, twice); exit(0); }`;
    return checkMixed(
      machine,
      [`${step("even", "odd", 2)}\n${start}`, step("odd", "even", 3)],
      c,
      `${values.join(" ")} 1 2`,
    );
  },
  ["llc-22"],
);

Deno.test("a convention that takes the frame pointer from a function that needs it is refused", () => {
  const message = /the calling convention takes %rbp, which the frame needs/;
  assertRefused(
    'declare ghccc void @g()\ndefine void @f() "frame-pointer"="all" {\ncall ghccc void @g()\nret void }',
    message,
    3,
  );
  assertRefused(
    "\ndefine ghccc void @f(i64 %a, ptr %b) { %p = alloca i8, i64 %a\nstore ptr %p, ptr %b\nret void }",
    message,
    2,
  );
});

objectTest("prologue data runs before a function's code", async (machine) => {
  // A jump over a word, which the function then reads.
  const [type, jump, bytes] = {
    x86_64: ["i16", 0x04eb, 2],
    aarch64: ["i32", 0x14000002, 4],
    riscv64: ["i32", 0x0080006f, 4],
  }[machine.name]!;
  const ir = `define i32 @main() prefix i8 9 prologue <{ ${type}, i32 }> <{ ${type} ${jump}, i32 77 }> {
    %after = load i32, ptr getelementptr (i8, ptr @main, i32 ${bytes}), align 1
    %before = load i8, ptr getelementptr (i8, ptr @main, i32 -1)
    %wide = zext i8 %before to i32
    %sum = add i32 %after, %wide
    %error = sub i32 %sum, 86
    ret i32 %error
  }`;
  for (const fileType of machine.fileTypes) await machine.run(ir, { options: { fileType } });
});

everyMachine({ except: WITHOUT_OTHER_LANGUAGES })(
  "a swifterror argument comes back changed, through a function that only hands it on",
  (machine) => {
    const convention = machine.name === "riscv64" ? "ccc" : "swiftcc";
    const parameters = "(i32 %n, ptr swiftself %self, ptr swifterror %error)";
    const callers = `declare ${convention} i32 @check${parameters}
    declare i32 @printf(ptr, ...)
    @format = private constant [7 x i8] c"%d %s \\00"
    define ${convention} i32 @relay${parameters} noinline {
      %r = tail call ${convention} i32 @check${parameters}
      ret i32 %r
    }
    define void @try(i32 %n, ptr %self, ptr %fine) {
      %error = alloca swifterror ptr
      store ptr %fine, ptr %error
      %r = call ${convention} i32 @relay${parameters}
      %message = load ptr, ptr %error
      call i32 (ptr, ...) @printf(ptr @format, i32 %r, ptr %message)
      ret void
    }`;
    const callee = `declare i32 @abs(i32)
    define ${convention} i32 @check${parameters} {
      %size = call i32 @abs(i32 %n) nobuiltin
      %fails = icmp slt i32 %n, 0
      br i1 %fails, label %throw, label %end
    throw:
      store ptr %self, ptr %error
      br label %end
    end:
      ret i32 %size
    }`;
    const c = `void try(int, char *, char *);
    int main(int n) { for (int i = -n; i <= n; i++) try(i, "bad", "good"); return 0; }`;
    return checkMixed(machine, [callers, callee], c, "1 bad 0 good 1 good ");
  },
  ["llc-22"],
);

testOn("x86_64")(
  "no_caller_saved_registers keeps every register, and no_callee_saved_registers need keep none",
  (machine) => {
    const general = ["rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "rbx", "r12", "r13", "r14", "r15"];
    const all = [...general, ...upTo(16).map((i) => `xmm${i}`)];
    const fill = (registers: string[]) => registers.map((name) => `movq $$-1, %rax; movq %rax, %${name}`).join(";");
    const trash = (registers: string[]) =>
      `call void asm sideeffect "${fill(registers)}", "${registers.map((name) => `~{${name}}`)}"()`;
    const keeper = `declare void @wild() "no_callee_saved_registers"
    define void @keeper() "no_caller_saved_registers" {
      %large = alloca [20000 x i8]
      store volatile i8 0, ptr %large
      call void @wild()
      ret void
    }`;
    const wild = `define void @wild() "no_callee_saved_registers" { ${trash(all)}\nret void }`;
    const c = `long seen[30];
    int main() {
      __asm__ volatile("${all.toReversed().map((name, i) => `movq $${29 - i}, %%rax; movq %%rax, %%${name};`).join("")}"
        "call keeper; ${all.map((name, i) => `movq %%${name}, seen+${8 * i}(%%rip)`).join(";")}" ::: "memory", ${
      all.map((name) => `"${name}"`)
    });
      for (int i = 0; i < 30; i++) printf("%ld ", seen[i]);
      return 0;
    }`;
    return checkMixed(machine, [keeper, wild], c, `${upTo(30).join(" ")} `, { fileType: "asm" });
  },
  ["llc-22"],
);

const NESTED = `define i32 @inner(i32 %x, ptr nest %chain, i32 %y) {
    %scale = load i32, ptr %chain
    %product = mul i32 %x, %scale
    %sum = add i32 %product, %y
    ret i32 %sum
  }`;
const TRAMPOLINES = "declare void @llvm.init.trampoline(ptr, ptr, ptr)\ndeclare ptr @llvm.adjust.trampoline(ptr)";

objectTest("a trampoline on the stack calls a nested function with its chain", (machine) => {
  const outer = `${TRAMPOLINES}
    declare i32 @inner(i32, ptr nest, i32)
    declare i32 @apply(ptr)
    define i32 @outer(i32 %scale) {
      %frame = alloca i32
      %code = alloca [32 x i8], align 8
      store i32 %scale, ptr %frame
      call void @llvm.init.trampoline(ptr %code, ptr @inner, ptr %frame)
      %function = call ptr @llvm.adjust.trampoline(ptr %code)
      %r = call i32 @apply(ptr %function)
      ret i32 %r
    }`;
  const c = `int outer(int); int apply(int (*f)(int, int)) { return f(6, 5); }
    int main() { printf("%d %d", outer(7), outer(100)); return 0; }`;
  return checkMixed(machine, [NESTED, outer], c, "47 605");
}, ["llc-22"]);

objectTest(
  "only a module that writes a trampoline asks for an executable stack",
  (machine) =>
    inFolder(async (folder) => {
      const call = "call void @llvm.init.trampoline(ptr %p, ptr @inner, ptr %p)";
      for (const [body, flags] of [["", /GNU-stack .* 00 +0/], [call, /GNU-stack .* 00 +X +0/]] as const) {
        const ir = `${TRAMPOLINES}\n${NESTED}\ndefine void @f(ptr %p) { ${body}\nret void }`;
        const object = await machine.write(join(folder, "note"), ir, { fileType: "obj" });
        assert.match(await execute(["readelf", "-SW", object]), flags);
      }
    }),
  ["readelf"],
);

Deno.test("the JIT refuses a trampoline, as does a module that does not declare the intrinsic", async () => {
  const ir = "define void @f(ptr %p) {\ncall void @llvm.init.trampoline(ptr %p, ptr @f, ptr %p)\nret void }\n";
  assertRefused(ir, /unless the module declares it/, 2);
  const loaded = await jit(ir + TRAMPOLINES);
  assert.match(loaded._tag === "Left" ? loaded.left.message : "loaded", /the stack is not executable/);
});

toolTest(
  "on Mach-O, a function's entry lies within the atom of its prefix data",
  ["llvm-mc-22", "llvm-nm-22"],
  () =>
    inFolder(async (folder) => {
      const [source, object] = ["prefix.s", "prefix.o"].map((file) => join(folder, file));
      await Deno.writeTextFile(
        source,
        unwrap(compile("define void @f() prefix i64 7 { ret void }", { triple: "arm64-apple-macos" })),
      );
      await execute(["llvm-mc-22", "-triple=arm64-apple-macos", "-filetype=obj", source, "-o", object]);
      assert.match(await execute(["llvm-nm-22", "-m", object]), /0+8 \(__TEXT,__text\) external .*\[alt entry\] _f/);
    }),
);

everyMachineTest("va_arg reads an aggregate as a call passes it, wherever the registers run out", (machine) => {
  const shapes = [
    ["{ i32, double }", "i32", "double"],
    ["{ i64, i8 }", "i64", "i8"],
    ...["i64", "i16", "float", "double"].map((type) => [`[3 x ${type}]`, type, type, type]),
  ];
  const literal = (type: string, n: number) => `${type} ${n}${type[0] === "i" ? "" : ".0"}`;
  const functions = shapes.map(([type, ...members], k) => {
    const value = (start: number) =>
      `${type} ${type[0]} ${members.map((each, i) => literal(each, start + i))} ${type.at(-1)}`;
    const reads = upTo(5).flatMap((n) => [
      `%v${n} = va_arg ptr %list, ${type}`,
      ...members.map((member, i) =>
        `%m${n}.${i} = extractvalue ${type} %v${n}, ${i}
         %n${n}.${i} = ${
          member[0] === "i" ? "sitofp" : member === "float" ? "fpext" : "bitcast"
        } ${member} %m${n}.${i} to double
         call void @see(double %n${n}.${i})`
      ),
    ]);
    return `define void @read${k}(i32 %unused, ...) {
        %list = alloca [4 x i64]
        call void @llvm.va_start(ptr %list)
        ${reads.join("\n")}
        ret void
      }
      define void @pass${k}() {
        call void (i32, ...) @read${k}(i32 0, ${upTo(5).map((n) => value(n * members.length))})
        ret void
      }`;
  });
  return checkFromC(
    machine,
    `declare void @see(double)\n${functions.join("\n")}`,
    "int next; void see(double value) { CHECK(value == next++); }",
    shapes.map((shape, k) => `next = 0; pass${k}(); CHECK(next == ${5 * (shape.length - 1)});`).join("\n"),
  );
});
