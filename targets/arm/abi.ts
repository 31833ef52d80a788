/**
 * The AAPCS, with floats in VFP registers or in core ones.
 *
 * @module
 */

import { bf16, f16, f32, f64, i32, totalBits, type ValueType } from "../../core/dag/value_type.ts";
import type { Type } from "../../core/ir/type.ts";
import { type Form, form } from "../../core/machine/form.ts";
import { registerSet } from "../../core/machine/register.ts";
import { onDemand } from "../../core/support/on_demand.ts";
import type { Convention, ConventionRule, PartTypes, Situation } from "../../core/target/convention.ts";
import type { Features } from "../../core/target/features.ts";
import type { Abi } from "../../core/target/target.ts";
import { registerAbi } from "../../passes/lower/calls/register_abi.ts";
import { keywordRules } from "../kit/conventions.ts";
import { threadLocals } from "../kit/thread_local.ts";
import { contiguousUnnamed } from "../kit/variadic.ts";
import { builtinJumps } from "./builtin_jumps.ts";
import { helpersFor } from "./helpers.ts";
import { passingDoublesInWords } from "./in_words.ts";
import { DOUBLE, LINK, QUAD, SINGLE, UPPER_QUAD } from "./registers.ts";
import type { Subtarget } from "./subtarget.ts";
import { NARROW_FLOAT_VECTORS, VECTORS } from "./vector_types.ts";

export const RARE_CONVENTIONS = onDemand(() => import("./conventions.ts"), "rare");

const CORE = [0, 1, 2, 3];
/**
 * d0 to d7, which are also s0 to s15 and q0 to q3. A value takes the first that is free, so it fills a gap that a wider
 * one has left.
 */
const VFP = [...SINGLE.registers.slice(0, 16), ...DOUBLE.registers.slice(0, 8), ...QUAD.registers.slice(0, 4)];
/** The parts that those hold. No part is a vector without NEON. */
const VFP_TYPES = [f16, bf16, f32, f64, ...VECTORS, ...Object.values(NARROW_FLOAT_VECTORS).flat()];
const CLOBBERED = [...CORE, LINK, ...VFP];
const LAST_VFP = SINGLE.registers[15];

/** So many fields has a homogeneous aggregate at most. */
const MOST_FIELDS = 4;

/**
 * A homogeneous aggregate: a few floats of one type, or short vectors of one size, with no empty field among them.
 * Without NEON, vectors of doubles do not mix with others, whose parts are smaller.
 */
function isHomogeneous({ type, members, part }: Situation): boolean {
  const baseOf = (member: ValueType): ValueType | number => member.lanes ? totalBits(member) : member;
  if (!type || members.length > MOST_FIELDS) return false;
  const base = baseOf(members[0]);
  const isAlike = (member: ValueType): boolean =>
    baseOf(member) === base && (part.lanes > 0 || (member.element === f64) === (members[0].element === f64));
  return [f32, f64, 64, 128].includes(base) && members.every(isAlike) && isSolid(type);
}

/** Has no empty field, and no vector of pointers. */
function isSolid(type: Type): boolean {
  if (type.kind === "struct") return type.fields.length > 0 && type.fields.every(isSolid);
  if (type.kind === "array") return type.length > 0 && isSolid(type.element);
  return type.kind !== "vector" || type.element.kind !== "pointer";
}

function isIntegerArray({ type }: Situation): boolean {
  return type?.kind === "array" && type.element.kind === "integer";
}

/** A scalar that is aligned to more than 8 bytes is not. */
function isDoubleAligned({ member, align, part }: Situation): boolean {
  return align === 8 || part.lanes > 0 || member.lanes > 0 && align > 8;
}

/** Only the base standard has a register for the static chain. That is ip, our scratch register, so lr stands for it. */
const CHAIN: ConventionRule = { types: [i32], keyword: "nest", registers: [LINK] };
export const KEYWORD_RULES: readonly ConventionRule[] = keywordRules(i32, { swiftself: 10, swifterror: 8 });
export const IN_CORE = { types: [i32], registers: CORE, exhausts: true };
const IN_VFP = { types: VFP_TYPES, registers: VFP, exhausts: true };
export const AS_INTEGERS: ConventionRule = { types: VFP_TYPES, registers: [], asIntegers: true };

/** The base standard has no float registers. */
const BASE_ARGUMENTS: readonly ConventionRule[] = [
  ...KEYWORD_RULES,
  AS_INTEGERS,
  { ...IN_CORE, alignsPairs: true, alignOnStack: () => 8, when: (part) => part.isFirst && isDoubleAligned(part) },
  { ...IN_CORE, takesCopies: true, splitsUpTo: Infinity },
];

const BASE_RESULTS: readonly ConventionRule[] = [
  AS_INTEGERS,
  { ...IN_CORE, alignsPairs: true, when: ({ member, part }) => member.element === f64 || part.lanes > 0 },
  IN_CORE,
];

/** A variadic function keeps to the base standard. */
function unlessVariadic(rules: readonly ConventionRule[]): ConventionRule[] {
  return rules.map((rule) => ({ ...rule, when: (part) => !part.isVariadic && (rule.when?.(part) ?? true) }));
}

function isCoreBlock(part: Situation): boolean {
  if (isIntegerArray(part)) return true;
  return isHomogeneous(part) && ![f16, bf16, f32, f64].includes(part.members.at(-1)!.element);
}

/** Only where the environment is the bare EABI does `alignstack` count. */
function vfpArguments(isBareEabi: boolean): ConventionRule[] {
  const block = {
    types: [i32, f32, f64],
    keepsTogether: ["argument"],
    alignOnStack: ({ askedAlign, align }: Situation) => Math.min(isBareEabi && askedAlign || align, 8),
  } as const;
  const inCore = { ...IN_CORE, ...block, splitsUpTo: Infinity };
  return [
    { ...inCore, alignsPairs: true, when: (part) => isCoreBlock(part) && part.align >= 8 },
    { ...inCore, when: isCoreBlock },
    { ...IN_VFP, ...block, types: [i32, ...VFP_TYPES], when: isHomogeneous },
    IN_VFP,
  ];
}

const CONVENTION: Omit<Convention, "arguments" | "results"> = {
  rareVariants: () => RARE_CONVENTIONS.get().VARIANTS,
  ignoredKeywords: ["inreg", "nest", "swiftasync"],
  returnsResultPointer: false,
  trustsExtension: true,
  stackSlotBytes: 4,
  stackAlign: 8,
  clobbers: registerSet(CLOBBERED),
  tailCallRegister: 3,
  lostInEpilogue: LINK,
  exceptionRegisters: [0, 1],
  call(operands, traits, callee, isDirect, isTail): Form {
    const target = operands[callee];
    if ("fixed" in target && target.fixed === LAST_VFP) return form("vmov ip, {0}\nbx ip", operands, traits);
    const chain = operands.some((operand) => "fixed" in operand && operand.fixed === LINK) ? "mov ip, lr\n" : "";
    return form(`${chain}${isTail ? "b" : "bl"}${isDirect ? "" : "x"} {${callee}}`, operands, traits);
  },
  return: (operands, traits) => form("bx lr", operands, traits),
  ...contiguousUnnamed(i32, CORE),
};

/** Where other compilers have registers for a narrow float, a vector's only lane is not widened. */
function narrowFloatParts(features: Features): PartTypes {
  const vectors = [...features].flatMap((name) => NARROW_FLOAT_VECTORS[name] ?? []);
  return {
    extra: features.has("neon") ? vectors : [],
    exception: ({ lanes, element }) =>
      lanes === 1 && vectors.some((each) => each.element === element) ? { type: element, count: 1 } : undefined,
  };
}

function convention({ isBareEabi, isHardFloat, hasFloatUnit, features }: Subtarget): Convention {
  const base = { arguments: [CHAIN, ...BASE_ARGUMENTS], results: BASE_RESULTS };
  if (!hasFloatUnit) return { ...CONVENTION, ...base, variants: { arm_aapcscc: {} } };
  const vfp = {
    arguments: [...unlessVariadic(vfpArguments(isBareEabi)), {
      ...CHAIN,
      when: ({ isVariadic }: Situation) => isVariadic,
    }, ...BASE_ARGUMENTS],
    results: [...unlessVariadic([IN_VFP]), ...BASE_RESULTS],
  };
  return {
    ...CONVENTION,
    ...isHardFloat ? vfp : base,
    variants: { arm_aapcs_vfpcc: vfp, arm_aapcscc: base, fastcc: vfp },
    spareTailCallRegister: [LAST_VFP, f32],
    clobbers: registerSet([...CLOBBERED, ...features.has("neon") ? UPPER_QUAD.registers : []]),
    partTypes: narrowFloatParts(features),
  };
}

export function abi(subtarget: Subtarget): Abi {
  const usual = registerAbi(convention(subtarget));
  const { hasFloatUnit, isHardFloat } = subtarget;
  return {
    ...usual,
    lowerCall: hasFloatUnit && !isHardFloat ? passingDoublesInWords(usual.lowerCall) : usual.lowerCall,
    helpers: helpersFor(subtarget),
    lowerThreadLocal: threadLocals(),
    builtinJumps: builtinJumps(subtarget),
    frameRecord: { callerFrame: 0, returnAddress: 4 },
  };
}
