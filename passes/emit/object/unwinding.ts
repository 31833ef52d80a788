/**
 * Call frame information in `.eh_frame`: an entry for each function, which points back to a common one.
 *
 * @module
 */

import type { Unwinding } from "../../../core/machine/encoding.ts";
import { type Catching, HERE, type Section, type Writer } from "../../../core/object/writer.ts";
import { alignUp } from "../../../core/support/bits.ts";
import { signedLeb, unsignedLeb } from "../../../core/support/leb128.ts";
import { RELATIVE, RELATIVE_INDIRECT } from "../exceptions.ts";
import { bytesOf } from "../text.ts";

const ADVANCE = 0x40;
const OFFSET = 0x80;
const RESTORE = 0xc0;
const ADVANCE_1 = 0x02;
const ADVANCE_2 = 0x03;
const ADVANCE_4 = 0x04;
const OFFSET_EXTENDED = 0x05;
const RESTORE_EXTENDED = 0x06;
const REMEMBER_STATE = 0x0a;
const RESTORE_STATE = 0x0b;
const DEFINE_CFA = 0x0c;
const DEFINE_CFA_OFFSET = 0x0e;

type FrameRule = (first: number, second: number, unwinding: Unwinding) => number[];

function aboutRegister(short: number, extended: number, column: number): number[] {
  return column < 64 ? [short | column] : [extended, ...unsignedLeb(column)];
}

/** By directive. */
export const FRAME_RULES: Readonly<Record<string, FrameRule | undefined>> = {
  ".cfi_def_cfa": (column, offset) => [DEFINE_CFA, ...unsignedLeb(column), ...unsignedLeb(offset)],
  ".cfi_def_cfa_offset": (offset) => [DEFINE_CFA_OFFSET, ...unsignedLeb(offset)],
  ".cfi_offset": (column, offset, { dataAlign }) =>
    aboutRegister(OFFSET, OFFSET_EXTENDED, column).concat(unsignedLeb(offset / dataAlign)),
  ".cfi_restore": (column) => aboutRegister(RESTORE, RESTORE_EXTENDED, column),
  ".cfi_remember_state": () => [REMEMBER_STATE],
  ".cfi_restore_state": () => [RESTORE_STATE],
};

const EH_FRAME: Section = { name: ".eh_frame", flags: "a", type: "progbits" };

/** A rule, and the offset in the code from which it holds. */
export interface PlacedRule {
  readonly point: { readonly at: number };
  readonly bytes: readonly number[];
}

function commonLabel(personality: string): string {
  return `.LU${personality}`;
}

/** An entry starts with its length, and is padded to a whole number of words. */
function writeEntry(out: Writer, headBytes: number, writeHead: () => void, rules: readonly number[]): void {
  const length = alignUp(headBytes + rules.length, 4);
  out.integer(4, BigInt(length));
  writeHead();
  out.bytes(rules);
  out.zeros(length - headBytes - rules.length);
}

/** `personality` is empty for functions that catch nothing. */
export function writeCommonEntry(out: Writer, personality: string, unwinding: Unwinding): void {
  const { codeAlign, dataAlign, returnColumn, initial } = unwinding;
  const augmentation = bytesOf(personality ? "zPLR\0" : "zR\0");
  const head = [0, 0, 0, 0, 1, ...augmentation, codeAlign, ...signedLeb(dataAlign), returnColumn];
  out.section(EH_FRAME);
  out.align(4);
  out.define(commonLabel(personality));
  if (!personality) return writeEntry(out, head.length, () => out.bytes(head), [1, RELATIVE, ...initial]);
  writeEntry(out, head.length + 6, () => {
    out.bytes([...head, 7, RELATIVE_INDIRECT]);
    out.address(4, { plus: personality, minus: HERE });
  }, [RELATIVE, RELATIVE, ...initial]);
}

function advance(distance: number): number[] {
  if (distance < 64) return distance === 0 ? [] : [ADVANCE | distance];
  if (distance < 1 << 8) return [ADVANCE_1, distance];
  const low = [distance & 0xff, distance >> 8 & 0xff];
  return distance < 1 << 16 ? [ADVANCE_2, ...low] : [ADVANCE_4, ...low, distance >> 16 & 0xff, distance >>> 24];
}

/** A function's code, by its first label and by offsets. */
export interface Extent {
  readonly label: string;
  readonly start: number;
  readonly end: number;
}

export function writeFunctionEntry(
  out: Writer,
  { label, start, end }: Extent,
  rules: readonly PlacedRule[],
  catching: Catching | undefined,
  { codeAlign }: Unwinding,
): void {
  const program: number[] = [];
  let reached = start;
  for (const { point: { at }, bytes } of rules) {
    if (at < end) program.push(...advance((at - reached) / codeAlign), ...bytes);
    reached = at;
  }
  out.section(EH_FRAME);
  out.align(4);
  writeEntry(out, catching ? 17 : 13, () => {
    out.address(4, { plus: HERE, minus: commonLabel(catching?.personality ?? "") });
    out.address(4, { plus: label, minus: HERE });
    out.integer(4, BigInt(end - start));
    out.bytes([catching ? 4 : 0]);
    if (catching) out.address(4, { plus: catching.table, minus: HERE });
  }, program);
}
