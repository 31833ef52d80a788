import { kit } from "../../../mod.ts";
import { assert } from "../../deps.ts";

const read = (path) => Deno.readTextFileSync(new URL(path, import.meta.url));

Deno.test("the kit exports the names on its list, and no others", () => {
  const source = read("../../../targets/kit/mod.ts");
  const exported = [...source.matchAll(/^export (?:type )?\{([^}]*)\}/gm)]
    .flatMap(([, names]) => names.replaceAll("type ", "").match(/\w+/g));
  assert.deepEqual(exported.sort(), read("exports.txt").trim().split("\n"));
  assert.deepEqual(Object.keys(kit).filter((name) => !exported.includes(name)), []);
});
