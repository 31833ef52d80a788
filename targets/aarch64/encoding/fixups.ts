/**
 * AArch64's kinds of fixup, and their numbers in ELF for the Arm 64-bit Architecture.
 *
 * @module
 */

import { isSigned } from "../../../core/machine/encoding.ts";
import type { ElfMachine } from "../../../core/object/elf.ts";
import { DataFixup, type FixupInfo, type FixupKind, type MachineFixups, THREAD } from "../../../core/object/fixup.ts";

/** An address is reached as its 4 KiB page, from `adrp`, and the low 12 bits that remain. */
export enum Fixup {
  page,
  addLow,
  access8Low,
  access16Low,
  access32Low,
  access64Low,
  access128Low,
  testBranch,
  conditionalBranch,
  jump,
  call,
  gotPage,
  gotLow,
  /** The whole distance to the address, in `adr` and in a load, and to its word in the GOT. */
  near,
  literal,
  gotLiteral,
  initialExecPage,
  initialExecLow,
  localExecHigh,
  localExecLow,
  descriptorPage,
  descriptorLoad,
  descriptorAdd,
  descriptorCall,
  localExecSmall,
  localExec8Low,
  localExec16Low,
  localExec32Low,
  localExec64Low,
  localExec128Low,
  /** Mach-O's: as `gotPage` and `gotLow`, for the address of a thread-local variable's descriptor. */
  threadVariablePage,
  threadVariableLow,
  /** The first of the `PIECES`. */
  piece,
}

/** The operators that take 16 bits of an address for `movz` or `movk`, in the order of their fixups, with their numbers. */
// deno-fmt-ignore
export const PIECES: readonly (readonly [operator: string, relocation: number])[] = [
  ["abs_g0", 263], ["abs_g0_nc", 264], ["abs_g1", 265], ["abs_g1_nc", 266], ["abs_g2", 267], ["abs_g2_nc", 268],
  ["abs_g3", 269], ["tprel_g2", 544], ["tprel_g1", 545], ["tprel_g1_nc", 546], ["tprel_g0", 547], ["tprel_g0_nc", 548],
];

/** By operator. */
export const PIECE_FIXUPS: Readonly<Record<string, Fixup>> = Object.fromEntries(
  PIECES.map(([operator], i) => [operator, Fixup.piece + i]),
);

/** Which 16 bits one of the `PIECES` takes, from 0 for the lowest. */
export function pieceNumber(operator: string): number {
  return parseInt(operator.split("_g")[1]);
}

/** The fixup for the low bits in a load or a store, by the exponent of its bytes. */
export const ACCESS_LOW: readonly Fixup[] = [
  Fixup.access8Low,
  Fixup.access16Low,
  Fixup.access32Low,
  Fixup.access64Low,
  Fixup.access128Low,
];

const PAGE_BYTES = 4096;

/** `bits` gives what to add to the instruction, or `undefined` if the target is out of its range. */
function inInstruction(
  via: FixupInfo["via"],
  isRelative: boolean,
  bits: (target: number, place: number) => number | undefined,
): FixupInfo {
  return {
    via,
    isRelative,
    apply(bytes, at, target, place): boolean {
      const field = bits(target, place);
      if (field !== undefined) bytes.setInt32(at, bytes.getInt32(at, true) | field, true);
      return field !== undefined;
    },
  };
}

function branch(bits: number, shift: number, via: FixupInfo["via"]): FixupInfo {
  return inInstruction(via, via !== "got", (target, place) => {
    const distance = target - place;
    return distance % 4 === 0 && isSigned(distance, bits + 2) ? (distance >> 2 & 2 ** bits - 1) << shift : undefined;
  });
}

function splitImmediate(value: number): number | undefined {
  return isSigned(value, 21) ? (value & 3) << 29 | (value >> 2 & 0x7ffff) << 5 : undefined;
}

function piece(operator: string): FixupInfo {
  if (operator.startsWith("tprel")) return THREAD;
  return inInstruction("address", false, (target) => {
    const rest = Math.floor(target / 0x10000 ** pieceNumber(operator));
    return rest >= 0 && rest < 0x10000 || /_nc|g3/.test(operator) ? (rest % 0x10000 & 0xffff) << 5 : undefined;
  });
}

function page(via: FixupInfo["via"]): FixupInfo {
  return inInstruction(
    via,
    false,
    (target, place) => splitImmediate(Math.floor(target / PAGE_BYTES) - Math.floor(place / PAGE_BYTES)),
  );
}

function low(size: number, via: FixupInfo["via"] = "address"): FixupInfo {
  return inInstruction(
    via,
    false,
    (target) => target % 2 ** size === 0 ? target % PAGE_BYTES >> size << 10 : undefined,
  );
}

export const FIXUPS: MachineFixups = new Map([
  [Fixup.page, page("address")],
  [Fixup.addLow, low(0)],
  ...ACCESS_LOW.map((kind, size): [Fixup, FixupInfo] => [kind, low(size)]),
  [Fixup.testBranch, branch(14, 5, "address")],
  [Fixup.conditionalBranch, branch(19, 5, "address")],
  [Fixup.jump, branch(26, 0, "call")],
  [Fixup.call, branch(26, 0, "call")],
  [Fixup.gotPage, page("got")],
  [Fixup.gotLow, low(3, "got")],
  [Fixup.initialExecPage, THREAD],
  [Fixup.initialExecLow, THREAD],
  [Fixup.localExecHigh, THREAD],
  [Fixup.localExecLow, THREAD],
  [Fixup.descriptorPage, THREAD],
  [Fixup.descriptorLoad, THREAD],
  [Fixup.descriptorAdd, THREAD],
  [Fixup.descriptorCall, THREAD],
  [Fixup.threadVariablePage, page("thread")],
  [Fixup.threadVariableLow, low(3, "thread")],
  [Fixup.near, inInstruction("address", true, (target, place) => splitImmediate(target - place))],
  [Fixup.literal, branch(19, 5, "address")],
  [Fixup.gotLiteral, branch(19, 5, "got")],
  [Fixup.localExecSmall, THREAD],
  ...ACCESS_LOW.map((_, size): [Fixup, FixupInfo] => [Fixup.localExec8Low + size, THREAD]),
  ...PIECES.map(([operator], i): [Fixup, FixupInfo] => [Fixup.piece + i, piece(operator)]),
]);

export const ELF_MACHINE: ElfMachine = {
  machine: 183,
  addends: "rela",
  relocations: new Map<FixupKind, number>([
    [DataFixup.none, 0], // R_AARCH64_NONE
    [DataFixup.absolute16, 259], // R_AARCH64_ABS16
    [DataFixup.absolute32, 258], // R_AARCH64_ABS32
    [DataFixup.absolute64, 257], // R_AARCH64_ABS64
    [DataFixup.relative16, 262], // R_AARCH64_PREL16
    [DataFixup.relative32, 261], // R_AARCH64_PREL32
    [DataFixup.relative64, 260], // R_AARCH64_PREL64
    [Fixup.page, 275], // R_AARCH64_ADR_PREL_PG_HI21
    [Fixup.addLow, 277], // R_AARCH64_ADD_ABS_LO12_NC
    [Fixup.access8Low, 278], // R_AARCH64_LDST8_ABS_LO12_NC
    [Fixup.access16Low, 284], // R_AARCH64_LDST16_ABS_LO12_NC
    [Fixup.access32Low, 285], // R_AARCH64_LDST32_ABS_LO12_NC
    [Fixup.access64Low, 286], // R_AARCH64_LDST64_ABS_LO12_NC
    [Fixup.access128Low, 299], // R_AARCH64_LDST128_ABS_LO12_NC
    [Fixup.testBranch, 279], // R_AARCH64_TSTBR14
    [Fixup.conditionalBranch, 280], // R_AARCH64_CONDBR19
    [Fixup.jump, 282], // R_AARCH64_JUMP26
    [Fixup.call, 283], // R_AARCH64_CALL26
    [Fixup.gotPage, 311], // R_AARCH64_ADR_GOT_PAGE
    [Fixup.gotLow, 312], // R_AARCH64_LD64_GOT_LO12_NC
    [Fixup.initialExecPage, 541], // R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21
    [Fixup.initialExecLow, 542], // R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC
    [Fixup.localExecHigh, 549], // R_AARCH64_TLSLE_ADD_TPREL_HI12
    [Fixup.localExecLow, 551], // R_AARCH64_TLSLE_ADD_TPREL_LO12_NC
    [Fixup.descriptorPage, 562], // R_AARCH64_TLSDESC_ADR_PAGE21
    [Fixup.descriptorLoad, 563], // R_AARCH64_TLSDESC_LD64_LO12
    [Fixup.descriptorAdd, 564], // R_AARCH64_TLSDESC_ADD_LO12
    [Fixup.descriptorCall, 569], // R_AARCH64_TLSDESC_CALL
    [Fixup.near, 274], // R_AARCH64_ADR_PREL_LO21
    [Fixup.literal, 273], // R_AARCH64_LD_PREL_LO19
    [Fixup.gotLiteral, 309], // R_AARCH64_GOT_LD_PREL19
    [Fixup.localExecSmall, 550], // R_AARCH64_TLSLE_ADD_TPREL_LO12
    [Fixup.localExec8Low, 553], // R_AARCH64_TLSLE_LDST8_TPREL_LO12_NC
    [Fixup.localExec16Low, 555], // R_AARCH64_TLSLE_LDST16_TPREL_LO12_NC
    [Fixup.localExec32Low, 557], // R_AARCH64_TLSLE_LDST32_TPREL_LO12_NC
    [Fixup.localExec64Low, 559], // R_AARCH64_TLSLE_LDST64_TPREL_LO12_NC
    [Fixup.localExec128Low, 571], // R_AARCH64_TLSLE_LDST128_TPREL_LO12_NC
    ...PIECES.map(([, relocation], i): [Fixup, number] => [Fixup.piece + i, relocation]),
  ]),
};
