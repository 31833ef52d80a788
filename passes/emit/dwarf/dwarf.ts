/**
 * DWARF, which only a module with debug information loads. It is written in three steps:
 *
 * 1. The module's header numbers the files, and starts the sections that functions add to.
 * 2. Each function writes its rows and lists, and gives its entries as plain data (`function.ts`).
 * 3. When the module is joined, those are arranged into units with all that they refer to (`unit_tree.ts`).
 *
 * @module
 */

import type { DebugNode } from "../../../core/ir/debug/node.ts";
import type { Code } from "../../../core/machine/code.ts";
import type { Address, Writer } from "../../../core/object/writer.ts";
import { groupBy } from "../../../core/support/collections.ts";
import type { NativeLowering, Unit } from "../../../core/target/target.ts";
import type { Source } from "../function.ts";
import { emittedFunctions } from "../globals.ts";
import type { FunctionNames } from "../names.ts";
import { writeAddressRanges } from "./address_ranges.ts";
import { END_OF_LIST, RANGE_ENTRIES } from "./addresses.ts";
import { DW_AT, DW_TAG } from "./constants.ts";
import { nodesOf } from "./describe/attributes.ts";
import { FragmentWriter, keyOf } from "./fragment.ts";
import { FunctionDescriber, type FunctionShare } from "./function.ts";
import { InfoEncoder } from "./info.ts";
import { writeMacros } from "./macros.ts";
import { hasEntries, type Setting, settingOf } from "./setting.ts";
import { UnitLines } from "./unit_lines.ts";
import { UnitTree } from "./unit_tree.ts";

export { positionsOfSteps } from "../../debug/follow/moved_work.ts";
export { PromotionLog } from "../../debug/follow/promotions.ts";
export { Locator } from "../../debug/locate/locator.ts";
export { ProvenanceEditor, provenanceOf, siteAt } from "../../debug/optimizer/provenance.ts";
export { withRecords } from "../../debug/optimizer/records.ts";
export { wantedBy } from "../../debug/variables/wanted.ts";

/** Goes before any function. */
export function openDebugSections(out: Writer, unit: Unit): void {
  const { units } = unit.module.debug!;
  const setting = settingOf(unit);
  if (setting.describedUnits.size === 0) return;
  // The join cannot wait for a part.
  setting.format.ownDebugInfo?.();
  const { format, files, version } = setting;
  // Without a file 0 to name the directory, an assembler may take relative paths from wherever it runs.
  const needsWholePaths = version < 5 && !out.measure;
  for (const [path, number] of files.numbers) {
    out.sourceFile(number, needsWholePaths ? files.wholePath(path) : path, number === 0 ? files.directory : undefined);
    // Units then list their own files. One is still named, or an assembler run with -g would describe the assembly.
    if (setting.hasOwnLineTables) break;
  }
  if (!units.some(hasEntries)) return;
  for (const name of ["line", setting.rangeSection, setting.locationSection]) {
    out.section(format.debugSection(name));
    out.define(setting.label(name));
    if (version < 5 || name === "line") continue;
    out.address(4, { plus: setting.label(`${name}_end`), minus: setting.label(name), offset: -4n });
    out.integer(2, 5n);
    // Lists are found by their offsets, so the table has no index.
    out.bytes([setting.addressBytes, 0, 0, 0, 0, 0]);
  }
}

/**
 * Describes what the units are sure to need, so that the join finds it done. This thread is the only one at work by
 * then, while now others may be compiling.
 */
export function describeInAdvance(unit: Unit): void {
  const debug = unit.module.debug!;
  const signatures = groupBy(
    emittedFunctions(unit.module).flatMap((owner) => debug.attachedTo(owner)),
    ({ fields }) => fields.unit,
  );
  for (const node of debug.units.filter(hasEntries)) {
    const types = (signatures.get(node) ?? []).flatMap(({ fields }) => nodesOf(fields.type?.fields.types));
    new UnitTree(settingOf(unit).contextOf(node), settingOf(unit)).grow([], types);
  }
}

/** Gives nothing if the function's unit asks for nothing. Requires: the body has debug information. */
export function describerFor(
  out: Writer,
  code: Code,
  { body, findings }: Source,
  names: FunctionNames,
  unit: NativeLowering,
): FunctionDescriber | undefined {
  const owner = body.debug!.subprogram.fields.unit;
  const setting = settingOf(unit);
  if (!setting.describedUnits.has(owner)) return undefined;
  return new FunctionDescriber(out, code, body, findings!, unit, names, setting);
}

/** Writes the list of a unit's code, and gives its offset. */
function writeUnitRanges(out: Writer, shares: readonly FunctionShare[], index: number, setting: Setting): Address {
  const { version, addressBytes, rangeSection } = setting;
  const label = setting.label(`unit${index}`);
  out.section(setting.format.debugSection(rangeSection));
  out.label(label);
  for (const { start, end } of shares) {
    if (version === 5) out.bytes([RANGE_ENTRIES.startEnd]);
    out.address(addressBytes, { plus: start });
    out.address(addressBytes, { plus: end });
  }
  if (version === 5) out.bytes([END_OF_LIST]);
  else out.zeros(2 * addressBytes);
  return setting.offsetInto(rangeSection, label);
}

/** `dsymutil` rewrites DWARF 5's lists to use a table of addresses, but points to it only if the unit had one before. */
function needsAddressTable({ version, format }: Setting): boolean {
  return version === 5 && format.keepsDebugApart;
}

function writeEmptyAddressTable(out: Writer, setting: Setting): void {
  out.section(setting.format.debugSection("addr"));
  out.label(setting.label("addr"));
  out.integer(4, 4n);
  out.integer(2, 5n);
  out.bytes([setting.addressBytes, 0]);
  out.label(setting.label("addresses"));
}

/** Leaves the entry open. */
function openUnitEntry(
  { fields }: DebugNode,
  lines: string,
  ranges: Address | undefined,
  setting: Setting,
): FragmentWriter {
  const { filename = "", directory } = fields.file?.fields ?? {};
  const out = new FragmentWriter(setting);
  out.open(DW_TAG.compile_unit);
  if (fields.producer) out.string(DW_AT.producer, fields.producer);
  if (fields.language) out.unsigned(DW_AT.language, fields.language);
  out.string(DW_AT.name, filename);
  out.sectionOffset(DW_AT.stmt_list, setting.offsetInto("line", lines));
  if (directory) out.string(DW_AT.comp_dir, directory);
  if (ranges) {
    out.address(DW_AT.low_pc, 0);
    out.sectionOffset(DW_AT.ranges, ranges);
  }
  if (needsAddressTable(setting)) {
    out.sectionOffset(DW_AT.addr_base, setting.offsetInto("addr", setting.label("addresses")));
  }
  return out;
}

/** Goes after all functions. */
export function writeUnits(out: Writer, shares: readonly FunctionShare[], unit: Unit): void {
  const nodes = unit.module.debug!.units.filter(hasEntries);
  if (nodes.length === 0) return;
  const setting = settingOf(unit);
  const byUnit = groupBy(shares, (share) => share.unit);
  const encoder = new InfoEncoder(setting);
  nodes.forEach((node, index) => {
    const own = byUnit.get(keyOf(node)) ?? [];
    const ranges = own.length > 0 ? writeUnitRanges(out, own, index, setting) : undefined;
    const { children } = new UnitTree(setting.contextOf(node), setting).grow(own);
    const lines = setting.hasOwnLineTables ? new UnitLines(node, setting.label(`line${index}`), setting) : undefined;
    const entry = openUnitEntry(node, lines?.label ?? setting.label("line"), ranges, setting);
    writeMacros(out, entry, node, index, setting, lines);
    entry.close();
    writeAddressRanges(out, own, encoder.size, setting);
    encoder.addUnit(entry, children, lines?.renumber);
    lines?.write(out, own);
  });
  encoder.write(out);
  if (needsAddressTable(setting)) writeEmptyAddressTable(out, setting);
  for (const name of setting.version === 5 ? [setting.rangeSection, setting.locationSection] : []) {
    out.section(setting.format.debugSection(name));
    out.define(setting.label(`${name}_end`));
  }
  setting.format.ownDebugInfo?.().write(out, shares.map(({ notes }) => notes), unit);
}
