/**
 * Reads the rows of the instruction tables, and fits statements into them.
 *
 * A row has an instruction's bits, with a letter where a field lies, and then its syntax in the manual's notation:
 *
 *     Rd, Rdd, Pu    a register, a pair or a predicate, in the field of that letter
 *     Nt.new         the distance back to the instruction of the same packet that gives the value
 *     #s11:2, #u6    a number of so many bits, signed or not, that is shifted left. It is in `i`, or with a capital, `I`
 *     ##s16          the same, or else any 32 bits: a _constant extender_, the word before, then has the upper 26
 *     ##a16          an address, which is always extended
 *     ##r22:2        a distance from the start of the packet
 *
 * A _shape_ is the syntax with `R`, `D`, `P` or `#` for each operand, and no blanks.
 *
 * @module
 */

/** A symbol or a label. Its operand's value is the addend. */
export interface Reference<Label = unknown> {
  /** The operand's place among the statement's values. */
  readonly at: number;
  readonly label: Label;
  /** The `GOT` of `name@GOT`, or empty. */
  readonly operator: string;
  /** It is a jump's target within the function. */
  readonly isLocal: boolean;
}

/** One instruction, as its text gives it. A pair's value is the number of its low register. */
export interface Statement<Label = unknown> {
  readonly shape: string;
  readonly values: readonly number[];
  /** The place of the value that is written with `##`, or `NOT_EXTENDED`. */
  readonly forced: number;
  readonly reference: Reference<Label> | undefined;
}

export const NOT_EXTENDED = -1;

export interface Field {
  readonly kind: "register" | "pair" | "producer" | "signed" | "unsigned" | "address" | "distance" | "fixed";
  /** Where its bits go, in their order. */
  readonly mask: number;
  readonly width: number;
  readonly shift: number;
  readonly isExtendable: boolean;
  /** A `fixed` one's value. For any other, the place of the first operand with the same letter. */
  readonly same: number;
}

export interface Opcode {
  readonly shape: string;
  /** With zeros in all fields. */
  readonly bits: number;
  readonly fields: readonly Field[];
}

const OPERAND = /\b([RPN])([dstux])(\2?)\b|(##?)([suarSUA])\d+(?::(\d))?|\b([rp])(\d+)\b|#(-?\d+)/g;
const NUMBERS: Readonly<Record<string, Field["kind"]>> = { s: "signed", u: "unsigned", a: "address", r: "distance" };

function opcodeOf(pattern: string, syntax: string): Opcode {
  const fields: Field[] = [];
  const letters: string[] = [];
  const maskOf = (letter: string): number => parseInt(Array.from(pattern, (each) => +(each === letter)).join(""), 2);
  function add(kind: Field["kind"], letter: string, shift = 0, isExtendable = false, value?: number): void {
    letters.push(letter);
    const width = pattern.split(letter).length - 1;
    fields.push({ kind, mask: maskOf(letter), width, shift, isExtendable, same: value ?? letters.indexOf(letter) });
  }
  const shape = syntax.replace(OPERAND, (_, bank, letter, doubled, hashes, sort, shift, name, number, constant) => {
    if (bank) add(bank === "N" ? "producer" : doubled ? "pair" : "register", letter);
    else if (sort) add(NUMBERS[sort.toLowerCase()], sort < "a" ? "I" : "i", Number(shift ?? 0), hashes === "##");
    else add("fixed", "-", 0, false, Number(number ?? constant));
    return bank === "P" || name === "p" ? "P" : doubled ? "D" : bank || name ? "R" : "#";
  });
  return { shape: shape.replaceAll(" ", ""), bits: maskOf("1"), fields };
}

export function opcodesOf(rows: string): Opcode[] {
  return Array.from(rows.matchAll(/^ *(\S+) +(.+)$/gm), ([, pattern, syntax]) => opcodeOf(pattern, syntax));
}

/** Whether the field holds the value by itself. One of 4 bits, or for a pair 3, takes r0 to r7 and r16 to r23. */
function holds({ kind, width, shift }: Field, value: number): boolean {
  if (kind === "register" || kind === "pair") return width === 5 || width === 2 || (value & 8) === 0;
  if (kind === "producer" || kind === "distance") return true;
  const limit = 1 << width + shift;
  const least = kind === "signed" ? -limit / 2 : 0;
  return kind !== "address" && value >= least && value < least + limit && (value & (1 << shift) - 1) === 0;
}

/** The place of the value that must be extended, `NOT_EXTENDED`, or `undefined` if the statement does not fit. */
export function fit({ fields }: Opcode, { values, forced, reference }: Statement): number | undefined {
  let extended = NOT_EXTENDED;
  for (let i = 0; i < fields.length; i++) {
    const field = fields[i];
    const value = values[i];
    const isSymbol = reference?.at === i;
    if (field.kind === "distance" && !isSymbol) return undefined;
    if (field.kind === "fixed" ? value !== field.same : value !== values[field.same]) return undefined;
    const isTooWide = isSymbol ? field.kind !== "distance" : field.kind !== "fixed" && !holds(field, value);
    if (!isTooWide && forced !== i) continue;
    if (!field.isExtendable || value < -(2 ** 31) || value >= 2 ** 32) return undefined;
    extended = i;
  }
  return extended;
}

/** Spreads the value's low bits over those of the mask. */
export function deposit(value: number, mask: number): number {
  let word = 0;
  for (let rest = mask | 0; rest !== 0; rest &= rest - 1, value >>= 1) if (value & 1) word |= rest & -rest;
  return word;
}

/** The opcode's bits with its fields filled in, all but a symbol's. Requires: the statement fits, with `extended`. */
export function wordOf({ bits, fields }: Opcode, { values, reference }: Statement, extended: number): number {
  let word = bits;
  fields.forEach(({ kind, mask, width, shift }, i) => {
    if (reference?.at === i) return;
    const value = values[i];
    const isShort = kind === "register" && width === 4 || kind === "pair" && width === 3;
    const short = (value & 7 | value >> 1 & 8) >> 4 - width;
    word |= deposit(i === extended ? value & 63 : isShort ? short : value >> shift, mask);
  });
  return word;
}
