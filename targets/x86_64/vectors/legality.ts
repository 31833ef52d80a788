/**
 * What SSE2 does with vectors.
 *
 * @module
 */

import { Condition } from "../../../core/condition.ts";
import { Op } from "../../../core/dag/op.ts";
import { type ActionEntry, actions } from "../../../core/legality.ts";
import { MASK_PREDICATES } from "../conditions.ts";
import { lowerFloatCompare, lowerIntegerCompare, lowerMultiply, lowerShift } from "./arithmetic.ts";
import { lowerBuild, lowerExtract, lowerInsert, lowerSplat } from "./elements.ts";
import { lowerShuffle } from "./shuffles.ts";
import { FLOAT_VECTORS, INTEGER_VECTORS, v16i8, v2i64, v4f32, v4i32, v8i16, VECTORS } from "./types.ts";

export function vectorActions(): ActionEntry[] {
  return [
    actions("legal", [Op.add, Op.sub, Op.and, Op.or, Op.xor], INTEGER_VECTORS),
    actions("legal", [Op.saddSat, Op.uaddSat, Op.ssubSat, Op.usubSat], [v16i8, v8i16]),
    actions("legal", [Op.umin, Op.umax], [v16i8]),
    actions("legal", [Op.smin, Op.smax, Op.mul, Op.mulhs, Op.mulhu], [v8i16]),
    actions(lowerMultiply, [Op.mul], [v16i8, v4i32, v2i64]),
    actions(lowerMultiply, [Op.mulhu], [v4i32]),
    actions(lowerShift, [Op.shl, Op.lshr, Op.ashr], INTEGER_VECTORS),
    actions(lowerIntegerCompare, [Op.setcc], INTEGER_VECTORS),

    actions("legal", [Op.fadd, Op.fsub, Op.fmul, Op.fdiv, Op.sqrt], FLOAT_VECTORS),
    actions("legal", [Op.setcc], FLOAT_VECTORS, { attributes: MASK_PREDICATES.map(([condition]) => condition) }),
    actions(lowerFloatCompare, [Op.setcc], FLOAT_VECTORS, { attributes: [Condition.fone, Condition.fueq] }),
    actions("legal", [Op.sitofp], [v4f32], { from: [v4i32] }),
    actions("legal", [Op.fptosi], [v4i32], { from: [v4f32] }),

    actions("legal", [Op.select], VECTORS),
    actions(lowerShuffle, [Op.shuffle], VECTORS),
    actions(lowerSplat, [Op.splat], VECTORS),
    actions(lowerBuild, [Op.buildVector], VECTORS),
    actions(lowerInsert, [Op.insertElement], VECTORS),
    actions(lowerExtract, [Op.extractElement], VECTORS),
  ];
}
