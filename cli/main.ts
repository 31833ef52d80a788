/**
 * The command line.
 *
 * @module
 */

import { E } from "../core/deps.ts";
import { compileWithCrew } from "../driver/parallel.ts";
import { runCommand } from "./command.ts";
import { sizeOfInputs } from "./files.ts";
import { readFlags } from "./flags.ts";
import { relaunch, shouldRelaunch } from "./relaunch.ts";

/** Gives the exit status. */
export function main(args: readonly string[]): Promise<number> {
  const inputBytes = E.toUnion(E.tryCatch(() => sizeOfInputs(readFlags(args).tasks), () => 0));
  return shouldRelaunch(inputBytes) ? relaunch(args) : runCommand(args, compileWithCrew);
}
