/**
 * The registers that one function may use, and the interference in each bank.
 *
 * @module
 */

import type { RegisterFile } from "../../../core/machine/machine.ts";
import { BANK_COUNT, type Register, type RegisterSet } from "../../../core/machine/register.ts";
import { listOf } from "../../../core/support/tables.ts";
import { AllocatableMasks, setOf } from "../class_masks.ts";
import { Interference } from "./interference.ts";

export class Banks {
  readonly allocatable: AllocatableMasks;
  private readonly calleeSaved: RegisterSet;
  private readonly savesForFree: boolean;
  private readonly lengthening: RegisterSet | undefined;
  private readonly interferences = listOf<Interference | undefined>(BANK_COUNT);

  constructor(file: RegisterFile, reserved: readonly Register[], private readonly pointCount: number) {
    this.allocatable = new AllocatableMasks(reserved);
    this.calleeSaved = setOf(file.calleeSaved);
    this.savesForFree = file.savesForFree === true;
    this.lengthening = file.lengthening && setOf(file.lengthening);
  }

  /** It is made on first use, since most functions touch one bank. */
  interference(bank: number): Interference {
    this.interferences[bank] ??= new Interference(
      this.pointCount,
      this.calleeSaved[bank],
      this.savesForFree,
      this.lengthening?.[bank],
    );
    return this.interferences[bank];
  }
}
