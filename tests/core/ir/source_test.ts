import { ModuleBuilder } from "../../../core/ir/builder/module.ts";
import { i32, ptr, signature } from "../../../core/ir/builder/types.ts";
import { textSource } from "../../../core/ir/parse/source.ts";
import { assert } from "../../deps.ts";

const builder = new ModuleBuilder(), variable = builder.variable("v", i32, { linkage: "private" });
builder.variable("link", ptr, { value: variable });
builder.define("f", signature(ptr, [])).ret(variable);

for (const [name, source] of Object.entries({ text: textSource(String(builder)), built: builder.toSource() })) {
  Deno.test(`an amended global stands in everywhere, and only in that reading (${name})`, () => {
    const linkages = (amend) => {
      const [v, link, f] = source.read({ layoutFor: () => "", amend }).globals;
      const returned = f.readBody().blocks[0].instructions[0].operands[0];
      return [v, link.initializer.global, returned.global].map(({ linkage }) => linkage);
    };
    const amend = (global) => global.name === "v" ? { ...Object.freeze(global), linkage: "internal" } : global;
    assert.deepEqual(linkages(amend), ["internal", "internal", "internal"]);
    assert.deepEqual(linkages(undefined), ["private", "private", "private"]);
  });
}
