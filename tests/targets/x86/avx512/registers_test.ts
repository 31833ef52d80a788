/** What the larger register file changes: calls, spills, inline assembly and the widths that a function may use. */

import type { CompileOptions } from "../../../../mod.ts";
import { assert, join } from "../../../deps.ts";
import { AVX512_TOOLS, IS_NATIVE, linkAndRunWithAvx512 } from "../../../support/bochs/bochs.ts";
import { execute, inFolder, machineFor, toolTest } from "../../../support/toolchain.ts";

const { machine } = machineFor("x86_64");
const V4 = { cpu: "x86-64-v4" };
const range = (length: number) => Array.from({ length }, (_, i) => i);
const assemblyOf = (ir: string, options: CompileOptions = V4) => machine.compile(ir, options) as string;

const PRELUDE = `#pragma GCC target("avx512f,avx512vl,avx512bw,avx512dq")
  #include <stdio.h>
  #include <string.h>
  #include <sys/mman.h>
  typedef int Ints __attribute__((vector_size(64)));
  #define CHECK(holds) if (!(holds)) puts(#holds)
  void scramble(void) {
    __asm__ volatile("${range(32).map((i) => `vpternlogd $255, %zmm${i}, %zmm${i}, %zmm${i};`).join("")}"
      "${range(8).map((i) => `kxorq %k0, %k0, %k${i};`).join("")}");
  }\n`;

/** The C prints each check that fails. */
function runTest(
  name: string,
  ir: string,
  c: string,
  ways: CompileOptions[] = [{ ...V4, fileType: "obj" }, { ...V4, optLevel: 0 }],
) {
  toolTest(name, AVX512_TOOLS, () =>
    inFolder(async (folder) => {
      const main = join(folder, "main.c");
      await Deno.writeTextFile(main, PRELUDE + c);
      for (const options of ways) {
        assert.equal(
          await linkAndRunWithAvx512(main, await machine.write(join(folder, "ours"), ir, options), folder),
          "",
        );
      }
    }));
}

/** So many vectors and masks are alive at once, perhaps across a call. */
function crowded(name: string, type: string, count: number, between = "") {
  const each = (text: (i: number) => string) => range(count).map(text).join("\n");
  const booleans = type.replace("i32", "i1");
  return `define void @${name}(ptr %p) {
    ${
    each((i) => `%p${i} = getelementptr ${type}, ptr %p, i64 ${i}\n%v${i} = load volatile ${type}, ptr %p${i}, align 4`)
  }
    ${each((i) => `%k${i} = icmp ugt ${type} %v${i % 10}, splat (i32 ${i % 10 * 16 + 2})`)}
    ${between}
    ${
    each((i) =>
      `%x${i} = xor ${type} %v${i}, %v${
        count - 1 - i
      }\n%r${i} = select ${booleans} %k${i}, ${type} %x${i}, ${type} %v${i}
      store volatile ${type} %r${i}, ptr %p${i}, align 4`
    )
  }
    ret void
  }\n`;
}

const CALLS = ["ccc", "preserve_mostcc", "preserve_allcc", "coldcc", "win64cc"];
const CROWDS = [16, 4].flatMap((lanes) => ["", ...CALLS].map((convention) => ({ lanes, convention })));

runTest(
  "vectors and masks outlive spills, and calls by any convention",
  "declare void @scramble()\n" +
    CALLS.map((each) =>
      `define ${each} void @via_${each}() noinline { call void @scramble()\nfence seq_cst\nret void }\n`
    ).join("") +
    CROWDS.map(({ lanes, convention }, i) =>
      crowded(`f${i}`, `<${lanes} x i32>`, 36, convention && `call ${convention} void @via_${convention}()`)
    ).join(""),
  `void ${CROWDS.map((_, i) => `f${i}(int *)`)};
  void check(void (*f)(int *), int lanes) {
    int data[36 * 16], wrong = 0;
    for (int i = 0; i < 36 * lanes; i++) data[i] = i / lanes * 16 + i % lanes;
    f(data);
    for (int i = 0; i < 36 * lanes; i++) {
      int row = i / lanes, lane = i % lanes, own = row * 16 + lane;
      wrong += data[i] != (lane > 2 ? own ^ (35 - row) * 16 + lane : own);
    }
    CHECK(wrong == 0);
  }
  int main(void) { ${CROWDS.map(({ lanes }, i) => `check(f${i}, ${lanes});`).join("")} }`,
  [{ ...V4, fileType: "obj" }, { ...V4, optLevel: 0 }, { features: ["+avx512f"], fileType: "obj" }],
);

Deno.test("thirty vectors need no spills", () => {
  for (const type of ["<16 x i32>", "<4 x i32>"]) {
    const assembly = assemblyOf(crowded("f", type, 30).replace(/%k(\d+),/g, "%k0,"));
    assert.match(assembly, /mm29/);
    assert.doesNotMatch(assembly, /%rsp/);
  }
});

runTest(
  "a function may keep every register",
  `declare void @scramble()
  define void @keeps() "no_caller_saved_registers" "min-legal-vector-width"="0" { call void @scramble()\nret void }`,
  `int main(void) {
    Ints given = { 1, 2, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 9 }, low, high;
    long mask;
    __asm__ volatile("vmovups %3, %%zmm3; vmovups %3, %%zmm27; kmovq %4, %%k5; call keeps; vmovups %%zmm3, %0;"
      "vmovups %%zmm27, %1; kmovq %%k5, %2" : "=m"(low), "=m"(high), "=r"(mask) : "m"(given), "r"(1L << 60) : "xmm3");
    CHECK(!memcmp(&low, &given, 64) && !memcmp(&high, &given, 64) && mask == 1L << 60);
  }`,
);

runTest(
  "inline assembly takes masks and any vector register",
  `define <16 x i32> @masked(<16 x i32> %a, i16 %bits) {
    %m = call i16 asm "knotw $1, $0", "=k,k,~{k1},~{k2}"(i16 %bits)
    %r = call <16 x i32> asm "vpaddd $1, $1, $0 {$2} {z}", "=v,x,^Yk"(<16 x i32> %a, i16 %m)
    ret <16 x i32> %r
  }
  define i64 @high(i64 %n, <16 x i32> %a) {
    %v = call <4 x i32> asm "vpaddq $1, \${2:x}, $0", "=v,v,v,${
    range(16).map((i) => `~{xmm${i}}`)
  }"(i64 %n, <16 x i32> %a)
    %r = call i64 asm "kmovq $1, $0; vmovq %xmm20, %rcx; addq %rcx, $0", "=&r,{k3},{xmm20},~{rcx}"(i64 %n, <4 x i32> %v)
    ret i64 %r
  }
  define <16 x i32> @kept(<16 x i32> %a) {
    %k = icmp sgt <16 x i32> %a, splat (i32 1)
    call void asm sideeffect "vpxord %zmm0, %zmm0, %zmm0; vpxord %zmm16, %zmm16, %zmm16; kxorw %k1, %k1, %k1", "${[
    ...range(31).map((i) => `~{zmm${i}}`),
    ...range(7).map((i) => `~{k${i}}`),
  ]}"()
    %r = select <16 x i1> %k, <16 x i32> %a, <16 x i32> zeroinitializer
    ret <16 x i32> %r
  }`,
  `Ints masked(Ints, short), kept(Ints);
  long high(long, Ints);
  int main(void) {
    Ints a = { 1, 0, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 9 }, r = masked(a, 4), s = kept(a);
    CHECK(r[0] == 2 && r[2] == 0 && r[15] == 18);
    CHECK(high(1L << 40, a) == (2L << 40) + 1);
    CHECK(s[0] == 0 && s[2] == 3 && s[15] == 9);
  }`,
);

Deno.test("the constraint x keeps to the registers that VEX reaches", () => {
  const ir = `define void @f(<4 x i32> %a) { call void asm "# $0", "x,${
    range(16).map((i) => `~{xmm${i}}`)
  }"(<4 x i32> %a)\nret void }`;
  assert.throws(() => assemblyOf(ir), /more/);
  assert.match(assemblyOf(ir.replace('"x,', '"v,')), /# %xmm(1[6-9]|[23]\d)/);
});

const EDGES = [[3, "i32"], [5, "i64"], [16, "i32"], [24, "float"], [7, "i8"], [40, "i16"]] as const;

// Bochs 2.7 reads a whole vector for an expansion.
runTest(
  "lanes that are off, and spare ones, touch no memory",
  EDGES.map(([lanes, element], i) => {
    const type = `<${lanes} x ${element}>`, mask = `<${lanes} x i1> %k`;
    return `define void @f${i}(ptr %end, i64 %count, i64 %bits) {
      %back = sub i64 0, %count
      %p = getelementptr ${element}, ptr %end, i64 %back
      %b = trunc i64 %bits to i${lanes}
      %k = bitcast i${lanes} %b to <${lanes} x i1>
      %q = getelementptr ${element}, ptr %p, <${lanes} x i32> <${range(lanes).map((lane) => `i32 ${lane}`)}>
      %x = call ${type} @llvm.masked.load(ptr %p, ${mask}, ${type} poison)
      call void @llvm.masked.scatter(${type} %x, <${lanes} x ptr> %q, ${mask})
      %y = call ${type} @llvm.masked.gather(<${lanes} x ptr> %q, ${mask}, ${type} poison)
      call void @llvm.masked.compressstore(${type} %y, ptr %p, ${mask})
      %z = ${IS_NATIVE ? `call ${type} @llvm.masked.expandload(ptr %p, ${mask}, ${type} poison)` : `freeze ${type} %y`}
      call void @llvm.masked.store(${type} %z, ptr %p, ${mask})
      ret void
    }\n`;
  }).join(""),
  `void ${EDGES.map((_, i) => `f${i}(char *, long, long)`)};
  int main(void) {
    char *page = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(page + 4096, 4096, PROT_NONE);
    for (int i = 0; i < 4096; i++) page[i] = i;
    ${
    EDGES.map(([lanes], i) =>
      `for (long n = 0; n <= ${lanes}; n++) f${i}(page + 4096, n, n < ${lanes} ? (1L << n) - 1 : -1);`
    ).join("\n")
  }
    for (int i = 0; i < 4096; i++) CHECK(page[i] == (char)i);
  }`,
  [V4, { features: ["+avx512f"], fileType: "obj" }],
);

toolTest("a function has 512-bit registers exactly where llc's has", ["llc-22"], () =>
  inFolder(async (folder) => {
    const attributes = [
      '"target-cpu"="x86-64-v4"',
      '"target-cpu"="znver4"',
      '"target-cpu"="knl"',
      '"target-cpu"="skx" "tune-cpu"="generic"',
      '"target-features"="+avx512vl,+prefer-256-bit"',
    ]
      .flatMap((cpu) =>
        ["", '"prefer-vector-width"="256"', '"prefer-vector-width"="512"'].map((each) => `${cpu} ${each}`)
      )
      .flatMap((rest) =>
        ["", '"min-legal-vector-width"="256"', '"min-legal-vector-width"="512"'].map((each) => `${rest} ${each}`)
      );
    const ir = attributes.map((each, i) =>
      `define <16 x i32> @f${i}(<16 x i32> %a) ${each} { %r = mul <16 x i32> %a, %a\nret <16 x i32> %r }\n`
    ).join("");
    const path = join(folder, "widths.ll");
    await Deno.writeTextFile(path, ir);
    const widths = (text: string) =>
      text.split(/^f\d+:/m).slice(1).map((code, i) => `${attributes[i]}: ${code.includes("zmm")}`);
    assert.deepEqual(widths(assemblyOf(ir, {})), widths(await execute(["llc-22", "-mtriple=x86_64", path, "-o", "-"])));
  }));

Deno.test("-O3 vectorizes at the preferred width, with masks", () => {
  const ir = (attributes: string) =>
    `define void @f(ptr noalias %p, ptr noalias %q, i64 %n) ${attributes} {
    entry: br label %loop
    loop:
      %i = phi i64 [0, %entry], [%next, %loop]
      %from = getelementptr i32, ptr %p, i64 %i
      %to = getelementptr i32, ptr %q, i64 %i
      %x = load i32, ptr %from
      %k = icmp ugt i32 %x, 77
      %y = mul i32 %x, %x
      %r = select i1 %k, i32 %y, i32 0
      store i32 %r, ptr %to
      %next = add nuw i64 %i, 1
      %again = icmp ult i64 %next, %n
      br i1 %again, label %loop, label %done
    done: ret void }`;
  assert.match(assemblyOf(ir(""), { ...V4, optLevel: 3 }), /vpmulld .*%ymm\d+ \{%k\d\} \{z\}/);
  assert.match(
    assemblyOf(ir('"prefer-vector-width"="512"'), { ...V4, optLevel: 3 }),
    /vpmulld .*%zmm\d+ \{%k\d\} \{z\}/,
  );
});

Deno.test("-O3 keeps code that needs 512 bits out of a function that has 256", () => {
  const ir = `define internal void @wide(ptr %p) "min-legal-vector-width"="512" {
      %a = load <16 x i32>, ptr %p
      call void @take(<16 x i32> %a)
      ret void
    }
    declare void @take(<16 x i32>)
    define void @narrow(ptr %p) "min-legal-vector-width"="0" { call void @wide(ptr %p)\nret void }`;
  const assembly = assemblyOf(ir, { ...V4, optLevel: 3 });
  assert.match(assembly, /zmm0/);
  assert.doesNotMatch(assembly, /ymm/);
});

Deno.test("objects for Windows and macOS take 512-bit constants and masks", () => {
  const ir = crowded("f", "<16 x i32>", 36, "call void @f(ptr %p)");
  for (const triple of ["x86_64-pc-windows-msvc", "x86_64-apple-macosx"]) {
    for (const features of [["+avx512f"], ["+avx512vl"]]) {
      assert.match(assemblyOf(ir, { triple, features }), /vpcmpud .*zmm.*%k\d/);
      assert(machine.compile(ir, { triple, features, fileType: "obj" }).length > 2000);
    }
  }
});

runTest(
  "a short vector may cross an edge as the start of a longer one",
  `define void @f(ptr %p, i1 zeroext %c) {
  entry:
    %short = load volatile <4 x i32>, ptr %p, align 4
    %long = load volatile <16 x i32>, ptr %p, align 4
    %grown = shufflevector <4 x i32> %short, <4 x i32> poison, <16 x i32> <${
    range(16).map((i) => `i32 ${i < 4 ? i : "poison"}`)
  }>
    %twice = add <16 x i32> %long, %long
    br i1 %c, label %other, label %join
  other:
    fence seq_cst
    br label %join
  join:
    %either = phi <16 x i32> [%grown, %other], [%twice, %entry]
    %sum = add <16 x i32> %either, %twice
    store volatile <16 x i32> %sum, ptr %p, align 4
    %after = getelementptr i32, ptr %p, i64 4
    store volatile <4 x i32> %short, ptr %after, align 4
    ret void
  }`,
  `void f(int *, _Bool);
  int main(void) {
    int a[16] = { 1, 2, 3, 4 }, b[16] = { 1, 2, 3, 4, [15] = 5 };
    f(a, 1), f(b, 0);
    CHECK(a[3] == 12 && a[7] == 4 && b[3] == 16 && b[15] == 20);
  }`,
  [V4],
);
