import { compile, CompileCache, compileParallel, jitWasm, trace, unwrap } from "../../../../mod.ts";
import { assert, fc } from "../../../deps.ts";
import { checkedModule, optimizedModule, work } from "./support.ts";

const O3 = { optLevel: 3 };

Deno.test("what nothing needs is dropped, and all else stays", () => {
  const empty = (head, name, rest = "") => `define ${head} void @${name}() ${rest} { ret void }`;
  const { emitted } = optimizedModule(`module asm "jmp inAssembly"
    $pair = comdat any  $unused = comdat any
    @llvm.used = appending global [1 x ptr] [ptr @listed]
    @table = internal constant ptr @inDeadTable
    @ring = internal global ptr @ring
    @pair = linkonce_odr global i8 0, comdat
    @name = alias void (), ptr @aliased
    @deadName = internal alias void (), ptr @dead
    ${
    ["listed", "inAssembly", "inTemplate", "inDeadTable", "aliased", "dead", "inlined"].map((name) =>
      empty("internal", name)
    ).join("\n")
  }
    ${empty("linkonce_odr", "partner", "comdat($pair)")}  ${empty("linkonce_odr", "unused", "comdat")}
    ${empty("weak_odr", "instance")}
    define ptr @f() { call void @inlined()  call void asm sideeffect "call inTemplate", ""()  ret ptr @pair }`);
  assert.deepEqual(emitted, "llvm.used pair name listed inAssembly inTemplate aliased partner instance f".split(" "));
});

Deno.test("a variable that nothing writes is a constant", () => {
  const isRead = (head, other) =>
    /load/.test(
      checkedModule(`@v = ${head} global i32 7  define i32 @f() { %x = load i32, ptr @v  ret i32 %x }  ${other}`, [[]])
        .textOf(),
    );
  assert(!isRead("internal", ""));
  assert(isRead("", "") && isRead("internal externally_initialized", ""));
  const others = [
    "define void @g() { store i32 1, ptr @v  ret void }",
    "define void @g() optnone noinline { store i32 1, ptr @v  ret void }",
    "define void @g(i64 %i) { %p = getelementptr i8, ptr @v, i64 %i  store i8 1, ptr %p  ret void }",
    "define ptr @g() { ret ptr @v }",
    "@p = global ptr @v",
    `module asm "incl v(%rip)"`,
  ];
  for (const other of others) assert(isRead("internal", other), other);
});

Deno.test("an argument that all calls agree on is a constant in the callee", () => {
  const divides = (second, more = "", head = "internal") =>
    /i32 %x, %d/.test(
      checkedModule(
        `define ${head} i32 @inner(i32 %x, i32 %d) noinline { %y = udiv i32 %x, %d  ret i32 %y }
        define internal i32 @outer(i32 %x, i32 %d) noinline { %y = call i32 @inner(i32 %x, i32 %d)  ret i32 %y }
        define i32 @f(i32 %x) { %y = call i32 @outer(i32 %x, i32 7)  %z = call i32 @inner(i32 %y, i32 ${second})
          ret i32 %z }  ${more}`,
        [[1000]],
      ).textOf("inner"),
    );
  assert(!divides(7));
  assert(divides(9) && divides("%x") && divides(7, "@p = global ptr @inner") && divides(7, "", ""));
  assert(divides(7, "define i32 @g() optnone noinline { %y = call i32 @inner(i32 1, i32 2)  ret i32 %y }"));
});

const INDIRECT = (profile, more) =>
  `@p = global ptr @square
  define i32 @square(i32 %x) { %y = mul i32 %x, %x  ret i32 %y }
  define i32 @f(i32 %x) { %g = load ptr, ptr @p  %y = call i32 %g(i32 %x) ${profile}\n ret i32 %y }  ${more}`;
const RIVAL = `define i32 @negate(i32 %x) { %y = sub i32 0, %x  ret i32 %y }
  define void @swap() { store ptr @negate, ptr @p  ret void }`;
/** The hash is that of "square". */
const profile = (count) => `, !prof !{!"VP", i32 0, i64 100, i64 -5544797119323389905, i64 ${count}}`;

Deno.test("an indirect call tries its only or its usual callee first", async () => {
  const guesses = (source) => /icmp \w+ ptr %g, @square[^]*mul/.test(optimizedModule(source).textOf());
  assert(guesses(INDIRECT("", "")) && guesses(INDIRECT(profile(95), RIVAL)));
  assert(!guesses(INDIRECT("", RIVAL)) && !guesses(INDIRECT(profile(40), RIVAL)));
  const { functions: { f, swap } } = unwrap(await jitWasm(INDIRECT(profile(95), RIVAL), O3));
  assert.deepEqual([f(5), swap(), f(5)], [25, undefined, -5]);
});

/** Each `«a¦b»` is a place to edit, and each changes the code of a function that does not hold it. */
const TEMPLATE = `@v = internal global i32 «3¦4»
  @p = global ptr @«leaf¦kept»
  @table = internal constant i32 «1¦2»
  define «internal¦weak» i32 @leaf(i32 %x) «¦noinline» { %y = mul i32 %x, «3¦5»  ret i32 %y }
  define i32 @middle(i32 %x) { %y = call i32 @leaf(i32 %x)  ret i32 %y }
  define i32 @top(i32 %x) { %y = call i32 @middle(i32 %x)  %z = load i32, ptr @v  %s = add i32 %y, %z  ret i32 %s }
  define void @writer() { «¦store i32 0, ptr @v»  ret void }
  define i32 @kept(i32 %x) noinline { «¦store i32 0, ptr @p»  ret i32 %x }
  define void @needless() { call i32 @kept(i32 1)  ret void }
  define internal i32 @large(i32 %x) { ${work(150)}  ret i32 %y }
  define i32 @once(i32 %x) { %y = call i32 @large(i32 %x)  ret i32 %y }
  define void @twice() { «¦call i32 @large(i32 1)»  ret void }
  define internal i32 @given(i32 %n, ptr %q) noinline { %x = load i32, ptr %q  %y = add i32 %x, %n  ret i32 %y }
  define i32 @giver() { %y = call i32 @given(i32 «8¦9», ptr @«table¦v»)  ret i32 %y }
  define i32 @guesser(i32 %x) { %g = load ptr, ptr @p  %y = call i32 %g(i32 %x)  ret i32 %y }`;

const version = (choices) => {
  let place = 0;
  return TEMPLATE.replace(/«(.*?)¦(.*?)»/g, (_, a, b) => choices.includes(place++) ? b : a);
};

Deno.test("the cache never changes the output, whatever is edited in another function", () => {
  const cache = new CompileCache();
  const places = [...TEMPLATE.matchAll(/«/g)].map((_, i) => i);
  const edits = [[], ...places.map((place) => [place]), ...fc.sample(fc.subarray(places), { seed: 1, numRuns: 10 })];
  for (const choices of edits) {
    assert.equal(unwrap(compile(version(choices), { ...O3, cache })), unwrap(compile(version(choices), O3)));
  }
  assert(cache.hits > cache.misses);
});

Deno.test("workers and watchers see the same code", async () => {
  const expected = compile(version([]), O3);
  assert.deepEqual(await compileParallel(version([]), { ...O3, jobs: 2 }), expected);
  assert.deepEqual(compile(version([]), { ...O3, observe: () => {} }), expected);
  const [{ steps }] = unwrap(trace(version([]), { ...O3, functions: ["large"] }));
  assert(steps.some(({ phase }) => phase === "inline"));
});

Deno.test("a refusal names its own line, be it inlined or unused", () => {
  const lineOf = (instruction, call) =>
    compile(
      `declare void @llvm.unheard.of()
      define void @f() { ${call}  ret void }
      define internal void @g() {
        ${instruction}
        ret void }`,
      O3,
    ).left.line;
  assert.equal(lineOf("call void @llvm.unheard.of()", "call void @g()"), 4);
  assert.equal(lineOf("%x = frob i32 1", "call void @g()"), 4);
  assert.equal(lineOf("%x = frob i32 1", ""), 4);
});

Deno.test("a JIT keeps the linkonce functions that it offers", async () => {
  const { functions } = unwrap(await jitWasm("define linkonce_odr i32 @seven() { ret i32 7 }", O3));
  assert.equal(functions.seven(), 7);
});

Deno.test("what only the back end will mention stays, and keeps its parameters", () => {
  const { emitted, textOf } = optimizedModule(`declare void @llvm.gcroot(ptr, ptr)  declare void @llvm.trap()
    define internal ptr @memset(ptr %p, i32 %byte, i64 %n) noinline { store volatile i32 %byte, ptr %p  ret ptr %p }
    define internal void @hook() { ret void }
    define internal void @handler() { ret void }
    define void @f(ptr %p) gc "shadow-stack" { %root = alloca ptr  call void @llvm.gcroot(ptr %root, ptr null)  ret void }
    define void @g(ptr %p) "instrument-function-entry-inlined"="hook" {
      call ptr @memset(ptr %p, i32 7, i64 1) nobuiltin  call void @llvm.trap() "trap-func-name"="handler"  ret void }`);
  assert.deepEqual(emitted, ["memset", "hook", "handler", "f", "g", "__gc_frame_map.5", "llvm_gc_root_chain"]);
  assert.match(textOf("memset"), /store volatile i32 %byte/);
});

Deno.test("a call of an alias is inlined unless the alias may be replaced", () => {
  const isCall = (linkage) =>
    optimizedModule(`@name = ${linkage} alias i32 (), ptr @g  define i32 @g() { ret i32 1 }
      define i32 @f() { %x = call i32 @name()  ret i32 %x }`).calls("name");
  assert.deepEqual(["", "internal", "weak"].map(isCall), [false, false, true]);
});
