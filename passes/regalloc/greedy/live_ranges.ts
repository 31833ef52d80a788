/**
 * The allocator's private records.
 *
 * A _value_ is a virtual register. It is live in its _segments_, and read or written at its _use positions_. Values
 * that should share a place form a _bundle_. A _live range_ is as much of a bundle as gets one register: at first all
 * of it, and after a split some part.
 *
 * @module
 */

import type { Instruction } from "../../../core/machine/code.ts";
import {
  type Family,
  NO_REGISTER,
  type Register,
  type RegisterClass,
  type RegisterMask,
} from "../../../core/machine/register.ts";
import type { Interference } from "./interference.ts";
import type { Point } from "./program_points.ts";

/** The points from `from` up to but not including `to`. */
export interface Interval {
  readonly from: Point;
  readonly to: Point;
}

/** An interval in which a value is live. */
export interface Segment extends Interval {
  to: Point;
  readonly value: Value;
  /** The live range that last put this segment in a register. */
  range: LiveRange | undefined;
}

/** A use that needs a register. */
export const USE = 0;
/** A use that can read a spill slot in place. */
export const FOLDABLE_USE = 1;
/** A use through a move, which can fetch from anywhere: fixed, tied, or an edge's argument. */
export const MOVED_USE = 2;
/** A def that needs a register. */
export const DEF = 3;
/** A def through a move, which can write anywhere: fixed, or a parameter on one of its edges. */
export const MOVED_DEF = 4;

export type UseKind = typeof USE | typeof FOLDABLE_USE | typeof MOVED_USE | typeof DEF | typeof MOVED_DEF;

/** A block or an edge. */
export interface Site {
  readonly frequency: number;
}

/** A place where a value is read or written. */
export interface UsePosition {
  from: Point;
  to: Point;
  kind: UseKind;
  readonly value: Value;
  readonly site: Site;
  /** The registers that the operand accepts. */
  mask: RegisterMask;
  /** The register that the operand is fixed to, which is a hint for the value; or `NO_REGISTER`. */
  fixed: Register;
  /** The value at the other end of a move. Sharing its register would save that move. */
  partner: Value | undefined;
  /** The value's use before this one. */
  previous: UsePosition | undefined;
}

export interface Value {
  readonly class: RegisterClass;
  /** The instruction that rematerializes it. Such a value is never spilled. */
  remat: Instruction | undefined;
  /** The point of its def, or `NO_POINT` if it has none. */
  from: Point;
  /** How far its def alone makes it live. */
  to: Point;
  lastUse: UsePosition | undefined;
  /** Where it is live, in order. Empty if it never needs a place. */
  segments: Segment[];
  bundle: Bundle | undefined;
  /** If its bundle was split: where it is in a register, in order. */
  inRegisters: Segment[] | undefined;
  /** False if it is in a register wherever it is live, so that nothing would read it from its spill slot. */
  needsHome: boolean;
}

export interface Bundle {
  readonly values: Value[];
  segments: Segment[];
  positions: UsePosition[];
  /** A counter for use while `positions` is being filled. */
  positionCount: number;
  readonly family: Family;
  /** That of the bundle's bank. */
  readonly interference: Interference;
  /** The registers that all of its values' classes allow. */
  mask: RegisterMask;
  /** The register that it, or a live range of it, was given last. */
  register: Register;
  /** A split bundle's home is its spill slot or its rematerialization, and registers hold only parts of it. */
  isSplit: boolean;
  slot: number;
}

/** How far a live range has come. The queue gives out all of one stage before any of the next. */
export enum Stage {
  /** It has never been in the queue. */
  new,
  /** It spans blocks, and waits to take a free register or to evict. */
  global,
  /** It lies within a block, and waits to take a free register or to evict. */
  local,
  /** It could do neither, and waits to be split around those that could. */
  split,
}

/** How badly a live range needs its register. A range outweighs all of a lower urgency. */
export enum Urgency {
  spillable,
  /** It runs from a def to the next instruction, so spilling it would free nothing. */
  tiny,
  /** It is one use position, which cannot do without a register. */
  unspillable,
}

/** What it takes to evict a live range. */
export interface Weighted {
  readonly urgency: Urgency;
  /** Orders ranges of one urgency. That of a spillable range is its use frequency for each point of its length. */
  readonly spillWeight: number;
}

export interface LiveRange extends Weighted {
  readonly bundle: Bundle;
  readonly segments: readonly Segment[];
  readonly positions: readonly UsePosition[];
  /** The registers that its bundle and all of its use positions accept. */
  readonly mask: RegisterMask;
  /** How many splits made it. A whole bundle has 0. */
  readonly depth: number;
  /** How many points it has. */
  readonly length: number;
  /** How often its use positions run, all together. */
  readonly useFrequency: number;
  urgency: Urgency;
  spillWeight: number;
  stage: Stage;
  /** The queue gives out the lowest rank first. All of one stage rank below any of the next. */
  rank: number;
  register: Register;
  /** The bundle's home holds the value all through this range, so leaving the register needs no store. */
  isHomeCurrent: boolean;
}

/** Added to a range's length, so that a short range's density does not dwarf every other consideration. */
const LENGTH_BIAS = 100;
/** The points from a def to a use by the next instruction. */
const TINY_LENGTH = 5;

export function newLiveRange(
  bundle: Bundle,
  segments: readonly Segment[],
  positions: readonly UsePosition[],
  depth: number,
): LiveRange {
  let mask = bundle.mask;
  let useFrequency = 0;
  for (let i = 0; i < positions.length; i++) {
    mask &= positions[i].mask;
    useFrequency += positions[i].site.frequency;
  }
  const length = lengthOf(segments);
  const isCheap = isRematerializable(bundle);
  const isTiny = !isCheap && depth === 0 && length <= TINY_LENGTH;
  // Evicting what can be rematerialized needs no store, so it weighs half as much.
  const density = useFrequency / ((isCheap ? 2 : 1) * (length + LENGTH_BIAS));
  return {
    bundle,
    segments,
    positions,
    mask,
    depth,
    length,
    useFrequency,
    urgency: isTiny ? Urgency.tiny : Urgency.spillable,
    spillWeight: isTiny ? 1 : density,
    stage: Stage.new,
    rank: 0,
    register: NO_REGISTER,
    isHomeCurrent: true,
  };
}

export function isLighter(a: Weighted, b: Weighted): boolean {
  return a.urgency === b.urgency ? a.spillWeight < b.spillWeight : a.urgency < b.urgency;
}

export function newSegment(from: Point, to: Point, value: Value): Segment {
  return { from, to, value, range: undefined };
}

export function lengthOf(segments: readonly Segment[]): number {
  let length = 0;
  for (let i = 0; i < segments.length; i++) length += segments[i].to - segments[i].from;
  return length;
}

/** A value that can be rematerialized is alone in its bundle. */
export function isRematerializable(bundle: Bundle): boolean {
  return bundle.values[0].remat !== undefined;
}

export function isDef({ kind }: UsePosition): boolean {
  return kind === DEF || kind === MOVED_DEF;
}

/** Whether nothing defines the value, so that any register will do for it. */
export function isUndefined(value: Value): boolean {
  return value.from < 0 && value.remat === undefined;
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
    else into.push(newSegment(start, end, value));
  }
  return into;
}
