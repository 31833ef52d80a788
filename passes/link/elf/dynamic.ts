/**
 * The tables that the dynamic loader reads. It binds every symbol at once, so that the GOT can then be read-only.
 *
 * @module
 */

import type { LoaderRelocationKind } from "../../../core/object/elf.ts";
import type { ObjectSymbol } from "../../../core/object/file.ts";
import { StringTable } from "../../emit/object/elf_records.ts";
import type { Bound, Link } from "./binding.ts";
import type { Addresses } from "./layout.ts";
import { C_LIBRARY, type Libraries } from "./libraries.ts";
import { pack, type Row } from "./pack.ts";
import { hashTable, SYMBOL_BYTES, symbolTable, versionTables } from "./symbols.ts";

/** A section that the linker makes for the loader or for other tools. */
export interface Table {
  readonly name: string;
  /** Its `sh_type`. */
  readonly type: number;
  readonly bytes: Uint8Array;
  readonly entrySize?: number;
  /** The name of the section that its `sh_link` stands for. */
  readonly link?: string;
  readonly info?: number;
}

/** The `sh_type`s. */
export enum TableType {
  bytes = 1,
  symbols = 2,
  strings = 3,
  rela = 4,
  dynamic = 6,
  note = 7,
  dynamicSymbols = 11,
  hash = 0x6ffffff6,
  versionNeeds = 0x6ffffffe,
  versionIndices = 0x6fffffff,
}

/** The `d_tag`s. */
enum Tag {
  end = 0,
  needed = 1,
  strings = 5,
  symbols = 6,
  relocations = 7,
  relocationsSize = 8,
  relocationSize = 9,
  stringsSize = 10,
  symbolSize = 11,
  debug = 21,
  constructors = 25,
  destructors = 26,
  constructorsSize = 27,
  destructorsSize = 28,
  runPath = 29,
  flags = 30,
  earlyConstructors = 32,
  earlyConstructorsSize = 33,
  hash = 0x6ffffef5,
  versionIndices = 0x6ffffff0,
  relativeCount = 0x6ffffff9,
  moreFlags = 0x6ffffffb,
  versionNeeds = 0x6ffffffe,
  versionNeedCount = 0x6fffffff,
}

const DF_BIND_NOW = 0x8, DF_STATIC_TLS = 0x10;
const DF_1_NOW = 0x1, DF_1_PIE = 0x8000000;
const RELOCATION_BYTES = 24;

const LISTS: readonly (readonly [name: string, start: Tag, size: Tag])[] = [
  [".preinit_array", Tag.earlyConstructors, Tag.earlyConstructorsSize],
  [".init_array", Tag.constructors, Tag.constructorsSize],
  [".fini_array", Tag.destructors, Tag.destructorsSize],
];

/** What the loader's tables list. */
export interface Interface {
  readonly imports: readonly ObjectSymbol[];
  /** In the order of the hash table. */
  readonly exports: readonly ObjectSymbol[];
  readonly libraries: Libraries;
  /** The names of the output sections. */
  readonly outputs: ReadonlySet<string>;
}

/** The loader takes the relative ones quickly if they are first, and an ifunc's resolver may need all the others. */
function turnOf(kind: LoaderRelocationKind): number {
  return kind === "relative" ? 0 : kind === "indirect" ? 2 : 1;
}

function relocationTable(bound: Bound, symbols: readonly ObjectSymbol[], link: Link, addresses: Addresses): Uint8Array {
  const numbers = new Map(symbols.map((symbol, i) => [symbol, i + 1]));
  const rows = bound.loaderRelocations.toSorted((a, b) => turnOf(a.kind) - turnOf(b.kind)).map((each): Row => {
    const { section, offset, kind, symbol, addend } = each;
    const isNamed = symbol !== undefined && link.isDynamic(symbol);
    const known = symbol === undefined || isNamed || kind === "module" ? 0 : addresses.valueOf(symbol);
    const type = link.machine.loaderRelocations[kind]!;
    return [
      addresses.startOf(section) + offset,
      type,
      isNamed ? numbers.get(symbol)! : 0,
      BigInt(known) + BigInt(addend),
    ];
  });
  return pack([8, 4, 4, 8], rows);
}

/** Their sizes do not depend on `addresses`. */
export function dynamicTables(bound: Bound, face: Interface, link: Link, addresses: Addresses): Table[] {
  const { imports, exports, libraries, outputs } = face;
  const { kind, runPaths } = link.request;
  const strings = new StringTable();
  const symbols = [...imports, ...exports];
  // All images must agree on an ifunc's address.
  const shown = symbols.map((symbol): ObjectSymbol => {
    const stub = bound.stubs.get(symbol);
    return stub ? { ...symbol, type: "function", section: stub.section, value: stub.value, size: 0 } : symbol;
  });
  const providers = symbols.map((symbol) => link.isImported(symbol) ? libraries.providerOf(symbol.name) : undefined);
  const versions = versionTables(providers, strings);
  // The C library comes last, so that the others can replace parts of it.
  const used = new Set([...libraries.named, ...providers.flatMap((provider) => provider?.library ?? [])]);
  const needed = [...[...used].filter((name) => name !== C_LIBRARY), C_LIBRARY];

  const start = (name: string): number => addresses.spanOf(name).start;
  const size = (name: string): number => addresses.spanOf(name).end - start(name);
  const count = (kind: LoaderRelocationKind): number =>
    bound.loaderRelocations.filter((each) => each.kind === kind).length;
  const onlyIf = <Item>(condition: boolean, ...items: Item[]): Item[] => condition ? items : [];
  const hasVersions = versions.libraryCount > 0;
  const entries: Row[] = [
    ...needed.map((library) => [Tag.needed, strings.add(library)]),
    ...onlyIf(runPaths.length > 0, [Tag.runPath, strings.add(runPaths.join(":"))]),
    ...onlyIf(kind === "exe", [Tag.debug, 0]),
    [Tag.flags, DF_BIND_NOW | (kind === "shared" && count("threadOffset") > 0 ? DF_STATIC_TLS : 0)],
    [Tag.moreFlags, DF_1_NOW | (kind === "exe" ? DF_1_PIE : 0)],
    [Tag.hash, start(".gnu.hash")],
    [Tag.symbols, start(".dynsym")],
    [Tag.symbolSize, SYMBOL_BYTES],
    [Tag.strings, start(".dynstr")],
    [Tag.stringsSize, size(".dynstr")],
    [Tag.relocations, start(".rela.dyn")],
    [Tag.relocationsSize, size(".rela.dyn")],
    [Tag.relocationSize, RELOCATION_BYTES],
    [Tag.relativeCount, count("relative")],
    ...LISTS.flatMap(([name, at, bytes]) => onlyIf(outputs.has(name), [at, start(name)], [bytes, size(name)])),
    ...onlyIf(
      hasVersions,
      [Tag.versionIndices, start(".gnu.version")],
      [Tag.versionNeeds, start(".gnu.version_r")],
      [Tag.versionNeedCount, versions.libraryCount],
    ),
    [Tag.end, 0],
  ];
  const symbolBytes = symbolTable(shown, strings, addresses);
  const relocations = relocationTable(bound, symbols, link, addresses);
  return [
    { name: ".gnu.hash", type: TableType.hash, bytes: hashTable(exports, 1 + imports.length), link: ".dynsym" },
    {
      name: ".dynsym",
      type: TableType.dynamicSymbols,
      bytes: symbolBytes,
      entrySize: SYMBOL_BYTES,
      link: ".dynstr",
      info: 1,
    },
    { name: ".dynstr", type: TableType.strings, bytes: strings.bytes },
    ...onlyIf<Table>(
      hasVersions,
      { name: ".gnu.version", type: TableType.versionIndices, bytes: versions.indices, entrySize: 2, link: ".dynsym" },
      {
        name: ".gnu.version_r",
        type: TableType.versionNeeds,
        bytes: versions.needs,
        link: ".dynstr",
        info: versions.libraryCount,
      },
    ),
    { name: ".rela.dyn", type: TableType.rela, bytes: relocations, entrySize: RELOCATION_BYTES, link: ".dynsym" },
    { name: ".dynamic", type: TableType.dynamic, bytes: pack([8, 8], entries), entrySize: 16, link: ".dynstr" },
  ];
}
