/**
 * Runs the tools that build seldag.
 *
 * @module
 */

/** Gives what the tool printed, and throws if it fails. Its messages go to standard error. */
export function runTool(program: string, args: readonly string[], cwd: string | URL): string {
  const { success, stdout } = new Deno.Command(program, { args: [...args], cwd, stderr: "inherit" }).outputSync();
  if (!success) throw new Error(`Cannot build seldag: ${program} ${args[0]} failed`);
  return new TextDecoder().decode(stdout);
}

export function runDeno(args: readonly string[], cwd: string | URL): string {
  return runTool(Deno.execPath(), args, cwd);
}
