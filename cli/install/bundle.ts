/**
 * Bundles seldag into a few minified chunks, of which a compile loads only those that it uses.
 *
 * The bundler makes a chunk for each set of entries that share modules, and every part that is loaded on demand is an
 * entry. Left alone, it cuts what every compile needs into some sixty chunks, and finding those takes longer than
 * compiling a small file. So each part is reached through a stand-in that also imports all the common code, which then
 * has one set of entries, and is one chunk. A machine's parts import the machine, for the same reason.
 *
 * @module
 */

import { ROOT } from "../../api/entries.ts";
import { paths, urls } from "../deps.ts";
import { runDeno } from "./tools.ts";

/** What these import is needed for nearly every compile. */
const COMMON = [
  "cli/command.ts",
  "cli/local.ts",
  "targets/kit/mod.ts",
  "passes/lower/build/build.ts",
  "passes/legalize/types/legalize_types.ts",
  "passes/legalize/operation.ts",
  "passes/select/emission.ts",
  "passes/select/tile.ts",
  "passes/regalloc/allocation.ts",
  "passes/regalloc/moves.ts",
  "core/machine/instruction_stack.ts",
];

const WORKER_ENTRY = "api/workers/worker.ts";

/** A plugin imports `mod.ts`, and must get the very modules that the command has. */
const COMMAND_ENTRIES = ["cli/main.ts", "mod.ts", WORKER_ENTRY];

/** These get chunks of their own, since they would cut the client into more. The worker keeps their paths whole. */
const SERVER_ENTRIES = ["cli/server/main.ts", "cli/server/worker.ts", WORKER_ENTRY];

/** As `deno info --json` prints it. */
interface ModuleGraph {
  readonly modules: readonly {
    readonly dependencies?: readonly { readonly isDynamic?: boolean; readonly code?: { readonly specifier: string } }[];
  }[];
}

/** The URLs of the modules that the command imports on demand. */
function partsOfCommand(): Set<string> {
  const { modules }: ModuleGraph = JSON.parse(runDeno(["info", "--json", "--no-config", "cli/main.ts"], ROOT));
  const dynamic = modules.flatMap(({ dependencies = [] }) => dependencies.filter(({ isDynamic }) => isDynamic));
  return new Set(dynamic.flatMap(({ code }) => code?.specifier ?? []));
}

/** The main module of the machine that a part belongs to, if it belongs to one. */
function machineOf(part: string): string[] {
  const folder = /^targets\/(?!kit\/)\w+\//.exec(part.slice(ROOT.href.length));
  return folder ? [new URL(`${folder}target.ts`, ROOT).href] : [];
}

/** Writes a stand-in for each part into `folder`, and gives the path of an import map that leads to them. */
function writeStandIns(folder: URL): string {
  const common = COMMON.map((path) => new URL(path, ROOT).href);
  const imports: Record<string, string> = {};
  const unmapped: Record<string, string> = {};
  for (const [index, part] of [...partsOfCommand()].entries()) {
    const standIn = new URL(`part${index}.ts`, folder);
    const lines = [...common, ...machineOf(part)].map((url) => `import ${JSON.stringify(url)};\n`);
    Deno.writeTextFileSync(standIn, `${lines.join("")}export * from ${JSON.stringify(part)};`);
    imports[part] = standIn.href;
    unmapped[part] = part;
  }
  const map = new URL("imports.json", folder);
  Deno.writeTextFileSync(map, JSON.stringify({ imports, scopes: { [folder.href]: unmapped } }));
  return urls().fileURLToPath(map);
}

/** Each entry keeps its path under `folder`, with `.js` for `.ts`. */
export function bundleInto(folder: string): void {
  const { join } = paths();
  const flags = ["bundle", "--quiet", "--no-config", "--minify", "--code-splitting"];
  const scratch = Deno.makeTempDirSync();
  try {
    const map = writeStandIns(urls().pathToFileURL(join(scratch, "/")));
    runDeno([...flags, "--outdir", folder, ...SERVER_ENTRIES], ROOT);
    runDeno([...flags, "--outdir", folder, "--import-map", map, ...COMMAND_ENTRIES], ROOT);
  } finally {
    Deno.removeSync(scratch, { recursive: true });
  }
}
