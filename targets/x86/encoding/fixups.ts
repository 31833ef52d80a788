/**
 * x86-64's kinds of fixup, and their numbers in the System V ABI and in COFF.
 *
 * @module
 */

import { isSigned } from "../../../core/machine/encoding.ts";
import type { CoffMachine } from "../../../core/object/coff.ts";
import type { ElfMachine } from "../../../core/object/elf.ts";
import {
  ABSOLUTE,
  DataFixup,
  distanceIn,
  type FixupInfo,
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
  /** The distance to the GOT itself, in 32 bits and in 64. */
  gotStart32,
  gotStart64,
  /** The 64-bit distance from the GOT to the symbol, and to its word there. */
  fromGot,
  withinGot,
  generalDynamic,
  initialExec,
  localExec,
  /** Only assembly asks for these. */
  localExec64,
  localDynamic,
  moduleOffset,
  descriptor,
  descriptorCall,
  /** Mach-O's: as `gotLoad`, for the address of a thread-local variable's descriptor. */
  threadVariable,
}

const SIGNED_LONG: FixupInfo = {
  ...ABSOLUTE,
  apply(bytes, at, target): boolean {
    bytes.setInt32(at, target, true);
    return isSigned(target, 32);
  },
};
/** An instruction that names this symbol gets the distance to it. */
export const GOT_NAME = "_GLOBAL_OFFSET_TABLE_";

export const FIXUPS: MachineFixups = new Map([
  [Fixup.pcRelative8, distanceIn(1)],
  [Fixup.pcRelative32, distanceIn(4)],
  [Fixup.call, distanceIn(4, "call")],
  [Fixup.absolute32Signed, SIGNED_LONG],
  [Fixup.got, distanceIn(4, "got")],
  [Fixup.gotTransfer, distanceIn(4, "got")],
  [Fixup.gotLoad, distanceIn(4, "got")],
  [Fixup.gotStart32, ABSOLUTE],
  [Fixup.gotStart64, ABSOLUTE],
  [Fixup.fromGot, ABSOLUTE],
  [Fixup.withinGot, { via: "got", isRelative: false }],
  [Fixup.generalDynamic, THREAD],
  [Fixup.initialExec, THREAD],
  [Fixup.localExec, THREAD],
  [Fixup.localExec64, THREAD],
  [Fixup.localDynamic, THREAD],
  [Fixup.moduleOffset, THREAD],
  [Fixup.descriptor, THREAD],
  [Fixup.descriptorCall, THREAD],
  [Fixup.threadVariable, { ...distanceIn(4, "thread"), isRelative: false }],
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
    [DataFixup.threadRelative64, 17], // R_X86_64_DTPOFF64
    [Fixup.pcRelative8, 15], // R_X86_64_PC8
    [Fixup.pcRelative32, 2], // R_X86_64_PC32
    [Fixup.call, 4], // R_X86_64_PLT32
    [Fixup.absolute32Signed, 11], // R_X86_64_32S
    [Fixup.got, 9], // R_X86_64_GOTPCREL
    [Fixup.gotTransfer, 41], // R_X86_64_GOTPCRELX
    [Fixup.gotLoad, 42], // R_X86_64_REX_GOTPCRELX
    [Fixup.gotStart32, 26], // R_X86_64_GOTPC32
    [Fixup.gotStart64, 29], // R_X86_64_GOTPC64
    [Fixup.fromGot, 25], // R_X86_64_GOTOFF64
    [Fixup.withinGot, 27], // R_X86_64_GOT64
    [Fixup.generalDynamic, 19], // R_X86_64_TLSGD
    [Fixup.initialExec, 22], // R_X86_64_GOTTPOFF
    [Fixup.localExec, 23], // R_X86_64_TPOFF32
    [Fixup.localExec64, 18], // R_X86_64_TPOFF64
    [Fixup.localDynamic, 20], // R_X86_64_TLSLD
    [Fixup.moduleOffset, 21], // R_X86_64_DTPOFF32
    [Fixup.descriptor, 34], // R_X86_64_GOTPC32_TLSDESC
    [Fixup.descriptorCall, 35], // R_X86_64_TLSDESC_CALL
  ]),
};

const REL32 = 4;

export const COFF_MACHINE: CoffMachine = {
  machine: 0x8664,
  relative: REL32,
  relocations: new Map<FixupKind, number>([
    [DataFixup.absolute64, 1], // IMAGE_REL_AMD64_ADDR64
    [DataFixup.absolute32, 2], // IMAGE_REL_AMD64_ADDR32
    [Fixup.absolute32Signed, 2],
    [DataFixup.imageRelative32, 3], // IMAGE_REL_AMD64_ADDR32NB
    [DataFixup.relative32, REL32],
    [Fixup.pcRelative32, REL32],
    [Fixup.call, REL32],
    [DataFixup.sectionRelative32, 11], // IMAGE_REL_AMD64_SECREL
  ]),
};
