/**
 * Fills in a section's fixups, once everything has an address. The linker's formats and the JIT all use this.
 *
 * @module
 */

import type { ObjectFile, Relocation } from "../../core/object/file.ts";
import { DATA_FIELDS, DataFixup, fillData, type FixupInfo, isDataFixup, viaOf } from "../../core/object/fixup.ts";
import { type LinkedSection, LinkRefusal } from "../../core/object/image.ts";
import { tombstoneFor } from "./tombstones.ts";

/** What only the caller knows of a section's fixups. */
export interface Aiming {
  /**
   * Where a field leads, without its addend and less any `minus`. `place` is the field's own address. With `undefined`,
   * the field stays as it is.
   */
  readonly targetOf: (relocation: Relocation, place: number) => number | undefined;
  /** How to fill in a kind of field, where that is not as the encoding says. */
  readonly applierOf?: (relocation: Relocation) => FixupInfo["apply"];
}

/** Copies a section into `bytes`, which will be loaded at `address`, and fills in its fixups there. */
export function relocate(
  { encoding: { fixups }, layout }: ObjectFile,
  section: LinkedSection,
  bytes: Uint8Array,
  address: number,
  { targetOf, applierOf }: Aiming,
): void {
  bytes.set(section.bytes);
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let byOffset: ReadonlyMap<number, Relocation> | undefined;

  /** The fixup that gives a field its value: its own, or that of the instruction which it completes. */
  function leaderOf(relocation: Relocation): Relocation | undefined {
    if (isDataFixup(relocation.kind) || viaOf(relocation.kind, fixups) !== "partner") return relocation;
    byOffset ??= new Map(section.relocations.map((each) => [each.offset, each]));
    return byOffset.get(relocation.symbol.value + Number(relocation.addend));
  }

  function fill(relocation: Relocation): boolean {
    const { kind, offset } = relocation;
    const tombstone = tombstoneFor(relocation, section);
    if (tombstone !== undefined) {
      fillData(kind, bytes, offset, tombstone, layout.littleEndian);
      return true;
    }
    const leader = leaderOf(relocation);
    if (leader === undefined) return false;
    const place = address + leader.offset;
    const target = targetOf(leader, place);
    if (target === undefined) return true;
    const apply = applierOf?.(relocation) ?? fixups.get(kind)?.apply;
    if (apply) return apply(view, offset, target + Number(leader.addend), place);
    if (!isDataFixup(kind)) return false;
    const value = BigInt(DATA_FIELDS[kind].isDistance ? target - place : target) + BigInt(leader.addend);
    // An address wraps round in a whole word.
    return fillData(kind, bytes, offset, value, layout.littleEndian) || kind === DataFixup.absolute64;
  }

  for (const relocation of section.relocations) {
    if (relocation.kind === DataFixup.none || fill(relocation)) continue;
    const { name } = relocation.symbol;
    const what = name ? `"${name}"` : "a label";
    const message = `Cannot link: the address of ${what} does not fit where "${section.name}" uses it`;
    throw new LinkRefusal(message, section.input, name);
  }
}
