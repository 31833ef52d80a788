/**
 * NEON's integer arithmetic, and its comparisons.
 *
 * @module
 */

import { Condition, invertCondition, swapCondition } from "../../../core/dag/condition.ts";
import { Op } from "../../../core/dag/op.ts";
import { immediate } from "../../../core/machine/form.ts";
import { all, equal, minus, plus, shiftLeft as power, within } from "../../../core/pattern/expressions.ts";
import { type Emit, emit, type Output, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import {
  constant,
  type Expression,
  type Term,
  type Tree,
  tree,
  typed,
  type Variable,
} from "../../../core/pattern/term.ts";
import {
  add,
  and,
  ashr,
  bitcast,
  lshr,
  mul,
  neg,
  not,
  or,
  select,
  setcc,
  shl,
  sub,
  xor,
} from "../../../core/pattern/trees.ts";
import {
  binary,
  BYTES,
  FLOAT_VECTORS,
  INTEGER_VECTORS,
  lowHalf,
  pure,
  Q,
  type TypedView,
  unary,
  VECTORS,
} from "../views.ts";
import { SELECT_BITS } from "./select.ts";
import { c, held, isCount, isWord, k, n, sized, w, x, y, z } from "./vocabulary.ts";

// deno-fmt-ignore
const ANY_LANES = [
  [Op.add, "add"], [Op.sub, "sub"], [Op.saddSat, "sqadd"], [Op.uaddSat, "uqadd"], [Op.ssubSat, "sqsub"],
  [Op.usubSat, "uqsub"], [Op.shl, "ushl"],
] as const;
const NARROW_LANES = [[Op.mul, "mul"], [Op.smin, "smin"], [Op.smax, "smax"], [Op.umin, "umin"], [
  Op.umax,
  "umax",
]] as const;
const BITWISE = [[Op.and, "and"], [Op.or, "orr"], [Op.xor, "eor"]] as const;

const inverted = (value: Output): Emit => emit(unary("mvn", BYTES), value);

function arithmetic(r: TypedView, index: number): Pattern[] {
  const rule = sized(r);
  const swappedBytes = r === BYTES ? x : emit(unary(`rev${r.bits}`, BYTES), x);
  // Counts for bytes, then sums of neighbours until the lanes are wide enough.
  const ones = INTEGER_VECTORS.slice(1, index + 1)
    .reduce(
      (counts, wider, i) => emit(unary("uaddlp", wider, INTEGER_VECTORS[i]), counts),
      emit(unary("cnt", BYTES), x),
    );
  return [
    ...ANY_LANES.map(([op, mnemonic]) => rule(tree(op, [x, y]), emit(binary(mnemonic, r), x, y))),
    ...BITWISE.map(([op, mnemonic]) => rule(tree(op, [x, y]), emit(binary(mnemonic, BYTES), x, y))),
    rule(and(x, not(y)), emit(binary("bic", BYTES), x, y)),
    rule(or(x, not(y)), emit(binary("orn", BYTES), x, y)),
    rule(or(and(z, x), and(not(z), y)), emit(SELECT_BITS, z, x, y)),
    rule(xor(and(xor(x, y), z), y), emit(SELECT_BITS, z, x, y)),
    rule(not(x), inverted(x)),
    rule(neg(x), emit(unary("neg", r), x)),
    rule(tree(Op.abs, [x]), emit(unary("abs", r), x)),
    rule(tree(Op.ctpop, [x]), ones),
    rule(tree(Op.bitreverse, [x]), emit(unary("rbit", BYTES), swappedBytes)),
    ...(r === BYTES ? [] : [rule(tree(Op.bswap, [x]), swappedBytes)]),
  ];
}

/** What lanes of 64 bits lack. */
function narrowArithmetic(r: TypedView, index: number): Pattern[] {
  const rule = sized(r);
  const wider = INTEGER_VECTORS[index + 1];
  const accumulating = (mnemonic: string): Emit =>
    emit(pure(`${mnemonic} {0}, {2}, {3}`, [r.def, r.tied, r.use, r.use]), z, x, y);
  const highHalves = (long: string): Emit =>
    emit(binary("uzp2", r), emit(binary(long, wider, lowHalf(r)), x, y), emit(binary(`${long}2`, wider, r), x, y));
  return [
    ...NARROW_LANES.map(([op, mnemonic]) => rule(tree(op, [x, y]), emit(binary(mnemonic, r), x, y))),
    rule(add(mul(x, y), z), accumulating("mla")),
    rule(sub(z, mul(x, y)), accumulating("mls")),
    rule(sub(tree(Op.umax, [x, y]), tree(Op.umin, [x, y])), emit(binary("uabd", r), x, y)),
    rule(sub(tree(Op.smax, [x, y]), tree(Op.smin, [x, y])), emit(binary("sabd", r), x, y)),
    rule(tree(Op.mulhs, [x, y]), highHalves("smull")),
    rule(tree(Op.mulhu, [x, y]), highHalves("umull")),
    rule(tree(Op.ctlz, [x]), emit(unary("clz", r), x)),
  ];
}

/** No instruction multiplies 64-bit lanes, so their products are made of those of their halves. */
function longProducts(): Pattern[] {
  const [words, longs] = INTEGER_VECTORS.slice(2);
  const halves = lowHalf(words);
  const rule = sized(longs);
  const [lowX, lowY] = [x, y].map((factor) => emit(unary("xtn", halves, longs), factor));
  const crossed = emit(unary("uaddlp", longs, words), emit(binary("mul", words), emit(unary("rev64", words), x), y));
  const raised = emit(pure("shl {0}, {1}, #32", [longs.def, longs.use]), crossed);
  const accumulate = pure("umlal {0}, {2}, {3}", [longs.def, longs.tied, halves.use, halves.use]);
  return [
    rule(mul(x, y), emit(binary("umull", longs, halves), lowX, lowY), all(isWord(x), isWord(y))),
    rule(mul(x, y), emit(accumulate, raised, lowX, lowY)),
  ];
}

/** Nor does any choose between them. As operations of their own, though, a clamp's two can become one narrowing. */
function longExtremes(): Pattern[] {
  const longs = INTEGER_VECTORS[3];
  return ([[Op.smax, Op.smin, "cmgt"], [Op.umax, Op.umin, "cmhi"]] as const).flatMap(([most, least, mnemonic]) => {
    const isGreater = emit(binary(mnemonic, longs), x, y);
    return [
      sized(longs)(tree(most, [x, y]), emit(SELECT_BITS, isGreater, x, y)),
      sized(longs)(tree(least, [x, y]), emit(SELECT_BITS, isGreater, y, x)),
    ];
  });
}

/** A shift to the right by a register is one to the left by its negation. */
function shifts(r: TypedView): Pattern[] {
  const rule = sized(r);
  const isRightCount = within(k, 1, r.bits - 1);
  const rightward = (sign: string, op: (value: Term, count: Term) => Tree): Pattern[] => [
    rule(op(x, y), emit(binary(`${sign}shl`, r), x, emit(unary("neg", r), y))),
    rule(op(x, constant(k)), emit(pure(`${sign}shr {0}, {1}, #{2}`, [r.def, r.use, immediate]), x, k), isRightCount),
    rule(
      add(op(x, constant(k)), z),
      emit(pure(`${sign}sra {0}, {2}, #{3}`, [r.def, r.tied, r.use, immediate]), z, x, k),
      isRightCount,
    ),
  ];
  const shiftLeft = pure("shl {0}, {1}, #{2}", [r.def, r.use, immediate]);
  const insertRight = pure("sri {0}, {2}, #{3}", [r.def, r.tied, r.use, immediate]);
  const insertLeft = pure("sli {0}, {2}, #{3}", [r.def, r.tied, r.use, immediate]);
  const below = (count: Expression): Expression => minus(power(1, count), 1);
  return [
    rule(
      or(and(x, constant(c)), shl(y, constant(k))),
      emit(insertLeft, x, y, k),
      all(isRightCount, equal(c, below(k))),
    ),
    rule(
      or(and(x, constant(c)), lshr(y, constant(k))),
      emit(insertRight, x, y, k),
      all(isRightCount, equal(minus(-1, c), below(minus(r.bits, k)))),
    ),
    rule(shl(x, constant(k)), emit(shiftLeft, x, k), isCount(k, r)),
    rule(
      or(shl(x, constant(n)), lshr(y, constant(k))),
      emit(insertRight, emit(shiftLeft, x, n), y, k),
      all(isRightCount, equal(plus(n, k), r.bits)),
    ),
    ...rightward("u", lshr),
    ...rightward("s", ashr),
  ];
}

/** From the conditions that have an instruction come those with the operands exchanged. */
function masks(r: TypedView, direct: readonly (readonly [Condition, string])[]): Map<Condition, Emit> {
  return new Map(direct.flatMap(([condition, mnemonic]) => {
    const form = binary(mnemonic, r);
    return [[swapCondition(condition), emit(form, y, x)], [condition, emit(form, x, y)]] as const;
  }));
}

export function comparisons(r: TypedView): Pattern[] {
  const { eq, ne, sgt, sge, slt, sle, ugt, uge, foeq, fogt, foge, folt, fole, fone, ford } = Condition;
  const isFloat = r.type.kind === "float";
  const known = isFloat
    ? masks(r, [[foeq, "fcmeq"], [fogt, "fcmgt"], [foge, "fcmge"]])
    : masks(r, [[eq, "cmeq"], [sgt, "cmgt"], [sge, "cmge"], [ugt, "cmhi"], [uge, "cmhs"]]);
  if (isFloat) {
    const orLess = (condition: Condition): Emit => emit(binary("orr", BYTES), known.get(condition)!, known.get(folt)!);
    known.set(fone, orLess(fogt)).set(ford, orLess(foge));
  }
  const opposites = [...known].map(([condition, mask]) => [invertCondition(condition), mask] as const)
    .filter(([condition]) => !known.has(condition));
  const withZero = isFloat
    ? [[foeq, "fcmeq"], [fogt, "fcmgt"], [foge, "fcmge"], [folt, "fcmlt"], [fole, "fcmle"]] as const
    : [[eq, "cmeq"], [sgt, "cmgt"], [sge, "cmge"], [slt, "cmlt"], [sle, "cmle"]] as const;
  const againstZero = (mnemonic: string): Emit =>
    emit(pure(`${mnemonic} {0}, {1}, #0${isFloat ? ".0" : ""}`, [r.def, r.use]), x);
  const left = held(r, x);
  const sharing = (other: Variable): Emit => emit(binary("cmtst", r), x, other);
  return [
    ...[...known].map(([condition, mask]) => pattern(setcc(condition, left, y), mask)),
    ...opposites.flatMap(([condition, mask]) => [
      pattern(setcc(condition, left, y), inverted(mask)),
      pattern(select(setcc(condition, left, y), z, w), emit(SELECT_BITS, mask, w, z), { priority: 1 }),
    ]),
    ...withZero.map(([condition, mnemonic]) => pattern(setcc(condition, left, constant(0)), againstZero(mnemonic))),
    ...(isFloat ? [] : [
      pattern(setcc(sgt, left, constant(-1)), againstZero("cmge")),
      pattern(setcc(ne, left, constant(0)), sharing(x)),
      pattern(setcc(ne, and(left, y), constant(0)), sharing(y)),
    ]),
  ];
}

export function vectorPatterns(): Pattern[] {
  return [
    ...INTEGER_VECTORS.flatMap(arithmetic),
    ...INTEGER_VECTORS.slice(0, -1).flatMap(narrowArithmetic),
    ...longProducts(),
    ...longExtremes(),
    ...INTEGER_VECTORS.flatMap(shifts),
    ...[...INTEGER_VECTORS, ...FLOAT_VECTORS].flatMap(comparisons),
    ...[Q, ...VECTORS].map(({ type }) => pattern(typed(type, bitcast(x)), x)),
  ];
}
