/**
 * Watches a worker's heap. Types, subtargets and call forms are interned for good, so enough different modules would
 * fill any heap. A worker that holds too much is replaced, whichever table is the cause.
 *
 * @module
 */

/** The server is started with `--expose-gc`. */
declare const gc: () => void;

/** Every target, warm, takes less than half of this. */
const MOST_LIVE_BYTES = 256 * 2 ** 20;

/** A collection takes some hundredths of a second, so the heap is weighed once for this much input. */
const BYTES_PER_WEIGHING = 100_000_000;
const LEAST_MODULE_BYTES = 200_000;

let unweighed = 0;

/** Call it after each module. What the function cache holds is bounded already, and is not counted. */
export function isSwollenAfter(moduleBytes: number, cacheBytes: number): boolean {
  unweighed += Math.max(moduleBytes, LEAST_MODULE_BYTES);
  if (unweighed < BYTES_PER_WEIGHING) return false;
  unweighed = 0;
  // V8 lets go of some recent inputs only at the second.
  gc();
  gc();
  return Deno.memoryUsage().heapUsed - cacheBytes > MOST_LIVE_BYTES;
}
