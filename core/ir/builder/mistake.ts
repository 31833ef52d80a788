/**
 * How the builder reports a wrong call.
 *
 * @module
 */

import { Refusal } from "../../support/refusal.ts";

/**
 * Thrown by the call that made a mistake. One that shows only when a function is complete, such as a block without an
 * end, is thrown when the module is compiled or printed, and its `cause` has the stack of the call that made it.
 */
export class BuilderError extends Error {
  /** What a stack trace calls it. */
  override readonly name = "BuilderError";
}

export function mistake(message: string): never {
  throw new BuilderError(message);
}

/** Runs one of the verifier's checks. */
export function checking<T>(work: () => T, siteOf?: (refusal: Refusal) => Error | undefined): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof Refusal ? new BuilderError(error.message, siteOf && { cause: siteOf(error) }) : error;
  }
}

export function wholeNumber(what: string, value: number, least: number, most: number): number {
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  mistake(`${what} must be a whole number from ${least} to ${most}, not ${value}`);
}
