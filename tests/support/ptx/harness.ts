/**
 * Compiles IR to PTX, for a `Device` to run.
 *
 * ```ts
 * ptxTest("doubles in place", (toPtx) => {
 *   const device = new Device(toPtx(ir)), numbers = Int32Array.of(1, 2);
 *   device.launch("twice", { block: 2 }, device.share(numbers));
 *   assert.deepEqual([...numbers], [2, 4]);
 * });
 * ```
 */

import { compile, type CompileOptions, formatError } from "../../../mod.ts";
import { assert, join } from "../../deps.ts";
import { execute, inFolder, toolTest } from "../toolchain.ts";

export { Device } from "./device.ts";

const triple = "nvptx64-nvidia-cuda";

/** Our PTX, with every check on. */
export function ours(ir: string, options?: CompileOptions) {
  const result = compile(ir, { triple, cpu: "sm_80", features: ["+ptx80"], verify: true, ...options });
  if (result._tag === "Left") assert.fail(formatError(result.left));
  return result.right;
}

export function llc(ir: string, ...flags: string[]) {
  const file = Deno.makeTempFileSync({ prefix: "seldag", suffix: ".ll" });
  Deno.writeTextFileSync(file, ir);
  const args = [`-mtriple=${triple}`, "-mcpu=sm_80", "-mattr=+ptx80", ...flags, file, "-o", "-"];
  const { success, stdout, stderr } = new Deno.Command("llc-22", { args }).outputSync();
  Deno.removeSync(file);
  assert(success, new TextDecoder().decode(stderr));
  return new TextDecoder().decode(stdout);
}

/** Fails unless `ptxas` accepts the module. */
export function assemble(ptx: string, processor = "sm_80") {
  return inFolder(async (folder) => {
    const file = join(folder, "module.ptx");
    await Deno.writeTextFile(file, ptx);
    await execute(["ptxas", "-c", "-O0", `-arch=${processor}`, file, "-o", join(folder, "module.o")]);
  });
}

/** Declares the test for our PTX at -O0 and -O2, and for llc's, which checks the test and the interpreter. */
export function ptxTest(name: string, fn: (toPtx: (ir: string) => string) => void | Promise<void>) {
  for (const level of [0, 2] as const) {
    Deno.test(`${name} (-O${level})`, () => fn((ir) => ours(ir, { optLevel: level })));
  }
  toolTest(`${name} (llc)`, ["llc-22"], () => fn(llc));
}
