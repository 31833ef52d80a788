/**
 * `deno task install`: installs the `seldag` command, as a bundle with the engine's flags that suit a short run.
 *
 * @module
 */

import { ROOT } from "../../api/entries.ts";
import { paths, system, urls } from "../deps.ts";
import { bundleInto } from "./bundle.ts";
import { runDeno } from "./tools.ts";

/** V8's defaults suit a program that runs for hours. docs/performance.md says what these save. */
const ENGINE_FLAGS = [
  // The code cache then holds every function's bytecode.
  "--no-lazy",
  // Optimizing harder than this takes more time than a compile can win back.
  "--no-turbofan",
  "--concurrent-sparkplug",
  // A peeled loop is discarded and optimized again, without end, if the lists that it reads differ in their layout.
  "--no-maglev-loop-peeling",
  // One large function would make V8 allocate all later nodes as if they were to live long.
  "--no-allocation-site-pretenuring",
  // A full collection also discards the optimized code of each class that has no instance at that moment.
  "--initial-old-space-size=256",
  "--min-semi-space-size=8",
  "--max-semi-space-size=8",
];

const { basename, join, resolve } = paths();

/** Where `deno install` puts commands. */
function binFolder(): string {
  const root = resolve(Deno.env.get("DENO_INSTALL_ROOT") || join(system().homedir(), ".deno"));
  return basename(root) === "bin" ? root : join(root, "bin");
}

/** A plugin or a target imports this checkout's `mod.ts`, and gets the installed one. */
function writeConfiguration(folder: string): string {
  const path = join(folder, "deno.json");
  const imports = { [new URL("mod.ts", ROOT).href]: urls().pathToFileURL(join(folder, "mod.js")).href };
  Deno.writeTextFileSync(path, JSON.stringify({ imports }));
  return path;
}

function install(bin: string): void {
  // `deno uninstall` removes this folder along with the command.
  const home = join(bin, ".seldag");
  const folder = join(home, "bundle");
  Deno.mkdirSync(folder, { recursive: true });
  // An earlier installation works until the new bundle is whole.
  const fresh = join(home, crypto.randomUUID());
  bundleInto(fresh);
  Deno.removeSync(folder, { recursive: true });
  Deno.renameSync(fresh, folder);
  runDeno([
    "install",
    "--global",
    "--force",
    `--root=${bin}`,
    "--name=seldag",
    "--allow-all",
    "--no-lock",
    `--config=${writeConfiguration(folder)}`,
    // Otherwise Deno reads every part before it starts.
    "--unstable-lazy-dynamic-imports",
    `--v8-flags=${ENGINE_FLAGS.join()}`,
    join(folder, "cli/main.js"),
  ], ROOT);
}

install(binFolder());
