/**
 * x86-64 as bytes.
 *
 * @module
 */

import type { Encoding, LineEncoder } from "../../../core/machine/encoding.ts";
import { type Hole, type Line, type Token, type Tokens, wordOf } from "../../../core/machine/line.ts";
import { indexOf, type Register } from "../../../core/machine/register.ts";
import { always, type Finder, finderOf, misfit, type Reader } from "../../../core/machine/variants.ts";
import { onDemand } from "../../../core/support/on_demand.ts";
import { HIGH_VECTORS, MASK_BANK } from "../registers.ts";
import { type Argument, isInBraces, readerOf } from "./arguments.ts";
import { floatVariants } from "./float.ts";
import { DIGITS, type Encoder } from "./formats.ts";
import { integerVariants } from "./integer.ts";
import { COFF_MACHINE, ELF_MACHINE, FIXUPS } from "./fixups.ts";

export const LINKING = onDemand(() => import("./linking.ts"), "rare");
export const DIALECT = onDemand(() => import("../assembler/dialect.ts"), "rare");
/** Has the instructions that only assembly and intrinsics use. */
export const MNEMONICS = onDemand(() => import("../assembler/mnemonics.ts"), "rare");
export const EVEX = onDemand(() => import("./evex/evex.ts"), "rare");

const find = finderOf(() => [...integerVariants(), ...floatVariants()]);

const PREFIXES: ReadonlySet<string> = new Set(["lock", "notrack", "rep", "{vex}"]);

/** After a prefix, the instruction's own mnemonic has been parsed as the start of its first operand. */
export function joinPrefix(line: Line): Pick<Line, "mnemonic" | "operands"> {
  if (!PREFIXES.has(line.mnemonic) || line.operands.length === 0) return line;
  const [name, ...first] = line.operands[0];
  const operands = first.length === 0 ? [] : line.operands.with(0, first);
  return { mnemonic: `${line.mnemonic} ${wordOf(name)}`, operands };
}

/** Finds any instruction that needs no EVEX prefix. */
export const findEncoder: Finder<Encoder> = (mnemonic, readers) =>
  find(mnemonic, readers) ?? MNEMONICS.get().findOwn(mnemonic, readers);

/** The encoder for a line whose operands these read. */
export function reading(encode: Encoder | undefined, readers: readonly Reader<Argument>[]): LineEncoder | undefined {
  const [a, b, c, d] = [0, 1, 2, 3].map((i) => (readers[i] ?? always("", DIGITS[0])).read);
  return encode && ((all, out) => encode(out, a(all, out), b(all, out), c(all, out), d(all, out)));
}

function encoderWithoutEvex(mnemonic: string, operands: readonly Tokens[]): LineEncoder | undefined {
  const readers = operands.map(readerOf);
  return reading(findEncoder(mnemonic, readers), readers);
}

function holesIn(token: Token): Hole[] {
  return token.kind === "hole" ? [token] : token.kind === "group" ? token.operands.flat().flatMap(holesIn) : [];
}

/** VEX is shorter, so it serves wherever it reaches the instruction's registers. */
function vectorEncoder(mnemonic: string, operands: readonly Tokens[]): LineEncoder | undefined {
  const holes = operands.flat().flatMap(holesIn);
  const halvesZmm = /^vcvtt?pd2(ps|dq)$/.test(mnemonic) && holes.at(-1)?.modifier === "t";
  const isBeyondVex = halvesZmm || operands.flat().some(isInBraces) ||
    holes.some((hole) => hole.modifier === "g" || hole.class?.bank === MASK_BANK);
  const vex = isBeyondVex ? undefined : encoderWithoutEvex(mnemonic, operands);
  if (vex === undefined) return EVEX.get().encoderFor(mnemonic, operands);
  const open = holes.filter((hole) => hole.class?.registers.includes(HIGH_VECTORS[0])).map(({ index }) => index);
  if (open.length === 0) return vex;
  const evex = EVEX.get().encoderFor(mnemonic, operands) ?? misfit;
  return (all, out) => (open.some((index) => indexOf(all[index] as Register) > 15) ? evex : vex)(all, out);
}

function encoderFor(line: Line): LineEncoder | undefined {
  const { mnemonic, operands } = joinPrefix(line);
  return (/^[vk]/.test(mnemonic) ? vectorEncoder : encoderWithoutEvex)(mnemonic, operands);
}

/** By their length, as the processors' manuals recommend them. */
const NO_OPERATIONS: readonly (readonly number[])[] = [
  [],
  [0x90],
  [0x66, 0x90],
  [0x0f, 0x1f, 0x00],
  [0x0f, 0x1f, 0x40, 0],
  [0x0f, 0x1f, 0x44, 0, 0],
  [0x66, 0x0f, 0x1f, 0x44, 0, 0],
  [0x0f, 0x1f, 0x80, 0, 0, 0, 0],
  [0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
  [0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
  [0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
];

/** So many bytes of the instructions, which are listed by their length. */
export function paddedWith(nops: readonly (readonly number[])[], bytes: number): readonly number[] {
  const longest = nops.length - 1;
  if (bytes <= longest) return nops[bytes];
  return [...Array(Math.floor(bytes / longest)).fill(nops[longest]).flat(), ...nops[bytes % longest]];
}

export const ENCODING: Encoding = {
  encoderFor,
  fixups: FIXUPS,
  padding: (bytes) => paddedWith(NO_OPERATIONS, bytes),
  cie: { codeAlign: 1, dataAlign: -8, returnColumn: 16, pushedBytes: 8 },
  elf: { ...ELF_MACHINE, linking: () => LINKING.get().ELF_LINKING },
  coff: COFF_MACHINE,
  dialect: (out) => new (DIALECT.get().X86Dialect)(out),
  // jmp *2(%rip), and ud2 to fill the gap.
  farJump: [0xff, 0x25, 2, 0, 0, 0, 0x0f, 0x0b],
};
