import { machineFor, type NativeMachine, toolTest } from "../../support/toolchain.ts";

const { machine, programs } = machineFor("x86_64");

/** Declares the test once for each processor. The machine that runs it needs AVX2. */
export function processorTest(
  name: string,
  cpus: string[],
  fn: (machine: NativeMachine, cpu: string) => Promise<void>,
) {
  for (const cpu of cpus) toolTest(`${name} (${cpu})`, programs, () => fn(machine, cpu));
}
