import { readFlags, UsageError } from "../../cli/flags.ts";
import { listProcessors } from "../../cli/processors.ts";
import { withArchitecture } from "../../targets/triple.ts";
import { assert } from "../deps.ts";

const flags = (line: string) => readFlags(line.split(" "));

Deno.test("a flag takes one dash or two, and its value after = or a space", () => {
  const expected = flags("-O1 -mtriple=a-b -mattr=-x,+y -function-sections in.ll -o=out.s");
  assert.deepEqual(flags("--O=1 --mtriple a-b -mattr -x --mattr y --function-sections=1 -o out.s -- in.ll"), expected);
  const { optLevel, triple, features, functionSections, dataSections } = expected.options;
  assert.deepEqual([optLevel, triple, features, functionSections, dataSections], [1, "a-b", ["-x", "+y"], true, false]);
});

Deno.test("the output is named as llc names it", () => {
  const lines = ["dir/in.ll", "in.txt", "-", "-O2", "in.ll -o -", "in.ll -filetype=null"];
  assert.deepEqual(lines.map((line) => flags(line).tasks[0].output), [
    "dir/in.s",
    "in.txt.s",
    "-",
    "-",
    "-",
    undefined,
  ]);
});

Deno.test("a wrong call says what is wrong", () => {
  const calls = {
    "-fast": /Unknown flag "-fast"/,
    "-emulated-tls": /"-emulated-tls" is not supported: it asks for emulated thread-local storage/,
    "-exception-model sjlj": /another kind of exception handling/,
    "-unique-section-names=false": /share a name/,
    "-regalloc": /needs a value/,
    "-o": /needs a value/,
    "-O7": /one of 0, 1, 2, 3/,
    "-relocation-model=pie": /pic, static/,
    "a.ll b.ll -o c.s": /one output, but there are 2/,
    "a.ll a.bc": /Both a.ll and a.bc would be written to a.s/,
    "-j0": /-j takes 1 to/,
    "-j 9999": /-j takes 1 to/,
    "-j=all": /whole number/,
    "-filetype=dll": /one of asm, obj, wasm, exe, shared, null/,
    "-o a.s --run a.ll": /-o means nothing with -run/,
    "-dlopen=libz.so a.ll": /-dlopen means nothing without -run/,
  };
  for (const [line, message] of Object.entries(calls)) {
    assert.throws(() => flags(line), (error) => error instanceof UsageError && message.test(error.message));
  }
});

Deno.test("-march keeps the rest of the triple", () => {
  assert.equal(withArchitecture("arm64-apple-macosx", "x86-64"), "x86_64-apple-macosx");
});

Deno.test("-j takes its number attached or apart", () => {
  assert.deepEqual(["-j4", "-j 4", "--j=4", "a.ll"].map((line) => flags(line).options.jobs), [4, 4, 4, undefined]);
});

Deno.test("flags that only tune LLVM, or that ask for what is done anyway, change nothing", () => {
  const idle = "-enable-tbaa -stack-alignment=0 -fast-isel=false -regalloc greedy --misched-topdown -O2 " +
    "-disable-lsr -emulated-tls=0 -exception-model dwarf -unique-section-names -float-abi=default -dwarf-version=0";
  assert.deepEqual(flags(`${idle} in.ll`), flags("in.ll"));
});

Deno.test("-mcpu=help and -mattr=help list the target's names, and read no input", async () => {
  const invocations = ["-march=aarch64 -mcpu=help", "-mtriple=nvptx64 -mattr=help"].map(flags);
  assert.deepEqual(invocations.map(({ action }) => action), ["processors", "processors"]);
  const [arm, ptx] = await Promise.all(invocations.map(listProcessors));
  assert.match(arm, /^Available CPUs.*\n {2}neoverse-n1 +- .*Available features.*\n {2}lse +- /s);
  assert.match(ptx, /sm_80 .*ptx80 /s);
});
