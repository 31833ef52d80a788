/**
 * How many threads should compile a module.
 *
 * @module
 */

/** More would only use up memory. */
export const MOST_JOBS = 256;

/**
 * The characters of IR that repay a thread. Each warms up the compiler again, and meanwhile V8 keeps a second core busy
 * for it. So it needs far more work if there is no core to spare.
 */
const SHARE_WITH_TWO_CORES = 1_500_000;
const SHARE_WITH_ONE_CORE = 12_000_000;

export function defaultJobs(characters: number, cores: number): number {
  const roomy = Math.min(cores / 2, characters / SHARE_WITH_TWO_CORES);
  return Math.floor(Math.max(1, roomy, Math.min(cores, characters / SHARE_WITH_ONE_CORE)));
}
