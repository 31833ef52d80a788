/**
 * Scheduling for register pressure, after Sethi and Ullman. A long block that holds more values at once than there are
 * registers is tried in depth-first order, where each value is made just before its first use, the tallest input first.
 * The block takes that order if it would spill less. Split vectors and long integers gain most, since legalization
 * makes all their pieces side by side.
 *
 * Ensures: no step passes an effect, or a call's result.
 *
 * @module
 */

import { type Dag, isEffect, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { BANK_COUNT, widthOfClass } from "../../../core/machine/register.ts";
import { intTable, listFrom } from "../../../core/support/tables.ts";
import type { Legality } from "../../../core/target/legality.ts";
import type { Placement } from "./motion.ts";
import type { Steps } from "./steps.ts";

/** A shorter run of steps without an effect seldom runs out of registers. */
const SHORTEST_RUN = 24;
/** For constants, which are no steps, and for the copies that two-address instructions need. */
const SPARE = 1;
/** The new order must spare at least so many registers. */
const LEAST_GAIN = 2;
/** Steps so close that read the same inputs stay together, for machine CSE to merge. */
const TWIN_DISTANCE = 3;

export function lowerPressure(dag: Dag, steps: Steps, placement: Placement, legality: Legality): Placement {
  let orderer: Orderer | undefined;
  let lists: (readonly Node[])[] | undefined;
  const { order } = dag.flow;
  for (let rank = 0; rank < order.length; rank++) {
    const block = order[rank];
    const list = placement.lists[block];
    if (list.length < SHORTEST_RUN || !hasLongRun(list)) continue;
    orderer ??= new Orderer(dag, steps, placement.lastRank, legality);
    const excess = orderer.excessOf(list, block);
    if (excess < LEAST_GAIN) continue;
    const reordered = orderer.depthFirst(list);
    if (orderer.excessOf(reordered, block) > excess - LEAST_GAIN) continue;
    lists ??= placement.lists.slice();
    lists[block] = reordered;
  }
  return lists ? { lists, lastRank: placement.lastRank } : placement;
}

function isBarrier(node: Node): boolean {
  return node.op === Op.result || isEffect(node);
}

function hasLongRun(list: readonly Node[]): boolean {
  let run = 0;
  for (let i = 0; i < list.length && run < SHORTEST_RUN; i++) run = isBarrier(list[i]) ? 0 : run + 1;
  return run === SHORTEST_RUN;
}

class Orderer {
  /** By node id: the `#round` in which it is live. */
  readonly #liveIn: Int32Array;
  #round = 0;
  /** By bank, in register units. */
  readonly #available = intTable(BANK_COUNT);

  constructor(readonly dag: Dag, readonly steps: Steps, readonly lastRank: Int32Array, readonly legality: Legality) {
    this.#liveIn = intTable(dag.idCount);
    for (const each of legality.classes.values()) {
      const units = (each.registers.length - SPARE) * widthOfClass(each);
      this.#available[each.bank] = Math.max(this.#available[each.bank], units);
    }
  }

  /** By how many register units the block's peaks exceed what there is. Values that it does not read are left out. */
  excessOf(list: readonly Node[], block: number): number {
    const { inputs, from, to } = this.steps;
    const { rank, loopDepth } = this.dag.flow;
    const pressure = intTable(BANK_COUNT);
    const peaks = intTable(BANK_COUNT);
    this.#round++;
    for (let i = 0; i < list.length; i++) {
      const { id } = list[i];
      if (this.lastRank[id] > rank[block]) this.#setLive(list[i], true, pressure);
      for (let k = from[id]; k < to[id]; k++) {
        const outlives = this.lastRank[inputs[k].id] > rank[block] || loopDepth[inputs[k].block] < loopDepth[block];
        if (outlives) this.#setLive(inputs[k], true, pressure);
      }
    }
    for (let i = list.length - 1; i >= 0; i--) {
      const { id } = list[i];
      this.#setLive(list[i], false, pressure);
      for (let k = from[id]; k < to[id]; k++) this.#setLive(inputs[k], true, pressure);
      for (let bank = 0; bank < BANK_COUNT; bank++) peaks[bank] = Math.max(peaks[bank], pressure[bank]);
    }
    return peaks.reduce((sum, peak, bank) => sum + Math.max(0, peak - this.#available[bank]), 0);
  }

  #setLive({ id, type }: Node, isLive: boolean, pressure: Int32Array): void {
    if ((this.#liveIn[id] === this.#round) === isLive) return;
    this.#liveIn[id] = isLive ? this.#round : 0;
    const registers = this.legality.classes.get(type);
    if (registers) pressure[registers.bank] += isLive ? widthOfClass(registers) : -widthOfClass(registers);
  }

  depthFirst(list: readonly Node[]): Node[] {
    const ordered: Node[] = [];
    for (let start = 0, end = 0; end < list.length; end++) {
      if (!isBarrier(list[end])) continue;
      if (end > start) this.#orderRun(list.slice(start, end), ordered);
      ordered.push(list[end]);
      start = end + 1;
    }
    return listFrom(ordered);
  }

  /** Appends the run's steps to `ordered`. Within it, a step goes by its index in the run. */
  #orderRun(run: readonly Node[], ordered: Node[]): void {
    const { inputs, from, to } = this.steps;
    const indices = new Map<Node, number>();
    const heights = intTable(run.length);
    const isRead = intTable(run.length);
    const needs = run.map((node, index) => {
      const own: number[] = [];
      for (let k = from[node.id]; k < to[node.id]; k++) {
        const input = indices.get(inputs[k]);
        if (input === undefined) continue;
        own.push(input);
        isRead[input] = 1;
        heights[index] = Math.max(heights[index], heights[input] + 1);
      }
      indices.set(node, index);
      return own.sort((a, b) => heights[b] - heights[a] || a - b);
    });

    const isDone = intTable(run.length);
    for (let root = 0; root < run.length; root++) {
      const stack = isRead[root] || isDone[root] ? [] : [root];
      while (stack.length > 0) {
        const index = stack[stack.length - 1];
        const missing = needs[index].find((input) => !isDone[input]);
        if (missing !== undefined) {
          stack.push(missing);
          continue;
        }
        stack.pop();
        const last = Math.min(run.length - 1, index + TWIN_DISTANCE);
        for (let near = Math.max(0, index - TWIN_DISTANCE); near <= last; near++) {
          if (isDone[near] || near !== index && !this.#areTwins(run[near], run[index])) continue;
          isDone[near] = 1;
          ordered.push(run[near]);
        }
      }
    }
  }

  /** Whether two scalar steps read the same inputs, as a sum and its carry do. */
  #areTwins(a: Node, b: Node): boolean {
    const { inputs, from, to } = this.steps;
    const count = to[a.id] - from[a.id];
    if (count === 0 || count !== to[b.id] - from[b.id] || a.type.lanes > 0 || a.op === b.op) return false;
    const theirs = inputs.slice(from[b.id], to[b.id]);
    return inputs.slice(from[a.id], to[a.id]).every((input) => theirs.includes(input));
  }
}
