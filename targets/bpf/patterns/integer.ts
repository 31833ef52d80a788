/**
 * Arithmetic, addresses and accesses. An `i32` has any bits above it.
 *
 * @module
 */

import {
  accesses,
  addressPatterns,
  all,
  and,
  anyext,
  asm,
  at,
  bareSymbol,
  bitAnd,
  c,
  commuting,
  constant,
  type Emit,
  equal,
  fits,
  fragment,
  having,
  i32,
  i64,
  imm,
  isFalse,
  lshr,
  neg,
  ofType,
  Op,
  operations,
  type Output,
  p,
  type Pattern,
  pattern,
  type Piece,
  piece,
  type RegisterView,
  s,
  sext,
  sextInReg,
  signed,
  store,
  sym,
  symbolLeaf,
  tree,
  trunc,
  truncStore,
  typed,
  within,
  x,
  y,
  zext,
} from "../../kit/mod.ts";
import type { Version } from "../features.ts";
import { OFFSETS, R, W, type Width, widthsOf } from "../registers.ts";
import { relocatedAddress } from "../relocatable.ts";

/** The `targetTraits` of a move that only clears the upper half. */
export const CLEARS_UPPER: object = {};
/** Those of any other instruction that leaves it clear. */
export const WRITES_HALF: object = {};

/** The result of an instruction that writes all of the view's bits. */
export function written(view: RegisterView, result: Piece): Piece {
  return view === W ? piece`${result}${having({ targetTraits: WRITES_HALF })}` : result;
}

const place = fragment("address")(p);
const WIDE = having({ size: 16 });

/** A loader puts a map or an external value in the place of the whole immediate, so no offset is part of it. */
const BARE_ADDRESS = asm`${R.out} = ${sym(bareSymbol)} ll${WIDE}`;

export function addressFragment(): Pattern[] {
  const isNear = within(s, OFFSETS.least, OFFSETS.most);
  return [
    relocatedAddress(),
    pattern(symbolLeaf, at({ base: BARE_ADDRESS, offset: s }), { when: all(isNear, isFalse(equal(s, 0))) }),
    ...addressPatterns(OFFSETS),
  ];
}

function leaves({ hasHalves }: Version): Pattern[] {
  const half = asm`${W.out} = ${imm(signed(c, 32))}`;
  return [
    pattern(typed(i64, constant(c)), asm`${R.out} = ${imm(c)}`, { when: fits(c, 32) }),
    ...hasHalves
      ? [
        pattern(typed(i32, constant(c)), half),
        pattern(typed(i64, constant(c)), half, { when: within(c, 0, 2 ** 32 - 1) }),
      ]
      : [],
    pattern(typed(i64, constant(c)), asm`${R.out} = ${imm(c)} ll${WIDE}`),
    pattern(symbolLeaf, BARE_ADDRESS, { when: equal(s, 0) }),
    pattern(symbolLeaf, asm`${R.tied(BARE_ADDRESS)} += ${imm(s)}`),
  ];
}

function arithmetic([type, V]: Width, { hasV4, littleEndian }: Version): Pattern[] {
  const commutative = { add: "+", mul: "*", and: "&", or: "|", xor: "^" };
  const divisions = { udiv: "/", urem: "%", ...hasV4 && { sdiv: "s/", srem: "s%" } };
  const shifts = { shl: "<<", lshr: ">>", ashr: "s>>" };
  const result = written(V, V.tied(x));
  const withConstant = (sign: string): Emit => asm`${result} ${sign}= ${imm(c)}`;
  const swap = (bits: number): Emit =>
    asm`${R.tied(x)} = ${hasV4 ? "bswap" : littleEndian ? "be" : "le"}${bits} ${R.out}`;
  const swapped = tree(Op.bswap, [x]);
  return [
    ...operations(type, [x, y], commutative, (sign) => asm`${result} ${sign}= ${V(y)}${commuting}`),
    ...operations(type, [x, y], { sub: "-", ...divisions, ...shifts }, (sign) => asm`${result} ${sign}= ${V(y)}`),
    ...operations(type, [x, constant(c)], commutative, withConstant, { when: fits(c, 32) }),
    // A verifier rejects these with a zero, or a count that is too large, even where they never run.
    ...operations(type, [x, constant(c)], divisions, withConstant, { when: all(fits(c, 32), isFalse(equal(c, 0))) }),
    ...operations(type, [x, constant(c)], shifts, (sign) => asm`${result} ${sign}= ${imm(bitAnd(c, type.bits - 1))}`),
    pattern(typed(type, neg(x)), asm`${result} = -${V.out}`),
    pattern(typed(type, swapped), swap(type.bits)),
    ...[16, 32].filter((bits) => bits < type.bits).flatMap((bits) => [
      pattern(typed(type, lshr(swapped, constant(type.bits - bits))), swap(bits)),
      ...hasV4 ? [pattern(typed(type, sextInReg(bits, x)), asm`${V.out} = (s${bits})${V(x)}`)] : [],
    ]),
    ...hasV4 ? [pattern(typed(type, sextInReg(8, x)), asm`${V.out} = (s8)${V(x)}`)] : [],
  ];
}

function resizes({ hasHalves, hasV4 }: Version): Pattern[] {
  const byShifts = (sign: string): Output => asm`${R.tied(asm`${R.tied(x)} <<= 32`)} ${sign}= 32`;
  const lowHalf = typed(i64, and(x, constant(0xffffffff)));
  if (!hasHalves) return [pattern(lowHalf, byShifts(">>"))];
  const half = ofType(i32, x);
  const copy = asm`${R.out} = ${R(x)}${having({ isCopy: true })}`;
  const clear = asm`${W.out} = ${W(x)}${having({ targetTraits: CLEARS_UPPER })}`;
  return [
    pattern(typed(i32, trunc(ofType(i64, x))), copy),
    pattern(typed(i64, anyext(half)), copy),
    pattern(typed(i64, zext(half)), clear),
    pattern(lowHalf, clear),
    ...(hasV4 ? [8, 16] : []).map((bits) =>
      pattern(typed(i64, sextInReg(bits, anyext(half))), asm`${R.out} = (s${bits})${R(x)}`)
    ),
    pattern(typed(i64, sext(half)), hasV4 ? asm`${R.out} = (s32)${R(x)}` : byShifts("s>>")),
  ];
}

function memoryAccesses([type]: Width, { hasHalves, hasV4 }: Version): Pattern[] {
  return [8, 16, 32, 64].filter((bits) => bits <= type.bits).flatMap((bits) => {
    const memory = (sign: string): Piece => piece`*(${sign}${bits} *)(${R.at(p)})`;
    const narrow = hasHalves && bits < 64 ? W : R;
    const known = typed(type, constant(c));
    const storing = bits === type.bits ? store(known, place) : truncStore(bits, known, place);
    return [
      ...accesses(type, bits, place, {
        load: asm`${written(narrow, narrow.out)} = ${memory("u")}`,
        signedLoad: hasV4 ? asm`${R.out} = ${memory("s")}` : undefined,
        store: asm`${memory("u")} = ${narrow(x)}`,
      }),
      ...hasV4 ? [pattern(storing, asm`${memory("u")} = ${imm(c)}`, { when: fits(c, 32) })] : [],
    ];
  });
}

export function integerPatterns(version: Version): Pattern[] {
  const widths = widthsOf(version);
  return [
    ...leaves(version),
    ...widths.flatMap((width) => arithmetic(width, version)),
    ...resizes(version),
    ...widths.flatMap((width) => memoryAccesses(width, version)),
  ];
}
