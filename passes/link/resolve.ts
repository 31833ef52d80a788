/**
 * Symbol resolution: gives each global name one meaning among all objects.
 *
 * Of the comdats with one name, the first is kept, or in COFF the largest if they say so, and the others' definitions
 * become mere uses. A strong definition then wins over a common one, and that over a weak one. Among equals the first
 * wins, or of commons the largest.
 *
 * @module
 */

import type { ObjectFile, ObjectSection, ObjectSymbol } from "../../core/object/file.ts";
import { LinkRefusal } from "../../core/object/image.ts";
import { groupBy } from "../../core/support/collections.ts";

/** A symbol, and the index of the object that has it. */
export interface Meaning {
  readonly symbol: ObjectSymbol;
  readonly input: number;
}

export interface Resolution {
  /** By name. Each has the narrowest visibility that any object gave it. */
  readonly globals: ReadonlyMap<string, Meaning>;
  /** The sections of the comdats that lost. */
  readonly discarded: ReadonlySet<ObjectSection>;
}

enum Strength {
  weakUse,
  use,
  weakDefinition,
  common,
  definition,
}

function strengthOf({ section, binding }: ObjectSymbol): Strength {
  if (section === "common") return Strength.common;
  if (section === "undefined") return binding === "weak" ? Strength.weakUse : Strength.use;
  return binding === "weak" ? Strength.weakDefinition : Strength.definition;
}

function discardedSections(objects: readonly ObjectFile[]): Set<ObjectSection> {
  const members = objects.flatMap((object) =>
    object.sections.filter(({ group }) => group?.isComdat).map((section) => ({ object, section }))
  );
  const discarded = new Set<ObjectSection>();
  for (const rivals of groupBy(members, ({ section }) => section.group!.signature.name).values()) {
    const { object: owner } = rivals.reduce((best, each) =>
      each.section.group!.selection === "largest" && each.section.size > best.section.size ? each : best
    );
    for (const { object, section } of rivals) if (object !== owner) discarded.add(section);
  }
  return discarded;
}

function combine(first: Meaning, second: Meaning, names: readonly string[]): Meaning {
  const [a, b] = [first.symbol, second.symbol];
  const [strengthA, strengthB] = [strengthOf(a), strengthOf(b)];
  if (strengthA === Strength.definition && strengthB === Strength.definition) {
    const note = `The first definition is in ${names[first.input]}`;
    throw new LinkRefusal(`Cannot link: "${b.name}" is defined twice`, second.input, b.name, [note]);
  }
  const areCommon = strengthA === Strength.common && strengthB === Strength.common;
  const winner = (areCommon ? b.size > a.size : strengthB > strengthA) ? second : first;
  const visibility = a.visibility === "default" || b.visibility === "hidden" ? b.visibility : a.visibility;
  const value = areCommon ? Math.max(a.value, b.value) : winner.symbol.value;
  return { input: winner.input, symbol: { ...winner.symbol, visibility, value } };
}

/** `names` says what messages call each object. */
export function resolve(objects: readonly ObjectFile[], names: readonly string[]): Resolution {
  const discarded = discardedSections(objects);
  const globals = new Map<string, Meaning>();
  for (const [input, { symbols, sections }] of objects.entries()) {
    for (const symbol of symbols) {
      if (symbol.binding === "local") continue;
      const hasLost = typeof symbol.section === "number" && discarded.has(sections[symbol.section]);
      const meaning: Meaning = {
        input,
        symbol: hasLost ? { ...symbol, section: "undefined", binding: "global", value: 0 } : symbol,
      };
      const known = globals.get(symbol.name);
      globals.set(symbol.name, known ? combine(known, meaning, names) : meaning);
    }
  }
  return { globals, discarded };
}
