/**
 * Cuts DWARF's unwind tables into their entries, so that a function's entry stays or goes with it.
 *
 * Each frame description entry (FDE) becomes a section that is linked to its function's. Its pointer back to its common
 * information entry (CIE) becomes a relocation, which keeps that entry too.
 *
 * @module
 */

import type { ObjectFile, ObjectSection, Relocation } from "../../core/object/file.ts";
import { DataFixup } from "../../core/object/fixup.ts";
import { labelAt } from "./tables.ts";

/** Where an entry's fields are: its CIE pointer, which is zero in a CIE, and its function's address and size. */
const CIE_POINTER = 4, FUNCTION = 8, FUNCTION_SIZE = 12;

function wordAt(bytes: Uint8Array, at: number): number {
  return new DataView(bytes.buffer, bytes.byteOffset).getUint32(at, true);
}

/** The relocation that leads from an FDE to its function. A CIE has none, nor has a function without code. */
export function describedFunction({ linkedTo, relocations, bytes }: ObjectSection): Relocation | undefined {
  if (linkedTo === undefined || wordAt(bytes, FUNCTION_SIZE) === 0) return undefined;
  return relocations.find(({ offset }) => offset === FUNCTION);
}

/** Requires: the object is little-endian. The section of that name stays, and is empty. */
export function withSplitFrames(object: ObjectFile, name: string): ObjectFile {
  const sections = [...object.sections];
  const symbols = [...object.symbols];
  for (const [index, whole] of object.sections.entries()) {
    if (whole.name !== name) continue;
    sections[index] = { ...whole, size: 0, bytes: new Uint8Array(0), relocations: [] };
    const pending = whole.relocations.toSorted((a, b) => b.offset - a.offset);
    const entryAt = new Map<number, number>();
    for (let start = 0, size; start + FUNCTION <= whole.size; start += size) {
      size = CIE_POINTER + wordAt(whole.bytes, start);
      if (size === CIE_POINTER) continue;
      const bytes = whole.bytes.subarray(start, start + size);
      const relocations: Relocation[] = [];
      while (pending.length > 0 && pending.at(-1)!.offset < start + size) {
        const relocation = pending.pop()!;
        relocations.push({ ...relocation, offset: relocation.offset - start });
      }
      entryAt.set(start, sections.length);
      const cie = entryAt.get(start + CIE_POINTER - wordAt(bytes, CIE_POINTER));
      const code = cie === undefined
        ? undefined
        : relocations.find(({ offset }) => offset === FUNCTION)?.symbol.section;
      if (cie !== undefined) {
        const [symbol, minus] = [labelAt(sections.length, CIE_POINTER), labelAt(cie, 0)];
        symbols.push(symbol, minus);
        relocations.push({ offset: CIE_POINTER, kind: DataFixup.absolute32, symbol, minus, addend: 0 });
      }
      // Padding between entries would read as the table's end.
      sections.push({
        ...whole,
        align: 1,
        size,
        bytes,
        relocations,
        linkedTo: typeof code === "number" ? code : undefined,
      });
    }
  }
  return { ...object, sections, symbols };
}
