import { everyMachineTest } from "../../../../../support/toolchain.ts";
import { assertRefused, checkFromC } from "../../programs.ts";
import { withEnvironment } from "./trials.ts";

const ENVIRONMENTS = { x86_64: "i256", i386: "i256", aarch64: "i64", riscv64: "i64", ppc64le: "i64", sparc64: "i64" };

function wrappers({ name }, attributes) {
  const types = { fpenv: ENVIRONMENTS[name] ?? "i32", fpmode: "i32" };
  return `
    define i32 @rounding() ${attributes} { %r = call i32 @llvm.get.rounding() ret i32 %r }
    define i32 @old_rounding() ${attributes} { %r = call i32 @llvm.flt.rounds() ret i32 %r }
    define void @set_rounding(i32 %mode) ${attributes} { call void @llvm.set.rounding(i32 %mode) ret void }
  ` + Object.entries(types).map(([kind, type]) => `
    define void @get_${kind}(ptr %p) ${attributes} {
      %r = call ${type} @llvm.get.${kind}.${type}()
      store ${type} %r, ptr %p, align 4
      ret void
    }
    define void @set_${kind}(ptr %p) ${attributes} {
      %r = load ${type}, ptr %p, align 4
      call void @llvm.set.${kind}.${type}(${type} %r)
      ret void
    }
    define void @reset_${kind}() ${attributes} { call void @llvm.reset.${kind}() ret void }`).join("");
}

const PRELUDE = `#include <fenv.h>
  int rounding(void), old_rounding(void);
  void set_rounding(int), get_fpenv(void *), set_fpenv(void *), reset_fpenv(void), get_fpmode(void *), set_fpmode(void *), reset_fpmode(void);
  const int modes[] = {FE_TOWARDZERO, FE_TONEAREST, FE_UPWARD, FE_DOWNWARD};
  volatile double one = 1, tiny = 0x1p-80, sum, difference;
  #if __LDBL_MANT_DIG__ == 106 /* A pair of doubles would hold the sum exactly. */
  volatile double long_sum;
  #else
  volatile long double long_sum;
  #endif
  /* What arithmetic does, which on x86-64 is the business of two units. */
  int rounds_up(void) { sum = one + tiny, long_sum = one + tiny * (typeof(long_sum)) tiny; return (sum > 1) + (long_sum > 1); }
  #define IS(mode, flags) (fegetround() == mode && fetestexcept(FE_INVALID | FE_DIVBYZERO) == flags && rounds_up() == 2 * (mode == FE_UPWARD))`;

everyMachineTest("the rounding mode, the modes and the environment are the C library's", async (machine) => {
  for (const attributes of ["strictfp", "strictfp noinline optnone"]) {
    await checkFromC(
      withEnvironment(machine),
      wrappers(machine, attributes),
      PRELUDE,
      `union { fenv_t whole; uint64_t wide[4]; } environment; int mode;
       feraiseexcept(FE_DIVBYZERO);
       for (int i = 0; i < 4; i++) fesetround(modes[i]), CHECK(rounding() == i && old_rounding() == i);
       for (int i = 0; i < 4; i++) set_rounding(i), CHECK(IS(modes[i], FE_DIVBYZERO));

       fesetround(FE_UPWARD), get_fpenv(&environment), get_fpmode(&mode); CHECK(IS(FE_UPWARD, FE_DIVBYZERO));
       reset_fpmode(); CHECK(IS(FE_TONEAREST, FE_DIVBYZERO));
       feclearexcept(FE_ALL_EXCEPT), feraiseexcept(FE_INVALID), set_fpmode(&mode); CHECK(IS(FE_UPWARD, FE_INVALID));
       reset_fpenv(); CHECK(IS(FE_TONEAREST, 0));
       set_fpenv(&environment); CHECK(IS(FE_UPWARD, FE_DIVBYZERO));
       #ifndef __i386__ /* There, C's fenv_t is shorter than LLVM's. */
       reset_fpenv(), fesetenv(&environment.whole); CHECK(IS(FE_UPWARD, FE_DIVBYZERO));
       #endif
      `,
    );
  }
});

Deno.test("a state that the processor cannot have is refused", () => {
  const calling = (triple, call) => `target triple = "${triple}"\ndefine void @f() {\n  call ${call}\n  ret void\n}`;
  assertRefused(calling("x86_64-linux-gnu", "void @llvm.set.rounding(i32 4)"), /rounding mode 4/, 3);
  assertRefused(calling("x86_64-linux-gnu", "i64 @llvm.get.fpenv.i64()"), /takes an i256/, 3);
  assertRefused(calling("aarch64-linux-gnu", "i32 @llvm.get.fpenv.i32()"), /takes an i64/, 3);
  const withoutSse =
    'define i32 @f() "target-features"="-sse" {\n  %r = call i32 @llvm.get.rounding()\n  ret i32 %r\n}';
  assertRefused(`target triple = "x86_64-linux-gnu"\n${withoutSse}`, /SSE is turned off/, 3);
  assertRefused(calling("wasm32", "void @llvm.set.rounding(i32 0)"), /has none/, 3);
});
