/**
 * Lays out a PE's sections, fills in their fixups, and lists the words that move with the image.
 *
 * @module
 */

import type { ObjectSection, ObjectSymbol, Relocation } from "../../../core/object/file.ts";
import { DATA_FIELDS, DataFixup, isDataFixup } from "../../../core/object/fixup.ts";
import type { LinkedObject } from "../../../core/object/image.ts";
import { SectionAttribute } from "../../../core/object/section.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import { Placement, type Span } from "../placement.ts";
import { relocate } from "../relocate.ts";
import { Directory, headerBytes, IMAGE_BASE, PAGE, type PeImage, type PeSection } from "./file.ts";
import { type Output, outputsOf } from "./groups.ts";
import { baseRelocations, EDGE, sortFunctionTable } from "./tables.ts";

/** The names of the image's first byte. */
export const IMAGE_START = /^(__ImageBase|__image_base__)$/;

const MOST_BYTES = 2 ** 31;
/** The loader moves an image only by multiples of this. */
const MOST_ALIGN = 2 ** 16;
const TRAP = 0xcc;

function membersOf({ groups }: Output): readonly ObjectSection[] {
  return groups.flatMap(([, members]) => members);
}

export function layOut(object: LinkedObject, entry: ObjectSymbol): Pick<PeImage, "sections" | "directories" | "entry"> {
  const outputs = outputsOf(object.sections);
  const placement = new Placement(object, headerBytes(outputs.length + 1));
  const groups = new Map<string, Span>();
  const spans = outputs.map((output): Span => {
    const { start } = placement.reserve(0, PAGE);
    for (const [name, members] of output.groups) groups.set(name, placement.place(members));
    return { start, end: placement.end };
  });
  if (placement.end >= MOST_BYTES) refuse("Cannot link: a PE's code and variables must take under 2 GB", NO_POSITION);
  if (object.sections.some(({ align }) => align > MOST_ALIGN)) {
    refuse(`Cannot link: nothing in a PE can be aligned to over ${MOST_ALIGN} bytes`, NO_POSITION);
  }

  /** `undefined` for a symbol that does not move with the image. */
  function rvaOf(symbol: ObjectSymbol): number | undefined {
    if (symbol.section === "absolute") return undefined;
    if (symbol.section !== "undefined") return placement.addressOf(symbol);
    const edge = EDGE.exec(symbol.name);
    if (edge) return groups.get(edge[2])?.[edge[1] as keyof Span] ?? 0;
    return IMAGE_START.test(symbol.name) ? 0 : undefined;
  }

  function isDistance({ kind, minus }: Relocation): boolean {
    if (minus) return true;
    return isDataFixup(kind) ? DATA_FIELDS[kind].isDistance : object.encoding.fixups.get(kind)!.isRelative;
  }

  const moving: number[] = [];

  function targetOf(relocation: Relocation, place: number, isLoaded: boolean): number {
    const { kind, symbol, minus } = relocation;
    const rva = rvaOf(symbol);
    if (rva === undefined) return Number(symbol.absolute ?? 0);
    if (kind === DataFixup.sectionRelative32) return rva - spans.findLast(({ start }) => start <= rva)!.start;
    if (kind === DataFixup.imageRelative32 || isDistance(relocation)) return rva - (minus ? rvaOf(minus) ?? 0 : 0);
    if (isLoaded) moving.push(place);
    return IMAGE_BASE + rva;
  }

  const sections = outputs.map((output, i): PeSection => {
    const { name, attributes } = output;
    const { start, end } = spans[i];
    const members = membersOf(output);
    const isBlank = attributes === SectionAttribute.data && members.every(({ kind }) => kind === "zeros");
    const bytes = new Uint8Array(isBlank ? 0 : end - start);
    if (attributes === SectionAttribute.code) bytes.fill(TRAP);
    for (const section of isBlank ? [] : members) {
      const address = placement.addresses.get(section)!;
      relocate(object, section, bytes.subarray(address - start, address - start + section.size), address, {
        targetOf: (relocation, place) => targetOf(relocation, place, attributes !== SectionAttribute.none),
      });
    }
    if (name === ".pdata") sortFunctionTable(bytes);
    return { name, attributes, start, end, bytes };
  });

  const bytes = baseRelocations(moving);
  const table = placement.reserve(bytes.length, PAGE);
  return {
    sections: [...sections, { name: ".reloc", attributes: SectionAttribute.none, ...table, bytes }]
      .filter(({ start, end }) => end > start),
    directories: new Map([
      [Directory.exports, groups.get("exports")],
      [Directory.imports, groups.get("imports")],
      [Directory.resources, groups.get(".rsrc")],
      [Directory.exceptions, groups.get(".pdata")],
      [Directory.baseRelocations, table],
      [Directory.threadStorage, groups.get("threadStorage")],
      [Directory.importAddresses, groups.get("addresses")],
    ]),
    entry: rvaOf(entry)!,
  };
}
