/**
 * Saves a linked object as a position-independent ELF image.
 *
 * The tables hold addresses, and addresses depend on the tables' sizes. So the tables are made twice: without addresses
 * to learn their sizes, and again once there is a layout.
 *
 * @module
 */

import { LIMITS, within } from "../../../core/ir/limits.ts";
import type { ObjectSection, ObjectSymbol } from "../../../core/object/file.ts";
import { DataFixup } from "../../../core/object/fixup.ts";
import type { LinkedObject, LinkedSection } from "../../../core/object/image.ts";
import { hasAttribute, SectionAttribute } from "../../../core/object/section.ts";
import { groupBy } from "../../../core/support/collections.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import { EH_FRAME } from "../../emit/elf_sections.ts";
import { StringTable } from "../../emit/object/elf_records.ts";
import { roundUp } from "../placement.ts";
import { type Aiming, relocate } from "../relocate.ts";
import { madeSection, WORD } from "../tables.ts";
import { bind, GOT, type Link } from "./binding.ts";
import { dynamicTables, type Interface, type Table, TableType } from "./dynamic.ts";
import { frameIndex } from "./frame_index.ts";
import { addSectionNames, INTERPRETER, leadingBytes, leadingHeaders, sectionHeaders } from "./headers.ts";
import { type Addresses, addressesIn, gatherOutputs, type Layout, layOut, NO_ADDRESSES } from "./layout.ts";
import type { Libraries } from "./libraries.ts";
import { PROPERTIES, protectionNote } from "./protections.ts";
import { ENTRY } from "./runtime.ts";
import { inRunningOrder } from "./sections.ts";
import { inHashOrder, SYMBOL_BYTES, symbolTable } from "./symbols.ts";

/** All that a file needs besides its object. */
export interface FilePlan extends Link {
  readonly libraries: Libraries;
  readonly isExported: (symbol: ObjectSymbol) => boolean;
  readonly interpreter: string;
  /** The header's `e_flags`. */
  readonly flags: number;
}

/** Section numbers from here on have special meanings. */
const MOST_SECTIONS = 0xff00;
const SECTION_NAMES = ".shstrtab";

/** What only objects need, what the linker makes anew, and its tables that have no entries. */
function isConsumed({ name, kind, input, size }: LinkedSection): boolean {
  if (input === undefined) return size === 0;
  return name === PROPERTIES || name === ".note.GNU-stack" || kind === "dependentLibraries";
}

function sectionFor({ name, type, bytes }: Table, attributes: SectionAttribute): ObjectSection {
  return madeSection({ name, kind: type === TableType.note ? "note" : "bytes", attributes }, WORD, bytes);
}

/** `.symtab` and its names. A hidden symbol is local by now. */
function debuggersTables({ symbols }: LinkedObject, addresses: Addresses): Table[] {
  const shown = symbols.filter(({ name, section }) => name && !name.startsWith(".L") && section !== "undefined");
  const byLocality = groupBy(shown, ({ binding, visibility }) => binding === "local" || visibility === "hidden");
  const locals = byLocality.get(true) ?? [];
  const globals = byLocality.get(false) ?? [];
  const strings = new StringTable();
  const all = [...locals.map((symbol): ObjectSymbol => ({ ...symbol, binding: "local" })), ...globals];
  const bytes = symbolTable(all, strings, addresses);
  return [
    {
      name: ".symtab",
      type: TableType.symbols,
      bytes,
      entrySize: SYMBOL_BYTES,
      link: ".strtab",
      info: 1 + locals.length,
    },
    { name: ".strtab", type: TableType.strings, bytes: strings.bytes },
  ];
}

function aimingIn(section: LinkedSection, { threadData }: Layout, addresses: Addresses, link: Link): Aiming {
  const { linkedFixups, threadDataAt, moduleOffsetBias } = link.machine;
  const isLoaded = hasAttribute(section, SectionAttribute.loaded);
  return {
    targetOf({ kind, symbol, minus }): number | undefined {
      if (isLoaded && kind === DataFixup.absolute64 && link.isDynamic(symbol)) return undefined;
      const value = addresses.valueOf(symbol) - (minus ? addresses.valueOf(minus) : 0);
      switch (linkedFixups.get(kind)?.value) {
        case "nothing":
          return undefined;
        case "fromGot":
          return value - addresses.spanOf(GOT.name).start;
        case "threadOffset":
          return value + threadDataAt(threadData!.end - threadData!.start, threadData!.align);
        case "moduleOffset":
          return value - moduleOffsetBias;
        default:
          return value;
      }
    },
    applierOf: ({ kind }) => linkedFixups.get(kind)?.apply,
  };
}

export function writeFile(linked: LinkedObject, plan: FilePlan): Uint8Array<ArrayBuffer> {
  const { request, machine, libraries } = plan;
  const bound = bind({ ...linked, sections: linked.sections.map(inRunningOrder) }, plan);
  const relocated = new Set(bound.loaderRelocations.map(({ section }) => bound.object.sections[section]));
  // The unwinder may read on until a word of zeros.
  const content = [...bound.object.sections, madeSection(EH_FRAME, 1, new Uint8Array(4))];
  const kept = content.filter((section) => !isConsumed(section));
  const outputNames = new Set(gatherOutputs(kept, relocated).map(({ name }) => name));
  if (outputNames.has(".preinit_array") && request.kind === "shared") {
    refuse('Cannot link: the section ".preinit_array" is only for executables', NO_POSITION);
  }
  const face: Interface = {
    imports: linked.symbols.filter(plan.isImported),
    exports: inHashOrder(linked.symbols.filter(plan.isExported)),
    libraries,
    outputs: outputNames,
  };
  const note = protectionNote(content, request.modules.length, machine);
  const path = new TextEncoder().encode(`${plan.interpreter}\0`);
  const loadedTables = (addresses: Addresses): Table[] => [
    ...request.kind === "exe" ? [{ name: INTERPRETER, type: TableType.bytes, bytes: path }] : [],
    ...note ? [{ name: PROPERTIES, type: TableType.note, bytes: note }] : [],
    ...dynamicTables(bound, face, plan, addresses),
    frameIndex(bound.object, addresses),
  ];

  const first = loadedTables(NO_ADDRESSES).map((table) => sectionFor(table, SectionAttribute.loaded));
  const last = debuggersTables(linked, NO_ADDRESSES).map((table) => sectionFor(table, SectionAttribute.none));
  const named = gatherOutputs([...first, ...kept, ...last], relocated);
  const names = new StringTable();
  const nameOffsets = addSectionNames([...named, { name: SECTION_NAMES }], names);
  const nameTable: Table = { name: SECTION_NAMES, type: TableType.strings, bytes: names.bytes };
  const nameSection = sectionFor(nameTable, SectionAttribute.none);
  const outputs = [...named, ...gatherOutputs([nameSection], relocated)];
  if (outputs.length >= MOST_SECTIONS) refuse(`Cannot link: an image has under ${MOST_SECTIONS} sections`, NO_POSITION);

  const object = { ...linked, sections: content };
  const headerBytes = leadingBytes(layOut(object, outputs, 0, machine.pageBytes));
  const layout = layOut(object, outputs, headerBytes, machine.pageBytes);
  const addresses = addressesIn(object, layout);
  const tables = [...loadedTables(addresses), ...debuggersTables(linked, addresses), nameTable];
  const finished = new Map([...first, ...last, nameSection].map((section, i) => [section, tables[i].bytes]));

  const sectionHeadersAt = roundUp(layout.fileBytes, WORD);
  const trailer = sectionHeaders(layout, tables, nameOffsets);
  const file = new Uint8Array(within(LIMITS.sectionBytes, sectionHeadersAt + trailer.length, NO_POSITION));
  for (const { members, start, offset } of layout.sections.filter(({ isZeros }) => !isZeros)) {
    for (const section of members) {
      const address = layout.placement.addresses.get(section)!;
      const bytes = file.subarray(offset + address - start);
      if (finished.has(section)) bytes.set(finished.get(section)!);
      else relocate(object, section, bytes, address, aimingIn(section, layout, addresses, plan));
    }
  }
  const entry = linked.symbols.find(({ name, binding }) => name === ENTRY && binding !== "local");
  file.set(leadingHeaders(layout, {
    machine: linked.encoding.elf!.machine,
    flags: plan.flags,
    entry: entry && request.kind === "exe" ? addresses.valueOf(entry) : 0,
    hasIfuncs: linked.symbols.some(({ type }) => type === "indirectFunction"),
    sectionHeadersAt,
  }));
  file.set(trailer, sectionHeadersAt);
  return file;
}
