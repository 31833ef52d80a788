import { assert, join } from "../deps.ts";

const VALID = "@x = global i8 1, align 1\n";

/** Runs the command in a fresh folder that holds `files`, and gives back what the folder then holds. */
async function run(line: string, files: Record<string, string | Uint8Array> = {}, input = "") {
  const cwd = Deno.makeTempDirSync();
  try {
    for (const [name, content] of Object.entries(files)) {
      Deno.writeFileSync(join(cwd, name), typeof content === "string" ? new TextEncoder().encode(content) : content);
    }
    const args = ["run", "-A", import.meta.resolve("./reprinter.ts"), ...line.split(" ")];
    const child = new Deno.Command(Deno.execPath(), { args, cwd, stdin: "piped", stdout: "piped", stderr: "piped" })
      .spawn();
    await new Blob([input]).stream().pipeTo(child.stdin);
    const { code, stdout, stderr } = await child.output(), decoder = new TextDecoder();
    const left = [...Deno.readDirSync(cwd)].map(({ name }) => [name, Deno.readTextFileSync(join(cwd, name))]);
    return { code, out: decoder.decode(stdout), error: decoder.decode(stderr), files: Object.fromEntries(left) };
  } finally {
    Deno.removeSync(cwd, { recursive: true });
  }
}

Deno.test("output goes to a file, to standard output or to a device", async () => {
  const { code, files } = await run("in.ll", { "in.ll": VALID, "in.s": "old" });
  assert.deepEqual([code, Object.keys(files).sort()], [0, ["in.ll", "in.s"]]);
  assert.ok(files["in.s"].endsWith(VALID));
  assert.equal((await run("-", {}, VALID)).out, files["in.s"]);
  assert.deepEqual(await run("-o /dev/null", {}, VALID), { code: 0, out: "", error: "", files: {} });
});

Deno.test("bad input exits with 1, shows the line and writes nothing", async () => {
  const { code, error, files } = await run("in.ll", { "in.ll": "\n@x = global i8 %s\n" });
  assert.deepEqual([code, Object.keys(files)], [1, ["in.ll"]]);
  assert.match(error, /^in.ll:2:16: error: .*\n@x = global i8 %s\n {15}\^\n$/);
});

Deno.test("several files each get an output, and a bad one does not stop the rest", async () => {
  const inputs = { "a.ll": VALID, "b.ll": "@x", "c.ll": VALID.replace("@x", "@y") };
  const { code, error, files } = await run("a.ll b.ll gone.ll c.ll", inputs);
  assert.deepEqual([code, Object.keys(files).sort()], [1, ["a.ll", "a.s", "b.ll", "c.ll", "c.s"]]);
  assert.ok(files["a.s"].endsWith(inputs["a.ll"]) && files["c.s"].endsWith(inputs["c.ll"]));
  assert.match(error, /^b.ll:1:1: error: .*\ngone.ll: error: /s);
});

Deno.test("bytes that are not UTF-8 are refused by cause", async () => {
  const errorFor = async (...bytes: number[]) => (await run("in.ll", { "in.ll": new Uint8Array(bytes) })).error;
  assert.match(await errorFor(10, 59, 0xe9), /^in.ll:2:2: error: .*not UTF-8/);
  assert.match(await errorFor(0x42, 0x43, 0xc0, 0xde), /bitcode/);
  assert.match(await errorFor(0xff, 0xfe, 59, 0, 32, 0), /UTF-16/);
});

Deno.test("a file that cannot be opened is named", async () => {
  const missing = await run("gone.ll"), unwritable = await run("-o gone/out.s", {}, VALID);
  assert.deepEqual([missing.code, unwritable.code], [1, 1]);
  assert.match(missing.error, /^gone.ll: error: Cannot read the input: .*\n$/);
  assert.match(unwritable.error, /^gone\/out.s: error: Cannot write the output: .*\n$/);
});

Deno.test("a wrong call exits with 2, and asking for help with 0", async () => {
  assert.equal((await run("-filetype=dll")).code, 2);
  assert.equal((await run("-print-after=third")).code, 2);
  const help = await run("--help");
  assert.deepEqual([help.code, help.out.includes("-relocation-model=")], [0, true]);
  assert.match((await run("-version")).out, /^seldag \d+\.\d+\.\d+\n {2}LLVM version 22\.\d+\.\d+ .*\n$/);
});

Deno.test("phases are shown and timed on standard error", async () => {
  const { error } = await run("-print-after=second -time-passes");
  assert.match(error, /^; "f" after second\ndump\n.*50.0% {2}first\n.*second\n.*2.0 ms.*total\n$/);
});

Deno.test("an internal error shows its stack only when asked", async () => {
  const { code, error } = await run("-mcpu=faulty");
  assert.equal(code, 70);
  assert.match(error, /^seldag: internal error: TypeError: Broken\n.*\n$/);
  assert.match((await run("-mcpu=faulty -verify-machineinstrs")).error, /at .*reprinter.ts/);
});
