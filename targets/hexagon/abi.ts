/**
 * The calling convention, and the runtime's helpers. Bare ELF passes every vararg on the stack. musl passes them like any
 * other argument, and its `va_list` has three pointers: to the next saved register, to the end of those, and to the
 * stack.
 *
 * @module
 */

import {
  type Abi,
  alignUp,
  Condition,
  contiguousUnnamed,
  type Convention,
  type ConventionRule,
  f16,
  f32,
  f64,
  type Features,
  form,
  i1,
  i16,
  i32,
  i64,
  i8,
  ifElse,
  type NamedUse,
  type Node,
  Op,
  overlaps,
  plainAccess,
  type Register,
  registerAbi,
  registerSet,
  type Situation,
  storeBytes,
  threadLocals,
  totalBits,
  vector,
} from "../kit/mod.ts";
import { LINK, type OwnTraits, pairOf, PREDICATE, range, SCRATCH } from "./registers.ts";

const WORDS = range(0, 6);
const PAIRS = [0, 2, 4].map(pairOf);

/** llc holds these in a register or a pair. */
const VECTORS = [vector(4, i8), vector(2, i16), vector(8, i8), vector(4, i16), vector(2, i32)];

/** The two words of a vector lie on the stack as a pair would. */
function alignOnStack({ part, isFirst }: Situation): number {
  return part.lanes > 0 && storeBytes(part) === 8 && isFirst ? 8 : 4;
}

/** A register that a pair skips stays empty. */
function rules(
  words: readonly Register[],
  pairs: readonly Register[],
  when?: ConventionRule["when"],
): ConventionRule[] {
  return [
    { types: VECTORS, registers: [], asIntegers: true },
    { types: [i32, f32], registers: words, alignsPairs: true, alignOnStack, when },
    { types: [i32], registers: [], alignOnStack },
    { types: [i64, f64], registers: pairs, shadows: [0, 1, 3], exhausts: true, when },
  ];
}

function unnamedRegisters({ registers }: NamedUse): Register[] {
  return WORDS.filter((word) => !registers.some((taken) => overlaps(taken, word)));
}

const WORD = plainAccess(4);

const MUSL_VARARGS: Pick<Convention, "varargRegisters" | "saveVarargs" | "findVararg"> = {
  varargRegisters: (named) => unnamedRegisters(named).map((register) => [register, i32]),
  saveVarargs(b, values, { stackBytes }): ReturnType<Convention["saveVarargs"]> {
    // An even register is saved at a multiple of 8, so that a pair is found by rounding up.
    const size = alignUp(4 * values.length, 8);
    const area = b.newSlot(i32, { kind: "local", size: size || 8, align: 8, offset: 0 });
    const first = size - 4 * values.length;
    values.forEach((value, i) => b.store(value, b.offset(area, first + 4 * i), WORD));
    const overflow = b.newSlot(i32, { kind: "incoming", size: 4, align: 4, offset: alignUp(stackBytes, 4) });
    return (list) =>
      [b.offset(area, first), b.offset(area, size), overflow].forEach((pointer, i) =>
        b.store(pointer, b.offset(list, 4 * i), WORD)
      );
  },
  findVararg(b, list, part, count, onStack): Node {
    const bytes = count * storeBytes(part);
    const next = b.load(i32, list, WORD);
    const start = bytes > 4 ? b.binary(Op.and, b.offset(next, 7), -8) : next;
    const end = b.offset(start, bytes);
    b.store(end, list, WORD);
    const isBeyond = b.node(Op.setcc, i1, [end, b.load(i32, b.offset(list, 4), WORD)], Condition.ugt);
    return ifElse(b, isBeyond, () => [onStack(b.offset(list, 8))], () => [start])[0];
  },
};

const RETURNING: OwnTraits = { reads: [LINK] };
const CALLING: OwnTraits = { writes: [LINK] };

function convention(features: Features, isMusl: boolean): Convention {
  const hasLongCalls = features.has("long-calls");
  const hasHvx = features.has("hvx-length64b") || features.has("hvx-length128b");
  return {
    arguments: rules(WORDS, PAIRS, ({ isVararg }) => isMusl || !isVararg),
    results: rules(WORDS.slice(0, 2), PAIRS.slice(0, 1)),
    partTypes: {
      extra: VECTORS,
      integerLanes: [f16],
      // llc splits a vector that other machines would give wider lanes.
      exception: (member) => member === vector(2, i8) ? { type: i32, count: 2 } : undefined,
    },
    obstacleToPassing(type): string | undefined {
      if (type.element === i1 && type.lanes > 1) return "vectors in predicate registers are not supported";
      return hasHvx && totalBits(type) > 64 ? "HVX is not supported" : undefined;
    },
    ignoredKeywords: ["inreg", "nest", "swiftself", "swifterror", "swiftasync"],
    returnsResultPointer: false,
    widensTo: i32,
    trustsExtension: true,
    stackSlotBytes: 4,
    packsCopies: { leastBytes: 8 },
    stackAlign: 8,
    clobbers: registerSet([...range(0, 16), SCRATCH, ...PREDICATE.registers]),
    tailCallRegister: 6,
    exceptionRegisters: [0, 1],
    call: (operands, traits, callee, isDirect, isTail) =>
      form(
        `${isTail ? "jump" : "call"}${!isDirect ? "r " : hasLongCalls ? " ##" : " "}{${callee}}`,
        operands,
        { ...traits, targetTraits: isTail ? undefined : CALLING },
      ),
    return: (operands, traits) => form("jumpr r31", operands, { ...traits, targetTraits: RETURNING }),
    ...isMusl ? MUSL_VARARGS : contiguousUnnamed(i32),
  };
}

/** The runtime has these in assembly, and under no other name. */
const HELPERS = "divsi3 udivsi3 modsi3 umodsi3 divdi3 udivdi3 moddi3 umoddi3 adddf3 subdf3 muldf3 divdf3 divsf3";

export function abi(features: Features, isMusl: boolean): Abi {
  return {
    ...registerAbi(convention(features, isMusl)),
    vaListBytes: isMusl ? 12 : 4,
    helpers: Object.fromEntries(HELPERS.split(" ").map((name) => [`__${name}`, `__hexagon_${name}`])),
    lowerThreadLocal: threadLocals({ localexec: "sum" }),
    reserved: features.has("reserved-r19") ? [19] : undefined,
    chainsFrames: true,
    frameRecord: { callerFrame: 0, returnAddress: 4 },
  };
}
