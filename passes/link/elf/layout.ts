/**
 * Lays an image out in four segments: constants, code, what is read-only after relocation (RELRO), and variables.
 *
 * Each segment starts on a page of its own in memory. In the file they follow closely, at offsets that equal their
 * addresses modulo the page size.
 *
 * @module
 */

import type { ObjectSection, ObjectSymbol } from "../../../core/object/file.ts";
import { type LinkedObject, type LinkedSection, LinkRefusal } from "../../../core/object/image.ts";
import { hasAttribute, SectionAttribute } from "../../../core/object/section.ts";
import { groupBy } from "../../../core/support/collections.ts";
import { mostAlign, Placement, roundUp, type Span } from "../placement.ts";
import { boundaryNamed, outputSections } from "./sections.ts";

const { loaded, executable, writable, threadLocal, large } = SectionAttribute;

export const SEGMENTS = ["constants", "code", "relro", "variables"] as const;
export type SegmentName = typeof SEGMENTS[number];

/** Sections that the image has as one. */
export interface OutputSection {
  readonly name: string;
  readonly members: readonly LinkedSection[];
  /** Missing if it is not loaded. */
  readonly segment: SegmentName | undefined;
  readonly isThreadLocal: boolean;
  /** It takes no room in the file. */
  readonly isZeros: boolean;
}

/** A range of addresses, and the part of the file that gives its first bytes. */
export interface Extent extends Span {
  readonly offset: number;
  readonly fileBytes: number;
  readonly align: number;
}

export type PlacedSection = OutputSection & Extent;

export interface Layout {
  readonly placement: Placement;
  /** In the order of their headers, which are numbered from 1. */
  readonly sections: readonly PlacedSection[];
  readonly segments: ReadonlyMap<SegmentName, Extent>;
  /** The pattern for each thread's data, if there is any. */
  readonly threadData: Extent | undefined;
  readonly fileBytes: number;
}

/** The sections that take in those whose names only add a suffix. */
const FAMILY = /^\.(data\.rel\.ro|l?text|[ls]?rodata|[ls]?data|[ls]?bss|gcc_except_table)(?=\.|$)/;
const RELRO = /^\.(data\.rel\.ro|got|dynamic|(preinit|init|fini)_array)$/;

function familyOf(name: string, [first]: readonly LinkedSection[]): string {
  if (hasAttribute(first, threadLocal)) return first.kind === "zeros" ? ".tbss" : ".tdata";
  return FAMILY.exec(name)?.[0] ?? name;
}

function segmentOf(
  name: string,
  members: readonly LinkedSection[],
  relocated: ReadonlySet<ObjectSection>,
): SegmentName {
  const code = members.find((section) => hasAttribute(section, executable));
  const isWritable = members.some((section) => hasAttribute(section, writable));
  if (code && isWritable) {
    throw new LinkRefusal(`Cannot link: the section "${name}" would be both writable and executable`, code.input, "");
  }
  if (code) return "code";
  if (RELRO.test(name) || hasAttribute(members[0], threadLocal)) return "relro";
  return isWritable ? "variables" : members.some((section) => relocated.has(section)) ? "relro" : "constants";
}

/** Thread-local data lies together and first. Zeros come last, and those that may be far away last of all. */
function rankOf({ segment, isThreadLocal, isZeros, members }: OutputSection): number {
  const within = (isThreadLocal ? 0 : 2) + Number(isZeros) + (hasAttribute(members[0], large) && isZeros ? 1 : 0);
  return 8 * SEGMENTS.indexOf(segment!) + within;
}

/** `relocated` has the sections that the loader writes into. */
export function gatherOutputs(
  sections: readonly LinkedSection[],
  relocated: ReadonlySet<ObjectSection>,
): OutputSection[] {
  const named = Array.from(outputSections(sections), ([own, members]) => {
    const name = familyOf(own, members);
    return { name, members, segment: segmentOf(name, members, relocated) };
  });
  const families = groupBy(named, ({ name, segment }) => `${segment} ${name}`).values();
  const outputs = Array.from(families, (family): OutputSection => {
    const [{ name, segment }] = family;
    const members = family.flatMap(({ members }) => members);
    const isThreadLocal = hasAttribute(members[0], threadLocal);
    const isZeros = (isThreadLocal || segment === "variables") && members.every(({ kind }) => kind === "zeros");
    return { name, members, segment, isThreadLocal, isZeros };
  });
  const unloaded = groupBy(sections.filter((section) => !hasAttribute(section, loaded)), ({ name }) => name);
  return [
    ...outputs.sort((a, b) => rankOf(a) - rankOf(b)),
    ...Array.from(unloaded, ([name, members]) => (
      { name, members, segment: undefined, isThreadLocal: false, isZeros: false }
    )),
  ];
}

/** From the first to the last of some sections that lie together. */
export function extentOf(sections: readonly Extent[]): Extent {
  const [{ start, offset }] = sections;
  const most = (measure: (section: Extent) => number): number => Math.max(...sections.map(measure));
  const fileBytes = most((each) => each.fileBytes && each.start + each.fileBytes - start);
  return { start, end: most(({ end }) => end), offset, fileBytes, align: most(({ align }) => align) };
}

/** The first segment starts with `headerBytes` of the file's headers. */
export function layOut(
  object: LinkedObject,
  outputs: readonly OutputSection[],
  headerBytes: number,
  pageBytes: number,
): Layout {
  const placement = new Placement(object, 0);
  const sections: PlacedSection[] = [];
  const segments = new Map<SegmentName, Extent>();
  let fileBytes = 0;

  function place(output: OutputSection, addressToOffset: number): void {
    const span = placement.place(output.members);
    const offset = span.start + addressToOffset;
    const bytes = output.isZeros ? 0 : span.end - span.start;
    sections.push({ ...output, ...span, offset, fileBytes: bytes, align: mostAlign(output.members) });
    if (!output.isZeros) fileBytes = offset + bytes;
    // Only the threads' copies need room for these.
    else if (output.isThreadLocal) placement.end = span.start;
  }

  for (const name of SEGMENTS) {
    const own = outputs.filter(({ segment }) => segment === name);
    if (own.length === 0) continue;
    const needed = mostAlign(own.flatMap(({ members }) => members));
    const align = Math.max(pageBytes, needed);
    const offset = roundUp(fileBytes, needed);
    const start = roundUp(placement.end, align) + offset % align;
    placement.end = start + (offset === 0 ? headerBytes : 0);
    fileBytes = offset;
    for (const output of own) place(output, offset - start);
    // The loader protects only whole pages.
    if (name === "relro") placement.reserve(0, pageBytes);
    segments.set(name, { start, end: placement.end, offset, fileBytes: fileBytes - offset, align });
  }
  for (const output of outputs.filter(({ segment }) => segment === undefined)) {
    placement.end = 0;
    place(output, roundUp(fileBytes, mostAlign(output.members)));
  }
  const threadSections = sections.filter(({ isThreadLocal }) => isThreadLocal);
  const threadData = threadSections.length > 0 ? extentOf(threadSections) : undefined;
  return { placement, sections, segments, threadData, fileBytes };
}

/** What the tables need to know of a layout. */
export interface Addresses {
  /** A symbol's address, or a thread-local one's offset in the image's data for threads. It is 0 for an import. */
  readonly valueOf: (symbol: ObjectSymbol) => number;
  /** The number of the header of the output section that holds the section with this index. */
  readonly numberOf: (section: number) => number;
  readonly startOf: (section: number) => number;
  /** Of the output section with this name. One that the image lacks is empty. */
  readonly spanOf: (name: string) => Span;
}

/** Gives each table its size, before there is a layout. */
export const NO_ADDRESSES: Addresses = {
  valueOf: () => 0,
  numberOf: () => 0,
  startOf: () => 0,
  spanOf: () => ({ start: 0, end: 0 }),
};

/** The edges of an image that have names: where each lies. */
export const EDGES: ReadonlyMap<string, (layout: Layout) => number> = new Map(
  ([
    ["__ehdr_start __executable_start", () => 0],
    ["_GLOBAL_OFFSET_TABLE_", (layout) => spanIn(layout, ".got").start],
    ["_DYNAMIC", (layout) => spanIn(layout, ".dynamic").start],
    ["etext _etext __etext", ({ segments }) => segments.get("code")!.end],
    ["__data_start data_start", (layout) => lastSegment(layout).start],
    ["edata _edata __bss_start", (layout) => lastSegment(layout).start + lastSegment(layout).fileBytes],
    ["end _end", (layout) => lastSegment(layout).end],
  ] as [string, (layout: Layout) => number][]).flatMap(([names, at]) =>
    names.split(" ").map((name) => [name, at] as const)
  ),
);

function lastSegment({ segments }: Layout): Extent {
  return segments.get("variables") ?? segments.get("relro")!;
}

function spanIn({ sections }: Layout, name: string): Span {
  return sections.find((section) => section.name === name) ?? { start: 0, end: 0 };
}

export function addressesIn(object: LinkedObject, layout: Layout): Addresses {
  const { placement, sections, threadData } = layout;
  const numbers = new Map(sections.flatMap(({ members }, i) => members.map((member) => [member, i + 1] as const)));
  return {
    valueOf(symbol): number {
      const address = placement.addressOf(symbol);
      if (address !== undefined) return symbol.type === "thread" ? address - threadData!.start : address;
      const boundary = boundaryNamed(symbol.name);
      if (boundary) return spanIn(layout, boundary.section)[boundary.isEnd ? "end" : "start"];
      return EDGES.get(symbol.name)?.(layout) ?? 0;
    },
    numberOf: (index) => numbers.get(object.sections[index]) ?? 0,
    startOf: (index) => placement.addresses.get(object.sections[index])!,
    spanOf: (name) => spanIn(layout, name),
  };
}
