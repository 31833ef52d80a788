/**
 * What debug information holds in place of the address of something that the link dropped: a value that debuggers know
 * to skip, and that cannot be taken for anything which is left.
 *
 * @module
 */

import type { ObjectSection, ObjectSymbol, Relocation } from "../../core/object/file.ts";
import { DATA_FIELDS, DataFixup } from "../../core/object/fixup.ts";
import { hasAttribute, SectionAttribute } from "../../core/object/section.ts";

const DROPPED_CODE: ObjectSymbol = {
  name: "",
  type: "none",
  binding: "local",
  visibility: "default",
  section: "absolute",
  value: 0,
  absolute: 0n,
  size: 0,
};
const DROPPED_DATA: ObjectSymbol = { ...DROPPED_CODE };

/** Above all that a process maps, and below the byte that AArch64 ignores. */
const UNMAPPED = 1n << 54n;

/** What a section that is not loaded sees in place of a symbol that was dropped with its `home`. */
export function droppedFrom(home: ObjectSection | undefined): ObjectSymbol {
  return home && hasAttribute(home, SectionAttribute.executable) ? DROPPED_CODE : DROPPED_DATA;
}

/** The field's value, or `undefined` if its symbol was not dropped. */
export function tombstoneFor({ kind, symbol }: Relocation, { name }: ObjectSection): bigint | undefined {
  // In DWARF 4's lists, all ones starts a new base address.
  if (symbol === DROPPED_CODE) return /debug_(ranges|loc)$/.test(name) ? -2n : -1n;
  if (symbol !== DROPPED_DATA) return undefined;
  // gdb adds an image's base before it looks for zero, and so would show the image's header as the variable.
  if (kind === DataFixup.absolute64) return UNMAPPED;
  // A thread-local variable at a small offset would show another's value.
  const isOffset = kind === DataFixup.threadRelative64 || kind === DataFixup.sectionRelative32;
  return isOffset ? 1n << BigInt(8 * DATA_FIELDS[kind].bytes - 2) : 0n;
}
