/**
 * The base integer instructions.
 *
 * On RV64, an `i32` is always sign-extended in its register. So it compares as an `i64` does and widens for free, and it is
 * truncation that costs an instruction, unless the reader looks only at the low half.
 *
 * @module
 */

import {
  accesses,
  add,
  addressPatterns,
  all,
  and,
  anyext,
  asm,
  bareSymbol,
  bindsLocally,
  bitAnd,
  c,
  constant,
  type Emit,
  equal,
  type Expression,
  fits,
  having,
  i32,
  i64,
  imm,
  isPowerOfTwo,
  k,
  knownZeros,
  less,
  log2,
  lshr,
  minus,
  neg,
  negated,
  ofType,
  Op,
  operations,
  or,
  type Output,
  type Pattern,
  pattern,
  type Piece,
  piece,
  plus,
  primitive,
  s,
  sext,
  sextInReg,
  shiftRight,
  shl,
  signBits,
  signed,
  store,
  sym,
  symbolLeaf,
  type Term,
  threadLocalPatterns,
  trailingZeros,
  tree,
  trunc,
  truncStore,
  typed,
  unsigned,
  within,
  x,
  xor,
  y,
  zext,
} from "../../kit/mod.ts";
import { OFFSETS } from "../registers.ts";
import { type Base, LOW_HALF, place, upperAddress, type Width } from "./base.ts";

export const FRAGMENTS: Readonly<Record<string, readonly Pattern[]>> = {
  address: addressPatterns(OFFSETS),
  low: [pattern(typed(i32, trunc(x)), x, { recompute: true }), pattern(x, x)],
};

const isLowMask = all(less(0, c), isPowerOfTwo(plus(c, 1)));
const zerosBelow = primitive("trailingZeros", (value) => BigInt(trailingZeros(value, 64)));

/** The shortest ways to make a value of 32 bits, and when each applies. */
function words({ word, R }: Base, value: Expression): [Piece, Expression][] {
  const low = signed(value, 12);
  const upper = piece`lui ${R.out}, ${imm(unsigned(shiftRight(minus(value, low), 12), 20))}`;
  return [
    [piece`li ${R.out}, ${imm(value)}`, fits(value, 12)],
    [upper, all(fits(value, 32), equal(low, 0))],
    [piece`${upper}\naddi${word.isWide ? "w" : ""} ${R.out}, ${R.out}, ${imm(low)}`, fits(value, 32)],
  ];
}

function constants(base: Base): Pattern[] {
  const { word, widths, R, loaded } = base;
  const shifted = (shift: string, value: Expression, count: Expression, when: Expression = 1): Pattern[] =>
    words(base, value).map(([made, fit]) =>
      pattern(typed(i64, constant(c)), asm`${made}\n${shift} ${R.out}, ${R.out}, ${imm(count)}`, {
        when: all(when, fit),
      })
    );
  const short = widths.flatMap(([type]) =>
    words(base, c).map(([made, when]) => pattern(typed(type, constant(c)), asm`${made}`, { when }))
  );
  return !word.isWide ? short : [
    ...short,
    ...shifted("srli", -1, minus(64, log2(plus(c, 1))), isLowMask).slice(0, 1),
    ...shifted("slli", shiftRight(c, zerosBelow(c)), zerosBelow(c), c),
    pattern(typed(i64, constant(c)), loaded(c)),
  ];
}

export function gotPatterns(base: Base): Pattern[] {
  const { R, withConstant, loaded } = base;
  const fromGot = loaded(bareSymbol, "got_pcrel_hi");
  return [
    pattern(symbolLeaf, fromGot, { when: equal(s, 0) }),
    pattern(symbolLeaf, withConstant("addi", s, fromGot), { when: fits(s, 12) }),
    pattern(symbolLeaf, asm`add ${R.out}, ${R(fromGot)}, ${R(asm`${words(base, s)[2][0]}`)}`),
  ];
}

function addresses(base: Base): Pattern[] {
  const { R, loaded } = base;
  const computed = (kind?: string): Emit =>
    asm`${upperAddress(R.out, s, kind)}\naddi ${R.out}, ${R.out}, %pcrel_lo(1b)`;
  return [
    pattern(symbolLeaf, computed(), { when: all(bindsLocally(s), fits(s, 24)) }),
    ...gotPatterns(base),
    ...threadLocalPatterns({
      pointer: asm`mv ${R.out}, tp`,
      // The linker may drop the first two and base the third on `tp`, so they must be just these.
      localexec: asm`lui ${R.out}, %tprel_hi(${sym(s)})
        add ${R.out}, ${R.out}, tp, %tprel_add(${sym(s)})
        addi ${R.out}, ${R.out}, %tprel_lo(${sym(s)})`,
      initialexec: loaded(s, "tls_ie_pcrel_hi"),
      generaldynamic: computed("tls_gd_pcrel_hi"),
    }),
  ];
}

function arithmetic({ word, binary, unary, withConstant, field }: Base, [type, w, left, right]: Width): Pattern[] {
  const half = shiftRight(c, 1);
  const maskBits = log2(plus(c, 1));
  const sized = (match: ReturnType<typeof add>, output: Output, when?: Expression): Pattern =>
    pattern(typed(type, match), output, { when });
  return [
    ...operations(
      type,
      [left, right],
      { add: "add", sub: "sub", shl: "sll", lshr: "srl", ashr: "sra" },
      (name) => binary(name + w),
    ),
    ...operations(type, [x, y], { and: "and", or: "or", xor: "xor" }, binary),
    ...operations(type, [x, constant(c)], { and: "andi", or: "ori", xor: "xori" }, (name) => withConstant(name, c), {
      when: fits(c, 12),
    }),
    ...operations(
      type,
      [left, constant(c)],
      { shl: "slli", lshr: "srli", ashr: "srai" },
      (name) => withConstant(name + w, bitAnd(c, type.bits - 1)),
    ),
    sized(add(left, constant(c)), withConstant(`addi${w}`, c), fits(c, 12)),
    sized(
      add(left, constant(c)),
      withConstant(`addi${w}`, minus(c, half), withConstant("addi", half)),
      within(c, -4096, 4094),
    ),
    sized(neg(right), unary(`neg${w}`, y)),
    pattern(typed(type, and(left, constant(c))), withConstant("andi", c), { when: within(c, 0, 2047), priority: 1 }),
    sized(and(left, constant(c)), field(minus(word.bits, maskBits), "srli"), isLowMask),
    sized(
      and(lshr(left, constant(k)), constant(c)),
      field(minus(word.bits, plus(k, maskBits)), "srli", minus(word.bits, maskBits)),
      all(isLowMask, less(31, c), less(-1, k), less(plus(k, maskBits), type.bits)),
    ),
    sized(
      and(x, constant(c)),
      withConstant("slli", log2(negated(c)), withConstant("srli", log2(negated(c)))),
      all(isPowerOfTwo(negated(c)), less(c, word.isWide ? -(2 ** 31) : -2048)),
    ),
    ...[8, 16].map((bits) => sized(sextInReg(bits, left), field(word.bits - bits, "srai"))),
  ];
}

function resizes({ R, binary, unary, field }: Base): Pattern[] {
  const half = ofType(i32, x);
  const copy = asm`mv ${R.out}, ${R(x)}${having({ isCopy: true })}`;
  const low = LOW_HALF[2];
  return [
    pattern(typed(i32, trunc(x)), copy, { when: less(32, signBits(x)) }),
    pattern(typed(i32, trunc(ofType(i64, x))), unary("sext.w")),
    pattern(typed(i64, sextInReg(32, x)), unary("sext.w")),
    pattern(typed(i64, sext(half)), copy),
    pattern(typed(i64, anyext(half)), copy),
    // Logic keeps its operands' sign extension, so it needs just one, or none if nobody looks.
    ...([[and, "and"], [or, "or"], [xor, "xor"]] as const).flatMap(([join, name]) => [
      pattern(typed(i32, join(trunc(x), trunc(y))), unary("sext.w", binary(name)), {
        when: all(less(signBits(x), 33), less(signBits(y), 33)),
      }),
      pattern(typed(i64, anyext(join(low, LOW_HALF[3]))), binary(name)),
    ]),
    pattern(typed(i64, zext(x)), copy, { when: shiftRight(knownZeros(x), 31) }),
    pattern(typed(i64, zext(low)), field(32, "srli")),
    pattern(typed(i64, shl(zext(low), constant(k))), field(32, "srli", minus(32, k)), { when: within(k, 1, 31) }),
  ];
}

function memoryAccesses({ word, R, memory }: Base, [type]: Width): Pattern[] {
  return ([[8, "b"], [16, "h"], [32, "w"], [64, "d"]] as const).filter(([bits]) => bits <= type.bits).flatMap(
    ([bits, size]) => {
      const storing = (value: Term): Term => bits === type.bits ? store(value, place) : truncStore(bits, value, place);
      const write = asm`s${size} ${R(x)}, ${memory}`;
      return [
        ...accesses(type, bits, place, {
          load: asm`l${size}${bits < type.bits ? "u" : ""} ${R.out}, ${memory}`,
          signedLoad: asm`l${size} ${R.out}, ${memory}`,
          store: write,
        }),
        pattern(storing(typed(type, constant(0))), asm`s${size} zero, ${memory}`),
        ...type !== word.type ? [pattern(storing(typed(i32, trunc(x))), write, { recompute: true })] : [],
      ];
    },
  );
}

export function integerPatterns(base: Base): Pattern[] {
  const { word, widths } = base;
  return [
    ...constants(base),
    ...addresses(base),
    ...widths.flatMap((width) => arithmetic(base, width)),
    ...word.isWide ? resizes(base) : [],
    ...widths.flatMap((width) => memoryAccesses(base, width)),
    pattern(tree(Op.fence, []), asm`fence rw, rw`),
  ];
}
