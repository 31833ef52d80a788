/**
 * `deno task pack [FILE]`: makes the package for npm. To what `deno pack` gives, it adds the command.
 *
 * @module
 */

import { ROOT } from "../../api/entries.ts";
import { VERSION } from "../flags.ts";
import { paths } from "../deps.ts";
import { runDeno, runTool } from "./tools.ts";

const { join, resolve } = paths();

const COMMAND = "cli/seldag.js";

/** Node 20 has no `import.meta.main`. */
const COMMAND_TEXT = `#!/usr/bin/env node
import { start } from "./main.js";

start();
`;

/** The first with `process.getBuiltinModule`, in each line of releases. */
const NODE_VERSIONS = "^20.16.0 || >=22.3.0";

/** Pools and programs are `Disposable`, which no edition of the language declares yet. */
const DISPOSABLE = `/// <reference lib="esnext.disposable" />\n`;

interface Manifest {
  readonly exports: Readonly<Record<string, { readonly types: string }>>;
  readonly dependencies: Readonly<Record<string, string>>;
}

function complete(folder: string): void {
  const path = join(folder, "package.json");
  const manifest: Manifest = JSON.parse(Deno.readTextFileSync(path));
  // `deno pack` turns our pinned versions into ranges.
  const pinned = Object.entries(manifest.dependencies).map(([name, range]) => [name, range.replace("^", "")]);
  const added = {
    bin: { seldag: COMMAND },
    engines: { node: NODE_VERSIONS },
    dependencies: Object.fromEntries(pinned),
  };
  Deno.writeTextFileSync(path, `${JSON.stringify({ ...manifest, ...added }, undefined, 2)}\n`);
  Deno.writeTextFileSync(join(folder, COMMAND), COMMAND_TEXT, { mode: 0o755 });
  for (const { types } of Object.values(manifest.exports)) {
    Deno.writeTextFileSync(join(folder, types), DISPOSABLE + Deno.readTextFileSync(join(folder, types)));
  }
}

function pack(output: string): void {
  const scratch = Deno.makeTempDirSync();
  try {
    const plain = join(scratch, "plain.tgz");
    runDeno(["pack", "--quiet", "--allow-dirty", "--no-source-maps", "--output", plain], ROOT);
    runTool("tar", ["-xzf", plain], scratch);
    complete(join(scratch, "package"));
    runTool("tar", ["-czf", output, "package"], scratch);
  } finally {
    Deno.removeSync(scratch, { recursive: true });
  }
  console.log(output);
}

// A task runs in the root, whatever folder it was called from.
pack(resolve(Deno.env.get("INIT_CWD") ?? ".", Deno.args[0] ?? `seldag-${VERSION}.tgz`));
