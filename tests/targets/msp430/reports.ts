/** Holds what a C program reports in the simulator against what it does on the host. */

import { compile, unwrap } from "../../../mod.ts";
import { assert, join } from "../../deps.ts";
import { execute, inFolder } from "../../support/toolchain.ts";
import { dumpedBytes, simulate } from "./simulator.ts";

export const PROGRAMS = ["arithmetic", "structs", "variadic", "switches"];

async function assemblyOf(source, options, ...flags) {
  const clang = ["clang-22", "--target=msp430", `-O${options.optLevel}`, "-w", "-fwrapv", "-ffreestanding", ...flags];
  return unwrap(
    compile(await execute([...clang, "-S", "-emit-llvm", source, "-o", "-"]), { ...options, verify: true }),
  );
}

/** Optimized by clang, the helpers would become calls to themselves. */
export function runtimeAssembly(source, options = {}) {
  return assemblyOf(source, { ...options, optLevel: 2 }, "-Xclang", "-disable-llvm-passes");
}

async function reportsOfHost(folder, source) {
  const [printer, program] = ["printer.c", "host"].map((name) => join(folder, name));
  await Deno.writeTextFile(printer, 'void report(unsigned long long value) { __builtin_printf("%llu\\n", value); }');
  await execute(["gcc", "-w", "-fwrapv", source, printer, "-o", program]);
  return (await execute([program])).trim().split("\n").map(BigInt);
}

export function checkReports(name, levels, options = {}) {
  return inFolder(async (folder) => {
    const source = join(import.meta.dirname, "programs", `${name}.c`), expected = await reportsOfHost(folder, source);
    const runtime = await runtimeAssembly(join(import.meta.dirname, "runtime.c"), options);
    for (const optLevel of levels) {
      const assemblies = [await assemblyOf(source, { ...options, optLevel }), runtime];
      const bytes = dumpedBytes(
        await simulate(folder, assemblies, `md reports ${8 * expected.length}`, "md reported 2"),
      );
      assert.deepEqual([...new BigUint64Array(bytes.buffer, 0, expected.length)], expected, `${name} at -O${optLevel}`);
      assert.equal(new DataView(bytes.buffer).getUint16(8 * expected.length, true), expected.length);
    }
  });
}
