/**
 * Gathers an object's sections into output sections, as a linker's default script does.
 *
 * Sections of one name lie end to end. `.init_array` also takes in `.ctors`, and `.fini_array` takes `.dtors`: first
 * those whose names end in a priority, by priority, and then the rest.
 *
 * @module
 */

import type { ObjectSection } from "../../../core/object/file.ts";
import { hasAttribute, SectionAttribute } from "../../../core/object/section.ts";
import { groupBy } from "../../../core/support/collections.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import { WORD } from "../tables.ts";

const LIST = /^\.(init_array|fini_array|ctors|dtors)(?:\.(.*))?$/s;
const LAST_PRIORITY = 65535;

/** The older lists run backward, so their entries are reversed when they join the newer ones. */
function isReversed({ name }: ObjectSection): boolean {
  return /^\.[cd]tors(\.|$)/.test(name);
}

/** The section as its output section holds it. */
export function inRunningOrder<Kind extends ObjectSection>(section: Kind): Kind {
  if (!isReversed(section)) return section;
  const count = Math.floor(section.bytes.length / WORD);
  const bytes = new Uint8Array(new BigUint64Array(section.bytes.slice().buffer, 0, count).reverse().buffer);
  const relocations = section.relocations.map((each) => ({ ...each, offset: (count - 1) * WORD - each.offset }));
  return { ...section, bytes, relocations };
}

function outputName(section: ObjectSection): string {
  const { name } = section;
  if (hasAttribute(section, SectionAttribute.writable | SectionAttribute.executable)) {
    refuse(`Cannot load the section "${name}": no page may be both writable and executable`, NO_POSITION);
  }
  if (name === ".init" || name === ".fini") {
    refuse(`Cannot load the section "${name}", which is a piece of a function: use "${name}_array"`, NO_POSITION);
  }
  const list = LIST.exec(name)?.[1];
  if (list === undefined) return name;
  return list === "init_array" || list === "ctors" ? ".init_array" : ".fini_array";
}

function priorityOf(section: ObjectSection): number {
  const suffix = LIST.exec(section.name)?.[2];
  if (suffix === undefined) return Number.MAX_SAFE_INTEGER;
  if (!/^\d+$/.test(suffix)) return LAST_PRIORITY + 1;
  return isReversed(section) ? LAST_PRIORITY - Number(suffix) : Number(suffix);
}

function byPriority(a: ObjectSection, b: ObjectSection): number {
  const priority = priorityOf(a);
  if (priority !== priorityOf(b)) return priority - priorityOf(b);
  if (priority === Number.MAX_SAFE_INTEGER || a.name === b.name) return 0;
  return a.name < b.name ? -1 : 1;
}

/** The sections that are loaded, in order, by the name of their output section. */
export function outputSections(sections: readonly ObjectSection[]): ReadonlyMap<string, readonly ObjectSection[]> {
  const loaded = sections.filter((section) => hasAttribute(section, SectionAttribute.loaded));
  const outputs = groupBy(loaded, outputName);
  outputs.get(".init_array")?.sort(byPriority);
  outputs.get(".fini_array")?.sort(byPriority);
  return outputs;
}

/** The output section whose edge a linker would give this name to. A list has its edges even when it is empty. */
export function boundaryNamed(name: string): { section: string; isEnd: boolean; isList: boolean } | undefined {
  const named = /^__(start|stop)_(\w+)$/.exec(name);
  if (named) return { section: named[2], isEnd: named[1] === "stop", isList: false };
  const list = /^__((?:preinit|init|fini)_array)_(start|end)$/.exec(name);
  return list ? { section: `.${list[1]}`, isEnd: list[2] === "end", isList: true } : undefined;
}
