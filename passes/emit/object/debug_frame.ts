/**
 * DWARF's call frame information in `.debug_frame`, the form that only debuggers read. Each function brings its own
 * common information entry (CIE), so that it depends on no other.
 *
 * @module
 */

import type { ObjectTarget, UnwoundFunction } from "../../../core/object/file.ts";
import type { Writer } from "../../../core/object/writer.ts";
import { signedLeb } from "../../../core/support/leb128.ts";
import { advance, encode, initialRules, writeEntry } from "./dwarf_cfi.ts";

const WORD = 4;
/** The mark of a CIE, version 1, and no augmentation. */
const CIE_START = [0xff, 0xff, 0xff, 0xff, 1, 0];

export function writeDebugFrame(
  out: Writer,
  { label, size, changes }: Pick<UnwoundFunction, "label" | "size" | "changes">,
  target: ObjectTarget,
): void {
  const { codeAlign, dataAlign, returnColumn } = target.encoding.cie;
  // Readers take the size of an address from the file's class.
  const addressBytes = target.layout.pointer().bits > 32 ? 8 : 4;
  const cie = `${label}.cie`;
  const head = [...CIE_START, codeAlign, ...signedLeb(dataAlign), returnColumn];
  const rules = changes.flatMap(({ offset, ops }, i) => [
    ...advance((offset - (changes[i - 1]?.offset ?? 0)) / codeAlign, target),
    ...ops.flatMap((op) => encode(op, target)),
  ]);
  out.section(target.format.debugSection("frame"));
  out.align(WORD);
  out.label(cie);
  writeEntry(out, head.length, () => out.bytes(head), initialRules(target));
  writeEntry(out, WORD + 2 * addressBytes, () => {
    out.address(WORD, { plus: cie });
    out.address(addressBytes, { plus: label });
    out.integer(addressBytes, BigInt(size));
  }, rules);
}
