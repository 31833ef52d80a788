/**
 * Which constants fit in an instruction, and how the others are built.
 *
 * @module
 */

import { lowMask } from "../../core/support/bits.ts";

/** For `add`, `sub` and `cmp`: twelve bits, perhaps shifted by twelve. */
export function isArithmeticImmediate(value: bigint): boolean {
  return value >= 0n && (value <= 0xfffn || value <= 0xfff000n && (value & 0xfffn) === 0n);
}

function isRunOfOnes(value: bigint): boolean {
  return value !== 0n && (value + (value & -value) & value) === 0n;
}

/** For `and`, `orr` and `eor`: a rotated run of ones, repeated to fill the register. */
export function isLogicalImmediate(value: bigint, bits: number): boolean {
  let unit = BigInt.asUintN(bits, value);
  for (let half = bits / 2; half >= 2 && unit >> BigInt(half) === (unit & lowMask(half)); half /= 2) {
    bits = half;
    unit &= lowMask(half);
  }
  const holes = unit ^ lowMask(bits);
  return unit !== 0n && holes !== 0n && (isRunOfOnes(unit) || isRunOfOnes(holes));
}

/** A value that one `mov` can make, and the shifts of the 16-bit pieces that `movk` must then correct. */
export interface MovePlan {
  readonly seed: bigint;
  readonly patches: readonly bigint[];
}

const PIECE_SHIFTS: readonly bigint[] = [0n, 16n, 32n, 48n];

export function planMove(signedValue: bigint, bits: number): MovePlan {
  const value = BigInt.asUintN(bits, signedValue);
  if (value <= 0xffffn || isLogicalImmediate(value, bits)) return { seed: value, patches: [] };
  const differences = (seed: bigint): bigint[] => PIECE_SHIFTS.filter((shift) => (seed ^ value) >> shift & 0xffffn);
  const over = (background: bigint): MovePlan => {
    const [first = 0n, ...patches] = differences(background);
    return { seed: background ^ (background ^ value) & 0xffffn << first, patches };
  };
  const zeros = over(0n);
  const ones = over(lowMask(bits));
  const best = ones.patches.length < zeros.patches.length ? ones : zeros;
  if (best.patches.length < 2) return best;
  const repeats = [value & 0xffffffffn, value >> 32n].map((half) => half << 32n | half);
  // A lone run of ones that is right in three pieces leaves one of them all zeros or all ones.
  const runs = best.patches.length > 2
    ? []
    : PIECE_SHIFTS.flatMap((shift) => [value | 0xffffn << shift, value & ~(0xffffn << shift)]);
  const seed = [...runs, ...repeats]
    .find((each) => isLogicalImmediate(each, 64) && differences(each).length < best.patches.length);
  return seed === undefined ? best : { seed, patches: differences(seed) };
}

/** A way in which NEON spreads an immediate byte over lanes of so many bits. */
export interface ByteMove {
  readonly template: string;
  readonly bits: number;
  /** The byte to try for a lane, and the lane that a byte gives. */
  readonly byteOf: (lane: bigint) => bigint;
  readonly laneOf: (byte: bigint) => bigint;
}

/** `msl` shifts in ones. */
function shiftedMoves(bits: number, shift: "lsl" | "msl", count: bigint): ByteMove[] {
  const ones = shift === "msl" ? (1n << count) - 1n : 0n;
  return ([["movi", 0n], ["mvni", lowMask(bits)]] as const).map(([mnemonic, flip]) => ({
    template: `${mnemonic} {0}, #{1}, ${shift} #${count}`,
    bits,
    byteOf: (lane) => (lane ^ flip) >> count & 0xffn,
    laneOf: (byte) => (byte << count | ones) ^ flip,
  }));
}

const BYTE_PLACES: readonly bigint[] = [0n, 1n, 2n, 3n, 4n, 5n, 6n, 7n];

/** A byte of ones for each bit. */
export function byteMask(byte: bigint): bigint {
  return BYTE_PLACES.reduce((mask, i) => mask | (byte >> i & 1n) * 0xffn << i * 8n, 0n);
}

export const BYTE_MOVES: readonly ByteMove[] = [
  {
    template: "movi {0}, #{1:bytes}",
    bits: 64,
    byteOf: (lane) => BYTE_PLACES.reduce((byte, i) => byte | (lane >> i * 8n & 1n) << i, 0n),
    laneOf: byteMask,
  },
  { template: "movi {0}, #{1}", bits: 8, byteOf: (lane) => lane, laneOf: (byte) => byte },
  ...[0n, 8n].flatMap((count) => shiftedMoves(16, "lsl", count)),
  ...[0n, 8n, 16n, 24n].flatMap((count) => shiftedMoves(32, "lsl", count)),
  ...[8n, 16n].flatMap((count) => shiftedMoves(32, "msl", count)),
];

/** The byte with which the move fills a register with lanes of this value and width, if there is one. */
export function byteFor({ bits, byteOf, laneOf }: ByteMove, value: bigint, width: number): bigint | undefined {
  const filled = (lane: bigint, laneBits: number): bigint =>
    BigInt.asUintN(laneBits, lane) * (lowMask(128) / lowMask(laneBits));
  const whole = filled(value, width);
  const byte = byteOf(whole & lowMask(bits));
  return filled(laneOf(byte), bits) === whole ? byte : undefined;
}

/** For an access of so many bytes: nine signed bits, or twelve unsigned ones that count whole accesses. */
export function isAccessOffset(offset: number, bytes: number): boolean {
  return offset >= -256 && offset < 256 || offset > 0 && offset % bytes === 0 && offset < 4096 * bytes;
}
