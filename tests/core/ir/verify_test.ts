import { assert } from "../../deps.ts";
import { assertRefused, errorIn } from "./samples.ts";

const inFunction = (body: string) =>
  `define void @f(i1 %c, i32 %n, float %x, ptr %p, <2 x i8> %v) personality ptr @f { ${body} } declare i32 @g()
  declare token @llvm.make()`;

const INSTRUCTIONS: [string, RegExp][] = [
  ["add float %x, %x", /Invalid add/],
  ["fmul i32 %n, %n", /Invalid fmul/],
  ["icmp eq float %x, %x", /Invalid icmp/],
  ["trunc i32 %n to i32", /Invalid trunc/],
  ["zext <2 x i8> %v to i32", /Invalid zext/],
  ["bitcast ptr %p to i64", /Invalid bitcast/],
  ["bitcast <2 x i8> %v to i32", /Invalid bitcast/],
  ["store i64 sext (ptr @f to i64), ptr %p", /Invalid sext/],
  ["select i32 %n, i32 %n, i32 %n", /condition/],
  ["select i1 %c, i32 %n, ptr %p", /same type/],
  ["getelementptr { i8 }, ptr %p, i32 0, i32 %n", /name a field/],
  ["getelementptr { i8 }, ptr %p, i32 0, i32 1", /name a field/],
  ["getelementptr i8, ptr %p, i32 0, i32 0", /no members/],
  ["insertelement <2 x i8> %v, i32 %n, i32 0", /Invalid insertelement/],
  ["insertvalue { i8 } poison, i32 %n, 0", /member has type i8/],
  ["shufflevector <2 x i8> %v, <2 x i8> %v, <1 x i32> <i32 4>", /out of range/],
  ["load i8, i32 %n", /must be a pointer/],
  ["%t = call token @llvm.make() freeze token %t", /has no size/],
  ["alloca token", /has no size/],
  ["load atomic i8, ptr %p release, align 1", /cannot be release/],
  ["load atomic i24, ptr %p acquire, align 4", /power of two/],
  ["atomicrmw add ptr %p, float %x seq_cst", /takes an integer/],
  ["cmpxchg ptr %p, i32 0, i8 0 seq_cst seq_cst", /of one type/],
  ["fence monotonic", /cannot be monotonic/],
  ["call void (i8) %p(i32 %n)", /argument 1 has type i32, not i8/],
  ["call void (i8) %p()", /cannot take 0 arguments/],
  ["call void %p(float signext %x)", /needs an integer/],
  ["musttail call void %p() fence seq_cst", /musttail/],
  ["store ptr blockaddress(@f, %gone), ptr %p", /no block "%gone"/],
  ["ret i32 0", /returns void/],
  ["br i32 %n, label %a, label %a a:", /must be an i1/],
  ["br label %0", /entry block/],
  ["switch i32 %n, label %a [ i32 -1, label %a i32 4294967295, label %a ] a:", /appears twice/],
  ["%a = add i32 %a, 1", /"%a" does not dominate/],
  ["br i1 %c, label %a, label %b a: %r = add i32 1, 1 br label %b b: add i32 %r, 1", /"%r" does not dominate/],
  ["br label %b a: %r = add i32 1, 1 br label %b b: add i32 %r, 1", /"%r" does not dominate/],
  ["br label %a a: %r = phi i32 [ %r, %0 ]", /"%r" does not dominate/],
  ["br i1 %c, label %a, label %a a: phi i32 [ 1, %0 ]", /no value for an edge from "%0"/],
  ["br i1 %c, label %a, label %a a: phi i32 [ 1, %0 ], [ 2, %0 ]", /different values/],
  ["br label %a a: phi i32 [ 1, %0 ], [ 1, %a ]", /more values/],
  ["br label %a a: fence seq_cst phi i32 [ 1, %0 ]", /only phis/],
  ["br label %a a: landingpad i8 cleanup", /only be unwound to/],
  ["invoke void %p() to label %a unwind label %a a:", /must start with a landingpad/],
  [
    "%r = invoke i32 @g() to label %a unwind label %b b: landingpad i8 cleanup br label %a a: add i32 %r, 1",
    /dominate/,
  ],
  [
    "%r = invoke i32 @g() to label %a unwind label %b a: unreachable b: phi i32 [ %r, %0 ] landingpad i8 cleanup",
    /dominate/,
  ],
];

for (const [text, message] of INSTRUCTIONS) {
  Deno.test(`refuses ${text}`, () => assertRefused(inFunction(`${text} ret void`), message));
}

const GLOBALS: [string, RegExp][] = [
  ["@a = alias i8, ptr @b @b = alias i8, getelementptr (i8, ptr @a, i8 1)", /back to itself/],
  ["@a = alias i8, ptr @b @b = external global i8", /must be defined/],
  ["@a = common global i8 1", /common variable/],
  ["%t = type opaque @a = global %t undef", /%t has no size/],
  ["@a = internal hidden global i8 0", /both internal and hidden/],
  ["declare internal void @f()", /cannot be internal/],
  ["declare void @llvm.trap() @a = global ptr @llvm.trap", /has no address/],
  ["@llvm.global_ctors = appending global [1 x i8] zeroinitializer", /array of/],
  ["define void @f() { resume i8 0 }", /personality/],
];

for (const [text, message] of GLOBALS) Deno.test(`refuses ${text}`, () => assertRefused(text, message));

Deno.test("accepts unreachable code out of order, and a definition later in the text", () => {
  assert.equal(
    errorIn(inFunction("br label %b a: %r = add i32 %r, 1 br label %b b: phi i32 [ 0, %0 ], [ %r, %a ] ret void")),
    undefined,
  );
  assert.equal(
    errorIn(inFunction("br label %b a: add i32 %r, 1 ret void b: %r = add i32 1, 1 br label %a")),
    undefined,
  );
});
