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

/** A warm thread costs only its own reading of the outline, so what each further one saves soon falls below that. */
const SQUARED_SHARE = 5000;
const MOST_WARM_JOBS = 16;

/** The same for threads that are kept from one module to the next. */
export function warmJobs(characters: number, cores: number): number {
  return Math.floor(Math.max(1, Math.min(cores, MOST_WARM_JOBS, Math.sqrt(characters / SQUARED_SHARE))));
}
