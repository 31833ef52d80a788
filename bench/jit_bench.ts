/**
 * A ten-line function, from the builder's first call to the result of running it, in a warm process.
 *
 * @module
 */

import { ir, jit, jitWasm, unwrap } from "../mod.ts";

const WARM_UP_ROUNDS = 2000;

/** Sums the squares below its argument. */
function build(): ir.ModuleBuilder {
  const module = new ir.ModuleBuilder();
  const f = module.define("sum", ir.signature(ir.i64, [ir.i64]));
  const entry = f.currentBlock;
  const loop = f.block("loop");
  const done = f.block("done");
  const [limit] = f.parameters;
  f.branch(f.icmp("sgt", limit, 0), loop, done);
  f.moveTo(loop);
  const i = f.phi(ir.i64).add(0, entry);
  const total = f.phi(ir.i64).add(0, entry);
  const sum = f.add(total.value, f.mul(i.value, i.value));
  const next = f.add(i.value, 1);
  i.add(next, loop);
  total.add(sum, loop);
  f.branch(f.icmp("slt", next, limit), loop, done);
  f.moveTo(done);
  f.ret(f.phi(ir.i64).add(0, entry).add(sum, loop).value);
  return module;
}

function check(result: unknown): void {
  if (result !== 285n) throw new Error(`The sum came out as ${result}`);
}

function callNatively(): void {
  using program = unwrap(jit(build()));
  check(program.functions.sum(10));
}

async function callAsWasm(): Promise<void> {
  using program = unwrap(await jitWasm(build()));
  check(program.functions.sum(10));
}

/** Deno's own warm-up ends before V8 has optimized a pipeline this long. */
async function warmBench(name: string, call: () => void | Promise<void>): Promise<void> {
  for (let round = 0; round < WARM_UP_ROUNDS; round++) await call();
  Deno.bench(name, call);
}

if (Deno.build.os === "linux") await warmBench("from the builder to a native call", callNatively);
await warmBench("from the builder to a WebAssembly call", callAsWasm);
