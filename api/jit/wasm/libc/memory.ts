/**
 * A program's memory, as the C library reads and writes it. Text here has a character for each byte.
 *
 * @module
 */

import { byteString } from "../../../../core/ir/parse/strings.ts";

export class Memory {
  #bytes: Uint8Array = new Uint8Array();
  #view: DataView = new DataView(this.#bytes.buffer);

  constructor(private readonly memory: () => WebAssembly.Memory) {}

  /** All of it, until it next grows. */
  get bytes(): Uint8Array {
    const { buffer } = this.memory();
    if (buffer !== this.#bytes.buffer) [this.#bytes, this.#view] = [new Uint8Array(buffer), new DataView(buffer)];
    return this.#bytes;
  }

  get view(): DataView {
    return this.bytes && this.#view;
  }

  block(address: number, size: number): Uint8Array {
    const block = this.bytes.subarray(address, address + size);
    if (block.length < size) throw new WebAssembly.RuntimeError("memory access out of bounds");
    return block;
  }

  /** The bytes of a string without its NUL, and at most `limit` of them. */
  string(address: number, limit = Infinity): Uint8Array {
    const rest = this.bytes.subarray(address, address + limit);
    const end = rest.indexOf(0);
    return end < 0 ? this.block(address, limit) : rest.subarray(0, end);
  }

  text(address: number, limit = Infinity): string {
    return byteString(this.string(address, limit));
  }

  /** A string as the host spells it, such as a path. */
  name(address: number): string {
    return new TextDecoder().decode(this.string(address).slice());
  }

  /** Adds no NUL. Gives the address. */
  setText(address: number, text: string): number {
    const block = this.block(address, text.length);
    for (let i = 0; i < text.length; i++) block[i] = text.charCodeAt(i);
    return address;
  }

  setString(address: number, text: string): number {
    return this.setText(address, `${text}\0`);
  }

  pointer(address: number): number {
    return this.view.getUint32(address, true);
  }

  integer(address: number, bytes: number): number {
    return bytes === 8 ? Number(this.view.getBigInt64(address, true)) : this.view.getInt32(address, true);
  }

  setInteger(address: number, bytes: number, value: number | bigint): void {
    const block = this.block(address, bytes);
    let rest = BigInt(value);
    for (let i = 0; i < bytes; i++, rest >>= 8n) block[i] = Number(rest & 0xffn);
  }
}
