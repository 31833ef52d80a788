import { Dice } from "../../../../api/testing/dice.ts";
import { meaningOfIr } from "../../../../api/testing/meaning.ts";
import { compile, unwrap } from "../../../../mod.ts";
import { assert } from "../../../deps.ts";
import { randomModule } from "./modules.ts";
import { checkedModule, optimizedModule, work } from "./support.ts";

Deno.test("random modules mean the same once they are optimized", () => {
  const count = Number(Deno.env.get("RUNS") ?? 40);
  const first = Number(Deno.env.get("SEED") ?? 1) * 100_000;
  let inlined = 0;
  for (let seed = first; seed < first + count; seed++) {
    const dice = new Dice(seed);
    const program = { definition: "", declarations: [], buffer: Array.from({ length: 24 }, () => dice.below(256)) };
    const result = optimizedModule(randomModule(dice));
    inlined += result.inlined.length;
    assert.equal(meaningOfIr(program, result.after), meaningOfIr(program, result.before), `Seed ${seed}`);
  }
  assert(inlined >= count / 2, `Only ${inlined} calls were inlined`);
});

/** Whether `@f` inlines `@g`, which does so much work. */
function inlines({ size = 3, head = "", callee = "", caller = "", site = "", first = "", more = "" }) {
  const source = `define ${head} i32 @g(i32 %x) ${callee} { ${first}\n${work(size)}  ret i32 %y }
    define i32 @f(i32 %x) ${caller} { %y = call i32 @g(i32 %x) ${site}  ret i32 %y }
    ${more}`;
  return !optimizedModule(source).calls("g");
}

Deno.test("the threshold follows hints, cold calls, size and the number of calls", () => {
  const cases = [
    [{ size: 40 }, true],
    [{ size: 90 }, false],
    [{ size: 90, callee: "inlinehint" }, true],
    [{ size: 40, site: "cold" }, false],
    [{ size: 40, caller: "optsize" }, false],
    [{ size: 12, caller: "optsize" }, true],
    [{ size: 12, caller: "minsize" }, false],
    [{ size: 400, head: "internal" }, true],
    [{ size: 400, head: "internal", more: "@p = global ptr @g" }, false],
    [{ size: 400, callee: "alwaysinline" }, true],
    [{ size: 400, callee: "alwaysinline", caller: "optnone noinline" }, true],
    [{ caller: "optnone noinline" }, false],
    [{ head: "linkonce_odr" }, true],
    [{ head: "available_externally" }, true],
  ];
  for (const [parts, expected] of cases) assert.equal(inlines(parts), expected, JSON.stringify(parts));
});

Deno.test("what must keep its own frame, symbol or attributes is not inlined", () => {
  const calling = (call, declaration) => ({ first: call, more: `declare ${declaration}`, callee: "alwaysinline" });
  const cases = [
    { callee: "noinline" },
    { site: "noinline" },
    { head: "weak" },
    { head: "linkonce" },
    { head: "fastcc" },
    { more: `!llvm.module.flags = !{!0}  !0 = !{i32 1, !"SemanticInterposition", i32 1}` },
    { callee: `"target-features"="+avx2"` },
    { callee: `"target-cpu"="skylake"`, caller: `"target-cpu"="x86-64"` },
    { callee: "strictfp" },
    { caller: "strictfp" },
    { caller: "sanitize_address" },
    { callee: "null_pointer_is_valid" },
    { callee: `"no-builtins"` },
    { callee: `"instrument-function-entry"="hook"` },
    { ...calling("%p = alloca [9 x i8]  call void @use(ptr %p)", "void @use(ptr)"), callee: "sspreq" },
    { ...calling("%p = alloca i8, i32 %x  call void @use(ptr %p)", "void @use(ptr)"), callee: "" },
    calling("call i32 @setjmp(ptr null)", "i32 @setjmp(ptr) returns_twice"),
    calling("call void @once()", "void @once() noduplicate"),
    calling(
      "%p = call ptr @llvm.returnaddress(i32 0)  store volatile ptr %p, ptr @s",
      "ptr @llvm.returnaddress(i32)  @s = global ptr null",
    ),
    { first: "br label %next\nnext:", more: "@label = global ptr blockaddress(@g, %next)" },
  ];
  for (const parts of cases) assert(!inlines(parts), JSON.stringify(parts));
  assert(inlines({ caller: `"target-features"="+sse2,+avx2"`, callee: `"target-features"="+sse2"` }));
  assert(inlines({ callee: `"target-features"="+sse2"` }));
});

Deno.test("the cost leaves out what a constant argument makes dead", () => {
  const source = (flag) =>
    `define i32 @g(i32 %x, i32 %mode) { %c = icmp eq i32 %mode, 1  br i1 %c, label %long, label %short
    long: ${work(200)}  ret i32 %y
    short: ret i32 %x }
    define i32 @f(i32 %x) { %y = call i32 @g(i32 %x, i32 ${flag})  ret i32 %y }`;
  const calls = (flag) => checkedModule(source(flag), [[1], [7]]).calls("g");
  assert.deepEqual(["0", "1", "%x"].map(calls), [false, true, true]);
});

Deno.test("a byval argument is copied, and the callee's locals are fresh in a loop", () => {
  const { calls, textOf } = checkedModule(
    `define i32 @g(ptr byval([4 x i32]) %p, i32 %i) alwaysinline {
      %own = alloca i32, i32 4
      %q = getelementptr i32, ptr %p, i32 %i  %old = load i32, ptr %q  store i32 100, ptr %q
      %r = getelementptr i32, ptr %own, i32 %i  store volatile i32 %old, ptr %r  %v = load volatile i32, ptr %r
      ret i32 %v }
    define i32 @f(i32 %i) { entry: %a = alloca [4 x i32]  store [4 x i32] [i32 1, i32 2, i32 3, i32 4], ptr %a
      br label %loop
    loop: %sum = phi i32 [0, %entry], [%next, %loop]
      %v = call i32 @g(ptr byval([4 x i32]) %a, i32 %i)  %next = add i32 %sum, %v
      %more = icmp ult i32 %next, 20  br i1 %more, label %loop, label %done
    done: ret i32 %next }`,
    [[0], [2]],
  );
  assert(!calls("g"));
  assert.doesNotMatch(textOf().slice(textOf().indexOf(" br ")), /alloca/);
});

Deno.test("a forced callee's dynamic local is given back after the call", () => {
  const { textOf } = optimizedModule(`declare void @use(ptr)
    define void @g(i32 %n) alwaysinline { %p = alloca i8, i32 %n  call void @use(ptr %p)  ret void }
    define void @f(i32 %n) { call void @g(i32 %n)  ret void }`);
  assert.match(textOf(), /stacksave[^]*alloca[^]*@use[^]*stackrestore/);
});

Deno.test("a callee's tail call loses its mark where it may reach the caller's locals", () => {
  const { textOf } = optimizedModule(`declare void @use(ptr)
    define void @g(ptr %p) { tail call void @use(ptr %p)  ret void }
    define void @f() { %p = alloca i32  call void @g(ptr %p)  ret void }`);
  assert.match(textOf(), /^ *call void @use/m);
});

Deno.test("a callee with another personality stays a call, and a caller without one takes it over", () => {
  const source = (personality) =>
    `declare i32 @one(...)  declare i32 @two(...)  declare void @throws()
    define void @g() personality ptr @one { invoke void @throws() to label %done unwind label %pad
    pad: landingpad {ptr, i32} catch ptr null  ret void
    done: ret void }
    define void @f() ${personality} { call void @g()  ret void }`;
  assert(optimizedModule(source("personality ptr @two")).calls("g"));
  assert.match(optimizedModule(source("")).textOf(), /personality ptr @one[^]*landingpad/);
});

Deno.test("a call that inlining makes direct is inlined too", () => {
  const { textOf, emitted } = optimizedModule(`
    define internal i32 @twice(i32 %x) { %y = mul i32 %x, %x  ret i32 %y }
    define i32 @apply(ptr %g, i32 %x) { %y = call i32 %g(i32 %x)  ret i32 %y }
    define i32 @f(i32 %x) { %y = call i32 @apply(ptr @twice, i32 %x)  ret i32 %y }`);
  assert.doesNotMatch(textOf(), /call/);
  assert.deepEqual(emitted, ["apply", "f"]);
});

Deno.test("a long chain of calls, a ring and a tree that doubles stay small", () => {
  const chain = (count, attribute, body) =>
    Array.from({ length: count }, (_, i) => `define internal void @g${i}() ${attribute} { ${body(i + 1)}  ret void }`)
      .join("\n") + `\ndeclare void @g${count}()  define void @f() { call void @g0()  ret void }`;
  const lines = (source) => unwrap(compile(source, { optLevel: 3 })).split("\n").length;
  assert(lines(chain(5000, "", (next) => `call void @g${next}()`)) < 30);
  assert(lines(chain(50, "", (next) => `call void @g50()  call void @g${next % 50}()`)) < 500);
  const free = chain(40, "", (next) => `call void @g${next}()  call void @g${next}()`)
    .replaceAll("@g40", "@llvm.sideeffect");
  assert(lines(free) < 1000);
  assert(lines(chain(40, "", (next) => `call void @g${next}()  call void @g${next}()`)) < 1000);
});
