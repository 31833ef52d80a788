/**
 * Which register units of one bank are taken at each program point, and by which live range. It does the job of LLVM's
 * live register matrix.
 *
 * A point has one mask for all the units, so one pass over a live range finds every register that is free for it.
 * Since it is units that are taken, registers that overlap interfere with no further ado.
 *
 * @module
 */

import {
  type Family,
  familyOf,
  maskOf,
  NO_REGISTER,
  placeInBank,
  type Register,
  type RegisterMask,
  touching,
  type UnitMask,
  unitMaskAt,
  UNITS_PER_BANK,
  unitsIn,
  unitsOf,
  widthOf,
  within,
} from "../../../core/machine/register.ts";
import { invariant } from "../../../core/support/invariant.ts";
import { intTable, listOf } from "../../../core/support/tables.ts";
import {
  isLighter,
  type LiveRange,
  MOVED_USE,
  type Segment,
  Urgency,
  type UsePosition,
  type Weighted,
} from "./live_ranges.ts";
import { type PointMasks, pointMasks } from "./point_masks.ts";
import type { Point } from "./program_points.ts";

/** In points: where a call to `fill` starts to beat a loop. */
const SHORTEST_FILL = 48;
const WEIGHTLESS: Weighted = { urgency: Urgency.spillable, spillWeight: 0 };

export class Interference {
  /** The units that instructions take for themselves, as fixed operands or clobbers. It is `busy` until the first `assign`. */
  private fixed: PointMasks;
  /** The units that an instruction or a live range takes. */
  private readonly busy: PointMasks;
  /** The units that some live range has had. */
  private used: UnitMask = 0;
  /** The units that a prologue must save if they are used. */
  private readonly costlyUnits: UnitMask;
  /** For each unit, a row that gives by point an index into `tenants`. It is stale where the unit is free. */
  private readonly rows = listOf<Int32Array | undefined>(UNITS_PER_BANK);
  private readonly tenants = listOf<Segment>(0);
  /** Assigned ranges that are not in the rows yet. Only eviction reads those, and most functions evict nothing. */
  private readonly unentered = listOf<LiveRange>(0);

  constructor(
    private readonly pointCount: number,
    private readonly calleeSavedUnits: UnitMask,
    savesForFree = false,
    private readonly lengtheningUnits: UnitMask = 0,
  ) {
    this.costlyUnits = savesForFree ? 0 : calleeSavedUnits;
    this.busy = pointMasks(pointCount);
    this.fixed = this.busy;
  }

  /** Takes units for an instruction. Nothing can evict that. */
  reserve(from: Point, to: Point, units: UnitMask): void {
    invariant(this.fixed === this.busy, "units are reserved before any is assigned");
    this.busy.add(from, to, units);
  }

  assign(range: LiveRange, register: Register): void {
    invariant(range.register === NO_REGISTER, "a live range has one register at a time");
    invariant(familyOf(register) === range.bundle.family, "a live range gets a register of its own bank and width");
    if (this.fixed === this.busy) this.fixed = this.busy.copy();
    const units = unitsOf(register);
    for (let i = 0; i < range.segments.length; i++) {
      const segment = range.segments[i];
      segment.range = range;
      this.busy.add(segment.from, segment.to, units);
    }
    this.unentered.push(range);
    this.used |= units;
    range.register = register;
    range.bundle.register = register;
  }

  unassign(range: LiveRange): void {
    const { segments, positions, register } = range;
    const units = unitsOf(register);
    for (let i = 0; i < segments.length; i++) this.busy.remove(segments[i].from, segments[i].to, units);
    // The range may have shared the register with its own fixed uses, which still need it.
    for (let i = 0; i < positions.length; i++) {
      if (isFixedUse(positions[i], register)) this.busy.add(positions[i].to, positions[i].to + 1, units);
    }
    range.register = NO_REGISTER;
  }

  busyAt(point: Point): UnitMask {
    return this.busy.at(point);
  }

  /** The registers of `mask` that are free from one point up to another. */
  freeIn(family: Family, from: Point, to: Point, mask: RegisterMask): RegisterMask {
    return within(family, this.busy.clearIn(from, to, unitsIn(family, mask)));
  }

  /** The registers that the range accepts, and that are free all through it. */
  freeFor({ bundle: { family }, segments, mask }: LiveRange): RegisterMask {
    return within(family, this.busy.clearOver(segments, unitsIn(family, mask)));
  }

  /** The registers that the range accepts, and that would be free for it if other ranges were evicted. */
  obtainableFor({ bundle: { family }, segments, mask }: LiveRange): RegisterMask {
    return within(family, this.fixed.clearOver(segments, unitsIn(family, mask)));
  }

  /** The registers of which some live range has had a part. */
  everUsed(family: Family): RegisterMask {
    return touching(family, this.used);
  }

  calleeSaved(family: Family): RegisterMask {
    return touching(family, this.calleeSavedUnits);
  }

  /** The registers that make an instruction longer. */
  lengthening(family: Family): RegisterMask {
    return touching(family, this.lengtheningUnits);
  }

  /** The callee-saved registers that nothing has used yet. The first use of one costs a save and a restore. */
  unusedCalleeSaved(family: Family): RegisterMask {
    return touching(family, this.costlyUnits & ~this.used);
  }

  /**
   * The register of the range's first fixed use, as a mask, if nothing but the range's own fixed uses takes it while
   * the range lives. Those leave it unchanged, so a count can stay where a shift wants it.
   */
  takenOnlyBy({ segments, positions, mask }: LiveRange): RegisterMask {
    let next = 0;
    while (next < positions.length && (positions[next].kind !== MOVED_USE || positions[next].fixed === NO_REGISTER)) {
      next++;
    }
    if (next === positions.length) return 0;
    const register = positions[next].fixed;
    if ((mask & maskOf(register)) === 0) return 0;
    const units = unitsOf(register);
    for (let i = 0; i < segments.length; i++) {
      const { from, to, value } = segments[i];
      let point = this.busy.firstSet(from, to, units);
      while (point < to) {
        while (next < positions.length && (positions[next].to < point || !isFixedUse(positions[next], register))) {
          next++;
        }
        if (next === positions.length || positions[next].to !== point) return 0;
        // Where a count dies at its shift, the bundle's next value may be that shift's tied result.
        if (positions[next].value !== value) return 0;
        // The instruction may also write the register.
        if ((this.fixed.at(point + 1) & units) !== 0) return 0;
        point = this.busy.firstSet(point + 1, to, units);
      }
    }
    return maskOf(register);
  }

  /**
   * Adds to `found`, perhaps more than once, each range that would have to leave an obtainable register for `segments`
   * to have it. Gives the heaviest of them, but stops at the first that is not lighter than `limit`, and gives that.
   */
  collectInterfering(segments: readonly Segment[], register: Register, limit: Weighted, found: LiveRange[]): Weighted {
    while (this.unentered.length > 0) this.enter(this.unentered.pop()!);
    let heaviest = WEIGHTLESS;
    for (let part = 0; part < widthOf(register); part++) {
      const row = this.rows[placeInBank(register) + part];
      if (row === undefined) continue;
      const unit = unitMaskAt(register, part);
      for (let i = 0; i < segments.length; i++) {
        const { from, to } = segments[i];
        let point = this.busy.firstSet(from, to, unit);
        while (point < to) {
          const tenant = this.tenants[row[point]];
          const range = tenant.range!;
          if (!isLighter(range, limit)) return range;
          if (isLighter(heaviest, range)) heaviest = range;
          if (found.length === 0 || found[found.length - 1] !== range) found.push(range);
          point = this.busy.firstSet(tenant.to, to, unit);
        }
      }
    }
    return heaviest;
  }

  private enter({ segments, register }: LiveRange): void {
    invariant(register !== NO_REGISTER, "a live range is entered before it is evicted");
    for (let part = 0; part < widthOf(register); part++) {
      const place = placeInBank(register) + part;
      this.rows[place] ??= intTable(this.pointCount);
      const row = this.rows[place];
      for (let i = 0; i < segments.length; i++) {
        const { from, to } = segments[i];
        const tenant = this.tenants.length;
        this.tenants.push(segments[i]);
        if (to - from > SHORTEST_FILL) row.fill(tenant, from, to);
        else for (let point = from; point < to; point++) row[point] = tenant;
      }
    }
  }
}

/** The instruction of a fixed use holds the register at the point where the use position ends. */
function isFixedUse({ kind, fixed }: UsePosition, register: Register): boolean {
  return kind === MOVED_USE && fixed === register;
}
