/**
 * What all of a module's DWARF depends on. Each thread works it out once.
 *
 * @module
 */

import { storeBytes } from "../../../core/dag/value_type.ts";
import type { DebugNode } from "../../../core/ir/debug/node.ts";
import type { Module } from "../../../core/ir/module.ts";
import type { ObjectFormat } from "../../../core/object/format.ts";
import type { Address } from "../../../core/object/writer.ts";
import type { Unit } from "../../../core/target/target.ts";
import { EmissionKind } from "./constants.ts";
import type { UnitContext } from "./describe/context.ts";
import { FileTable } from "./files.ts";
import { dwarfVersionOf } from "../module.ts";

export class Setting {
  readonly version: number;
  readonly addressBytes: number;
  readonly littleEndian: boolean;
  readonly files: FileTable;
  /** The sections of range lists and of location lists, whose names depend on the version. */
  readonly rangeSection: string;
  readonly locationSection: string;
  /** Each unit that has entries spells out a line table of its own, and no other has any rows. */
  readonly hasOwnLineTables: boolean;
  /** Those whose functions have rows at least. */
  readonly describedUnits: ReadonlySet<DebugNode | undefined>;
  readonly #contexts = new Map<DebugNode, UnitContext>();

  constructor(readonly module: Module, readonly format: ObjectFormat) {
    this.version = dwarfVersionOf(module);
    const pointerBytes = storeBytes(module.layout.pointer());
    this.addressBytes = format.debugAddressBytes ?? pointerBytes;
    this.littleEndian = module.layout.littleEndian;
    this.files = new FileTable(module);
    this.rangeSection = this.version === 5 ? "rnglists" : "ranges";
    this.locationSection = this.version === 5 ? "loclists" : "loc";
    const units = module.debug!.units.filter((unit) => emissionOf(unit) !== EmissionKind.NoDebug);
    // An assembler makes only one table, and gives it addresses of four bytes at least.
    this.hasOwnLineTables = units.filter(hasEntries).length > (pointerBytes < 4 ? 0 : 1);
    this.describedUnits = new Set(this.hasOwnLineTables ? units.filter(hasEntries) : units);
  }

  contextOf(unit: DebugNode): UnitContext {
    if (!this.#contexts.has(unit)) {
      const { module, format: { symbolName, threadOperand, debugAddressBytes } } = this;
      this.#contexts.set(unit, {
        module,
        unit,
        symbolOf: symbolName,
        threadOperandBytes: threadOperand?.bytes,
        sizesPointers: debugAddressBytes !== undefined,
      });
    }
    return this.#contexts.get(unit)!;
  }

  /** The label at the start of the module's part of a section, or of something else that it has one of. */
  label(name: string): string {
    return `${this.format.labelPrefix}debug_${name}`;
  }

  /** What gives, in four bytes, how far a place lies into a debug section. */
  offsetInto(section: string, plus: string, offset?: bigint): Address {
    const { keepsDebugApart, debugOrigin } = this.format;
    return { plus, offset, minus: keepsDebugApart ? this.label(section) : undefined, origin: debugOrigin };
  }
}

const settings = new WeakMap<Module, Setting>();

/** Requires: the module has debug information, and the target is native. */
export function settingOf({ module, target }: Pick<Unit, "module" | "target">): Setting {
  if (!settings.has(module)) settings.set(module, new Setting(module, target.format!));
  return settings.get(module)!;
}

export function emissionOf(unit: DebugNode | undefined): EmissionKind {
  return unit?.fields.emissionKind ?? EmissionKind.NoDebug;
}

/** Whether the unit asks for entries, and not for lines alone or for nothing. */
export function hasEntries(unit: DebugNode): boolean {
  return emissionOf(unit) === EmissionKind.FullDebug || emissionOf(unit) === EmissionKind.LineTablesOnly;
}
