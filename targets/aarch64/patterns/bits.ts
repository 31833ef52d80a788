/**
 * Logic, shifts and bit counts.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { type Form, immediate } from "../../../core/machine/form.ts";
import { all, equal, minus, plus, unsigned, within } from "../../../core/pattern/expressions.ts";
import { emit, type Pattern } from "../../../core/pattern/pattern.ts";
import { constant, tree } from "../../../core/pattern/term.ts";
import { and, ashr, lshr, not, or, rotl, shl, sub, xor, zext } from "../../../core/pattern/trees.ts";
import { flaggedForms } from "../instructions.ts";
import { FLOAT } from "../registers.ts";
import { binary, D, INTEGERS, pure, S, type TypedView, unary, view, W, X } from "../views.ts";
import { c, isCount, isLogical, k, n, negated, SHIFTS, sized, wrapped, x, y } from "./vocabulary.ts";

const LOGIC = [[Op.and, "and", "bic"], [Op.or, "orr", "orn"], [Op.xor, "eor", "eon"]] as const;
const SHIFTERS = [[Op.shl, "lsl"], [Op.lshr, "lsr"], [Op.ashr, "asr"], [Op.rotr, "ror"]] as const;

/** An immediate beats a shifted operand, which would need the constant in a register. */
const IMMEDIATE = 1;

function logic(r: TypedView): Pattern[] {
  const rule = sized(r);
  const shiftedForm = (mnemonic: string, shift: string): Form =>
    pure(`${mnemonic} {0}, {1}, {2}, ${shift} #{3}`, [r.def, r.use, r.use, immediate]);
  const { and: ands, andImmediate } = flaggedForms(r);
  const withImmediate = (mnemonic: string): Form =>
    mnemonic === "and" ? andImmediate.plain : pure(`${mnemonic} {0}, {1}, #{2:hex}`, [r.def, r.use, immediate]);
  return [
    rule(not(x), emit(unary("mvn", r), x)),
    rule(sub(x, and(x, y)), emit(binary("bic", r), x, y)),
    rule(not(xor(x, y)), emit(binary("eon", r), x, y)),
    ...SHIFTS.map(([shift, shifted]) =>
      rule(not(shifted), emit(pure(`mvn {0}, {1}, ${shift} #{2}`, [r.def, r.use, immediate]), y, k), isCount(k, r))
    ),
    ...LOGIC.flatMap(([op, plain, inverting]) => [
      rule(tree(op, [x, y]), emit(op === Op.and ? ands.plain : binary(plain, r), x, y)),
      rule(
        tree(op, [x, constant(c)]),
        emit(withImmediate(plain), x, unsigned(c, r.bits)),
        isLogical(c, r.bits),
        IMMEDIATE,
      ),
      rule(tree(op, [x, not(y)]), emit(binary(inverting, r), x, y)),
      ...SHIFTS.flatMap(([shift, shifted]) => [
        rule(tree(op, [x, shifted]), emit(shiftedForm(plain, shift), x, y, k), isCount(k, r)),
        rule(tree(op, [x, not(shifted)]), emit(shiftedForm(inverting, shift), x, y, k), isCount(k, r)),
      ]),
      rule(tree(op, [x, rotl(y, constant(k))]), emit(shiftedForm(plain, "ror"), x, y, wrapped(negated(k), r))),
    ]),
  ];
}

/** A count in a register is taken modulo the width, so masking or extending it is needless. */
function shifts(r: TypedView): Pattern[] {
  const rule = sized(r);
  const extract = pure("extr {0}, {1}, {2}, #{3}", [r.def, r.use, r.use, immediate]);
  return [
    ...SHIFTERS.flatMap(([op, mnemonic]) => {
      const byRegister = emit(binary(mnemonic, r), x, y);
      return [
        rule(tree(op, [x, y]), byRegister),
        ...r === X ? [rule(tree(op, [x, zext(y)]), byRegister)] : [],
        rule(tree(op, [x, and(y, constant(c))]), byRegister, equal(wrapped(c, r), r.bits - 1)),
        ...([["neg", 0], ["mvn", r.bits - 1]] as const).map(([complement, rest]) =>
          rule(
            tree(op, [x, sub(constant(c), y)]),
            emit(binary(mnemonic, r), x, emit(unary(complement, r), y)),
            equal(wrapped(c, r), rest),
          )
        ),
        rule(
          tree(op, [x, constant(k)]),
          emit(pure(`${mnemonic} {0}, {1}, #{2}`, [r.def, r.use, immediate]), x, wrapped(k, r)),
        ),
      ];
    }),
    rule(rotl(x, y), emit(binary("ror", r), x, emit(unary("neg", r), y))),
    rule(rotl(x, constant(k)), emit(pure("ror {0}, {1}, #{2}", [r.def, r.use, immediate]), x, wrapped(negated(k), r))),
    rule(tree(Op.fshr, [x, y, constant(k)]), emit(extract, x, y, k), isCount(k, r)),
    rule(tree(Op.fshl, [x, y, constant(0)]), x),
    rule(tree(Op.fshl, [x, y, constant(k)]), emit(extract, x, y, minus(r.bits, k)), within(k, 1, r.bits - 1)),
    rule(
      or(shl(x, constant(n)), lshr(y, constant(k))),
      emit(extract, x, y, k),
      all(within(k, 1, r.bits - 1), equal(plus(n, k), r.bits)),
    ),
  ];
}

function counts(r: TypedView): Pattern[] {
  const rule = sized(r);
  const clz = unary("clz", r);
  const reversed = emit(unary("rbit", r), x);
  // Only the vector unit counts ones, a byte at a time.
  const eightBytes = view(FLOAT, "8b");
  const moved = emit(unary("fmov", r === X ? D : S, r), x);
  const total = emit(unary("addv", view(FLOAT, "b"), eightBytes), emit(unary("cnt", eightBytes), moved));
  return [
    rule(tree(Op.ctlz, [x]), emit(clz, x)),
    rule(
      tree(Op.ctlz, [or(shl(xor(x, ashr(x, constant(r.bits - 1))), constant(1)), constant(1))]),
      emit(unary("cls", r), x),
    ),
    rule(tree(Op.cttz, [x]), emit(clz, reversed)),
    rule(tree(Op.bitreverse, [x]), reversed),
    rule(tree(Op.bswap, [x]), emit(unary("rev", r), x)),
    rule(tree(Op.ctpop, [x]), emit(unary("fmov", r, r === X ? D : S), total)),
  ];
}

export function bitPatterns(): Pattern[] {
  const isWordMask = all(within(c, 0, 0xffffffff), isLogical(c, 32));
  return [
    ...INTEGERS.flatMap((r) => [...shifts(r), ...logic(r), ...counts(r)]),
    sized(X)(and(x, constant(c)), emit(flaggedForms(W).andImmediate.plain, x, c), isWordMask, IMMEDIATE),
  ];
}
