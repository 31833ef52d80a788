/**
 * The command line.
 *
 * @module
 */

import { compile } from "../compile.ts";
import { runCommand } from "./command.ts";

/** Gives the exit status. */
export function main(args: readonly string[]): Promise<number> {
  return runCommand(args, compile);
}
