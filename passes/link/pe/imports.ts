/**
 * Leads each use of a DLL's symbol to the word that the loader fills with its address: its slot.
 *
 *   the code says             and gets
 *   call f, or f's address    a stub that jumps through the slot
 *   __imp_f                   the slot
 *   a word that holds v       the slot's value, which the start code adds
 *
 * The linker may only later learn that `f` is no import at all. So each `__imp_f` first becomes a word of its own
 * object's, which holds the address of `f`.
 *
 * @module
 */

import type { ObjectFile, ObjectSection, ObjectSymbol, Relocation } from "../../../core/object/file.ts";
import { DataFixup } from "../../../core/object/fixup.ts";
import { type LinkedObject, LinkRefusal, type StubTemplate } from "../../../core/object/image.ts";
import { hasAttribute, SectionAttribute } from "../../../core/object/section.ts";
import { labelAt, madeSection, withRelocations, withStubs, WORD } from "../tables.ts";
import type { Import } from "./libraries.ts";
import { Tables } from "./tables.ts";

const IMPORTED = "__imp_";
const POINTER = { name: ".rdata$__imp_", kind: "bytes", attributes: SectionAttribute.loaded } as const;
const STUBS = { name: ".text$~", kind: "bytes", attributes: SectionAttribute.code } as const;
/** `jmp *slot(%rip)`, and two traps. */
const STUB: StubTemplate = {
  bytes: [0xff, 0x25, 0, 0, 0, 0, 0xcc, 0xcc],
  align: 8,
  fixups: [{ offset: 2, kind: DataFixup.relative32, addend: -4 }],
};

export function withOwnPointers(object: ObjectFile): ObjectFile {
  const pointers = new Map<ObjectSymbol, ObjectSymbol>();
  const words: ObjectSection[] = [];
  const symbols = object.symbols.flatMap((each) => {
    if (each.section !== "undefined" || !each.name.startsWith(IMPORTED)) return [each];
    const symbol = { ...each, name: each.name.slice(IMPORTED.length) };
    const address = { offset: 0, kind: DataFixup.absolute64, symbol, addend: 0 };
    pointers.set(each, labelAt(object.sections.length + words.length, 0, each.name));
    words.push(madeSection(POINTER, WORD, new Uint8Array(WORD), [address]));
    return [symbol, pointers.get(each)!];
  });
  const { sections } = withRelocations(object, (each) => {
    const symbol = pointers.get(each.symbol);
    return symbol ? { ...each, symbol } : each;
  });
  return { ...object, symbols, sections: [...sections, ...words] };
}

/** Gives the object, in which nothing names an import any more, and the tables that are to follow its sections. */
export function withImports(
  linked: LinkedObject,
  imports: ReadonlyMap<ObjectSymbol, Import>,
  dlls: readonly string[],
  variables: ReadonlySet<string>,
): [LinkedObject, Tables] {
  const isSlot = ({ name, relocations }: ObjectSection): boolean =>
    name === POINTER.name && imports.has(relocations[0].symbol);
  const needsStub = ({ symbol }: Relocation, section: ObjectSection): boolean =>
    imports.has(symbol) && !variables.has(symbol.name) && !isSlot(section);
  const stubbed = withStubs(linked, STUBS, STUB, needsStub);
  const tables = new Tables(stubbed.sections.length);
  const slots = tables.imports(imports, dlls);
  const pointers: [ObjectSymbol, ObjectSymbol][] = [];

  const sections = stubbed.sections.map((section, index) => {
    if (isSlot(section)) return { ...section, attributes: SectionAttribute.none, relocations: [] };
    const relocations = section.relocations.flatMap((relocation): Relocation[] => {
      const { symbol, kind, offset, minus } = relocation;
      const home = typeof symbol.section === "number" ? stubbed.sections[symbol.section] : undefined;
      if (home && isSlot(home)) return [{ ...relocation, symbol: slots.get(home.relocations[0].symbol)! }];
      if (!imports.has(symbol) || !hasAttribute(section, SectionAttribute.loaded)) return [relocation];
      if (section.name === STUBS.name) return [{ ...relocation, symbol: slots.get(symbol)! }];
      if (kind !== DataFixup.absolute64 || minus || hasAttribute(section, SectionAttribute.executable)) {
        const message = `Cannot link: "${symbol.name}" is not defined, and is too far away if a DLL has it`;
        throw new LinkRefusal(message, section.input, symbol.name, ["Declare a DLL's variable dllimport"]);
      }
      pointers.push([labelAt(index, offset), slots.get(symbol)!]);
      // The symbol is undefined, so the word starts as its addend.
      return [relocation];
    });
    return { ...section, relocations };
  });
  tables.pointers(pointers);
  return [{ ...stubbed, sections }, tables];
}
