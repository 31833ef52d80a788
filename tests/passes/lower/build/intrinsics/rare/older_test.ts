import { nativeTest } from "../../../../../support/toolchain.ts";
import { checkFromC } from "../../programs.ts";

nativeTest("intrinsics keep their meaning under older names and signatures", (machine) =>
  checkFromC(
    machine,
    `define void @copy(i8* %to, i8* %from) {
       call void @llvm.memset.p0i8.i64(i8* %to, i8 120, i64 5, i32 0, i1 false)
       %same = call i8* @llvm.invariant.group.barrier(i8* %from)
       call void @llvm.memcpy.p0i8.p0i8.i32(i8* %to, i8* %same, i32 3, i32 1, i1 false)
       ret void
     }
     define i32 @zeros(i32 %x) { %r = call i32 @llvm.ctlz.i32(i32 %x) ret i32 %r }
     define float @sum(float %x) {
       %r = call float @llvm.experimental.vector.reduce.v2.fadd.f32.v2f32(float %x, <2 x float> <float 1.0, float 2.0>)
       ret float %r
     }
     define float @as_half(double %x) {
       %bits = call i16 @llvm.convert.to.fp16.f64(double %x)
       %r = call float @llvm.convert.from.fp16.f32(i16 %bits)
       ret float %r
     }
     define i8* @retained(i8* %p) { %r = tail call i8* @llvm.objc.retain(i8* %p) ret i8* %r }`,
    `void copy(char *, char *); int zeros(int); float sum(float), as_half(double); char *retained(char *);
     char *objc_retain(char *p) { return p + 1; }`,
    `char text[6] = ""; copy(text, "abcd"); CHECK(!strcmp(text, "abcxx"));
     CHECK(zeros(0) == 32 && zeros(1) == 31 && sum(4) == 7 && as_half(2049) == 2048 && retained(text) == text + 1)`,
  ));
