/**
 * Recognizes the work that one instruction does on narrow lanes, where the IR spells it out in wide ones. This needs the
 * extensions and truncations in plain view, and so runs before vectors are split.
 *
 * @module
 */

import { isEquality, isFloatCondition, isSignedCondition } from "../../../../core/dag/condition.ts";
import { constantLanes, type Node } from "../../../../core/dag/dag.ts";
import { Flag } from "../../../../core/dag/flags.ts";
import { Op } from "../../../../core/dag/op.ts";
import { f16, i16, i8, withElement } from "../../../../core/dag/value_type.ts";
import { isNaNBits } from "../../../../core/support/float.ts";
import type { Idiom } from "../../../../core/target/legality.ts";
import { hasPieces } from "../../../kit/pieces.ts";
import type { Has } from "../../features.ts";
import { type Lowerings, VECTOR_LOWERINGS } from "../part.ts";
import type { Site } from "../types.ts";

type Rewrite = (node: Node, site: Site) => Node | undefined;

// deno-fmt-ignore
const ON_HALVES = [
  Op.fpext, Op.fptrunc, Op.fadd, Op.fsub, Op.fmul, Op.fdiv, Op.sqrt, Op.floor, Op.ceil, Op.ftrunc, Op.rint, Op.nearbyint,
  Op.roundeven, Op.frem, Op.minnum, Op.maxnum, Op.setcc, Op.fptosi, Op.fptoui, Op.sitofp, Op.uitofp,
];
const SHIFTS = [Op.shl, Op.lshr, Op.ashr, Op.rotl, Op.rotr, Op.fshl, Op.fshr];

function involvesHalves({ type, operands }: Node): boolean {
  return (type.element === f16 || operands[0].type.element === f16) &&
    (!type.lanes || hasPieces(withElement(type, i16)));
}

function both({ type, operands }: Node): boolean {
  return hasPieces(type) && hasPieces(operands[0].type);
}

function allOperandsAre(op: Op, node: Node): boolean {
  return node.operands.every((operand) => operand.op === op);
}

/** Whether it is a constant with no NaN among its lanes. */
function hasNumbers(value: Node): boolean {
  return constantLanes(value)?.every((lane) => !isNaNBits(value.type.element, lane)) ?? false;
}

function readsComparison({ operands: [test] }: Node): boolean {
  return test.op === Op.setcc && hasPieces(test.operands[0].type) && test.type.lanes <= 64;
}

function lacksComparison({ operands, attribute }: Node, has: Has): boolean {
  const { type } = operands[0];
  if (!hasPieces(type) || isFloatCondition(attribute)) return false;
  return !isEquality(attribute) && !isSignedCondition(attribute) || type.bits === 64 && !has("sse4.2");
}

export function idioms(has: Has): Idiom[][] {
  const idiom = (ops: Op[], suits: Idiom["suits"], pick: (lowerings: Lowerings) => Rewrite): Idiom => (
    { ops, suits, apply: (node, b) => pick(VECTOR_LOWERINGS.get())(node, { b, has }) }
  );
  const given = (holds: boolean, ...list: Idiom[]): Idiom[] => holds ? list : [];
  return [
    given(has("f16c"), { ...idiom(ON_HALVES, involvesHalves, (x) => x.inFloats), takesScalars: true }),
    [
      {
        ...idiom([Op.abs, Op.mul], (node) => node.type.bits === 32 && both(node), (x) => x.partialSums),
        keepsOnlySum: true,
      },
      ...given(
        has("ssse3"),
        idiom([Op.trunc], (node) => node.type.bits === 16 && both(node), (x) => x.sumOfByteProducts),
        idiom(
          [Op.add, Op.sub, Op.fadd, Op.fsub],
          (node) =>
            allOperandsAre(Op.shuffle, node) && both(node) &&
            (node.type.kind === "float" || [16, 32].includes(node.type.bits)),
          (x) => x.ofNeighbours,
        ),
        idiom(
          [Op.shuffle],
          (node) => [Op.fadd, Op.fsub].every((op) => node.operands.some((each) => each.op === op)) && both(node),
          (x) => x.alternating,
        ),
      ),
      ...given(
        !has("avx512f"),
        idiom([Op.bitcast], (node) => !node.type.lanes && readsComparison(node), (x) => x.packComparison),
        idiom(
          [Op.reduce],
          (node) => [Op.and, Op.or].includes(node.attribute) && readsComparison(node),
          (x) => x.reduceComparison,
        ),
      ),
    ],
    [
      idiom([Op.trunc], both, (x) => x.truncation),
      idiom(
        [Op.add],
        (node) => node.type.bits === 32 && both(node) && allOperandsAre(Op.mul, node),
        (x) => x.sumOfProducts,
      ),
      idiom([Op.mul], ({ type }) => type.element === i8 && type.lanes > 1 && type.lanes <= 8, (x) => x.productInWords),
      idiom([Op.insertElement], ({ type }) => hasPieces(type) && type.lanes <= 32, (x) => x.asBuild),
      idiom([Op.zext, Op.sext], (node) => node.operands[0].op === Op.buildVector && both(node), (x) => x.buildExtended),
      idiom(
        [Op.uitofp, Op.sitofp],
        (node) => both(node) && (node.operands[0].type.bits === 64 || node.operands[0].op === Op.buildVector),
        (x) => (node, site) =>
          node.operands[0].type.bits === 64 ? x.convertSmall(node, site) : x.buildExtended(node, site),
      ),
      idiom([Op.select], (node) => node.operands[0].type.lanes > 0 && hasPieces(node.type), (x) => x.maskedUpdate),
      idiom([Op.abs], (node) => both(node) && node.operands[0].op === Op.sub, (x) => x.distance),
      idiom(
        [Op.reduce],
        ({ type, attribute, operands }) =>
          hasPieces(operands[0].type) && (attribute === Op.add || attribute === Op.mul && type === i8),
        (x) => (node, site) => node.attribute === Op.add ? x.sumOfBytes(node, site) : x.productInWords(node, site),
      ),
      idiom(
        [Op.minnum, Op.maxnum],
        (node) => both(node) && ((node.flags & Flag.nnan) !== 0 || hasNumbers(node.operands[1])),
        (x) => x.extremeOfNumbers,
      ),
      idiom(SHIFTS, (node) => both(node) && VECTOR_LOWERINGS.get().hasUniformCounts(node), (x) => x.shiftAll),
      ...given(!has("avx512f"), idiom([Op.setcc], (node) => lacksComparison(node, has), (x) => x.compareSmall)),
    ],
    // Each of these would hide what the rounds before it look for.
    [idiom([Op.mul], (node) => node.type.bits >= 32 && both(node), (x) => x.narrowProduct)],
    [idiom(
      has("sse4.1") ? [Op.zext, Op.sext, Op.fpext] : [Op.fpext],
      (node) => node.operands[0].op === Op.load && both(node),
      (x) => x.loadInPieces,
    )],
  ].filter((round) => round.length > 0);
}
