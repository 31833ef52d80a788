/**
 * The C extension's 16-bit spellings of common instructions.
 *
 * @module
 */

import { isSigned } from "../../kit/mod.ts";
import type { Word } from "../registers.ts";
import { scatterBits } from "./fixups.ts";

/** An instruction's operands, by their letters. Registers are numbered within their banks. */
export type Fields = Readonly<Record<string, number>>;

type Compressor = (fields: Fields) => number | false;

const STACK = 2;

/** One of the eight registers that a three-bit field names. */
export const isPopular = (register: number): boolean => register >= 8 && register < 16;

const small = (base: number, register: number, value: number): number =>
  base | register << 7 | (value & 32) << 7 | (value & 31) << 2;
const move = (to: number, from: number): number => 0x8002 | to << 7 | from << 2;
const loadImmediate = ({ d, s, i }: Fields): number | false =>
  d !== 0 && s === 0 && isSigned(i, 6) && small(0x4001, d, i);

/** Where the bits of an offset go, from bit 12 down: by size, for a popular base and then for loads and stores at sp. */
// deno-fmt-ignore
const OFFSET_BITS: Readonly<Record<number, readonly (readonly number[])[]>> = {
  4: [[5, 4, 3, -1, -1, -1, 2, 6], [5, -1, -1, -1, -1, -1, 4, 3, 2, 7, 6], [5, 4, 3, 2, 7, 6]],
  8: [[5, 4, 3, -1, -1, -1, 7, 6], [5, -1, -1, -1, -1, -1, 4, 3, 8, 7, 6], [5, 4, 3, 8, 7, 6]],
};

function access(funct3: number, bytes: number, isFloat = false): Compressor {
  const isStore = funct3 > 4;
  const [near, loaded, stored] = OFFSET_BITS[bytes];
  return ({ d, t, s, i, o }) => {
    const register = isStore ? t : d;
    const offset = isStore ? o : i;
    if (offset < 0 || offset % bytes !== 0) return false;
    if (s === STACK && offset < 64 * bytes && (isStore || isFloat || register !== 0)) {
      return funct3 << 13 | 2 |
        (isStore ? register << 2 | scatterBits(offset, 12, stored) : register << 7 | scatterBits(offset, 12, loaded));
    }
    return isPopular(s) && isPopular(register) && offset < 32 * bytes &&
      funct3 << 13 | s - 8 << 7 | register - 8 << 2 | scatterBits(offset, 12, near);
  };
}

function arithmetic(base: number, commutes = true): Compressor {
  return ({ d, s, t }) => {
    const other = d === s ? t : commutes && d === t ? s : 0;
    return isPopular(d) && isPopular(other) && base | d - 8 << 7 | other - 8 << 2;
  };
}

const shiftRight = (base: number): Compressor => ({ d, s, h, w }) =>
  d === s && isPopular(d) && h + w !== 0 && small(base, d - 8, h + w);

function addImmediate(fields: Fields): number | false {
  const { d, s, i } = fields;
  if (isPopular(d) && s === STACK && i > 0 && i < 1024 && i % 4 === 0) {
    return d - 8 << 2 | scatterBits(i, 12, [5, 4, 9, 8, 7, 6, 2, 3]);
  }
  if (d === s && (d === 0) === (i === 0) && isSigned(i, 6)) return small(0x0001, d, i);
  if (d === STACK && s === STACK && i !== 0 && i % 16 === 0 && isSigned(i, 10)) {
    return 0x6101 | scatterBits(i, 12, [9, -1, -1, -1, -1, -1, 4, 6, 8, 7, 5]);
  }
  return loadImmediate(fields) || i === 0 && d !== 0 && s !== 0 && move(d, s);
}

function add({ d, s, t }: Fields): number | false {
  if (d === 0 || s + t === 0) return false;
  if (s === 0 || t === 0) return move(d, s + t);
  return (d === s || d === t) && 0x1000 | move(d, d === s ? t : s);
}

type Compressors = Readonly<Record<string, Compressor | undefined>>;

const COMPRESSORS: Compressors = {
  fld: access(1, 8, true),
  lw: access(2, 4),
  ld: access(3, 8),
  fsd: access(5, 8, true),
  sw: access(6, 4),
  sd: access(7, 8),
  addi: addImmediate,
  addiw: (fields) =>
    fields.d === fields.s && fields.d !== 0 && isSigned(fields.i, 6)
      ? small(0x2001, fields.d, fields.i)
      : loadImmediate(fields),
  lui: ({ d, U }) => d !== 0 && d !== STACK && U !== 0 && isSigned(U << 12 >> 12, 6) && small(0x6001, d, U),
  slli: ({ d, s, h, w }) => d === s && d !== 0 && h + w !== 0 && small(0x0002, d, h + w),
  srli: shiftRight(0x8001),
  srai: shiftRight(0x8401),
  andi: ({ d, s, i }) => d === s && isPopular(d) && isSigned(i, 6) && small(0x8801, d - 8, i),
  add,
  sub: arithmetic(0x8c01, false),
  xor: arithmetic(0x8c21),
  or: arithmetic(0x8c41),
  and: arithmetic(0x8c61),
  subw: arithmetic(0x9c01, false),
  addw: arithmetic(0x9c21),
  jalr: ({ d, s, i }) => d <= 1 && s !== 0 && i === 0 && d << 12 | move(s, 0),
  ebreak: () => 0x9002,
  unimp: () => 0,
};

/** RV32 gives these the codes of `ld` and `sd`. */
const NARROW_COMPRESSORS: Compressors = { flw: access(3, 4, true), fsw: access(7, 4, true) };

export function compressorOf(name: string, { isWide }: Word): Compressor | undefined {
  return COMPRESSORS[name] ?? (isWide ? undefined : NARROW_COMPRESSORS[name]);
}
