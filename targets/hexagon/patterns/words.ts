/**
 * Arithmetic on 32 bits. Most constants can have any value, at the cost of an extender.
 *
 * @module
 */

import {
  add,
  all,
  and,
  ashr,
  bitAnd,
  bitXor,
  c,
  constant,
  type Emit,
  emit,
  type Expression,
  fits,
  having,
  i32,
  imm,
  isFalse,
  isPowerOfTwo,
  k,
  less,
  log2,
  lshr,
  minus,
  mul,
  negated,
  not,
  Op,
  operations,
  or,
  type Output,
  type Pattern,
  pattern,
  type Piece,
  piece,
  plus,
  type RegisterView,
  rotl,
  rotr,
  sextInReg,
  shl,
  sub,
  type Term,
  type Tree,
  tree,
  typed,
  unsigned,
  type ValueType,
  within,
  x,
  xor,
  y,
  z,
} from "../../kit/mod.ts";
import { ADD_CONSTANT } from "../frame.ts";
import { areVariable, D, pure, R, word } from "./vocabulary.ts";

export const wordConstant = (value: Expression): Emit => pure`${R.out} = #${imm(value)}`;
export const SHIFTS = { shl: "asl", lshr: "lsr", ashr: "asr" } as const;

const unary = (name: string): Emit => pure`${R.out} = ${name}(${R(x)})`;
const binary = (name: string): Emit => pure`${R.out} = ${name}(${R(x)},${R(y)})`;
const withConstant = (name: string, value: Expression): Emit => pure`${R.out} = ${name}(${R(x)},#${imm(value)})`;

/** Whether the constant's set bits are its lowest ones. */
const isMask = (bits: number): Expression => isPowerOfTwo(plus(unsigned(c, bits), 1));
const maskWidth = (bits: number): Expression => log2(plus(unsigned(c, bits), 1));

/** What is written alike for a register and for a pair. */
export function atEitherWidth(type: ValueType, V: RegisterView): Pattern[] {
  const { bits } = type;
  const sized = (match: Tree, output: Output, when?: Expression): Pattern =>
    pattern(typed(type, match), output, { when });
  const field = (name: string, width: Expression, offset: Expression): Emit =>
    pure`${V.out} = ${name}(${V(x)},#${imm(width)},#${imm(plus(offset, 0))})`;
  const count = bitAnd(k, bits - 1);
  const shifted = (name: string): Piece => piece`${name}(${V(x)},#${imm(count)})`;
  const joins = [[add, "+"], [sub, "-"], [and, "&"], [or, "|"], [xor, "^"]] as const;
  const accumulations = joins.flatMap(([join, sign]) =>
    Object.entries(SHIFTS).filter(([, name]) => sign + name !== "^asr").map(([op, name]) =>
      sized(
        join(z, tree(Op[op as keyof typeof SHIFTS], [x, constant(k)])),
        pure`${V.tied(z)} ${sign}= ${shifted(name)}`,
        bits === 32 ? areVariable(z) : undefined,
      )
    )
  );
  const plain = { sub: "sub", and: "and", or: "or", xor: "xor", smin: "min", smax: "max", umin: "minu", umax: "maxu" };
  return [
    ...operations(type, [x, y], plain, (name) => pure`${V.out} = ${name}(${V(x)},${V(y)})`),
    ...operations(type, [x, not(y)], { and: "and", or: "or" }, (name) => pure`${V.out} = ${name}(${V(x)},~${V(y)})`),
    ...operations(type, [x], { abs: "abs", bitreverse: "brev" }, (name) => pure`${V.out} = ${name}(${V(x)})`),
    ...operations(type, [x, constant(k)], SHIFTS, (name) => pure`${V.out} = ${shifted(name)}`),
    sized(tree(Op.saddSat, [x, y]), pure`${V.out} = add(${V(x)},${V(y)}):sat`),
    sized(rotl(x, constant(k)), pure`${V.out} = ${shifted("rol")}`),
    sized(rotr(x, constant(k)), pure`${V.out} = rol(${V(x)},#${imm(bitAnd(negated(k), bits - 1))})`),
    sized(and(x, constant(c)), field("extractu", maskWidth(bits), 0), all(isMask(bits), less(0, c))),
    sized(
      and(lshr(x, constant(k)), constant(c)),
      field("extractu", maskWidth(bits), k),
      all(isMask(bits), less(0, c), within(k, 0, minus(bits, maskWidth(bits)))),
    ),
    sized(sextInReg(c, x), field("extract", c, 0)),
    sized(sextInReg(c, lshr(x, constant(k))), field("extract", c, k), within(k, 0, minus(bits, c))),
    sized(
      ashr(shl(x, constant(c)), constant(k)),
      field("extract", minus(bits, k), minus(k, c)),
      all(less(0, c), within(k, c, bits - 1)),
    ),
    ...accumulations,
    sized(xor(z, xor(x, y)), pure`${V.tied(z)} ^= xor(${V(x)},${V(y)})`, areVariable(x, y, z)),
  ];
}

function sums(): Pattern[] {
  const scaled = shl(x, constant(k));
  return [
    // A duplex has the sum only if that replaces its first operand.
    word(add(x, y), pure`${R.out} = add(${R(x)},${R(y)})${having({ prefersTie: 1 })}`),
    word(add(x, constant(c)), emit(ADD_CONSTANT, x, c)),
    word(sub(constant(c), x), pure`${R.out} = sub(#${imm(c)},${R(x)})`),
    word(tree(Op.ssubSat, [x, y]), pure`${R.out} = sub(${R(x)},${R(y)}):sat`),
    word(add(z, scaled), pure`${R.out} = addasl(${R(z)},${R(x)},#${imm(k)})`, within(k, 0, 7)),
    pattern(typed(i32, add(scaled, constant(c))), pure`${R.tied(x)} = add(#${imm(c)},asl(${R.out},#${imm(k)}))`, {
      when: all(within(c, 0, 255), within(k, 0, 31)),
    }),
    word(add(add(x, y), constant(c)), pure`${R.out} = add(${R(x)},add(${R(y)},#${imm(c)}))`, fits(c, 6)),
    word(add(sub(x, y), constant(c)), pure`${R.out} = add(${R(x)},sub(#${imm(c)},${R(y)}))`, fits(c, 6)),
    word(add(z, add(x, y)), pure`${R.tied(z)} += add(${R(x)},${R(y)})`, areVariable(x, y, z)),
    word(add(z, sub(x, y)), pure`${R.tied(z)} += sub(${R(x)},${R(y)})`, areVariable(x, y, z)),
    word(sub(z, add(x, y)), pure`${R.tied(z)} -= add(${R(x)},${R(y)})`, areVariable(x, y, z)),
  ];
}

function products(): Pattern[] {
  const scaled = mul(x, constant(k));
  const factor = imm(unsigned(k, 32));
  return [
    ...operations(i32, [x, y], { mul: "mpyi", mulhs: "mpy", mulhu: "mpyu" }, binary),
    word(scaled, pure`${R.out} = -mpyi(${R(x)},#${imm(negated(k))})`, within(k, -255, -1)),
    word(scaled, pure`${R.out} = +mpyi(${R(x)},#${factor})`),
    word(
      add(scaled, constant(c)),
      pure`${R.out} = add(#${imm(unsigned(c, 32))},mpyi(${R(x)},#${imm(k)}))`,
      within(k, 0, 63),
    ),
    word(add(z, scaled), pure`${R.tied(z)} += mpyi(${R(x)},#${factor})`),
    word(sub(z, scaled), pure`${R.tied(z)} -= mpyi(${R(x)},#${factor})`),
    word(
      add(mul(x, y), constant(c)),
      pure`${R.out} = add(#${imm(unsigned(c, 32))},mpyi(${R(x)},${R(y)}))`,
      areVariable(y),
    ),
    word(add(z, mul(x, y)), pure`${R.tied(z)} += mpyi(${R(x)},${R(y)})`),
  ];
}

function logic(): Pattern[] {
  const bit: Term = shl(constant(1), y);
  const cleared = unsigned(bitXor(c, -1), 32);
  const isOneBit = isPowerOfTwo(unsigned(c, 32));
  const joins = [[and, "&", "and"], [or, "|", "or"], [xor, "^", "xor"]] as const;
  const accumulations = joins.flatMap(([outer, sign]) =>
    joins.filter(([, other]) => sign + other !== "^^").map(([inner, , name]) =>
      word(outer(z, inner(x, y)), pure`${R.tied(z)} ${sign}= ${name}(${R(x)},${R(y)})`, areVariable(x, y, z))
    )
  );
  return [
    word(and(x, constant(0xffff)), unary("zxth")),
    ...operations(i32, [x, constant(c)], { and: "and", or: "or" }, (name) => withConstant(name, c), {
      when: fits(c, 10),
    }),
    word(and(x, constant(c)), withConstant("clrbit", log2(cleared)), isPowerOfTwo(cleared)),
    word(or(x, constant(c)), withConstant("setbit", log2(unsigned(c, 32))), isOneBit),
    word(xor(x, constant(c)), withConstant("togglebit", log2(unsigned(c, 32))), isOneBit),
    word(not(x), pure`${R.out} = sub(#-1,${R(x)})`),
    word(or(x, bit), binary("setbit")),
    word(xor(x, bit), binary("togglebit")),
    word(and(x, not(bit)), binary("clrbit")),
    word(or(z, and(x, constant(c))), pure`${R.tied(z)} |= and(${R(x)},#${imm(c)})`, areVariable(z)),
    ...accumulations,
  ];
}

function shifts(): Pattern[] {
  const masked = (join: typeof and, name: string, shift: typeof shl, how: string): Pattern =>
    word(
      join(shift(x, constant(k)), constant(c)),
      pure`${R.tied(x)} = ${name}(#${imm(c)},${how}(${R.out},#${imm(k)}))`,
      all(within(c, 0, 255), within(k, 0, 31), isFalse(isMask(32))),
    );
  return [
    ...operations(i32, [x, y], SHIFTS, binary),
    word(shl(constant(c), y), pure`${R.out} = lsl(#${imm(c)},${R(y)})`, fits(c, 6)),
    word(shl(x, constant(16)), unary("aslh")),
    word(ashr(x, constant(16)), unary("asrh")),
    word(or(z, shl(x, y)), pure`${R.tied(z)} |= asl(${R(x)},${R(y)})`, areVariable(x, y, z)),
    word(or(z, lshr(x, y)), pure`${R.tied(z)} |= lsr(${R(x)},${R(y)})`, areVariable(x, y, z)),
    masked(and, "and", shl, "asl"),
    masked(and, "and", lshr, "lsr"),
    masked(or, "or", shl, "asl"),
    masked(or, "or", lshr, "lsr"),
    word(sextInReg(8, x), unary("sxtb")),
    word(sextInReg(16, x), unary("sxth")),
    ...operations(i32, [x], { ctlz: "cl0", cttz: "ct0", bswap: "swiz" }, unary),
    word(tree(Op.ctpop, [x]), pure`${R.out} = popcount(${D(pure`${D.out} = combine(#0,${R(x)})`)})`),
  ];
}

export function wordPatterns(): Pattern[] {
  return [
    pattern(typed(i32, constant(c)), wordConstant(c)),
    ...sums(),
    ...products(),
    ...logic(),
    ...shifts(),
    ...atEitherWidth(i32, R),
    ...operations(i32, [x, constant(c)], { and: "and", or: "or" }, (name) => withConstant(name, c)),
  ];
}
