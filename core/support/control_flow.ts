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

import { intTable, listOf, type ReadonlyTable } from "./tables.ts";

export const NO_BLOCK = -1;

/** A function's dominator tree and loops. Its tables are indexed by block, and the entry is block 0. */
export interface ControlFlow {
  /** The reachable blocks, in dominator preorder. */
  readonly order: readonly number[];
  /** A block's place in `order`, or -1 if it is unreachable. */
  readonly rank: ReadonlyTable;
  /** By block: the rank of the last block that it dominates. */
  readonly lastDominated: ReadonlyTable;
  /** By block: its immediate dominator. */
  readonly dominator: ReadonlyTable;
  /** By block: its reachable predecessors, once for each edge. */
  readonly predecessors: readonly (readonly number[])[];
  /** The header of the innermost loop around a block (a header's is itself), or `NO_BLOCK`. */
  readonly loop: ReadonlyTable;
  /** For a header, the header of the loop around its own, or `NO_BLOCK`. */
  readonly outerLoop: ReadonlyTable;
  /** By block: how many loops it is in. */
  readonly loopDepth: ReadonlyTable;
}

export function dominates(flow: Pick<ControlFlow, "rank" | "lastDominated">, above: number, below: number): boolean {
  return flow.rank[above] <= flow.rank[below] && flow.rank[below] <= flow.lastDominated[above];
}

export function isInLoop(flow: ControlFlow, block: number, header: number): boolean {
  let loop = flow.loop[block];
  while (loop !== NO_BLOCK && flow.loopDepth[loop] > flow.loopDepth[header]) loop = flow.outerLoop[loop];
  return loop === header;
}

/**
 * The tables that no result keeps. The analysis runs many times for each function, so it keeps them from one run
 * to the next, and carries nothing over in them.
 */
interface Workspace {
  /** A block's successors are `targets[first[block]]` up to `targets[first[block + 1]]`. */
  readonly first: Int32Array;
  readonly targets: Int32Array;
  readonly nextEdge: Int32Array;
  readonly arrivals: Int32Array;
  readonly preorder: Int32Array;
  readonly postorder: Int32Array;
  /** A block's place in `preorder`. */
  readonly number: Int32Array;
  readonly parent: Int32Array;
  /** By place in `preorder`: the place of the block's semidominator. */
  readonly semi: Int32Array;
  /** By place in `preorder`: the place of the block's ancestor in the forest, as far as paths have been compressed. */
  readonly ancestor: Int32Array;
  /** By place in `preorder`: the least semidominator on the way up to the block's `ancestor`. */
  readonly lowest: Int32Array;
  /** A stack of places in `preorder`, for compressing a path. */
  readonly path: Int32Array;
  /** How many blocks one dominates, besides itself. */
  readonly below: Int32Array;
}

let kept: Workspace | undefined;

function workspaceFor(blockCount: number, edgeCount: number): Workspace {
  const needed = Math.max(blockCount, edgeCount) + 1;
  if (kept !== undefined && kept.first.length >= needed) return kept;
  const table = (): Int32Array => new Int32Array(2 * needed + 256);
  // deno-fmt-ignore
  kept = {
    first: table(), targets: table(), nextEdge: table(), arrivals: table(), preorder: table(), postorder: table(),
    number: table(), parent: table(), semi: table(), ancestor: table(), lowest: table(), path: table(),
    below: table(),
  };
  return kept;
}

export function analyzeControlFlow(successors: readonly (readonly number[])[]): ControlFlow {
  let edgeCount = 0;
  for (let block = 0; block < successors.length; block++) edgeCount += successors[block].length;
  const space = workspaceFor(successors.length, edgeCount);
  const { first, targets } = space;
  for (let block = 0, at = 0; block < successors.length; first[++block] = at) {
    const list = successors[block];
    for (let i = 0; i < list.length; i++) targets[at++] = list[i];
  }
  return analyze(successors.length, space);
}

/** The dominators and loops of the blocks of a DAG or of machine code. */
export function controlFlowOf(blocks: readonly { readonly edges: readonly { target: number }[] }[]): ControlFlow {
  let edgeCount = 0;
  for (let block = 0; block < blocks.length; block++) edgeCount += blocks[block].edges.length;
  const space = workspaceFor(blocks.length, edgeCount);
  const { first, targets } = space;
  for (let block = 0, at = 0; block < blocks.length; first[++block] = at) {
    const { edges } = blocks[block];
    for (let i = 0; i < edges.length; i++) targets[at++] = edges[i].target;
  }
  return analyze(blocks.length, space);
}

let loneBlock: ControlFlow | undefined;

function analyze(count: number, space: Workspace): ControlFlow {
  if (count !== 1 || space.first[1] !== 0) return findFlow(count, space);
  return loneBlock ??= findFlow(count, space);
}

function findFlow(count: number, space: Workspace): ControlFlow {
  const search = depthFirst(count, space);
  const dominator = findDominators(search, space);
  const { reached, predecessors } = search;
  const { postorder, below } = space;
  const rank = intTable(count, NO_BLOCK);
  const lastDominated = intTable(count, NO_BLOCK);
  for (let block = 0; block < count; block++) below[block] = 0;
  for (let i = 0; i < reached - 1; i++) below[dominator[postorder[i]]] += below[postorder[i]] + 1;
  const order = new Array<number>(reached);
  order[0] = 0;
  rank[0] = 0;
  lastDominated[0] = 0;
  for (let i = reached - 2; i >= 0; i--) {
    // A parent's `lastDominated` grows as its children claim their runs.
    const block = postorder[i];
    const parent = dominator[block];
    rank[block] = lastDominated[parent] + 1;
    lastDominated[block] = rank[block];
    lastDominated[parent] += below[block] + 1;
    order[rank[block]] = block;
  }

  const loop = intTable(count, NO_BLOCK);
  const loopDepth = intTable(count);
  const outerLoop = search.hasCycle ? intTable(count, NO_BLOCK) : loop;
  const flow = { order, rank, lastDominated, dominator, predecessors, loop, outerLoop, loopDepth };
  if (search.hasCycle) findLoops(flow);
  return flow;
}

interface Search {
  /** How many blocks the workspace's two orders list. */
  readonly reached: number;
  readonly predecessors: readonly (readonly number[])[];
  readonly hasCycle: boolean;
}

const FINISHED = -1;

function depthFirst(count: number, space: Workspace): Search {
  const { first, targets, nextEdge, arrivals, preorder, postorder, number, parent } = space;
  const predecessors = listOf<number[]>(count);
  for (let block = 0; block < count; block++) {
    arrivals[block] = 0;
    number[block] = 0;
  }
  for (let edge = 0; edge < first[count]; edge++) arrivals[targets[edge]]++;
  for (let block = 0; block < count; block++) {
    predecessors[block] = new Array<number>(arrivals[block]);
    arrivals[block] = 0;
    nextEdge[block] = first[block + 1];
  }
  let reached = 1;
  let finished = 0;
  let hasCycle = false;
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
      number[next] = reached;
      preorder[reached++] = next;
      parent[next] = block;
      block = next;
    }
  }
  for (let block = 0; reached < count && block < count; block++) {
    if (predecessors[block].length > arrivals[block]) predecessors[block].length = arrivals[block];
  }
  return { reached, predecessors, hasCycle };
}

function findDominators({ reached, predecessors }: Search, space: Workspace): Int32Array {
  const { preorder, number, parent, semi, ancestor, lowest, path } = space;
  const dominator = intTable(predecessors.length, NO_BLOCK);
  for (let i = reached - 1; i > 0; i--) {
    const block = preorder[i];
    const sources = predecessors[block];
    let best = i;
    for (let k = 0; k < sources.length; k++) {
      let from = number[sources[k]];
      if (from > i) {
        let length = 0;
        for (let at = from; ancestor[at] > i; at = ancestor[at]) path[length++] = at;
        while (length > 0) {
          const at = path[--length];
          const above = ancestor[at];
          if (lowest[above] < lowest[at]) lowest[at] = lowest[above];
          ancestor[at] = ancestor[above];
        }
        from = lowest[from];
      }
      if (from < best) best = from;
    }
    semi[i] = best;
    lowest[i] = best;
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
function findLoops(flow: ControlFlow & Record<"loop" | "outerLoop" | "loopDepth", Int32Array>): void {
  const { order, predecessors, loop, outerLoop, loopDepth } = flow;
  // A short cut from a header toward the outermost loop found around it so far.
  const outermost = intTable(loop.length, NO_BLOCK);
  const pending: number[] = [];
  for (let i = order.length - 1; i >= 0; i--) {
    const header = order[i];
    const entries = predecessors[header];
    let count = 0;
    for (let k = 0; k < entries.length; k++) if (dominates(flow, header, entries[k])) pending[count++] = entries[k];
    if (count > 0) loop[header] = header;
    while (count > 0) {
      let block = pending[--count];
      if (loop[block] === NO_BLOCK) loop[block] = header;
      else {
        block = rootOf(loop[block], outermost);
        if (block === header) continue;
        outerLoop[block] = header;
        outermost[block] = header;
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
