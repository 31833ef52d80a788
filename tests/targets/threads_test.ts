/** Atomics and thread-local variables, under real threads. */

import { assert } from "../deps.ts";
import { everyMachineTest } from "../support/toolchain.ts";

const inThreads = (body: string, report: string) =>
  `#include <pthread.h>
  #include <stdio.h>
  void *work(void *id) { ${body} }
  int main() {
    pthread_t threads[4];
    for (long i = 0; i < 4; i++) pthread_create(threads + i, 0, work, (void *)i);
    for (long i = 0; i < 4; i++) pthread_join(threads[i], 0);
    ${report}
  }`;

everyMachineTest("no atomic update is lost", async (machine) => {
  const ir = `@byte = global i8 0
    @half = global i16 0
    @word = global i32 0
    @lock = global i32 0
    @guarded = global i64 0
    define void @step() {
    entry:
      atomicrmw add ptr @byte, i8 1 monotonic
      atomicrmw sub ptr @half, i16 1 seq_cst
      atomicrmw xor ptr @word, i32 5 acq_rel
      br label %spin
    spin:
      %pair = cmpxchg ptr @lock, i32 0, i32 1 acquire monotonic
      %taken = extractvalue { i32, i1 } %pair, 1
      br i1 %taken, label %inside, label %wait
    wait:
      call i32 @sched_yield()
      br label %spin
    inside:
      %old = load i64, ptr @guarded
      %new = add i64 %old, 1
      store i64 %new, ptr @guarded
      fence release
      fence seq_cst
      store atomic i32 0, ptr @lock seq_cst, align 4
      ret void
    }
    declare i32 @sched_yield()`;
  const c = "extern unsigned char byte; extern short half; extern int word; extern long guarded; void step(void);\n" +
    inThreads("for (int i = 0; i < 5001; i++) step();", `printf("%d %d %d %ld", byte, half, word, guarded);`);
  assert.equal(await machine.run(ir, { c }), `${20004 % 256} -20004 0 20004`);
});

everyMachineTest("each thread has its own variables, in every model", async (machine) => {
  const models = ["", "(localdynamic)", "(initialexec)", "(localexec)"];
  const ir = models.map((model, i) =>
    `@counts${i} = ${i % 2 ? "internal " : ""}thread_local${model} global [2 x i64] [i64 -1, i64 ${i}]
    define i64 @bump${i}(i64 %by) {
      %second = getelementptr i64, ptr @counts${i}, i64 1
      %old = load i64, ptr %second
      %new = add i64 %old, %by
      store i64 %new, ptr %second
      ret i64 %new
    }`
  ).join("\n");
  const c = `long ${models.map((_, i) => `bump${i}(long)`)}, sums[4];\n` + inThreads(
    models.map((_, i) => `bump${i}((long)id); sums[(long)id] += bump${i}(10);`).join(""),
    `for (int i = 0; i < 4; i++) printf("%ld ", sums[i]);`,
  );
  for (const relocationModel of ["pic", "static"] as const) {
    const link = relocationModel === "static" && machine.name === "mipsel" ? ["-no-pie"] : [];
    assert.equal(await machine.run(ir, { c, link, options: { relocationModel } }), "46 50 54 58 ");
  }
});
