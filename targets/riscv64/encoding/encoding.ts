/**
 * RISC-V as bytes. With the C extension, each instruction takes its 16-bit spelling if it has one and needs no
 * relocation.
 *
 * @module
 */

import type { Module } from "../../../core/ir/module.ts";
import type { Displacement, Operand } from "../../../core/machine/code.ts";
import {
  type CodeBuffer,
  type Encoding,
  firstHole,
  type JumpSize,
  labelOf,
  type Line,
  type LineEncoder,
} from "../../../core/machine/encoding.ts";
import type { Form } from "../../../core/machine/form.ts";
import { physical } from "../../../core/machine/register.ts";
import { signedField, unsignedField } from "../../../core/machine/variants.ts";
import type { Features } from "../../../core/target/features.ts";
import { Branch } from "../patterns/control.ts";
import { LINK, NAMES, SCRATCH, STACK_POINTER } from "../registers.ts";
import { COMPRESSORS, isPopular } from "./compress.ts";
import { ALIASES, floatFields, opcodes } from "./opcodes.ts";
import { Fixup, OPERATORS, RELOCATIONS } from "./relocations.ts";

type Reader<T = number> = (operands: readonly Operand[], out: CodeBuffer) => T;

const TOWARD_ZERO = 1;
const AUIPC = 0x17;
const JALR = 0x67;
const JAL = 0x6f;
const BRANCH = 0x63;
const LINKAGE = NAMES.indexOf("t1");

const REGISTER_FIELDS = "dstu";
const FIELDS: Readonly<Record<string, (value: number) => number>> = {
  d: (register) => register << 7,
  s: (register) => register << 15,
  t: (register) => register << 20,
  u: (register) => register << 27,
  r: (mode) => mode << 12,
  i: (value) => signedField(value, 12) << 20,
  o: (value) => signedField(value, 12) >> 5 << 25 | (value & 31) << 7,
  h: (count) => unsignedField(count, 6) << 20,
  w: (count) => unsignedField(count, 5) << 20,
  U: (value) => unsignedField(value, 20) << 12,
};

/** A label, and an offset from it. */
function labelReader(text: string, form: Form): Reader<readonly [string, number]> {
  const index = firstHole(text)?.index;
  if (index === undefined) return (_, out) => [out.numbered(text), 0];
  const { kind } = form.operands[index];
  if (kind === "block" || kind === "table") return (all, out) => [out.names[kind](all[index] as number), 0];
  return (all, out) => [labelOf(all[index] as Displacement, out), (all[index] as Displacement).offset];
}

/** An address gives two: its offset, and then its base. */
function readersOf(text: string, form: Form): Reader[] {
  // This only marks what a linker may relax.
  if (text.startsWith("%tprel_add")) return [];
  const [, operator, label, rest] = /^%(\w+)\((.*?)\)(.*)$/.exec(text) ?? [];
  if (operator) {
    const read = labelReader(label, form);
    const relocated: Reader = (all, out) => (out.fixup(OPERATORS[operator], ...read(all, out)), 0);
    return [relocated, ...rest ? readersOf(rest.slice(1, -1), form) : []];
  }
  const [, offset, base] = /^(-?\d*)\((.*)\)$/.exec(text) ?? [];
  if (base) return [() => Number(offset), ...readersOf(base, form)];
  const index = firstHole(text)?.index;
  if (index === undefined) {
    const value = text === "rtz"
      ? TOWARD_ZERO
      : NAMES.includes(text)
      ? NAMES.indexOf(text)
      : Number(text.replace("#", ""));
    return [() => value];
  }
  const register: Reader = (all) => Number(all[index]);
  if (form.operands[index + 2]?.kind === "displacement") {
    return [(all) => (all[index + 2] as Displacement).offset, register];
  }
  return [form.operands[index].kind === "immediate" ? (all) => Number(all[index]) : register];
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
function branchSizes(code: Branch, left: number, right: number, compresses: boolean): JumpSize[] {
  const word = (funct3: number): number => right << 20 | left << 15 | funct3 << 12 | BRANCH;
  const isShort = compresses && code <= Branch.ne && (left === 0 || right === 0) && isPopular(left + right);
  return [
    ...isShort ? [jumpSize(Fixup.compressedBranch, 9, 0xc001 | code << 13 | left + right - 8 << 7)] : [],
    jumpSize(Fixup.branch, 13, word(code)),
    jumpSize(Fixup.jump, 21, word(code ^ 1) | 8 << 7, JAL),
  ];
}

function transferEncoder({ mnemonic, operands, form }: Line, compresses: boolean): LineEncoder | undefined {
  const code: Branch | undefined = mnemonic[0] === "b" ? Branch[mnemonic.slice(1) as keyof typeof Branch] : undefined;
  if (code !== undefined) {
    const [left, right] = operands.slice(0, 2).map((text) => inBank(readersOf(text, form)[0], false));
    const label = labelReader(operands[2], form);
    return (all, out) => out.jump(branchSizes(code, left(all, out), right(all, out), compresses), label(all, out)[0]);
  }
  if (mnemonic === "j") {
    const sizes = [...compresses ? [jumpSize(Fixup.compressedJump, 12, 0xa001)] : [], jumpSize(Fixup.jump, 21, JAL)];
    return (all, out) => out.jump(sizes, out.names.block(all[0] as number));
  }
  const through = { call: LINK, tail: LINKAGE, jump: SCRATCH }[mnemonic];
  if (through === undefined) return undefined;
  const label = labelReader(operands[0], form);
  return (all, out) => {
    out.fixup(Fixup.call, ...label(all, out));
    out.number(4, through << 7 | AUIPC);
    out.number(4, through << 15 | (through === LINK ? LINK << 7 : 0) | JALR);
  };
}

let table: ReturnType<typeof opcodes> | undefined;

function plainEncoder({ mnemonic, operands, form }: Line, compresses: boolean): LineEncoder | undefined {
  const [name, ...texts] = ALIASES[mnemonic]?.split(" ").map((part) => operands[Number(part)] ?? part) ??
    [mnemonic, ...operands];
  const [bits, letters] = (table ??= opcodes()).get(name) ?? [];
  const given = texts.flatMap((text) => readersOf(text, form));
  if (bits === undefined || letters!.length !== given.length) return undefined;
  const readers = given.map((read, i) =>
    REGISTER_FIELDS.includes(letters![i]) ? inBank(read, floatFields(name).includes(letters![i])) : read
  );
  const compress = compresses && !texts.some((text) => text[0] === "%") ? COMPRESSORS[name] : undefined;
  return (all, out) => {
    const fields: Record<string, number> = { d: 0, s: 0, t: 0, u: 0, r: 0, i: 0, o: 0, h: 0, w: 0, U: 0 };
    let word = bits;
    for (let i = 0; i < readers.length; i++) word |= FIELDS[letters![i]](fields[letters![i]] = readers[i](all, out));
    const short = compress?.(fields) ?? false;
    if (short === false) out.number(4, word);
    else out.number(2, short);
  };
}

function floatAbiFlags({ flags }: Module, features: Features): number {
  const abi = flags.get("target-abi") ?? (features.has("d") ? "lp64d" : features.has("f") ? "lp64f" : "lp64");
  return abi === "lp64d" ? 4 : abi === "lp64f" ? 2 : 0;
}

export function encodingFor(features: Features): Encoding {
  const compresses = features.has("c");
  const nothing = compresses ? [1, 0] : [0x13, 0, 0, 0];
  return {
    elfMachine: 243,
    elfFlags: (module) => Number(compresses) | floatAbiFlags(module, features),
    encoderFor: (line) => transferEncoder(line, compresses) ?? plainEncoder(line, compresses),
    relocations: RELOCATIONS,
    absolute: { 4: Fixup.ABS32, 8: Fixup.ABS64 },
    relative: { 4: Fixup.PCREL32 },
    // It ends at a whole instruction, wherever it starts.
    padding: (bytes) => Array.from({ length: bytes }, (_, i) => nothing[i - bytes & nothing.length - 1]),
    unwinding: {
      codeAlign: 1,
      dataAlign: -8,
      returnColumn: LINK,
      initial: [0x0c, STACK_POINTER, 0],
      column: (register) => register,
    },
  };
}
