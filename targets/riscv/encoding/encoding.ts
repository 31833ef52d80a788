/**
 * RISC-V as bytes. With the C extension, each instruction takes its 16-bit spelling if it has one and needs no
 * relocation.
 *
 * @module
 */

import {
  type CodeBuffer,
  type Displacement,
  type Encoding,
  type Features,
  holeIn,
  type JumpSize,
  labelOf,
  type Line,
  type LineEncoder,
  misfit,
  type Module,
  numberIn,
  onDemand,
  type Operand,
  parseOperands,
  physical,
  signedField,
  type Tokens,
  unsignedField,
  wordOf,
} from "../../kit/mod.ts";
import { fullestFloats } from "../abi.ts";
import { Branch } from "../patterns/control.ts";
import { LINK, NAMES, SCRATCH, type Word } from "../registers.ts";
import { compressorOf, isPopular } from "./compress.ts";
import { ELF_MACHINE, Fixup, FIXUPS, OPERATORS } from "./fixups.ts";
import { ALIASES, floatFields, type Opcode, opcodes, opcodesFor, ROUNDINGS } from "./opcodes.ts";

type Reader<T = number> = (operands: readonly Operand[], out: CodeBuffer) => T;

export const LINKING = onDemand(() => import("./linking.ts"), "rare");
export const DIALECT = onDemand(() => import("../assembler/dialect.ts"), "rare");
export const VECTOR_ENCODER = onDemand(() => import("./vectors.ts"), "rare");

const AUIPC = 0x17;
const JALR = 0x67;
export const JAL = 0x6f;
const BRANCH = 0x63;
export const LINKAGE = NAMES.indexOf("t1");

const REGISTER_FIELDS = "dstu";
export const FIELDS: Readonly<Record<string, (value: number) => number>> = {
  d: (register) => register << 7,
  s: (register) => register << 15,
  t: (register) => register << 20,
  u: (register) => register << 27,
  r: (mode) => mode << 12,
  i: (value) => signedField(value, 12) << 20,
  o: (value) => signedField(value, 12) >> 5 << 25 | (value & 31) << 7,
  h: (count) => unsignedField(count, 6) << 20,
  w: (count) => unsignedField(count, 5) << 20,
  n: (round) => (round > 10 ? misfit() : unsignedField(round, 4)) << 20,
  b: (byte) => unsignedField(byte, 2) << 30,
  U: (value) => unsignedField(value, 20) << 12,
};

/** A label, and an offset from it. */
function labelReader(tokens: Tokens): Reader<readonly [string, number]> {
  const hole = holeIn(tokens);
  if (hole === undefined) return (_, out) => [out.numbered(wordOf(tokens[0])!), 0];
  const { index, holds } = hole;
  if (holds === "block" || holds === "table") return (all, out) => [out.names[holds](all[index] as number), 0];
  return (all, out) => [labelOf(all[index] as Displacement, out), (all[index] as Displacement).offset];
}

/** The `hi` of `%hi(label)`. */
function operatorOf([first]: Tokens): string | undefined {
  const name = wordOf(first);
  return name?.startsWith("%") ? name.slice(1) : undefined;
}

/** An address gives two: its offset, and then its base. */
function readersOf(tokens: Tokens): Reader[] {
  const operator = operatorOf(tokens);
  const [first, second] = tokens.flatMap((token) => token.kind === "group" ? [token.operands[0]] : []);
  // This only marks what a linker may relax.
  if (operator === "tprel_add") return [];
  if (operator !== undefined) {
    const read = labelReader(first);
    const relocated: Reader = (all, out) => {
      out.fixup(OPERATORS[operator], ...read(all, out));
      return 0;
    };
    return [relocated, ...second ? readersOf(second) : []];
  }
  const hole = holeIn(tokens);
  if (hole === undefined) {
    const value = spelledValue(tokens);
    return [() => value, ...first ? readersOf(first) : []];
  }
  const { index, holds } = hole;
  const whole: Reader = (all) => Number(all[index]);
  return holds === "address" ? [(all) => (all[index + 2] as Displacement).offset, whole] : [whole];
}

/** A register's number, a rounding mode, an immediate, or an address's offset, which may be left out. */
function spelledValue(tokens: Tokens): number {
  if (tokens[0].kind === "group") return 0;
  const name = wordOf(tokens[0])!;
  if (ROUNDINGS.includes(name)) return ROUNDINGS.indexOf(name);
  return NAMES.includes(name) ? NAMES.indexOf(name) : Number(numberIn(tokens));
}

/** Reads a register's number within a bank, to which it must belong. */
function inBank(read: Reader, isFloat: boolean): Reader {
  const first = physical(isFloat ? 1 : 0, 0);
  return (all, out) => unsignedField(read(all, out) - first, 5);
}

function jumpSize(kind: number, bits: number, ...parts: readonly number[]): JumpSize {
  const bytes = parts.flatMap((part) =>
    [0, 8, 16, 24].slice(0, (part & 3) === 3 ? 4 : 2).map((shift) => part >> shift & 0xff)
  );
  return { bytes, kind, at: parts.length > 1 ? bytes.length - 4 : 0, addend: 0, reach: 2 ** (bits - 1) };
}

/** One that falls short becomes the opposite branch round a jump. */
export function branchSizes(code: Branch, left: number, right: number, compresses: boolean): JumpSize[] {
  const word = (funct3: number): number => right << 20 | left << 15 | funct3 << 12 | BRANCH;
  const isShort = compresses && code <= Branch.ne && (left === 0 || right === 0) && isPopular(left + right);
  return [
    ...isShort ? [jumpSize(Fixup.compressedBranch, 9, 0xc001 | code << 13 | left + right - 8 << 7)] : [],
    jumpSize(Fixup.branch, 13, word(code)),
    jumpSize(Fixup.jump, 21, word(code ^ 1) | 8 << 7, JAL),
  ];
}

export function jumpSizes(compresses: boolean): JumpSize[] {
  return [...compresses ? [jumpSize(Fixup.compressedJump, 12, 0xa001)] : [], jumpSize(Fixup.jump, 21, JAL)];
}

/** The two instructions of a jump that reaches anywhere, after its fixup. `link` gets the return address. */
export function writeLongJump(through: number, link: number, out: CodeBuffer): void {
  out.number(4, through << 7 | AUIPC);
  out.number(4, through << 15 | link << 7 | JALR);
}

function transferEncoder({ mnemonic, operands }: Line, compresses: boolean): LineEncoder | undefined {
  const code: Branch | undefined = mnemonic[0] === "b" ? Branch[mnemonic.slice(1) as keyof typeof Branch] : undefined;
  if (code !== undefined) {
    const [left, right] = operands.slice(0, 2).map((tokens) => inBank(readersOf(tokens)[0], false));
    const label = labelReader(operands[2]);
    return (all, out) => out.jump(branchSizes(code, left(all, out), right(all, out), compresses), label(all, out)[0]);
  }
  if (mnemonic === "j") {
    const sizes = jumpSizes(compresses);
    return (all, out) => out.jump(sizes, out.names.block(all[0] as number));
  }
  const through = { call: LINK, tail: LINKAGE, jump: SCRATCH }[mnemonic];
  if (through === undefined) return undefined;
  const label = labelReader(operands[0]);
  return (all, out) => {
    out.fixup(Fixup.call, ...label(all, out));
    writeLongJump(through, through === LINK ? LINK : 0, out);
  };
}

const tables = new Map<Word, ReadonlyMap<string, Opcode>>();

/** The real instruction, if the line is an alias. */
function withoutAlias(line: Line): Pick<Line, "mnemonic" | "operands"> {
  const alias = ALIASES[line.mnemonic];
  if (alias === undefined) return line;
  const [mnemonic, ...parts] = alias.split(" ");
  return { mnemonic, operands: parts.map((part) => line.operands[Number(part)] ?? parseOperands([part])[0]) };
}

function plainEncoder(line: Line, word: Word, compresses: boolean): LineEncoder | undefined {
  const { mnemonic: name, operands } = withoutAlias(line);
  if (!tables.has(word)) tables.set(word, opcodesFor(word, opcodes()));
  const [bits, letters] = tables.get(word)!.get(name) ?? [];
  const given = operands.flatMap(readersOf);
  if (bits === undefined || letters!.length !== given.length) return undefined;
  const readers = given.map((read, i) =>
    REGISTER_FIELDS.includes(letters![i]) ? inBank(read, floatFields(name).includes(letters![i])) : read
  );
  const compress = compresses && !operands.some(operatorOf) ? compressorOf(name, word) : undefined;
  return (all, out) => {
    const fields: Record<string, number> = { d: 0, s: 0, t: 0, u: 0, r: 0, i: 0, o: 0, h: 0, w: 0, U: 0 };
    let whole = bits;
    for (let i = 0; i < readers.length; i++) {
      const letter = letters![i];
      fields[letter] = readers[i](all, out);
      whole |= FIELDS[letter](fields[letter]);
    }
    const short = compress?.(fields) ?? false;
    if (short === false) out.number(4, whole);
    else out.number(2, short);
  };
}

function floatAbiFlags({ flags }: Module, features: Features): number {
  const abi = String(flags.get("target-abi") ?? fullestFloats(features));
  return abi.endsWith("d") ? 4 : abi.endsWith("f") ? 2 : 0;
}

/** It ends at a whole instruction, wherever it starts. Only assembly that turns compression on can start it halfway. */
function padding(bytes: number, compresses: boolean): number[] {
  const nothing = compresses || bytes % 4 === 2 ? [1, 0] : [0x13, 0, 0, 0];
  return Array.from({ length: bytes }, (_, i) => nothing[i - bytes & nothing.length - 1]);
}

export function encodingFor(word: Word, features: Features): Encoding {
  const compresses = features.has("c");
  return {
    encoderFor: (line) =>
      /^(v|csrr|fsrm)/.test(line.mnemonic)
        ? VECTOR_ENCODER.get().vectorEncoder(line)
        : transferEncoder(line, compresses) ?? plainEncoder(line, word, compresses),
    dialect: (out) => DIALECT.get().dialectFor(out, word, features),
    fixups: FIXUPS,
    padding: (bytes) => padding(bytes, compresses),
    cie: { codeAlign: 1, dataAlign: -word.bytes, returnColumn: LINK, pushedBytes: 0 },
    elf: {
      ...ELF_MACHINE,
      flags: (module) => Number(compresses) | floatAbiFlags(module, features),
      linking: word.isWide ? () => LINKING.get().ELF_LINKING : undefined,
    },
  };
}
