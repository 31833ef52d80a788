/**
 * Finds the sections that an image needs, by marking from its roots as a garbage collector does.
 *
 * A live section keeps what it has relocations against, the rest of its group, and the sections that are linked to it.
 * A section that is not loaded, such as debug information, stays but keeps nothing.
 *
 * @module
 */

import type { ObjectFile, ObjectSection, ObjectSymbol } from "../../core/object/file.ts";
import type { ImageFormat } from "../../core/object/image.ts";
import { hasAttribute, SectionAttribute, type SectionKind } from "../../core/object/section.ts";
import { groupBy } from "../../core/support/collections.ts";
import type { Resolution } from "./resolve.ts";

export interface Reach {
  readonly live: ReadonlySet<ObjectSection>;
  /** The names that live sections use and that lie in no section, each with an object that uses it. */
  readonly outside: ReadonlyMap<string, number>;
}

const ALWAYS_KEPT: ReadonlySet<SectionKind> = new Set(["earlyConstructors", "constructors", "destructors", "note"]);

export function reach(objects: readonly ObjectFile[], { globals, discarded }: Resolution, format: ImageFormat): Reach {
  const live = new Set<ObjectSection>();
  const outside = new Map<string, number>();
  const pending: [ObjectSection, number][] = [];
  const followers = objects.map(({ sections }) =>
    groupBy(sections, ({ linkedTo }) => linkedTo === undefined ? undefined : sections[linkedTo])
  );
  const groups = objects.map(({ sections }) => groupBy(sections, ({ group }) => group?.signature));

  function mark(section: ObjectSection, input: number): void {
    if (live.has(section) || discarded.has(section) || hasAttribute(section, SectionAttribute.excluded)) return;
    live.add(section);
    if (hasAttribute(section, SectionAttribute.loaded)) pending.push([section, input]);
  }

  function use(used: ObjectSymbol, user: number): void {
    const { symbol, input } = used.binding === "local" ? { symbol: used, input: user } : globals.get(used.name)!;
    if (typeof symbol.section === "number") mark(objects[input].sections[symbol.section], input);
    else if (!outside.has(symbol.name) || user < outside.get(symbol.name)!) outside.set(symbol.name, user);
  }

  function isRoot(section: ObjectSection): boolean {
    if (hasAttribute(section, SectionAttribute.retained)) return true;
    if (section.linkedTo !== undefined) return false;
    if (!hasAttribute(section, SectionAttribute.loaded)) return !section.group;
    return ALWAYS_KEPT.has(section.kind) || format.keeps?.(section) === true;
  }

  for (const [input, { sections }] of objects.entries()) {
    for (const section of sections.filter(isRoot)) mark(section, input);
  }
  for (const { symbol, input } of globals.values()) {
    if (symbol.section !== "undefined" && format.isRoot(symbol)) use(symbol, input);
  }
  while (pending.length > 0) {
    const [section, input] = pending.pop()!;
    for (const { symbol, minus } of section.relocations) {
      use(symbol, input);
      if (minus) use(minus, input);
    }
    for (const follower of followers[input].get(section) ?? []) mark(follower, input);
    if (!section.group) continue;
    for (const member of groups[input].get(section.group.signature) ?? []) mark(member, input);
    groups[input].delete(section.group.signature);
  }
  return { live, outside };
}
