/**
 * V8's defaults suit a server that runs for hours. In a compile of a few seconds its top tier costs more
 * than it saves, and the young heap starts too small. Flags cannot change once V8 runs, so for a large
 * input the command starts itself again with better ones.
 *
 * @module
 */

const ENGINE_FLAGS = "--no-turbofan,--no-lazy,--no-lazy-feedback-allocation,--min-semi-space-size=32";

/** Less IR does not repay a second start. */
const LEAST_BYTES = 1_500_000;

const PERMISSIONS = ["run", "read", "write", "env", "net", "sys", "ffi", "import"] as const;

/** The second process gets every permission, so the first must have them. Flags that are set already stay. */
export function shouldRelaunch(inputBytes: number): boolean {
  return inputBytes >= LEAST_BYTES && !Deno.build.standalone &&
    PERMISSIONS.every((name) => {
      const { state, partial } = Deno.permissions.querySync({ name });
      return state === "granted" && !partial;
    }) && !Deno.env.has("DENO_V8_FLAGS");
}

/** Runs the main module again, and gives its exit status. */
export async function relaunch(args: readonly string[]): Promise<number> {
  const child = new Deno.Command(Deno.execPath(), {
    args: ["run", "-A", Deno.mainModule, ...args],
    env: { DENO_V8_FLAGS: ENGINE_FLAGS },
  }).spawn();
  for (const signal of ["SIGINT", "SIGTERM"] as const) Deno.addSignalListener(signal, () => child.kill(signal));
  return (await child.status).code;
}
