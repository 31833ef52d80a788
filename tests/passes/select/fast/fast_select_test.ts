import { compile, kit, stockTarget } from "../../../../mod.ts";
import { assert, join } from "../../../deps.ts";
import { everyMachineTest, execute, inFolder, nativeTest, toolTest } from "../../../support/toolchain.ts";
import { watch } from "../../../support/watch.ts";

const UNOPTIMIZED = { optLevel: 0 } as const;

/** Each function's name, and why it fell back if it did. */
function fates(ir, options) {
  const seen = {};
  const observe = ({ phase, functionName, dump }) => {
    if (phase === "fast-select" || phase === "fall-back") seen[functionName] = phase === "fall-back" ? dump() : "fast";
  };
  assert.equal(compile(ir, { verify: true, observe, ...options })._tag, "Right");
  return seen;
}

const COMMON = `
  declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
  declare { i8, i128 } @thrower(i16, half)
  declare i32 @__gxx_personality_v0(...)
  define i8 @common(ptr %to, ptr %from, i8 %n) personality ptr @__gxx_personality_v0 {
  entry:
    call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 40, i1 false)
    switch i8 %n, label %never [i8 0, label %call  i8 1, label %done  i8 2, label %call  i8 3, label %done]
  call:
    %pair = invoke { i8, i128 } @thrower(i16 1, half 1.0) to label %returned unwind label %pad
  returned:
    store { i8, i128 } %pair, ptr %to
    br label %done
  pad:
    %caught = landingpad { ptr, i32 } cleanup
    resume { ptr, i32 } %caught
  never:
    unreachable
  done:
    ret i8 %n
  }
  define void @odd(ptr %p) {
    %v = load <3 x i7>, ptr %p
    %w = add <3 x i7> %v, %v
    store <3 x i7> %w, ptr %p
    ret void
  }
  define void @marked() noinline optnone {
    ret void
  }`;

for (const triple of ["x86_64-linux-gnu", "aarch64-linux-gnu"]) {
  Deno.test(`only an illegal vector falls back, and the observer hears why (${triple})`, () => {
    const expected = { common: "fast", odd: "a vector that has no register", marked: "fast" };
    assert.deepEqual(fates(COMMON, { triple, ...UNOPTIMIZED }), expected);
    assert.deepEqual(fates(COMMON, { triple }), { marked: "fast" });
  });

  Deno.test(`a function's code does not depend on the stencils that others left (${triple})`, () => {
    const copy = (name, from, to) =>
      `define void @${name}() {
        %v = load i64, ptr getelementptr (i8, ptr @${from}, i64 8)
        store i64 %v, ptr @${to}
        store ptr @${from}, ptr @${to}
        ret void
      }\n`;
    const globals = `@a = dso_local global i128 0\n@b = dso_local global i128 0\n@far = external global i128\n`;
    const last = (ir) => {
      const result = compile(globals + ir, { triple, ...UNOPTIMIZED, stopAfter: "fast-select" });
      assert(result._tag === "Right");
      return result.right.slice(result.right.indexOf('"last"'));
    };
    for (const [from, to] of [["b", "a"], ["far", "b"], ["b", "b"]]) {
      const own = copy("last", from, to);
      assert.equal(last(copy("same", "a", "a") + copy("other", "a", "b") + own), last(own));
    }
  });
}

nativeTest("what a pattern covered is still there for later blocks", async (machine) => {
  const steps = Array.from({ length: 300 }, (_, i) =>
    `b${i}:
      %p${i + 1} = getelementptr i8, ptr %p${i}, i64 %one
      %v${i} = load volatile i8, ptr %p${i + 1}
      %c${i} = icmp eq i8 %v${i}, 7
      br i1 %c${i}, label %found${i}, label %b${i + 1}
    found${i}:
      %r${i} = select i1 %c${i}, ptr %p${i + 1}, ptr null
      ret ptr %r${i}`);
  const ir = `define ptr @find(ptr %p0, i64 %one) {\n${steps.join("\n")}\nb300:\n ret ptr null\n}`;
  const c = `#include <stdio.h>
    char *find(char *, long), bytes[400] = {[277] = 7};
    int main(void) { printf("%ld", find(bytes, 1) - bytes); }`;
  assert.equal(await machine.run(ir, { c, options: UNOPTIMIZED }), "277");
  assert(machine.compile(ir, UNOPTIMIZED).split("\n").length < 300 * 40, "The chain was computed again and again");
});

nativeTest("a narrow value reaches a landing pad's phi", async (machine) => {
  const ir = `
    declare void @leave()
    declare void @report(i32)
    declare i32 @__gcc_personality_v0(...)
    define void @f(i8 %n) uwtable personality ptr @__gcc_personality_v0 {
    entry:
      %sum = add i8 %n, 200
      invoke void @leave() to label %returned unwind label %pad
    returned:
      ret void
    pad:
      %kept = phi i8 [%sum, %entry]
      %caught = landingpad { ptr, i32 } cleanup
      %wide = zext i8 %kept to i32
      call void @report(i32 %wide)
      resume { ptr, i32 } %caught
    }`;
  const c = `#include <pthread.h>
    #include <stdio.h>
    void f(char);
    void leave(void) { pthread_exit(0); }
    void report(int value) { printf("%d", value); }
    int main(void) { f(100); }`;
  assert.equal(await machine.run(ir, { c, options: UNOPTIMIZED }), "44");
});

everyMachineTest("a load that nothing needs does not happen, and one that only a phi needs does", async (machine) => {
  const ir = `
    declare i1 @llvm.is.constant.i32(i32)
    define i32 @f(ptr %bad, ptr %good) {
    entry:
      %unused = load i64, ptr %bad
      %asked = load i8, ptr %bad
      %wide = sext i8 %asked to i32
      br label %loop
    loop:
      %last = phi i32 [0, %entry], [%next, %loop]
      %next = load i32, ptr %good
      %again = icmp eq i32 %last, 0
      br i1 %again, label %loop, label %done
    done:
      %known = call i1 @llvm.is.constant.i32(i32 %wide)
      %result = select i1 %known, i32 0, i32 %last
      ret i32 %result
    }`;
  const c = `#include <stdio.h>
    int f(int *, int *), good = 42;
    int main(void) { printf("%d", f(0, &good)); }`;
  assert.equal(await machine.run(ir, { c, options: UNOPTIMIZED }), "42");
});

const STEPPED = `int twice(int n) { return 2 * n; }
int main(void) {
  int total = 1;
  for (int i = 0; i < 2; i++) {
    total += twice(i);
    do {
      total++;
    } while (0);
  }
  if (total > 100)
    total = 0;
  return total - 5;
}`;

toolTest("gdb steps through each line in order", ["clang-22", "gcc", "gdb"], () =>
  inFolder(async (folder) => {
    const [source, assembly, program] = ["stepped.c", "out.s", "program"].map((name) => join(folder, name));
    await Deno.writeTextFile(source, STEPPED);
    const result = compile(await execute(["clang-22", "-g", "-O0", "-S", "-emit-llvm", source, "-o", "-"]));
    assert(result._tag === "Right");
    await Deno.writeTextFile(assembly, result.right);
    await execute(["gcc", assembly, "-o", program]);
    const commands = ["break 3", "run", ...Array(9).fill("next")].flatMap((command) => ["-ex", command]);
    const session = await execute(["gdb", "-nx", "-batch", ...commands, program]);
    const lines = [...session.matchAll(/^(\d+)\t/gm)].map(([, line]) => Number(line));
    assert.deepEqual(lines, [3, 4, 5, 7, 4, 5, 7, 4, 10, 12]);
  }));

Deno.test("a node that a lowering holds never changes, and finished work looks like a parameter", () => {
  const stock = stockTarget("x86_64-linux-gnu"), held = [];
  const action = (node) => {
    held.push({ operands: node.operands.map(({ op }) => kit.Op[op]), changes: watch(node) });
    return "legal";
  };
  const actions = [...stock.legality.actions, { ops: [kit.Op.mul], types: [kit.i32], action }];
  const target = { ...stock, extensions: undefined, legality: { ...stock.legality, actions } };
  const ir = `declare void @g()
    define i32 @f(ptr %p, i32 %x) {
      %loaded = load i32, ptr %p
      %sum = add i32 %loaded, %x
      %early = mul i32 %loaded, %sum
      store i32 %sum, ptr %p
      call void @g()
      %late = mul i32 %early, %sum
      store i32 %late, ptr %p
      ret i32 %late
    }`;
  assert.deepEqual(fates(ir, { target, ...UNOPTIMIZED, verify: false }), { f: "fast" });
  assert.deepEqual(held.map(({ operands }) => operands), [["parameter", "add"], ["parameter", "parameter"]]);
  assert.deepEqual(held.flatMap(({ changes }) => changes()), []);
});
