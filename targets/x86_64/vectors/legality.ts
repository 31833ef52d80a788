/**
 * What each extension does with vectors. AVX makes wide vectors legal, but only AVX2 computes on wide integers.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import { type ActionEntry, actions, type CustomLowering, type VectorLowering } from "../../../core/target/legality.ts";
import { MASK_PREDICATES } from "../conditions.ts";
import type { Has } from "../features.ts";
import { ROUNDINGS } from "../patterns/float.ts";
import { lowerByteSwap, lowerFloatCompare, lowerIntegerCompare, lowerMultiply, lowerPopulation } from "./arithmetic.ts";
import { convert, keepLowParts, packMask, resizeMask } from "./conversions.ts";
import { lowerBuild, lowerExtract, lowerInsert, lowerSplat } from "./elements.ts";
import { lowerByHalves, lowerWideReduce } from "./halves.ts";
import { idioms } from "./idioms/idioms.ts";
import { lowerShift } from "./shifts.ts";
import {
  FLOAT_VECTORS,
  INTEGER_VECTORS,
  isWide,
  type Site,
  v16i8,
  v2i64,
  v4f32,
  v4i32,
  v8i16,
  VECTORS,
  wide,
  WIDE_VECTORS,
} from "./types.ts";
import { lowerShuffle } from "./wide_shuffles.ts";

const EXTREMES = [Op.smin, Op.smax, Op.umin, Op.umax];
const SATURATING = [Op.saddSat, Op.uaddSat, Op.ssubSat, Op.usubSat];
const PRODUCTS = [Op.mul, Op.mulhs, Op.mulhu];
const SHIFTS = [Op.shl, Op.lshr, Op.ashr];

export function vectorLowering(has: Has): VectorLowering {
  return {
    idioms: idioms(has),
    convert: (node, b) => convert(node, { b, has }),
    resizeMask: (b, mask, type) => resizeMask({ b, has }, mask, type),
    packMask: (b, mask) => packMask({ b, has }, mask),
  };
}

export function vectorActions(has: Has): ActionEntry[] {
  const custom =
    (lower: (node: Node, site: Site) => ReturnType<CustomLowering> | undefined): CustomLowering => (node, b) =>
      lower(node, { b, has }) ?? "expand";
  const given = (feature: Parameters<Has>[0], ...entries: ActionEntry[]): ActionEntry[] => has(feature) ? entries : [];
  const withAvx = (types: readonly ValueType[]): ValueType[] => [...types, ...has("avx") ? types.map(wide) : []];
  const withAvx2 = (...types: ValueType[]): ValueType[] => has("avx2") ? withAvx(types) : types;
  const all = withAvx(VECTORS);
  const floats = withAvx(FLOAT_VECTORS);
  const integers = withAvx2(...INTEGER_VECTORS);
  const halved = has("avx") && !has("avx2") ? INTEGER_VECTORS.map(wide) : [];
  const conversions = [Op.zext, Op.sext, Op.anyext, Op.fpext, Op.fptrunc, Op.sitofp, Op.fptosi];
  return [
    actions("legal", [Op.add, Op.sub], integers),
    actions("legal", [Op.and, Op.or, Op.xor], withAvx(INTEGER_VECTORS)),
    actions("legal", SATURATING, withAvx2(v16i8, v8i16)),
    actions("legal", [Op.umin, Op.umax], withAvx2(v16i8)),
    actions("legal", [Op.smin, Op.smax, ...PRODUCTS], withAvx2(v8i16)),
    actions(custom(lowerMultiply), PRODUCTS, withAvx2(v16i8, v4i32)),
    actions(custom(lowerMultiply), [Op.mul], withAvx2(v2i64)),
    actions(custom(lowerShift), SHIFTS, integers),
    actions(custom(lowerIntegerCompare), [Op.setcc], integers),
    actions(custom(lowerByteSwap), [Op.bswap], withAvx2(v8i16, v4i32, v2i64)),

    actions("legal", [Op.fadd, Op.fsub, Op.fmul, Op.fdiv, Op.sqrt], floats),
    actions("legal", [Op.setcc], floats, { attributes: MASK_PREDICATES.map(([condition]) => condition) }),
    actions(custom(lowerFloatCompare), [Op.setcc], floats, { attributes: [Condition.fone, Condition.fueq] }),

    ...given(
      "ssse3",
      actions("legal", [Op.abs], withAvx2(v16i8, v8i16, v4i32)),
      actions(custom(lowerPopulation), [Op.ctpop], integers),
    ),
    ...given(
      "sse4.1",
      actions("legal", EXTREMES, withAvx2(v16i8, v8i16, v4i32)),
      actions("legal", [Op.mul], withAvx2(v4i32)),
      actions("legal", ROUNDINGS.map(([op]) => op), floats),
    ),
    ...given("fma", actions("legal", [Op.fma], floats)),
    ...given(
      "avx",
      actions(custom(convert), conversions, WIDE_VECTORS, { from: VECTORS }),
      actions(custom(convert), conversions, VECTORS, { from: WIDE_VECTORS }),
      actions(custom(keepLowParts), [Op.trunc], INTEGER_VECTORS),
      actions("legal", [Op.bitcast], WIDE_VECTORS, { from: WIDE_VECTORS }),
      actions(custom(lowerWideReduce), [Op.reduce], WIDE_VECTORS),
    ),
    actions("legal", [Op.sitofp], [v4f32], { from: [v4i32] }),
    actions("legal", [Op.fptosi], [v4i32], { from: [v4f32] }),
    ...given(
      "avx",
      actions("legal", [Op.sitofp], [wide(v4f32)], { from: [wide(v4i32)] }),
      actions("legal", [Op.fptosi], [wide(v4i32)], { from: [wide(v4f32)] }),
    ),
    actions(custom(lowerByHalves), [Op.add, Op.sub, Op.abs, Op.setcc, Op.ctpop, Op.bswap], halved),
    actions(custom(lowerByHalves), [...EXTREMES, ...SATURATING, ...PRODUCTS, ...SHIFTS], halved),

    actions("legal", [Op.select], VECTORS),
    actions(custom(lowerWideSelect), [Op.select], all.filter(isWide)),
    actions(custom(lowerShuffle), [Op.shuffle], all),
    actions(custom(lowerSplat), [Op.splat], all),
    actions(custom(lowerBuild), [Op.buildVector], all),
    actions(custom(lowerInsert), [Op.insertElement], all),
    actions(custom(lowerExtract), [Op.extractElement], all),
  ];
}

function lowerWideSelect({ type, operands: [condition] }: Node, { has }: Site): "legal" | "expand" {
  return condition.type.lanes && (type.bits >= 32 || has("avx2")) ? "legal" : "expand";
}
