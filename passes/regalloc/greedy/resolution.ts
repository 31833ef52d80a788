/**
 * Resolution and spill placement: finds the moves that join a split bundle's live ranges to each other and to its home,
 * and those that pass an edge's arguments.
 *
 * 1. List the _crossings_: the places where a value may change its location.
 * 2. Choose for each bundle where its spill stores go, whichever runs fewer: after every def, or on leaving a live
 *    range that has a def.
 * 3. Turn each crossing into no move, one or two: to the next register, and to the spill slot.
 *
 * @module
 */

import { NO_SLOT, unwindEdgeOf } from "../../../core/machine/code.ts";
import { FIRST_VIRTUAL, NO_REGISTER, type Register, type RegisterClass } from "../../../core/machine/register.ts";
import { listOf } from "../../../core/support/tables.ts";
import type { Home } from "../allocation.ts";
import { SIZE_COST } from "./costs.ts";
import {
  type Bundle,
  isDef,
  isUndefined,
  lengthOf,
  type LiveRange,
  type Segment,
  segmentAt,
  type Value,
} from "./live_ranges.ts";
import { inSlot, type Location, type Move, REMAT } from "./locations.ts";
import {
  AFTER,
  BEFORE,
  type Edge,
  phaseOf,
  type Point,
  type ProgramPoints,
  stepOf,
  withPhase,
  WRITE,
} from "./program_points.ts";

/** A value's passage from one point to the next. */
interface Crossing {
  readonly source: Value;
  /** The source again, or the parameter that it is passed to. */
  readonly target: Value;
  readonly from: Point;
  readonly to: Point;
  readonly frequency: number;
  /** The edge that it follows, unless it is within a block. */
  readonly edge: Edge | undefined;
}

/** Lists of moves, by edge or by step. Most have none. */
type MoveTable = (Move[] | undefined)[];

export class Resolution {
  /** Unless some bundle was split, only edges have moves. */
  readonly hasSplits: boolean;
  /** By edge: the moves that it needs. */
  readonly movesOn: MoveTable;
  /** By step: the moves before its instruction. It is empty unless a bundle was split. */
  private readonly before: MoveTable;
  /** By step: the moves after its instruction. It is empty unless a bundle was split. */
  private readonly after: MoveTable;
  private readonly crossings = listOf<Crossing>(0);

  constructor(splitRanges: readonly LiveRange[], values: readonly Value[], private readonly points: ProgramPoints) {
    const hasSplits = splitRanges.length > 0;
    this.hasSplits = hasSplits;
    this.movesOn = listOf(points.edgeCount);
    this.before = listOf(hasSplits ? points.stepCount : 0);
    this.after = listOf(this.before.length);
    if (hasSplits) this.readRanges(splitRanges);
    for (let block = 0; block < points.outgoing.length; block++) {
      const edges = points.outgoing[block];
      for (let i = 0; i < edges.length; i++) if (edges[i].arguments.length > 0) this.passArguments(edges[i], values);
    }
    if (hasSplits) this.placeStores(splitRanges);
    for (let i = 0; i < this.crossings.length; i++) this.addMoves(this.crossings[i]);
  }

  /** The moves between live ranges that go before the instruction at this point. */
  movesBefore(point: Point): readonly Move[] | undefined {
    return this.before.length === 0 ? undefined : this.before[stepOf(point)];
  }

  /** The moves between live ranges that go after the instruction at this point. */
  movesAfter(point: Point): readonly Move[] | undefined {
    return this.after.length === 0 ? undefined : this.after[stepOf(point)];
  }

  registerAt(value: Value, point: Point): Register {
    const { bundle } = value;
    if (bundle === undefined) return NO_REGISTER;
    return bundle.isSplit ? rangeAt(value, point)?.register ?? NO_REGISTER : bundle.register;
  }

  /** Where to fetch a value from. */
  locationAt(value: Value, point: Point): Location {
    if (value.remat !== undefined) return REMAT;
    const register = this.registerAt(value, point);
    return register !== NO_REGISTER ? register : inSlot(value.bundle!.slot);
  }

  /** Whether the value's spill slot must hold it at this point. */
  isInSlot(value: Value, point: Point): boolean {
    if (!value.bundle!.isSplit || value.remat !== undefined || !value.needsHome) return false;
    return rangeAt(value, point)?.isHomeCurrent ?? true;
  }

  /** Where a parameter is as its block starts. */
  homeAtBirth(value: Value): Home {
    const { bundle, from } = value;
    const slot = bundle !== undefined && this.isInSlot(value, from) ? bundle.slot : NO_SLOT;
    return { register: this.registerAt(value, from), slot };
  }

  /** Tells each value where it is in registers, and lists the crossings at the borders of those segments. */
  private readRanges(ranges: readonly LiveRange[]): void {
    const values: Value[] = [];
    for (let r = 0; r < ranges.length; r++) {
      const { segments } = ranges[r];
      for (let i = 0; i < segments.length; i++) {
        const { value } = segments[i];
        if (value.inRegisters !== undefined) value.inRegisters.push(segments[i]);
        else {
          value.inRegisters = [segments[i]];
          values.push(value);
        }
      }
    }
    for (let v = 0; v < values.length; v++) {
      const value = values[v];
      const segments = value.inRegisters!;
      if (segments.length > 1) segments.sort((a, b) => a.from - b.from);
      value.needsHome = lengthOf(segments) < lengthOf(value.segments);
      for (let i = 0; i < segments.length; i++) this.findCrossings(segments[i]);
    }
  }

  /** Lists every way into the segment, and the ways out of it that lead to the value's home. */
  private findCrossings(segment: Segment): void {
    const { points } = this;
    const { starts, blocks } = points;
    const { value, from, to } = segment;
    const first = points.blockAt(from);
    const last = points.blockAt(to - 1);
    if (from !== starts[first] && from !== value.from) {
      this.cross(value, value, from - 1, from, blocks[first].frequency, undefined);
    }
    if (to !== starts[last + 1] && isOnlyAtHome(value, to)) {
      // What leaves its register between an instruction's reads and its writes is stored before both.
      const leaves = phaseOf(to) === WRITE ? withPhase(to, BEFORE) : to - 1;
      this.cross(value, value, leaves, to, blocks[last].frequency, undefined);
    }
    for (let block = first; block <= last; block++) {
      if (starts[block] >= from && starts[block] !== value.from) this.findEntries(segment, block);
      const reachesAnExit = to >= starts[block + 1] || unwindEdgeOf(blocks[block]) !== undefined;
      if (reachesAnExit && value.remat === undefined) this.findExits(segment, block);
    }
  }

  private findEntries({ value, from, to, range }: Segment, block: number): void {
    const edges = this.points.incoming[block];
    for (let i = 0; i < edges.length; i++) {
      const edge = edges[i];
      if (edge.point >= from && edge.point < to || rangeAt(value, edge.point) === range) continue;
      this.cross(value, value, edge.point, this.points.starts[block], edge.frequency, edge);
    }
  }

  private findExits({ value, from, to }: Segment, block: number): void {
    const edges = this.points.outgoing[block];
    for (let i = 0; i < edges.length; i++) {
      const edge = edges[i];
      const entry = this.points.starts[edge.target];
      if (edge.point < from || edge.point >= to || entry >= from && entry < to || entry === value.from) continue;
      if (isOnlyAtHome(value, entry)) this.cross(value, value, edge.point, entry, edge.frequency, edge);
    }
  }

  private passArguments(edge: Edge, values: readonly Value[]): void {
    const { parameters } = this.points.blocks[edge.target];
    for (let i = 0; i < parameters.length; i++) {
      if (edge.arguments[i] === NO_REGISTER) continue;
      const source = values[edge.arguments[i] - FIRST_VIRTUAL];
      const target = values[parameters[i] - FIRST_VIRTUAL];
      if (target.bundle === undefined || isUndefined(source)) continue;
      if (source.bundle === target.bundle) {
        if (!target.bundle.isSplit) continue;
        // The parameter may be read from the slot that the two share.
        source.needsHome = true;
      }
      this.cross(source, target, edge.point, target.from, edge.frequency, edge);
    }
  }

  private cross(source: Value, target: Value, from: Point, to: Point, frequency: number, edge: Edge | undefined): void {
    this.crossings.push({ source, target, from, to, frequency, edge });
  }

  /** Sets each range's `isHomeCurrent`. */
  private placeStores(ranges: readonly LiveRange[]): void {
    // By bundle: how much more its stores cost at its defs than at the exits from its ranges.
    const excess = new Map<Bundle, number>();
    for (let r = 0; r < ranges.length; r++) {
      const range = ranges[r];
      for (let i = 0; i < range.positions.length; i++) {
        const position = range.positions[i];
        if (!isDef(position) || !position.value.needsHome) continue;
        range.isHomeCurrent = false;
        excess.set(range.bundle, (excess.get(range.bundle) ?? 0) + position.site.frequency + SIZE_COST);
      }
    }
    for (let i = 0; i < this.crossings.length; i++) {
      const { source, target, from, to, frequency } = this.crossings[i];
      const bundle = target.bundle!;
      if (source.bundle !== bundle || !this.isInSlot(target, to) || this.isInSlot(source, from)) continue;
      excess.set(bundle, excess.get(bundle)! - frequency - SIZE_COST);
    }
    for (const range of ranges) range.isHomeCurrent ||= excess.get(range.bundle)! < 0;
  }

  private addMoves({ source: value, target, from: start, to: end, edge }: Crossing): void {
    const register = this.registerAt(target, end);
    const stores = this.isInSlot(target, end) && !(value.bundle === target.bundle && this.isInSlot(value, start));
    if (register === NO_REGISTER && !stores) return;
    // Between its own ranges even a value that can be rematerialized is copied, which is often no move at all.
    const held = value === target ? this.registerAt(value, start) : NO_REGISTER;
    const from = held !== NO_REGISTER ? held : this.locationAt(value, start);
    if (from === register && !stores) return;
    const moves = edge !== undefined
      ? listAt(this.movesOn, edge.id)
      : listAt(phaseOf(end) === AFTER ? this.after : this.before, stepOf(end));
    const registers = narrower(value.class, target.class);
    if (register !== NO_REGISTER && register !== from) moves.push({ to: register, from, value, class: registers });
    if (stores) moves.push({ to: inSlot(target.bundle!.slot), from, value, class: registers });
  }
}

function listAt(table: MoveTable, index: number): Move[] {
  table[index] ??= listOf(0);
  return table[index];
}

function rangeAt({ inRegisters }: Value, point: Point): LiveRange | undefined {
  return inRegisters === undefined ? undefined : segmentAt(inRegisters, point)?.range;
}

/** Whether the value is live at this point, but in no register. */
function isOnlyAtHome(value: Value, point: Point): boolean {
  return rangeAt(value, point) === undefined && segmentAt(value.segments, point) !== undefined;
}

function narrower(a: RegisterClass, b: RegisterClass): RegisterClass {
  return b.bytes < a.bytes ? b : a;
}
