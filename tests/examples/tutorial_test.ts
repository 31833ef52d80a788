/** Holds the tutorial on building a language to the example that it follows. Its session in gdb is in the examples' test. */

import { assert, join } from "../deps.ts";
import { blocksOf } from "../support/docs.ts";
import { execute, inFolder } from "../support/toolchain.ts";

const ROOT = join(import.meta.dirname, "../..");
const PAGE = "docs/building-a-language.md";

const squeezed = (text) => text.replace(/\s+/g, " ").trim();
const read = (name) => Deno.readTextFileSync(join(ROOT, "examples/calc", name));

Deno.test("the tutorial's excerpts are the example's own code", () => {
  const code = squeezed(["main.ts", "repl.ts", "translate.ts"].map(read).join("\n"));
  const excerpts = blocksOf(PAGE, "ts");
  assert(excerpts.length > 0);
  assert.deepEqual(excerpts.filter((excerpt) => !code.includes(squeezed(excerpt))), []);
});

/** `$` starts a command, `>` a line of its input, and all else is its output. */
function commandsIn(block) {
  return block.split(/^\$ /m).slice(1).map((part) => {
    const [command, ...lines] = part.trimEnd().split("\n");
    const [typed, shown] = [true, false].map((isInput) => lines.filter((line) => line.startsWith("> ") === isInput));
    return { command, input: typed.map((line) => `${line.slice(2)}\n`).join(""), output: shown.join("\n") };
  });
}

async function run(folder, command, input) {
  await Deno.writeTextFile(join(folder, "input"), input);
  const script = command.replace("deno run", `"$1" run`).replace(/ (examples\/|mod\.ts)/g, ` "$2"/$1`);
  // `grep -c` fails when it counts none.
  const whole = `(${script}) < input${command.includes("grep -c") ? " || true" : ""}`;
  return (await execute(["sh", "-c", whole, "sh", Deno.execPath(), ROOT], { cwd: folder })).trimEnd();
}

Deno.test("the tutorial's commands print what it shows", () =>
  inFolder(async (folder) => {
    for (const { command, input, output } of blocksOf(PAGE, "console").flatMap(commandsIn)) {
      assert.equal(await run(folder, command, input), output, command);
    }
  }));

Deno.test("the REPL waits for the rest of an entry, and outlives mistakes, on both JITs", () =>
  inFolder(async (folder) => {
    const input = ["fn f(n) {", "return n / 0 + 7;", "}", "nope", "fn f() { return 1; }", "let a = b", "a", "f(5)", ""];
    for (const flag of ["", "--wasm"]) {
      const output = await run(folder, `deno run -A examples/calc/repl.ts ${flag}`, input.join("\n"));
      assert.match(
        output,
        /^"nope" is not defined\n.*Cannot redefine "@f".*"b" is not defined\n"a" is not defined\n7$/s,
      );
    }
  }));
