/** What becomes of native code when a callback throws. */

import { jit, unwrap } from "../../../mod.ts";
import { assert } from "../../deps.ts";
import { nativeOnly, runScript } from "../../support/jit.ts";

const BOOM = new Error("boom");
const isBoom = (error) => error === BOOM;
const boom = () => {
  throw BOOM;
};
const wordAt = (program, name: string) => new Deno.UnsafePointerView(program.addressOf(name)).getInt32();

nativeOnly("code does not run on after a callback throws, whatever it was to give", () => {
  for (const type of ["ptr", "void", "i1", "i64", "float", "double"]) {
    const source = `@after = global i32 0
      declare ${type} @get()
      define void @f() { call ${type} @get()  store i32 1, ptr @after  ret void }`;
    using program = unwrap(jit(source, { imports: { get: boom } }));
    assert.throws(program.functions.f, isBoom);
    assert.equal(wordAt(program, "after"), 0);
  }
});

nativeOnly("a callback's result of the wrong type is an error too", () => {
  const source = "declare ptr @get()  define i32 @f() { %p = call ptr @get()  %v = load i32, ptr %p  ret i32 %v }";
  using program = unwrap(jit(source, { imports: { get: () => 5 } }));
  assert.throws(program.functions.f, /Expected a pointer/);
});

nativeOnly("arguments on the stack pass through gates and stubs", () => {
  const types = Array.from({ length: 30 }, (_, i) => ["i32", "double", "i64", "float"][i % 4]);
  const list = types.map((type, i) => `${type} %a${i}`);
  const values = types.map((type, i) => type === "i64" ? BigInt(-i) : type === "i32" ? -i - 1 : i + 0.5);
  let seen;
  using program = unwrap(jit(
    `declare float @back(${types})  define float @f(${list}) { %r = call float @back(${list})  ret float %r }`,
    { imports: { back: (...given) => (seen = given, 2.5) } },
  ));
  assert.deepEqual([program.functions.f(...values), seen], [2.5, values]);
});

const COUNTDOWN = `@finished = global i32 0
  declare i32 @back(i32)
  define i32 @f(i32 %n) {
    %r = call i32 @back(i32 %n)
    atomicrmw add ptr @finished, i32 1 monotonic
    %sum = add i32 %r, %n
    ret i32 %sum
  }`;

nativeOnly("an error stops at the nearest caller that catches it", () => {
  function back(n) {
    if (n === 0) boom();
    if (n !== 3) return program.functions.f(n - 1);
    assert.throws(() => program.functions.f(n - 1), isBoom);
    return 100;
  }
  using program = unwrap(jit(COUNTDOWN, { imports: { back } }));
  assert.deepEqual([program.functions.f(5), wordAt(program, "finished")], [112, 3]);
  assert.throws(() => program.functions.f(2), isBoom);
  assert.equal(wordAt(program, "finished"), 3);
});

nativeOnly("endless recursion through a callback throws, and no frame runs on", () => {
  using program = unwrap(jit(COUNTDOWN, { imports: { back: (n) => n < 0 ? 1 : program.functions.f(n) } }));
  assert.throws(() => program.functions.f(1), RangeError);
  assert.equal(wordAt(program, "finished"), 0);
  assert.equal(program.functions.f(-3), -2);
});

nativeOnly("an error leaves the C library's frames, and another program's", () => {
  let calls = 0;
  using owner = unwrap(jit("declare i32 @order(ptr, ptr)  define ptr @comparer() { ret ptr @order }", {
    imports: { order: () => ++calls === 3 ? boom() : 1 },
  }));
  using sorter = unwrap(jit(`declare void @qsort(ptr, i64, i64, ptr)
    define void @sort(ptr %p, ptr %order) { call void @qsort(ptr %p, i64 8, i64 4, ptr %order)  ret void }`));
  assert.throws(() => sorter.functions.sort(new Int32Array(8), owner.functions.comparer()), isBoom);
  assert.equal(calls, 3);
});

const listing = (name: string) =>
  `declare ptr @get(i32)
  define void @one() { %p = call ptr @get(i32 1)  store i8 0, ptr %p  ret void }
  define void @two() { %p = call ptr @get(i32 2)  store i8 0, ptr %p  ret void }
  @list = global [2 x ptr] [ptr @one, ptr @two], section "${name}", align 8`;

nativeOnly("a constructor's error stops the loading, and a destructor's does not stop the other destructors", () => {
  const asked = [];
  const imports = { get: (n) => (asked.push(n), boom()) };
  assert.throws(() => jit(listing(".init_array"), { imports }), isBoom);
  const program = unwrap(jit(listing(".fini_array"), { imports }));
  assert.throws(() => program[Symbol.dispose](), isBoom);
  assert.deepEqual(asked, [1, 2, 1]);
});

nativeOnly("destructors can call back when the process ends", async () => {
  const script = `unwrap(jit(${JSON.stringify(listing(".fini_array"))}, {
    imports: { get: (n) => (console.log(String(n)), new Uint8Array(1)) },
  }));`;
  assert.deepEqual(await runScript(script), { code: 0, out: "2\n1\n", error: "" });
});

nativeOnly("an error that no caller waits for ends the process", async () => {
  const { code, out, error } = await runScript(`
    const program = unwrap(jit(${JSON.stringify(COUNTDOWN)}, { imports: { back() { throw new Error("boom"); } } }));
    new Deno.UnsafeFnPointer(program.addressOf("f"), { parameters: ["i32"], result: "i32" }).call(1);
    console.log("ran on");`);
  assert.deepEqual([code, out, /Error: boom/.test(error)], [1, "", true]);
});
