/**
 * The variables, guards and operand shapes that AArch64's patterns share.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { bitAnd, equal, isPlain, knownZeros, minus, shiftRight, within } from "../../../core/pattern/expressions.ts";
import { type Output, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import {
  constant,
  type Expression,
  fragment,
  named,
  ofType,
  primitive,
  type Term,
  type Tree,
  tree,
  typed,
  type Variable,
} from "../../../core/pattern/term.ts";
import { and, sext, sextInReg, zext } from "../../../core/pattern/trees.ts";
import { k, p, s, self, y } from "../../kit/vocabulary.ts";
import { isArithmeticImmediate, isLogicalImmediate, planMove } from "../immediates.ts";
import { type TypedView, W, X } from "../views.ts";

export { c, cc, k, n, p, s, self, w, x, y, z } from "../../kit/vocabulary.ts";

/** One comparison, as flags and a condition code. */
export const compare = fragment("compare");
/** That, or a few joined by `and` or `or`. */
export const test = fragment("test");
/** Any boolean at all. */
export const flags = fragment("flags");
/** The address, `p`, of an access of so many bytes. */
export const addressFor = (bytes: number): Term => fragment(`address${bytes}`)(p);

export const isArithmetic = primitive("isArithmeticImmediate", isArithmeticImmediate);
export const isLogical = primitive("isLogicalImmediate", (value, bits) => isLogicalImmediate(value, Number(bits)));

export const patchCount = primitive(
  "patchCount",
  (value, bits) => BigInt(planMove(value, Number(bits)).patches.length),
);

export const negated = (value: Expression): Expression => minus(0, value);
export const isCount = (count: Expression, r: TypedView): Expression => within(count, 0, r.bits - 1);
export const isLane = (index: Expression, r: TypedView): Expression => within(index, 0, r.type.lanes - 1);
export const wrapped = (count: Expression, r: TypedView): Expression => bitAnd(count, r.bits - 1);

/** A 64-bit value, or each such lane, whose upper half is surely zero. */
export const isWord = (value: Variable): Expression => equal(shiftRight(knownZeros(value), 32), 0xffffffff);

/** Makes patterns for operations of the view's type. */
export const sized = (r: TypedView) => (match: Tree, output: Output, when?: Expression, priority?: number): Pattern =>
  pattern(typed(r.type, match), output, { when, priority });

/** A pattern for an access that is neither volatile nor atomic. */
export const plain = (match: Tree, output: Output): Pattern =>
  pattern(named(self, match), output, { when: isPlain(self) });

/** A variable whose value has the view's type. */
export const held = (r: TypedView, name: Variable): Tree => ofType(r.type, name);
export const symbolLeaf: Tree = named(s, tree(Op.symbol, []));

/** The ways in which a second operand can be `y` shifted by the constant `k`. */
export const SHIFTS: readonly (readonly [string, Term])[] = [
  ["lsl", tree(Op.shl, [y, constant(k)])],
  ["lsr", tree(Op.lshr, [y, constant(k)])],
  ["asr", tree(Op.ashr, [y, constant(k)])],
];

/** The ways in which a 64-bit operand can be the low half of `y`, extended. */
export const WORD_EXTENSIONS: readonly (readonly [string, Term])[] = [
  ["sxtw", sext(held(W, y))],
  ["uxtw", zext(held(W, y))],
  ["sxtw", sextInReg(32, y)],
  ["uxtw", and(y, constant(0xffffffff))],
];

/** The ways in which a second operand can be the low part of `y`, extended. */
export function extensions(r: TypedView): readonly (readonly [string, Term])[] {
  return [
    ["uxtb", and(y, constant(0xff))],
    ["uxth", and(y, constant(0xffff))],
    ["sxtb", sextInReg(8, y)],
    ["sxth", sextInReg(16, y)],
    ...(r === X ? WORD_EXTENSIONS : []),
  ];
}
