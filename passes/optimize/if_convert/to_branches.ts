/**
 * Select to branch, the reverse of if-conversion. A select waits for its condition and both its values, while a branch
 * that is predicted waits for none. So these become branches, and code motion then sinks work into their arms:
 *
 * - The best so far, as in `if (a[j] < a[best]) best = j`. Each trip would wait for a load, and records are rare.
 * - A counter that wraps round, as in `i = i + 1 == n ? 0 : i + 1`, whose pattern is regular.
 * - A choice that alone needs a division or a square root.
 * - A choice of a load or a constant by whether two addresses are equal, as for a string with a buffer of its own.
 *
 * The step of a binary search or a heap stays a select: no predictor knows its outcome.
 *
 * @module
 */

import { isEquality } from "../../../core/dag/condition.ts";
import { type Block, type Dag, type Node, someNode } from "../../../core/dag/dag.ts";
import { isLeaf, isLoad, Op, OPS } from "../../../core/dag/op.ts";
import { ifElse } from "../../../core/dag/structured.ts";
import { Walk } from "../../../core/dag/walk.ts";
import type { Body } from "../../../core/ir/instruction.ts";
import { isInLoop, NO_BLOCK } from "../../../core/support/control_flow.ts";
import { favorsSize, type Lowering, optimizes } from "../../../core/target/target.ts";

/** How much likelier a loop is to keep its value than to change it. */
const LONG_ODDS = 15;
/** How many operands deep a search goes. */
const DEEPEST = 4;
/** How many selects an unrolled loop may have in a row. */
const LONGEST_ROW = 7;
/** How many edges may enter the loop's header. */
const MOST_EDGES = 8;
/** How far after a select another may be, to share its branch. */
const FARTHEST_TWIN = 8;

export function selectsToBranches(dag: Dag, body: Body, lowering: Lowering): Dag {
  if (!lowering.target.predictsBranches || !optimizes(lowering) || favorsSize(lowering)) return dag;
  if (!someNode(dag, (node) => node.op === Op.select && oddsOf(node, dag) !== undefined)) return dag;
  return hasUnpredictableSelect(body) ? dag : new Brancher(dag, undefined).run();
}

/** Rules rebuild selects, so no node is known to be the one that was marked. */
function hasUnpredictableSelect({ blocks }: Body): boolean {
  return blocks.some(({ instructions }) =>
    instructions.some((each) =>
      each.opcode === "select" && each.indices.length > 0 && each.indices[0] === each.indices[1]
    )
  );
}

class Brancher extends Walk {
  /** The values of selects that went with an earlier one. */
  readonly #chosen = new Map<Node, Node>();
  #nodes: readonly Node[] = [];
  #index = 0;

  protected override enter(block: number): void {
    this.#nodes = this.dag.blocks[block].nodes;
    this.#index = 0;
  }

  protected visit(old: Node): Node {
    const index = this.#index++;
    if (old.op !== Op.select) return this.keep(old);
    const odds = this.#chosen.has(old) ? undefined : oddsOf(old, this.dag);
    if (odds !== undefined) {
      const near = this.#nodes.slice(index, index + FARTHEST_TWIN);
      const twins = near.filter(({ op, operands }) =>
        op === Op.select && operands[0] === old.operands[0] && !operands.some((operand) => near.includes(operand))
      );
      const arm = (side: number) => (): Node[] => twins.map(({ operands }) => this.replace(operands[side]));
      const values = ifElse(this.b, this.replace(old.operands[0]), arm(1), arm(2), odds);
      twins.forEach((twin, i) => this.#chosen.set(twin, values[i]));
    }
    return this.#chosen.get(old) ?? this.keep(old);
  }
}

/** If the select had better be a branch: how much likelier its first value is. */
function oddsOf(select: Node, dag: Dag): number | undefined {
  const { type, operands, block } = select;
  if (type.lanes > 0 || operands[0].op !== Op.setcc || !maySplit(dag.blocks[block])) return undefined;
  if (isSlowAndSole(operands[1], select, dag) || isSlowAndSole(operands[2], select, dag)) return 1;
  if (choosesLoadByAddress(select, dag)) return 1;
  if (dag.flow.loop[block] === NO_BLOCK || type.kind !== "integer") return undefined;
  if (isMostlyKept(select, operands[1], operands[2], dag)) return LONG_ODDS;
  return isMostlyKept(select, operands[2], operands[1], dag) ? 1 / LONG_ODDS : undefined;
}

/** Not if its last effect is tied to its edges, as a call that unwinds is. */
function maySplit({ nodes, edges }: Block): boolean {
  const { op } = nodes[nodes.length - 1];
  return op === Op.jump ? edges.length === 1 : op !== Op.assemblyJump && op !== Op.tailCall;
}

function isSlowAndSole({ op, operands, id, block }: Node, select: Node, { uses }: Dag): boolean {
  const isSlow = op === Op.fdiv || op === Op.sqrt || OPS[op].divides && operands[1].op !== Op.constant;
  return isSlow && uses[id] === 1 && block === select.block;
}

function choosesLoadByAddress({ operands: [condition, first, second] }: Node, { uses }: Dag): boolean {
  const load = first.op === Op.constant ? second : second.op === Op.constant ? first : undefined;
  return load?.op === Op.load && uses[load.id] === 1 && isEquality(condition.attribute) &&
    condition.operands.includes(load.operands[0]);
}

function isMostlyKept(select: Node, kept: Node, other: Node, dag: Dag): boolean {
  const compared = select.operands[0].operands;
  if (isStep(kept) && isInvariant(other, select, dag)) {
    const counter = kept.operands[0];
    const bounds = (value: Node, bound: Node): boolean =>
      (value === kept || value === counter) && isInvariant(bound, select, dag);
    return (bounds(compared[0], compared[1]) || bounds(compared[1], compared[0])) && isCarried(counter, select, dag);
  }
  const isLoadedThrough = (value: Node): boolean => isLoad(value.op) && dependsOn(value, kept, DEEPEST);
  return isLoadedThrough(compared[0]) !== isLoadedThrough(compared[1]) && !dependsOn(other, kept, DEEPEST) &&
    isCarried(kept, select, dag);
}

function isStep({ op, operands }: Node): boolean {
  return op === Op.add && operands[1].op === Op.constant;
}

function isInvariant({ op, block }: Node, select: Node, { flow }: Dag): boolean {
  return isLeaf(op) || !isInLoop(flow, block, flow.loop[select.block]);
}

/** Whether the value is a parameter of the select's loop that selects renew, or is one of an unrolled row of them. */
function isCarried(value: Node, select: Node, { flow, blocks }: Dag): boolean {
  const header = flow.loop[select.block];
  const latches = flow.predecessors[header];
  if (latches.length > MOST_EDGES) return false;
  const nexts = latches.flatMap((latch) => blocks[latch].edges).filter(({ target }) => target === header);
  return blocks[header].parameters.some((parameter, place) =>
    comesFrom(value, parameter, LONGEST_ROW) &&
    nexts.some(({ arguments: values }) => comesFrom(values[place], select, LONGEST_ROW))
  );
}

/** Whether only so many selects, and steps, lie between the two. */
function comesFrom(node: Node, source: Node, most: number): boolean {
  if (node === source) return true;
  if (node.op !== Op.select || most === 0) return false;
  return node.operands.slice(1).some((value) => comesFrom(isStep(value) ? value.operands[0] : value, source, most - 1));
}

function dependsOn(node: Node, source: Node, depth: number): boolean {
  return node === source || depth > 0 && node.operands.some((operand) => dependsOn(operand, source, depth - 1));
}
