/**
 * The calling convention. It is lp64d, lp64f or lp64 as the features have both kinds of float, one or none: a float
 * without registers is an integer before any rule sees it.
 *
 * @module
 */

import type { Convention, ConventionRule, Situation } from "../../core/convention.ts";
import type { Features } from "../../core/features.ts";
import { type Form, form, type OperandSpec } from "../../core/machine/form.ts";
import { registerSet } from "../../core/machine/register.ts";
import { refuse } from "../../core/refusal.ts";
import type { Abi, Lowering } from "../../core/target.ts";
import { bf16, f16, f32, f64, i64, storeBytes } from "../../core/value_type.ts";
import { registerAbi } from "../../passes/calls/register_abi.ts";
import { threadLocals } from "../common/thread_local.ts";
import { contiguousUnnamed } from "../common/variadic.ts";
import { named } from "./registers.ts";

const INTEGERS = named(/^a\d/), FLOATS = named(/^fa/);

const FAST_INTEGERS = [...INTEGERS, ...named(/^t[3-5]$/)];
const FAST_FLOATS = [...FLOATS, ...named(/^ft/)];
/** `fastcc` passes one more integer in t6, which is our scratch register. This one stands for it. */
const [FOR_T6] = named(/^t0/);

const HALVES = [f16, bf16];
const FLOAT_TYPES = [...HALVES, f32, f64];

/** An unnamed value of two words that is aligned to its size starts at an even register. */
function isAlignedPair({ isUnnamed, member, align }: Situation): boolean {
  return isUnnamed && align === 16 && storeBytes(member) <= 16;
}

function isLong({ part, count }: Situation): boolean {
  return part === i64 && count > 2;
}

const ARGUMENTS: readonly ConventionRule[] = [
  { types: FLOAT_TYPES, registers: FLOATS, when: ({ isUnnamed, isFull }) => !isUnnamed && !isFull },
  { types: FLOAT_TYPES, registers: [], asIntegers: true },
  {
    types: [i64],
    registers: INTEGERS,
    isIndirect: true,
    alignsPairs: true,
    when: (part) => isLong(part) && isAlignedPair(part),
  },
  { types: [i64], registers: INTEGERS, isIndirect: true, when: isLong },
  { types: [i64], registers: INTEGERS, alignsPairs: true, alignOnStack, when: isAlignedPair },
  { types: [i64], registers: INTEGERS, alignOnStack },
];

function alignOnStack({ isFirst, count, align, part }: Situation): number {
  return isFirst && count === 2 && part === i64 ? align : 8;
}

/** At most two parts, of any kinds. */
const RESULTS: readonly ConventionRule[] = [
  { types: FLOAT_TYPES, registers: FLOATS, when: ({ index }) => index < 2 },
  { types: [i64], registers: INTEGERS, when: ({ index }) => index < 2 },
];

function usesT6(operands: readonly OperandSpec[]): boolean {
  return operands.some((operand) => "fixed" in operand && operand.fixed === FOR_T6);
}

function convention(features: Features): Convention {
  const halves = [...features.has("zfhmin") ? [f16] : [], ...features.has("zfbfmin") ? [bf16] : []];
  return {
    arguments: ARGUMENTS,
    results: RESULTS,
    variants: {
      fastcc: {
        arguments: [
          { types: [i64], registers: [...FAST_INTEGERS, FOR_T6] },
          { types: FLOAT_TYPES, registers: FAST_FLOATS },
        ],
        packsStack: true,
        receive: (operands) => usesT6(operands) ? "mv t0, t6" : "",
      },
    },
    partTypes: { extra: halves, integerLanes: halves.includes(f16) ? [] : [f16] },
    obstacleToPassing: () => features.has("zve32x") ? "the vector calling convention is not supported" : undefined,
    boxesFloats: true,
    passesCopiesByAddress: true,
    returnsResultPointer: false,
    widensTo: i64,
    trustsExtension: true,
    stackSlotBytes: 8,
    stackAlign: 16,
    clobbers: registerSet(named(/^f?[at]\d/)),
    tailCallRegister: named(/^t2/)[0],
    exceptionRegisters: [INTEGERS[0], INTEGERS[1]],
    call(operands, traits, callee, isDirect, isTail): Form {
      const mnemonic = isDirect ? (isTail ? "tail" : "call") : isTail ? "jr" : "jalr";
      return form(`${usesT6(operands) ? "mv t6, t0\n" : ""}${mnemonic} {${callee}}`, operands, traits);
    },
    return: (operands, traits) => form("ret", operands, traits),
    ...contiguousUnnamed(i64, INTEGERS),
  };
}

function checkAbi({ module, target: { legality: { classes } }, function: owner }: Lowering): void {
  const ours = classes.has(f64) ? "lp64d" : classes.has(f32) ? "lp64f" : "lp64",
    asked = module.flags.get("target-abi") ?? ours;
  if (asked !== ours) {
    refuse(`Cannot compile for the ABI ${JSON.stringify(asked)}: these features imply ${ours}`, owner.position);
  }
}

export function abi(features: Features): Abi {
  const standard = registerAbi(convention(features));
  return {
    ...standard,
    lowerEntry: (
      b,
      parameters,
      result,
      lowering,
    ) => (checkAbi(lowering), standard.lowerEntry(b, parameters, result, lowering)),
    lowerThreadLocal: threadLocals({ localexec: "address" }),
    frameRecord: { callerFrame: -16, returnAddress: -8 },
  };
}
