/**
 * Saves an object as a relocatable ELF file: of 32 or 64 bits, in either byte order, with REL or RELA relocations.
 *
 * The section headers come in this order: the empty one, groups, the object's own sections, their relocations, the
 * list of significant addresses, and then the symbol table, the section numbers that are too large for it, and the names.
 *
 * @module
 */

import type { Module } from "../../../core/ir/module.ts";
import type { ObjectFile, ObjectFileFormat, ObjectSection, ObjectSymbol } from "../../../core/object/file.ts";
import { DataFixup, fillData, isDataFixup } from "../../../core/object/fixup.ts";
import { hasAttribute, SectionAttribute } from "../../../core/object/section.ts";
import { alignUp } from "../../../core/support/bits.ts";
import { groupBy } from "../../../core/support/collections.ts";
import { unsignedLeb } from "../../../core/support/leb128.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import { EH_FRAME } from "../elf_sections.ts";
import { ELF_TYPES, flagBits, SHF_GROUP } from "../elf_types.ts";
import { dwarfUnwindTables } from "./dwarf_cfi.ts";
import { ElfRecords, type SectionHeader, StringTable } from "./elf_records.ts";

/** The `sh_type`s of the sections that describe the others. */
enum TableType {
  empty = 0,
  symbols = 2,
  strings = 3,
  rela = 4,
  rel = 9,
  group = 17,
  largeNumbers = 18,
  significantAddresses = 0x6fff4c03,
}

const SHF_INFO_LINK = 0x40;
const SHF_EXCLUDE = 0x80000000;
export const SYMBOL_TYPES = { none: 0, object: 1, function: 2, section: 3, thread: 6, indirectFunction: 10 };
export const BINDINGS = { local: 0, global: 1, weak: 2 };
const VISIBILITIES = { default: 0, hidden: 2, protected: 3 };
/** The same on AArch64 and RISC-V. */
const STO_VARIANT = 0x80;
/** PowerPC's code for a local entry point 8 bytes after the global one. */
const STO_LOCAL_ENTRY = 0x60;

/** A symbol's `st_other`. */
export function otherOf({ visibility, isVariant, hasTwoEntries }: ObjectSymbol): number {
  return VISIBILITIES[visibility] | (isVariant ? STO_VARIANT : 0) | (hasTwoEntries ? STO_LOCAL_ENTRY : 0);
}

/** Section numbers from this one on have special meanings. */
const SHN_LORESERVE = 0xff00;
const SPECIAL_SECTIONS = { undefined: 0, absolute: 0xfff1, common: 0xfff2 };
/** Stands for a section number that is too large for its field, and is kept elsewhere. */
const SHN_XINDEX = 0xffff;
const ELFOSABI_GNU = 3;
/** A section's bytes are aligned in the file no further than this. */
const MOST_FILE_ALIGN = 64;

/** A section as the file has it. */
interface Entry extends Omit<SectionHeader, "name" | "offset" | "size"> {
  readonly name: string;
  readonly bytes: Uint8Array;
  /** Set if it is not the length of `bytes`. */
  readonly size?: number;
}

/** Numbers an object's sections and symbols, and makes an entry for each section. */
class Entries {
  readonly #symbols: readonly (ObjectSymbol | undefined)[];
  readonly #symbolNumbers: ReadonlyMap<ObjectSymbol | undefined, number>;
  readonly #localCount: number;
  readonly #groups: ReadonlyMap<ObjectSymbol, readonly ObjectSection[]>;
  readonly #firstSection: number;
  readonly #sectionNumbers: ReadonlyMap<ObjectSection, number>;
  /** For each section that has relocations, the number of the section that holds them. */
  readonly #relocationNumbers: ReadonlyMap<ObjectSection, number>;
  readonly #symbolTable: number;

  constructor(
    private readonly object: ObjectFile,
    private readonly records: ElfRecords,
    private readonly strings: StringTable,
  ) {
    const { sections, symbols } = object;
    const locals = symbols.filter(({ binding }) => binding === "local");
    this.#symbols = [undefined, ...locals, ...symbols.filter(({ binding }) => binding !== "local")];
    this.#symbolNumbers = new Map(this.#symbols.map((symbol, number) => [symbol, number]));
    this.#localCount = 1 + locals.length;
    this.#groups = groupBy(sections.filter(({ group }) => group), ({ group }) => group!.signature);
    this.#firstSection = 1 + this.#groups.size;
    this.#sectionNumbers = new Map(sections.map((section, i) => [section, this.#firstSection + i]));
    const relocated = sections.filter(({ relocations }) => relocations.length > 0);
    const firstRelocations = this.#firstSection + sections.length;
    this.#relocationNumbers = new Map(relocated.map((section, i) => [section, firstRelocations + i]));
    this.#symbolTable = firstRelocations + relocated.length + (object.significantSymbols ? 1 : 0);
  }

  /** All but the string table, which comes next. */
  all(addresses: readonly number[]): Entry[] {
    return [
      { name: "", type: TableType.empty, bytes: new Uint8Array(0), align: 0 },
      ...Array.from(this.#groups, ([signature, members]) => this.#group(signature, members)),
      ...this.object.sections.map((section, i) => ({ ...this.#section(section), address: addresses[i] })),
      ...Array.from(this.#relocationNumbers.keys(), (section) => this.#relocations(section)),
      ...this.object.significantSymbols ? [this.#significance(this.object.significantSymbols)] : [],
      ...this.#symbolTables(),
    ];
  }

  #group(signature: ObjectSymbol, members: readonly ObjectSection[]): Entry {
    const numbers = members.flatMap((member) =>
      [this.#sectionNumbers.get(member)!, this.#relocationNumbers.get(member) ?? []].flat()
    );
    return {
      name: ".group",
      type: TableType.group,
      bytes: this.records.words([Number(members[0].group!.isComdat), ...numbers]),
      align: 4,
      link: this.#symbolTable,
      info: this.#symbolNumbers.get(signature),
      entrySize: 4,
    };
  }

  #section(section: ObjectSection): Entry {
    const { name, kind, align, size, entrySize, linkedTo } = section;
    const hasAddends = this.object.encoding.elf!.addends === "rela";
    return {
      name,
      type: ELF_TYPES[kind].number,
      bytes: hasAddends ? section.bytes : withAddendsInPlace(section, this.object),
      size,
      align,
      flags: flagBits(section),
      link: linkedTo === undefined ? 0 : this.#firstSection + linkedTo,
      entrySize,
    };
  }

  #relocations(section: ObjectSection): Entry {
    const { records } = this;
    const { addends, relocations: types } = this.object.encoding.elf!;
    const hasAddends = addends === "rela";
    const entrySize = records.relocationBytes(hasAddends);
    return {
      name: `.${addends}${section.name}`,
      type: TableType[addends],
      bytes: records.table(section.relocations, entrySize, ({ offset, kind, symbol, addend }) => {
        records.relocation(offset, this.#symbolNumbers.get(symbol)!, types.get(kind)!, hasAddends ? addend : undefined);
      }),
      align: records.addressBytes,
      flags: SHF_INFO_LINK | (section.group ? SHF_GROUP : 0),
      link: this.#symbolTable,
      info: this.#sectionNumbers.get(section),
      entrySize,
    };
  }

  #significance(symbols: readonly ObjectSymbol[]): Entry {
    return {
      name: ".llvm_addrsig",
      type: TableType.significantAddresses,
      bytes: Uint8Array.from(symbols.flatMap((symbol) => unsignedLeb(this.#symbolNumbers.get(symbol)!))),
      align: 1,
      flags: SHF_EXCLUDE,
      link: this.#symbolTable,
    };
  }

  #sectionNumberOf(symbol: ObjectSymbol | undefined): number {
    return typeof symbol?.section === "number" ? this.#firstSection + symbol.section : 0;
  }

  #writeSymbol(symbol: ObjectSymbol): void {
    const number = this.#sectionNumberOf(symbol);
    this.records.symbol({
      name: this.strings.add(symbol.name),
      info: BINDINGS[symbol.binding] << 4 | SYMBOL_TYPES[symbol.type],
      other: otherOf(symbol),
      section: typeof symbol.section === "string"
        ? SPECIAL_SECTIONS[symbol.section]
        : number < SHN_LORESERVE
        ? number
        : SHN_XINDEX,
      value: symbol.absolute ?? symbol.value,
      size: symbol.size,
    });
  }

  #symbolTables(): Entry[] {
    const { records } = this;
    const hasLargeNumbers = this.#symbolTable >= SHN_LORESERVE;
    const symbols: Entry = {
      name: ".symtab",
      type: TableType.symbols,
      bytes: records.table(this.#symbols, records.symbolBytes, (symbol) => symbol && this.#writeSymbol(symbol)),
      align: records.addressBytes,
      link: this.#symbolTable + (hasLargeNumbers ? 2 : 1),
      info: this.#localCount,
      entrySize: records.symbolBytes,
    };
    if (!hasLargeNumbers) return [symbols];
    const numbers = this.#symbols.map((symbol) => this.#sectionNumberOf(symbol));
    const largeNumbers: Entry = {
      name: ".symtab_shndx",
      type: TableType.largeNumbers,
      bytes: records.words(numbers.map((number) => number < SHN_LORESERVE ? 0 : number)),
      align: 4,
      link: this.#symbolTable,
      entrySize: 4,
    };
    return [symbols, largeNumbers];
  }
}

/** The section's bytes as REL wants them. */
function withAddendsInPlace(
  { bytes: blank, relocations }: ObjectSection,
  { encoding, layout }: ObjectFile,
): Uint8Array {
  if (relocations.length === 0) return blank;
  const bytes = blank.slice();
  const fields = new DataView(bytes.buffer);
  for (const { offset, kind, symbol, addend } of relocations) {
    if (kind === DataFixup.none || BigInt(addend) === 0n) continue;
    const info = encoding.fixups.get(kind);
    const fits = isDataFixup(kind)
      ? fillData(kind, bytes, offset, BigInt(addend), layout.littleEndian)
      : (info!.holdAddend ?? info!.apply)?.(fields, offset, Number(addend), 0);
    if (!fits) refuse(`Cannot write the offset ${addend} from "${symbol.name}": its field has no room`, NO_POSITION);
  }
  return bytes;
}

function usesGnuExtensions({ symbols, sections }: ObjectFile): boolean {
  return symbols.some(({ type }) => type === "indirectFunction") ||
    sections.some((section) => hasAttribute(section, SectionAttribute.retained));
}

/** `addresses` says where the object's sections lie, for code that is loaded already. */
export function writeElf(
  object: ObjectFile,
  module: Module,
  addresses: readonly number[] = [],
): Uint8Array<ArrayBuffer> {
  const records = new ElfRecords(object.layout);
  const strings = new StringTable();
  const entries = new Entries(object, records, strings).all(addresses);
  const names = [...entries.map(({ name }) => strings.add(name)), strings.add(".strtab")];
  const stringTable = entries.length;
  entries.push({ name: ".strtab", type: TableType.strings, bytes: strings.bytes, align: 1 });

  const offsets = [0];
  let end = records.fileHeaderBytes;
  for (const { bytes, align } of entries.slice(1)) {
    const offset = alignUp(end, Math.min(align, MOST_FILE_ALIGN));
    offsets.push(offset);
    end = offset + bytes.length;
  }
  const headersAt = alignUp(end, records.addressBytes);
  const file = new Uint8Array(headersAt + entries.length * records.sectionHeaderBytes);
  entries.forEach(({ bytes }, i) => file.set(bytes, offsets[i]));

  // The empty section's header holds the two numbers that do not fit in the file's.
  const isLarge = entries.length >= SHN_LORESERVE;
  if (isLarge) entries[0] = { ...entries[0], size: entries.length, link: stringTable };
  const { machine, flags } = object.encoding.elf!;
  records.moveTo(file, 0);
  records.fileHeader({
    abi: usesGnuExtensions(object) ? ELFOSABI_GNU : 0,
    machine,
    flags: flags?.(module) ?? 0,
    headersAt,
    sectionCount: isLarge ? 0 : entries.length,
    stringTable: isLarge ? SHN_XINDEX : stringTable,
  });
  records.moveTo(file, headersAt);
  entries.forEach((entry, i) => {
    records.sectionHeader({ ...entry, name: names[i], offset: offsets[i], size: entry.size ?? entry.bytes.length });
  });
  return file;
}

/** Relocatable ELF files, for a machine whose encoding has its numbers in ELF. */
export const ELF_FILE: ObjectFileFormat = {
  unwindTables: dwarfUnwindTables(EH_FRAME),
  canRelocate: (kind, { elf }) => elf!.relocations.has(kind),
  write: (object, module) => writeElf(object.encoding.elf!.amend?.(object, module) ?? object, module),
};
