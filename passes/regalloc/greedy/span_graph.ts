/**
 * Spill placement: chooses the blocks in which a live range stays in a given register. It approximates a minimum cut,
 * in linear time.
 *
 * A span in which the register is free throughout is one node of a graph. Any other has up to two, its head and its
 * tail. Each node is _in_ the register or _out_ of it. Being in saves the loads and stores at the node's use positions.
 * A link from out to in costs a load, and one from in to out costs a store.
 *
 * All nodes start in. A node's _balance_ is what would be lost if it alone went out. Nodes without a positive balance
 * go out, which lowers their neighbours' balances, until none is left. Each connected group of nodes that are still in,
 * and that gains overall, is a region.
 *
 * @module
 */

import { maskOf, type Register } from "../../../core/machine/register.ts";
import { listFrom, listOf } from "../../../core/support/tables.ts";
import { NEGLIGIBLE } from "./costs.ts";
import { type Link, NodeState, type Span, type SpanNode } from "./spans.ts";

export interface Region {
  readonly nodes: readonly SpanNode[];
  readonly gain: number;
}

export class SpanGraph {
  /** A stack of the nodes that have gone out, and whose neighbours have not been told. */
  private readonly dropped = listOf<SpanNode>(0);
  private droppedCount = 0;
  /** Starts with the nodes of the group that is being claimed. */
  private readonly claimed = listOf<SpanNode>(0);
  private claimedCount = 0;
  /** How far a balance moves when a neighbour goes out, as a multiple of their link's cost: a load and a store. */
  private readonly swing: number;

  /** `storeCost` is what a store costs, as a multiple of a load. */
  constructor(private readonly spans: readonly Span[], private readonly storeCost: number) {
    this.swing = 1 + storeCost;
  }

  /** The regions that gain by being in the register. It may give none if they could not gain more than `needed`. */
  regionsIn(register: Register, needed: number): Region[] {
    const regions = listOf<Region>(0);
    const { spans } = this;
    if (this.admit(register) <= needed) return regions;
    this.weighLinks();
    this.dropLosers();
    for (let s = 0; s < spans.length; s++) {
      const { head, tail } = spans[s];
      if (head.state === NodeState.in) this.claimFrom(head, regions);
      if (tail.state === NodeState.in) this.claimFrom(tail, regions);
    }
    return regions;
  }

  /** Puts in every node where the register is free, with its own gain. Gives the sum of the gains that are positive. */
  private admit(register: Register): number {
    const { spans, storeCost } = this;
    const mask = maskOf(register);
    let most = 0;
    for (let s = 0; s < spans.length; s++) {
      const span = spans[s];
      const { head, tail } = span;
      const isWhole = (span.free & mask) !== 0;
      const hasHead = isWhole || (span.headFree & mask) !== 0;
      const hasTail = !isWhole && (span.tailFree & mask) !== 0;
      head.state = hasHead ? NodeState.in : NodeState.out;
      tail.state = hasTail ? NodeState.in : NodeState.out;
      span.exit = isWhole ? head : tail;
      if (!hasHead && !hasTail) continue;
      tail.balance = span.storesSaved * storeCost - span.defCost;
      // A head that is not the whole span must be stored where it ends.
      head.balance = span.loadsSaved + (isWhole ? tail.balance : -span.frequency * storeCost);
      if (hasHead && head.balance > 0) most += head.balance;
      if (hasTail && tail.balance > 0) most += tail.balance;
    }
    return most;
  }

  /**
   * Adds the links to the balances. A neighbour that is out counts against a node, since being in needs a move on their
   * link. A neighbour that is in counts for it, since going out would need one.
   */
  private weighLinks(): void {
    const { spans, storeCost } = this;
    for (let s = 0; s < spans.length; s++) {
      const { head, exit, entries, exits } = spans[s];
      for (let link = head.state === NodeState.in ? entries : undefined; link !== undefined; link = link.nextEntry) {
        const other = link.source.exit;
        if (other.state === NodeState.out) head.balance -= link.cost;
        else if (other !== head) head.balance += link.cost * storeCost;
      }
      for (let link = exit.state === NodeState.in ? exits : undefined; link !== undefined; link = link.nextExit) {
        const other = link.target.head;
        if (other.state === NodeState.out) exit.balance -= link.cost * storeCost;
        else if (other !== exit) exit.balance += link.cost;
      }
    }
  }

  private dropLosers(): void {
    const { spans, dropped } = this;
    for (let s = 0; s < spans.length; s++) {
      const { head, tail } = spans[s];
      if (head.state === NodeState.in && head.balance <= NEGLIGIBLE) this.drop(head);
      if (tail.state === NodeState.in && tail.balance <= NEGLIGIBLE) this.drop(tail);
    }
    while (this.droppedCount > 0) {
      this.droppedCount--;
      const node = dropped[this.droppedCount];
      const { head, exit, entries, exits } = node.span;
      for (let link = node === head ? entries : undefined; link !== undefined; link = link.nextEntry) {
        if (link.source.exit.state === NodeState.in) this.loseNeighbour(link.source.exit, link);
      }
      for (let link = node === exit ? exits : undefined; link !== undefined; link = link.nextExit) {
        if (link.target.head.state === NodeState.in) this.loseNeighbour(link.target.head, link);
      }
    }
  }

  /** Tells a node that the one at the other end of the link has gone out. */
  private loseNeighbour(node: SpanNode, link: Link): void {
    node.balance -= link.cost * this.swing;
    if (node.balance <= NEGLIGIBLE) this.drop(node);
  }

  private drop(node: SpanNode): void {
    node.state = NodeState.out;
    this.dropped[this.droppedCount] = node;
    this.droppedCount++;
  }

  /** Adds the connected group of nodes around the seed to the regions, if it gains. */
  private claimFrom(seed: SpanNode, regions: Region[]): void {
    let gain = 0;
    this.claimedCount = 0;
    this.claim(seed);
    for (let i = 0; i < this.claimedCount; i++) {
      const node = this.claimed[i];
      const { head, exit, entries, exits } = node.span;
      gain += node.balance;
      for (let link = node === head ? entries : undefined; link !== undefined; link = link.nextEntry) {
        if (link.source.exit.state === NodeState.in) this.claim(link.source.exit);
      }
      for (let link = node === exit ? exits : undefined; link !== undefined; link = link.nextExit) {
        const other = link.target.head;
        if (other === node || other.state === NodeState.out) continue;
        // Both balances count this link, but the group as a whole gains nothing by it.
        gain -= link.cost * this.swing;
        if (other.state === NodeState.in) this.claim(other);
      }
    }
    if (gain > NEGLIGIBLE) regions.push({ nodes: listFrom(this.claimed, 0, this.claimedCount), gain });
  }

  private claim(node: SpanNode): void {
    node.state = NodeState.claimed;
    this.claimed[this.claimedCount] = node;
    this.claimedCount++;
  }
}
