/**
 * Arithmetic on 64 bits, and the ways between a pair and its halves.
 *
 * @module
 */

import {
  add,
  all,
  and,
  anyext,
  ashr,
  c,
  constant,
  def,
  type Emit,
  emit,
  equal,
  type Expression,
  fits,
  type Form,
  form,
  i32,
  i64,
  imm,
  immediate,
  k,
  lshr,
  minus,
  mul,
  named,
  neg,
  not,
  ofType,
  Op,
  operations,
  or,
  type Output,
  type Pattern,
  pattern,
  type Piece,
  piece,
  self,
  sext,
  sextInReg,
  shiftRight,
  shl,
  signed,
  type Term,
  tree,
  trunc,
  typed,
  unsigned,
  use,
  uses,
  type ValueType,
  type Variable,
  within,
  x,
  y,
  z,
  zext,
} from "../../kit/mod.ts";
import { GENERAL, PAIR } from "../registers.ts";
import { D, HIGH, LOW, pair, pure, R, word } from "./vocabulary.ts";
import { atEitherWidth, SHIFTS, wordConstant } from "./words.ts";

/** The peephole makes plain moves of these, once it knows the registers. */
export const LOW_HALF: Form = form("{0} = {1:low}", [def(GENERAL), use(PAIR)], { isPure: true });
export const HIGH_HALF: Form = form("{0} = {1:high}", [def(GENERAL), use(PAIR)], { isPure: true });
export const TWO_CONSTANTS: Form = form("{0:high} = #{1}\n{0:low} = #{2}", [def(PAIR), immediate, immediate]);
export const COMBINE: Form = form("{0} = combine({1},{2})", [def(PAIR), use(GENERAL), use(GENERAL)], { isPure: true });

const combine = (high: Piece, low: Piece): Emit => pure`${D.out} = combine(${high},${low})`;
const ZERO = piece`#0`;
const widened = (value: Output): Emit => combine(ZERO, R(value));

/** A `combine` can extend only one of its two constants. */
export function pairConstants(type: ValueType): Pattern[] {
  const [high, low] = [shiftRight(c, 32), signed(c, 32)];
  const made = (output: Output, when?: Expression): Pattern => pattern(typed(type, constant(c)), output, { when });
  return [
    made(combine(piece`#${imm(high)}`, piece`#${imm(low)}`), fits(low, 8)),
    made(combine(piece`#${imm(high)}`, piece`##${imm(unsigned(c, 32))}`), fits(high, 8)),
    made(emit(TWO_CONSTANTS, high, low)),
  ];
}

function resizes(): Pattern[] {
  const [narrow, wide] = [ofType(i32, x), ofType(i64, x)];
  const uppers: readonly Term[] = [zext, sext, anyext].map((extend) => shl(extend(narrow), constant(32)));
  return [
    pair(zext(narrow), widened(x)),
    pair(anyext(narrow), widened(x)),
    pair(sext(narrow), pure`${D.out} = sxtw(${R(x)})`),
    pair(sextInReg(32, x), pure`${D.out} = sxtw(${LOW(x)})`),
    pair(and(x, constant(0xffffffffn)), combine(ZERO, LOW(x))),
    pair(lshr(x, constant(32)), combine(ZERO, HIGH(x))),
    pair(shl(x, constant(32)), combine(LOW(x), ZERO)),
    ...uppers.map((upper) => pair(or(upper, zext(ofType(i32, y))), emit(COMBINE, x, y))),
    word(trunc(wide), emit(LOW_HALF, x)),
    ...[lshr, ashr].map((shift) =>
      pattern(typed(i32, trunc(shift(wide, constant(32)))), emit(HIGH_HALF, x), { recompute: true })
    ),
    ...([[lshr, "lsr"], [ashr, "asr"]] as const).map(([shift, name]) =>
      word(
        trunc(shift(wide, constant(k))),
        pure`${R.out} = ${name}(${HIGH(x)},#${imm(minus(k, 32))})`,
        within(k, 33, 63),
      )
    ),
  ];
}

/** A pair that is a word extended with zeros, and that word. */
function unsignedWords(value: Variable): [Term, Piece][] {
  return [
    [zext(ofType(i32, value)), R(value)],
    [and(value, constant(0xffffffffn)), LOW(value)],
    [lshr(value, constant(32)), HIGH(value)],
  ];
}

function products(): Pattern[] {
  const widening = (
    name: string,
    [left, first]: [Term, Piece],
    [right, second]: [Term, Piece],
    when?: Expression,
  ): Pattern[] => {
    const product = piece`${name}(${first},${second})`;
    return [
      pattern(typed(i64, mul(left, right)), pure`${D.out} = ${product}`, { when, recompute: true }),
      pattern(typed(i64, add(z, named(self, mul(left, right)))), pure`${D.tied(z)} += ${product}`, {
        when: all(equal(uses(self), 1), when ?? 1),
        recompute: true,
      }),
    ];
  };
  const signedWord = (value: Variable): [Term, Piece] => [sext(ofType(i32, value)), R(value)];
  const factor: [Term, Piece] = [constant(c), R(wordConstant(signed(c, 32)))];
  const isWord = within(c, 0, 0xffffffff);
  const lows = (second: Piece): Emit => pure`${D.out} = mpyu(${LOW(x)},${second})`;
  const cross = pure`${R.out} = mpyi(${LOW(x)},${HIGH(y)})`;
  const crosses = pure`${R.tied(cross)} += mpyi(${HIGH(x)},${LOW(y)})`;
  return [
    ...widening("mpy", signedWord(x), signedWord(y)),
    ...widening("mpy", signedWord(x), factor, fits(c, 32)),
    ...unsignedWords(x).flatMap((left, i) => [
      ...unsignedWords(y).slice(i).flatMap((right) => widening("mpyu", left, right)),
      ...widening("mpyu", left, factor, isWord),
    ]),
    pair(mul(x, y), pure`${HIGH.tied(lows(LOW(y)))} = add(${HIGH.out},${R(crosses)})`),
    pair(mul(x, constant(c)), pure`${HIGH.tied(lows(factor[1]))} += mpyi(${HIGH(x)},#${imm(c)})`, isWord),
  ];
}

export function pairPatterns(): Pattern[] {
  const swapped = (half: typeof LOW): Piece => R(pure`${R.out} = swiz(${half(x)})`);
  const counts = { ctlz: "cl0", cttz: "ct0", ctpop: "popcount" };
  const count = (name: string): Emit => pure`${R.out} = ${name}(${D(x)})`;
  return [
    ...pairConstants(i64),
    ...resizes(),
    ...products(),
    pair(add(x, y), pure`${D.out} = add(${D(x)},${D(y)})`),
    pair(neg(x), pure`${D.out} = neg(${D(x)})`),
    pair(not(x), pure`${D.out} = not(${D(x)})`),
    ...operations(i64, [x, y], SHIFTS, (name) => pure`${D.out} = ${name}(${D(x)},${LOW(y)})`),
    ...operations(i64, [x, zext(ofType(i32, y))], SHIFTS, (name) => pure`${D.out} = ${name}(${D(x)},${R(y)})`, {
      recompute: true,
    }),
    ...operations(i64, [x], counts, (name) => widened(count(name))),
    ...Object.entries(counts).map(([op, name]) =>
      word(trunc(typed(i64, tree(Op[op as keyof typeof counts], [x]))), count(name))
    ),
    pair(tree(Op.bswap, [x]), combine(swapped(LOW), swapped(HIGH))),
    ...atEitherWidth(i64, D),
  ];
}
