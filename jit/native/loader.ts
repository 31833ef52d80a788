/**
 * Maps an object into this process. Its memory is written first and made executable after, and is never both.
 *
 * @module
 */

import { alignUp } from "../../core/bits.ts";
import type { ObjectFile, ObjectSymbol } from "../../passes/object/object.ts";
import { type Layout, layOut, offsetOf, writeImage } from "./image.ts";
import { bytesAt, callAt, findSymbol, libc, mapMemory, protect, unmapMemory } from "./system.ts";

const DEFAULT_PRIORITY = 65536;

export class Image {
  /** Also what the C library knows the image's exit handlers by. */
  readonly base: number;
  readonly #layout: Layout;
  readonly #symbols: ReadonlyMap<string, ObjectSymbol>;
  /** In the order in which they were needed. */
  readonly #undo: (() => void)[] = [];

  constructor(private readonly object: ObjectFile) {
    const layout = this.#layout = layOut(object, libc().getpagesize());
    const size = layout.size + layout.align, start = mapMemory(size);
    this.#undo.push(() => unmapMemory(start, size));
    this.base = alignUp(start, layout.align);
    this.#symbols = new Map(object.symbols.map((symbol) => [symbol.name, symbol]));
  }

  /** Of what the image defines. */
  addressOf(name: string): number | undefined {
    const symbol = this.#symbols.get(name), offset = symbol && offsetOf(symbol, this.object, this.#layout);
    return offset === undefined ? undefined : this.base + offset;
  }

  link(outside: (symbol: ObjectSymbol) => number): void {
    const { base, object } = this, layout = this.#layout;
    writeImage(object, layout, new Uint8Array(bytesAt(base, layout.size)), base, outside);
    for (const { permission, offset, size } of layout.segments) {
      if (permission === "execute") callAt(findSymbol("__clear_cache"), base + offset, base + offset + size);
      if (size > 0 && permission !== "write") protect(base + offset, size, permission);
    }
    for (const section of object.sections.filter(({ name }) => name === ".eh_frame")) {
      const frames = base + layout.places.get(section)!;
      callAt(findSymbol("__register_frame"), frames);
      this.#undo.push(() => callAt(findSymbol("__deregister_frame"), frames));
    }
  }

  /** The addresses in the sections of this name, by rising priority. */
  #routines(name: string): bigint[] {
    const priorityOf = (section: { name: string }): number =>
      Number(section.name.slice(name.length + 1) || DEFAULT_PRIORITY);
    return this.object.sections.filter((section) => section.name.startsWith(name) && section.size > 0)
      .sort((a, b) => priorityOf(a) - priorityOf(b))
      .flatMap((
        section,
      ) => [...new BigUint64Array(bytesAt(this.base + this.#layout.places.get(section)!, section.size))]);
  }

  /** Runs the constructors. The destructors run when the image is freed or the process exits, whichever is first. */
  start(): void {
    const base = BigInt(this.base);
    this.#undo.push(() => libc().__cxa_finalize(base));
    for (const destructor of this.#routines(".fini_array")) libc().__cxa_atexit(destructor, 0n, base);
    for (const constructor of this.#routines(".init_array")) callAt(Number(constructor));
  }

  free(): void {
    while (this.#undo.length > 0) this.#undo.pop()!();
  }
}
