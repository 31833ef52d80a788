/**
 * State spaces. Every object stands alone, with a gap after it and no more alignment than it asked for, and each space
 * has addresses of its own. So a stray access, or an address used in the wrong space, is a fault.
 */

import { fault } from "./syntax.ts";

/** What undefined registers and memory hold. */
export const GARBAGE = 0xd5a7_c3b9_e1f3_9d8b_d5a7_c3b9_e1f3_9d8bn;

export const FIRST_ADDRESS: Record<string, number> = {
  shared: 0x0100_0000,
  const: 0x0200_0000,
  param: 0x0800_0000,
  local: 0x1000_0000,
  global: 0x7f00_0000_0000,
};

/** What `cvta` adds to make an address generic. */
export const WINDOWS: Record<string, bigint> = {
  shared: 1n << 40n,
  const: 2n << 40n,
  param: 3n << 40n,
  local: 4n << 40n,
  global: 0n,
};

const WINDOWED = Object.keys(WINDOWS);

export function spaceOf(generic: bigint) {
  return WINDOWED[Number(generic >> 40n) - 1] ?? "global";
}

export class Allocation {
  view: DataView;
  /** For each byte of global memory, whether this launch has stored to it or read it through the read-only cache. */
  uses?: Uint8Array;

  constructor(readonly bytes: Uint8Array, readonly start: number) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  offsetOf(address: number, size: number) {
    const offset = address - this.start;
    if (offset < 0 || offset + size > this.bytes.length) {
      fault(`Out of bounds: ${size} bytes at offset ${offset} of an object of ${this.bytes.length}`);
    }
    if (address % size) fault(`Misaligned access: ${size} bytes at 0x${address.toString(16)}`);
    return offset;
  }

  load(offset: number, size: number): bigint {
    if (size === 8) return this.view.getBigUint64(offset, true);
    if (size === 4) return BigInt(this.view.getUint32(offset, true));
    let value = 0n;
    for (let i = size; i--;) value = value << 8n | BigInt(this.bytes[offset + i]);
    return value;
  }

  store(offset: number, size: number, value: bigint) {
    if (size === 8) return this.view.setBigUint64(offset, value, true);
    for (let i = 0; i < size; i++, value >>= 8n) this.bytes[offset + i] = Number(value & 255n);
  }

  note(use: "store" | "cached load", offset: number, size: number) {
    const uses = this.uses ??= new Uint8Array(this.bytes.length);
    for (let i = offset; i < offset + size; i++) {
      if ((uses[i] |= use === "store" ? 1 : 2) === 3) fault("A non-coherent load reads memory that this launch writes");
    }
  }
}

export function undefinedBytes(size: number) {
  return new Uint8Array(size).fill(Number(GARBAGE & 255n));
}

export class Space {
  objects: Allocation[] = [];
  top: number;

  constructor(readonly name: string) {
    this.top = FIRST_ADDRESS[name];
  }

  add(bytes: Uint8Array, alignment: number) {
    const object = new Allocation(bytes, (Math.ceil(this.top / (2 * alignment)) * 2 + 1) * alignment);
    this.objects.push(object);
    this.top = object.start + bytes.length + 64;
    return object;
  }

  /** Frees all that was added since `top` had this value. */
  release(top: number) {
    while (this.objects.length && this.objects.at(-1)!.start >= top) this.objects.pop();
    this.top = top;
  }

  find(address: number) {
    let low = 0, high = this.objects.length;
    while (low < high) {
      const middle = low + high >> 1;
      if (this.objects[middle].start <= address) low = middle + 1;
      else high = middle;
    }
    if (!low || address >= this.top) fault(`Out of bounds: no ${this.name} object at 0x${address.toString(16)}`);
    return this.objects[low - 1];
  }
}
