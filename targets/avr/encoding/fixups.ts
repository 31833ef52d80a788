/**
 * AVR's kinds of fixup. Each has its relocation's number in ELF. Our objects do not say that they are prepared for
 * relaxing, so distances within our code are final.
 *
 * @module
 */

import { DataFixup, type FixupInfo, type FixupKind, isSigned, type MachineFixups } from "../../kit/mod.ts";

export enum Fixup {
  branch = 2,
  jump = 3,
  codePointer = 5,
  call = 18,
  byte = 19,
  address = 4,
}

/** By the operators round a symbol, from the outside in: the kind, and the part of the address that it takes. */
// deno-fmt-ignore
export const PARTS: Readonly<Record<string, readonly [kind: FixupKind, shift: number] | undefined>> = {
  "lo8": [6, 0], "hi8": [7, 8], "hh8": [8, 16], "hhi8": [22, 24],
  "lo8 -": [9, 0], "hi8 -": [10, 8], "hh8 -": [11, 16], "hhi8 -": [23, 24],
  "lo8 pm": [12, 1], "hi8 pm": [13, 9], "hh8 pm": [14, 17],
  "lo8 - pm": [15, 1], "hi8 - pm": [16, 9], "hh8 - pm": [17, 17],
  "lo8 gs": [24, 1], "hi8 gs": [25, 9],
};

/** The byte of a number that the operators take. */
export function partOf(operators: string, value: number): number {
  return (operators.includes("-") ? -value : value) >> PARTS[operators]![1] & 0xff;
}

function orInto(bytes: DataView, at: number, bits: number): void {
  bytes.setUint16(at, bytes.getUint16(at, true) | bits, true);
}

/** `wraps` is for a device so small that a jump reaches everywhere, by going round its end. */
function relative(bits: number, shift: number, wraps: boolean): FixupInfo {
  return {
    via: "address",
    isRelative: true,
    apply(bytes, at, target, place): boolean {
      const words = (target - place - 2) / 2;
      orInto(bytes, at, (words & (1 << bits) - 1) << shift);
      return Number.isInteger(words) && isSigned(words, wraps ? bits + 1 : bits);
    },
  };
}

/** Assembly may give it a symbol that turns out to be a number. */
function constantByte(valueOf: (target: number) => number): FixupInfo {
  return {
    via: "address",
    isRelative: false,
    apply(bytes, at, target): boolean {
      const value = valueOf(target);
      orInto(bytes, at, (value & 0xf0) << 4 | value & 0xf);
      return isSigned(value, 9);
    },
  };
}

const LINKED: FixupInfo = { via: "address", isRelative: false };

export function fixupsFor(wraps: boolean): MachineFixups {
  return new Map<FixupKind, FixupInfo>([
    [Fixup.branch, relative(7, 3, false)],
    [Fixup.jump, relative(12, 0, wraps)],
    [Fixup.byte, constantByte((target) => target)],
    ...[Fixup.codePointer, Fixup.call, Fixup.address].map((kind) => [kind, LINKED] as const),
    ...Object.entries(PARTS).map(([operators, part]) =>
      [part![0], constantByte((target) => partOf(operators, target))] as const
    ),
  ]);
}

export function relocationsFor(fixups: MachineFixups): ReadonlyMap<FixupKind, number> {
  return new Map<FixupKind, number>([
    [DataFixup.none, 0], // R_AVR_NONE
    [DataFixup.absolute32, 1], // R_AVR_32
    [DataFixup.absolute16, 4], // R_AVR_16
    [DataFixup.absolute8, 26], // R_AVR_8
    [DataFixup.relative32, 36], // R_AVR_32_PCREL
    ...[...fixups.keys()].map((kind) => [kind, kind] as const),
  ]);
}
