/**
 * Where a move reads or writes a value.
 *
 * @module
 */

import { FIRST_VIRTUAL, type RegisterClass } from "../../../core/machine/register.ts";
import type { Value } from "./live_ranges.ts";

/** A physical register, a spill slot from `inSlot`, or `REMAT`. */
export type Location = number;

/** The source of a move that rematerializes its value. */
export const REMAT: Location = -2;

export function inSlot(slot: number): Location {
  return FIRST_VIRTUAL + slot;
}

export function isSlot(location: Location): boolean {
  return location >= FIRST_VIRTUAL;
}

export function isRegister(location: Location): boolean {
  return location !== REMAT && location < FIRST_VIRTUAL;
}

export function slotOf(location: Location): number {
  return location - FIRST_VIRTUAL;
}

export interface Move {
  readonly to: Location;
  /** It changes if the value is set aside to break a cycle. */
  from: Location;
  readonly value: Value;
  /** The class whose instructions make the move. */
  readonly class: RegisterClass;
}
