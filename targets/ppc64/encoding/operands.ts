/**
 * Reads a line's operands. To this machine each is a number or a symbol, whatever it stands for, and an address is two.
 *
 * @module
 */

import {
  type CodeBuffer,
  type Displacement,
  type holeIn,
  labelOf,
  misfit,
  NO_REGISTER,
  type Operand,
  type Register,
  type Tokens,
  wordOf,
} from "../../kit/mod.ts";
import { numberOf } from "../registers.ts";
import { bitOf, indexedPair } from "../syntax.ts";

/** A label, and the operators after it, such as `toc@ha`. */
export interface Reference {
  readonly label: string;
  readonly addend: number;
  readonly operators: string;
  /** The variable that a call of `__tls_get_addr` is for. */
  readonly marker?: Reference;
}

export type Argument = number | Reference;
export type Reader = (operands: readonly Operand[], out: CodeBuffer) => Argument;

type Hole = NonNullable<ReturnType<typeof holeIn>>;

const NAMED_NUMBERS: ReadonlyMap<string, number> = new Map(
  Object.entries({ lt: 0, gt: 1, eq: 2, so: 3, un: 3, sp: 1, rtoc: 2 }),
);

/** The number of a register, or of a bit in a field of the condition register. */
export function numberNamed(word: string): number | undefined {
  const digits = /^%?(?:r|f|vs?|cr)(\d\d?)$/.exec(word)?.[1];
  return digits === undefined ? NAMED_NUMBERS.get(word) : Number(digits);
}

/** A sum of products, such as `4*cr1+eq`. It is NaN if the text is none. */
function valueOf(text: string): number {
  const factor = (word: string): number => numberNamed(word) ?? (/^-?\d+$/.test(word) ? Number(word) : NaN);
  return text.split("+").reduce(
    (sum, term) => sum + term.split("*").reduce((product, word) => product * factor(word), 1),
    0,
  );
}

function textOf(tokens: Tokens): string {
  return tokens.map((token) => wordOf(token) ?? "?").join("");
}

function referenceTo(place: Displacement, operators: string, out: CodeBuffer): Reference {
  return { label: labelOf(place, out), addend: place.offset, operators };
}

function addressReaders({ index, modifier }: Hole): Reader[] {
  if (modifier === "x") {
    return [0, 1].map((part) => (operands) =>
      (operands[index + 2] as Displacement).offset === 0 ? indexedPair(operands, index)[part] : misfit()
    );
  }
  const offset: Reader = (operands, out) => {
    const place = operands[index + 2] as Displacement;
    if (operands[index + 1] !== NO_REGISTER) misfit();
    return place.mode ? referenceTo(place, place.mode, out) : place.offset;
  };
  return [offset, (operands) => operands[index] as Register];
}

/** `after` is the text that follows the hole. */
function holeReader({ index, holds, modifier }: Hole, after: string): Reader | undefined {
  const operators = modifier || after.slice(1);
  if (after !== "" && after[0] !== "@") return undefined;
  switch (holds) {
    case "register":
      return (operands) => numberOf(operands[index] as Register, modifier);
    case "immediate":
      return (operands) => Number(operands[index]);
    case "condition":
      return (operands) => bitOf(operands[index] as number, modifier);
    case "block":
    case "table":
      return (operands, { names }) => ({ label: names[holds](operands[index] as number), addend: 0, operators });
    default:
      return (operands, out) => referenceTo(operands[index] as Displacement, operators, out);
  }
}

/** What the global entry point adds to its own address. */
const TO_TOC = /^\.TOC\.-\.(?:\+(\d+))?$/;

function simpleReader(tokens: Tokens): Reader | undefined {
  const [first, ...rest] = tokens;
  if (first === undefined) return undefined;
  if (first.kind === "hole") return holeReader(first, textOf(rest));
  if (first.kind === "group") {
    const found = TO_TOC.exec(textOf(first.operands[0]));
    const reference = { label: ".TOC.", addend: Number(found?.[1] ?? 0), operators: `relative${textOf(rest)}` };
    return found ? () => reference : undefined;
  }
  if (first.kind === "localLabel") return (_, out) => ({ label: out.numbered(first.text), addend: 0, operators: "" });
  if (first.text === "__tls_get_addr") return () => ({ label: first.text, addend: 0, operators: "" });
  const value = valueOf(textOf(tokens));
  return Number.isNaN(value) ? undefined : () => value;
}

/** The readers for one operand; `undefined` stands for one that cannot be read. A call's marker is no operand of its own. */
export function readersOf(tokens: Tokens, isCall: boolean): (Reader | undefined)[] {
  const [first] = tokens;
  const last = tokens.at(-1);
  if (first?.kind === "hole" && first.holds === "address") return addressReaders(first);
  if (last?.kind !== "group" || tokens.length === 1) return [simpleReader(tokens)];
  if (last.bracket !== "(" || last.operands.length !== 1) return [undefined];
  const [outer, inner] = [tokens.slice(0, -1), last.operands[0]].map(simpleReader);
  if (!isCall || !outer || !inner) return [outer, inner];
  return [(operands, out) => {
    const [callee, marker] = [outer(operands, out), inner(operands, out)];
    return typeof callee === "number" || typeof marker === "number" ? misfit() : { ...callee, marker };
  }];
}
