/**
 * The tables of ARM's exception-handling ABI (EHABI), as bytes.
 *
 * Each function has two words in `.ARM.exidx`, which a linker keeps in the order of the code: its address, and how to
 * unwind it. That is a string of opcodes which undo the prologue, last step first, on a virtual stack pointer. Up to
 * three fit in the word itself. More of them, or a personality routine and its data, go in `.ARM.extab`.
 *
 *   push {r4, r5, lr}  sub sp, #8       0x01  add 8       0xa9  pop r4 to r5, and lr       0xb0  finish
 *
 * @module
 */

import type { UnwindTables } from "../../../core/object/file.ts";
import { type Section, SectionAttribute } from "../../../core/object/section.ts";
import type { UnwindOp } from "../../../core/object/unwind.ts";
import type { Writer } from "../../../core/object/writer.ts";
import { unsignedLeb } from "../../../core/support/leb128.ts";
import { isCore, prologueOf, type Step } from "../ehabi.ts";
import { dwarfNumber, LINK } from "../registers.ts";
import { Fixup } from "./fixups.ts";

const CANNOT_UNWIND = 1;
const FINISH = 0xb0;
/** The first byte of an entry for the ABI's own routines: that for up to three opcodes, and that for more. */
const SHORT_MODEL = 0x80;
const LONG_MODEL = 0x81;
/** DWARF's number for d0. */
const FIRST_DOUBLE = 256;

function adding(bytes: number): number[] {
  if (bytes > 0x200) return [0xb2, ...unsignedLeb((bytes - 0x204) / 4)];
  if (bytes === 0) return [];
  const [whole, last] = [Math.abs(bytes) - 4 >> 8, Math.abs(bytes) - 4 >> 2 & 0x3f];
  return [last, ...new Array(whole).fill(0x3f)].map((words) => bytes < 0 ? 0x40 | words : words);
}

function poppingCore(mask: number): number[] {
  const [arguments_, saved] = [mask & 0xf, mask >> 4];
  const link = 1 << LINK - 4;
  const run = saved & ~link;
  const isRun = run > 0 && run <= 0xff && (run & run + 1) === 0;
  const rest = isRun ? [0xa0 | (saved & link ? 8 : 0) | 31 - Math.clz32(run)] : [0x80 | saved >> 8, saved & 0xff];
  return [...arguments_ ? [0xb1, arguments_] : [], ...saved ? rest : []];
}

function poppingDoubles(first: number, count: number): number[] {
  if (first < 16 && first + count > 16) {
    return [...poppingDoubles(first, 16 - first), ...poppingDoubles(16, first + count - 16)];
  }
  return [first < 16 ? 0xc9 : 0xc8, first % 16 << 4 | count - 1];
}

/** Once a frame pointer is set, the stack pointer may have moved in ways that no step tells of. */
function opcodesFor(steps: readonly Step[]): number[] {
  let opcodes: number[] = [];
  /** How far the stack pointer is below the last push. */
  let padding = 0;
  /** The same for the frame pointer. */
  let frame: { readonly register: number; depth: number } | undefined;
  for (const step of steps) {
    if (step.kind === "pad") padding += step.bytes;
    else if (step.kind === "frame") frame = { register: step.register, depth: padding - step.offset };
    else {
      const { registers } = step;
      const areCore = isCore(registers[0]);
      const pop = areCore
        ? poppingCore(registers.reduce((mask, register) => mask | 1 << register, 0))
        : poppingDoubles(dwarfNumber(registers[0]) - FIRST_DOUBLE, registers.length);
      opcodes = [...pop, ...adding(padding), ...opcodes];
      if (frame) frame.depth -= padding + registers.length * (areCore ? 4 : 8);
      padding = 0;
    }
  }
  return [...frame ? [0x90 | frame.register, ...adding(frame.depth)] : adding(padding), ...opcodes];
}

/** The first byte is a word's highest. */
function writeWords(out: Writer, bytes: readonly number[]): void {
  for (let at = 0; at < bytes.length; at += 4) out.bytes([3, 2, 1, 0].map((i) => bytes[at + i] ?? FINISH));
}

function writeDistance(out: Writer, label: string): void {
  out.fixup!(Fixup.prel31, label, 0);
  out.bytes([0, 0, 0, 0]);
}

/** A table's part for one section of code. The linker keeps or drops them together. */
function tableFor({ name, group, unique }: Section, prefix: string): Section {
  const own = name === ".text" ? prefix : name.replace(/^"?/, `$&${prefix}`);
  return { name: own, kind: "bytes", attributes: SectionAttribute.loaded, group, unique };
}

/** What the tables say of one function. */
export interface Entry {
  /** That of its first byte. */
  readonly label: string;
  readonly section: Section;
  /** Without them, it cannot be unwound. */
  readonly steps: readonly Step[] | undefined;
  readonly personality: string | undefined;
  /** Data for the ABI's own routine will follow. */
  readonly hasData?: boolean;
}

/** Leaves the writer where the handler's data goes, if there is to be any. */
export function writeEntry(out: Writer, { label, section, steps, personality, hasData }: Entry): void {
  out.section({ ...tableFor(section, ".ARM.exidx"), kind: "unwindIndex", linkedTo: label });
  out.align(4);
  if (steps === undefined) {
    writeDistance(out, label);
    return out.integer(4, BigInt(CANNOT_UNWIND));
  }
  const opcodes = opcodesFor(steps);
  const isShort = opcodes.length <= 3;
  // Nothing else tells a linker that the routine is needed.
  if (!personality) out.keep(`__aeabi_unwind_cpp_pr${isShort ? 0 : 1}`);
  writeDistance(out, label);
  if (!personality && isShort && !hasData) return writeWords(out, [SHORT_MODEL, ...opcodes]);

  const entry = `${label}.extab`;
  writeDistance(out, entry);
  out.section(tableFor(section, ".ARM.extab"));
  out.align(4);
  out.label(entry);
  if (personality) writeDistance(out, personality);
  const model = personality ? [] : [isShort ? SHORT_MODEL : LONG_MODEL];
  const moreWords = personality || !isShort ? [model.length + opcodes.length >> 2] : [];
  writeWords(out, [...model, ...moreWords, ...opcodes]);
  // The ABI's routine reads descriptors up to a zero.
  if (!personality && !hasData) out.bytes([0, 0, 0, 0]);
}

export const EHABI_TABLES: UnwindTables = {
  writeShared(): void {},
  writeFunction(out, { label, section, handling, isOpaque, changes }): void {
    const known = changes.map(({ ops }) => ops.filter((op): op is UnwindOp => op.kind !== "encoded"));
    const steps = isOpaque ? undefined : known.flatMap(prologueOf);
    writeEntry(out, { label, section, steps, personality: handling?.personality });
  },
};
