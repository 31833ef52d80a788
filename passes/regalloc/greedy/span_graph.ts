/**
 * Chooses where a piece stays in a given register.
 *
 * A span in which the register is free throughout is one node of a graph; any other has up to two, its head from
 * the block's entry to its first site and its tail from its last site to the exit. A node in the register saves
 * loads and stores at its sites, while an edge between one that is in and one that is not costs a load or a
 * store. Starting with all in, nodes that do not pay for their edges drop out, which approximates the cheapest
 * cut in linear time. Each connected group that is left, and gains overall, is a region.
 *
 * @module
 */

import { floatTable, intTable } from "../../../core/support/tables.ts";
import { NEGLIGIBLE } from "./costs.ts";
import type { Span } from "./spans.ts";

export interface Region {
  /** Node `2 * s` is span `s`'s head, or all of it, and the next is its tail. */
  readonly nodes: number[];
  readonly gain: number;
}

const OUT = 0;
const IN = 1;
const CLAIMED = 2;

export class SpanGraph {
  private readonly states: Int32Array;
  /** By span: the node that its exits leave from. */
  private readonly exitNodes: Int32Array;
  /** What a node saves by being in, given its neighbours. */
  private readonly balance: Float64Array;
  private readonly dropped: Int32Array;

  constructor(private readonly spans: readonly Span[], private readonly storeCost: number) {
    this.states = intTable(2 * spans.length);
    this.exitNodes = intTable(spans.length);
    this.balance = floatTable(2 * spans.length);
    this.dropped = intTable(2 * spans.length);
  }

  /** May give none if they could not gain more than `needed`. */
  regionsIn(mask: number, needed: number): Region[] {
    const regions: Region[] = [];
    const { states } = this;
    if (this.admit(mask) <= needed) return regions;
    this.weighLinks();
    this.dropLosers();
    for (let seed = 0; seed < states.length; seed++) {
      if (states[seed] !== IN) continue;
      const region = this.claimFrom(seed);
      if (region.gain > NEGLIGIBLE) regions.push(region);
    }
    return regions;
  }

  /** Puts in every node where the register is free, with its own gain. Gives the sum of those that are positive. */
  private admit(mask: number): number {
    const { spans, states, exitNodes, balance, storeCost } = this;
    let most = 0;
    for (let s = 0, head = 0; s < spans.length; s++, head += 2) {
      const span = spans[s];
      const isWhole = (span.free & mask) !== 0;
      const hasHead = isWhole || (span.headFree & mask) !== 0;
      const hasTail = !isWhole && (span.tailFree & mask) !== 0;
      states[head] = hasHead ? IN : OUT;
      states[head + 1] = hasTail ? IN : OUT;
      exitNodes[s] = isWhole ? head : head + 1;
      if (!hasHead && !hasTail) continue;
      const atExit = span.storesSaved * storeCost - span.rematCost;
      const gain = balance[head] = span.loadsSaved + (isWhole ? atExit : -span.frequency * storeCost);
      balance[head + 1] = atExit;
      if (hasHead && gain > 0) most += gain;
      if (hasTail && atExit > 0) most += atExit;
    }
    return most;
  }

  /** An edge to a node that is out costs a move, and one to a node that is in would cost one on leaving. */
  private weighLinks(): void {
    const { spans, states, exitNodes, balance, storeCost } = this;
    for (let s = 0; s < spans.length; s++) {
      const head = 2 * s;
      const exit = exitNodes[s];
      for (let link = states[head] === IN ? spans[s].entries : undefined; link !== undefined; link = link.nextEntry) {
        const { source, cost } = link;
        if (source < 0 || states[exitNodes[source]] === OUT) balance[head] -= cost;
        else if (exitNodes[source] !== head) balance[head] += cost * storeCost;
      }
      for (let link = states[exit] === IN ? spans[s].exits : undefined; link !== undefined; link = link.nextExit) {
        const { target, cost } = link;
        if (target < 0 || states[2 * target] === OUT) balance[exit] -= cost * storeCost;
        else if (2 * target !== exit) balance[exit] += cost;
      }
    }
  }

  private dropLosers(): void {
    const { spans, states, exitNodes, balance, dropped } = this;
    const swing = 1 + this.storeCost;
    let count = 0;
    for (let node = 0; node < states.length; node++) {
      if (states[node] === IN && balance[node] <= NEGLIGIBLE) states[dropped[count++] = node] = OUT;
    }
    while (count > 0) {
      const node = dropped[--count];
      const { entries, exits } = spans[node >> 1];
      for (let link = (node & 1) === 0 ? entries : undefined; link !== undefined; link = link.nextEntry) {
        const other = link.source < 0 ? node : exitNodes[link.source];
        if (states[other] === OUT || (balance[other] -= link.cost * swing) > NEGLIGIBLE) continue;
        states[dropped[count++] = other] = OUT;
      }
      for (let link = node === exitNodes[node >> 1] ? exits : undefined; link !== undefined; link = link.nextExit) {
        const other = link.target < 0 ? node : 2 * link.target;
        if (states[other] === OUT || (balance[other] -= link.cost * swing) > NEGLIGIBLE) continue;
        states[dropped[count++] = other] = OUT;
      }
    }
  }

  /** The seed's connected group. It gains its nodes' balances, less what those count for the edges within it. */
  private claimFrom(seed: number): Region {
    const { spans, states, exitNodes, balance } = this;
    const nodes = [seed];
    const swing = 1 + this.storeCost;
    let gain = 0;
    states[seed] = CLAIMED;
    for (let i = 0; i < nodes.length; i++) {
      const node = nodes[i];
      const { entries, exits } = spans[node >> 1];
      gain += balance[node];
      for (let link = (node & 1) === 0 ? entries : undefined; link !== undefined; link = link.nextEntry) {
        if (link.source >= 0) this.claim(exitNodes[link.source], nodes);
      }
      for (let link = node === exitNodes[node >> 1] ? exits : undefined; link !== undefined; link = link.nextExit) {
        const other = 2 * link.target;
        if (other < 0 || other === node || states[other] === OUT) continue;
        gain -= link.cost * swing;
        this.claim(other, nodes);
      }
    }
    return { nodes, gain };
  }

  private claim(node: number, nodes: number[]): void {
    if (this.states[node] !== IN) return;
    this.states[node] = CLAIMED;
    nodes.push(node);
  }
}
