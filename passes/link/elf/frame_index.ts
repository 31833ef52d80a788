/**
 * `.eh_frame_hdr`, in which the unwinder finds a function's entry by binary search.
 *
 * @module
 */

import type { LinkedObject } from "../../../core/object/image.ts";
import { EH_FRAME } from "../../emit/elf_sections.ts";
import { describedFunction } from "../eh_frame.ts";
import { type Table, TableType } from "./dynamic.ts";
import type { Addresses } from "./layout.ts";
import { joinBytes, pack } from "./pack.ts";

export const FRAME_INDEX = ".eh_frame_hdr";

const VERSION = 1;
/** The `DW_EH_PE_` encodings of four bytes: a distance from the field, a count, and a distance from the index. */
const FROM_FIELD = 0x1b, COUNT = 0x03, FROM_INDEX = 0x3b;

export function frameIndex({ sections }: LinkedObject, { valueOf, startOf, spanOf }: Addresses): Table {
  const { start } = spanOf(FRAME_INDEX);
  const rows = sections.flatMap((section, index) => {
    const code = section.name === EH_FRAME.name ? describedFunction(section) : undefined;
    return code ? [[valueOf(code.symbol) + Number(code.addend) - start, startOf(index) - start]] : [];
  }).sort(([a], [b]) => a - b);
  const head = [VERSION, FROM_FIELD, COUNT, FROM_INDEX, spanOf(EH_FRAME.name).start - (start + 4), rows.length];
  const bytes = joinBytes([pack([1, 1, 1, 1, 4, 4], [head]), pack([4, 4], rows)]);
  return { name: FRAME_INDEX, type: TableType.bytes, bytes };
}
