/**
 * Conversions that change the width of lanes, for vectors of any length. Extending with zeros and truncating are shuffles,
 * which the shared legalizer makes.
 *
 * @module
 */

import { type DagBuilder, hasPieces, integer, type Node, Op, picking, piecewise, window } from "../../kit/mod.ts";
import { filledWith, operate, sizeLetter, v2f64, v4f32 } from "./types.ts";

/** Doubles the width of the lower or the upper half of a register's lanes. */
type Widening = (b: DagBuilder, value: Node, isUpper: boolean) => Node;

const unpackSigned: Widening = (b, value, isUpper) => {
  const { bits } = value.type;
  return operate(b, `vupk${isUpper ? "h" : "l"}s${sizeLetter(bits)}`, filledWith(integer(2 * bits)), value);
};

/** `xvcvspdp` reads our odd lanes, and `xvcvdpsp` writes them. */
const widenFloats: Widening = (b, value, isUpper) =>
  operate(b, "xvcvspdp", v2f64, picking(b, value, value, isUpper ? [-1, 2, -1, 3] : [-1, 0, -1, 1]));

function byHalves(b: DagBuilder, value: Node, widen: Widening): Node {
  const { lanes } = filledWith(value.type.element);
  const from = (start: number): Node => widen(b, window(b, value, start - start % lanes, lanes), start % lanes > 0);
  return piecewise(b, value.type.lanes, lanes / 2, from);
}

function narrowFloats(b: DagBuilder, value: Node): Node {
  const { lanes } = value.type;
  const pair = (start: number): Node => operate(b, "xvcvdpsp", v4f32, window(b, value, start, 2));
  return piecewise(b, lanes, 4, (start) => {
    const first = pair(start);
    return start + 2 < lanes
      ? picking(b, first, pair(start + 2), [1, 3, 5, 7])
      : picking(b, first, first, [1, 3, -1, -1]);
  });
}

export function convert({ op, type, operands: [value] }: Node, b: DagBuilder): Node | undefined {
  if (!hasPieces(type) || !hasPieces(value.type)) return undefined;
  if (op === Op.sext) return b.resize(byHalves(b, value, unpackSigned), type, op);
  if (op === Op.fpext) return byHalves(b, value, widenFloats);
  return op === Op.fptrunc ? narrowFloats(b, value) : undefined;
}
