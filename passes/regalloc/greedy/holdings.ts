/**
 * Which value each register is known to hold, as the code is written. It saves moves that would change nothing, and
 * turns reloads into copies.
 *
 * @module
 */

import {
  bankOf,
  clearEach,
  familyOf,
  firstUnitOf,
  firstUnitOfBank,
  NO_REGISTER,
  type Register,
  registerAt,
  type RegisterSet,
  widthOf,
} from "../../../core/machine/register.ts";
import { listOf } from "../../../core/support/tables.ts";
import type { Value } from "./live_ranges.ts";

/** By register unit: the value of which it holds a part. */
export type Holdings = (Value | undefined)[];

export function nothingKnown(bankCount: number): Holdings {
  return listOf(firstUnitOfBank(bankCount));
}

export function holds(holdings: Holdings, register: Register, value: Value): boolean {
  const first = firstUnitOf(register);
  for (let part = widthOf(register) - 1; part >= 0; part--) if (holdings[first + part] !== value) return false;
  return true;
}

/** Notes that a register was written. */
export function hold(holdings: Holdings, register: Register, value: Value | undefined): void {
  const first = firstUnitOf(register);
  for (let part = widthOf(register) - 1; part >= 0; part--) holdings[first + part] = value;
}

export function forgetClobbered(holdings: Holdings, clobbers: RegisterSet): void {
  for (let bank = 0; bank < clobbers.length && firstUnitOfBank(bank) < holdings.length; bank++) {
    clearEach(holdings, bank, clobbers[bank]);
  }
}

/** A register of the same bank and width as `like` that holds the value, or `NO_REGISTER`. */
export function holderOf(holdings: Holdings, value: Value, like: Register): Register {
  const bank = bankOf(like);
  let unit = holdings.indexOf(value, firstUnitOfBank(bank));
  while (unit >= 0 && unit < firstUnitOfBank(bank + 1)) {
    const register = registerAt(familyOf(like), unit);
    if (holds(holdings, register, value)) return register;
    unit = holdings.indexOf(value, unit + 1);
  }
  return NO_REGISTER;
}

/** Keeps in `holdings` only what `other` agrees with, as where two paths meet. */
export function intersect(holdings: Holdings, other: Holdings): void {
  for (let unit = 0; unit < holdings.length; unit++) if (holdings[unit] !== other[unit]) holdings[unit] = undefined;
}
