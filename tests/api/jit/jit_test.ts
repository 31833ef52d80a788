import { format } from "../../../api/jit/wasm/libc/format.ts";
import { jit, jitWasm, ProgramExit, unwrap } from "../../../mod.ts";
import { assert, fc } from "../../deps.ts";
import { IS_NATIVE, nativeOnly } from "../../support/jit.ts";

function bothTest(name: string, fn) {
  Deno.test(`${name} (native)`, { ignore: !IS_NATIVE }, () => fn(async (...args) => await jit(...args)));
  Deno.test(`${name} (WebAssembly)`, () => fn(jitWasm));
}

bothTest("values of each type cross in both directions", async (load) => {
  const cases = [
    ["i1", true, true],
    ["i8", 200, -56],
    ["i8 zeroext", -1, 255],
    ["i16 signext", 0x18000, -0x8000],
    ["i32", 2n ** 31n, -(2 ** 31)],
    ["i33", -1, -1n],
    ["i64", 2n ** 63n, -(2n ** 63n)],
    ["float", 0.1, Math.fround(0.1)],
    ["double", -0, -0],
  ];
  const source = cases.map(([passed], i) => {
    const [type, attribute = ""] = passed.split(" ");
    return `declare ${attribute} ${type} @back${i}(${passed})
      define ${attribute} ${type} @f${i}(${passed} %x) { %y = call ${type} @back${i}(${passed} %x)  ret ${type} %y }`;
  }).join("\n");
  const seen = [], imports = Object.fromEntries(cases.map((_, i) => [`back${i}`, (x) => (seen.push(x), x)]));
  using program = unwrap(await load(source, { imports }));
  const expected = cases.map((each) => each[2]);
  assert.deepEqual([cases.map(([, given], i) => program.functions[`f${i}`](given)), seen], [expected, expected]);
});

bothTest("a function may have a name that an assembler would misread", async (load) => {
  using program = unwrap(
    await load('declare i32 @"é"()  define i32 @"%"() { %x = call i32 @"é"()  ret i32 %x }', {
      imports: { é: () => 4 },
    }),
  );
  assert.equal(program.functions["%"](), 4);
});

bothTest("a boolean is only its lowest bit", async (load) => {
  using program = unwrap(await load("define i1 @odd(i32 %x) { %low = trunc i32 %x to i1  ret i1 %low }"));
  assert.deepEqual([2, 3, 255, 256].map((x) => program.functions.odd(x)), [false, true, true, false]);
});

bothTest("an intrinsic needs no declaration", async (load) => {
  using program = unwrap(await load("define i32 @ones(i32 %x) { %n = call i32 @llvm.ctpop.i32(i32 %x)  ret i32 %n }"));
  assert.equal(program.functions.ones(0b101101), 4);
});

bothTest("a wrong call, or one after disposal, throws", async (load) => {
  const program = unwrap(
    await load(`define i32 @id(i32 %x) { ret i32 %x }
    define internal void @hidden() { ret void }
    define {i32, i32} @"pâir"() { ret {i32, i32} zeroinitializer }`),
  );
  const { id, pâir } = program.functions;
  assert.deepEqual(Object.keys(program.functions), ["id", "pâir"]);
  assert.throws(() => id(), /takes 1 arguments, not 0/);
  assert.throws(() => id("1"), /Expected an integer, but got "1"/);
  assert.throws(() => pâir(), /its type is \{ i32, i32 \} \(\)/);
  assert.throws(() => program.run(), /no function "@main"/);
  assert.equal(id(1), 1);
  program[Symbol.dispose]();
  program[Symbol.dispose]();
  assert.throws(() => id(1), /disposed/);
});

bothTest("a missing function is named with its line, unless it is weak", async (load) => {
  const source = (linkage: string) =>
    `define i1 @has() { %r = icmp ne ptr @toString, null  ret i1 %r }
    define void @use() { call void @toString()  ret void }
    declare ${linkage} void @toString()`;
  const { left } = await load(source(""));
  assert.deepEqual([left.line, /Cannot find "@toString"/.test(left.message)], [3, true]);
  using program = unwrap(await load(source("extern_weak")));
  assert.equal(program.functions.has(), false);
});

bothTest("what a callback throws reaches the caller, however often", async (load) => {
  const source = `declare void @back(ptr)
    define void @f() { %room = alloca [100000 x i8]  call void @back(ptr %room)  ret void }`;
  let throws = true;
  using program = unwrap(await load(source, { imports: { back: () => assert(!throws, "as planned") } }));
  for (let i = 0; i < 200; i++) assert.throws(program.functions.f, /as planned/);
  throws = false;
  program.functions.f();
});

bothTest("constructors run at once, and exit handlers and destructors on disposal", async (load) => {
  const saying = (n: number) => `define internal void @say${n}() { call void @note(i32 ${n})  ret void }`;
  const list = (name: string, first: number) =>
    `@llvm.global_${name} = appending global [2 x {i32, ptr, ptr}] [
      {i32, ptr, ptr} {i32 65535, ptr @say${first}, ptr null}, {i32, ptr, ptr} {i32 200, ptr @say${
      first + 1
    }, ptr null}]`;
  const notes = [],
    source = `declare void @note(i32)
    declare i32 @atexit(ptr)
    ${[1, 2, 3, 4, 5].map(saying).join("\n")}\n${list("ctors", 1)}\n${list("dtors", 3)}
    define i32 @main(i32 %count, ptr %args) {
      call i32 @atexit(ptr @say5)
      %second = getelementptr ptr, ptr %args, i32 1
      %text = load ptr, ptr %second
      %letter = load i8, ptr %text
      %wide = zext i8 %letter to i32
      %sum = add i32 %wide, %count
      ret i32 %sum
    }`;
  {
    using program = unwrap(await load(source, { imports: { note: (n) => void notes.push(n) } }));
    assert.deepEqual([program.run(["name", "A"]), notes], [67, [2, 1]]);
  }
  assert.deepEqual(notes, [2, 1, 5, 3, 4]);
});

nativeOnly("no page of a program is both writable and executable, and all go with it", () => {
  const program = unwrap(jit(`@c = constant i32 1\n@v = global i32 2, align 65536\ndefine void @f() { ret void }`));
  const addresses = ["f", "c", "v"].map((name) => Deno.UnsafePointer.value(program.addressOf(name)));
  const permissions = () =>
    addresses.map((address) =>
      [...Deno.readTextFileSync("/proc/self/maps").matchAll(/^(\w+)-(\w+) (...)/gm)]
        .find(([, from, to]) => BigInt(`0x${from}`) <= address && address < BigInt(`0x${to}`))?.[3]
    );
  assert.deepEqual([permissions(), addresses[2] % 65536n], [["r-x", "r--", "rw-"], 0n]);
  program[Symbol.dispose]();
  assert.notEqual(permissions()[0], "r-x");
});

nativeOnly("the C library's functions and variables resolve, and it can call back into the module", () => {
  using program = unwrap(jit(`@environ = external dso_local global ptr
    @calls = common global i32 0
    declare dso_local void @qsort(ptr, i64, i64, ptr)
    declare double @cbrt(double)
    define internal i32 @order(ptr %a, ptr %b) {
      atomicrmw add ptr @calls, i32 1 monotonic
      %x = load i32, ptr %a  %y = load i32, ptr %b  %d = sub i32 %x, %y  ret i32 %d
    }
    define void @sort(ptr %p, i64 %n) { call void @qsort(ptr %p, i64 %n, i64 4, ptr @order)  ret void }
    define double @root(double %x) { %r = call double @cbrt(double %x)  ret double %r }
    define ptr @environment() { %p = load ptr, ptr @environ  ret ptr %p }`));
  const numbers = Int32Array.of(3, 1, 2), { sort, root, environment } = program.functions;
  sort(numbers, 3);
  assert.deepEqual([[...numbers], root(8), environment() !== null], [[1, 2, 3], 2, true]);
  assert(new Deno.UnsafePointerView(program.addressOf("calls")).getInt32() >= 2);
  assert.match(jit("", { libraries: ["libabsent.so"] }).left.message, /libabsent.so: cannot open/);
});

nativeOnly("each thread has its own variables", () => {
  using program = unwrap(jit(
    `@own = private thread_local global i64 40
    declare i32 @pthread_create(ptr, ptr, ptr, ptr)
    declare i32 @pthread_join(i64, ptr)
    define i64 @bump(ptr %unused) { %old = load i64, ptr @own  %new = add i64 %old, 1  store i64 %new, ptr @own  ret i64 %new }
    define i64 @elsewhere() {
      %word = alloca i64
      call i32 @pthread_create(ptr %word, ptr null, ptr @bump, ptr null)
      %thread = load i64, ptr %word
      call i32 @pthread_join(i64 %thread, ptr %word)
      %result = load i64, ptr %word
      ret i64 %result
    }`,
    { features: ["+avx"] },
  ));
  const { bump, elsewhere } = program.functions;
  assert.deepEqual([bump(null), bump(null), elsewhere(), bump(null)], [41n, 42n, 41n, 43n]);
});

nativeOnly("C++ exceptions unwind through loaded code", () => {
  using program = unwrap(jit(`@_ZTIi = external constant ptr
    declare ptr @__cxa_allocate_exception(i64)
    declare void @__cxa_throw(ptr, ptr, ptr)
    declare ptr @__cxa_begin_catch(ptr)
    declare void @__cxa_end_catch()
    declare i32 @__gxx_personality_v0(...)
    define internal void @raise(i32 %x) {
      %e = call ptr @__cxa_allocate_exception(i64 4)
      store i32 %x, ptr %e
      call void @__cxa_throw(ptr %e, ptr @_ZTIi, ptr null)
      unreachable
    }
    define i32 @catching(i32 %x) personality ptr @__gxx_personality_v0 {
      invoke void @raise(i32 %x) to label %none unwind label %pad
    none:
      ret i32 0
    pad:
      %both = landingpad {ptr, i32} catch ptr @_ZTIi
      %e = extractvalue {ptr, i32} %both, 0
      %p = call ptr @__cxa_begin_catch(ptr %e)
      %caught = load i32, ptr %p
      call void @__cxa_end_catch()
      ret i32 %caught
    }`));
  assert.equal(program.functions.catching(7), 7);
});

Deno.test("WebAssembly's host gives a heap, output and exit", async () => {
  let printed = "";
  const source = `@format = constant [6 x i8] c"%s %d\\00"
    @text = constant [4 x i8] c"h\\C3\\A9\\00"
    declare ptr @calloc(i32, i32)
    declare ptr @realloc(ptr, i32)
    declare ptr @strcpy(ptr, ptr)
    declare i32 @strlen(ptr)
    declare i32 @printf(ptr, ...)
    declare void @exit(i32)
    define i32 @main() {
      %small = call ptr @calloc(i32 2, i32 2)
      call ptr @strcpy(ptr %small, ptr @text)
      %large = call ptr @realloc(ptr %small, i32 5000000)
      %length = call i32 @strlen(ptr %large)
      call i32 (ptr, ...) @printf(ptr @format, ptr %large, i32 %length)
      call void @exit(i32 9)
      unreachable
    }`;
  using program = unwrap(await jitWasm(source, { write: (bytes) => printed += new TextDecoder().decode(bytes) }));
  assert.deepEqual([program.run(), printed], [9, "hé 3"]);
  assert.throws(program.functions.main, ProgramExit);
  assert.equal(new Uint8Array(program.memory.buffer)[program.addressOf("text")], 104);
  assert.match((await jitWasm('target triple = "x86_64-linux-gnu"')).left.message, /made for "x86_64/);
  assert.match(
    (await jitWasm('target datalayout = "e-p:64:64"')).left.message,
    /64-bit pointers: wasm32 is little-endian with 32/,
  );
});

nativeOnly("WebAssembly's printf formats as the C library's does", () => {
  const caller = (name: string, type: string) =>
    `define void @${name}(ptr %to, ptr %format, ${type} %x) {
    call i32 (ptr, ptr, ...) @sprintf(ptr %to, ptr %format, ${type} %x)  ret void }\n`;
  using program = unwrap(
    jit(`declare i32 @sprintf(ptr, ptr, ...)\n${caller("float", "double")}${caller("whole", "i64")}`),
  );
  const prefix = fc.tuple(
    fc.subarray([..."-+ #0"]),
    fc.constantFrom("", 1, 12),
    fc.constantFrom("", ".", ".1", ".3", ".20"),
  );
  const conversion = fc.oneof(
    fc.tuple(
      fc.constantFrom(..."efgEG"),
      fc.oneof(fc.double({ noNaN: true }), fc.integer({ min: -2e4, max: 2e4 }).map((n) => n / 8)),
    ),
    fc.tuple(
      fc.constantFrom("d", "u", "x", "X", "o", "hhd", "hu", "lld", "llx"),
      fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
    ),
  );
  fc.assert(
    fc.property(prefix, conversion, ([flags, width, places], [letter, value]) => {
      const template = `%${flags.join("")}${width}${places}${letter}`, buffer = new Uint8Array(400);
      program.functions[typeof value === "number" ? "float" : "whole"](
        buffer,
        new TextEncoder().encode(`${template}\0`),
        value,
      );
      const expected = new TextDecoder().decode(buffer.subarray(0, buffer.indexOf(0)));
      assert.equal(format(template, { integer: () => value, double: () => value }), expected);
    }),
    { seed: 1, numRuns: 3000 },
  );
});
