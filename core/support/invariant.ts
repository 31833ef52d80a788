/** Stops at once if one of the compiler's own promises is broken. Unlike a refusal, that is never the input's fault. */
export function invariant(holds: boolean, promise: string): asserts holds {
  if (!holds) throw new Error(`Broken invariant: ${promise}`);
}
