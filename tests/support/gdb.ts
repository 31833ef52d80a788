/** Runs gdb on a program for any Linux machine: natively, or through qemu's stub on a socket beside the program. */

import { assert } from "../deps.ts";
import { execute, machineFor, type NativeMachine } from "./toolchain.ts";

export const GDB = "gdb-multiarch";

/** What gdb prints for the commands. The program is stopped before its first instruction. */
export async function debugSession({ name, toolchain }: NativeMachine, program: string, commands: string[]) {
  const [qemu, ...flags] = machineFor(name).runner;
  const socket = `${program}.${crypto.randomUUID().slice(0, 8)}`;
  const stub = qemu &&
    new Deno.Command(qemu, { args: [...flags, "-g", socket, program], stdout: "null", stderr: "null" }).spawn();
  const start = stub
    ? [`set sysroot /usr/${toolchain}`, `shell until [ -S ${socket} ]; do sleep 0.01; done`, `target remote ${socket}`]
    : ["starti"];
  const script = ["set width 0", "set breakpoint pending on", ...start, ...commands, "kill"].flatMap((
    line,
  ) => ["-ex", line]);
  try {
    return await execute(["sh", "-c", 'exec "$@" 2>&1', "sh", GDB, "-nx", "-batch", ...script, program]);
  } catch (error) {
    try {
      if (stub) stub.kill();
    } catch {
      // qemu has ended already, and gdb's error is the one to report.
    }
    throw error;
  } finally {
    if (stub) await stub.status;
  }
}

const SETTINGS = ["breakpoint pending on", "auto-load off", "debuginfod enabled off", "print thread-events off"];

/** For a native command line, which is not started yet. Each step is a command, and perhaps a pattern for its answer. */
export async function expectFromGdb(program: string[], steps: [string, RegExp?][]) {
  // Errors go to another stream, which would not keep its place among the answers.
  const commands = [...steps.flatMap(([command]) => ["echo @@@\\n", command]), "echo @@@\\n"];
  const flags = [...SETTINGS.flatMap((each) => ["-iex", `set ${each}`]), ...commands.flatMap((each) => ["-ex", each])];
  const output = await execute([
    "sh",
    "-c",
    'exec "$@" 2>&1',
    "sh",
    "gdb",
    "-nx",
    "-batch",
    ...flags,
    "--args",
    ...program,
  ], {
    env: { LC_ALL: "C.UTF-8" },
  });
  const answers = output.split("@@@\n").slice(1);
  steps.forEach(([command, pattern = /^/], i) => assert(pattern.test(answers[i]), `${command}: ${pattern}\n${output}`));
}
