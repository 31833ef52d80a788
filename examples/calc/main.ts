/**
 * Runs a program in Calc: `deno run -A examples/calc/main.ts examples/calc/primes.calc [-g] [--wasm | --ir | -o FILE]`.
 *
 * With `-g` it is not optimized, and a debugger can step through it. With `-o` it becomes an executable.
 *
 * @module
 */

import { compile, jit, jitWasm, unwrap } from "../../mod.ts";
import { parse } from "./parse.ts";
import { translate } from "./translate.ts";

const isDebugging = Deno.args.includes("-g");
const [path, mode, output] = Deno.args.filter((argument) => argument !== "-g");
const module = translate(parse(await Deno.readTextFile(path)), isDebugging ? await Deno.realPath(path) : undefined);
const options = { optLevel: isDebugging ? 0 : 2 } as const;

if (mode === "--ir") console.log("%s", module.toString());
else if (mode === "-o") {
  const executable = unwrap(compile(module, { ...options, triple: Deno.build.target, fileType: "exe" }));
  await Deno.writeFile(output, executable, { mode: 0o755 });
} else {
  const isWasm = mode === "--wasm" || Deno.build.os !== "linux";
  using program = isWasm ? unwrap(await jitWasm(module, options)) : unwrap(jit(module, options));
  Deno.exitCode = Number(BigInt.asUintN(8, program.functions.main() as bigint));
}
