/**
 * The relocations that we use, by their numbers in ELF for the Arm 64-bit Architecture.
 *
 * @module
 */

import { ABSOLUTE, THREAD } from "../../../core/machine/encoding.ts";
import { distanceIn, isSigned, type RelocationType, WHOLE_ADDRESS } from "../../../core/machine/encoding.ts";

// deno-fmt-ignore
export const Relocation = {
  ABS64: 257, ABS32: 258, ABS16: 259, PREL64: 260, PREL32: 261, PREL16: 262, PAGE: 275, ADD_LOW: 277, TEST_BRANCH: 279,
  CONDITIONAL_BRANCH: 280, JUMP: 282, CALL: 283, GOT_PAGE: 311, GOT_LOW: 312, GOTTPREL_PAGE: 541, GOTTPREL_LOW: 542,
  TPREL_HIGH: 549, TPREL_LOW: 551, TLSDESC_PAGE: 562, TLSDESC_LOAD: 563, TLSDESC_ADD: 564, TLSDESC_CALL: 569,
} as const;

/** For the low bits in a load or a store, by the exponent of its bytes. */
export const ACCESS_LOW: readonly number[] = [278, 284, 285, 286, 299];

const PAGE_BYTES = 4096;

/** `bits` gives what to add to the instruction, or `undefined` if the target is out of its range. */
function inInstruction(
  via: RelocationType["via"],
  isRelative: boolean,
  bits: (target: number, place: number) => number | undefined,
): RelocationType {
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

function branch(bits: number, shift: number, via: RelocationType["via"]): RelocationType {
  return inInstruction(
    via,
    true,
    (target, place) => isSigned(target - place, bits + 2) ? (target - place >> 2 & 2 ** bits - 1) << shift : undefined,
  );
}

function page(via: RelocationType["via"]): RelocationType {
  return inInstruction(via, false, (target, place) => {
    const pages = Math.floor(target / PAGE_BYTES) - Math.floor(place / PAGE_BYTES);
    return isSigned(pages, 21) ? (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5 : undefined;
  });
}

function low(size: number, via: RelocationType["via"] = "address"): RelocationType {
  return inInstruction(
    via,
    false,
    (target) => target % 2 ** size === 0 ? target % PAGE_BYTES >> size << 10 : undefined,
  );
}

export const RELOCATIONS: ReadonlyMap<number, RelocationType> = new Map([
  [Relocation.ABS64, WHOLE_ADDRESS],
  [Relocation.ABS32, ABSOLUTE],
  [Relocation.ABS16, ABSOLUTE],
  [Relocation.PREL64, distanceIn(8)],
  [Relocation.PREL32, distanceIn(4)],
  [Relocation.PREL16, distanceIn(2)],
  [Relocation.PAGE, page("address")],
  [Relocation.ADD_LOW, low(0)],
  ...ACCESS_LOW.map((type, size): [number, RelocationType] => [type, low(size)]),
  [Relocation.TEST_BRANCH, branch(14, 5, "address")],
  [Relocation.CONDITIONAL_BRANCH, branch(19, 5, "address")],
  [Relocation.JUMP, branch(26, 0, "call")],
  [Relocation.CALL, branch(26, 0, "call")],
  [Relocation.GOT_PAGE, page("got")],
  [Relocation.GOT_LOW, low(3, "got")],
  [Relocation.GOTTPREL_PAGE, THREAD],
  [Relocation.GOTTPREL_LOW, THREAD],
  [Relocation.TPREL_HIGH, THREAD],
  [Relocation.TPREL_LOW, THREAD],
  [Relocation.TLSDESC_PAGE, THREAD],
  [Relocation.TLSDESC_LOAD, THREAD],
  [Relocation.TLSDESC_ADD, THREAD],
  [Relocation.TLSDESC_CALL, THREAD],
]);
