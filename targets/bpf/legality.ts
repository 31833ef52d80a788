/**
 * Which types have registers, and what the machine does directly. There is no library to call for the rest.
 *
 * @module
 */

import {
  actions,
  type CustomLowering,
  f64,
  i32,
  i64,
  type Legality,
  legalWhereMatched,
  type Node,
  none,
  Op,
  type PatternSet,
  refuse,
  splittingMisaligned,
} from "../kit/mod.ts";
import { isSignedCondition } from "../../core/dag/condition.ts";
import { atomicActions } from "./atomics.ts";
import type { Version } from "./features.ts";
import { GENERAL, widthsOf } from "./registers.ts";
import { relocatingLoads } from "./relocatable.ts";

/** Divides the magnitudes. A quotient is negative if the signs differ, and a remainder has the dividend's sign. */
const signedDivision: CustomLowering = ({ op, type, operands }, b) => {
  const signs = operands.map((each) => b.binary(Op.ashr, each, type.bits - 1));
  const signed = (value: Node, sign: Node): Node => b.binary(Op.sub, b.binary(Op.xor, value, sign), sign);
  const size = b.binary(
    op === Op.sdiv ? Op.udiv : Op.urem,
    signed(operands[0], signs[0]),
    signed(operands[1], signs[1]),
  );
  return signed(size, op === Op.sdiv ? b.binary(Op.xor, signs[0], signs[1]) : signs[0]);
};

/** A jump before v3 compares whole registers. */
const wideComparison: CustomLowering = ({ type, operands, attribute }, b) => {
  const extended = operands.map((each) => b.resize(each, i64, isSignedCondition(attribute) ? Op.sext : Op.zext));
  return b.node(Op.setcc, type, extended, attribute);
};

const lacking = (what: string): CustomLowering => (_, b) => refuse(`Cannot compile ${what} on BPF`, b.position);

export function legalityFor(version: Version, selection: PatternSet): Legality {
  const types = widthsOf(version).map(([type]) => type);
  return {
    classes: new Map(types.map((type) => [type, GENERAL])),
    actions: [
      ...legalWhereMatched(selection),
      actions("legal", [Op.setcc, Op.select], types),
      ...version.hasV3 ? [] : [actions(wideComparison, [Op.setcc], [i32])],
      ...version.hasV4 ? [] : [actions(signedDivision, [Op.sdiv, Op.srem], types)],
      ...atomicActions(version),
      ...version.allowsMisaligned ? [] : [splittingMisaligned(types)],
      relocatingLoads(types),
      actions(lacking("an alloca whose size or count is not fixed"), [Op.dynamicAlloca, Op.stackSave], [i64]),
      actions(lacking("a change of the stack pointer"), [Op.stackRestore], [none]),
      actions(lacking("the address of a frame or of a return"), [Op.frameAddress, Op.returnAddress], [i64]),
      actions(lacking("an indirect jump"), [Op.indirectJump, Op.jumpTable], [none]),
    ],
    runtimeIntegerBits: 64,
    lacksRuntime: { mathAdvice: () => "the machine has no floats" },
    longDouble: f64,
    needsAlignment: !version.allowsMisaligned,
    keepsAccessWidths: true,
    lacksSelects: true,
    lacksJumpTables: true,
  };
}
