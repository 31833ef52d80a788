/**
 * The flexible second operand that most instructions take: an immediate, or a register that is shifted on its way.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import type { Traits } from "../../../core/machine/form.ts";
import { bitXor, minus, unsigned, within } from "../../../core/pattern/expressions.ts";
import type { Emit, Output } from "../../../core/pattern/pattern.ts";
import { constant, type Expression, type Term } from "../../../core/pattern/term.ts";
import { ashr, lshr, rotl, rotr, shl } from "../../../core/pattern/trees.ts";
import { asm, having, imm, type Piece, piece } from "../../kit/asm.ts";
import { c, k, n, x, y } from "../../kit/vocabulary.ts";
import type { InstructionSet, Shape } from "../instruction_set.ts";
import { R } from "../registers.ts";

export const inverted = (value: Expression): Expression => bitXor(value, -1);
export const literal = (value: Expression): Piece => piece`#${imm(unsigned(value, 32))}`;

export const SETS: Piece = having({ writesFlags: true });

/** What an operand matches, how it is written, when it may be, and its shape unless it is shifted. */
export type Flexible = readonly [term: Term, text: Piece, when?: Expression, shape?: Shape];

export const SHIFTS = [[shl, "lsl"], [lshr, "lsr"], [ashr, "asr"], [rotr, "ror"]] as const;

export function plain({ isSmall }: InstructionSet): Flexible[] {
  return [[y, R(y), undefined, "registers"], [constant(c), literal(c), isSmall(c), "immediate"]];
}

/** Thumb shifts an operand only by a constant. */
export function shifted({ isThumb }: InstructionSet): Flexible[] {
  return [
    ...SHIFTS.flatMap(([shift, name]): Flexible[] => [
      [shift(y, constant(k)), piece`${R(y)}, ${name} #${imm(k)}`, within(k, 1, 31)],
      ...isThumb ? [] : [[shift(y, n), piece`${R(y)}, ${name} ${R(n)}`] as const],
    ]),
    [rotl(y, constant(k)), piece`${R(y)}, ror #${imm(minus(32, k))}`, within(k, 1, 31)],
  ];
}

/** Lets a sum and its carry, or two equal comparisons, be one instruction. */
export function yielding(values: readonly string[], flags?: string, isSymmetric = false): Piece {
  const traits: Traits = { yields: { values, flags, isSymmetric }, writesFlags: flags !== undefined };
  return having(traits);
}

/** An instruction that has only one size. */
export function withOperand(mnemonic: string, second: Piece, first: Output = x): Emit {
  return asm`${mnemonic} ${R.out}, ${R(first)}, ${second}`;
}

const STEPS: Readonly<Record<string, Traits["addsImmediate"]>> = { add: 1, sub: -1 };

/** An immediate that is added or subtracted may later become the step of an access. */
export function computing(
  set: InstructionSet,
  mnemonic: string,
  second: Piece,
  shape?: Shape,
  first: Output = x,
): Emit {
  const stepping = having({ addsImmediate: shape === "immediate" ? STEPS[mnemonic] : undefined });
  return set.instruction(mnemonic, piece`${R.out}, ${R(first)}, ${second}${stepping}`, shape);
}

export function withLiteral(set: InstructionSet, mnemonic: string, value: Expression, first: Output = x): Emit {
  return computing(set, mnemonic, literal(value), "immediate", first);
}

/** It sets the carry that `op` asks about. */
export function carrying(set: InstructionSet, op: Op, [, second, , shape]: Flexible): Emit {
  const name = op === Op.uaddOverflow || op === Op.saddOverflow ? "add" : "sub";
  return computing(set, `${name}s`, piece`${second}${yielding([name], name, name === "add")}`, shape);
}
