/**
 * The relocations that we use, by their numbers in the System V ABI for x86-64.
 *
 * @module
 */

import { ABSOLUTE, THREAD } from "../../../core/machine/encoding.ts";
import { distanceIn, type RelocationType, WHOLE_ADDRESS } from "../../../core/machine/encoding.ts";

// deno-fmt-ignore
export const Fixup = {
  ABS64: 1, pcRelative32: 2, call: 4, got: 9, ABS32: 10, absolute32Signed: 11, ABS16: 12, PC16: 13, ABS8: 14, pcRelative8: 15, generalDynamic: 19,
  initialExec: 22, localExec: 23, PC64: 24, gotTransfer: 41, gotLoad: 42,
} as const;

export const RELOCATIONS: ReadonlyMap<number, RelocationType> = new Map([
  [Fixup.ABS64, WHOLE_ADDRESS],
  [Fixup.ABS32, ABSOLUTE],
  [Fixup.absolute32Signed, ABSOLUTE],
  [Fixup.ABS16, ABSOLUTE],
  [Fixup.ABS8, ABSOLUTE],
  [Fixup.PC64, distanceIn(8)],
  [Fixup.pcRelative32, distanceIn(4)],
  [Fixup.PC16, distanceIn(2)],
  [Fixup.pcRelative8, distanceIn(1)],
  [Fixup.call, distanceIn(4, "call")],
  [Fixup.got, distanceIn(4, "got")],
  [Fixup.gotTransfer, distanceIn(4, "got")],
  [Fixup.gotLoad, distanceIn(4, "got")],
  [Fixup.generalDynamic, THREAD],
  [Fixup.initialExec, THREAD],
  [Fixup.localExec, THREAD],
]);
