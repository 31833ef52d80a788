/**
 * The registers that one function may use, and each bank's occupancy.
 *
 * @module
 */

import type { RegisterFile } from "../../../core/machine/machine.ts";
import { BANK_COUNT, bankOf, type Register, type RegisterClass, registerSet } from "../../../core/machine/register.ts";
import type { RegisterSet } from "../../../core/machine/register.ts";
import { listOf } from "../../../core/support/tables.ts";
import { Occupancy } from "./occupancy.ts";

const knownSets = new WeakMap<readonly Register[], RegisterSet>();

/** For the lists that a target keeps. */
function setOf(registers: readonly Register[]): RegisterSet {
  let set = knownSets.get(registers);
  if (set === undefined) knownSets.set(registers, set = registerSet(registers));
  return set;
}

/** As a mask of the class's bank. */
export function unreservedIn(registers: RegisterClass, reserved: readonly Register[]): number {
  let mask = setOf(registers.registers)[registers.bank];
  for (let i = 0; i < reserved.length; i++) if (bankOf(reserved[i]) === registers.bank) mask &= ~(1 << reserved[i]);
  return mask;
}

export class Banks {
  readonly calleeSaved: RegisterSet;
  private readonly occupancies = listOf<Occupancy | undefined>(BANK_COUNT);
  /** The class that was asked about last, which is nearly always the next one too, and the answer. */
  private lastClass: RegisterClass | undefined = undefined;
  private lastMask = 0;

  constructor(file: RegisterFile, private readonly reserved: readonly Register[], private readonly pointCount: number) {
    this.calleeSaved = setOf(file.calleeSaved);
  }

  /** The class's registers that are not reserved. */
  maskOf(registers: RegisterClass): number {
    if (registers !== this.lastClass) {
      this.lastClass = registers;
      this.lastMask = unreservedIn(registers, this.reserved);
    }
    return this.lastMask;
  }

  occupancy(bank: number): Occupancy {
    return this.occupancies[bank] ??= new Occupancy(this.pointCount);
  }

  /** The registers whose first use would make the function save and restore them. */
  unsaved(bank: number): number {
    return this.calleeSaved[bank] & ~this.occupancy(bank).used;
  }
}

/** The cheapest of a class's registers that is in `mask`, which must have one. */
export function firstIn({ registers }: RegisterClass, mask: number): Register {
  let i = 0;
  while ((mask >>> registers[i] & 1) === 0) i++;
  return registers[i];
}
