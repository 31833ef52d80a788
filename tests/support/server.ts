/** Runs the command beside a server of its own. */

import { assert, join } from "../deps.ts";
import { inFolder } from "./toolchain.ts";

export const MAIN = import.meta.resolve("../../cli/main.ts");

/** A module that differs with `seed`. */
export function manyFunctions(count: number, seed = 0) {
  return Array.from({ length: count }, (_, i) =>
    `define i32 @f${i}(i32 %x, ptr %p) {
      store volatile double ${i}.${seed}, ptr %p
      %y = call i32 @f${(i + 1) % count}(i32 %x, ptr %p)
      %z = udiv i32 %y, ${i + seed + 3}
      ret i32 %z\n}\n`).join("");
}

/** Waits until `probe` gives something true, and gives that. */
export async function until(probe) {
  for (let tries = 0; tries < 3000; tries++) {
    const found = await probe();
    if (found) return found;
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  assert.fail(`Waited in vain for ${probe}`);
}

/** A process that has ended but was not waited for counts as gone. */
export function isAlive(pid: number) {
  const { stdout } = new Deno.Command("ps", { args: ["-o", "stat=", "-p", String(pid)] }).outputSync();
  return /^\s*[^Z\s]/.test(new TextDecoder().decode(stdout));
}

/** `folder` is the command's working folder, and holds the server's private one. */
function shellIn(folder: string) {
  const home = join(folder, "private"), pids = new Set<number>();

  function start(line: string, { input = "", env = {}, main = MAIN, flags = ["-A"] } = {}) {
    const child = new Deno.Command(Deno.execPath(), {
      args: ["run", "--unstable-lazy-dynamic-imports", ...flags, main, ...line.split(" ")],
      cwd: folder,
      env: { SELDAG_SERVER: "", SELDAG_SERVER_DIR: home, SELDAG_SERVER_IDLE: "60", ...env },
      stdin: "piped",
      stdout: "piped",
      stderr: "piped",
    }).spawn();
    const fed = new Blob([input]).stream().pipeTo(child.stdin);
    const outcome = Promise.all([child.output(), fed]).then(([{ code, stdout, stderr }]) => ({
      code,
      out: new TextDecoder("latin1").decode(stdout),
      error: new TextDecoder().decode(stderr),
    }));
    return { child, outcome };
  }

  const run = (line: string, options = {}) => start(line, options).outcome;

  /** Undefined if no server runs. */
  async function status(options = {}) {
    const { code, out, error } = await run("--server=status", options);
    assert.deepEqual([code, error], [0, ""]);
    if (out === "No server is running\n") return undefined;
    const [pid, , , workers, busy, modules, waiting, hits] = out.split(/process/).at(-1).match(/\d+/g).map(Number);
    pids.add(pid);
    return { address: /address +(.*)/.exec(out)[1], pid, workers, busy, modules, waiting, hits };
  }

  return { folder, home, pids, start, run, status };
}

/** A server ends when its folder is gone, so none outlives the test. */
export function serverTest(name: string, work: (shell: ReturnType<typeof shellIn>) => Promise<void>) {
  Deno.test(name, { ignore: Deno.build.os === "windows" }, async () => {
    let shell;
    await inFolder((folder) => work(shell = shellIn(Deno.realPathSync(folder))));
    await until(() => ![...shell.pids].some(isAlive));
  });
}
