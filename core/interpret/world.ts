/**
 * What an interpreted function can reach: memory, and functions outside it.
 *
 * @module
 */

import { alignUp } from "../bits.ts";
import { storeBytes, type ValueType } from "../value_type.ts";
import { JUNK, type Lanes, pack, Stuck, unpack } from "./value.ts";

/** Takes and gives unsigned bits: one for each IR value, or in a DAG one for each register. */
export type HostFunction = (...values: bigint[]) => readonly bigint[];

const GAP = 64;
const MOST_STEPS = 1_000_000;

export class World {
  /** Only allocated bytes are present, so an overrun is caught. */
  readonly #bytes = new Map<number, bigint>();
  #top = 4096;
  #steps = 0;

  constructor(readonly littleEndian: boolean, readonly functions: Readonly<Record<string, HostFunction>> = {}) {}

  allocate(size: number, align: number): bigint {
    const start = alignUp(this.#top + GAP, align);
    for (let i = 0; i < size; i++) this.#bytes.set(start + i, JUNK & 0xffn);
    this.#top = start + size;
    return BigInt(start);
  }

  load(type: ValueType, address: bigint): Lanes {
    const bits = this.#places(type, address).reduceRight((high, place) => high << 8n | this.#bytes.get(place)!, 0n);
    return unpack(type, bits, this.littleEndian);
  }

  store(value: Lanes, address: bigint): void {
    const bits = pack(value, this.littleEndian);
    this.#places(value.type, address).forEach((place, i) => this.#bytes.set(place, bits >> BigInt(i * 8) & 0xffn));
  }

  call(name: string, values: readonly bigint[]): readonly bigint[] {
    if (!Object.hasOwn(this.functions, name)) throw new Stuck(`Cannot interpret a call to "${name}"`);
    return this.functions[name](...values);
  }

  /** Counts a block, so that a loop that never ends is reported. */
  step(): void {
    if (++this.#steps > MOST_STEPS) throw new Stuck("The program does not end");
  }

  /** The addresses of a value's bytes, the least significant first. */
  #places(type: ValueType, address: bigint): number[] {
    const places = Array.from({ length: storeBytes(type) }, (_, i) => Number(address) + i);
    if (!places.every((place) => this.#bytes.has(place))) {
      throw new Stuck(`Access to ${type.name} at ${address} is out of bounds`);
    }
    return this.littleEndian ? places : places.reverse();
  }
}
