/**
 * The symbolic checker's picture of the machine at one point.
 *
 * It is kept by _cell_: a register unit, or as much of a spill slot as one unit fills. Each cell holds a set of
 * _parts_, and a value has one part for each unit of its registers. So writing half of a pair destroys the pair's
 * value, and saving a pair saves whatever its halves hold.
 *
 * @module
 */

import {
  FIRST_VIRTUAL,
  firstUnitOf,
  hasRegister,
  isVirtual,
  type Register,
  type RegisterSet,
  UNIT_COUNT,
  WIDEST,
  widthOf,
} from "../../../core/machine/register.ts";
import { groupBy } from "../../../core/support/collections.ts";

/** A physical register, or a spill slot from `slotPlace`. */
export type Place = number;

export function slotPlace(slot: number): Place {
  return FIRST_VIRTUAL + slot;
}

export function isSlotPlace(place: Place): boolean {
  return isVirtual(place);
}

/** What the checker knows of a value's size. */
export interface Shape {
  /** How many units its registers have. */
  readonly width: number;
  readonly bytes: number;
}

/** One argument of an edge, or the source of a dropped copy, and the value that it becomes. */
export interface Renaming {
  /** `undefined` if nothing defines it. */
  readonly from: Register | undefined;
  readonly to: Register;
  readonly width: number;
}

type Cell = number;
type Part = number;

interface Content {
  readonly parts: readonly Part[];
  /** How many of the cell's bytes have survived the moves. */
  readonly bytes: number;
}

function cellOf(place: Place, index: number): Cell {
  return (isSlotPlace(place) ? UNIT_COUNT + (place - FIRST_VIRTUAL) * WIDEST : firstUnitOf(place)) + index;
}

function partOf(value: Register, index: number): Part {
  return value * WIDEST + index;
}

export class Contents {
  constructor(
    private readonly cells = new Map<Cell, Content>(),
    /** The parts that are undefined on every path so far, so that any place will do for them. */
    private anywhere: ReadonlySet<Part> = new Set(),
  ) {}

  copy(): Contents {
    return new Contents(new Map(this.cells), this.anywhere);
  }

  /** Whether the place holds all of the value. */
  has(place: Place, value: Register, { width, bytes }: Shape): boolean {
    for (let i = 0; i < width; i++) if (!this.hasPart(cellOf(place, i), partOf(value, i), bytes / width)) return false;
    return true;
  }

  /**
   * Writes a register, which then holds these values, all equal. Copies of them from an earlier trip round a loop need
   * no removing: the path into the loop has none, and `meet` keeps only what all paths agree on.
   */
  define(register: Register, values: readonly Register[]): void {
    for (let i = 0; i < widthOf(register); i++) {
      this.setCell(cellOf(register, i), values.map((value) => partOf(value, i)), Infinity);
    }
  }

  /** Runs a copy, a load or a store of this shape. */
  move(to: Place, from: Place, { width, bytes }: Shape): void {
    const moved = Array.from({ length: width }, (_, i) => this.cells.get(cellOf(from, i)));
    for (let i = 0; i < (isSlotPlace(to) ? WIDEST : widthOf(to)); i++) {
      this.setCell(cellOf(to, i), moved[i]?.parts ?? [], Math.min(bytes / width, moved[i]?.bytes ?? 0));
    }
  }

  clobber(clobbers: RegisterSet): void {
    // A unit has the number of the register that is only that unit.
    for (const cell of this.cells.keys()) if (cell < UNIT_COUNT && hasRegister(clobbers, cell)) this.cells.delete(cell);
  }

  /**
   * Forgets the values that moves have cut short, and that the others went through narrow moves. Those may then take
   * the name of a longer value, whose further bytes are undefined. `bytesOf` gives a value's bytes in each unit.
   */
  keepWhole(bytesOf: (value: Register) => number): void {
    for (const [cell, { parts, bytes }] of this.cells) {
      this.setCell(cell, parts.filter((part) => bytesOf(Math.floor(part / WIDEST)) <= bytes), Infinity);
    }
  }

  /** Each new name is now wherever its old one was, all at once. */
  rename(renamings: readonly Renaming[]): void {
    if (renamings.length === 0) return;
    const pairs = renamings.flatMap(({ from, to, width }) =>
      Array.from({ length: width }, (_, i) => ({
        from: from === undefined ? undefined : partOf(from, i),
        to: partOf(to, i),
      }))
    );
    const renamed = new Set(pairs.map(({ to }) => to));
    const bySource = groupBy(pairs, ({ from }) => from);
    const newNames = (part: Part | undefined): Part[] => bySource.get(part)?.map(({ to }) => to) ?? [];
    const after = (held: readonly Part[]): Part[] =>
      held.filter((part) => !renamed.has(part)).concat(held.flatMap(newNames));
    for (const [cell, { parts, bytes }] of this.cells) {
      if (parts.some((part) => renamed.has(part) || bySource.has(part))) {
        this.cells.set(cell, { parts: after(parts), bytes });
      }
    }
    this.anywhere = new Set(after([...this.anywhere]).concat(newNames(undefined)));
  }

  /** Keeps what also holds in `other`. Tells whether anything was lost. */
  meet(other: Contents): boolean {
    const anywhere = new Set([...this.anywhere].filter((part) => other.anywhere.has(part)));
    let changed = anywhere.size < this.anywhere.size;
    // A part that could be anywhere here, but not there, is now only where `other` has it.
    for (const cell of changed ? new Set([...this.cells.keys(), ...other.cells.keys()]) : this.cells.keys()) {
      const mine = this.cells.get(cell);
      const theirs = other.cells.get(cell);
      if (mine === theirs) continue;
      const kept = mine?.parts.filter((part) => other.hasPart(cell, part, 0)) ?? [];
      const gained = theirs?.parts.filter((part) => this.anywhere.has(part) && !kept.includes(part)) ?? [];
      const bytes = Math.min(
        kept.length > 0 ? mine!.bytes : Infinity,
        gained.length > 0 || kept.some((part) => !other.anywhere.has(part)) ? theirs!.bytes : Infinity,
      );
      changed ||= mine !== undefined && (kept.length < mine.parts.length || bytes < mine.bytes);
      this.setCell(cell, kept.concat(gained), bytes);
    }
    this.anywhere = anywhere;
    return changed;
  }

  private hasPart(cell: Cell, part: Part, bytes: number): boolean {
    const content = this.cells.get(cell);
    return this.anywhere.has(part) || content !== undefined && content.bytes >= bytes && content.parts.includes(part);
  }

  private setCell(cell: Cell, parts: readonly Part[], bytes: number): void {
    if (parts.length > 0) this.cells.set(cell, { parts, bytes });
    else this.cells.delete(cell);
  }
}
