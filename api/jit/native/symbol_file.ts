/**
 * Describes a loaded image to a debugger, as an ELF file whose sections have the addresses at which they lie. Only the
 * unwind tables and the debug information have bytes, with every fixup filled in. The rest is read from the process.
 *
 * @module
 */

import type { Module } from "../../../core/ir/module.ts";
import type { ObjectFile, ObjectSection, ObjectSymbol, Relocation } from "../../../core/object/file.ts";
import { SectionAttribute } from "../../../core/object/section.ts";
import { EH_FRAME } from "../../../passes/emit/elf_sections.ts";
import { writeElf } from "../../../passes/emit/object/elf_file.ts";
import { outputSections } from "../../../passes/link/elf/sections.ts";
import { relocate } from "../../../passes/link/relocate.ts";
import { definitionOf, JUMP } from "./image.ts";
import type { Image } from "./loader.ts";
import { bytesAt } from "./system.ts";

const STANDING_ALONE = { relocations: [], group: undefined, linkedTo: undefined } as const;

function isDebug({ name }: ObjectSection): boolean {
  return name.startsWith(".debug_");
}

function relocated(section: ObjectSection, { object, layout, base }: Image): ObjectSection {
  function targetOf({ symbol }: Relocation): number {
    const home = typeof symbol.section === "number" ? object.sections[symbol.section] : undefined;
    // A debug section has no address, so the others refer to it by offsets.
    if (home && !layout.places.has(home)) return symbol.value;
    const offset = definitionOf(symbol, object, layout);
    return offset === undefined ? 0 : base + offset;
  }
  const bytes = new Uint8Array(section.size);
  relocate(object, section, bytes, 0, { targetOf });
  return { ...section, ...STANDING_ALONE, bytes };
}

/** Some bytes of memory. */
export type Range = readonly [start: number, size: number];

/** A debugger steps on through code in a section of this name, to the function that it leads to. */
function linkageTable(size: number): ObjectSection {
  const attributes = SectionAttribute.loaded | SectionAttribute.executable;
  return { ...STANDING_ALONE, name: ".plt", kind: "zeros", bytes: new Uint8Array(0), attributes, align: 1, size };
}

/** `entries` is where a session's entries for the image's functions lie. Requires: the image is linked. */
export function symbolFileOf(image: Image, module: Module, entries: readonly Range[]): Uint8Array {
  const { object, layout, base } = image;
  const sections: ObjectSection[] = [];
  const addresses: number[] = [];
  const numbers = new Map<ObjectSection, number>();
  for (const [name, members] of outputSections(object.sections)) {
    const [start, end] = layout.spans.get(name)!;
    const { attributes } = members[0];
    // Each thread has a copy elsewhere, so what lies here is only the first value.
    if (start === end || attributes & SectionAttribute.threadLocal) continue;
    const size = end - start;
    const content = name === EH_FRAME.name
      ? { bytes: new Uint8Array(bytesAt(base + start, size)) }
      : { kind: "zeros", bytes: new Uint8Array(0) } as const;
    for (const member of members) numbers.set(member, sections.length);
    sections.push({ ...members[0], ...STANDING_ALONE, ...content, name, size });
    addresses.push(base + start);
  }
  const [firstJump] = layout.jumps.values();
  const jumps: Range[] = firstJump === undefined ? [] : [[base + firstJump, JUMP * layout.jumps.size]];
  for (const [start, size] of [...jumps, ...entries]) {
    sections.push(linkageTable(size));
    addresses.push(start);
  }
  const symbols = object.symbols.flatMap((symbol): ObjectSymbol[] => {
    const section = typeof symbol.section === "number" ? numbers.get(object.sections[symbol.section]) : undefined;
    if (section === undefined || symbol.type === "section") return [];
    return [{ ...symbol, section, value: base + definitionOf(symbol, object, layout)! - addresses[section] }];
  });
  for (const section of object.sections.filter(isDebug)) sections.push(relocated(section, image));
  const file: ObjectFile = { ...object, sections, symbols, significantSymbols: undefined };
  return writeElf(file, module, addresses);
}
