/**
 * Mach-O's object files. One has a header and load commands, and then its sections' bytes, their relocations, the symbols
 * and their names. All the sections share one nameless segment, in which those of zeros come last.
 *
 * @module
 */

import type { ObjectFile, ObjectFileFormat, ObjectSection } from "../../../../core/object/file.ts";
import { DataFixup } from "../../../../core/object/fixup.ts";
import { type Deployment, type MachOMachine, packedVersion, PLATFORM_NUMBERS } from "../../../../core/object/mach_o.ts";
import { SectionAttribute } from "../../../../core/object/section.ts";
import { alignUp } from "../../../../core/support/bits.ts";
import { ByteBuffer } from "../../../../core/support/byte_buffer.ts";
import { NO_POSITION, refuse } from "../../../../core/support/refusal.ts";
import { flagsOf } from "../../mach_o_sections.ts";
import { bytesOf } from "../../text.ts";
import { canRelocate, type Placement, RELOCATION_BYTES, Relocator } from "./relocations.ts";
import { SymbolTable } from "./symbols.ts";
import { compactUnwindTables } from "./unwind.ts";

const MAGIC = 0xfeedfacf;
const OBJECT_FILE = 1;
const SUBSECTIONS_VIA_SYMBOLS = 0x2000;
const HEADER_BYTES = 32;
const ANY_ACCESS = 7;
/** The linker is told the version of the SDK by whoever runs it. */
const NO_SDK = 0;
const NO_TOOLS = 0;
/** A symbol has one byte for the number of its section. */
const MOST_SECTIONS = 255;
/** After its three groups of symbols, the dynamic table has six more tables, which objects leave empty. */
const UNUSED_DYNAMIC_WORDS = 12;

enum Command {
  symbols = 0x02,
  dynamicSymbols = 0x0b,
  segment = 0x19,
  linkerOption = 0x2d,
  buildVersion = 0x32,
}

/** A number takes four bytes, and a bigint eight. */
type Field = number | bigint | Uint8Array;

function packed(fields: readonly Field[]): Uint8Array<ArrayBuffer> {
  const out = new ByteBuffer();
  for (const field of fields) {
    if (typeof field === "number") out.number(4, field);
    else if (typeof field === "bigint") out.integer(8, field);
    else out.bytes(field);
  }
  return out.copy();
}

function command(kind: Command, fields: readonly Field[]): Uint8Array {
  const body = packed(fields);
  const padding = new Uint8Array(-body.length & 7);
  return packed([kind, 8 + body.length + padding.length, body, padding]);
}

function paddedName(name: string): Uint8Array {
  return bytesOf(name.padEnd(16, "\0"));
}

function checkedFlags(section: ObjectSection): number {
  const flags = section.name.includes(",") ? flagsOf(section) : section.name;
  if (typeof flags === "number") return flags;
  return refuse(`Cannot write the section ${section.name}: a Mach-O object has no "${flags}"`, NO_POSITION);
}

/** LLVM's linker folds only the functions that no relocation of this section names. */
function withSignificantSymbols(object: ObjectFile): ObjectFile {
  const symbols = object.significantSymbols?.filter(({ type }) => type !== "section");
  if (!symbols) return object;
  const list: ObjectSection = {
    name: "__DATA,__llvm_addrsig",
    kind: "bytes",
    attributes: SectionAttribute.none,
    linkedTo: undefined,
    group: undefined,
    align: 1,
    size: 8,
    bytes: new Uint8Array(8),
    relocations: symbols.map((symbol) => ({ offset: 0, kind: DataFixup.absolute64, symbol, addend: 0 })),
  };
  return { ...object, sections: [...object.sections, list] };
}

interface Segment extends Placement {
  /** The indices of the sections, as the file lists them. */
  readonly order: readonly number[];
  readonly fileBytes: number;
  readonly memoryBytes: number;
}

function layOut(sections: readonly ObjectSection[]): Segment {
  if (sections.length > MOST_SECTIONS) {
    refuse(`Cannot write ${sections.length} sections: Mach-O's limit is ${MOST_SECTIONS}`, NO_POSITION);
  }
  const isZeros = (index: number): number => sections[index].kind === "zeros" ? 1 : 0;
  const order = [...sections.keys()].sort((a, b) => isZeros(a) - isZeros(b));
  const numbers: number[] = [];
  const addresses: number[] = [];
  let fileBytes = 0;
  let memoryBytes = 0;
  order.forEach((index, place) => {
    numbers[index] = place + 1;
    addresses[index] = alignUp(memoryBytes, sections[index].align);
    memoryBytes = addresses[index] + sections[index].size;
    if (!isZeros(index)) fileBytes = memoryBytes;
  });
  return { order, numbers, addresses, fileBytes, memoryBytes };
}

function writeObject(
  object: ObjectFile,
  machine: MachOMachine,
  { platform, version }: Deployment,
): Uint8Array<ArrayBuffer> {
  const { sections, linkerOptions, isDividedAtSymbols } = object;
  const segment = layOut(sections);
  const { order, addresses, fileBytes, memoryBytes } = segment;
  const symbols = new SymbolTable(object);
  const contents = sections.map((section, index) => new Relocator(machine, symbols, segment, section, index).run());
  const [symbolEntries, strings] = symbols.encode(segment.numbers, addresses);

  /** The load commands, if the sections' bytes are at `start`. Their size does not depend on that. */
  function commandsFor(start: number): Uint8Array[] {
    let next = alignUp(start + fileBytes, 8);
    const headers = order.flatMap((index): Field[] => {
      const section = sections[index];
      const { length } = contents[index].entries;
      const relocations = [length > 0 ? next : 0, length / RELOCATION_BYTES];
      const offset = section.kind === "zeros" ? 0 : start + addresses[index];
      const extent = [BigInt(addresses[index]), BigInt(section.size), offset, Math.log2(section.align)];
      next += length;
      return [
        ...section.name.split(",").reverse().map(paddedName),
        ...extent,
        ...relocations,
        checkedFlags(section),
        0,
        0,
        0,
      ];
    });
    const extent = [0, memoryBytes, start, fileBytes].map(BigInt);
    const [local, defined, others] = symbols.groups.map(({ length }) => length);
    const ranges = [0, local, local, defined, local + defined, others];
    return [
      command(Command.segment, [paddedName(""), ...extent, ANY_ACCESS, ANY_ACCESS, order.length, 0, ...headers]),
      command(Command.buildVersion, [
        PLATFORM_NUMBERS[platform],
        packedVersion(version),
        NO_SDK,
        NO_TOOLS,
      ]),
      command(Command.symbols, [next, symbols.size, next + symbolEntries.length, strings.length]),
      command(Command.dynamicSymbols, [...ranges, ...Array(UNUSED_DYNAMIC_WORDS).fill(0)]),
      ...linkerOptions.map((words) => command(Command.linkerOption, [words.length, bytesOf(`${words.join("\0")}\0`)])),
    ];
  }

  const commandBytes = packed(commandsFor(0)).length;
  const start = HEADER_BYTES + commandBytes;
  const commands = commandsFor(start);
  const flags = isDividedAtSymbols ? SUBSECTIONS_VIA_SYMBOLS : 0;
  const header = [MAGIC, machine.cpuType, machine.cpuSubtype, OBJECT_FILE, commands.length, commandBytes, flags, 0];
  const tables = packed([...order.map((index) => contents[index].entries), symbolEntries, strings]);
  const file = new Uint8Array(alignUp(start + fileBytes, 8) + tables.length);
  file.set(packed([...header, ...commands]));
  contents.forEach(({ bytes }, index) => bytes.length > 0 && file.set(bytes, start + addresses[index]));
  file.set(tables, file.length - tables.length);
  return file;
}

/** How objects are saved for one machine and system. */
export function machOFile(machine: MachOMachine, deployment: Deployment): ObjectFileFormat {
  return {
    unwindTables: compactUnwindTables(machine),
    canRelocate: (kind) => canRelocate(kind, machine),
    hasDifferences: true,
    write: (object) => writeObject(withSignificantSymbols(object), machine, deployment),
  };
}
