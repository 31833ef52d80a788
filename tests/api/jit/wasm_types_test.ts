/** Calls and declarations whose types are not the callee's, and a start or an end that is cut short. */

import { compile, CompileCache, jitWasm, unwrap } from "../../../mod.ts";
import { assert } from "../../deps.ts";
import { runIr } from "../../support/jit.ts";

async function load(source: string, options = {}) {
  const seen = { printed: "", warnings: [] };
  const write = (bytes) => seen.printed += new TextDecoder().decode(bytes);
  const onWarning = ({ line, message }) => seen.warnings.push(`${line}: ${message}`);
  return Object.assign(seen, {
    program: unwrap(await jitWasm(source, { verify: true, write, onWarning, ...options })),
  });
}

const CLASHES = `define i32 @half(i32 %x) { %y = lshr i32 %x, 1  ret i32 %y }
  define i32 @f(i32 %way) {
    switch i32 %way, label %right [i32 1, label %first  i32 2, label %second]
  first:  %a = call i32 @half(i64 8)  ret i32 %a
  second: %b = call i32 @half(i64 6)  ret i32 %b
  right:  %c = call i32 @half(i32 4, double 1.0)  ret i32 %c
  }`;

Deno.test("a call of the wrong type is named with its line, and traps only if it is reached", async () => {
  for (const optLevel of [0, 2]) {
    const { program: { functions: { f } }, warnings } = await load(CLASHES, { optLevel });
    assert.equal(f(0), 2);
    assert.throws(() => f(1), /^RuntimeError: <input>:4:\d+: error: Cannot call "@half".* as \(i64\) -> \(i32\)/);
    assert.throws(() => f(2), (error) => error instanceof WebAssembly.RuntimeError && error.cause.line === 5);
    assert.deepEqual(warnings.map((text) => text.slice(0, 10)).sort(), ["4: Cannot ", "5: Cannot ", "6: The cal"]);
  }
});

Deno.test("every type of file gets the warnings, with the lines of today's text", () => {
  for (const fileType of ["asm", "obj", "wasm"]) {
    const cache = new CompileCache();
    for (const moved of [0, 3]) {
      const lines = [];
      const onWarning = ({ line }) => lines.push(line - moved);
      unwrap(compile("\n".repeat(moved) + CLASHES, { triple: "wasm32", fileType, cache, onWarning }));
      assert.deepEqual(lines.sort(), [4, 5, 6]);
    }
  }
});

Deno.test("a call that disagrees about the ellipsis follows the declaration", async () => {
  const seen = await load(`@long = constant [6 x i8] c"%lld \\00"  @short = constant [4 x i8] c"%d \\00"
    declare i32 @printf(ptr, ...)  declare i32 @putchar(i32)
    define i32 @main() {
      call i32 @printf(ptr @long, i64 42)
      call i32 @printf(ptr @short, i32 43)
      call i32 (...) @own(i32 65)
      ret i32 0
    }
    define i32 @own(i32 %c) { call i32 (...) @putchar(i32 %c)  ret i32 0 }`);
  assert.deepEqual([seen.program.run(), seen.printed], [0, "42 43 A"]);
  assert.deepEqual(seen.warnings.map((text) => /^\d: .*"@(\w+)"/.test(text) && text[0]), ["6"]);
});

Deno.test("the library takes 64-bit sizes, and results that are left out", async () => {
  for (const cpu of ["generic", "mvp"]) {
    const { program, warnings } = await load(
      `@text = constant [4 x i8] c"abc\\00"
      declare ptr @malloc(i64)  declare void @memcpy(ptr, ptr, i32)  declare ptr @memset(ptr, i32, i64)
      declare i64 @strlen(ptr)  declare i64 @free(ptr)
      define i64 @f(i32 %n) {
        %p = call ptr @malloc(i64 8)
        call ptr @memset(ptr %p, i32 65, i64 8)
        %q = getelementptr i8, ptr %p, i32 4
        call void @llvm.memset.p0.i32(ptr %p, i8 66, i32 %n, i1 0)
        call void @memcpy(ptr %q, ptr @text, i32 4)
        %length = call i64 @strlen(ptr %p)
        call i64 @free(ptr %p)
        ret i64 %length
      }
      define ptr @tooMuch() { %p = call ptr @malloc(i64 4294967304)  ret ptr %p }`,
      { cpu },
    );
    assert.deepEqual([program.functions.f(2), program.functions.tooMuch()], [7n, 0]);
    assert.deepEqual(warnings.filter((text) => text.includes("Cannot")), []);
  }
});

Deno.test("a library function of another type altogether throws, with its line, when it is called", async () => {
  const cases = [
    ["i32", "sin", "i32 1"],
    ["ptr", "calloc", "i32 1"],
    ["{ptr, ptr}", "malloc", "i32 1"],
    ["float", "ldexp", "float 1.0, i32 2"],
  ];
  for (const [result, name, passed] of cases) {
    const { program, warnings } = await load(`define void @f() { call ${result} @${name}(${passed})  ret void }
      declare ${result} @${name}(${passed.replace(/ [\d.]+| null/g, "")})`);
    assert.throws(program.functions.f, new RegExp(`:2:\\d+: error: Cannot call "@${name}" as .* its type is`));
    assert.equal(warnings.length, 1);
  }
});

Deno.test("a helper has an address, and gives way to the user's import", async () => {
  const source = `@pointer = global ptr @floor  declare double @floor(double)
    define double @f(double %x) { %g = load volatile ptr, ptr @pointer  %y = call double %g(double %x)  ret double %y }`;
  assert.equal((await load(source)).program.functions.f(2.5), 2);
  assert.equal((await load(source, { imports: { floor: (x) => -x } })).program.functions.f(2.5), -2.5);
});

Deno.test("one name may be imported from two modules, with two types", async () => {
  const { program } = await load(
    `declare i64 @a(i64) "wasm-import-module"="one" "wasm-import-name"="same"
    declare i32 @b(i32) "wasm-import-module"="two" "wasm-import-name"="same"
    define i64 @same() "wasm-export-name"="outer" {
      %x = call i32 @b(i32 5)  %y = sext i32 %x to i64  %z = call i64 @a(i64 %y)  ret i64 %z
    }`,
    { imports: { same: (x) => x + x } },
  );
  assert.equal(program.functions.same(), 20n);
});

Deno.test("--run gives the status of an exit or a trap in a constructor or a handler", async () => {
  const source = (constructor: string, handler: string) =>
    `@llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 65535, ptr @c, ptr null}]
    declare void @exit(i32)  declare i32 @atexit(ptr)  declare i32 @putchar(i32)
    define void @last() { call i32 @putchar(i32 90)  ret void }
    define void @handler() { ${handler}  ret void }
    define void @c() { call i32 @atexit(ptr @last)  call i32 @atexit(ptr @handler)  ${constructor}  ret void }
    define i32 @main() { ret i32 1 }`;
  const run = (...texts: string[]) => runIr(source(...texts), ["-mtriple=wasm32"]);
  assert.deepEqual(await run("call void @exit(i32 3)", ""), { code: 3, out: "Z", error: "" });
  assert.deepEqual(await run("", "call void @exit(i32 4)"), { code: 4, out: "Z", error: "" });
  const { code, error } = await run("call void @exit(double 1.0)", "");
  assert.deepEqual([code, /in.ll:5:\d+: error: Cannot call "@exit"/.test(error)], [134, true]);
});
