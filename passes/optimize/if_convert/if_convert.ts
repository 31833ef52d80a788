/**
 * If-conversion: turns a branch whose arms only choose between cheap values into selects, which cannot be mispredicted.
 * Both arms then always run, so they may hold nothing that traps or touches memory. It ends the phase named `promote`.
 *
 * The arms' nodes are listed in the branching block, and a walk then builds them again there. It also
 * merges the join into that block, which can make an arm of it for the next round. Two arms that return are joined in
 * the same way.
 *
 * @module
 */

import type { Simplifier } from "../../../core/dag/builder.ts";
import { type Block, type Dag, type Edge, NO_EDGES, type Node, variantOf } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { edgeTo } from "../../../core/dag/structured.ts";
import { sweep } from "../../../core/dag/sweep.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import { Walk } from "../../../core/dag/walk.ts";
import { controlFlowOf } from "../../../core/support/control_flow.ts";
import { OFFSET } from "../../../core/target/address_space.ts";
import { type Lowering, optimizes } from "../../../core/target/target.ts";

/** In simple instructions, the selects among them. */
const BUDGET = 4;
/** With longer odds than these, the branch is taken to be predictable. */
const LONGEST_ODDS = 4;
const MOST_ROUNDS = 2;
/** The operations that are one quick instruction on integers, and cannot trap. */
// deno-fmt-ignore
const SIMPLE: ReadonlySet<Op> = new Set([
  Op.add, Op.sub, Op.and, Op.or, Op.xor, Op.shl, Op.lshr, Op.ashr, Op.smin, Op.smax, Op.umin, Op.umax, Op.abs, Op.zext,
  Op.sext, Op.select,
]);

/** One side of a branch: what it computes, and the values with which it goes on or returns. */
interface Arm {
  readonly nodes: readonly Node[];
  readonly values: readonly Node[];
}

class Rebuild extends Walk {
  protected visit(old: Node): Node {
    return this.keep(old);
  }
}

export function ifConvert(dag: Dag, lowering: Lowering, simplify?: Simplifier): Dag {
  if (lowering.target.legality.lacksSelects) return dag;
  for (let round = 0; round < MOST_ROUNDS && optimizes(lowering); round++) {
    let blocks: Block[] | undefined;
    let idCount = dag.idCount;
    const { order } = dag.flow;
    for (let rank = 0; rank < order.length; rank++) {
      const index = order[rank];
      const block = dag.blocks[index];
      if (block.edges.length !== 2 || block.nodes[block.nodes.length - 1].op !== Op.branch) continue;
      const converted = convertBlock(dag, block, lowering.pointer.bits, idCount);
      if (converted === undefined) continue;
      blocks ??= dag.blocks.slice();
      blocks[index] = converted;
      idCount += BUDGET;
    }
    if (blocks === undefined) break;
    dag = new Rebuild(sweep(blocks, dag.slots, idCount, controlFlowOf(blocks), dag.lineage), simplify).run();
  }
  return dag;
}

/** Requires: the block ends in a branch. Its selects are numbered from `id`. */
function convertBlock(dag: Dag, block: Block, widest: number, id: number): Block | undefined {
  const { nodes, edges } = block;
  const { target } = exitOf(dag, edges[0]);
  const exit = returnOf(dag, edges[0]);
  const meet = exit ? exit.data === returnOf(dag, edges[1])?.data : target === exitOf(dag, edges[1]).target;
  if (!meet) return undefined;

  const branch = nodes[nodes.length - 1];
  const yes = armOf(dag, edges[0]);
  const no = armOf(dag, edges[1]);
  const odds = edges[0].weight / edges[1].weight;
  if ((odds > LONGEST_ODDS || odds < 1 / LONGEST_ODDS) && !(exit && giveCondition(yes, no))) return undefined;
  const condition = branch.operands[0];
  const speculated = [...yes.nodes, ...no.nodes];
  // A debugger must not stop at the lines of the arm that is not taken.
  const added = dag.lineage ? speculated.map((node) => variantOf(node, { position: branch.position })) : speculated;
  const values = yes.values.map((first, i): Node => {
    const second = no.values[i];
    if (first === second || second.op === Op.undef) return first;
    if (first.op === Op.undef) return second;
    added.push(nodeAtBranch(branch, id++, Op.select, first.type, [condition, first, second], undefined));
    return added[added.length - 1];
  });
  if (added.reduce((sum, node) => sum + costOf(node, widest), 0) > BUDGET) return undefined;
  const last = exit
    ? variantOf(branch, { op: Op.return, operands: values, data: exit.data })
    : nodeAtBranch(branch, branch.id, Op.jump, branch.type, [], branch.chain);
  const { label, landingPad } = block;
  return {
    parameters: block.parameters,
    nodes: nodes.slice(0, -1).concat(added, last),
    edges: exit ? NO_EDGES : [edgeTo(target, values)],
    label,
    landingPad,
  };
}

/** A spread would give it another shape than all other nodes have, and slow down whatever reads them. */
function nodeAtBranch(
  branch: Node,
  id: number,
  op: Op,
  type: ValueType,
  operands: Node[],
  chain: Node | undefined,
): Node {
  const { block, position } = branch;
  return { id, op, type, operands, attribute: 0, data: undefined, flags: 0, chain, block, position };
}

/** The jump out of the edge's target, if that is a short block of its own with no effects; or else the edge. */
function exitOf({ blocks, flow }: Dag, edge: Edge): Edge {
  const { parameters, nodes, edges, label } = blocks[edge.target];
  if (edges.length === 0 || parameters.length > 0 || nodes.length > BUDGET * 2) return edge;
  const { op, chain } = nodes[nodes.length - 1];
  const isArm = op === Op.jump && chain === undefined && flow.predecessors[edge.target].length === 1 &&
    label === undefined;
  return isArm ? edges[0] : edge;
}

/** The return that ends the edge's target, if that is a short block of its own with no effects. */
function returnOf({ blocks, flow }: Dag, { target }: Edge): Node | undefined {
  const { parameters, nodes, label } = blocks[target];
  const last = nodes[nodes.length - 1];
  const isArm = last.op === Op.return && last.chain === undefined && nodes.length <= BUDGET * 2 &&
    parameters.length === 0 && flow.predecessors[target].length === 1 && label === undefined;
  return isArm ? last : undefined;
}

function armOf(dag: Dag, entry: Edge): Arm {
  const edge = exitOf(dag, entry);
  const exit = returnOf(dag, entry);
  const nodes = edge === entry && !exit ? [] : dag.blocks[entry.target].nodes.slice(0, -1);
  return { nodes, values: exit?.operands ?? edge.arguments };
}

/** Whether the arms only turn the condition into a number, which costs no more than the best predicted branch. */
function giveCondition(...arms: readonly Arm[]): boolean {
  const isTruth = ({ op, data }: Node): boolean => op === Op.constant && (data === 0n || data === 1n || data === -1n);
  return arms.every(({ nodes, values }) => nodes.length === 0 && values.every(isTruth));
}

function costOf({ op, type, operands }: Node, widest: number): number {
  if (type.lanes > 0 || type.bits > widest || operands.some((operand) => operand.type.bits > widest)) return Infinity;
  if (type.kind === "scalable") return Infinity;
  if (type.kind === "float") return op === Op.select && isExtremum(operands) ? 1 : Infinity;
  if (op === Op.trunc || op === Op.anyext || op === OFFSET) return 0;
  const isSimple = SIMPLE.has(op) || op === Op.setcc && operands[0].type.kind === "integer";
  return isSimple ? 1 : Infinity;
}

/** Other choices between floats are a branch again on some machines. */
function isExtremum([condition, first, second]: readonly Node[]): boolean {
  return condition.op === Op.setcc && condition.operands.includes(first) && condition.operands.includes(second);
}
