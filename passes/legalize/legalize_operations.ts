/**
 * Replaces each operation that the target lacks. Replacements are made through the same builder, so
 * they are legalized in turn as they appear, and one forward walk is enough.
 *
 * Requires: every type is legal.
 * Ensures: every node is legal.
 *
 * @module
 */

import type { DagBuilder, Simplifier } from "../../core/dag/builder.ts";
import type { Block, CallLike, Dag, Node } from "../../core/dag/dag.ts";
import { isTerminator, Op } from "../../core/dag/op.ts";
import { rewrite } from "../../core/dag/rewrite.ts";
import { edgeTo } from "../../core/dag/structured.ts";
import { NO_BLOCK } from "../../core/support/control_flow.ts";
import type { Legality } from "../../core/target/legality.ts";
import type { Lowering } from "../../core/target/target.ts";
import { actionOf, hasCustomLeaves, isCustomLeaf } from "./actions.ts";
import { OperationLegalizer } from "./operation.ts";

export function legalizeOperations(dag: Dag, lowering: Lowering): Dag {
  const { legality } = lowering.target;
  return isAllLegal(dag, legality) ? dag : rewrite(dag, legalizer(lowering));
}

function isAllLegal({ blocks }: Dag, legality: Legality): boolean {
  const checksLeaves = hasCustomLeaves(legality);
  for (let index = 0; index < blocks.length; index++) {
    if (!areLegal(blocks[index].nodes, legality) || checksLeaves && usesCustomLeaf(blocks[index], legality)) {
      return false;
    }
  }
  return true;
}

function areLegal(nodes: readonly Node[], legality: Legality): boolean {
  for (let i = 0; i < nodes.length; i++) if (actionOf(legality, nodes[i]) !== "legal") return false;
  return true;
}

function usesCustomLeaf({ nodes, edges }: Block, legality: Legality): boolean {
  for (let i = 0; i < nodes.length; i++) if (hasCustomLeaf(nodes[i].operands, legality)) return true;
  for (let i = 0; i < edges.length; i++) if (hasCustomLeaf(edges[i].arguments, legality)) return true;
  return false;
}

function hasCustomLeaf(values: readonly Node[], legality: Legality): boolean {
  for (let i = 0; i < values.length; i++) {
    if (values[i].block === NO_BLOCK && isCustomLeaf(legality, values[i])) return true;
  }
  return false;
}

function legalizer(lowering: Lowering): Simplifier {
  const operations = new OperationLegalizer(lowering);
  const lowerLeaves = hasCustomLeaves(lowering.target.legality) ? leafLowerer(lowering) : undefined;
  return (node, b) => operations.lower(node, b) ?? lowerLeaves?.(node, b);
}

/** Leaves belong to no block, so a custom one is lowered where it is used. */
function leafLowerer(lowering: Lowering): Simplifier {
  const { legality } = lowering.target;
  const inProgress: Node[] = [];
  const isPending = (node: Node): boolean => isCustomLeaf(legality, node) && !inProgress.includes(node);

  function lower(leaf: Node, b: DagBuilder): Node {
    const action = actionOf(legality, leaf);
    if (typeof action !== "function" || !isPending(leaf)) return leaf;
    inProgress.push(leaf);
    const outcome = action(leaf, b, lowering);
    inProgress.pop();
    return typeof outcome === "string" ? leaf : outcome;
  }

  function withLeavesLowered(node: Node, b: DagBuilder): Node | undefined {
    const edges = isTerminator(node.op) ? b.edges : undefined;
    if (!node.operands.some(isPending) && !edges?.some((edge) => edge.arguments.some(isPending))) return undefined;
    const operands = node.operands.map((operand, i) => isWrittenInPlace(node, i) ? operand : lower(operand, b));
    const lowered = edges?.map((edge) =>
      edgeTo(edge.target, edge.arguments.map((value) => lower(value, b)), edge.weight)
    );
    const isSame = operands.every((operand, i) => operand === node.operands[i]) &&
      (!lowered || lowered.every((edge, i) => edge.arguments.every((value, k) => value === edges![i].arguments[k])));
    if (lowered) b.edges = lowered;
    return isSame ? undefined : b.node(node.op, node.type, operands, node.attribute, node.data);
  }

  return (node, b) =>
    hasCustomLeaf(node.operands, legality) || isTerminator(node.op) ? withLeavesLowered(node, b) : undefined;
}

/** A direct callee, or an immediate of inline assembly, is part of the instruction's text. */
function isWrittenInPlace({ op, operands, data }: Node, index: number): boolean {
  if (op !== Op.call && op !== Op.tailCall && op !== Op.assembly) return false;
  const specs = (data as CallLike).form.operands;
  return specs[specs.length - operands.length + index]?.kind !== "use";
}
