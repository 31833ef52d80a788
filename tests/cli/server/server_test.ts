import { assert, join } from "../../deps.ts";
import { isAlive, MAIN, manyFunctions, serverTest, until } from "../../support/server.ts";
import { execute } from "../../support/toolchain.ts";

const ROOT = join(import.meta.dirname, "../../..");
const input = manyFunctions(3);

serverTest("output, messages and status are the ordinary command's", async ({ folder, run, status }) => {
  const large = manyFunctions(400);
  const served = [
    ["-O2", `\ufeff@"é😀" = global i8 1\n${large}`],
    ["-O0 -filetype=obj -march=aarch64", large],
    ["-mcpu=native -mattr=+nonsense", input],
    ["-mcpu=nonsense", large.replace("%y, 203", "%gone, 203").replace("%y, 303", "%lost, 303")],
    ["-mtriple=wasm32 -filetype=wasm", `${input} define void @g() { call void @f1(i64 0) ret void }`],
    ["-stop-after=select", input],
    ["-o gone/out.s", input],
    ["-", new Uint8Array([0x42, 0x43, 0xc0, 0xde])],
  ];
  const notServed = [["-stats", input], ["gone.ll", ""], ["-O7", ""]];
  const codes = [];
  for (const [line, input] of [...served, ...notServed]) {
    const ordinary = await run(line, { input });
    assert.deepEqual(await run(`--server ${line}`, { input }), ordinary, line);
    codes.push(ordinary.code);
  }
  assert.deepEqual(codes, [0, 0, 0, 1, 0, 0, 1, 1, 0, 1, 2]);
  const { modules, workers, hits } = await status();
  assert.deepEqual([modules, hits], [served.length, 0]);
  assert.equal(workers > 1, navigator.hardwareConcurrency > 1);

  for (const [name, text] of [["a.ll", input], ["b.ll", "@x"], ["c.ll", input]]) {
    Deno.writeTextFileSync(join(folder, name), text);
  }
  const { code, error } = await run("--server a.ll b.ll c.ll");
  assert.deepEqual([code, error.slice(0, 9), (await status()).modules], [1, "b.ll:1:1:", served.length + 3]);
  assert.equal(Deno.readTextFileSync(join(folder, "c.s")), (await run("c.ll -o -")).out);
});

serverTest("it runs only when asked for, caches only when asked to, and stops", async ({ home, run, status }) => {
  const env = { SELDAG_SERVER: "1" }, ordinary = await run("-", { input });
  await run("--server=off", { input, env });
  assert.throws(() => Deno.statSync(home), Deno.errors.NotFound);
  assert.equal((await run("--server=stop")).out, "No server is running\n");

  const hits = [];
  for (const line of ["-", "-", "--server=cache", "--server=cache", "-"]) {
    assert.deepEqual(await run(line, { input, env }), ordinary);
    hits.push((await status()).hits);
  }
  assert.deepEqual(hits, [0, 0, 0, 3, 3]);

  const { pid } = await status();
  assert.equal((await run("--server=stop")).out, "The server has stopped\n");
  assert.equal(await status(), undefined);
  await until(() => !isAlive(pid));
});

serverTest("it exits when idle", async ({ home, run }) => {
  await run("--server", { input, env: { SELDAG_SERVER_IDLE: "1" } });
  const names = () => Array.from(Deno.readDirSync(home), ({ name }) => name).join();
  await until(() => names() === "lock");
});

serverTest("clients that start at once get one server", async ({ home, run, status }) => {
  const outcomes = await Promise.all([1, 2, 3, 4].map(() => run("--server", { input })));
  assert.deepEqual(outcomes, Array(4).fill(await run("-", { input })));
  assert.equal((await status()).modules, 4);
  using turn = Deno.openSync(`${home}/lock`, { write: true });
  assert(turn.tryLockSync(true), "The servers that lost are still waiting for their turn");
});

serverTest("it has rights only to its code and its folder", async ({ home, run, status }) => {
  await run("--server", { input });
  const { pid, address } = await status();
  const rights = (await execute(["ps", "-ww", "-o", "args=", "-p", String(pid)])).match(/ (-A|--allow)\S*/g).join("");
  assert.equal(
    rights,
    ` --allow-read=.,${ROOT}/ --allow-write=. --allow-net=unix:${address}` +
      " --allow-env=NODE_ENV,SELDAG_SERVER_IDLE",
  );
  assert.deepEqual([Deno.statSync(address).isSocket, Deno.statSync(home).mode & 0o777], [true, 0o700]);
});

serverTest("a server that is killed at work costs only time, and is replaced", async ({ run, start, status }) => {
  const [line, input] = ["-mcpu=nonsense", manyFunctions(2000)];
  await run("--server");
  const { pid } = await status(), { outcome } = start(`--server ${line}`, { input });
  await until(async () => (await status()).busy > 0);
  Deno.kill(pid, "SIGKILL");
  assert.deepEqual(await outcome, await run(line, { input }));
  await run("--server");
  assert.notEqual((await status()).pid, pid);
});

serverTest("a server that hangs costs only time, and only once", async ({ run, status }) => {
  const ordinary = await run("--server", { input }), { pid } = await status();
  Deno.kill(pid, "SIGSTOP");
  try {
    assert.deepEqual(await run("--server", { input }), ordinary);
    assert.equal(await status(), undefined);
    await run("--server", { input });
  } finally {
    Deno.kill(pid, "SIGCONT");
  }
  await until(() => !isAlive(pid));
  assert.equal((await status()).modules, 1);
});

serverTest("Ctrl-C cancels the work, and the workers stay", async ({ run, start, status }) => {
  await run("--server");
  const { child, outcome } = start("--server", { input: manyFunctions(30_000) });
  await until(async () => (await status()).busy > 0);
  child.kill("SIGINT");
  assert.equal((await outcome).out, "");
  await until(async () => (await status()).busy === 0);
  const { modules, workers } = await status();
  assert.deepEqual([modules, workers > 0], [1, true]);
});

serverTest(
  "neither another checkout's server is used, nor one from before an edit",
  async ({ folder, run, status }) => {
    const copy = join(folder, "a, copy"), main = join(copy, "cli/main.ts");
    Deno.mkdirSync(copy);
    await execute(["cp", "-R", "api", "cli", "core", "passes", "targets", copy], { cwd: ROOT });
    await run("--server", { input });
    assert.equal(await status({ main }), undefined);
    await run("--server", { input, main });
    const before = await status({ main });

    const edited = join(copy, "api/processor.ts"), { atime, mtime } = Deno.statSync(edited);
    Deno.writeTextFileSync(edited, Deno.readTextFileSync(edited).replaceAll("Ignoring", "Skipping"));
    Deno.utimeSync(edited, atime, mtime);
    assert.match((await run("--server -mcpu=nonsense", { input, main })).error, /Skipping/);
    assert.deepEqual([(await status({ main })).modules, (await status()).modules], [1, 1]);
    await until(() => !isAlive(before.pid));
  },
);

serverTest("it works from a URL, and is replaced after a reload", async ({ folder, run, status }) => {
  let word = "Ignoring";
  await using site = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async ({ url }) => {
    const text = await Deno.readTextFile(join(ROOT, new URL(url).pathname));
    return new Response(text.replaceAll("Ignoring", word), { headers: { "content-type": "application/typescript" } });
  });
  const root = `http://127.0.0.1:${site.addr.port}`;
  const place = { input, main: `${root}/cli/main.ts`, env: { DENO_DIR: join(folder, "cache") } };
  const download = (...args) => execute([Deno.execPath(), "cache", "--allow-import", ...args], place);
  await download(place.main);
  for (word of ["Ignoring", "Skipping"]) {
    await download(`--reload=${root}/api/processor.ts`, `${root}/api/processor.ts`);
    assert.match((await run("--server -mcpu=nonsense", place)).error, new RegExp(word));
    assert.equal((await status(place)).modules, 1);
  }
});

serverTest("without the permissions for a server, the command compiles alone", async ({ home, run }) => {
  const flags = ["--allow-env", `--allow-read=${ROOT}`];
  assert.deepEqual(await run("--server", { input, flags }), await run("-", { input }));
  assert.throws(() => Deno.statSync(home), Deno.errors.NotFound);
  assert.match((await run("--server=status", { flags })).error, /needs --allow-read --allow-write --allow-run/);
});

serverTest("mod.ts is a client too", async ({ run, status }) => {
  await run("--server", { input, main: new URL("../mod.ts", MAIN).href });
  assert.equal((await status()).modules, 1);
});
