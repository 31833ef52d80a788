import { jitWasm, unwrap } from "../../../../../../mod.ts";
import { assert } from "../../../../../deps.ts";
import { everyMachine, everyMachineTest, nativeTest, testOn } from "../../../../../support/toolchain.ts";
import { assertRefused, checkFromC } from "../../programs.ts";
import { experiment, floatsOf, scalarTrials, withEnvironment, withLanes } from "./trials.ts";

async function check(machine, trials, how, options) {
  const { ir, c, mistakes } = experiment(trials, machine, how);
  assert.deepEqual(mistakes(await withEnvironment(machine).run(ir, { c, options })).slice(0, 5), []);
}

const every = (step, trials, start = 0) => trials.filter((_, i) => (i + start) % step === 0);

// On MIPS, the bit that makes a NaN quiet elsewhere makes it signal.
everyMachine({ except: ["mipsel"] })(
  "constrained operations round and raise as IEEE 754 says, in every mode",
  async (machine) => {
    const trials = scalarTrials(floatsOf(machine));
    await check(machine, every(5, trials), { rounds: 8 }, { optLevel: 2 });
    await check(machine, every(11, trials, 1), { rounds: 8 }, { optLevel: 0, fileType: machine.fileTypes.at(-1) });
  },
);

testOn("riscv64")(
  "constrained operations on halves are as exact with Zfh",
  (machine) =>
    check(
      machine,
      every(
        2,
        scalarTrials(["half", "float"]).filter(({ result, operands }) => [result, ...operands].includes("half")),
      ),
      { rounds: 6 },
      { features: ["+m", "+d", "+zfh"] },
    ),
);

nativeTest("constrained vectors raise nothing for lanes that they lack", (machine) => {
  const trials = scalarTrials(["float", "double"]).filter(({ name }) => /^(fdiv|sqrt|fptrunc|.itofp)$/.test(name));
  return check(machine, [...every(3, withLanes(trials, 3)), ...every(3, withLanes(trials, 8), 1)], { rounds: 6 });
});

nativeTest("operations that ignore exceptions still round in the current mode", (machine) => {
  const trials = scalarTrials(["half", "float", "double"]).filter(({ name }) => /itofp|fpext|fadd|floor/.test(name));
  return check(machine, every(2, trials), { rounds: 6, exceptions: "ignore" });
});

const strict = (name, left, right, exceptions = "strict", mode = "dynamic") =>
  `call double @llvm.experimental.constrained.${name}.f64(double ${left}, double ${right},
     metadata !"round.${mode}", metadata !"fpexcept.${exceptions}") strictfp`;

everyMachineTest("constrained operations are not folded, merged, dropped, speculated or moved", (machine) =>
  checkFromC(
    withEnvironment(machine),
    `declare void @upward()
     define double @folded() strictfp { %r = ${strict("fdiv", "1.0", "3.0")} ret double %r }
     define double @merged(double %x, double %y) strictfp {
       %a = ${strict("fdiv", "%x", "%y", "ignore", "tonearest")}
       call void @upward() strictfp
       %b = ${strict("fdiv", "%x", "%y", "ignore")}
       call void @llvm.set.rounding(i32 3) strictfp
       %c = ${strict("fdiv", "%x", "%y", "ignore")}
       %gap = ${strict("fsub", "%b", "%c")}
       %r = ${strict("fadd", "%a", "%gap")}
       ret double %r
     }
     define void @dropped(double %x) strictfp { %r = ${strict("fdiv", "%x", "0.0")} ret void }
     define double @speculated(double %x, i32 %n) strictfp {
     entry:
       br label %loop
     loop:
       %i = phi i32 [0, %entry], [%next, %join]
       %taken = icmp eq i32 %i, 1000
       br i1 %taken, label %arm, label %join
     arm:
       %q = ${strict("fmul", "%x", "%x", "maytrap")}
       br label %join
     join:
       %r = phi double [%q, %arm], [%x, %loop]
       %next = add i32 %i, 1
       %again = icmp ult i32 %next, %n
       br i1 %again, label %loop, label %exit
     exit:
       ret double %r
     }
     define i32 @compared(double %x) strictfp {
       %a = call i1 @llvm.experimental.constrained.fcmp.f64(double %x, double 1.0, metadata !"oeq", metadata !"fpexcept.strict")
       call void @llvm.reset.fpenv() strictfp
       %b = call i1 @llvm.experimental.constrained.fcmp.f64(double %x, double 1.0, metadata !"oeq", metadata !"fpexcept.strict")
       %both = and i1 %a, %b
       %r = zext i1 %both to i32
       ret i32 %r
     }`,
    `#include <fenv.h>
     double folded(void), merged(double, double), speculated(double, int); void dropped(double); int compared(double);
     void upward(void) { fesetround(FE_UPWARD); }
     #define RAISED(call) (feclearexcept(FE_ALL_EXCEPT), call, fetestexcept(FE_ALL_EXCEPT))`,
    `CHECK(merged(1, 3) == 0x1.5555555555556p-2);
     upward(); CHECK(folded() == 0x1.5555555555556p-2);
     CHECK(RAISED(dropped(1)) == FE_DIVBYZERO);
     CHECK(RAISED(speculated(1e300, 10)) == 0);
     CHECK(RAISED(speculated(1e300, 1001)) == (FE_OVERFLOW | FE_INEXACT));
     CHECK(RAISED(compared(__builtin_nans(""))) == FE_INVALID)`,
  ));

everyMachineTest("constrained math functions reach the library", (machine) => {
  const calls = Object.entries({
    "sin.f64(double %x, @": "sin(x)",
    "pow.f64(double %x, double %x, @": "pow(x, x)",
    "powi.f64(double %x, i32 3, @": "x * x * x",
    "ldexp.f64.i32(double %x, i32 3, @": "x * 8",
    "frem.f64(double %x, double 1.0, @": "0.5",
    "fmuladd.f64(double %x, double %x, double 1.0, @": "x * x + 1",
    "minnum.f64(double %x, double 1.0, ": "1",
    "roundeven.f64(double %x, ": "2",
  });
  return checkFromC(
    withEnvironment(machine),
    calls.map(([call], i) =>
      `define double @f${i}(double %x) strictfp {
         %r = call double @llvm.experimental.constrained.${call.replace("@", 'metadata !"round.dynamic", ')}
           metadata !"fpexcept.strict")
         ret double %r
       }`
    ).join("\n"),
    `volatile double x = 2.5; double ${calls.map((_, i) => `f${i}(double)`)};`,
    calls.map(([, meaning], i) => `CHECK(f${i}(x) == ${meaning})`).join(";"),
  );
});

Deno.test("without a floating-point environment, constrained operations are the ordinary ones", async () => {
  const ir = `define double @f(double %x) strictfp {
    %sum = ${strict("fadd", "%x", "0.5")}
    %low = call double @llvm.experimental.constrained.floor.f64(double %sum, metadata !"fpexcept.strict")
    %less = call i1 @llvm.experimental.constrained.fcmps.f64(double %low, double %x, metadata !"olt", metadata !"fpexcept.strict")
    %r = select i1 %less, double %low, double %sum
    ret double %r
  }`;
  const { f } = unwrap(await jitWasm(ir, { verify: true })).functions;
  assert.deepEqual([f(1.25), f(1.75)], [1, 2.25]);
});

Deno.test("a constrained call that makes no sense is refused", () => {
  const calling = (call) =>
    `define void @f(double %x) {\n  %r = call ${call}, metadata !"fpexcept.strict")\n  ret void\n}`;
  const prefix = "@llvm.experimental.constrained";
  assertRefused(calling(`i1 ${prefix}.fcmp.f64(double %x, double %x, metadata !"true"`), /predicate "true"/, 2);
  assertRefused(calling(`float ${prefix}.fpext.f32.f64(double %x`), /fpext from f64 to f32/, 2);
  assertRefused(calling(`double ${prefix}.fadd.f64(double %x`), /cannot have the type/, 2);
});

nativeTest(
  "a constrained fmuladd is fused where that is an instruction, unless contraction is off",
  async (machine) => {
    const ir = `define double @f(double %x) strictfp {
    %r = call double @llvm.experimental.constrained.fmuladd.f64(double %x, double %x, double -1.0,
      metadata !"round.dynamic", metadata !"fpexcept.strict")
    ret double %r
  }`;
    const c = 'double f(double); int main(void) { printf("%a", f(1 + 0x1p-30)); }';
    const isFused = machine.name === "aarch64";
    assert.equal(await machine.run(ir, { c }), isFused ? "0x1.00000002p-29" : "0x1p-29");
    assert.equal(await machine.run(ir, { c, options: { fpContract: "off" } }), "0x1p-29");
  },
);
