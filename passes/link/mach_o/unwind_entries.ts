/**
 * Reads the objects' compact unwind entries, for `__unwind_info`.
 *
 * @module
 */

import type { ObjectSection, Relocation } from "../../../core/object/file.ts";
import type { LinkedObject } from "../../../core/object/image.ts";
import { COMPACT_UNWIND, EH_FRAME } from "../../emit/mach_o_sections.ts";
import type { Placement } from "../placement.ts";
import type { UnwindEntry } from "./unwind_info.ts";

/** The fields of an object's entry. */
const START = 0, SIZE = 8, ENCODING = 12, PERSONALITY = 16, LSDA = 24, ENTRY_BYTES = 32;
const MODE = 0x0f000000;
/** An FDE starts with its length and the distance to its CIE, and then has its function. */
const FDE_FUNCTION = 8;
/** If the offset of an FDE does not fit, the unwinder searches for it from the start. */
const MOST_FDE_OFFSET = 0xffffff;

/** The table wants a word that holds the routine's address. */
export function isPersonality({ offset }: Relocation, { name }: ObjectSection): boolean {
  return name === COMPACT_UNWIND.name && offset % ENTRY_BYTES === PERSONALITY;
}

/** Where each of the section's relocations leads, by its offset. */
function targetsIn({ relocations }: ObjectSection, placement: Placement): ReadonlyMap<number, number> {
  return new Map(
    relocations.map(({ offset, symbol, addend }) => [offset, placement.addressOf(symbol)! + Number(addend)]),
  );
}

function viewOf({ bytes }: ObjectSection): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** The offset of each function's FDE in the image's `__eh_frame`, by the function's address. */
function fdeOffsets({ sections }: LinkedObject, placement: Placement): ReadonlyMap<number, number> {
  const frames = sections.filter(({ name }) => name === EH_FRAME.name);
  const offsets = new Map<number, number>();
  for (const section of frames) {
    const start = placement.addresses.get(section)! - placement.addresses.get(frames[0])!;
    const [view, targets] = [viewOf(section), targetsIn(section, placement)];
    for (let at = 0; at < section.size; at += 4 + view.getUint32(at, true)) {
      const owner = targets.get(at + FDE_FUNCTION);
      if (owner !== undefined && start + at <= MOST_FDE_OFFSET) offsets.set(owner, start + at);
    }
  }
  return offsets;
}

/** Sorted, and with an empty entry for each gap. Their number is right as soon as the code has its place. */
export function unwindEntries(object: LinkedObject, placement: Placement, dwarfEncoding: number): UnwindEntry[] {
  const fdes = fdeOffsets(object, placement);
  const entries = object.sections.filter(({ name }) => name === COMPACT_UNWIND.name).flatMap((section) => {
    const [view, targets] = [viewOf(section), targetsIn(section, placement)];
    return Array.from({ length: section.size / ENTRY_BYTES }, (_, i): UnwindEntry => {
      const at = i * ENTRY_BYTES;
      const start = targets.get(at + START)!;
      const encoding = view.getUint32(at + ENCODING, true);
      return {
        start,
        size: view.getUint32(at + SIZE, true),
        encoding: (encoding & MODE) === dwarfEncoding ? encoding | (fdes.get(start) ?? 0) : encoding,
        personality: targets.get(at + PERSONALITY),
        lsda: targets.get(at + LSDA),
      };
    });
  }).filter(({ size }) => size > 0).sort((a, b) => a.start - b.start);
  return entries.flatMap((entry, i) => {
    const end = entry.start + entry.size;
    return entries[i + 1]?.start > end ? [entry, { start: end, size: 0, encoding: 0 }] : [entry];
  });
}
