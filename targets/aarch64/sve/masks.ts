/**
 * What gives a mask, and what a mask chooses: comparisons, logic on predicates, and selects. An operation that is chosen
 * only in some lanes becomes one that the mask governs.
 *
 * @module
 */

import {
  Condition,
  invertCondition,
  isEquality,
  isFloatCondition,
  isSignedCondition,
  swapCondition,
} from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { bf16, i1, type ValueType } from "../../../core/dag/value_type.ts";
import { fitsSigned } from "../../../core/support/bits.ts";
import type { ScalableBuilder, ScalableOperation } from "../../../core/target/scalable.ts";
import { packed } from "./conversions.ts";
import { contractible, fused, isConstant, PREDICATED_FLOATS, withFloatImmediate } from "./floats.ts";
import {
  allTrue,
  fusable,
  generalFor,
  inGeneral,
  instruction,
  laneGovernor,
  merging,
  OVERWRITES_LAST,
  TESTS_RESULT,
} from "./instructions.ts";
import { accumulateUnder, IGNORE_SPARE_BITS, isSignedByte, PREDICATED, shiftedByte } from "./integers.ts";
import { containerLetter, isPacked, letterOf } from "./registers.ts";

// deno-fmt-ignore
const MNEMONICS: Readonly<Partial<Record<Condition, string>>> = {
  [Condition.eq]: "cmpeq", [Condition.ne]: "cmpne", [Condition.sgt]: "cmpgt", [Condition.sge]: "cmpge",
  [Condition.slt]: "cmplt", [Condition.sle]: "cmple", [Condition.ugt]: "cmphi", [Condition.uge]: "cmphs",
  [Condition.ult]: "cmplo", [Condition.ule]: "cmpls", [Condition.foeq]: "fcmeq", [Condition.fune]: "fcmne",
  [Condition.fogt]: "fcmgt", [Condition.foge]: "fcmge", [Condition.folt]: "fcmlt", [Condition.fole]: "fcmle",
  [Condition.funo]: "fcmuo",
};

/** These exist only with a constant. */
const LESSER = [Condition.slt, Condition.sle, Condition.ult, Condition.ule, Condition.folt, Condition.fole];

function compareRegisters(
  s: ScalableBuilder,
  type: ValueType,
  condition: Condition,
  t: string,
  governor: Node,
  x: Node,
  y: Node,
): Node {
  if (LESSER.includes(condition)) return compareRegisters(s, type, swapCondition(condition), t, governor, y, x);
  const traits = isFloatCondition(condition) ? undefined : TESTS_RESULT;
  return instruction(s, type, `${MNEMONICS[condition]} P0.${t}, G1/z, Z2.${t}, Z3.${t}`, [governor, x, y], traits);
}

function compareIntegers(
  s: ScalableBuilder,
  type: ValueType,
  condition: Condition,
  left: Node,
  right: Node,
  governor: Node,
): Node {
  const t = containerLetter(type);
  const x = packed(s, left, isSignedCondition(condition));
  const y = packed(s, right, isSignedCondition(condition));
  const constant = s.constantOf(y);
  const isSigned = isSignedCondition(condition) || isEquality(condition);
  const fits = constant !== undefined && (isSigned ? fitsSigned(constant, 5) : constant >= 0n && constant < 128n);
  if (!fits) return compareRegisters(s, type, condition, t, governor, x, y);
  return instruction(
    s,
    type,
    `${MNEMONICS[condition]} P0.${t}, G1/z, Z2.${t}, #${constant}`,
    [governor, x],
    TESTS_RESULT,
  );
}

function compareFloats(
  s: ScalableBuilder,
  type: ValueType,
  condition: Condition,
  x: Node,
  y: Node,
  governor: Node,
): Node {
  const t = letterOf(x.type.element.bits);
  const by = (other: Condition): Node => compareFloats(s, type, other, x, y, governor);
  if (condition === Condition.fone) return logic(s, "orr", type, governor, by(Condition.fogt), by(Condition.folt));
  if (condition === Condition.fueq) return logic(s, "orr", type, governor, by(Condition.foeq), by(Condition.funo));
  if (!MNEMONICS[condition]) return logic(s, "eor", type, governor, by(invertCondition(condition)), governor);
  if (condition === Condition.funo) {
    return compareRegisters(s, type, condition, t, governor, x, isConstant(s, y, 0) ? x : y);
  }
  if (!isConstant(s, y, 0)) return compareRegisters(s, type, condition, t, governor, x, y);
  return instruction(s, type, `${MNEMONICS[condition]} P0.${t}, G1/z, Z2.${t}, #0.0`, [governor, x]);
}

/** It is false in the lanes that `mask` turns off. */
export function lowerComparison(s: ScalableBuilder, operation: ScalableOperation, mask?: Node): Node | undefined {
  const { type, operands: [x, y], attribute } = operation;
  if (x.type.element === bf16) return undefined;
  if (s.constantOf(x) !== undefined && s.constantOf(y) === undefined) {
    return lowerComparison(s, { ...operation, operands: [y, x], attribute: swapCondition(attribute) }, mask);
  }
  return isFloatCondition(attribute)
    ? compareFloats(s, type, attribute, x, y, mask ?? laneGovernor(s, x.type))
    : compareIntegers(s, type, attribute, x, y, mask ?? allTrue(s));
}

function logic(s: ScalableBuilder, mnemonic: string, type: ValueType, governor: Node, x: Node, y: Node): Node {
  return instruction(s, type, `${mnemonic} P0.b, P1/z, P2.b, P3.b`, [governor, x, y]);
}

function choosePredicates(s: ScalableBuilder, type: ValueType, ...inputs: Node[]): Node {
  return instruction(s, type, "sel P0.b, P1, P2.b, P3.b", inputs);
}

function negated(s: ScalableBuilder, mask: Node): Node | undefined {
  const meaning = s.meaningOf(mask);
  return meaning?.verb === Op.xor && s.constantOf(meaning.operands[1]) === -1n ? meaning.operands[0] : undefined;
}

/** The comparison that gives the mask, if it is one of vectors other than masks and nothing else needs it. */
function soleComparison(s: ScalableBuilder, mask: Node): ScalableOperation | undefined {
  const operands = fusable(s, mask, Op.setcc);
  return operands && operands[0].type.element !== i1 ? s.meaningOf(mask) : undefined;
}

export function lowerMaskLogic(
  s: ScalableBuilder,
  { verb, type, operands: [x, y] }: ScalableOperation,
): Node | undefined {
  if (verb === Op.or) return choosePredicates(s, type, x, x, y);
  if (verb === Op.xor) {
    const comparison = s.constantOf(y) === -1n ? soleComparison(s, x) : undefined;
    if (comparison) return s.make(Op.setcc, type, comparison.operands, invertCondition(comparison.attribute));
    return logic(s, "eor", type, allTrue(s), x, y);
  }
  if (verb !== Op.and) return undefined;
  for (const [mask, other] of [[x, y], [y, x]]) {
    const comparison = soleComparison(s, other);
    const governed = comparison && lowerComparison(s, comparison, mask);
    if (governed) return governed;
    const cleared = negated(s, other);
    if (cleared) return logic(s, "bic", type, mask, mask, cleared);
  }
  return logic(s, "and", type, x, x, y);
}

/** `chosen` in the lanes of the mask, if it is an operation on `kept`, which the other lanes keep. */
function governed(s: ScalableBuilder, mask: Node, chosen: Node, kept: Node): Node | undefined {
  const { type } = kept;
  const meaning = s.meaningOf(chosen);
  if (!meaning || type.element === bf16 || !fusable(s, chosen, meaning.verb as Op)) return undefined;
  const { verb, operands, flags } = meaning;
  if (verb === Op.fma) return operands[2] === kept ? fused(s, type, operands, 0, mask) : undefined;
  const [mnemonics, letter] = type.element.kind === "float"
    ? [PREDICATED_FLOATS.get(verb), letterOf(type.element.bits)]
    : [PREDICATED.get(verb), containerLetter(type)];
  const side = operands.indexOf(kept);
  if (!mnemonics || side < 0) return undefined;
  const mnemonic = mnemonics[side] as string;
  const other = operands[1 - side];
  if (type.element.kind === "float") {
    const product = verb === Op.fadd || verb === Op.fsub && side === 0 ? contractible(s, other, flags) : undefined;
    if (product) return fused(s, type, [...product, kept], Number(verb === Op.fsub), mask);
    return withFloatImmediate(s, mnemonic, PREDICATED_FLOATS.get(verb)![2], mask, kept, other) ??
      merging(s, { mnemonic, letter }, mask, kept, other);
  }
  const divides = verb === Op.sdiv || verb === Op.udiv;
  const isLacking = divides && (type.element.bits < 32 || s.constantOf(operands[1]) !== undefined);
  if (isLacking || !isPacked(type) && !IGNORE_SPARE_BITS.includes(verb)) return undefined;
  const product = verb === Op.add || verb === Op.sub && side === 0 ? fusable(s, other, Op.mul) : undefined;
  return product
    ? accumulateUnder(s, mask, kept, product, verb === Op.sub)
    : merging(s, { mnemonic, letter }, mask, kept, other);
}

/** A scalar in the lanes of the mask. */
export function copyScalar(s: ScalableBuilder, mask: Node, scalar: Node, kept: Node): Node {
  const { type } = kept;
  const t = containerLetter(type);
  if (
    scalar.type.kind === "float" && scalar.op !== Op.constant && s.lowering.target.legality.classes.has(scalar.type)
  ) {
    return instruction(s, type, `cpy Z0.${t}, G1/m, ${t.toUpperCase()}3`, [mask, kept, scalar]);
  }
  return instruction(s, type, `cpy Z0.${t}, G1/m, ${generalFor(t)}3`, [mask, kept, inGeneral(s.b, scalar, t)]);
}

export function lowerSelect(s: ScalableBuilder, { type, operands: [mask, yes, no] }: ScalableOperation): Node {
  const t = containerLetter(type);
  const inverse = negated(s, mask);
  if (inverse) return s.make(Op.select, type, [inverse, no, yes]);
  if (type.element === i1) {
    if (s.constantOf(no) === 0n) return s.make(Op.and, type, [mask, yes]);
    return s.constantOf(yes) === -1n ? s.make(Op.or, type, [mask, no]) : choosePredicates(s, type, mask, yes, no);
  }
  const constant = s.constantOf(yes);
  const immediate = constant === undefined ? undefined : shiftedByte(constant, t, isSignedByte);
  if (immediate && s.constantOf(no) === 0n) return instruction(s, type, `cpy Z0.${t}, P1/z, ${immediate}`, [mask]);
  if (immediate && s.constantOf(no) === undefined) {
    return instruction(s, type, `cpy Z0.${t}, P1/m, ${immediate}`, [mask, no], OVERWRITES_LAST);
  }
  return governed(s, mask, yes, no) ?? instruction(s, type, `sel Z0.${t}, P1, Z2.${t}, Z3.${t}`, [mask, yes, no]);
}
