/**
 * Runs a program in Calc: `deno run -A examples/calc/main.ts FILE [-O3] [-g] [--wasm | --ir | -o FILE [--target TRIPLE]]`.
 *
 * With `-g` a debugger can step through it, and it is not optimized unless that is asked for. With `-o` it becomes an
 * executable.
 *
 * @module
 */

import { parseArgs } from "node:util";
import { compile, ir, jit, jitWasm, unwrap } from "../../mod.ts";
import { parse } from "./parse.ts";
import { translate } from "./translate.ts";

const flag = { type: "boolean" } as const;
const text = { type: "string" } as const;
const { values: flags, positionals: [path] } = parseArgs({
  args: Deno.args,
  options: { g: flag, wasm: flag, ir: flag, O: text, o: text, target: text },
  allowPositionals: true,
});

const { definitions, statements: [stray] } = parse(await Deno.readTextFile(path));
if (stray) throw new SyntaxError(`The statement in line ${stray.line} is outside any function`);

const module = new ir.ModuleBuilder();
translate(module, definitions, { file: flags.g ? await Deno.realPath(path) : undefined });
const optLevel = Number(flags.O ?? (flags.g ? 0 : 2)) as 0 | 1 | 2 | 3;

if (flags.ir) console.log("%s", module.toString());
else if (flags.o) {
  const executable = unwrap(compile(module, { optLevel, triple: flags.target ?? Deno.build.target, fileType: "exe" }));
  await Deno.writeFile(flags.o, executable, { mode: 0o755 });
} else {
  const isWasm = flags.wasm || Deno.build.os !== "linux";
  using program = isWasm ? unwrap(await jitWasm(module, { optLevel })) : unwrap(jit(module, { optLevel }));
  Deno.exitCode = Number(BigInt.asUintN(8, program.functions.main() as bigint));
}
