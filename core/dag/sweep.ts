/**
 * Turns a builder's blocks into a snapshot: counts uses, and drops what nothing needs.
 *
 * Marking starts from the effects. An edge's argument counts only once its parameter is needed, so
 * a cycle of parameters that feed only each other dies too.
 *
 * @module
 */

import type { FrameSlot } from "../machine/code.ts";
import type { ControlFlow } from "../support/control_flow.ts";
import { intTable, listOf, pushAt } from "../support/tables.ts";
import { type Block, type Dag, type Edge, isEffect, type Node } from "./dag.ts";
import { Op } from "./op.ts";

const UNREACHABLE: Block = { parameters: [], nodes: [], edges: [], label: undefined, landingPad: undefined };

export function sweep(blocks: readonly Block[], slots: readonly FrameSlot[], idCount: number, flow: ControlFlow): Dag {
  const uses = countUses(blocks, idCount, flow);
  const swept = listOf<Block>(blocks.length);
  const parameters = listOf<readonly Node[]>(blocks.length);
  for (let i = 0; i < blocks.length; i++) parameters[i] = liveNodes(blocks[i].parameters, uses);
  const trim = ({ target, arguments: values, weight }: Edge): Edge => (
    { target, arguments: values.filter((_, i) => uses[blocks[target].parameters[i].id] > 0), weight }
  );
  for (let index = 0; index < blocks.length; index++) {
    const { nodes, edges, label, landingPad } = blocks[index];
    let isStale = false;
    for (let i = 0; i < edges.length; i++) {
      isStale ||= parameters[edges[i].target] !== blocks[edges[i].target].parameters;
    }
    swept[index] = flow.rank[index] < 0 ? UNREACHABLE : {
      parameters: parameters[index],
      nodes: liveNodes(nodes, uses),
      edges: isStale ? edges.map(trim) : edges,
      label,
      landingPad,
    };
  }
  return { blocks: swept, slots, idCount, flow, uses };
}

/** The nodes that are used. It gives back the list itself if all are. */
function liveNodes(nodes: readonly Node[], uses: Int32Array): readonly Node[] {
  let dead = 0;
  for (let i = 0; i < nodes.length; i++) if (uses[nodes[i].id] === 0 && !isEffect(nodes[i])) dead++;
  if (dead === 0) return nodes;
  const live = listOf<Node>(nodes.length - dead);
  for (let i = 0, count = 0; i < nodes.length; i++) {
    if (uses[nodes[i].id] > 0 || isEffect(nodes[i])) live[count++] = nodes[i];
  }
  return live;
}

function countUses(blocks: readonly Block[], idCount: number, { order }: ControlFlow): Int32Array {
  const uses = intTable(idCount);
  const parameterIndex = intTable(idCount);
  const incoming = listOf<Edge[] | undefined>(blocks.length);
  const pending: Node[] = [];
  for (let rank = 0; rank < order.length; rank++) {
    const { parameters, edges } = blocks[order[rank]];
    for (let i = 0; i < parameters.length; i++) parameterIndex[parameters[i].id] = i;
    for (let i = 0; i < edges.length; i++) {
      if (edges[i].arguments.length > 0) pushAt(incoming, edges[i].target, edges[i]);
    }
  }
  for (let rank = 0; rank < order.length; rank++) {
    const { nodes } = blocks[order[rank]];
    for (let effect: Node | undefined = nodes[nodes.length - 1]; effect !== undefined; effect = effect.chain) {
      for (let node: Node | undefined = effect; node !== undefined; node = pending.pop()) {
        if (node.op === Op.parameter) {
          const edges = incoming[node.block]!;
          const index = parameterIndex[node.id];
          for (let i = 0; i < edges.length; i++) use(edges[i].arguments[index], uses, pending);
        } else for (let i = 0; i < node.operands.length; i++) use(node.operands[i], uses, pending);
      }
    }
  }
  return uses;
}

function use(node: Node, uses: Int32Array, pending: Node[]): void {
  if (uses[node.id]++ === 0 && node.block >= 0 && !isEffect(node)) pending.push(node);
}
