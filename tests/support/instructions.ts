/** Holds single instructions of the built-in assembler against llvm-mc, many at a time. */

import { Cursor, Mistake } from "../../core/assembler/cursor.ts";
import { DataLayout } from "../../core/ir/layout.ts";
import { Misfit } from "../../core/machine/variants.ts";
import { stockTarget } from "../../mod.ts";
import { ModuleAssembler } from "../../passes/emit/assembler/module_assembler.ts";
import { ObjectWriter } from "../../passes/emit/object/object_writer.ts";
import { objectTargetOf } from "../../passes/native.ts";
import { join } from "../deps.ts";
import { inFolder } from "./toolchain.ts";

/** By line: its bytes in hexadecimal, if we take it and it needs no layout. `preamble` comes before them all. */
export function ourEncodings(triple, lines, preamble = "") {
  const target = stockTarget(triple);
  const objectTarget = objectTargetOf({
    target,
    module: { flags: new Map(), layout: new DataLayout(target.dataLayout, 0) },
  });
  const writer = new ObjectWriter(objectTarget, 0), assembler = new ModuleAssembler(objectTarget, writer, []);
  assembler.run(`.text\n${preamble}`, () => 0);
  let waits;
  for (const method of ["fixup", "jump", "patch"]) assembler[method] = () => waits = true;
  // Most lines are refused, and a stack for each would take most of the time.
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 0;
  try {
    return lines.map((line) => {
      const start = writer.buffer.bytes.length, cursor = new Cursor(line);
      waits = false;
      try {
        assembler.execute(cursor);
      } catch (error) {
        if (error instanceof Mistake || error instanceof Misfit) return undefined;
        throw new Error(`${line}: ${error}`);
      }
      return waits || !cursor.isAtEnd ? undefined : writer.buffer.filled().view().subarray(start).toHex();
    });
  } finally {
    Error.stackTraceLimit = limit;
  }
}

/** By line: its bytes in hexadecimal, or the reason why llvm-mc has none. */
export function theirEncodings(flags, lines) {
  return inFolder(async (folder) => {
    const source = join(folder, "in.s");
    await Deno.writeTextFile(source, lines.map((line, i) => `L${i}: ${line}\n`).join(""));
    const output = await new Deno.Command("llvm-mc-22", { args: [...flags, "-show-encoding", source] }).output();
    const [stdout, stderr] = [output.stdout, output.stderr].map((bytes) => new TextDecoder().decode(bytes));
    const reasons = new Map(
      [...stderr.matchAll(/:(\d+):\d+: error: (.*)/g)].map(([, line, reason]) => [line - 1, reason]),
    );
    return stdout.split(/^L\d+:$/m).slice(1).map((part, i) =>
      reasons.get(i) ?? [...part.matchAll(/encoding: \[(.*)\]/g)].map(([, list]) => list.replace(/0x|,/g, "")).join("")
    );
  });
}

/** Of the lines that we take: those that llvm-mc refuses or encodes otherwise, and the mnemonics of the rest. */
export async function compareEncodings(triple, flags, lines, preamble = "") {
  const ours = ourEncodings(triple, lines, preamble);
  const taken = lines.flatMap((line, i) => ours[i] === undefined ? [] : [{ line, bytes: ours[i] }]);
  const theirs = await theirEncodings([`-triple=${triple}`, ...flags], taken.map(({ line }) => line));
  return {
    count: taken.length,
    differences: taken.flatMap(({ line, bytes }, i) =>
      bytes === theirs[i] ? [] : [`${line}: ${bytes}, not ${theirs[i]}`]
    ),
    agreed: new Set(taken.filter(({ bytes }, i) => bytes === theirs[i]).map(({ line }) => line.split(" ")[0])),
  };
}

/** Every line that takes one choice from each `(a|b)`. Parentheses without a bar stay as they are. */
export function expand(pattern) {
  const choice = /\(([^()]*\|[^()]*)\)/.exec(pattern);
  if (!choice) return [pattern];
  return choice[1].split("|").flatMap((each) => expand(pattern.replace(choice[0], () => each)));
}

/** The patterns in a text, which has semicolons or line breaks between them, expanded. */
export function expandAll(text) {
  return text.trim().split(/\s*[;\n]\s*/).flatMap(expand);
}
