import { compile, CompilePool } from "../../mod.ts";
import { assert } from "../deps.ts";
import { manyFunctions } from "../support/server.ts";

/** Runs `work` while counting the workers that start, and the shares that they hand in. */
async function counting(work) {
  const Real = Worker, counts = { started: 0, shares: 0 };
  globalThis.Worker = class extends Real {
    constructor(...args) {
      super(...args);
      counts.started++;
      this.addEventListener("message", () => counts.shares++);
    }
  };
  await work(counts).finally(() => globalThis.Worker = Real);
}

Deno.test("a pool keeps its worker, and gives what compile does for calls that overlap", () =>
  counting(async (counts) => {
    using pool = new CompilePool({ jobs: 2 });
    for (let round = 0; counts.shares < 3; round++) {
      assert(round < 200, "the worker never helped");
      const sources = [manyFunctions(40, round), "define", manyFunctions(30, round + 1)];
      const options = { fileType: round % 2 ? "obj" : "asm" };
      const results = await Promise.all(sources.map((source) => pool.compile(source, options)));
      assert.deepEqual(results, sources.map((source) => compile(source, options)));
    }
    assert.deepEqual([counts.started, pool.size], [1, 1]);
  }));

Deno.test("workers that a throw left at work are not used again", () =>
  counting(async (counts) => {
    using pool = new CompilePool({ jobs: 2 });
    const failing = pool.compile(manyFunctions(40), { onProgress: () => assert.fail("Enough") });
    const next = pool.compile(manyFunctions(40, 1));
    await assert.rejects(failing, /Enough/);
    assert.deepEqual(await next, compile(manyFunctions(40, 1)));
    assert.equal(counts.started, 2);
  }));

Deno.test("a pool starts no worker for a small module, or once it is disposed of", async () => {
  const [byDefault, ended] = [new CompilePool(), new CompilePool({ jobs: 2 })], source = manyFunctions(3);
  await ended.compile(source);
  ended[Symbol.dispose]();
  for (const pool of [byDefault, ended]) {
    assert.deepEqual([await pool.compile(source), pool.size], [compile(source), 0]);
  }
});
