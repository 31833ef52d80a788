/**
 * Unwind operations as DWARF's call frame information, in the form that is loaded with the program. Each function has a
 * frame description entry (FDE). That points back to a common information entry (CIE), of which each personality has one.
 * A function that signs with the second key brings a CIE of its own, which the linker merges with its equals.
 *
 * @module
 */

import type { Register } from "../../../core/machine/register.ts";
import type { ObjectTarget, UnwindRule, UnwindTables, UnwoundFunction } from "../../../core/object/file.ts";
import type { Section } from "../../../core/object/section.ts";
import { HERE, type Writer } from "../../../core/object/writer.ts";
import { alignUp } from "../../../core/support/bits.ts";
import { signedLeb, unsignedLeb } from "../../../core/support/leb128.ts";
import { PC_RELATIVE, RELATIVE, RELATIVE_INDIRECT } from "../exceptions.ts";
import { bytesOf } from "../text.ts";

/** The `DW_CFA_` opcodes. The first three have an operand in their low six bits. */
export enum Cfa {
  advance = 0x40,
  offset = 0x80,
  restore = 0xc0,
  advance1 = 0x02,
  advance2 = 0x03,
  advance4 = 0x04,
  offsetExtended = 0x05,
  restoreExtended = 0x06,
  undefined = 0x07,
  sameValue = 0x08,
  register = 0x09,
  rememberState = 0x0a,
  restoreState = 0x0b,
  define = 0x0c,
  defineRegister = 0x0d,
  defineOffset = 0x0e,
  offsetSigned = 0x11,
  valueOffset = 0x14,
  valueOffsetSigned = 0x15,
  negateReturnState = 0x2d,
  windowSave = 0x2d,
}

const INLINE_LIMIT = 64;
const CIE_ID = [0, 0, 0, 0];
const CIE_VERSION = 1;
/** The size of an entry's length, and of each address in it. */
const WORD = 4;

/** How a format's entries point to code, LSDAs and personalities. */
export interface PointerStyle {
  /** The size of a distance to code or to an LSDA. */
  readonly pointerBytes: 4 | 8;
  /** The linker makes the word with a personality's address. Otherwise the personality's name is that of the word. */
  readonly reachesPersonalityByGot?: boolean;
}

export function aboutColumn(short: Cfa, extended: Cfa, column: number): number[] {
  return column < INLINE_LIMIT ? [short | column] : [extended, ...unsignedLeb(column)];
}

function savedAt(column: number, offset: number, { encoding }: ObjectTarget): number[] {
  const factored = offset / encoding.cie.dataAlign;
  if (factored < 0) return [Cfa.offsetSigned, ...unsignedLeb(column), ...signedLeb(factored)];
  return aboutColumn(Cfa.offset, Cfa.offsetExtended, column).concat(unsignedLeb(factored));
}

function columnOf(register: Register, { machine }: ObjectTarget): number {
  return machine.dwarfNumber?.(register) ?? register;
}

export function encode(op: UnwindRule, target: ObjectTarget): readonly number[] {
  switch (op.kind) {
    case "encoded":
      return op.bytes;
    case "cfa":
      return [Cfa.define, ...unsignedLeb(columnOf(op.register, target)), ...unsignedLeb(op.offset)];
    case "cfaOffset":
      return [Cfa.defineOffset, ...unsignedLeb(op.offset)];
    case "saved":
      return savedAt(columnOf(op.register, target), op.offset, target);
    case "moved":
      return [Cfa.register, ...[op.register, op.holder].flatMap((each) => unsignedLeb(columnOf(each, target)))];
    case "openWindow":
      return [Cfa.windowSave];
    case "restored":
      return aboutColumn(Cfa.restore, Cfa.restoreExtended, columnOf(op.register, target));
    case "toggleSigned":
      return [Cfa.negateReturnState];
    case "secondKey":
    case "prologueStep":
      return [];
    case "beginEpilogue":
      return [Cfa.rememberState];
    case "endEpilogue":
      return [Cfa.restoreState];
  }
}

export function advance(distance: number, { layout }: ObjectTarget): number[] {
  if (distance < INLINE_LIMIT) return distance === 0 ? [] : [Cfa.advance | distance];
  if (distance < 1 << 8) return [Cfa.advance1, distance];
  const isShort = distance < 1 << 16;
  const bytes = (isShort ? [0, 8] : [0, 8, 16, 24]).map((shift) => distance >>> shift & 0xff);
  return [isShort ? Cfa.advance2 : Cfa.advance4, ...layout.littleEndian ? bytes : bytes.reverse()];
}

function cieLabel(personality: string, { format }: ObjectTarget): string {
  return `${format.labelPrefix}U${personality}`;
}

/** An entry starts with its length, and is padded to a whole number of words. */
export function writeEntry(out: Writer, headBytes: number, writeHead: () => void, rest: readonly number[]): void {
  const length = alignUp(headBytes + rest.length, WORD);
  out.integer(WORD, BigInt(length));
  writeHead();
  out.bytes(rest);
  out.zeros(length - headBytes - rest.length);
}

/** How far the CFA is above the stack pointer at a function's first instruction. */
export function initialCfaOffset({ machine: { frame }, encoding }: ObjectTarget): number {
  return encoding.cie.pushedBytes + (frame.stackBias ?? 0) + (frame.cfaBias ?? 0);
}

/** The rules at a function's first instruction. */
export function initialRules(target: ObjectTarget): readonly number[] {
  const { registers } = target.machine;
  const { returnColumn, pushedBytes } = target.encoding.cie;
  const cfa = encode({ kind: "cfa", register: registers.stackPointer, offset: initialCfaOffset(target) }, target);
  return pushedBytes === 0 ? cfa : [...cfa, ...savedAt(returnColumn, -pushedBytes, target)];
}

/** The augmentation names the data that follows: its size, the personality, and how LSDAs and code are pointed to. */
function writeCie(out: Writer, personality: string, target: ObjectTarget, style: PointerStyle, key = ""): void {
  const { codeAlign, dataAlign, returnColumn } = target.encoding.cie;
  const augmentation = bytesOf(`${personality ? "zPLR" : "zR"}${key}\0`);
  const head = [...CIE_ID, CIE_VERSION, ...augmentation, codeAlign, ...signedLeb(dataAlign), returnColumn];
  const rules = initialRules(target);
  const pointers = style.pointerBytes === WORD ? RELATIVE : PC_RELATIVE;
  if (!personality) return writeEntry(out, head.length, () => out.bytes(head), [1, pointers, ...rules]);
  const beforePersonality = [...head, WORD + 3, RELATIVE_INDIRECT];
  writeEntry(out, beforePersonality.length + WORD, () => {
    out.bytes(beforePersonality);
    out.address(WORD, { plus: personality, minus: HERE, isGotEntry: style.reachesPersonalityByGot });
  }, [pointers, pointers, ...rules]);
}

/** As `push(...bytes)`, which is slow for so few. */
function append(list: number[], bytes: readonly number[]): void {
  for (let i = 0; i < bytes.length; i++) list.push(bytes[i]);
}

function writeFde(out: Writer, code: UnwoundFunction, target: ObjectTarget, style: PointerStyle): void {
  const { label, size, handling, changes } = code;
  const { pointerBytes } = style;
  const { codeAlign } = target.encoding.cie;
  const rules: number[] = [];
  let reached = 0;
  let hasSecondKey = false;
  for (const { offset, ops } of changes) {
    if (offset >= size) break;
    append(rules, advance((offset - reached) / codeAlign, target));
    for (const op of ops) {
      append(rules, encode(op, target));
      hasSecondKey ||= op.kind === "secondKey";
    }
    reached = offset;
  }
  const personality = handling?.personality ?? "";
  const cie = hasSecondKey ? `${label}.cie` : cieLabel(personality, target);
  if (hasSecondKey) {
    out.label(cie);
    writeCie(out, personality, target, style, "B");
  }
  const lsdaBytes = handling ? pointerBytes : 0;
  writeEntry(out, WORD + 2 * pointerBytes + 1 + lsdaBytes, () => {
    out.address(WORD, { plus: HERE, minus: cie });
    out.address(pointerBytes, { plus: label, minus: HERE });
    out.integer(pointerBytes, BigInt(size));
    out.bytes([lsdaBytes]);
    if (handling) out.address(pointerBytes, { plus: handling.lsda, minus: HERE });
  }, rules);
}

/** DWARF's tables, in the section where a format keeps them. */
export function dwarfUnwindTables(section: Section, style: PointerStyle = { pointerBytes: WORD }): UnwindTables {
  function entering(out: Writer): Writer {
    out.section(section);
    out.align(WORD);
    return out;
  }

  return {
    writeShared(out, personality, target): void {
      entering(out).define(cieLabel(personality, target));
      writeCie(out, personality, target, style);
    },
    writeFunction: (out, code, target) => writeFde(entering(out), code, target, style),
  };
}
