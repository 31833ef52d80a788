/**
 * RISC-V's kinds of fixup, and their numbers in its ELF psABI. None asks the linker to relax, so distances within
 * our code are final.
 *
 * @module
 */

import {
  ABSOLUTE,
  DataFixup,
  type ElfMachine,
  type FixupInfo,
  type FixupKind,
  isSigned,
  type MachineFixups,
  THREAD,
} from "../../kit/mod.ts";

/** An address is reached as its high 20 bits, and the low 12 that remain. */
export enum Fixup {
  branch,
  jump,
  call,
  compressedBranch,
  compressedJump,
  gotHigh,
  initialExecHigh,
  generalDynamicHigh,
  pcRelativeHigh,
  pcRelativeLow,
  localExecHigh,
  localExecLow,
  // Only assembly asks for the rest.
  high,
  low,
  storeLow,
  pcRelativeStoreLow,
  localExecStoreLow,
}

/** The fixup that each operator asks for, as in `%pcrel_hi(name)`. */
export const OPERATORS: Readonly<Record<string, Fixup>> = {
  got_pcrel_hi: Fixup.gotHigh,
  tls_ie_pcrel_hi: Fixup.initialExecHigh,
  tls_gd_pcrel_hi: Fixup.generalDynamicHigh,
  pcrel_hi: Fixup.pcRelativeHigh,
  pcrel_lo: Fixup.pcRelativeLow,
  tprel_hi: Fixup.localExecHigh,
  tprel_lo: Fixup.localExecLow,
};

/** Puts the value's bits with these numbers at `top` and on down. -1 skips a place. */
export function scatterBits(value: number, top: number, numbers: readonly number[]): number {
  return numbers.reduce((all, number, i) => number < 0 ? all : all | (value >> number & 1) << top - i, 0);
}

function jump(bytes: 2 | 4, bits: number, place: (distance: number) => number): FixupInfo {
  return {
    via: "address",
    isRelative: true,
    apply(view, at, target, from): boolean {
      if (bytes === 2) view.setUint16(at, view.getUint16(at, true) | place(target - from), true);
      else view.setInt32(at, view.getInt32(at, true) | place(target - from), true);
      return (target - from) % 2 === 0 && isSigned(target - from, bits);
    },
  };
}

const LONG_JUMP: FixupInfo = {
  via: "call",
  isRelative: true,
  apply(view, at, target, from): boolean {
    const distance = target - from;
    view.setInt32(at, view.getInt32(at, true) | distance + 0x800 & ~0xfff, true);
    view.setInt32(at + 4, view.getInt32(at + 4, true) | distance << 20, true);
    return isSigned(distance + 0x800, 32);
  },
};

export const FIXUPS: MachineFixups = new Map<FixupKind, FixupInfo>([
  [Fixup.call, LONG_JUMP],
  [
    Fixup.branch,
    jump(4, 13, (far) => scatterBits(far, 31, [12, 10, 9, 8, 7, 6, 5]) | scatterBits(far, 11, [4, 3, 2, 1, 11])),
  ],
  [
    Fixup.jump,
    jump(4, 21, (far) => (far >> 20 & 1) << 31 | (far & 0x7fe) << 20 | (far & 0x800) << 9 | far & 0xff000),
  ],
  [Fixup.compressedBranch, jump(2, 9, (far) => scatterBits(far, 12, [8, 4, 3, -1, -1, -1, 7, 6, 2, 1, 5]))],
  [Fixup.compressedJump, jump(2, 12, (far) => scatterBits(far, 12, [11, 4, 9, 8, 10, 6, 7, 3, 2, 1, 5]))],
  [Fixup.gotHigh, { via: "got", isRelative: false }],
  [Fixup.initialExecHigh, THREAD],
  [Fixup.generalDynamicHigh, THREAD],
  [Fixup.pcRelativeHigh, ABSOLUTE],
  [Fixup.pcRelativeLow, { via: "partner", isRelative: false }],
  [Fixup.localExecHigh, THREAD],
  [Fixup.localExecLow, THREAD],
  [Fixup.high, ABSOLUTE],
  [Fixup.low, ABSOLUTE],
  [Fixup.storeLow, ABSOLUTE],
  [Fixup.pcRelativeStoreLow, { via: "partner", isRelative: false }],
  [Fixup.localExecStoreLow, THREAD],
]);

/** All but the header's flags, which depend on the features. */
export const ELF_MACHINE: ElfMachine = {
  machine: 243,
  addends: "rela",
  relocations: new Map<FixupKind, number>([
    [DataFixup.none, 0], // R_RISCV_NONE
    [DataFixup.absolute32, 1], // R_RISCV_32
    [DataFixup.absolute64, 2], // R_RISCV_64
    [DataFixup.relative32, 57], // R_RISCV_32_PCREL
    [Fixup.branch, 16], // R_RISCV_BRANCH
    [Fixup.jump, 17], // R_RISCV_JAL
    [Fixup.call, 19], // R_RISCV_CALL_PLT
    [Fixup.compressedBranch, 44], // R_RISCV_RVC_BRANCH
    [Fixup.compressedJump, 45], // R_RISCV_RVC_JUMP
    [Fixup.gotHigh, 20], // R_RISCV_GOT_HI20
    [Fixup.initialExecHigh, 21], // R_RISCV_TLS_GOT_HI20
    [Fixup.generalDynamicHigh, 22], // R_RISCV_TLS_GD_HI20
    [Fixup.pcRelativeHigh, 23], // R_RISCV_PCREL_HI20
    [Fixup.pcRelativeLow, 24], // R_RISCV_PCREL_LO12_I
    [Fixup.localExecHigh, 29], // R_RISCV_TPREL_HI20
    [Fixup.localExecLow, 30], // R_RISCV_TPREL_LO12_I
    [Fixup.high, 26], // R_RISCV_HI20
    [Fixup.low, 27], // R_RISCV_LO12_I
    [Fixup.storeLow, 28], // R_RISCV_LO12_S
    [Fixup.pcRelativeStoreLow, 25], // R_RISCV_PCREL_LO12_S
    [Fixup.localExecStoreLow, 31], // R_RISCV_TPREL_LO12_S
  ]),
};
