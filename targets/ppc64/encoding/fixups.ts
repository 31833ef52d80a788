/**
 * The kinds of fixup. Each has the number of its relocation in the ELFv2 ABI.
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

export enum Fixup {
  jump = 10,
  branch = 11,
  /** These three only mark an instruction, which the linker may rewrite. */
  threadSum = 67,
  generalDynamicCall = 107,
  localDynamicCall = 108,
  relativeLow = 250,
  relativeHigh = 252,
}

/** By the operators after a symbol: the fixups for a field of 16 bits, and for one of 14 in the DS form. */
type Halfwords = Readonly<Record<string, readonly [whole: FixupKind | undefined, ofWords?: FixupKind]>>;

// deno-fmt-ignore
const OF_ADDRESSES: Halfwords = {
  "l": [4, 57], "h": [5], "ha": [6], "higher": [39], "highera": [40], "highest": [41], "highesta": [42],
  "toc": [47, 63], "toc@l": [48, 64], "toc@h": [49], "toc@ha": [50],
};

const OF_GOT_ENTRIES: Halfwords = { "got": [14, 58], "got@l": [15, 59], "got@h": [16], "got@ha": [17] };

// deno-fmt-ignore
const OF_THREAD_LOCALS: Halfwords = {
  "tprel": [69, 95], "tprel@l": [70, 96], "tprel@ha": [72], "dtprel": [74, 101], "dtprel@l": [75, 102], "dtprel@ha": [77],
  "got@tlsgd": [79], "got@tlsgd@l": [80], "got@tlsgd@ha": [82], "got@tlsld": [83], "got@tlsld@l": [84], "got@tlsld@ha": [86],
  "got@tprel": [undefined, 87], "got@tprel@l": [undefined, 88], "got@tprel@ha": [90],
};

export const HALFWORDS: Partial<Halfwords> = { ...OF_ADDRESSES, ...OF_GOT_ENTRIES, ...OF_THREAD_LOCALS };

/** A function's symbol says where its local entry point is, so a relocation must name even a private one. */
function distance(bits: number, via: FixupInfo["via"]): FixupInfo {
  return {
    via,
    isRelative: true,
    needsSymbol: true,
    apply(view, at, target, from): boolean {
      view.setInt32(at, view.getInt32(at, true) | target - from & 2 ** bits - 4, true);
      return (target - from) % 4 === 0 && isSigned(target - from, bits);
    },
  };
}

function meaning(table: Halfwords, info: FixupInfo): [FixupKind, FixupInfo][] {
  return Object.values(table).flat().flatMap((kind) => kind === undefined ? [] : [[kind, info]]);
}

export const FIXUPS: MachineFixups = new Map<FixupKind, FixupInfo>([
  [Fixup.jump, distance(26, "call")],
  [Fixup.branch, distance(16, "address")],
  [Fixup.threadSum, THREAD],
  [Fixup.generalDynamicCall, THREAD],
  [Fixup.localDynamicCall, THREAD],
  [Fixup.relativeLow, ABSOLUTE],
  [Fixup.relativeHigh, ABSOLUTE],
  ...meaning(OF_ADDRESSES, ABSOLUTE),
  ...meaning(OF_GOT_ENTRIES, { via: "got", isRelative: false }),
  ...meaning(OF_THREAD_LOCALS, THREAD),
]);

export const ELF_MACHINE: ElfMachine = {
  machine: 21,
  flags: () => 2, // The version of the ABI.
  addends: "rela",
  relocations: new Map<FixupKind, number>([
    [DataFixup.none, 0], // R_PPC64_NONE
    [DataFixup.absolute16, 3], // R_PPC64_ADDR16
    [DataFixup.absolute32, 1], // R_PPC64_ADDR32
    [DataFixup.absolute64, 38], // R_PPC64_ADDR64
    [DataFixup.relative32, 26], // R_PPC64_REL32
    [DataFixup.relative64, 44], // R_PPC64_REL64
    [DataFixup.threadRelative64, 78], // R_PPC64_DTPREL64
    ...Array.from(FIXUPS.keys(), (kind) => [kind, kind] as const),
  ]),
};
