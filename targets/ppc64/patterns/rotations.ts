/**
 * Shifts by constants, and masks. Each of the machine's instructions for them rotates a register to the left and keeps a
 * run of its bits. So every such tree is read as a _field_, a rotation and a mask, and is offered to each instruction:
 *
 *     (x >> 4) & 0xff      rotation 28, mask 0xff      rlwinm r, x, 28, 24, 31
 *
 * The machine numbers bits from the most significant.
 *
 * @module
 */

import {
  all,
  and,
  asm,
  bitAnd,
  bitOr,
  bitXor,
  c,
  constant,
  type Emit,
  equal,
  type Expression,
  i32,
  i64,
  imm,
  k,
  knownZeros,
  less,
  log2,
  lshr,
  minus,
  or,
  type Pattern,
  pattern,
  type Piece,
  plus,
  primitive,
  rotl,
  sext,
  shiftLeft,
  shiftRight,
  shl,
  type Term,
  trailingZeros,
  type Tree,
  typed,
  unsigned,
  within,
  x,
  y,
  zext,
} from "../../kit/mod.ts";
import { R } from "./integer.ts";

interface Field {
  readonly match: Tree;
  readonly rotation: Expression;
  /** Unsigned. It may be evaluated only where `when` holds. */
  readonly mask: Expression;
  readonly when: Expression;
}

/** Whether some bits are set, and those all lie side by side. */
export const isRun: (mask: Expression) => Expression = primitive(
  "isRun",
  (mask) => mask > 0n && (mask + (mask & -mask) & mask) === 0n,
);
export const lowestBit: (mask: Expression) => Expression = primitive(
  "lowestBit",
  (mask) => BigInt(trailingZeros(mask, 64)),
);

export function runLength(mask: Expression): Expression {
  return minus(plus(log2(mask), 1), lowestBit(mask));
}

/** The machine's numbers for a run's first and last bits, in a register of so many. */
export function boundsOf(mask: Expression, bits: number): [first: Piece, last: Piece] {
  return [imm(minus(bits - 1, log2(mask))), imm(minus(bits - 1, lowestBit(mask)))];
}

/** The fields of `source`, which binds `x` and has only the bits of `present`. */
function fieldsOf(bits: number, source: Term, present: bigint): Field[] {
  const when = within(k, 1, bits - 1);
  const own = unsigned(c, bits);
  const left = (mask: Expression): Expression => unsigned(shiftLeft(mask, k), bits);
  const shifts = [
    { move: shl, rotation: k, moved: left },
    { move: lshr, rotation: minus(bits, k), moved: (mask: Expression) => shiftRight(mask, k) },
    { move: rotl, rotation: k, moved: (mask: Expression) => bitOr(left(mask), shiftRight(mask, minus(bits, k))) },
  ];
  return [
    { match: and(source, constant(c)), rotation: 0, mask: bitAnd(own, present), when: 1 },
    ...shifts.flatMap(({ move, rotation, moved }) => [
      { match: move(source, constant(k)), rotation, mask: moved(present), when },
      { match: and(move(source, constant(k)), constant(c)), rotation, mask: bitAnd(own, moved(present)), when },
      { match: move(and(source, constant(c)), constant(k)), rotation, mask: moved(bitAnd(own, present)), when },
    ]),
  ];
}

function rotateWord(rotation: Expression, [first, last]: readonly Piece[]): Emit {
  return asm`rlwinm ${R.out}, ${R(x)}, ${imm(rotation)}, ${first}, ${last}`;
}

const WORD = 0xffffffffn;

/** A run within a word leaves the upper half clear. One that wraps round fills it. */
function wordPatterns({ match, rotation, mask, when }: Field): Pattern[] {
  const gap = bitXor(mask, WORD);
  const plain = rotateWord(rotation, boundsOf(mask, 32));
  const wrapping = rotateWord(rotation, [imm(minus(32, lowestBit(gap))), imm(minus(30, log2(gap)))]);
  const word = typed(i32, match);
  return [
    pattern(word, plain, { when: all(when, isRun(mask)) }),
    pattern(word, wrapping, { when: all(when, isRun(gap), equal(bitAnd(gap, 0x80000001), 0)) }),
    pattern(typed(i64, zext(word)), plain, { when: all(when, isRun(mask)) }),
    pattern(typed(i64, sext(word)), plain, { when: all(when, isRun(mask), less(mask, 2 ** 31)) }),
  ];
}

function doublewordPatterns({ match, rotation, mask, when }: Field): Pattern[] {
  const [first, last] = boundsOf(mask, 64);
  const way = (mnemonic: string, bound: Piece, suits: Expression): Pattern =>
    pattern(typed(i64, match), asm`${mnemonic} ${R.out}, ${R(x)}, ${imm(rotation)}, ${bound}`, {
      when: all(when, isRun(mask), suits),
    });
  return [
    way("rldicl", first, bitAnd(mask, 1)),
    way("rldicr", last, shiftRight(mask, 63)),
    way("rldic", first, equal(lowestBit(mask), rotation)),
  ];
}

/** `rlwimi` and `rldimi` put a shifted value above the bits of another. */
function insertions(): Pattern[] {
  const isClearAbove = (bits: number): Expression =>
    all(within(k, 1, bits - 1), equal(shiftRight(bitXor(knownZeros(y), (1n << BigInt(bits)) - 1n), k), 0));
  const joined = or(shl(x, constant(k)), y);
  return [
    pattern(typed(i32, joined), asm`rlwimi ${R.tied(y)}, ${R(x)}, ${imm(k)}, 0, ${imm(minus(31, k))}`, {
      when: isClearAbove(32),
    }),
    pattern(typed(i64, joined), asm`rldimi ${R.tied(y)}, ${R(x)}, ${imm(k)}, 0`, { when: isClearAbove(64) }),
    pattern(typed(i64, or(shl(zext(x), constant(32)), zext(y))), asm`rldimi ${R.tied(y)}, ${R(x)}, 32, 0`),
  ];
}

export function rotationPatterns(): Pattern[] {
  const [first, last] = boundsOf(c, 64);
  const upToRun = asm`rldicl ${R.out}, ${R(x)}, 0, ${first}`;
  return [
    ...fieldsOf(32, x, WORD).flatMap(wordPatterns),
    ...[...fieldsOf(64, x, WORD << 32n | WORD), ...fieldsOf(64, zext(x), WORD)].flatMap(doublewordPatterns),
    pattern(typed(i64, and(x, constant(c))), rotateWord(0, boundsOf(c, 32)), { when: all(isRun(c), less(c, 2 ** 32)) }),
    pattern(typed(i64, and(x, constant(c))), asm`rldicr ${R.out}, ${R(upToRun)}, 0, ${last}`, {
      when: all(isRun(c), less(2 ** 32, c)),
    }),
    ...insertions(),
  ];
}
