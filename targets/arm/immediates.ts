/**
 * The constants that an instruction can hold.
 *
 * @module
 */

/** In ARM state: eight bits, rotated by an even count. */
export function isImmediate(value: number): boolean {
  for (let count = 0; count < 32; count += 2) if ((value << count | value >>> 32 - count) >>> 8 === 0) return true;
  return false;
}

function lowestBitOf(value: number): number {
  return 31 - Math.clz32(value & -value);
}

/** In Thumb state: eight bits anywhere, or a byte in both halfwords' lower halves, their upper ones, or all four. */
export function isThumbImmediate(value: number): boolean {
  const word = value >>> 0;
  const [first, second] = [word & 0xff, word >>> 8 & 0xff];
  return word >>> lowestBitOf(word) < 256 || [first * 0x10001, second * 0x1000100, first * 0x1010101].includes(word);
}

/** ARM's immediates that add up to a value and share no bit, the largest first. */
export function piecesOf(value: number): number[] {
  if (isImmediate(value)) return [value];
  const lowest = value & 0xff << (lowestBitOf(value) & ~1);
  return [...piecesOf(value - lowest), lowest];
}

/** Thumb's immediates that add up to a value and share no bit, the largest first. */
export function thumbPiecesOf(value: number): number[] {
  if (isThumbImmediate(value)) return [value];
  const lowest = value & 0xff << lowestBitOf(value);
  return [...thumbPiecesOf(value - lowest), lowest];
}

/** Numbers that add up to a value, the largest first. Thumb adds or subtracts any twelve bits, besides its immediates. */
export function thumbAddendsOf(value: number): number[] {
  const low = value & 0xfff;
  if (low === value || isThumbImmediate(value)) return [value];
  return [...thumbPiecesOf(value - low), ...low === 0 ? [] : [low]];
}
