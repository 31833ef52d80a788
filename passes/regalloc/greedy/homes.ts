/**
 * Finds the moves that join a split bundle's pieces to each other and to its home, and those that pass arguments.
 *
 * A home is kept right in one of two ways, whichever runs fewer stores: every def also writes it, or it
 * is written on leaving a piece that has a def.
 *
 * @module
 */

import { unwindEdgeOf } from "../../../core/machine/code.ts";
import { FIRST_VIRTUAL, NO_REGISTER, type Register, type RegisterClass } from "../../../core/machine/register.ts";
import { listOf } from "../../../core/support/tables.ts";
import { SIZE_COST } from "./costs.ts";
import { FIRST_SLOT, type Location, type Move, REMAT } from "./parallel_moves.ts";
import { type Bundle, isDef, lengthOf, type Piece, type Segment, segmentAt, type Value } from "./ranges.ts";
import { AFTER, BEFORE, type Edge, type Point, type Timeline, WRITE } from "./timeline.ts";

/** A value that goes from one point to another, where it may be a parameter. */
interface Crossing {
  readonly source: Value;
  readonly target: Value;
  readonly from: Point;
  readonly to: Point;
  readonly frequency: number;
  /** Within a block it has none. */
  readonly edge: Edge | undefined;
}

export class Homes {
  /** By half the point where they arrive: the `READ` or `AFTER` of an instruction. */
  private joins: (Move[] | undefined)[] | undefined;
  /** By edge. */
  readonly movesOn: (Move[] | undefined)[];
  private readonly crossings: Crossing[] = [];

  constructor(
    pieces: readonly Piece[],
    values: readonly Value[],
    private readonly timeline: Timeline,
  ) {
    this.movesOn = listOf(timeline.edgeCount);
    if (pieces.length > 0) this.readPieces(pieces);
    for (let block = 0; block < timeline.outgoing.length; block++) {
      const edges = timeline.outgoing[block];
      for (let i = 0; i < edges.length; i++) if (edges[i].arguments.length > 0) this.passArguments(edges[i], values);
    }
    if (pieces.length > 0) this.chooseStores(pieces);
    for (let i = 0; i < this.crossings.length; i++) this.join(this.crossings[i]);
  }

  movesAt(point: Point): readonly Move[] | undefined {
    return this.joins?.[point >> 1];
  }

  registerAt(value: Value, point: Point): Register {
    const { bundle } = value;
    if (bundle === undefined) return NO_REGISTER;
    return bundle.isSplit ? pieceAt(value, point)?.register ?? NO_REGISTER : bundle.register;
  }

  /** Where to fetch a value from. */
  locationAt(value: Value, point: Point): Location {
    if (value.remat !== undefined) return REMAT;
    const register = this.registerAt(value, point);
    return register !== NO_REGISTER ? register : FIRST_SLOT + value.bundle!.slot;
  }

  /** The value's slot must hold it at this point. */
  isHome(value: Value, point: Point): boolean {
    return value.bundle!.isSplit && value.remat === undefined && value.needsHome &&
      (pieceAt(value, point)?.isBacked ?? true);
  }

  private readPieces(pieces: readonly Piece[]): void {
    const values: Value[] = [];
    for (let p = 0; p < pieces.length; p++) {
      for (let i = 0, { segments } = pieces[p]; i < segments.length; i++) {
        const { value } = segments[i];
        if (value.cached !== undefined) value.cached.push(segments[i]);
        else {
          value.cached = [segments[i]];
          values.push(value);
        }
      }
    }
    for (let v = 0; v < values.length; v++) {
      const value = values[v];
      const cached = value.cached!;
      if (cached.length > 1) cached.sort((a, b) => a.from - b.from);
      value.needsHome = lengthOf(cached) < lengthOf(value.segments);
      for (let i = 0; i < cached.length; i++) this.findCrossings(cached[i]);
    }
  }

  private findCrossings({ value, from, to, piece }: Segment): void {
    const { starts, blockAt, blocks, incoming, outgoing } = this.timeline;
    const first = blockAt[from >> 2];
    const last = blockAt[to - 1 >> 2];
    if (from !== starts[first] && from !== value.from) {
      this.cross(value, value, from - 1, from, blocks[first].frequency, undefined);
    }
    if (to !== starts[last + 1] && pieceAt(value, to) === undefined && segmentAt(value.segments, to) !== undefined) {
      // What leaves its register between an instruction's reads and writes is stored before both.
      this.cross(
        value,
        value,
        (to & 3) === WRITE ? to - WRITE + BEFORE : to - 1,
        to,
        blocks[last].frequency,
        undefined,
      );
    }
    for (let block = first; block <= last; block++) {
      if (starts[block] >= from && starts[block] !== value.from) {
        for (let i = 0; i < incoming[block].length; i++) {
          const edge = incoming[block][i];
          if (edge.point >= from && edge.point < to || pieceAt(value, edge.point) === piece) continue;
          this.cross(value, value, edge.point, starts[block], edge.frequency, edge);
        }
      }
      if (value.remat !== undefined || to < starts[block + 1] && !unwindEdgeOf(blocks[block])) continue;
      for (let i = 0; i < outgoing[block].length; i++) {
        const edge = outgoing[block][i];
        const entry = starts[edge.target];
        if (edge.point < from || edge.point >= to || entry >= from && entry < to || entry === value.from) continue;
        if (pieceAt(value, entry) !== undefined || segmentAt(value.segments, entry) === undefined) continue;
        this.cross(value, value, edge.point, entry, edge.frequency, edge);
      }
    }
  }

  private passArguments(edge: Edge, values: readonly Value[]): void {
    const { parameters } = this.timeline.blocks[edge.target];
    for (let i = 0; i < parameters.length; i++) {
      if (edge.arguments[i] === NO_REGISTER) continue;
      const source = values[edge.arguments[i] - FIRST_VIRTUAL];
      const target = values[parameters[i] - FIRST_VIRTUAL];
      if (target.bundle === undefined || isUndefined(source)) continue;
      if (source.bundle === target.bundle && !target.bundle.isSplit) continue;
      if (source.bundle === target.bundle) source.needsHome = true;
      this.cross(source, target, edge.point, target.from, edge.frequency, edge);
    }
  }

  private cross(source: Value, target: Value, from: Point, to: Point, frequency: number, edge: Edge | undefined): void {
    this.crossings.push({ source, target, from, to, frequency, edge });
  }

  private chooseStores(pieces: readonly Piece[]): void {
    // By bundle: how many more stores run if they are at the defs than if they are at the exits.
    const excess = new Map<Bundle, number>();
    for (let p = 0; p < pieces.length; p++) {
      for (let i = 0, piece = pieces[p]; i < piece.sites.length; i++) {
        const site = piece.sites[i];
        if (!isDef(site) || !site.value.needsHome) continue;
        piece.isBacked = false;
        excess.set(piece.bundle, (excess.get(piece.bundle) ?? 0) + site.frequency + SIZE_COST);
      }
    }
    for (let i = 0; i < this.crossings.length; i++) {
      const { source, target, from, to, frequency } = this.crossings[i];
      const bundle = target.bundle!;
      if (source.bundle !== bundle || !this.isHome(target, to) || this.isHome(source, from)) continue;
      excess.set(bundle, excess.get(bundle)! - frequency - SIZE_COST);
    }
    for (const piece of pieces) piece.isBacked ||= excess.get(piece.bundle)! < 0;
  }

  private join({ source: value, target, from: start, to: end, edge }: Crossing): void {
    const register = this.registerAt(target, end);
    const stores = this.isHome(target, end) && !(value.bundle === target.bundle && this.isHome(value, start));
    if (register === NO_REGISTER && !stores) return;
    const from = value === target && this.registerAt(value, start) !== NO_REGISTER
      ? this.registerAt(value, start)
      : this.locationAt(value, start);
    if (from === register && !stores) return;
    const moves = edge !== undefined ? this.movesOn[edge.id] ??= [] : this.movesInto(end);
    const registers = narrower(value.class, target.class);
    if (register !== NO_REGISTER && register !== from) moves.push({ to: register, from, value, class: registers });
    if (stores) moves.push({ to: FIRST_SLOT + target.bundle!.slot, from, value, class: registers });
  }

  private movesInto(end: Point): Move[] {
    this.joins ??= listOf(2 * this.timeline.blockAt.length);
    return this.joins[2 * (end >> 2) + ((end & 3) === AFTER ? 1 : 0)] ??= [];
  }
}

/** A register that nothing defines may hold anything. */
export function isUndefined(value: Value): boolean {
  return value.from < 0 && value.remat === undefined;
}

function pieceAt({ cached }: Value, point: Point): Piece | undefined {
  return cached === undefined ? undefined : segmentAt(cached, point)?.piece;
}

function narrower(a: RegisterClass, b: RegisterClass): RegisterClass {
  return b.bytes < a.bytes ? b : a;
}
