/**
 * Maps an object into this process. Its memory is written first and made executable after, and is never both.
 *
 * @module
 */

import type { ObjectFile, ObjectSymbol } from "../../../core/object/file.ts";
import { alignUp } from "../../../core/support/bits.ts";
import { EH_FRAME } from "../../../passes/emit/elf_sections.ts";
import { definitionOf, destinationOf, isIndirect, type Layout, layOut, offsetOf, writeImage } from "./image.ts";
import {
  bytesAt,
  callAt,
  findSymbol,
  libc,
  mapMemory,
  protect,
  resolverArguments,
  retireMemory,
  unmapMemory,
} from "./system.ts";

export class Image {
  readonly base: number;
  readonly layout: Layout;
  /** Whether its addresses stay taken once it is freed. */
  keepsAddresses = false;
  readonly #symbols: ReadonlyMap<string, ObjectSymbol>;
  /** In the order in which they were needed. */
  readonly #undo: (() => void)[] = [];

  /** `interposed` names definitions that the image is to take from outside all the same. */
  constructor(readonly object: ObjectFile, interposed?: ReadonlySet<string>) {
    const layout = layOut(object, libc().getpagesize(), interposed);
    this.layout = layout;
    const size = layout.size + layout.align;
    const start = mapMemory(size);
    this.#undo.push(() => (this.keepsAddresses ? retireMemory : unmapMemory)(start, size));
    this.base = alignUp(start, layout.align);
    this.#symbols = new Map(object.symbols.map((symbol) => [symbol.name, symbol]));
  }

  /** Of what the image defines. */
  addressOf(name: string): number | undefined {
    const symbol = this.#symbols.get(name);
    const offset = symbol && offsetOf(symbol, this.object, this.layout);
    return offset === undefined ? undefined : this.base + offset;
  }

  link(outside: (symbol: ObjectSymbol) => number): void {
    const { base, object, layout } = this;
    writeImage(object, layout, new Uint8Array(bytesAt(base, layout.size)), base, outside);
    for (const { permission, offset, size } of layout.segments) {
      if (permission === "execute") callAt(findSymbol("__clear_cache"), base + offset, base + offset + size);
      if (size > 0 && permission !== "write") protect(base + offset, size, permission);
    }
    for (const section of object.sections.filter(({ name }) => name === EH_FRAME.name)) {
      const frames = base + layout.places.get(section)!;
      callAt(findSymbol("__register_frame"), frames);
      this.#undo.push(() => callAt(findSymbol("__deregister_frame"), frames));
    }
  }

  /** Aims each ifunc's jump at what its resolver gives. `call` calls a function of the image. */
  resolveIndirectFunctions(call: (address: number, ...words: bigint[]) => bigint): void {
    const { base, object, layout } = this;
    const code = layout.segments.find(({ permission }) => permission === "execute")!;
    for (const symbol of object.symbols.filter(isIndirect)) {
      const chosen = call(base + definitionOf(symbol, object, layout)!, ...resolverArguments());
      protect(base + code.offset, code.size, "write");
      new BigInt64Array(bytesAt(base + destinationOf(layout.jumps.get(symbol)!), 8))[0] = chosen;
      protect(base + code.offset, code.size, "execute");
    }
  }

  /** The functions that an output section lists. */
  routines(section: string): number[] {
    const [start, end] = this.layout.spans.get(section) ?? [0, 0];
    if (start === end) return [];
    const words = new BigUint64Array(bytesAt(this.base + start, end - start), 0, (end - start) >> 3);
    // Zeros are padding.
    return Array.from(words, Number).filter((address) => address !== 0);
  }

  free(): void {
    while (this.#undo.length > 0) this.#undo.pop()!();
  }
}
