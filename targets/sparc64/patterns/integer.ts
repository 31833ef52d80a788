/**
 * Integer constants and arithmetic. All but shifts and divisions are the same for both widths.
 *
 * @module
 */

import {
  add,
  all,
  and,
  anyext,
  asm,
  bitAnd,
  c,
  constant,
  def,
  type Emit,
  emit,
  equal,
  type Expression,
  fits,
  having,
  i32,
  i64,
  imm,
  immediate,
  isPowerOfTwo,
  k,
  less,
  log2,
  lshr,
  minus,
  neg,
  negated,
  not,
  ofType,
  oneOf,
  Op,
  operations,
  opOf,
  or,
  type Output,
  type Pattern,
  pattern,
  type Piece,
  plus,
  type Register,
  type RegisterView,
  sext,
  sextInReg,
  shiftRight,
  sub,
  type Tree,
  tree,
  trunc,
  typed,
  unsigned,
  type ValueType,
  viewOf,
  within,
  x,
  xor,
  y,
  zext,
} from "../../kit/mod.ts";
import { GENERAL, REGISTERS } from "../registers.ts";
import {
  ADD,
  ADD_IMMEDIATE,
  MOVE_IMMEDIATE,
  pseudo,
  PURE,
  setConstant,
  SETHI,
  SUB,
  withImmediate,
  withRegister,
} from "../sequences.ts";

export const R: RegisterView = viewOf(GENERAL);
export const WIDTHS: readonly ValueType[] = [i32, i64];
export const pure: Piece = having(PURE);

export const isImmediate = (value: Expression): Expression => fits(value, 13);

const binary = (mnemonic: string): Emit => emit(withRegister(mnemonic), x, y);
const byConstant = (mnemonic: string, value: Expression, input: Output = x): Emit =>
  emit(withImmediate(mnemonic), input, value);

/** The operations whose `i32` has zeros above it, and those whose `i32` has its sign there. */
export const ZERO_EXTENDING: readonly Op[] = [Op.load, Op.zextLoad, Op.lshr, Op.setcc];
export const SIGN_EXTENDING: readonly Op[] = [Op.sextLoad, Op.ashr, Op.sextInReg, Op.setcc];

const ANY_CONSTANT = pseudo("constant", [def(GENERAL), immediate], {
  expand: ([target, bits]) => setConstant(target as Register, bits as bigint),
});

export const anyConstant = (value: Expression): Emit => emit(ANY_CONSTANT, value);

function constants(type: ValueType): Pattern[] {
  const value = type === i32 ? unsigned(c, 32) : c;
  return [
    pattern(typed(type, constant(c)), emit(MOVE_IMMEDIATE, c), { when: isImmediate(c) }),
    pattern(typed(type, constant(c)), emit(SETHI, shiftRight(value, 10)), {
      when: equal(bitAnd(value, 0xfffffc00), value),
    }),
    pattern(typed(type, constant(c)), anyConstant(value)),
  ];
}

/** Shifts, masks and extensions. */
function fields(type: ValueType): Pattern[] {
  const { bits } = type;
  const shifts = { shl: "sll", lshr: "srl", ashr: "sra" };
  const wide = type === i64 ? "x" : "";
  const sized = (match: Tree, output: Output, when?: Expression): Pattern =>
    pattern(typed(type, match), output, { when });
  const upAndDown = (up: Expression, shift: string, down: Expression = up): Emit =>
    byConstant(shift + wide, down, byConstant(`sll${wide}`, up));
  const maskBits = log2(plus(c, 1));
  const isLongMask = all(less(4095, c), isPowerOfTwo(plus(c, 1)));
  const zeros = log2(negated(c));
  return [
    ...operations(type, [x, y], shifts, (name) => binary(name + wide)),
    ...operations(type, [x, constant(c)], shifts, (name) => byConstant(name + wide, bitAnd(c, bits - 1))),
    sized(and(x, constant(c)), upAndDown(minus(bits, maskBits), "srl"), isLongMask),
    sized(
      and(lshr(x, constant(k)), constant(c)),
      upAndDown(minus(bits, plus(k, maskBits)), "srl", minus(bits, maskBits)),
      all(isLongMask, less(-1, k), less(plus(k, maskBits), bits)),
    ),
    sized(
      and(x, constant(c)),
      byConstant(`sll${wide}`, zeros, byConstant(`srl${wide}`, zeros)),
      all(less(c, -4096), isPowerOfTwo(negated(c))),
    ),
    ...[8, 16].map((narrow) => sized(sextInReg(narrow, x), upAndDown(bits - narrow, "sra"))),
  ];
}

function arithmetic(type: ValueType): Pattern[] {
  const others = { mul: "mulx", and: "and", or: "or", xor: "xor" };
  const sized = (match: Tree, output: Output, when?: Expression): Pattern =>
    pattern(typed(type, match), output, { when });
  return [
    sized(add(x, y), emit(ADD, x, y)),
    sized(add(x, constant(c)), emit(ADD_IMMEDIATE, x, c), isImmediate(c)),
    sized(add(x, constant(4096)), byConstant("sub", -4096)),
    sized(sub(x, y), emit(SUB, x, y)),
    ...operations(type, [x, y], others, binary),
    ...operations(type, [x, constant(c)], others, (name) => byConstant(name, c), { when: isImmediate(c) }),
    sized(neg(x), asm`neg ${R(x)}, ${R.out}${pure}`),
    ...([[and, "andn"], [or, "orn"], [xor, "xnor"]] as const).map(([join, name]) =>
      sized(join(x, not(y)), binary(name))
    ),
    sized(not(xor(x, y)), binary("xnor")),
  ];
}

/** A division may trap, so it is not pure. */
function divisions(): Pattern[] {
  const names = { sdiv: "sdivx", udiv: "udivx" };
  return [
    ...operations(i64, [x, y], names, (name) => asm`${name} ${R(x)}, ${R(y)}, ${R.out}`),
    ...operations(i64, [x, constant(c)], names, (name) => asm`${name} ${R(x)}, ${imm(c)}, ${R.out}`, {
      when: isImmediate(c),
    }),
  ];
}

function resizes(): Pattern[] {
  const word = ofType(i32, x);
  const copy = emit(REGISTERS.movesFor(GENERAL).copy, x);
  return [
    pattern(typed(i32, trunc(ofType(i64, x))), copy),
    pattern(typed(i64, anyext(word)), copy),
    pattern(typed(i64, zext(word)), copy, { when: oneOf(opOf(x), ...ZERO_EXTENDING) }),
    pattern(typed(i64, sext(word)), copy, { when: oneOf(opOf(x), ...SIGN_EXTENDING) }),
    pattern(typed(i64, zext(word)), byConstant("srl", 0)),
    pattern(typed(i64, sext(word)), byConstant("sra", 0)),
    pattern(typed(i64, and(x, constant(0xffffffff))), byConstant("srl", 0), { priority: 1 }),
    pattern(typed(i64, sextInReg(32, x)), byConstant("sra", 0)),
    ...[zext, sext].map((extend) =>
      pattern(typed(i64, extend(and(word, constant(c)))), byConstant("and", c), { when: within(c, 0, 4095) })
    ),
  ];
}

/** Processors before the UltraSPARC T2 leave `popc` to the kernel. */
export function populationCounts(): Pattern[] {
  const count = (input: Output): Emit => asm`popc ${R(input)}, ${R.out}${pure}`;
  return [
    pattern(typed(i64, tree(Op.ctpop, [x])), count(x)),
    pattern(typed(i32, tree(Op.ctpop, [x])), count(byConstant("srl", 0))),
  ];
}

export function integerPatterns(): Pattern[] {
  return [
    ...WIDTHS.flatMap((type) => [...constants(type), ...arithmetic(type), ...fields(type)]),
    ...divisions(),
    ...resizes(),
  ];
}
