/**
 * A bounded table of descriptions, which forgets those that were used longest ago.
 *
 * @module
 */

import type { FunctionOutput } from "../../core/target/target.ts";

export interface Entry {
  /** Never given to another description, even after this one is forgotten. So it can stand for it in others. */
  readonly serial: number;
  readonly output: FunctionOutput | undefined;
}

/** About what the engine spends on an entry, besides its text. */
const ENTRY_BYTES = 100;

function bytesOf(description: string, { output }: Entry): number {
  return ENTRY_BYTES + description.length + (output?.length ?? 0);
}

export class Store {
  bytes = 0;
  hits = 0;
  misses = 0;
  /** The latest come last. */
  readonly #entries = new Map<string, Entry & { readonly description: string }>();
  #serials = 0;

  constructor(readonly maxBytes: number) {}

  find(description: string): Entry | undefined {
    const entry = this.#entries.get(description);
    if (entry === undefined) return undefined;
    this.#entries.delete(description);
    this.#entries.set(entry.description, entry);
    return entry;
  }

  serialOf(description: string): number {
    return (this.find(description) ?? this.add(description, undefined)).serial;
  }

  add(description: string, output: FunctionOutput | undefined): Entry {
    this.#remove(description);
    // Strings that were sliced or joined would keep the whole source alive; copies do not.
    const entry = structuredClone({ serial: this.#serials++, description, output });
    if (bytesOf(description, entry) > this.maxBytes) return entry;
    this.#entries.set(entry.description, entry);
    this.bytes += bytesOf(description, entry);
    if (this.bytes > this.maxBytes) this.#evict();
    return entry;
  }

  /** Frees an eighth at once, since each search for the oldest steps over the holes that `find` has left. */
  #evict(): void {
    for (const description of this.#entries.keys()) {
      if (this.bytes <= this.maxBytes * 7 / 8) return;
      this.#remove(description);
    }
  }

  #remove(description: string): void {
    const entry = this.#entries.get(description);
    if (entry === undefined) return;
    this.#entries.delete(description);
    this.bytes -= bytesOf(description, entry);
  }
}
