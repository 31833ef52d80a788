/**
 * Bytes as hexadecimal digits, and back. Node 20 lacks the language's own conversions.
 *
 * @module
 */

/** Two lower-case digits for each byte. */
export function toHex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Requires: `digits` has two for each byte. */
export function fromHex(digits: string): Uint8Array {
  return new Uint8Array(digits.length / 2).map((_, i) => parseInt(digits.slice(2 * i, 2 * i + 2), 16));
}
