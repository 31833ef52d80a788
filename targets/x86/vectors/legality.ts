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
import { idioms } from "./idioms/idioms.ts";
import { type Lowerings, VECTOR_LOWERINGS } from "./part.ts";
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

const EXTREMES = [Op.smin, Op.smax, Op.umin, Op.umax];
const SATURATING = [Op.saddSat, Op.uaddSat, Op.ssubSat, Op.usubSat];
const PRODUCTS = [Op.mul, Op.mulhs, Op.mulhu];
const ROTATIONS = [Op.rotl, Op.rotr, Op.fshl, Op.fshr];
const BIT_COUNTS = [Op.ctpop, Op.ctlz, Op.cttz, Op.bswap, Op.bitreverse];
const SHIFTS = [Op.shl, Op.lshr, Op.ashr];

export function vectorLowering(has: Has): VectorLowering {
  return {
    idioms: idioms(has),
    convert: (node, b) => VECTOR_LOWERINGS.get().convert(node, { b, has }),
    resizeMask: (b, mask, type) => VECTOR_LOWERINGS.get().resizeMask({ b, has }, mask, type),
    packMask: (b, mask) => VECTOR_LOWERINGS.get().packSigns({ b, has }, mask),
    maskedAccess: has("avx") ? (b, access) => VECTOR_LOWERINGS.get().lowerMaskedAccess(access, { b, has }) : undefined,
    shuffleCost: (type, mask, isZero) => VECTOR_LOWERINGS.get().shuffleCost(has, type, mask, isZero),
  };
}

type Lower = (node: Node, site: Site) => ReturnType<CustomLowering> | undefined;

export function vectorActions(has: Has): ActionEntry[] {
  const custom = (pick: (lowerings: Lowerings) => Lower): CustomLowering => (node, b, lowering) => {
    const mindsExceptions = lowering.function.signature.attributes.has("strictfp");
    return pick(VECTOR_LOWERINGS.get())(node, { b, has, mindsExceptions }) ?? "expand";
  };
  const given = (feature: Parameters<Has>[0], ...entries: ActionEntry[]): ActionEntry[] => has(feature) ? entries : [];
  const withAvx = (types: readonly ValueType[]): ValueType[] => [...types, ...has("avx") ? types.map(wide) : []];
  const withAvx2 = (...types: ValueType[]): ValueType[] => has("avx2") ? withAvx(types) : types;
  const all = withAvx(VECTORS);
  const floats = withAvx(FLOAT_VECTORS);
  const integers = withAvx2(...INTEGER_VECTORS);
  const halved = has("avx") && !has("avx2") ? INTEGER_VECTORS.map(wide) : [];
  const conversions = [Op.zext, Op.sext, Op.anyext, Op.fpext, Op.fptrunc, Op.sitofp, Op.uitofp, Op.fptosi, Op.fptoui];
  return [
    actions("legal", [Op.add, Op.sub], integers),
    actions("legal", [Op.and, Op.or, Op.xor], withAvx(INTEGER_VECTORS)),
    actions("legal", SATURATING, withAvx2(v16i8, v8i16)),
    actions("legal", [Op.umin, Op.umax], withAvx2(v16i8)),
    actions("legal", [Op.smin, Op.smax, ...PRODUCTS], withAvx2(v8i16)),
    actions(custom((x) => x.lowerMultiply), PRODUCTS, withAvx2(v16i8, v4i32)),
    actions(custom((x) => x.lowerMultiply), [Op.mul], withAvx2(v2i64)),
    actions(custom((x) => x.lowerShift), SHIFTS, integers),
    actions(custom((x) => x.lowerRotate), [Op.rotl, Op.rotr], integers),
    actions(custom((x) => x.lowerPopulation), [Op.ctpop], integers),
    actions(custom((x) => x.lowerIntegerCompare), [Op.setcc], integers),
    actions(custom((x) => x.lowerByteSwap), [Op.bswap], withAvx2(v8i16, v4i32, v2i64)),

    actions("legal", [Op.fadd, Op.fsub, Op.fmul, Op.fdiv, Op.sqrt], floats),
    actions("legal", [Op.setcc], floats, { attributes: MASK_PREDICATES.map(([condition]) => condition) }),
    actions(custom((x) => x.lowerFloatCompare), [Op.setcc], floats, { attributes: [Condition.fone, Condition.fueq] }),

    ...given(
      "ssse3",
      actions("legal", [Op.abs], withAvx2(v16i8, v8i16, v4i32)),
      actions(custom((x) => x.lowerLeadingZeros), [Op.ctlz], integers),
      actions(custom((x) => x.lowerBitReverse), [Op.bitreverse], integers),
    ),
    ...given(
      "sse4.1",
      actions("legal", EXTREMES, withAvx2(v16i8, v8i16, v4i32)),
      actions("legal", [Op.mul], withAvx2(v4i32)),
      actions("legal", ROUNDINGS.map(([op]) => op), floats),
    ),
    ...given(has("fma4") ? "fma4" : "fma", actions("legal", [Op.fma], floats)),
    ...given(
      "avx",
      actions(custom((x) => x.convert), conversions, WIDE_VECTORS, { from: VECTORS }),
      actions(custom((x) => x.convert), conversions, VECTORS, { from: WIDE_VECTORS }),
      actions(custom((x) => x.keepLowParts), [Op.trunc], INTEGER_VECTORS),
      actions("legal", [Op.bitcast], WIDE_VECTORS, { from: WIDE_VECTORS }),
      actions(custom((x) => x.lowerWideReduce), [Op.reduce], WIDE_VECTORS),
    ),
    actions("legal", [Op.sitofp], [v4f32], { from: [v4i32] }),
    actions("legal", [Op.fptosi], [v4i32], { from: [v4f32] }),
    actions(custom((x) => x.lowerToUnsigned), [Op.fptoui], [v4i32], { from: [v4f32] }),
    ...given(
      "avx",
      actions("legal", [Op.sitofp], [wide(v4f32)], { from: [wide(v4i32)] }),
      actions("legal", [Op.fptosi], [wide(v4i32)], { from: [wide(v4f32)] }),
      actions(custom((x) => x.lowerToUnsigned), [Op.fptoui], [wide(v4i32)], { from: [wide(v4f32)] }),
    ),
    actions(custom((x) => x.lowerByHalves), [Op.add, Op.sub, Op.abs, Op.setcc, ...BIT_COUNTS], halved),
    actions(custom((x) => x.lowerByHalves), [Op.and, Op.or, Op.xor], halved, { when: isBetweenHalves }),
    actions(custom((x) => x.lowerByHalves), [...EXTREMES, ...SATURATING, ...PRODUCTS, ...SHIFTS, ...ROTATIONS], halved),

    actions("legal", [Op.select], VECTORS),
    actions((node) => lowerWideSelect(node, has), [Op.select], all.filter(isWide)),
    actions(custom((x) => x.lowerByHalves), [Op.select], halved, { when: isBetweenHalves }),
    actions(custom((x) => x.lowerShuffle), [Op.shuffle], all),
    actions(custom((x) => x.lowerSplat), [Op.splat], all),
    actions(custom((x) => x.lowerBuild), [Op.buildVector], all),
    actions(custom((x) => x.lowerInsert), [Op.insertElement], all),
    actions(custom((x) => x.lowerExtract), [Op.extractElement], all),
  ];
}

function isBetweenHalves(node: Node): boolean {
  return VECTOR_LOWERINGS.get().isBetweenHalves(node);
}

function lowerWideSelect({ type, operands: [condition] }: Node, has: Has): "legal" | "expand" {
  return condition.type.lanes && (type.bits >= 32 || has("avx2")) ? "legal" : "expand";
}
