/**
 * Random programs without undefined behaviour. Each is a function `void @f(ptr)`, which reads its inputs from a buffer,
 * computes through branches, loops, switches and calls to `@mix`, and writes its results back.
 *
 * @module
 */

import { fc } from "./deps.ts";
import { Dice } from "./dice.ts";
import { BUFFER_BYTES, INPUT_BYTES, ProgramDraft } from "./programs/draft.ts";
import type { ProgramFeatures } from "./programs/features.ts";
import { body } from "./programs/statements.ts";
import { ProgramWriter } from "./programs/writer.ts";

export { BUFFER_BYTES, type ProgramFeatures };

/** A function, and the bytes that it works on. */
export interface RandomProgram {
  /** The function's definition, named `@f`. Any other definitions follow it, and their names start with `@f.`. */
  readonly definition: string;
  /** A line for each function that it calls. */
  readonly declarations: readonly string[];
  /** What its one parameter points to. */
  readonly buffer: readonly number[];
}

/** A program, and the numbers of the parts that could be omitted from it, each before those within it. */
export interface ReducibleProgram extends RandomProgram {
  readonly parts: readonly number[];
}

/** Zeros and ones are common, so that comparisons go both ways. */
function randomInput(dice: Dice): number[] {
  const input: number[] = [];
  while (input.length < INPUT_BYTES) {
    if (dice.oneIn(4)) input.push(...new Array<number>(1 + dice.below(8)).fill(dice.pick([0, 255])));
    else input.push(dice.below(256));
  }
  return input.slice(0, INPUT_BYTES);
}

/** The same dice and features give the same program. Omitting parts of it leaves the rest as it was. */
export function writeProgram(
  dice: Dice,
  features: ProgramFeatures,
  omitted: ReadonlySet<number> = new Set(),
): ReducibleProgram {
  const input = randomInput(new Dice(dice.below(1 << 24)));
  const draft = new ProgramDraft(dice, features, omitted);
  const w = new ProgramWriter(draft);
  body(w, Infinity, () => {});
  w.write("ret void");
  return {
    definition: [w.finish("void @f(ptr %buffer)"), ...draft.definitions].join(""),
    declarations: [...draft.declarations],
    buffer: input.concat(new Array<number>(BUFFER_BYTES - INPUT_BYTES).fill(0)),
    parts: draft.kept,
  };
}

/** Takes each choice from a list, and then gives zeros. Shorter lists and smaller numbers make simpler programs. */
class Tape extends Dice {
  private read = 0;

  constructor(private readonly numbers: readonly number[]) {
    super(0);
  }

  override get isSpent(): boolean {
    return this.read >= this.numbers.length;
  }

  override below(limit: number): number {
    return (this.numbers[this.read++] ?? 0) % limit;
  }
}

/** @internal fast-check's own type. */
export type Programs = fc.Arbitrary<RandomProgram>;

/**
 * Like `programs`, but they may ask more of the target and of what runs them.
 *
 * @example Programs for a machine without floats
 * ```ts
 * import assert from "node:assert/strict";
 * import * as fc from "npm:fast-check@4.11.1";
 * import { programsWith, sourceOf } from "../../testing.ts";
 *
 * const sample = fc.sample(programsWith({ floats: [], variadics: true }), { seed: 1, numRuns: 100 }).map(sourceOf);
 * assert(sample.some((source) => source.includes("va_copy")));
 * assert(!sample.some((source) => source.includes("double")));
 * ```
 */
export function programsWith(features: ProgramFeatures): Programs {
  return fc.array(fc.noBias(fc.nat(0xffffff)), { minLength: 8, maxLength: 700, size: "max" }).map((numbers) => {
    const { definition, declarations, buffer } = writeProgram(new Tape(numbers), features);
    return { definition, declarations, buffer };
  });
}

/** For fast-check. They shrink to smaller programs. */
export const programs: Programs = programsWith({});

/** The program as a module of IR. */
export function sourceOf({ definition, declarations }: RandomProgram): string {
  return [definition, ...declarations].join("\n");
}
