import { compile, formatError } from "../../../mod.ts";
import { assert } from "../../deps.ts";
import { testOn } from "../../support/toolchain.ts";

const mipsTest = testOn("mipsel");

const UPDATES = ["xchg", "add", "sub", "and", "nand", "or", "xor", "max", "umin"];

const MEMORY = `
  define void @shift(ptr %p) {
    %q = getelementptr i8, ptr %p, i32 32765
    %word = load i32, ptr %p, align 1
    store i32 %word, ptr %q, align 1
    %r = getelementptr i8, ptr %p, i32 4
    %real = load double, ptr %r, align 1
    %negated = fneg double %real
    store double %negated, ptr %r, align 1
    ret void
  }
  ${
  [8, 16, 32, 64].map((bits) => {
    const type = `i${bits}`;
    const steps = UPDATES.map((name, i) =>
      `%old${i} = atomicrmw ${name} ptr %p, ${type} ${37 * i + 3 & 127} ${i % 2 ? "seq_cst" : "monotonic"}
      %sum${i + 1} = add ${type} %sum${i}, %old${i}`
    );
    return `define ${type} @atomics${bits}(ptr %p) {
      %sum0 = load atomic ${type}, ptr %p acquire, align ${bits / 8}
      ${steps.join("\n")}
      %now = load atomic ${type}, ptr %p monotonic, align ${bits / 8}
      cmpxchg ptr %p, ${type} %now, ${type} %sum${UPDATES.length} seq_cst seq_cst
      cmpxchg ptr %p, ${type} %now, ${type} 0 monotonic monotonic
      ret ${type} %now
    }`;
  }).join("\n")
}`;

/** A branch in the default mode needs no `nop` of its own, and `li` is a macro. */
const ASSEMBLY = String.raw`
  define i32 @assembly(i32 %x, i64 %wide, ptr %p, double %real) {
    %a = call i32 asm "li $0, 0x12345; beqz $1, 1f; addu $0, $0, $2; 1:", "=&r,r,I,~{$1}"(i32 %x, i32 -5)
    %b = call i32 asm ".set noreorder; b 1f; subu $0, ${"$"}{1:M}, ${"$"}{1:L}; li $0, 0; 1: .set reorder", "=r,d"(i64 %wide)
    %c = call i32 asm "ll $0, $1; addu $0, $0, ${"$"}{2:z}", "=&r,*^ZC,rJ"(ptr elementtype(i32) %p, i32 0)
    call void asm sideeffect "mtc1 $$0, $$f12; mthc1 $$0, $$f12", "~{$f13}"()
    %d = call i32 asm sideeffect "mfhc1 $0, $$f4; srl $0, 20", "=r,{$f4}"(double %real)
    %e = call i32 asm sideeffect "li $0, 4020; syscall", "={$2},~{$3},~{$7},~{$8},~{$9},~{$10},~{$11},~{$12},~{$13},~{$14},~{$15},~{$24},~{$25},~{hi},~{lo}"()
    call void asm sideeffect "move $$gp, $$0", "~{$28}"()
    %pid = call i32 @getpid()
    %none = sub i32 %e, %pid
    %ab = add i32 %a, %b
    %cd = add i32 %c, %d
    %abcd = add i32 %ab, %cd
    %all = add i32 %abcd, %none
    ret i32 %all
  }
  declare i32 @getpid()`;

/** Each arm is out of a branch's reach from the loop's other end. */
const FAR = `
  define i32 @far(i32 %n) {
  entry:
    br label %top
  top:
    %i = phi i32 [0, %entry], [%next, %bottom]
    %sum = phi i32 [0, %entry], [%more, %bottom]
    %odd = trunc i32 %i to i1
    br i1 %odd, label %long, label %bottom
  long:
    call void asm sideeffect ".fill 35000, 4, 0", ""()
    %tripled = mul i32 %sum, 3
    br label %bottom
  bottom:
    %mixed = phi i32 [%sum, %top], [%tripled, %long]
    %more = add i32 %mixed, %i
    %next = add i32 %i, 1
    %again = icmp slt i32 %next, %n
    br i1 %again, label %top, label %done
  done:
    ret i32 %more
  }`;

const MAIN = String.raw`
  #include <stdint.h>
  #include <stdio.h>
  #include <string.h>
  void shift(char *);
  int assembly(int, int64_t, int *, double), far(int);
  #define ATOMICS(bits) { \
    int##bits##_t atomics##bits(void *), cells[3] = {-1, 77, -1}, old = 77, sum = 77; \
    for (int i = 0; i < 9; i++) { \
      int##bits##_t x = 37 * i + 3 & 127; \
      sum += old; \
      old = i == 0 ? x : i == 1 ? old + x : i == 2 ? old - x : i == 3 ? old & x : i == 4 ? ~(old & x) : i == 5 ? old | x \
        : i == 6 ? old ^ x : i == 7 ? (old > x ? old : x) : (uint##bits##_t)old < x ? old : x; \
    } \
    int isRight = atomics##bits(cells + 1) == old; \
    printf(" %d", isRight && cells[0] == -1 && cells[1] == sum && cells[2] == -1); \
  }
  int main(void) {
    static char bytes[32800];
    for (int at = 0; at < 4; at++) {
      double real = 1.5 + at;
      memcpy(bytes + at, "word", 4);
      memcpy(bytes + at + 4, &real, 8);
      shift(bytes + at);
      memcpy(&real, bytes + at + 4, 8);
      printf("%s%g ", bytes + at + 32765, real);
    }
    int cell = 1000;
    printf("%d %d %d", assembly(1, 0x900000002, &cell, 1.0), assembly(0, 0, &cell, 2.0), far(5));
    ATOMICS(8) ATOMICS(16) ATOMICS(32) ATOMICS(64)
  }`;

mipsTest("misaligned accesses, atomics, inline assembly and far branches work", async (machine) => {
  const expected = `word-1.5 word-2.5 word-3.5 word-4.5 ${0x12345 - 5 + 7 + 1000 + 1023} ${0x12345 + 2024} 16 1 1 1 1`;
  for (
    const options of [{}, { fileType: "obj", features: ["+nooddspreg"] }, { optLevel: 0, relocationModel: "static" }]
  ) {
    const link = options.relocationModel ? ["-no-pie"] : [];
    assert.equal(await machine.run(MEMORY + ASSEMBLY + FAR, { c: MAIN, options, link }), expected);
  }
});

mipsTest("soft floats travel in general registers, and the runtime computes with them", async (machine) => {
  const ir = `define double @f(float %x, double %y, float %z) {
    %wide = fpext float %z to double
    %sum = fadd double %y, %wide
    %less = fcmp olt float %x, %z
    %result = select i1 %less, double %sum, double 0.0
    ret double %result
  }`;
  // To this compiler, those are integers.
  const c = String.raw`
    #include <stdio.h>
    typedef unsigned long long D;
    #define AS(type, x) ((union { __typeof__(x) from; type to; }){x}.to)
    D __extendsfdf2(unsigned x) { return AS(D, (double)AS(float, x)); }
    D __adddf3(D x, D y) { return AS(D, AS(double, x) + AS(double, y)); }
    int __ltsf2(unsigned x, unsigned y) { return AS(float, x) < AS(float, y) ? -1 : 1; }
    D f(unsigned, D, unsigned);
    int main(void) {
      for (float x = 1; x < 4; x += 2) printf("%g ", AS(double, f(AS(unsigned, x), AS(D, 0.25), AS(unsigned, 2.0f))));
    }`;
  assert.equal(await machine.run(ir, { c, options: { floatAbi: "soft", fileType: "obj" } }), "2.25 0 ");
});

const EMPTY = "define void @f() { ret void }";

Deno.test("other revisions, ABIs and byte orders of MIPS are refused by name", () => {
  const cases = [
    ...["mips2", "mips32", "mips32r6", "mips64r2"].map((cpu) => [cpu, { cpu }]),
    ...["+mips32r6", "+micromips", "+fp64", "+msa", "+xgot", "+noabicalls"].map((name) => [name, { features: [name] }]),
    ...["mips-linux-gnu", "mips64el-linux-gnuabi64", "mipsel-linux-gnuabin32"].map((triple) => [triple, { triple }]),
    ["softfp", { floatAbi: "softfp" }],
    ["n32", { targetAbi: "n32" }],
    ["mips16", {}, 'define void @f() "mips16" { ret void }'],
    ["interrupt", {}, 'define void @f() "interrupt"="eic" { ret void }'],
    ["_mcount", {}, 'define void @f() "instrument-function-entry-inlined"="_mcount" { ret void }'],
    ["prologue data", {}, "define ptr @f() prologue i32 0 { ret ptr @f }"],
    ["bfloat", {}, "define void @f(bfloat %x) { ret void }"],
  ];
  for (const [name, options, ir = EMPTY] of cases) {
    const result = compile(ir, { triple: "mipsel-linux-gnu", ...options });
    assert(
      result._tag === "Left" && formatError(result.left).split("\n")[0].replace("bf16", "bfloat").includes(name),
      name,
    );
  }
});
