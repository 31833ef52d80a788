import { assert } from "../deps.ts";
import { checkFromC } from "../passes/lower/build/programs.ts";
import { everyMachineTest } from "../support/toolchain.ts";

everyMachineTest(
  "__builtin_longjmp comes back to a realigned frame, or is refused where `llc` lacks it",
  async (machine) => {
    const values = Array.from({ length: 12 }, (_, i) => i);
    const load = (name: string) => values.map((i) => `%${name}${i} = call i64 @next()`).join("\n");
    const use = (name: string) => values.map((i) => `call void @add(i64 %${name}${i})`).join("\n");
    const ir = `declare i32 @llvm.eh.sjlj.setjmp(ptr)
    declare void @llvm.eh.sjlj.longjmp(ptr)
    declare ptr @llvm.frameaddress.p0(i32)
    declare ptr @llvm.stacksave.p0()
    declare i64 @next()
    declare void @add(i64)
    define void @leave(ptr %buffer) {
      ${load("other")}
      ${use("other")}
      call void @llvm.eh.sjlj.longjmp(ptr %buffer)
      unreachable
    }
    define void @guarded() {
      %buffer = alloca [5 x ptr], align 64
      ${load("old")}
      %frame = call ptr @llvm.frameaddress.p0(i32 0)
      store ptr %frame, ptr %buffer
      %stack = call ptr @llvm.stacksave.p0()
      %third = getelementptr ptr, ptr %buffer, i64 2
      store ptr %stack, ptr %third
      %again = call i32 @llvm.eh.sjlj.setjmp(ptr %buffer)
      %first = icmp eq i32 %again, 0
      br i1 %first, label %try, label %catch
    catch:
      ${use("old")}
      ret void
    try:
      ${load("new")}
      ${use("new")}
      call void @leave(ptr %buffer)
      ret void
    }`;
    if (["aarch64", "riscv64", "mipsel", "sparc64"].includes(machine.name)) {
      return assert.throws(() => machine.compile(ir), /llvm\.eh\.sjlj/);
    }
    await checkFromC(
      machine,
      ir,
      "int64_t count, sum; void guarded(void); int64_t next(void) { return ++count; } void add(int64_t n) { sum += n; }",
      "for (int i = 1; i < 4; i++) { guarded(); CHECK(sum == count * (count + 1) / 2 && count == 36 * i); }",
    );
  },
);
