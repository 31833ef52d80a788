/**
 * The registers that one function may use, and each bank's occupancy.
 *
 * @module
 */

import type { RegisterFile } from "../../core/machine/machine.ts";
import { BANK_COUNT, type Register, type RegisterClass, registerSet } from "../../core/machine/register.ts";
import type { RegisterSet } from "../../core/machine/register.ts";
import { Occupancy } from "./occupancy.ts";

export class Banks {
  private readonly withheld: RegisterSet;
  readonly calleeSaved: RegisterSet;
  private readonly masks = new Map<RegisterClass, number>();
  private readonly occupancies = new Array<Occupancy | undefined>(BANK_COUNT).fill(undefined);

  constructor(file: RegisterFile, reserved: readonly Register[], private readonly pointCount: number) {
    this.withheld = registerSet(reserved);
    this.calleeSaved = registerSet(file.calleeSaved);
  }

  /** The class's registers that are not reserved. */
  maskOf(registers: RegisterClass): number {
    let mask = this.masks.get(registers);
    if (mask === undefined) {
      mask = registerSet(registers.registers)[registers.bank] & ~this.withheld[registers.bank];
      this.masks.set(registers, mask);
    }
    return mask;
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
