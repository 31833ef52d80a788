/**
 * x86-64's kinds of fixup, and their numbers in the System V ABI.
 *
 * @module
 */

import type { ElfMachine } from "../../../core/object/elf.ts";
import {
  ABSOLUTE,
  DataFixup,
  distanceIn,
  type FixupKind,
  type MachineFixups,
  THREAD,
} from "../../../core/object/fixup.ts";

export enum Fixup {
  pcRelative8,
  pcRelative32,
  /** The distance to a function, or to the linker's stub for it. */
  call,
  /** An address that the processor extends from 32 bits, with its sign. */
  absolute32Signed,
  /** The distance to the symbol's word in the GOT. */
  got,
  /** A `got` in a call or a jump, which a linker may make a direct one. */
  gotTransfer,
  /** A `got` in a 64-bit load, which a linker may turn into `lea`. */
  gotLoad,
  generalDynamic,
  initialExec,
  localExec,
}

export const FIXUPS: MachineFixups = new Map([
  [Fixup.pcRelative8, distanceIn(1)],
  [Fixup.pcRelative32, distanceIn(4)],
  [Fixup.call, distanceIn(4, "call")],
  [Fixup.absolute32Signed, ABSOLUTE],
  [Fixup.got, distanceIn(4, "got")],
  [Fixup.gotTransfer, distanceIn(4, "got")],
  [Fixup.gotLoad, distanceIn(4, "got")],
  [Fixup.generalDynamic, THREAD],
  [Fixup.initialExec, THREAD],
  [Fixup.localExec, THREAD],
]);

export const ELF_MACHINE: ElfMachine = {
  machine: 62,
  addends: "rela",
  relocations: new Map<FixupKind, number>([
    [DataFixup.none, 0], // R_X86_64_NONE
    [DataFixup.absolute8, 14], // R_X86_64_8
    [DataFixup.absolute16, 12], // R_X86_64_16
    [DataFixup.absolute32, 10], // R_X86_64_32
    [DataFixup.absolute64, 1], // R_X86_64_64
    [DataFixup.relative8, 15], // R_X86_64_PC8
    [DataFixup.relative16, 13], // R_X86_64_PC16
    [DataFixup.relative32, 2], // R_X86_64_PC32
    [DataFixup.relative64, 24], // R_X86_64_PC64
    [Fixup.pcRelative8, 15], // R_X86_64_PC8
    [Fixup.pcRelative32, 2], // R_X86_64_PC32
    [Fixup.call, 4], // R_X86_64_PLT32
    [Fixup.absolute32Signed, 11], // R_X86_64_32S
    [Fixup.got, 9], // R_X86_64_GOTPCREL
    [Fixup.gotTransfer, 41], // R_X86_64_GOTPCRELX
    [Fixup.gotLoad, 42], // R_X86_64_REX_GOTPCRELX
    [Fixup.generalDynamic, 19], // R_X86_64_TLSGD
    [Fixup.initialExec, 22], // R_X86_64_GOTTPOFF
    [Fixup.localExec, 23], // R_X86_64_TPOFF32
  ]),
};
