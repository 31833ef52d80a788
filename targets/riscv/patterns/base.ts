/**
 * How patterns write integer instructions, for either size of word.
 *
 * @module
 */

import {
  asm,
  type Emit,
  type Expression,
  fragment,
  i32,
  imm,
  type Output,
  p,
  type Piece,
  piece,
  type RegisterView,
  sym,
  type Term,
  type ValueType,
  viewOf,
  x,
  y,
} from "../../kit/mod.ts";
import { OFFSETS, type Word } from "../registers.ts";

export const place: Term = fragment("address")(p);

/** The type, the suffix of its instructions, and two operands of which only that many bits are read. */
export type Width = readonly [type: ValueType, suffix: string, left: Term, right: Term];

/** An `i32` on RV64. */
export const LOW_HALF: Width = [i32, "w", fragment("low")(x), fragment("low")(y)];

export interface Base {
  readonly word: Word;
  /** The integers that have registers, a word first. */
  readonly widths: readonly Width[];
  readonly R: RegisterView;
  /** The operand for `place`. */
  readonly memory: Piece;
  readonly binary: (mnemonic: string) => Emit;
  readonly unary: (mnemonic: string, input?: Output) => Emit;
  readonly withConstant: (mnemonic: string, value: Expression, input?: Output) => Emit;
  /** Moves a field to the top, and then down to its place. */
  readonly field: (up: Expression, shift: "srli" | "srai", down?: Expression) => Emit;
  /** The word at a symbol or in the pool, or with a `kind`, the symbol's entry of that kind in the GOT. */
  readonly loaded: (input: Output, kind?: string) => Emit;
}

/** The instruction after it completes the address with `%pcrel_lo(1b)`. */
export function upperAddress(register: Piece, input: Output, kind = "pcrel_hi"): Piece {
  return piece`1:\nauipc ${register}, %${kind}(${sym(input)})`;
}

export function baseOf(word: Word): Base {
  const R = viewOf(word.general);
  const withConstant: Base["withConstant"] = (mnemonic, value, input = x) =>
    asm`${mnemonic} ${R.out}, ${R(input)}, ${imm(value)}`;
  return {
    word,
    widths: [[word.type, "", x, y], ...word.isWide ? [LOW_HALF] : []],
    R,
    memory: R.at(p, OFFSETS),
    binary: (mnemonic) => asm`${mnemonic} ${R.out}, ${R(x)}, ${R(y)}`,
    unary: (mnemonic, input = x) => asm`${mnemonic} ${R.out}, ${R(input)}`,
    withConstant,
    field: (up, shift, down = up) => withConstant(shift, down, withConstant("slli", up)),
    loaded: (input, kind) => asm`${upperAddress(R.out, input, kind)}\nl${word.size} ${R.out}, %pcrel_lo(1b)(${R.out})`,
  };
}
