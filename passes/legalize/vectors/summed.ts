/**
 * Finds the vectors of which only the sum of the lanes matters: those that go nowhere but into additions, block
 * parameters and, at last, a reduction. Every other use marks its operand, and marks spread back through those two.
 *
 * @module
 */

import type { Dag, Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";

/** Says no for a node that is not of this snapshot. */
export function summedIn(dag: Dag): (node: Node) => boolean {
  const lanesMatter = new Uint8Array(dag.idCount);
  const pending: Node[] = [];
  const incoming = new Map<Node, Node[]>();
  const mark = (node: Node): void => {
    if (!node.type.lanes || lanesMatter[node.id]) return;
    lanesMatter[node.id] = 1;
    pending.push(node);
  };
  for (const { nodes, edges } of dag.blocks) {
    for (const { op, attribute, operands } of nodes) {
      if (op !== Op.add && (op !== Op.reduce || attribute !== Op.add)) operands.forEach(mark);
    }
    for (const edge of edges) {
      edge.arguments.forEach((value, i) => {
        const parameter = dag.blocks[edge.target].parameters[i];
        if (value.type.lanes) (incoming.get(parameter) ?? incoming.set(parameter, []).get(parameter)!).push(value);
      });
    }
  }
  for (const node of pending) (node.op === Op.add ? node.operands : incoming.get(node))?.forEach(mark);
  return ({ id }) => lanesMatter[id] === 0;
}
