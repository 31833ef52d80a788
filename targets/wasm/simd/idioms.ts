/**
 * The work that one instruction does on narrow lanes, where the IR spells it out in wide ones.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { i16, type ValueType } from "../../../core/dag/value_type.ts";
import type { Idiom } from "../../../core/target/legality.ts";
import { averaged, pairedFactors, saturated } from "../../kit/idioms.ts";
import { hasPieces, piecewise, window } from "../../kit/pieces.ts";
import { narrowProduct } from "../../kit/products.ts";
import { prefixOf } from "../types.ts";
import { narrow } from "./conversions.ts";
import { applied, filledWith } from "./ops.ts";

/** An instruction whose operands are as large as its result. */
function onPieces(b: DagBuilder, name: string, type: ValueType, operands: readonly Node[]): Node {
  const piece = filledWith(type.element);
  const ratio = type.bits / operands[0].type.bits;
  return piecewise(
    b,
    type.lanes,
    piece.lanes,
    (start) =>
      applied(
        b,
        `${prefixOf(piece)}.${name}`,
        piece,
        ...operands.map((each) => window(b, each, start * ratio, piece.lanes * ratio)),
      ),
  );
}

function truncate(node: Node, b: DagBuilder): Node | undefined {
  const { type, operands: [value] } = node;
  const terms = type.bits <= 16 ? averaged(b, node) : undefined;
  if (terms) return onPieces(b, "avgr_u", type, terms);
  for (const isSigned of value.type.bits <= 32 ? [true, false] : []) {
    const source = saturated(value, type.bits, isSigned);
    if (source) return narrow(b, source, type, isSigned);
  }
  return undefined;
}

function sumOfProducts(node: Node, b: DagBuilder): Node | undefined {
  const factors = pairedFactors(b, node, i16);
  return factors && onPieces(b, "dot_i16x8_s", node.type, factors);
}

function suits({ type, operands }: Node): boolean {
  return hasPieces(type) && hasPieces(operands[0].type);
}

export const IDIOMS: readonly (readonly Idiom[])[] = [
  [
    { ops: [Op.trunc], suits, apply: truncate },
    {
      ops: [Op.add],
      suits: (node) => node.type.bits === 32 && suits(node) && node.operands[0].op === Op.mul,
      apply: sumOfProducts,
    },
  ],
  // This would hide the products that the round before it looks for.
  [{ ops: [Op.mul], suits, apply: narrowProduct }],
];
