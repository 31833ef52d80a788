import { hoistLoads } from "../../../../passes/middle/memory/hoist.ts";
import { assert } from "../../../deps.ts";
import { after, countInLoops } from "./support.ts";

/** A loop whose body may use `%at`, an address that moves with each turn. Each `%v` is used. */
function looped(body) {
  return after(
    hoistLoads,
    `%slot = alloca i32 | br label %l | l: | %i = phi i64 [0, %entry], [%k, %latch] | %at = getelementptr float, ptr %q, i64 %i
    ${
      body.replaceAll(/(%v\d?) = [^|]*/g, "$& | store i32 $1, ptr %out").replaceAll("%out", "%to").replace(
        /^/,
        "%to = getelementptr i32, ptr %r, i64 %i | ",
      )
    }
    br label %latch | latch: | %k = add i64 %i, 1 | %go = icmp ult i64 %k, %n | br i1 %go, label %l, label %e
    e: | %last = load i32, ptr %slot | ret i32 %last`,
  );
}

const SOMETIMES = "br i1 %c, label %then, label %latch | then: |";

/** A body, and how many loads are left in the loop. */
const LOADS = [
  ["%v = load i32, ptr %p", 0],
  ["%b = load ptr, ptr %p | %a = getelementptr i32, ptr %b, i32 %x | %v = load i32, ptr %a", 0],
  ["%v = load volatile i32, ptr %p", 1],
  ["%v = load i32, ptr %p | store i32 0, ptr %at", 1],
  ["%v = load i32, ptr %p, !tbaa $int | store i32 0, ptr %at, !tbaa $float", 0],
  ["%v = load i32, ptr %p | call void @unknown()", 1],
  ["call void @leave() | %v = load i32, ptr %p", 1],
  [`${SOMETIMES} %v = load i32, ptr %p`, 1],
  ["br i1 %c, label %then, label %e | then: | %v = load i32, ptr %p", 1],
  ["br label %spin | spin: | br i1 %c, label %spin, label %then | then: | %v = load i32, ptr %p", 1],
  [`${SOMETIMES} %v = load i32, ptr @h`, 0],
  [`${SOMETIMES} %a = getelementptr i32, ptr %s, i64 1 | %v = load i32, ptr %a`, 0],
  [`${SOMETIMES} %a = getelementptr i32, ptr %s, i64 2 | %v = load i32, ptr %a`, 1],
  [`${SOMETIMES} %a = getelementptr i32, ptr @g, i64 4 | %v = load i32, ptr %a`, 1],
  [
    `%v1 = load i32, ptr %p | %b = getelementptr i32, ptr %p, i64 2 | %v2 = load i32, ptr %b
    ${SOMETIMES} %a = getelementptr i32, ptr %p, i64 1 | %v = load i32, ptr %a`.replace("\n", "|"),
    0,
  ],
  [`%v1 = load i32, ptr %p | ${SOMETIMES} %a = getelementptr i32, ptr %p, i64 1 | %v = load i32, ptr %a`, 1],
];

Deno.test("a load leaves a loop just if its bytes stay the same and are sure to exist", () => {
  for (const [body, left] of LOADS) {
    const result = looped(body);
    assert.equal(countInLoops(result, "load"), left, result.text);
  }
});

Deno.test("a call that reads what the loop does not write leaves it", () => {
  assert.equal(countInLoops(looped("%v = call i32 @measure(ptr %p)"), "call"), 0);
  assert.equal(countInLoops(looped("%v = call i32 @measure(ptr %p) | store i32 0, ptr %at"), "call"), 1);
  assert.equal(countInLoops(looped(`${SOMETIMES} %v = call i32 @measure(ptr %p)`), "call"), 1);
});

const bump = (address) => `%old = load i32, ptr ${address} | %new = add i32 %old, %x | store i32 %new, ptr ${address}`;

/** A body, and how many loads and stores are left in the loop. */
const UPDATES = [
  [bump("%p"), 0, 0],
  [`${bump("%p")} | store i32 0, ptr %at`, 1, 2],
  [`${bump("%p")} | %w = load volatile i32, ptr %at`, 2, 1],
  [`${bump("%p")} | %v = load i32, ptr %at`, 1, 2],
  [`${bump("%p")} | call void @leave()`, 0, 1],
  // Another thread may own the bytes when the condition is false.
  [`${SOMETIMES} ${bump("@h")}`, 0, 1],
  [`${SOMETIMES} ${bump("%p")}`, 1, 1],
  [`${SOMETIMES} ${bump("%slot")} | call void @unknown()`, 0, 0],
];

Deno.test("a location lives in a value through a loop, and is stored only where the program would", () => {
  for (const [body, loads, stores] of UPDATES) {
    const result = looped(body);
    assert.deepEqual([countInLoops(result, "load"), countInLoops(result, "store")], [loads, stores], result.text);
  }
});
