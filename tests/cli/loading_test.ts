import { DECLARED_PARTS, NotLoaded, Part, whenLoaded } from "../../core/support/on_demand.ts";
import { compile, unwrap } from "../../mod.ts";
import { MACHINE_PARTS } from "../../targets/registry.ts";
import { assert, dirname, join } from "../deps.ts";
import { execute, inFolder } from "../support/toolchain.ts";

const ROOT = new URL("../../", import.meta.url).href;
const PLAIN = "define i32 @twice(i32 %x) {\n  %y = add i32 %x, %x\n  ret i32 %y\n}\n";

/** Runs a script, and gives the paths of the modules that it loaded: V8 records coverage for each. */
async function modulesOf(folder, script, ...args) {
  const records = await Deno.makeTempDir({ dir: folder });
  await execute([Deno.execPath(), "run", "-A", `--coverage=${records}`, script, ...args]);
  return [...Deno.readDirSync(records)].filter(({ name }) => name.endsWith(".json"))
    .map(({ name }) => JSON.parse(Deno.readTextFileSync(join(records, name))).url)
    .filter((url) => url.startsWith(ROOT)).map((url) => url.slice(ROOT.length));
}

/** Each folder holds something that the compile needs. A new feature is loaded on demand, and not added here. */
const COMMAND = "api api/workers cli cli/server core/ir core/support";
const ANY_COMPILE = `${COMMAND} api/cache targets targets/kit
  core/dag core/ir/builder core/ir/parse core/ir/print core/ir/verify core/machine core/object core/pattern core/target
  passes passes/emit passes/legalize passes/legalize/expand passes/legalize/types passes/lower/build
  passes/lower/build/assembly passes/lower/build/bulk passes/lower/build/intrinsics passes/lower/calls
  passes/lower/queries passes/machine/frame passes/machine/place passes/optimize/combine passes/regalloc
  passes/regalloc/check passes/select`;
const OPTIMIZING = `passes/legalize/vectors passes/machine passes/optimize/combine/memory passes/optimize/combine/rules
  passes/optimize/if_convert passes/optimize/induction passes/optimize/mem2reg passes/optimize/spaces
  passes/select/schedule`;
const GREEDY = "passes/regalloc/greedy";
const FAST = "passes/select/fast passes/regalloc/one_pass";

function machine(name, ...folders) {
  return [`targets/${name}`, ...folders.map((folder) => `targets/${name}/${folder}`)].join(" ");
}

const X86 = machine("x86", "instructions", "patterns", "peephole", "vectors", "vectors/idioms");
const AARCH64 = machine("aarch64", "patterns", "peephole");

/** These share a folder with modules that are needed. */
const NEVER_NEEDED =
  /mach_o|apple|(x86|aarch64)\/hardening|restricted|inspection|symbolic|freeze|preload|builder\/(module|source)|cli\/(run|explore)/;

const CALLS = [
  [["--version"], COMMAND],
  [["-mtriple=x86_64"], `${ANY_COMPILE} ${OPTIMIZING} ${GREEDY} ${X86}`],
  [["-mtriple=x86_64", "-O0"], `${ANY_COMPILE} ${FAST} ${X86}`],
  [
    ["-mtriple=aarch64", "-O0", "-filetype=obj"],
    `${ANY_COMPILE} ${FAST} ${AARCH64} passes/emit/object targets/aarch64/encoding`,
  ],
  [["-mtriple=riscv64"], `${ANY_COMPILE} ${OPTIMIZING} ${GREEDY} ${machine("riscv", "patterns")}`],
];

for (const [flags, folders] of CALLS) {
  Deno.test(`the command loads only what it needs for ${flags.join(" ")}`, () =>
    inFolder(async (folder) => {
      const input = join(folder, "in.ll");
      Deno.writeTextFileSync(input, PLAIN);
      const modules = await modulesOf(folder, `${ROOT}cli/main.ts`, ...flags, input);
      const needed = new Set(folders.split(/\s+/));
      assert(modules.includes("cli/command.ts"));
      assert.deepEqual(modules.filter((path) => !needed.has(dirname(path)) || NEVER_NEEDED.test(path)), []);
    }));
}

Deno.test("the light library loads one target, and compiles as the whole one does", () =>
  inFolder(async (folder) => {
    const [script, output] = [join(folder, "script.ts"), join(folder, "out.o")];
    Deno.writeTextFileSync(
      script,
      `import { compilerFor, unwrap } from "${ROOT}light.ts";
      const compile = await compilerFor("aarch64-linux-gnu");
      Deno.writeFileSync(Deno.args[0], unwrap(compile(Deno.args[1], { fileType: "obj" })));`,
    );
    const modules = await modulesOf(folder, script, output, PLAIN);
    const machines = new Set(modules.flatMap((path) => /^targets\/(\w+)\//.exec(path)?.[1] ?? []));
    assert.deepEqual(machines, new Set(["aarch64", "kit"]));
    const whole = unwrap(compile(PLAIN, { triple: "aarch64-linux-gnu", fileType: "obj" }));
    assert.deepEqual(Deno.readFileSync(output), whole);
  }));

Deno.test("a part that a later function misses is loaded then, and changes nothing", () =>
  inFolder(async (folder) => {
    const input = join(folder, "in.ll");
    // The fast path leaves a vector of this size to the DAG, and an optnone function takes the fast path.
    const source = `${PLAIN}
      define <3 x i7> @odd(<3 x i7> %x) { %y = mul <3 x i7> %x, %x  ret <3 x i7> %y }
      define i128 @plain(i128 %x, i128 %y) noinline optnone { %z = udiv i128 %x, %y  ret i128 %z }`;
    Deno.writeTextFileSync(input, source);
    for (const [triple, fileType] of [["x86_64", "obj"], ["arm64-apple-macosx", "asm"], ["wasm32", "wasm"]]) {
      for (const optLevel of [0, 2]) {
        const output = join(folder, "out");
        const flags = [`-mtriple=${triple}`, `-filetype=${fileType}`, `-O${optLevel}`, "-verify-machineinstrs"];
        await execute([Deno.execPath(), "run", "-A", `${ROOT}cli/main.ts`, ...flags, input, "-o", output]);
        const read = fileType === "asm" ? Deno.readTextFileSync : Deno.readFileSync;
        assert.deepEqual(read(output), unwrap(compile(source, { triple, fileType, optLevel })));
      }
    }
  }));

Deno.test("mod.ts supplies every part", () => {
  assert.deepEqual([...DECLARED_PARTS, ...Object.values(MACHINE_PARTS)].filter((part) => !part.isLoaded), []);
});

Deno.test("work is run again for each part that it misses, and other errors pass through", async () => {
  const parts = [1, 2].map((value) => new Part(() => Promise.resolve({ value })));
  assert.throws(() => parts[0].get(), NotLoaded);
  assert.equal(await whenLoaded(() => parts[0].get().value + parts[1].get().value), 3);
  await assert.rejects(whenLoaded(() => new Array(-1)), RangeError);
  const broken = new Part(() => Promise.reject(new URIError()));
  await assert.rejects(whenLoaded(() => broken.get()), URIError);
});
