/**
 * Integer addition, multiplication and division, and moves between the two widths.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { type Form, immediate } from "../../../core/machine/form.ts";
import { fits, isPowerOfTwo, log2, minus, oneOf, opOf, plus, within } from "../../../core/pattern/expressions.ts";
import { emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, type Expression, type Term, type Tree, tree, typed } from "../../../core/pattern/term.ts";
import { add, and, anyext, mul, neg, sext, shl, sub, trunc, zext } from "../../../core/pattern/trees.ts";
import { ADD_IMMEDIATE, SUB_IMMEDIATE } from "../instructions.ts";
import { binary, instruction, INTEGERS, type TypedView, unary, W, X } from "../views.ts";
import { c, extensions, isArithmetic, isCount, isWord, k, negated, SHIFTS, x, y, z } from "./vocabulary.ts";

function sums(r: TypedView): Pattern[] {
  const withImmediate = (mnemonic: string): Form => instruction(mnemonic, [r.def, r, immediate]);
  const [addImmediate, subImmediate] = r === X ? [ADD_IMMEDIATE, SUB_IMMEDIATE] : ["add", "sub"].map(withImmediate);
  const folded = (mnemonic: string, op: (left: Term, right: Term) => Tree): Pattern[] => [
    pattern(typed(r.type, op(x, y)), emit(binary(mnemonic, r), x, y)),
    ...extensions(r).flatMap(([extension, extended]) => {
      const form = instruction(`${mnemonic} {0}, {1}, {2}, ${extension} #{3}`, [r.def, r, W, immediate]);
      return [
        pattern(typed(r.type, op(x, extended)), emit(form, x, y, 0)),
        pattern(typed(r.type, op(x, shl(extended, constant(k)))), emit(form, x, y, k), { when: within(k, 0, 4) }),
      ];
    }),
    ...SHIFTS.map(([shift, shifted]) => {
      const form = instruction(`${mnemonic} {0}, {1}, {2}, ${shift} #{3}`, [r.def, r, r, immediate]);
      return pattern(typed(r.type, op(x, shifted)), emit(form, x, y, k), { when: isCount(k, r) });
    }),
  ];
  return [
    pattern(typed(r.type, add(x, constant(c))), emit(addImmediate, x, c), { when: isArithmetic(c) }),
    pattern(typed(r.type, add(x, constant(c))), emit(subImmediate, x, negated(c)), { when: isArithmetic(negated(c)) }),
    pattern(typed(r.type, neg(x)), emit(unary("neg", r), x)),
    ...folded("add", add),
    ...folded("sub", sub),
  ];
}

function products(r: TypedView): Pattern[] {
  const accumulating = (mnemonic: string): Form => instruction(mnemonic, [r.def, r, r, r]);
  const addShifted = instruction("add {0}, {1}, {2}, lsl #{3}", [r.def, r, r, immediate]);
  const shifted = emit(instruction("lsl", [r.def, r, immediate]), x, log2(plus(c, 1)));
  const byConstant = typed(r.type, mul(x, constant(c)));
  return [
    pattern(typed(r.type, mul(x, y)), emit(binary("mul", r), x, y)),
    pattern(byConstant, emit(addShifted, x, x, log2(minus(c, 1))), { when: isPowerOfTwo(minus(c, 1)) }),
    pattern(byConstant, emit(binary("sub", r), shifted, x), { when: isPowerOfTwo(plus(c, 1)) }),
    pattern(typed(r.type, add(mul(x, y), z)), emit(accumulating("madd"), x, y, z)),
    pattern(typed(r.type, sub(z, mul(x, y))), emit(accumulating("msub"), x, y, z)),
    pattern(typed(r.type, tree(Op.sdiv, [x, y])), emit(binary("sdiv", r), x, y)),
    pattern(typed(r.type, tree(Op.udiv, [x, y])), emit(binary("udiv", r), x, y)),
  ];
}

/** Products with twice the bits of their factors. `sign` is `s` or `u`. */
function longProducts(sign: string, extend: (value: Term) => Tree, high: Op, isSmall: Expression): Pattern[] {
  const long = binary(`${sign}mull`, X, W), addLong = instruction(`${sign}maddl`, [X.def, W, W, X]);
  return [
    pattern(typed(X.type, mul(extend(x), extend(y))), emit(long, x, y)),
    pattern(typed(X.type, add(mul(extend(x), extend(y)), z)), emit(addLong, x, y, z)),
    pattern(typed(X.type, mul(extend(x), constant(c))), emit(long, x, c), { when: isSmall }),
    pattern(typed(X.type, add(mul(extend(x), constant(c)), z)), emit(addLong, x, c, z), { when: isSmall }),
    pattern(typed(X.type, tree(high, [x, y])), emit(binary(`${sign}mulh`, X), x, y)),
    pattern(typed(W.type, tree(high, [x, y])), emit(instruction("lsr {0}, {1}, #32", [X.def, X]), emit(long, x, y))),
  ];
}

/**
 * Operations whose every 32-bit pattern ends by clearing the upper half, as writing a `w` register does.
 * A truncation, a parameter or a call's result may have anything there.
 */
// deno-fmt-ignore
const CLEARS_UPPER_HALF: readonly Op[] = [
  Op.load, Op.zextLoad, Op.sextLoad, Op.add, Op.sub, Op.and, Op.or, Op.xor, Op.shl, Op.lshr, Op.ashr, Op.setcc,
  Op.select, Op.mul, Op.sdiv, Op.udiv, Op.rotl, Op.rotr, Op.mulhu, Op.abs, Op.ctlz, Op.cttz, Op.ctpop, Op.bswap,
  Op.sextInReg, Op.fptosi, Op.fptoui, Op.extractElement,
];

export function arithmeticPatterns(): Pattern[] {
  const ofLowHalf = typed(X.type, mul(and(x, constant(0xffffffff)), y));
  return [
    ...INTEGERS.flatMap((r) => [...sums(r), ...products(r)]),
    ...longProducts("s", sext, Op.mulhs, fits(c, 32)),
    ...longProducts("u", zext, Op.mulhu, within(c, 0, 0xffffffff)),
    pattern(ofLowHalf, emit(binary("umull", X, W), x, y), { when: isWord(y) }),
    pattern(add(ofLowHalf, z), emit(instruction("umaddl", [X.def, W, W, X]), x, y, z), { when: isWord(y) }),
    pattern(typed(W.type, trunc(x)), x),
    pattern(typed(X.type, anyext(x)), x),
    pattern(typed(X.type, zext(x)), x, { when: oneOf(opOf(x), ...CLEARS_UPPER_HALF) }),
    pattern(typed(X.type, zext(x)), emit(unary("mov", W), x)),
    pattern(typed(X.type, sext(x)), emit(unary("sxtw", X, W), x)),
  ];
}
