/**
 * `.debug_aranges`, by which a tool goes from an address to its unit without reading the units. elfutils depends on it.
 * Without it, gdb takes the address of each variable for code, and warns when it prints a pointer to one.
 *
 * @module
 */

import type { Writer } from "../../../core/object/writer.ts";
import { alignUp } from "../../../core/support/bits.ts";
import { groupBy } from "../../../core/support/collections.ts";
import type { FunctionShare } from "./function.ts";
import type { Setting } from "./setting.ts";

/** The table's own, in every version of DWARF. */
const VERSION = 2n;
const HEADER_BYTES = 12;

/**
 * One range for all the functions of a section, where the linker keeps it whole and no other unit has code in it. LLVM's
 * tools read this table without its relocations, so in an ELF object they would miss all that is not near address 0.
 */
function rangesOf(shares: readonly FunctionShare[], setting: Setting): Pick<FunctionShare, "start" | "end">[] {
  const mayJoin = setting.format.family === "elf" && !setting.hasOwnLineTables;
  const runs = groupBy(shares, (share) => mayJoin && share.section || share);
  return Array.from(runs.values(), (run) => ({ start: run[0].start, end: run.at(-1)!.end }));
}

/** `unitOffset` is how far the unit lies into the module's part of `.debug_info`. */
export function writeAddressRanges(
  out: Writer,
  shares: readonly FunctionShare[],
  unitOffset: number,
  setting: Setting,
): void {
  const { format, addressBytes } = setting;
  if (shares.length === 0) return;
  const ranges = rangesOf(shares, setting);
  const pairBytes = 2 * addressBytes;
  const pairsStart = alignUp(HEADER_BYTES, pairBytes);
  out.section(format.debugSection("aranges"));
  out.integer(4, BigInt(pairsStart + (ranges.length + 1) * pairBytes - 4));
  out.integer(2, VERSION);
  out.address(4, setting.offsetInto("info", setting.label("info"), BigInt(unitOffset)));
  out.bytes([addressBytes, 0, ...new Array(pairsStart - HEADER_BYTES).fill(0)]);
  for (const { start, end } of ranges) {
    out.address(addressBytes, { plus: start });
    out.address(addressBytes, { plus: end, minus: start });
  }
  out.zeros(pairBytes);
}
