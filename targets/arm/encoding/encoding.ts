/**
 * ARM as bytes, in either instruction set.
 *
 * @module
 */

import type { Module } from "../../../core/ir/module.ts";
import type { Encoding, InstructionSet } from "../../../core/machine/encoding.ts";
import type { ObjectFile, ObjectFileFormat, ObjectSection, ObjectSymbol } from "../../../core/object/file.ts";
import { hasAttribute, SectionAttribute } from "../../../core/object/section.ts";
import type { Writer } from "../../../core/object/writer.ts";
import { onDemand } from "../../../core/support/on_demand.ts";
import { ELF_FILE } from "../../../passes/emit/object/elf_file.ts";
import { LINK } from "../registers.ts";
import type { Subtarget } from "../subtarget.ts";
import { attributesSection } from "./attributes.ts";
import { A32, Fixup, FIXUPS, RELOCATIONS, T32 } from "./fixups.ts";
import { encoderFor } from "./templates.ts";
import { EHABI_TABLES } from "./unwind.ts";

export const DIALECT = onDemand(() => import("../assembler/dialect.ts"), "rare");

const EM_ARM = 40;
/** Version 5 of the EABI. */
const HEADER_FLAGS = 0x05000000;
const DATA = "$d";

/** A mapping symbol goes wherever the bytes become another set's instructions, or data. */
function mappingSymbols(section: ObjectSection, index: number): ObjectSymbol[] {
  const runs = section.runs?.filter(({ start, end }) => start < end) ?? [];
  if (runs.length === 0 && !hasAttribute(section, SectionAttribute.executable)) return [];
  const marks: (readonly [name: string, value: number])[] = [];
  let reached = 0;
  for (const { set, start, end } of runs) {
    if (start > reached) marks.push([DATA, reached]);
    if (marks.at(-1)?.[0] !== set.symbol) marks.push([set.symbol, start]);
    reached = end;
  }
  if (reached < section.size) marks.push([DATA, reached]);
  return marks.map(([name, value]) => (
    { name, value, section: index, type: "none", binding: "local", visibility: "default", size: 0 }
  ));
}

function amended(object: ObjectFile, module: Module, subtarget: Subtarget): ObjectFile {
  const { sections, symbols } = object;
  const given = sections.findIndex(({ kind }) => kind === "buildAttributes");
  const attributes = attributesSection(subtarget, module, sections[given]?.bytes);
  return {
    ...object,
    sections: given < 0 ? [...sections, attributes] : sections.with(given, attributes),
    symbols: [...sections.flatMap(mappingSymbols), ...symbols],
  };
}

/** It ends at a whole instruction, wherever it starts. */
function padding(bytes: number, set: InstructionSet): number[] {
  const nothing = set.symbol === T32.symbol ? [0x00, 0xbf] : [0x00, 0xf0, 0x20, 0xe3];
  const odd = bytes % nothing.length;
  return Array.from({ length: bytes }, (_, i) => i < odd ? 0 : nothing[(i - odd) % nothing.length]);
}

export function encodingFor(subtarget: Subtarget): Encoding {
  const { isThumb } = subtarget;
  const instructionSet = isThumb ? T32 : A32;
  return {
    encoderFor: (line) => encoderFor(line, isThumb),
    fixups: FIXUPS,
    padding: (bytes, set = instructionSet) => padding(bytes, set),
    instructionSet,
    cie: { codeAlign: 2, dataAlign: -4, returnColumn: LINK, pushedBytes: 0 },
    elf: {
      machine: EM_ARM,
      flags: () => HEADER_FLAGS,
      addends: "rel",
      relocations: RELOCATIONS,
      amend: (object, module) => amended(object, module, subtarget),
    },
    dialect: (out) => DIALECT.get().dialectFor(out, subtarget),
  };
}

export const FILE: ObjectFileFormat = { ...ELF_FILE, unwindTables: EHABI_TABLES };

/** The word of an exception table that leads to a type's information. */
export function writeTypeWord(out: Writer, name: string): void {
  out.fixup!(Fixup.target2, name, 0);
  out.bytes([0, 0, 0, 0]);
}
