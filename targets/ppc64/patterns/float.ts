/**
 * Scalar floats. Both formats are held as doubles, so widening is a copy. Moves to and from integers pass through f0.
 *
 * @module
 */

import {
  asm,
  bitcast,
  c,
  constant,
  f32,
  f64,
  having,
  i32,
  i64,
  implicit,
  ofType,
  Op,
  operations,
  type Pattern,
  pattern,
  piece,
  type RegisterView,
  sym,
  type Term,
  type Tree,
  tree,
  typed,
  type ValueType,
  viewOf,
  x,
  y,
  z,
} from "../../kit/mod.ts";
import { DOUBLE, SINGLE } from "../registers.ts";
import { fromToc, R, WIDTHS } from "./integer.ts";

export const S: RegisterView = viewOf(SINGLE);
export const D: RegisterView = viewOf(DOUBLE);

/** Each type, its registers, and what ends the mnemonics that round to it. */
export const FLOATS: readonly (readonly [type: ValueType, view: RegisterView, suffix: string])[] = [
  [f32, S, "s"],
  [f64, D, ""],
];

/** The trees of `x * y` and `z` that are one instruction, by its stem. */
export function fusedShapes(): [stem: string, match: Tree][] {
  const negative = (term: Term): Tree => tree(Op.fneg, [term]);
  const [sum, difference] = [z, negative(z)].map((addend) => tree(Op.fma, [x, y, addend]));
  return [["madd", sum], ["msub", difference], ["nmadd", negative(sum)], ["nmsub", negative(difference)]];
}

function arithmetic(type: ValueType, F: RegisterView, suffix: string): Pattern[] {
  const binary = {
    fadd: `fadd${suffix}`,
    fsub: `fsub${suffix}`,
    fmul: `fmul${suffix}`,
    fdiv: `fdiv${suffix}`,
    minnum: "xsmindp",
    maxnum: "xsmaxdp",
  };
  const unary = {
    fneg: "fneg",
    fabs: "fabs",
    sqrt: `fsqrt${suffix}`,
    floor: "frim",
    ceil: "frip",
    ftrunc: "friz",
    round: "frin",
    rint: "xsrdpic",
    nearbyint: "xsrdpic",
  };
  return [
    pattern(typed(type, constant(0)), asm`xxlxor ${F.out}, ${F.out}, ${F.out}`),
    pattern(
      typed(type, constant(c)),
      asm`${fromToc(piece`12`, c)}\nlf${suffix || "d"} ${F.out}, ${sym(c, "toc@l")}(12)`,
    ),
    ...operations(type, [x, y], binary, (name) => asm`${name} ${F.out}, ${F(x)}, ${F(y)}`),
    ...operations(type, [x], unary, (name) => asm`${name} ${F.out}, ${F(x)}`),
    pattern(typed(type, tree(Op.fneg, [tree(Op.fabs, [x])])), asm`fnabs ${F.out}, ${F(x)}`),
    pattern(typed(type, tree(Op.copysign, [x, y])), asm`fcpsgn ${F.out}, ${F(y)}, ${F(x)}`),
    ...fusedShapes().map(([stem, match]) =>
      pattern(typed(type, match), asm`f${stem}${suffix} ${F.out}, ${F(x)}, ${F(y)}, ${F(z)}`)
    ),
  ];
}

function integerConversions(type: ValueType, F: RegisterView, suffix: string): Pattern[] {
  return WIDTHS.flatMap(([whole, letter]) => {
    const moveIn = (u: string): string => whole === i64 ? "mtvsrd" : u ? "mtvsrwz" : "mtvsrwa";
    const moveOut = whole === i64 ? "mfvsrd" : "mfvsrwz";
    return [
      ...operations(
        type,
        [ofType(whole, x)],
        { sitofp: "", uitofp: "u" },
        (u) => asm`${moveIn(u)} 0, ${R(x)}\nfcfid${u}${suffix} ${F.out}, 0`,
      ),
      ...operations(
        whole,
        [ofType(type, x)],
        { fptosi: "", fptoui: "u" },
        (u) => asm`fcti${letter}${u}z 0, ${F(x)}\n${moveOut} ${R.out}, 0`,
      ),
    ];
  });
}

/** `xscvdpspn` writes a `float`'s bits to both words of a doubleword, and `xscvspdpn` reads the upper one. */
function casts(): Pattern[] {
  const { form: twoAddress } = asm`${implicit(piece`${D.out}${S(x)}`)}`;
  return [
    pattern(
      typed(f64, tree(Op.fpext, [ofType(f32, x)])),
      asm`fmr ${D.out}, ${S(x)}${having({ prefersTie: 1, twoAddress })}`,
    ),
    pattern(typed(f32, tree(Op.fptrunc, [ofType(f64, x)])), asm`frsp ${S.out}, ${D(x)}`),
    pattern(typed(i64, bitcast(ofType(f64, x))), asm`mfvsrd ${R.out}, ${D(x)}`),
    pattern(typed(f64, bitcast(ofType(i64, x))), asm`mtvsrd ${D.out}, ${R(x)}`),
    pattern(typed(i32, bitcast(ofType(f32, x))), asm`xscvdpspn 0, ${S(x)}\nmfvsrwz ${R.out}, 0`),
    pattern(typed(f32, bitcast(ofType(i32, x))), asm`sldi 0, ${R(x)}, 32\nmtvsrd 0, 0\nxscvspdpn ${S.out}, 0`),
  ];
}

export function floatPatterns(): Pattern[] {
  return [...FLOATS.flatMap((float) => [...arithmetic(...float), ...integerConversions(...float)]), ...casts()];
}
