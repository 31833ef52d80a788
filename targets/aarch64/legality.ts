/**
 * What AArch64 does directly.
 *
 * @module
 */

import { Condition, FLOAT_CONDITIONS } from "../../core/dag/condition.ts";
import { constantOf, type Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { f128, f32, f64, i32, i64, type ValueType } from "../../core/dag/value_type.ts";
import type { RegisterClass } from "../../core/machine/register.ts";
import type { PatternSet } from "../../core/pattern/pattern.ts";
import { onDemand } from "../../core/support/on_demand.ts";
import { allFeatures, type Features } from "../../core/target/features.ts";
import {
  type ActionEntry,
  actions,
  type CustomLowering,
  type HalfConversions,
  type Idiom,
  type Legality,
  type VectorLowering,
} from "../../core/target/legality.ts";
import { halvesByInstruction } from "../kit/halves.ts";
import { castingInTwoWords, legalWhereMatched, omittingSignalFences } from "../kit/legal.ts";
import { lowerBuildVector, lowerShuffle } from "./lanes.ts";
import { lowerAtomicRmw, pairAtomics } from "./patterns/atomic.ts";
import { FLOAT, GENERAL, VECTOR } from "./registers.ts";
import { lowerMultiply } from "./resize.ts";
import { FLOAT_VECTORS, INTEGER_VECTORS, pure, Q, type TypedView, X } from "./views.ts";

export const SHORT_VECTORS = onDemand(() => import("./halves/conversions.ts"), "rare");

const typesOf = (views: readonly TypedView[]): ValueType[] => views.map(({ type }) => type);

const integers = [i32, i64];
const floats = [f32, f64];
const integerVectors = typesOf(INTEGER_VECTORS);
const floatVectors = typesOf(FLOAT_VECTORS);
const vectors = [...integerVectors, ...floatVectors];

const JOIN_QUAD = pure("fmov {0:d}, {1}\nfmov {0:v}.d[1], {2}", [Q.def, X.use, X.use]);
const SPLIT_QUAD = pure("fmov {0}, {2:d}\nfmov {1}, {2:v}.d[1]", [X.def, X.def, Q.use]);

const narrowToBfloat: HalfConversions["narrow"] = (b, value, lowering) =>
  allFeatures(lowering).has("bf16") ? SHORT_VECTORS.get().roundToBfloat(b, value) : undefined;

/** Legal if the last operand is a constant below `limit`. */
const whenConstantBelow = (limit: (type: ValueType) => number): CustomLowering => ({ operands }) => {
  const value = constantOf(operands.at(-1)!);
  return value !== undefined && value >= 0n && value < limit(operands[0].type) ? "legal" : "expand";
};

function integerActions(features: Features): ActionEntry[] {
  const overflows = [Op.saddOverflow, Op.uaddOverflow, Op.ssubOverflow, Op.usubOverflow];
  return [
    actions("legal", [Op.setcc, ...overflows, Op.cmpxchg], integers),
    // Only NEON counts bits.
    actions("expand", [Op.ctpop], features.has("noimplicitfloat") ? integers : []),
    actions(whenConstantBelow((type) => type.bits), [Op.fshl, Op.fshr], integers),
    actions("legal", [Op.zextLoad, Op.truncStore], [i32], { attributes: [8, 16] }),
    actions("legal", [Op.zextLoad, Op.truncStore], [i64], { attributes: [8, 16, 32] }),
    omittingSignalFences(),
    actions(lowerAtomicRmw, [Op.atomicRmw], integers),
    actions("legal", [Op.dynamicAlloca, Op.stackSave, Op.frameAddress, Op.returnAddress], [i64]),
  ];
}

function floatActions(): ActionEntry[] {
  const all = [...floats, ...floatVectors];
  return [
    actions("legal", [Op.setcc], all, { attributes: FLOAT_CONDITIONS }),
    actions("expand", [Op.setcc], all, { attributes: [Condition.ffalse, Condition.ftrue] }),
    actions("legal", [Op.bitcast], integers, { from: floats }),
    actions("legal", [Op.bitcast], floats, { from: integers }),
  ];
}

function vectorActions(): ActionEntry[] {
  const narrow = integerVectors.filter(({ bits }) => bits < 64);
  return [
    actions("legal", [Op.setcc], integerVectors),
    actions("legal", [Op.select], [f128, ...vectors]),
    actions(lowerMultiply, [Op.mul], integerVectors.slice(1)),
    actions("legal", [Op.reduce], floatVectors, {
      attributes: [Op.fadd, Op.minnum, Op.maxnum, Op.minimum, Op.maximum],
    }),
    actions("legal", [Op.reduce], integerVectors, { attributes: [Op.add] }),
    actions("legal", [Op.reduce], narrow, { attributes: [Op.smin, Op.smax, Op.umin, Op.umax] }),
    actions(whenConstantBelow((type) => type.lanes), [Op.extractElement, Op.insertElement], vectors),
    actions(lowerBuildVector, [Op.buildVector], vectors),
    actions(lowerShuffle, [Op.shuffle], vectors),
  ];
}

export const IDIOMS = onDemand(() => import("./idioms.ts"));

/** Each idiom's quick look is here, so that a module without its shape loads nothing. */
function vectorLowering(features: Features): VectorLowering {
  const isExtended = ({ op, operands }: Node): boolean =>
    op === Op.zext || op === Op.sext || op === Op.anyext ||
    (op === Op.splat || op === Op.shuffle) && isExtended(operands[0]);
  const isProduct = (node: Node): boolean =>
    node.op === Op.mul && node.type.lanes > 1 && node.operands.some(isExtended);
  const isHalved = ({ type, operands: [{ op, operands }] }: Node): boolean =>
    type.lanes > 1 && (op === Op.lshr || op === Op.ashr) && constantOf(operands[1]) === 1n;
  const isOfWords = ({ operands: [{ type }] }: Node): boolean => type.lanes > 1 && type.element === i32;
  const dots: Idiom[] = [
    { ops: [Op.add], keepsOnlySum: true, suits: isOfWords, apply: (node, b) => IDIOMS.get().addByDots(node, b) },
    { ops: [Op.reduce], suits: isOfWords, apply: (node, b) => IDIOMS.get().reduceByDots(node, b) },
  ];
  const narrowed: Idiom[] = [
    { ops: [Op.mul], suits: isProduct, apply: (node, b) => IDIOMS.get().narrowProduct(node, b) },
    { ops: [Op.trunc], suits: isHalved, apply: (node, b) => IDIOMS.get().average(node, b) },
  ];
  return { idioms: features.has("dotprod") ? [dots, narrowed] : [narrowed] };
}

/** The lists here add the operations whose patterns have guards, or leave a type open. */
export function legality(features: Features, patterns: PatternSet): Legality {
  const held = (types: ValueType[], registers: RegisterClass): [ValueType, RegisterClass][] =>
    types.map((type) => [type, registers]);
  return {
    classes: new Map([...held(integers, GENERAL), ...held(floats, FLOAT), ...held([f128, ...vectors], VECTOR)]),
    actions: [...legalWhereMatched(patterns), ...integerActions(features), ...floatActions(), ...vectorActions()],
    vectors: vectorLowering(features),
    atomics: pairAtomics(features),
    halves: features.has("-fp-armv8") ? undefined : { ...halvesByInstruction(floats), narrowToBfloat },
    shortVectors: features.has("-neon")
      ? undefined
      : (dag, lowering) => SHORT_VECTORS.get().convertShortVectors(dag, lowering),
    castFloat: castingInTwoWords(i64, JOIN_QUAD, SPLIT_QUAD),
    symbolAccesses: { reach: 4096, local: "often" },
    runtimeIntegerBits: 128,
    indexesBySize: true,
    longDouble: f128,
  };
}
