/**
 * What patterns and frames must know of the two instruction sets, which unified syntax spells almost alike. Thumb's
 * record is in `thumb/`.
 *
 * @module
 */

import type { MemoryAccess, OffsetRange, Traits } from "../../core/machine/form.ts";
import type { Machine } from "../../core/machine/machine.ts";
import type { Register } from "../../core/machine/register.ts";
import type { Emit, Pattern } from "../../core/pattern/pattern.ts";
import { type Expression, primitive } from "../../core/pattern/term.ts";
import { asm, cond, having, type Piece, piece } from "../kit/asm.ts";
import { cc } from "../kit/vocabulary.ts";
import { isImmediate, piecesOf } from "./immediates.ts";

/** An instruction's operands are registers, but for a last one that may be an immediate. None is shifted. */
export type Shape = "registers" | "immediate";

/** How an instruction that runs only under the condition `cc` is written, besides its mnemonic and its operands. */
export interface Predication {
  /** It runs if the condition fails. */
  readonly isOpposite?: boolean;
  /** What follows the condition in its mnemonic. */
  readonly suffix?: string;
  readonly shape?: Shape;
}

export interface InstructionSet {
  readonly isThumb: boolean;
  readonly framePointer: Register;
  /** How far past an instruction's own address it finds pc. */
  readonly pcAhead: number;
  /** How many bytes away a jump's target can be, and a conditional branch's. */
  readonly jumpReach: number;
  readonly branchReach: number;
  /** The offsets of words and unsigned bytes, and what their indices can be multiplied by. */
  readonly far: { readonly offsets: OffsetRange; readonly scales: readonly number[] };
  /** The same for the other integers. */
  readonly near: InstructionSet["far"];
  readonly isImmediate: (value: number) => boolean;
  /** `isImmediate`, as a guard. */
  readonly isSmall: (value: Expression) => Expression;
  /** Immediates that make up a value, and share no bit. */
  readonly piecesOf: (value: number) => number[];
  /** Numbers that `add` and `sub` can hold, and that add up to a value. */
  readonly addendsOf: (value: number) => number[];
  /** An instruction of one line. One that has a shape may have a short encoding. */
  readonly instruction: (mnemonic: string, operands: Piece, shape?: Shape) => Emit;
  /** An instruction that runs only under the condition `cc`. */
  readonly predicated: (mnemonic: string, operands: Piece, predication?: Predication) => Emit;
  /** The lines that must precede an instruction whose mnemonic has this condition. */
  readonly onlyIf: (condition: string) => string;
  /** The traits of an integer's load or store. */
  readonly accessing: (bytes: number, isSigned?: boolean) => Traits;
  /** Those of an aligned word's, if it is neither volatile nor atomic. */
  readonly accessingWord: (kind: MemoryAccess["kind"]) => Traits;
  /** The patterns that only this set has. */
  readonly ownPatterns: () => Pattern[];
  readonly peephole: NonNullable<Machine["peephole"]>;
  readonly afterPlacing?: Machine["afterPlacing"];
}

/** What a literal pool can hold for an instruction, whose operands are a register and then the value. */
export type Literal =
  | "word"
  | "single"
  | "double"
  | "absolute"
  | "relative"
  | "GOT_PREL"
  | "GOTTPOFF"
  | "TLSGD"
  | "TPOFF";

/** Prints nothing, and says that the instruction's value may come from a literal pool instead. */
export function poolable(literal: Literal): Piece {
  return having({ targetTraits: { literal } });
}

/** The condition `cc` or its opposite, as part of a mnemonic. */
export function conditionFor(isOpposite = false): Piece {
  return piece`${cond(cc, isOpposite ? "not" : "")}${having({ readsFlags: true })}`;
}

/** Puts a label's address in a register, by its distance from the code. */
export function relativeAddress({ isThumb, pcAhead }: InstructionSet, register: Piece, label: Piece): Piece {
  return piece`movw ${register}, #:lower16:(${label}-(1f+${pcAhead}))
    movt ${register}, #:upper16:(${label}-(1f+${pcAhead}))
    1:
    add ${register}, pc${isThumb ? "" : piece`, ${register}`}`;
}

const REACH = 2 ** 25 - 8;

export const ARM: InstructionSet = {
  isThumb: false,
  framePointer: 11,
  pcAhead: 8,
  jumpReach: REACH,
  branchReach: REACH,
  far: { offsets: { least: -4095, most: 4095, withStep: true }, scales: [1, 2, 4, 8, 16] },
  near: { offsets: { least: -255, most: 255, withStep: true }, scales: [1] },
  isImmediate,
  isSmall: primitive("isImmediate", (value) => isImmediate(Number(value))),
  piecesOf,
  addendsOf: piecesOf,
  instruction: (mnemonic, operands) => asm`${mnemonic} ${operands}`,
  predicated: (mnemonic, operands, { isOpposite, suffix = "" } = {}) =>
    asm`${mnemonic}${conditionFor(isOpposite)}${suffix} ${operands}`,
  onlyIf: () => "",
  accessing: () => ({}),
  accessingWord: () => ({}),
  ownPatterns: () => [],
  peephole: (instructions) => instructions,
};
