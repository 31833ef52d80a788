/**
 * Code motion between blocks: out of loops, and down toward uses.
 *
 * A forward walk finds the earliest block in which each step could run: the deepest of its inputs'
 * earliest blocks. A backward walk then meets each step after its users have settled, and chooses a
 * block on the dominator path between that one and the users. It sinks if it then runs less often or
 * frees a register. It leaves a loop if a register is spare there or it costs more than a reload, and
 * its inputs have to follow.
 *
 * Ensures: each step's block dominates its users'; a pinned step stays, one that may trap never rises, and an
 * invariant load never sinks.
 *
 * @module
 */

import type { CallLike, Dag, Node } from "../../../core/dag/dag.ts";
import { Op, OPS } from "../../../core/dag/op.ts";
import { BANK_COUNT, widthOfClass } from "../../../core/machine/register.ts";
import { isInLoop, NO_BLOCK } from "../../../core/support/control_flow.ts";
import { intTable, listFrom, listOf, pushAt } from "../../../core/support/tables.ts";
import type { Target } from "../../../core/target/target.ts";
import { spareRegisters } from "./pressure.ts";
import { mayRise, Mobility, type Steps } from "./steps.ts";

/** How much more often than its loop's entry a block must run for anything to be hoisted from it. */
export const HOIST_GAIN = 2;
/** In simple instructions: work that is worth hoisting even into a stack slot. */
const COSTLY = 3;
/** A block is colder than another if it runs less than this share as often. */
const COLDER = 0.9;
const ROUNDING = 1.001;
/** Bounds the walks up the dominator tree. */
const FARTHEST = 24;

export interface Placement {
  /** By block: its steps, in an order that honours their inputs. */
  readonly lists: readonly (readonly Node[])[];
  /** By node id: the rank of the last block that reads it. */
  readonly lastRank: Int32Array;
}

export function placeSteps(dag: Dag, steps: Steps, frequencies: Float64Array, target: Target): Placement {
  if (dag.flow.order.length === 1) return { lists: steps.lists, lastRank: intTable(dag.idCount) };
  return new Mover(dag, steps, frequencies, target).run();
}

/** The call with which the block may be left early. Nothing can go after it. */
export function throwingCall({ blocks }: Dag, block: number): Node | undefined {
  const { nodes } = blocks[block];
  const last = nodes[nodes.length - 1].chain;
  return last?.op === Op.call && (last.data as CallLike).unwinds ? last : undefined;
}

class Mover {
  /** By node id: the rank of the earliest block that it can go in. */
  readonly #earliest: Int32Array;
  /** By node id: one more than the rank of the first block that uses it, so that 0 means no use. */
  readonly #firstRank: Int32Array;
  /** By node id: the rank of the last block that uses it. */
  readonly #lastRank: Int32Array;
  /** By node id: its own cost, and that of the inputs in its loop that nothing else needs. */
  readonly #cost: Int32Array;
  #spare: Int32Array | undefined;

  constructor(readonly dag: Dag, readonly steps: Steps, readonly frequencies: Float64Array, readonly target: Target) {
    this.#earliest = intTable(dag.idCount);
    this.#firstRank = intTable(dag.idCount);
    this.#lastRank = intTable(dag.idCount);
    this.#cost = intTable(dag.idCount);
  }

  run(): Placement {
    const { order, loop } = this.dag.flow;
    const { lists, mobility } = this.steps;
    for (let i = 0; i < order.length; i++) if (loop[order[i]] !== NO_BLOCK) this.#findEarliest(order[i]);

    // Both fill in reverse order.
    const arrivals = listOf<Node[] | undefined>(lists.length);
    const hoisted = listOf<Node[] | undefined>(lists.length);
    const placed = lists.slice();
    for (let rank = order.length - 1; rank >= 0; rank--) {
      const block = order[rank];
      const list = lists[block];
      let staying: Node[] | undefined;
      let callFollows = false;
      for (let i = list.length - 1; i >= 0; i--) {
        const node = list[i];
        const chosen = mobility[node.id] === Mobility.pinned ? block : this.#choose(node, callFollows);
        const chosenRank = this.dag.flow.rank[chosen];
        this.#noteUses(node, chosenRank);
        callFollows ||= node.op === Op.call;
        if (chosen === block) staying?.push(node);
        else {
          staying ??= list.slice(i + 1).reverse();
          pushAt(chosenRank < rank ? hoisted : arrivals, chosen, node);
        }
      }
      if (staying) placed[block] = listFrom(staying.reverse());
    }
    for (let block = 0; block < placed.length; block++) {
      const list = placed[block];
      const before = arrivals[block];
      const after = hoisted[block];
      if (before || after) {
        const body = (before?.reverse() ?? []).concat(list.slice(0, -1), after?.reverse() ?? []);
        placed[block] = listFrom(body.concat(list.slice(-1)));
      }
    }
    return { lists: placed, lastRank: this.#lastRank };
  }

  #findEarliest(block: number): void {
    const { lists, inputs, from, to, mobility } = this.steps;
    const { rank, loop } = this.dag.flow;
    const list = lists[block];
    for (let i = 0; i < list.length; i++) {
      const { id, op } = list[i];
      if (!mayRise(mobility[id])) continue;
      let earliest = 0;
      let cost = OPS[op].isSlow ? COSTLY : 1;
      for (let k = from[id]; k < to[id]; k++) {
        const input = inputs[k];
        const follows = mayRise(mobility[input.id]) && loop[input.block] !== NO_BLOCK;
        earliest = Math.max(earliest, follows ? this.#earliest[input.id] : rank[input.block]);
        if (loop[input.block] === loop[block] && this.dag.uses[input.id] === 1) cost += this.#cost[input.id];
      }
      this.#earliest[id] = earliest;
      this.#cost[id] = Math.min(cost, COSTLY);
    }
  }

  #noteUses({ id }: Node, rank: number): void {
    const { inputs, from, to } = this.steps;
    const first = this.#firstRank;
    const last = this.#lastRank;
    for (let i = from[id]; i < to[id]; i++) {
      const input = inputs[i].id;
      if (first[input] === 0 || rank < first[input]) first[input] = rank + 1;
      if (rank > last[input]) last[input] = rank;
    }
  }

  #choose(node: Node, callFollows: boolean): number {
    const { order, rank, loop } = this.dag.flow;
    const { id, block } = node;
    const first = this.#firstRank[id] - 1;
    if (first < 0) return block;
    const mobility = this.steps.mobility[id];
    const neverSinks = mobility === Mobility.upward;
    const latest = first <= rank[block] ? order[first] : neverSinks ? block : this.#sink(node, callFollows);
    return loop[block] !== NO_BLOCK && mayRise(mobility) ? this.#hoist(node, latest) : latest;
  }

  #sink(node: Node, callFollows: boolean): number {
    const { order, rank, dominator, loop } = this.dag.flow;
    const { frequencies } = this;
    const home = node.block;
    const first = this.#firstRank[node.id] - 1;
    let best = home;
    let least = frequencies[home] * ROUNDING;
    let at = order[this.#lastRank[node.id]];
    for (let climbed = 0; at !== home && climbed < FARTHEST; climbed++, at = dominator[at]) {
      if (rank[at] > first || frequencies[at] >= least || this.dag.blocks[at].landingPad) continue;
      if (loop[at] !== NO_BLOCK && !isInLoop(this.dag.flow, home, loop[at])) continue;
      // Its result needs no register on the way, but inputs that would have died do.
      const prolonged = this.#inputsDyingBefore(node, at);
      const affordable = frequencies[at] >= frequencies[home] * COLDER
        ? 0
        : dominator[at] === home && !callFollows
        ? 2
        : 1;
      if (prolonged > affordable) continue;
      best = at;
      least = frequencies[at] / ROUNDING;
    }
    return best;
  }

  #inputsDyingBefore({ id, block }: Node, destination: number): number {
    const { inputs, from, to } = this.steps;
    const { rank, loopDepth } = this.dag.flow;
    // A lone input that outlives this block is better off ending at the step, which can then overwrite it.
    const reach = to[id] - from[id] === 1 ? rank[block] + 1 : rank[destination];
    let count = 0;
    for (let i = from[id]; i < to[id]; i++) {
      const input = inputs[i];
      if (this.#lastRank[input.id] < reach && loopDepth[input.block] >= loopDepth[destination]) count++;
    }
    return count;
  }

  #hoist(node: Node, start: number): number {
    const { rank, dominator, loop } = this.dag.flow;
    const { frequencies } = this;
    let at = start;
    for (let header = loop[at]; header > 0; header = loop[at]) {
      const before = dominator[header];
      if (rank[before] < this.#earliest[node.id] || frequencies[at] < frequencies[before] * HOIST_GAIN) break;
      if (throwingCall(this.dag, before) || !this.#claimRegister(node, header)) break;
      at = before;
    }
    return at;
  }

  #claimRegister({ id, type }: Node, header: number): boolean {
    const { inputs, from, to } = this.steps;
    const { rank } = this.dag.flow;
    const { classes } = this.target.legality;
    const { bank } = classes.get(type)!;
    const width = widthOfClass(classes.get(type)!);
    for (let i = from[id]; i < to[id]; i++) {
      const input = inputs[i];
      const isReplaced = this.dag.uses[input.id] === 1 && rank[input.block] < rank[header];
      if (isReplaced && classes.get(input.type)!.bank === bank) return true;
    }
    const spare = this.#spare ??= spareRegisters(this.dag, this.steps, this.frequencies, this.target);
    if (spare[header * BANK_COUNT + bank] < width && this.#cost[id] < COSTLY) return false;
    spare[header * BANK_COUNT + bank] -= width;
    return true;
  }
}
