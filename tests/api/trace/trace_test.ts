import { compile, kit, stockTarget, trace, unwrap } from "../../../mod.ts";
import { ARCHITECTURES } from "../../../targets/registry.ts";
import { programs, sourceOf } from "../../../testing.ts";
import { assert, fc, join } from "../../deps.ts";
import { MOD } from "../../support/docs.ts";
import { execute, inFolder, toolTest } from "../../support/toolchain.ts";

const PATH = join(import.meta.dirname, "../../../examples/checksum.ll"), SOURCE = Deno.readTextFileSync(PATH);
const lineOf = (text) => SOURCE.split("\n").findIndex((line) => line.includes(text)) + 1;
const itemsOf = ({ blocks }) => blocks.flatMap(({ items }) => items);
const after = (wanted, options) =>
  itemsOf(unwrap(trace(SOURCE, options))[0].steps.find(({ phase }) => phase === wanted));

Deno.test("each step is the one before with its changes made, and a node's inputs are there", () => {
  const ids = (step, without) => itemsOf(step).filter(({ change }) => change !== without).map(({ id }) => id).sort();
  // BPF refuses most of these programs.
  const triples = fc.constantFrom(...ARCHITECTURES.filter((name) => !name.startsWith("bpf")));
  fc.assert(
    fc.property(programs, triples, fc.constantFrom(0, 2), (program, triple, optLevel) => {
      const [{ steps, error }] = unwrap(trace(sourceOf(program), { triple, optLevel }));
      assert.deepEqual([error, steps.at(-1).shows], [undefined, "assembly"]);
      steps.forEach((step, i) => {
        const present = new Set(ids(step, "removed"));
        assert.equal(new Set(ids(step, "")).size, itemsOf(step).length);
        if (steps[i - 1]?.shows === step.shows) assert.deepEqual(ids(step, "added"), ids(steps[i - 1], "removed"));
        for (const { id, inputs = [] } of itemsOf(step)) {
          assert(!present.has(id) || inputs.every((each) => present.has(each)));
        }
      });
    }),
    { seed: 1, numRuns: 30 },
  );
});

Deno.test("a change names its rule, its lowering or its pattern", () => {
  const causeOf = (items, text, change) =>
    items.find((item) => item.text.includes(text) && item.change === change).cause;
  assert.equal(causeOf(after("build"), "rotl", "added"), "or-of-shifts-rotates");
  assert.equal(causeOf(after("legalize-operations", { triple: "riscv64" }), "shl", "added"), "lowering of rotl on i32");
  assert.match(causeOf(after("select"), "= load", "removed"), /^xor\(x, load/);
});

for (const triple of ARCHITECTURES) {
  Deno.test(`the assembly is the compiler's own, and its lines lead back to the IR (${triple})`, () => {
    const lines = after("emit", { triple });
    assert(unwrap(compile(SOURCE, { triple })).replace(/\s+/g, " ").includes(lines.at(-4).text.replace(/\s+/g, " ")));
    const mixing = lines.filter(({ text }) => /\b(xor[l.]?|eor|xrk?|x)\b|\^=/.test(text) && !/%ecx, %ecx/.test(text));
    assert(mixing.some(({ lines }) => lines.includes(lineOf("%mixed = xor"))), JSON.stringify(lines));
  });
}

Deno.test("however a file was saved, its trace is the same", () => {
  assert.deepEqual(trace(`\ufeff${SOURCE.replaceAll("\n", "\r\n")}`), trace(SOURCE));
});

Deno.test("a refused function keeps the steps that led there", () => {
  const target = kit.produce(stockTarget("riscv64"), (draft) => {
    draft.legality.actions.push(kit.actions("legal", [kit.Op.rotl], [kit.i32]));
  });
  const [{ steps, error }] = unwrap(trace(SOURCE, { target }));
  assert.deepEqual([steps.at(-1).phase, error.line], ["combine", lineOf("%turned =")]);
});

Deno.test("a function that cannot be read keeps its text, and costs the others nothing", () => {
  for (const optLevel of [0, 2, 3]) {
    for (const fault of ["ret i32 %missing", "frobnicate i32 1", "ret i64 1"]) {
      const text = ["define i32 @bad() {", `  ${fault}`, "}"];
      const [bad, good] = unwrap(trace([...text, SOURCE].join("\n"), { optLevel }));
      assert.deepEqual([bad.error.line, bad.steps.flatMap(itemsOf).map(({ text }) => text)], [2, text]);
      assert.deepEqual([good.error, good.steps.at(-1).phase], [undefined, "emit"]);
    }
  }
});

Deno.test("names outside ASCII read as they were written, and can be chosen", () => {
  const source = `declare void @"世界"()\ndefine void @"größe"() {\n"début":\n call void @"世界"()\n ret void }`;
  const [{ name, steps }] = unwrap(trace(source, { functions: ["größe"] }));
  assert.deepEqual([name, steps[1].blocks[0].label], ["größe", "début"]);
  assert(itemsOf(steps[1]).some(({ text }) => text.includes("@世界")));
});

Deno.test("functions are chosen by name, and too many instructions are refused", () => {
  const large = `${SOURCE}\ndefine void @large(ptr %p) {\n${"store volatile i8 0, ptr %p\n".repeat(20_000)}ret void }`;
  assert.match(trace(large).left.message, /more than 20000 instructions/);
  assert.deepEqual(unwrap(trace(large, { functions: ["checksum"] })).map(({ name }) => name), ["checksum"]);
  assert.deepEqual(trace(large, { functions: ["@check"] }).left.notes, ['there is one named "checksum"']);
});

Deno.test("-stats counts the rewrites that the trace lists", async () => {
  const { stderr } = await new Deno.Command(Deno.execPath(), {
    args: ["run", "-A", MOD, "-stats", "-filetype=null", PATH],
  }).output();
  const rules = unwrap(trace(SOURCE, { defaultTriple: Deno.build.target }))[0].steps.flatMap(({ rewrites }) =>
    rewrites
  );
  const counted = [...new TextDecoder().decode(stderr).matchAll(/(\d+) {2}(?!total)(\S+)/g)];
  assert(counted.length > 0);
  for (const [, count, rule] of counted) assert.equal(Number(count), rules.filter((each) => each === rule).length);
});

toolTest("Graphviz reads -dot's graphs, and names stay text", ["dot"], () =>
  inFolder(async (folder) => {
    const [input, output] = ["in.ll", "out.dot"].map((name) => join(folder, name));
    await Deno.writeTextFile(input, SOURCE.replace("@checksum", String.raw`@"a\22];}\5CN\0A&lt;"`));
    await execute([Deno.execPath(), "run", "-A", MOD, "--dot", output, "-mtriple=x86_64", input]);
    const drawn = await execute(["dot", "-Tsvg", output]);
    assert(drawn.includes(">a&quot;];}\\N\ufffd&amp;lt; after build<"), drawn.slice(0, 900));
    assert.match(drawn, /or&#45;of&#45;shifts&#45;rotates.*after select/s);
    assert.deepEqual([...Deno.readDirSync(folder)].map(({ name }) => name).sort(), ["in.ll", "out.dot"]);
  }));
