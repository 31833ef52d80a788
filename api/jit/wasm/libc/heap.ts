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
  /** The blocks that over-aligned addresses lie in. */
  readonly #blocks = new Map<number, number>();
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

  /** Requires: `align` is a power of two. */
  allocateAligned(bytes: number, align: number): number {
    if (align <= SMALLEST) return this.allocate(bytes);
    const block = this.allocate(bytes + align);
    const address = block && alignUp(block, align);
    if (address !== block) this.#blocks.set(address, block);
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

  /** How many bytes may be used from an allocated address on. */
  sizeAt(address: number): number {
    const block = this.#blocks.get(address) ?? address;
    const size = block && this.#sizes.get(block);
    if (size === undefined) throw new WebAssembly.RuntimeError(`No block of the heap is at address ${address}`);
    return size - (address - block);
  }

  free(address: number): void {
    const block = this.#blocks.get(address) ?? address;
    const size = this.sizeAt(block);
    this.#blocks.delete(address);
    if (!this.#sizes.delete(block)) return;
    if (!this.#freed.has(size)) this.#freed.set(size, []);
    this.#freed.get(size)!.push(block);
  }
}
