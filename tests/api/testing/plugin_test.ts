import { compile, CompileCache, compileParallel, jitWasm, kit, trace, unwrap } from "../../../mod.ts";
import { checkPlugin, programs } from "../../../testing.ts";
import { assert, join, pathToFileURL } from "../../deps.ts";
import { blocksOf, MOD } from "../../support/docs.ts";
import { execute, inFolder } from "../../support/toolchain.ts";

const { Op, rewrite } = kit, [DEFINITION, CHECKS] = blocksOf("docs/plugins.md", "ts");

const MIXED = `define i32 @f(i32 %a, i32 %b) {
  %sum = xor i32 %a, %b
  %carries = and i32 %a, %b
  %both = add i32 %sum, %carries
  %less = sub i32 %both, %b
  ret i32 %less
}`;

const replacing = (from, to, after = "promote") => ({
  phases: [{
    name: "mine",
    after,
    run: (dag) => rewrite(dag, ({ op, operands }, b) => op === from ? b.binary(to, ...operands) : undefined),
  }],
});

Deno.test("the manual's plugin passes its checks, and both of its parts act", () =>
  inFolder(async (folder) => {
    const [checked, module, input] = ["checked.ts", "plugin.ts", "in.ll"].map((name) => join(folder, name));
    await Promise.all(
      [[checked, DEFINITION + CHECKS], [module, DEFINITION], [input, MIXED]].map((file) => Deno.writeTextFile(...file)),
    );
    const { plugin } = await import(pathToFileURL(checked).href), [{ steps }] = unwrap(trace(MIXED, { plugin }));
    assert(steps.some(({ rewrites }) => rewrites.includes("xor-plus-and")));
    const args = ["run", "-A", MOD, "-load", module, "-stop-after=no-subtraction", input, "-o", "-"];
    const dump = await execute([Deno.execPath(), ...args]);
    assert.match(dump, /after no-subtraction\n.* = or .* = xor .* = add .* = xor /s);
    assert.doesNotMatch(dump, / = sub /);
  }));

Deno.test("a phase acts at every level, with workers asked for, and through a cache", async () => {
  const plugin = replacing(Op.sub, Op.mul),
    cache = new CompileCache(),
    source = `${MIXED}\n${MIXED.replace("@f", "@g")}`;
  for (const optLevel of [0, 2]) {
    using program = unwrap(await jitWasm(source, { plugin, optLevel }));
    assert.equal(program.functions.f(12, 10), 140);
  }
  const changed = compile(source, { plugin });
  assert.notDeepEqual(compile(source, { cache }), changed);
  assert.deepEqual(compile(source, { plugin, cache }), changed);
  assert.deepEqual(await compileParallel(source, { plugin, jobs: 2 }), changed);
});

Deno.test("a wrong phase is named, with a small program", () => {
  // A long program takes a minute to shrink.
  const short = programs.filter(({ definition }) => definition.split("\n").length < 100);
  assert.throws(
    () => checkPlugin(replacing(Op.add, Op.or), { runs: 20, programs: short }),
    ({ message }) => /^The phase "mine" changed/.test(message) && message.split("\n").length < 20,
  );
});

Deno.test("a phase that cannot be placed is refused", () => {
  assert.match(compile("", { plugin: replacing(Op.add, Op.or, "frame") }).left.message, /must come after one of build/);
  const plugin = { phases: [{ name: "combine", after: "build", run: (dag) => dag }] };
  assert.match(compile("", { plugin }).left.message, /another has that name/);
});
