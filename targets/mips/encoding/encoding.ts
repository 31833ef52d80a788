/**
 * MIPS as bytes. Every instruction is one word, and branches have been relaxed already.
 *
 * @module
 */

import {
  type Encoding,
  type Features,
  type Line,
  type LineEncoder,
  misfit,
  onDemand,
  signedField,
  unsignedField,
} from "../../kit/mod.ts";
import { LINK } from "../registers.ts";
import { elfMachineFor } from "./elf.ts";
import { Fixup, FIXUPS } from "./fixups.ts";
import { opcodes } from "./opcodes.ts";
import { type Reader, readersOf } from "./operands.ts";

export const DIALECT = onDemand(() => import("./dialect.ts"), "rare");

/** What an operand must be, and where its value goes, given the bits so far. */
type Field = readonly [kind: Reader["kind"], place: (value: number, word: number) => number];

const at = (shift: number, bits: number) => (value: number): number => unsignedField(value, bits) << shift;
/** Where the bit field starts that an `ext` or an `ins` moves. */
const startIn = (word: number): number => word >> 6 & 31;
const lastBit = (width: number, word: number): number => unsignedField(startIn(word) + unsignedField(width - 1, 5), 5);

const FIELDS: Readonly<Record<string, Field>> = {
  s: ["general", at(21, 5)],
  t: ["general", at(16, 5)],
  d: ["general", at(11, 5)],
  b: ["general", (register) => register << 11 | register << 16],
  z: ["general", (register) => register === 0 ? 0 : misfit()],
  r: ["general", at(11, 5)],
  T: ["float", at(16, 5)],
  S: ["float", at(11, 5)],
  D: ["float", at(6, 5)],
  c: ["condition", at(18, 3)],
  C: ["condition", at(8, 3)],
  i: ["number", (value) => signedField(value, 16)],
  u: ["number", at(0, 16)],
  h: ["number", at(6, 5)],
  x: ["number", (width, word) => lastBit(width, word) - startIn(word) << 11],
  n: ["number", (width, word) => lastBit(width, word) << 11],
  k: ["number", at(16, 5)],
  e: ["number", at(0, 3)],
  y: ["number", at(6, 10)],
  w: ["number", at(16, 10)],
};

const TARGETS: Readonly<Record<string, Fixup | undefined>> = { p: Fixup.branch, j: Fixup.jump };

function suits(reader: Reader | undefined, letter: string): boolean {
  if (TARGETS[letter] !== undefined) return reader?.kind === "label";
  return reader?.kind === FIELDS[letter][0] || reader?.kind === "field" && "iu".includes(letter);
}

let table: ReturnType<typeof opcodes> | undefined;

export function encoderFor({ mnemonic, operands }: Pick<Line, "mnemonic" | "operands">): LineEncoder | undefined {
  table ??= opcodes();
  const readers = operands.flatMap(readersOf);
  const opcode = table.get(mnemonic)?.find(([, letters]) =>
    letters.length === readers.length && readers.every((reader, i) => suits(reader, letters[i]))
  );
  if (opcode === undefined) return undefined;
  const [bits, letters] = opcode;
  return (all, out) => {
    let word = bits;
    for (let i = 0; i < readers.length; i++) {
      const reader = readers[i]!;
      if (reader.kind === "label") out.fixup(TARGETS[letters[i]]!, ...reader.read(all, out));
      else word |= reader.kind === "field" ? reader.read(all, out) : FIELDS[letters[i]][1](reader.read(all, out), word);
    }
    out.number(4, word);
  };
}

export function encodingFor(features: Features): Encoding {
  return {
    encoderFor,
    dialect: (out) => DIALECT.get().dialectFor(out),
    fixups: FIXUPS,
    // A word of zeros is a `nop`.
    padding: (bytes) => new Array(bytes).fill(0),
    cie: { codeAlign: 1, dataAlign: -4, returnColumn: LINK, pushedBytes: 0 },
    elf: elfMachineFor(features),
  };
}
