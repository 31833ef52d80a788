/**
 * Fills in a Mach-O executable's sections. A word that holds an address is left to dyld, and any other field is final.
 *
 * @module
 */

import type { ObjectSymbol, Relocation } from "../../../core/object/file.ts";
import { DataFixup } from "../../../core/object/fixup.ts";
import { type LinkedObject, type LinkedSection, LinkRefusal } from "../../../core/object/image.ts";
import { relocate } from "../relocate.ts";
import { WORD } from "../tables.ts";
import { canChain, CHAIN_STRIDE, type Import, type LoaderFixup } from "./chained_fixups.ts";
import { IMAGE_BASE } from "./file.ts";
import { isLinkersOwn, type Layout, ownOffset } from "./layout.ts";
import { isThreadData } from "./segments.ts";

export interface Contents {
  readonly bytes: Uint8Array;
  readonly fixups: readonly LoaderFixup[];
}

export function contentsOf(
  object: LinkedObject,
  layout: Layout,
  imports: ReadonlyMap<ObjectSymbol, Import>,
  pageBytes: number,
): Contents {
  const { placement, segments, threadData } = layout;
  const bytes = new Uint8Array(layout.fileBytes);
  const fixups: LoaderFixup[] = [];

  function offsetOf(symbol: ObjectSymbol): number | undefined {
    return symbol.section === "undefined" && isLinkersOwn(symbol)
      ? ownOffset(symbol, layout)
      : placement.addressOf(symbol);
  }

  function targetOf(section: LinkedSection, relocation: Relocation, place: number): number | undefined {
    const { kind, symbol, minus, addend } = relocation;
    const refuse = (reason: string, name = symbol.name): never => {
      throw new LinkRefusal(`Cannot link: ${name ? `"${name}"` : "a label"} ${reason}`, section.input, name);
    };
    const near = (each: ObjectSymbol): number =>
      offsetOf(each) ?? refuse("is not defined, and is too far away if a library has it", each.name);
    if (symbol.section === "absolute") return offsetOf(symbol);
    if (minus) return near(symbol) - near(minus);
    if (kind !== DataFixup.absolute64) return IMAGE_BASE + near(symbol);

    // A descriptor holds its variable's offset in a thread's data.
    if (typeof symbol.section === "number" && isThreadData(object.sections[symbol.section])) {
      return near(symbol) - threadData!;
    }
    const offset = place - IMAGE_BASE;
    if (offset < segments[0].end) refuse(`has its address in "${section.name}", which the loader cannot write`);
    if (offset % CHAIN_STRIDE !== 0 || offset % pageBytes > pageBytes - WORD) {
      refuse(`has its address at an unaligned place in "${section.name}", which the loader cannot write`);
    }
    const imported = imports.get(symbol);
    const value = BigInt(addend) + (imported ? 0n : BigInt(near(symbol)));
    const fixup = { offset, imported, value };
    if (!canChain(fixup)) refuse("has an offset that is too large for the loader");
    fixups.push(fixup);
    return undefined;
  }

  for (const [section, start] of placement.addresses) {
    if (section.kind === "zeros") continue;
    relocate(object, section, bytes.subarray(start, start + section.size), IMAGE_BASE + start, {
      targetOf: (relocation, place) => targetOf(section, relocation, place),
    });
  }
  return { bytes, fixups };
}
