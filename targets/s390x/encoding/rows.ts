/**
 * Reads the tables of opcodes. A table lists instructions by their operands, each of which is a field:
 *
 *   "r@8 x20@16": "lg=e3-04 stg=e3-24"
 *
 * An opcode is in hexadecimal, with a dash for the zeros that bring it to its length. A field is a letter, a width in
 * bits if that varies, and the bit where it starts. Bit 0 is the highest, as in the Principles of Operation.
 *
 *   r f v a c   a general, float, vector, access or control register; R and F are the first of a pair
 *   u s         an unsigned or a signed number
 *   m j         a mask of conditions, or of a comparison's outcomes, which a suffix of the mnemonic can stand for
 *   p           a label, as its distance in halfwords
 *   b x e       memory: a base, and then an offset; with x a general index may precede them, and with e a vector does
 *   l k         memory with a length, or with a register that holds one; that lies at the bit after the colon
 *
 * @module
 */

import { onDemand } from "../../../core/support/on_demand.ts";
import { OPCODES } from "./opcodes.ts";

export const VECTOR_TABLE = onDemand(() => import("./vector_opcodes.ts"), "rare");

export interface Field {
  readonly kind: string;
  readonly bits: number;
  readonly at: number;
  /** Where a length goes, or a register a second time. */
  readonly alsoAt: number | undefined;
}

export interface Row {
  /** With zeros for the operands. */
  readonly bytes: readonly number[];
  readonly fields: readonly Field[];
}

/** By mnemonic: the layouts and the opcodes, as they are written. */
type Index = Map<string, (readonly [layout: string, opcode: string])[]>;

const indices = new Map<Readonly<Record<string, string>>, Index>();

/** The mnemonics of a table. */
export function indexOf(table: Readonly<Record<string, string>>): Index {
  if (indices.has(table)) return indices.get(table)!;
  const index: Index = new Map();
  for (const [layout, list] of Object.entries(table)) {
    for (const [name, opcode] of list.split(/\s+/).map((entry) => entry.split("="))) {
      index.set(name, [...index.get(name) ?? [], [layout, opcode]]);
    }
  }
  indices.set(table, index);
  return index;
}

function fieldOf(written: string): Field {
  const [, kind, bits, at, alsoAt] = /^(\D)(\d*)@(\d+)(?::(\d+))?$/.exec(written)!;
  return { kind, bits: Number(bits || 4), at: Number(at), alsoAt: alsoAt === undefined ? undefined : Number(alsoAt) };
}

/** An instruction's first two bits give its length. */
function bytesOf(opcode: string): number[] {
  const length = [2, 4, 4, 6][parseInt(opcode[0], 16) >> 2];
  const digits = opcode.replace("-", "0".repeat(2 * length - opcode.length + 1));
  return digits.match(/../g)!.map((pair) => parseInt(pair, 16));
}

function listed(mnemonic: string): Row[] {
  const isVector = /^([vw]|lcbb$|(l|st)[de]rv$)/.test(mnemonic);
  const entries = indexOf(isVector ? VECTOR_TABLE.get().VECTOR_OPCODES : OPCODES).get(mnemonic) ?? [];
  return entries.map(([layout, opcode]) => ({
    bytes: bytesOf(opcode),
    fields: layout.split(" ").filter(Boolean).map(fieldOf),
  }));
}

/** Sets so many bits, from one on, to the value's lowest. Any that are set already stay so. */
export function insert(bytes: number[], at: number, bits: number, value: number): void {
  for (let left = bits; left > 0;) {
    const end = at + left;
    const shift = -end & 7;
    const count = Math.min(left, 8 - shift);
    bytes[end - 1 >> 3] |= (value & (1 << count) - 1) << shift;
    value >>>= count;
    left -= count;
  }
}

/** The masks that suffixes stand for. The last six are the names for after arithmetic. */
// deno-fmt-ignore
export const CONDITIONS: Readonly<Record<string, number>> = {
  o: 1, h: 2, nle: 3, l: 4, nhe: 5, lh: 6, ne: 7, e: 8, nlh: 9, he: 10, nl: 11, le: 12, nh: 13, no: 14,
  p: 2, m: 4, nz: 7, z: 8, nm: 11, np: 13,
};
/** A comparison never overflows, so its masks leave that bit out. */
const OUTCOMES = /^n?(h|l|e|lh|he|le)$/;

/** How each branch is spelled with a condition in place of its mask. Without one, it is always taken. */
const BRANCHES = [[/^jg(.*)$/, "brcl"], [/^j(.*)$/, "brc"], [/^b(.*)r$/, "bcr"], [/^bi(.*)$/, "bic"], [
  /^b(.*)$/,
  "bc",
]] as const;
const ALWAYS = 15;

function withMask({ bytes, fields }: Row, field: Field, mask: number): Row {
  const filled = [...bytes];
  insert(filled, field.at, 4, mask);
  return { bytes: filled, fields: fields.filter((each) => each !== field) };
}

function conditional(mnemonic: string): Row[] {
  const branches = BRANCHES.flatMap(([pattern, name]) => {
    const suffix = pattern.exec(mnemonic)?.[1];
    if (suffix === undefined || suffix !== "" && !Object.hasOwn(CONDITIONS, suffix)) return [];
    return listed(name).map((row) => withMask(row, row.fields[0], CONDITIONS[suffix] ?? ALWAYS));
  });
  const others = Object.entries(CONDITIONS).flatMap(([suffix, mask]) =>
    !mnemonic.endsWith(suffix) ? [] : listed(mnemonic.slice(0, -suffix.length)).flatMap((row) => {
      const field = row.fields.find(({ kind }) => kind === "m" || kind === "j" && OUTCOMES.test(suffix));
      return field ? [withMask(row, field, field.kind === "j" ? mask & 14 : mask)] : [];
    })
  );
  return [...branches, ...others];
}

/** The encodings of a mnemonic, which differ in how many operands they take. */
export function rowsOf(mnemonic: string): Row[] {
  const rows = listed(mnemonic);
  return rows.length > 0 ? rows : conditional(mnemonic);
}
