import { nativeTest } from "../../../support/toolchain.ts";
import { checkFromC } from "./programs.ts";

const UPDATES = {
  xchg: "v",
  sub: "old - v",
  nand: "~(old & v)",
  umax: "old > v ? old : v",
  uinc_wrap: "old >= v ? 0 : old + 1",
  udec_wrap: "old == 0 || old > v ? v : old - 1",
  usub_cond: "old >= v ? old - v : old",
  usub_sat: "old >= v ? old - v : 0",
};

nativeTest("atomicrmw stores the update and gives the old value", async (machine) => {
  const types = Object.entries({ i8: "uint8_t", i64: "uint64_t", i128: "unsigned __int128" });
  const all = types.flatMap(([type, c]) =>
    Object.entries(UPDATES).map(([name, update]) => ({ type, c, name, update }))
  );
  await checkFromC(
    machine,
    all.map(({ type, name }) =>
      `define ${type} @${name}_${type}(ptr %p, ${type} %v) {
         %old = atomicrmw ${name} ptr %p, ${type} %v acq_rel
         ret ${type} %old
       }`
    ).join("\n"),
    all.map(({ type, c, name }) => `${c} ${name}_${type}(${c} *, ${c});`).join(""),
    `for (int i = -2; i < 3; i++) for (int j = -2; j < 3; j++) {${
      all.map(({ type, c, name, update }) =>
        `{ ${c} old = i, v = j, cell = old; CHECK(${name}_${type}(&cell, v) == old && cell == (${c}) (${update})); }`
      ).join("\n")
    }}`,
  );
});

nativeTest("threads lose no update", (machine) =>
  checkFromC(
    machine,
    `@sum = global double 0.0
     @count = global i16 0
     @wide = global i128 18446744073709551000
     define void @step() {
     entry:
       atomicrmw fadd ptr @sum, double 0.5 monotonic
       atomicrmw add ptr @wide, i128 1 seq_cst
       %first = load atomic i16, ptr @count acquire, align 2
       br label %retry
     retry:
       %expected = phi i16 [ %first, %entry ], [ %found, %retry ]
       %next = add i16 %expected, 1
       %pair = cmpxchg weak ptr @count, i16 %expected, i16 %next release monotonic
       %found = extractvalue { i16, i1 } %pair, 0
       %done = extractvalue { i16, i1 } %pair, 1
       br i1 %done, label %end, label %retry
     end:
       fence seq_cst
       ret void
     }`,
    `#include <pthread.h>
     extern double sum; extern uint16_t count; extern unsigned __int128 wide;
     void *work(void *unused) { for (int i = 0; i < 20000; i++) step(); return 0; }`,
    `pthread_t threads[3];
     for (int i = 0; i < 3; i++) pthread_create(threads + i, 0, work, 0);
     for (int i = 0; i < 3; i++) pthread_join(threads[i], 0);
     CHECK(sum == 30000); CHECK(count == 60000); CHECK(wide - 18446744073709551000ull == 60000)`,
  ));
