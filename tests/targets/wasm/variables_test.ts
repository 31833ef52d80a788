/** Globals and locals outside memory. */

import { assert } from "../../deps.ts";
import { outcome } from "../../support/outcome.ts";
import { toolTest } from "../../support/toolchain.ts";
import { LINKERS, wasmModule } from "../../support/wasm.ts";

const source = (first: number) =>
  `@count = internal addrspace(1) global i64 ${first}
  @real = addrspace(1) global float undef
  @__stack_pointer = external addrspace(1) global ptr
  define i64 @bump(float %by) {
    %local = alloca float, addrspace(1)
    store float %by, ptr addrspace(1) %local
    %kept = load float, ptr addrspace(1) %local
    store float %kept, ptr addrspace(1) @real
    %again = load float, ptr addrspace(1) @real
    %step = fptosi float %again to i64
    %old = load i64, ptr addrspace(1) @count  %new = add i64 %old, %step  store i64 %new, ptr addrspace(1) @count
    ret i64 %new
  }
  define ptr @stack() { %p = load ptr, ptr addrspace(1) @__stack_pointer  ret ptr %p }`;

for (const [fileType, optLevel, first] of [["wasm", 2, -9], ["obj", 0, 5], ["asm", 2, 0]] as const) {
  toolTest(`each instance has its own globals (${fileType})`, fileType === "wasm" ? [] : LINKERS, async () => {
    const module = await wasmModule(source(first), { fileType, optLevel }, ["-Wl,--export=__stack_pointer"]);
    const [one, other] = [0, 1].map(() => new WebAssembly.Instance(module).exports);
    assert.deepEqual([one.bump(2), one.bump(3), other.bump(1)], [2, 5, 1].map((sum) => BigInt(first + sum)));
    assert.equal(one.stack(), one.__stack_pointer.value);
  });
}

Deno.test("what would need a global's address is refused", () => {
  const global = "@g = addrspace(1) global i32 0";
  const cases = [
    [`${global}\ndefine void @f(ptr addrspace(1) %p) { store i32 0, ptr addrspace(1) %p  ret void }`, /^2: .*space 1/],
    [`${global}\ndefine void @f() { store i8 0, ptr addrspace(1) @g  ret void }`, /^2: .*space 1/],
    [`${global}\n@p = global ptr addrspace(1) @g`, /^1: .*address of "@g"/],
    ["@g = addrspace(1) global [2 x i32] undef", /^1: .*"@g"/],
    ["@g = addrspace(1) global i32 1", /^1: .*-filetype=obj/],
  ] as const;
  for (const [source, message] of cases) assert.match(outcome(source, { triple: "wasm32" }), message);
});
