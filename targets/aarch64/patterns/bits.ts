/**
 * Logic, shifts, bit fields and bit counts.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { type Form, immediate } from "../../../core/machine/form.ts";
import {
  all,
  bitAnd,
  bitXor,
  equal,
  isPowerOfTwo,
  less,
  log2,
  minus,
  plus,
  shiftLeft,
  shiftRight,
  unsigned,
  within,
} from "../../../core/pattern/expressions.ts";
import { emit, type Pattern } from "../../../core/pattern/pattern.ts";
import { constant, type Expression, type Term, tree } from "../../../core/pattern/term.ts";
import { and, ashr, lshr, not, or, rotl, sext, sextInReg, shl, zext } from "../../../core/pattern/trees.ts";
import { FLOAT } from "../registers.ts";
import { binary, D, instruction, INTEGERS, S, type TypedView, unary, view, X } from "../views.ts";
import { c, isCount, isLogical, k, n, negated, SHIFTS, sized, x, y } from "./vocabulary.ts";

const LOGIC = [[Op.and, "and", "bic"], [Op.or, "orr", "orn"], [Op.xor, "eor", "eon"]] as const;
const SHIFTERS = [[Op.shl, "lsl"], [Op.lshr, "lsr"], [Op.ashr, "asr"], [Op.rotr, "ror"]] as const;

/** An immediate beats a shifted operand, which would need the constant in a register, and a field beats both. */
const IMMEDIATE = 1, FIELD = 2;

function logic(r: TypedView): Pattern[] {
  const rule = sized(r);
  const shiftedForm = (mnemonic: string, shift: string): Form =>
    instruction(`${mnemonic} {0}, {1}, {2}, ${shift} #{3}`, [r.def, r, r, immediate]);
  return [
    rule(not(x), emit(unary("mvn", r), x)),
    ...LOGIC.flatMap(([op, plain, inverting]) => [
      rule(tree(op, [x, y]), emit(binary(plain, r), x, y)),
      rule(
        tree(op, [x, constant(c)]),
        emit(instruction(`${plain} {0}, {1}, #{2:hex}`, [r.def, r, immediate]), x, unsigned(c, r.bits)),
        isLogical(c, r.bits),
        IMMEDIATE,
      ),
      rule(tree(op, [x, not(y)]), emit(binary(inverting, r), x, y)),
      ...SHIFTS.map(([shift, shifted]) =>
        rule(tree(op, [x, shifted]), emit(shiftedForm(plain, shift), x, y, k), isCount(k, r))
      ),
      rule(tree(op, [x, rotl(y, constant(k))]), emit(shiftedForm(plain, "ror"), x, y, wrapped(negated(k), r))),
    ]),
  ];
}

function wrapped(count: Expression, r: TypedView): Expression {
  return bitAnd(count, r.bits - 1);
}

/** A count in a register is taken modulo the width, so masking or extending it is needless. */
function shifts(r: TypedView): Pattern[] {
  const rule = sized(r), extract = instruction("extr", [r.def, r, r, immediate]);
  return [
    ...SHIFTERS.flatMap(([op, mnemonic]) => {
      const byRegister = emit(binary(mnemonic, r), x, y);
      return [
        rule(tree(op, [x, y]), byRegister),
        rule(tree(op, [x, zext(y)]), byRegister),
        rule(tree(op, [x, and(y, constant(c))]), byRegister, equal(wrapped(c, r), r.bits - 1)),
        rule(tree(op, [x, constant(k)]), emit(instruction(mnemonic, [r.def, r, immediate]), x, wrapped(k, r))),
      ];
    }),
    rule(rotl(x, y), emit(binary("ror", r), x, emit(unary("neg", r), y))),
    rule(rotl(x, constant(k)), emit(instruction("ror", [r.def, r, immediate]), x, wrapped(negated(k), r))),
    rule(tree(Op.fshr, [x, y, constant(k)]), emit(extract, x, y, k)),
    rule(tree(Op.fshl, [x, y, constant(0)]), x),
    rule(tree(Op.fshl, [x, y, constant(k)]), emit(extract, x, y, minus(r.bits, k))),
    rule(
      or(shl(x, constant(n)), lshr(y, constant(k))),
      emit(extract, x, y, k),
      all(within(k, 1, r.bits - 1), equal(plus(n, k), r.bits)),
    ),
  ];
}

function fields(r: TypedView): Pattern[] {
  const rule = sized(r);
  const [ubfx, sbfx, ubfiz, sbfiz, ubfm, sbfm] = ["ubfx", "sbfx", "ubfiz", "sbfiz", "ubfm", "sbfm"]
    .map((mnemonic) => instruction(mnemonic, [r.def, r, immediate, immediate]));
  const liesWithin = (length: Expression): Expression => all(isCount(k, r), within(length, 1, minus(r.bits, k)));
  const maskLength = (mask: Expression): Expression => log2(plus(mask, 1));
  const isField = (mask: Expression): Expression => all(isPowerOfTwo(plus(mask, 1)), liesWithin(maskLength(mask)));
  const lowered = shiftRight(c, k);
  const twoShifts = (form: Form, outer: typeof lshr): Pattern =>
    rule(
      outer(shl(x, constant(n)), constant(k)),
      emit(form, x, wrapped(minus(k, n), r), minus(r.bits - 1, n)),
      all(isCount(n, r), isCount(k, r)),
    );
  const ofWords = (): Pattern[] => [
    rule(shl(zext(x), constant(k)), emit(ubfiz, x, k, 32), within(k, 1, 31)),
    rule(shl(sext(x), constant(k)), emit(sbfiz, x, k, 32), within(k, 1, 31)),
    rule(shl(zext(x), constant(k)), emit(instruction("lsl", [r.def, r, immediate]), x, k), within(k, 32, 63)),
    rule(
      and(zext(x), constant(c)),
      emit(ubfx, x, 0, maskLength(c)),
      all(within(c, 1, 0xffffffff), isPowerOfTwo(plus(c, 1))),
    ),
  ];
  return [
    rule(and(lshr(x, constant(k)), constant(c)), emit(ubfx, x, k, maskLength(c)), isField(c)),
    rule(shl(and(x, constant(c)), constant(k)), emit(ubfiz, x, k, maskLength(c)), isField(c)),
    rule(
      and(shl(x, constant(k)), constant(c)),
      emit(ubfiz, x, k, maskLength(lowered)),
      all(isCount(k, r), equal(shiftLeft(lowered, k), c), isField(lowered)),
    ),
    rule(sextInReg(n, x), emit(sbfx, x, 0, n)),
    rule(sextInReg(n, lshr(x, constant(k))), emit(sbfx, x, k, n), liesWithin(n)),
    rule(shl(sextInReg(n, x), constant(k)), emit(sbfiz, x, k, n), liesWithin(n)),
    twoShifts(ubfm, lshr),
    twoShifts(sbfm, ashr),
    ...(r === X ? ofWords() : []),
  ];
}

/** `x` with one field cleared, and the low bits of `y` put there. */
function insertions(r: TypedView): Pattern[] {
  const rule = sized(r), insert = instruction("bfi {0}, {2}, #{3}, #{4}", [r.def, r.tied, r, immediate, immediate]);
  const cleared = and(x, constant(c)), field = unsigned(bitXor(c, -1), r.bits);
  const placed = (start: Expression, mask: Expression, source: Term): Pattern =>
    rule(
      or(cleared, source),
      emit(insert, x, y, start, log2(plus(mask, 1))),
      all(isCount(start, r), less(0, mask), isPowerOfTwo(plus(mask, 1)), equal(shiftLeft(mask, start), field)),
    );
  return [
    placed(0, n, and(y, constant(n))),
    placed(k, n, shl(and(y, constant(n)), constant(k))),
  ];
}

function counts(r: TypedView): Pattern[] {
  const rule = sized(r), clz = unary("clz", r), reversed = emit(unary("rbit", r), x);
  // Only the vector unit counts ones, a byte at a time.
  const eightBytes = view(FLOAT, "8b"), moved = emit(unary("fmov", r === X ? D : S, r), x);
  const total = emit(unary("addv", view(FLOAT, "b"), eightBytes), emit(unary("cnt", eightBytes), moved));
  return [
    rule(tree(Op.ctlz, [x]), emit(clz, x)),
    rule(tree(Op.cttz, [x]), emit(clz, reversed)),
    rule(tree(Op.bitreverse, [x]), reversed),
    rule(tree(Op.bswap, [x]), emit(unary("rev", r), x)),
    rule(tree(Op.ctpop, [x]), emit(unary("fmov", r, r === X ? D : S), total)),
  ];
}

export function bitPatterns(): Pattern[] {
  return INTEGERS.flatMap((
    r,
  ) => [
    ...[...fields(r), ...insertions(r)].map((each) => ({ ...each, priority: FIELD })),
    ...shifts(r),
    ...logic(r),
    ...counts(r),
  ]);
}
