/**
 * SystemZ's kinds of fixup, and their numbers in its supplement to ELF.
 *
 * @module
 */

import { isSigned } from "../../../core/machine/encoding.ts";
import type { ElfMachine } from "../../../core/object/elf.ts";
import { DataFixup, type FixupInfo, type FixupKind, type MachineFixups, THREAD } from "../../../core/object/fixup.ts";

export enum Fixup {
  /** Distances in halfwords, of 16 and of 32 bits: to a symbol, to its stub, and to its words in the GOT. */
  near,
  far,
  nearCall,
  farCall,
  gotEntry,
  initialExec,
  /** These mark a call to `__tls_get_offset`. */
  generalDynamicCall,
  localDynamicCall,
  /** Doublewords of data. */
  generalDynamic,
  localDynamic,
  localExec,
}

function inHalfwords(bits: 16 | 32, via: FixupInfo["via"]): FixupInfo {
  return {
    via,
    isRelative: via !== "got",
    apply(bytes, at, target, place): boolean {
      const distance = (target - place) / 2;
      if (bits === 16) bytes.setInt16(at, distance);
      else bytes.setInt32(at, distance);
      return Number.isInteger(distance) && isSigned(distance, bits);
    },
  };
}

const KINDS: readonly (readonly [Fixup, FixupInfo, relocation: number])[] = [
  [Fixup.near, inHalfwords(16, "address"), 17], // R_390_PC16DBL
  [Fixup.far, inHalfwords(32, "address"), 19], // R_390_PC32DBL
  [Fixup.nearCall, inHalfwords(16, "call"), 18], // R_390_PLT16DBL
  [Fixup.farCall, inHalfwords(32, "call"), 20], // R_390_PLT32DBL
  [Fixup.gotEntry, inHalfwords(32, "got"), 26], // R_390_GOTENT
  [Fixup.initialExec, THREAD, 49], // R_390_TLS_IEENT
  [Fixup.generalDynamicCall, THREAD, 38], // R_390_TLS_GDCALL
  [Fixup.localDynamicCall, THREAD, 39], // R_390_TLS_LDCALL
  [Fixup.generalDynamic, THREAD, 41], // R_390_TLS_GD64
  [Fixup.localDynamic, THREAD, 46], // R_390_TLS_LDM64
  [Fixup.localExec, THREAD, 51], // R_390_TLS_LE64
];

export const FIXUPS: MachineFixups = new Map(KINDS.map(([kind, info]) => [kind, info]));

/** By the width of a distance, and then by its symbol's modifier. */
export const DISTANCE_FIXUPS: Readonly<Record<number, ReadonlyMap<string, Fixup>>> = {
  16: new Map([["", Fixup.near], ["PLT", Fixup.nearCall]]),
  32: new Map([
    ["", Fixup.far],
    ["PLT", Fixup.farCall],
    ["GOT", Fixup.gotEntry],
    ["GOTENT", Fixup.gotEntry],
    ["INDNTPOFF", Fixup.initialExec],
  ]),
};

/** Those of a doubleword, by its symbol's modifier. */
export const DATA_FIXUPS: ReadonlyMap<string, FixupKind> = new Map<string, FixupKind>([
  ["TLSGD", Fixup.generalDynamic],
  ["TLSLDM", Fixup.localDynamic],
  ["NTPOFF", Fixup.localExec],
  ["DTPOFF", DataFixup.threadRelative64],
]);

export const ELF_MACHINE: ElfMachine = {
  machine: 22,
  addends: "rela",
  relocations: new Map<FixupKind, number>([
    [DataFixup.none, 0], // R_390_NONE
    [DataFixup.absolute8, 1], // R_390_8
    [DataFixup.absolute16, 3], // R_390_16
    [DataFixup.absolute32, 4], // R_390_32
    [DataFixup.absolute64, 22], // R_390_64
    [DataFixup.relative16, 16], // R_390_PC16
    [DataFixup.relative32, 5], // R_390_PC32
    [DataFixup.relative64, 23], // R_390_PC64
    [DataFixup.threadRelative64, 53], // R_390_TLS_LDO64
    ...KINDS.map(([kind, , relocation]) => [kind, relocation] as const),
  ]),
};
