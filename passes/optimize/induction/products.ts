/**
 * Finds the products in inner loops that grow by the same amount on each trip.
 *
 * @module
 */

import type { Dag, Node } from "../../../core/dag/dag.ts";
import { Flag } from "../../../core/dag/flags.ts";
import { isLeaf, Op } from "../../../core/dag/op.ts";
import { type ControlFlow, dominates, isInLoop, NO_BLOCK } from "../../../core/support/control_flow.ts";
import { intTable } from "../../../core/support/tables.ts";

/** A loop's parameter times a factor that the loop does not change. */
export interface CounterProduct {
  readonly counter: Node;
  readonly factor: Node;
  /** Each is the factor times the counter, or times the counter plus a constant. */
  readonly multiplications: Node[];
}

/** Up to this factor, a shift and an addition cost no more than a counter would. */
const CHEAP_FACTOR = 9n;
/** A loop that carries more values than this has no registers to spare. */
const MOST_PARAMETERS = 8;

/** By loop header. */
export function findProducts(dag: Dag): Map<number, CounterProduct[]> {
  const { order, loop, outerLoop } = dag.flow;
  const products = new Map<number, CounterProduct[]>();
  let unfit: Int32Array | undefined;
  for (let rank = 0; rank < order.length; rank++) {
    const header = loop[order[rank]];
    if (header === NO_BLOCK) continue;
    unfit ??= intTable(dag.blocks.length);
    // In an outer loop, or around a call, a register is worth more than a multiplication.
    if (outerLoop[header] !== NO_BLOCK) unfit[outerLoop[header]] = 1;
    if (!unfit[header] && !noteProducts(dag, header, dag.blocks[order[rank]].nodes, products)) unfit[header] = 1;
  }
  if (products.size === 0) return products;
  for (const header of products.keys()) if (unfit![header]) products.delete(header);
  return products;
}

/** Gives up at a call, and says whether it got through. */
function noteProducts(
  dag: Dag,
  header: number,
  nodes: readonly Node[],
  products: Map<number, CounterProduct[]>,
): boolean {
  for (let i = 0; i < nodes.length; i++) {
    const node = nodes[i];
    if (node.op === Op.call) return false;
    if (node.op !== Op.mul || node.type.lanes !== 0) continue;
    note(dag, header, node, node.operands[0], node.operands[1], products);
    note(dag, header, node, node.operands[1], node.operands[0], products);
  }
  return true;
}

/** Whether `value` is its first operand plus its second. */
function isSum({ op, flags }: Node): boolean {
  return op === Op.add || op === Op.or && (flags & Flag.disjoint) !== 0;
}

/** What `value` adds to `counter`, if it is such a sum. */
export function addendOf(value: Node, counter: Node): Node | undefined {
  if (!isSum(value)) return undefined;
  const [left, right] = value.operands;
  return left === counter ? right : right === counter ? left : undefined;
}

function note(
  dag: Dag,
  header: number,
  node: Node,
  index: Node,
  factor: Node,
  products: Map<number, CounterProduct[]>,
): void {
  const counter = isSum(index) && index.operands[1].op === Op.constant ? index.operands[0] : index;
  if (counter.op !== Op.parameter || counter.block !== header || !isInvariant(dag.flow, factor, header)) return;
  const found = products.get(header) ?? [];
  const known = found.find((each) => each.counter === counter && each.factor === factor);
  if (known) return void known.multiplications.push(node);
  const isCheap = factor.op === Op.constant && (factor.data as bigint) > 0n && (factor.data as bigint) <= CHEAP_FACTOR;
  if (isCheap || dag.blocks[header].parameters.length + found.length >= MOST_PARAMETERS) return;
  if (stepsEvenly(dag, counter)) products.set(header, [...found, { counter, factor, multiplications: [node] }]);
}

function isInvariant(flow: ControlFlow, { op, block }: Node, header: number): boolean {
  return isLeaf(op) ? op !== Op.undef : block !== header && dominates(flow, block, header);
}

/** Bounds the work for each multiplication. */
const MOST_EDGES = 8;

function stepsEvenly({ blocks, flow }: Dag, counter: Node): boolean {
  const header = counter.block;
  const place = blocks[header].parameters.indexOf(counter);
  return flow.predecessors[header].length <= MOST_EDGES && flow.predecessors[header].every((source) => {
    const { nodes, edges } = blocks[source];
    const { op } = nodes[nodes.length - 1];
    // Nothing can be computed after a call that may throw.
    if (op !== Op.branch && (op !== Op.jump || edges.length > 1)) return false;
    return edges.every(({ target, arguments: values }) => {
      if (target !== header) return true;
      if (!isInLoop(flow, source, header)) return values[place].op !== Op.undef;
      const step = addendOf(values[place], counter);
      return step !== undefined && isInvariant(flow, step, header);
    });
  });
}
