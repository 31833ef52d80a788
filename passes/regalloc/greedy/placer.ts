/**
 * Puts single live ranges in registers: picks among the free ones by hints, or makes room by eviction.
 *
 * @module
 */

import {
  cheapestIn,
  familyOf,
  lowestIn,
  maskHas,
  maskOf,
  NO_REGISTER,
  placeInBank,
  type Register,
  type RegisterMask,
  startingWith,
  UNITS_PER_BANK,
  withoutLowest,
} from "../../../core/machine/register.ts";
import { invariant } from "../../../core/support/invariant.ts";
import { floatTable } from "../../../core/support/tables.ts";
import { isLighter, type LiveRange, Stage, Urgency, type Weighted } from "./live_ranges.ts";
import type { ProgramPoints } from "./program_points.ts";
import { RangeQueue } from "./queue.ts";

export class Placer {
  /** Live ranges that have no register yet, or have lost theirs. */
  readonly queue = new RangeQueue();
  /** Every live range that a split has made, and that has had a register. */
  readonly splitRanges: LiveRange[] = [];
  /** By register: how often the moves run that it would save. It is scratch space for `bestHint`. */
  private readonly votes = floatTable(UNITS_PER_BANK);

  constructor(readonly points: ProgramPoints) {}

  enqueue(range: LiveRange): void {
    const { segments } = range;
    const first = segments[0].from;
    const last = segments[segments.length - 1].to - 1;
    if (this.points.blockAt(first) === this.points.blockAt(last)) {
      // Taking intervals in order, as linear scan does, packs them best.
      range.stage = Stage.local;
      range.rank = first - this.points.count;
    } else {
      // The longest are the hardest to fit.
      range.stage = Stage.global;
      range.rank = -range.length - this.points.count;
    }
    this.queue.push(range);
  }

  /** Queues a range to be split. The busiest is split first, and so has the first choice of the gaps. */
  postpone(range: LiveRange): void {
    invariant(range.stage < Stage.split, "a live range waits for its split only once");
    range.stage = Stage.split;
    range.rank = 1 / (1 + range.useFrequency);
    this.queue.push(range);
  }

  place(range: LiveRange, register: Register): void {
    range.bundle.interference.assign(range, register);
    // A split places its parts at once, so one that has been in the queue is listed already.
    if (range.depth > 0 && range.stage === Stage.new) this.splitRanges.push(range);
  }

  placeAmong(range: LiveRange, free: RegisterMask): void {
    invariant(free !== 0, "a live range is placed among some free registers");
    const { bundle } = range;
    const cheap = free & ~bundle.interference.lengthening(bundle.family) || free;
    const costless = cheap & ~bundle.interference.unusedCalleeSaved(bundle.family);
    const choices = costless !== 0 ? costless : cheap;
    let register = this.bestHint(range, choices);
    // The register of another part of the bundle may save the move between the two.
    if (register === NO_REGISTER && bundle.register !== NO_REGISTER && maskHas(choices, bundle.register)) {
      register = bundle.register;
    }
    this.place(range, register !== NO_REGISTER ? register : cheapestIn(bundle.values[0].class, choices));
  }

  /**
   * For a range that has only lengthening registers free: frees another, and gives it as a mask, or else 0. Its tenants
   * must all be lighter, and able to move to other registers at once.
   */
  displaceFor(range: LiveRange): RegisterMask {
    const { interference, family } = range.bundle;
    const cheap = ~interference.lengthening(family);
    let limit: Weighted = { urgency: Urgency.spillable, spillWeight: range.spillWeight };
    let best = NO_REGISTER;
    let victims: LiveRange[] = [];
    for (let rest = interference.obtainableFor(range) & cheap; rest !== 0; rest = withoutLowest(rest)) {
      const register = lowestIn(family, rest);
      const found: LiveRange[] = [];
      const heaviest = interference.collectInterfering(range.segments, register, limit, found);
      if (!isLighter(heaviest, limit) || found.some((victim) => interference.freeFor(victim) === 0)) continue;
      [best, limit, victims] = [register, heaviest, found];
    }
    for (const victim of new Set(victims)) {
      const others = interference.freeFor(victim);
      interference.unassign(victim);
      interference.assign(victim, cheapestIn(victim.bundle.values[0].class, others & cheap || others));
    }
    return best === NO_REGISTER ? 0 : maskOf(best);
  }

  /** The one of `choices` that would save the most moves, or `NO_REGISTER` if none would save any. */
  bestHint({ positions, bundle }: LiveRange, choices: RegisterMask): Register {
    const { votes } = this;
    let voted: RegisterMask = 0;
    let best = NO_REGISTER;
    for (let i = 0; i < positions.length; i++) {
      const { fixed, partner, site } = positions[i];
      let hint = partner?.bundle === undefined || partner.bundle === bundle ? fixed : partner.bundle.register;
      if (hint !== NO_REGISTER && familyOf(hint) !== bundle.family) hint = startingWith(bundle.family, hint);
      if (hint === NO_REGISTER || !maskHas(choices, hint)) continue;
      const place = placeInBank(hint);
      votes[place] = maskHas(voted, hint) ? votes[place] + site.frequency : site.frequency;
      voted |= maskOf(hint);
      if (best === NO_REGISTER || votes[place] > votes[placeInBank(best)]) best = hint;
    }
    return best;
  }

  /**
   * Frees a register for the range by evicting ranges that are all lighter than `limit`, and gives it, or
   * `NO_REGISTER`. It takes the register whose heaviest victim is the lightest.
   */
  evictFor(range: LiveRange, limit: Weighted, mustSucceed: boolean): Register {
    const { interference, family } = range.bundle;
    const candidates = interference.obtainableFor(range) & interference.everUsed(family);
    // A range that crosses calls can be split around them as well as its victims can, so it spares busier ones.
    const sparesBusier = !mustSucceed && (candidates & ~interference.calleeSaved(family)) === 0;
    let best = NO_REGISTER;
    let victims: LiveRange[] = [];
    let found: LiveRange[] = [];
    for (let rest: RegisterMask = candidates; rest !== 0; rest = withoutLowest(rest)) {
      const register = lowestIn(family, rest);
      if (found.length > 0) found = [];
      const heaviest = interference.collectInterfering(range.segments, register, limit, found);
      if (!isLighter(heaviest, limit)) continue;
      if (sparesBusier && useFrequencyOf(found) > range.useFrequency) continue;
      best = register;
      limit = heaviest;
      victims = found;
      found = [];
    }
    for (let i = 0; i < victims.length; i++) {
      const victim = victims[i];
      // A victim may be listed twice.
      if (victim.register === NO_REGISTER) continue;
      interference.unassign(victim);
      this.enqueue(victim);
    }
    return best;
  }
}

/** Counts a range once, however often it is listed. */
function useFrequencyOf(ranges: readonly LiveRange[]): number {
  if (ranges.length === 1) return ranges[0].useFrequency;
  let sum = 0;
  for (const range of new Set(ranges)) sum += range.useFrequency;
  return sum;
}
