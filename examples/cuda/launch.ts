/**
 * Compiles `saxpy.ll` for the first GPU, runs it there, and checks the results.
 *
 * ```sh
 * deno run -A examples/cuda/launch.ts [PATH_OF_LIBCUDA]
 * ```
 *
 * @module
 */

import { compile, formatError } from "../../mod.ts";
import { Gpu, GpuError } from "./gpu.ts";

const COUNT = 1000;
const THREADS = 256;
const FACTOR = 2.5;

function fail(message: string): never {
  console.error(message);
  Deno.exit(1);
}

function saxpy(gpu: Gpu): void {
  const ptx = compile(Deno.readTextFileSync(new URL("saxpy.ll", import.meta.url)), { cpu: gpu.processor });
  if (ptx._tag === "Left") fail(formatError(ptx.left));

  const x = Float32Array.from({ length: COUNT }, (_, i) => i);
  const y = x.map((value) => COUNT - value);
  const expected = x.map((value, i) => FACTOR * value + y[i]);
  const xOnGpu = gpu.upload(x);
  const yOnGpu = gpu.upload(y);
  gpu.launch(ptx.right, "saxpy", Math.ceil(COUNT / THREADS), THREADS, [
    Int32Array.of(COUNT),
    Float32Array.of(FACTOR),
    BigUint64Array.of(xOnGpu),
    BigUint64Array.of(yOnGpu),
  ]);
  gpu.download(y, yOnGpu);

  const wrong = y.findIndex((value, i) => value !== expected[i]);
  if (wrong >= 0) fail(`y[${wrong}] is ${y[wrong]}, not ${expected[wrong]}`);
  console.log(`saxpy on ${gpu.processor}: all ${COUNT} results are right`);
}

try {
  saxpy(new Gpu(Deno.args[0] ?? "libcuda.so.1"));
} catch (error) {
  if (error instanceof GpuError) fail(error.message);
  throw error;
}
