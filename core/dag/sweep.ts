/**
 * Turns a builder's blocks into a snapshot: counts uses, and drops what nothing needs.
 *
 * One backward scan meets each node after its users, and so knows whether it is needed. An edge's argument counts
 * only once its parameter is needed, so a cycle of parameters that feed only each other dies too. The scan cannot
 * know that for a back edge; such arguments wait, and a worklist settles them afterwards.
 *
 * @module
 */

import type { FrameSlot } from "../machine/code.ts";
import type { ControlFlow } from "../support/control_flow.ts";
import { intTable } from "../support/tables.ts";
import { type Block, type Dag, type Edge, isEffect, NO_EDGES, NO_NODES, type Node } from "./dag.ts";
import type { Lineage } from "./lineage.ts";
import { Op } from "./op.ts";
import { edgeTo } from "./structured.ts";

const UNREACHABLE: Block = {
  parameters: NO_NODES,
  nodes: NO_NODES,
  edges: NO_EDGES,
  label: undefined,
  landingPad: undefined,
};

/** By parameter, the arguments that the scan passed before it had met a use of that parameter. */
type Waiting = Map<Node, Node[]>;

/** Blocks that lose nothing are kept as they are. */
export function sweep(
  blocks: readonly Block[],
  slots: readonly FrameSlot[],
  idCount: number,
  flow: ControlFlow,
  lineage?: Lineage,
): Dag {
  const { order } = flow;
  const uses = intTable(idCount);
  const waiting: Waiting = new Map();
  const doubtful: number[] = [];
  for (let rank = order.length - 1; rank >= 0; rank--) {
    if (!scanBlock(blocks[order[rank]], blocks, uses, waiting)) doubtful.push(order[rank]);
  }
  if (waiting.size > 0) countWaiting(waiting, uses);
  const swept = blocks.slice();
  for (let i = 0; i < doubtful.length; i++) swept[doubtful[i]] = sweepBlock(blocks[doubtful[i]], blocks, uses);
  if (order.length < blocks.length) {
    for (let index = 0; index < blocks.length; index++) if (flow.rank[index] < 0) swept[index] = UNREACHABLE;
  }
  return { blocks: swept, slots, idCount, flow, uses, lineage };
}

/** Counts the uses by what is known to be needed, and says whether that is everything in the block. */
function scanBlock(block: Block, blocks: readonly Block[], uses: Int32Array, waiting: Waiting): boolean {
  const { parameters, nodes, edges } = block;
  let isAllNeeded = true;
  for (let i = 0; i < edges.length; i++) {
    const { target, arguments: values } = edges[i];
    if (values.length > 0 && !scanArguments(values, blocks[target].parameters, uses, waiting)) isAllNeeded = false;
  }
  let effect: Node | undefined = nodes[nodes.length - 1];
  for (let i = nodes.length - 1; i >= 0; i--) {
    const node = nodes[i];
    if (node === effect) effect = node.chain;
    else if (uses[node.id] === 0) {
      isAllNeeded = false;
      continue;
    }
    const { operands } = node;
    for (let k = 0; k < operands.length; k++) uses[operands[k].id]++;
  }
  return isAllNeeded && (parameters.length === 0 || areAllUsed(parameters, uses));
}

function scanArguments(
  values: readonly Node[],
  parameters: readonly Node[],
  uses: Int32Array,
  waiting: Waiting,
): boolean {
  let isAllNeeded = true;
  for (let i = 0; i < values.length; i++) {
    if (uses[parameters[i].id] > 0) {
      uses[values[i].id]++;
      continue;
    }
    const earlier = waiting.get(parameters[i]);
    if (earlier === undefined) waiting.set(parameters[i], [values[i]]);
    else earlier.push(values[i]);
    isAllNeeded = false;
  }
  return isAllNeeded;
}

function countWaiting(waiting: Waiting, uses: Int32Array): void {
  const pending = [...waiting.keys()].filter(({ id }) => uses[id] > 0);
  while (pending.length > 0) countInputs(pending.pop()!, waiting, uses, pending);
}

function countInputs(node: Node, waiting: Waiting, uses: Int32Array, pending: Node[]): void {
  const inputs = node.op === Op.parameter ? waiting.get(node) ?? NO_NODES : node.operands;
  for (let i = 0; i < inputs.length; i++) {
    if (uses[inputs[i].id]++ === 0 && !isEffect(inputs[i])) pending.push(inputs[i]);
  }
}

function sweepBlock(block: Block, blocks: readonly Block[], uses: Int32Array): Block {
  const { label, landingPad } = block;
  const parameters = liveNodes(block.parameters, uses);
  const nodes = liveNodes(block.nodes, uses);
  const edges = liveEdges(block.edges, blocks, uses);
  const isWhole = parameters === block.parameters && nodes === block.nodes && edges === block.edges;
  return isWhole ? block : { parameters, nodes, edges, label, landingPad };
}

/** The nodes that are needed. It gives back the list itself if all are. */
function liveNodes(nodes: readonly Node[], uses: Int32Array): readonly Node[] {
  let live: Node[] | undefined;
  let count = 0;
  for (let i = 0; i < nodes.length; i++) {
    const node = nodes[i];
    if (uses[node.id] === 0 && !isEffect(node)) live ??= nodes.slice();
    else if (live === undefined) count++;
    else live[count++] = node;
  }
  if (live !== undefined) live.length = count;
  return live ?? nodes;
}

/** The edges, without the arguments of dead parameters. */
function liveEdges(edges: readonly Edge[], blocks: readonly Block[], uses: Int32Array): readonly Edge[] {
  let live: Edge[] | undefined;
  for (let i = 0; i < edges.length; i++) {
    const { parameters } = blocks[edges[i].target];
    if (areAllUsed(parameters, uses)) continue;
    live ??= edges.slice();
    live[i] = trimmed(edges[i], parameters, uses);
  }
  return live ?? edges;
}

function trimmed({ target, arguments: values, weight }: Edge, parameters: readonly Node[], uses: Int32Array): Edge {
  return edgeTo(target, values.filter((_, i) => uses[parameters[i].id] > 0), weight);
}

function areAllUsed(nodes: readonly Node[], uses: Int32Array): boolean {
  for (let i = 0; i < nodes.length; i++) if (uses[nodes[i].id] === 0) return false;
  return true;
}
