/**
 * Jump threading, for blocks that do nothing but branch on a parameter: what `a && b` becomes in a
 * simple front end, and a flag once it is in a register.
 *
 * An edge that passes a constant goes straight to where the branch would send it. A jump that passes
 * the condition itself becomes the branch. Only blocks whose values nobody else uses are bypassed, so
 * no definition loses its dominance; and never a loop's header, so that no loop gains an entry.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import { type Block, type Dag, type Edge, type Node, variantOf } from "../../../core/dag/dag.ts";
import { extended } from "../../../core/dag/lineage.ts";
import { Op } from "../../../core/dag/op.ts";
import { edgeTo } from "../../../core/dag/structured.ts";
import { sweep } from "../../../core/dag/sweep.ts";
import { controlFlowOf } from "../../../core/support/control_flow.ts";

/** Gives `dag` itself if there is nothing to thread. */
export function threadJumps(dag: Dag): Dag {
  const { order, predecessors } = dag.flow;
  const blocks = dag.blocks.slice();
  const forks = dag.blocks.map((_, index) => isFork(dag, index));
  let isChanged = false;
  // Backward, so that a block which has just become a fork is bypassed in its turn.
  for (let i = order.length - 1; i >= 0; i--) {
    const index = order[i];
    const old = blocks[index];
    if (!old.edges.some(({ target }) => forks[target])) continue;
    const edges = old.edges.map((edge) => forks[edge.target] ? bypass(edge, blocks[edge.target]) : edge);
    const branching = edges[0] === old.edges[0] && edges.length === 1 ? takeBranch(old, blocks) : undefined;
    if (branching === undefined && edges.every((edge, k) => edge === old.edges[k])) continue;
    blocks[index] = branching ?? withEnding(old, old.nodes, edges);
    if (branching && predecessors[index].length > 1) forks[index] = onlyForwards(dag, index);
    isChanged = true;
  }
  if (!isChanged) return dag;
  const flow = controlFlowOf(blocks);
  return sweep(blocks, dag.slots, dag.idCount, flow, extended(dag.lineage, { kind: "bypassed", blocks: forks }));
}

function isFork(dag: Dag, index: number): boolean {
  const { parameters, nodes } = dag.blocks[index];
  if (parameters.length === 0 || nodes.length > 2 || nodes[nodes.length - 1].op !== Op.branch) return false;
  const condition = nodes[nodes.length - 1].operands[0];
  const isTested = nodes.length === 1 || condition === nodes[0] && dag.uses[condition.id] === 1 && isTest(condition);
  return isTested && parameters.includes(nodes[0].operands[0]) && keepsToItself(dag, index);
}

/** Whether the block, which ended in a jump, is a fork now that it branches on one of that jump's arguments. */
function onlyForwards(dag: Dag, index: number): boolean {
  const { parameters, nodes, edges } = dag.blocks[index];
  return nodes.length === 1 && parameters.length === 1 && edges[0].arguments.length === 1 &&
    edges[0].arguments[0] === parameters[0] && keepsToItself(dag, index);
}

function isTest({ op, operands, attribute }: Node): boolean {
  return op === Op.trunc ||
    op === Op.setcc && operands[1].op === Op.constant && (attribute === Condition.eq || attribute === Condition.ne);
}

function keepsToItself({ blocks, flow, uses }: Dag, index: number): boolean {
  const { parameters, nodes, edges, label, landingPad } = blocks[index];
  if (label || landingPad || flow.predecessors[index].some((from) => flow.rank[from] >= flow.rank[index])) return false;
  let outside = parameters.reduce((sum, { id }) => sum + uses[id], 0);
  for (const values of [nodes[0].operands, ...edges.map((edge) => edge.arguments)]) {
    for (const value of values) if (value.op === Op.parameter && value.block === index) outside--;
  }
  return outside === 0;
}

/** What a value of the fork is, for one who comes by `edge`. */
function seenFrom(edge: Edge, fork: Block, value: Node): Node {
  return value.block === edge.target ? edge.arguments[fork.parameters.indexOf(value)] : value;
}

function onward(edge: Edge, fork: Block, exit: Edge, weight: number): Edge {
  return edgeTo(exit.target, exit.arguments.map((value) => seenFrom(edge, fork, value)), weight);
}

function bypass(edge: Edge, fork: Block): Edge {
  const test = fork.nodes[0];
  const known = seenFrom(edge, fork, test.operands[0]);
  if (known.op !== Op.constant) return edge;
  const holds = test.op === Op.setcc
    ? (known.data === test.operands[1].data) === (test.attribute === Condition.eq)
    : ((known.data as bigint) & 1n) === 1n;
  const [yes, no] = fork.edges;
  const exit = holds ? yes : no;
  // What was known of the fork's exits, such as that one leaves a loop, now applies to this edge.
  return onward(edge, fork, exit, edge.weight * Math.min(1, 2 * exit.weight / (yes.weight + no.weight) || 1));
}

function takeBranch(block: Block, blocks: readonly Block[]): Block | undefined {
  const edge = block.edges[0];
  const fork = blocks[edge.target];
  const jump = block.nodes[block.nodes.length - 1];
  if (jump.op !== Op.jump || fork.nodes.length !== 1) return undefined;
  const condition = seenFrom(edge, fork, fork.nodes[0].operands[0]);
  if (condition.op === Op.undef) return undefined;
  const branch = variantOf(jump, { op: Op.branch, operands: [condition] });
  return withEnding(
    block,
    block.nodes.with(-1, branch),
    fork.edges.map((exit) => onward(edge, fork, exit, exit.weight)),
  );
}

function withEnding({ parameters, label, landingPad }: Block, nodes: readonly Node[], edges: readonly Edge[]): Block {
  return { parameters, nodes, edges, label, landingPad };
}
