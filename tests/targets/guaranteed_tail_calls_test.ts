import { assert } from "../deps.ts";
import { checkFromC } from "../passes/lower/build/programs.ts";
import { checkMixed } from "../support/cross_calls.ts";
import { everyMachine, nativeTest, testOn } from "../support/toolchain.ts";

const poppingTest = testOn("x86_64", "aarch64", "arm");

const upTo = (length: number) => Array.from({ length }, (_, i) => i);

/** How many arguments each function of a ring takes. Each passes the next more or fewer than it was given. */
const COUNTS = [1, 30, 3, 12, 13, 2, 700, 9];

/**
 * A ring of functions in two modules, whose last step calls `@finish`. Each mixes some of its arguments into a sum, and
 * passes on the rest in another order. A short function calls the next through a pointer.
 */
function ring(convention: string, marker: string, counts: number[]): [string, string] {
  const types = (k: number) => `i32, i32, ${upTo(counts[k]).map(() => "i32")}`;
  const define = (k: number) => {
    const [count, next] = [counts[k], (k + 1) % counts.length];
    const passed = upTo(counts[next]).map((i) => i % 5 === 0 ? "i32 %sum" : `i32 %a${(3 * i + 1) % count}`);
    return `@pointer${k} = global ptr @f${next}
      define ${convention} i32 @f${k}(i32 %n, i32 %old, ${upTo(count).map((i) => `i32 %a${i}`)}) uwtable ${
      k === 3 && marker === "tail" ? "sspreq" : ""
    } {
        %done = icmp eq i32 %n, 0
        br i1 %done, label %stop, label %again
      stop:
        %result = call i32 @finish(i32 %old)
        ret i32 %result
      again:
        %m = sub i32 %n, 1
        %scaled = mul i32 %old, 31
        %ends = xor i32 %a${count >> 1}, %a${count - 1}
        %mixed = add i32 %scaled, %ends
        %sum = add i32 %mixed, %n
        %callee = load volatile ptr, ptr @pointer${k}
        %r = ${marker} call ${convention} i32 ${count < 10 ? "%callee" : `@f${next}`}(i32 %m, i32 %sum, ${passed})
        ret i32 %r
      }`;
  };
  const half = (parity: number) =>
    [
      "declare i32 @finish(i32)",
      ...counts.map((_, k) => k % 2 === parity ? define(k) : `declare ${convention} i32 @f${k}(${types(k)})`),
    ]
      .join("\n");
  return [half(0), half(1)];
}

function ringSum(counts: number[], steps: number) {
  let [sum, values] = [0, [7]];
  for (let n = steps, k = 0; n > 0; n--) {
    const [old, count] = [values, counts[k]];
    sum = Math.imul(sum, 31) + (old[count >> 1] ^ old[count - 1]) + n | 0;
    k = (k + 1) % counts.length;
    values = new Array(counts[k]);
    for (let i = 0; i < counts[k]; i++) values[i] = i % 5 === 0 ? sum : old[(3 * i + 1) % count];
  }
  return sum;
}

const RINGS = [["tailcc", "tail", poppingTest], ["swifttailcc", "musttail", nativeTest], [
  "fastcc",
  "tail",
  testOn("x86_64"),
]] as const;

for (const [convention, marker, test] of RINGS) {
  test(`a ${marker} call by ${convention} jumps with any number of arguments`, (machine) => {
    const counts = convention === "tailcc" ? COUNTS : COUNTS.slice(0, 6);
    const [first, second] = ring(convention, marker, counts);
    const start = `define i32 @start(i32 %n) {
      %local = alloca i32
      store volatile i32 5, ptr %local
      %a = call ${convention} i32 @f0(i32 %n, i32 0, i32 7)
      %b = call ${convention} i32 @f0(i32 3, i32 0, i32 7)
      %kept = load volatile i32, ptr %local
      %both = add i32 %a, %b
      %all = add i32 %both, %kept
      ret i32 %all
    }`;
    // Both calls end in the same function, and so at the same depth, unless some call is no jump.
    const steps = 3 + 4 * counts.length;
    const c = `int start(int);
      int finish(int sum) {
        static void *first;
        if (!first) first = __builtin_frame_address(0);
        return first == __builtin_frame_address(0) ? sum : 0;
      }
      int main() { printf("%d", start(${steps})); return 0; }`;
    const expected = ringSum(counts, steps) + ringSum(counts, 3) + 5 | 0;
    // On x86-64, llc drops the stack arguments of such a musttail call.
    const withLlc = marker === "tail" || machine.name !== "x86_64";
    return checkMixed(machine, [`${first}\n${start}`, second], c, `${expected}`, {
      tailCallOpt: convention === "fastcc",
      withLlc,
    });
  }, ["llc-22"]);
}

poppingTest("an exception is caught after tail calls have moved the stack", (machine) => {
  const counts = COUNTS.slice(0, 6);
  const [first, second] = ring("tailcc", "tail", counts);
  const catcher = `declare i32 @__gxx_personality_v0(...)
    declare ptr @__cxa_begin_catch(ptr)
    declare void @__cxa_end_catch()
    declare void @show(i32, ${upTo(10).map(() => "i32")})
    define void @start(i32 %limit) uwtable personality ptr @__gxx_personality_v0 {
    entry:
      br label %again
    again:
      %n = phi i32 [0, %entry], [%next, %pad]
      invoke tailcc i32 @f1(i32 %n, i32 0, ${upTo(counts[1]).map(() => "i32 1")}) to label %end unwind label %pad
    pad:
      %pair = landingpad { ptr, i32 } catch ptr null
      %exception = extractvalue { ptr, i32 } %pair, 0
      call ptr @__cxa_begin_catch(ptr %exception)
      call void @__cxa_end_catch()
      call void @show(i32 %n, ${upTo(10).map((i) => `i32 ${i}`)})
      %next = add i32 %n, 1
      %more = icmp ult i32 %next, %limit
      br i1 %more, label %again, label %end
    end:
      ret void
    }`;
  // The stack pointer at each call of `show` must be the same.
  const c = `extern char _ZTIi[]; void *__cxa_allocate_exception(long), __cxa_throw(void *, void *, void *), start(int);
    int finish(int sum) { __cxa_throw(__cxa_allocate_exception(4), _ZTIi, 0); }
    void show(int n, ${upTo(10).map((i) => `int a${i}`)}) {
      static char *first;
      if (!first) first = __builtin_frame_address(0);
      printf("%d ", first == __builtin_frame_address(0) ? n + a9 : -1);
    }
    int main() { start(7); return 0; }`;
  const options = { link: ["-lstdc++"], withLlc: false };
  return checkMixed(machine, [first, `${second}\n${catcher}`], c, "9 10 11 12 13 14 15 ", options);
});

poppingTest("a tail call by tailcc jumps with byval copies, and with a result in memory", (machine) => {
  // Enough to overflow the stack, if either call were no jump.
  const steps = 100_000;
  const copy = "ptr byval([40 x i32]) align 32";
  const result = "{ i32, i32, i32, i32, i32, i32, i32, i32, i32, i32 }";
  const narrow = `declare tailcc ${result} @wide(${copy}, i32, ${copy})
    define tailcc ${result} @narrow(i32 %n, ${copy} %a) {
      %m = sub i32 %n, 1
      %r = tail call tailcc ${result} @wide(${copy} %a, i32 %m, ${copy} %a)
      ret ${result} %r
    }
    define i32 @start(i32 %n, ptr %a) {
      %r = call tailcc ${result} @narrow(i32 %n, ${copy} %a)
      %last = extractvalue ${result} %r, 9
      ret i32 %last
    }`;
  const wide = `@seen = global i32 0
    declare tailcc ${result} @narrow(i32, ${copy})
    define tailcc ${result} @wide(${copy} %a, i32 %n, ${copy} %b) {
      %from = getelementptr i32, ptr %a, i32 39
      %to = getelementptr i32, ptr %b, i32 39
      %first = load i32, ptr %a
      %address = ptrtoint ptr %b to i32
      store volatile i32 %address, ptr @seen
      %seen = load volatile i32, ptr @seen
      %misaligned = and i32 %seen, 31
      %step = add i32 %first, %misaligned
      %old = load i32, ptr %from
      %new = add i32 %old, %step
      store i32 %new, ptr %to
      %done = icmp eq i32 %n, 0
      br i1 %done, label %stop, label %again
    stop:
      %whole = insertvalue ${result} zeroinitializer, i32 %new, 9
      ret ${result} %whole
    again:
      %r = tail call tailcc ${result} @narrow(i32 %n, ${copy} %b)
      ret ${result} %r
    }`;
  const c =
    `int start(int, int *), a[40] __attribute__((aligned(32))) = { 3, [39] = 1 }; int main() { printf("%d", start(${steps}, a)); return 0; }`;
  return checkMixed(machine, [narrow, wide], c, `${3 * steps + 1}`, { withLlc: false });
});

// PowerPC jumps only to a function that is sure to share the TOC.
everyMachine({ except: ["ppc64le"] })(
  "musttail hands on variadic arguments, even after it has read them and called others",
  (machine) => {
    const thunks = `declare i32 @onward(ptr, ...)
    declare i32 @printf(ptr, ...)
    define i32 @thunk(ptr %format, ...) {
      %list = alloca [4 x i64]
      call void @llvm.va_start(ptr %list)
      %first = va_arg ptr %list, i32
      call i32 (ptr, ...) @printf(ptr @prefix, i32 %first, double 0.5, double 0.25)
      %rest = getelementptr i8, ptr %format, i32 1
      %r = musttail call i32 (ptr, ...) @onward(ptr %rest, ...)
      ret i32 %r
    }
    @prefix = private constant [11 x i8] c"%d %g %g: \\00"`;
    const onward = `declare i32 @printf(ptr, ...)
    @pointer = global ptr @printf
    define i32 @onward(ptr %format, ...) {
      %callee = load volatile ptr, ptr @pointer
      %r = musttail call i32 (ptr, ...) %callee(ptr %format, ...)
      ret i32 %r
    }`;
    const values = upTo(10).flatMap((i) => [`${i + 1}`, `${i}.5`]);
    const c = `int thunk(char *, ...); int main() { thunk("x${"%d %g ".repeat(10)}", ${values}); return 0; }`;
    return checkMixed(machine, [thunks, onward], c, `1 0.5 0.25: ${values.join(" ")} `, { withLlc: false });
  },
);

testOn("arm")("a tailcc call jumps through a pointer although its arguments take every register", (machine) => {
  const floats = upTo(8).map((i) => `double %x${i}`);
  const hop = (name: string, own: string, next: string, passed: string) =>
    `@${name}.next = global ptr @${next}
     define tailcc i32 @${name}(i32 %n, i32 %a, i32 %b, i32 %c, ${floats}${own}) {
       %done = icmp eq i32 %n, 0
       br i1 %done, label %stop, label %again
     stop:
       ret i32 %a
     again:
       %m = sub i32 %n, 1
       %sum = add i32 %a, ${own ? "%d" : "1"}
       %callee = load volatile ptr, ptr @${name}.next
       %r = tail call tailcc i32 %callee(i32 %m, i32 %b, i32 %c, i32 %sum, ${floats}${passed})
       ret i32 %r
     }`;
  const ir = `${hop("even", "", "odd", ", i32 3")}\n${hop("odd", ", i32 %d", "even", "")}
    define i32 @start(i32 %n) {
      %r = call tailcc i32 @even(i32 %n, i32 0, i32 0, i32 0, ${upTo(8).map(() => "double 0.0")})
      ret i32 %r
    }`;
  return checkFromC(machine, ir, "int start(int);", "CHECK(start(3000000) == 2000000)");
});

testOn("x86_64")("tail calls that move the return address can be unwound at each instruction", async (machine) => {
  const [first, second] = ring("tailcc", "tail", COUNTS.slice(0, 6));
  const ir = `${first}\n${second}`.replaceAll(/^declare .*$/gm, "") + `
    declare i32 @finish(i32)
    define i32 @start() uwtable {
      %r = call tailcc i32 @f0(i32 8, i32 0, i32 7)
      ret i32 %r
    }`;
  // The trap flag stops after each instruction. The handler then unwinds to main, and checks its rbp.
  const c = `#include <signal.h>
    #include <unwind.h>
    int main(), start(void), steps, lost, found;
    void *frame;
    int finish(int sum) { return sum; }
    _Unwind_Reason_Code visit(struct _Unwind_Context *c, void *unused) {
      found |= _Unwind_GetRegionStart(c) == (long)main && _Unwind_GetGR(c, 6) == (long)frame;
      return found ? _URC_END_OF_STACK : _URC_NO_REASON;
    }
    void step(int unused) { found = 0, steps++; _Unwind_Backtrace(visit, 0); lost += !found; }
    int main() {
      signal(SIGTRAP, step);
      frame = __builtin_frame_address(0);
      __asm__ volatile("pushfq; orq $256, (%rsp); popfq");
      int sum = start();
      __asm__ volatile("pushfq; andq $-257, (%rsp); popfq");
      printf("%d %d %d", sum, steps > 100, lost);
      return 0;
    }`;
  for (const options of [{ fileType: "obj" }, { framePointer: "all" }, { optLevel: 0 }] as const) {
    assert.equal(
      await machine.run(ir, { c, options, link: ["-mno-red-zone"] }),
      `${ringSum(COUNTS.slice(0, 6), 8)} 1 0`,
    );
  }
});
