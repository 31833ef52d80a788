import { checkOutputs, writeOutput } from "../../cli/files.ts";
import { readFlags } from "../../cli/flags.ts";
import { assert, join } from "../deps.ts";
import { outcomeOf } from "../support/jit.ts";
import { inFolder } from "../support/toolchain.ts";

const MOD = import.meta.resolve("../../mod.ts");
const VALID = "@x = global i8 1\n";

function folderTest(name: string, work) {
  Deno.test(name, { ignore: Deno.build.os === "windows" }, () => inFolder(work));
}

folderTest("a file that is overwritten keeps its mode", async (folder) => {
  const path = join(folder, "out");
  for (const mode of [0o600, 0o755, 0o666, 0o444]) {
    Deno.writeTextFileSync(path, "old");
    Deno.chmodSync(path, mode);
    assert.equal((await writeOutput(path, "new"))._tag, "Right");
    assert.deepEqual([Deno.statSync(path).mode & 0o7777, Deno.readTextFileSync(path)], [mode, "new"]);
  }
});

folderTest("a name may be as long as the system allows", async (folder) => {
  const name = "n".repeat(255);
  assert.equal((await writeOutput(join(folder, name), "text"))._tag, "Right");
  assert.deepEqual([...Deno.readDirSync(folder)].map((entry) => entry.name), [name]);
});

folderTest("an output that is also an input is refused, by any path", (folder) => {
  Deno.writeTextFileSync(join(folder, "a.ll"), VALID);
  Deno.writeTextFileSync(join(folder, "b.s"), VALID);
  Deno.linkSync(join(folder, "a.ll"), join(folder, "hard"));
  Deno.symlinkSync("a.ll", join(folder, "soft"));
  Deno.symlinkSync(".", join(folder, "here"));
  const check = (line: string) => checkOutputs(readFlags(line.replaceAll("~", folder).split(" ")));
  const clashes = [
    "~/a.ll -o ~/a.ll",
    "~/a.ll -o ~/hard",
    "~/a.ll -o ~/soft",
    "~/soft -o ~/here/a.ll",
    "~/a.ll -explore ~/hard",
    "~/a.ll -dot ~/./a.ll",
    "~/b.ll ~/b.s",
    "~/a.ll -load ~/b.s -o ~/b.s",
    "~/a.ll -dot ~/new -o ~/./new",
  ];
  for (const line of clashes) assert.throws(() => check(line), /is the same file as/, line);
  for (const line of ["~/a.ll -o ~/b.s", "/dev/null -o /dev/null", "~/a.ll -o - -dot -"]) check(line);
});

folderTest(
  "the least permissions are enough to keep a mode, and all of them to see through a redirection",
  async (folder) => {
    const [input, output] = ["in.ll", "in.s"].map((name) => join(folder, name));
    Deno.writeTextFileSync(input, VALID);
    Deno.writeTextFileSync(output, "old", { mode: 0o640 });
    const permissions = [`--allow-read=${folder}`, `--allow-write=${folder}`, "--allow-env=NODE_ENV"];
    const run = (allowed: string[], to: string) =>
      outcomeOf("sh", ["-c", '"$@" < "$0"', input, Deno.execPath(), "run", ...allowed, MOD, "-o", to]);
    assert.deepEqual([(await run(permissions, output)).code, Deno.statSync(output).mode & 0o777], [0, 0o640]);
    assert.deepEqual([(await run(["-A"], input)).code, Deno.readTextFileSync(input)], [2, VALID]);
  },
);
