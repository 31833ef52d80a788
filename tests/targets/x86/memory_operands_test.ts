import { assert } from "../../deps.ts";
import { toolTest } from "../../support/toolchain.ts";
import { machine, programs } from "./snippets.ts";

toolTest("calls, reference counts and thread-local variables are reached in memory", programs, async () => {
  const ir = `
    @counts = internal thread_local global [2 x i64] [i64 5, i64 6]
    define i64 @method(ptr %object, i64 %x) {
      %slot = getelementptr ptr, ptr %object, i64 1
      %f = load ptr, ptr %slot
      %r = call i64 %f(i64 %x, i64 3)
      %own = load ptr, ptr %object
      %s = call i64 %own(ptr %own, i64 %r)
      ret i64 %s
    }
    define i32 @release(ptr %count) {
      %old = atomicrmw sub ptr %count, i32 1 release
      %last = icmp eq i32 %old, 1
      br i1 %last, label %free, label %keep
    free:
      store i32 77, ptr %count
      ret i32 1
    keep:
      ret i32 0
    }
    define i64 @count() {
      %first = load i64, ptr @counts
      %second = getelementptr i64, ptr @counts, i64 1
      %old = load i64, ptr %second
      %sum = add i64 %old, %first
      store i64 %sum, ptr %second
      store i64 %old, ptr @counts
      ret i64 %sum
    }`;
  const c = `
    #include <stdio.h>
    long method(void *, long), count(void);
    int release(int *);
    long times(long a, long b) { return a * b; }
    long ifSelf(void *f, long x) { return f == ifSelf ? x : -1; }
    int main(void) {
      void *table[] = {ifSelf, times};
      int references = 2, kept = release(&references), freed = release(&references);
      long first = count();
      printf("%ld %d %d %d %ld %ld", method(table, 7), kept, freed, references, first, count());
    }`;
  assert.equal(await machine.run(ir, { c }), "21 0 1 77 11 17");
  assert.equal(
    await machine.run(ir, { c, options: { relocationModel: "static" }, link: ["-no-pie"] }),
    "21 0 1 77 11 17",
  );
});
