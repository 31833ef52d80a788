/**
 * Which cell holds which value when: a forward must-analysis, of the kind of available expressions.
 *
 * Blocks are run to a fixed point, and a join keeps what all its ways in agree on. One more run, in the order of the
 * code, then notes each value's stays. A value remains after its last use, until its cell is written:
 *
 *     code                r1    slot     v is shown in
 *
 *     r1 = make           v              r1
 *     store r1, slot      v     v        r1
 *     call f                    v        the slot, from the call's last byte on
 *     r1 = load slot      v     v        the slot, as there is no need to change
 *     store r2, slot      v              r1
 *
 * @module
 */

import type { Code, MachineEdge } from "../../../core/machine/code.ts";
import type { RegisterClass } from "../../../core/machine/register.ts";
import { intTable, listOf } from "../../../core/support/tables.ts";
import { type Cell, type Cells, NO_CELL } from "./cells.ts";
import { Effect, type Effects, STRIDE, type Time } from "./effects.ts";
import { NO_VALUE, type Value } from "./values.ts";

/** Three numbers for each stay of a value: when it starts, when it ends, and the cell. */
export type Stays = number[];

export class Holdings {
  /** By value. */
  readonly stays: (Stays | undefined)[];
  /** The reads that find another value than their own. */
  readonly faults: { readonly time: Time; readonly expected: Value; readonly found: Value }[] = [];
  /** By cell. */
  readonly #held: Int32Array;
  /** By block, and then by cell: what is held as the block starts. */
  readonly #entries: Int32Array;
  readonly #isReached: Int32Array;
  /** By block: its entry has changed since it was last run. */
  readonly #isStale: Int32Array;
  /** By value: the cell of its current stay, and when that started. */
  readonly #shown: Int32Array;
  readonly #since: Int32Array;
  #isNoting = false;

  /** `order` has the reachable blocks. `classes` is by value. */
  constructor(
    private readonly blocks: Code["blocks"],
    order: readonly number[],
    private readonly effects: Effects,
    readonly cells: Cells,
    private readonly classes: readonly RegisterClass[],
  ) {
    this.stays = listOf(classes.length);
    this.#held = intTable(cells.count, NO_VALUE);
    this.#entries = intTable(blocks.length * cells.count, NO_VALUE);
    this.#isReached = intTable(blocks.length);
    this.#isStale = intTable(blocks.length);
    this.#shown = intTable(classes.length, NO_CELL);
    this.#since = intTable(classes.length);
    this.#isReached[0] = 1;
    if (blocks.length > 1) this.#solve(order);
    this.#note();
  }

  #solve(order: readonly number[]): void {
    const held = this.#held;
    this.#isStale[0] = 1;
    while (this.#isStale.includes(1)) {
      for (let i = 0; i < order.length; i++) {
        const block = order[i];
        const { edges } = this.blocks[block];
        if (!this.#isStale[block]) continue;
        this.#isStale[block] = 0;
        if (edges.length === 0) continue;
        held.set(this.#entries.subarray(block * held.length, (block + 1) * held.length));
        this.#run(block);
        for (let k = 0; k < edges.length; k++) if (edges[k].kind === "normal") this.#join(edges[k], held);
      }
    }
    held.fill(NO_VALUE);
  }

  #join({ target }: MachineEdge, held: Int32Array): void {
    const entries = this.#entries;
    const first = target * held.length;
    if (!this.#isReached[target]) {
      entries.set(held, first);
      this.#isReached[target] = 1;
      this.#isStale[target] = 1;
      return;
    }
    for (let cell = 0; cell < held.length; cell++) {
      if (entries[first + cell] === held[cell] || entries[first + cell] === NO_VALUE) continue;
      entries[first + cell] = NO_VALUE;
      this.#isStale[target] = 1;
    }
  }

  #note(): void {
    const { blocks, effects: { times } } = this;
    const held = this.#held;
    const entries = this.#entries;
    this.#isNoting = true;
    for (let block = 0; block < blocks.length; block++) {
      const first = block * held.length;
      for (let cell = 0; cell < held.length; cell++) {
        if (held[cell] !== entries[first + cell]) this.#put(cell, entries[first + cell], times[block]);
      }
      if (this.#isReached[block]) this.#run(block);
    }
    for (let cell = 0; cell < held.length; cell++) this.#put(cell, NO_VALUE, times[blocks.length]);
  }

  #run(block: number): void {
    const { all, starts, lists } = this.effects;
    const held = this.#held;
    for (let at = starts[block]; at < starts[block + 1]; at += STRIDE) {
      const kind: Effect = all[at];
      const time = all[at + 1];
      const cell = all[at + 2];
      const argument = all[at + 3];
      if (kind === Effect.kill) this.#put(cell, NO_VALUE, time);
      else if (kind === Effect.move) {
        const value = argument === NO_CELL ? NO_VALUE : held[argument];
        this.#store(cell, value !== NO_VALUE && this.classes[value].bytes <= all[at + 4] ? value : NO_VALUE, time);
      } else if (kind === Effect.killList) {
        const list = lists[argument];
        for (let i = 0; i < list.length; i++) if (held[list[i]] !== NO_VALUE) this.#put(list[i], NO_VALUE, time);
      } else if (kind === Effect.define) {
        for (let old = held.indexOf(argument); old >= 0; old = held.indexOf(argument)) this.#put(old, NO_VALUE, time);
        if (cell !== NO_CELL) this.#store(cell, argument, time);
      } else if (kind === Effect.hold) this.#store(cell, argument, time);
      else if (kind === Effect.unwind) this.#unwind(block);
      else if (this.#isNoting && held[cell] !== NO_VALUE && held[cell] !== argument) {
        this.faults.push({ time, expected: argument, found: held[cell] });
      }
    }
  }

  #unwind(block: number): void {
    if (this.#isNoting) return;
    const left = this.#held.slice();
    for (const cell of this.effects.lostInUnwinding) left[cell] = NO_VALUE;
    this.#join(this.blocks[block].edges.at(-1)!, left);
  }

  #store(cell: Cell, value: Value, time: Time): void {
    this.#put(cell, value !== NO_VALUE && this.cells.suits(cell, this.classes[value]) ? value : NO_VALUE, time);
  }

  #put(cell: Cell, value: Value, time: Time): void {
    const old = this.#held[cell];
    this.#held[cell] = value;
    if (!this.#isNoting || old === value) return;
    if (old !== NO_VALUE && this.#shown[old] === cell) this.#show(old, this.#held.indexOf(old), time);
    if (value !== NO_VALUE && this.#shown[value] === NO_CELL) this.#show(value, cell, time);
  }

  /** Ends the value's stay, if it has one, and starts another unless the cell is `NO_CELL`. */
  #show(value: Value, cell: Cell, time: Time): void {
    const last = this.#shown[value];
    const since = this.#since[value];
    this.#shown[value] = cell;
    this.#since[value] = time;
    if (last === NO_CELL || since === time) return;
    const stays = this.stays[value] ??= listOf(0);
    const end = stays.length;
    if (end > 0 && stays[end - 2] === since && stays[end - 1] === last) stays[end - 2] = time;
    else stays.push(since, time, last);
  }
}
