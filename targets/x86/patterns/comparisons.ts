/**
 * Integer comparisons and overflow tests. Each pattern sets the flags, and its last output is the
 * condition under which the boolean is true.
 *
 * @module
 */

import { Condition, swapCondition, unsignedCondition } from "../../../core/dag/condition.ts";
import { Op } from "../../../core/dag/op.ts";
import { i32, i64, type ValueType } from "../../../core/dag/value_type.ts";
import type { Form } from "../../../core/machine/form.ts";
import {
  all,
  bitOr,
  equal,
  fits,
  isFalse,
  isPowerOfTwo,
  knownZeros,
  lanes,
  less,
  log2,
  minus,
  oneOf,
  opOf,
  plus,
  shiftRight,
  signed,
  unsigned,
  uses,
  width,
  within,
} from "../../../core/pattern/expressions.ts";
import { type Emit, emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import {
  constant,
  type Expression,
  named,
  ofType,
  primitive,
  type Term,
  type Tree,
  tree,
  typed,
  type Variable,
} from "../../../core/pattern/term.ts";
import { and, load, lshr, setcc, sextInReg, sextLoad, shl, trunc, zextLoad } from "../../../core/pattern/trees.ts";
import { displaced } from "../../../passes/select/tile.ts";
import { Cc, CC_AFTER_COMPARE } from "../conditions.ts";
import { SETCC_BYTE } from "../instructions/control.ts";
import { type Full, inLongMode, type IntegerForms, type Sized } from "../instructions/integer.ts";
import { wideComparisons } from "./carries.ts";
import { a, address, c, cc, count32, count64, f, flags, isImmediate, powerOfTwoIn, self, x, y, z } from "./operands.ts";

const ccOf = (name: string, change: (condition: Condition) => Condition): Expression =>
  primitive(name, (condition) => BigInt(CC_AFTER_COMPARE[change(Number(condition))]!))(cc);

/** The flags' condition for the matched `cc`: as it is, with the operands exchanged, and for zero-extended ones. */
export const straight = ccOf("x86.cc", (condition) => condition);
export const swapped = ccOf("x86.swappedCc", swapCondition);
const asUnsigned = ccOf("x86.unsignedCc", unsignedCondition);

const carryIfSet = primitive("x86.bitCc", (condition) => BigInt(Number(condition) === Condition.ne ? Cc.b : Cc.ae))(cc);
export const isEquality = oneOf(cc, Condition.eq, Condition.ne);
/** For a comparison whose tree gives no type, and so would match vectors too. */
const isScalar = isFalse(lanes(cc));
const zero = constant(0);

/** The lowest byte in which a mask has bits, and the mask from there on. */
const lowestByte = (mask: bigint): bigint => BigInt((mask & -mask).toString(2).length - 1 >> 3);
const byteOf = primitive("x86.byteOf", lowestByte);
const bitsInByte = primitive("x86.bitsInByte", (mask) => mask >> lowestByte(mask) * 8n);

const isSole = (value: Variable): Expression => equal(uses(value), 1);

export function isLoneComparison(value: Variable): Expression {
  return all(equal(opOf(value), Op.setcc), isSole(value));
}

export const areLoneComparisons: Expression = all(isLoneComparison(f), isLoneComparison(z));

/** Logic on two outcomes, each in a byte that need not be extended first. */
export function joinedComparisons(byte: Sized): [Tree, Emit][] {
  return (["and", "or", "xor"] as const).map((name) => [
    tree(Op[name], [flags(f), flags(z)]),
    emit(byte[name].rr, emit(SETCC_BYTE, f), emit(SETCC_BYTE, z)),
  ]);
}

/** Comparing registers again costs less than keeping a boolean. */
export function ofRegisters(match: Term, compare: Emit, holds: Expression, when?: Expression): Pattern {
  return pattern(match, [compare, holds], { when, recompute: true });
}

/** For trees that are worth covering only when nothing else uses them. */
export function once(match: Term, compare: Emit, holds: Expression, when?: Expression): Pattern {
  return pattern(match, [compare, holds], { when });
}

export function integerComparisons(forms: IntegerForms): Pattern[] {
  return [
    ...[forms.byte, forms.word].flatMap(narrow),
    ...inLongMode(forms, () => [
      once(
        setcc(cc, and(x, constant(0xffffffff)), zero),
        emit(forms.long.test.rr, x, x),
        straight,
        all(isScalar, isEquality),
      ),
      ...farConstants(forms),
    ]),
    ...wideComparisons(forms),
    ...forms.legal.flatMap((size) => [...bitTests(size, forms), ...plain(size), ...overflows(size)]),
  ];
}

/** Ways around a 64-bit constant, which would need ten bytes and a register. */
function farConstants({ long, quad: { cmp, shl, shr } }: IntegerForms): Pattern[] {
  const left = ofType(i64, x);
  const isFar = isFalse(isImmediate);
  const value = unsigned(c, 64);
  const below = (condition: Condition, bound: Expression, holds: Cc): Pattern =>
    once(setcc(condition, left, constant(c)), emit(shr.ri, x, log2(bound)), holds, all(isFar, isPowerOfTwo(bound)));
  const masked = setcc(cc, and(left, constant(c)), zero);
  const start = log2(powerOfTwoIn(c));
  const isWide = all(isEquality, less(0xffffffff, value), isFar, isFalse(isPowerOfTwo(value)));
  const shifted = emit(shr.ri, x, start);
  return [
    below(Condition.ult, value, Cc.e),
    below(Condition.ugt, plus(value, 1), Cc.ne),
    // Only the least value overflows when one is taken from it.
    ofRegisters(setcc(Condition.eq, left, constant(-(1n << 63n))), emit(cmp.ri, x, 1), Cc.o),
    ofRegisters(setcc(Condition.ne, left, constant(-(1n << 63n))), emit(cmp.ri, x, 1), Cc.no),
    once(masked, shifted, straight, all(isWide, equal(c, minus(0, powerOfTwoIn(c))))),
    once(masked, emit(shl.ri, x, minus(63, log2(c))), straight, all(isWide, isPowerOfTwo(plus(c, 1)))),
    once(masked, emit(long.testSelf, shifted), straight, all(isWide, equal(shiftRight(value, start), 0xffffffff))),
  ];
}

function plain({ type, cmp, test }: Full): Pattern[] {
  const left = ofType(type, x);
  const loaded = typed(type, load(address(a)));
  return [
    // The sign flag alone, so that the peephole can take it from the instruction before.
    ofRegisters(setcc(Condition.slt, left, zero), emit(test.rr, x, x), Cc.s),
    ofRegisters(setcc(Condition.sgt, left, constant(-1)), emit(test.rr, x, x), Cc.ns),
    ofRegisters(setcc(Condition.slt, left, constant(1)), emit(test.rr, x, x), Cc.le),
    // 127 fits a byte, and 128 does not.
    ofRegisters(setcc(Condition.ult, left, constant(128)), emit(cmp.ri, x, 127), Cc.be),
    ofRegisters(setcc(Condition.slt, left, constant(128)), emit(cmp.ri, x, 127), Cc.le),
    ofRegisters(setcc(cc, left, zero), emit(test.rr, x, x), straight),
    ofRegisters(setcc(cc, left, constant(c)), emit(cmp.ri, x, c), straight, isImmediate),
    ofRegisters(setcc(cc, left, y), emit(cmp.rr, x, y), straight),
    once(setcc(cc, loaded, constant(c)), emit(cmp.mi, a, c), straight, isImmediate),
    once(setcc(cc, x, loaded), emit(cmp.rm, x, a), straight),
    once(setcc(cc, loaded, y), emit(cmp.mr, a, y), straight),
  ];
}

function bitTests({ type, test, bt, btImmediate }: Full, { byte, long }: IntegerForms): Pattern[] {
  const masked = (value: Term, mask: Term): Term => setcc(cc, typed(type, and(value, mask)), zero);
  const count = (type === i64 ? count64 : count32)(y);
  const mask = unsigned(c, type.bits);
  const testByte = emit(byte.test.mi, displaced(a, byteOf(mask)), signed(bitsInByte(mask), 8));
  const isInOneByte = within(bitsInByte(mask), 1, 255);
  // A test serves each consumer of the comparison, as long as nothing else wants the `and`.
  const ofMasked = (test: Emit, holds: Expression, when: Expression): Pattern =>
    ofRegisters(setcc(cc, named(self, typed(type, and(x, constant(c)))), zero), test, holds, all(isSole(self), when));
  const isByte = all(isEquality, within(c, 0, 255));
  return [
    once(masked(load(address(a)), constant(c)), testByte, straight, all(isEquality, isInOneByte)),
    once(masked(load(address(a)), constant(c)), emit(test.mi, a, c), straight, isImmediate),
    once(masked(lshr(x, count), constant(1)), emit(bt, x, y), carryIfSet, isEquality),
    once(masked(x, shl(constant(1), count)), emit(bt, x, y), carryIfSet, isEquality),
    ofMasked(emit(byte.test.ri, x, signed(c, 8)), straight, isByte),
    ofMasked(emit(long.test.ri, x, signed(c, 32)), straight, all(isEquality, within(c, 0, 0xffffffff))),
    ofMasked(emit(test.ri, x, c), straight, isImmediate),
    ofMasked(emit(btImmediate, x, log2(mask)), carryIfSet, all(isEquality, isPowerOfTwo(mask))),
    once(masked(x, y), emit(test.rr, x, y), straight),
    ...type === i64
      ? [
        once(
          setcc(cc, and(trunc(typed(i64, lshr(x, count))), constant(1)), zero),
          emit(bt, x, y),
          carryIfSet,
          isEquality,
        ),
      ]
      : [],
  ];
}

/** Promotion extends both sides of a narrow comparison, which the narrow instruction does not need. */
function narrow({ type: { bits }, cmp, test }: Sized): Pattern[] {
  const low = (value: Term): Term => and(value, constant(2 ** bits - 1));
  const isUnsigned = within(c, 0, 2 ** bits - 1);
  const isSigned = fits(c, bits);
  const value = signed(c, bits);
  const unsignedLoad = zextLoad(bits, address(a));
  // A 16-bit immediate stalls the decoder, so registers are compared only with those that fit a byte.
  const isShort = fits(value, 8);
  const isNarrow = (other: Variable): Expression =>
    all(
      isScalar,
      isFalse(equal(opOf(other), Op.constant)),
      equal(signed(bitOr(knownZeros(other), 2 ** bits - 1), width(other)), -1),
    );
  return [
    once(setcc(cc, unsignedLoad, constant(c)), emit(cmp.mi, a, value), asUnsigned, isUnsigned),
    once(setcc(cc, sextLoad(bits, address(a)), constant(c)), emit(cmp.mi, a, c), straight, isSigned),
    once(setcc(cc, and(unsignedLoad, constant(c)), zero), emit(test.mi, a, value), straight, all(isEquality, isShort)),
    once(setcc(cc, unsignedLoad, low(y)), emit(cmp.mr, a, y), asUnsigned),
    once(setcc(cc, low(x), unsignedLoad), emit(cmp.rm, x, a), asUnsigned),
    once(setcc(cc, unsignedLoad, y), emit(cmp.mr, a, y), asUnsigned, isNarrow(y)),
    once(setcc(cc, x, unsignedLoad), emit(cmp.rm, x, a), asUnsigned, isNarrow(x)),
    once(setcc(cc, low(x), y), emit(cmp.rr, x, y), asUnsigned, isNarrow(y)),
    once(setcc(cc, x, low(y)), emit(cmp.rr, x, y), asUnsigned, isNarrow(x)),
    once(setcc(Condition.slt, sextInReg(bits, x), zero), emit(test.rr, x, x), Cc.s),
    once(setcc(Condition.sgt, sextInReg(bits, x), constant(-1)), emit(test.rr, x, x), Cc.ns),
    once(setcc(cc, low(x), zero), emit(test.rr, x, x), asUnsigned, isScalar),
    once(setcc(cc, low(x), constant(c)), emit(cmp.ri, x, value), asUnsigned, all(isScalar, isUnsigned, isShort)),
    once(setcc(cc, low(x), low(y)), emit(cmp.rr, x, y), asUnsigned, isScalar),
    once(setcc(cc, sextInReg(bits, x), constant(c)), emit(cmp.ri, x, c), straight, fits(c, 8)),
    once(setcc(cc, sextInReg(bits, x), sextInReg(bits, y)), emit(cmp.rr, x, y), straight),
  ];
}

/** A sum below one of its terms has carried. */
function wrapTests(type: ValueType, add: Form): Pattern[] {
  const sum = typed(type, tree(Op.add, [x, y]));
  const isRegister = isFalse(equal(opOf(y), Op.constant));
  return [setcc(Condition.ult, sum, x), setcc(Condition.ugt, x, sum)]
    .map((match) => ofRegisters(match, emit(add, x, y), Cc.b, isRegister));
}

function overflows({ type, add, cmp, imul, imulImmediate, unsignedHigh }: Full): Pattern[] {
  const test = (op: Op, right: Term = y): Term => tree(op, [ofType(type, x), right]);
  return [
    ofRegisters(test(Op.saddOverflow, constant(c)), emit(add.ri, x, c), Cc.o, isImmediate),
    ofRegisters(test(Op.saddOverflow), emit(add.rr, x, y), Cc.o),
    ofRegisters(test(Op.uaddOverflow, constant(c)), emit(add.ri, x, c), Cc.b, isImmediate),
    ...wrapTests(type, add.rr),
    ofRegisters(test(Op.uaddOverflow), emit(add.rr, x, y), Cc.b),
    ofRegisters(test(Op.ssubOverflow), emit(cmp.rr, x, y), Cc.o),
    ofRegisters(test(Op.usubOverflow), emit(cmp.rr, x, y), Cc.b),
    once(test(Op.smulOverflow, constant(c)), emit(imulImmediate.rr, x, c), Cc.o, isImmediate),
    once(test(Op.smulOverflow), emit(imul.rr, x, y), Cc.o),
    once(test(Op.umulOverflow), emit(unsignedHigh, x, y), Cc.o),
  ];
}

/** The booleans that land in the carry flag. */
export function carryPatterns({ legal }: IntegerForms): Pattern[] {
  return legal.flatMap(({ type, add, cmp, neg }) => {
    const left = ofType(type, x);
    return [
      ofRegisters(tree(Op.uaddOverflow, [left, constant(c)]), emit(add.ri, x, c), Cc.b, isImmediate),
      ofRegisters(tree(Op.usubOverflow, [zero, left]), emit(neg, x), Cc.b),
      ofRegisters(tree(Op.uaddOverflow, [left, y]), emit(add.rr, x, y), Cc.b),
      ofRegisters(tree(Op.usubOverflow, [left, y]), emit(cmp.rr, x, y), Cc.b),
      ...wrapTests(type, add.rr),
      once(setcc(Condition.ult, left, constant(c)), emit(cmp.ri, x, c), Cc.b, isImmediate),
      once(setcc(Condition.eq, left, zero), emit(cmp.ri, x, 1), Cc.b),
      once(setcc(Condition.ult, left, y), emit(cmp.rr, x, y), Cc.b),
      once(setcc(Condition.ugt, left, y), emit(cmp.rr, y, x), Cc.b),
    ];
  });
}

/** A boolean that is no comparison. */
export function booleanTests({ byte, long }: IntegerForms): Pattern[] {
  return [
    ofRegisters(and(x, constant(1)), emit(byte.test.ri, x, 1), Cc.ne),
    ...joinedComparisons(byte).map(([match, join]) => once(typed(i32, match), join, Cc.ne, areLoneComparisons)),
    once(and(x, y), emit(long.test.rr, x, y), Cc.ne),
    once(tree(Op.xor, [x, constant(1)]), emit(long.test.rr, x, x), Cc.e),
    once(x, emit(long.test.rr, x, x), Cc.ne),
  ];
}
