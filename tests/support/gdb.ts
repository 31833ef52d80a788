/** Runs gdb on a program for any Linux machine: natively, or through qemu's stub on a socket beside the program. */

import { execute, machineFor, type NativeMachine } from "./toolchain.ts";

export const GDB = "gdb-multiarch";

/** What gdb prints for the commands. The program is stopped before its first instruction. */
export async function debugSession({ name, triple }: NativeMachine, program: string, commands: string[]) {
  const [qemu, ...flags] = machineFor(name).runner;
  const socket = `${program}.${crypto.randomUUID().slice(0, 8)}`;
  const stub = qemu &&
    new Deno.Command(qemu, { args: [...flags, "-g", socket, program], stdout: "null", stderr: "null" }).spawn();
  const start = stub
    ? [`set sysroot /usr/${triple}`, `shell until [ -S ${socket} ]; do sleep 0.01; done`, `target remote ${socket}`]
    : ["starti"];
  const script = ["set width 0", "set breakpoint pending on", ...start, ...commands, "kill"].flatMap((
    line,
  ) => ["-ex", line]);
  try {
    return await execute(["sh", "-c", 'exec "$@" 2>&1', "sh", GDB, "-nx", "-batch", ...script, program]);
  } catch (error) {
    if (stub) stub.kill();
    throw error;
  } finally {
    if (stub) await stub.status;
  }
}
