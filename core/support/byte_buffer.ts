/**
 * Gathers bytes.
 *
 * @module
 */

export class ByteBuffer {
  #room = new Uint8Array(64);
  length = 0;

  /** `littleEndian` is the byte order of the numbers that are added. */
  constructor(private readonly littleEndian = true) {}

  /** Adds so many zeros, and gives the offset of the first. */
  extend(count: number): number {
    const start = this.length;
    this.length += count;
    if (this.length > this.#room.length) {
      const larger = new Uint8Array(Math.max(this.length, Math.min(4 * start, start + 2 ** 26)));
      larger.set(this.#room);
      this.#room = larger;
    }
    return start;
  }

  byte(value: number): void {
    const at = this.extend(1);
    this.#room[at] = value;
  }

  /** Of up to four bytes. */
  number(bytes: number, value: number): void {
    const at = this.extend(bytes);
    const room = this.#room;
    if (this.littleEndian) { for (let i = 0; i < bytes; i++) room[at + i] = value >> 8 * i; }
    else for (let i = 0; i < bytes; i++) room[at + bytes - 1 - i] = value >> 8 * i;
  }

  integer(bytes: number, bits: bigint): void {
    for (let done = 0; done < bytes; done += 4) {
      const step = Math.min(4, bytes - done);
      const lowerBytes = this.littleEndian ? done : bytes - done - step;
      this.number(step, Number((lowerBytes ? bits >> BigInt(8 * lowerBytes) : bits) & 0xffffffffn));
    }
  }

  bytes(values: ArrayLike<number>): void {
    const at = this.extend(values.length);
    this.#room.set(values, at);
  }

  /** Several numbers, each of so many bytes. */
  numbers(bytes: number, ...values: number[]): void {
    for (const value of values) this.number(bytes, value);
  }

  /** In UTF-8, and then one zero. With a `size`, it is cut or padded to that. */
  text(characters: string, size?: number): void {
    const encoded = new TextEncoder().encode(characters);
    const at = this.extend(size ?? encoded.length + 1);
    this.#room.set(encoded.subarray(0, size), at);
  }

  /** Adds zeros up to a multiple of `boundary`. */
  align(boundary: number): void {
    this.extend((boundary - this.length % boundary) % boundary);
  }

  /** It shares the buffer's memory until more is added. */
  view(): Uint8Array<ArrayBuffer> {
    return this.#room.subarray(0, this.length);
  }

  copy(): Uint8Array<ArrayBuffer> {
    return this.#room.slice(0, this.length);
  }
}
