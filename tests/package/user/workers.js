/** Blocks the main thread until a worker is compiling, so it ends only if the two run at once. */

import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { compile, compileParallel, jit, unwrap } from "@seldag/seldag";
import target, { compiled, MARK } from "./target.js";

const COUNT = 20;
const source = Array.from(
  { length: COUNT },
  (_, i) => `define i32 @f${i}(i32 %x) { %y = mul i32 %x, ${i}  ret i32 %y }`,
)
  .join("\n");

function onProgress() {
  while (!existsSync(MARK)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
}

rmSync(MARK, { force: true });
const targetModule = new URL("target.js", import.meta.url).href;
const shared = unwrap(await compileParallel(source, { jobs: 2, targetModule, onProgress }));
assert(compiled.count < COUNT, "The worker's functions were compiled again");
assert.equal(shared, unwrap(compile(source, { target })));
console.log(jit(source).left.message);
