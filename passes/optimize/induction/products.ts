/**
 * Finds the products in inner loops that grow by the same amount on each trip.
 *
 * @module
 */

import { constantOf, type Dag, type Node } from "../../../core/dag/dag.ts";
import { Flag } from "../../../core/dag/flags.ts";
import { isLeaf, Op } from "../../../core/dag/op.ts";
import { type ControlFlow, dominates, isInLoop, NO_BLOCK } from "../../../core/support/control_flow.ts";
import { intTable } from "../../../core/support/tables.ts";

/** An operation with a second operand that the loop does not change. */
export interface Term {
  readonly op: Op.add | Op.mul | Op.shl;
  readonly operand: Node;
}

/** What some terms make of a loop's parameter, the first innermost. The last one scales. */
export interface CounterProduct {
  readonly counter: Node;
  readonly terms: readonly Term[];
  /** The nodes that it stands for, each with its own terms. Those may also add constants, as an unrolled loop's do. */
  readonly members: Map<Node, readonly Term[]>;
}

/** Up to this factor, a shift and an addition cost no more than a counter would. */
const CHEAP_FACTOR = 9n;
/** Up to this count, a shift is mostly part of an address. */
const CHEAP_SHIFT = 3n;
/** In simple instructions. A counter costs one, and must spare more. */
const PRODUCT_COST = 3;
const MOST_TERMS = 5;
const RARE_ODDS = 100;
/** In blocks. */
const RARE_WITHIN = 3;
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
    if (!unfit[header] && !noteProducts(dag, header, order[rank], products)) unfit[header] = 1;
  }
  if (products.size === 0) return products;
  for (const header of products.keys()) if (unfit![header]) products.delete(header);
  return products;
}

/** Gives up at a call, and says whether the loop is still fit. */
function noteProducts(
  dag: Dag,
  header: number,
  block: number,
  products: Map<number, CounterProduct[]>,
): boolean {
  const { nodes } = dag.blocks[block];
  // Going backward meets a product before those that it is made of.
  let absorbed: Set<Node> | undefined;
  for (let i = nodes.length - 1; i >= 0; i--) {
    const node = nodes[i];
    if (node.op === Op.call) return isRare(dag, block);
    if (node.op !== Op.mul && node.op !== Op.shl || node.type.lanes !== 0 || absorbed?.has(node)) continue;
    const chain = chainOf(dag, node, header);
    if (chain === undefined || !note(dag, node, chain, products)) continue;
    for (const spared of chain.spared) (absorbed ??= new Set()).add(spared);
  }
  return true;
}

/** Whether the only way to the block has a very unlikely edge, not far above. */
function isRare({ blocks, flow }: Dag, block: number): boolean {
  for (let climbed = 0; climbed < RARE_WITHIN && flow.predecessors[block].length === 1; climbed++) {
    const source = flow.predecessors[block][0];
    const { edges } = blocks[source];
    if (edges.length === 2) {
      const side = edges[0].target === block ? 0 : 1;
      if (edges[side].weight * RARE_ODDS < edges[1 - side].weight) return true;
    }
    block = source;
  }
  return false;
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

/** How a node comes from a counter. */
interface Chain {
  readonly counter: Node;
  readonly terms: readonly Term[];
  /** The node, and those below it that nothing else needs. */
  readonly spared: readonly Node[];
}

/** Gives nothing unless a counter in the node's place would spare work. */
function chainOf({ flow, uses }: Dag, top: Node, header: number): Chain | undefined {
  const terms: Term[] = [];
  const spared: Node[] = [];
  let saving = 0;
  let isCheap = true;
  let node = top;
  while (node.op !== Op.parameter) {
    const op = isSum(node) ? Op.add : node.op;
    if (op !== Op.add && op !== Op.mul && op !== Op.shl || terms.length === MOST_TERMS) return undefined;
    const side = op === Op.shl || isInvariant(flow, node.operands[1], header) ? 1 : 0;
    const term: Term = { op, operand: node.operands[side] };
    if (!isInvariant(flow, term.operand, header) || op === Op.shl && !isShiftWithin(node)) return undefined;
    if (node === top || uses[node.id] === 1 && spared.length === terms.length) {
      spared.push(node);
      saving += costOf(term);
      isCheap &&= op === Op.add || costOf(term) < (op === Op.mul ? PRODUCT_COST : 1);
    }
    terms.unshift(term);
    node = node.operands[1 - side];
  }
  return node.block === header && saving > 1 && !isCheap ? { counter: node, terms, spared } : undefined;
}

function isShiftWithin({ type, operands }: Node): boolean {
  const count = constantOf(operands[1]);
  return count !== undefined && count >= 0n && count < type.bits;
}

function costOf({ op, operand }: Term): number {
  const value = constantOf(operand);
  if (op === Op.add) return value === undefined ? 1 : 0;
  if (op === Op.shl) return value! > CHEAP_SHIFT ? 1 : 0;
  return value !== undefined && value > 0n && value <= CHEAP_FACTOR ? 1 : PRODUCT_COST;
}

export function addsConstant({ op, operand }: Term): boolean {
  return op === Op.add && operand.op === Op.constant;
}

/** Says whether the node has a product now. */
function note(dag: Dag, node: Node, { counter, terms: all }: Chain, products: Map<number, CounterProduct[]>): boolean {
  const header = counter.block;
  const terms = all.filter((term) => !addsConstant(term));
  const found = products.get(header) ?? [];
  const known = found.find((each) =>
    each.counter === counter && each.terms.length === terms.length &&
    each.terms.every(({ op, operand }, i) => op === terms[i].op && operand === terms[i].operand)
  );
  if (known) known.members.set(node, all);
  else if (dag.blocks[header].parameters.length + found.length >= MOST_PARAMETERS || !stepsEvenly(dag, counter)) {
    return false;
  } else products.set(header, [...found, { counter, terms, members: new Map([[node, all]]) }]);
  return true;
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
