/**
 * Gives sections their addresses, one after another. Each format decides the order, and where its segments break.
 *
 * @module
 */

import type { ObjectFile, ObjectSection, ObjectSymbol } from "../../core/object/file.ts";

/** The addresses at which something starts and ends. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** Unlike `alignUp`, it is also right beyond 2 GB. */
export function roundUp(address: number, boundary: number): number {
  return Math.ceil(address / boundary) * boundary;
}

export function mostAlign(sections: readonly ObjectSection[]): number {
  return sections.reduce((most, { align }) => Math.max(most, align), 1);
}

export class Placement {
  readonly addresses = new Map<ObjectSection, number>();

  /** `end` is the first free address, which a format may move. */
  constructor(private readonly object: ObjectFile, public end: number) {}

  /** Takes room for something that is no section. */
  reserve(bytes: number, boundary: number): Span {
    const start = roundUp(this.end, boundary);
    this.end = start + bytes;
    return { start, end: this.end };
  }

  /** Lays the members of one output section end to end. */
  place(members: readonly ObjectSection[]): Span {
    const { start } = this.reserve(0, mostAlign(members));
    for (const section of members) this.addresses.set(section, this.reserve(section.size, section.align).start);
    return { start, end: this.end };
  }

  /** `undefined` for a symbol that is undefined, or whose section has no place. */
  addressOf({ section, value, absolute }: ObjectSymbol): number | undefined {
    if (absolute !== undefined) return Number(absolute);
    const start = typeof section === "number" ? this.addresses.get(this.object.sections[section]) : undefined;
    return start === undefined ? undefined : start + value;
  }
}
