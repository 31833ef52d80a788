import { eliminateDeadStores } from "../../../../passes/middle/memory/stores.ts";
import { removeUnreadObjects } from "../../../../passes/middle/memory/unread.ts";
import { assert } from "../../../deps.ts";
import { after } from "./support.ts";

/** An address, what follows a store to it, and whether that store is dead. */
const FOLLOWERS = [
  ["%p", "store i64 0, ptr %p", true],
  ["%p", "store i16 0, ptr %p", false],
  ["%p", "call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 0)", true],
  ["%p", "call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 %n, i1 0)", false],
  ["%p", "call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 4, i1 0)", false],
  ["%p", "call void @look(ptr %q) | store i32 0, ptr %p", false],
  ["%p", "call void @leave() | store i32 0, ptr %p", false],
  ["%p", "store atomic i32 0, ptr @h release, align 4 | store i32 0, ptr %p", false],
  ["%p", "br i1 %c, label %a, label %b | a: | store i32 0, ptr %p | ret i32 0 | b: | store i32 1, ptr %p", true],
  ["%p", "br i1 %c, label %a, label %b | a: | ret i32 0 | b: | store i32 1, ptr %p", false],
  ["%p", "call void @free(ptr %p)", true],
  ["%p", "call void @free(ptr %p) nobuiltin", false],
  ["%r", "", false],
  ["%slot", "call void @unknown()", true],
  ["%slot", "call void @look(ptr %slot)", false],
  ["%slot", "call void @llvm.lifetime.end.p0(ptr %slot) | call void @take(ptr %slot)", true],
  ["%heap", "", true],
  ["%heap", "store ptr %heap, ptr %p", false],
  ["%heap", "%j = call i32 @setjmp(ptr %p)", false],
];

Deno.test("a store goes just if nothing can read it", () => {
  for (const [address, followers, isDead] of FOLLOWERS) {
    const { text } = after(
      eliminateDeadStores,
      `%slot = alloca i32 | %heap = call ptr @malloc(i64 4) | store i32 %x, ptr ${address} | ${followers} | ret i32 0`,
    );
    assert.equal(!text.includes("store i32 %x"), isDead, text);
  }
});

Deno.test("a store is not overwritten by that of the next turn, at another address", () => {
  const { isChanged } = after(
    eliminateDeadStores,
    `br label %l | l: | %i = phi i64 [0, %entry], [%k, %l] | %k = add i64 %i, 1 | %a = getelementptr i32, ptr %p, i64 %i
    store i32 %x, ptr %a | %go = icmp ult i64 %k, %n | br i1 %go, label %l, label %e | e: | store i32 0, ptr %a | ret i32 0`,
  );
  assert(!isChanged);
});

Deno.test("an allocation that is only written and freed goes", () => {
  const { text } = after(
    removeUnreadObjects,
    `%m = call ptr @malloc(i64 %n) | %failed = icmp eq ptr %m, null | %a = getelementptr i32, ptr %m, i32 %x
    store i32 0, ptr %a | call void @free(ptr %m) | %v = zext i1 %failed to i32 | ret i32 %v`,
  );
  assert.doesNotMatch(text, /call|store/);
  assert.match(text, /zext i1 false/);
});

Deno.test("an allocation stays if it is read, or is not known to be the library's", () => {
  const pair = (use, more = "") =>
    `%m = call ptr @malloc(i64 4) ${more} | ${use} | call void @free(ptr %m) | ret i32 0`;
  assert(!after(removeUnreadObjects, pair("call void @look(ptr %m) | %l = load volatile i8, ptr %m")).isChanged);
  assert(!after(removeUnreadObjects, pair("store ptr %m, ptr %p")).isChanged);
  assert(!after(removeUnreadObjects, pair("", "nobuiltin")).isChanged);
  assert(!after(removeUnreadObjects, pair(""), '"no-builtins"').isChanged);
});

Deno.test("new and delete go only where they say builtin", () => {
  const pair = (attribute) =>
    `%m = invoke ptr @_Znwm(i64 4) ${attribute} to label %a unwind label %b | a: | call void @_ZdlPv(ptr %m) ${attribute}
    ret i32 0 | b: | %l = landingpad {ptr, i32} cleanup | ret i32 1`;
  assert.doesNotMatch(after(removeUnreadObjects, pair("builtin")).text, /@_Z/);
  assert(!after(removeUnreadObjects, pair("")).isChanged);
});
