/**
 * Which instruction of the IR each point of final code stands for.
 *
 * @module
 */

import type { Code } from "../../../core/machine/code.ts";
import { intTable, NO_ITEMS } from "../../../core/support/tables.ts";
import type { Point, Whereabouts } from "../places.ts";
import { ENTRY } from "../positions.ts";
import { before, type Moment, NO_STEP, type Step, type Steps } from "./steps.ts";

export class Points {
  /** By point. One below `NO_STEP` stands for several: see `mergedAs`. */
  readonly steps: Int32Array;
  readonly #merged: (readonly Step[])[] = [];
  /** By point: the end of the run in which steps stay in one block and never go back. */
  readonly #runEnds: Int32Array;

  /** `positions` is by point. */
  constructor(code: Code, positions: Int32Array, merged: Whereabouts["merged"], steps: Steps) {
    const count = positions.length;
    this.steps = intTable(count);
    this.#runEnds = intTable(count);
    // Parameters get their first values after the entry's `alloca`s.
    const entry = steps.instructions.findIndex(({ opcode }) => opcode !== "alloca");
    for (let point = 0; point < count;) {
      const position = positions[point];
      const sources = position < ENTRY ? merged.get(position) : undefined;
      const step = sources !== undefined
        ? NO_STEP - this.#merged.push(sources.map((source) => steps.at(source)))
        : position === ENTRY
        ? entry
        : steps.at(position);
      while (point < count && positions[point] === position) this.steps[point++] = step;
    }
    this.#stepThroughEdges(code);
    for (let point = count - 1; point >= 0; point--) {
      const step = this.steps[point];
      const next = point + 1 < count ? this.steps[point + 1] : NO_STEP;
      const goesOn = point + 1 < count && step <= next &&
        (step === next || step >= 0 && steps.blockOf[step] === steps.blockOf[next]);
      this.#runEnds[point] = goesOn ? this.#runEnds[point + 1] : point + 1;
    }
  }

  /** The steps whose instructions became one. Requires: `step` is negative. */
  mergedAs(step: Step): readonly Step[] {
    return step === NO_STEP ? NO_ITEMS : this.#merged[NO_STEP - 1 - step];
  }

  /** The first point after `from` that is at `moment` or later, or else ends its run. */
  firstReaching(from: Point, moment: Moment): Point {
    let low = from + 1;
    let high = this.#runEnds[from];
    if (before(this.steps[high - 1]) < moment) return high;
    while (low < high) {
      const middle = low + high >> 1;
      if (before(this.steps[middle]) < moment) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** A block that only moves registers along an edge is still at the branch that it follows. */
  #stepThroughEdges({ blocks }: Code): void {
    const { steps } = this;
    const arrivals = intTable(blocks.length);
    const stepsBefore = intTable(blocks.length, NO_STEP);
    let end = 0;
    for (const { instructions, edges } of blocks) {
      end += instructions.length;
      const last: Step = instructions.length > 0 ? steps[end - 1] : NO_STEP;
      for (const { target } of edges) stepsBefore[target] = arrivals[target]++ === 0 ? last : NO_STEP;
    }
    for (let block = 0, from = 0; block < blocks.length; from += blocks[block++].instructions.length) {
      if (steps[from] === NO_STEP) steps.fill(stepsBefore[block], from, from + blocks[block].instructions.length);
    }
  }
}
