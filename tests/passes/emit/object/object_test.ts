/** What only an object file has to get right. The tests of linking, exceptions and lines also run on objects. */

import { compile } from "../../../../mod.ts";
import { assert } from "../../../deps.ts";
import { nativeTest } from "../../../support/toolchain.ts";

const options = { fileType: "obj" } as const;

nativeTest("branches reach over code of every length round the short forms' limits", async (machine) => {
  const lengths = [...Array(40).keys(), 9000];
  const functions = lengths.map((length) =>
    `define void @f${length}(ptr %p, i32 %n) {
    entry:
      br label %loop
    loop:
      %i = phi i32 [0, %entry], [%next, %latch]
      %odd = trunc i32 %i to i1
      br i1 %odd, label %work, label %latch
    work:
      ${"store volatile i32 %i, ptr %p\n".repeat(length + 40)}
      br label %latch
    latch:
      %next = add i32 %i, 1
      %more = icmp ult i32 %next, %n
      br i1 %more, label %loop, label %done
    done:
      ret void
    }`
  );
  const calls = lengths.map((length) =>
    `void f${length}(int *, int); f${length}(&x, ${2 * length + 3}); printf("%d ", x);`
  );
  const printed = await machine.run(functions.join("\n"), { options, c: `int main() { int x; ${calls.join("\n")} }` });
  assert.equal(printed, lengths.map((length) => `${2 * length + 1} `).join(""));
});

Deno.test("a target without an assembler refuses assembly in an object unless it is empty, with a way out", () => {
  const wasm = { ...options, triple: "wasm32" };
  const barrier = 'define void @f() {\n  call void asm sideeffect "", "~{memory}"()\n  ret void\n}';
  assert.equal(compile(barrier, wasm)._tag, "Right");
  const refused = compile('\nmodule asm ".byte 1"', wasm);
  assert(refused._tag === "Left" && refused.left.line === 2 && refused.left.message.includes("-filetype=asm"));
});

Deno.test("a target names the types of file that it can write", () => {
  const refused = compile("", { ...options, triple: "nvptx64" });
  assert(refused._tag === "Left" && refused.left.message.endsWith("only: asm"));
});
