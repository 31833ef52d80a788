/**
 * What RV64's integer instructions do, with those of M, Zba, Zbb and Zbs.
 *
 * @module
 */

import {
  type Bits,
  bits as v,
  type InstructionMeaning,
  type Processor,
  type Tokens,
  wordOf,
} from "../../kit/meanings.ts";
import { Op } from "../../kit/mod.ts";
import { auipc, lowPart } from "./relative.ts";

export const XLEN = 64;

export type Binary = (a: Bits, b: Bits) => Bits;
type Table = Record<string, InstructionMeaning>;

export function read(cpu: Processor, operand: Tokens): Bits {
  return wordOf(operand[0]) === "zero" ? v.literal(0, XLEN) : cpu.register(operand);
}

/** An immediate that the instruction has room for, as a word. */
export function immediate(cpu: Processor, operand: Tokens, least: number, most: number): Bits {
  const relocated = lowPart(cpu, operand);
  const value = relocated ?? cpu.number(operand);
  cpu.require(v.within(value, least, most), `an immediate from ${least} to ${most}`);
  return v.low(value, XLEN);
}

export const operation = (op: Op): Binary => (a, b) => v.operation(op, [a, b]);
/** Only so many of a count's bits are read as number the operand's. */
export const counted = (shift: Binary): Binary => (a, b) => shift(a, v.and(b, v.widthOf(a) - 1));
const onBit = (change: Binary): Binary => counted((a, b) => change(a, v.shl(v.literal(1, XLEN), b)));
const onWords = (apply: Binary): Binary => (a, b) => v.sext(apply(v.low(a, 32), v.low(b, 32)), XLEN);
const unsignedWord = (a: Bits): Bits => v.zext(v.low(a, 32), XLEN);

/** Nothing traps: a quotient by zero is all ones, and one that overflows wraps. */
export function division(op: Op): Binary {
  const isQuotient = op === Op.sdiv || op === Op.udiv;
  return (a, b) => {
    const ordinary = v.operation(op, [a, b]);
    const isSigned = op === Op.sdiv || op === Op.srem;
    const overflows = isSigned ? v.and(v.eq(a, 1n << BigInt(v.widthOf(a) - 1)), v.eq(b, -1)) : v.FALSE;
    const byNonzero = v.select(overflows, isQuotient ? a : v.sub(a, a), ordinary);
    return v.select(v.ne(b, 0), byNonzero, isQuotient ? -1 : a);
  };
}

/** Those that also have a form for words, which ends in `w`. */
const SIZED: Readonly<Record<string, Binary>> = {
  add: v.add,
  sub: v.sub,
  mul: v.mul,
  div: division(Op.sdiv),
  divu: division(Op.udiv),
  rem: division(Op.srem),
  remu: division(Op.urem),
  sll: counted(v.shl),
  srl: counted(v.lshr),
  sra: counted(v.ashr),
  rol: operation(Op.rotl),
  ror: operation(Op.rotr),
};

const BINARY: Readonly<Record<string, Binary>> = {
  ...SIZED,
  ...Object.fromEntries(Object.entries(SIZED).map(([name, apply]) => [`${name}w`, onWords(apply)])),
  ...Object.fromEntries([1, 2, 3].flatMap((count): [string, Binary][] => [
    [`sh${count}add`, (a, b) => v.add(v.shl(a, count), b)],
    [`sh${count}add.uw`, (a, b) => v.add(v.shl(unsignedWord(a), count), b)],
  ])),
  "add.uw": (a, b) => v.add(unsignedWord(a), b),
  and: v.and,
  or: v.or,
  xor: v.xor,
  andn: (a, b) => v.and(a, v.not(b)),
  orn: (a, b) => v.or(a, v.not(b)),
  xnor: (a, b) => v.not(v.xor(a, b)),
  slt: (a, b) => v.zext(v.slt(a, b), XLEN),
  sltu: (a, b) => v.zext(v.ult(a, b), XLEN),
  min: operation(Op.smin),
  max: operation(Op.smax),
  minu: operation(Op.umin),
  maxu: operation(Op.umax),
  mulh: operation(Op.mulhs),
  mulhu: operation(Op.mulhu),
  bset: onBit(v.or),
  bclr: onBit((a, bit) => v.and(a, v.not(bit))),
  binv: onBit(v.xor),
  bext: counted((a, b) => v.and(v.lshr(a, b), 1)),
};

const UNARY: Readonly<Record<string, (a: Bits) => Bits>> = {
  ...Object.fromEntries(([["clz", Op.ctlz], ["ctz", Op.cttz], ["cpop", Op.ctpop]] as const).flatMap(([name, op]) => [
    [name, (a: Bits) => v.operation(op, [a])],
    [`${name}w`, (a: Bits) => v.zext(v.operation(op, [v.low(a, 32)]), XLEN)],
  ])),
  mv: (a) => a,
  neg: v.neg,
  negw: (a) => v.sext(v.neg(v.low(a, 32)), XLEN),
  seqz: (a) => v.zext(v.eq(a, 0), XLEN),
  snez: (a) => v.zext(v.ne(a, 0), XLEN),
  rev8: (a) => v.operation(Op.bswap, [a]),
  "sext.b": (a) => v.sext(v.low(a, 8), XLEN),
  "sext.h": (a) => v.sext(v.low(a, 16), XLEN),
  "sext.w": (a) => v.sext(v.low(a, 32), XLEN),
  "zext.h": (a) => v.zext(v.low(a, 16), XLEN),
  "zext.w": unsignedWord,
};

function withImmediate(apply: Binary, least: number, most: number): InstructionMeaning {
  return (cpu, [to, a, b]) => cpu.setRegister(to, apply(read(cpu, a), immediate(cpu, b, least, most)));
}

function tableOf<Row>(rows: Readonly<Record<string, Row>>, meaning: (row: Row) => InstructionMeaning): Table {
  return Object.fromEntries(Object.entries(rows).map(([name, row]) => [name, meaning(row)]));
}

const likeRegisters = (names: Record<string, string>, least: number, most: number): Table =>
  tableOf(names, (name) => withImmediate(BINARY[name], least, most));

export const INTEGER: Table = {
  ...tableOf(BINARY, (apply) => (cpu, [to, a, b]) => cpu.setRegister(to, apply(read(cpu, a), read(cpu, b)))),
  ...tableOf(UNARY, (apply) => (cpu, [to, a]) => cpu.setRegister(to, apply(read(cpu, a)))),
  ...likeRegisters(
    { addi: "add", addiw: "addw", andi: "and", ori: "or", xori: "xor", slti: "slt", sltiu: "sltu" },
    -2048,
    2047,
  ),
  ...likeRegisters({ slli: "sll", srli: "srl", srai: "sra", rori: "ror" }, 0, 63),
  ...likeRegisters({ bseti: "bset", bclri: "bclr", binvi: "binv", bexti: "bext" }, 0, 63),
  ...likeRegisters({ slliw: "sllw", srliw: "srlw", sraiw: "sraw", roriw: "rorw" }, 0, 31),
  "slli.uw": withImmediate((a, b) => v.shl(unsignedWord(a), b), 0, 63),
  auipc,
  li: (cpu, [to, value]) => cpu.setRegister(to, immediate(cpu, value, -2048, 2047)),
  lui: (cpu, [to, value]) => cpu.setRegister(to, v.sext(v.low(v.shl(immediate(cpu, value, 0, 0xfffff), 12), 32), XLEN)),
};
