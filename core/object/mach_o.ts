/**
 * What Mach-O needs to know of a machine, and of the system that a program is for.
 *
 * @module
 */

import type { Register } from "../machine/register.ts";
import type { FixupKind } from "./fixup.ts";
import type { StubTemplate } from "./image.ts";

/** A system and its oldest release that a program runs on. */
export interface Deployment {
  readonly platform: "macos" | "ios" | "iossimulator" | "macCatalyst";
  /** Major, minor and patch. */
  readonly version: readonly number[];
  /** The triple names no release, so `version` is only the oldest that we serve. */
  readonly isAssumed: boolean;
}

/** A relocation's `r_type` and `r_pcrel`, for a field of four bytes. */
export interface MachORelocationType {
  readonly type: number;
  readonly isRelative: boolean;
}

/** A frame as it stands between its prologue and its epilogues. */
export interface SettledFrame {
  /** The CFA is `offset` bytes above this register. */
  readonly base: Register;
  readonly offset: number;
  /** Each saved register's offset from the CFA. */
  readonly saved: ReadonlyMap<Register, number>;
}

/** A machine's numbers in Mach-O. */
export interface MachOMachine {
  readonly cpuType: number;
  readonly cpuSubtype: number;
  /** The relocation for each kind of fixup that has one, but for plain addresses and their differences. */
  readonly relocations: ReadonlyMap<FixupKind, MachORelocationType>;
  /** Chooses among the relocations that a kind may become, by the instruction whose field is at `bytes[at]`. */
  readonly refine?: (type: number, bytes: Uint8Array, at: number, addend: number) => number;
  /** The relocation that subtracts its symbol from that of the next one. */
  readonly subtractor: number;
  /**
   * The relocation that carries the next one's addend. Without it, the field holds the addend, and distances count from
   * the field's end.
   */
  readonly addend?: number;
  /** Whether `addend` may precede a relocation of this type. */
  readonly takesAddend?: (type: number) => boolean;
  /** The linker reads the distances in DWARF's unwind tables from their fields, so those get no relocations. */
  readonly fillsUnwindDistances: boolean;
  /** A frame's compact unwind encoding, if it has one. */
  readonly compactEncoding: (frame: SettledFrame) => number | undefined;
  /** The compact encoding that sends an unwinder to DWARF's tables. */
  readonly dwarfEncoding: number;
  readonly pageBytes: number;
  /** How an executable calls a library's function. */
  readonly stub: StubTemplate;
}

/** The numbers of the platforms in a build version. */
export const PLATFORM_NUMBERS: Readonly<Record<Deployment["platform"], number>> = {
  macos: 1,
  ios: 2,
  macCatalyst: 6,
  iossimulator: 7,
};

/** A version as load commands hold it. */
export function packedVersion([major = 0, minor = 0, patch = 0]: readonly number[]): number {
  return major << 16 | minor << 8 | patch;
}
