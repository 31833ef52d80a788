/**
 * `.debug_aranges`, by which a tool goes from an address to its unit without reading the units. elfutils depends on it.
 * Without it, gdb takes the address of each variable for code, and warns when it prints a pointer to one.
 *
 * @module
 */

import type { Writer } from "../../../core/object/writer.ts";
import { alignUp } from "../../../core/support/bits.ts";
import type { FunctionShare } from "./function.ts";
import type { Setting } from "./setting.ts";

/** The table's own, in every version of DWARF. */
const VERSION = 2n;
const HEADER_BYTES = 12;

/** `unitOffset` is how far the unit lies into the module's part of `.debug_info`. */
export function writeAddressRanges(
  out: Writer,
  shares: readonly FunctionShare[],
  unitOffset: number,
  setting: Setting,
): void {
  const { format, addressBytes } = setting;
  if (shares.length === 0) return;
  const pairBytes = 2 * addressBytes;
  const pairsStart = alignUp(HEADER_BYTES, pairBytes);
  out.section(format.debugSection("aranges"));
  out.integer(4, BigInt(pairsStart + (shares.length + 1) * pairBytes - 4));
  out.integer(2, VERSION);
  out.address(4, setting.offsetInto("info", setting.label("info"), BigInt(unitOffset)));
  out.bytes([addressBytes, 0, ...new Array(pairsStart - HEADER_BYTES).fill(0)]);
  for (const { start, end } of shares) {
    out.address(addressBytes, { plus: start });
    out.address(addressBytes, { plus: end, minus: start });
  }
  out.zeros(pairBytes);
}
