/**
 * Arithmetic, logic and bit fields in the general registers.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { type Bits, bits as v, type InstructionMeaning } from "../../kit/meanings.ts";
import {
  arrangementOf,
  type Binary,
  binaryOp,
  extended,
  flexible,
  GENERAL_BITS,
  immediate,
  type Kind,
  read,
  SHIFTS,
  type Table,
  tableOf,
  unaryOp,
  widthOf,
  write,
} from "./operands.ts";

export const LOGIC: Readonly<Record<string, Binary>> = {
  and: v.and,
  orr: v.or,
  eor: v.xor,
  bic: (a, b) => v.and(a, v.not(b)),
  orn: (a, b) => v.or(a, v.not(b)),
};

/** Nothing traps: a quotient by zero is zero, and one that overflows wraps. */
function quotient(op: Op): Binary {
  return (a, b) => {
    const overflows = op === Op.sdiv ? v.and(v.eq(a, 1n << BigInt(v.widthOf(a) - 1)), v.eq(b, -1)) : v.FALSE;
    return v.select(v.ne(b, 0), v.select(overflows, a, v.operation(op, [a, b])), 0);
  };
}

function longProduct(extend: typeof v.zext): Binary {
  return (a, b) => v.mul(extend(a, GENERAL_BITS), extend(b, GENERAL_BITS));
}

const BINARY: Readonly<Record<string, Binary>> = {
  mul: v.mul,
  mneg: (a, b) => v.neg(v.mul(a, b)),
  smull: longProduct(v.sext),
  umull: longProduct(v.zext),
  smulh: binaryOp(Op.mulhs),
  umulh: binaryOp(Op.mulhu),
  sdiv: quotient(Op.sdiv),
  udiv: quotient(Op.udiv),
};

const ACCUMULATING: Readonly<Record<string, readonly [Binary, Binary]>> = {
  madd: [v.add, BINARY.mul],
  msub: [v.sub, BINARY.mul],
  smaddl: [v.add, BINARY.smull],
  smsubl: [v.sub, BINARY.smull],
  umaddl: [v.add, BINARY.umull],
  umsubl: [v.sub, BINARY.umull],
};

const UNARY: Readonly<Record<string, (a: Bits) => Bits>> = {
  clz: unaryOp(Op.ctlz),
  cls: (a) => v.sub(v.operation(Op.ctlz, [v.select(v.sign(a), v.not(a), a)]), 1),
  rbit: unaryOp(Op.bitreverse),
  rev: unaryOp(Op.bswap),
};

function withFlexible(kind: Kind): (apply: Binary) => InstructionMeaning {
  return (apply) => (cpu, [to, a, ...b]) => write(cpu, to, apply(read(cpu, a), flexible(cpu, b, widthOf(to), kind)));
}

/** A field, by its lowest bit and its length. `old` reads the destination. */
type FieldMove = (source: Bits, start: Bits, length: Bits, old: () => Bits) => Bits;

/** How many of a register's bits a field leaves. */
const besides = (length: Bits): Bits => v.sub(v.literal(v.widthOf(length), v.widthOf(length)), length);
const maskOf = (length: Bits): Bits => v.lshr(v.literal(-1, v.widthOf(length)), besides(length));
const unsignedField = (source: Bits, length: Bits): Bits => v.and(source, maskOf(length));
const signedField = (source: Bits, length: Bits): Bits => v.ashr(v.shl(source, besides(length)), besides(length));

const FIELDS: Readonly<Record<string, FieldMove>> = {
  ubfx: (source, start, length) => unsignedField(v.lshr(source, start), length),
  sbfx: (source, start, length) => v.ashr(v.shl(source, v.sub(besides(length), start)), besides(length)),
  ubfiz: (source, start, length) => v.shl(unsignedField(source, length), start),
  sbfiz: (source, start, length) => v.shl(signedField(source, length), start),
  bfi: (source, start, length, old) =>
    v.or(LOGIC.bic(old(), v.shl(maskOf(length), start)), FIELDS.ubfiz(source, start, length, old)),
  bfxil: (source, start, length, old) =>
    v.or(LOGIC.bic(old(), maskOf(length)), FIELDS.ubfx(source, start, length, old)),
};

function fieldMove(move: FieldMove): InstructionMeaning {
  return (cpu, [to, from, lowest, count]) => {
    const width = widthOf(to);
    const start = immediate(cpu, lowest, 0, width - 1, width);
    const length = immediate(cpu, count, 1, width, width);
    cpu.require(v.ule(v.add(v.low(start, 8), v.low(length, 8)), width), "a field within the register");
    write(cpu, to, move(read(cpu, from), start, length, () => read(cpu, to)));
  };
}

/** The source up to its bit `top`, rotated to the right: a field is taken out if it reaches so far, and else put in. */
function rotatedField([extract, insert]: readonly FieldMove[]): InstructionMeaning {
  return (cpu, [to, from, ...counts]) => {
    const width = widthOf(to);
    const [rotation, top] = counts.map((each) => immediate(cpu, each, 0, width - 1, width));
    const source = read(cpu, from);
    const length = v.add(top, 1);
    const extracted = extract(source, rotation, v.sub(length, rotation), () => source);
    write(cpu, to, v.select(v.ule(rotation, top), extracted, insert(source, besides(rotation), length, () => source)));
  };
}

export const INTEGER: Table = {
  ...tableOf({ add: v.add, sub: v.sub }, withFlexible("sum")),
  ...tableOf({ ...LOGIC, eon: (a: Bits, b: Bits) => v.xor(a, v.not(b)) }, withFlexible("logic")),
  neg: (cpu, [to, ...a]) => write(cpu, to, v.neg(flexible(cpu, a, widthOf(to), "sum"))),
  mvn: (cpu, [to, ...a]) => write(cpu, to, v.not(flexible(cpu, a, widthOf(to), "logic"))),
  ...tableOf(UNARY, (apply) => (cpu, [to, a]) => write(cpu, to, apply(read(cpu, a)))),
  ...tableOf(BINARY, (apply) => (cpu, [to, a, b]) => write(cpu, to, apply(read(cpu, a), read(cpu, b)))),
  ...tableOf(
    ACCUMULATING,
    ([join, multiply]) => (cpu, [to, a, b, total]) =>
      write(cpu, to, join(read(cpu, total), multiply(read(cpu, a), read(cpu, b)))),
  ),
  ...tableOf(SHIFTS, (shift) => (cpu, [to, a, b]) => {
    const width = widthOf(to);
    const count = arrangementOf(b) ? v.and(read(cpu, b), width - 1) : immediate(cpu, b, 0, width - 1, width);
    write(cpu, to, shift(read(cpu, a), count));
  }),
  ...tableOf(
    { sxtb: "sxtb", sxth: "sxth", sxtw: "sxtw" },
    (name) => (cpu, [to, a]) => write(cpu, to, extended(read(cpu, a), name, widthOf(to))),
  ),
  extr(cpu, [to, upper, lower, lowest]): void {
    const width = widthOf(to);
    const start = immediate(cpu, lowest, 0, width - 1, width);
    write(cpu, to, v.operation(Op.fshr, [read(cpu, upper), read(cpu, lower), start]));
  },
  ...tableOf(FIELDS, fieldMove),
  ...tableOf({ ubfm: [FIELDS.ubfx, FIELDS.ubfiz], sbfm: [FIELDS.sbfx, FIELDS.sbfiz] }, rotatedField),
};
