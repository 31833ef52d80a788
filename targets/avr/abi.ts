/**
 * avr-gcc's calling convention, and the runtime's helpers.
 *
 * An argument lies in registers as it would in memory, from an even one on. The first ends at r25, and each of the others
 * below the one before, down to r8. One that does not fit goes on the stack, and so do all that follow it.
 *
 * @module
 */

import {
  type Abi,
  callNamed,
  type Convention,
  type ConventionRule,
  type Features,
  form,
  i16,
  i8,
  Op,
  type PlacedMember,
  plainAccess,
  refuse,
  registerAbi,
  registerSet,
  use,
  type ValueType,
} from "../kit/mod.ts";
import { handlerKind } from "./prologue.ts";
import { CALLER_SAVED, INTEGERS, numberOf, PAIR, r, type Width, X, Z } from "./registers.ts";

const END = 26;
const LOWEST_ARGUMENT = 8;
const MOST_RETURNED = 8;

/** As llc has it, a scalar that is wider than a byte takes whole words. */
function laneBytes({ bits }: ValueType): number {
  return bits <= 8 ? 1 : 2 * Math.ceil(bits / 16);
}

function sizeOf(members: readonly ValueType[]): number {
  return members.reduce((sum, member) => sum + laneBytes(member) * (member.lanes || 1), 0);
}

/** Cuts each member into the widest runs that are aligned where it lands. Without a `first` register, that is the stack. */
function layOut(members: readonly ValueType[], first: number | undefined): PlacedMember[] {
  let next = first;
  return members.map((member) => {
    const start = next;
    const fits = (bytes: number): boolean =>
      laneBytes(member) % bytes === 0 && (start === undefined || (start - 2) % bytes === 0);
    const type = INTEGERS.findLast(({ bits }) => fits(bits / 8))!;
    const width = type.bits / 8 as Width;
    const count = sizeOf([member]) / width;
    if (start === undefined) return { type, count };
    next = start + count * width;
    return { type, count, registers: Array.from({ length: count }, (_, i) => r(start + i * width, width)) };
  });
}

const placeArgument: ConventionRule["placesWhole"] = (members, { registers, stackBytes }, isVariadic) => {
  const first = Math.min(END, ...registers.map(numberOf)) - sizeOf(members) & ~1;
  return layOut(members, isVariadic || stackBytes > 0 || first < LOWEST_ARGUMENT ? undefined : first);
};

/** A result starts at r24, r22 or r18. */
const placeResult: ConventionRule["placesWhole"] = (members) => {
  const room = [2, 4, MOST_RETURNED].find((bytes) => bytes >= sizeOf(members));
  return layOut(members, room && END - room);
};

function conventionFor(features: Features): Convention {
  const isFar = features.has("jmpcall");
  return {
    arguments: [{ types: [], registers: [], placesWhole: placeArgument }],
    results: [{ types: [], registers: [], placesWhole: placeResult }],
    ignoredKeywords: ["inreg"],
    returnsResultPointer: false,
    passesCopiesByAddress: true,
    stackSlotBytes: 1,
    stackAlign: 1,
    // The stack pointer points to a free byte.
    stackStart: 1,
    stacksVarargs: true,
    variants: { avr_intrcc: {}, avr_signalcc: {} },
    clobbers: registerSet(CALLER_SAVED),
    tailCallRegister: Z,
    exceptionRegisters: [X, Z],
    call(operands, traits, callee, isDirect, isTail): ReturnType<Convention["call"]> {
      const name = isTail ? "jmp" : "call";
      if (isDirect) return form(`${isFar ? "" : "r"}${name} {${callee}}`, operands, { ...traits, size: isFar ? 4 : 2 });
      return form(`${features.has("eijmpcall") ? "ei" : "i"}${name}`, operands.with(callee, use(PAIR, Z)), {
        ...traits,
        size: 2,
      });
    },
    return: (operands, traits) => form("ret", operands, { ...traits, size: 2 }),
    varargRegisters: () => [],
    saveVarargs(b, _, { stackBytes }): ReturnType<Convention["saveVarargs"]> {
      const first = b.newSlot(i16, { kind: "incoming", size: 1, align: 1, offset: 1 + stackBytes });
      return (list) => b.store(first, list, plainAccess(1));
    },
  };
}

const MATH = `acos asin atan atan2 ceil cos cosh exp exp2 exp10 floor fma fmax fmin fmod frexp ldexp llrint llround log
  log2 log10 modf nearbyint pow rint round roundeven sin sinh sqrt tan tanh trunc`.split(/\s+/);

/** Comparisons give one byte. In avr-libc, `double` has 32 bits and `long double` 64. */
function helpers(): Abi["helpers"] {
  const comparisons = ["eq", "ne", "lt", "le", "gt", "ge", "unord"].flatMap((stem) => [`__${stem}sf2`, `__${stem}df2`]);
  const inByte = (name: string): NonNullable<Abi["helpers"]>[string] => (b, operands, [type], lowering) =>
    callNamed(b, lowering, name, operands, [i8]).map((order) => b.resize(order, type, Op.sext));
  return Object.fromEntries([
    ...comparisons.map((name) => [name, inByte(name)]),
    ...MATH.flatMap((name) => [[`${name}f`, name], [name, `${name}l`]]),
  ]);
}

/** A handler must end in `reti`, so none of its calls is a jump. */
export function abi(features: Features): Abi {
  const usual = registerAbi(conventionFor(features));
  return {
    ...usual,
    vaListBytes: 2,
    helpers: helpers(),
    lowerEntry(b, parameters, result, lowering, forwardsVarargs): ReturnType<Abi["lowerEntry"]> {
      const entry = usual.lowerEntry(b, parameters, result, lowering, forwardsVarargs);
      if (!handlerKind(lowering)) return entry;
      if (parameters.length > 0 || result.members.length > 0 || lowering.function.signature.type.variadic) {
        refuse("Cannot compile an interrupt handler that has parameters or a result", b.position);
      }
      return { ...entry, lowerTailCall: undefined };
    },
    jumpInsteadOf: (call, exit, lowering) =>
      handlerKind(lowering) ? undefined : usual.jumpInsteadOf!(call, exit, lowering),
    lowerLandingPad: (b) => refuse("Cannot compile a landing pad for avr: it has no unwinder", b.position),
  };
}
