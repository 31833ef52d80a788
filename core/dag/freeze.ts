/**
 * Freezes snapshots, so that a phase that writes into one throws at once. It more than doubles what a node costs, so
 * only `verify` asks for it. Typed arrays cannot be frozen.
 *
 * @module
 */

import type { Dag, Node } from "./dag.ts";

/** Also freezes its list of operands, but not the nodes in it. */
export function freezeNode(node: Node): Node {
  Object.freeze(node.operands);
  return Object.freeze(node);
}

function freezeAll(nodes: readonly Node[]): void {
  for (const node of Object.freeze(nodes)) {
    freezeNode(node);
    // A leaf is in no block's list.
    node.operands.forEach(freezeNode);
  }
}

export function freezeDag(dag: Dag): void {
  for (const block of Object.freeze(dag.blocks)) {
    freezeAll(block.parameters);
    freezeAll(block.nodes);
    for (const edge of Object.freeze(block.edges)) freezeAll(Object.freeze(edge).arguments);
    Object.freeze(block);
  }
  for (const slot of Object.freeze(dag.slots)) Object.freeze(slot);
  Object.freeze(dag.flow);
  Object.freeze(dag);
}
