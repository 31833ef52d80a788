/**
 * The directives that GNU as and clang share for ELF.
 *
 * @module
 */

import type { Directives } from "../../core/machine/directives.ts";
import type { Scope, SymbolType } from "../../core/object/writer.ts";
import { cfiDirectives } from "./cfi_directives.ts";
import { ELF_TYPES, flagLetters } from "./elf_types.ts";
import { RELATIVE_INDIRECT } from "./exceptions.ts";
import { stringLiteral } from "./text.ts";

const SIZED: Readonly<Record<number, string>> = { 1: ".byte", 2: ".2byte", 4: ".4byte", 8: ".8byte" };

const SCOPES: Readonly<Record<Exclude<Scope, "twoEntries">, string>> = {
  global: ".globl",
  weak: ".weak",
  weakReference: ".weak",
  hidden: ".hidden",
  protected: ".protected",
  variant: ".variant_pcs",
};

const TYPES: Readonly<Record<SymbolType, string>> = {
  function: "%function",
  object: "%object",
  indirectFunction: "%gnu_indirect_function",
};

/** How ELF's assembly is printed, and the flat format's. */
export const GNU_DIRECTIVES: Directives = {
  section(section): string {
    const { name, kind, entrySize, group, linkedTo, unique } = section;
    const type = ELF_TYPES[kind];
    let line = `\t.section\t${name},"${flagLetters(section)}",%${type.name ?? `0x${type.number.toString(16)}`}`;
    if (entrySize) line += `,${entrySize}`;
    if (linkedTo) line += `,${linkedTo}`;
    if (group) line += group.isComdat ? `,${group.name},comdat` : `,${group.name}`;
    if (unique) line += `,unique,${unique}`;
    return `${line}\n`;
  },
  align: (bytes) => `\t.p2align\t${Math.log2(bytes)}\n`,
  label: (name) => `${name}:\n`,
  bytes: (values) => `\t.byte\t${values.length === 1 ? values[0] : values.join()}\n`,
  string: (bytes) => `\t.ascii\t${stringLiteral(bytes)}\n`,
  value: (bytes, expression) => `\t${SIZED[bytes]}\t${expression}\n`,
  zeros: (count) => `\t.zero\t${count}\n`,
  variableLength: (expression) => `\t.uleb128\t${expression}\n`,
  threadOffset: (name) => `\t.quad\t${name}@DTPOFF\n`,
  scope: (name, scope) => scope === "twoEntries" ? `\t.localentry\t${name},8\n` : `\t${SCOPES[scope]}\t${name}\n`,
  type: (name, type) => `\t.type\t${name},${TYPES[type]}\n`,
  size: (name, bytes) => `\t.size\t${name},${bytes ?? `.-${name}`}\n`,
  common: (name, bytes, align) => `\t.comm\t${name},${bytes},${align}\n`,
  alias: (name, expression) => `\t.set\t${name},${expression}\n`,
  standIn: (standIn, name) => `\t.weakref\t${standIn},${name}\n`,
  keep: (name) => `\t.reloc\t.,BFD_RELOC_NONE,${name}\n`,
  openFrame(handling): string {
    if (!handling) return "\t.cfi_startproc\n";
    const { personality, lsdaEncoding, lsda } = handling;
    return `\t.cfi_startproc\n\t.cfi_personality\t${RELATIVE_INDIRECT},${personality}\n\t.cfi_lsda\t${lsdaEncoding},${lsda}\n`;
  },
  unwind: cfiDirectives,
  closeFrame: () => "\t.cfi_endproc\n",
  sourceFile: (number, path, directory) =>
    `\t.file\t${number} ${directory ? `${stringLiteral(directory)} ` : ""}${stringLiteral(path)}\n`,
  sourceLine(file, line, column, endsPrologue, isStatement, discriminator): string {
    let text = `\t.loc\t${file} ${line} ${column}`;
    if (endsPrologue) text += " prologue_end";
    if (isStatement !== undefined) text += isStatement ? " is_stmt 1" : " is_stmt 0";
    return discriminator ? `${text} discriminator ${discriminator}\n` : `${text}\n`;
  },
};
