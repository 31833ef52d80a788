/**
 * SHA-256, as FIPS 180-4 gives it. The platform's own digest is asynchronous, and compiling is not.
 *
 * @module
 */

import { alignUp } from "./bits.ts";

const BLOCK = 64;

function isPrime(number: number): boolean {
  for (let factor = 2; factor * factor <= number; factor++) if (number % factor === 0) return false;
  return number > 1;
}

/** The first 32 bits after the point. */
function fractionOf(root: number): number {
  return root % 1 * 2 ** 32 | 0;
}

const PRIMES = Array.from({ length: 312 }, (_, i) => i).filter(isPrime);
const FIRST_STATE = Int32Array.from(PRIMES.slice(0, 8), (prime) => fractionOf(Math.sqrt(prime)));
const ROUND_CONSTANTS = Int32Array.from(PRIMES, (prime) => fractionOf(Math.cbrt(prime)));

function rotate(word: number, count: number): number {
  return word >>> count | word << 32 - count;
}

function compress(state: Int32Array, schedule: Int32Array): void {
  for (let i = 16; i < 64; i++) {
    const early = schedule[i - 15];
    const late = schedule[i - 2];
    schedule[i] = schedule[i - 16] + (rotate(early, 7) ^ rotate(early, 18) ^ early >>> 3) +
      schedule[i - 7] + (rotate(late, 17) ^ rotate(late, 19) ^ late >>> 10);
  }
  let [a, b, c, d, e, f, g, h] = state;
  for (let i = 0; i < 64; i++) {
    const choice = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + (e & f ^ ~e & g) + ROUND_CONSTANTS[i] +
        schedule[i] | 0;
    const majority = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + (a & b ^ a & c ^ b & c) | 0;
    h = g, g = f, f = e, e = d + choice | 0;
    d = c, c = b, b = a, a = choice + majority | 0;
  }
  [a, b, c, d, e, f, g, h].forEach((word, i) => state[i] += word);
}

/** Gives the 32 bytes of the digest. */
export function sha256(message: Uint8Array): Uint8Array {
  const padded = new Uint8Array(alignUp(message.length + 9, BLOCK));
  const view = new DataView(padded.buffer);
  padded.set(message);
  padded[message.length] = 0x80;
  view.setBigUint64(padded.length - 8, BigInt(8 * message.length));

  const state = FIRST_STATE.slice();
  const schedule = new Int32Array(64);
  for (let start = 0; start < padded.length; start += BLOCK) {
    for (let i = 0; i < 16; i++) schedule[i] = view.getInt32(start + 4 * i);
    compress(state, schedule);
  }
  state.forEach((word, i) => view.setInt32(4 * i, word));
  return padded.slice(0, 32);
}
