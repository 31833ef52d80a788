import { openSource } from "../../api/sources.ts";
import { readUnit } from "../../api/unit.ts";
import { defaultJobs } from "../../api/workers/jobs.ts";
import { compileWithPool, type ParallelOptions } from "../../api/workers/parallel.ts";
import { WorkerPool } from "../../api/workers/pool.ts";
import { drain, queueOf } from "../../api/workers/queue.ts";
import { compile, compileParallel, ir } from "../../mod.ts";
import { assert, join } from "../deps.ts";
import { execute, inFolder } from "../support/toolchain.ts";

const ROOT = new URL("../../", import.meta.url);

/** Functions of several sizes, with pooled constants and calls. Those in `broken` are refused. */
function moduleOf(count: number, broken: number[] = []) {
  return '@"é😀" = global i8 1\n' + Array.from({ length: count }, (_, i) => {
    const steps = Array.from({ length: i % 7 * 3 }, (_, k) => `  store volatile double ${i}.${k}, ptr %p\n`);
    return `define i32 @f${i}(i32 %x, ptr %p) {\n${steps.join("").repeat(broken.at(-1) === i ? 50 : 1)}
      %y = call i32 @f${(i + 1) % count}(i32 %x, ptr @"é😀")
      %z = udiv i32 %${broken.includes(i) ? "missing" : "y"}, ${i + 3}
      ret i32 %z\n}\n`;
  }).join("");
}

/** Holds the main thread after it takes a function, so that workers must do the rest. */
class PatientPool extends WorkerPool {
  taken = 0;
  #counters?: Int32Array;
  #length = 0;

  override send(request: Parameters<WorkerPool["send"]>[0]) {
    if ("order" in request) [this.#counters, this.#length] = [request.counters, request.order.length];
    super.send(request);
  }

  override collect(count: number) {
    this.taken = count;
    return super.collect(count);
  }

  wait = () => {
    for (let tries = 0; tries < 6000 && Atomics.load(this.#counters!, 0) < this.#length; tries++) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    }
  };
}

Deno.test("workers give one thread's output and its first error, module after module", async () => {
  using pool = new PatientPool();
  const cases: [string, ParallelOptions][] = [
    [moduleOf(30), {}],
    [moduleOf(30, [4, 20, 27]), {}],
    [moduleOf(20), { triple: "arm64-apple-macosx", optLevel: 0 }],
    [moduleOf(20), { triple: "x86_64-apple-macosx", fileType: "obj" }],
    [moduleOf(20) + "@list = appending global [1 x i8] [i8 1]", {}],
    [moduleOf(20, [13]) + "@list = appending global [1 x i8] [i8 1]", {}],
    [moduleOf(20), { stopAfter: "select" }],
  ];
  for (const [source, options] of cases) {
    for (const bad of ["define", moduleOf(3) + "@a = alias i8, ptr @a"]) {
      assert.deepEqual(await compileWithPool(pool, openSource(bad), { jobs: 3 }), compile(bad));
    }
    const result = await compileWithPool(pool, openSource(source), { ...options, jobs: 3, onProgress: pool.wait });
    assert.deepEqual(result, compile(source, options));
    assert(pool.taken >= 19);
  }
  assert.equal(pool.size, 2);
});

Deno.test("workers compile a built module, and its warnings keep their lines", async () => {
  using pool = new PatientPool();
  const module = new ir.ModuleBuilder(), callee = module.define("callee", ir.signature(ir.i32, [ir.i32]));
  callee.ret(0);
  for (let i = 0; i < 6; i++) {
    const f = module.define(`f${i}`, ir.signature(ir.double, [ir.ptr]));
    f.ret(f.call(callee.address, [f.load(ir.i64, f.parameters[0])], { type: ir.signature(ir.double, [ir.i64]) }));
  }
  const [shared, alone] = [[], []], options = { triple: "wasm32", fileType: "wasm" };
  const sharing = { ...options, jobs: 2, onProgress: pool.wait, onWarning: (each) => shared.push(each) };
  const result = await compileWithPool(pool, openSource(module), sharing);
  assert.deepEqual(result, compile(String(module), { ...options, onWarning: (each) => alone.push(each) }));
  assert.deepEqual(shared, alone);
  assert(pool.taken >= 6 && shared.length > 0 && shared.every(({ sourceLine }) => sourceLine.includes("call double")));
});

Deno.test("the main thread does what lost workers had taken", async () => {
  using pool = new PatientPool();
  const source = moduleOf(10);
  const loseWorkers = () => {
    pool.wait();
    pool[Symbol.dispose]();
  };
  assert.deepEqual(
    await compileWithPool(pool, openSource(source), { jobs: 2, onProgress: loseWorkers }),
    compile(source),
  );
  assert(pool.taken > 0);
});

Deno.test("functions after a failure are skipped, and earlier ones are not", () => {
  const { taken, outputs } = drain(queueOf([3, 5, 1, 4, 2]), readUnit(openSource(moduleOf(5, [2])), {}));
  assert.deepEqual([taken, [...outputs.keys()]], [5, [1, 2]]);
});

Deno.test("observers and the rewrite limit get one thread", async () => {
  using pool = new WorkerPool();
  const source = moduleOf(5), seen = new Set();
  await compileWithPool(pool, openSource(source), { jobs: 2, observe: ({ functionName }) => seen.add(functionName) });
  const limited = await compileWithPool(pool, openSource(source), { jobs: 2, rewriteLimit: 1 });
  assert.deepEqual([pool.size, seen.size, limited], [0, 5, compile(source, { rewriteLimit: 1 })]);
});

Deno.test("progress only rises, and a wrong number of threads is named", async () => {
  const fractions: number[] = [];
  await compileParallel(moduleOf(5), { onProgress: (fraction) => fractions.push(fraction) });
  assert(fractions.length === 5 && fractions.every((each, i) => each > (fractions[i - 1] ?? -1) && each < 1));
  await assert.rejects(compileParallel("", { jobs: 0 }), /Cannot compile on 0 threads/);
});

Deno.test("by default a small module gets one thread, and a huge one every core", () => {
  assert.deepEqual([defaultJobs(1e5, 64), defaultJobs(1e9, 1), defaultJobs(1e9, 16)], [1, 1, 16]);
  assert(defaultJobs(7e6, 16) > 1);
});

/** Prints whether a worker compiled anything, and waits for that if one started. */
const probe = (root: string | URL) => `
  import { WorkerPool } from "${new URL("api/workers/pool.ts", root)}";
  import { queueOf } from "${new URL("api/workers/queue.ts", root)}";
  import { compileParallel } from "${new URL("mod.ts", root)}";
  const source = "define void @f() { ret void } define void @g() { ret void }";
  using pool = new WorkerPool();
  pool.grow(1);
  pool.send({ source: { kind: "text", text: source }, options: {} });
  pool.send(queueOf([0]));
  const shares = await pool.collect(pool.size);
  console.log(shares.length + " " + (await compileParallel(source, { jobs: 2 }))._tag);`;

function runProbe(root: string | URL, ...permissions: string[]) {
  return inFolder(async (folder) => {
    await Deno.writeTextFile(join(folder, "probe.js"), probe(root));
    return execute([Deno.execPath(), "run", "--allow-env=NODE_ENV", ...permissions, join(folder, "probe.js")]);
  });
}

Deno.test("workers load with the documented permissions, and are done without otherwise", async () => {
  assert.equal(await runProbe(ROOT, `--allow-read=${join(import.meta.dirname!, "../..")}`), "1 Right\n");
  assert.equal(await runProbe(ROOT), "0 Right\n");
});

Deno.test("workers load when the library is imported from a URL", async () => {
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async ({ url }) => {
    const body = await Deno.readFile(new URL(`.${new URL(url).pathname}`, ROOT));
    return new Response(body, { headers: { "content-type": "application/typescript" } });
  });
  const host = `127.0.0.1:${server.addr.port}`;
  assert.equal(await runProbe(`http://${host}/`, `--allow-import=${host}`, `--reload=http://${host}`), "1 Right\n");
});
