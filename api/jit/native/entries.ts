/**
 * The entries of a native session's functions. Each is a jump through a word that lies one page further on, so aiming it
 * is a single store, which is safe while other threads run. The jumps themselves are never written again.
 *
 * @module
 */

import type { Range } from "./symbol_file.ts";
import { bytesAt, callAt, findSymbol, libc, mapMemory, protect, unmapMemory } from "./system.ts";

const ENTRY_BYTES = 8;

/** The jump through the word that lies `distance` bytes after its own start. */
function jumpThrough(distance: number): bigint {
  // ldr x16, word; br x16
  if (Deno.build.arch === "aarch64") return 0xd61f0200_58000010n | BigInt(distance / 4) << 5n;
  // jmp *word(%rip); ud2
  return 0x0b0f_00000000_25ffn | BigInt(distance - 6) << 16n;
}

export class Entries implements Disposable {
  readonly #pageBytes = libc().getpagesize();
  readonly #pages: number[] = [];
  readonly #unused: number[] = [];

  #addPage(): void {
    const size = this.#pageBytes;
    const page = mapMemory(2 * size);
    this.#pages.push(page);
    new BigUint64Array(bytesAt(page, size)).fill(jumpThrough(size));
    callAt(findSymbol("__clear_cache"), page, page + size);
    protect(page, size, "execute");
    for (let entry = page + size - ENTRY_BYTES; entry >= page; entry -= ENTRY_BYTES) this.#unused.push(entry);
  }

  /** A new entry, which leads nowhere yet. */
  take(): number {
    if (this.#unused.length === 0) this.#addPage();
    return this.#unused.pop()!;
  }

  /** Requires: no code has the entry. */
  giveBack(entry: number): void {
    this.#unused.push(entry);
  }

  /** The pages that these entries lie in. */
  pagesOf(entries: readonly number[]): Range[] {
    const size = this.#pageBytes;
    return Array.from(new Set(entries.map((entry) => entry - entry % size)), (page) => [page, size]);
  }

  aim(entry: number, code: number): void {
    Atomics.store(new BigUint64Array(bytesAt(entry + this.#pageBytes, ENTRY_BYTES)), 0, BigInt(code));
  }

  [Symbol.dispose](): void {
    for (const page of this.#pages) unmapMemory(page, 2 * this.#pageBytes);
  }
}
