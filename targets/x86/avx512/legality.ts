/**
 * What AVX-512 does with vectors and masks, as changes to what AVX2 does. Its foundation has only 512-bit instructions
 * on lanes of 32 bits or more. VL adds the shorter ones, and BW those on bytes and words.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { Family, Op, opsOf } from "../../../core/dag/op.ts";
import { f16, f32, f64, i32, i64, totalBits, type ValueType } from "../../../core/dag/value_type.ts";
import type { RegisterClass } from "../../../core/machine/register.ts";
import {
  type ActionEntry,
  actions,
  type CustomLowering,
  type Idiom,
  type Legality,
  type VectorLowering,
} from "../../../core/target/legality.ts";
import { actionFor, actionOf } from "../../../passes/legalize/actions.ts";
import { hasPieces } from "../../kit/pieces.ts";
import type { Has } from "../features.ts";
import { lowerPopulation } from "../vectors/arithmetic.ts";
import { keepLowParts } from "../vectors/conversions.ts";
import { type Site, VECTORS, WIDE_VECTORS } from "../vectors/types.ts";
import { lowerMaskedAccess } from "./accesses.ts";
import * as arithmetic from "./arithmetic.ts";
import { counterpart, DIRECT, EVEN_CONVERSIONS } from "./arithmetic_rows.ts";
import { convert, convertHalves, saturate } from "./conversions.ts";
import { lowerBuild, lowerExtract, lowerInsert, lowerSplat } from "./elements.ts";
import { MASKED_INSTRUCTION } from "./maskable.ts";
import { lowerHalves, ON_HALVES, skipHalves } from "./half_floats.ts";
import * as masks from "./masks.ts";
import { byHalves, inFullRegisters } from "./parts.ts";
import { classOf } from "./registers.ts";
import { mnemonicFor } from "./rows.ts";
import { lowerShuffle } from "./shuffles.ts";
import { foldLogic, isLogic, LOGIC, lowerCopySign } from "./ternary.ts";
import { type FullSite, fullTypes, hasLanes, hasSize, isFull, maskTypes, type Outcome, sized } from "./types.ts";

const SHIFTS = [Op.shl, Op.lshr, Op.ashr];
const EXTENSIONS = [Op.zext, Op.sext, Op.anyext];
const CONVERSIONS = [...EXTENSIONS, Op.trunc, Op.fpext, Op.fptrunc, Op.sitofp, Op.uitofp, Op.fptosi, Op.fptoui];

export function withEvexLegality(usual: Legality, has: Has): Legality {
  const inAllRegisters = has("avx512vl") ? [f32, f64, ...VECTORS, ...WIDE_VECTORS] : [];
  const added = [...inAllRegisters, ...fullTypes(has), ...maskTypes(has)];
  return {
    ...usual,
    classes: new Map<ValueType, RegisterClass>([
      ...usual.classes,
      ...added.map((type) => [type, classOf(type)] as const),
    ]),
    actions: [...usual.actions, ...evexActions(usual, has)],
    vectors: vectorLowering(usual.vectors!, has),
  };
}

function involvesHalves({ type, operands }: Node): boolean {
  return type.element === f16 || operands[0].type.element === f16;
}

function vectorLowering(usual: VectorLowering, has: Has): VectorLowering {
  const idiom = (ops: Op[], suits: Idiom["suits"], apply: (node: Node, site: Site) => Node | undefined): Idiom => (
    { ops, suits, apply: (node, b) => apply(node, { b, has }) }
  );
  const predicates = masks.predicates(has);
  const idioms = [
    MASKED_INSTRUCTION,
    idiom([Op.trunc], ({ type, operands }) => hasPieces(type) && hasPieces(operands[0].type), saturate),
    idiom(
      [Op.fpext, Op.fptrunc, Op.fadd, Op.fsub, Op.fmul, Op.fdiv, Op.sqrt],
      (node) => node.type.lanes > 8 && involvesHalves(node),
      convertHalves,
    ),
  ];
  const onHalves = [
    { ...idiom([...ON_HALVES], involvesHalves, lowerHalves), takesScalars: true },
    idiom([Op.bitcast], ({ operands: [{ op, type }] }) => op === Op.bitcast && type.element === f16, skipHalves),
  ];
  const isLong = ({ type }: Node): boolean => hasPieces(type) && totalBits(type) > 256 && hasLanes(type, has);
  return {
    ...usual,
    predicates,
    maskedAccess: (b, access) => lowerMaskedAccess(access, { b, has }),
    idioms: [...has("avx512fp16") ? [onHalves] : [], idioms, ...usual.idioms],
    convert: (node, b) => convert(node, { b, has }) ?? usual.convert?.(node, b),
    resizeMask: (b, mask, type) => isLong(mask) ? b.resize(mask, type, Op.sext) : usual.resizeMask?.(b, mask, type),
    packMask: (b, mask) =>
      fullTypes(has).includes(mask.type) && isLong(mask)
        ? predicates.toBits(b, predicates.fromMask(b, mask))
        : usual.packMask?.(b, mask),
  };
}

function evexActions(usual: Legality, has: Has): ActionEntry[] {
  const custom =
    (lower: (node: Node, site: FullSite) => Outcome | undefined): CustomLowering => (node, b, lowering) => {
      const asUsual = (given: Node): Outcome => {
        const action = actionOf(usual, given);
        return typeof action === "function" ? action(given, b, lowering) : action === "legal" ? action : "expand";
      };
      return lower(node, { b, has, usual: asUsual }) ?? "expand";
    };
  const full = fullTypes(has);
  const all = [...VECTORS, ...WIDE_VECTORS, ...full];
  const integers = all.filter(({ kind }) => kind === "integer");
  const floats = all.filter(({ kind }) => kind === "float");
  const fullIntegers = integers.filter(isFull);
  const ofWidth = (...widths: number[]): ValueType[] => fullIntegers.filter(({ bits }) => widths.includes(bits));
  const halved = fullIntegers.filter((type) => !hasLanes(type, has));
  const predicates = maskTypes(has);

  const direct = (op: Op, names: string, type: ValueType, from?: ValueType): ActionEntry[] => {
    const only = { from: from && [from] };
    if (mnemonicFor(names, type, has)) return [actions("legal", [op], [type], only)];
    const isLacking = actionFor(usual, op, type, from ?? type) !== "legal";
    return isLacking && mnemonicFor(names, sized(type, 512), has) && !has("avx512vl")
      ? [actions(custom(inFullRegisters), [op], [type], only)]
      : [];
  };
  const lowerConversion = (node: Node, site: FullSite): Outcome | undefined => {
    const { op, type, operands: [value] } = node;
    const converted = convert(node, site);
    if (converted || !isFull(type) && !isFull(value.type)) return converted ?? site.usual(node);
    return op === Op.trunc ? keepLowParts(node, site) : usual.vectors!.convert?.(node, site.b);
  };
  const lowerLogic = (node: Node, site: FullSite): Outcome =>
    masks.logicOnMasks(node, site) ?? (hasSize(node.type, has) ? foldLogic(node, site) : undefined) ?? "legal";

  return [
    actions("legal", [Op.uitofp], [f32, f64], { from: [i32, i64] }),
    actions("legal", [Op.fptoui], [i32, i64], { from: [f32, f64] }),

    actions(custom(arithmetic.lowerFullMultiply), [Op.mul], ofWidth(8, 64)),
    actions(custom(arithmetic.lowerFullMultiply), [Op.mulhs, Op.mulhu], ofWidth(8, 32)),
    actions(custom(has("avx512bw") ? lowerPopulation : byHalves), [Op.ctpop], fullIntegers),
    actions(custom(has("avx512bw") ? arithmetic.lowerFullByteSwap : byHalves), [Op.bswap], ofWidth(16, 32, 64)),
    actions(custom(arithmetic.lowerFullSign), [Op.fneg, Op.fabs], floats.filter(isFull)),
    actions(custom(lowerCopySign), [Op.copysign], floats.filter((type) => hasSize(type, has))),
    ...DIRECT.flatMap(([op, names]) => all.flatMap((type) => direct(op, names, type))),
    actions(custom(arithmetic.lowerShift), SHIFTS, integers),
    actions(custom(arithmetic.lowerFused), [Op.fma], floats.filter((type) => hasSize(type, has)), {
      when: ({ operands }) => operands.some(arithmetic.isNegation),
    }),
    actions(custom(byHalves), opsOf(Family.integer), halved),
    actions("legal", LOGIC, [...fullIntegers, ...predicates]),
    actions(custom(lowerLogic), LOGIC, integers, {
      when: ({ operands }) => operands.some((each) => isLogic(each) || masks.maskBehind(each)),
    }),

    actions(custom(lowerConversion), CONVERSIONS, all, { from: all }),
    ...EVEN_CONVERSIONS.flatMap(([op, names]) =>
      all.filter(({ bits }) => bits >= 32).flatMap((type) => direct(op, names, type, counterpart(type)))
    ),
    actions("legal", [Op.bitcast], full, { from: full }),

    actions(custom(masks.lowerCompare), [Op.setcc], all),
    actions(custom(masks.lowerSelect), [Op.select], all),
    actions(custom(masks.lowerExtendMask), EXTENSIONS, integers, { from: predicates }),
    // The legalizer of vectors takes these by way of integers.
    actions("expand", [Op.load, Op.store], predicates),
    actions(custom(masks.lowerTruncateToMask), [Op.trunc], predicates),

    actions(
      custom((node, site) => arithmetic.alternatingFused(node, site) ?? lowerShuffle(node, site)),
      [Op.shuffle],
      all,
    ),
    actions(custom(lowerInsert), [Op.insertElement], all),
    actions(custom(lowerExtract), [Op.extractElement], full),
    actions(custom(lowerBuild), [Op.buildVector], full),
    actions(custom(lowerSplat), [Op.splat], full),
    actions(custom(arithmetic.lowerFullReduce), [Op.reduce], full),
  ];
}
