import { unrolledRun } from "../../../../api/testing/programs/arrays.ts";
import { vectorizeSuperwords } from "../../../../passes/middle/vectorize/slp.ts";
import { assert } from "../../../deps.ts";
import { preservesMeaning } from "../support.ts";
import { programsOf, SUBTARGETS, vectorized } from "./support.ts";

for (const name of ["sse2", "neon"]) {
  Deno.test(`random runs of stores mean the same when vectorized for ${name}`, () => {
    preservesMeaning([vectorizeSuperwords], {
      arbitrary: programsOf(unrolledRun),
      runs: 80,
      leastShare: 0.25,
      ...SUBTARGETS[name],
    });
  });
}

/** `a[k] = b[k] * 3` for four floats, each stored before the next is loaded, with `a` so many bytes after `b`. */
function scaling(gap, between = "") {
  const lanes = [0, 1, 2, 3].map((k) => `
    %b${k} = getelementptr i8, ptr %buffer, i64 ${4 * k}
    %a${k} = getelementptr i8, ptr %buffer, i64 ${gap + 4 * k}
    %x${k} = load float, ptr %b${k}
    %y${k} = fmul float %x${k}, 3.0
    store float %y${k}, ptr %a${k}
    ${between.replaceAll("K", k)}`);
  return `declare i64 @mix(i64, i32 zeroext)\ndefine void @f(ptr %buffer) {${lanes.join("")}\nret void\n}`;
}

Deno.test("adjacent stores of like values become one", () => {
  for (const gap of [0, 16, 64]) assert.equal(vectorized(vectorizeSuperwords, scaling(gap)).lanes, 4);
});

Deno.test("a store stays before a load that reads it, and before a call that may see it", () => {
  assert(!vectorized(vectorizeSuperwords, scaling(4)).isChanged);
  assert(!vectorized(vectorizeSuperwords, scaling(64, "%mK = call i64 @mix(i64 1, i32 zeroext 2)")).isChanged);
});

Deno.test("totals that a loop carries become one vector, in whatever order each was added up", () => {
  const { text, lanes } = vectorized(
    vectorizeSuperwords,
    `
    define void @f(ptr %buffer) {
    entry:
      br label %loop
    loop:
      %i = phi i64 [0, %entry], [%next, %loop]
      %s0 = phi i64 [1, %entry], [%t0, %loop]
      %s1 = phi i64 [2, %entry], [%t1, %loop]
      %p0 = getelementptr [2 x i64], ptr %buffer, i64 %i
      %p1 = getelementptr i64, ptr %p0, i64 1
      %x0 = load i64, ptr %p0
      %x1 = load i64, ptr %p1
      %h0 = lshr i64 %x0, 32
      %h1 = lshr i64 %x1, 32
      %u0 = add i64 %s0, %h0
      %t0 = add i64 %u0, %x1
      %u1 = add i64 %s1, %x0
      %t1 = add i64 %h1, %u1
      %next = add i64 %i, 1
      %again = icmp ne i64 %next, 9
      br i1 %again, label %loop, label %exit
    exit:
      %second = getelementptr i64, ptr %buffer, i64 5
      store i64 %t0, ptr %buffer
      store i64 %t1, ptr %second
      ret void
    }`,
  );
  assert.equal(lanes, 2);
  assert.doesNotMatch(text, /load i64|insertelement/);
});

Deno.test("a load stays before a store that overwrites it", () => {
  const { text } = vectorized(vectorizeSuperwords, scaling(64, "store i32 7, ptr %bK"));
  assert.doesNotMatch(text, /load </);
});
