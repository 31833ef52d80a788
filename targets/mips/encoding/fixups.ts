/**
 * MIPS's kinds of fixup. Relocations have no addends, so each field holds its own.
 *
 * @module
 */

import { DataFixup, type FixupInfo, type FixupKind, isSigned, type MachineFixups, THREAD } from "../../kit/mod.ts";

/** An address is reached as its high 16 bits, rounded so that the low 16 can be added with their sign. */
export enum Fixup {
  branch,
  jump,
  high,
  low,
  /** A global symbol's entry in the GOT, or the entry for a local symbol's high part. */
  got,
  call,
  generalDynamic,
  initialExec,
  localExecHigh,
  localExecLow,
  /** The parts of a distance within a function. */
  distanceHigh,
  distanceLow,
}

/** The fixup that each operator asks for, as in `%hi(name)`. */
export const OPERATORS: ReadonlyMap<string, Fixup> = new Map([
  ["%hi", Fixup.high],
  ["%lo", Fixup.low],
  ["%got", Fixup.got],
  ["%call16", Fixup.call],
  ["%tlsgd", Fixup.generalDynamic],
  ["%gottprel", Fixup.initialExec],
  ["%tprel_hi", Fixup.localExecHigh],
  ["%tprel_lo", Fixup.localExecLow],
]);

export const highOf = (value: number): number => value + 0x8000 >>> 16;
export const lowOf = (value: number): number => value & 0xffff;

/** The immediate field takes this part of any value. */
function half(part: (value: number) => number, isRelative = false): FixupInfo {
  return {
    via: "address",
    isRelative,
    apply(bytes, at, target, place): boolean {
      bytes.setUint16(at, part(isRelative ? target - place : target), true);
      return true;
    },
  };
}

/** It counts words from the delay slot. */
const BRANCH: FixupInfo = {
  via: "address",
  isRelative: true,
  apply(bytes, at, target, place): boolean {
    const distance = target - place - 4;
    bytes.setInt16(at, distance >> 2, true);
    return distance % 4 === 0 && isSigned(distance, 18);
  },
};

const JUMP: FixupInfo = {
  via: "call",
  isRelative: false,
  holdAddend(bytes, at, addend): boolean {
    bytes.setInt32(at, bytes.getInt32(at, true) | addend >> 2 & 0x3ffffff, true);
    return addend % 4 === 0 && isSigned(addend, 28);
  },
};

export const FIXUPS: MachineFixups = new Map<FixupKind, FixupInfo>([
  [Fixup.branch, BRANCH],
  [Fixup.jump, JUMP],
  [Fixup.high, half(highOf)],
  [Fixup.low, half(lowOf)],
  // It must name what its low part does, which may be a section.
  [Fixup.got, half(highOf)],
  [Fixup.call, { via: "got", isRelative: false }],
  [Fixup.generalDynamic, THREAD],
  [Fixup.initialExec, THREAD],
  [Fixup.localExecHigh, THREAD],
  [Fixup.localExecLow, THREAD],
  [Fixup.distanceHigh, half(highOf, true)],
  [Fixup.distanceLow, half(lowOf, true)],
]);

export const RELOCATIONS: ReadonlyMap<FixupKind, number> = new Map<FixupKind, number>([
  [DataFixup.none, 0], // R_MIPS_NONE
  [DataFixup.absolute32, 2], // R_MIPS_32
  [DataFixup.relative32, 248], // R_MIPS_PC32
  [DataFixup.threadRelative32, 39], // R_MIPS_TLS_DTPREL32
  [Fixup.jump, 4], // R_MIPS_26
  [Fixup.high, 5], // R_MIPS_HI16
  [Fixup.low, 6], // R_MIPS_LO16
  [Fixup.got, 9], // R_MIPS_GOT16
  [Fixup.branch, 10], // R_MIPS_PC16
  [Fixup.call, 11], // R_MIPS_CALL16
  [Fixup.generalDynamic, 42], // R_MIPS_TLS_GD
  [Fixup.initialExec, 46], // R_MIPS_TLS_GOTTPREL
  [Fixup.localExecHigh, 49], // R_MIPS_TLS_TPREL_HI16
  [Fixup.localExecLow, 50], // R_MIPS_TLS_TPREL_LO16
]);
