/**
 * The built-in assembler's driver. It reads a module's own assembly and then each function's, in order, in three steps:
 *
 * 1. Each tape is played into a writer, as far as the end of its code. Its text goes through the assembler.
 * 2. All the buffers are laid out, and the assembler's fixups are resolved.
 * 3. The rest of each tape is played, which writes the tables that need the code's final size.
 *
 * @module
 */

import type { ObjectTarget } from "../../../core/object/file.ts";
import type { Position } from "../../../core/support/refusal.ts";
import type { Chunk } from "../object/chunk.ts";
import { ObjectWriter } from "../object/object_writer.ts";
import type { Call, Tape } from "../object/tape.ts";
import { ModuleAssembler } from "./module_assembler.ts";
import { blaming, refuseAt } from "./origin.ts";
import { writeSymbols } from "./symbol_directives.ts";

/** A module's chunks, of which some are still tapes. */
export interface Unassembled {
  readonly target: ObjectTarget;
  readonly isPositionIndependent: boolean;
  readonly header: Tape;
  readonly functions: readonly Chunk[];
  readonly trailer: Chunk;
  /** The position of a line of the header's text. */
  readonly positionOf: (line: number) => Position;
  /** What the function at this index of `functions` was written with. */
  readonly describe: (
    index: number,
  ) => { readonly id: number; readonly start: Position; readonly target: ObjectTarget };
}

/** Passes on one of the compiler's own calls, and notes what assembly may need to know of it. */
function play(call: Call, writer: ObjectWriter, assembler: ModuleAssembler): void {
  const { symbols, frames } = assembler;
  const [method, ...given] = call;
  if (call[0] === "label" || call[0] === "define") {
    const [, label] = call;
    blaming(assembler.origin, () => assembler.place(label, writer));
    symbols.entry(label).tag = assembler.target.encoding.instructionSet?.tag;
  } else if (call[0] === "scope" && (call[2] === "global" || call[2] === "weak")) {
    const entry = symbols.entry(call[1]);
    if (entry.binding !== "weak") entry.binding = call[2];
  } else if (call[0] === "type") symbols.entry(call[1]).type ??= call[2];
  else if (call[0] === "openFrame") frames.enterFunction(writer);
  else if (call[0] === "unwind") {
    const [, ops] = call;
    blaming(assembler.origin, () => ops.forEach((op) => frames.follow(op)));
  }
  Reflect.apply(writer[method], writer, given);
}

/** Cuts a function's tape before each funclet, which starts by going back to the function's section. */
function routinesOf(tape: Tape): Tape[] {
  const starts: number[] = [];
  let lastSection = 0;
  tape.forEach(([method], at) => {
    if (method === "section") lastSection = at;
    else if (method === "openFrame") starts.push(starts.length === 0 ? 0 : lastSection);
  });
  return starts.map((from, i) => tape.slice(from, starts[i + 1]));
}

/** Plays a routine's tape up to the end of its code, and gives the rest. */
function playCode(tape: Tape, start: Position, writer: ObjectWriter, assembler: ModuleAssembler): Tape {
  const end = tape.findIndex(([method]) => method === "closeFrame");
  let isInText = false;
  for (const call of tape.slice(0, end + 1)) {
    if (call[0] === "text") {
      const position = start + call[2]!;
      if (!isInText) assembler.sections.enterFunction(writer);
      assembler.run(call[1], () => position);
    } else if (isInText && assembler.writer !== writer) {
      refuseAt(assembler.origin, "the function's own code would follow it in another section");
    } else if (call[0] !== "closeFrame") play(call, writer, assembler);
    isInText = call[0] === "text";
  }
  assembler.writeAllLiterals();
  assembler.frames.enterFunction(undefined);
  assembler.layout.buffers.add(writer.buffer);
  return tape.slice(end);
}

/** Gives the header's chunk, and all those that follow the trailer. */
export function assemble(module: Unassembled): { readonly header: Chunk; readonly functions: readonly Chunk[] } {
  const { target, functions, trailer } = module;
  const header = new ObjectWriter(target, "header");
  const assembler = new ModuleAssembler(target, header, [...functions, trailer], module.isPositionIndependent);
  for (const { tape = [] } of functions) {
    for (const call of tape) if (call[0] === "section") assembler.sections.know(call[1]);
  }
  for (const call of module.header) if (call[0] === "sourceFile") assembler.lines.compilerFiles.push(call[1]);

  for (const call of module.header) {
    if (call[0] === "text") assembler.run(call[1], module.positionOf);
    else play(call, header, assembler);
  }
  assembler.writeAllLiterals();
  assembler.frames.enterFunction(undefined);
  const unfinished = functions.map(({ tape }, index) => {
    if (!tape) return undefined;
    const { id, start, target } = module.describe(index);
    const writer = new ObjectWriter(target, id);
    assembler.target = target;
    const rest = routinesOf(tape).flatMap((routine, _, routines) => {
      const unplayed = playCode(routine, start, writer, assembler);
      if (routines.length > 1) writer.suspendFrame();
      return unplayed;
    });
    return { writer, rest };
  });

  assembler.layout.finish();
  writeSymbols(assembler);
  assembler.lines.write();

  const finished = unfinished.map((each, index) => {
    if (!each) return functions[index];
    for (const call of each.rest) play(call, each.writer, assembler);
    return each.writer.finish();
  });
  const subsections = [...assembler.sections.subsections].sort(([a], [b]) => a - b).map(([, writer]) => writer);
  const last = [...subsections, assembler.summary].map((writer) => writer.finish());
  return { header: header.finish(), functions: [...finished, ...last] };
}
