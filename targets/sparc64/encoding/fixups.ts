/**
 * SPARC's kinds of fixup. Each is numbered as its relocation is in the ELF psABI.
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
  branch22 = 8,
  immediate13 = 11,
  call = 18,
  branch16 = 40,
  branch19 = 41,
}

/** The bits of a number that an operator takes, as in `%hi(0x12345678)`. */
type Part = (value: bigint) => bigint;

function bits(first: number, count: number): Part {
  return (value) => BigInt.asUintN(count, value >> BigInt(first));
}

/** What an operator such as `%hi` asks for. It fills the 22 bits of a `sethi` or the 13 of an immediate, or only marks. */
export interface Operator {
  readonly kind: FixupKind | undefined;
  readonly info: FixupInfo;
  readonly part?: Part;
}

const GOT: FixupInfo = { via: "got", isRelative: false };

function absolute(kind: FixupKind, part: Part): Operator {
  return { kind, info: ABSOLUTE, part };
}

/** A run of relocations for thread-locals, from the one numbered `first`. */
function threadOperators(first: number, names: string): [string, Operator][] {
  return names.split(" ").map((name, i) => [name, { kind: first + i, info: THREAD }]);
}

export const OPERATORS: ReadonlyMap<string, Operator> = new Map([
  ...Object.entries({
    hi: absolute(9, bits(10, 22)),
    lo: absolute(12, bits(0, 10)),
    hh: absolute(34, bits(42, 22)),
    hm: absolute(35, bits(32, 10)),
    lm: absolute(36, bits(10, 22)),
    hix: absolute(48, (value) => bits(10, 22)(~value)),
    lox: absolute(49, (value) => bits(0, 10)(value) - 1024n),
    h44: absolute(50, bits(22, 22)),
    m44: absolute(51, bits(12, 10)),
    l44: absolute(52, bits(0, 12)),
    pc10: { kind: 16, info: ABSOLUTE },
    pc22: { kind: 17, info: ABSOLUTE },
    got10: { kind: 13, info: GOT },
    got13: { kind: 14, info: GOT },
    got22: { kind: 15, info: GOT },
    // lld lacks the relocations that let a linker drop the load, and these do the same without that.
    gdop_hix22: { kind: 15, info: GOT },
    gdop_lox10: { kind: 13, info: GOT },
    gdop: { kind: undefined, info: GOT },
  }),
  ...threadOperators(56, "tgd_hi22 tgd_lo10 tgd_add tgd_call tldm_hi22 tldm_lo10 tldm_add tldm_call"),
  ...threadOperators(64, "tldo_hix22 tldo_lox10 tldo_add tie_hi22 tie_lo10 tie_ld tie_ldx tie_add tle_hix22 tle_lox10"),
]);

/** A field that counts so many bits' worth of instructions. `place` puts the count in it. */
function branch(width: number, place = (words: number): number => words & 2 ** width - 1): FixupInfo {
  return {
    via: width === 30 ? "call" : "address",
    isRelative: true,
    apply(view, at, target, from): boolean {
      const words = (target - from) / 4;
      view.setInt32(at, view.getInt32(at) | place(words));
      return Number.isInteger(words) && isSigned(words, width);
    },
  };
}

/** A number that is known only once the code is laid out, such as the distance between two labels. */
const IMMEDIATE: FixupInfo = {
  ...ABSOLUTE,
  apply(view, at, value): boolean {
    view.setInt32(at, view.getInt32(at) | value & 0x1fff);
    return isSigned(value, 13);
  },
};

export const FIXUPS: MachineFixups = new Map<FixupKind, FixupInfo>([
  [Fixup.call, branch(30)],
  [Fixup.branch22, branch(22)],
  [Fixup.branch19, branch(19)],
  [Fixup.branch16, branch(16, (words) => (words >> 14 & 3) << 20 | words & 0x3fff)],
  [Fixup.immediate13, IMMEDIATE],
  ...[...OPERATORS.values()].flatMap(({ kind, info }) => kind === undefined ? [] : [[kind, info] as const]),
]);

/** Flags of zero ask for total store order. A linker sees for itself where a field is not aligned. */
export const ELF_MACHINE: ElfMachine = {
  machine: 43,
  addends: "rela",
  relocations: new Map<FixupKind, number>([
    [DataFixup.none, 0], // R_SPARC_NONE
    [DataFixup.absolute8, 1], // R_SPARC_8
    [DataFixup.absolute16, 2], // R_SPARC_16
    [DataFixup.absolute32, 3], // R_SPARC_32
    [DataFixup.absolute64, 32], // R_SPARC_64
    [DataFixup.relative8, 4], // R_SPARC_DISP8
    [DataFixup.relative16, 5], // R_SPARC_DISP16
    [DataFixup.relative32, 6], // R_SPARC_DISP32
    [DataFixup.relative64, 46], // R_SPARC_DISP64
    [DataFixup.threadRelative64, 77], // R_SPARC_TLS_DTPOFF64
    ...[...FIXUPS.keys()].map((kind) => [kind, kind] as const),
  ]),
};
