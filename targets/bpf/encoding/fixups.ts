/**
 * BPF's kinds of fixup, and their numbers in ELF. Distances count instructions, from the one after the jump.
 *
 * @module
 */

import {
  DataFixup,
  type ElfMachine,
  type FixupInfo,
  type FixupKind,
  isSigned,
  type MachineFixups,
} from "../../kit/mod.ts";

export enum Fixup {
  jump,
  longJump,
  call,
  address,
}

export function fixupsFor(littleEndian: boolean): MachineFixups {
  function distance(bits: 16 | 32, via: FixupInfo["via"]): FixupInfo {
    return {
      via,
      isRelative: true,
      apply(view, at, target, place): boolean {
        const count = (target - place) / 8 - 1;
        if (bits === 16) view.setInt16(at + 2, count, littleEndian);
        else view.setInt32(at + 4, count, littleEndian);
        return Number.isInteger(count) && isSigned(count, bits);
      },
    };
  }
  const address: FixupInfo = {
    via: "address",
    isRelative: false,
    apply(view, at, target): boolean {
      view.setInt32(at + 4, target, littleEndian);
      view.setInt32(at + 12, Math.floor(target / 2 ** 32), littleEndian);
      return true;
    },
  };
  return new Map([
    [Fixup.jump, distance(16, "address")],
    [Fixup.longJump, distance(32, "address")],
    [Fixup.call, distance(32, "call")],
    [Fixup.address, address],
  ]);
}

export const ELF_MACHINE: ElfMachine = {
  machine: 247,
  addends: "rel",
  namesLocalsBySection: true,
  relocations: new Map<FixupKind, number>([
    [DataFixup.none, 0], // R_BPF_NONE
    [Fixup.address, 1], // R_BPF_64_64
    [DataFixup.absolute64, 2], // R_BPF_64_ABS64
    [DataFixup.absolute32, 3], // R_BPF_64_ABS32
    [Fixup.call, 10], // R_BPF_64_32
  ]),
};
