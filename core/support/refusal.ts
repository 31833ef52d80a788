/**
 * How a phase gives up. Deep code calls `refuse`; the phase's boundary turns that into an `Either`
 * with `attempt`, so per-node loops carry no wrappers.
 *
 * @module
 */

// The command line refuses files before it has loaded any library.
import type { E } from "./deps.ts";

/**
 * A place in a module, which only its `ModuleSource` can interpret: for text, an offset in UTF-16 code units. An
 * instruction's distance from its function's position stays the same while that function does.
 */
export type Position = number;

export const NO_POSITION: Position = -1;

/** Input that is malformed, or that cannot be compiled faithfully. */
export class Refusal extends Error {
  constructor(message: string, readonly position: Position, readonly notes?: readonly string[]) {
    super(message);
  }
}

/** Gives up on the input. The caller of `compile` gets the message, with the line of `position`. */
export function refuse(message: string, position: Position, notes?: readonly string[]): never {
  throw new Refusal(message, position, notes);
}

/** Runs `work`. Anything thrown but a refusal is a fault of ours, and passes through. */
export function attempt<T>(work: () => T): E.Either<Refusal, T> {
  try {
    return { _tag: "Right", right: work() };
  } catch (error) {
    if (error instanceof Refusal) return { _tag: "Left", left: error };
    throw error;
  }
}
