import { assert } from "../deps.ts";
import { checkFromC } from "../passes/lower/build/programs.ts";
import { everyMachineTest, nativeTest } from "../support/toolchain.ts";

const calling = (name: string, argument = "") =>
  `declare void @llvm.${name}(${argument && "i32"})
   define i32 @wait(i32 %n) {
     call void @llvm.${name}(${argument && `i32 ${argument}`})
     ret i32 %n
   }`;

const isX86 = ({ name }) => name === "x86_64" || name === "i386";

nativeTest("the hints of spin loops become their instructions", async (machine) => {
  const hints = machine.name === "x86_64"
    ? [["x86.sse2.pause", "", "pause"]]
    : [["aarch64.isb", "15", "isb #15"], ["aarch64.hint", "1", "hint #1"]];
  for (const [name, argument, instruction] of hints) {
    assert(machine.compile(calling(name, argument)).includes(`\t${instruction}\n`));
    await checkFromC(machine, calling(name, argument), "int wait(int);", "CHECK(wait(7) == 7)");
  }
});

everyMachineTest("an intrinsic that the target lacks is refused by name", (machine) => {
  const foreign = isX86(machine) ? "aarch64.clrex" : "x86.sse2.pause";
  assert.throws(() => machine.compile(calling(foreign)), new RegExp(`${foreign}": not supported`));
  if (machine.name === "aarch64") assert.throws(() => machine.compile(calling("aarch64.isb", "%n")), /constant/);
});

everyMachineTest("the processor's state is read whole", async (machine) => {
  const source = `declare i64 @llvm.x86.xgetbv(i32)
    declare i64 @llvm.x86.rdtsc()
    define i64 @enabled(i32 %which) { %r = call i64 @llvm.x86.xgetbv(i32 %which) ret i64 %r }
    define i64 @now() { %r = call i64 @llvm.x86.rdtsc() ret i64 %r }`;
  if (!isX86(machine)) return assert.throws(() => machine.compile(source), /not supported/);
  await checkFromC(
    machine,
    source,
    "uint64_t enabled(int), now(void);",
    `unsigned low, high; __asm__("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
     CHECK(enabled(0) == ((uint64_t)high << 32 | low));
     uint64_t before = __builtin_ia32_rdtsc(), ours = now();
     CHECK(before <= ours && ours <= __builtin_ia32_rdtsc())`,
  );
});

nativeTest("a prefetch names its cache level, and never faults", async (machine) => {
  const ir = `declare void @llvm.prefetch.p0(ptr, i32, i32, i32)
    define i32 @ahead(ptr %p, i32 %n) {
      ${[0, 1, 2, 3].map((locality) => `call void @llvm.prefetch.p0(ptr %p, i32 0, i32 ${locality}, i32 1)`).join("\n")}
      call void @llvm.prefetch.p0(ptr null, i32 1, i32 3, i32 1)
      call void @llvm.prefetch.p0(ptr @ahead, i32 0, i32 3, i32 0)
      ret i32 %n
    }`;
  assert.deepEqual(
    machine.compile(ir).match(/(?<=\tprefetch|\tprfm )\w+/g),
    machine.name === "x86_64"
      ? ["nta", "t2", "t1", "t0", "t0"]
      : ["pldl1strm", "pldl3keep", "pldl2keep", "pldl1keep", "pstl1keep", "plil1keep"],
  );
  await checkFromC(machine, ir, "int ahead(void *, int);", "CHECK(ahead((void *)-8, 7) == 7)");
});
