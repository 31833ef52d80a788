/**
 * Register classes as masks, worked out once for each list of registers that a target keeps.
 *
 * @module
 */

import {
  familyOfClass,
  type Register,
  type RegisterClass,
  type RegisterMask,
  type RegisterSet,
  registerSet,
  touchedBy,
} from "../../core/machine/register.ts";

const knownSets = new WeakMap<readonly Register[], RegisterSet>();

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
  return touchedBy(familyOfClass(registers), setOf(registers.registers));
}

/** What one function may use of each class: the registers that overlap no reserved one. */
export class AllocatableMasks {
  readonly #reserved: RegisterSet;
  /** A function meets few classes, so a search of these two lists beats a map. */
  readonly #classes: RegisterClass[] = [];
  readonly #masks: RegisterMask[] = [];

  constructor(reserved: readonly Register[]) {
    this.#reserved = registerSet(reserved);
  }

  of(registers: RegisterClass): RegisterMask {
    const classes = this.#classes;
    for (let i = 0; i < classes.length; i++) if (classes[i] === registers) return this.#masks[i];
    const mask = maskOfClass(registers) & ~touchedBy(familyOfClass(registers), this.#reserved);
    classes.push(registers);
    this.#masks.push(mask);
    return mask;
  }
}
