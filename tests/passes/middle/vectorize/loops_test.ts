import { meaningOfIr } from "../../../../api/testing/meaning.ts";
import { arrayLoop } from "../../../../api/testing/programs/arrays.ts";
import { BUFFER_BYTES } from "../../../../api/testing/programs/draft.ts";
import { vectorizeLoops } from "../../../../passes/middle/vectorize/loops.ts";
import { assert } from "../../../deps.ts";
import { optimized, preservesMeaning } from "../support.ts";
import { programsOf, SUBTARGETS, vectorized } from "./support.ts";

for (const [name, options] of Object.entries(SUBTARGETS)) {
  Deno.test(`random loops over arrays mean the same when vectorized for ${name}`, () => {
    preservesMeaning([vectorizeLoops], { arbitrary: programsOf(arrayLoop), runs: 60, leastShare: 0.2, ...options });
  });
}

/**
 * A loop over `%i`, in which `%a` and `%b` point into two arrays. The compiler cannot see the count of trips, nor, if
 * `isHidden`, how many bytes `%a`'s array lies after `%b`'s. `%s` is a phi of `%t`, which is stored at the end.
 */
function loop(
  body,
  {
    type = "i32",
    trips = 37,
    gap = 320,
    isHidden = false,
    total = "i32 0",
    after = "%t",
    attributes = "",
    hints = "",
  } = {},
) {
  const [totalType, first] = total.split(" ");
  return `
    define void @f(ptr %buffer) ${attributes} {
    entry:
      store volatile i64 ${trips}, ptr %buffer
      %n = load volatile i64, ptr %buffer
      store volatile i64 ${gap}, ptr %buffer
      %gap = load volatile i64, ptr %buffer
      %bs = getelementptr i8, ptr %buffer, i64 80
      %as = getelementptr i8, ptr %bs, i64 ${isHidden ? "%gap" : gap}
      br label %loop
    loop:
      %i = phi i64 [0, %entry], [%next, %latch]
      %s = phi ${totalType} [${first}, %entry], [%t, %latch]
      %a = getelementptr ${type}, ptr %as, i64 %i
      %b = getelementptr ${type}, ptr %bs, i64 %i
      ${body}
      ${body.includes("%t =") ? "" : "%t = add i32 %s, 1"}
      br label %latch
    latch:
      %next = add nsw i64 %i, 1
      %again = icmp slt i64 %next, %n
      br i1 %again, label %loop, label %exit ${hints && ", !llvm.loop !0"}
    exit:
      store ${totalType} ${after}, ptr %buffer
      ret void
    }
    ${hints && `!0 = distinct !{!0, !1}\n!1 = !{${hints}}`}`;
}

const run = (body, shape, options) => vectorized(vectorizeLoops, loop(body, shape), options);
const STEP = "%x = load i32, ptr %b\n%y = add i32 %x, 5\nstore i32 %y, ptr %a";

Deno.test("a loop is right for each count of trips around its width", () => {
  for (const trips of [0, 1, 7, 8, 9, 15, 16, 17, 33]) assert(run(STEP, { trips }).lanes >= 8);
});

Deno.test("arrays that may overlap are checked when the loop runs", () => {
  for (const gap of [-64, -4, -1, 0, 1, 3, 4, 28, 31, 32, 60, 63, 64]) {
    assert(run(STEP, { gap, isHidden: true }).lanes >= 8);
  }
  const reversed = "%j = sub nsw i64 36, %i\n%p = getelementptr i32, ptr %bs, i64 %j\n" +
    STEP.replace("ptr %b", "ptr %p");
  for (const gap of [0, 100, 144, 147, 148]) assert(run(reversed, { gap, isHidden: true }).lanes >= 4);
});

Deno.test("a known distance between a store and a later load limits the width", () => {
  assert.deepEqual([4, 16, 24, 32].map((gap) => run(STEP, { gap }).lanes), [1, 4, 2, 8]);
  assert(run(STEP, { gap: -4 }).lanes >= 8);
});

Deno.test("promoted arithmetic is done in the narrowest lanes that hold it", () => {
  const { text, lanes } = run(
    `%x = load i8, ptr %a\n%y = load i8, ptr %b\n%u = zext i8 %x to i32\n%v = zext i8 %y to i32\n%w = mul i32 %u, 3
     %sum = add i32 %w, %v\n%part = lshr i32 %sum, 2\n%z = trunc i32 %part to i8\nstore i8 %z, ptr %a`,
    { type: "i8" },
  );
  assert(lanes >= 16);
  assert.match(text, /lshr <\d+ x i16>/);
  assert.doesNotMatch(text, /(mul|add|lshr) <\d+ x i32>/);
});

Deno.test("floats are summed in lanes only under reassoc", () => {
  const sum = (flags) =>
    run(`%x = load i32, ptr %b\n%k = and i32 %x, 63\n%y = sitofp i32 %k to float\n%t = fadd ${flags} float %s, %y`, {
      total: "float 1.0",
    });
  assert(sum("reassoc").lanes >= 4);
  assert(!sum("nnan nsz contract").isChanged);
});

Deno.test("a sum whose partial results are seen stays scalar", () => {
  const sum = "%x = load i32, ptr %b\n%t = add i32 %s, %x";
  assert(run(sum).lanes >= 4);
  assert(!run(sum + "\nstore i32 %t, ptr %a").isChanged);
  assert(!run(sum, { after: "%s" }).isChanged);
  assert(!run(sum.replace("add i32 %s, %x", "sub i32 %x, %s")).isChanged);
});

Deno.test("branches become selects only if that adds no store, and no load that could fault", () => {
  const choice = (yes, no) =>
    run(`%x = load i32, ptr %b\n%c = icmp ugt i32 %x, 500000000\nbr i1 %c, label %yes, label %no
      yes:\n${yes}\nbr label %join\nno:\n${no}\nbr label %join
      join:\n%z = phi i32 [%y, %yes], [1, %no]\n%t = xor i32 %s, %z`);
  assert(choice("%y = add i32 %x, 1\nstore i32 %y, ptr %a", "store i32 7, ptr %a").isChanged);
  assert(choice("%y = load i32, ptr %b", "").isChanged);
  assert(!choice("%y = add i32 %x, 1\nstore i32 %y, ptr %a", "").isChanged);
  assert(!choice("%y = add i32 %x, 1\nstore i32 %y, ptr %b", "").isChanged);
  assert(!choice("%y = load i32, ptr %a", "").isChanged);
  assert(!choice("%y = udiv i32 9, %x", "").isChanged);
});

Deno.test("a group with a gap at its end leaves the last trip to the scalar loop", () => {
  const sum = loop("%x = load i32, ptr %b\n%t = add i32 %s, %x", { type: "[2 x i32]", trips: 32 });
  // The last trip's load ends where the buffer does.
  const { lanes } = vectorized(
    vectorizeLoops,
    sum.replace("i64 80", `i64 ${BUFFER_BYTES - 32 * 8 + 4}`),
    SUBTARGETS.neon,
  );
  assert(lanes >= 4);
});

Deno.test("nothing is vectorized where the function, the loop or the target rules it out", () => {
  for (
    const attributes of [
      "optsize",
      "minsize",
      "noimplicitfloat",
      '"target-features"="-sse2"',
      '"use-soft-float"="true"',
    ]
  ) {
    assert(!run(STEP, { attributes }).isChanged, attributes);
  }
  for (const hints of ['!"llvm.loop.vectorize.enable", i1 false', '!"llvm.loop.vectorize.width", i32 1']) {
    assert(!run(STEP, { hints }).isChanged, hints);
  }
  for (
    const [triple, ...features] of [["wasm32"], ["riscv64-linux-gnu"], ["aarch64-linux-gnu", "-neon"], [
      "aarch64-linux-gnu",
      "+strict-align",
    ]]
  ) {
    assert(!run(STEP, {}, { triple, features }).isChanged, `${triple} ${features}`);
  }
  assert(!run(STEP.replace("load", "load volatile")).isChanged);
  assert(!run(STEP.replace("store i32 %y, ptr %a", "store atomic i32 %y, ptr %a unordered, align 4")).isChanged);
});

Deno.test("a loop gets the width that it asks for", () => {
  assert.equal(run(STEP, { hints: '!"llvm.loop.vectorize.width", i32 4' }).lanes, 4);
});

Deno.test("an access that data index is made lane by lane, if it is to another object", () => {
  const scatter = (table) =>
    vectorized(
      vectorizeLoops,
      loop(
        `%k = load i8, ptr %a\n%j = zext i8 %k to i64\n%x = load i32, ptr %b\n%u = sitofp i32 %x to float
         %v = fdiv float %u, 3.0\n%w = fdiv float 5.0, %v\n%p = getelementptr float, ptr ${table}, i64 %j\nstore float %w, ptr %p`,
      ).replace("entry:", "entry:\n%table = alloca [64 x float]\nstore [64 x float] zeroinitializer, ptr %table")
        .replace("exit:", "exit:\n%all = load [64 x float], ptr %table\nstore [64 x float] %all, ptr %as")
        .replace("%a = getelementptr i32", "%a = getelementptr i8"),
    );
  assert.match(scatter("%table").text, /fdiv <\d+ x float>/);
  assert(!scatter("%bs").isChanged);
});

Deno.test("structures whose fields are computed alike are not parted", () => {
  const scale = (factors) =>
    run(
      factors.map((factor, k) => `
        %p${k} = getelementptr i16, ptr %b, i64 ${k}\n%q${k} = getelementptr i16, ptr %a, i64 ${k}
        %x${k} = load i16, ptr %p${k}\n%y${k} = lshr i16 %x${k}, ${factor}\nstore i16 %y${k}, ptr %q${k}`).join(""),
      { type: "[3 x i16]" },
      SUBTARGETS.neon,
    );
  const alike = scale([2, 2, 2]);
  assert.deepEqual([alike.lanes % 3, alike.count("shufflevector")], [0, 0]);
  assert(scale([2, 2, 3]).count("shufflevector") > 3);
});

Deno.test("a table of two rows is enough for a loop that adds", () => {
  const vectorCosts = () => ({ registerBits: 128, operations: { access: [1, 1, 1, 1], add: [1, 1, 1, 1] } });
  const pass = (parsed, context) => {
    const { lowering } = context;
    return vectorizeLoops(parsed, {
      ...context,
      lowering: { ...lowering, target: { ...lowering.target, vectorCosts } },
    });
  };
  assert(vectorized(pass, loop(STEP)).isChanged);
  assert(!vectorized(pass, loop(STEP.replace("add", "mul"))).isChanged);
});

Deno.test("an unsigned index is taken not to wrap, and the scalar loop runs if it does", () => {
  const sum = (first) =>
    loop(
      `%low = trunc i64 %i to i32\n%from = trunc i64 %gap to i32\n%j = add i32 %low, %from\n%k = zext i32 %j to i64
       %p = getelementptr i8, ptr %base, i64 %k\n%x = load i8, ptr %p\n%y = zext i8 %x to i32\n%t = add i32 %s, %y`,
      { gap: first, trips: 32 },
    ).replace("br label %loop", `%base = getelementptr i8, ptr %bs, i64 %back\nbr label %loop`)
      .replace("%bs =", "%back = sub i64 0, %gap\n%bs =");
  for (const first of [3, 2 ** 32 - 32]) assert(vectorized(vectorizeLoops, sum(first)).lanes >= 8);
  // On the last trip the index wraps, and leads far out of the buffer. A vector load would not.
  const { after } = optimized(sum(2 ** 32 - 31), [vectorizeLoops]);
  assert.throws(() => meaningOfIr({ buffer: new Array(BUFFER_BYTES).fill(0) }, after), /out of bounds/);
});

Deno.test("a loop that only goes down reverses nothing", () => {
  const { lanes, count } = run(
    `%j = sub nsw i64 40, %i\n%p = getelementptr i32, ptr %bs, i64 %j\n%x = load i32, ptr %p
     %k = trunc i64 %i to i32\n%y = xor i32 %x, %k\nstore i32 %y, ptr %p`,
    { after: "%y" },
  );
  assert.deepEqual([lanes >= 4, count("shufflevector")], [true, 0]);
});

Deno.test("a sum that is clamped to its operands' range saturates", () => {
  const clamped = (limit) =>
    run(
      `%x = load i8, ptr %a\n%u = zext i8 %x to i32\n%sum = add i32 %u, 220\n%m = call i32 @llvm.umin.i32(i32 %sum, i32 ${limit})
       %z = trunc i32 %m to i8\nstore i8 %z, ptr %a`,
      { type: "i8" },
    ).text;
  assert.match(clamped(255), /uadd\.sat/);
  assert.doesNotMatch(clamped(254), /uadd\.sat/);
});

Deno.test("a load does not join its group across a store that it may read", () => {
  const body = `%x = load i32, ptr %b\n%y = add i32 %x, 1\nstore i32 %y, ptr %a
    %b1 = getelementptr i32, ptr %b, i64 1\n%z = load i32, ptr %b1\n%t = add i32 %s, %z
    %a1 = getelementptr i32, ptr %a, i64 1\nstore i32 %x, ptr %a1`;
  const pairs = (shape) => run(body, { type: "[2 x i32]", ...shape }, SUBTARGETS.neon);
  assert(pairs({ gap: 0 }).isChanged);
  assert(!pairs({ gap: 4 }).isChanged);
  const swapped = body.replace("store i32 %y, ptr %a", "%a2 = getelementptr i32, ptr %a, i64 1\nstore i32 %y, ptr %a2")
    .replace("store i32 %x, ptr %a1", "store i32 %x, ptr %a");
  assert(!run(swapped, { type: "[2 x i32]", gap: 0 }, SUBTARGETS.neon).isChanged);
  assert(run(swapped, { type: "[2 x i32]", gap: 0, isHidden: true }, SUBTARGETS.neon).isChanged);
});

Deno.test("a right shift keeps the high bits that it brings down", () => {
  for (const shift of ["lshr i32 %w, 3", "lshr i32 %w, 12", "ashr i32 %w, 9"]) {
    const { lanes } = run(
      `%x = load i8, ptr %a\n%u = zext i8 %x to i32\n%w = mul i32 %u, -5000\n%v = ${shift}
       %z = trunc i32 %v to i8\nstore i8 %z, ptr %a`,
      { type: "i8" },
    );
    assert(lanes >= 8);
  }
});
