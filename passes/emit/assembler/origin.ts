/**
 * Turns a mistake into a refusal that quotes its statement, and names its line of the IR.
 *
 * @module
 */

import { Mistake } from "../../../core/assembler/cursor.ts";
import { Misfit } from "../../../core/machine/variants.ts";
import { NO_POSITION, type Position, Refusal, refuse } from "../../../core/support/refusal.ts";

/** The statement that asked for something. */
export interface Origin {
  readonly statement: string;
  readonly position: Position;
}

const LONGEST_QUOTE = 80;

export function refuseAt({ statement, position }: Origin, reason: string): never {
  const shown = statement.length > LONGEST_QUOTE ? `${statement.slice(0, LONGEST_QUOTE)}...` : statement;
  return refuse(`Cannot assemble "${shown.replace(/\s+/g, " ")}": ${reason}`, position);
}

/** Runs `work`, and blames the statement for what goes wrong. */
export function blaming<Result>(origin: Origin, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    if (error instanceof Mistake) refuseAt(origin, error.message);
    if (error instanceof Misfit) refuseAt(origin, "an operand is out of range");
    if (error instanceof Refusal && error.position === NO_POSITION) refuse(error.message, origin.position);
    throw error;
  }
}
