/**
 * Integer arithmetic. Most instructions overwrite their first operand. Where a longer one leaves it alone, we select that,
 * and go back to the short one if the registers turn out to allow it.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { i32, i64, type ValueType } from "../../../core/dag/value_type.ts";
import type { Instruction } from "../../../core/machine/code.ts";
import { type Form, form } from "../../../core/machine/form.ts";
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
import { asm, commuting, having, imm, type Piece, piece } from "../../kit/asm.ts";
import { c, k, operations, p, x, y } from "../../kit/vocabulary.ts";
import { LONG, R } from "../registers.ts";

/** A type, and the letter that its instructions have. */
export const WIDTHS: readonly (readonly [ValueType, string])[] = [[i32, ""], [i64, "g"]];

export const place: Term = fragment("address")(p);
export const memory: Piece = R.at(p, LONG);
export const longer: Piece = R.at(p, LONG, "y");
export const SETS: Piece = having({ writesFlags: true });

const shorter = new Map<Form, Form>();

/** The instruction `long`, which is `short` wherever its result and its first operand share a register. */
function distinct(long: string, short: string, second: Piece, more: Piece | string = ""): Emit {
  const made = asm`${long} ${R.out}, ${R(x)}, ${second}${more}${having({ prefersTie: 1, writesFlags: true })}`;
  shorter.set(
    made.form,
    form(made.form.syntax.replace(`${long} {0}, {1}`, `${short} {0}`), made.form.operands, made.form),
  );
  return made;
}

export function shorten(instructions: Instruction[]): Instruction[] {
  return instructions.map((instruction) => {
    const { form, operands, position } = instruction;
    const short = shorter.get(form);
    const [result, first, second] = operands;
    if (short && result === first) return { form: short, operands, position };
    return short && form.commutes && result === second
      ? { form: short, operands: [result, second, first], position }
      : instruction;
  });
}

const inPlace = (mnemonic: string | Piece, second: Piece): Emit => asm`${mnemonic} ${R.tied(x)}, ${second}${SETS}`;
const unary = (mnemonic: string, more: Piece | string = ""): Emit => asm`${mnemonic} ${R.out}, ${R(x)}${more}`;

function sized(type: ValueType, match: Tree, output: Output, when?: Expression): Pattern {
  return pattern(typed(type, match), output, { when });
}

function arithmetic([type, g]: typeof WIDTHS[number]): Pattern[] {
  const letters = { add: "a", sub: "s", and: "n", or: "o", xor: "x" };
  const small = fits(c, 16);
  const word = fits(c, 32);
  return [
    ...operations(
      type,
      [x, y],
      letters,
      (name, op) => distinct(`${name}${g}rk`, `${name}${g}r`, R(y), op === Op.sub ? "" : commuting),
    ),
    ...operations(
      type,
      [x, load(place)],
      { ...letters, mul: "ms" },
      (name) => inPlace(piece`${name}${g || longer}`, memory),
    ),
    sized(type, add(x, constant(c)), distinct(`a${g}hik`, `a${g}hi`, imm(c)), small),
    sized(type, add(x, constant(c)), inPlace(`a${g}fi`, imm(c)), word),
    sized(type, mul(x, y), inPlace(`ms${g}r`, piece`${R(y)}${commuting}`)),
    sized(type, mul(x, constant(c)), inPlace(`m${g}hi`, imm(c)), small),
    sized(type, mul(x, constant(c)), inPlace(`ms${g}fi`, imm(c)), word),
    sized(type, neg(x), unary(`lc${g}r`, SETS)),
    sized(type, tree(Op.abs, [x]), unary(`lp${g}r`, SETS)),
    sized(type, tree(Op.bswap, [x]), unary(`lrv${g}r`)),
    ...operations(
      type,
      [x, y],
      { sdiv: 1, srem: 0 },
      (at) => asm`lg${g ? "" : "f"}r %r1, ${R(x)}\ndsg${g ? "" : "f"}r %r0, ${R(y)}\nl${g}r ${R.out}, %r${at}`,
    ),
    ...operations(
      type,
      [x, y],
      { udiv: 1, urem: 0 },
      (at) => asm`l${g}hi %r0, 0\nl${g}r %r1, ${R(x)}\ndl${g}r %r0, ${R(y)}\nl${g}r ${R.out}, %r${at}`,
    ),
  ];
}

/** A count is written as an address, of which six bits are used. */
function shifts([type, g]: typeof WIDTHS[number]): Pattern[] {
  const counts: readonly (readonly [Term, Piece])[] = [
    [y, piece`0(${R(y)})`],
    [constant(c), imm(bitAnd(c, type.bits - 1))],
    ...g ? [[zext(y), piece`0(${R(y)})`] as const, [and(y, constant(63)), piece`0(${R(y)})`] as const] : [],
  ];
  const three = (name: string, count: Piece): Emit => asm`${name} ${R.out}, ${R(x)}, ${count}${SETS}`;
  return counts.flatMap(([term, count]) => [
    ...operations(
      type,
      [x, term],
      { shl: "sll", lshr: "srl", ashr: "sra" },
      (name) => g ? three(`${name}g`, count) : distinct(`${name}k`, name, count),
    ),
    sized(type, tree(Op.rotl, [x, term]), three(`rll${g}`, count)),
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

function masks([type, g]: typeof WIDTHS[number]): Pattern[] {
  const mask = unsigned(c, type.bits);
  const signedMask = g ? c : mask;
  const isCount = within(k, 1, type.bits - 1);
  const low = (name: string, bits: number): Emit =>
    inPlace(`${name}il${bits === 16 ? "l" : "f"}`, imm(unsigned(c, bits)));
  const upperIs = (bits: number, value: number): Expression =>
    bits === type.bits ? 1 : equal(shiftRight(c, bits), value);
  return [
    ...([[8, "c", "b"], [16, "h", "h"], [32, "f", "f"]] as const).filter(([bits]) => bits < type.bits).flatMap((
      [bits, zero, sign],
    ) => [
      sized(type, and(x, constant(2 ** bits - 1)), unary(`ll${g}${zero}r`)),
      sized(type, sextInReg(bits, x), unary(`l${g}${sign}r`)),
    ]),
    sized(type, and(x, constant(c)), low("n", 16), upperIs(16, -1)),
    sized(type, and(x, constant(c)), field(signedMask, 0), isRun(signedMask)),
    sized(type, and(x, constant(c)), low("n", 32), upperIs(32, -1)),
    ...operations(type, [x, constant(c)], { or: "o" }, (name) => low(name, 16), { when: upperIs(16, 0) }),
    ...operations(type, [x, constant(c)], { or: "o", xor: "x" }, (name) => low(name, 32), { when: upperIs(32, 0) }),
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

function resizes(): Pattern[] {
  const word = ofType(i32, x);
  const copy = unary("lgr", having({ isCopy: true }));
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
    sized(i32, tree(Op.ctlz, [x]), asm`llgfr %r0, ${R(x)}\nflogr %r0, %r0\nahik ${R.out}, %r0, -32${SETS}`),
  ];
}

export function integerPatterns(): Pattern[] {
  return [...WIDTHS.flatMap(arithmetic), ...WIDTHS.flatMap(shifts), ...WIDTHS.flatMap(masks), ...resizes()];
}
