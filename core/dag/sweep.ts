/**
 * Turns a builder's blocks into a snapshot: counts uses, and drops what nothing needs.
 *
 * Marking starts from the effects. An edge's argument counts only once its parameter is needed, so
 * a cycle of parameters that feed only each other dies too.
 *
 * @module
 */

import type { ControlFlow } from "../control_flow.ts";
import type { FrameSlot } from "../machine/code.ts";
import { type Block, type Dag, type Edge, isEffect, type Node } from "./dag.ts";
import { Op } from "./op.ts";

const UNREACHABLE: Block = { parameters: [], nodes: [], edges: [], label: undefined, landingPad: undefined };

export function sweep(blocks: readonly Block[], slots: readonly FrameSlot[], idCount: number, flow: ControlFlow): Dag {
  const uses = countUses(blocks, idCount, flow);
  const isUsed = (node: Node): boolean => uses[node.id] > 0;
  const isLive = (node: Node): boolean => uses[node.id] > 0 || isEffect(node);
  const losesParameters = blocks.map((block) => !block.parameters.every(isUsed));
  const isStale = (edge: Edge): boolean => losesParameters[edge.target];
  const trim = (edge: Edge): Edge => ({
    target: edge.target,
    arguments: edge.arguments.filter((_, i) => isUsed(blocks[edge.target].parameters[i])),
    weight: edge.weight,
  });
  const swept = blocks.map((block, index): Block =>
    flow.rank[index] < 0 ? UNREACHABLE : {
      parameters: losesParameters[index] ? block.parameters.filter(isUsed) : block.parameters,
      nodes: block.nodes.every(isLive) ? block.nodes : block.nodes.filter(isLive),
      edges: block.edges.some(isStale) ? block.edges.map(trim) : block.edges,
      label: block.label,
      landingPad: block.landingPad,
    }
  );
  return { blocks: swept, slots, idCount, flow, uses };
}

function countUses(blocks: readonly Block[], idCount: number, flow: ControlFlow): Int32Array {
  const uses = new Int32Array(idCount), parameterIndex = new Int32Array(idCount);
  const incoming: (Edge[] | undefined)[] = new Array(blocks.length);
  const pending: Node[] = [];
  for (const index of flow.order) {
    const { parameters, nodes, edges } = blocks[index];
    for (let i = 0; i < parameters.length; i++) parameterIndex[parameters[i].id] = i;
    for (const edge of edges) if (edge.arguments.length) (incoming[edge.target] ??= []).push(edge);
    for (let effect: Node | undefined = nodes[nodes.length - 1]; effect; effect = effect.chain) pending.push(effect);
  }
  const use = (node: Node): void => {
    if (uses[node.id]++ === 0 && node.block >= 0 && !isEffect(node)) pending.push(node);
  };
  while (pending.length) {
    const node = pending.pop()!;
    if (node.op === Op.parameter) {
      for (const edge of incoming[node.block]!) use(edge.arguments[parameterIndex[node.id]]);
    } else for (let i = 0; i < node.operands.length; i++) use(node.operands[i]);
  }
  return uses;
}
