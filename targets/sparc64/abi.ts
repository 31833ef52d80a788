/**
 * The calling convention of the SPARC Compliance Definition for V9.
 *
 * Every argument has a slot of eight bytes on the stack. One in the first six travels in that slot's `o` register, or if it
 * is a float and in the first sixteen, in that slot's float register. A small struct lies in its slots as in memory, so
 * front ends mark its narrow members `inreg`, and each of those takes half a slot.
 *
 * @module
 */

import {
  type Abi,
  type Convention,
  type ConventionRule,
  type DagBuilder,
  def,
  f128,
  f16,
  f32,
  f64,
  type Form,
  form,
  guardInThread,
  i64,
  type Node,
  Op,
  perform,
  plainAccess,
  type Register,
  registerAbi,
  registerSet,
  type Situation,
  symbol,
  threadLocals,
  type ValueType,
} from "../kit/mod.ts";
import { returning, tailCalling } from "./exits.ts";
import { FLUSH_WINDOWS, HOME_BYTES, WINDOW_BYTES } from "./frame.ts";
import { QUAD_HELPERS } from "./quad.ts";
import { DOUBLES, GENERAL, GLOBALS, group, inWindow, SINGLES, STACK_BIAS } from "./registers.ts";

const WORDS = group("o");
const WORD = plainAccess(8);

const CLOBBERS = registerSet([...GLOBALS, ...group("o", "0123457"), ...SINGLES]);

function isNarrow({ member }: Situation): boolean {
  return member.bits <= 32;
}

function isQuad({ member }: Situation): boolean {
  return member.element === f128;
}

/** `isPair` says which members start at an even slot. */
function rules(isPair: (situation: Situation) => boolean, packsEverySingle: boolean): ConventionRule[] {
  const alignOnStack = (situation: Situation): number => situation.isFirst && isPair(situation) ? 16 : 8;
  const whole = (type: ValueType, registers: readonly Register[]): ConventionRule => ({
    types: [type],
    registers,
    positional: { bytes: 8, type },
    alignOnStack,
  });
  const half = (type: ValueType, registers: readonly Register[]): ConventionRule => ({
    types: [type],
    registers,
    positional: { bytes: 4, type },
  });
  return [
    // A variadic callee stores only the `o` registers.
    { types: [f32, f64], registers: [], asIntegers: true, when: ({ isVararg }) => isVararg },
    { ...half(f32, SINGLES), keyword: packsEverySingle ? undefined : "inreg" },
    { ...half(i64, WORDS.flatMap((register) => [register, register])), keyword: "inreg", when: isNarrow },
    whole(f32, SINGLES.filter((_, index) => index % 2 === 1)),
    whole(f64, DOUBLES),
    { ...whole(f64, DOUBLES), types: [i64], when: (situation) => isQuad(situation) && !situation.isVararg },
    whole(i64, WORDS),
  ];
}

function call(...[operands, traits, callee, isDirect, isTail]: Parameters<Convention["call"]>): Form {
  if (isTail) return tailCalling(operands, traits, isDirect);
  return form(`call {${callee}}\nnop`, operands, { ...traits, delaySlot: "empty" });
}

const CONVENTION: Convention = {
  arguments: rules(({ count }) => count > 1, false),
  results: rules(isQuad, true),
  // `longjmp` brings the window back as it was last spilled, and not as it was at `setjmp`.
  variants: { returns_twice: { clobbers: registerSet([...GENERAL.registers, ...SINGLES]) } },
  ignoredKeywords: ["nest", "swiftself", "swifterror", "swiftasync"],
  partTypes: { exception: (member) => member === f16 ? { type: i64, count: 1 } : undefined, integerLanes: [f16] },
  passesCopiesByAddress: true,
  returnsResultPointer: false,
  widensTo: i64,
  trustsExtension: true,
  stackSlotBytes: 8,
  stackAlign: 16,
  stackStart: WINDOW_BYTES + HOME_BYTES,
  homeBytes: HOME_BYTES,
  calleeOwnsStart: true,
  inWindow,
  clobbers: CLOBBERS,
  tailCallRegister: GLOBALS[0],
  exceptionRegisters: [inWindow(WORDS[0]), inWindow(WORDS[1])],
  call,
  return: returning,
  varargRegisters: ({ position }) => WORDS.slice(Math.ceil(position / 8)).map((register) => [register, i64]),
  saveVarargs(b, values, { position }): (list: Node) => void {
    const offset = WINDOW_BYTES + 8 * Math.ceil(position / 8);
    const first = b.newSlot(i64, { kind: "incoming", size: 8 * Math.max(1, values.length), align: 8, offset });
    values.forEach((value, i) => b.store(value, b.offset(first, 8 * i), WORD));
    return (list) => b.store(first, list, WORD);
  },
  // A callee's own float parameters may be among the thunk's `...`.
  forwardedRegisters: (named) => [
    ...CONVENTION.varargRegisters(named),
    ...DOUBLES.slice(Math.ceil(named.position / 8)).map((register) => [register, f64] as const),
  ],
  findVararg: (_b, list, _part, _count, onStack) => onStack(list),
};

/** A frame's address is its caller's stack pointer, where the caller's window is spilled, with i6 and i7 last. */
function lookUpStack(b: DagBuilder, op: Op, depth: number): Node {
  perform(b, FLUSH_WINDOWS);
  const callerOf = (frame: Node): Node => b.binary(Op.add, b.load(i64, b.offset(frame, 112), WORD), STACK_BIAS);
  let frame = b.node(Op.frameAddress, i64, []);
  for (let level = 1; level < depth; level++) frame = callerOf(frame);
  return op === Op.frameAddress ? callerOf(frame) : b.load(i64, b.offset(frame, 120), WORD);
}

export function abi(): Abi {
  return {
    ...registerAbi(CONVENTION),
    helpers: QUAD_HELPERS,
    lowerThreadLocal: threadLocals({ localexec: "address", initialexec: "address", generaldynamic: DYNAMIC_LOOK_UP }),
    loadStackGuard: guardInThread(40),
    chainsFrames: true,
    lookUpStack,
  };
}

/** The linker may rewrite any of these, so each stays where it is. A function that calls has its GOT in l7. */
const DYNAMIC_LOOK_UP = form(
  `sethi %tgd_hi22({1}), %o0
add %o0, %tgd_lo10({1}), %o0
add %l7, %o0, %o0, %tgd_add({1})
call __tls_get_addr, %tgd_call({1})
nop`,
  [def(GENERAL, WORDS[0]), symbol],
  { control: "call", clobbers: CLOBBERS, writesFlags: true, targetTraits: { readsGlobalBase: true } },
);
