/**
 * Integer arithmetic, constants and changes of width.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { i32, i64 } from "../../../core/dag/value_type.ts";
import type { Form } from "../../../core/machine/form.ts";
import {
  all,
  bitAnd,
  bitOr,
  bitXor,
  equal,
  isFalse,
  isPowerOfTwo,
  knownZeros,
  less,
  log2,
  minus,
  oneOf,
  opOf,
  signed,
  unsigned,
  uses,
  within,
} from "../../../core/pattern/expressions.ts";
import { at, type Emit, emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, type Expression, type Term, type Tree, tree, typed } from "../../../core/pattern/term.ts";
import {
  add,
  and,
  anyext,
  load,
  neg,
  not,
  or,
  rotl,
  sext,
  sextInReg,
  shl,
  sub,
  trunc,
  xor,
  zext,
} from "../../../core/pattern/trees.ts";
import { Cc } from "../conditions.ts";
import {
  type Arithmetic,
  type BitChange,
  type Full,
  inLongMode,
  type IntegerForms,
  type Shift,
} from "../instructions/integer.ts";
import { carryArithmetic } from "./carries.ts";
import {
  a,
  address,
  c,
  count32,
  count64,
  isImmediate,
  isOffset,
  isScale,
  k,
  scale,
  type Sizer,
  x,
  y,
  z,
} from "./operands.ts";
import { products } from "./products.ts";

/** Every pattern for these ends in an instruction that writes a 32-bit result, clearing the upper half. */
// deno-fmt-ignore
export const CLEARING_OPS: readonly Op[] = [
  Op.add, Op.sub, Op.mul, Op.and, Op.or, Op.xor, Op.shl, Op.lshr, Op.ashr, Op.rotl, Op.rotr, Op.sdiv, Op.udiv, Op.srem,
  Op.urem, Op.mulhs, Op.mulhu, Op.abs, Op.bswap, Op.setcc, Op.select, Op.sextInReg, Op.load, Op.zextLoad, Op.sextLoad,
  Op.saddOverflow, Op.uaddOverflow, Op.ssubOverflow, Op.usubOverflow, Op.smulOverflow, Op.umulOverflow,
];

export function integerPatterns(forms: IntegerForms): Pattern[] {
  const isUnsigned32 = within(c, 0, 0xffffffff);
  return [
    pattern(typed(i32, constant(c)), emit(forms.move32, c)),
    ...extensions(forms),
    ...inLongMode(forms, () => [
      pattern(typed(i64, constant(c)), emit(forms.move32, c), { when: isUnsigned32 }),
      pattern(typed(i64, constant(c)), emit(forms.move64, c), { when: isImmediate }),
      pattern(typed(i64, constant(c)), emit(forms.moveAbsolute, c)),
      ...resizing(forms),
      ...lowHalves(forms),
      pattern(typed(i64, and(x, constant(c))), emit(forms.long.and.ri, x, signed(c, 32)), { when: isUnsigned32 }),
    ]),
    ...carryArithmetic(forms),
    ...forms.legal.flatMap((size) => {
      const on: Sizer = (match, outputs, when, priority) =>
        pattern(typed(size.type, match), outputs, { when, priority });
      return [
        ...sums(size, on),
        ...logic(size, on),
        ...products(size, on),
        ...bits(size, on, forms),
        ...singleBits(size, on),
      ];
    }),
  ];
}

/** Of a register's low bits, within its own size. */
function extensions({ legal, zeroExtend, signExtendTo32, signExtendTo64 }: IntegerForms): Pattern[] {
  return legal.flatMap(({ type }) =>
    [8, 16, 32].filter((bits) => bits < type.bits).flatMap((bits) => [
      pattern(typed(type, and(x, constant(2 ** bits - 1))), emit(zeroExtend[bits].rr, x)),
      pattern(typed(type, sextInReg(bits, x)), emit((type === i32 ? signExtendTo32 : signExtendTo64)[bits].rr, x)),
    ])
  );
}

function resizing({ zeroExtend, signExtendTo64 }: IntegerForms): Pattern[] {
  return [
    pattern(typed(i32, trunc(x)), x),
    pattern(typed(i64, anyext(x)), x),
    pattern(typed(i64, zext(x)), x, { when: oneOf(opOf(x), ...CLEARING_OPS) }),
    pattern(typed(i64, zext(x)), emit(zeroExtend[32].rr, x)),
    pattern(typed(i64, sext(x)), emit(signExtendTo64[32].rr, x)),
    ...[8, 16].map((bits) => pattern(typed(i64, sext(sextInReg(bits, x))), emit(signExtendTo64[bits].rr, x))),
  ];
}

/** A 64-bit sum of which only the low half is kept, so that any constant fits and the upper half is cleared for free. */
function lowHalves({ long }: IntegerForms): Pattern[] {
  const truncated = (value: Term): Tree => typed(i32, trunc(value));
  const masked = (value: Term): Tree => typed(i64, and(value, constant(0xffffffff)));
  return [truncated, masked].flatMap((low) => [
    pattern(low(add(x, constant(c))), emit(long.sumImmediate, x, signed(c, 32))),
    pattern(low(sub(x, y)), emit(long.sub.rr, x, y)),
  ]);
}

function sums(size: Full, on: Sizer): Pattern[] {
  const scaled = shl(y, constant(k));
  const offset = constant(c);
  const hasOnly = (value: typeof x, mask: Expression): Expression =>
    equal(signed(bitOr(knownZeros(value), mask), size.type.bits), -1);
  const lea = (parts: Parameters<typeof at>[0]): Emit => emit(size.lea, at(parts));
  return [
    on(add(x, offset), emit(size.sumImmediate, x, c), isImmediate, 1),
    on(add(x, y), emit(size.sum, x, y)),
    on(add(x, load(address(a))), emit(size.add.rm, x, a)),
    { ...on(add(x, scaled), lea({ base: x, index: y, scale }), isScale), recompute: true },
    on(add(add(x, y), offset), lea({ base: x, index: y, offset: c }), isOffset, 1),
    on(add(add(x, scaled), offset), lea({ base: x, index: y, scale, offset: c }), all(isScale, isOffset), 1),
    on(add(scaled, offset), lea({ index: y, scale, offset: c }), all(isScale, isOffset), 1),
    // With no bits in common, `or` is a sum too.
    on(or(x, scaled), lea({ base: x, index: y, scale }), all(isScale, hasOnly(x, minus(scale, 1)))),
    on(or(x, offset), emit(size.sumImmediate, x, c), all(less(1, uses(x)), isImmediate, hasOnly(x, bitXor(c, -1))), 1),
    on(shl(x, constant(1)), emit(size.sum, x, x)),

    on(neg(x), emit(size.neg, x)),
    on(sub(x, y), emit(size.sub.rr, x, y)),
    on(sub(x, load(address(a))), emit(size.sub.rm, x, a)),
    on(tree(Op.abs, [x]), emit(size.cmov, emit(size.neg, x), x, Cc.s)),
  ];
}

function logic(size: Full, on: Sizer): Pattern[] {
  const shapes = (op: Op, { ri, rm, rr }: Arithmetic): Pattern[] => [
    on(tree(op, [x, constant(c)]), emit(ri, x, c), isImmediate),
    on(tree(op, [x, load(address(a))]), emit(rm, x, a)),
    on(tree(op, [x, y]), emit(rr, x, y)),
  ];
  return [
    on(not(x), emit(size.not, x)),
    ...shapes(Op.and, size.and),
    ...shapes(Op.or, size.or),
    ...shapes(Op.xor, size.xor),
  ];
}

function bits(size: Full, on: Sizer, { move32, zeroExtend, pointer }: IntegerForms): Pattern[] {
  const width = size.type.bits;
  const count = (width === 32 ? count32 : count64)(z);
  const fixedCount = bitAnd(c, width - 1);
  const shifts = (op: Op, { ri, rr }: Shift): Pattern[] => [
    on(tree(op, [x, constant(c)]), emit(ri, x, fixedCount)),
    on(tree(op, [x, count]), emit(rr, x, z)),
  ];
  const leadingZeros = typed(size.type, tree(Op.ctlz, [x], 1));
  const highestBit = emit(size.highestBit, size === pointer ? x : emit(zeroExtend[32].rr, x));
  const scanOr = (scan: Form, forZero: number): Emit => emit(size.cmov, emit(scan, x), emit(move32, forZero), Cc.e);
  return [
    ...shifts(Op.shl, size.shl),
    ...shifts(Op.lshr, size.shr),
    ...shifts(Op.ashr, size.sar),
    ...shifts(Op.rotl, size.rol),
    ...shifts(Op.rotr, size.ror),
    on(tree(Op.fshl, [x, y, constant(c)]), emit(size.shld.ri, x, y, fixedCount)),
    on(tree(Op.fshl, [x, y, count]), emit(size.shld.rr, x, y, z)),
    on(tree(Op.fshr, [x, y, constant(c)]), emit(size.shrd.ri, y, x, fixedCount)),
    on(tree(Op.fshr, [x, y, count]), emit(size.shrd.rr, y, x, z)),
    on(tree(Op.bswap, [x]), emit(size.bswap, x)),
    on(tree(Op.cttz, [x], 1), emit(size.trailingZeros, x)),
    on(tree(Op.cttz, [x]), scanOr(size.bsf, width)),
    on(tree(Op.ctlz, [x], 1), emit(size.xor.ri, emit(size.bsr, x), width - 1)),
    on(tree(Op.ctlz, [x]), emit(size.xor.ri, scanOr(size.bsr, width * 2 - 1), width - 1)),
    on(xor(leadingZeros, constant(width - 1)), highestBit),
    on(sub(constant(width - 1), leadingZeros), highestBit),
    ...width === 64
      ? [xor(trunc(leadingZeros), constant(63)), sub(constant(63), trunc(leadingZeros))]
        .map((match) => pattern(match, highestBit))
      : [],
  ];
}

function singleBits({ type, bts, btr, btc }: Full, on: Sizer): Pattern[] {
  const count = (type === i32 ? count32 : count64)(z);
  const bit = shl(constant(1), count);
  // Where an immediate would need a register of its own.
  const far = (match: Tree, { ri }: BitChange, mask: Expression): Pattern =>
    on(match, emit(ri, x, log2(unsigned(mask, 64))), all(isFalse(isImmediate), isPowerOfTwo(unsigned(mask, 64))));
  return [
    on(or(x, bit), emit(bts.rr, x, z)),
    on(xor(x, bit), emit(btc.rr, x, z)),
    on(and(x, not(bit)), emit(btr.rr, x, z)),
    on(and(x, rotl(constant(-2), count)), emit(btr.rr, x, z)),
    far(or(x, constant(c)), bts, c),
    far(xor(x, constant(c)), btc, c),
    far(and(x, constant(c)), btr, bitXor(c, -1)),
  ];
}
