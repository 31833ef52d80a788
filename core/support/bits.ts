/**
 * Small facts about integers.
 *
 * @module
 */

/** Rounds `offset` up to a multiple of `alignment`. Exact beyond 32 bits. */
export function alignUp(offset: number, alignment: number): number {
  return Math.ceil(offset / alignment) * alignment;
}

export function nextPowerOfTwo(value: number): number {
  const shift = value <= 1 ? 0 : 32 - Math.clz32(value - 1);
  // V8 boxes what `**` gives, and then every number in each field that it reaches.
  return shift < 31 ? 1 << shift : 2 ** shift;
}

const smallIntegers: bigint[] = new Array(256);

/** `BigInt(value)`, which allocates, with the commonest results kept. */
export function toBigInt(value: number): bigint {
  if ((value & 0xff) !== value) return BigInt(value);
  return smallIntegers[value] ??= BigInt(value);
}

const lowMasks: bigint[] = [];

/** `count` one bits. */
export function lowMask(count: number): bigint {
  return lowMasks[count] ??= (1n << BigInt(count)) - 1n;
}

/** How many bits a value that is not negative needs. */
export function bitLength(value: bigint): number {
  let skipped = 0;
  for (; value > 0xffffffffn; value >>= 32n) skipped += 32;
  return skipped + 32 - Math.clz32(Number(value));
}

/** `width` for zero. */
export function trailingZeros(value: bigint, width: number): number {
  return value === 0n ? width : bitLength(value & -value) - 1;
}

export function fitsSigned(value: bigint, bits: number): boolean {
  return BigInt.asIntN(bits, value) === value;
}
