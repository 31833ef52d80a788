/**
 * Writes the CIE and the FDE of a frame that assembly described. The linker merges equal CIEs.
 *
 * @module
 */

import { mistake } from "../../../core/assembler/cursor.ts";
import type { Expression } from "../../../core/assembler/expression.ts";
import { absoluteFixup, DataFixup } from "../../../core/object/fixup.ts";
import { alignUp } from "../../../core/support/bits.ts";
import { signedLeb } from "../../../core/support/leb128.ts";
import { PC_RELATIVE, RELATIVE, RELATIVE_INDIRECT } from "../exceptions.ts";
import { advance, initialRules } from "../object/dwarf_cfi.ts";
import type { Point } from "../object/fragments.ts";
import { bytesOf } from "../text.ts";
import type { ModuleAssembler } from "./module_assembler.ts";
import type { Origin } from "./origin.ts";

/** An address, and DWARF's number for how it is stored. */
export interface Pointer {
  readonly encoding: number;
  readonly target: Expression;
}

/** A frame that `.cfi_startproc` opened. */
export interface OwnFrame {
  readonly origin: Origin;
  readonly start: string;
  /** It starts without the machine's usual rules. */
  readonly isSimple: boolean;
  readonly changes: { readonly point: Point; readonly bytes: readonly number[] }[];
  /** The letters of the augmentation that carry no data. */
  marks: string;
  returnColumn: number;
  personality?: Pointer;
  lsda?: Pointer;
}

const WORD = 4;
/** By the low bits of a pointer's encoding. */
export const POINTER_BYTES: Readonly<Record<number, number | undefined>> = {
  0: 8,
  2: 2,
  3: 4,
  4: 8,
  10: 2,
  11: 4,
  12: 8,
};
const FROM_FIELD = 0x10;

function sizeOf(pointer: Pointer | undefined): number {
  return pointer ? POINTER_BYTES[pointer.encoding & 15]! : 0;
}

function writePointer(pointer: Pointer, assembler: ModuleAssembler): void {
  const here: Expression = { kind: "symbol", label: assembler.here(), modifier: "" };
  const { encoding, target } = pointer;
  const value: Expression = encoding & FROM_FIELD
    ? { kind: "operation", operator: "-", left: target, right: here }
    : target;
  if (encoding === RELATIVE_INDIRECT && assembler.syntax.pointers.reachesPersonalityByGot) {
    assembler.fixup(DataFixup.gotRelative32, assembler.labelFor(target), 0);
  } else assembler.fixup(absoluteFixup(sizeOf(pointer)), assembler.labelFor(value), 0);
  assembler.writer.bytes(Array(sizeOf(pointer)).fill(0));
}

/** An entry starts with its length, and is padded to a whole number of words. */
function writeEntry(parts: readonly (readonly number[] | Pointer | bigint)[], assembler: ModuleAssembler): void {
  const { writer } = assembler;
  const sizes = parts.map((part) => typeof part === "bigint" ? WORD : "target" in part ? sizeOf(part) : part.length);
  const size = sizes.reduce((sum, each) => sum + each);
  for (const part of [BigInt(alignUp(size, WORD)), ...parts]) {
    if (typeof part === "bigint") writer.integer(WORD, part);
    else if ("target" in part) writePointer(part, assembler);
    else writer.bytes(part);
  }
  writer.zeros(alignUp(size, WORD) - size);
}

/** Requires: the layout is finished, and the assembler is in the section for frames. */
export function writeEntries(frame: OwnFrame, end: Point, assembler: ModuleAssembler): void {
  const { personality, lsda, marks, returnColumn, isSimple, changes } = frame;
  const { writer, target } = assembler;
  const { codeAlign, dataAlign } = target.encoding.cie;
  const augmentation = bytesOf(`z${personality ? "P" : ""}${lsda ? "L" : ""}R${marks}\0`);
  const isWide = assembler.syntax.pointers.pointerBytes > WORD;
  const codeEncoding = isWide ? PC_RELATIVE : RELATIVE;
  const encodings = [...lsda ? [lsda.encoding] : [], codeEncoding];
  writer.align(WORD);
  const cie = writer.buffer.size;
  writeEntry([
    0n,
    [1, ...augmentation, codeAlign, ...signedLeb(dataAlign), returnColumn],
    [encodings.length + (personality ? 1 + sizeOf(personality) : 0)],
    ...personality ? [[personality.encoding], personality] : [],
    encodings,
    isSimple ? [] : initialRules(target),
  ], assembler);

  const start = assembler.symbols.pointOf(frame.start)!.at;
  const rules = changes.flatMap(({ point, bytes }, i) => {
    const distance = (point.at - (changes[i - 1]?.point.at ?? start)) / codeAlign;
    if (!Number.isInteger(distance)) mistake("a rule lies within an instruction");
    return [...advance(distance, target), ...bytes];
  });
  writeEntry([
    BigInt(writer.buffer.size + WORD - cie),
    { encoding: codeEncoding, target: { kind: "symbol", label: frame.start, modifier: "" } },
    BigInt(end.at - start),
    ...isWide ? [0n] : [],
    [sizeOf(lsda)],
    ...lsda ? [lsda] : [],
    rules,
  ], assembler);
}
