import { assert, join } from "./deps.ts";

const ROOT = join(import.meta.dirname, "..");

function sourcesIn(folder) {
  return [...Deno.readDirSync(join(ROOT, folder))].flatMap(({ name, isDirectory }) =>
    isDirectory ? sourcesIn(`${folder}/${name}`) : name.endsWith(".ts") ? [`${folder}/${name}`] : []
  );
}

/** The files outside the folder that it imports, by their paths from the root. */
function importsOf(folder) {
  const paths = sourcesIn(folder).flatMap((file) =>
    Array.from(
      Deno.readTextFileSync(join(ROOT, file)).matchAll(/^(?:import|export|\}).* from "(\.[^"]*)";$/gm),
      ([, path]) => new URL(path, `file:///${file}`).pathname.slice(1),
    )
  );
  return [...new Set(paths)].filter((path) => !path.startsWith(`${folder}/`));
}

const MACHINES = [...Deno.readDirSync(join(ROOT, "targets"))]
  .filter(({ name, isDirectory }) => isDirectory && name !== "kit").map(({ name }) => `targets/${name}`);

const BELOW = {
  "core": [],
  "passes": ["core/"],
  "targets/kit": ["core/", "passes/"],
  ...Object.fromEntries(MACHINES.map((folder) => [folder, ["core/", "passes/", "targets/kit/"]])),
  "api": ["core/", "passes/", "targets/"],
};

Deno.test("each layer imports only those below it", () => {
  for (const [folder, allowed] of Object.entries(BELOW)) {
    const strays = importsOf(folder).filter((path) => !allowed.some((prefix) => path.startsWith(prefix)));
    assert.deepEqual(strays, [], folder);
  }
});

Deno.test("RISC-V, objects included, and the MSP430 are written with the kit alone", () => {
  for (
    const folder of [
      "targets/avr",
      "targets/ppc64",
      "targets/riscv",
      "targets/hexagon",
      "targets/mips",
      "targets/msp430",
      "targets/sparc64",
    ]
  ) {
    // Meanings and C's rules are apart from the rest of the kit, since a compile does not load them.
    const imports = importsOf(folder).filter((path) => !/^targets\/kit\/((vector_)?meanings|c_abi)\.ts$/.test(path));
    assert.deepEqual(imports, ["targets/kit/mod.ts"]);
  }
});
