/**
 * The allocator's private records. A value is a virtual register; values that should share a place
 * form a bundle; a piece is as much of a bundle as gets one register.
 *
 * @module
 */

import type { Instruction } from "../../../core/machine/code.ts";
import { NO_REGISTER, type Register, type RegisterClass } from "../../../core/machine/register.ts";
import type { Point } from "./timeline.ts";

/** From `from` up to but not including `to`. */
export interface Interval {
  readonly from: Point;
  readonly to: Point;
}

export interface Segment extends Interval {
  to: Point;
  readonly value: Value;
  /** The piece that has put it in a register. */
  piece: Piece | undefined;
}

/** A use that needs a register. */
export const USE = 0;
/** A use that can read a stack slot in place. */
export const FOLDABLE_USE = 1;
/** A use through a move: fixed, tied, or an edge's argument. */
export const MOVED_USE = 2;
/** A def that needs a register. */
export const DEF = 3;
/** A def through a move: fixed, or a parameter on one of its edges. */
export const MOVED_DEF = 4;

export type SiteKind = typeof USE | typeof FOLDABLE_USE | typeof MOVED_USE | typeof DEF | typeof MOVED_DEF;

/** A place where a value is read or written. */
export interface Site {
  from: Point;
  to: Point;
  kind: SiteKind;
  readonly value: Value;
  readonly frequency: number;
  /** The registers of its bank that the operand accepts. */
  mask: number;
  /** A register, and another value, that would save a move if the value were in the same place. */
  fixed: Register;
  partner: Value | undefined;
  /** The value's use before this one. */
  previous: Site | undefined;
}

export interface Value {
  readonly class: RegisterClass;
  remat: Instruction | undefined;
  /** Where it starts to live, and how far its def alone makes it live; both -1 without a def. */
  from: Point;
  to: Point;
  lastUse: Site | undefined;
  /** In order. Empty if it never needs a place. */
  segments: Segment[];
  bundle: Bundle | undefined;
  /** If its bundle was split: the parts that are in registers, in order. */
  cached: Segment[] | undefined;
  /** Cleared if nothing would read it from its home. */
  needsHome: boolean;
}

export interface Bundle {
  readonly values: Value[];
  segments: Segment[];
  sites: Site[];
  /** While the sites are being listed. */
  siteCount: number;
  readonly bank: number;
  mask: number;
  /** The register that it, or a piece of it, was given last. */
  register: Register;
  /** Its home is then its rematerialization or a stack slot, and registers hold only pieces. */
  isSplit: boolean;
  slot: number;
}

export interface Piece {
  readonly bundle: Bundle;
  readonly segments: readonly Segment[];
  readonly sites: readonly Site[];
  readonly mask: number;
  /** How many splits made it. */
  readonly depth: number;
  /** In points. */
  readonly length: number;
  /** How often its sites run. */
  readonly heat: number;
  /** What it takes to evict it. */
  weight: number;
  priority: number;
  register: Register;
  /** The home is up to date all through it, so leaving it needs no store. */
  isBacked: boolean;
}

/** Keeps a short range's density from dwarfing every other consideration. */
const LENGTH_BIAS = 100;
/** From a def to a use by the next instruction, where spilling would free nothing. */
const SHORTEST = 5;
const SHORTEST_WEIGHT = 1e100;

export const UNQUEUED = -Infinity;

export function newPiece(bundle: Bundle, segments: readonly Segment[], sites: readonly Site[], depth: number): Piece {
  let mask = bundle.mask;
  let heat = 0;
  for (let i = 0; i < sites.length; i++) {
    mask &= sites[i].mask;
    heat += sites[i].frequency;
  }
  const length = lengthOf(segments);
  const weight = hasRemat(bundle)
    ? heat / (2 * (length + LENGTH_BIAS))
    : depth === 0 && length <= SHORTEST
    ? SHORTEST_WEIGHT
    : heat / (length + LENGTH_BIAS);
  // deno-fmt-ignore
  return {
    bundle, segments, sites, mask, depth, length, heat, weight, priority: UNQUEUED, register: NO_REGISTER, isBacked: true,
  };
}

export function lengthOf(segments: readonly Segment[]): number {
  let length = 0;
  for (let i = 0; i < segments.length; i++) length += segments[i].to - segments[i].from;
  return length;
}

/** A value with a rematerialization is alone in its bundle. */
export function hasRemat(bundle: Bundle): boolean {
  return bundle.values[0].remat !== undefined;
}

export function isDef(site: Site): boolean {
  return site.kind >= DEF;
}

/** The index of the first of these ordered intervals that ends after `point`. */
export function firstEndingAfter(intervals: readonly Interval[], point: Point): number {
  let low = 0;
  let high = intervals.length;
  while (low < high) {
    const middle = low + high >> 1;
    if (intervals[middle].to > point) high = middle;
    else low = middle + 1;
  }
  return low;
}

export function segmentAt(segments: readonly Segment[], point: Point): Segment | undefined {
  const index = firstEndingAfter(segments, point);
  return index < segments.length && segments[index].from <= point ? segments[index] : undefined;
}

/** Appends new segments for what lies between two points, joining those that touch. */
export function clip(segments: readonly Segment[], from: Point, to: Point, into: Segment[]): Segment[] {
  for (let i = firstEndingAfter(segments, from); i < segments.length && segments[i].from < to; i++) {
    const start = Math.max(segments[i].from, from);
    const end = Math.min(segments[i].to, to);
    const { value } = segments[i];
    const last = into.length > 0 ? into[into.length - 1] : undefined;
    if (last !== undefined && last.to === start && last.value === value) last.to = end;
    else into.push({ from: start, to: end, value, piece: undefined });
  }
  return into;
}
