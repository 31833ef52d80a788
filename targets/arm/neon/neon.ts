/**
 * Adds NEON to a subtarget.
 *
 * @module
 */

import type { Access } from "../../../core/dag/access.ts";
import type { Dag, Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { f32, f64, i16, i32, type ValueType, vector } from "../../../core/dag/value_type.ts";
import type { Machine } from "../../../core/machine/machine.ts";
import type { PatternSet } from "../../../core/pattern/pattern.ts";
import type { Features } from "../../../core/target/features.ts";
import { type ActionEntry, actions, type Legality, type VectorLowering } from "../../../core/target/legality.ts";
import type { NativeTarget } from "../../../core/target/target.ts";
import { useStructureAccesses } from "../../kit/interleave.ts";
import { lazily } from "../../kit/intrinsic_rows.ts";
import { legalWhereMatched } from "../../kit/legal.ts";
import type { InstructionSet } from "../instruction_set.ts";
import { UPPER_DOUBLE } from "../registers.ts";
import { Q_VECTORS, VECTORS } from "../vector_types.ts";
import { arithmeticPatterns, floatPatterns } from "./arithmetic.ts";
import { chooseBanks, inOwnBanks } from "./choose_banks.ts";
import { constantPatterns } from "./constants.ts";
import { COSTS } from "./costs.ts";
import { foldParts } from "./fold_parts.ts";
import { idiomsFor, packMask } from "./idioms.ts";
import {
  compareByLanes,
  laneByLane,
  lanePatterns,
  lowerBuild,
  lowerExtract,
  lowerInsert,
  lowerReduce,
  lowerSplat,
} from "./lanes.ts";
import { ADDRESS_FRAGMENTS, memoryPatterns } from "./memory.ts";
import { finishParts, partPatterns } from "./parts.ts";
import {
  convert,
  convertThroughWords,
  FLOAT_CONVERSIONS,
  lowerHighProduct,
  lowerProduct,
  resizePatterns,
} from "./resize.ts";
import { floatProducts, integerProducts } from "./products.ts";
import { finishSelect } from "./select_bits.ts";
import { lowerShuffle } from "./shuffles.ts";
import { STRUCTURES } from "./structures.ts";
import { guardingSubnormals, keepSubnormals } from "./subnormals.ts";
import { classFor, FLOAT_VECTORS, NARROW_LANES } from "./views.ts";

const commonPatterns = lazily(() => [
  ...arithmeticPatterns(),
  ...resizePatterns(),
  ...integerProducts(),
  ...memoryPatterns(),
  ...lanePatterns(),
  ...partPatterns(),
]);

const DOUBLES = vector(2, f64);
const EXTREMES = [Op.minnum, Op.maxnum, Op.minimum, Op.maximum];

/** What has an instruction for lanes of 64 bits, or an expansion that stays in vectors. */
// deno-fmt-ignore
const WITHIN_LONG_LANES = new Set([
  Op.add, Op.sub, Op.and, Op.or, Op.xor, Op.shl, Op.lshr, Op.ashr, Op.rotl, Op.rotr, Op.fshl, Op.fshr, Op.smin, Op.smax,
  Op.umin, Op.umax, Op.abs, Op.ctpop, Op.cttz, Op.bswap, Op.bitreverse, Op.saddSat, Op.uaddSat, Op.ssubSat, Op.usubSat,
  Op.setcc, Op.select, Op.freeze, Op.zext, Op.sext, Op.anyext, Op.trunc, Op.sextInReg, Op.bitcast, Op.saddOverflow,
  Op.uaddOverflow, Op.ssubOverflow, Op.usubOverflow,
]);

function hasLongLanes({ kind, bits }: ValueType): boolean {
  return kind === "integer" && bits === 64;
}

const VECTOR_LOWERING: Omit<VectorLowering, "idioms"> = {
  convert,
  resizeMask: (b, mask, type) => b.resize(mask, type, Op.sext),
  packMask,
  flushesSubnormals: true,
  unrollsEarly: ({ op, type, operands }) =>
    (hasLongLanes(type) || hasLongLanes(operands[0].type)) && !WITHIN_LONG_LANES.has(op) &&
    (op !== Op.mul || type.lanes === 1),
};

/** These go before the entries of the patterns, which override them. */
function byLanes(): ActionEntry[] {
  const floats = [...FLOAT_VECTORS, DOUBLES];
  const words = [vector(2, i32), vector(4, i32)];
  return [
    // Their expansions would compare with NEON, to which subnormal numbers are all equal.
    actions(laneByLane, EXTREMES, floats),
    actions(laneByLane, [Op.fneg, Op.fabs], [DOUBLES]),
    actions(laneByLane, FLOAT_CONVERSIONS, floats, { from: words }),
    actions(laneByLane, FLOAT_CONVERSIONS, words),
    actions(compareByLanes, [Op.setcc], floats),
    actions((node, b) => convertThroughWords(node, b)!, FLOAT_CONVERSIONS, [vector(4, f32), vector(4, i16)], {
      from: [vector(4, f32), vector(4, i16)],
    }),
  ];
}

function ownActions(): ActionEntry[] {
  const withScalars = VECTORS.filter((type) => !hasLongLanes(type));
  const isOrdinary = ({ data }: Node): boolean => (data as Access).ordering === "none";
  return [
    actions(lowerShuffle, [Op.shuffle], VECTORS),
    actions(lowerExtract, [Op.extractElement], withScalars),
    actions(lowerInsert, [Op.insertElement], withScalars),
    actions(lowerBuild, [Op.buildVector], withScalars),
    actions(lowerReduce, [Op.reduce], withScalars),
    actions(lowerSplat, [Op.splat], withScalars),
    actions(lowerHighProduct, [Op.mulhs, Op.mulhu], NARROW_LANES),
    actions(lowerProduct, [Op.mul], Q_VECTORS.filter(({ kind, bits }) => kind === "integer" && bits > 8)),
    // `vld1` and `vst1` take any alignment.
    actions("legal", [Op.load, Op.store], [f64], { when: isOrdinary }),
  ];
}

function withVectors(scalar: Legality, own: PatternSet, features: Features): Legality {
  return {
    ...scalar,
    classes: new Map([...scalar.classes, ...VECTORS.map((type) => [type, classFor(type)] as const)]),
    actions: [...scalar.actions, ...byLanes(), ...legalWhereMatched(own).map(guardingSubnormals), ...ownActions()],
    vectors: { ...VECTOR_LOWERING, idioms: idiomsFor(features) },
  };
}

function withParts(machine: Machine): Machine {
  const { frame } = machine;
  return {
    ...machine,
    afterReuse: (code) => chooseBanks(foldParts(code)),
    frame: {
      ...frame,
      finish: (instruction, laidOut) =>
        (finishParts(instruction) ?? finishSelect(instruction))?.map(inOwnBanks) ?? frame.finish(instruction, laidOut),
    },
  };
}

/** A function that is `strictfp` leaves its floats to VFP, which follows the control register. */
export function withNeon(scalar: NativeTarget, features: Features, set: InstructionSet): NativeTarget {
  const fragments = { ...scalar.selection.fragments, ...ADDRESS_FRAGMENTS };
  const patterns = [
    ...commonPatterns(),
    ...constantPatterns(set),
    ...features.has("strictfp") ? [] : [...floatPatterns(features), ...floatProducts()],
  ];
  return {
    ...scalar,
    legality: withVectors(scalar.legality, { patterns, fragments }, features),
    beforeLegalizing(dag, lowering): Dag {
      const structured = useStructureAccesses(keepSubnormals(dag, lowering), lowering, STRUCTURES);
      return scalar.beforeLegalizing?.(structured, lowering) ?? structured;
    },
    inlineAssembly: { ...scalar.inlineAssembly!, otherClasses: [UPPER_DOUBLE] },
    vectorCosts: () => COSTS,
    selection: { patterns: [...scalar.selection.patterns, ...patterns], fragments },
    machine: withParts(scalar.machine),
  };
}
