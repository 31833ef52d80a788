import { assert } from "../../deps.ts";
import { testOn } from "../../support/toolchain.ts";

const test = testOn("x86_64");

test("a choice between float constants, or of zero, takes no branch", async (machine) => {
  const ir = `
    define double @byInteger(i32 %x) {
      %negative = icmp slt i32 %x, 0
      %r = select i1 %negative, double -0.0, double 0.5
      ret double %r
    }
    define float @byBit(i1 zeroext %bit) {
      %r = select i1 %bit, float -1.5, float 0x7FF0000000000000
      ret float %r
    }
    define double @orZero(double %x, double %y) {
      %above = fcmp ogt double %x, 1.0
      %r = select i1 %above, double %y, double 0.0
      ret double %r
    }`;
  const c = `
    #include <stdio.h>
    double byInteger(int), orZero(double, double);
    float byBit(_Bool);
    int main(void) {
      printf("%g %g %g %g ", byInteger(-1), byInteger(0), byBit(1), byBit(0));
      printf("%g %g %g", orZero(2, -7), orZero(1, -7), orZero(0. / 0., -7));
    }`;
  assert.doesNotMatch(machine.compile(ir), /^\s*j/m);
  for (const optLevel of [0, 2] as const) {
    assert.equal(await machine.run(ir, { c, options: { optLevel } }), "-0 0.5 -1.5 inf -7 0 0");
  }
});

test("a tight loop loads a constant that it uses twice before it starts", async (machine) => {
  const ir = `
    define void @scale(ptr %p, i64 %n) {
    entry:
      br label %loop
    loop:
      %i = phi i64 [0, %entry], [%next, %loop]
      %at = getelementptr <4 x float>, ptr %p, i64 %i
      %x = load <4 x float>, ptr %at
      %square = fmul <4 x float> %x, %x
      %y = fmul <4 x float> %square, splat (float 3.0)
      %z = fadd <4 x float> %y, splat (float 3.0)
      store <4 x float> %z, ptr %at
      %next = add i64 %i, 1
      %again = icmp ne i64 %next, %n
      br i1 %again, label %loop, label %done
    done:
      ret void
    }`;
  const c = `
    #include <stdio.h>
    void scale(float *, long);
    int main(void) { _Alignas(16) float x[8] = {1, [7] = 2}; scale(x, 2); printf("%g %g", x[0], x[7]); }`;
  assert.equal(machine.compile(ir).match(/%rip/g)!.length, 1);
  assert.equal(await machine.run(ir, { c }), "6 15");
});

test("booleans that share a comparison are all cleared before it", async (machine) => {
  const ir = `
    define void @both(i32 %x, i32 %y, ptr %p) {
      %less = icmp slt i32 %x, %y
      %more = icmp sgt i32 %x, %y
      %index = zext i1 %less to i64
      %value = zext i1 %more to i32
      %at = getelementptr i32, ptr %p, i64 %index
      store i32 %value, ptr %at
      %after = getelementptr i32, ptr %p, i64 2
      store volatile i32 %x, ptr %after
      store volatile i32 %y, ptr %after
      ret void
    }`;
  const c = `
    #include <stdio.h>
    void both(int, int, int *);
    int main(void) { for (int x = 1, r[3] = {7, 7}; x < 4; x++) both(x, 2, r), printf("%d%d ", r[0], r[1]); }`;
  assert.doesNotMatch(machine.compile(ir), /movzb/);
  assert.equal(await machine.run(ir, { c }), "70 00 10 ");
});
