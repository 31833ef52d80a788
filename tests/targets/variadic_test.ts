import { assert } from "../deps.ts";
import { nativeTest } from "../support/toolchain.ts";

nativeTest("unnamed arguments are found after a named one that did not fit the last register", async (machine) => {
  const ir = `
    @format = constant [7 x i8] c"%d %ld\\00"
    declare i32 @vprintf(ptr, ptr)
    declare void @llvm.va_start.p0(ptr)
    define void @show(i64, i64, i64, i64, i64, i64, i64, i128, ...) {
      %list = alloca [4 x i64]
      call void @llvm.va_start.p0(ptr %list)
      call i32 @vprintf(ptr @format, ptr %list)
      ret void
    }`;
  const c = `
    void show(long, long, long, long, long, long, long, __int128, ...);
    int main(void) { show(1, 2, 3, 4, 5, 6, 7, 8, 90, 100L); }`;
  assert.equal(await machine.run(ir, { c }), "90 100");
});
