/**
 * What PTX does directly.
 *
 * @module
 */

import { Op } from "../../core/dag/op.ts";
import { bf16, f16, f32, f64, i1, i16, i32, i64, none } from "../../core/dag/value_type.ts";
import { refuse } from "../../core/support/refusal.ts";
import { type ActionEntry, actions, type CustomLowering, type Legality } from "../../core/target/legality.ts";
import { splittingMisaligned } from "../../passes/legalize/expand/misaligned.ts";
import { stackActions } from "./abi.ts";
import { atomicActions, MORE_ATOMICS } from "./atomics.ts";
import * as lower from "./lowerings.ts";
import { FLOAT_TESTS } from "./patterns/control.ts";
import { ROUNDINGS } from "./patterns/float.ts";
import { CLASSES, INTEGERS, PAIRS, v2bf16, v2f16, v2i16 } from "./registers.ts";

const range = (first: Op, last: Op): Op[] => Array.from({ length: last - first + 1 }, (_, i) => first + i);
const as = (op: Op): CustomLowering => ({ operands }, b) => b.binary(op, operands[0], operands[1]);
const refuseIndirectJump: CustomLowering = ({ position }) =>
  refuse("Cannot compile indirectbr for nvptx64: PTX has no label addresses", position);

const HELD = [...CLASSES.keys()].filter((type) => type !== i1);
const LOGIC = [Op.and, Op.or, Op.xor];

// deno-fmt-ignore
function integerActions(): ActionEntry[] {
  const onBits = [Op.ctlz, Op.cttz, Op.ctpop, Op.bswap, Op.bitreverse];
  return [
    actions({ promoteTo: i16 }, [...range(Op.add, Op.umulOverflow), Op.setcc], [i1]),
    actions(as(Op.xor), [Op.add, Op.sub], [i1]),
    actions(as(Op.and), [Op.mul], [i1]),
    actions(lower.selectPredicate, [Op.select], [i1]),
    actions("legal", LOGIC, [i1, ...INTEGERS, v2i16]),
    // A remainder comes from the quotient, since each division is a long routine.
    actions("legal", [
      Op.add, Op.sub, Op.mul, Op.mulhs, Op.mulhu, Op.sdiv, Op.udiv, Op.shl, Op.lshr, Op.ashr, Op.smin, Op.smax,
      Op.umin, Op.umax, Op.abs, Op.setcc,
    ], INTEGERS),
    actions("legal", [Op.zext, Op.sext, Op.anyext, Op.trunc], [i1, ...INTEGERS]),
    actions("legal", [Op.sextInReg], [i16], { attributes: [8] }),
    actions("legal", [Op.sextInReg, ...onBits], [i32, i64]),
    actions({ promoteTo: i32 }, onBits, [i16]),
    actions("legal", [Op.rotl, Op.rotr, Op.fshl, Op.fshr], [i32]),
    actions("legal", [Op.uaddOverflow, Op.usubOverflow], [i64]),
  ];
}

function floatActions(isAmpere: boolean): ActionEntry[] {
  const sums = [Op.fadd, Op.fsub, Op.fmul];
  const roundings = ROUNDINGS.map(([op]) => op);
  const floats = [f16, f32, f64];
  const numberExtremes = [Op.minnum, Op.maxnum];
  const extremes = [...numberExtremes, Op.minimum, Op.maximum];
  const toInteger = [Op.fptosi, Op.fptoui];
  const saturating = [Op.fptosiSat, Op.fptouiSat];
  const toFloat = [Op.sitofp, Op.uitofp];
  return [
    actions({ promoteTo: f32 }, [...range(Op.fadd, Op.frem), ...range(Op.sqrt, Op.setcc)], [f16, bf16]),
    actions("legal", [...sums, Op.fma, Op.fneg], [...floats, v2f16]),
    actions("legal", [Op.fdiv, Op.sqrt, Op.fabs, Op.copysign, ...numberExtremes], [f32, f64]),
    actions("legal", roundings, floats),
    actions(lower.roundAway, [Op.round], [f32, f64]),
    actions("legal", [Op.setcc], floats, { attributes: FLOAT_TESTS }),
    actions("legal", [Op.fpext, Op.fptrunc], floats, { from: floats }),
    actions("legal", toInteger, INTEGERS, { from: floats }),
    // With 64 bits on either side, a NaN does not give zero.
    actions("legal", saturating, [i16, i32], { from: [f16, f32] }),
    actions("legal", toFloat, floats, { from: INTEGERS }),
    actions(lower.widenBfloat, [Op.fpext], [f32, f64], { from: [bf16] }),
    actions(lower.bfloatToInteger, [...toInteger, ...saturating], [i1, ...INTEGERS], { from: [bf16] }),
    actions(lower.narrowToBfloat, [Op.fptrunc, ...toFloat], [bf16]),
    actions(isAmpere ? "legal" : lower.roundToBfloat, [Op.fptrunc], [bf16], { from: [f32] }),
    ...isAmpere
      ? [
        actions("legal", extremes, [f16, v2f16, bf16, v2bf16, f32]),
        actions("legal", [Op.fma], [bf16, v2bf16]),
        actions(lower.bfloatByFma, sums, [bf16, v2bf16]),
      ]
      : [actions(lower.bfloatFmaInDouble, [Op.fma], [bf16])],
  ];
}

function otherActions(): ActionEntry[] {
  const parts = [Op.zextLoad, Op.sextLoad, Op.truncStore];
  return [
    actions("legal", [Op.select, Op.bitcast], HELD),
    actions("expand", [Op.select], PAIRS, { from: [v2i16] }),
    actions("legal", [Op.buildVector], PAIRS),
    actions(lower.laneOfPair, [Op.extractElement, Op.insertElement], PAIRS),
    actions(lower.packConstant, [Op.vectorConstant], PAIRS),
    actions("legal", parts, INTEGERS, { attributes: [8] }),
    actions("legal", parts, [i32, i64], { attributes: [16] }),
    actions("legal", parts, [i64], { attributes: [32] }),
    actions(lower.accessPredicate, [Op.load, Op.store], [i1]),
    splittingMisaligned(HELD),
    actions("legal", [Op.trap, Op.debugTrap], [none]),
    actions(refuseIndirectJump, [Op.indirectJump], [none]),
  ];
}

/** `isAmpere`: the processor is `sm_80` or later. */
export function legality(isAmpere: boolean): Legality {
  return {
    classes: CLASSES,
    actions: [
      ...integerActions(),
      ...floatActions(isAmpere),
      ...otherActions(),
      ...stackActions(),
      ...atomicActions(),
    ],
    atomics: MORE_ATOMICS,
    runtimeIntegerBits: 0,
    lacksRuntime: {
      mathAdvice: (name) => `it needs libdevice: call __nv_${name} and link libdevice's IR into the module`,
    },
    longDouble: f64,
    needsAlignment: true,
  };
}
