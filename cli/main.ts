/**
 * The command line.
 *
 * @module
 */

import { host } from "../api/host.ts";
import { runCommand } from "./command.ts";

/** Gives the exit status. */
export function main(args: readonly string[]): Promise<number> {
  return runCommand(args);
}

/** Runs the command with the process's arguments, and ends the process. */
export function start(): void {
  main(host.args).then(host.exit);
}

if (import.meta.main) start();
