/**
 * What an interpreted function can reach: memory, and functions outside it.
 *
 * @module
 */

import { storeBytes, type ValueType } from "../dag/value_type.ts";
import { alignUp } from "../support/bits.ts";
import { JUNK, type Lanes, pack, Stuck, unpack } from "./value.ts";

/** Takes and gives unsigned bits: one for each IR value, or in a DAG one for each register. */
export type HostFunction = (...values: bigint[]) => readonly bigint[];

const GAP = 64;
const JUNK_BYTE = Number(JUNK & 0xffn);
const MOST_STEPS = 1_000_000;

export class World {
  /** The unnamed arguments of every call so far. A `va_list` holds an index into them. */
  readonly unnamed: Lanes[] = [];
  /** The addresses of the global variables that have been mentioned. */
  readonly variables: Map<string, bigint> = new Map();
  /** By address. What is not allocated is missing, so an overrun is caught. */
  readonly #bytes: (number | undefined)[] = [];
  #steps = 0;

  constructor(readonly littleEndian: boolean, readonly functions: Readonly<Record<string, HostFunction>> = {}) {}

  allocate(size: number, align: number): bigint {
    const start = alignUp(this.#bytes.length + GAP, align);
    while (this.#bytes.length < start + size) this.#bytes.push(this.#bytes.length < start ? undefined : JUNK_BYTE);
    return BigInt(start);
  }

  read(address: bigint, count: number): number[] {
    const bytes = this.#bytes.slice(Number(address), Number(address) + count);
    if (bytes.length < count || bytes.includes(undefined)) {
      throw new Stuck(`Access to ${count} bytes at ${address} is out of bounds`);
    }
    return bytes as number[];
  }

  write(address: bigint, bytes: readonly number[]): void {
    const start = Number(address);
    this.read(address, bytes.length);
    bytes.forEach((byte, i) => this.#bytes[start + i] = byte);
  }

  load(type: ValueType, address: bigint): Lanes {
    const bytes = this.read(address, storeBytes(type));
    if (this.littleEndian) bytes.reverse();
    return unpack(type, bytes.reduce((high, byte) => high << 8n | BigInt(byte), 0n), this.littleEndian);
  }

  store(value: Lanes, address: bigint): void {
    const bytes: number[] = [];
    for (let bits = pack(value, this.littleEndian); bytes.length < storeBytes(value.type); bits >>= 8n) {
      bytes.push(Number(bits & 0xffn));
    }
    this.write(address, this.littleEndian ? bytes : bytes.reverse());
  }

  call(name: string, values: readonly bigint[]): readonly bigint[] {
    if (!Object.hasOwn(this.functions, name)) throw new Stuck(`Cannot interpret a call to "${name}"`);
    return this.functions[name](...values);
  }

  /** Counts a block, so that a loop that never ends is reported. */
  step(): void {
    if (++this.#steps > MOST_STEPS) throw new Stuck("The program does not end");
  }
}
