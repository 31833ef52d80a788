/**
 * Reads a line's operands. Each gives one or more _fields_, and each field has a letter for its shape:
 *
 *     r  a general register      i  a number, or an operator such as `%lo(x)`     c  a set of flags
 *     f  a float register        l  a label                                       s  a state register
 *     [  opens an address        ]  closes it                                     m  a marker such as `%tie_add(x)`
 *
 * A sum is its terms, the register first, so `[8 + %o0]` has the shape `[r+i]`.
 *
 * @module
 */

import {
  bankOf,
  type CodeBuffer,
  type Displacement,
  type FixupKind,
  type Hole,
  labelOf,
  misfit,
  NO_REGISTER,
  type Operand,
  type Register,
  signedField,
  type Tokens,
  wordOf,
} from "../../kit/mod.ts";
import { Tested, testedBy } from "../conditions.ts";
import { generalNamed, numberOf } from "../registers.ts";
import { OPERATORS } from "./fixups.ts";

/** Gives a field's number. One that depends on an address asks for its fixup, which for a label is of the kind `wanted`. */
type Read = (operands: readonly Operand[], out: CodeBuffer, wanted?: FixupKind) => number;

export interface Field {
  readonly shape: string;
  readonly read: Read;
}

/** The operators that `%hi` and `%lo` stand for. In position-independent code they are others. */
export type Synonyms = Readonly<Record<string, string | undefined>>;

/** The three bits that name each set of flags in a conditional move. */
export const FLAGS: Readonly<Record<string, number | undefined>> = {
  fcc0: 0,
  fcc1: 1,
  fcc2: 2,
  fcc3: 3,
  icc: 4,
  xcc: 6,
};

/** No instruction has a number for the floats' status register. */
export const FSR = -1;
export const ASI = 3;
const STATE = new Map(
  Object.entries({ y: 0, ccr: 2, asi: ASI, tick: 4, pc: 5, fprs: 6, gsr: 19, stick: 24, fsr: FSR }),
);

/** The words of a `membar`'s mask, by their bits. */
export const BARRIERS: readonly string[] = "loadload storeload loadstore storestore lookaside memissue sync".split(" ");

const MARKERS = /^(gdop|t.*_(add|call|ldx?))$/;

export function fixed(shape: string, value: number): Field {
  return { shape, read: () => value };
}

/** The register of this name, which has no `%`. */
export function registerField(name: string): Field | undefined {
  const general = generalNamed(name);
  if (general !== undefined) return fixed("r", general);
  if (Object.hasOwn(FLAGS, name)) return fixed("c", FLAGS[name]!);
  if (STATE.has(name)) return fixed("s", STATE.get(name)!);
  if (/^asr([12]?\d|3[01])$/.test(name)) return fixed("s", Number(name.slice(3)));
  return /^f([1-5]?\d|6[0-3])$/.test(name) ? fixed("f", Number(name.slice(1))) : undefined;
}

/** Asks for a fixup against the label that a token names. */
function labelField(token: Tokens[number], kind?: FixupKind, shape = "l"): Field {
  return {
    shape,
    read(all, out, wanted): number {
      const chosen = kind ?? wanted ?? misfit();
      if (token.kind !== "hole") out.fixup(chosen, out.numbered(wordOf(token)!), 0);
      else if (token.holds === "block" || token.holds === "table") {
        out.fixup(chosen, out.names[token.holds](all[token.index] as number), 0);
      } else {out.fixup(
          chosen,
          labelOf(all[token.index] as Displacement, out),
          (all[token.index] as Displacement).offset,
        );}
      return 0;
    },
  };
}

function operatorField(name: string, [argument, ...rest]: Tokens, synonyms: Synonyms): Field | undefined {
  if (!OPERATORS.has(name) || argument === undefined || rest.length > 0) return undefined;
  const { part } = OPERATORS.get(name)!;
  if (argument.kind === "number") return part && fixed("i", Number(part(BigInt(argument.text))));
  const { kind } = OPERATORS.get(synonyms[name] ?? name)!;
  const shape = MARKERS.test(name) ? "m" : "i";
  return kind === undefined ? fixed(shape, 0) : labelField(argument, kind, shape);
}

function holeField(hole: Hole): Field {
  const { index, holds } = hole;
  if (holds === "immediate") return { shape: "i", read: (all) => Number(all[index]) };
  if (holds === "condition") {
    return {
      shape: "c",
      read: (all) => FLAGS[Tested[testedBy(all[index] as number)]] ?? misfit(),
    };
  }
  if (holds !== "register") return labelField(hole);
  const { bank } = hole.class!;
  return {
    shape: bank === 0 ? "r" : "f",
    read: (all) => bankOf(all[index] as Register) === bank ? numberOf(all[index] as Register) : misfit(),
  };
}

/** An address that a form has as one operand. The `x` is its index or its offset, as the low 14 bits of an instruction. */
function addressFields({ index }: Hole): Field[] {
  const second: Read = (all) => {
    const { offset } = all[index + 2] as Displacement;
    if (all[index + 1] !== NO_REGISTER) return offset === 0 ? all[index + 1] as number : misfit();
    return offset === 0 ? 0 : asImmediate(offset);
  };
  return [fixed("[", 0), { shape: "r", read: (all) => all[index] as number }, fixed("+", 0), {
    shape: "x",
    read: second,
  }, fixed("]", 0)];
}

/** The low 14 bits of an instruction whose second source is this number. */
export function asImmediate(value: number): number {
  return 1 << 13 | signedField(value, 13);
}

/** The terms of a sum, or `undefined` if it is none that an instruction could have. */
function termsOf(tokens: Tokens, synonyms: Synonyms): Field[] | undefined {
  const terms: Field[] = [];
  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at];
    const next = tokens[at + 1] as Tokens[number] | undefined;
    const word = wordOf(token) ?? "";
    let term: Field | undefined;
    if (word === "+" && terms.length > 0 && next) continue;
    if (token.kind === "hole") term = holeField(token);
    else if (token.kind === "number") term = fixed("i", Number(word));
    else if (token.kind === "localLabel") term = labelField(token);
    else if (word[0] === "%" && next?.kind === "group" && next.operands.length === 1) {
      term = operatorField(word.slice(1), next.operands[0], synonyms);
      at++;
    } else if (word[0] === "%") term = registerField(word.slice(1));
    if (term === undefined) return undefined;
    terms.push(term);
  }
  if (terms.length !== 2) return terms.length < 2 ? terms : undefined;
  return (terms[0].shape === "r" ? terms : terms.reverse()).toSpliced(1, 0, fixed("+", 0));
}

function maskOf(tokens: Tokens): Field[] | undefined {
  const bits = tokens.filter(({ kind }) => kind !== "sign").map((token) =>
    BARRIERS.indexOf(`${wordOf(token)}`.toLowerCase())
  );
  return bits.includes(-1) ? undefined : [fixed("i", bits.reduce((mask, bit) => mask | 1 << bit, 0))];
}

/** Gives `undefined` for an operand that no instruction has. */
export function fieldsOf(tokens: Tokens, synonyms: Synonyms): Field[] | undefined {
  const [first, ...rest] = tokens;
  if (first === undefined) return undefined;
  if (first.kind === "hole" && first.holds === "address") return addressFields(first);
  if (wordOf(first) === "#") return maskOf(tokens);
  if (first.kind !== "group") return termsOf(tokens, synonyms);
  const inside = first.bracket === "[" && first.operands.length === 1
    ? termsOf(first.operands[0], synonyms)
    : undefined;
  const space = termsOf(rest, synonyms);
  return inside && space && [fixed("[", 0), ...inside, fixed("]", 0), ...space];
}
