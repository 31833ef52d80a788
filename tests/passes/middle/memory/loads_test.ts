import { eliminateLoads } from "../../../../passes/middle/memory/loads.ts";
import { assert } from "../../../deps.ts";
import { after, countInLoops } from "./support.ts";

/** What comes before a load of `%a`, and whether the load goes. */
const CASES = {
  "a store": [
    "%a = getelementptr i8, ptr %p, i64 4 | %b = getelementptr i32, ptr %p, i64 1 | store i32 %x, ptr %b",
    true,
  ],
  "a wider store": ["%a = getelementptr i8, ptr %p, i64 4 | store i64 %n, ptr %p", true],
  "a store that covers half": ["%a = getelementptr i8, ptr %p, i64 6 | store i64 %n, ptr %p", false],
  "a volatile store": ["%a = getelementptr i8, ptr %p, i64 0 | store volatile i32 %x, ptr %p", false],
  "a memset": ["%a = getelementptr i8, ptr %p, i64 4 | call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 8, i1 0)", true],
  "a memset of any length": [
    "%a = getelementptr i8, ptr %p, i64 4 | call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 %n, i1 0)",
    false,
  ],
  "a copy of a constant": [
    "%a = getelementptr i8, ptr %p, i64 4 | call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr @table, i64 8, i1 0)",
    true,
  ],
};

for (const [name, [before, goes]] of Object.entries(CASES)) {
  Deno.test(`a load ${goes ? "goes" : "stays"} after ${name}`, () => {
    assert.equal(after(eliminateLoads, `${before} | %v = load i32, ptr %a | ret i32 %v`).count("load"), Number(!goes));
  });
}

/** An address, what lies between a store to it and a load, and whether the load goes. */
const BETWEEN = [
  ["%p", "store i32 0, ptr %q", false],
  ["%p", "store i32 0, ptr %r", true],
  ["%p", "store i32 0, ptr @h", false],
  ["@g", "store i32 0, ptr @h", true],
  ["%p", "%b = getelementptr i8, ptr %p, i64 3 | store i8 0, ptr %b", false],
  ["%p", "%b = getelementptr {i32, i32}, ptr %p, i64 %n, i32 1 | store i32 0, ptr %b", true],
  ["%p", "%b = getelementptr inbounds {i32, i32, i32}, ptr %p, i64 %n, i32 1 | store i32 0, ptr %b", true],
  // Twelve times an index that wraps can be any multiple of four.
  ["%p", "%b = getelementptr {i32, i32, i32}, ptr %p, i64 %n, i32 1 | store i32 0, ptr %b", false],
  ["%p", "call void @look(ptr %p)", true],
  ["%p", "call void @unknown()", false],
  ["%p", "fence acquire", false],
  ["%p", "%l = load atomic i32, ptr @h acquire, align 4", false],
  ["%slot", "call void @unknown() | store i32 0, ptr %p | fence seq_cst", true],
  ["%slot", "call void @take(ptr %slot)", false],
  ["%slot", "store ptr %slot, ptr %p | call void @unknown()", false],
  ["%slot", "store ptr %slot, ptr %r | call void @look(ptr %r) | store i32 0, ptr %p", true],
  ["%slot", "%i = ptrtoint ptr %slot to i64 | %b = inttoptr i64 %i to ptr | store i32 0, ptr %b", false],
  ["%slot", "%b = select i1 %c, ptr %slot, ptr %p | store i32 0, ptr %b", false],
  ["%heap", "call void @unknown()", true],
  ["%heap", "%j = call i32 @setjmp(ptr %p)", false],
];

Deno.test("a store reaches a load past just what cannot write its bytes", () => {
  for (const [address, between, goes] of BETWEEN) {
    const { text } = after(
      eliminateLoads,
      `%slot = alloca i32 | %heap = call ptr @malloc(i64 4) | store i32 %x, ptr ${address} | ${between}
      %v = load i32, ptr ${address} | ret i32 %v`,
    );
    assert.equal(text.includes("ret i32 %x"), goes, text);
  }
});

Deno.test("an index that may wrap before it is extended is no neighbour", () => {
  for (const [flag, goes] of [["nsw", true], ["", false]]) {
    const { count } = after(
      eliminateLoads,
      `%y = add ${flag} i32 %x, 1 | %a = getelementptr i32, ptr %p, i32 %y | store i32 7, ptr %a
      %b = getelementptr i32, ptr %p, i32 %x | %d = getelementptr i32, ptr %b, i64 1 | %v = load i32, ptr %d | ret i32 %v`,
    );
    assert.equal(count("load"), Number(!goes));
  }
});

Deno.test("a slot is hidden until it escapes, or the loop begins in which it does", () => {
  const body = (last) =>
    `%slot = alloca i32 | br label %l | l: | store i32 %x, ptr %slot | call void @unknown() | %v = load i32, ptr %slot
    call void @take(ptr %slot) | ${last} | e: | ret i32 %v`;
  assert.equal(after(eliminateLoads, body("br label %e")).count("load"), 0);
  assert.equal(after(eliminateLoads, body("br i1 %c, label %l, label %e")).count("load"), 1);
});

Deno.test("types keep apart the accesses that cannot be to one object", () => {
  const apart = ["int float", "first second", "nested first", "nested float"];
  const together = ["int int", "int char", "first int", "second char", "nested second", "nested int", "int foreign"];
  for (const pair of [...apart, ...together]) {
    for (const [a, b] of [pair.split(" "), pair.split(" ").reverse()]) {
      const { count } = after(
        eliminateLoads,
        `store i32 %x, ptr %p, !tbaa $${a} | store i32 0, ptr %q, !tbaa $${b} | %v = load i32, ptr %p, !tbaa $${a} | ret i32 %v`,
      );
      assert.equal(count("load"), Number(together.includes(pair)), pair);
    }
  }
});

Deno.test("a load that stands for two has a tag that is true of both", () => {
  const { body } = after(
    eliminateLoads,
    "%a = load i32, ptr %p, !tbaa $first | %b = load i32, ptr %p, !tbaa $second | %v = add i32 %a, %b | ret i32 %v",
  );
  assert.deepEqual(body.blocks[0].instructions.map(({ tag }) => tag?.name), ["int", undefined, undefined]);
});

Deno.test("an address is translated through a phi", () => {
  const { count } = after(
    eliminateLoads,
    `br i1 %c, label %a, label %b | a: | store i32 1, ptr %p | br label %j | b: | store i32 2, ptr %q | br label %j
    j: | %w = phi ptr [%p, %a], [%q, %b] | %v = load i32, ptr %w | ret i32 %v`,
  );
  assert.equal(count("load"), 0);
});

Deno.test("a load moves to the one edge that lacks it, if it was sure to run", () => {
  const loadsAtJoin = (between) =>
    after(
      eliminateLoads,
      `br i1 %c, label %a, label %j | a: | store i32 1, ptr %p | br label %j
      j: | ${between} | %v = load i32, ptr %p | ret i32 %v`,
    ).body.blocks.find(({ name }) => name === "j").instructions.filter(({ opcode }) => opcode === "load").length;
  assert.equal(loadsAtJoin(""), 0);
  assert.equal(loadsAtJoin("call void @leave()"), 1);
  const guarded = `br i1 %c, label %a, label %j | a: | store i32 1, ptr %p | br label %j
    j: | br i1 %c, label %k, label %e | e: | ret i32 0 | k: | %v = load i32, ptr %p | ret i32 %v`;
  assert(!after(eliminateLoads, guarded).isChanged);
});

Deno.test("what one turn of a loop stores, the next need not load", () => {
  const result = after(
    eliminateLoads,
    `br label %l | l: | %i = phi i64 [0, %entry], [%k, %l] | %k = add i64 %i, 1
    %a = getelementptr i32, ptr %p, i64 %i | %b = getelementptr i32, ptr %p, i64 %k
    %v = load i32, ptr %a | %w = mul i32 %v, %x | store i32 %w, ptr %b
    %go = icmp ult i64 %k, %n | br i1 %go, label %l, label %e | e: | ret i32 0`,
  );
  assert.deepEqual([countInLoops(result, "load"), result.count("load")], [0, 1]);
});

Deno.test("a store of what was just loaded goes, unless that may have changed", () => {
  const stores = (between) =>
    after(eliminateLoads, `%v = load i32, ptr %p | ${between} | store i32 %v, ptr %p | ret i32 0`).count("store");
  assert.deepEqual([stores(""), stores("call void @unknown()")], [0, 1]);
});
