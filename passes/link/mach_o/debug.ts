/**
 * Keeps DWARF within a Mach-O executable, in a read-only segment of its own. Apple's linker leaves it in the objects and
 * lists their paths, but ours are never saved.
 *
 * @module
 */

import { DataFixup } from "../../../core/object/fixup.ts";
import type { LinkedObject, LinkedSection } from "../../../core/object/image.ts";
import { flagsOf } from "../../emit/mach_o_sections.ts";
import { Placement, roundUp } from "../placement.ts";
import { relocate } from "../relocate.ts";
import { type DebugSegment, IMAGE_BASE, type SectionHeader } from "./file.ts";
import type { Layout } from "./layout.ts";
import { DEBUG_SEGMENT, debugOutputs } from "./segments.ts";

/** The segment that follows all those of the layout, if there is any DWARF. */
export function debugSegmentOf(object: LinkedObject, layout: Layout, pageBytes: number): DebugSegment | undefined {
  const outputs = debugOutputs(object.sections);
  if (outputs.length === 0) return undefined;
  const start = layout.placement.end;
  const placement = new Placement(object, start);
  const outputStarts = new Map<LinkedSection, number>();
  const sections = outputs.map(({ name, members }): SectionHeader => {
    const span = placement.place(members);
    for (const member of members) outputStarts.set(member, span.start);
    return {
      name,
      ...span,
      align: 1,
      flags: flagsOf({ ...members[0], qualifiers: undefined }) as number,
      isBlank: false,
    };
  });
  const end = roundUp(placement.end, pageBytes);
  const bytes = new Uint8Array(end - start);
  for (const [section, address] of placement.addresses) {
    relocate(object, section, bytes.subarray(address - start), address, {
      targetOf({ kind, symbol, minus }): number {
        const home = outputStarts.get(object.sections[symbol.section as number]);
        if (home !== undefined) return placement.addressOf(symbol)! - home;
        const offset = layout.placement.addressOf(symbol);
        if (offset === undefined || symbol.section === "absolute") return offset ?? 0;
        if (minus) return offset - (layout.placement.addressOf(minus) ?? 0);
        return kind === DataFixup.absolute64 ? IMAGE_BASE + offset : offset;
      },
    });
  }
  return { name: DEBUG_SEGMENT, start, end, sections, bytes };
}
