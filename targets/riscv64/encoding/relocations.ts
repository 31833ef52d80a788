/**
 * The relocations that we use, by their numbers in the RISC-V ELF psABI. None asks the linker to relax, so distances
 * within our code are final.
 *
 * @module
 */

import { ABSOLUTE } from "../../../core/machine/encoding.ts";
import { distanceIn, isSigned, type RelocationType, WHOLE_ADDRESS } from "../../../core/machine/encoding.ts";

// deno-fmt-ignore
export const Fixup = {
  ABS32: 1, ABS64: 2, branch: 16, jump: 17, call: 19, compressedBranch: 44, compressedJump: 45, PCREL32: 57,
} as const;

/** By the operator that asks for each, as in `%pcrel_hi(name)`. */
// deno-fmt-ignore
const HALVES: Readonly<Record<string, readonly [type: number, via: RelocationType["via"]]>> = {
  got_pcrel_hi: [20, "got"], tls_ie_pcrel_hi: [21, "thread"], tls_gd_pcrel_hi: [22, "thread"], pcrel_hi: [23, "address"],
  pcrel_lo: [24, "partner"], tprel_hi: [29, "thread"], tprel_lo: [30, "thread"],
};

export const OPERATORS: Readonly<Record<string, number>> = Object.fromEntries(
  Object.entries(HALVES).map(([name, [kind]]) => [name, kind]),
);

/** Puts the value's bits with these numbers at `top` and on down. -1 skips a place. */
export function scatterBits(value: number, top: number, numbers: readonly number[]): number {
  return numbers.reduce((all, number, i) => number < 0 ? all : all | (value >> number & 1) << top - i, 0);
}

function jump(bytes: 2 | 4, bits: number, place: (distance: number) => number): RelocationType {
  return {
    via: "address",
    isRelative: true,
    apply(view, at, target, from): boolean {
      if (bytes === 2) view.setUint16(at, view.getUint16(at, true) | place(target - from), true);
      else view.setInt32(at, view.getInt32(at, true) | place(target - from), true);
      return isSigned(target - from, bits);
    },
  };
}

const LONG_JUMP: RelocationType = {
  via: "call",
  isRelative: true,
  apply(view, at, target, from): boolean {
    const distance = target - from;
    view.setInt32(at, view.getInt32(at, true) | distance + 0x800 & ~0xfff, true);
    view.setInt32(at + 4, view.getInt32(at + 4, true) | distance << 20, true);
    return isSigned(distance + 0x800, 32);
  },
};

export const RELOCATIONS: ReadonlyMap<number, RelocationType> = new Map([
  [Fixup.ABS32, ABSOLUTE],
  [Fixup.ABS64, WHOLE_ADDRESS],
  [Fixup.PCREL32, distanceIn(4)],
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
  ...Object.values(HALVES).map(([type, via]): [number, RelocationType] => [type, { via, isRelative: false }]),
]);
