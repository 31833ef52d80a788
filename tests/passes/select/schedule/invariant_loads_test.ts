import { compile } from "../../../../mod.ts";
import { assert } from "../../../deps.ts";
import { everyMachineTest, machineFor } from "../../../support/toolchain.ts";

const GLOBALS = `
  @fixed = external constant [2 x i32]
  @variable = external global i32
  @absent = extern_weak constant i32
  !0 = !{}`;
const SAFE = "align 4 dereferenceable(8)";
const INVARIANT = "load i32, ptr %q, !invariant.load !0";

/** A loop of one block, which changes `*p` by `%v`. */
const tight = (body, attributes = "", type = "i32", operation = "xor") => `
  define void @f(ptr %p, i32 %n, ptr ${attributes} %q) {
  entry:
    br label %loop
  loop:
    %i = phi i32 [0, %entry], [%next, %loop]
    ${body}
    %x = load volatile ${type}, ptr %p
    %y = ${operation} ${type} %x, %v
    store volatile ${type} %y, ptr %p
    %next = add i32 %i, 1
    %more = icmp ne i32 %next, %n
    br i1 %more, label %loop, label %exit
  exit:
    ret void
  }`;

const MEMORY_OPERAND = /\(%\w+[,)]|\(\w+\)$|\[/;

/** How many instructions of the function's one loop touch memory. */
function accessesInLoop(name, ir) {
  const assembly = machineFor(name).machine.compile(GLOBALS + ir, { relocationModel: "pic" });
  const [, , loop] = assembly.match(/^(\.L\w+):$([^]*)\1$/m);
  return loop.split("\n").filter((line) => MEMORY_OPERAND.test(line)).length;
}

for (const name of ["x86_64", "aarch64", "riscv64", "arm", "s390x"]) {
  Deno.test(`a load leaves its loop if its memory is unchanging and surely there (${name})`, () => {
    const bare = accessesInLoop(name, tight("%v = freeze i32 %n"));
    const second = "%at = getelementptr i32, ptr %q, i32 1\n%v = load i32, ptr %at, !invariant.load !0";
    for (
      const [body, attributes, stays] of [
        ["%v = load i32, ptr @fixed", "", 0],
        ["%v = load i32, ptr getelementptr (i32, ptr @fixed, i32 1)", "", 0],
        ["%v = load i32, ptr @variable, !invariant.load !0", "", 0],
        [`%v = ${INVARIANT}`, SAFE, 0],
        [second, SAFE, 0],
        ["%v = load i32, ptr @variable", "", 1],
        ["%v = load volatile i32, ptr @fixed", "", 1],
        ["%v = load i32, ptr @absent", "", 1],
        ["%v = load i32, ptr getelementptr (i32, ptr @fixed, i32 2)", "", 1],
        ["%v = load i32, ptr getelementptr (i32, ptr @fixed, i32 -1)", "", 1],
        ["%v = load i32, ptr %q", SAFE, 1],
        [`%v = ${INVARIANT}`, "align 4", 1],
        [`%v = ${INVARIANT}`, "dereferenceable(8)", 1],
        [`%v = ${INVARIANT}`, "align 4 dereferenceable_or_null(8)", 1],
        [second, "align 4 dereferenceable(7)", 1],
      ]
    ) assert.equal(accessesInLoop(name, tight(body, attributes)) - bare, stays, `${attributes} ${body}`);
  });

  Deno.test(`a tight loop keeps its constants in registers (${name})`, () => {
    assert.equal(accessesInLoop(name, tight("%v = fneg double 1.2345", "", "double", "fmul")), 2);
    if (name !== "x86_64" && name !== "aarch64") return;
    const vector = "%v = bitcast <2 x i64> <i64 12345, i64 678> to <4 x i32>";
    assert.equal(accessesInLoop(name, tight(vector, "", "<4 x i32>", "add")), 2);
  });
}

Deno.test("a loop with more constants than registers reads them in place", () => {
  const steps = Array.from({ length: 20 }, (_, i) => `%v${i + 1} = fadd double %v${i}, ${i + 3}.125`);
  const body = ["%v0 = load volatile double, ptr %q", ...steps, "%v = fadd double %v20, 0.75"].join("\n");
  const assembly = machineFor("x86_64").machine.compile(tight(body, "", "double", "fmul"));
  assert.equal(assembly.match(/addsd\s+\.L/g).length, 21);
});

/** Sums a load over `n` trips, which may be none. */
const summing = (name, load, attributes = "") => `
  define i32 @${name}(ptr ${attributes} %q, i32 %n) {
  entry:
    br label %head
  head:
    %i = phi i32 [0, %entry], [%next, %body]
    %sum = phi i32 [0, %entry], [%total, %body]
    %more = icmp slt i32 %i, %n
    br i1 %more, label %body, label %exit
  body:
    %v = ${load}
    %w = mul i32 %v, %v
    %total = add i32 %sum, %w
    %next = add i32 %i, 1
    br label %head
  exit:
    ret i32 %sum
  }`;

const USED_AFTER_RELEASE = `
  declare void @release(ptr)
  define i32 @late(ptr ${SAFE} %q, i32 %n) {
  entry:
    br label %loop
  loop:
    %i = phi i32 [0, %entry], [%next, %loop]
    %v = ${INVARIANT}
    %next = add i32 %i, 1
    %more = icmp ne i32 %next, %n
    br i1 %more, label %loop, label %done
  done:
    call void @release(ptr %q)
    %rare = icmp eq i32 %n, 3
    br i1 %rare, label %use, label %exit
  use:
    ret i32 %v
  exit:
    ret i32 0
  }`;

everyMachineTest("hoisted loads keep their values, and none reads memory that is not there", async (machine) => {
  const ir = GLOBALS + summing("constant", "load i32, ptr getelementptr (i32, ptr @fixed, i32 1)") +
    summing("known", INVARIANT, SAFE) + summing("unknown", INVARIANT) + summing("weak", "load i32, ptr @absent") +
    USED_AFTER_RELEASE;
  const c = `#include <stdio.h>
    #include <sys/mman.h>
    const int fixed[2] = {2, 3};
    int constant(int *, int), known(int *, int), unknown(int *, int), weak(int *, int), late(int *, int);
    void release(int *page) { munmap(page, 4096); }
    int main(void) {
      int *page = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      *page = 5;
      printf("%d %d %d %d ", constant(0, 4), known(page, 3), unknown(0, 0), weak(0, 0));
      printf("%d", late(page, 3));
    }`;
  assert.equal(await machine.run(ir, { c }), "36 75 0 0 5");
});

Deno.test("on a GPU, a load that is only invariant waits for its loop to run", () => {
  const ptx = compile("!0 = !{}" + summing("f", INVARIANT), { triple: "nvptx64-nvidia-cuda" }).right;
  assert(ptx.search(/\bld\.(?!param)/) > ptx.search(/\bbra\b/));
});
