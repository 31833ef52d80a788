/**
 * The work that one instruction does on narrow lanes, where the IR spells it out in wide ones.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { integer } from "../../../core/dag/value_type.ts";
import { lowMask } from "../../../core/support/bits.ts";
import type { Idiom } from "../../../core/target/legality.ts";
import { allUnextended, averaged, highProduct, inNarrowLanes, unclamped } from "../../kit/idioms.ts";
import { hasPieces, listOf, picking, piecewise, window } from "../../kit/pieces.ts";
import { doubled, filledWith, operate, sizeLetter } from "./types.ts";

function average(node: Node, b: DagBuilder): Node | undefined {
  const { lanes, bits, element } = node.type;
  const piece = filledWith(element);
  const unsigned = averaged(b, node);
  const sources = unsigned ?? averaged(b, node, true);
  const mnemonic = (unsigned ? "vavgl" : "vavg") + sizeLetter(bits);
  const averageFrom = (start: number): Node =>
    operate(b, mnemonic, piece, ...sources!.map((source) => window(b, source, start, piece.lanes)));
  return sources && piecewise(b, lanes, piece.lanes, averageFrom);
}

/** Halves the width of lanes that are kept within the range of the result. */
function saturatingPack({ type, operands: [value] }: Node, b: DagBuilder): Node | undefined {
  const { lanes, bits, element } = type;
  if (value.type.bits !== 2 * bits) return undefined;
  const signed = unclamped(value, ~lowMask(bits - 1), lowMask(bits - 1));
  const isCapped = value.op === Op.umin && constantOf(value.operands[1]) === lowMask(bits);
  const source = signed ?? (isCapped ? value.operands[0] : undefined);
  const piece = filledWith(element);
  const half = piece.lanes / 2;
  const packFrom = (start: number): Node => {
    const halves = [start, start + half < lanes ? start + half : start].map((lane) => window(b, source!, lane, half));
    return operate(b, (signed ? "vpks" : "vpkls") + sizeLetter(2 * bits), piece, ...halves);
  };
  return source && piecewise(b, lanes, piece.lanes, packFrom);
}

/** The full products of the even lanes and of the odd ones, merged. */
function wideProduct({ type, operands }: Node, b: DagBuilder): Node | undefined {
  const piece = filledWith(integer(type.bits / 2));
  if (type.lanes < piece.lanes) return undefined;
  const signed = allUnextended(b, operands, piece.element, true);
  const factors = signed ?? allUnextended(b, operands, piece.element, false);
  const multiplyFrom = (start: number): Node => {
    const inputs = factors!.map((factor) => window(b, factor, start, piece.lanes));
    const [even, odd] = ["e", "o"].map((which) =>
      operate(b, (signed ? "vm" : "vml") + which + sizeLetter(piece.bits), doubled(piece), ...inputs)
    );
    return picking(b, even, odd, listOf(piece.lanes, (lane) => (lane >> 1) + lane % 2 * even.type.lanes));
  };
  return factors && piecewise(b, type.lanes, piece.lanes, multiplyFrom);
}

function narrowing(node: Node, b: DagBuilder): Node | undefined {
  return average(node, b) ?? highProduct(b, node) ?? saturatingPack(node, b) ?? inNarrowLanes(b, node);
}

const isExtension = ({ op }: Node): boolean => op === Op.sext || op === Op.zext;

/** The second round would hide what the first looks for. */
export const IDIOMS: readonly (readonly Idiom[])[] = [
  [{
    ops: [Op.trunc],
    suits: ({ type, operands }) => hasPieces(type) && hasPieces(operands[0].type),
    apply: narrowing,
  }],
  [{
    ops: [Op.mul],
    suits: ({ type, operands }) => hasPieces(type) && type.bits > 8 && operands.some(isExtension),
    apply: wideProduct,
  }],
];
