/**
 * What the instructions on general registers do, with those of POPCNT, LZCNT, BMI1 and BMI2.
 *
 * A flag that the manual defines may be left open here, where no pattern reads it.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import {
  type Bits,
  bits as v,
  type InstructionMeaning,
  NotExpressible,
  type Processor,
  type Tokens,
  wordOf,
} from "../../kit/meanings.ts";
import { RAX, RDX } from "../registers.ts";
import { type Flags, flagsOf, setAllFlags } from "./flags.ts";
import { addressOf, controlByte, GENERAL_BITS, kindOf, read, type Table, write, writeGeneral } from "./operands.ts";

/** The meaning at an operand size. */
type Sized = (bits: number) => InstructionMeaning;
type Outcome = readonly [result: Bits, flags: Flags];
type Arithmetic = (a: Bits, b: Bits, carry: Bits) => Outcome;

const SUFFIXES: Readonly<Record<string, number>> = { b: 8, w: 16, l: 32, q: 64 };

const sum: Arithmetic = (a, b, carry) => {
  const result = v.add(v.add(a, b), v.zext(carry, v.widthOf(a)));
  const CF = v.select(carry, v.ule(result, a), v.ult(result, a));
  return [result, { ...flagsOf(result), CF, OF: v.sign(v.and(v.xor(a, result), v.xor(b, result))) }];
};

/** It has overflowed if its sign belies the signed comparison. */
const difference: Arithmetic = (a, b, borrow) => {
  const result = v.sub(v.sub(a, b), v.zext(borrow, v.widthOf(a)));
  const isBelow = (less: v.Binary): Bits => v.or(less(a, b), v.and(borrow, v.eq(a, b)));
  const ZF = v.select(borrow, v.eq(result, 0), v.eq(a, b));
  return [result, { ...flagsOf(result), ZF, CF: isBelow(v.ult), OF: v.xor(v.sign(result), isBelow(v.slt)) }];
};

function logic(apply: v.Binary): Arithmetic {
  return (a, b) => [apply(a, b), { ...flagsOf(apply(a, b)), CF: v.FALSE, OF: v.FALSE }];
}

function arithmetic(apply: Arithmetic, { takesCarry = false, onlyCompares = false } = {}): Sized {
  return (bits) => (cpu, [from, to]) => {
    const [result, flags] = apply(read(cpu, to, bits), read(cpu, from, bits), takesCarry ? cpu.flag("CF") : v.FALSE);
    cpu.setFlags(flags);
    if (!onlyCompares) write(cpu, to, result);
  };
}

function inPlace(apply: (value: Bits) => Bits | Outcome): Sized {
  return (bits) => (cpu, [to]) => {
    const outcome = apply(read(cpu, to, bits));
    if ("kind" in outcome) return write(cpu, to, outcome);
    cpu.setFlags(outcome[1]);
    write(cpu, to, outcome[0]);
  };
}

/** It keeps the carry. */
function step(apply: Arithmetic): Sized {
  return inPlace((value) => {
    const [result, { CF: _, ...flags }] = apply(value, v.literal(1, v.widthOf(value)), v.FALSE);
    return [result, flags];
  });
}

/** Only so many of a count's bits are read as number the operand's. Requires: the operand has 32 or 64. */
function countIn(cpu: Processor, operand: Tokens, bits: number, countBits = 8): Bits {
  const count = kindOf(operand) === "immediate" ? controlByte(cpu, operand) : read(cpu, operand, countBits);
  return v.zext(v.low(count, Math.log2(bits)), bits);
}

/** A count of zero keeps the flags, but still clears a register's upper half. */
function shift(op: Op): Sized {
  return (bits) => (cpu, [by, to]) => {
    const count = countIn(cpu, by, bits);
    const result = v.operation(op, [read(cpu, to, bits), count]);
    const ZF = v.select(v.eq(count, 0), cpu.anything(1), v.eq(result, 0));
    setAllFlags(cpu, op === Op.rotl || op === Op.rotr ? {} : { ZF });
    write(cpu, to, result);
  };
}

function doubleShift(op: Op): Sized {
  return (bits) => (cpu, [by, from, to]) => {
    const [own, other] = [to, from].map((each) => read(cpu, each, bits));
    const [high, low] = op === Op.fshl ? [own, other] : [other, own];
    write(cpu, to, v.operation(op, [high, low, countIn(cpu, by, bits)]));
    setAllFlags(cpu);
  };
}

function flaglessShift(op: Op): Sized {
  return (bits) => (cpu, [by, from, to]) =>
    write(cpu, to, v.operation(op, [read(cpu, from, bits), countIn(cpu, by, bits, bits)]));
}

function onBit(change?: (value: Bits, bit: Bits) => Bits): Sized {
  return (bits) => (cpu, [place, to]) => {
    if (kindOf(to) === "memory") throw new NotExpressible("a string of bits in memory");
    const value = read(cpu, to, bits);
    const count = countIn(cpu, place, bits, bits);
    setAllFlags(cpu, { CF: v.bit(v.lshr(value, count), 0) });
    if (change) write(cpu, to, change(value, v.shl(v.literal(1, bits), count)));
  };
}

/** A zero leaves the destination as it was, though processors differ on the upper half after 32 bits. */
function scan(find: (value: Bits) => Bits): Sized {
  return (bits) => (cpu, [from, to]) => {
    const value = read(cpu, from, bits);
    const kept = v.select(cpu.anything(1), cpu.register(to), v.zext(read(cpu, to, bits), GENERAL_BITS));
    cpu.setRegister(to, v.select(v.eq(value, 0), kept, v.zext(find(value), GENERAL_BITS)));
    setAllFlags(cpu, { ZF: v.eq(value, 0) });
  };
}

/** `rep bsf` is `tzcnt` where there is one, and `bsf` elsewhere. They agree on all but zero and the flags. */
const repeated: InstructionMeaning = (cpu, [[mnemonic, ...from], to]) => {
  const bits = { bsfl: 32, bsfq: 64 }[wordOf(mnemonic) ?? ""];
  if (bits === undefined) throw new NotExpressible("a repeated instruction");
  const value = read(cpu, from, bits);
  const count = v.zext(v.operation(Op.cttz, [value]), GENERAL_BITS);
  cpu.setRegister(to, v.select(v.eq(value, 0), cpu.anything(GENERAL_BITS), count));
  setAllFlags(cpu);
};

/** It has a destination of its own. Its sources come in the manual's order, which is the reverse of the line's. */
function computing(apply: (...sources: Bits[]) => Bits): Sized {
  return (bits) => (cpu, operands) => {
    const [to, ...sources] = operands.toReversed();
    write(cpu, to, apply(...sources.map((each) => read(cpu, each, bits))));
    setAllFlags(cpu);
  };
}

const unary = (op: Op) => (value: Bits): Bits => v.operation(op, [value]);

/** With one operand, it multiplies the accumulator, and also gives the upper half. */
function multiply(high: Op, overflow: Op): Sized {
  return (bits) => (cpu, operands) => {
    const [b, a = v.low(cpu.register(RAX), bits)] = operands.slice(0, 2).map((each) => read(cpu, each, bits));
    const overflows = v.operation(overflow, [a, b]);
    setAllFlags(cpu, { CF: overflows, OF: overflows });
    if (operands.length > 1) return write(cpu, operands.at(-1)!, v.mul(a, b));
    writeGeneral(cpu, RAX, v.mul(a, b));
    writeGeneral(cpu, RDX, v.operation(high, [a, b]));
  };
}

/** Whether a quotient fits half of its operands' width, said without dividing. None by zero does. */
function quotientFits(dividend: Bits, divisor: Bits, isSigned: boolean): Bits {
  const bits = v.widthOf(dividend) / 2;
  if (!isSigned) return v.ult(dividend, v.shl(divisor, bits));
  const [a, b] = [dividend, divisor].map(unary(Op.abs));
  const isNegative = v.xor(v.sign(dividend), v.sign(divisor));
  return v.ult(a, v.add(v.shl(b, bits - 1), v.select(isNegative, b, 0)));
}

function divide(quotient: Op, remainder: Op): Sized {
  return (bits) => (cpu, [by]) => {
    const dividend = v.join(v.low(cpu.register(RDX), bits), v.low(cpu.register(RAX), bits));
    const divisor = (quotient === Op.sdiv ? v.sext : v.zext)(read(cpu, by, bits), 2 * bits);
    cpu.require(quotientFits(dividend, divisor, quotient === Op.sdiv), "a quotient that fits");
    writeGeneral(cpu, RAX, v.low(v.operation(quotient, [dividend, divisor]), bits));
    writeGeneral(cpu, RDX, v.low(v.operation(remainder, [dividend, divisor]), bits));
    setAllFlags(cpu);
  };
}

function spreadSign(bits: number): InstructionMeaning {
  return (cpu) => writeGeneral(cpu, RDX, v.sext(v.bit(cpu.register(RAX), bits - 1), bits));
}

function extension(extend: typeof v.zext, fromBits: number): Sized {
  return (bits) => (cpu, [from, to]) => write(cpu, to, extend(read(cpu, from, fromBits), bits));
}

const IN_ALL_SIZES: Readonly<Record<string, Sized>> = {
  mov: (bits) => (cpu, [from, to]) => write(cpu, to, read(cpu, from, bits)),
  add: arithmetic(sum),
  adc: arithmetic(sum, { takesCarry: true }),
  sub: arithmetic(difference),
  sbb: arithmetic(difference, { takesCarry: true }),
  cmp: arithmetic(difference, { onlyCompares: true }),
  and: arithmetic(logic(v.and)),
  or: arithmetic(logic(v.or)),
  xor: arithmetic(logic(v.xor)),
  test: arithmetic(logic(v.and), { onlyCompares: true }),
  inc: step(sum),
  dec: step(difference),
  neg: inPlace((value) => difference(v.literal(0, v.widthOf(value)), value, v.FALSE)),
  not: inPlace(v.not),
};

const IN_FULL_SIZES: Readonly<Record<string, Sized>> = {
  lea: (bits) => (cpu, [from, to]) => write(cpu, to, v.low(addressOf(cpu, from), bits)),
  movzb: extension(v.zext, 8),
  movzw: extension(v.zext, 16),
  movsb: extension(v.sext, 8),
  movsw: extension(v.sext, 16),
  bswap: inPlace(unary(Op.bswap)),
  shl: shift(Op.shl),
  shr: shift(Op.lshr),
  sar: shift(Op.ashr),
  rol: shift(Op.rotl),
  ror: shift(Op.rotr),
  shld: doubleShift(Op.fshl),
  shrd: doubleShift(Op.fshr),
  shlx: flaglessShift(Op.shl),
  shrx: flaglessShift(Op.lshr),
  sarx: flaglessShift(Op.ashr),
  rorx: flaglessShift(Op.rotr),
  bt: onBit(),
  bts: onBit(v.or),
  btr: onBit((value, bit) => v.and(value, v.not(bit))),
  btc: onBit(v.xor),
  bsf: scan(unary(Op.cttz)),
  bsr: scan((value) => v.xor(unary(Op.ctlz)(value), v.widthOf(value) - 1)),
  popcnt: computing(unary(Op.ctpop)),
  lzcnt: computing(unary(Op.ctlz)),
  tzcnt: computing(unary(Op.cttz)),
  andn: computing((a, b) => v.and(v.not(a), b)),
  blsr: computing((a) => v.and(a, v.sub(a, 1))),
  blsi: computing((a) => v.and(a, v.neg(a))),
  blsmsk: computing((a) => v.xor(a, v.sub(a, 1))),
  bzhi: computing((a, count) => v.and(a, v.not(v.shl(v.literal(-1, v.widthOf(a)), v.and(count, 0xff))))),
  mul: multiply(Op.mulhu, Op.umulOverflow),
  imul: multiply(Op.mulhs, Op.smulOverflow),
  div: divide(Op.udiv, Op.urem),
  idiv: divide(Op.sdiv, Op.srem),
};

function withSuffixes(rows: Readonly<Record<string, Sized>>, suffixes: string): Table {
  return Object.fromEntries(
    Object.entries(rows).flatMap(([stem, sized]) => [...suffixes].map((each) => [stem + each, sized(SUFFIXES[each])])),
  );
}

export const INTEGER: Table = {
  ...withSuffixes(IN_ALL_SIZES, "bwlq"),
  ...withSuffixes(IN_FULL_SIZES, "lq"),
  movslq: extension(v.sext, 32)(64),
  movabsq: (cpu, [from, to]) => {
    cpu.require(v.within(cpu.number(from), -(2n ** 63n), 2n ** 64n - 1n), "an immediate of 64 bits");
    write(cpu, to, v.low(cpu.number(from), 64));
  },
  cltd: spreadSign(32),
  cqto: spreadSign(64),
  rep: repeated,
};
