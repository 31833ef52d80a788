/**
 * Integer arithmetic, constants and changes of width.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import type { Form } from "../../../core/machine/form.ts";
import {
  all,
  bitAnd,
  equal,
  fits,
  isFalse,
  minus,
  oneOf,
  opOf,
  signed,
  times,
  within,
} from "../../../core/pattern/expressions.ts";
import { at, type Emit, emit, type Output, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, type Expression, type Tree, tree, typed } from "../../../core/pattern/term.ts";
import {
  add,
  and,
  anyext,
  load,
  mul,
  neg,
  not,
  sext,
  sextInReg,
  shl,
  sub,
  trunc,
  zext,
} from "../../../core/pattern/trees.ts";
import { i32, i64 } from "../../../core/value_type.ts";
import { Cc } from "../conditions.ts";
import type { Arithmetic, Full, IntegerForms, Shift } from "../instructions/integer.ts";
import { a, address, c, carry, count32, count64, f, isOffset, isScale, k, scale, x, y, z } from "./operands.ts";

/** Every pattern for these ends in an instruction that writes a 32-bit result, clearing the upper half. */
// deno-fmt-ignore
const CLEARING_OPS = [
  Op.add, Op.sub, Op.mul, Op.and, Op.or, Op.xor, Op.shl, Op.lshr, Op.ashr, Op.rotl, Op.rotr, Op.sdiv, Op.udiv, Op.srem,
  Op.urem, Op.mulhs, Op.mulhu, Op.abs, Op.bswap, Op.setcc, Op.select, Op.sextInReg, Op.load, Op.zextLoad, Op.sextLoad,
  Op.saddOverflow, Op.uaddOverflow, Op.ssubOverflow, Op.usubOverflow, Op.smulOverflow, Op.umulOverflow,
];

export const isImmediate: Expression = fits(c, 32);

/** A pattern whose root has the size's type. */
type Sizer = (match: Tree, outputs: Output | readonly Output[], when?: Expression, priority?: number) => Pattern;

export function integerPatterns(forms: IntegerForms): Pattern[] {
  const isUnsigned32 = within(c, 0, 0xffffffff);
  return [
    pattern(typed(i32, constant(c)), emit(forms.move32, c)),
    pattern(typed(i64, constant(c)), emit(forms.move32, c), { when: isUnsigned32 }),
    pattern(typed(i64, constant(c)), emit(forms.move64, c), { when: isImmediate }),
    pattern(typed(i64, constant(c)), emit(forms.moveAbsolute, c)),
    ...resizing(forms),
    pattern(typed(i64, and(x, constant(c))), emit(forms.long.and.ri, x, signed(c, 32)), { when: isUnsigned32 }),
    ...[forms.long, forms.quad].flatMap((size) => {
      const on: Sizer = (match, outputs, when, priority) =>
        pattern(typed(size.type, match), outputs, { when, priority });
      return [...sums(size, on), ...logic(size, on), ...products(size, on, forms), ...bits(size, on, forms)];
    }),
  ];
}

function resizing({ zeroExtend, signExtendTo32, signExtendTo64 }: IntegerForms): Pattern[] {
  return [
    pattern(typed(i32, trunc(x)), x),
    pattern(typed(i64, anyext(x)), x),
    pattern(typed(i64, zext(x)), x, { when: oneOf(opOf(x), ...CLEARING_OPS) }),
    pattern(typed(i64, zext(x)), emit(zeroExtend[32].rr, x)),
    pattern(typed(i64, sext(x)), emit(signExtendTo64[32].rr, x)),
    ...[i32, i64].flatMap((type) =>
      [8, 16, 32].filter((bits) => bits < type.bits).flatMap((bits) => [
        pattern(typed(type, and(x, constant(2 ** bits - 1))), emit(zeroExtend[bits].rr, x)),
        pattern(typed(type, sextInReg(bits, x)), emit((type === i32 ? signExtendTo32 : signExtendTo64)[bits].rr, x)),
      ])
    ),
    ...[8, 16].map((bits) => pattern(typed(i64, sext(sextInReg(bits, x))), emit(signExtendTo64[bits].rr, x))),
  ];
}

function sums(size: Full, on: Sizer): Pattern[] {
  const scaled = shl(y, constant(k)), offset = constant(c);
  const bit = size.type === i64 ? zext(carry(f)) : carry(f);
  const lea = (parts: Parameters<typeof at>[0]): Emit => emit(size.lea, at(parts));
  return [
    on(add(x, offset), emit(size.sumImmediate, x, c), isImmediate, 1),
    on(add(x, y), emit(size.sum, x, y)),
    on(add(x, load(address(a))), emit(size.add.rm, x, a)),
    on(add(x, scaled), lea({ base: x, index: y, scale }), isScale),
    on(add(add(x, y), offset), lea({ base: x, index: y, offset: c }), isOffset, 1),
    on(add(add(x, scaled), offset), lea({ base: x, index: y, scale, offset: c }), all(isScale, isOffset), 1),
    on(add(scaled, offset), lea({ index: y, scale, offset: c }), all(isScale, isOffset), 1),
    on(shl(x, constant(1)), emit(size.sum, x, x)),

    on(neg(x), emit(size.neg, x)),
    on(sub(x, y), emit(size.sub.rr, x, y)),
    on(sub(x, load(address(a))), emit(size.sub.rm, x, a)),
    on(tree(Op.abs, [x]), emit(size.cmov, emit(size.neg, x), x, Cc.s)),

    on(add(add(x, y), bit), [f, emit(size.adc.rr, x, y)], undefined, 1),
    on(add(add(x, bit), y), [f, emit(size.adc.rr, x, y)], isFalse(equal(opOf(y), Op.constant)), 1),
    on(add(x, bit), [f, emit(size.adc.ri, x, 0)], undefined, 1),
    on(sub(sub(x, y), bit), [f, emit(size.sbb.rr, x, y)], undefined, 1),
    on(sub(x, bit), [f, emit(size.sbb.ri, x, 0)], undefined, 1),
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

function products(size: Full, on: Sizer, { move32 }: IntegerForms): Pattern[] {
  const timesSmall = emit(size.lea, at({ base: x, index: x, scale: minus(c, 1) }));
  const divide = (op: Op, form: Form, upperHalf: Emit): Pattern => on(tree(op, [x, y]), emit(form, x, upperHalf, y));
  return [
    on(mul(x, constant(c)), timesSmall, oneOf(c, 3, 5, 9), 1),
    ...[3, 5, 9].flatMap((factor) =>
      [1, 2, 3].map((count) =>
        on(
          mul(x, constant(c)),
          emit(size.shl.ri, emit(size.lea, at({ base: x, index: x, scale: factor - 1 })), count),
          equal(c, times(factor, 1 << count)),
        )
      )
    ),
    on(mul(load(address(a)), constant(c)), emit(size.imulImmediate.rm, a, c), isImmediate),
    on(mul(x, constant(c)), emit(size.imulImmediate.rr, x, c), isImmediate),
    on(mul(x, load(address(a))), emit(size.imul.rm, x, a)),
    on(mul(x, y), emit(size.imul.rr, x, y)),
    on(tree(Op.mulhs, [x, y]), emit(size.signedHigh, x, y)),
    on(tree(Op.mulhu, [x, y]), emit(size.unsignedHigh, x, y)),
    divide(Op.sdiv, size.signedQuotient, emit(size.spreadSign, x)),
    divide(Op.srem, size.signedRemainder, emit(size.spreadSign, x)),
    divide(Op.udiv, size.unsignedQuotient, emit(move32, 0)),
    divide(Op.urem, size.unsignedRemainder, emit(move32, 0)),
  ];
}

function bits(size: Full, on: Sizer, { move32 }: IntegerForms): Pattern[] {
  const width = size.type.bits, count = (width === 32 ? count32 : count64)(z), fixedCount = bitAnd(c, width - 1);
  const shifts = (op: Op, { ri, rr }: Shift): Pattern[] => [
    on(tree(op, [x, constant(c)]), emit(ri, x, fixedCount)),
    on(tree(op, [x, count]), emit(rr, x, z)),
  ];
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
  ];
}
