/**
 * Gathers objects' sections into groups, and the groups into the sections of a PE.
 *
 * A section's group is its name up to any `$`. The members of a group are sorted by their whole names, which is how
 * programs build lists out of sections. Each of the C runtime's lists is a group of its own, in read-only memory.
 *
 * @module
 */

import { type LinkedSection, LinkRefusal } from "../../../core/object/image.ts";
import { hasAttribute, SectionAttribute } from "../../../core/object/section.ts";
import { groupBy } from "../../../core/support/collections.ts";
import { WORD } from "../tables.ts";

/** A section of the image. */
export interface Output {
  readonly name: string;
  readonly attributes: SectionAttribute;
  readonly groups: readonly (readonly [name: string, members: readonly LinkedSection[]])[];
}

const { none, loaded, code, data, writable, executable } = SectionAttribute;

/** The lists of functions, by the names of the sections that add to them. */
const LISTS: readonly (readonly [string, RegExp])[] = [
  ["initializers", /^\.CRT\$XI/],
  ["constructors", /^\.(CRT\$XC|ctors(\.|$))/],
  ["destructors", /^\.(CRT\$X[PT]|dtors(\.|$))/],
  ["threadCallbacks", /^\.CRT\$XL/],
  ["threadConstructors", /^\.CRT\$XD/],
];

/** The linker's own tables have such names, and are groups of their own too. */
export const TABLE = "seldag.";

export function listOf({ name }: Pick<LinkedSection, "name">): string | undefined {
  return LISTS.find(([, pattern]) => pattern.test(name))?.[0];
}

function groupOf(section: LinkedSection): string {
  const { name } = section;
  return listOf(section) ?? (name.startsWith(TABLE) ? name.slice(TABLE.length) : name.split("$")[0]);
}

function isBackward({ name }: LinkedSection): boolean {
  return name.startsWith(".ctors");
}

/** MinGW runs `.ctors` from the end, and our start code runs every list from its start. */
export function runningForward<Section extends LinkedSection>(section: Section): Section {
  if (!isBackward(section)) return section;
  const mirrored = (offset: number): number => section.size - WORD - offset;
  return { ...section, relocations: section.relocations.map((each) => ({ ...each, offset: mirrored(each.offset) })) };
}

function byName(a: LinkedSection, b: LinkedSection): number {
  if (a.name === b.name) return 0;
  return (a.name < b.name) !== (isBackward(a) && isBackward(b)) ? -1 : 1;
}

function attributesOf(group: string, members: readonly LinkedSection[]): SectionAttribute {
  const all = members.reduce((union, { attributes }) => union | attributes, none) & (code | data);
  if (all & writable && all & executable) {
    const message = `Cannot link the section "${group}": no page may be both writable and executable`;
    throw new LinkRefusal(message, members[0].input, group);
  }
  return listOf(members[0]) || group === ".tls" ? loaded : all;
}

function outputOf(group: string, members: readonly LinkedSection[], attributes: SectionAttribute): string {
  if (attributes === code && group.startsWith(".text")) return ".text";
  const isOrdinary = listOf(members[0]) || members[0].name.startsWith(TABLE) || /^\.(rdata|xdata|gcc_exc)/.test(group);
  return attributes === loaded && isOrdinary ? ".rdata" : group;
}

/** Code comes first, then constants, variables, and what only a debugger reads. */
export function outputsOf(sections: readonly LinkedSection[]): readonly Output[] {
  const wanted = sections.filter((each) => hasAttribute(each, loaded) || each.name.startsWith(".debug_"));
  const groups = Array.from(groupBy(wanted, groupOf), ([group, members]) => {
    const attributes = attributesOf(group, members);
    return { group, members: members.sort(byName), attributes, output: outputOf(group, members, attributes) };
  });
  const outputs = Array.from(groupBy(groups, ({ output }) => output), ([name, own]): Output => (
    { name, attributes: own[0].attributes, groups: own.map(({ group, members }) => [group, members]) }
  ));
  return [code, loaded, data, none].flatMap((rank) => outputs.filter(({ attributes }) => attributes === rank));
}
