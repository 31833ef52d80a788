/**
 * The preprocessor's definitions, in the order that it met them. DWARF 5 gave the list a header and a new section, but
 * kept the entries that are used here.
 *
 * @module
 */

import type { DebugNode } from "../../../core/ir/debug/node.ts";
import type { Writer } from "../../../core/object/writer.ts";
import { unsignedLeb } from "../../../core/support/leb128.ts";
import { bytesOf } from "../text.ts";
import { DW_AT } from "./constants.ts";
import { nodesOf } from "./describe/attributes.ts";
import { withoutZeros } from "./files.ts";
import type { FragmentWriter } from "./fragment.ts";
import { hasEntries, type Setting } from "./setting.ts";
import type { UnitLines } from "./unit_lines.ts";

const enum DW_MACRO {
  end = 0,
  define = 1,
  undef = 2,
  start_file = 3,
  end_file = 4,
}

/** The header's flag for the offset of the line table, which numbers the files. */
const HAS_LINE_TABLE = 2;

/** Inclusions that are alike share a node. Following one no more often than this keeps a cycle from going on for ever. */
const MOST_REPEATS = 256;

function hasMacros(unit: DebugNode): boolean {
  return hasEntries(unit) && nodesOf(unit.fields.macros).length > 0;
}

/** Writes the list of the unit with this index, if it has one, and points the unit's entry to it. */
export function writeMacros(
  out: Writer,
  entry: FragmentWriter,
  unit: DebugNode,
  index: number,
  setting: Setting,
  lines: UnitLines | undefined,
): void {
  if (!hasMacros(unit)) return;
  const hasHeader = setting.version >= 5;
  const section = hasHeader ? "macro" : "macinfo";
  const isFirst = setting.module.debug!.units.find(hasMacros) === unit;
  const label = setting.label(isFirst ? section : `${section}${index}`);
  out.section(setting.format.debugSection(section));
  out.define(label);
  if (hasHeader) {
    out.integer(2, 5n);
    out.bytes([HAS_LINE_TABLE]);
    out.address(4, setting.offsetInto("line", lines?.label ?? setting.label("line")));
  }
  out.string(bytesOf(entriesOf(nodesOf(unit.fields.macros), setting, lines)));
  entry.sectionOffset(hasHeader ? DW_AT.macros : DW_AT.macro_info, setting.offsetInto(section, label));
}

/** One character for each byte. */
function entriesOf(macros: readonly DebugNode[], { files }: Setting, lines: UnitLines | undefined): string {
  const repeats = new Map<DebugNode, number>();
  const pending: (DebugNode | DW_MACRO)[] = [DW_MACRO.end, ...macros.toReversed()];
  let text = "";
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    if (typeof next === "number") {
      text += String.fromCharCode(next);
      continue;
    }
    const { macinfo, line = 0, name = "", value, file, nodes } = next.fields;
    if (next.kind === "DIMacro") {
      const code = macinfo === DW_MACRO.undef ? DW_MACRO.undef : DW_MACRO.define;
      const definition = code === DW_MACRO.undef ? name : `${name} ${value ?? ""}`;
      text += `${String.fromCharCode(code, ...unsignedLeb(line))}${withoutZeros(definition)}\0`;
    } else if (next.kind === "DIMacroFile" && repeats.get(next) !== MOST_REPEATS) {
      repeats.set(next, (repeats.get(next) ?? 0) + 1);
      const number = lines?.renumber(files.numberOf(file)) ?? files.numberOf(file);
      text += String.fromCharCode(DW_MACRO.start_file, ...unsignedLeb(line), ...unsignedLeb(number));
      pending.push(DW_MACRO.end_file);
      for (const node of nodesOf(nodes).toReversed()) pending.push(node);
    }
  }
  return text;
}
