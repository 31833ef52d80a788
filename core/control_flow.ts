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

export function analyzeControlFlow(successors: readonly (readonly number[])[]): ControlFlow {
  const count = successors.length;
  const tables = new Int32Array(count * 12).fill(NO_BLOCK);
  let taken = 0;
  const table = (): Int32Array => tables.subarray(taken, taken += count);

  const search = depthFirst(successors, table(), table());
  const dominator = findDominators(search, table(), table(), table(), table());

  const { postorder, predecessors } = search;
  const rank = table(), lastDominated = table(), size = table().fill(1);
  for (const block of postorder) if (block !== 0) size[dominator[block]] += size[block];
  const order = postorder.slice();
  for (let i = postorder.length - 1; i >= 0; i--) {
    // A parent's `lastDominated` grows as its children claim their runs.
    const block = postorder[i], parent = dominator[block];
    rank[block] = lastDominated[block] = block === 0 ? 0 : lastDominated[parent] + 1;
    if (block !== 0) lastDominated[parent] += size[block];
    order[rank[block]] = block;
  }

  const flow = {
    order,
    rank,
    lastDominated,
    dominator,
    predecessors,
    loop: table(),
    outerLoop: table(),
    loopDepth: table(),
  };
  findLoops(flow, size.fill(NO_BLOCK));
  return flow;
}

interface Search {
  readonly preorder: readonly number[];
  readonly postorder: readonly number[];
  /** A block's place in `preorder`. */
  readonly number: Int32Array;
  readonly parent: Int32Array;
  readonly predecessors: readonly (readonly number[])[];
}

function depthFirst(successors: readonly (readonly number[])[], number: Int32Array, parent: Int32Array): Search {
  const predecessors = successors.map((): number[] => []);
  const preorder = [0], postorder: number[] = [], remaining = [successors[0].length];
  number[0] = 0;
  for (let block = 0; block !== NO_BLOCK;) {
    // Last successor first, so that the reverse postorder follows the text.
    const edge = --remaining[remaining.length - 1];
    if (edge < 0) {
      postorder.push(block);
      remaining.pop();
      block = parent[block];
      continue;
    }
    const next = successors[block][edge];
    predecessors[next].push(block);
    if (number[next] !== NO_BLOCK) continue;
    number[next] = preorder.push(next) - 1;
    parent[next] = block;
    remaining.push(successors[next].length);
    block = next;
  }
  return { preorder, postorder, number, parent, predecessors };
}

function findDominators(
  { preorder, number, parent, predecessors }: Search,
  dominator: Int32Array,
  semi: Int32Array,
  ancestor: Int32Array,
  lowest: Int32Array,
): Int32Array {
  const path: number[] = [];
  for (let i = preorder.length - 1; i > 0; i--) {
    const block = preorder[i];
    let best = i;
    for (const from of predecessors[block]) {
      if (number[from] <= i) {
        best = Math.min(best, number[from]);
        continue;
      }
      for (let at = from; number[ancestor[at]] > i; at = ancestor[at]) path.push(at);
      while (path.length) {
        const at = path.pop()!;
        lowest[at] = Math.min(lowest[at], lowest[ancestor[at]]);
        ancestor[at] = ancestor[ancestor[at]];
      }
      best = Math.min(best, lowest[from]);
    }
    semi[block] = lowest[block] = best;
    ancestor[block] = parent[block];
  }
  for (let i = 1; i < preorder.length; i++) {
    const block = preorder[i];
    let above = parent[block];
    while (number[above] > semi[block]) above = dominator[above];
    dominator[block] = above;
  }
  return dominator;
}

/** Fills the loop tables. `outermost` short-cuts from a header to the outermost loop found around it so far. */
function findLoops(flow: ControlFlow, outermost: Int32Array): void {
  const { order, predecessors, loop, outerLoop, loopDepth } = flow;
  const pending: number[] = [];
  for (let i = order.length - 1; i >= 0; i--) {
    const header = order[i];
    for (const from of predecessors[header]) if (dominates(flow, header, from)) pending.push(from);
    if (pending.length) loop[header] = header;
    while (pending.length) {
      let block = pending.pop()!;
      if (loop[block] === NO_BLOCK) loop[block] = header;
      else {
        const inner = loop[block];
        for (block = inner; outermost[block] !== NO_BLOCK;) block = outermost[block];
        if (inner !== block) outermost[inner] = block;
        if (block === header) continue;
        outerLoop[block] = outermost[block] = header;
      }
      for (const from of predecessors[block]) pending.push(from);
    }
  }
  loopDepth.fill(0);
  for (const block of order) {
    if (loop[block] === block) loopDepth[block] = outerLoop[block] === NO_BLOCK ? 1 : loopDepth[outerLoop[block]] + 1;
    else if (loop[block] !== NO_BLOCK) loopDepth[block] = loopDepth[loop[block]];
  }
}
