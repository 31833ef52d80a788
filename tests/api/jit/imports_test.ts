import { ir, jit, jitSession, jitWasm, jitWasmSession, unwrap } from "../../../mod.ts";
import { assert } from "../../deps.ts";
import { IS_NATIVE } from "../../support/jit.ts";

const OWNER = "@x = global i32 5  define i32 @f() { ret i32 10 }";
const USER = `@y = external dso_local global i32  declare i32 @g()
  define i32 @go() { %a = load i32, ptr @y  %b = call i32 @g()  %s = add i32 %a, %b  store i32 %s, ptr @y  ret i32 %a }`;

Deno.test("a native program imports another's function and variable", { ignore: !IS_NATIVE }, () => {
  using first = unwrap(jit(OWNER));
  const g = Deno.UnsafePointer.value(first.addressOf("f"));
  using second = unwrap(jit(USER, { imports: { y: first.addressOf("x"), g } }));
  assert.deepEqual([second.functions.go(), first.read(ir.i32, first.addressOf("x"))], [5, 15]);
});

Deno.test("both sides see a typed array that is a native variable", { ignore: !IS_NATIVE }, () => {
  const y = new Int32Array(2).subarray(1);
  using program = unwrap(jit(USER, { imports: { y, g: () => 1 }, optLevel: 3 }));
  y[0] = 7;
  assert.deepEqual([program.functions.go(), y[0]], [7, 8]);
});

Deno.test("a native import that does not fit its declaration is refused", { ignore: !IS_NATIVE }, () => {
  for (
    const [imports, message] of [
      [{ y: 5 }, /"@y" from 5: it is a variable, so expected a typed array or a pointer/],
      [{ y: () => 5 }, /"@y" from a function: it is a variable/],
      [{ y: new Uint8Array(3) }, /takes 4 bytes, not 3/],
      [{ y: new Uint8Array(8).subarray(1) }, /multiple of 4/],
      [{ y: new ArrayBuffer(4, { maxByteLength: 8 }) }, /may be resized/],
      [{ y: null }, /not extern_weak/],
      [{ y: undefined }, /Cannot find "@y"/],
      [{ g: new Int32Array(1) }, /"@g" from an Int32Array of length 1: expected a function or a pointer/],
    ]
  ) assert.match(jit(USER, { imports: { y: new Int32Array(1), g: () => 1, ...imports } }).left.message, message);
});

for (const [name, open, ignore] of [["native", jitSession, !IS_NATIVE], ["WebAssembly", jitWasmSession, false]]) {
  Deno.test(`a session's module imports addresses (${name})`, { ignore }, async () => {
    using session = await open();
    unwrap(session.add(OWNER));
    const y = session.allocate(ir.i32, 3);
    unwrap(session.add(USER, { imports: { y, g: session.addressOf("f") } }));
    assert.deepEqual([session.functions.go(), session.read(ir.i32, y)], [3, 13]);
    unwrap(session.add("define i32 @f() { ret i32 100 }"));
    assert.deepEqual([session.functions.go(), session.read(ir.i32, y)], [13, 113]);
  });
}

Deno.test("WebAssembly refuses an address that is not its own", async () => {
  using first = unwrap(await jitWasm(OWNER));
  for (const y of [first.addressOf("x"), new Int32Array(1)]) {
    assert.match(
      (await jitWasm(USER, { imports: { y, g: () => 1 } })).left.message,
      /"@y" .* reaches only its own memory/,
    );
  }
  using session = await jitWasmSession({ imports: { g: () => 1 } });
  assert.match(session.add(USER, { imports: { y: 5 } }).left.message, /no variable of the session has that address/);
  const y = session.allocate(ir.i32);
  assert.match(session.add(USER, { imports: { y, g: y } }).left.message, /no function of the session has that address/);
});
