/**
 * Narrows products of extended lanes, for a machine whose multiplications can double their lanes' width.
 *
 * @module
 */

import type { DagBuilder } from "../../core/dag/builder.ts";
import type { Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { integer, withElement } from "../../core/dag/value_type.ts";
import { allUnextended } from "./idioms.ts";
import { hasPieces } from "./pieces.ts";

const isExtension = ({ op }: Node): boolean => op === Op.zext || op === Op.sext;

/** The same value as an extension, if it is a splat or a shuffle of one, or its upper bits may be anything. */
function exposed(b: DagBuilder, value: Node): Node {
  const { op, type, operands: [source], data } = value;
  if (op === Op.anyext) return b.resize(source, type, Op.zext);
  const isMoved = op === Op.splat ||
    op === Op.shuffle && (data as readonly number[]).every((lane) => lane < source.type.lanes);
  if (!isMoved || !isExtension(source)) return value;
  const [narrow] = source.operands;
  const moved = withElement(type, narrow.type.element);
  if (!hasPieces(moved)) return value;
  return b.resize(b.node(op, moved, op === Op.splat ? [narrow] : [narrow, narrow], 0, data), type, source.op);
}

/** Multiplies in the narrowest lanes that hold the whole product. */
export function narrowProduct({ type, operands }: Node, b: DagBuilder): Node | undefined {
  const factors = operands.map((factor) => exposed(b, factor));
  for (let bits = 8; 2 * bits <= type.bits; bits *= 2) {
    for (const extension of [Op.zext, Op.sext]) {
      const narrow = allUnextended(b, factors, integer(bits), extension === Op.sext);
      if (!narrow) continue;
      const [x, y] = narrow.map((factor) => b.resize(factor, withElement(type, integer(2 * bits)), extension));
      const isAsGiven = x.type === type &&
        [x, y].every((factor, i) =>
          factor === operands[i] || operands[i].op === Op.constant || operands[i].op === Op.vectorConstant
        );
      return isAsGiven ? undefined : b.resize(b.binary(Op.mul, x, y), type, extension);
    }
  }
  return undefined;
}
