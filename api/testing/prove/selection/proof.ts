/**
 * The state of one attempt at a pattern: what is assumed, what is left to show, and the machine as its instructions
 * have left it.
 *
 * @module
 */

import type { Register } from "../../../../core/machine/register.ts";
import * as v from "../../../../core/meaning/bits.ts";
import type { Bits } from "../../../../core/meaning/bits.ts";
import type { World } from "../../../../core/meaning/execute.ts";
import type { Meanings } from "../../../../core/meaning/meanings.ts";
import { DataLayout } from "../../../../core/ir/layout.ts";
import { NO_POSITION } from "../../../../core/support/refusal.ts";
import type { Target } from "../../../../core/target/target.ts";
import { Formula } from "../smt/formula.ts";
import { Memory } from "./memory.ts";

export interface Duty {
  readonly claim: Bits;
  /** What is wrong if it does not hold. */
  readonly fault: string;
}

export class Proof implements World {
  readonly formula: Formula = new Formula();
  readonly duties: Duty[] = [];
  /** The pattern is only used, and only has a meaning, where all of these hold. */
  readonly premises: Bits[] = [];
  readonly flags = new Map<string, Bits>();
  readonly memory: Memory;
  readonly pointerBits: number;
  readonly isLittleEndian: boolean;
  /** Set if something was taken for unknown that is not. The proof then holds, but a counterexample may not. */
  vagueness: string | undefined;

  constructor(readonly target: Target, readonly meanings: Meanings) {
    const layout = new DataLayout(target.dataLayout, NO_POSITION);
    this.pointerBits = layout.pointer().bits;
    this.isLittleEndian = layout.littleEndian;
    this.memory = new Memory(this, layout.littleEndian);
    this.scrambleFlags();
  }

  scrambleFlags(): void {
    for (const name of this.meanings.flags ?? []) this.flags.set(name, this.anything(1));
  }

  require(claim: Bits, fault: string): void {
    if (v.unsignedValue(claim) !== 1n) this.duties.push({ claim, fault });
  }

  linked(claim: Bits): void {
    this.premises.push(claim);
  }

  anything(width: number): Bits {
    return this.formula.fresh(width);
  }

  /** Any multiple of a power of two. */
  anyAddress(align = 1): Bits {
    return v.and(this.anything(this.pointerBits), -align);
  }

  initial(register: Register): Bits {
    return this.anything(this.meanings.bitsIn(register));
  }

  isScratch(register: Register): boolean {
    return this.meanings.scratch?.includes(register) ?? false;
  }

  nextAddress(): Bits {
    return this.anything(this.pointerBits);
  }

  load(address: Bits, bytes: number, isReached: Bits): Bits {
    return this.memory.load(address, bytes, isReached);
  }

  store(address: Bits, value: Bits, isReached: Bits): void {
    this.memory.store(address, value, isReached);
  }
}
