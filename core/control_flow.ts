/**
 * Dominators and loops of a graph of blocks, for IR, DAGs and machine code alike.
 *
 * Dominators come from the semi-NCA algorithm, which stays near linear where the iterative one
 * turns quadratic (a block with thousands of predecessors down a long chain). Blocks are then listed
 * in a preorder of the dominator tree with siblings in reverse postorder, so a block follows its
 * forward predecessors and the blocks that it dominates are a contiguous run. Loops are natural loops,
 * found innermost first; a cycle with two entries is not counted as one.
 *
 * @module
 */

import { intTable, listOf } from "./tables.ts";

export const NO_BLOCK = -1;

/** Tables are indexed by block. The entry is block 0. */
export interface ControlFlow {
  /** The reachable blocks, in dominator preorder. */
  readonly order: readonly number[];
  /** A block's place in `order`, or -1 if it is unreachable. */
  readonly rank: Int32Array;
  /** The rank of the last block that it dominates. */
  readonly lastDominated: Int32Array;
  readonly dominator: Int32Array;
  /** Reachable ones, once for each edge. */
  readonly predecessors: readonly (readonly number[])[];
  /** The header of the innermost loop around a block (a header's is itself), or `NO_BLOCK`. */
  readonly loop: Int32Array;
  /** For a header, the header of the loop around its own, or `NO_BLOCK`. */
  readonly outerLoop: Int32Array;
  readonly loopDepth: Int32Array;
}

export function dominates(flow: Pick<ControlFlow, "rank" | "lastDominated">, above: number, below: number): boolean {
  return flow.rank[above] <= flow.rank[below] && flow.rank[below] <= flow.lastDominated[above];
}

export function isInLoop(flow: ControlFlow, block: number, header: number): boolean {
  let loop = flow.loop[block];
  while (loop !== NO_BLOCK && flow.loopDepth[loop] > flow.loopDepth[header]) loop = flow.outerLoop[loop];
  return loop === header;
}

/** A block's successors are `targets[first[block]]` up to `targets[first[block + 1]]`. */
interface Graph {
  readonly first: Int32Array;
  readonly targets: Int32Array;
}

export function analyzeControlFlow(successors: readonly (readonly number[])[]): ControlFlow {
  const count = successors.length, first = intTable(count + 1);
  for (let block = 0; block < count; block++) first[block + 1] = first[block] + successors[block].length;
  const targets = intTable(first[count]);
  for (let block = 0, at = 0; block < count; block++) {
    const list = successors[block];
    for (let i = 0; i < list.length; i++) targets[at++] = list[i];
  }
  return analyze({ first, targets });
}

/** The same, for the blocks of a DAG or of machine code. */
export function controlFlowOf(blocks: readonly { readonly edges: readonly { target: number }[] }[]): ControlFlow {
  const count = blocks.length, first = intTable(count + 1);
  for (let block = 0; block < count; block++) first[block + 1] = first[block] + blocks[block].edges.length;
  const targets = intTable(first[count]);
  for (let block = 0, at = 0; block < count; block++) {
    const { edges } = blocks[block];
    for (let i = 0; i < edges.length; i++) targets[at++] = edges[i].target;
  }
  return analyze({ first, targets });
}

let loneBlock: ControlFlow | undefined;

function analyze(graph: Graph): ControlFlow {
  return graph.first.length === 2 && graph.targets.length === 0 ? loneBlock ??= findFlow(graph) : findFlow(graph);
}

function findFlow(graph: Graph): ControlFlow {
  const search = depthFirst(graph), dominator = findDominators(search);
  const { reached, postorder, predecessors } = search, count = predecessors.length;
  const rank = intTable(count, NO_BLOCK), lastDominated = intTable(count, NO_BLOCK), below = intTable(count);
  for (let i = 0; i < reached - 1; i++) below[dominator[postorder[i]]] += below[postorder[i]] + 1;
  const order = new Array<number>(reached);
  order[0] = rank[0] = lastDominated[0] = 0;
  for (let i = reached - 2; i >= 0; i--) {
    // A parent's `lastDominated` grows as its children claim their runs.
    const block = postorder[i], parent = dominator[block];
    rank[block] = lastDominated[block] = lastDominated[parent] + 1;
    lastDominated[parent] += below[block] + 1;
    order[rank[block]] = block;
  }

  const loop = intTable(count, NO_BLOCK), outerLoop = intTable(count, NO_BLOCK), loopDepth = intTable(count);
  const flow = { order, rank, lastDominated, dominator, predecessors, loop, outerLoop, loopDepth };
  if (search.hasCycle) findLoops(flow);
  return flow;
}

interface Search {
  /** How many blocks the two orders list. */
  readonly reached: number;
  readonly preorder: Int32Array;
  readonly postorder: Int32Array;
  /** A block's place in `preorder`. */
  readonly number: Int32Array;
  readonly parent: Int32Array;
  readonly predecessors: readonly (readonly number[])[];
  readonly hasCycle: boolean;
}

const FINISHED = -1;

function depthFirst({ first, targets }: Graph): Search {
  const count = first.length - 1, preorder = intTable(count), postorder = intTable(count);
  const number = intTable(count), parent = intTable(count), nextEdge = intTable(count);
  const arrivals = intTable(count), predecessors = listOf<number[]>(count);
  for (let edge = 0; edge < targets.length; edge++) arrivals[targets[edge]]++;
  for (let block = 0; block < count; block++) {
    predecessors[block] = new Array<number>(arrivals[block]);
    arrivals[block] = 0;
    nextEdge[block] = first[block + 1];
  }
  let reached = 1, finished = 0, hasCycle = false;
  parent[0] = NO_BLOCK;
  for (let block = 0; block !== NO_BLOCK;) {
    if (nextEdge[block] === first[block]) {
      nextEdge[block] = FINISHED;
      postorder[finished++] = block;
      block = parent[block];
      continue;
    }
    // Last successor first, so that the reverse postorder follows the text.
    const next = targets[--nextEdge[block]];
    predecessors[next][arrivals[next]++] = block;
    if (next === 0 || number[next] !== 0) hasCycle ||= nextEdge[next] !== FINISHED;
    else {
      preorder[number[next] = reached++] = next;
      parent[next] = block;
      block = next;
    }
  }
  for (let block = 0; reached < count && block < count; block++) {
    if (predecessors[block].length > arrivals[block]) predecessors[block].length = arrivals[block];
  }
  return { reached, preorder, postorder, number, parent, predecessors, hasCycle };
}

function findDominators({ reached, preorder, number, parent, predecessors }: Search): Int32Array {
  const count = predecessors.length, dominator = intTable(count, NO_BLOCK);
  // These speak of blocks by their places in `preorder`.
  const semi = intTable(reached), ancestor = intTable(reached), lowest = intTable(reached), path = intTable(reached);
  for (let i = reached - 1; i > 0; i--) {
    const block = preorder[i], sources = predecessors[block];
    let best = i;
    for (let k = 0; k < sources.length; k++) {
      let from = number[sources[k]];
      if (from > i) {
        let length = 0;
        for (let at = from; ancestor[at] > i; at = ancestor[at]) path[length++] = at;
        while (length > 0) {
          const at = path[--length], above = ancestor[at];
          if (lowest[above] < lowest[at]) lowest[at] = lowest[above];
          ancestor[at] = ancestor[above];
        }
        from = lowest[from];
      }
      if (from < best) best = from;
    }
    semi[i] = lowest[i] = best;
    ancestor[i] = number[parent[block]];
  }
  for (let i = 1; i < reached; i++) {
    const block = preorder[i];
    let above = parent[block];
    while (number[above] > semi[i]) above = dominator[above];
    dominator[block] = above;
  }
  return dominator;
}

/** Fills the loop tables. */
function findLoops(flow: ControlFlow): void {
  const { order, predecessors, loop, outerLoop, loopDepth } = flow;
  // A short cut from a header toward the outermost loop found around it so far.
  const outermost = intTable(loop.length, NO_BLOCK), pending: number[] = [];
  for (let i = order.length - 1; i >= 0; i--) {
    const header = order[i], entries = predecessors[header];
    let count = 0;
    for (let k = 0; k < entries.length; k++) if (dominates(flow, header, entries[k])) pending[count++] = entries[k];
    if (count > 0) loop[header] = header;
    while (count > 0) {
      let block = pending[--count];
      if (loop[block] === NO_BLOCK) loop[block] = header;
      else {
        block = rootOf(loop[block], outermost);
        if (block === header) continue;
        outerLoop[block] = outermost[block] = header;
      }
      const sources = predecessors[block];
      for (let k = 0; k < sources.length; k++) pending[count++] = sources[k];
    }
  }
  for (let i = 0; i < order.length; i++) {
    const block = order[i];
    if (loop[block] === block) loopDepth[block] = outerLoop[block] === NO_BLOCK ? 1 : loopDepth[outerLoop[block]] + 1;
    else if (loop[block] !== NO_BLOCK) loopDepth[block] = loopDepth[loop[block]];
  }
}

/** Follows the links to their end, and halves the way for next time. */
function rootOf(start: number, links: Int32Array): number {
  let at = start;
  while (links[at] !== NO_BLOCK) {
    if (links[links[at]] !== NO_BLOCK) links[at] = links[links[at]];
    at = links[at];
  }
  return at;
}
