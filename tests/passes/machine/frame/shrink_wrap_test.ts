import { assert } from "../../../deps.ts";
import { nativeTest } from "../../../support/toolchain.ts";

/** Each returns early for some arguments. `visit` gives its argument plus one. */
const FUNCTIONS = {
  guarded: `%none = icmp eq i64 %x, 0
      br i1 %none, label %done, label %work
    work:
      %a = call i64 @visit(i64 %x)
      %b = call i64 @visit(i64 %y)
      %ab = mul i64 %a, %b
      %sum = add i64 %ab, %x
      br label %done
    done:
      %r = phi i64 [%y, %0], [%sum, %work]
      ret i64 %r`,
  // A value that is made before the prologue outlives a call, and the exits are laid out around the frame.
  staged: `%early = mul i64 %x, %y
      %none = icmp eq i64 %x, 0
      br i1 %none, label %rare, label %next, !prof !{!"branch_weights", i32 1, i32 9999}
    next:
      %one = icmp eq i64 %x, 1
      br i1 %one, label %common, label %work, !prof !{!"branch_weights", i32 9, i32 1}
    rare:
      %negated = sub i64 0, %y
      ret i64 %negated
    common:
      ret i64 %early
    work:
      %local = alloca i64
      store volatile i64 %y, ptr %local
      %a = call i64 @visit(i64 %x)
      %kept = load volatile i64, ptr %local
      %sum = add i64 %a, %early
      %r = add i64 %sum, %kept
      ret i64 %r`,
  looping: `%none = icmp eq i64 %x, 0
      br i1 %none, label %done, label %loop
    loop:
      %i = phi i64 [%x, %0], [%less, %loop]
      %sum = phi i64 [%y, %0], [%more, %loop]
      %more = call i64 @visit(i64 %sum)
      %less = sub i64 %i, 1
      %over = icmp eq i64 %less, 0
      br i1 %over, label %done, label %loop
    done:
      %r = phi i64 [7, %0], [%more, %loop]
      ret i64 %r`,
};
const EXPECTED = "5 13 20 -5 5 18 7 6 7 ";

const IR = `declare i64 @visit(i64)\n` +
  Object.entries(FUNCTIONS).map(([name, body]) => `define i64 @${name}(i64 %x, i64 %y) uwtable {\n${body}\n}`).join(
    "\n",
  );

/** On x86 the trap flag also has the unwinder start from every instruction. */
const COMPANION = `#include <signal.h>
  #include <stdio.h>
  #include <unwind.h>
  int main();
  static _Unwind_Reason_Code seek(struct _Unwind_Context *context, void *found) {
    if (_Unwind_GetRegionStart(context) == (unsigned long) main) *(int *) found = 1;
    return _URC_NO_REASON;
  }
  static volatile int lost;
  static void unwind(int unused) { int found = 0; _Unwind_Backtrace(seek, &found); lost += !found; }
  static volatile int stepping;
  long visit(long x) { if (!stepping) unwind(0); return x + 1; }
  #ifdef __x86_64__
  __attribute__((naked)) static void toggleTrap() {
    asm("pushfq; .cfi_adjust_cfa_offset 8; xorq $256, (%rsp); popfq; .cfi_adjust_cfa_offset -8; ret");
  }
  #define TOGGLE() (stepping ^= 1, toggleTrap())
  #else
  #define TOGGLE()
  #endif
  long ${Object.keys(FUNCTIONS).map((name) => `${name}(long, long)`)};
  long (*functions[])(long, long) = { ${Object.keys(FUNCTIONS)} };
  int main() {
    signal(SIGTRAP, unwind);
    for (int i = 0; i < 9; i++) {
      TOGGLE();
      long result = functions[i / 3](i % 3, 5);
      TOGGLE();
      printf("%ld ", result);
    }
    if (lost) puts("cannot unwind");
  }`;

for (const framePointer of ["none", "all"] as const) {
  nativeTest(`late prologues keep values and unwind, with frame pointer ${framePointer}`, async (machine) => {
    assert.equal(await machine.run(IR, { c: COMPANION, options: { framePointer } }), EXPECTED);
    const bodies = machine.compile(IR, { framePointer }).split(".cfi_startproc").slice(1);
    const branchesFirst = (body: string) => /^\t(j[a-z]+|cbn?z|b\.)/m.test(body.split(".cfi_")[0]);
    assert.deepEqual(bodies.map(branchesFirst), [true, true, true]);
  });
}

nativeTest("an exception passes through a late prologue, which gives back its caller's registers", async (machine) => {
  const ir = `${IR}
    declare i32 @__gcc_personality_v0(...)
    declare void @report(i64, i64)
    define void @outer(i64 %a, i64 %b) personality ptr @__gcc_personality_v0 {
      invoke i64 @staged(i64 2, i64 5) to label %done unwind label %caught
    caught:
      landingpad { ptr, i32 } cleanup
      call void @report(i64 %a, i64 %b)
      br label %done
    done:
      ret void
    }`;
  const c = `#include <stdio.h>
    #include <unwind.h>
    void outer(long, long);
    static struct _Unwind_Exception thrown;
    static _Unwind_Reason_Code onward() { return _URC_NO_REASON; }
    long visit(long x) { return _Unwind_ForcedUnwind(&thrown, onward, 0); }
    void report(long a, long b) { printf("%ld %ld", a, b); }
    int main() { outer(123, 456); }`;
  assert.equal(await machine.run(ir, { c }), "123 456");
});

nativeTest("a leaf's locals and stack arguments survive a signal", async (machine) => {
  const parameters = Array.from({ length: 10 }, (_, i) => `i64 %a${i}`);
  const leaf = (name: string, words: number, attributes = "") =>
    `define i64 @${name}(${parameters}) ${attributes} {
      %local = alloca [${words} x i64]
      store volatile i64 %a9, ptr %local
      store volatile i32 0, ptr @signalled
      br label %wait
    wait:
      %seen = load volatile i32, ptr @signalled
      %again = icmp eq i32 %seen, 0
      br i1 %again, label %wait, label %done
    done:
      %kept = load volatile i64, ptr %local
      %r = add i64 %kept, %a8
      ret i64 %r
    }\n`;
  const ir = `@signalled = global i32 0\n${leaf("small", 15)}${leaf("large", 17)}`;
  const c = `#include <signal.h>
    #include <stdio.h>
    #include <unistd.h>
    extern volatile int signalled;
    long small(), large();
    void note(int unused) { signalled = 1; }
    #define ARGUMENTS 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 30L, 4L
    int main() { signal(SIGALRM, note); ualarm(2000, 2000); printf("%ld %ld", small(ARGUMENTS), large(ARGUMENTS)); }`;
  assert.equal(await machine.run(ir, { c }), "34 34");
  const isBelow = (attributes: string) =>
    /-\d+\(%rsp\)/.test(machine.compile(`@signalled = global i32 0\n${leaf("f", 2, attributes)}`));
  assert.deepEqual(["", "noredzone"].map(isBelow), [machine.name === "x86_64", false]);
});
