/**
 * Seeded random choices, quick enough to make millions.
 *
 * @module
 */

import { FLOAT_CONDITIONS, INTEGER_CONDITIONS } from "../../core/dag/condition.ts";
import type { ValueType } from "../../core/dag/value_type.ts";
import { floatFromNumber } from "../../core/support/float.ts";

export class Dice {
  constructor(private state: number) {}

  below(limit: number): number {
    this.state = this.state + 0x9e3779b9 | 0;
    let mixed = Math.imul(this.state ^ this.state >>> 16, 0x21f0aaad);
    mixed = Math.imul(mixed ^ mixed >>> 15, 0x735a2d97);
    return ((mixed ^ mixed >>> 15) >>> 0) % limit;
  }

  /** Whether it has no choices left. Dice never run out, but a recording of them does. */
  get isSpent(): boolean {
    return false;
  }

  /** Never true of a zero, which stands for the simplest choice. */
  oneIn(count: number): boolean {
    return this.below(count) === count - 1;
  }

  some<T>(least: number, most: number, make: () => T): T[] {
    return Array.from({ length: least + this.below(most - least + 1) }, make);
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)];
  }

  bits(width: number): bigint {
    let value = 0n;
    for (let done = 0; done < width; done += 16) value = value << 16n | BigInt(this.below(0x10000));
    return BigInt.asIntN(width, value);
  }

  /** Signed bits, most often at an edge. */
  value(type: ValueType): bigint {
    const width = type.bits;
    const count = this.below(width);
    const power = 1n << BigInt(count);
    const size = BigInt(width);
    const edges = type.kind === "float"
      ? [floatFromNumber(type, this.pick([0, -0, 1, -1, 2, 0.25, -3.5, 1e30, Infinity, -Infinity, NaN]))]
      : [0n, 1n, -1n, 2n, BigInt(count), BigInt(count), size, size - 1n, size / 2n, power, -power, power - 1n, ~power];
    return this.below(4) === 0 ? this.bits(width) : BigInt.asIntN(width, this.pick(edges));
  }

  condition(type: ValueType): number {
    return this.pick(type.kind === "float" ? FLOAT_CONDITIONS : INTEGER_CONDITIONS);
  }
}
