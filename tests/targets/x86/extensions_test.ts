import { enabledFeatures } from "../../../core/target/features.ts";
import { processors } from "../../../targets/x86/features.ts";
import { assert } from "../../deps.ts";
import { machineFor } from "../../support/toolchain.ts";
import { processorTest } from "./processors.ts";

const { machine } = machineFor("x86_64");

Deno.test("a feature brings what it implies, and takes away what implies it", () => {
  const has = (feature: string, cpu: string, ...changes: string[]) =>
    enabledFeatures(processors(), cpu, changes).has(feature);
  assert(has("ssse3", "generic", "+avx2") && has("fma", "znver4") && has("bmi2", "haswell", "-avx"));
  assert(!has("fma", "haswell", "-sse4.1") && !has("avx2", "haswell", "-avx", "+avx") && !has("avx", "nehalem"));
});

Deno.test("each function gets its own features", () => {
  const counting = (attributes: string) =>
    `define i32 @f${attributes.length}(i32 %x) ${attributes} { %r = call i32 @llvm.ctpop.i32(i32 %x)\nret i32 %r }\n`;
  const ir = ["", `"target-features"="-popcnt"`, `"target-cpu"="k8"`, `"target-cpu"="znver2"`].map(counting).join("");
  const functions = machine.compile(`${ir}declare i32 @llvm.ctpop.i32(i32)`, { cpu: "nehalem" }).split(/^f\d+:/m).slice(
    1,
  );
  assert.deepEqual(functions.map((text) => text.includes("popcnt")), [true, false, false, true]);
});

Deno.test("with AVX nothing has an SSE encoding, and the upper halves are cleared before leaving", () => {
  const text = machine.compile(
    `declare x86_fp80 @g(double)
    define x86_fp80 @f(ptr %p, i1 %c, i64 %n, double %d) {
      %v = load <8 x float>, ptr %p
      %w = fadd <8 x float> %v, %v
      store <8 x float> %w, ptr %p
      %x = sitofp i64 %n to double
      %y = select i1 %c, double %x, double %d
      %z = call x86_fp80 @g(double %y)
      store <8 x float> %v, ptr %p
      %r = fadd x86_fp80 %z, %z
      ret x86_fp80 %r
    }`,
    { features: ["+avx"] },
  );
  assert.doesNotMatch(text, /^\t[^v].*mm\d/m);
  assert.match(text, /vzeroupper\s+call[^]*%ymm[^]*vzeroupper[^y]*ret/);
});

processorTest("wide vectors cross calls as gcc passes them", ["sandybridge", "haswell"], async (machine, cpu) => {
  const V = "<8 x i32>", ten = Array.from({ length: 10 }, (_, i) => `${V} %v${i}`);
  const ir = `declare ${V} @theirs(${ten}, i64, i64, i64, i64, i64, i64, i64, ${V})
    declare ${V} @unnamed(i32, ...)
    define ${V} @ours(${ten}) {
      %a = call ${V} @theirs(${ten.toReversed()}, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 5, ${V} %v3)
      %b = call ${V} (i32, ...) @unnamed(i32 0, ${V} %a, double 2.0, ${V} %v4)
      %c = call ${V} asm "vpermilps $$0xb1, $1, $0", "=x,x"(${V} %v9)
      %r = add ${V} %b, %c
      ret ${V} %r
    }
    define ${V} @next(ptr %list) { %r = va_arg ptr %list, ${V}\nret ${V} %r }`;
  const names = ten.map((_, i) => `V v${i}`);
  const c = `#include <stdarg.h>
    #include <stdio.h>
    typedef int V __attribute__((vector_size(32)));
    V ours(${names}), next(va_list), v = {1, 2, 3, 4, 5, 6, 7, 8};
    V theirs(${names}, long a, long b, long c, long d, long e, long f, long g, V last) { return v0 - v8 + v9 * (int)g + last; }
    V unnamed(int unused, ...) {
      va_list l;
      va_start(l, unused);
      V first = va_arg(l, V);
      int n = va_arg(l, double);
      return first * n + next(l);
    }
    int main() {
      V r = ours(${ten.map((_, i) => `v * ${i + 1}`)});
      for (int i = 0; i < 8; i++) printf("%d ", r[i]);
    }`;
  const expected = Array.from({ length: 8 }, (_, i) => (i + 1) * ((10 - 2 + 5 + 4) * 2 + 5) + ((i ^ 1) + 1) * 10);
  assert.equal(await machine.run(ir, { c, options: { cpu }, link: ["-mavx"] }), `${expected.join(" ")} `);
});

processorTest("bit manipulation gives what C does", ["haswell"], async (machine, cpu) => {
  const cases = [
    ["%r = call T @llvm.ctpop.T(T %a)", "__builtin_popcountl(a)"],
    ["%r = call T @llvm.ctlz.T(T %a, i1 false)", "a ? __builtin_clzl(a) - 64 + W : W"],
    ["%r = call T @llvm.cttz.T(T %a, i1 false)", "a ? __builtin_ctzl(a) : W"],
    ["%r = call T @llvm.fshl.T(T %a, T %a, T 5)", "a << 5 | a >> W - 5"],
    ["%x = xor T %a, -1; %r = and T %x, %n", "~a & n"],
    ["%x = add T %a, -1; %r = and T %x, %a", "a & a - 1"],
    ["%x = add T %a, -1; %r = xor T %x, %a", "a ^ a - 1"],
    ["%x = sub T 0, %a; %r = and T %x, %a", "a & -a"],
    ["%x = shl T -1, %n; %y = xor T %x, -1; %r = and T %y, %a", "a & ~(-1ul << n)"],
    ["%x = shl T %a, %n; %y = ashr T %a, %n; %z = lshr T %x, %n; %r = sub T %y, %z", "((S)a >> n) - (a << n >> n)"],
  ];
  const declarations =
    "declare T @llvm.ctpop.T(T) declare T @llvm.ctlz.T(T, i1) declare T @llvm.cttz.T(T, i1) declare T @llvm.fshl.T(T, T, T)";
  const widths = [[32, "int"], [64, "long"]] as const;
  const ir = widths.map(([bits]) =>
    [
      ...cases.map(([body], i) => `define T @f${i}_${bits}(T %a, T %n) { ${body}; ret T %r }`),
      ...declarations.split(/ (?=declare)/),
      "",
    ]
      .join("\n").replaceAll("; ", "\n").replaceAll(/\bT\b/g, `i${bits}`)
  );
  const checks = widths.map(([bits, type]) =>
    `{ typedef ${type} S; typedef unsigned ${type} U; enum { W = ${bits} }; U a = value;
      for (U n = 0; n < W; n++) { ${
      cases.map(([, meaning], i) =>
        `U f${i}_${bits}(U, U); if (f${i}_${bits}(a, n) != (U)(${meaning})) puts("${meaning}");`
      ).join("\n")
    } } }`
  );
  const c = `int puts(const char *); long values[] = {0, 1, -1, 0x50, 1l << 63, 0x123456789abcde00};
    int main() { for (int i = 0; i < 6; i++) { long value = values[i]; ${checks.join("\n")} } }`;
  assert.equal(await machine.run(ir.join(""), { c, options: { cpu } }), "");
});

processorTest("vector intrinsics give what gcc's do", ["haswell"], async (machine, cpu) => {
  // The wide intrinsic, gcc's name for it, and the lanes of its result and operands.
  const cases = [
    "avx2.pmadd.wd madd_epi16 i32 i16 i16",
    "avx2.psad.bw sad_epu8 i64 i8 i8",
    "avx2.pavg.w avg_epu16 i16 i16 i16",
    "avx2.packuswb packus_epi16 i8 i16 i16",
    "avx2.packusdw packus_epi32 i16 i32 i32",
    "avx2.pshuf.b shuffle_epi8 i8 i8 i8",
    "avx2.pmadd.ub.sw maddubs_epi16 i16 i8 i8",
    "avx2.phadd.d hadd_epi32 i32 i32 i32",
    "avx2.psrav.d.256 srav_epi32 i32 i32 i32",
    "avx.min.ps.256 min_ps float float float",
    "avx.cvt.ps2dq.256 cvtps_epi32 i32 float",
    "avx2.psrai.w srai_epi16 i16 i16 3",
    "avx2.psrli.d srli_epi32 i32 i32 257",
    "avx2.pslli.q slli_epi64 i64 i64 33",
  ].map((text) => text.split(" "));
  const typeOf = (lane: string) => Number(lane) ? "i32" : `<${256 / (Number(lane.slice(1)) || 32)} x ${lane}>`;
  const ir = cases.map(([name, , result, ...operands], i) => {
    const list = operands.map((lane, k) => `${typeOf(lane)} ${Number(lane) || `%v${k}`}`),
      head = `${typeOf(result)} @llvm.x86.${name}`;
    return `declare ${head}(${operands.map(typeOf)})
      define ${typeOf(result)} @f${i}(${list.filter((each) => each.includes("%"))}) { %r = call ${head}(${list})\nret ${
      typeOf(result)
    } %r }\n`;
  });
  const checks = cases.map(([, name, , ...operands], i) => {
    const list = operands.map((lane, k) => Number(lane) || `(__m256${lane === "float" ? "" : "i"})v[${k}]`);
    return `__m256i f${i}(__m256i, __m256i); r[0] = f${i}(v[0], v[1]), r[1] = (__m256i)_mm256_${name}(${list});
      if (memcmp(r, r + 1, 32)) puts("${name}");`;
  });
  const c = `#include <immintrin.h>
    int main() { __m256i v[2], r[2]; for (int n = 0; n < 20; n++) {
      for (int i = 0; i < 64; i++) ((char *)v)[i] = rand() % 3 ? rand() : 0;
      ${checks.join("\n")} } }`;
  assert.equal(await machine.run(ir.join(""), { c, options: { cpu }, link: ["-mavx2"] }), "");
  const wrong =
    "declare i32 @llvm.x86.sse2.pavg.b(i32)\ndefine void @f() { call i32 @llvm.x86.sse2.pavg.b(i32 0)\nret void }";
  assert.throws(() => machine.compile(wrong), /cannot have the type/);
  assert.throws(() => machine.compile(ir[0]), /llvm.x86.avx2.pmadd.wd/);
});
