import { ir, jitSession, jitWasmSession, unwrap } from "../../../mod.ts";
import { assert } from "../../deps.ts";
import { IS_NATIVE } from "../../support/jit.ts";

function bothTest(name: string, fn) {
  Deno.test(`${name} (native)`, { ignore: !IS_NATIVE }, () => fn(jitSession));
  Deno.test(`${name} (WebAssembly)`, () => fn(jitWasmSession));
}

const constant = (name, value, linkage = "") => `define ${linkage} i32 @${name}() { ret i32 ${value} }\n`;
const caller = (name, callee) => `define i32 @${name}() { %x = call i32 @${callee}()  ret i32 %x }\n`;
const getter = (name, variable) => `define i32 @${name}() { %x = load i32, ptr @${variable}  ret i32 %x }\n`;
const listed = (list, name) =>
  `@llvm.global_${list} = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 65535, ptr @${name}, ptr null}]\n`;
const refusal = (result) => result.left?.message;

bothTest("modules call each other, and share variables, the heap and the stack", async (open) => {
  using session = await open();
  unwrap(session.add(`@x = global i32 5
    declare ptr @malloc(i32)
    define ptr @box(ptr %from) {
      %own = alloca i32  store volatile i32 100, ptr %own
      %p = call ptr @malloc(i32 4)  %v = load i32, ptr %from  store i32 %v, ptr %p
      store i32 %v, ptr @x  ret ptr %p
    }`));
  const second = unwrap(session.add(`@x = external global i32
    declare ptr @box(ptr)  declare void @free(ptr)
    define i32 @go(i32 %n) {
      %a = alloca i32  store i32 %n, ptr %a
      %p = call ptr @box(ptr %a)  %v = load i32, ptr %p  call void @free(ptr %p)
      %w = load i32, ptr %a  %s = add i32 %v, %w  ret i32 %s
    }
    ${getter("get", "x")}`));
  assert.deepEqual([second.functions.get(), second.functions.go(21), session.functions.get()], [5, 42, 21]);
  assert.deepEqual([Object.keys(second.functions), Object.keys(session.functions)], [["go", "get"], [
    "box",
    "go",
    "get",
  ]]);
});

for (const optLevel of [0, 2, 3]) {
  bothTest(`earlier callers and pointers reach a redefinition at -O${optLevel}`, async (open) => {
    using session = await open({ optLevel, verify: true });
    const first = unwrap(session.add(`@table = constant ptr @f  @kept = global ptr null  @count = global i32 0
      define dso_local hidden i32 @f() alwaysinline memory(none) nounwind willreturn { ret i32 1 }
      define i32 @twice() { %a = call i32 @f()  %b = call i32 @f()  %s = add i32 %a, %b  ret i32 %s }
      define void @keep() { store ptr @f, ptr @kept  ret void }
      define i32 @byTable() { %p = load ptr, ptr @table  %x = call i32 %p()  ret i32 %x }
      define i32 @byKept() { %p = load ptr, ptr @kept  %x = call i32 %p()  ret i32 %x }`));
    unwrap(session.add(`declare i32 @f()  ${caller("other", "f")}`));
    session.functions.keep();
    const { twice, byTable, byKept, other, f } = session.functions;
    assert.deepEqual([twice(), byTable(), byKept(), other(), f()], [2, 1, 1, 1, 1]);
    unwrap(session.add(`@count = external global i32  @kept = external global ptr
      define i32 @f() { %n = load i32, ptr @count  %m = add i32 %n, 10  store i32 %m, ptr @count  ret i32 %m }
      define i1 @isSame() { %p = load ptr, ptr @kept  %same = icmp eq ptr %p, @f  ret i1 %same }`));
    assert.deepEqual([twice(), byTable(), byKept(), other(), f(), first.functions.f()], [30, 30, 40, 50, 60, 70]);
    assert.equal(session.functions.isSame(), true);
  });

  bothTest(`a function that is redefined while it runs calls its successor at -O${optLevel}`, async (open) => {
    const change = () => void unwrap(session.add("define i32 @down(i32 %n) { ret i32 %n }"));
    using session = await open({ optLevel, imports: { change } });
    unwrap(session.add(`declare void @change()
      define i32 @down(i32 %n) {
        %done = icmp eq i32 %n, 0  br i1 %done, label %end, label %more
      more:
        call void @change()  %m = sub i32 %n, 1  %r = tail call i32 @down(i32 %m)  ret i32 %r
      end:
        ret i32 -1
      }`));
    assert.equal(session.functions.down(8), 7);
  });

  bothTest(`the session's function is not taken for the C library's at -O${optLevel}`, async (open) => {
    using session = await open({ optLevel });
    unwrap(session.add(`define double @sqrt(double %x) { ret double 7.0 }  define i32 @abs(i32 %x) { ret i32 8 }`));
    unwrap(session.add(`declare double @sqrt(double)  declare i32 @abs(i32)
      define double @a() { %x = call double @sqrt(double 4.0)  ret double %x }
      define i32 @b() { %x = call i32 @abs(i32 -4)  ret i32 %x }`));
    assert.deepEqual([session.functions.a(), session.functions.b()], [7, 8]);
  });
}

bothTest("a module that clashes or does not link changes nothing", async (open) => {
  using session = await open();
  unwrap(session.add(`@x = global i32 5  @list = global [2 x i32] zeroinitializer
    @pair = global { i32, float } zeroinitializer  ${constant("f", 1)}`));
  for (
    const [text, message] of [
      ["define i64 @f() { ret i64 2 }", /^Cannot redefine "@f" as i64 \(\): in the session its type is i32 \(\)$/],
      ["define fastcc i32 @f() { ret i32 2 }", /as fastcc i32 \(\)/],
      ["declare i32 @f(i32)", /^Cannot declare "@f" as i32 \(i32\)/],
      ["@f = global i32 0", /as a variable: in the session it is a function/],
      ["declare i32 @x()", /as a function: in the session it is a variable/],
      ["@x = global i32 6", /has this variable already/],
      ["@x = external global float", /^Cannot declare "@x" as float: in the session its type is i32$/],
      ["@pair = external global { float, i32 }", /its type is { i32, float }/],
      ["@list = external global [3 x i32]", /its type is \[2 x i32\]/],
      [`${constant("f", 2)} declare i32 @nowhere()  ${caller("g", "nowhere")}`, /Cannot find "@nowhere"/],
      [`${constant("f", 2)} @gone = external global i32  ${getter("g", "gone")}`, /Cannot find .*"@gone"/],
      [`${constant("f", 2)} define i32 @g() { ret i64 0 }`, /./],
    ]
  ) {
    const result = session.add(`@y = global i32 1\n${text}`);
    assert.match(refusal(result), message);
    assert.ok(result.left.line >= 2);
    assert.deepEqual([session.functions.f(), Object.keys(session.functions), session.addressOf("y")], [
      1,
      ["f"],
      undefined,
    ]);
  }
  assert.equal(unwrap(session.add(`@y = global i32 2  ${getter("g", "y")}`)).functions.g(), 2);
});

bothTest("weak definitions give way, and internal ones are each module's own", async (open) => {
  using session = await open();
  const line = (n) =>
    `@v = linkonce_odr dso_local global i32 ${n}  @c = common global i32 0  @own = internal global i32 ${n}
    ${constant("w", n, "weak") + constant("i", n, "internal") + caller(`w${n}`, "w") + caller(`i${n}`, "i")}
    ${getter(`v${n}`, "v") + getter(`own${n}`, "own") + getter(`c${n}`, "c")}
    define void @set${n}() { store i32 9, ptr @c  ret void }`;
  for (const n of [1, 2]) unwrap(session.add(line(n)));
  const { w1, w2, v2, i1, i2, own2, set2, c1 } = session.functions;
  set2();
  assert.deepEqual([w2(), v2(), i1(), i2(), own2(), c1()], [1, 1, 1, 2, 2, 9]);
  unwrap(session.add(constant("w", 3)));
  assert.deepEqual([w1(), w2()], [3, 3]);
});

bothTest("any name can be called, imported and redefined", async (open) => {
  const names = ["é", "%", "..", ".text", "a\nb", 'a"b', "__proto__", "memory"];
  const spelled = (name) => `"${name.replace(/["\n]/, (each) => each === '"' ? "\\22" : "\\0A")}"`;
  using session = await open({ imports: Object.fromEntries(names.map((name, i) => [`${name}.ü`, () => i])) });
  names.forEach((name, i) => {
    const [own, imported] = [name, `${name}.ü`].map(spelled);
    unwrap(session.add(constant(own, -1) + caller(`f${i}`, own)));
    unwrap(session.add(`declare i32 @${imported}()  ${caller(own, imported)}`));
    assert.deepEqual([session.functions[name](), session.functions[`f${i}`]()], [i, i]);
  });
});

bothTest("aliases and thread-local variables are shared", async (open) => {
  using session = await open();
  unwrap(
    session.add(`@t = thread_local global i32 4  @v = global i32 6  @u = alias i32, ptr @v  @g = alias i32 (), ptr @f
    ${constant("f", 5) + getter("first", "t")}`),
  );
  unwrap(session.add(`@t = external thread_local global i32  @u = external global i32  declare i32 @g()
    define void @set() { store i32 8, ptr @t  ret void }
    ${getter("second", "t") + getter("third", "u") + caller("h", "g")}`));
  const { first, second, third, set, h } = session.functions;
  assert.deepEqual([second(), third(), h(), set(), first()], [4, 6, 5, undefined, 8]);
});

bothTest("constructors run on adding, and destructors on disposal, last first", async (open) => {
  const seen = [];
  const session = await open({ imports: { note: (n) => void seen.push(n) } });
  for (const n of [1, 2, 3]) {
    unwrap(session.add(`declare void @note(i32)
      define internal void @up() { call void @note(i32 ${n})  ret void }
      define internal void @down() { call void @note(i32 -${n})  ret void }
      ${listed("ctors", "up") + listed("dtors", "down") + constant("f", n)}`));
    assert.equal(seen.length, n);
  }
  session[Symbol.dispose]();
  assert.deepEqual(seen, [1, 2, 3, -3, -2, -1]);
  for (const use of [() => session.functions.f(), () => session.add(""), () => session.addressOf("f")]) {
    assert.throws(use, /disposed of/);
  }
});

bothTest("a constructor that throws takes its module's definitions back", async (open) => {
  using session = await open({ imports: { fail: () => assert.fail("No") } });
  unwrap(session.add(constant("f", 1) + caller("g", "f")));
  const failing = `declare void @fail()  define void @up() { call void @fail()  ret void }`;
  assert.throws(() => session.add(failing + listed("ctors", "up") + constant("f", 2)), /No/);
  assert.deepEqual([session.functions.g(), Object.keys(session.functions)], [1, ["f", "g"]]);
});

bothTest("a callback and a library's function have one address in all modules", async (open) => {
  using session = await open({ imports: { ask: () => 3 } });
  const declared = "declare i32 @ask()  declare i32 @puts(ptr)\n";
  unwrap(session.add(`${declared} @a = global ptr @ask  @b = global ptr @puts`));
  unwrap(session.add(`${declared} @a = external global ptr  @b = external global ptr
    define i1 @same() {
      %a = load ptr, ptr @a  %b = load ptr, ptr @b
      %x = icmp eq ptr %a, @ask  %y = icmp eq ptr %b, @puts  %both = and i1 %x, %y  ret i1 %both
    }`));
  assert.equal(session.functions.same(), true);
});

bothTest("built modules join a session, past its first entries", async (open) => {
  using session = await open();
  const type = ir.signature(ir.i32, []);
  for (let line = 0; line < 12; line++) {
    const module = new ir.ModuleBuilder();
    let previous = line > 0 && module.declare(`f${50 * line - 1}`, type);
    for (let n = 50 * line; n < 50 * line + 50; n++) {
      const f = module.define(`f${n}`, type);
      f.ret(previous ? f.add(f.call(previous, []), 1) : 0);
      previous = module.lookUp(`f${n}`);
    }
    unwrap(session.add(module));
  }
  unwrap(session.add(constant("f0", 1000)));
  assert.equal(session.functions.f599(), 1599);
});

Deno.test("a native session shares an ifunc, which has only one definition", { ignore: !IS_NATIVE }, () => {
  using session = jitSession();
  unwrap(session.add(`@f = ifunc i32 (), ptr @choose  define ptr @choose() { ret ptr @fast }  ${constant("fast", 1)}`));
  unwrap(session.add(`declare i32 @f()  ${caller("g", "f") + constant("fast", 2)}`));
  assert.match(refusal(session.add(constant("f", 3))), /has only one definition/);
  assert.equal(session.functions.g(), 2);
});

Deno.test("an exception unwinds through a native session's modules", { ignore: !IS_NATIVE }, () => {
  using session = jitSession();
  unwrap(
    session.add(`define void @risky() nounwind { ret void }  define void @between() { call void @risky()  ret void }`),
  );
  unwrap(session.add(`declare void @between()  declare i32 @__gxx_personality_v0(...)
    declare ptr @__cxa_begin_catch(ptr)  declare void @__cxa_end_catch()
    define i32 @attempt() personality ptr @__gxx_personality_v0 {
      invoke void @between() to label %fine unwind label %caught
    fine:
      ret i32 0
    caught:
      %pad = landingpad { ptr, i32 } catch ptr null
      %thrown = extractvalue { ptr, i32 } %pad, 0
      %p = call ptr @__cxa_begin_catch(ptr %thrown)  %v = load i32, ptr %p  call void @__cxa_end_catch()
      ret i32 %v
    }`));
  assert.equal(session.functions.attempt(), 0);
  unwrap(session.add(`@_ZTIi = external constant ptr
    declare ptr @__cxa_allocate_exception(i64)  declare void @__cxa_throw(ptr, ptr, ptr)
    define void @risky() {
      %p = call ptr @__cxa_allocate_exception(i64 4)  store i32 42, ptr %p
      call void @__cxa_throw(ptr %p, ptr @_ZTIi, ptr null)  unreachable
    }`));
  assert.equal(session.functions.attempt(), 42);
});

Deno.test("exceptions and tail calls pass between a WebAssembly session's modules", async () => {
  using session = await jitWasmSession({ features: ["+exception-handling", "+tail-call"] });
  unwrap(session.add(`define void @risky() { call void @llvm.wasm.throw(i32 0, ptr null)  unreachable }
    define i32 @down(i32 %n) {
      %done = icmp eq i32 %n, 0  br i1 %done, label %end, label %more
    more:
      %m = sub i32 %n, 1  %r = musttail call i32 @down(i32 %m)  ret i32 %r
    end:
      ret i32 7
    }`));
  unwrap(session.add(`declare void @risky()  declare i32 @__gxx_wasm_personality_v0(...)
    define i32 @attempt() personality ptr @__gxx_wasm_personality_v0 {
      invoke void @risky() to label %fine unwind label %dispatch
    fine:
      ret i32 0
    dispatch:
      %switch = catchswitch within none [label %handler] unwind to caller
    handler:
      %pad = catchpad within %switch [ptr null]
      catchret from %pad to label %caught
    caught:
      ret i32 1
    }`));
  assert.deepEqual([session.functions.attempt(), session.functions.down(1e6)], [1, 7]);
});

Deno.test("a WebAssembly session has one C library, for one kind of IR", async () => {
  using session = await jitWasmSession();
  unwrap(session.add(`@errno = external global i32  define void @set() { store i32 33, ptr @errno  ret void }`));
  unwrap(session.add(`@errno = external global i32  declare ptr @__errno_location()  ${getter("a", "errno")}
    define i32 @b() { %p = call ptr @__errno_location()  %x = load i32, ptr %p  ret i32 %x }`));
  session.functions.set();
  assert.deepEqual([session.functions.a(), session.functions.b()], [33, 33]);
  assert.match(
    refusal(session.add('target triple = "wasm32-wasi"')),
    /made for WASI: the session's is made for no target/,
  );
  assert.match(refusal(session.add(constant("f", 1), { features: ["+atomics"] })), /atomics/);
});

Deno.test("a native session's allocator is not replaced behind the libraries' back", { ignore: !IS_NATIVE }, () => {
  using session = jitSession();
  unwrap(session.add("define void @free(ptr %p) { ret void }"));
  const copy = "declare ptr @strdup(ptr)  define ptr @copy(ptr %p) { %q = call ptr @strdup(ptr %p)  ret ptr %q }";
  assert.match(refusal(session.add(copy)), /Cannot replace the allocator/);
});
