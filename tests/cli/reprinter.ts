/** The command line around a compiler that only reprints its input, and has a fault for `-mcpu=faulty`. */

import { runCommand } from "../../cli/command.ts";
import { localCompiler } from "../../cli/local.ts";
import { locateIn } from "../../core/ir/source.ts";
import { E, pipe } from "../../core/support/deps.ts";
import { locate } from "../../core/support/diagnostic.ts";
import { attempt } from "../../core/support/refusal.ts";
import { reprint } from "../core/ir/samples.ts";

function compile(_pool, input, { cpu, observe, fileName }) {
  const source = input.listing().text;
  const read = attempt(() => input.read({ layoutFor: () => "" }));
  if (E.isLeft(read)) return Promise.resolve(E.left(locateIn(input, read.left, fileName)));
  if (cpu === "faulty") throw new TypeError("Broken");
  for (const phase of ["first", "second"]) observe?.({ phase, functionName: "f", milliseconds: 1, dump: () => "dump" });
  return Promise.resolve(
    pipe(attempt(() => reprint(source)), E.mapLeft((refusal) => locate(refusal, source, fileName!))),
  );
}

Deno.exitCode = await runCommand(Deno.args, (invocation) => localCompiler(invocation, compile));
