/**
 * What the operands of a line stand for: registers under their many names, lanes, immediates, and shifted registers.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { bankOf, type Register } from "../../../core/machine/register.ts";
import {
  type Bits,
  bits as v,
  holeIn,
  type InstructionMeaning,
  NotExpressible,
  type Processor,
  type Tokens,
  wordOf,
} from "../../kit/meanings.ts";
import { GENERAL_BANK } from "../registers.ts";

export const GENERAL_BITS = 64;
export const VECTOR_BITS = 128;

export type Table = Record<string, InstructionMeaning>;
export type Binary = (a: Bits, b: Bits) => Bits;

export function tableOf<Row>(rows: Readonly<Record<string, Row>>, meaning: (row: Row) => InstructionMeaning): Table {
  return Object.fromEntries(Object.entries(rows).map(([name, row]) => [name, meaning(row)]));
}

export const unaryOp = (op: Op) => (a: Bits): Bits => v.operation(op, [a]);
export const binaryOp = (op: Op): Binary => (a, b) => v.operation(op, [a, b]);

const BITS_BY_LETTER: Readonly<Record<string, number>> = { b: 8, h: 16, s: 32, d: 64, q: 128, w: 32, x: 64 };

export function bitsIn(register: Register): number {
  return bankOf(register) === GENERAL_BANK ? GENERAL_BITS : VECTOR_BITS;
}

/** Lines name only general registers. */
export function registerNamed(name: string): Register | undefined {
  return /^[wx]\d+$/.test(name) ? Number(name.slice(1)) : undefined;
}

/** The part of a register that an operand names. A scalar is one lane. */
export interface Arrangement {
  readonly isGeneral: boolean;
  readonly laneBits: number;
  readonly bits: number;
}

/** The operand without the braces of a list of one register. */
function unlisted(operand: Tokens): Tokens {
  const [first] = operand;
  return first.kind === "group" && first.bracket === "{" ? first.operands[0] : operand;
}

/** Nothing, if the operand is no register. */
export function arrangementOf(operand: Tokens): Arrangement | undefined {
  const [first, suffix] = unlisted(operand);
  const spelled = first.kind === "hole"
    ? first.holds === "register" ? wordOf(suffix)?.slice(1) ?? (first.modifier || "x") : undefined
    : /^([wx])(\d+|zr)$/.exec(wordOf(first) ?? "")?.[1];
  if (spelled === undefined) return undefined;
  const letter = spelled.slice(-1);
  const laneBits = BITS_BY_LETTER[letter];
  return { isGeneral: "wx".includes(letter), laneBits, bits: laneBits * Number(spelled.slice(0, -1) || 1) };
}

export function widthOf(operand: Tokens): number {
  return arrangementOf(operand)!.bits;
}

export function laneBitsOf(operand: Tokens): number {
  return arrangementOf(operand)!.laneBits;
}

/** An immediate that the instruction has room for, at this width. */
export function immediate(cpu: Processor, operand: Tokens, least: number, most: number, width: number): Bits {
  const value = cpu.number(operand);
  cpu.require(v.within(value, least, most), `an immediate from ${least} to ${most}`);
  return v.low(value, width);
}

/** The index in `v1.s[2]`. */
function laneIndex(cpu: Processor, operand: Tokens): Bits | undefined {
  const last = operand.at(-1)!;
  if (last.kind !== "group" || last.bracket !== "[") return undefined;
  return immediate(cpu, last.operands[0], 0, VECTOR_BITS / laneBitsOf(operand) - 1, 4);
}

const isZeroRegister = ([first]: Tokens): boolean => wordOf(first)?.endsWith("zr") === true;

/** The low bits of a register, or one lane of it. */
export function read(cpu: Processor, operand: Tokens): Bits {
  const width = widthOf(operand);
  if (isZeroRegister(operand)) return v.literal(0, width);
  const whole = cpu.register(operand);
  const index = laneIndex(cpu, operand);
  return index ? v.chosen(index, v.lanesOf(whole, width)) : v.low(whole, width);
}

/** A write to one lane keeps the others. Any other clears the rest of the register. */
export function write(cpu: Processor, operand: Tokens, value: Bits): void {
  const { isGeneral, bits } = arrangementOf(operand)!;
  cpu.require(v.literal(v.widthOf(value) === bits, 1), "registers whose sizes agree");
  if (isZeroRegister(operand)) return;
  const index = laneIndex(cpu, operand);
  const whole = index
    ? v.packed(v.lanesOf(cpu.register(operand), bits).map((lane, i) => v.select(v.eq(index, i), value, lane)))
    : v.zext(value, isGeneral ? GENERAL_BITS : VECTOR_BITS);
  cpu.setRegister(operand, whole);
}

export function repeated(lane: Bits, width: number): Bits {
  return v.packed(Array(width / v.widthOf(lane)).fill(lane));
}

export const SHIFTS: Readonly<Record<string, Binary>> = {
  lsl: v.shl,
  lsr: v.lshr,
  asr: v.ashr,
  ror: binaryOp(Op.rotr),
};

/** A value under an extension such as `sxtb`. */
export function extended(value: Bits, extension: string, width: number): Bits {
  return (extension[0] === "s" ? v.sext : v.zext)(v.low(value, BITS_BY_LETTER[extension.slice(-1)]), width);
}

/** For `add`, `sub` and `cmp`: twelve bits, perhaps shifted by twelve. */
export function isArithmeticImmediate(number: Bits): Bits {
  return v.either(...[0xfffn, 0xfff000n].map((field) => v.eq(v.and(number, ~field), 0)));
}

function rotatedLeft(value: Bits, count: number): Bits {
  const rest = v.widthOf(value) - count;
  return v.join(v.low(value, rest), v.slice(value, rest, count));
}

/** For `and`, `orr` and `eor`: equal elements of 2 to 64 bits, in each of which just one run of ones starts. */
export function isBitmask(value: Bits): Bits {
  const width = v.widthOf(value);
  const starts = v.and(value, v.not(rotatedLeft(value, 1)));
  return v.either(
    ...[2, 4, 8, 16, 32, 64].filter((size) => size <= width).map((size) => {
      const own = v.low(starts, size);
      const repeats = size === width ? v.TRUE : v.eq(rotatedLeft(value, size), value);
      return v.all(repeats, v.ne(own, 0), v.eq(v.and(own, v.sub(own, 1)), 0));
    }),
  );
}

/** Sums and logic differ in their immediates, and in that only sums extend and only logic rotates. */
export type Kind = "sum" | "logic";

/** The last source of a sum or of logic: an immediate, or a register that may be shifted or extended. */
export function flexible(cpu: Processor, [source, modifier]: readonly Tokens[], width: number, kind: Kind): Bits {
  if (arrangementOf(source) === undefined) {
    if (holeIn(source)?.holds === "symbol") throw new NotExpressible("a symbol's offset from the thread pointer");
    const number = cpu.number(source);
    const value = v.low(number, width);
    const isMask = (): Bits => v.and(v.eq(v.zext(value, v.widthOf(number)), number), isBitmask(value));
    cpu.require(kind === "sum" ? isArithmeticImmediate(number) : isMask(), `an immediate for ${kind}`);
    return value;
  }
  const value = read(cpu, source);
  if (modifier === undefined) return value;
  const name = wordOf(modifier[0])!;
  const isShift = name in SHIFTS;
  cpu.require(v.literal(kind === "sum" ? name !== "ror" : isShift, 1), `something other than ${name}`);
  if (isShift) return SHIFTS[name](value, immediate(cpu, modifier, 0, width - 1, width));
  return v.shl(extended(value, name, width), modifier.length > 1 ? immediate(cpu, modifier, 0, 4, width) : 0);
}
