/**
 * `malloc` for a WebAssembly memory. Blocks have sizes that are powers of two, and come from pages that it adds itself.
 *
 * @module
 */

import { alignUp, nextPowerOfTwo } from "../../../../core/support/bits.ts";

const PAGE_BYTES = 1 << 16;
const SMALLEST = 16;
const LARGEST = 1 << 30;

export class Heap {
  readonly #sizes = new Map<number, number>();
  /** Addresses, by size. */
  readonly #freed = new Map<number, number[]>();
  #next = 0;
  #end = 0;

  constructor(private readonly memory: () => WebAssembly.Memory) {}

  /** Zero if there is no room. */
  allocate(bytes: number): number {
    if (bytes > LARGEST) return 0;
    const size = nextPowerOfTwo(Math.max(bytes, SMALLEST));
    const address = this.#freed.get(size)?.pop() ?? this.#carve(size);
    if (address) this.#sizes.set(address, size);
    return address;
  }

  #carve(size: number): number {
    if (this.#next + size > this.#end) {
      const added = alignUp(size, 16 * PAGE_BYTES);
      try {
        this.#next = this.memory().grow(added / PAGE_BYTES) * PAGE_BYTES;
      } catch {
        return 0;
      }
      this.#end = this.#next + added;
    }
    const address = this.#next;
    this.#next += size;
    return address;
  }

  sizeAt(address: number): number {
    const size = address && this.#sizes.get(address);
    if (size === undefined) throw new WebAssembly.RuntimeError(`No block of the heap is at address ${address}`);
    return size;
  }

  free(address: number): void {
    const size = this.sizeAt(address);
    if (!this.#sizes.delete(address)) return;
    if (!this.#freed.has(size)) this.#freed.set(size, []);
    this.#freed.get(size)!.push(address);
  }
}
