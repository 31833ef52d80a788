/**
 * Writes an instruction with the EVEX prefix. The capital letters are inverted:
 *
 *     62   R X B R' 0 map    w V V V V 1 prefix    z length b V' mask    opcode    ModRM ...
 *
 * @module
 */

import type { CodeBuffer } from "../../../../core/machine/encoding.ts";
import { type Argument, argument } from "../arguments.ts";
import { DIGITS, immediateOf, QUAD, vex, writeModRm } from "../formats.ts";
import { type Choice, ROUNDINGS } from "./choose.ts";
import { LATER_MAP, type Slot } from "./variant.ts";

/** `given` is in AT&T's order. `mask` is the number of its register, or 0. */
export function writeEvex(out: CodeBuffer, choice: Choice, given: readonly Argument[], mask: number): void {
  const { variant: { opcode, slots, digit, unit, isVex }, length, implied, accessed } = choice;
  const skipped = implied === undefined ? 0 : 1;
  const inField = (wanted: Slot["field"]): Argument | undefined =>
    given[slots.findIndex(({ field }) => field === wanted) - skipped];
  const reg = inField("reg") ?? DIGITS[digit!];
  const second = inField("second") ?? DIGITS[0];
  const rm = inField("rm")!;
  const after = slots[0].field === "immediate" ? 1 : 0;
  if (isVex) vex(out, opcode, reg, argument({ register: second.register, bytes: length }), rm, after);
  else {
    writePrefix(out, choice, reg.register, second.register, rm, mask);
    out.byte(opcode & 0xff);
    writeModRm(out, opcode, reg, rm, after, unit ?? accessed);
  }
  if (after) out.number(1, implied ?? immediateOf(given[0], 1));
}

function writePrefix(out: CodeBuffer, choice: Choice, reg: number, second: number, rm: Argument, mask: number): void {
  const { variant: { opcode }, length, zeroes, broadcast, rounding } = choice;
  const base = Math.max(0, rm.register);
  const index = Math.max(0, rm.index);
  // The bit that extends an index is the fifth of a register's number, and that of vvvv is the fifth of an index's.
  const extension = rm.bytes === 0 ? index >> 3 & 1 : base >> 4;
  const highBits = (reg >> 3 & 1) << 3 | extension << 2 | (base >> 3 & 1) << 1 | reg >> 4;
  const lengthBits = rounding === undefined ? length >> 5 : ROUNDINGS.indexOf(rounding) & 3;
  const flags = (zeroes ? 0x80 : 0) | (broadcast || rounding ? 0x10 : 0) | ((second | index) < 16 ? 8 : 0);
  if (rm.segment !== 0) out.byte(rm.segment);
  out.byte(0x62);
  out.byte((~highBits & 15) << 4 | (opcode & LATER_MAP ? 4 : 0) | opcode >> 8 & 3);
  out.byte((opcode & QUAD ? 0x80 : 0) | (~second & 15) << 3 | 4 | opcode >> 10 & 3);
  out.byte(flags | lengthBits << 5 | mask);
}
