/**
 * What the functions of one random program share while it is written.
 *
 * This is swarm testing: each program has a few types, and a few favourites among the operations, so the same values
 * meet in the same ways often enough to form the shapes that patterns and allocators look for.
 *
 * @module
 */

import type { ValueType } from "../../../core/dag/value_type.ts";
import { FLOAT_TYPES } from "../../../core/ir/type.ts";
import { Dice } from "../dice.ts";
import type { ProgramFeatures } from "./features.ts";
import { randomType } from "./values.ts";

/** The buffer starts with bytes that are read and written at random. Results follow, each in a place of its own. */
export const INPUT_BYTES = 192;
export const BUFFER_BYTES = 768;

export class ProgramDraft {
  readonly declarations: Set<string> = new Set(["declare i64 @mix(i64, i32 zeroext)"]);
  /** Functions and variables besides `@f`. */
  readonly definitions: string[] = [];
  readonly floats: readonly ValueType[];
  /** What is left to spend, in the units of `costOf`. */
  budget: number;
  /** How many names have been made, and how many parts begun. */
  names = 0;
  parts = 0;
  /** The parts that are in the program. */
  readonly kept: number[] = [];
  /** Where accesses to the buffer gather, so that they overlap. */
  readonly hotSpot: number;
  private readonly palette: readonly ValueType[];
  private readonly taste: number;
  private resultEnd = INPUT_BYTES;

  constructor(readonly dice: Dice, readonly features: ProgramFeatures, readonly omitted: ReadonlySet<number>) {
    this.floats = (features.floats ?? ["float", "double"]).map((name) => FLOAT_TYPES[name].format);
    this.palette = dice.some(1, 3, () => randomType(dice, this.floats));
    this.budget = dice.pick([40, 10, 15, 15, 25, 25, 25, 40, 60, 140]);
    this.hotSpot = dice.below(INPUT_BYTES);
    this.taste = dice.below(1 << 20);
  }

  get isSpent(): boolean {
    return this.budget <= 0 || this.dice.isSpent;
  }

  type(): ValueType {
    return this.dice.oneIn(8) ? randomType(this.dice, this.floats) : this.dice.pick(this.palette);
  }

  /** One time in three, it is one of two favourites. */
  choose<T>(choices: readonly T[]): T {
    if (!this.dice.oneIn(3)) return this.dice.pick(choices);
    return new Dice(this.taste + 1000 * choices.length + this.dice.below(2)).pick(choices);
  }

  /** The offset for another result. */
  placeResult(bytes: number): number {
    if (this.resultEnd + bytes > BUFFER_BYTES) this.resultEnd = INPUT_BYTES;
    this.resultEnd += bytes;
    return this.resultEnd - bytes;
  }

  /** A name for a function or a variable, which differs between programs once `@f` is renamed. */
  globalName(): string {
    return `@f.g${this.names++}`;
  }
}
