/**
 * What each extension adds. It only brings patterns: an operation is legal where one matches, and otherwise the
 * legalizer expands it or calls the runtime.
 *
 * @module
 */

import {
  type ActionEntry,
  add,
  all,
  and,
  asm,
  bitAnd,
  bitXor,
  c,
  constant,
  def,
  type Emit,
  type Expression,
  f16,
  f32,
  f64,
  type Features,
  form,
  i32,
  i64,
  isFalse,
  isPowerOfTwo,
  k,
  knownZeros,
  less,
  log2,
  lshr,
  negated,
  not,
  Op,
  operations,
  or,
  p,
  type Pattern,
  pattern,
  rotl,
  sextInReg,
  shiftRight,
  shl,
  type Tree,
  tree,
  typed,
  unsigned,
  updatingAtomically,
  use,
  type ValueType,
  within,
  x,
  xor,
  y,
  zext,
} from "../../kit/mod.ts";
import type { Word } from "../registers.ts";
import { floatPatterns, halfConversions } from "./float.ts";
import { type Base, LOW_HALF } from "./base.ts";

function multiplication({ word, widths, binary }: Base): Pattern[] {
  return [
    ...widths.flatMap(([type, w, left, right]) =>
      operations(
        type,
        [left, right],
        { mul: "mul", sdiv: "div", udiv: "divu", srem: "rem", urem: "remu" },
        (name) => binary(name + w),
      )
    ),
    ...operations(word.type, [x, y], { mulhs: "mulh", mulhu: "mulhu" }, binary),
  ];
}

function atomicSizes({ isWide }: Word): (readonly [ValueType, string])[] {
  return [[i32, "w"], ...isWide ? [[i64, "d"] as const] : []];
}

/** The loop is one form, so no spill can come between its load and its store. */
function exchanges({ word, R }: Base): Pattern[] {
  return atomicSizes(word).map(([type, size]) =>
    pattern(
      typed(type, tree(Op.cmpxchg, [p, x, y], type.bits)),
      asm`1:
        lr.${size}.aqrl ${R.early}, (${R(p)})
        bne ${R.early}, ${R(x)}, 2f
        sc.${size}.rl t6, ${R(y)}, (${R(p)})
        bne t6, zero, 1b
        2:`,
    )
  );
}

// deno-fmt-ignore
const UPDATES: Readonly<Record<string, string | undefined>> = {
  xchg: "swap", add: "add", and: "and", or: "or", xor: "xor", max: "max", min: "min", umax: "maxu", umin: "minu",
};

/** The updates that are one instruction. */
export function atomicUpdates(word: Word): ActionEntry[] {
  const specs = [def(word.general), use(word.general), use(word.general)];
  return atomicSizes(word).map(([type, size]) => {
    const forms = new Map(
      Object.entries(UPDATES).map((
        [operation, name],
      ) => [operation, form(`amo${name}.${size}.aqrl {0}, {2}, ({1})`, specs)]),
    );
    return updatingAtomically(type, forms);
  });
}

/** Zba. */
function addressArithmetic(base: Base): Pattern[] {
  const { word, binary } = base;
  return [
    ...[1, 2, 3].map((count) => pattern(typed(word.type, add(shl(x, constant(count)), y)), binary(`sh${count}add`))),
    ...word.isWide ? unsignedIndices(base) : [],
  ];
}

/** Zba on RV64. */
function unsignedIndices({ binary, unary, withConstant }: Base): Pattern[] {
  const index = zext(LOW_HALF[2]);
  const preferred = (match: Tree, output: Emit, when?: Expression): Pattern =>
    pattern(typed(i64, match), output, { when, priority: 1 });
  return [
    ...[1, 2, 3].map((count) => pattern(typed(i64, add(shl(index, constant(count)), y)), binary(`sh${count}add.uw`))),
    pattern(typed(i64, add(index, y)), binary("add.uw")),
    preferred(index, unary("zext.w"), isFalse(shiftRight(knownZeros(x), 31))),
    preferred(and(x, constant(0xffffffff)), unary("zext.w")),
    preferred(shl(index, constant(k)), withConstant("slli.uw", k), within(k, 0, 63)),
  ];
}

/** Zbb. */
function bitManipulation({ word, widths, binary, unary, withConstant }: Base): Pattern[] {
  return widths.flatMap(([type, w, left, right]) => [
    ...([[and, "andn"], [or, "orn"], [xor, "xnor"]] as const).map(([join, name]) =>
      pattern(typed(type, join(x, not(y))), binary(name))
    ),
    ...operations(type, [x, y], { smin: "min", smax: "max", umin: "minu", umax: "maxu" }, binary),
    ...operations(type, [left], { ctlz: "clz", cttz: "ctz", ctpop: "cpop" }, (name) => unary(name + w)),
    ...operations(type, [left, right], { rotl: "rol", rotr: "ror" }, (name) => binary(name + w)),
    ...operations(
      type,
      [left, constant(c)],
      { rotl: negated(c), rotr: c },
      (count) => withConstant(`rori${w}`, bitAnd(count, type.bits - 1)),
    ),
    pattern(
      typed(type, tree(Op.bswap, [left])),
      type === word.type ? unary("rev8") : withConstant("srai", 32, unary("rev8")),
    ),
    ...([[sextInReg(8, left), "sext.b"], [sextInReg(16, left), "sext.h"], [
      and(left, constant(0xffff)),
      "zext.h",
    ]] as const)
      .map(([match, name]) => pattern(typed(type, match), unary(name), { priority: 1, overrides: true })),
  ]);
}

/** Zbs. On RV64 an `i32` must stay sign-extended, so only a bit of it that is known not to be the top one may change. */
function singleBits({ word, widths, R, binary, withConstant }: Base): Pattern[] {
  const bit = shl(constant(1), y);
  const byConstant = (match: Tree, mnemonic: string, mask: Expression): Pattern =>
    pattern(match, withConstant(mnemonic, log2(mask)), {
      when: all(isPowerOfTwo(mask), less(2047, mask)),
      priority: 1,
    });
  return [
    pattern(typed(word.type, bit), asm`bset ${R.out}, zero, ${R(y)}`),
    pattern(typed(word.type, or(x, bit)), binary("bset")),
    pattern(typed(word.type, xor(x, bit)), binary("binv")),
    pattern(typed(word.type, and(x, not(bit))), binary("bclr")),
    pattern(typed(word.type, and(x, rotl(constant(-2), y))), binary("bclr")),
    pattern(typed(word.type, and(lshr(x, y), constant(1))), binary("bext"), { priority: 2 }),
    ...widths.flatMap(([type, , left]) => {
      const asMask = (value: Expression): Expression => type === word.type ? unsigned(value, word.bits) : value;
      return [
        pattern(typed(type, and(lshr(left, constant(k)), constant(1))), withConstant("bexti", k), {
          when: within(k, 0, type.bits - 1),
          priority: 3,
        }),
        byConstant(typed(type, or(x, constant(c))), "bseti", asMask(c)),
        byConstant(typed(type, xor(x, constant(c))), "binvi", asMask(c)),
        byConstant(typed(type, and(x, constant(c))), "bclri", asMask(bitXor(c, -1))),
      ];
    }),
  ];
}

/** By feature, given all of a function's features. */
export const EXTENSION_PATTERNS: Readonly<Record<string, (base: Base, features: Features) => Pattern[]>> = {
  m: multiplication,
  a: exchanges,
  f: (base, features) => floatPatterns(base, f32, features),
  d: (base, features) => floatPatterns(base, f64, features),
  zfhmin: halfConversions,
  zfh: (base, features) => floatPatterns(base, f16, features),
  zba: addressArithmetic,
  zbb: bitManipulation,
  zbs: singleBits,
};
