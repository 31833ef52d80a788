/**
 * Joins the live parts of resolved objects into one object, in the order of their inputs.
 *
 * @module
 */

import type { ObjectFile, ObjectSection, ObjectSymbol, Relocation } from "../../core/object/file.ts";
import { type LinkedObject, type LinkedSection, LinkRefusal } from "../../core/object/image.ts";
import { hasAttribute, SectionAttribute } from "../../core/object/section.ts";
import type { Reach } from "./reach.ts";
import type { Meaning, Resolution } from "./resolve.ts";
import { madeSection } from "./tables.ts";
import { droppedFrom } from "./tombstones.ts";

export function merge(
  objects: readonly ObjectFile[],
  { globals }: Resolution,
  { live, outside }: Reach,
  commonSection: string,
): LinkedObject {
  const kept = objects.flatMap(({ sections }, input) =>
    sections.filter((section) => live.has(section)).map((section) => ({ section, input }))
  );
  const indices = new Map(kept.map(({ section }, index) => [section, index]));
  const commons: LinkedSection[] = [];

  function moved({ symbol, input }: Meaning): ObjectSymbol | undefined {
    if (typeof symbol.section === "number") {
      const section = indices.get(objects[input].sections[symbol.section]);
      return section === undefined ? undefined : { ...symbol, section };
    }
    if (symbol.section === "absolute") return symbol;
    if (!outside.has(symbol.name)) return undefined;
    if (symbol.section === "undefined") return symbol;
    const section = kept.length + commons.length;
    const zeros = { name: commonSection, kind: "zeros", attributes: SectionAttribute.data } as const;
    commons.push({ ...madeSection(zeros, symbol.value, new Uint8Array(0)), size: symbol.size, input });
    return { ...symbol, section, value: 0 };
  }

  const locals = new Map<ObjectSymbol, ObjectSymbol | undefined>();
  for (const [input, { symbols }] of objects.entries()) {
    for (const symbol of symbols) if (symbol.binding === "local") locals.set(symbol, moved({ symbol, input }));
  }
  const named = new Map(Array.from(globals, ([name, meaning]) => [name, moved(meaning)]));

  function linked(section: ObjectSection, input: number): LinkedSection {
    function meant(used: ObjectSymbol): ObjectSymbol {
      const symbol = used.binding === "local" ? locals.get(used) : named.get(used.name);
      if (symbol) return symbol;
      if (!hasAttribute(section, SectionAttribute.loaded)) {
        return droppedFrom(objects[input].sections[used.section as number]);
      }
      const name = used.name || objects[input].sections[used.section as number].name;
      throw new LinkRefusal(`Cannot link: "${name}" is used, but lies in a section that was discarded`, input, name);
    }
    const relocations = section.relocations.map(({ offset, kind, symbol, minus, addend }): Relocation => (
      { offset, kind, symbol: meant(symbol), minus: minus && meant(minus), addend }
    ));
    const leader = section.linkedTo === undefined ? undefined : objects[input].sections[section.linkedTo];
    return { ...section, input, relocations, group: undefined, linkedTo: leader && indices.get(leader) };
  }

  return {
    ...objects[0],
    sections: [...kept.map(({ section, input }) => linked(section, input)), ...commons],
    symbols: [...locals.values(), ...named.values()].filter((symbol) => symbol !== undefined),
    significantSymbols: undefined,
    linkerOptions: objects.flatMap(({ linkerOptions }) => linkerOptions),
  };
}
