/** Shapes for which some machine has a shorter way, each run at the edges of its range against the same in C. */

import { assert } from "../deps.ts";
import { everyMachineTest, testOn } from "../support/toolchain.ts";

const PROCESSORS = { riscv64: [["+m", "+a", "+d", "+c"], ["+m", "+d", "+b"]] };

/** IR that makes `%r` of `%x` and `%y`, and C that does the same. `T` is the type, and `N` its top bit's number. */
const INTEGER_SHAPES = [
  ["%a = and T %x, %y; %r = sub T %x, %a", "x - (x & y)"],
  ["%a = and T %x, %y; %c = icmp eq T %a, %y; %r = zext i1 %c to T", "(x & y) == y"],
  [
    "%a = ashr T %x, N; %b = xor T %a, %x; %c = shl T %b, 1; %d = or T %c, 1; %r = call T @llvm.ctlz(T %d, i1 1)",
    "CLRSB",
  ],
  ["%a = add T %x, 32768; %c = icmp ult T %a, 65536; %r = zext i1 %c to T", "(S)x == (short)x"],
  ["%a = trunc T %x to i8; %c = icmp sle i8 %a, -1; %r = select i1 %c, T %x, T %y", "x & 128 ? x : y"],
  ["%a = trunc T %x to i16; %c = icmp sge i16 %a, 0; %r = select i1 %c, T %x, T 666", "x & 32768 ? 666 : x"],
  ["%a = and T %y, 255; %b = sub T 0, %a; %c = icmp eq T %x, %b; %r = zext i1 %c to T", "x == -(y & 255)"],
  [
    "%c = trunc T %x to i1; br i1 %c, label %a, label %b; a: %s = add T %y, 5; ret T %s; b: %r = xor T %x, %y",
    "x & 1 ? y + 5 : x ^ y",
  ],
  ["%n = and T %y, N; %a = shl T 1, %n; %r = or T %x, %a", "x | BIT"],
  ["%n = and T %y, N; %a = shl T 1, %n; %r = xor T %x, %a", "x ^ BIT"],
  ["%n = and T %y, N; %a = shl T 1, %n; %b = xor T %a, -1; %r = and T %x, %b", "x & ~BIT"],
  ["%n = and T %y, N; %a = lshr T %x, %n; %r = and T %a, 1", "!!(x & BIT)"],
  ["%a = lshr T %x, 15; %r = and T %a, 1", "x >> 15 & 1"],
  ...[12, 30, 31].flatMap((bit) => [
    [`%a = shl T 1, ${bit}; %r = xor T %x, %a`, `x ^ (U)1 << ${bit}`],
    [`%a = shl T 1, ${bit}; %b = xor T %a, -1; %r = and T %x, %b`, `x & ~((U)1 << ${bit})`],
  ]),
  ["%n = and T %y, N; %m = sub T N, %n; %r = lshr T %x, %m", "x >> (8 * sizeof x - 1 - y % (8 * sizeof x))"],
  ["%a = lshr T %y, 8; %b = sub T 0, %a; %c = icmp ne T %x, %b; %r = zext i1 %c to T", "x != -(y >> 8)"],
  ["%a = trunc T %x to i16; %b = call i16 @llvm.bswap(i16 %a); %r = sext i16 %b to T", "(short)__builtin_bswap16(x)"],
  [
    "%a = trunc T %x to i24; %w = zext i24 %a to i32; %b = call i32 @llvm.bswap(i32 %w); " +
    "%c = call i32 @llvm.fshl(i32 %b, i32 %b, i32 16); %d = icmp ult i32 %c, 65536; %r = select i1 %d, T %x, T %y",
    "x & 0xff0000 ? y : x",
  ],
  ["%a = shl T -16, 28; %r = and T %x, %a", "x & (U)-16 << 28"],
  ["%r = and T %x, -65521", "x & -65521"],
  ["%a = mul T %x, 9; %r = mul T %a, %y", "x * 9 * y"],
  ["%r = mul T %x, 2147483647", "x * 2147483647"],
  ["%r = call T @llvm.ctpop(T %x)", "__builtin_popcountll(x)"],
  ["%a = call T @llvm.smin(T %x, T 32767); %r = call T @llvm.smax(T %a, T -32768)", "CLAMP(-32768, 32767)"],
  ["%a = call T @llvm.smax(T %x, T 0); %r = call T @llvm.smin(T %a, T 255)", "CLAMP(0, 255)"],
  ["%a = call T @llvm.smax(T %x, T -3); %r = call T @llvm.smin(T %a, T 255)", "CLAMP(-3, 255)"],
];

const INTEGERS = "0, 1, -1, 31, 63, 127, 128, 255, 256, -255, 32767, 32768, -32768, -32769, 0x7fffffff, 0x80000000, " +
  "0x123456789abcdef, 1ull << 63";

/** Gives each intrinsic its type, and each instruction its line. */
function intrinsicsNamed(ir: string) {
  return ir.replace(/@llvm\.(\w+)\((\w+)/g, "@llvm.$1.$2($2").replaceAll("; ", "\n");
}

everyMachineTest("idioms on integers give what C does", async (machine) => {
  const cases = [32, 64].flatMap((bits) => INTEGER_SHAPES.map(([ir, c]) => ({ bits, ir, c })));
  const ir = cases.map(({ bits, ir }, i) =>
    `define signext T @f${i}(T signext %x, T signext %y) { ${ir}; ret T %r }`
      .replace(/\bT\b/g, `i${bits}`).replace(/\bN\b/g, `${bits - 1}`)
  ).join("\n");
  const checks = cases.map(({ bits, c }, i) =>
    `{ typedef __UINT${bits}_TYPE__ U; typedef __INT${bits}_TYPE__ S; S f${i}(S, S); U x = v[i], y = v[k];
       if (f${i}(x, y) != (S)(${c})) __builtin_printf("${i} %d %d\\n", i, k); }`
  );
  const c = `#define BIT ((U)1 << y % (8 * sizeof x))
    #define CLRSB (sizeof x == 4 ? __builtin_clrsb(x) : __builtin_clrsbll(x))
    #define CLAMP(low, high) ((S)x < low ? low : (S)x > high ? high : (S)x)
    unsigned long long v[] = { ${INTEGERS} };
    int main() { int n = sizeof v / 8; for (int i = 0; i < n; i++) for (int k = 0; k < n; k++) { ${
    checks.join("\n")
  } } }`;
  for (const features of PROCESSORS[machine.name] ?? [undefined]) {
    assert.equal(await machine.run(intrinsicsNamed(ir), { c, options: { features } }), "");
  }
});

testOn("aarch64", "riscv64", "arm")("a rounding, alone or before a conversion, gives what C does", async (machine) => {
  const names = ["floor", "ceil", "trunc", "round", "roundeven", "rint"];
  const cases = names.flatMap((name) =>
    [["float", "f32"], ["double", "f64"]].map(([type, suffix]) => ({ name, type, suffix }))
  );
  const ir = cases.map(({ name, type, suffix }, i) => {
    const rounded = `(${type} %x) { %r = call ${type} @llvm.${name}.${suffix}(${type} %x)`;
    return `define ${type} @alone${i}${rounded} ret ${type} %r }
      define i32 @whole${i}${rounded} %w = fptosi ${type} %r to i32 ret i32 %w }
      define i32 @clamped${i}${rounded} %w = call i32 @llvm.fptoui.sat.i32.${suffix}(${type} %r) ret i32 %w }`;
  }).join("\n");
  const checks = cases.map(({ name, type }, i) =>
    `{ ${type} alone${i}(${type}), x = v[i], r = ${name}(x), got = alone${i}(x);
       int whole${i}(${type}); unsigned clamped${i}(${type});
       if (r == r ? got != r || !signbit(got) != !signbit(r) : got == got) printf("alone ${i} %d\\n", i);
       if (fabs(r) < 2e9 && whole${i}(x) != (int)r) printf("whole ${i} %d\\n", i);
       if (clamped${i}(x) != (r >= 0x1p32 ? -1u : r > 0 ? (unsigned)r : 0)) printf("clamped ${i} %d\\n", i); }`
  );
  const c = `#define _GNU_SOURCE
    #include <math.h>
    #include <stdio.h>
    double v[] = { 0, -0.0, 0.3, -0.3, 0.5, -0.5, 1.5, 2.5, -2.5, 0x1p23 - 0.5, 0x1p23 + 1, 0x1p32, 0x1p52 - 0.5,
      -0x1p52 - 1, 1e30, -INFINITY, NAN };
    int main() { for (int i = 0; i < sizeof v / 8; i++) { ${checks.join("\n")} } }`;
  assert.equal(await machine.run(ir, { c }), "");
});

const HALF_PROCESSORS = { riscv64: ["+zfhmin", "+zfh"].map((name) => ["+m", "+d", name]) };

testOn("aarch64", "riscv64", "arm")(
  "every half converts exactly, and a double beside a tie rounds once",
  async (machine) => {
    const ir =
      `define double @widen(ptr %p) { %h = load half, ptr %p, align 1  %d = fpext half %h to double  ret double %d }
    define void @narrow(double %d, ptr %p) { %h = fptrunc double %d to half  store half %h, ptr %p  ret void }`;
    const c = `#include <math.h>
    double widen(unsigned short *); void narrow(double, unsigned short *);
    double exact(int h) { return h < 1024 ? ldexp(h, -24) : ldexp(1024 + h % 1024, h / 1024 - 25); }
    void check(double d, int expected) {
      unsigned short h; narrow(d, &h);
      if (h != expected) __builtin_printf("%a ", d);
    }
    int main() {
      for (unsigned short h = 0; h < 0x7c00; h++) {
        double tie = (exact(h) + exact(h + 1)) / 2;
        if (widen(&h) != exact(h)) __builtin_printf("%x ", h);
        check(tie, h + h % 2), check(nextafter(tie, 0), h), check(-nextafter(tie, 1e9), 0x8001 + h);
      }
      check(1e300, 0x7c00), check(-1e-300, 0x8000);
    }`;
    for (const features of HALF_PROCESSORS[machine.name] ?? [undefined]) {
      assert.equal(await machine.run(ir, { c, options: { features } }), "");
    }
  },
);

everyMachineTest("a function that ends in a helper jumps to it, unless its frame is still needed", async (machine) => {
  const copy = (name, before, source, mark = "") =>
    `define void @${name}(ptr %to, ptr %from, i32 %n) {
      ${before}
      ${mark} call void @llvm.memcpy.p0.p0.i32(ptr %to, ptr ${source}, i32 %n, i1 false)
      ret void
    }`;
  const jumping = copy("direct", "", "%from") +
    "define double @rest(double %x, double %y) { %r = frem double %x, %y  ret double %r }";
  const calling = copy("fixed", "%a = alloca i32  store i32 0, ptr %a", "%a") +
    copy("sized", "%a = alloca i8, i32 %n  store i32 -1, ptr %a", "%a") + copy("forbidden", "", "%from", "notail") +
    "define double @other(double %x, double %y) { %r = frem double %x, %y  %s = fneg double %r  ret double %s }";
  const calls = (ir) => machine.compile(ir).match(/\b(callq?|bl|brasl)\s.*(memcpy|fmod)/g)?.length ?? 0;
  // These always call a helper, which may need a base register or room in the frame.
  const neverJumps = ["i386", "ppc64le", "mipsel", "sparc64"].includes(machine.name);
  if (!neverJumps) assert.deepEqual([jumping, calling].map(calls), [0, 4]);
  const c = `double rest(double, double), other(double, double);
    int main() {
      int from = 7, a = 1, b = 1, c = 1;
      direct(&a, &from, 4), fixed(&b, &from, 4), sized(&c, &from, 4);
      __builtin_printf("%d %d %d %g %g", a, b, c, rest(7, 4), other(7, 4));
    }`;
  assert.equal(await machine.run(jumping + calling, { c }), "7 0 -1 3 -3");
});

testOn("aarch64", "riscv64", "arm", "s390x")("accesses to one variable share its address", async (machine) => {
  const offsets = [0, 4, 8, 12, 252, 256, 2044, 2048, 4092, 4096, 70000];
  const fill = (name, places) =>
    `define void @fill_${name}(i32 %x) {
      ${places.map((at) => `store volatile i32 %x, ptr getelementptr (i8, ptr @${name}, i32 ${at})`).join("\n")}
      ret void
    }`;
  const variables = "@near = hidden global [20000 x i32] zeroinitializer @far = global [20000 x i32] zeroinitializer\n";
  const code = machine.compile(variables + fill("far", offsets.slice(0, 5)), { relocationModel: "pic" });
  assert.equal(code.match(/:got:|got_pcrel_hi|GOT_PREL|@GOT/g).length, 1);
  const c = `extern int near[], far[];
    int main() {
      fill_near(1), fill_far(2);
      for (int i = 0; i < 20000; i++) if (near[i] || far[i]) __builtin_printf("%d:%d ", 4 * i, near[i] + far[i]);
    }`;
  const ir = variables + fill("near", offsets) + fill("far", offsets);
  assert.equal(await machine.run(ir, { c }), offsets.map((at) => `${at}:3 `).join(""));
});
