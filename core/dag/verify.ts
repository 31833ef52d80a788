/**
 * Checks a snapshot's invariants: order, dominance, chains, edges and types.
 *
 * @module
 */

import { dominates } from "../support/control_flow.ts";
import type { Legality } from "../target/legality.ts";
import { type Dag, isEffect, type Node } from "./dag.ts";
import { describeNode, mention } from "./dump.ts";
import { Family, isLeaf, isLoad, isTerminator, Op, OPS } from "./op.ts";
import { none, totalBits } from "./value_type.ts";

/** What is wrong with the snapshot. With `legality`, every type must be legal too. */
export function verifyDag(dag: Dag, legality?: Legality): string[] {
  const faults: string[] = [];
  const defined: (Node | undefined)[] = new Array(dag.idCount);
  for (const index of dag.flow.order) {
    const { parameters, nodes, edges } = dag.blocks[index];
    const check = (holds: boolean, node: Node, fault: string): unknown =>
      holds || faults.push(`${mention(node)} in b${index}, ${describeNode(node)}, ${fault}`);
    const checkUse = (value: Node): void => {
      const isAvailable = isLeaf(value.op) || defined[value.id] === value && dominates(dag.flow, value.block, index);
      check(isAvailable, value, "is used where it is not available");
      check(!legality || value.type === none || legality.classes.has(value.type), value, "has an illegal type");
    };
    const define = (node: Node): void => {
      check(node.block === index && node.id < dag.idCount && !defined[node.id], node, "is listed in the wrong place");
      defined[node.id] = node;
    };

    parameters.forEach(define);
    let chain: Node | undefined;
    for (const node of nodes) {
      node.operands.forEach(checkUse);
      define(node);
      check(
        node.chain === (isEffect(node) || isLoad(node.op) ? chain : undefined),
        node,
        "is out of order on the chain",
      );
      check(
        isTerminator(node.op) === (node === nodes[nodes.length - 1]),
        node,
        "breaks the rule that a terminator is last",
      );
      check(isWellTyped(node), node, "is ill-typed");
      if (isEffect(node)) chain = node;
    }
    if (nodes.length === 0) faults.push(`b${index} is empty`);
    for (const edge of edges) {
      const wanted = dag.blocks[edge.target].parameters;
      edge.arguments.forEach(checkUse);
      const agrees = wanted.length === edge.arguments.length &&
        wanted.every(({ type }, i) => type === edge.arguments[i].type);
      if (!agrees) faults.push(`the edge from b${index} to b${edge.target} does not match its parameters`);
    }
  }
  return faults;
}

function isWellTyped({ op, type, operands, data }: Node): boolean {
  const [first, second, third] = operands.map((operand) => operand.type);
  const { family } = OPS[op];
  if (family === Family.test) return first === second && first.lanes === type.lanes;
  if (family === Family.integer || family === Family.float) {
    return type.kind === (family === Family.float ? "float" : "integer") &&
      operands.every((operand) => operand.type === type);
  }
  switch (op) {
    case Op.select:
      return second === type && third === type && (first.lanes === 0 || first.lanes === type.lanes);
    case Op.zext:
    case Op.sext:
    case Op.anyext:
    case Op.fpext:
      return first.lanes === type.lanes && first.bits < type.bits;
    case Op.trunc:
      return first.lanes === type.lanes && first.bits > type.bits;
    case Op.bitcast:
      return totalBits(first) === totalBits(type);
    case Op.buildVector:
      return operands.length === type.lanes;
    case Op.shuffle:
      return first === second && (data as readonly number[]).length === type.lanes;
    default:
      return true;
  }
}
