/**
 * What AArch64 does directly.
 *
 * @module
 */

import { Condition, FLOAT_CONDITIONS } from "../../core/dag/condition.ts";
import { constantOf } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { f128, f32, f64, i32, i64, none, type ValueType } from "../../core/dag/value_type.ts";
import type { RegisterClass } from "../../core/machine/register.ts";
import type { Features } from "../../core/target/features.ts";
import { type ActionEntry, actions, type CustomLowering, type Legality } from "../../core/target/legality.ts";
import { lowerBuildVector, lowerShuffle } from "./lanes.ts";
import { lowerAtomicRmw, pairAtomics } from "./patterns/atomic.ts";
import { FLOAT_MNEMONICS } from "./patterns/float.ts";
import { FLOAT, GENERAL, VECTOR } from "./registers.ts";
import { lowerMultiply } from "./resize.ts";
import { FLOAT_VECTORS, INTEGER_VECTORS, type TypedView } from "./views.ts";

const typesOf = (views: readonly TypedView[]): ValueType[] => views.map(({ type }) => type);

const integers = [i32, i64];
const floats = [f32, f64];
const integerVectors = typesOf(INTEGER_VECTORS);
const floatVectors = typesOf(FLOAT_VECTORS);
const vectors = [...integerVectors, ...floatVectors];

/** Legal if the last operand is a constant below `limit`. */
const whenConstantBelow = (limit: (type: ValueType) => number): CustomLowering => ({ operands }) => {
  const value = constantOf(operands.at(-1)!);
  return value !== undefined && value >= 0n && value < limit(operands[0].type) ? "legal" : "expand";
};

// deno-fmt-ignore
function integerActions(features: Features): ActionEntry[] {
  return [
    actions("legal", [
      Op.add, Op.sub, Op.mul, Op.sdiv, Op.udiv, Op.and, Op.or, Op.xor, Op.shl, Op.lshr, Op.ashr, Op.rotl, Op.rotr,
      Op.mulhs, Op.mulhu, Op.abs, Op.ctlz, Op.cttz, Op.bswap, Op.bitreverse, Op.sextInReg, Op.setcc,
      Op.select, Op.saddOverflow, Op.uaddOverflow, Op.ssubOverflow, Op.usubOverflow, Op.cmpxchg,
    ], integers),
    // Only NEON counts bits.
    actions(features.has("noimplicitfloat") ? "expand" : "legal", [Op.ctpop], integers),
    actions(whenConstantBelow((type) => type.bits), [Op.fshl, Op.fshr], integers),
    actions("legal", [Op.zext, Op.sext, Op.anyext], [i64], { from: [i32] }),
    actions("legal", [Op.trunc], [i32], { from: [i64] }),
    actions("legal", [Op.zextLoad, Op.sextLoad, Op.truncStore], [i32], { attributes: [8, 16] }),
    actions("legal", [Op.zextLoad, Op.sextLoad, Op.truncStore], [i64], { attributes: [8, 16, 32] }),
    actions(lowerAtomicRmw, [Op.atomicRmw], integers),
    actions("legal", [Op.dynamicAlloca, Op.stackSave, Op.frameAddress, Op.returnAddress], [i64]),
    actions("legal", [Op.fence, Op.trap, Op.debugTrap, Op.stackRestore], [none]),
  ];
}

function floatActions(): ActionEntry[] {
  const all = [...floats, ...floatVectors];
  const undecided = FLOAT_CONDITIONS.filter((each) => each !== Condition.ffalse && each !== Condition.ftrue);
  const conversions = (integers: ValueType[], floats: ValueType[]): ActionEntry[] => [
    actions("legal", [Op.fptosi, Op.fptoui, Op.fptosiSat, Op.fptouiSat], integers, { from: floats }),
    actions("legal", [Op.sitofp, Op.uitofp], floats, { from: integers }),
  ];
  return [
    actions("legal", [...FLOAT_MNEMONICS.map(([op]) => op), Op.fma, Op.copysign], all),
    actions("legal", [Op.setcc], all, { attributes: undecided }),
    actions("legal", [Op.select], [...all, f128]),
    actions("legal", [Op.fpext], [f64], { from: [f32] }),
    actions("legal", [Op.fptrunc], [f32], { from: [f64] }),
    actions("legal", [Op.bitcast], integers, { from: floats }),
    actions("legal", [Op.bitcast], floats, { from: integers }),
    ...conversions(integers, floats),
    ...floatVectors.flatMap((type) => conversions(integerVectors.filter(({ bits }) => bits === type.bits), [type])),
  ];
}

// deno-fmt-ignore
function vectorActions(): ActionEntry[] {
  const narrow = integerVectors.filter(({ bits }) => bits < 64);
const whole = [...vectors, f128];
  return [
    actions("legal", [
      Op.add, Op.sub, Op.and, Op.or, Op.xor, Op.shl, Op.lshr, Op.ashr, Op.abs, Op.saddSat, Op.uaddSat, Op.ssubSat,
      Op.usubSat, Op.setcc, Op.select, Op.ctpop, Op.mul,
    ], integerVectors),
    actions("legal", [Op.mulhs, Op.mulhu, Op.smin, Op.smax, Op.umin, Op.umax, Op.ctlz], narrow),
    actions(lowerMultiply, [Op.mul], integerVectors.slice(1)),
    actions("legal", [Op.bitreverse], integerVectors),
    actions("legal", [Op.reduce], floatVectors, { attributes: [Op.fadd, Op.minnum, Op.maxnum, Op.minimum, Op.maximum] }),
    actions("legal", [Op.bswap], integerVectors.slice(1)),
    actions("legal", [Op.reduce], integerVectors, { attributes: [Op.add] }),
    actions("legal", [Op.reduce], narrow, { attributes: [Op.smin, Op.smax, Op.umin, Op.umax] }),
    actions("legal", [Op.bitcast], whole, { from: whole }),
    actions("legal", [Op.splat], vectors),
    actions(whenConstantBelow((type) => type.lanes), [Op.extractElement, Op.insertElement], vectors),
    actions(lowerBuildVector, [Op.buildVector], vectors),
    actions(lowerShuffle, [Op.shuffle], vectors),
  ];
}

export function legality(features: Features): Legality {
  const held = (types: ValueType[], registers: RegisterClass): [ValueType, RegisterClass][] =>
    types.map((type) => [type, registers]);
  return {
    classes: new Map([...held(integers, GENERAL), ...held(floats, FLOAT), ...held([f128, ...vectors], VECTOR)]),
    actions: [...integerActions(features), ...floatActions(), ...vectorActions()],
    atomics: pairAtomics(features),
    runtimeIntegerBits: 128,
    longDouble: f128,
  };
}
