/**
 * Bit fields: taking one out, and putting one in.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { type Form, immediate } from "../../../core/machine/form.ts";
import {
  all,
  bitAnd,
  bitOr,
  bitXor,
  equal,
  isFalse,
  isPowerOfTwo,
  knownZeros,
  log2,
  minus,
  opOf,
  plus,
  shiftLeft,
  shiftRight,
  unsigned,
  uses,
  within,
} from "../../../core/pattern/expressions.ts";
import { emit, type Pattern } from "../../../core/pattern/pattern.ts";
import { constant, type Expression, type Term } from "../../../core/pattern/term.ts";
import { and, ashr, lshr, or, sext, sextInReg, shl, zext } from "../../../core/pattern/trees.ts";
import { lowMask } from "../../../core/support/bits.ts";
import { INTEGERS, pure, type TypedView, X } from "../views.ts";
import { c, isCount, isLogical, k, n, sized, wrapped, x, y } from "./vocabulary.ts";

/** A field beats an immediate or a shifted operand, which covers less. */
const FIELD = 2;

const maskLength = (mask: Expression): Expression => log2(plus(mask, 1));

function extractions(r: TypedView): Pattern[] {
  const rule = sized(r);
  const [ubfx, sbfx, ubfiz, sbfiz, ubfm, sbfm] = ["ubfx", "sbfx", "ubfiz", "sbfiz", "ubfm", "sbfm"]
    .map((mnemonic) => pure(`${mnemonic} {0}, {1}, #{2}, #{3}`, [r.def, r.use, immediate, immediate]));
  const liesWithin = (length: Expression): Expression => all(isCount(k, r), within(length, 1, minus(r.bits, k)));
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
    ...[zext, sext].map((extend) =>
      rule(
        shl(extend(x), constant(k)),
        emit(pure("lsl {0}, {1}, #{2}", [r.def, r.use, immediate]), x, k),
        within(k, 32, 63),
      )
    ),
    rule(sext(sextInReg(n, x)), emit(sbfx, x, 0, n)),
    rule(sext(ashr(x, constant(k))), emit(sbfx, x, k, minus(32, k)), within(k, 0, 31)),
    rule(ashr(sext(x), constant(k)), emit(sbfx, x, k, minus(32, k)), within(k, 0, 31)),
    rule(shl(zext(and(x, constant(c))), constant(k)), emit(ubfiz, x, k, maskLength(c)), isField(c)),
    rule(
      and(zext(x), constant(c)),
      emit(ubfx, x, 0, maskLength(c)),
      all(within(c, 1, 0xffffffff), isPowerOfTwo(plus(c, 1))),
    ),
  ];
  return [
    rule(and(lshr(x, constant(k)), constant(c)), emit(ubfx, x, k, maskLength(c)), isField(c)),
    rule(and(ashr(x, constant(k)), constant(c)), emit(ubfx, x, k, maskLength(c)), isField(c)),
    rule(
      lshr(and(x, constant(c)), constant(k)),
      emit(ubfx, x, k, maskLength(lowered)),
      all(isCount(k, r), isField(lowered)),
    ),
    rule(shl(and(x, constant(c)), constant(k)), emit(ubfiz, x, k, maskLength(c)), isField(c)),
    rule(
      and(shl(x, constant(k)), constant(c)),
      emit(ubfiz, x, k, maskLength(lowered)),
      all(isCount(k, r), equal(shiftLeft(lowered, k), c), isField(lowered)),
    ),
    rule(sextInReg(n, x), emit(sbfx, x, 0, n)),
    rule(sextInReg(n, lshr(x, constant(k))), emit(sbfx, x, k, n), liesWithin(n)),
    rule(sextInReg(n, ashr(x, constant(k))), emit(sbfx, x, k, n), liesWithin(n)),
    rule(ashr(sextInReg(n, x), constant(k)), emit(sbfx, x, k, minus(n, k)), within(k, 0, minus(n, 1))),
    rule(shl(sextInReg(n, x), constant(k)), emit(sbfiz, x, k, n), liesWithin(n)),
    twoShifts(ubfm, lshr),
    twoShifts(sbfm, ashr),
    ...(r === X ? ofWords() : []),
  ];
}

/** `y`'s bits from `from` on land at `to`, as many as `mask` has, and the rest of `match` is zero. */
interface Source {
  readonly match: Term;
  readonly mask: Expression;
  readonly from?: Expression;
  readonly to?: Expression;
  readonly when?: Expression;
}

function insertions(r: TypedView): Pattern[] {
  const rule = sized(r);
  const ones = lowMask(r.bits);
  const hole = unsigned(bitXor(c, -1), r.bits);
  const [bfi, bfxil] = ["bfi", "bfxil"]
    .map((mnemonic) => pure(`${mnemonic} {0}, {2}, #{3}, #{4}`, [r.def, r.tied, r.use, immediate, immediate]));
  const isWithin = (mask: Expression): Expression => equal(bitOr(knownZeros(y), mask), ones);
  const masked: Source[] = [
    { match: and(y, constant(n)), mask: n },
    { match: and(lshr(y, constant(k)), constant(n)), mask: n, from: k },
    { match: shl(and(y, constant(n)), constant(k)), mask: n, to: k },
    { match: and(shl(y, constant(k)), constant(n)), mask: shiftRight(unsigned(n, r.bits), k), to: k },
  ];
  const unmasked: Source[] = [
    { match: lshr(y, constant(k)), mask: shiftRight(ones, k), from: k },
    { match: shl(y, constant(k)), mask: shiftRight(ones, k), to: k },
    { match: shl(y, constant(k)), mask: shiftRight(hole, k), to: k, when: isWithin(shiftRight(hole, k)) },
    {
      match: y,
      mask: hole,
      when: all(isFalse(all(equal(opOf(y), Op.constant), isLogical(y, r.bits))), isWithin(hole)),
    },
  ];
  const into = (base: Term, isEmpty: (field: Expression) => Expression) => (source: Source): Pattern => {
    const { match, mask, from, to, when = 1 } = source;
    const start = from ?? to ?? 0;
    const length = maskLength(mask);
    const isField = all(isCount(start, r), isPowerOfTwo(plus(mask, 1)), within(length, 1, minus(r.bits, start)));
    const guard = all(isField, isEmpty(shiftLeft(mask, to ?? 0)), when);
    return rule(or(base, match), emit(from ? bfxil : bfi, x, y, start, length), guard);
  };
  // The instruction overwrites `x`, so with no mask to save it pays only if nothing else needs `x`.
  const isFree = (field: Expression): Expression =>
    all(equal(uses(x), 1), isFalse(equal(opOf(x), Op.constant)), equal(bitAnd(knownZeros(x), field), field));
  return [
    ...[...masked, ...unmasked].map(into(and(x, constant(c)), (field) => equal(field, hole))),
    ...masked.map(into(x, isFree)),
  ];
}

export function fieldPatterns(): Pattern[] {
  return INTEGERS.flatMap((r) => [...extractions(r), ...insertions(r)]).map((each) => ({ ...each, priority: FIELD }));
}
