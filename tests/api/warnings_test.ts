import { compile, CompileCache, compileParallel, formatError } from "../../mod.ts";
import { assert } from "../deps.ts";
import { outcome } from "../support/outcome.ts";

const EMPTY = "define void @f() { ret void }";

function warningsOf(ir, options) {
  const warnings = [];
  assert.equal(compile(ir, { ...options, onWarning: (each) => warnings.push(formatError(each)) })._tag, "Right");
  return warnings;
}

Deno.test("an unknown processor or feature gets a warning with the nearest name", () => {
  const [processor, feature, ...others] = warningsOf(EMPTY, { cpu: "hasswell", features: ["+avx2", "-sse41"] });
  assert.match(processor, /^<input>: warning: .*"hasswell".*"haswell"/);
  assert.match(feature, /"sse41".*"sse4.1"/);
  assert.deepEqual(others, []);
  const typos = [["aarch64", "neoverse-n1"], ["riscv64", "sifive-u74"], ["s390x", "zEC12"], ["wasm32", "mvp"]];
  for (const [triple, cpu] of [...typos, ["arm-linux-gnueabihf", "cortex-a15"], ["msp430", "generic"]]) {
    assert.deepEqual(warningsOf(EMPTY, { triple, cpu }), []);
    assert(warningsOf(EMPTY, { triple, cpu: `${cpu}!` })[0].endsWith(`"${cpu}"`));
  }
});

Deno.test({
  name: "native is this machine, and wins over a function's features",
  ignore: Deno.build.target !== "x86_64-unknown-linux-gnu",
  fn() {
    const ir = `define i32 @f(i32 %x) "target-cpu"="x86-64" { %r = call i32 @llvm.ctpop.i32(i32 %x)  ret i32 %r }`;
    const hasIt = / popcnt\b/.test(Deno.readTextFileSync("/proc/cpuinfo"));
    assert.equal(outcome(ir, { cpu: "native" }).includes("popcnt"), hasIt);
    assert.doesNotMatch(outcome(ir, { cpu: "native", features: ["-popcnt"] }), /popcnt/);
    assert.deepEqual(warningsOf(ir, { cpu: "native" }), []);
    assert.match(warningsOf(EMPTY, { cpu: "native", triple: "aarch64" })[0], /native/);
  },
});

const calling = (attribute) =>
  `declare void @g() "${attribute}"="never"
  define void @guarded(i32 %x) {
    %known = call i1 @llvm.is.constant.i32(i32 %x)
    br i1 %known, label %bad, label %good
  bad: call void @g()  br label %good
  good: ret void
  }
  define void @f() { call void @g()  ret void }`;

Deno.test("a call to a dontcall-error function is refused, unless it is ruled out", () => {
  for (const optLevel of [0, 2]) assert.match(outcome(calling("dontcall-error"), { optLevel }), /^8: .*@g.*never/);
});

Deno.test("a call to a dontcall-warn function gets one warning, with workers and the cache too", async () => {
  const cache = new CompileCache();
  for (const options of [{ jobs: 2 }, { cache }, { cache }]) {
    const lines = [];
    const result = await compileParallel(calling("dontcall-warn"), {
      ...options,
      onWarning: ({ line }) => lines.push(line),
    });
    assert.deepEqual([result._tag, lines], ["Right", [8]]);
  }
});
