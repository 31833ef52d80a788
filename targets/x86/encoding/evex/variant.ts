/**
 * The notation of AVX-512's tables. A variant lists its operands in Intel's order, as the manuals do:
 *
 *     V H Q O   a vector of the instruction's length, or a half, a quarter or an eighth of that
 *     16        so many bytes, in a vector register
 *     E         one element, of 4 bytes or with W of 8, in a vector register
 *     D         as V, but 8 bytes where that has 16
 *     r r1      a general register as wide as an element, or one of 32 bits that holds so many bytes
 *     k k2      a mask, which has so many bytes in memory
 *     i         an immediate byte
 *
 * Brackets mark the operand in ModRM's r/m field: `[V]` is a register or memory, `<V>` a register, `(V)` memory, and
 * `{V}` memory with such a vector of indices. Of the others, the first is in the reg field and the next in vvvv.
 *
 * @module
 */

import type { Opcodes } from "../float.ts";
import { QUAD } from "../formats.ts";

/** Turns an opcode's map 1 or 2 into 5 or 6, which AVX512-FP16 adds. */
export const LATER_MAP = 1 << 15;

export interface Slot {
  /** The shapes that it takes. */
  readonly shapes: string;
  readonly field: "reg" | "second" | "rm" | "immediate";
  readonly size: string;
}

/** What a variant allows. Unless they say otherwise, it takes a mask and has every length that its operands can. */
export interface Traits {
  readonly broadcasts?: boolean;
  /** It takes a rounding mode, or only `{sae}`. */
  readonly rounding?: "mode" | "sae";
  readonly masking?: "never" | "always";
  /** The least length in bytes, and the greatest. */
  readonly least?: number;
  readonly most?: number;
  /** It stands in the reg field. */
  readonly digit?: number;
  /** A short displacement counts elements of so many bytes, and not whole operands. */
  readonly unit?: number;
  /** Its elements are of 2 bytes. */
  readonly hasHalves?: boolean;
  /** As all instructions on masks are. */
  readonly isVex?: boolean;
}

export interface Variant extends Traits {
  readonly mnemonic: string;
  readonly opcode: number;
  /** In AT&T's order. */
  readonly slots: readonly Slot[];
  readonly lengths: readonly number[];
}

function slotsOf(operands: string, hasDigit: boolean): Slot[] {
  const fields: Slot["field"][] = hasDigit ? ["second"] : ["reg", "second"];
  return operands.split(" ").map((word): Slot => {
    const [, bracket, size] = /^(\W?)(\w+)/.exec(word)!;
    const own = "rki".includes(size[0]) ? size[0] : "x";
    const shapes = { "[": `${own}m`, "(": "m", "{": "v" }[bracket] ?? own;
    return { shapes, size, field: bracket ? "rm" : own === "i" ? "immediate" : fields.shift()! };
  }).reverse();
}

export function variants(operands: string, traits: Traits, opcodes: Opcodes, start = "v"): Variant[] {
  const slots = slotsOf(operands, traits.digit !== undefined);
  const { least = 16, most = operands.includes("V") ? 64 : 16 } = traits;
  const lengths = [16, 32, 64].filter((length) => length >= least && length <= most);
  return Object.entries(opcodes).map(([name, opcode]) => ({
    ...traits,
    mnemonic: start + name,
    opcode,
    slots,
    lengths,
  }));
}

export function elementBytes({ opcode, hasHalves }: Variant): number {
  return hasHalves ? 2 : opcode & QUAD ? 8 : 4;
}

/** The size of an operand's value, and so of its memory. */
export function valueBytes({ size }: Slot, variant: Variant, length: number): number {
  if (size === "E" || size === "r") return elementBytes(variant);
  if (size === "D") return length === 16 ? 8 : length;
  const part = "VHQO".indexOf(size);
  return part >= 0 ? length >> part : Number(size.replace(/\D/, ""));
}
