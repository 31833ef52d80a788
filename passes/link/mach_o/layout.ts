/**
 * Gives a Mach-O executable's sections their places, as offsets from its header.
 *
 * @module
 */

import type { ObjectSymbol } from "../../../core/object/file.ts";
import type { LinkedObject, LinkedSection } from "../../../core/object/image.ts";
import { SectionAttribute } from "../../../core/object/section.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import { flagsOf } from "../../emit/mach_o_sections.ts";
import { mostAlign, Placement, roundUp, type Span } from "../placement.ts";
import { headerBytes, type SectionHeader, type Segment, type Setting } from "./file.ts";
import {
  DATA_SEGMENT,
  debugOutputs,
  isBlank,
  isThreadData,
  type Output,
  outputName,
  segmentsOf,
  TEXT_SEGMENT,
} from "./segments.ts";
import { unwindEntries } from "./unwind_entries.ts";
import { unwindInfoBytes } from "./unwind_info.ts";

export const STUBS = { name: "__TEXT,__stubs", kind: "bytes", attributes: SectionAttribute.code } as const;
export const GOT = { name: "__DATA_CONST,__got", kind: "bytes", attributes: SectionAttribute.data } as const;

export interface Layout {
  readonly placement: Placement;
  readonly segments: readonly Segment[];
  /** Each section's output, counted from 1. */
  readonly numbers: ReadonlyMap<LinkedSection, number>;
  readonly fileBytes: number;
  /** `undefined` if no function can be unwound. */
  readonly unwindInfo: Span | undefined;
  /** Where the threads' data starts, if there is any. */
  readonly threadData: number | undefined;
}

const TYPE = 0xff;
const POINTERS = 6, STUB_CODE = 8;
const MOST_SECTIONS = 255;
const MOST_BYTES = 2 ** 31;

const HEADER = /^(__mh_execute_header|___dso_handle)$/;
const EDGE = /^(?:section|segment)\$(start|end)\$([^$]+)(?:\$(.+))?$/;

/** The header, and the edges of sections and segments. */
export function isLinkersOwn({ name }: ObjectSymbol): boolean {
  return HEADER.test(name) || EDGE.test(name);
}

/** The offset of one of the linker's own symbols. Both edges of a missing section are at the header. */
export function ownOffset({ name }: ObjectSymbol, { segments }: Layout): number {
  const edge = EDGE.exec(name);
  if (!edge) return 0;
  const [segmentName, sectionName] = edge[3] ? outputName(`${edge[2]},${edge[3]}`).split(",") : [edge[2]];
  const segment = segments.find(({ name }) => name === segmentName);
  const span = sectionName ? segment?.sections.find(({ name }) => name === sectionName) : segment;
  return span?.[edge[1] as keyof Span] ?? 0;
}

function flagsFor(output: Output): number {
  const [first] = output.members;
  const flags = first.name.includes(",") ? flagsOf(first) : first.name;
  if (typeof flags === "string") refuse(`Cannot link the section ${first.name}: Mach-O has no "${flags}"`, NO_POSITION);
  if (first.name === STUBS.name) return flags | STUB_CODE;
  if (first.name === GOT.name) return POINTERS;
  return first.kind === "zeros" && !isBlank(output) ? flags & ~TYPE : flags;
}

export function layOut(object: LinkedObject, setting: Setting): Layout {
  const { pageBytes, stub, dwarfEncoding } = setting.machine;
  const isMadeEmpty = ({ input, size }: LinkedSection): boolean => input === undefined && size === 0;
  const outputs = segmentsOf(object.sections.filter((section) => !isMadeEmpty(section)));
  const debugCount = debugOutputs(object.sections).length;
  const count = [...outputs.values()].flat().length + 1 + debugCount;
  if (count > MOST_SECTIONS) refuse(`Cannot link ${count} sections: Mach-O's limit is ${MOST_SECTIONS}`, NO_POSITION);
  if (mostAlign(object.sections) > pageBytes) {
    refuse(
      `Cannot link: nothing can be aligned to over ${pageBytes} bytes, the size of this machine's pages`,
      NO_POSITION,
    );
  }

  const placement = new Placement(object, headerBytes(setting, outputs.size + Math.sign(debugCount), count));
  const stubCount = (object.sections.find(({ name }) => name === STUBS.name)?.size ?? 0) / stub.bytes.length;
  const threadAlign = mostAlign(object.sections.filter(isThreadData));
  const numbers = new Map<LinkedSection, number>();
  let number = 0;
  let fileBytes = 0;
  let threadData: number | undefined;
  let unwindInfo: Span | undefined;

  function place(output: Output): SectionHeader {
    const { name, members } = output;
    const align = isThreadData(members[0]) ? threadAlign : mostAlign(members);
    placement.reserve(0, align);
    const span = placement.place(members);
    if (isThreadData(members[0])) threadData ??= span.start;
    if (!isBlank(output)) fileBytes = span.end;
    number++;
    for (const member of members) numbers.set(member, number);
    const firstIndirect = members[0].name === GOT.name ? stubCount : 0;
    const stubBytes = members[0].name === STUBS.name ? stub.bytes.length : 0;
    return { name, ...span, align, flags: flagsFor(output), isBlank: isBlank(output), firstIndirect, stubBytes };
  }

  function placeUnwindInfo(): SectionHeader[] {
    const entries = unwindEntries(object, placement, dwarfEncoding);
    if (entries.length === 0) return [];
    unwindInfo = placement.reserve(unwindInfoBytes(entries), 4);
    number++;
    return [{ name: "__unwind_info", ...unwindInfo, align: 4, flags: 0, isBlank: false }];
  }

  const segments = Array.from(outputs, ([name, own]): Segment => {
    const start = name === TEXT_SEGMENT ? 0 : placement.end;
    const sections = [...own.map(place), ...name === TEXT_SEGMENT ? placeUnwindInfo() : []];
    placement.end = roundUp(Math.max(placement.end, start + 1), pageBytes);
    if (name !== DATA_SEGMENT) fileBytes = placement.end;
    return { name, start, end: placement.end, sections };
  });
  if (placement.end > MOST_BYTES) refuse("Cannot link: the code and variables must take under 2 GB", NO_POSITION);
  return { placement, segments, numbers, fileBytes: roundUp(fileBytes, pageBytes), unwindInfo, threadData };
}
