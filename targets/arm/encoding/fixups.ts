/**
 * ARM's kinds of fixup, and their numbers in ELF for the Arm Architecture.
 *
 * An instruction reads the program counter as its own address plus 8 in A32, and plus 4 in T32. That bias is part of a
 * fixup's addend, as it is of a relocation's.
 *
 * @module
 */

import { type InstructionSet, isSigned } from "../../../core/machine/encoding.ts";
import { DataFixup, type FixupInfo, type FixupKind, type MachineFixups } from "../../../core/object/fixup.ts";
import { armImmediate, armSixteen, thumbSixteen, thumbTwelve } from "./immediates.ts";
import { placed, provided, scattered } from "./rows.ts";

export const A32: InstructionSet = { symbol: "$a", tag: 0 };
export const T32: InstructionSet = { symbol: "$t", tag: 1 };

export enum Fixup {
  armJump,
  armCall,
  /** That of `blx`, which goes on in the other instruction set. */
  armExchange,
  /** The distances of `adr`, of `ldr`, of `ldrh` and its kin, and of `vldr`. */
  armAddress,
  armLoad,
  armShortLoad,
  armFloatLoad,
  /** Halves of an address for `movw` and `movt`, and then those of a distance. */
  armLow,
  armHigh,
  armLowDistance,
  armHighDistance,
  thumbJump,
  thumbBranch,
  thumbCall,
  thumbExchange,
  thumbAddress,
  thumbLoad,
  /** That of `vldr` and `ldrd`. */
  thumbFloatLoad,
  thumbLow,
  thumbHigh,
  thumbLowDistance,
  thumbHighDistance,
  narrowJump,
  narrowBranch,
  /** That of `cbz`. */
  narrowSkip,
  /** That of `ldr` and `adr`. */
  narrowLoad,
  /** An entry in the table of `tbb` or `tbh`: half a distance. */
  tableByte,
  tableHalfword,
  /** The rest are words of data, by the operator that asks for each. */
  prel31,
  target1,
  target2,
  sbrel,
  got,
  gotoff,
  got_prel,
  tlsgd,
  tlsldm,
  gottpoff,
  tpoff,
}

/** The kinds of data, by their operators in lower case. */
export function dataFixupNamed(operator: string): FixupKind | undefined {
  if (operator === "tlsldo") return DataFixup.threadRelative32;
  const kind: Fixup | undefined = Fixup[operator as keyof typeof Fixup];
  return kind >= Fixup.prel31 ? kind : undefined;
}

/** How the bits of a field lie in the bytes. A T32 instruction of 32 bits is two halfwords, the high one first. */
type Container = "byte" | "halfword" | "halfwords" | "word";

/** Replaces the bits under the mask. Gives false for `UNFIT`. */
function store(container: Container, bytes: DataView, at: number, mask: number, bits: number): boolean {
  if (container === "byte") bytes.setUint8(at, bits);
  else if (container === "word") bytes.setInt32(at, bytes.getInt32(at, true) & ~mask | bits, true);
  else if (container === "halfword") bytes.setUint16(at, bytes.getUint16(at, true) & ~mask | bits, true);
  else {
    store("halfword", bytes, at, mask >>> 16, bits >>> 16);
    store("halfword", bytes, at + 2, mask, bits);
  }
  return !Number.isNaN(bits);
}

/** A field that holds the distance to its target, from its own address rounded down to a multiple of `rounding`. */
function distance(container: Container, mask: number, bitsOf: (distance: number) => number, rounding = 1): FixupInfo {
  return {
    via: "address",
    isRelative: true,
    needsSymbol: true,
    apply: (bytes, at, target, place) => store(container, bytes, at, mask, bitsOf(target - place + place % rounding)),
  };
}

function jump({ tag }: InstructionSet, info: FixupInfo): FixupInfo {
  return { ...info, via: "call", landsIn: tag };
}

/** A distance in two's complement, counted in steps. */
function steps(value: number, step: number, bits: number): number {
  return provided(value % step === 0 && isSigned(value / step, bits), value / step & 2 ** bits - 1);
}

const ADDS = 1 << 23;

/** A magnitude, and the bit that says whether to add it. */
function signed(bitsOf: (magnitude: number) => number): (distance: number) => number {
  return (value) => bitsOf(Math.abs(value)) + (value < 0 ? 0 : ADDS);
}

/** The two bits below the sign are inverted if it is clear. */
function thumbLong(value: number, step = 2): number {
  const bits = provided(value % step === 0, steps(value, 2, 24));
  return scattered(bits + (value < 0 ? 0 : (bits ^ 3 << 21) - bits), [11, 0], [10, 16], [1, 11], [1, 13], [1, 26]);
}

/** `cbz` cannot reach the very next instruction, so there it becomes `nop`. */
const SKIP: FixupInfo["apply"] = (bytes, at, target, place) =>
  target - place === -2
    ? store("halfword", bytes, at, 0xffff, 0xbf00)
    : store("halfword", bytes, at, 0x02f8, scattered((target - place) / 2, [5, 3], [1, 9]));

/** Whichever half a relocation asks for, its field holds all of the addend. */
function half(container: Container, shift: 0 | 16, isRelative: boolean): FixupInfo {
  const [mask, bitsOf] = container === "word" ? [0x000f0fff, armSixteen] : [0x040f70ff, thumbSixteen];
  const fill = (bytes: DataView, at: number, value: number): boolean =>
    store(container, bytes, at, mask, bitsOf(value & 0xffff));
  return {
    via: "address",
    isRelative,
    needsSymbol: true,
    apply: (bytes, at, target, place) => fill(bytes, at, (isRelative ? target - place : target) >> shift),
    holdAddend: (bytes, at, addend) => isSigned(addend, 16) && fill(bytes, at, addend),
  };
}

/** A word that only a linker can fill in. */
function word(via: FixupInfo["via"], isRelative = false): FixupInfo {
  return { via, isRelative, holdAddend: (bytes, at, addend) => store("word", bytes, at, -1, addend) };
}

const ARM_BRANCH = jump(A32, distance("word", 0x00ffffff, (value) => steps(value, 4, 24)));
const THUMB_LONG = 0x07ff2fff;
const THUMB_JUMP = jump(T32, distance("halfwords", THUMB_LONG, thumbLong));
const TWELVE_BITS = signed((value) => placed(value, 12));
const WORDS = signed((value) => placed(value / 4, 8));

/** Each kind's meaning, and its relocation if it has one. */
const KINDS: readonly (readonly [Fixup, FixupInfo, relocation?: number])[] = [
  [Fixup.armJump, ARM_BRANCH, 29], // R_ARM_JUMP24
  [Fixup.armCall, ARM_BRANCH, 28], // R_ARM_CALL
  [
    Fixup.armExchange,
    jump(T32, distance("word", 0x01ffffff, (value) => scattered(steps(value, 2, 25), [1, 24], [24, 0]))),
    28, // R_ARM_CALL
  ],
  [
    Fixup.armAddress,
    distance("word", 0x00c00fff, (value) => armImmediate(Math.abs(value)) + (value < 0 ? ADDS / 2 : ADDS)),
    58, // R_ARM_ALU_PC_G0
  ],
  [Fixup.armLoad, distance("word", ADDS | 0xfff, TWELVE_BITS), 4], // R_ARM_LDR_PC_G0
  [
    Fixup.armShortLoad,
    distance("word", ADDS | 0xf0f, signed((value) => scattered(value, [4, 0], [4, 8]))),
    64, // R_ARM_LDRS_PC_G0
  ],
  [Fixup.armFloatLoad, distance("word", ADDS | 0xff, WORDS), 67], // R_ARM_LDC_PC_G0
  [Fixup.armLow, half("word", 0, false), 43], // R_ARM_MOVW_ABS_NC
  [Fixup.armHigh, half("word", 16, false), 44], // R_ARM_MOVT_ABS
  [Fixup.armLowDistance, half("word", 0, true), 45], // R_ARM_MOVW_PREL_NC
  [Fixup.armHighDistance, half("word", 16, true), 46], // R_ARM_MOVT_PREL
  [Fixup.thumbJump, THUMB_JUMP, 30], // R_ARM_THM_JUMP24
  [
    Fixup.thumbBranch,
    jump(
      T32,
      distance(
        "halfwords",
        0x043f2fff,
        (value) => scattered(steps(value, 2, 20), [11, 0], [6, 16], [1, 13], [1, 11], [1, 26]),
      ),
    ),
    51, // R_ARM_THM_JUMP19
  ],
  [Fixup.thumbCall, THUMB_JUMP, 10], // R_ARM_THM_CALL
  [Fixup.thumbExchange, jump(A32, distance("halfwords", THUMB_LONG, (value) => thumbLong(value, 4), 4)), 10],
  [
    Fixup.thumbAddress,
    distance("halfwords", 0x04a070ff, (value) => thumbTwelve(Math.abs(value)) + (value < 0 ? 0xa00000 : 0), 4),
    53, // R_ARM_THM_ALU_PREL_11_0
  ],
  [Fixup.thumbLoad, distance("halfwords", ADDS | 0xfff, TWELVE_BITS, 4), 54], // R_ARM_THM_PC12
  [Fixup.thumbFloatLoad, distance("halfwords", ADDS | 0xff, WORDS, 4)],
  [Fixup.thumbLow, half("halfwords", 0, false), 47], // R_ARM_THM_MOVW_ABS_NC
  [Fixup.thumbHigh, half("halfwords", 16, false), 48], // R_ARM_THM_MOVT_ABS
  [Fixup.thumbLowDistance, half("halfwords", 0, true), 49], // R_ARM_THM_MOVW_PREL_NC
  [Fixup.thumbHighDistance, half("halfwords", 16, true), 50], // R_ARM_THM_MOVT_PREL
  [Fixup.narrowJump, jump(T32, distance("halfword", 0x7ff, (value) => steps(value, 2, 11))), 102], // R_ARM_THM_JUMP11
  [Fixup.narrowBranch, jump(T32, distance("halfword", 0xff, (value) => steps(value, 2, 8))), 103], // R_ARM_THM_JUMP8
  [Fixup.narrowSkip, jump(T32, { via: "call", isRelative: true, apply: SKIP })],
  [Fixup.narrowLoad, distance("halfword", 0xff, (value) => placed(value / 4, 8), 4)],
  [Fixup.tableByte, distance("byte", 0xff, (value) => placed(value / 2, 8))],
  [Fixup.tableHalfword, distance("halfword", 0xffff, (value) => placed(value / 2, 16))],
  [
    Fixup.prel31,
    { ...distance("word", 0x7fffffff, (value) => steps(value, 1, 31)), needsSymbol: false },
    42, // R_ARM_PREL31
  ],
  [Fixup.target1, word("address"), 38], // R_ARM_TARGET1
  [Fixup.target2, word("got"), 41], // R_ARM_TARGET2
  [Fixup.sbrel, { ...word("address"), needsSymbol: true }, 9], // R_ARM_SBREL32
  [Fixup.got, word("got"), 26], // R_ARM_GOT_BREL
  [Fixup.gotoff, { ...word("address"), needsSymbol: true }, 24], // R_ARM_GOTOFF32
  [Fixup.got_prel, word("got", true), 96], // R_ARM_GOT_PREL
  [Fixup.tlsgd, word("thread", true), 104], // R_ARM_TLS_GD32
  [Fixup.tlsldm, word("thread", true), 105], // R_ARM_TLS_LDM32
  [Fixup.gottpoff, word("thread", true), 107], // R_ARM_TLS_IE32
  [Fixup.tpoff, word("thread"), 108], // R_ARM_TLS_LE32
];

export const FIXUPS: MachineFixups = new Map(KINDS.map(([kind, info]) => [kind, info]));

export const RELOCATIONS: ReadonlyMap<FixupKind, number> = new Map<FixupKind, number>([
  [DataFixup.none, 0], // R_ARM_NONE
  [DataFixup.absolute8, 8], // R_ARM_ABS8
  [DataFixup.absolute16, 5], // R_ARM_ABS16
  [DataFixup.absolute32, 2], // R_ARM_ABS32
  [DataFixup.relative32, 3], // R_ARM_REL32
  [DataFixup.threadRelative32, 106], // R_ARM_TLS_LDO32
  ...KINDS.flatMap(([kind, , relocation]) => relocation === undefined ? [] : [[kind, relocation] as const]),
]);
