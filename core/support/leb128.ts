/**
 * LEB128, in which DWARF and WebAssembly write numbers: seven bits to a byte, the lowest first.
 *
 * @module
 */

/** Padded to `least` bytes. */
export function unsignedLeb(value: number, least = 1): number[] {
  const bytes: number[] = [];
  for (; value > 0x7f || bytes.length + 1 < least; value = Math.floor(value / 128)) bytes.push(value & 0x7f | 0x80);
  bytes.push(value);
  return bytes;
}

export function signedLeb(number: bigint | number, least = 1): number[] {
  const bytes: number[] = [];
  let value = BigInt(number);
  for (; value > 63n || value < -64n || bytes.length + 1 < least; value >>= 7n) {
    bytes.push(Number(value & 0x7fn) | 0x80);
  }
  bytes.push(Number(value & 0x7fn));
  return bytes;
}

/** For long runs of numbers, where an array for each would cost too much. */
export function pushUnsignedLeb(bytes: number[], value: number): void {
  for (; value > 0x7f; value = Math.floor(value / 128)) bytes.push(value & 0x7f | 0x80);
  bytes.push(value);
}

export function pushSignedLeb(bytes: number[], value: number): void {
  for (; value > 63 || value < -64; value = Math.floor(value / 128)) bytes.push(value & 0x7f | 0x80);
  bytes.push(value & 0x7f);
}
