/**
 * What a local's memory holds at the cursor's point: the bytes in its slot, or what took their place.
 *
 * @module
 */

import type { Value } from "../../../core/ir/value.ts";
import type { SlotChange, SlotHistory } from "../follow/follow.ts";
import type { Addresses } from "./addresses.ts";
import { cellsOf, covers, overlap, type Range } from "./cells.ts";
import type { Cursor } from "./cursor.ts";
import { after, before, type Moment, NO_STEP, type Steps } from "./steps.ts";
import { type Event, Timeline } from "./timeline.ts";

/** Some bits of a slot that has left memory, and the write that they last got. */
export interface PromotedCell extends Range {
  readonly timeline: Timeline<SlotChange>;
}

interface TimedChange extends Range {
  readonly moment: Moment;
  readonly held: SlotChange;
}

export class Slots {
  readonly #cells = new Map<SlotHistory, readonly PromotedCell[]>();
  readonly #current = new Map<SlotHistory, Timeline<true>>();
  readonly #alive = new Map<Value, Timeline<true>>();

  constructor(private readonly steps: Steps, private readonly addresses: Addresses, private readonly cursor: Cursor) {}

  /** For a promoted slot. */
  cellsOf(history: SlotHistory): readonly PromotedCell[] {
    let cells = this.#cells.get(history);
    if (cells === undefined) {
      const changes = this.#inOrder(history);
      cells = changes.length === 0 ? [] : cellsOf(changes).map(({ from, to }) => {
        const events = this.steps.spend(changes.length) ? changes.filter((each) => overlap(each, { from, to })) : [];
        return { from, to, timeline: new Timeline(this.steps, events) };
      });
      this.#cells.set(history, cells);
    }
    return cells;
  }

  /** The operand of the `store` that made the change, which may be only a part of it. */
  storedBy({ at }: SlotChange): Value | undefined {
    const instruction = "after" in at ? this.steps.instructions[this.steps.at(at.after)] : undefined;
    return instruction?.opcode === "store" ? instruction.operands[0] : undefined;
  }

  /** Whether a slot in memory holds what the IR says of the local at `base`. */
  isRight(history: SlotHistory, base: Value): boolean {
    if (history.isShared) {
      if (!this.#alive.has(base)) this.#alive.set(base, this.#lifetimeOf(base));
      if (!this.#alive.get(base)!.read(this.cursor)) return false;
    }
    return this.isCurrent(history);
  }

  /** Whether memory has seen every store that the history speaks of. */
  isCurrent(history: SlotHistory | undefined): boolean {
    if (history === undefined || history.changes.length === 0) return true;
    if (!this.#current.has(history)) this.#current.set(history, this.#whileCurrent(history));
    return this.#current.get(history)!.read(this.cursor) === true;
  }

  #lifetimeOf(base: Value): Timeline<true> {
    const markers = this.addresses.writesTo(base).filter(({ kind }) => kind === "start" || kind === "end");
    const events = markers.map(({ step, kind }): Event<true> => ({
      moment: after(step),
      held: kind === "start" || undefined,
    }));
    return new Timeline(this.steps, events);
  }

  /** True while no store is outstanding that was dropped, or merged into a later one. */
  #whileCurrent(history: SlotHistory): Timeline<true> {
    const changes = this.#inOrder(history);
    const events: Event<true>[] = changes.length > 0 ? [{ moment: before(0), held: true }] : [];
    let behind: Range[] = [];
    for (const change of changes) {
      behind = behind.filter((earlier) => !covers(change, earlier));
      if (change.held.parts !== undefined) behind.push(change);
      if (!this.steps.spend(behind.length)) return new Timeline(this.steps, []);
      events.push({ moment: change.moment, held: behind.length === 0 || undefined });
    }
    return new Timeline(this.steps, events);
  }

  #inOrder({ changes }: SlotHistory): TimedChange[] {
    const { steps } = this;
    const timed: TimedChange[] = [];
    for (const held of changes) {
      const { at, offset, size } = held;
      const step = "block" in at
        ? steps.flow.rank[at.block] < 0 ? NO_STEP : steps.firstOf[at.block]
        : steps.at(at.after);
      // Without one of its changes, the others would be believed for too long.
      if (step === NO_STEP) return [];
      timed.push({
        moment: "block" in at ? before(step) : after(step),
        held,
        from: 8 * offset,
        to: 8 * (offset + size),
      });
    }
    return timed.sort((a, b) => a.moment - b.moment);
  }
}
