import { assert } from "../deps.ts";
import { checkFromC } from "../passes/build/programs.ts";
import { nativeTest } from "../support/toolchain.ts";

const calling = (name: string, argument = "") =>
  `declare void @llvm.${name}(${argument && "i32"})
   define i32 @wait(i32 %n) {
     call void @llvm.${name}(${argument && `i32 ${argument}`})
     ret i32 %n
   }`;

nativeTest("the hints of spin loops become their instructions", async (machine) => {
  const hints = machine.name === "x86_64"
    ? [["x86.sse2.pause", "", "pause"]]
    : [["aarch64.isb", "15", "isb #15"], ["aarch64.hint", "1", "hint #1"]];
  for (const [name, argument, instruction] of hints) {
    assert(machine.compile(calling(name, argument)).includes(`\t${instruction}\n`));
    await checkFromC(machine, calling(name, argument), "int wait(int);", "CHECK(wait(7) == 7)");
  }
});

nativeTest("an intrinsic that the target lacks is refused by name", (machine) => {
  const foreign = machine.name === "x86_64" ? "aarch64.clrex" : "x86.sse2.pause";
  assert.throws(() => machine.compile(calling(foreign)), new RegExp(`${foreign}": not supported`));
  if (machine.name === "aarch64") assert.throws(() => machine.compile(calling("aarch64.isb", "%n")), /constant/);
});
