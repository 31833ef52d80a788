/**
 * Declares Thumb's instructions, each with the operands for which it has a narrow encoding of 16 bits. The assembler
 * takes that encoding wherever it can, so a pass only has to bring it within reach, and may count on it.
 *
 * Most narrow encodings name only r0 to r7, the _low_ registers. Those that compute set the flags, except in an IT block.
 *
 * @module
 */

import type { Displacement, Instruction, Operand } from "../../../core/machine/code.ts";
import type { Form, Traits } from "../../../core/machine/form.ts";
import { NO_REGISTER } from "../../../core/machine/register.ts";
import type { Emit } from "../../../core/pattern/pattern.ts";
import { asm, having, type Piece, piece } from "../../kit/asm.ts";
import { isThumbImmediate } from "../immediates.ts";
import { conditionFor, type Literal, type Predication, type Shape } from "../instruction_set.ts";
import { STACK_POINTER } from "../registers.ts";

type Test = (operands: readonly Operand[]) => boolean;

/** What the late passes know of an instruction. */
export interface ThumbTraits {
  /** Its exact size, or the most that it can have. */
  readonly bytes?: (operands: readonly Operand[]) => number;
  /** Whether its `flagSetting` form can hold these operands. */
  readonly canSetFlags?: Test;
  /** It compares a register with an immediate. */
  readonly comparesImmediate?: boolean;
  /** It is `it` and one instruction. This is that instruction alone, and whether its condition is the opposite one. */
  readonly predicated?: { readonly bare: Form; readonly isOpposite: boolean };
  readonly literal?: Literal;
}

export function traitsOf({ targetTraits }: Form): ThumbTraits {
  return targetTraits ?? {};
}

export function isLow(register: Operand): boolean {
  return register as number < 8;
}

/** The index of the instruction's condition among its operands, or -1. */
export function conditionAt({ form }: Instruction): number {
  return form.operands.findIndex(({ kind }) => kind === "condition");
}

function isUpTo(value: Operand, most: number, step = 1): boolean {
  return Number(value) >= 0 && Number(value) <= most && Number(value) % step === 0;
}

const always: Test = () => true;
const allLow: Test = (operands) => operands.every((each) => typeof each === "bigint" || isLow(each));
const inPlace: Test = ([result, first]) => result === first;
const lowInPlace: Test = (operands) => allLow(operands) && inPlace(operands);
const lowWithByte: Test = ([register, value]) => isLow(register) && isUpTo(value, 255);
const shortSum: Test = (operands) => allLow(operands) && isUpTo(operands[2], inPlace(operands) ? 255 : 7);
const movesStack: Test = (operands) =>
  operands[0] === STACK_POINTER && inPlace(operands) && isUpTo(operands[2], 508, 4);
const addressesStack: Test = ([result, base, offset]) =>
  isLow(result) && base === STACK_POINTER && isUpTo(offset, 1020, 4);

interface Narrowing {
  /** When the instruction is narrow as it stands. */
  readonly plain?: Test;
  /** When its flag-setting form is narrow. */
  readonly setting?: Test;
  /** When it has a flag-setting form at all, if that is not always. */
  readonly canSetFlags?: Test;
}

function rows(table: readonly (readonly [mnemonics: string, Narrowing])[]): Map<string, Narrowing> {
  return new Map(table.flatMap(([mnemonics, row]) => mnemonics.split(" ").map((mnemonic) => [mnemonic, row])));
}

/** Twelve plain bits can be added, but not so as to set the flags. */
const holdsImmediate: Test = ([result, , value]) => result !== STACK_POINTER && isThumbImmediate(Number(value));

const NARROWINGS: Readonly<Record<Shape, ReadonlyMap<string, Narrowing>>> = {
  registers: rows([
    ["add", { plain: inPlace, setting: allLow }],
    ["sub mvn", { setting: allLow }],
    ["adds subs tst rev rev16 revsh sxtb sxth uxtb uxth", { plain: allLow }],
    ["and orr eor bic adc sbc lsl lsr asr ror", { setting: lowInPlace }],
    ["mul", { setting: lowInPlace, canSetFlags: lowInPlace }],
    ["cmp mov", { plain: always }],
  ]),
  immediate: rows([
    ["add", { plain: (all) => movesStack(all) || addressesStack(all), setting: shortSum, canSetFlags: holdsImmediate }],
    ["sub", { plain: movesStack, setting: shortSum, canSetFlags: holdsImmediate }],
    ["adds subs", { plain: shortSum }],
    ["lsls", { plain: allLow }],
    ["rsb", { setting: (operands) => allLow(operands) && operands[2] === 0n }],
    ["lsl lsr asr", { setting: allLow }],
    ["and orr eor bic", { setting: () => false }],
    ["mov", { setting: lowWithByte }],
    ["cmp", { plain: lowWithByte }],
  ]),
};

const COMMUTING = ["add", "adc", "and", "orr", "eor", "mul"];

function sized(isNarrow: Test | undefined, more: ThumbTraits = {}): Traits {
  return { targetTraits: { bytes: (operands) => isNarrow?.(operands) ? 2 : 4, ...more } satisfies ThumbTraits };
}

export function instruction(mnemonic: string, operands: Piece, shape?: Shape): Emit {
  const row = shape && NARROWINGS[shape].get(mnemonic);
  if (!row) return asm`${mnemonic} ${operands}`;
  const { plain, setting, canSetFlags = always } = row;
  const traits: Traits = {
    ...sized(plain, { canSetFlags, comparesImmediate: mnemonic === "cmp" && shape === "immediate" }),
    flagSetting: setting && asm`${mnemonic}s ${operands}${having({ ...sized(setting), writesFlags: true })}`.form,
    prefersTie: setting === lowInPlace || setting === shortSum ? 1 : undefined,
    commutes: shape === "registers" && COMMUTING.includes(mnemonic) ? [1, 2] : undefined,
  };
  return asm`${mnemonic} ${operands}${having(traits)}`;
}

export function predicated(mnemonic: string, operands: Piece, predication: Predication = {}): Emit {
  const { isOpposite = false, suffix = "", shape } = predication;
  const condition = conditionFor(isOpposite);
  const line = piece`${mnemonic}${condition}${suffix} ${operands}`;
  // The operands are the result, the condition, what the result was, and the source.
  const isNarrow: Test = (all) => mnemonic === "mov" && (shape === "registers" || lowWithByte([all[0], all[3]]));
  const bare = asm`${line}${having(sized(isNarrow))}`.form;
  const targetTraits: ThumbTraits = { bytes: (all) => isNarrow(all) ? 4 : 6, predicated: { bare, isOpposite } };
  return asm`it ${condition}\n${line}${having({ targetTraits })}`;
}

/** The operands are the value's register and the address. */
export function accessing(bytes: number, isSigned = false): Traits {
  return sized(([value, base, index, place]) => {
    const { offset, scale, mode } = place as Displacement;
    if (!isLow(value) || mode !== "") return false;
    if (index !== NO_REGISTER) return isLow(base) && isLow(index) && scale === 1;
    if (base === STACK_POINTER) return bytes === 4 && isUpTo(offset, 1020, 4);
    return isLow(base) && !isSigned && isUpTo(offset, 31 * bytes, bytes);
  });
}
