/**
 * A narrow integer normally crosses an edge zero-extended, so that its readers need no mask. Where none of them
 * would look at the spare bits, it is passed as it is.
 *
 * @module
 */

import type { Dag, Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { Extension, type Scalars, Treatment } from "./scalars.ts";
import { type EdgeRepresentation, standIn } from "./stand_in.ts";

export function looseCrossings(dag: Dag, s: Scalars): ((parameter: Node) => EdgeRepresentation) | undefined {
  const loose = looseParameters(dag, s);
  if (loose === undefined) return undefined;
  const asItIs: EdgeRepresentation = {
    disassemble: (value, parts) => void parts.push(s.widen(value, Extension.any)),
    assemble: (type, next) => standIn(type, [next(s.widerType(type), 0)], Extension.any),
  };
  return ({ id }) => loose[id] ? asItIs : s;
}

/** By id, 1 for each such parameter; `undefined` if there can be none. */
function looseParameters(dag: Dag, s: Scalars): Uint8Array | undefined {
  let loose: Uint8Array | undefined;
  for (let index = 0; index < dag.blocks.length; index++) {
    const { parameters } = dag.blocks[index];
    for (let i = 0; i < parameters.length; i++) {
      const { id, type } = parameters[i];
      const isNarrow = type.bits > 1 && s.treatmentOf(type) === Treatment.promote && s.isLegal(s.widerType(type));
      if (!isNarrow) continue;
      loose ??= new Uint8Array(dag.idCount);
      loose[id] = 1;
    }
  }
  if (loose === undefined) return undefined;
  for (const { nodes } of dag.blocks) {
    for (let k = 0; k < nodes.length; k++) {
      const { operands } = nodes[k];
      if (!ignoresSpareBits(nodes[k])) { for (let i = 0; i < operands.length; i++) loose[operands[i].id] = 0; }
    }
  }
  return loose;
}

function ignoresSpareBits({ op, operands }: Node): boolean {
  return op === Op.add || op === Op.sub || op === Op.mul || op === Op.trunc || op === Op.sext || op === Op.store ||
    op === Op.shl && operands[1].op === Op.constant;
}
