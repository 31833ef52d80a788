/**
 * Integer arithmetic. Most instructions overwrite their first operand. Where a longer one leaves it alone, we select that,
 * and go back to the short one if the registers turn out to allow it.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { i32, i64, type ValueType } from "../../../core/dag/value_type.ts";
import type { Instruction } from "../../../core/machine/code.ts";
import {
  all,
  bitAnd,
  equal,
  fits,
  minus,
  shiftLeft,
  shiftRight,
  unsigned,
  within,
} from "../../../core/pattern/expressions.ts";
import { type Emit, type Output, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import {
  constant,
  type Expression,
  fragment,
  ofType,
  primitive,
  type Term,
  type Tree,
  tree,
  typed,
} from "../../../core/pattern/term.ts";
import {
  add,
  and,
  anyext,
  load,
  lshr,
  mul,
  neg,
  sext,
  sextInReg,
  shl,
  trunc,
  zext,
} from "../../../core/pattern/trees.ts";
import { bitLength, trailingZeros } from "../../../core/support/bits.ts";
import { asm, commuting, having, imm, implicit, type Piece, piece } from "../../kit/asm.ts";
import { c, k, operations, p, x, y } from "../../kit/vocabulary.ts";
import { LONG, R } from "../registers.ts";

export const WIDTHS: readonly ValueType[] = [i32, i64];

/** The first for a type of 32 bits, and the second for one of 64. */
export function byWidth<Choice>({ bits }: ValueType, narrow: Choice, wide: Choice): Choice {
  return bits === 32 ? narrow : wide;
}

export const place: Term = fragment("address")(p);
export const memory: Piece = R.at(p, LONG);
/** Ends a mnemonic with the `y` of its long-displacement spelling, where the offset needs that. */
export const longer: Piece = R.at(p, LONG, "y");
export const SETS: Piece = having({ writesFlags: true });

/** The instruction `long`, which is `short` wherever its result and its first operand share a register. */
function distinct(long: string, short: string, second: Piece, more: Piece | string = ""): Emit {
  const traits = piece`${more}${having({ prefersTie: 1, writesFlags: true })}`;
  const { form: twoAddress } = asm`${short} ${R.out}${implicit(R(x))}, ${second}${traits}`;
  return asm`${long} ${R.out}, ${R(x)}, ${second}${traits}${having({ twoAddress })}`;
}

export function shorten(instructions: Instruction[]): Instruction[] {
  return instructions.map((instruction) => {
    const { form: { twoAddress, commutes }, operands, position } = instruction;
    if (twoAddress === undefined) return instruction;
    const [result, first, second] = operands;
    if (result === first) return { form: twoAddress, operands, position };
    return commutes && result === second
      ? { form: twoAddress, operands: [result, second, first], position }
      : instruction;
  });
}

const inPlace = (mnemonic: string | Piece, second: Piece): Emit => asm`${mnemonic} ${R.tied(x)}, ${second}${SETS}`;
const unary = (mnemonic: string, more: Piece | string = ""): Emit => asm`${mnemonic} ${R.out}, ${R(x)}${more}`;

/** `distinct`, or its stand-in on the z10, which has only the short instructions. */
type Operate = typeof distinct;

const overwriting: Operate = (_, short, second, more = "") => inPlace(short, piece`${second}${more}`);

function sized(type: ValueType, match: Tree, output: Output, when?: Expression): Pattern {
  return pattern(typed(type, match), output, { when });
}

function arithmetic(type: ValueType, operate: Operate): Pattern[] {
  const ofRegisters = byWidth(
    type,
    { add: ["ark", "ar"], sub: ["srk", "sr"], and: ["nrk", "nr"], or: ["ork", "or"], xor: ["xrk", "xr"] },
    { add: ["agrk", "agr"], sub: ["sgrk", "sgr"], and: ["ngrk", "ngr"], or: ["ogrk", "ogr"], xor: ["xgrk", "xgr"] },
  );
  const fromMemory = byWidth(
    type,
    { add: "a", sub: "s", and: "n", or: "o", xor: "x", mul: "ms" },
    { add: "ag", sub: "sg", and: "ng", or: "og", xor: "xg", mul: "msg" },
  );
  const named = (narrow: string, wide: string): string => byWidth(type, narrow, wide);
  const small = fits(c, 16);
  const word = fits(c, 32);
  return [
    ...operations(
      type,
      [x, y],
      ofRegisters,
      ([long, short], op) => operate(long, short, R(y), op === Op.sub ? "" : commuting),
    ),
    ...operations(
      type,
      [x, load(place)],
      fromMemory,
      (name) => inPlace(type === i32 ? piece`${name}${longer}` : name, memory),
    ),
    sized(type, add(x, constant(c)), operate(named("ahik", "aghik"), named("ahi", "aghi"), imm(c)), small),
    sized(type, add(x, constant(c)), inPlace(named("afi", "agfi"), imm(c)), word),
    sized(type, mul(x, y), inPlace(named("msr", "msgr"), piece`${R(y)}${commuting}`)),
    sized(type, mul(x, constant(c)), inPlace(named("mhi", "mghi"), imm(c)), small),
    sized(type, mul(x, constant(c)), inPlace(named("msfi", "msgfi"), imm(c)), word),
    sized(type, neg(x), unary(named("lcr", "lcgr"), SETS)),
    sized(type, tree(Op.abs, [x]), unary(named("lpr", "lpgr"), SETS)),
    sized(type, tree(Op.bswap, [x]), unary(named("lrvr", "lrvgr"))),
    ...divisions(type),
  ];
}

/** A division works on the pair r0 and r1, and leaves the remainder in the first and the quotient in the second. */
function divisions(type: ValueType): Pattern[] {
  const signedDivision = byWidth(
    type,
    piece`lgfr %r1, ${R(x)}\ndsgfr %r0, ${R(y)}`,
    piece`lgr %r1, ${R(x)}\ndsgr %r0, ${R(y)}`,
  );
  const unsignedDivision = byWidth(
    type,
    piece`lhi %r0, 0\nlr %r1, ${R(x)}\ndlr %r0, ${R(y)}`,
    piece`lghi %r0, 0\nlgr %r1, ${R(x)}\ndlgr %r0, ${R(y)}`,
  );
  const taking = (division: Piece) => (register: string): Emit =>
    asm`${division}\n${byWidth(type, "lr", "lgr")} ${R.out}, ${register}`;
  return [
    ...operations(type, [x, y], { sdiv: "%r1", srem: "%r0" }, taking(signedDivision)),
    ...operations(type, [x, y], { udiv: "%r1", urem: "%r0" }, taking(unsignedDivision)),
  ];
}

/** A count is written as an address, of which six bits are used. */
function shifts(type: ValueType, operate: Operate): Pattern[] {
  const inRegister = piece`0(${R(y)})`;
  const counts: readonly (readonly [Term, Piece])[] = [
    [y, inRegister],
    [constant(c), imm(bitAnd(c, type.bits - 1))],
    ...type === i64 ? [[zext(y), inRegister] as const, [and(y, constant(63)), inRegister] as const] : [],
  ];
  const three = (name: string, count: Piece): Emit => asm`${name} ${R.out}, ${R(x)}, ${count}${SETS}`;
  const narrow = { shl: ["sllk", "sll"], lshr: ["srlk", "srl"], ashr: ["srak", "sra"] };
  const wide = { shl: "sllg", lshr: "srlg", ashr: "srag" };
  return counts.flatMap(([term, count]) => [
    ...type === i32
      ? operations(type, [x, term], narrow, ([long, short]) => operate(long, short, count))
      : operations(type, [x, term], wide, (name) => three(name, count)),
    sized(type, tree(Op.rotl, [x, term]), three(byWidth(type, "rll", "rllg"), count)),
  ]);
}

/** Of a run of ones, which may wrap round: its first and its last bit, numbered from the top. */
function runOf(mask: bigint): [number, number] | undefined {
  const wraps = mask < 0n && (mask & 1n) === 1n;
  const bits = BigInt.asUintN(64, wraps ? ~mask : mask);
  const low = trailingZeros(bits, 64);
  const high = bitLength(bits);
  if (bits === 0n || bits !== (1n << BigInt(high)) - (1n << BigInt(low))) return undefined;
  return wraps ? [64 - low, 63 - high] : [64 - high, 63 - low];
}

const isRun = primitive("isRun", (mask) => runOf(mask) !== undefined);
const [runStart, runEnd] = [0, 1].map((end) =>
  primitive(end ? "runEnd" : "runStart", (mask) => BigInt(runOf(mask)![end] + 128 * end))
);

/** Rotates left, and clears all but a run of bits. */
function field(mask: Expression, rotation: Expression): Emit {
  return unary("risbg", piece`, ${imm(runStart(mask))}, ${imm(runEnd(mask))}, ${imm(rotation)}${SETS}`);
}

function masks(type: ValueType): Pattern[] {
  const mask = unsigned(c, type.bits);
  const signedMask = type === i64 ? c : mask;
  const isCount = within(k, 1, type.bits - 1);
  const low = (mnemonic: string, bits: number): Emit => inPlace(mnemonic, imm(unsigned(c, bits)));
  const upperIs = (bits: number, value: number): Expression =>
    bits === type.bits ? 1 : equal(shiftRight(c, bits), value);
  const extensions = byWidth<readonly (readonly [bits: number, zero: string, sign: string])[]>(
    type,
    [[8, "llcr", "lbr"], [16, "llhr", "lhr"]],
    [[8, "llgcr", "lgbr"], [16, "llghr", "lghr"], [32, "llgfr", "lgfr"]],
  );
  return [
    ...extensions.flatMap(([bits, zero, sign]) => [
      sized(type, and(x, constant(2 ** bits - 1)), unary(zero)),
      sized(type, sextInReg(bits, x), unary(sign)),
    ]),
    sized(type, and(x, constant(c)), low("nill", 16), upperIs(16, -1)),
    sized(type, and(x, constant(c)), field(signedMask, 0), isRun(signedMask)),
    sized(type, and(x, constant(c)), low("nilf", 32), upperIs(32, -1)),
    ...operations(type, [x, constant(c)], { or: "oill" }, (name) => low(name, 16), { when: upperIs(16, 0) }),
    ...operations(type, [x, constant(c)], { or: "oilf", xor: "xilf" }, (name) => low(name, 32), {
      when: upperIs(32, 0),
    }),
    sized(
      type,
      and(lshr(x, constant(k)), constant(c)),
      field(mask, minus(64, k)),
      all(isCount, isRun(mask), equal(shiftRight(mask, minus(type.bits, k)), 0)),
    ),
    sized(
      type,
      and(shl(x, constant(k)), constant(c)),
      field(mask, k),
      all(isCount, isRun(mask), equal(unsigned(c, k), 0)),
    ),
  ];
}

function resizes(isZ196: boolean): Pattern[] {
  const word = ofType(i32, x);
  const copy = unary("lgr", having({ isCopy: true }));
  const lessHalf = isZ196 ? piece`ahik ${R.out}, %r0, -32` : piece`ahi %r0, -32\nlr ${R.out}, %r0`;
  return [
    sized(i32, trunc(ofType(i64, x)), copy),
    sized(i64, anyext(word), copy),
    sized(i64, sext(word), unary("lgfr")),
    sized(i64, zext(word), unary("llgfr")),
    sized(i64, shl(zext(word), constant(k)), field(shiftLeft(0xffffffff, k), k), within(k, 1, 31)),
    ...operations(i64, [x, sext(y)], { add: "agfr", sub: "sgfr", mul: "msgfr" }, (name) => inPlace(name, R(y))),
    ...operations(i64, [x, zext(y)], { add: "algfr", sub: "slgfr" }, (name) => inPlace(name, R(y))),
    sized(i64, tree(Op.mulhu, [x, y]), asm`lgr %r1, ${R(x)}\nmlgr %r0, ${R(y)}\nlgr ${R.out}, %r0`),
    sized(i64, tree(Op.ctlz, [x]), asm`flogr %r0, ${R(x)}\nlgr ${R.out}, %r0${SETS}`),
    sized(i32, tree(Op.ctlz, [x]), asm`llgfr %r0, ${R(x)}\nflogr %r0, %r0\n${lessHalf}${SETS}`),
  ];
}

/** `popcnt` counts each byte by itself. Their sum is gathered in the top one. */
function populationCounts(): Pattern[] {
  const counted = piece`popcnt ${R.out}, ${R(x)}${SETS}`;
  const fold = (count: number): Piece => piece`sllg %r0, ${R.out}, ${count}\nagr ${R.out}, %r0`;
  const ones = tree(Op.ctpop, [x]);
  return [
    pattern(typed(i64, ones), asm`${counted}\n${fold(32)}\n${fold(16)}\n${fold(8)}\nsrlg ${R.out}, ${R.out}, 56`),
    pattern(typed(i32, ones), asm`${counted}\n${fold(16)}\n${fold(8)}\nsrl ${R.out}, 24`),
  ];
}

export function integerPatterns(isZ196: boolean): Pattern[] {
  const operate = isZ196 ? distinct : overwriting;
  return [
    ...WIDTHS.flatMap((type) => arithmetic(type, operate)),
    ...WIDTHS.flatMap((type) => shifts(type, operate)),
    ...WIDTHS.flatMap(masks),
    ...resizes(isZ196),
    ...isZ196 ? populationCounts() : [],
  ];
}
