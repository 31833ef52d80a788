/**
 * The relocations that we use, by their numbers in ELF for the Arm 64-bit Architecture.
 *
 * @module
 */

import { ABSOLUTE, THREAD } from "../../../core/machine/encoding.ts";
import { distanceIn, isSigned, type RelocationType, WHOLE_ADDRESS } from "../../../core/machine/encoding.ts";

// deno-fmt-ignore
export const Fixup = {
  ABS64: 257, ABS32: 258, ABS16: 259, PREL64: 260, PREL32: 261, PREL16: 262, page: 275, addLow: 277, testBranch: 279,
  conditionalBranch: 280, jump: 282, call: 283, gotPage: 311, gotLow: 312, initialExecPage: 541, initialExecLow: 542,
  localExecHigh: 549, localExecLow: 551, descriptorPage: 562, descriptorLoad: 563, descriptorAdd: 564, descriptorCall: 569,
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
  [Fixup.ABS64, WHOLE_ADDRESS],
  [Fixup.ABS32, ABSOLUTE],
  [Fixup.ABS16, ABSOLUTE],
  [Fixup.PREL64, distanceIn(8)],
  [Fixup.PREL32, distanceIn(4)],
  [Fixup.PREL16, distanceIn(2)],
  [Fixup.page, page("address")],
  [Fixup.addLow, low(0)],
  ...ACCESS_LOW.map((type, size): [number, RelocationType] => [type, low(size)]),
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
]);
