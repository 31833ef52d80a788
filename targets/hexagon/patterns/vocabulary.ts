/**
 * The views of registers that patterns are written with.
 *
 * @module
 */

import {
  all,
  asm,
  type Emit,
  equal,
  type Expression,
  having,
  i32,
  i64,
  isFalse,
  Op,
  opOf,
  type Output,
  type Pattern,
  pattern,
  type Piece,
  piece,
  type RegisterView,
  type Tree,
  typed,
  type Variable,
  viewOf,
} from "../../kit/mod.ts";
import { GENERAL, PAIR, PREDICATE } from "../registers.ts";

export const R: RegisterView = viewOf(GENERAL);
export const D: RegisterView = viewOf(PAIR);
export const P: RegisterView = viewOf(PREDICATE);
/** The halves of a pair. */
export const LOW: RegisterView = D.as("low");
export const HIGH: RegisterView = D.as("high");

/** Like `asm`, for an instruction that touches nothing but its operands, and so may move to any packet. */
export function pure(strings: TemplateStringsArray, ...values: readonly (string | number | Piece)[]): Emit {
  return asm`${piece(strings, ...values)}${having({ isPure: true })}`;
}

/** A pattern that gives an `i32`. */
export function word(match: Tree, output: Output, when?: Expression): Pattern {
  return pattern(typed(i32, match), output, { when });
}

/** A pattern that gives an `i64`. */
export function pair(match: Tree, output: Output, when?: Expression): Pattern {
  return pattern(typed(i64, match), output, { when });
}

/** Whether none of these is a constant. Two instructions that hold their constants beat one that needs a register for it. */
export function areVariable(...operands: Variable[]): Expression {
  return all(...operands.map((operand) => isFalse(equal(opOf(operand), Op.constant))));
}
