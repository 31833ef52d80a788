/**
 * Runs a program in Calc: `deno run -A examples/calc/main.ts examples/calc/primes.calc [--wasm | --ir]`.
 *
 * @module
 */

import { jit, jitWasm, unwrap } from "../../mod.ts";
import { parse } from "./parse.ts";
import { translate } from "./translate.ts";

const [path, mode] = Deno.args;
const module = translate(parse(await Deno.readTextFile(path)));
if (mode === "--ir") console.log("%s", module.toString());
else {
  using program = mode === "--wasm" || Deno.build.os !== "linux" ? unwrap(await jitWasm(module)) : unwrap(jit(module));
  Deno.exitCode = Number(BigInt.asUintN(8, program.functions.main() as bigint));
}
