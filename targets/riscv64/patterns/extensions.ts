/**
 * What each extension adds. It only brings patterns: an operation is legal where one matches, and otherwise the
 * legalizer expands it or calls the runtime.
 *
 * @module
 */

import {
  accesses,
  type ActionEntry,
  actions,
  add,
  and,
  asm,
  type AtomicAccess,
  bitAnd,
  c,
  Condition,
  constant,
  type CustomLowering,
  def,
  type Emit,
  type Expression,
  f32,
  f64,
  form,
  i32,
  i64,
  isFalse,
  k,
  knownZeros,
  negated,
  not,
  ofType,
  Op,
  operations,
  or,
  p,
  type Pattern,
  pattern,
  perform,
  piece,
  type RegisterClass,
  resultOf,
  setcc,
  sextInReg,
  shiftRight,
  shl,
  store,
  type Term,
  type Tree,
  tree,
  typed,
  use,
  type ValueType,
  viewOf,
  within,
  x,
  xor,
  y,
  z,
  zext,
} from "../../kit/mod.ts";
import { GENERAL } from "../registers.ts";
import { selects } from "./control.ts";
import { binary, memory, place, R, unary, upperAddress, WIDTHS, withConstant } from "./integer.ts";

function multiplication(): Pattern[] {
  return [
    ...WIDTHS.flatMap(([type, w, left, right]) =>
      operations(
        type,
        [left, right],
        { mul: "mul", sdiv: "div", udiv: "divu", srem: "rem", urem: "remu" },
        (name) => binary(name + w),
      )
    ),
    ...operations(i64, [x, y], { mulhs: "mulh", mulhu: "mulhu" }, binary),
  ];
}

/** The loop is one form, so no spill can come between its load and its store. */
function exchanges(): Pattern[] {
  return ([[i32, "w"], [i64, "d"]] as const).map(([type, size]) =>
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
export function atomicUpdates(): ActionEntry[] {
  return ([[i32, "w"], [i64, "d"]] as const).map(([type, size]) => {
    const forms = new Map(
      Object.entries(UPDATES).map((
        [operation, name],
      ) => [operation, form(`amo${name}.${size}.aqrl {0}, {2}, ({1})`, [def(GENERAL), use(GENERAL), use(GENERAL)])]),
    );
    const update: CustomLowering = ({ operands: [address, value], data }, b) => {
      const { operation } = data as AtomicAccess;
      const subtracts = operation === "sub";
      const chosen = forms.get(subtracts ? "add" : operation);
      if (!chosen) return "expand";
      return resultOf(
        b,
        perform(b, chosen, address, subtracts ? b.binary(Op.sub, b.constant(type, 0), value) : value),
        type,
      );
    };
    return actions(update, [Op.atomicRmw], [type], { attributes: [type.bits] });
  });
}

/** `letter` names the float in arithmetic, and `size` in moves. */
function floats(type: ValueType, letter: string, size: string, registers: RegisterClass): Pattern[] {
  const F = viewOf(registers);
  const value = ofType(type, x);
  const bits = type === f32 ? i32 : i64;
  const negative = (term: Term): Tree => tree(Op.fneg, [term]);
  const one = (name: string): Emit => asm`${name}.${letter} ${F.out}, ${F(x)}`;
  const fused = (name: string, first: Term, addend: Term): Pattern =>
    pattern(typed(type, tree(Op.fma, [first, y, addend])), asm`${name}.${letter} ${F.out}, ${F(x)}, ${F(y)}, ${F(z)}`);
  const arithmetic = {
    fadd: "fadd",
    fsub: "fsub",
    fmul: "fmul",
    fdiv: "fdiv",
    minnum: "fmin",
    maxnum: "fmax",
    copysign: "fsgnj",
  };
  return [
    pattern(typed(type, constant(0)), asm`fmv.${size}.x ${F.out}, zero`),
    pattern(typed(type, constant(c)), asm`${upperAddress(piece`t6`, c)}\nfl${size} ${F.out}, %pcrel_lo(1b)(t6)`),
    pattern(store(typed(type, constant(0)), place), asm`s${size} zero, ${memory}`),
    ...accesses(type, type.bits, place, {
      load: asm`fl${size} ${F.out}, ${memory}`,
      store: asm`fs${size} ${F(x)}, ${memory}`,
    }),
    ...operations(type, [x, y], arithmetic, (name) => asm`${name}.${letter} ${F.out}, ${F(x)}, ${F(y)}`),
    ...operations(type, [x], { fneg: "fneg", fabs: "fabs", sqrt: "fsqrt" }, one),
    fused("fmadd", x, z),
    fused("fmsub", x, negative(z)),
    fused("fnmsub", negative(x), z),
    fused("fnmadd", negative(x), negative(z)),
    ...([[Condition.foeq, "feq"], [Condition.folt, "flt"], [Condition.fole, "fle"]] as const).map(([condition, name]) =>
      pattern(setcc(condition, value, y), asm`${name}.${letter} ${R.out}, ${F(x)}, ${F(y)}`)
    ),
    ...selects(type, F, `fmv.${letter}`),
    ...([[i32, "w"], [i64, "l"]] as const).flatMap(([whole, width]) => [
      ...operations(
        whole,
        [value],
        { fptosi: "", fptoui: "u" },
        (u) => asm`fcvt.${width}${u}.${letter} ${R.out}, ${F(x)}, rtz`,
      ),
      ...operations(
        type,
        [ofType(whole, x)],
        { sitofp: "", uitofp: "u" },
        (u) => asm`fcvt.${letter}.${width}${u} ${F.out}, ${R(x)}`,
      ),
    ]),
    pattern(typed(bits, tree(Op.bitcast, [value])), asm`fmv.x.${size} ${R.out}, ${F(x)}`),
    pattern(typed(type, tree(Op.bitcast, [ofType(bits, x)])), asm`fmv.${size}.x ${F.out}, ${R(x)}`),
    ...type === f32 ? [] : [
      pattern(typed(f64, tree(Op.fpext, [ofType(f32, x)])), asm`fcvt.d.s ${F.out}, ${F(x)}`),
      pattern(typed(f32, tree(Op.fptrunc, [value])), asm`fcvt.s.d ${F.out}, ${F(x)}`),
    ],
  ];
}

/** Zba. */
function addressArithmetic(): Pattern[] {
  const word = zext(WIDTHS[1][2]);
  const preferred = (match: Tree, output: Emit, when?: Expression): Pattern =>
    pattern(typed(i64, match), output, { when, priority: 1 });
  return [
    ...[1, 2, 3].flatMap((count) => [
      pattern(typed(i64, add(shl(x, constant(count)), y)), binary(`sh${count}add`)),
      pattern(typed(i64, add(shl(word, constant(count)), y)), binary(`sh${count}add.uw`)),
    ]),
    pattern(typed(i64, add(word, y)), binary("add.uw")),
    preferred(word, unary("zext.w"), isFalse(shiftRight(knownZeros(x), 31))),
    preferred(and(x, constant(0xffffffff)), unary("zext.w")),
    preferred(shl(word, constant(k)), withConstant("slli.uw", k), within(k, 0, 63)),
  ];
}

/** Zbb. */
function bitManipulation(): Pattern[] {
  return WIDTHS.flatMap(([type, w, left, right]) => [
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
      type === i64 ? unary("rev8") : withConstant("srai", 32, unary("rev8")),
    ),
    ...([[sextInReg(8, left), "sext.b"], [sextInReg(16, left), "sext.h"], [
      and(left, constant(0xffff)),
      "zext.h",
    ]] as const)
      .map(([match, name]) => pattern(typed(type, match), unary(name), { priority: 1, overrides: true })),
  ]);
}

/** By feature, given the class that holds floats. */
export const EXTENSION_PATTERNS: Readonly<Record<string, (floats: RegisterClass) => Pattern[]>> = {
  m: multiplication,
  a: exchanges,
  f: (registers) => floats(f32, "s", "w", registers),
  d: (registers) => floats(f64, "d", "d", registers),
  zba: addressArithmetic,
  zbb: bitManipulation,
};
