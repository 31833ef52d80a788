/**
 * Constants and addresses. Each form stands alone: what `movw` and `movt` cannot make lies in the code, just after the
 * instruction that reads it. In Thumb state, a late pass moves most such values to literal pools.
 *
 * @module
 */

import { i32 } from "../../../core/dag/value_type.ts";
import { all, bindsLocally, equal, fits, shiftRight, unsigned, within } from "../../../core/pattern/expressions.ts";
import { type Emit, type Output, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, type Expression, typed } from "../../../core/pattern/term.ts";
import { asm, having, imm, type Piece, piece, sym } from "../../kit/asm.ts";
import { threadLocalPatterns } from "../../kit/thread_local.ts";
import { bareSymbol, c, s, symbolLeaf } from "../../kit/vocabulary.ts";
import { type InstructionSet, type Literal, poolable, relativeAddress } from "../instruction_set.ts";
import { R } from "../registers.ts";
import { computing, inverted, literal } from "./operands.ts";

/** The ways to put a word in a register, the shortest first, and when each applies. */
export function moves(
  { isSmall }: InstructionSet,
  register: Piece,
  value: Expression,
): [Piece, Expression | undefined][] {
  const low = piece`movw ${register}, #${imm(unsigned(value, 16))}`;
  return [
    [piece`mov ${register}, ${literal(value)}`, isSmall(value)],
    [piece`mvn ${register}, ${literal(inverted(value))}`, isSmall(inverted(value))],
    [low, within(value, 0, 0xffff)],
    [piece`${low}\nmovt ${register}, #${imm(unsigned(shiftRight(value, 16), 16))}`, undefined],
  ];
}

type Way = readonly [Emit, when: Expression | undefined];

/** The `moves` into the result. The first may be narrow, and the last may give way to a literal. */
function constants(set: InstructionSet, value: Expression): Way[] {
  const [[, isSmall], ...others] = moves(set, R.out, value);
  return [
    [set.instruction("mov", piece`${R.out}, ${literal(value)}`, "immediate"), isSmall],
    ...others.map(([text, when]): Way => [asm`${text}${when ? "" : poolable("word")}`, when]),
  ];
}

export const DUPLICABLE: Piece = having({ isDuplicable: true });

/** Data in the code under the label 2, with a jump over it. */
export function skipping({ isThumb }: InstructionSet, data: Piece): Piece {
  return piece`b 3f\n${isThumb ? ".p2align 2\n" : ""}2:\n${data}\n3:${DUPLICABLE}`;
}

export function absoluteAddress(name: Piece): Piece {
  return piece`movw ${R.out}, #:lower16:${name}\nmovt ${R.out}, #:upper16:${name}${poolable("absolute")}`;
}

/** Finds the symbol's entry of this kind in the GOT, and takes what it holds. Of a `TLSGD` it takes the address. */
function throughGot(set: InstructionSet, input: Output, kind: Literal): Emit {
  const entry = piece`.word ${sym(input)}(${kind})${poolable(kind)}`;
  const isAddress = kind === "TLSGD";
  if (set.isThumb) {
    const load = isAddress ? "" : piece`ldr ${R.out}, [${R.out}]\n`;
    return asm`ldr ${R.out}, 2f\n1:\nadd ${R.out}, pc\n${load}${skipping(set, piece`${entry}+(2b-1b-4)`)}`;
  }
  // The word lies just where pc points.
  const use = isAddress ? piece`add ${R.out}, pc, ${R.out}` : piece`ldr ${R.out}, [pc, ${R.out}]`;
  return asm`ldr ${R.out}, 2f\n${use}\n${skipping(set, entry)}`;
}

/** Adds a symbol's offset to its `bare` address. */
export function plusOffset(set: InstructionSet, bare: Output, applies: Expression = 1): Pattern[] {
  return constants(set, s).map(([offset, when = 1]) =>
    pattern(symbolLeaf, computing(set, "add", R(offset), "registers", bare), { when: all(applies, when) })
  );
}

export function leafPatterns(set: InstructionSet): Pattern[] {
  const fromCode = (input: Output): Emit =>
    asm`${relativeAddress(set, R.out, sym(input))}${DUPLICABLE}${poolable("relative")}`;
  const fromGot = throughGot(set, bareSymbol, "GOT_PREL");
  return [
    ...constants(set, c).map(([output, when]) => pattern(typed(i32, constant(c)), output, { when })),
    pattern(symbolLeaf, fromCode(s), { when: all(bindsLocally(s), fits(s, 15)) }),
    // GNU as turns a local symbol into its section and an offset, so the GOT cannot serve for one.
    ...plusOffset(set, fromCode(bareSymbol), bindsLocally(s)),
    pattern(symbolLeaf, fromGot, { when: equal(s, 0) }),
    ...plusOffset(set, fromGot),
    ...threadLocalPatterns({
      pointer: asm`mrc p15, #0, ${R.out}, c13, c0, #3`,
      localexec: asm`ldr ${R.out}, 2f\n${skipping(set, piece`.word ${sym(s)}(TPOFF)`)}${poolable("TPOFF")}`,
      initialexec: throughGot(set, s, "GOTTPOFF"),
      generaldynamic: throughGot(set, s, "TLSGD"),
    }),
  ];
}
