/** The tutorial and the page on plugins have tests of their own. */

import { assert, dirname, join } from "./deps.ts";
import { execute } from "./support/toolchain.ts";

const ROOT = join(import.meta.dirname, "..");

function filesIn(folder) {
  return [...Deno.readDirSync(folder)].filter(({ name }) => !/^(\.|tests$)/.test(name))
    .flatMap(({ name, isDirectory }) => isDirectory ? filesIn(join(folder, name)) : [join(folder, name)]);
}

Deno.test("the examples in the API's comments and in the manual run", async () => {
  const commented = filesIn(ROOT).filter((path) =>
    path.endsWith(".ts") && Deno.readTextFileSync(path).includes("@example")
  );
  const pages = [
    "README.md",
    "docs/library.md",
    "docs/jit.md",
    "docs/linking.md",
    "docs/explorer.md",
    "docs/register-allocation.md",
  ];
  const report = await execute([
    Deno.execPath(),
    "test",
    "-A",
    "--doc",
    "--no-config",
    "--no-check",
    ...commented,
    ...pages,
  ], {
    cwd: ROOT,
    env: { NO_COLOR: "1" },
  });
  assert(Number(/(\d+) passed/.exec(report)[1]) >= commented.length + pages.length, report);
});

Deno.test("the manual's links lead somewhere", () => {
  const anchorsOf = (page) =>
    Deno.readTextFileSync(page).match(/(?<=^#+ ).*/gm).map((title) =>
      title.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-")
    );
  for (const page of filesIn(ROOT).filter((path) => path.endsWith(".md"))) {
    const prose = Deno.readTextFileSync(page).replace(/```.*?```/gs, "");
    for (const [link, path, anchor] of prose.matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]*))?\)/g)) {
      const target = path ? join(dirname(page), path) : page;
      Deno.statSync(target);
      assert(!anchor || anchorsOf(target).includes(anchor), `${link} in ${page}`);
    }
  }
});
