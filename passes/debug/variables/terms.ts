/**
 * Integers on DWARF's expression stack.
 *
 * The stack's entries are as wide as an address, and have no type. A narrower value lies in the low bits, and a register
 * may have anything above them. So a term says what its upper bits are, and is extended only for an operation that
 * reads them. Of a wider value only the low bits are there, which is enough for sums and products.
 *
 * @module
 */

import { signedLeb, unsignedLeb } from "../../../core/support/leb128.ts";
import { DW_OP } from "../../emit/dwarf/constants.ts";
import type { LocationExpression } from "../places.ts";

export type Extension = "zero" | "sign";

export interface Term {
  /** Pushes it. */
  readonly code: LocationExpression;
  /** In bits. 0 for a number in an expression, which takes the width of what it meets. */
  readonly width: number;
  /** What the bits above `width` are, if that is known. */
  readonly upper: Extension | undefined;
  /** Its value, if it is a constant. */
  readonly bits: bigint | undefined;
}

export type Arithmetic =
  | "add"
  | "sub"
  | "mul"
  | "and"
  | "or"
  | "xor"
  | "shl"
  | "lshr"
  | "ashr"
  | "sdiv"
  | "srem";

const OPERATIONS: Readonly<Record<Arithmetic, readonly number[]>> = {
  add: [DW_OP.plus],
  sub: [DW_OP.minus],
  mul: [DW_OP.mul],
  and: [DW_OP.and],
  or: [DW_OP.or],
  xor: [DW_OP.xor],
  shl: [DW_OP.shl],
  lshr: [DW_OP.shr],
  ashr: [DW_OP.shra],
  sdiv: [DW_OP.div],
  // Debuggers disagree on the sign of DW_OP_mod.
  srem: [DW_OP.over, DW_OP.over, DW_OP.div, DW_OP.mul, DW_OP.minus],
};

export function isArithmetic(opcode: string): opcode is Arithmetic {
  return Object.hasOwn(OPERATIONS, opcode);
}

export function term(code: LocationExpression, width: number, upper?: Extension): Term {
  return { code, width, upper, bits: undefined };
}

/** Operations give `undefined` for what the stack cannot do, and pass it on. */
export class Terms {
  /** `wordBits` is the width of an address. */
  constructor(readonly wordBits: number) {}

  constant(value: bigint, width: number): Term {
    const bits = BigInt.asIntN(width || 64, value);
    return { code: this.#push(bits), width, upper: "sign", bits };
  }

  #push(value: bigint): number[] {
    const word = BigInt.asIntN(this.wordBits, value);
    return word >= 0n && word < 32n ? [DW_OP.lit0 + Number(word)] : [DW_OP.consts, ...signedLeb(word)];
  }

  /** The same value, with all of the stack's entry defined. */
  extended(value: Term | undefined, extension: Extension): Term | undefined {
    if (value === undefined || value.width > this.wordBits) return undefined;
    const { code, width, upper, bits } = value;
    if (upper === extension || width === this.wordBits || width === 0) return value;
    if (bits !== undefined) {
      const extended = extension === "zero" ? BigInt.asUintN(width, bits) : BigInt.asIntN(width, bits);
      return { code: this.#push(extended), width, upper: extension, bits: extended };
    }
    const spare = this.#push(BigInt(this.wordBits - width));
    const shift = extension === "zero" ? DW_OP.shr : DW_OP.shra;
    return term(code.concat(spare, DW_OP.shl, spare, shift), width, extension);
  }

  /** Truncates, or else extends. */
  resized(value: Term | undefined, width: number, extension: Extension): Term | undefined {
    if (value === undefined || value.width === width) return value;
    if (value.bits !== undefined) {
      const isUnsigned = extension === "zero" && value.width > 0;
      const bits = isUnsigned ? BigInt.asUintN(value.width, value.bits) : BigInt.asIntN(value.width || 64, value.bits);
      return this.constant(bits, width);
    }
    if (width < value.width) return term(value.code, width);
    const whole = this.extended(value, extension);
    return whole && term(whole.code, width, extension);
  }

  /** The `width` bits from `offset` on. */
  field(value: Term | undefined, offset: number, width: number): Term | undefined {
    if (value === undefined || offset + width > Math.min(value.width || Infinity, this.wordBits)) return undefined;
    if (offset === 0) return this.resized(value, width, "zero");
    return term(value.code.concat(this.#push(BigInt(offset)), DW_OP.shr), width);
  }

  plus(value: Term | undefined, offset: bigint): Term | undefined {
    if (value === undefined || offset === 0n) return value;
    const isShort = offset > 0n && offset < 1n << 31n;
    const addition = isShort
      ? [DW_OP.plus_uconst, ...unsignedLeb(Number(offset))]
      : [...this.#push(offset), DW_OP.plus];
    return term(value.code.concat(addition), value.width || this.wordBits);
  }

  binary(operation: Arithmetic, left: Term | undefined, right: Term | undefined): Term | undefined {
    if (left === undefined || right === undefined) return undefined;
    // Widths differ only where an index is added to a pointer.
    const width = Math.max(left.width, right.width) || this.wordBits;
    left = this.resized(left, width, "sign");
    right = this.resized(right, width, "sign");
    if (operation === "add" && right?.bits !== undefined) return this.plus(left, right.bits);
    if (operation === "shl" || operation === "lshr" || operation === "ashr") {
      right = this.extended(right, "zero");
      if (operation !== "shl") left = this.extended(left, operation === "lshr" ? "zero" : "sign");
    } else if (operation === "sdiv" || operation === "srem") {
      left = this.extended(left, "sign");
      right = this.extended(right, "sign");
    }
    return left && right && term(left.code.concat(right.code, OPERATIONS[operation]), width);
  }

  /** Gives one bit. `comparison` is DWARF's, which is signed. */
  compared(comparison: number, left: Term | undefined, right: Term | undefined, isSigned: boolean): Term | undefined {
    if (left === undefined || right === undefined) return undefined;
    const width = Math.max(left.width, right.width) || this.wordBits;
    const isOrdered = comparison !== DW_OP.eq && comparison !== DW_OP.ne;
    const flipsTopBit = isOrdered && !isSigned && width === this.wordBits;
    const [first, second] = [left, right].map((side) => {
      const whole = this.extended(this.resized(side, width, "sign"), isSigned ? "sign" : "zero");
      return flipsTopBit ? this.binary("xor", whole, this.constant(1n << BigInt(width - 1), width)) : whole;
    });
    return first && second && term(first.code.concat(second.code, comparison), 1, "zero");
  }

  loaded(address: Term | undefined, bytes: number): Term | undefined {
    const whole = this.extended(address, "zero");
    if (whole === undefined || bytes < 1 || 8 * bytes > this.wordBits) return undefined;
    const load = 8 * bytes === this.wordBits ? [DW_OP.deref] : [DW_OP.deref_size, bytes];
    return term(whole.code.concat(load), 8 * bytes, "zero");
  }
}
