/**
 * What something holds at each moment of a function, given the moments at which it is set.
 *
 * This is SSA construction for one variable (Cytron and others). The blocks that set it, and their iterated dominance
 * frontier, are _marked_. Any other block starts with what the nearest marked dominator ends with. A join keeps a value
 * only if all its edges bring the same one, which optimistic iteration decides. So the work follows the number of
 * events, and not the size of the function.
 *
 * @module
 */

import { dominates } from "../../../core/support/control_flow.ts";
import type { Cursor } from "./cursor.ts";
import { before, type Moment, NO_STEP, type Step, stepAt, type Steps } from "./steps.ts";

export interface Event<Held> {
  readonly moment: Moment;
  /** `undefined` if it is unknown from then on. */
  readonly held: Held | undefined;
}

/** What last set the thing: an event's index, or the number of events plus a join's. */
type Origin = number;
const NO_ORIGIN: Origin = -1;

/** After so many, a join that changes again is given up. */
const MOST_ROUNDS = 8;

/** May find one thing that stands for the different ones with which a block's predecessors end. */
export type Unite<Held> = (block: number, heldAfter: (predecessor: number) => Held | undefined) => Held | undefined;

interface Mark {
  readonly block: number;
  /** The join at its start, if it has one. */
  entry: Origin;
  exit: Origin;
  /** The nearest marked dominator. */
  above: Mark | undefined;
}

export class Timeline<Held> {
  /** By origin. */
  readonly #held: (Held | undefined)[] = [];
  /** In dominator preorder. */
  readonly #marks: Mark[] = [];
  /** The last run of points that `read` found. */
  #runFrom = 0;
  #runTo = 0;
  #runHeld: Held | undefined;

  /** Requires: the events are in order, and in reachable blocks. Values are compared by identity. */
  constructor(
    private readonly steps: Steps,
    private readonly events: readonly Event<Held>[],
    private readonly unite?: Unite<Held>,
  ) {
    for (let i = 0; i < events.length; i++) this.#held.push(events[i].held);
    if (!this.#mark()) this.#marks.length = 0;
    else if (this.#marks.length > 1) this.#resolveJoins();
  }

  at(moment: Moment): Held | undefined {
    return this.#heldFrom(this.#originAfter(this.#countUpTo(moment), this.steps.blockOf[stepAt(moment)]));
  }

  /** What it holds at the cursor's point. */
  read(cursor: Cursor): Held | undefined {
    const point = Math.floor(cursor.point);
    if (point < this.#runFrom || point >= this.#runTo) this.#findRun(cursor, point);
    cursor.holdsUntil(this.#runTo);
    return this.#runHeld;
  }

  #findRun({ points, end }: Cursor, from: number): void {
    const { steps, events } = this;
    let held: Held | undefined;
    let point = from;
    while (point < end) {
      const step = points.steps[point];
      const count = step < 0 ? 0 : this.#countUpTo(before(step));
      const here = step < 0
        ? this.#commonTo(points.mergedAs(step))
        : this.#heldFrom(this.#originAfter(count, steps.blockOf[step]));
      if (point > from && here !== held) break;
      held = here;
      point = points.firstReaching(point, step < 0 || count === events.length ? Infinity : events[count].moment);
      if (!steps.spend(1)) break;
    }
    this.#runFrom = from;
    this.#runTo = point;
    this.#runHeld = held;
  }

  #commonTo(merged: readonly Step[]): Held | undefined {
    if (merged.length === 0 || !this.steps.spend(merged.length) || merged.includes(NO_STEP)) return undefined;
    const held = this.at(before(merged[0]));
    return held !== undefined && merged.every((step) => this.at(before(step)) === held) ? held : undefined;
  }

  #heldFrom(origin: Origin): Held | undefined {
    return origin === NO_ORIGIN ? undefined : this.#held[origin];
  }

  #countUpTo(moment: Moment): number {
    const { events } = this;
    let low = 0;
    let high = events.length;
    while (low < high) {
      const middle = low + high >> 1;
      if (events[middle].moment <= moment) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** For a moment of `block` that `count` events precede. */
  #originAfter(count: number, block: number): Origin {
    if (count > 0 && this.steps.blockOf[stepAt(this.events[count - 1].moment)] === block) return count - 1;
    const mark = this.#markAbove(block);
    if (mark === undefined) return NO_ORIGIN;
    if (mark.block !== block) return mark.exit;
    return mark.entry !== NO_ORIGIN ? mark.entry : mark.above?.exit ?? NO_ORIGIN;
  }

  /** The nearest that dominates the block, which may be its own. */
  #markAbove(block: number): Mark | undefined {
    const marks = this.#marks;
    const { flow } = this.steps;
    const rank = flow.rank[block];
    let low = 0;
    let high = marks.length;
    while (low < high) {
      const middle = low + high >> 1;
      if (flow.rank[marks[middle].block] <= rank) low = middle + 1;
      else high = middle;
    }
    let mark = low === 0 ? undefined : marks[low - 1];
    while (mark !== undefined && !dominates(flow, mark.block, block)) {
      mark = this.steps.spend(1) ? mark.above : undefined;
    }
    return mark;
  }

  /** Fails if that is too much work. */
  #mark(): boolean {
    const { steps, events } = this;
    const { flow } = steps;
    const marks = this.#marks;
    for (let i = 0; i < events.length; i++) {
      const block = steps.blockOf[stepAt(events[i].moment)];
      if (marks.length > 0 && marks[marks.length - 1].block === block) marks[marks.length - 1].exit = i;
      else marks.push({ block, entry: NO_ORIGIN, exit: i, above: undefined });
    }
    // What one block sets is known just where that block dominates.
    if (marks.length < 2) return true;
    const byBlock = new Map(marks.map((mark) => [mark.block, mark]));
    for (let i = 0; i < marks.length; i++) {
      const frontier = steps.frontierOf(marks[i].block);
      if (frontier === undefined || !steps.spend(frontier.length)) return false;
      for (const block of frontier) {
        const known = byBlock.get(block);
        if (known !== undefined && known.entry !== NO_ORIGIN) continue;
        const join = this.#held.push(undefined) - 1;
        if (known !== undefined) known.entry = join;
        else byBlock.set(block, marks[marks.push({ block, entry: join, exit: join, above: undefined }) - 1]);
      }
    }
    marks.sort((a, b) => flow.rank[a.block] - flow.rank[b.block]);
    for (let i = 1; i < marks.length; i++) {
      let above: Mark | undefined = marks[i - 1];
      while (above !== undefined && !dominates(flow, above.block, marks[i].block)) above = above.above;
      marks[i].above = above;
    }
    return true;
  }

  #resolveJoins(): void {
    const held = this.#held;
    let open = this.#marks.filter(({ entry }) => entry !== NO_ORIGIN);
    for (let round = 0, isChanged = open.length > 0; isChanged; round++) {
      isChanged = round === 0;
      open = open.filter(({ block, entry }) => {
        const met = this.#meet(block, round === 0);
        if (met === held[entry]) return met !== undefined;
        isChanged = true;
        held[entry] = round < MOST_ROUNDS ? met : undefined;
        return held[entry] !== undefined;
      });
    }
  }

  /** What all edges bring to the block. The first round skips later joins, so a value survives a loop that keeps it. */
  #meet(block: number, isFirstRound: boolean): Held | undefined {
    const { steps } = this;
    const { rank, predecessors } = steps.flow;
    let met: Held | undefined;
    for (const predecessor of predecessors[block]) {
      const mark = this.#markAbove(predecessor);
      if (mark === undefined || !steps.spend(1)) return undefined;
      if (isFirstRound && mark.exit === mark.entry && rank[mark.block] >= rank[block]) continue;
      const held = this.#held[mark.exit];
      if (held === undefined) return undefined;
      if (met !== undefined && held !== met) return this.unite?.(block, (from) => this.#heldAfter(from));
      met = held;
    }
    return met;
  }

  #heldAfter(block: number): Held | undefined {
    return this.#heldFrom(this.#markAbove(block)?.exit ?? NO_ORIGIN);
  }
}
