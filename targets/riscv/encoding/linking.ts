/**
 * What the ELF psABI says of RISC-V's executables and shared libraries.
 *
 * @module
 */

import { type ElfLinking, type FixupInfo, isSigned } from "../../kit/mod.ts";
import { Fixup } from "./fixups.ts";

type Apply = NonNullable<FixupInfo["apply"]>;

function field(bits: (value: number) => number): Apply {
  return (view, at, value) => {
    view.setInt32(at, view.getInt32(at, true) | bits(value), true);
    return isSigned(value + 0x800, 32);
  };
}

/** The low bits are signed, so the high ones are rounded. */
const high = field((value) => value + 0x800 & ~0xfff);
const low = field((value) => value << 20);
const storeLow = field((value) => (value >> 5) << 25 | (value & 31) << 7);

function relative(apply: Apply): Apply {
  return (view, at, target, place) => apply(view, at, target - place, 0);
}

/** The kernel leaves the arguments on the stack, and the loader its own exit handler in a0. No code of ours reads gp. */
const START = `
  .cfi_undefined ra
  mv a5, a0
1:
  auipc a0, %got_pcrel_hi(main)
  ld a0, %pcrel_lo(1b)(a0)
  ld a1, 0(sp)
  addi a2, sp, 8
  li a3, 0
  li a4, 0
  andi sp, sp, -16
  mv a6, sp
  call __libc_start_main
  ebreak`;

const FLOAT_ABI = 6;
const DOUBLE_FLOAT_ABI = 4;

export const ELF_LINKING: ElfLinking = {
  interpreter: (flags) => (flags & FLOAT_ABI) === DOUBLE_FLOAT_ABI ? "/lib/ld-linux-riscv64-lp64d.so.1" : undefined,
  pageBytes: 4096,
  loaderRelocations: {
    word: 2, // R_RISCV_64
    relative: 3, // R_RISCV_RELATIVE
    module: 7, // R_RISCV_TLS_DTPMOD64
    moduleOffset: 9, // R_RISCV_TLS_DTPREL64
    threadOffset: 11, // R_RISCV_TLS_TPREL64
    indirect: 58, // R_RISCV_IRELATIVE
  },
  stub: {
    // auipc t3, ld t3, 0(t3), and jr t3.
    bytes: [0x17, 0x0e, 0x00, 0x00, 0x03, 0x3e, 0x0e, 0x00, 0x67, 0x00, 0x0e, 0x00],
    align: 4,
    fixups: [{ offset: 0, kind: Fixup.gotHigh, addend: 0 }, { offset: 4, kind: Fixup.pcRelativeLow, addend: 0 }],
  },
  start: START,
  linkedFixups: new Map([
    [Fixup.pcRelativeHigh, { value: "address", apply: relative(high) }],
    [Fixup.pcRelativeLow, { value: "address", apply: relative(low) }],
    [Fixup.pcRelativeStoreLow, { value: "address", apply: relative(storeLow) }],
    [Fixup.gotHigh, { value: "address", apply: relative(high) }],
    [Fixup.high, { value: "address", apply: high }],
    [Fixup.low, { value: "address", apply: low }],
    [Fixup.storeLow, { value: "address", apply: storeLow }],
    [Fixup.initialExecHigh, { value: "offsetWord", apply: relative(high) }],
    [Fixup.generalDynamicHigh, { value: "variableIndex", apply: relative(high) }],
    [Fixup.localExecHigh, { value: "threadOffset", apply: high }],
    [Fixup.localExecLow, { value: "threadOffset", apply: low }],
    [Fixup.localExecStoreLow, { value: "threadOffset", apply: storeLow }],
  ]),
  absoluteFixups: [Fixup.high, Fixup.low, Fixup.storeLow],
  branchFixups: [Fixup.branch, Fixup.jump, Fixup.compressedBranch, Fixup.compressedJump],
  threadDataAt: () => 0,
  moduleOffsetBias: 0x800,
};
