/**
 * Freezes snapshots, so that a phase that writes into one throws at once. It more than doubles what a node costs, so
 * only `verify` asks for it. Typed arrays cannot be frozen.
 *
 * @module
 */

import type { Dag, Node } from "../core/dag/dag.ts";
import type { Body } from "../core/ir/instruction.ts";
import type { Code } from "../core/machine/code.ts";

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

export function freezeBody(body: Body): void {
  freezeBlocks(body.blocks);
  Object.freeze(body.parameters);
  Object.freeze(body);
}

export function freezeCode(code: Code): void {
  freezeBlocks(code.blocks);
  for (const { parameters, edges } of code.blocks) {
    Object.freeze(parameters);
    for (const edge of Object.freeze(edges)) Object.freeze(Object.freeze(edge).arguments);
  }
  for (const list of [code.virtuals, code.slots, code.tables]) Object.freeze(list).forEach(Object.freeze);
  Object.freeze(code);
}

function freezeBlocks(blocks: Body["blocks"] | Code["blocks"]): void {
  for (const block of Object.freeze(blocks)) {
    for (const instruction of Object.freeze(block.instructions)) Object.freeze(Object.freeze(instruction).operands);
    Object.freeze(block);
  }
}
