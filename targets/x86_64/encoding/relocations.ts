/**
 * The relocations that we use, by their numbers in the System V ABI for x86-64.
 *
 * @module
 */

import { ABSOLUTE, THREAD } from "../../../core/machine/encoding.ts";
import { distanceIn, type RelocationType, WHOLE_ADDRESS } from "../../../core/machine/encoding.ts";

// deno-fmt-ignore
export const Relocation = {
  ABS64: 1, PC32: 2, PLT32: 4, GOTPCREL: 9, ABS32: 10, ABS32S: 11, ABS16: 12, PC16: 13, ABS8: 14, PC8: 15, TLSGD: 19,
  GOTTPOFF: 22, TPOFF32: 23, PC64: 24, GOTPCRELX: 41, REX_GOTPCRELX: 42,
} as const;

export const RELOCATIONS: ReadonlyMap<number, RelocationType> = new Map([
  [Relocation.ABS64, WHOLE_ADDRESS],
  [Relocation.ABS32, ABSOLUTE],
  [Relocation.ABS32S, ABSOLUTE],
  [Relocation.ABS16, ABSOLUTE],
  [Relocation.ABS8, ABSOLUTE],
  [Relocation.PC64, distanceIn(8)],
  [Relocation.PC32, distanceIn(4)],
  [Relocation.PC16, distanceIn(2)],
  [Relocation.PC8, distanceIn(1)],
  [Relocation.PLT32, distanceIn(4, "call")],
  [Relocation.GOTPCREL, distanceIn(4, "got")],
  [Relocation.GOTPCRELX, distanceIn(4, "got")],
  [Relocation.REX_GOTPCRELX, distanceIn(4, "got")],
  [Relocation.TLSGD, THREAD],
  [Relocation.GOTTPOFF, THREAD],
  [Relocation.TPOFF32, THREAD],
]);
