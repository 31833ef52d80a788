/**
 * NEON's widening and narrowing arithmetic. Each instruction works on a lower half, and its twin, whose
 * mnemonic ends in 2, on an upper.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { immediate } from "../../../core/machine/form.ts";
import { all, equal, minus, shiftLeft, uses, within } from "../../../core/pattern/expressions.ts";
import { type Emit, emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import {
  constant,
  type Expression,
  named,
  type Term,
  type Tree,
  tree,
  typed,
  type Variable,
} from "../../../core/pattern/term.ts";
import { add, ashr, lshr, mul, shl, sub } from "../../../core/pattern/trees.ts";
import { FLOAT } from "../registers.ts";
import {
  FLOAT_EXTEND,
  FLOAT_NARROW,
  FLOAT_NARROW_HIGH,
  NARROW,
  NARROW_HIGH,
  SIGN_EXTEND,
  ZERO_EXTEND,
} from "../resize.ts";
import {
  binary,
  FLOAT_VECTORS,
  INTEGER_VECTORS,
  laneLetter,
  lowHalf,
  pure,
  type TypedView,
  unary,
  view,
} from "../views.ts";
import { toGeneral } from "./lanes.ts";
import { c, isCount, k, self, sized, x, y, z } from "./vocabulary.ts";

const EXTENSIONS = [["u", ZERO_EXTEND], ["s", SIGN_EXTEND]] as const;

/** An extension costs its users nothing, so they all may cover it. */
function widenings(narrow: TypedView, wide: TypedView, sign: string, op: Op, half: number): Pattern[] {
  const source = half ? narrow : lowHalf(narrow);
  const name = (stem: string): string => `${sign}${stem}${half ? 2 : ""}`;
  const longX = tree(op, [x], half);
  const longY = tree(op, [y], half);
  const isSole = equal(uses(self), 1);
  const rule = (match: Tree, output: Emit, when?: Expression): Pattern =>
    pattern(typed(wide.type, match), output, { when, recompute: true });
  const long = (stem: string): Emit => emit(binary(name(stem), wide, source), x, y);
  const mixed = (stem: string): Emit =>
    emit(pure(`${name(stem)} {0}, {1}, {2}`, [wide.def, wide.use, source.use]), x, y);
  const accumulating = (stem: string): Emit =>
    emit(pure(`${name(stem)} {0}, {2}, {3}`, [wide.def, wide.tied, source.use, source.use]), z, x, y);
  const shifted = emit(pure(`${name("shll")} {0}, {1}, #{2}`, [wide.def, source.use, immediate]), x, k);
  const product = named(self, mul(longX, longY));
  return [
    rule(longX, emit(unary(name("xtl"), wide, source), x)),
    rule(shl(longX, constant(k)), shifted, isCount(k, narrow)),
    rule(add(longX, longY), long("addl")),
    rule(sub(longX, longY), long("subl")),
    rule(mul(longX, longY), long("mull")),
    rule(add(x, longY), mixed("addw")),
    rule(sub(x, longY), mixed("subw")),
    rule(add(product, z), accumulating("mlal"), isSole),
    rule(sub(z, product), accumulating("mlsl"), isSole),
    rule(tree(Op.abs, [named(self, sub(longX, longY))]), long("abdl"), isSole),
  ];
}

function longSum(narrow: TypedView, wide: TypedView, sign: string, op: Op): Pattern {
  const total = emit(unary(`${sign}addlv`, view(FLOAT, laneLetter(wide)), narrow), x);
  const halves = typed(wide.type, add(tree(op, [x], 0), tree(op, [x], 1)));
  return pattern(tree(Op.reduce, [halves], Op.add), toGeneral(wide, total));
}

/** A mnemonic, what it narrows, and its input after `x`, if any. */
type Narrowing = readonly [mnemonic: string, source: Term, extra?: Variable, when?: Expression];

function narrowingsTo({ bits }: TypedView): Narrowing[] {
  const top = 2 ** (bits - 1);
  const isShift = within(k, 1, bits);
  const bounded = (op: Op, value: Term, bound: number): Tree => tree(op, [value, constant(bound)]);
  const clamps = (mnemonic: string, least: number, most: number): Narrowing[] => [
    [mnemonic, bounded(Op.smin, bounded(Op.smax, x, least), most)],
    [mnemonic, bounded(Op.smax, bounded(Op.smin, x, most), least)],
  ];
  return [
    ["xtn", x],
    ...[lshr, ashr].flatMap((shift): Narrowing[] => [
      ["shrn", shift(x, constant(k)), k, isShift],
      ["rshrn", shift(add(x, constant(c)), constant(k)), k, all(isShift, equal(c, shiftLeft(1, minus(k, 1))))],
      ["addhn", shift(add(x, y), constant(bits)), y],
      ["subhn", shift(sub(x, y), constant(bits)), y],
    ]),
    ...clamps("sqxtn", -top, top - 1),
    ...clamps("sqxtun", 0, 2 * top - 1),
    ["sqxtun", bounded(Op.umin, bounded(Op.smax, x, 0), 2 * top - 1)],
    ["uqxtn", bounded(Op.umin, x, 2 * top - 1)],
  ];
}

function narrowWith(narrow: TypedView, wide: TypedView, [low, high]: readonly Op[], narrowing: Narrowing): Pattern[] {
  const [mnemonic, source, extra, when] = narrowing;
  const rule = sized(narrow);
  const inputs = extra ? [x, extra] : [x];
  const parts = inputs.map((input) => input === k ? immediate : wide.use);
  const whole = `${mnemonic} {0}, {1}${extra === k ? ", #{2}" : extra ? ", {2}" : ""}`;
  const keeping = `${mnemonic}2 {0}, {2}${extra === k ? ", #{3}" : extra ? ", {3}" : ""}`;
  return [
    rule(tree(low, [source]), emit(pure(whole, [lowHalf(narrow).def, ...parts]), ...inputs), when),
    rule(
      tree(high, [z, source]),
      emit(pure(keeping, [narrow.def, narrow.tied, ...parts]), z, ...inputs),
      when,
      source === x ? 0 : extra === y ? 2 : 1,
    ),
  ];
}

function narrowings(narrow: TypedView, wide: TypedView): Pattern[] {
  const rule = sized(narrow);
  const both = (low: Term, high: Term): Tree => tree(NARROW_HIGH, [tree(NARROW, [low]), high]);
  const upper = (value: Term): Tree => lshr(value, constant(narrow.bits));
  return [
    ...narrowingsTo(narrow).flatMap((each) => narrowWith(narrow, wide, [NARROW, NARROW_HIGH], each)),
    rule(both(x, y), emit(binary("uzp1", narrow), x, y)),
    rule(both(upper(x), upper(y)), emit(binary("uzp2", narrow), x, y), undefined, 1),
  ];
}

export function resizePatterns(): Pattern[] {
  const [singles, doubles] = FLOAT_VECTORS;
  return [
    ...INTEGER_VECTORS.slice(1).flatMap((wide, index) => {
      const narrow = INTEGER_VECTORS[index];
      return [
        ...EXTENSIONS.flatMap(([sign, op]) => [
          ...[0, 1].flatMap((half) => widenings(narrow, wide, sign, op, half)),
          longSum(narrow, wide, sign, op),
        ]),
        ...narrowings(narrow, wide),
      ];
    }),
    sized(doubles)(tree(FLOAT_EXTEND, [x], 0), emit(unary("fcvtl", doubles, lowHalf(singles)), x)),
    sized(doubles)(tree(FLOAT_EXTEND, [x], 1), emit(unary("fcvtl2", doubles, singles), x)),
    ...narrowWith(singles, doubles, [FLOAT_NARROW, FLOAT_NARROW_HIGH], ["fcvtn", x]),
  ];
}
