import { readFrame, writeFrame } from "../../../cli/server/protocol.ts";
import { assert, join } from "../../deps.ts";
import { manyFunctions, serverTest } from "../../support/server.ts";

const input = manyFunctions(3);

serverTest("a folder that others could reach is not used", async ({ folder, run }) => {
  const make = (name, mode) => (Deno.mkdirSync(join(folder, name)), Deno.chmodSync(join(folder, name), mode));
  make("readable", 0o755), make("closed", 0o700), make("open", 0o777), make("open/closed", 0o700);
  Deno.symlinkSync("closed", join(folder, "link"));
  const reasons = { "readable": /mode 700/, "link": /mode 700/, "link/": /mode 700/, "open/closed": /could replace/ };
  if (Deno.uid() === 0) {
    make("theirs", 0o700);
    Deno.chownSync(join(folder, "theirs"), 1, 1);
    reasons["theirs"] = /of yours/;
  }
  const ordinary = await run("-", { input });
  for (const [name, reason] of Object.entries(reasons)) {
    const env = { SELDAG_SERVER_DIR: `${folder}/${name}` };
    assert.deepEqual(await run("--server", { input, env }), ordinary);
    assert.deepEqual([...Deno.readDirSync(env.SELDAG_SERVER_DIR)], [], name);
    assert.match((await run("--server=status", { env })).error, reason);
  }
});

serverTest("the folder is the user's own by default", async ({ folder, run }) => {
  const env = { SELDAG_SERVER_DIR: "", TMPDIR: folder };
  await run("--server=status", { env: { ...env, XDG_RUNTIME_DIR: folder } });
  await run("--server=status", { env: { ...env, XDG_RUNTIME_DIR: "" } });
  for (const name of ["seldag", `seldag-${Deno.uid()}`]) {
    assert.equal(Deno.statSync(join(folder, name)).mode & 0o777, 0o700);
  }
});

// A path too long for a socket takes the way that Windows does.
serverTest("over a port, each end must know a secret", async ({ folder, run, status }) => {
  const env = { SELDAG_SERVER_DIR: join(folder, "long".repeat(30)) }, ordinary = await run("-", { input });
  assert.deepEqual(await run("--server", { input, env }), ordinary);
  const { address, modules } = await status({ env }), port = JSON.parse(Deno.readTextFileSync(address));
  assert.deepEqual([modules, Deno.statSync(address).mode & 0o777], [1, 0o600]);

  for (const first of [{ kind: "stop" }, port.serverSecret]) {
    using stranger = await Deno.connect({ hostname: "127.0.0.1", port: port.port });
    await writeFrame(stranger, first);
    await assert.rejects(readFrame(stranger));
  }
  assert.equal((await status({ env })).modules, 1);

  // Another program has the port of a server that was killed.
  using squatter = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  Deno.writeTextFileSync(address, JSON.stringify({ ...port, port: squatter.addr.port }));
  const outcome = run("--server", { input, env });
  using call = await squatter.accept();
  await writeFrame(call, (await readFrame(call)).header);
  await assert.rejects(readFrame(call));
  assert.deepEqual(await outcome, ordinary);
  assert.equal(await status({ env }), undefined);
});
