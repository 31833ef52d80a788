/**
 * Runs one of Deno's own tools.
 *
 * @module
 */

/** Gives what the tool printed, and throws if it fails. Its messages go to standard error. */
export function runDeno(args: readonly string[], cwd: string | URL): string {
  const { success, stdout } = new Deno.Command(Deno.execPath(), { args: [...args], cwd, stderr: "inherit" })
    .outputSync();
  if (!success) throw new Error(`Cannot install seldag: deno ${args[0]} failed`);
  return new TextDecoder().decode(stdout);
}
