/**
 * Hexagon's kinds of fixup. Each has the number of its ELF relocation, whose name is in the comment. An extended operand
 * has two: one for the extender's 26 bits, and one for the 6 in the instruction.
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
  THREAD,
} from "../../kit/mod.ts";
import { deposit } from "../isa/opcode.ts";

/** Where a constant extender has its bits. */
export const EXTENDER_MASK = 0x0fff3fff;

/** A jump's field, by its width. */
interface Reach {
  readonly mask: number;
  readonly plain: FixupKind;
  /** For the instruction, after an extender. */
  readonly low: FixupKind;
  /** Fills both the extender and the instruction. It is only for labels within a function, and has no relocation. */
  readonly both: FixupKind;
}

export const REACHES: ReadonlyMap<number, Reach> = new Map([
  [22, { mask: 0x01ff3ffe, plain: 1, low: 18, both: 200 }], // R_HEX_B22_PCREL, R_HEX_B22_PCREL_X
  [15, { mask: 0x00df20fe, plain: 2, low: 19, both: 201 }], // R_HEX_B15_PCREL, R_HEX_B15_PCREL_X
  [9, { mask: 0x003000fe, plain: 15, low: 21, both: 202 }], // R_HEX_B9_PCREL, R_HEX_B9_PCREL_X
]);

export interface ExtendedFixups {
  readonly info: FixupInfo;
  readonly high: FixupKind;
  /** By the width of the instruction's field. */
  readonly low: Readonly<Record<number, FixupKind | undefined>>;
}

/** By the operator after a symbol's `@`. */
export const OPERATORS: Readonly<Record<string, ExtendedFixups | undefined>> = {
  // R_HEX_32_6_X, and R_HEX_16_X down to R_HEX_6_X
  "": { info: ABSOLUTE, high: 17, low: { 16: 23, 12: 24, 11: 25, 10: 26, 9: 27, 8: 28, 7: 29, 6: 30 } },
  PCREL: { info: ABSOLUTE, high: 16, low: { 6: 65 } }, // R_HEX_B32_PCREL_X, R_HEX_6_PCREL_X
  GOT: { info: { via: "got", isRelative: false }, high: 69, low: { 16: 70, 11: 71 } }, // R_HEX_GOT_32_6_X, ...
  GDGOT: { info: THREAD, high: 75, low: { 16: 76, 11: 77 } }, // R_HEX_GD_GOT_32_6_X, ...
  IEGOT: { info: THREAD, high: 80, low: { 16: 81, 11: 82 } }, // R_HEX_IE_GOT_32_6_X, ...
  TPREL: { info: THREAD, high: 83, low: { 16: 84, 11: 85 } }, // R_HEX_TPREL_32_6_X, ...
};

function merge(view: DataView, at: number, bits: number): void {
  view.setInt32(at, view.getInt32(at, true) | bits, true);
}

function jumpFixups(width: number, { mask, plain, low, both }: Reach): [FixupKind, FixupInfo][] {
  const near: FixupInfo["apply"] = (view, at, target, place) => {
    merge(view, at, deposit(target - place >> 2, mask));
    return (target - place) % 4 === 0 && isSigned(target - place, width + 2);
  };
  const far: FixupInfo["apply"] = (view, at, target, place) => {
    merge(view, at, deposit(target - place >> 6, EXTENDER_MASK));
    merge(view, at + 4, deposit(target - place & 63, mask));
    return (target - place) % 4 === 0;
  };
  return [
    [plain, { via: width === 22 ? "call" : "address", isRelative: true, apply: near }],
    [low, ABSOLUTE],
    [both, { via: "address", isRelative: true, apply: far }],
  ];
}

export const FIXUPS: ReadonlyMap<FixupKind, FixupInfo> = new Map([
  ...[...REACHES].flatMap(([width, reach]) => jumpFixups(width, reach)),
  ...Object.values(OPERATORS).flatMap((each) =>
    [each!.high, ...Object.values(each!.low)].map((kind): [FixupKind, FixupInfo] => [kind!, each!.info])
  ),
]);

/** All but the header's flags, which name the processor. */
export const ELF_MACHINE: ElfMachine = {
  machine: 164,
  addends: "rela",
  relocations: new Map<FixupKind, number>([
    [DataFixup.none, 0], // R_HEX_NONE
    [DataFixup.absolute32, 6], // R_HEX_32
    [DataFixup.absolute16, 7], // R_HEX_16
    [DataFixup.absolute8, 8], // R_HEX_8
    [DataFixup.relative32, 31], // R_HEX_32_PCREL
    [DataFixup.threadRelative32, 47], // R_HEX_DTPREL_32
    ...[...FIXUPS.keys()].filter((kind) => kind < 200).map((kind): [FixupKind, number] => [kind, kind]),
  ]),
};
