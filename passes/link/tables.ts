/**
 * Stubs and the global offset table (GOT), made as ordinary sections with ordinary relocations. Once both are there,
 * each fixup leads straight to its symbol, and only whole words name what lies outside the image.
 *
 * @module
 */

import type { ObjectSection, ObjectSymbol, Relocation } from "../../core/object/file.ts";
import { DataFixup, viaOf } from "../../core/object/fixup.ts";
import type { LinkedObject, StubTemplate } from "../../core/object/image.ts";
import type { Section } from "../../core/object/section.ts";

export const WORD = 8;

export type SectionTitle = Pick<Section, "name" | "kind" | "attributes">;

/** A section that the linker makes. */
export function madeSection(
  title: SectionTitle,
  align: number,
  bytes: Uint8Array,
  relocations: readonly Relocation[] = [],
): ObjectSection {
  return { ...title, linkedTo: undefined, group: undefined, align, size: bytes.length, bytes, relocations };
}

/** A place in the section with that index, which needs no entry in a symbol table. */
export function labelAt(section: number, value: number, name = ""): ObjectSymbol {
  return { name, type: "none", binding: "local", visibility: "default", section, value, size: 0 };
}

/** Replaces each relocation by what `change` gives for it. */
export function withRelocations(
  object: LinkedObject,
  change: (relocation: Relocation, section: ObjectSection) => Relocation,
): LinkedObject {
  const sections = object.sections.map((section) => (
    { ...section, relocations: section.relocations.map((relocation) => change(relocation, section)) }
  ));
  return { ...object, sections };
}

/**
 * Aims the relocations that `wants` picks at entries of a new last section, one for each symbol. Gives each symbol's
 * entry, in order. The caller adds that section.
 */
function redirect(
  object: LinkedObject,
  entryBytes: number,
  wants: (relocation: Relocation, section: ObjectSection) => boolean,
): [LinkedObject, ReadonlyMap<ObjectSymbol, ObjectSymbol>] {
  const entries = new Map<ObjectSymbol, ObjectSymbol>();
  const redirected = withRelocations(object, (relocation, section) => {
    if (!wants(relocation, section)) return relocation;
    const { symbol } = relocation;
    if (!entries.has(symbol)) {
      entries.set(symbol, labelAt(object.sections.length, entries.size * entryBytes, symbol.name));
    }
    return { ...relocation, symbol: entries.get(symbol)! };
  });
  return [redirected, entries];
}

/** Adds a last section of stubs, and leads the relocations that `needsStub` picks there. It comes before `withGot`. */
export function withStubs(
  object: LinkedObject,
  title: SectionTitle,
  template: StubTemplate,
  needsStub: (relocation: Relocation, section: ObjectSection) => boolean,
): LinkedObject {
  const [redirected, stubs] = redirect(object, template.bytes.length, needsStub);
  const bytes = new Uint8Array(stubs.size * template.bytes.length);
  for (const { value } of stubs.values()) bytes.set(template.bytes, value);
  const relocations = [...stubs].flatMap(([symbol, stub]) =>
    template.fixups.map(({ offset, kind, addend }): Relocation => {
      const isPartner = viaOf(kind, object.encoding.fixups) === "partner";
      return { offset: stub.value + offset, kind, symbol: isPartner ? stub : symbol, addend };
    })
  );
  return { ...redirected, sections: [...redirected.sections, madeSection(title, template.align, bytes, relocations)] };
}

/** Adds a last section of addresses, each an `absolute64`, and leads the relocations that `needsWord` picks there. */
export function withGot(
  object: LinkedObject,
  title: SectionTitle,
  needsWord: (relocation: Relocation, section: ObjectSection) => boolean = ({ kind }) =>
    viaOf(kind, object.encoding.fixups) === "got",
): LinkedObject {
  const [redirected, words] = redirect(object, WORD, needsWord);
  const relocations = Array.from(words, ([symbol, word]): Relocation => (
    { offset: word.value, kind: DataFixup.absolute64, symbol, addend: 0 }
  ));
  const table = madeSection(title, WORD, new Uint8Array(words.size * WORD), relocations);
  return { ...redirected, sections: [...redirected.sections, table] };
}
