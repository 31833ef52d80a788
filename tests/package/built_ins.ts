/** Finds what the source uses and Node 20 lacks, by checking its types against that release's libraries alone. */

import { join } from "../deps.ts";

const ROOT = join(import.meta.dirname, "../..");

/** The files that may name more, and what. */
const ALLOWED = [
  [/./, /'WebAssembly'/],
  [/^(api\/jit\/native|cli\/server|cli\/explorer\/browser)\//, /./],
  [/^api\/(host|workers\/threads)\.ts/, /'(typeof globalThis|navigator|Worker|MessageEvent)'/],
  [/^(mod|cli\/main)\.ts/, /'main'/],
];

/** The faults in the entry points and in `more`. `folder` must hold TypeScript, Node's types and our dependencies. */
export async function lackingInNode20(folder: string, more: string[]) {
  const { dependencies } = JSON.parse(Deno.readTextFileSync(join(folder, "node_modules/@seldag/seldag/package.json")));
  const paths = {};
  for (const [name, version] of Object.entries(dependencies)) {
    const manifest = JSON.parse(Deno.readTextFileSync(join(folder, "node_modules", name, "package.json")));
    paths[`npm:${name}@${version}`] = [join(folder, "node_modules", name, manifest.types ?? manifest.typings)];
    paths[`npm:${name}@${version}/*`] = [join(folder, "node_modules", name, "*")];
  }
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    allowImportingTsExtensions: true,
    module: "preserve",
    target: "es2023",
    lib: ["es2023", "es2024.string", "esnext.disposable"],
    types: ["node"],
    paths,
  };
  const files = [...["mod.ts", "light.ts", "testing.ts"].map((entry) => join(ROOT, entry)), ...more];
  const project = join(folder, "source.json");
  Deno.writeTextFileSync(project, JSON.stringify({ compilerOptions, files }));
  const args = ["--project", project, "--pretty", "false", "--singleThreaded"];
  const { stdout } = await new Deno.Command(join(folder, "node_modules/.bin/tsc"), { args, cwd: ROOT }).output();
  // Other errors, such as a parameter without a type, only follow from these.
  const missing = /^\S.*(Cannot find|does not exist|has no index signature).*/gm;
  return (new TextDecoder().decode(stdout).match(missing) ?? [])
    .filter((line) => !ALLOWED.some(([file, name]) => file.test(line) && name.test(line)));
}
