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

import { NEGLIGIBLE } from "./costs.ts";
import type { Span } from "./spans.ts";

export interface Region {
  /** Node `2 * s` is span `s`'s head, or all of it, and the next is its tail. */
  readonly nodes: number[];
  gain: number;
}

export class SpanGraph {
  private readonly isIn: Uint8Array;
  /** What a node saves by being in, given its neighbours. */
  private readonly balance: Float64Array;
  private mask = 0;

  constructor(private readonly spans: readonly Span[], private readonly storeCost: number) {
    this.isIn = new Uint8Array(2 * spans.length);
    this.balance = new Float64Array(2 * spans.length);
  }

  regionsIn(mask: number): Region[] {
    const { spans, isIn, balance } = this, dropped: number[] = [];
    this.mask = mask;
    for (let s = 0; s < spans.length; s++) {
      const { free, headFree, tailFree } = spans[s];
      isIn[2 * s] = (free | headFree) & mask ? 1 : 0;
      isIn[2 * s + 1] = ~free & tailFree & mask ? 1 : 0;
    }
    for (let node = 0; node < isIn.length; node++) {
      if (isIn[node] === 1 && (balance[node] = this.weigh(node, 1, undefined)) <= NEGLIGIBLE) dropped.push(node);
    }
    for (const node of dropped) isIn[node] = 0;
    while (dropped.length > 0) this.drop(dropped.pop()!, dropped);

    const regions: Region[] = [];
    for (let seed = 0; seed < isIn.length; seed++) {
      if (isIn[seed] !== 1) continue;
      const region = { nodes: [seed], gain: 0 };
      isIn[seed] = 2;
      for (let i = 0; i < region.nodes.length; i++) region.gain += this.weigh(region.nodes[i], 0, region.nodes);
      if (region.gain > NEGLIGIBLE) regions.push(region);
    }
    return regions;
  }

  private exitNode(span: number): number {
    return this.spans[span].free & this.mask ? 2 * span : 2 * span + 1;
  }

  /**
   * A node's own gain, less its edges to nodes that are out, plus `kept` times what leaving would cost on its
   * other edges. Adds the neighbours that no region has yet to `region`.
   */
  private weigh(node: number, kept: number, region: number[] | undefined): number {
    const { isIn, storeCost } = this, span = this.spans[node >> 1];
    const hasEntry = (node & 1) === 0, hasExit = node === this.exitNode(node >> 1);
    let gain = hasExit ? span.storesSaved * storeCost - span.recipeCost : -span.frequency * storeCost;
    if (hasEntry) gain += span.loadsSaved;
    for (let i = 0; i < span.links.length; i++) {
      const { other, cost, isExit } = span.links[i];
      if (isExit ? !hasExit : !hasEntry) continue;
      const neighbour = other < 0 ? -1 : isExit ? 2 * other : this.exitNode(other);
      if (neighbour === node) continue;
      if (neighbour < 0 || isIn[neighbour] === 0) gain -= isExit ? cost * storeCost : cost;
      else {
        gain += kept * (isExit ? cost : cost * storeCost);
        if (region !== undefined && isIn[neighbour] === 1) isIn[region[region.push(neighbour) - 1]] = 2;
      }
    }
    return gain;
  }

  private drop(node: number, dropped: number[]): void {
    const { isIn, balance } = this, { links } = this.spans[node >> 1];
    const hasEntry = (node & 1) === 0, hasExit = node === this.exitNode(node >> 1);
    for (let i = 0; i < links.length; i++) {
      const { other, cost, isExit } = links[i];
      if (other < 0 || (isExit ? !hasExit : !hasEntry)) continue;
      const neighbour = isExit ? 2 * other : this.exitNode(other);
      if (isIn[neighbour] === 0 || (balance[neighbour] -= cost * (1 + this.storeCost)) > NEGLIGIBLE) continue;
      isIn[neighbour] = 0;
      dropped.push(neighbour);
    }
  }
}
