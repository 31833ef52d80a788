/**
 * The System V calling convention.
 *
 * @module
 */

import { plainAccess } from "../../core/dag/access.ts";
import type { DagBuilder } from "../../core/dag/builder.ts";
import { Condition } from "../../core/dag/condition.ts";
import type { Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { ifElse } from "../../core/dag/structured.ts";
import {
  bf16,
  f128,
  f16,
  f32,
  f64,
  f80,
  i1,
  i128,
  i16,
  i32,
  i64,
  i8,
  storeBytes,
  type ValueType,
  vector,
} from "../../core/dag/value_type.ts";
import { address, type Form, form, type OperandSpec, type Traits } from "../../core/machine/form.ts";
import { type Register, type RegisterSet, registerSet } from "../../core/machine/register.ts";
import { nextPowerOfTwo } from "../../core/support/bits.ts";
import { onDemand } from "../../core/support/on_demand.ts";
import { refuse } from "../../core/support/refusal.ts";
import type { Convention, ConventionRule, NamedUse, Preserved, Situation } from "../../core/target/convention.ts";
import type { Lowering, Trampoline } from "../../core/target/target.ts";
import { keywordRules } from "../kit/conventions.ts";
import { type Has, lacksSse, obstacleToPassing } from "./features.ts";
import { x86Traits } from "./instructions/traits.ts";
import { asVex } from "./instructions/vex.ts";
import { X87 } from "./instructions/x87.ts";
import {
  AVX512_REGISTERS,
  CALLER_SAVED,
  GPR,
  R10,
  R11,
  R12,
  R13,
  R14,
  R8,
  R9,
  RAX,
  RCX,
  RDI,
  RDX,
  RSI,
  XMM,
} from "./registers.ts";
import { isWide, v2i64, VECTORS, WIDE_VECTORS } from "./vectors/types.ts";

export const RARE_CONVENTIONS = onDemand(() => import("./conventions.ts"), "rare");
export const AVX512 = onDemand(() => import("./avx512/target.ts"), "rare");

const INTEGER_ARGUMENTS = [RDI, RSI, RDX, RCX, R8, R9];
const SSE_ARGUMENTS = XMM.registers.slice(0, 8);
/** These stand for st0 and st1: a call moves results into them, and a return moves results out. */
export const X87_RESULTS = XMM.registers.slice(14);

const HALVES = [f16, bf16];

const INTEGER_SAVE_BYTES = INTEGER_ARGUMENTS.length * 8;

export const CALL_CLOBBERS: RegisterSet = registerSet([...CALLER_SAVED, ...XMM.registers, ...AVX512_REGISTERS]);

/** `movabsq $callee, %r11`, `movabsq $chain, %r10` and `jmp *%r11`. */
export const TRAMPOLINE: Trampoline = {
  pieces: [[0, i16, 0xbb49], [10, i16, 0xba49], [20, i16, 0xff49], [22, i8, 0xe3]],
  calleeAt: 2,
  chainAt: 12,
};

/** `standIns` take the place of `X87_RESULTS`. */
export function systemV(has: Has, standIns: readonly Register[] = X87_RESULTS): Convention {
  const encoded = (legacy: Form): Form => has("avx") ? asVex(legacy) : legacy;
  const x87 = new X87(has);
  // As with llc, such a function cannot read a float from its variadic arguments.
  const unnamedVectors = has("noimplicitfloat") ? [] : SSE_ARGUMENTS;
  const halves = HALVES.map((half) => vector(8, half));
  const wideHalves = HALVES.map((half) => vector(16, half));
  const vectors = [...VECTORS, ...halves];
  const wideVectors = [...WIDE_VECTORS, ...wideHalves];
  const results = (floats: number): ConventionRule[] => [
    { types: [i32, i64], registers: [RAX, RDX, RCX] },
    { types: [...vectors, ...wideVectors], registers: XMM.registers.slice(0, 4) },
    { types: [f128], registers: XMM.registers.slice(0, 2) },
    { types: HALVES, registers: XMM.registers.slice(0, 3) },
    { types: [f32, f64], registers: XMM.registers.slice(0, floats), when: ({ isFull }) => !isFull },
    { types: [f32, f64], registers: standIns, extendsTo: f80 },
    { types: [f80], registers: standIns },
  ];
  const varargRegisters: Convention["varargRegisters"] = ({ registers }) => [
    ...INTEGER_ARGUMENTS.slice(countTaken(INTEGER_ARGUMENTS, registers)).map((each) => [each, i64] as const),
    ...unnamedVectors.slice(countTaken(SSE_ARGUMENTS, registers)).map((each) => [each, v2i64] as const),
  ];
  const convention: Convention = {
    arguments: [
      ...keywordRules(i64, { nest: R10, swiftself: R13, swifterror: R12, swiftasync: R14 }),
      { types: [i64], registers: INTEGER_ARGUMENTS, keepsTogether: ["integer"], when: isLoneInt128 },
      { types: [i32, i64], registers: INTEGER_ARGUMENTS },
      { types: [...HALVES, f32, f64, f128, ...vectors], registers: SSE_ARGUMENTS },
      { types: wideVectors, registers: [], alignOnStack: () => 32, when: ({ isVariadic }) => isVariadic },
      { types: wideVectors, registers: SSE_ARGUMENTS, alignOnStack: () => 32 },
      { types: [f80], registers: [] },
    ],
    results: results(2),
    partTypes: { extra: [...HALVES, ...halves, ...has("avx") ? wideHalves : []], widened },
    variants: {
      fastcc: { results: results(3) },
      coldcc: {
        preserves: preservedWhenCold,
        receive: () => "movq %r11, %rax",
        return: (operands, traits) => encoded(form("ret", operands, traits)),
      },
    },
    rareVariants: () => RARE_CONVENTIONS.get().variantsFor(has),
    ignoredKeywords: ["inreg"],
    returnsResultPointer: true,
    stackSlotBytes: 8,
    stackAlign: 16,
    clobbers: CALL_CLOBBERS,
    tailCallRegister: R11,
    exceptionRegisters: [RAX, RDX],
    call: (operands, traits, callee, direct, tail, tracking) => {
      const prefix = tracking?.isExempt ? "notrack " : "";
      const landing = tracking?.isJumpedBackTo && !tail ? ["endbr64"] : [];
      const pops = x87Results(operands.slice(0, callee), standIns).flatMap((operand) => x87.pop(operand));
      const transfer = (text: string, specs: readonly OperandSpec[], more: Traits): Form =>
        encoded(x87.form(pops, specs, { ...traits, ...more, writesFlags: true }, [text, ...landing]));
      // A tail call to a symbol counts as using the stack too, so its caller keeps nothing in the red zone.
      if (direct && tail) {
        const jumpsToSymbol = pops.length === 0;
        return transfer(`jmp {${callee}:callee}`, operands, { usesStack: true, ...x86Traits({ jumpsToSymbol }) });
      }
      if (direct) return transfer(`call {${callee}:callee}`, operands, { usesStack: true });
      if (tail) return transfer(`${prefix}jmp *{${callee}}`, operands, {});
      const throughMemory = transfer(`${prefix}call *{${operands.length}}`, [...operands, ...address(GPR)], {
        usesStack: true,
      });
      return transfer(`${prefix}call *{${callee}}`, operands, { usesStack: true, ...x86Traits({ throughMemory }) });
    },
    callsThroughTable: true,
    return: (operands, traits) => x87.return(x87Results(operands, standIns), operands, traits, encoded),
    obstacleToPassing: (type) => obstacleToPassing(type, has),
    variadicCount: (taken) => ({ register: RAX, value: countTaken(SSE_ARGUMENTS, taken) }),
    varargRegisters,
    forwardedRegisters: (named) => [...varargRegisters(named), [RAX, i32]],
    saveVarargs: (b, values, named) => saveVarargs(b, values, named, !lacksSse(has)),
    findVararg,
  };
  return has("avx512f") ? AVX512.get().withFullVectors(convention, has) : convention;
}

/** Any other wide integer, even this one inside an aggregate, may straddle the registers and the stack. */
function isLoneInt128({ type, member }: Situation): boolean {
  return member === i128 && (!type || type.kind === "integer");
}

/** A vector of lanes that registers have is filled up with more. Of odd lengths, that holds only for halves. */
export function widened({ element, lanes, bits }: ValueType): ValueType | undefined {
  const isWidened = HALVES.includes(element) || lanes > 1 && lanes === nextPowerOfTwo(lanes);
  return isWidened && bits >= 8 && lanes * bits < 128 && 128 % bits === 0 ? vector(128 / bits, element) : undefined;
}

/** All but rax and the result's registers. A prologue may probe the stack with r11, so rax takes that over. */
function preservedWhenCold(results: readonly Register[], lowering: Lowering): Preserved[] {
  if (results.includes(X87_RESULTS[0])) {
    refuse("Cannot compile a coldcc function that returns its result on the x87 stack", lowering.function.position);
  }
  return [
    ...[RCX, RDX, RSI, RDI, R8, R9, R10].map((register) => ({ register, type: i64 })),
    { register: R11, type: i64, receivedIn: RAX },
    ...XMM.registers.map((register) => ({ register, type: v2i64 })),
  ].filter(({ register }) => !results.includes(register));
}

/** The indices of the operands that belong on the x87 stack, its top first. */
export function x87Results(operands: readonly OperandSpec[], standIns: readonly Register[]): number[] {
  return standIns.map((register) => operands.findIndex((each) => "fixed" in each && each.fixed === register))
    .filter((index) => index >= 0);
}

function countTaken(registers: readonly Register[], taken: readonly Register[]): number {
  return registers.filter((register) => taken.includes(register)).length;
}

function findVararg(b: DagBuilder, list: Node, part: ValueType, count: number, onStack: (cursor: Node) => Node): Node {
  if (part === f80) return onStack(b.offset(list, 8));
  if (isWide(part)) {
    const cursor = b.offset(list, 8);
    const next = b.load(i64, cursor, plainAccess(8));
    const align = storeBytes(part);
    b.store(b.binary(Op.and, b.offset(next, align - 1), -align), cursor, plainAccess(8));
    return onStack(cursor);
  }
  const isInteger = part === i32 || part === i64;
  const field = isInteger ? list : b.offset(list, 4);
  const end = b.constant(i32, INTEGER_SAVE_BYTES + (isInteger ? 0 : SSE_ARGUMENTS.length * 16));
  const offset = b.load(i32, field, plainAccess(4));
  const next = b.offset(offset, count * (isInteger ? 8 : 16));
  return ifElse(b, b.node(Op.setcc, i1, [next, end], Condition.ule), () => {
    b.store(next, field, plainAccess(4));
    return [b.binary(Op.add, b.load(i64, b.offset(list, 16), plainAccess(8)), b.resize(offset, i64))];
  }, () => [onStack(b.offset(list, 8))])[0];
}

/** A `va_list` holds the offsets of the next integer and SSE register in the save area, the next stack argument, and the area. */
function saveVarargs(b: DagBuilder, values: readonly Node[], named: NamedUse, hasSse: boolean): (list: Node) => void {
  const area = b.newSlot(i64, {
    kind: "local",
    size: INTEGER_SAVE_BYTES + (hasSse ? SSE_ARGUMENTS.length * 16 : 0),
    align: hasSse ? 16 : 8,
    offset: 0,
  });
  const overflow = b.newSlot(i64, { kind: "incoming", size: 0, align: 8, offset: named.stackBytes });
  const firstInteger = countTaken(INTEGER_ARGUMENTS, named.registers) * 8;
  // Without those registers, the list says that all have been read.
  const firstSse = INTEGER_SAVE_BYTES + countTaken(SSE_ARGUMENTS, hasSse ? named.registers : SSE_ARGUMENTS) * 16;
  let nextInteger = firstInteger;
  let nextSse = firstSse;
  for (const value of values) {
    const isInteger = value.type === i64;
    b.store(value, b.offset(area, isInteger ? nextInteger : nextSse), plainAccess(8));
    if (isInteger) nextInteger += 8;
    else nextSse += 16;
  }
  return (list) => {
    b.store(b.constant(i32, firstInteger), list, plainAccess(4));
    b.store(b.constant(i32, firstSse), b.offset(list, 4), plainAccess(4));
    b.store(overflow, b.offset(list, 8), plainAccess(8));
    b.store(area, b.offset(list, 16), plainAccess(8));
  };
}
