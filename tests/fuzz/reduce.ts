/**
 * Makes a failing program small: omits as many of its parts as it can, by delta debugging, and then drops the lines that
 * nothing needs. A program stays free of undefined behaviour whatever is omitted.
 */

import type { RandomProgram, ReducibleProgram } from "../../api/testing/programs.ts";

const PURE = /^ {2}(%[\w.]+) = (?!(tail )?call (?!.*@llvm)|invoke|landingpad|atomicrmw|cmpxchg|va_arg)/;
const LOCAL_STORE = /^ {2}store .*, ptr (%p\d+), align/;
const VARIABLE = /^(@f\.g\d+) = /;

function withoutDeadLines({ definition, declarations, buffer }: RandomProgram): RandomProgram {
  let lines = definition.split("\n");
  for (let before = Infinity; lines.length < before;) {
    before = lines.length;
    const slots = new Set(lines.flatMap((line) => /(%\w+) = alloca/.exec(line)?.[1] ?? []));
    const made = (line: string) => {
      const slot = LOCAL_STORE.exec(line)?.[1];
      return slot && slots.has(slot) ? slot : (PURE.exec(line) ?? VARIABLE.exec(line))?.[1];
    };
    const read = new Set(
      lines.flatMap((line) => line.match(/[%@][\w.]+/g)?.filter((name) => name !== made(line)) ?? []),
    );
    lines = lines.filter((line) => made(line) === undefined || read.has(made(line)!));
  }
  const text = lines.join("\n");
  const isCalled = (line: string) => text.includes(/@[\w.]+/.exec(line)![0]) || line.includes("@mix");
  return { definition: text, declarations: declarations.filter(isCalled), buffer };
}

export async function reduce(
  write: (omitted: Set<number>) => ReducibleProgram,
  stillFails: (program: RandomProgram) => Promise<boolean>,
): Promise<RandomProgram> {
  let omitted = new Set<number>();
  let program = write(omitted);
  for (let chunk = Math.ceil(program.parts.length / 4); chunk > 0; chunk >>= 1) {
    for (let at = 0; at < program.parts.length;) {
      const more = omitted.union(new Set(program.parts.slice(at, at + chunk)));
      const smaller = write(more);
      if (await stillFails(smaller)) [omitted, program] = [more, smaller];
      else at += chunk;
    }
  }
  const tidy = withoutDeadLines(program);
  return await stillFails(tidy) ? tidy : program;
}
