import { readFlags } from "../../cli/flags.ts";
import { link, unwrap } from "../../mod.ts";
import { assert, join } from "../deps.ts";
import { manyFunctions, serverTest } from "../support/server.ts";

const MAIN = "declare i32 @answer()\ndefine i32 @main() { %n = call i32 @answer()  ret i32 %n }";
const ANSWER = `define i32 @answer() { ret i32 42 }\n${manyFunctions(300)}`;
const TRIPLE = "aarch64-linux-gnu";

Deno.test("-l takes a library in each of the usual ways, and only for a link", () => {
  const { options } = readFlags([
    "-filetype=exe",
    "-lm",
    "-l",
    "z",
    "-l=libx.so.1",
    "-l:y.so",
    "-rpath",
    "$ORIGIN",
    "a.ll",
  ]);
  assert.deepEqual([options.libraries, options.runPaths], [["m", "z", "libx.so.1", ":y.so"], ["$ORIGIN"]]);
  assert.throws(() => readFlags(["-lm", "a.ll"]), /-l means nothing without -filetype=exe/);
});

serverTest("the command links several files into one that may be run, also in the server", async (shell) => {
  const path = (name: string) => join(shell.folder, name);
  Deno.writeTextFileSync(path("a.ll"), MAIN);
  Deno.writeTextFileSync(path("b.ll"), ANSWER);
  Deno.writeTextFileSync(path("a"), "not executable yet", { mode: 0o640 });
  const flags = `-mtriple=${TRIPLE} -O0 -j2`;
  for (const [more, fileType, output] of [["", "exe", "a"], ["--server ", "shared", "a.so"]] as const) {
    assert.deepEqual(await shell.run(`${more}${flags} -filetype=${fileType} a.ll b.ll`), {
      code: 0,
      out: "",
      error: "",
    });
    assert.deepEqual(
      Deno.readFileSync(path(output)),
      unwrap(link([MAIN, ANSWER], { triple: TRIPLE, optLevel: 0, fileType })),
    );
  }
  assert.equal(Deno.statSync(path("a")).mode & 0o777, 0o750);
  const { code, error } = await shell.run(`--server ${flags} -filetype=exe a.ll -o lost`);
  assert.equal(code, 1);
  assert.match(error, /^a.ll:1:\d+: error: .*"answer" is not defined/);
  assert.equal((await shell.status()).modules, 2);
  assert.equal((await shell.run("-filetype=exe a.ll b.ll -o b.ll")).code, 2);
});
