/**
 * A fixup is a field in code or data that depends on an address. Its kind says how the field is filled in, and belongs
 * to the machine. A fixup that only a linker can fill in becomes a relocation, whose number belongs to the file format.
 *
 * @module
 */

import { isSigned } from "../machine/encoding.ts";

/** A `DataFixup`, or one of a machine's own kinds, which have lower numbers. */
export type FixupKind = number;

/** The kinds of fixup that every machine has. Each fills a whole integer, in the module's byte order. */
export enum DataFixup {
  /** Fills nothing, but keeps its symbol's section in the link. */
  none = 256,
  absolute8,
  absolute16,
  absolute32,
  absolute64,
  /** The distance from the field to the address. */
  relative8,
  relative16,
  relative32,
  relative64,
  /** The distance from the field to a word that the linker makes, and that holds the address. */
  gotRelative32,
  /** The distance from the start of the loaded image, and from the start of the address's own section there. */
  imageRelative32,
  sectionRelative32,
  /** A thread-local variable's offset in its image's part of a thread's data. */
  threadRelative64,
  threadRelative32,
}

/** What a kind of fixup means. */
export interface FixupInfo {
  /**
   * Where the field leads: to the symbol itself, to a word that holds its address, to code that calls it, into a
   * thread's data, or to the instruction whose fixup it completes.
   */
  readonly via: "address" | "got" | "call" | "thread" | "partner";
  /** The field depends only on the distance to its target, so within one section it needs no linker. */
  readonly isRelative: boolean;
  /**
   * Fills in the field at `bytes[at]`, which is loaded at `place`, and gives false if `target` is out of its range.
   * `target` includes the addend. A kind that only a linker can fill in has no such function.
   */
  readonly apply?: (bytes: DataView, at: number, target: number, place: number) => boolean;
  /**
   * Where relocations have no addends, stores one in the field, and gives false if it has no room. Without this, `apply`
   * fills in the field as if the symbol, and the field itself, were at address zero.
   */
  readonly holdAddend?: (bytes: DataView, at: number, addend: number) => boolean;
  /**
   * Its relocation names even a private label, and not that label's section: the field has no room for an offset in a
   * section, or the linker needs the label's type.
   */
  readonly needsSymbol?: boolean;
  /** For a jump: the tag of the instruction set that it lands in. A function in another is left to the linker. */
  readonly landsIn?: number;
}

/** A machine's own kinds of fixup. */
export type MachineFixups = ReadonlyMap<FixupKind, FixupInfo>;

/** A field that takes part of an address, and that only a linker fills in. */
export const ABSOLUTE: FixupInfo = { via: "address", isRelative: false };

/** A field in a sequence that reaches a thread-local variable. Only a linker fills it in. */
export const THREAD: FixupInfo = { via: "thread", isRelative: false };

/** A little-endian field of an instruction that holds the distance to its target. */
export function distanceIn(size: 1 | 4, via: FixupInfo["via"] = "address"): FixupInfo {
  return {
    via,
    isRelative: via !== "got",
    apply(bytes, at, target, place): boolean {
      const distance = target - place;
      if (size === 4) bytes.setInt32(at, distance, true);
      else bytes.setInt8(at, distance);
      return isSigned(distance, 8 * size);
    },
  };
}

/** Whether a kind is a `DataFixup`, and not a machine's own. */
export function isDataFixup(kind: FixupKind): boolean {
  return kind >= DataFixup.none;
}

/** The integer that a `DataFixup` fills. */
export interface DataField {
  readonly bytes: number;
  /** It holds a distance from itself, and not an address. */
  readonly isDistance: boolean;
  readonly via: "address" | "got" | "thread";
}

/** By `DataFixup`. */
export const DATA_FIELDS: Readonly<Record<FixupKind, DataField>> = {
  [DataFixup.none]: { bytes: 0, isDistance: false, via: "address" },
  [DataFixup.absolute8]: { bytes: 1, isDistance: false, via: "address" },
  [DataFixup.absolute16]: { bytes: 2, isDistance: false, via: "address" },
  [DataFixup.absolute32]: { bytes: 4, isDistance: false, via: "address" },
  [DataFixup.absolute64]: { bytes: 8, isDistance: false, via: "address" },
  [DataFixup.relative8]: { bytes: 1, isDistance: true, via: "address" },
  [DataFixup.relative16]: { bytes: 2, isDistance: true, via: "address" },
  [DataFixup.relative32]: { bytes: 4, isDistance: true, via: "address" },
  [DataFixup.relative64]: { bytes: 8, isDistance: true, via: "address" },
  [DataFixup.gotRelative32]: { bytes: 4, isDistance: true, via: "got" },
  [DataFixup.imageRelative32]: { bytes: 4, isDistance: false, via: "address" },
  [DataFixup.sectionRelative32]: { bytes: 4, isDistance: false, via: "address" },
  [DataFixup.threadRelative64]: { bytes: 8, isDistance: false, via: "thread" },
  [DataFixup.threadRelative32]: { bytes: 4, isDistance: false, via: "thread" },
};

/** The fixup for an address in 1, 2, 4 or 8 bytes. */
export function absoluteFixup(bytes: number): DataFixup {
  return DataFixup.absolute8 + 31 - Math.clz32(bytes);
}

/** The fixup for a distance in 1, 2, 4 or 8 bytes. */
export function relativeFixup(bytes: number): DataFixup {
  return DataFixup.relative8 + 31 - Math.clz32(bytes);
}

/** Where a field of any kind leads. */
export function viaOf(kind: FixupKind, fixups: MachineFixups): FixupInfo["via"] {
  return isDataFixup(kind) ? DATA_FIELDS[kind].via : fixups.get(kind)!.via;
}

/** Stores a data fixup's value at `bytes[at]`. Gives false if only its low bits had room. */
export function fillData(
  kind: DataFixup,
  bytes: Uint8Array,
  at: number,
  value: bigint,
  littleEndian: boolean,
): boolean {
  const { bytes: size, isDistance } = DATA_FIELDS[kind];
  for (let i = 0; i < size; i++) {
    bytes[at + (littleEndian ? i : size - 1 - i)] = Number(value >> BigInt(8 * i) & 0xffn);
  }
  return value === BigInt.asIntN(8 * size, value) || !isDistance && value === BigInt.asUintN(8 * size, value);
}
