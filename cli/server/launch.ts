/**
 * Starts a server, with no rights but to its own code and its private folder.
 *
 * @module
 */

import { entryUrl, ROOT } from "../../api/entries.ts";
import { urls } from "../deps.ts";
import { folderOf, isSocket, LOOPBACK } from "./address.ts";

const ENGINE_FLAGS = [
  // A snapshot dies young, so with room to do that it is never copied.
  "--min-semi-space-size=16",
  "--max-semi-space-size=32",
  // Code that has not run for a while would have to warm up again.
  "--no-flush-bytecode",
  // A full collection between functions finds no instance of most classes, and would discard their optimized code.
  "--retain-maps-for-n-gc=1000000",
  // One large function would make V8 allocate all later nodes as if they were to live long.
  "--no-allocation-site-pretenuring",
  // Every core has a worker, so a collector's helper threads only get in the way.
  "--single-threaded-gc",
  "--initial-old-space-size=256",
  // Inlining more keeps the optimizer on a core for longer than the code wins back.
  "--max-inlined-bytecode-size-cumulative=400",
  "--expose-gc",
].join();

/** It may have to download its code. */
const START_MILLISECONDS = 10_000;

/** A permission cannot name a path with a comma, so it names the folder above. */
function codeFolder(): string {
  return urls().fileURLToPath(ROOT).replace(/[^/\\]*,.*/s, "");
}

/** The working folder is the private one. */
function serverArguments(address: string, edition: string): string[] {
  const isLocal = ROOT.protocol === "file:";
  return [
    "run",
    // Another user could have left a deno.json above the folder.
    "--no-config",
    // The code cache holds one set of engine flags, which should stay the command's.
    "--no-code-cache",
    "--no-prompt",
    "--unstable-lazy-dynamic-imports",
    ...isLocal ? [`--allow-read=.,${codeFolder()}`] : ["--allow-read=.", `--allow-import=${ROOT.host}`],
    "--allow-write=.",
    `--allow-net=${isSocket(address) ? `unix:${address}` : LOOPBACK}`,
    "--allow-env=NODE_ENV,SELDAG_SERVER_IDLE",
    entryUrl("cli/server/main").href,
    address,
    edition,
    entryUrl("cli/server/worker").href,
  ];
}

/** Returns when some server listens, or none will. */
export async function launch(address: string, edition: string): Promise<void> {
  const server = new Deno.Command(Deno.execPath(), {
    args: serverArguments(address, edition),
    cwd: folderOf(address),
    env: { DENO_V8_FLAGS: ENGINE_FLAGS, DENO_NO_PACKAGE_JSON: "1", DENO_NO_UPDATE_CHECK: "1" },
    detached: true,
    stdin: "null",
    stdout: "piped",
    stderr: "null",
  }).spawn();
  const timer = setTimeout(() => server.kill("SIGKILL"), START_MILLISECONDS);
  const output = server.stdout.getReader();
  await output.read();
  clearTimeout(timer);
  await output.cancel();
  server.unref();
}
