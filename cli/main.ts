/**
 * The command line.
 *
 * @module
 */

import { runCommand } from "./command.ts";

/** Gives the exit status. */
export function main(args: readonly string[]): Promise<number> {
  return runCommand(args);
}

if (import.meta.main) main(Deno.args).then(Deno.exit);
