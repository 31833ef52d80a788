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

import { maskHas, type Register } from "../../../core/machine/register.ts";
import { floatTable, intTable } from "../../../core/support/tables.ts";
import { NEGLIGIBLE } from "./costs.ts";
import { type Link, NO_SPAN, type Span } from "./spans.ts";

/** A span's head or its tail. A span that is one node counts as a head. Nodes are numbered in the order of the code. */
export type SpanNode = number & { readonly tag?: "span node" };

export interface Region {
  readonly nodes: SpanNode[];
  readonly gain: number;
}

function headOf(span: number): SpanNode {
  return 2 * span;
}

function tailOf(span: number): SpanNode {
  return 2 * span + 1;
}

export function spanOfNode(node: SpanNode): number {
  return node >> 1;
}

export function isHead(node: SpanNode): boolean {
  return node === headOf(spanOfNode(node));
}

const OUT = 0;
const IN = 1;
/** In, and part of a region already. */
const CLAIMED = 2;

export class SpanGraph {
  /** By node: `OUT`, `IN` or `CLAIMED`. */
  private readonly states: Int32Array;
  /** By span: the node that its exits leave from. */
  private readonly exitNodes: Int32Array;
  /** By node: what it saves by being in, given its neighbours' states. */
  private readonly balances: Float64Array;
  /** A stack of the nodes that have gone out, and whose neighbours have not been told. */
  private readonly dropped: Int32Array;
  private droppedCount = 0;
  /** How far a balance moves when a neighbour goes out, as a multiple of their link's cost: a load and a store. */
  private readonly swing: number;

  /** `storeCost` is what a store costs, as a multiple of a load. */
  constructor(private readonly spans: readonly Span[], private readonly storeCost: number) {
    this.states = intTable(2 * spans.length);
    this.exitNodes = intTable(spans.length);
    this.balances = floatTable(2 * spans.length);
    this.dropped = intTable(2 * spans.length);
    this.swing = 1 + storeCost;
  }

  /** The regions that gain by being in the register. It may give none if they could not gain more than `needed`. */
  regionsIn(register: Register, needed: number): Region[] {
    const regions: Region[] = [];
    const { states } = this;
    if (this.admit(register) <= needed) return regions;
    this.weighLinks();
    this.dropLosers();
    for (let seed = 0; seed < states.length; seed++) {
      if (states[seed] !== IN) continue;
      const region = this.claimFrom(seed);
      if (region.gain > NEGLIGIBLE) regions.push(region);
    }
    return regions;
  }

  /** Puts in every node where the register is free, with its own gain. Gives the sum of the gains that are positive. */
  private admit(register: Register): number {
    const { spans, states, exitNodes, balances, storeCost } = this;
    let most = 0;
    for (let s = 0; s < spans.length; s++) {
      const span = spans[s];
      const isWhole = maskHas(span.free, register);
      const hasHead = isWhole || maskHas(span.headFree, register);
      const hasTail = !isWhole && maskHas(span.tailFree, register);
      states[headOf(s)] = hasHead ? IN : OUT;
      states[tailOf(s)] = hasTail ? IN : OUT;
      exitNodes[s] = isWhole ? headOf(s) : tailOf(s);
      if (!hasHead && !hasTail) continue;
      const exitGain = span.storesSaved * storeCost - span.defCost;
      // A head that is not the whole span must be stored where it ends.
      const headGain = span.loadsSaved + (isWhole ? exitGain : -span.frequency * storeCost);
      balances[headOf(s)] = headGain;
      balances[tailOf(s)] = exitGain;
      if (hasHead && headGain > 0) most += headGain;
      if (hasTail && exitGain > 0) most += exitGain;
    }
    return most;
  }

  /**
   * Adds the links to the balances. A neighbour that is out counts against a node, since being in needs a move on their
   * link. A neighbour that is in counts for it, since going out would need one.
   */
  private weighLinks(): void {
    const { spans, states, exitNodes, balances, storeCost } = this;
    for (let s = 0; s < spans.length; s++) {
      const head = headOf(s);
      const exit = exitNodes[s];
      for (let link = states[head] === IN ? spans[s].entries : undefined; link !== undefined; link = link.nextEntry) {
        const { source, cost } = link;
        if (source === NO_SPAN || states[exitNodes[source]] === OUT) balances[head] -= cost;
        else if (exitNodes[source] !== head) balances[head] += cost * storeCost;
      }
      for (let link = states[exit] === IN ? spans[s].exits : undefined; link !== undefined; link = link.nextExit) {
        const { target, cost } = link;
        if (target === NO_SPAN || states[headOf(target)] === OUT) balances[exit] -= cost * storeCost;
        else if (headOf(target) !== exit) balances[exit] += cost;
      }
    }
  }

  private dropLosers(): void {
    const { states, exitNodes, dropped } = this;
    for (let node = 0; node < states.length; node++) if (states[node] === IN) this.dropIfLosing(node);
    while (this.droppedCount > 0) {
      this.droppedCount--;
      const node = dropped[this.droppedCount];
      for (let link = this.entriesOf(node); link !== undefined; link = link.nextEntry) {
        if (link.source !== NO_SPAN) this.loseNeighbour(exitNodes[link.source], link);
      }
      for (let link = this.exitsOf(node); link !== undefined; link = link.nextExit) {
        if (link.target !== NO_SPAN) this.loseNeighbour(headOf(link.target), link);
      }
    }
  }

  /** Tells a node that the one at the other end of the link has gone out. */
  private loseNeighbour(node: SpanNode, link: Link): void {
    if (this.states[node] === OUT) return;
    this.balances[node] -= link.cost * this.swing;
    this.dropIfLosing(node);
  }

  private dropIfLosing(node: SpanNode): void {
    if (this.balances[node] > NEGLIGIBLE) return;
    this.states[node] = OUT;
    this.dropped[this.droppedCount] = node;
    this.droppedCount++;
  }

  /** The connected group of nodes around the seed. */
  private claimFrom(seed: SpanNode): Region {
    const { states, exitNodes, balances } = this;
    const nodes = [seed];
    let gain = 0;
    states[seed] = CLAIMED;
    for (let i = 0; i < nodes.length; i++) {
      const node = nodes[i];
      gain += balances[node];
      for (let link = this.entriesOf(node); link !== undefined; link = link.nextEntry) {
        if (link.source !== NO_SPAN) this.claim(exitNodes[link.source], nodes);
      }
      for (let link = this.exitsOf(node); link !== undefined; link = link.nextExit) {
        if (link.target === NO_SPAN) continue;
        const other = headOf(link.target);
        if (other === node || states[other] === OUT) continue;
        // Both balances count this link, but the group as a whole gains nothing by it.
        gain -= link.cost * this.swing;
        this.claim(other, nodes);
      }
    }
    return { nodes, gain };
  }

  private claim(node: SpanNode, nodes: SpanNode[]): void {
    if (this.states[node] !== IN) return;
    this.states[node] = CLAIMED;
    nodes.push(node);
  }

  private entriesOf(node: SpanNode): Link | undefined {
    return isHead(node) ? this.spans[spanOfNode(node)].entries : undefined;
  }

  private exitsOf(node: SpanNode): Link | undefined {
    const span = spanOfNode(node);
    return node === this.exitNodes[span] ? this.spans[span].exits : undefined;
  }
}
