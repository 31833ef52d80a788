import { readUnit } from "../../../api/unit.ts";
import { bitcodeSource } from "../../../core/ir/bitcode/source.ts";
import { textSource } from "../../../core/ir/parse/source.ts";
import { printModule } from "../../../core/ir/print.ts";
import { compile, CompileCache, unwrap } from "../../../mod.ts";
import { reduceAddresses } from "../../../passes/middle/loops/addresses.ts";
import { joinBounds } from "../../../passes/middle/loops/bounds.ts";
import { mergeCounters } from "../../../passes/middle/loops/counters.ts";
import { deleteLoops } from "../../../passes/middle/loops/delete.ts";
import { flattenLoopsEarly, flattenLoopsLate } from "../../../passes/middle/loops/flatten.ts";
import { formLoops } from "../../../passes/middle/loops/form.ts";
import { hoistInvariants } from "../../../passes/middle/loops/hoist.ts";
import { recognizeIdioms } from "../../../passes/middle/loops/idioms.ts";
import { Nest } from "../../../passes/middle/loops/loop.ts";
import { rotateLoops } from "../../../passes/middle/loops/rotate.ts";
import { unrollLoops } from "../../../passes/middle/loops/unroll.ts";
import { unswitchLoops } from "../../../passes/middle/loops/unswitch.ts";
import { widenCounters } from "../../../passes/middle/loops/widen.ts";
import { assert, join } from "../../deps.ts";
import { execute, inFolder, toolTest } from "../../support/toolchain.ts";
import { checked, optimized } from "./support.ts";

/** A loop that tests at its bottom. `work` may use `%i` and `%sum`, and gives `%x`. */
function counted(
  { work = "%x = zext i32 %i to i64", limit = "%n", flag = "nsw", test = "slt", step = 1, ...rest } = {},
) {
  const { name = "f", attributes = "", hint, before = "", parameters = "", result = "%sum1" } = rest;
  return `define i64 @${name}(i32 %n, i32 %m${parameters}) ${attributes} {
entry:
  ${before}
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i64 [ 1, %entry ], [ %sum1, %latch ]
  ${work}
  %scaled = mul i64 %sum, 3
  %sum1 = add i64 %scaled, %x
  %next = add ${flag} i32 %i, ${step}
  %more = icmp ${test} i32 %next, ${limit}
  br i1 %more, label %loop, label %exit${hint ? `, !llvm.loop !0` : ""}
exit:
  ret i64 ${result}
}
declare void @g()
declare void @barrier() convergent
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.${hint ?? 'mustprogress"'}}`.replaceAll(
    "%latch ]",
    work.includes("latch:") ? "%latch ]" : "%loop ]",
  );
}

const INPUTS = [1, 2, 3, 4, 5, 8, 9, 13].map((n) => [n, n % 3]);

/** The opcodes of the instructions that are in loops. */
function inLoops({ body, flow }) {
  return body.blocks.flatMap(({ instructions }, block) =>
    flow.loopDepth[block] ? instructions.map(({ opcode }) => opcode) : []
  );
}

const changes = (source, pass) => optimized(source, [pass]).isChanged;

Deno.test("a loop with two entries' edges, two latches and a shared exit is formed", () => {
  const source = `define i32 @f(i32 %a, i32 %b) {
entry:
  switch i32 %a, label %loop [ i32 0, label %exit  i32 1, label %loop  i32 2, label %other ]
other:
  br label %loop
loop:
  %i = phi i32 [ %a, %entry ], [ %a, %entry ], [ 7, %other ], [ %j, %loop ], [ %k, %again ]
  %j = add i32 %i, 1
  %low = icmp ult i32 %j, %b
  br i1 %low, label %loop, label %again
again:
  %k = add i32 %j, 5
  %high = icmp ugt i32 %k, 30
  br i1 %high, label %exit, label %loop
exit:
  %r = phi i32 [ -1, %entry ], [ %k, %again ]
  ret i32 %r
}`;
  const formed = checked(source, [formLoops], [[0, 4], [1, 9], [2, 20], [5, 0]]);
  const [loop, ...others] = new Nest(formed, {}).loops;
  assert.equal(others.length, 0);
  assert.deepEqual(formed.flow.predecessors[loop.exits[0]], loop.exiting);
  assert.equal(optimized(source, [formLoops, formLoops]).isChanged, false);
});

Deno.test("a division is hoisted only if the first trip is sure to reach it", () => {
  const divide = "%q = udiv i32 %n, %m\n%x = zext i32 %q to i64";
  assert(!inLoops(optimized(counted({ work: divide }), [hoistInvariants])).includes("udiv"));
  assert(inLoops(optimized(counted({ work: `call void @g()\n${divide}` }), [hoistInvariants])).includes("udiv"));
  const guarded = `%odd = trunc i32 %i to i1
    br i1 %odd, label %divide, label %latch
  divide:
    %q = udiv i32 %n, %m
    %y = zext i32 %q to i64
    br label %latch
  latch:
    %x = phi i64 [ 0, %loop ], [ %y, %divide ]`;
  assert(inLoops(checked(counted({ work: guarded }), [hoistInvariants], [[1, 0], [4, 2]])).includes("udiv"));
});

Deno.test("a counter is widened if a flag or the exit's test keeps it from wrapping", () => {
  for (const shape of [{ work: "%x = sext i32 %i to i64" }, {}, { flag: "", test: "ult" }]) {
    assert(!inLoops(checked(counted(shape), [widenCounters], INPUTS)).some((opcode) => /ext$|trunc/.test(opcode)));
  }
  assert(!changes(counted({ flag: "", test: "ne" }), widenCounters));
  assert(!changes(counted({ flag: "", test: "ult", step: 2 }), widenCounters));
});

Deno.test("a loop that only counts goes, if it must end", () => {
  const shape = { before: "", result: "0" };
  assert.deepEqual(inLoops(optimized(counted(shape), [deleteLoops])), []);
  const endless = { ...shape, flag: "", test: "ne", step: 2 };
  assert(!changes(counted(endless), deleteLoops));
  assert(changes(counted({ ...endless, attributes: "mustprogress" }), deleteLoops));
  assert(changes(counted({ ...endless, hint: 'mustprogress"' }), deleteLoops));
  assert(!changes(counted({ ...shape, work: "call void @g()\n%x = add i64 0, 0" }), deleteLoops));
  assert(!changes(counted(), deleteLoops));
});

Deno.test("short constant loops are unrolled fully, and early if they index a local array", () => {
  assert.deepEqual(inLoops(checked(counted({ limit: 12 }), [flattenLoopsLate], INPUTS)), []);
  const indexing = (base) => ({
    limit: 12,
    before: "%array = alloca [12 x i64]",
    parameters: ", ptr %p",
    work: `%at = getelementptr i64, ptr ${base}, i32 %i\n%x = load i64, ptr %at`,
  });
  assert(changes(counted(indexing("%array")), flattenLoopsEarly));
  assert(!changes(counted(indexing("%p")), flattenLoopsEarly));
  assert(!changes(counted({ limit: 1000 }), flattenLoopsLate));
});

Deno.test("hints decide how a loop is unrolled", () => {
  const work = "%y = add i32 %i, %m\n%x = zext i32 %y to i64";
  const copies = (shape) => checked(counted({ work, ...shape }), [flattenLoopsLate, unrollLoops], INPUTS).count("zext");
  assert.equal(copies({ limit: 4, hint: 'unroll.disable"' }), 1);
  assert.equal(copies({ hint: 'unroll.disable"' }), 1);
  assert.equal(copies({ hint: 'unroll.runtime.disable"' }), 1);
  assert.equal(copies({ limit: 100, hint: 'unroll.full"' }), 100);
  assert.equal(copies({ hint: 'unroll.count", i32 3' }), 3);
  assert.equal(copies({ limit: 16, hint: 'unroll.count", i32 8' }), 8);
  assert.equal(copies({ hint: 'unroll.count", i32 8' }), 9);
});

const SWITCHING = (call) =>
  `br i1 %odd, label %then, label %latch
then:
  ${call}
  %y = zext i32 %i to i64
  br label %latch
latch:
  %x = phi i64 [ 5, %loop ], [ %y, %then ]`;
const ODD = "%odd = trunc i32 %m to i1";

Deno.test("an invariant branch chooses between two loops, on a frozen condition", () => {
  const unswitched = checked(counted({ before: ODD, work: SWITCHING("") }), [unswitchLoops], INPUTS);
  assert.equal(unswitched.count("freeze"), 1);
  assert.equal(inLoops(unswitched).filter((opcode) => opcode === "zext").length, 1);
  assert.equal(unswitched.count("icmp"), 2);
});

Deno.test("a function that asks for size does not grow, and a convergent call is not copied", () => {
  const shapes = [
    { attributes: "optsize", work: SWITCHING("") },
    { attributes: "minsize", work: "%y = add i32 %i, %m\n%x = zext i32 %y to i64" },
    { work: SWITCHING("call void @barrier()"), hint: 'unroll.count", i32 4' },
  ];
  for (const shape of shapes) {
    for (const pass of [rotateLoops, unswitchLoops, flattenLoopsLate, unrollLoops]) {
      assert(!changes(counted({ before: ODD, limit: 4, ...shape }), pass), pass.name);
    }
  }
});

const FILL = (value, type = "i32") =>
  `%x = add i64 0, 0
  %to = getelementptr inbounds ${type}, ptr %p, i32 %i
  store i32 ${value}, ptr %to`;
const COPY = `%from = getelementptr inbounds i32, ptr %q, i32 %i\n%v = load i32, ptr %from\n${FILL("%v")}`;

Deno.test("a loop that fills or copies becomes a call, unless it is the library's own", () => {
  const called = (shape) =>
    /@llvm\.(mem\w+)/.exec(
      optimized(counted({ parameters: ", ptr %p, ptr %q", result: "0", ...shape }), [recognizeIdioms]).text,
    )?.[1];
  assert.equal(called({ work: FILL(-1) }), "memset");
  assert.equal(called({ work: COPY, parameters: ", ptr noalias %p, ptr %q" }), "memcpy");
  const refused = [
    { work: FILL(1) },
    { work: FILL(0, "i64") },
    { work: FILL(0).replace("store", "store volatile") },
    { work: `${FILL(0)}\ncall void @g()` },
    { work: `${FILL(0)}\n%v = load i32, ptr %q\nstore i32 %v, ptr %q` },
    { work: COPY },
    { work: FILL(0), name: "memset" },
    { work: FILL(0), attributes: '"no-builtins"' },
    { work: FILL(0), attributes: '"no-builtin-memset"' },
  ];
  for (const shape of refused) assert.equal(called(shape), undefined, JSON.stringify(shape));
});

Deno.test("a fill covers the same bytes as its loop did, upward and downward", () => {
  for (const [step, test, limit] of [[1, "slt", "%n"], [-1, "sgt", "%negated"]]) {
    const before = `%array = alloca [32 x i32]
      store [32 x i32] zeroinitializer, ptr %array
      %p = getelementptr i32, ptr %array, i32 16
      %negated = sub i32 0, %n`;
    const source = counted({ before, step, test, limit, work: FILL(-1) })
      .replace("ret i64 %sum1", "%at = getelementptr i32, ptr %p, i32 %m\n%r = load i64, ptr %at, align 4\nret i64 %r");
    const inputs = [1, 2, 5].flatMap((n) => [-6, -5, -2, -1, 0, 1, 4].map((m) => [n, m]));
    assert.equal(checked(source, [recognizeIdioms], inputs).count("call"), 1);
  }
});

Deno.test("two bounds on a counter become one, if they are alike and lead to the same result", () => {
  const bounded = (first, second, last = "%i") =>
    `define i32 @f(i32 %n, i32 %m) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %a = icmp ${first}
  br i1 %a, label %second, label %exit
second:
  %b = icmp ${second}
  br i1 %b, label %latch, label %exit
latch:
  %next = add i32 %i, ${first.includes("g") ? -1 : 1}
  br label %loop
exit:
  %r = phi i32 [ %i, %loop ], [ ${last}, %second ]
  ret i32 %r
}`;
  const inputs = [[3, 7], [7, 3], [-4, 5], [5, -4], [0, 0]];
  for (
    const pair of [["slt i32 %i, %n", "sgt i32 %m, %i"], ["ule i32 %i, %n", "ule i32 %i, %m"], [
      "sge i32 %i, %n",
      "sge i32 %i, %m",
    ]]
  ) {
    assert.equal(checked(bounded(...pair), [joinBounds], inputs).count("icmp"), 1);
  }
  assert(!changes(bounded("slt i32 %i, %n", "ult i32 %i, %m"), joinBounds));
  assert(!changes(bounded("slt i32 %i, %n", "slt i32 %i, %m", "-1"), joinBounds));
});

Deno.test("a counter that trails another takes its place, if it starts one step behind", () => {
  const trailed = (first) =>
    counted({ work: `%h = phi i32 [ ${first}, %entry ], [ %i, %latch ]\n%x = sext i32 %h to i64` });
  assert.equal(checked(trailed(-1), [mergeCounters], INPUTS).count("phi"), 2);
  assert(!inLoops(checked(trailed(-1), [mergeCounters, widenCounters], INPUTS)).includes("sext"));
  assert(!changes(trailed(0), mergeCounters));
});

Deno.test("addresses lose their multiplications, by an index or by a pointer of their own", () => {
  const stores = Array.from(
    { length: 64 },
    (_, i) => `%p${i} = getelementptr i32, ptr %array, i32 ${i}\nstore i32 ${i * i}, ptr %p${i}`,
  );
  const work = `%column = mul nsw i32 %i, %m
    %pa = getelementptr i32, ptr %array, i32 %column
    %row = add nsw i32 %i, %m
    %pb = getelementptr [2 x i16], ptr %array, i32 %row
    %pc = getelementptr i32, ptr %pb, i32 3
    %a = load i32, ptr %pa
    %b = load i32, ptr %pb
    store i32 %a, ptr %pc
    %x = zext i32 %b to i64`;
  const source = counted({ before: `%array = alloca [64 x i32]\n${stores.join("\n")}`, work });
  for (const [triple, phis] of [["x86_64-linux-gnu", 3], ["riscv64-linux-gnu", 4]]) {
    const opcodes = inLoops(checked(source, [widenCounters, reduceAddresses], INPUTS, { triple }));
    assert.equal(opcodes.filter((opcode) => opcode === "mul").length, 1);
    assert.equal(opcodes.filter((opcode) => opcode === "phi").length, phis);
    assert(checked(source, [widenCounters, reduceAddresses, unrollLoops], INPUTS, { triple }).isChanged);
  }
});

const hintsIn = (source, optLevel = 3) =>
  readUnit(source, { optLevel }).module.globals.find(({ name }) => name === "f").readBody().blocks[1].instructions.at(
    -1,
  ).tag;
const HINTS = [
  ['unroll.count", i32 3', { unroll: 3 }],
  ['unroll.full"', { unroll: Infinity }],
  ['vectorize.enable", i1 true', { vectorize: true }],
  ['vectorize.enable", i1 false', { vectorize: false }],
  ['vectorize.width", i32 4', { width: 4 }],
  ['distribute.enable", i1 true', undefined],
];

Deno.test("hints are read at -O3 alone, and are printed", () => {
  for (const [hint, expected] of HINTS) {
    const source = textSource(counted({ hint }));
    assert.deepEqual(hintsIn(source), expected);
    assert.equal(hintsIn(source, 2), undefined);
    assert.deepEqual(hintsIn(textSource(printModule(readUnit(source, { optLevel: 3 }).module))), expected);
  }
});

toolTest("hints are read from bitcode, and LLVM accepts them as printed", ["llvm-as-22"], async () => {
  await inFolder(async (cwd) => {
    for (const [hint, expected] of HINTS) {
      const text = counted({ hint });
      for (const each of [text, printModule(readUnit(textSource(text), { optLevel: 3 }).module)]) {
        Deno.writeTextFileSync(join(cwd, "in.ll"), each);
        await execute(["llvm-as-22", "in.ll"], { cwd });
        assert.deepEqual(hintsIn(bitcodeSource(Deno.readFileSync(join(cwd, "in.bc")))), expected);
      }
    }
  });
});

Deno.test("the cache tells functions apart by their hints", () => {
  const cache = new CompileCache();
  const sources = ['unroll.disable"', 'unroll.full"'].map((hint) => counted({ limit: 8, hint }));
  const [rolled, unrolled] = sources.map((source) => unwrap(compile(source, { optLevel: 3, cache })));
  assert.notDeepEqual(rolled, unrolled);
});
