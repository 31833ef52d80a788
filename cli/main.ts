/**
 * The command line.
 *
 * @module
 */

import { compileWithPool } from "../api/workers/parallel.ts";
import { runCommand } from "./command.ts";

/** Gives the exit status. */
export function main(args: readonly string[]): Promise<number> {
  return runCommand(args, compileWithPool);
}
