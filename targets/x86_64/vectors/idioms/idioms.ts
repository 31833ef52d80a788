/**
 * Recognizes the work that one instruction does on narrow lanes, where the IR spells it out in wide ones. This needs the
 * extensions and truncations in plain view, and so runs before vectors are split.
 *
 * @module
 */

import type { Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import type { Idiom } from "../../../../core/target/legality.ts";
import { hasPieces } from "../../../kit/pieces.ts";
import type { Has } from "../../features.ts";
import type { Site } from "../types.ts";
import { inFloats, involvesHalves } from "./half_floats.ts";
import { asBuild, buildExtended, loadInPieces, maskedUpdate, shiftAll } from "./lanes.ts";
import { distance, narrowProduct, partialSums, sumOfBytes, sumOfProducts } from "./products.ts";
import { truncation } from "./truncations.ts";

const ON_HALVES = [Op.fpext, Op.fptrunc, Op.fadd, Op.fsub, Op.fmul, Op.fdiv];

export function idioms(has: Has): Idiom[][] {
  const idiom = (ops: Op[], suits: Idiom["suits"], apply: (node: Node, site: Site) => Node | undefined): Idiom => (
    { ops, suits, apply: (node, b) => apply(node, { b, has }) }
  );
  const both = ({ type, operands }: Node): boolean => hasPieces(type) && hasPieces(operands[0].type);
  const isProduct = ({ op }: Node): boolean => op === Op.mul;
  return [
    [{ ...idiom([Op.abs, Op.mul], (node) => node.type.bits === 32 && both(node), partialSums), keepsOnlySum: true }],
    [
      idiom([Op.trunc], both, truncation),
      idiom([Op.add], (node) => node.type.bits === 32 && both(node) && node.operands.every(isProduct), sumOfProducts),
      idiom([Op.insertElement], ({ type }) => hasPieces(type) && type.lanes <= 16, asBuild),
      idiom(
        [Op.zext, Op.sext, Op.uitofp],
        (node) => node.operands[0].op === Op.buildVector && both(node),
        buildExtended,
      ),
      idiom([Op.select], (node) => node.operands[0].type.lanes > 0 && hasPieces(node.type), maskedUpdate),
      idiom([Op.abs], (node) => both(node) && node.operands[0].op === Op.sub, distance),
      idiom([Op.reduce], ({ attribute, operands }) => attribute === Op.add && hasPieces(operands[0].type), sumOfBytes),
      idiom([Op.shl, Op.lshr, Op.ashr], (node) => both(node) && node.operands[1].op === Op.splat, shiftAll),
      ...has("f16c") ? [{ ...idiom(ON_HALVES, involvesHalves, inFloats), takesScalars: true }] : [],
    ],
    // Each of these would hide what the rounds before it look for.
    [idiom([Op.mul], (node) => node.type.bits >= 32 && both(node), narrowProduct)],
    has("sse4.1")
      ? [idiom([Op.zext, Op.sext], (node) => node.operands[0].op === Op.load && both(node), loadInPieces)]
      : [],
  ];
}
