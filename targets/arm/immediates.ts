/**
 * The constants that an instruction can hold.
 *
 * @module
 */

/** Eight bits, rotated by an even count. */
export function isImmediate(value: number): boolean {
  for (let count = 0; count < 32; count += 2) if ((value << count | value >>> 32 - count) >>> 8 === 0) return true;
  return false;
}

/** Immediates that add up to a value, the largest first. */
export function piecesOf(value: number): number[] {
  if (isImmediate(value)) return [value];
  const lowest = value & 0xff << (31 - Math.clz32(value & -value) & ~1);
  return [...piecesOf(value - lowest), lowest];
}
