/**
 * The directives that GNU as and clang share.
 *
 * @module
 */

import type { Directives } from "../../core/machine/directives.ts";
import { RELATIVE_INDIRECT } from "./exceptions.ts";
import { stringLiteral } from "./text.ts";

const SIZED: Readonly<Record<number, string>> = { 1: ".byte", 2: ".2byte", 4: ".4byte", 8: ".8byte" };

/** What a target gets unless its syntax says otherwise. */
export const GNU_DIRECTIVES: Directives = {
  section({ name, flags, type, entrySize, group, linkedTo, unique }): string {
    const fields = [
      name,
      `"${flags}${linkedTo ? "o" : ""}${group ? "G" : ""}"`,
      typeof type === "number" ? `%0x${type.toString(16)}` : `%${type}`,
      entrySize,
      linkedTo,
      group?.name,
      group?.isComdat && "comdat",
      unique && `unique,${unique}`,
    ];
    return `\t.section\t${fields.filter(Boolean).join()}\n`;
  },
  align: (bytes) => `\t.p2align\t${Math.log2(bytes)}\n`,
  label: (name) => `${name}:\n`,
  bytes: (values) => `\t.byte\t${values.join()}\n`,
  string: (bytes) => `\t.ascii\t${stringLiteral(bytes)}\n`,
  value: (bytes, expression) => `\t${SIZED[bytes]}\t${expression}\n`,
  zeros: (count) => `\t.zero\t${count}\n`,
  variableLength: (expression) => `\t.uleb128\t${expression}\n`,
  scope: (name, scope) => `\t.${scope}\t${name}\n`,
  type: (name, type) => `\t.type\t${name},%${type}\n`,
  size: (name, bytes) => `\t.size\t${name},${bytes ?? `.-${name}`}\n`,
  common: (name, bytes, align) => `\t.comm\t${name},${bytes},${align}\n`,
  alias: (name, expression) => `\t.set\t${name},${expression}\n`,
  standIn: (standIn, name) => `\t.weakref\t${standIn},${name}\n`,
  keep: (name) => `\t.reloc\t.,BFD_RELOC_NONE,${name}\n`,
  openFrame(catching): string {
    if (!catching) return "\t.cfi_startproc\n";
    const { personality, tableEncoding, table } = catching;
    return `\t.cfi_startproc\n\t.cfi_personality\t${RELATIVE_INDIRECT},${personality}\n\t.cfi_lsda\t${tableEncoding},${table}\n`;
  },
  closeFrame: () => "\t.cfi_endproc\n",
  sourceFile: (number, path) => `\t.file\t${number} ${stringLiteral(path)}\n`,
  sourceLine: (file, line, column, endsPrologue) =>
    `\t.loc\t${file} ${line} ${column}${endsPrologue ? " prologue_end" : ""}\n`,
};
