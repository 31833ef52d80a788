import { compile, unwrap } from "../../../../mod.ts";
import { assert, join } from "../../../deps.ts";
import { everyMachineTest, execute, inFolder, machineFor, nativeTest, toolTest } from "../../../support/toolchain.ts";

const count = (text, pattern) => text.match(pattern)?.length ?? 0;

const calls = (n) =>
  Array.from(
    { length: n },
    (_, i) => `call void @note(i64 %x, i64 7, i64 9, i64 7)  store volatile i32 ${i % 2}, ptr %p`,
  )
    .join("\n");

const program = (goal) =>
  `declare void @note(i64, i64, i64, i64)
  define i64 @work(i64 %x, ptr %p, ptr %q) ${goal} {
    call void @llvm.memcpy(ptr %p, ptr %q, i64 120, i1 false)
    %isOdd = trunc i64 %x to i1
    br i1 %isOdd, label %odd, label %even
  odd:
    ${calls(5)}
    %quotient = sdiv i64 %x, 1000003
    ret i64 %quotient
  even:
    ${calls(4)}
    %rest = urem i64 %x, 77
    ret i64 %rest
  }`;

const DRIVER = `long long total; int from[30] = { [29] = 5 }, to[30];
  void note(long long a, long long b, long long c, long long d) { total += a % 10 + b * c + d; }
  long long work(long long, int *, int *);
  int main(void) {
    long long odd = work(-5000017, to, from), even = work(1000, to, from);
    printf("%lld %lld %lld %d %d", odd, even, total, to[0], to[29]);
  }`;

everyMachineTest("code that asks to be small gives the same results", async (machine) => {
  for (const goal of ["optsize", "minsize"]) {
    const options = { fileType: machine.fileTypes.at(goal === "optsize" ? 0 : -1) };
    assert.equal(await machine.run(program(goal), { c: DRIVER, options }), "-5 76 595 1 5");
  }
});

nativeTest("each goal gives less code than the one before", (machine) =>
  inFolder(async (folder) => {
    const sizes = [];
    for (const goal of ["", "optsize", "minsize"]) {
      const object = await machine.write(join(folder, "work"), program(goal), { fileType: "obj" });
      sizes.push(parseInt((await execute(["llvm-nm-22", "-S", "--defined-only", "-g", object])).split(" ")[1], 16));
    }
    assert(sizes[0] > sizes[1] && sizes[1] > sizes[2], `${sizes}`);
  }), ["llvm-nm-22"]);

Deno.test("a small function is not padded, unless it asks for an alignment", () => {
  const padding = (attributes) => count(unwrap(compile(`define void @f() ${attributes} { ret void }`)), /p2align/g);
  assert.deepEqual(["", "optsize", "minsize", "optsize align 2"].map(padding), [1, 0, 0, 1]);
});

Deno.test("what both arms of a branch start with is kept once", () => {
  const ir = `declare void @left(i64, i64)  declare void @right(i64, i64)
    define void @f(i64 %x) optsize {
      %isZero = icmp eq i64 %x, 0
      br i1 %isZero, label %a, label %b
    a: call void @left(i64 %x, i64 1234)  ret void
    b: call void @right(i64 %x, i64 1234)  ret void
    }`;
  for (const triple of ["x86_64", "aarch64"]) assert.equal(count(unwrap(compile(ir, { triple })), /1234/g), 1);
});

const aarch64 = machineFor("aarch64");

toolTest(
  "an exception passes through outlined calls, to the right handler",
  [...aarch64.programs, "clang-22"],
  () =>
    inFolder(async (folder) => {
      const source = join(folder, "throws.cc");
      Deno.writeTextFileSync(
        source,
        `[[gnu::noinline]] void step(int *left, int a, int b, int c) { if ((*left -= a + b - c) == 0) throw 1; }
      [[gnu::noinline]] int where(int left) {
        step(&left, 3, 4, 6);
        try { step(&left, 3, 4, 6); step(&left, 3, 4, 6); } catch (int) { return 1; }
        try { step(&left, 3, 4, 6); } catch (int) { return 2; }
        step(&left, 3, 4, 6);
        return 3;
      }
      int main() {
        for (int i = 1; i <= 6; i++) try { __builtin_printf("%d", where(i)); } catch (int) { __builtin_printf("-"); }
      }`,
      );
      const flags = ["--target=aarch64-linux-gnu", "-Oz", "-mbranch-protection=standard"];
      const ir = await execute(["clang-22", ...flags, "-S", "-emit-llvm", source, "-o", "-"]);
      assert.match(aarch64.machine.compile(ir), /bl \.L\.outlined/);
      for (const fileType of ["asm", "obj"]) {
        assert.equal(await aarch64.machine.run(ir, { options: { fileType }, link: ["-lstdc++"] }), "-112-3");
      }
    }),
);

nativeTest("constants that are worked out from one another keep their upper halves", async (machine) => {
  const numbers = [-2n, -3n, -1n, 1n, 5n, 0xfffffffen, 0xffffffffn, 0x100000001n, 0n];
  const pairs = numbers.flatMap((first) => numbers.map((second) => [BigInt.asIntN(32, first), second]));
  const ir = `declare void @show(i32, i64, ptr)
    define i32 @main() minsize {
      %p = alloca i64
      ${
    pairs.map(([a, b]) => `store i64 ${BigInt.asIntN(32, b)}, ptr %p  call void @show(i32 ${a}, i64 ${b}, ptr %p)`)
      .join("\n")
  }
      ret i32 0
    }`;
  const c = `void show(int a, long b, long *p) { printf("%d,%ld,%ld ", a, b, *p); }`;
  assert.equal(await machine.run(ir, { c }), pairs.map(([a, b]) => `${a},${b},${BigInt.asIntN(32, b)} `).join(""));
});
