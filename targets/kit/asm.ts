/**
 * Declares an instruction by writing it as it is printed, with its operands in place:
 * `` asm`add ${R.out}, ${R(x)}, ${imm(c)}` ``. That gives both the form, and what a pattern fills it with.
 *
 * @module
 */

import * as spec from "../../core/machine/form.ts";
import type { OffsetRange, OperandSpec, Traits } from "../../core/machine/form.ts";
import { NO_REGISTER, type Register, type RegisterClass } from "../../core/machine/register.ts";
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
}

/** Some of an instruction's text. */
export interface Piece {
  /** Its text and its operands, in order. */
  readonly parts: readonly (string | Mention)[];
  /** What it adds to the instruction's traits. */
  readonly traits?: Traits;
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

/** The specs of second results. */
const spares = new WeakSet<readonly OperandSpec[]>();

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
  spares.add(results[1]);
  function as(modifier: string): RegisterView {
    const tie = (def: number) => (input: Output): Piece => ({
      parts: [{ specs: results[def], modifier }, { specs: ties[def], input, modifier: undefined }],
    });
    return Object.assign((input: Output): Piece => mention(use, input, modifier), {
      out: mention(results[0], undefined, modifier),
      early: mention(early, undefined, modifier),
      spare: mention(results[1], undefined, modifier),
      tied: tie(0),
      consumed: tie(1),
      at: (input: Output, offsets?: OffsetRange, how = ""): Piece =>
        mention(address, input, how, offsets && { offsets }),
      as,
    });
  }
  return as("");
}

const [IMMEDIATE, CONDITION, SYMBOL, BLOCK, TABLE] = [
  spec.immediate,
  spec.condition,
  spec.symbol,
  spec.block,
  spec.table,
]
  .map((each) => [each]);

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
export const commuting: Piece = { parts: [], traits: { commutes: [-1, -1] } };

/** Text to put into instructions. */
export function piece(strings: TemplateStringsArray, ...values: readonly (string | number | Piece)[]): Piece {
  const parts: (string | Mention)[] = [strings[0]];
  const traits: Traits = {};
  values.forEach((value, i) => {
    if (typeof value === "object") Object.assign(traits, value.traits);
    parts.push(...typeof value === "object" ? value.parts : [String(value)], strings[i + 1]);
  });
  return { parts, traits };
}

function isResult({ specs: [{ kind }] }: Mention): boolean {
  return kind === "def" || kind === "earlyDef";
}

/** An instruction, of one line or several. Its operands are its results, and then the rest in order of appearance. */
export function asm(strings: TemplateStringsArray, ...values: readonly (string | number | Piece)[]): Emit {
  const { parts, traits } = piece(strings, ...values);
  const mentions = parts.filter((part) => typeof part !== "string");
  const isSame = (a: Mention, b: Mention): boolean => a.specs === b.specs && a.input === b.input;
  const distinct = mentions.filter((each, i) => mentions.findIndex((other) => isSame(each, other)) === i);
  const results = distinct.filter(isResult).sort((a, b) => Number(spares.has(a.specs)) - Number(spares.has(b.specs)));
  const operands = [...results, ...distinct.filter((each) => !isResult(each))];
  const indexOf = (wanted: Mention): number =>
    operands.slice(0, operands.findIndex((each) => isSame(each, wanted))).reduce(
      (sum, { specs }) => sum + specs.length,
      0,
    );
  const textOf = (part: string | Mention): string =>
    typeof part === "string"
      ? part
      : part.modifier === undefined
      ? ""
      : `{${indexOf(part)}${part.modifier && `:${part.modifier}`}}`;
  const uses = operands.filter(({ specs }) => specs.length === 1 && specs[0].kind === "use").map(indexOf);
  const commutes = traits!.commutes && uses.length === 2 ? [uses[0], uses[1]] as const : undefined;
  const syntax = parts.map(textOf).join("").split("\n").map((line) => line.trim()).join("\n");
  return {
    kind: "emit",
    form: spec.form(syntax, operands.map(({ specs }) => specs), { ...traits, commutes }),
    inputs: operands.flatMap(({ input }) => input ?? []),
  };
}
