/**
 * Which registers of one bank are taken at each point, and by what.
 *
 * A point has one mask for all the registers, so one pass over a range finds every free register.
 *
 * @module
 */

import { NO_REGISTER, type Register } from "../../../core/machine/register.ts";
import { intTable, listOf } from "../../../core/support/tables.ts";
import { PointMasks } from "./point_masks.ts";
import { MOVED_USE, type Piece, type Segment, type Site } from "./ranges.ts";
import type { Point } from "./timeline.ts";

/** In points: where a call to `fill` starts to beat a loop. */
const LONG = 48;

export class Occupancy {
  /** Taken by an instruction: a fixed operand or a clobber. */
  readonly fixed: PointMasks;
  /** Taken by an instruction or a piece. */
  readonly busy: PointMasks;
  /** The registers that some piece has had. */
  used = 0;
  /** For each register, a row that gives by point an index into `tenants`. Stale where the register is free. */
  private readonly owners = listOf<Int32Array | undefined>(32);
  private readonly tenants: Segment[] = [];
  /** Only eviction reads the rows, and most functions have none, so pieces wait here to be entered. */
  private readonly unentered: Piece[] = [];

  constructor(private readonly pointCount: number) {
    this.fixed = new PointMasks(pointCount);
    this.busy = new PointMasks(pointCount);
  }

  reserve(from: Point, to: Point, mask: number): void {
    this.fixed.add(from, to, mask);
    this.busy.add(from, to, mask);
  }

  occupy(piece: Piece, register: Register): void {
    for (let i = 0; i < piece.segments.length; i++) {
      const segment = piece.segments[i];
      segment.piece = piece;
      this.busy.add(segment.from, segment.to, 1 << register);
    }
    this.unentered.push(piece);
    piece.register = piece.bundle.register = register;
    this.used |= 1 << register;
  }

  vacate(piece: Piece): void {
    const { segments, sites, register } = piece;
    const mask = 1 << register;
    for (let i = 0; i < segments.length; i++) this.busy.remove(segments[i].from, segments[i].to, mask);
    for (let i = 0; i < sites.length; i++) {
      if (isFixedUse(sites[i], register)) this.busy.add(sites[i].to, sites[i].to + 1, mask);
    }
    piece.register = NO_REGISTER;
  }

  /**
   * The register of the piece's first fixed use, as a mask, if only such uses take it while the piece lives.
   * They leave it unchanged, so a count can stay where a shift wants it. The piece must hold the very value that is
   * used: where a count dies at its shift, the next value of its bundle may be that shift's tied result.
   */
  takenOnlyBy({ segments, sites, mask: allowed }: Piece): number {
    let next = 0;
    while (next < sites.length && (sites[next].kind !== MOVED_USE || sites[next].fixed === NO_REGISTER)) next++;
    if (next === sites.length) return 0;
    const register = sites[next].fixed;
    const mask = 1 << register & allowed;
    for (let i = 0; i < segments.length && mask !== 0; i++) {
      const { from, to, value } = segments[i];
      for (
        let point = this.busy.firstSet(from, to, mask);
        point < to;
        point = this.busy.firstSet(point + 1, to, mask)
      ) {
        while (next < sites.length && (sites[next].to < point || !isFixedUse(sites[next], register))) next++;
        if (next === sites.length || sites[next].to !== point || sites[next].value !== value) return 0;
        if ((this.fixed.at(point + 1) & mask) !== 0) return 0;
      }
    }
    return mask;
  }

  /**
   * Collects the pieces in a register that overlap `segments`, where no instruction takes it.
   * Gives their greatest weight, or gives up with `Infinity` at one that reaches `limit`.
   */
  overlapping(segments: readonly Segment[], register: Register, limit: number, found: Piece[]): number {
    while (this.unentered.length > 0) this.enter(this.unentered.pop()!);
    const row = this.owners[register & 31]!;
    const mask = 1 << register;
    let heaviest = 0;
    for (let i = 0; i < segments.length; i++) {
      const { from, to } = segments[i];
      for (let point = this.busy.firstSet(from, to, mask); point < to;) {
        const tenant = this.tenants[row[point]];
        const piece = tenant.piece!;
        if (piece.weight >= limit) return Infinity;
        if (piece.weight > heaviest) heaviest = piece.weight;
        if (found.length === 0 || found[found.length - 1] !== piece) found.push(piece);
        point = this.busy.firstSet(tenant.to, to, mask);
      }
    }
    return heaviest;
  }

  private enter({ segments, register }: Piece): void {
    const row = this.owners[register & 31] ??= intTable(this.pointCount);
    for (let i = 0; i < segments.length; i++) {
      const { from, to } = segments[i];
      const tenant = this.tenants.push(segments[i]) - 1;
      if (to - from > LONG) row.fill(tenant, from, to);
      else for (let point = from; point < to; point++) row[point] = tenant;
    }
  }
}

/** Its instruction then holds the register at the point where the site ends. */
function isFixedUse({ kind, fixed }: Site, register: Register): boolean {
  return kind === MOVED_USE && fixed === register;
}
