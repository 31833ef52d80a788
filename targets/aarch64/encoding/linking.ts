/**
 * What the System V ABI says of AArch64's executables and shared libraries.
 *
 * @module
 */

import type { ElfLinking, LinkedValue } from "../../../core/object/elf.ts";
import type { FixupInfo } from "../../../core/object/fixup.ts";
import { ACCESS_LOW, Fixup, FIXUPS, PIECE_FIXUPS } from "./fixups.ts";

type Entry = [Fixup, { value: LinkedValue; apply: FixupInfo["apply"] }];

/** A kind whose field is that of an ordinary one. */
function like(kind: Fixup, value: LinkedValue, ordinary: Fixup): Entry {
  return [kind, { value, apply: FIXUPS.get(ordinary)!.apply }];
}

/** The 12 bits of an `add` that are the highest of an offset from the thread pointer. */
function topOfOffset(kind: Fixup, shift: number): Entry {
  const addLow = FIXUPS.get(Fixup.addLow)!.apply!;
  return [kind, {
    value: "threadOffset",
    apply: (bytes, at, offset) => offset < 2 ** (shift + 12) && addLow(bytes, at, offset >> shift, 0),
  }];
}

const PIECE_OPERATORS = Object.keys(PIECE_FIXUPS);

/** The kernel leaves the arguments on the stack, and the loader its own exit handler in x0. `hint #34` is `bti c`. */
const START = `
  .cfi_undefined x30
  hint #34
  mov x5, x0
  adrp x0, :got:main
  ldr x0, [x0, :got_lo12:main]
  ldr x1, [sp]
  add x2, sp, #8
  mov x3, #0
  mov x4, #0
  mov x6, sp
  mov x29, #0
  bl __libc_start_main
  brk #1`;

/** The thread pointer leads to two words of the C library's, which the data follows. */
const CONTROL_BLOCK_BYTES = 16;

export const ELF_LINKING: ElfLinking = {
  interpreter: () => "/lib/ld-linux-aarch64.so.1",
  pageBytes: 65536,
  loaderRelocations: {
    word: 257, // R_AARCH64_ABS64
    relative: 1027, // R_AARCH64_RELATIVE
    module: 1028, // R_AARCH64_TLS_DTPMOD
    moduleOffset: 1029, // R_AARCH64_TLS_DTPREL
    threadOffset: 1030, // R_AARCH64_TLS_TPREL
    descriptor: 1031, // R_AARCH64_TLSDESC
    indirect: 1032, // R_AARCH64_IRELATIVE
  },
  stub: {
    // bti c, adrp x16, ldr x16, [x16], and br x16.
    bytes: [0x5f, 0x24, 0x03, 0xd5, 0x10, 0x00, 0x00, 0x90, 0x10, 0x02, 0x40, 0xf9, 0x00, 0x02, 0x1f, 0xd6],
    align: 16,
    fixups: [{ offset: 4, kind: Fixup.gotPage, addend: 0 }, { offset: 8, kind: Fixup.gotLow, addend: 0 }],
  },
  start: START,
  linkedFixups: new Map([
    like(Fixup.initialExecPage, "offsetWord", Fixup.page),
    like(Fixup.initialExecLow, "offsetWord", Fixup.access64Low),
    like(Fixup.descriptorPage, "descriptor", Fixup.page),
    like(Fixup.descriptorLoad, "descriptor", Fixup.access64Low),
    like(Fixup.descriptorAdd, "descriptor", Fixup.addLow),
    [Fixup.descriptorCall, { value: "nothing", apply: undefined }],
    topOfOffset(Fixup.localExecHigh, 12),
    topOfOffset(Fixup.localExecSmall, 0),
    like(Fixup.localExecLow, "threadOffset", Fixup.addLow),
    ...ACCESS_LOW.map((ordinary, size) => like(Fixup.localExec8Low + size, "threadOffset", ordinary)),
    ...PIECE_OPERATORS.filter((operator) => operator.startsWith("tprel")).map((operator) =>
      like(PIECE_FIXUPS[operator], "threadOffset", PIECE_FIXUPS[operator.replace("tprel", "abs")])
    ),
  ]),
  absoluteFixups: PIECE_OPERATORS.filter((operator) => operator.startsWith("abs")).map((each) => PIECE_FIXUPS[each]),
  branchFixups: [Fixup.testBranch, Fixup.conditionalBranch],
  threadDataAt: (_, align) => Math.max(CONTROL_BLOCK_BYTES, align),
  moduleOffsetBias: 0,
  protections: {
    property: 0xc0000000, // GNU_PROPERTY_AARCH64_FEATURE_1_AND
    attributes: '"branch-target-enforcement" "sign-return-address"="non-leaf"',
    metadata: "",
  },
};
