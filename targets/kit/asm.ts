/**
 * Declares an instruction by writing it as it is printed, with its operands in place:
 * `` asm`add ${R.out}, ${R(x)}, ${imm(c)}` ``. That gives both the form, and what a pattern fills it with.
 *
 * @module
 */

import * as spec from "../../core/machine/form.ts";
import type { OffsetRange, OperandSpec, Traits } from "../../core/machine/form.ts";
import { NO_REGISTER, type Register, type RegisterClass } from "../../core/machine/register.ts";
import { hole } from "../../core/machine/template.ts";
import type { Emit, Output } from "../../core/pattern/pattern.ts";
import type { Expression } from "../../core/pattern/term.ts";

/** One mention of an operand. Two with the same `specs` and `input` are one operand. */
export interface Mention {
  /** What the operand is. An address has three. */
  readonly specs: readonly OperandSpec[];
  /** What a pattern fills it with. */
  readonly input?: Output;
  /** How it is printed; `undefined` for not at all. */
  readonly modifier: string | undefined;
  /** It is a second result, which goes after the first among the operands. */
  readonly isSpare?: boolean;
}

/** Some of an instruction's template, with the operands that it mentions. */
export interface Piece {
  /** Its text and its operands, in order. */
  readonly parts: readonly (string | Mention)[];
  /** What it adds to the instruction's traits. */
  readonly traits?: Traits;
  /** It says that the instruction's two register inputs may be exchanged. */
  readonly isCommuting?: boolean;
}

/** Makes the operands that are registers of one class. Called with an input, it gives a register that is read. */
export interface RegisterView {
  (input: Output): Piece;
  /** The result. */
  readonly out: Piece;
  /** The result, if it is written while inputs are still being read. */
  readonly early: Piece;
  /** A second result, which nothing needs to read. */
  readonly spare: Piece;
  /** The result, which starts out as this input. */
  readonly tied: (input: Output) => Piece;
  /** The second result, which starts out as this input. */
  readonly consumed: (input: Output) => Piece;
  /** An address with its registers in this class. */
  readonly at: (input: Output, offsets?: OffsetRange, modifier?: string) => Piece;
  /** The same registers under another of the syntax's modifiers. */
  readonly as: (modifier: string) => RegisterView;
}

function mention(specs: readonly OperandSpec[], input?: Output, modifier = "", traits?: Traits): Piece {
  return { parts: [{ specs, input, modifier }], traits };
}

/** The operands of a class. With `fixed`, the result is always in that register. */
export function viewOf(registers: RegisterClass, fixed: Register = NO_REGISTER): RegisterView {
  const use = [spec.use(registers)];
  const address = spec.address(registers);
  const early = [spec.earlyDef(registers)];
  const results = [[spec.def(registers, fixed)], [spec.def(registers)]];
  const ties = [0, 1].map((def) => [spec.tied(registers, def)]);
  function as(modifier: string): RegisterView {
    const tie = (def: number) => (input: Output): Piece => ({
      parts: [{ specs: results[def], modifier, isSpare: def === 1 }, { specs: ties[def], input, modifier: undefined }],
    });
    return Object.assign((input: Output): Piece => mention(use, input, modifier), {
      out: mention(results[0], undefined, modifier),
      early: mention(early, undefined, modifier),
      spare: { parts: [{ specs: results[1], modifier, isSpare: true }] },
      tied: tie(0),
      consumed: tie(1),
      at: (input: Output, offsets?: OffsetRange, how = ""): Piece =>
        mention(address, input, how, offsets && { offsets }),
      as,
    });
  }
  return as("");
}

const IMMEDIATE = [spec.immediate];
const CONDITION = [spec.condition];
const SYMBOL = [spec.symbol];
const BLOCK = [spec.block];
const TABLE = [spec.table];

/** A number that is part of the instruction. */
export function imm(value: Expression, modifier?: string): Piece {
  return mention(IMMEDIATE, value, modifier);
}

/** A condition, in the target's own numbering. */
export function cond(code: Expression, modifier?: string): Piece {
  return mention(CONDITION, code, modifier);
}

/** A symbol and its offset, or a constant, which goes to the pool. */
export function sym(input: Output, modifier?: string): Piece {
  return mention(SYMBOL, input, modifier);
}

/** Where a conditional branch goes, at most `reach` bytes away. */
export function destination(reach?: number): Piece {
  return mention(BLOCK, undefined, "", { control: "branch", reach });
}

/** The label of the jump table that the instruction jumps through. */
export const jumpTable: Piece = mention(TABLE, undefined, "", { control: "indirect" });

/** Ends an instruction that has a delay slot. It prints the `nop` that is there unless `delaySlotFiller` finds better. */
export const delayed: Piece = { parts: ["\nnop"], traits: { delaySlot: "empty" } };

/** The same label, under one of the syntax's modifiers. */
export function tableUnder(modifier: string): Piece {
  return mention(TABLE, undefined, modifier, { control: "indirect" });
}

/** Prints nothing, and gives the instruction the operands that the text mentions. */
export function implicit({ parts, traits }: Piece): Piece {
  const mentions = parts.filter((part) => typeof part !== "string");
  return { parts: mentions.map((each) => ({ ...each, modifier: undefined })), traits };
}

/** Prints nothing, and gives the instruction these traits. */
export function having(traits: Traits): Piece {
  return { parts: [], traits };
}

/** Prints nothing, and says that the instruction's two register inputs may be exchanged. */
export const commuting: Piece = { parts: [], isCommuting: true };

/** Text to put into instructions. */
export function piece(strings: TemplateStringsArray, ...values: readonly (string | number | Piece)[]): Piece {
  const parts: (string | Mention)[] = [strings[0]];
  const traits: Traits = {};
  let isCommuting = false;
  values.forEach((value, i) => {
    if (typeof value === "object") {
      Object.assign(traits, value.traits);
      isCommuting ||= value.isCommuting === true;
      parts.push(...value.parts);
    } else parts.push(String(value));
    parts.push(strings[i + 1]);
  });
  return { parts, traits, isCommuting };
}

function isSame(a: Mention, b: Mention): boolean {
  return a.specs === b.specs && a.input === b.input;
}

function isResult({ specs: [{ kind }] }: Mention): boolean {
  return kind === "def" || kind === "earlyDef";
}

/** One mention of each operand: the results, and then the rest in order of appearance. */
function operandsOf(parts: Piece["parts"]): Mention[] {
  const mentions = parts.filter((part) => typeof part !== "string");
  const distinct = mentions.filter((each, i) => mentions.findIndex((other) => isSame(each, other)) === i);
  return [
    ...distinct.filter((each) => isResult(each) && !each.isSpare),
    ...distinct.filter((each) => each.isSpare),
    ...distinct.filter((each) => !isResult(each)),
  ];
}

/** The index of the mention's first spec among all the operands' specs. */
function indexOf(wanted: Mention, operands: readonly Mention[]): number {
  const earlier = operands.slice(0, operands.findIndex((each) => isSame(each, wanted)));
  return earlier.reduce((sum, { specs }) => sum + specs.length, 0);
}

function textOf(part: string | Mention, operands: readonly Mention[]): string {
  if (typeof part === "string") return part;
  return part.modifier === undefined ? "" : hole(indexOf(part, operands), part.modifier);
}

/** The indices of the register inputs, if there are just two. */
function twoUses(operands: readonly Mention[]): Traits["commutes"] {
  const uses = operands.filter(({ specs }) => specs.length === 1 && specs[0].kind === "use");
  return uses.length === 2 ? [indexOf(uses[0], operands), indexOf(uses[1], operands)] : undefined;
}

/** An instruction, of one line or several. Its operands are its results, and then the rest in order of appearance. */
export function asm(strings: TemplateStringsArray, ...values: readonly (string | number | Piece)[]): Emit {
  const { parts, traits, isCommuting } = piece(strings, ...values);
  const operands = operandsOf(parts);
  const text = parts.map((part) => textOf(part, operands)).join("");
  const template = text.split("\n").map((line) => line.trim()).join("\n");
  const commutes = isCommuting ? twoUses(operands) : traits!.commutes;
  return {
    kind: "emit",
    form: spec.form(template, operands.map(({ specs }) => specs), { ...traits, commutes }),
    inputs: operands.flatMap(({ input }) => input ?? []),
  };
}
