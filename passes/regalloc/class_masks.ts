/**
 * Register classes as masks, worked out once for each class.
 *
 * @module
 */

import {
  type Family,
  familyOf,
  familyOfClass,
  maskHas,
  type Register,
  type RegisterClass,
  type RegisterMask,
  type RegisterSet,
  registerSet,
  touchedBy,
} from "../../core/machine/register.ts";

const knownSets = new WeakMap<readonly Register[], RegisterSet>();
const knownMasks = new WeakMap<RegisterClass, RegisterMask>();

/** `registerSet` for a list that lives as long as its target does. */
export function setOf(registers: readonly Register[]): RegisterSet {
  let set = knownSets.get(registers);
  if (set === undefined) {
    set = registerSet(registers);
    knownSets.set(registers, set);
  }
  return set;
}

export function maskOfClass(registers: RegisterClass): RegisterMask {
  let mask = knownMasks.get(registers);
  if (mask === undefined) {
    mask = touchedBy(familyOfClass(registers), registerSet(registers.registers));
    knownMasks.set(registers, mask);
  }
  return mask;
}

/** What one function may use of each class: the registers that overlap no reserved one. */
export class AllocatableMasks {
  readonly #reserved: RegisterSet;
  /** The class that was asked about last, which is nearly always the next one too. */
  #class: RegisterClass | undefined = undefined;
  #family: Family = 0;
  #mask: RegisterMask = 0;

  constructor(reserved: readonly Register[]) {
    this.#reserved = registerSet(reserved);
  }

  of(registers: RegisterClass): RegisterMask {
    if (registers !== this.#class) this.#turnTo(registers);
    return this.#mask;
  }

  /** Whether the function may use this register, of any bank and width, for the class. */
  allows(registers: RegisterClass, register: Register): boolean {
    if (registers !== this.#class) this.#turnTo(registers);
    return familyOf(register) === this.#family && maskHas(this.#mask, register);
  }

  #turnTo(registers: RegisterClass): void {
    this.#class = registers;
    this.#family = familyOfClass(registers);
    this.#mask = maskOfClass(registers) & ~touchedBy(this.#family, this.#reserved);
  }
}
