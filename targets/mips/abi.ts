/**
 * The o32 calling convention. Arguments are laid out as if in memory, and the first four words of that are in `$a0` to
 * `$a3`, for which the caller leaves room on the stack. Up to two floats at the very start go in `$f12` and `$f14`
 * instead, and still use up their words.
 *
 * @module
 */

import {
  type Abi,
  alignUp,
  bf16,
  type Convention,
  type ConventionRule,
  f16,
  f32,
  f64,
  type Features,
  type Form,
  i32,
  physical,
  plainAccess,
  type Register,
  registerAbi,
  registerSet,
  type Situation,
  threadLocals,
  use,
  type ValueType,
} from "../kit/mod.ts";
import { type OwnTraits, transfer } from "./forms.ts";
import { CALLEE, FIRST_KEPT_FLOAT, type Floats, GENERAL, named } from "./registers.ts";

const WORDS = named(/^a\d/);
const [A0, A1, A2, A3] = WORDS;
const [F0, F2, F12, F14] = [0, 2, 12, 14].map((number) => physical(1, number));
const HOME_BYTES = 16;

/** Only a member's first part keeps its alignment, and a vector's counts for at most 8 bytes. */
function alignOnStack({ isFirst, member, align }: Situation): number {
  return !isFirst ? 4 : member.lanes ? Math.min(align, 8) : align;
}

function startsPair({ member, align, part }: Situation): boolean {
  return part !== f32 && (member.lanes ? align >= 8 : align === 8);
}

function argumentRules({ doubleAt }: Floats): ConventionRule[] {
  const isFirst = ({ isVariadic, isFree }: Situation): boolean => !isVariadic && isFree(A0);
  const isSecond = ({ isFree }: Situation): boolean => !isFree(F12) && isFree(F14);
  // A word puts `$f14` out of use, so that no float after it counts as the second.
  const words = { types: [i32], registers: WORDS, shadows: WORDS.map(() => F14), alignOnStack };
  return [
    { types: [f32], registers: [F12], shadows: [A0], when: isFirst },
    { types: [f64], registers: [doubleAt(12)], shadows: [physical(0, A0 / 2, 2)], when: isFirst },
    { types: [f32], registers: [F14], shadows: [A1], when: (part) => isSecond(part) && part.isFree(A1) },
    { types: [f32], registers: [F14], shadows: [A2], when: isSecond },
    { types: [f64], registers: [doubleAt(14)], shadows: [physical(0, A0 / 4, 4)], when: isSecond },
    { types: [f32], registers: [], when: ({ isFree }) => !isFree(A3), alignOnStack },
    { types: [f64], registers: [], when: ({ isFree }) => !isFree(A3) },
    { types: [f32, f64], registers: [], asIntegers: true },
    { ...words, alignsPairs: true, when: startsPair },
    { ...words, takesCopies: true, copiesAlignUpTo: 8, splitsUpTo: Infinity },
  ];
}

/** A vector of floats is always returned in memory. */
function resultRules({ doubleAt }: Floats): ConventionRule[] {
  const when = ({ member }: Situation): boolean => !member.lanes || member.kind !== "float";
  return [
    { types: [i32], registers: [...named(/^v\d/), A0, A1], when },
    { types: [f32], registers: [F0, F2], when },
    { types: [f64], registers: [doubleAt(0), doubleAt(2)], when },
  ];
}

/** As llc has it: nearly all that a call may overwrite carries arguments, and no room is left for them. */
function fast({ single, double }: Floats): Partial<Convention> {
  const isLost = (register: Register): boolean => register % 32 < FIRST_KEPT_FLOAT;
  return {
    arguments: [
      { types: [i32], registers: [...WORDS, ...named(/^t[0-8]/), ...named(/^v1/)] },
      { types: [f32], registers: single.registers.filter(isLost) },
      { types: [f64], registers: double.registers.filter(isLost) },
    ],
    stackStart: 0,
    calleeOwnsStart: false,
    lacksVarargs: true,
  };
}

function goesInWords({ lanes, bits }: ValueType): boolean {
  return bits >= 8 && (lanes & lanes - 1) === 0 && (bits & bits - 1) === 0;
}

/** The callee stores the registers that are left in their room, just below the arguments on the stack. */
const VARARGS: Pick<Convention, "varargRegisters" | "saveVarargs" | "findVararg"> = {
  varargRegisters: ({ registers }) => WORDS.filter((each) => !registers.includes(each)).map((each) => [each, i32]),
  saveVarargs(b, values, { stackBytes }): ReturnType<Convention["saveVarargs"]> {
    const size = 4 * values.length;
    const offset = HOME_BYTES + alignUp(stackBytes, 4) - size;
    const first = b.newSlot(i32, { kind: "incoming", size: size || 4, align: 4, offset });
    values.forEach((value, i) => b.store(value, b.offset(first, 4 * i), plainAccess(4)));
    return (list) => b.store(first, list, plainAccess(4));
  },
  findVararg: (_b, list, _part, _count, onStack) => onStack(list),
};

/** A callee that may be position-independent must be called through `$t9`. For `jal`, the linker sees to that. */
function callFor(features: Features): Convention["call"] {
  return (operands, traits, callee, isDirect, isTail): Form => {
    if (isDirect && features.has("absolute")) return transfer(`${isTail ? "j" : "jal"} {${callee}}`, operands, traits);
    const jump = isTail ? "jr" : "jalr";
    if (isDirect) return transfer(`${jump} $t9`, operands, { ...traits, targetTraits: { callee } satisfies OwnTraits });
    return transfer(`${jump} {${callee}}`, operands.with(callee, use(GENERAL, CALLEE)), traits);
  };
}

function convention(floats: Floats, features: Features): Convention {
  const lostFloats = Array.from({ length: FIRST_KEPT_FLOAT }, (_, number) => physical(1, number));
  return {
    arguments: argumentRules(floats),
    results: resultRules(floats),
    variants: { fastcc: fast(floats) },
    ignoredKeywords: ["inreg", "nest", "swiftself", "swiftasync"],
    partTypes: {
      goesInWords,
      exception: (member) => member === f16 ? { type: i32, count: 1 } : undefined,
      integerLanes: [f16],
    },
    obstacleToScalar: (type) => type === bf16 ? "o32 does not say how" : undefined,
    returnsResultPointer: true,
    widensTo: i32,
    trustsExtension: true,
    stackSlotBytes: 4,
    stackAlign: 8,
    stackStart: HOME_BYTES,
    calleeOwnsStart: true,
    clobbers: registerSet([...named(/^[vat]\d/), ...lostFloats]),
    tailCallRegister: CALLEE,
    exceptionRegisters: [A0, A1],
    call: callFor(features),
    return: (operands, traits) => transfer("jr $ra", operands, traits),
    ...VARARGS,
  };
}

export function abiFor(floats: Floats, features: Features): Abi {
  return { ...registerAbi(convention(floats, features)), lowerThreadLocal: threadLocals() };
}
