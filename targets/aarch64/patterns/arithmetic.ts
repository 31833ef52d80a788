/**
 * Integer addition, multiplication and division, and moves between the two widths.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { type Form, immediate } from "../../../core/machine/form.ts";
import {
  all,
  bitAnd,
  isPowerOfTwo,
  less,
  log2,
  minus,
  oneOf,
  opOf,
  plus,
  signBits,
  within,
} from "../../../core/pattern/expressions.ts";
import { emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, type Expression, type Term, type Tree, tree, typed } from "../../../core/pattern/term.ts";
import { add, and, anyext, mul, neg, sext, sextInReg, shl, sub, trunc, zext } from "../../../core/pattern/trees.ts";
import { flaggedForms } from "../instructions.ts";
import { binary, INTEGERS, pure, READS_FLAGS, type TypedView, unary, W, X } from "../views.ts";
import {
  c,
  extensions,
  held,
  isArithmetic,
  isCount,
  isWord,
  k,
  negated,
  patchCount,
  SHIFTS,
  sized,
  w,
  x,
  y,
  z,
} from "./vocabulary.ts";

/** Up to this count a shifted operand takes no longer than a plain one, so the shift need not be shared. */
const FREE_SHIFT = 4;

function foldedOperands(r: TypedView, mnemonic: "add" | "sub", op: (left: Term, right: Term) => Tree): Pattern[] {
  const shiftedForm = (shift: string): Form =>
    pure(`${mnemonic} {0}, {1}, {2}, ${shift} #{3}`, [r.def, r.use, r.use, immediate]);
  return [
    pattern(typed(r.type, op(x, y)), emit(flaggedForms(r)[mnemonic].plain, x, y)),
    ...extensions(r).flatMap(([extension, extended]) => {
      const form = pure(`${mnemonic} {0}, {1}, {2}, ${extension} #{3}`, [r.def, r.use, W.use, immediate]);
      return [
        pattern(typed(r.type, op(x, extended)), emit(form, x, y, 0)),
        pattern(typed(r.type, op(x, shl(extended, constant(k)))), emit(form, x, y, k), { when: within(k, 0, 4) }),
      ];
    }),
    ...SHIFTS.map(([shift, shifted]) =>
      pattern(typed(r.type, op(x, shifted)), emit(shiftedForm(shift), x, y, k), { when: isCount(k, r) })
    ),
    pattern(typed(r.type, op(x, shl(y, constant(k)))), emit(shiftedForm("lsl"), x, y, k), {
      when: within(k, 0, FREE_SHIFT),
      recompute: true,
    }),
  ];
}

/** An immediate beats a folded operand, which would need the constant in a register. */
function immediateSums(r: TypedView): Pattern[] {
  const rule = sized(r);
  const sum = add(x, constant(c));
  const { addImmediate, subImmediate } = flaggedForms(r);
  return ([[addImmediate.plain, c], [subImmediate.plain, negated(c)]] as const).flatMap(([form, distance]) => [
    rule(sum, emit(form, x, distance), isArithmetic(distance), 1),
    rule(
      sum,
      emit(form, emit(form, x, bitAnd(distance, 0xfff000)), bitAnd(distance, 0xfff)),
      all(within(distance, 0x10001, 0xffffff), less(0, patchCount(c, r.bits))),
    ),
  ]);
}

/** A word of a wider sum: `x` and `y`, with what `z` and `w` carry or borrow. */
function carries(r: TypedView): Pattern[] {
  const forms = flaggedForms(r);
  const kinds = [["adc", add, Op.uaddOverflow, forms.add, forms.addImmediate], [
    "sbc",
    sub,
    Op.usubOverflow,
    forms.sub,
    forms.subImmediate,
  ]] as const;
  return kinds.flatMap(([mnemonic, op, overflow, { test }, { test: byImmediate }]) => {
    const both = emit(pure(`${mnemonic} {0}, {1}, {2}`, [r.def, r.use, r.use], READS_FLAGS), x, y);
    const alone = emit(pure(`${mnemonic} {0}, {1}, ${r.modifier}zr`, [r.def, r.use], READS_FLAGS), x);
    const lows = [[w, emit(test, z, w), undefined], [constant(c), emit(byImmediate, z, c), isArithmetic(c)]] as const;
    return lows.flatMap(([addend, low, when]) => {
      const boolean = tree(overflow, [held(r, z), addend]);
      const carry = r === W ? boolean : zext(boolean);
      return [
        pattern(typed(r.type, op(op(x, y), carry)), [low, both], { when, priority: 2 }),
        pattern(typed(r.type, op(x, carry)), [low, alone], { when, priority: 2 }),
      ];
    });
  });
}

function sums(r: TypedView): Pattern[] {
  const rule = sized(r);
  return [
    ...immediateSums(r),
    rule(neg(x), emit(unary("neg", r), x)),
    ...SHIFTS.map(([shift, shifted]) =>
      rule(neg(shifted), emit(pure(`neg {0}, {1}, ${shift} #{2}`, [r.def, r.use, immediate]), y, k), isCount(k, r))
    ),
    ...foldedOperands(r, "add", add),
    ...foldedOperands(r, "sub", sub),
    ...carries(r),
  ];
}

function products(r: TypedView, accumulates: boolean): Pattern[] {
  const accumulating = (mnemonic: string): Form => pure(`${mnemonic} {0}, {1}, {2}, {3}`, [r.def, r.use, r.use, r.use]);
  const [addShifted, subShifted] = ["add", "sub"]
    .map((mnemonic) => pure(`${mnemonic} {0}, {1}, {2}, lsl #{3}`, [r.def, r.use, r.use, immediate]));
  const shifted = emit(pure("lsl {0}, {1}, #{2}", [r.def, r.use, immediate]), x, log2(plus(c, 1)));
  const byConstant = typed(r.type, mul(x, constant(c)));
  const sums = [
    pattern(typed(r.type, add(mul(x, y), z)), emit(accumulating("madd"), x, y, z)),
    pattern(typed(r.type, sub(z, mul(x, y))), emit(accumulating("msub"), x, y, z)),
  ];
  return [
    pattern(typed(r.type, mul(x, y)), emit(binary("mul", r), x, y)),
    pattern(byConstant, emit(addShifted, x, x, log2(minus(c, 1))), { when: isPowerOfTwo(minus(c, 1)) }),
    pattern(byConstant, emit(binary("sub", r), shifted, x), { when: isPowerOfTwo(plus(c, 1)) }),
    pattern(byConstant, emit(subShifted, x, x, log2(minus(1, c))), { when: isPowerOfTwo(minus(1, c)) }),
    pattern(typed(r.type, neg(mul(x, y))), emit(binary("mneg", r), x, y)),
    ...accumulates ? sums : [],
    pattern(typed(r.type, tree(Op.sdiv, [x, y])), emit(binary("sdiv", r), x, y)),
    pattern(typed(r.type, tree(Op.udiv, [x, y])), emit(binary("udiv", r), x, y)),
  ];
}

type Extension = (value: Term) => Tree;

/** Products with twice the bits of their factors. `sign` is `s` or `u`; `isSmall` says that `y` needs no extending. */
function longProducts(
  sign: string,
  extenders: readonly Extension[],
  high: Op,
  isSmall: Expression,
  accumulates: boolean,
): Pattern[] {
  const rule = sized(X);
  const long = binary(`${sign}mull`, X, W);
  const [addLong, subLong] = ["add", "sub"].map((kind) =>
    pure(`${sign}m${kind}l {0}, {1}, {2}, {3}`, [X.def, W.use, W.use, X.use])
  );
  const usesOf = (product: Tree, when?: Expression): Pattern[] => [
    rule(product, emit(long, x, y), when),
    ...accumulates
      ? [rule(add(product, z), emit(addLong, x, y, z), when), rule(sub(z, product), emit(subLong, x, y, z), when)]
      : [],
  ];
  return [
    ...extenders.flatMap((left, i) => [
      ...extenders.slice(i).flatMap((right) => usesOf(mul(left(x), right(y)))),
      ...usesOf(mul(left(x), y), isSmall),
    ]),
    pattern(typed(X.type, tree(high, [x, y])), emit(binary(`${sign}mulh`, X), x, y)),
    pattern(typed(W.type, tree(high, [x, y])), emit(pure("lsr {0}, {1}, #32", [X.def, X.use]), emit(long, x, y))),
  ];
}

/**
 * Operations whose every 32-bit pattern ends by clearing the upper half, as writing a `w` register does.
 * A truncation, a parameter or a call's result may have anything there.
 */
// deno-fmt-ignore
export const CLEARS_UPPER_HALF: readonly Op[] = [
  Op.load, Op.zextLoad, Op.sextLoad, Op.add, Op.sub, Op.and, Op.or, Op.xor, Op.shl, Op.lshr, Op.ashr, Op.setcc,
  Op.select, Op.mul, Op.sdiv, Op.udiv, Op.rotl, Op.rotr, Op.mulhu, Op.abs, Op.ctlz, Op.cttz, Op.ctpop, Op.bswap,
  Op.sextInReg, Op.fptosi, Op.fptoui, Op.extractElement,
];

/** `accumulates` allows the instructions that add a product to a 64-bit register. */
export function arithmeticPatterns(accumulates: boolean): Pattern[] {
  return [
    ...INTEGERS.flatMap((r) => [...sums(r), ...products(r, accumulates || r === W)]),
    ...longProducts("s", [sext, (value) => sextInReg(32, value)], Op.mulhs, less(32, signBits(y)), accumulates),
    ...longProducts("u", [zext, (value) => and(value, constant(0xffffffff))], Op.mulhu, isWord(y), accumulates),
    pattern(typed(W.type, trunc(x)), x),
    pattern(typed(X.type, anyext(x)), x),
    pattern(typed(X.type, zext(x)), x, { when: oneOf(opOf(x), ...CLEARS_UPPER_HALF) }),
    pattern(typed(X.type, zext(x)), emit(unary("mov", W), x)),
    pattern(typed(X.type, sext(x)), emit(unary("sxtw", X, W), x)),
  ];
}
