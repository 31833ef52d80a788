import { nativeTest } from "../../../../support/toolchain.ts";
import { checkFromC } from "../programs.ts";

nativeTest("a function finds its caller's frame and return address", (machine) =>
  checkFromC(
    machine,
    `declare ptr @llvm.frameaddress.p0(i32)
     declare ptr @llvm.returnaddress(i32)
     define zeroext i1 @inner(ptr %frame, ptr %return) {
       %seenFrame = call ptr @llvm.frameaddress.p0(i32 1)
       %seenReturn = call ptr @llvm.returnaddress(i32 1)
       %sameFrame = icmp eq ptr %seenFrame, %frame
       %sameReturn = icmp eq ptr %seenReturn, %return
       %both = and i1 %sameFrame, %sameReturn
       ret i1 %both
     }
     define zeroext i1 @outer() {
       %frame = call ptr @llvm.frameaddress.p0(i32 0)
       %return = call ptr @llvm.returnaddress(i32 0)
       %result = call i1 @inner(ptr %frame, ptr %return)
       ret i1 %result
     }`,
    "_Bool outer(void);",
    "CHECK(outer())",
  ));

nativeTest("a copy of a va_list is read apart from the original", (machine) =>
  checkFromC(
    machine,
    `declare void @llvm.va_start.p0(ptr)
     declare void @llvm.va_copy.p0(ptr, ptr)
     declare i32 @vsprintf(ptr, ptr, ptr)
     define void @twice(ptr %first, ptr %second, ptr %format, ...) {
       %list = alloca [4 x i64]
       %copy = alloca [4 x i64]
       call void @llvm.va_start.p0(ptr %list)
       call void @llvm.va_copy.p0(ptr %copy, ptr %list)
       call i32 @vsprintf(ptr %first, ptr %format, ptr %list)
       call i32 @vsprintf(ptr %second, ptr %format, ptr %copy)
       ret void
     }`,
    "void twice(char *, char *, char *, ...);",
    `char a[32], b[32];
     twice(a, b, "%d%d%d%d%d%d%d %g", 1, 2, 3, 4, 5, 6, 7, 0.5);
     CHECK(!strcmp(a, "1234567 0.5") && !strcmp(a, b))`,
  ));
