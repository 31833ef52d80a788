/**
 * Gathers objects' sections into the sections and segments of a Mach-O executable.
 *
 * `__TEXT` is code and constants. `__DATA_CONST` is what only dyld writes, and then makes read-only. `__DATA` comes
 * last, and ends with the zeros, so that all else has the same offset in the file as in memory.
 *
 * @module
 */

import { type LinkedSection, LinkRefusal } from "../../../core/object/image.ts";
import { hasAttribute, SectionAttribute } from "../../../core/object/section.ts";
import { groupBy } from "../../../core/support/collections.ts";
import { COMPACT_UNWIND, EH_FRAME } from "../../emit/mach_o_sections.ts";

export const TEXT_SEGMENT = "__TEXT", CONSTANT_SEGMENT = "__DATA_CONST", DATA_SEGMENT = "__DATA";
export const DEBUG_SEGMENT = "__DWARF";

/** A section of the image. */
export interface Output {
  readonly segment: string;
  readonly name: string;
  readonly members: readonly LinkedSection[];
}

const CONSTANT = /^__DATA,__(const|mod_(init|term)_func|cfstring|objc_(\w+list|imageinfo))$/;

export function outputName(name: string): string {
  return CONSTANT.test(name) ? name.replace(DATA_SEGMENT, CONSTANT_SEGMENT) : name;
}

export function isThreadData(section: LinkedSection): boolean {
  return hasAttribute(section, SectionAttribute.threadLocal);
}

/** Whether it takes no room in the file. */
export function isBlank({ segment, members }: Output): boolean {
  return segment === DATA_SEGMENT && members.every(({ kind }) => kind === "zeros");
}

/** dyld copies the threads' data and their zeros as one block. Branches reach only so far, so code stays together. */
function rankOf(output: Output): number {
  const [first] = output.members;
  if (isBlank(output)) return isThreadData(first) ? 3 : 4;
  if (isThreadData(first) || first.name === EH_FRAME.name) return 2;
  return hasAttribute(first, SectionAttribute.executable) ? 0 : 1;
}

function segmentRank(name: string): number {
  return name === TEXT_SEGMENT ? 0 : name === CONSTANT_SEGMENT ? 1 : name === DATA_SEGMENT ? 3 : 2;
}

function checked(output: Output): Output {
  const code = output.members.find((section) => hasAttribute(section, SectionAttribute.executable));
  if (code && output.segment !== TEXT_SEGMENT) {
    const message = `Cannot link the section "${code.name}": code must be in ${TEXT_SEGMENT}, as all else is writable`;
    throw new LinkRefusal(message, code.input, code.name);
  }
  return output;
}

/** DWARF's sections, which no other part of the image refers to. */
export function debugOutputs(sections: readonly LinkedSection[]): readonly Output[] {
  const prefix = `${DEBUG_SEGMENT},`;
  const own = sections.filter((each) => each.name.startsWith(prefix) && !hasAttribute(each, SectionAttribute.loaded));
  return Array.from(
    groupBy(own, ({ name }) => name.slice(prefix.length)),
    ([name, members]) => ({ segment: DEBUG_SEGMENT, name, members }),
  );
}

/** Each segment's sections, in order. */
export function segmentsOf(sections: readonly LinkedSection[]): ReadonlyMap<string, readonly Output[]> {
  const loaded = sections.filter((each) =>
    hasAttribute(each, SectionAttribute.loaded) && each.name !== COMPACT_UNWIND.name
  );
  const outputs = Array.from(groupBy(loaded, ({ name }) => outputName(name)), ([whole, members]) => {
    const [segment, name = ""] = whole.split(",");
    // Objective-C's runtime reads just one such record.
    return checked({ segment, name, members: name === "__objc_imageinfo" ? members.slice(0, 1) : members });
  });
  outputs.sort((a, b) => segmentRank(a.segment) - segmentRank(b.segment) || rankOf(a) - rankOf(b));
  return groupBy(outputs, ({ segment }) => segment);
}
