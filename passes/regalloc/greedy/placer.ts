/**
 * Puts single pieces in registers: picks among the free ones, or makes room by eviction.
 *
 * @module
 */

import { NO_REGISTER, physical, type Register } from "../../../core/machine/register.ts";
import { floatTable } from "../../../core/support/tables.ts";
import { type Banks, firstIn } from "./banks.ts";
import { PieceQueue } from "./queue.ts";
import { type Piece, UNQUEUED } from "./ranges.ts";
import type { Timeline } from "./timeline.ts";

export class Placer {
  /** Pieces that have no register yet, or have lost theirs. */
  readonly waiting = new PieceQueue();
  /** Every piece that was ever placed and is less than a whole bundle. */
  readonly parts: Piece[] = [];
  private readonly votes = floatTable(32);

  constructor(readonly timeline: Timeline, readonly banks: Banks) {}

  /** Those that span blocks go longest first; then the others in order, which packs intervals best. */
  enqueue(piece: Piece): void {
    const { segments } = piece;
    const { blockAt } = this.timeline;
    const from = segments[0].from;
    const last = segments[segments.length - 1].to - 1;
    piece.priority = blockAt[from >> 2] === blockAt[last >> 2] ? 1 / (from + 2) : piece.length;
    this.waiting.push(piece);
  }

  freeFor({ bundle, segments, mask }: Piece): number {
    return this.banks.occupancy(bundle.bank).busy.clearOver(segments, mask);
  }

  place(piece: Piece, register: Register): void {
    this.banks.occupancy(piece.bundle.bank).occupy(piece, register);
    // Only waiting gives a piece a priority, and a part waits only once it has been evicted.
    if (piece.depth > 0 && piece.priority === UNQUEUED) this.parts.push(piece);
  }

  /** `free` must have a register. */
  placeAmong(piece: Piece, free: number): void {
    const { bundle } = piece;
    const saved = free & ~this.banks.unsaved(bundle.bank);
    const choices = saved !== 0 ? saved : free;
    let register = this.hinted(piece, choices);
    if (register === NO_REGISTER && bundle.register !== NO_REGISTER && (choices >>> bundle.register & 1) === 1) {
      register = bundle.register;
    }
    this.place(piece, register !== NO_REGISTER ? register : firstIn(bundle.values[0].class, choices));
  }

  /** The one of `choices` that would save the most moves, if any would. */
  hinted({ sites, bundle }: Piece, choices: number): Register {
    const { votes } = this;
    let voted = 0;
    let best = NO_REGISTER;
    for (let i = 0; i < sites.length; i++) {
      const { fixed, partner, frequency } = sites[i];
      const register = partner?.bundle === undefined || partner.bundle === bundle ? fixed : partner.bundle.register;
      if (register >> 5 !== bundle.bank || (choices >>> register & 1) === 0) continue;
      votes[register & 31] = (voted >>> register & 1) === 0 ? frequency : votes[register & 31] + frequency;
      voted |= 1 << register;
      if (best === NO_REGISTER || votes[register & 31] > votes[best & 31]) best = register;
    }
    return best;
  }

  /**
   * Frees a register for the piece, evicting the lightest pieces that will do, all lighter than `limit`.
   * A piece that crosses calls can be split around them as well as its victims can, so unless it `must` have a
   * register, it also leaves alone those whose sites run more often than its own.
   */
  evictFor(piece: Piece, limit: number, must: boolean): Register {
    const { bank } = piece.bundle;
    const occupancy = this.banks.occupancy(bank);
    const candidates = occupancy.fixed.clearOver(piece.segments, piece.mask & occupancy.used);
    const isModest = !must && (candidates & ~this.banks.calleeSaved[bank]) === 0;
    let best = NO_REGISTER;
    let victims: Piece[] = [];
    let found: Piece[] = [];
    for (let rest = candidates; rest !== 0; rest &= rest - 1) {
      const register = physical(bank, 31 - Math.clz32(rest & -rest));
      if (found.length > 0) found = [];
      const heaviest = occupancy.overlapping(piece.segments, register, limit, found);
      if (heaviest >= limit || isModest && heatOf(found) > piece.heat) continue;
      best = register;
      limit = heaviest;
      victims = found;
      found = [];
    }
    for (let i = 0; i < victims.length; i++) {
      const victim = victims[i];
      if (victim.register === NO_REGISTER) continue;
      occupancy.vacate(victim);
      this.enqueue(victim);
    }
    return best;
  }
}

function heatOf(pieces: readonly Piece[]): number {
  if (pieces.length === 1) return pieces[0].heat;
  let heat = 0;
  for (const piece of new Set(pieces)) heat += piece.heat;
  return heat;
}
