/**
 * Mach-O's part in a link: an executable for macOS, which dyld starts at `main`.
 *
 * @module
 */

import type { ObjectFile, ObjectSymbol } from "../../../core/object/file.ts";
import { viaOf } from "../../../core/object/fixup.ts";
import type { ImageFormat, ImageRequest, LinkedObject } from "../../../core/object/image.ts";
import { type Deployment, type MachOMachine, packedVersion } from "../../../core/object/mach_o.ts";
import { SectionAttribute } from "../../../core/object/section.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import { COMPACT_UNWIND, THREAD_DESCRIPTORS } from "../../emit/mach_o_sections.ts";
import { helperModule } from "../helpers.ts";
import { namesOf } from "../names.ts";
import { withGot, withStubs } from "../tables.ts";
import { ANY_LIBRARY, chainFixups, type Import } from "./chained_fixups.ts";
import { contentsOf } from "./contents.ts";
import { debugSegmentOf } from "./debug.ts";
import { type Export, exportTrie } from "./export_trie.ts";
import { IMAGE_BASE, type Setting, writeExecutable } from "./file.ts";
import { GOT, isLinkersOwn, type Layout, layOut, STUBS } from "./layout.ts";
import { LIB_SYSTEM, libraryIn, libraryPaths, mayImport, searchedFolders, systemLibraryOf } from "./libraries.ts";
import { type Definition, symbolTables } from "./symbols.ts";
import { isPersonality, unwindEntries } from "./unwind_entries.ts";
import { unwindInfo } from "./unwind_info.ts";

const MAIN = "_main";
/** The first release whose dyld reads chained fixups on both machines. */
const FIRST_MACOS = [12];
const NO_SEGMENT = { start: 0, end: 0 };
const HEADER: Export & Definition = {
  name: "__mh_execute_header",
  offset: 0,
  address: IMAGE_BASE,
  section: 1,
  isExported: true,
  isThreadLocal: false,
  isWeak: false,
};
/** The C++ library's weak definitions, which a program's own replace. */
const REPLACEABLE = /^__Z(n[wa]m|d[la]Pv)/;
/** The helpers that libSystem may lack. It has those for `half`, which on x86-64 follow a convention of their own. */
const NOT_IN_LIB_SYSTEM = /^_(__(?!extendhfsf2|trunc[sd]fhf2)|roundeven[fl]?$|\w+f128$)/;

/** Only a loaded section keeps what it names, such as a personality. */
function withLoadedUnwinding(object: ObjectFile): ObjectFile {
  const sections = object.sections.map((section) =>
    section.name === COMPACT_UNWIND.name ? { ...section, attributes: SectionAttribute.loaded } : section
  );
  return { ...object, sections };
}

/** A thread-local variable's descriptor is reached through the GOT, as any other variable may be. */
function withTables(
  linked: LinkedObject,
  imports: ReadonlyMap<ObjectSymbol, Import>,
  machine: MachOMachine,
): LinkedObject {
  const { fixups } = linked.encoding;
  const stubbed = withStubs(
    linked,
    STUBS,
    machine.stub,
    ({ kind, symbol }) => imports.has(symbol) && viaOf(kind, fixups) === "call",
  );
  return withGot(stubbed, GOT, (relocation, section) => {
    const via = viaOf(relocation.kind, fixups);
    return via === "got" || via === "thread" || isPersonality(relocation, section);
  });
}

function definitionsIn({ symbols, sections }: LinkedObject, { placement, numbers }: Layout): (Export & Definition)[] {
  return symbols.flatMap((symbol) => {
    const { name, section, binding, visibility } = symbol;
    const home = sections[section as number];
    if (!numbers.has(home) || symbol.type === "section" || binding === "local" && /^[lL]/.test(name)) return [];
    const offset = placement.addressOf(symbol)!;
    return [{
      name,
      offset,
      address: IMAGE_BASE + offset,
      section: numbers.get(home)!,
      isExported: binding !== "local" && visibility !== "hidden",
      isThreadLocal: home.name === THREAD_DESCRIPTORS.name,
      isWeak: binding === "weak",
    }];
  });
}

/** The name that each stub is for, and then each word of the GOT. */
function indirectNames({ sections }: LinkedObject, { stub }: MachOMachine): string[] {
  const [stubs, got] = sections.slice(-2).map(({ relocations }) => relocations);
  return [...stubs.filter((_, i) => i % stub.fixups.length === 0), ...got].map(({ symbol }) => symbol.name);
}

/** Any name may be in one of the `named` libraries, so dyld must then search for each. */
function importsOf(
  { symbols }: LinkedObject,
  named: readonly string[],
): [Map<ObjectSymbol, Import>, libraries: string[]] {
  const outside = symbols.filter((symbol) => symbol.section === "undefined" && !isLinkersOwn(symbol));
  const homeOf = ({ name }: ObjectSymbol): string => systemLibraryOf(name) ?? LIB_SYSTEM;
  const libraries = [...new Set([...named, ...outside.map(homeOf), LIB_SYSTEM])];
  const imports = outside.map((symbol): [ObjectSymbol, Import] => {
    const library = named.length > 0 ? ANY_LIBRARY : libraries.indexOf(homeOf(symbol)) + 1;
    return [symbol, { name: symbol.name, library, isWeak: symbol.binding === "weak" }];
  });
  return [new Map(imports), libraries];
}

function write(linked: LinkedObject, asked: Setting): Uint8Array<ArrayBuffer> {
  const { machine } = asked;
  const [imports, libraries] = importsOf(linked, asked.libraries);
  const setting = { ...asked, libraries };
  const main =
    linked.symbols.find(({ name, section, binding }) =>
      name === MAIN && section !== "undefined" && binding !== "local"
    ) ??
      refuse('Cannot link: "main" is not defined', NO_POSITION);

  const object = withTables(linked, imports, machine);
  const layout = layOut(object, setting);
  const { placement, segments } = layout;
  const { bytes, fixups } = contentsOf(object, layout, imports, machine.pageBytes);
  if (layout.unwindInfo) {
    bytes.set(unwindInfo(unwindEntries(object, placement, machine.dwarfEncoding)), layout.unwindInfo.start);
  }
  const definitions = [HEADER, ...definitionsIn(object, layout)];
  const exports = definitions.filter(({ isExported }) => isExported);
  const debug = debugSegmentOf(object, layout, machine.pageBytes);
  const listed = [NO_SEGMENT, ...segments, ...debug ? [NO_SEGMENT] : [], NO_SEGMENT];
  return writeExecutable({
    segments,
    debug,
    bytes,
    entry: placement.addressOf(main)!,
    fixups: chainFixups(new DataView(bytes.buffer), fixups, listed, machine.pageBytes),
    exports: exportTrie(exports),
    symbols: symbolTables(definitions, [...imports.values()], indirectNames(object, machine)),
    hasThreadLocals: layout.threadData !== undefined,
    hasWeakExports: exports.some(({ name, isWeak }) => isWeak || REPLACEABLE.test(name)),
  }, setting);
}

export function machOImage(request: ImageRequest, machine: MachOMachine, wanted: Deployment): ImageFormat {
  const { kind, modules, runPaths, triple } = request;
  if (kind === "shared") refuse("Cannot make a Mach-O library: write an object file, and link it", NO_POSITION);
  if (wanted.platform !== "macos") {
    refuse(
      `Cannot make an executable for ${triple.text}, which is not macOS: write an object file, and link it`,
      NO_POSITION,
    );
  }
  const isOlder = packedVersion(wanted.version) < packedVersion(FIRST_MACOS);
  const deployment = isOlder ? { ...wanted, version: FIRST_MACOS } : wanted;
  const options = modules.flatMap((module) => module.namedStrings("llvm.linker.options")).filter(({ length }) =>
    length > 0
  );
  const libraries = libraryPaths([...request.libraries, ...options.map(libraryIn)]);
  const setting = { machine, deployment, libraries, folders: searchedFolders(libraries, runPaths) };
  const hidden = namesOf(modules, ({ visibility }) => visibility === "hidden", "_");
  return {
    startModules: [],
    prepare: withLoadedUnwinding,
    isRoot: ({ visibility }) => visibility !== "hidden",
    keeps: () => true,
    commonSection: "__DATA,__common",
    moduleDefining: (name) => NOT_IN_LIB_SYSTEM.test(name) ? helperModule(name.slice(1), "plain") : undefined,
    mayProvide: (symbol) => isLinkersOwn(symbol) || !hidden.has(symbol.name) && mayImport(symbol.name, libraries),
    write: (linked) => write(linked, setting),
  };
}
