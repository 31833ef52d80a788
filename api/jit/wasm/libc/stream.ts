/**
 * C's `FILE`: buffers over a file or over one of the standard streams. A failure throws a `SystemError`.
 *
 * @module
 */

import { SystemError } from "./errors.ts";
import { EOF } from "./functions.ts";

/** What a stream lies over. It lacks what the stream may not do. */
export interface Device {
  /** Zero at the end. */
  readonly read?: (buffer: Uint8Array) => number;
  /** Writes all of the bytes, and may keep them. */
  readonly write?: (bytes: Uint8Array) => void;
  readonly seek?: (offset: number, whence: 0 | 1 | 2) => number;
  readonly close?: () => void;
}

export type Buffering = "full" | "line" | "none";

export const NEWLINE = 10;
const BUFFER_BYTES = 8192;

export class Stream {
  isAtEnd = false;
  hasFailed = false;
  #input = new Uint8Array();
  #taken = 0;
  #pushedBack: number[] = [];
  #output: Uint8Array | undefined;
  #waiting = 0;

  constructor(readonly device: Device, public buffering: Buffering) {}

  get #unread(): number {
    return this.#input.length - this.#taken + this.#pushedBack.length;
  }

  #attempt<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      this.hasFailed = true;
      throw error;
    }
  }

  #lacking(): never {
    this.hasFailed = true;
    throw new SystemError("EBADF");
  }

  /** The next byte, or `EOF`. */
  get(): number {
    if (this.#pushedBack.length > 0) return this.#pushedBack.pop()!;
    if (this.#taken === this.#input.length) {
      const read = this.device.read ?? this.#lacking();
      if (this.isAtEnd) return EOF;
      this.flush();
      const buffer = new Uint8Array(BUFFER_BYTES);
      this.#input = buffer.subarray(0, this.#attempt(() => read(buffer)));
      this.#taken = 0;
      this.isAtEnd = this.#input.length === 0;
    }
    return this.isAtEnd ? EOF : this.#input[this.#taken++];
  }

  unget(byte: number): void {
    this.#pushedBack.push(byte);
    this.isAtEnd = false;
  }

  put(bytes: Uint8Array): void {
    const write = this.device.write ?? this.#lacking();
    if (this.#unread > 0) this.seek(0, 1);
    if (this.#waiting + bytes.length > BUFFER_BYTES) this.flush();
    if (bytes.length > BUFFER_BYTES) return this.#attempt(() => write(bytes.slice()));
    this.#output ??= new Uint8Array(BUFFER_BYTES);
    this.#output.set(bytes, this.#waiting);
    this.#waiting += bytes.length;
    if (this.buffering === "none" || this.buffering === "line" && bytes.includes(NEWLINE)) this.flush();
  }

  flush(): void {
    if (this.#waiting === 0) return;
    const bytes = this.#output!.slice(0, this.#waiting);
    this.#waiting = 0;
    this.#attempt(() => this.device.write!(bytes));
  }

  #move(offset: number, whence: 0 | 1 | 2): number {
    if (!this.device.seek) throw new SystemError("ESPIPE");
    this.flush();
    return this.device.seek(offset, whence);
  }

  tell(): number {
    return this.#move(0, 1) - this.#unread;
  }

  seek(offset: number, whence: 0 | 1 | 2): void {
    this.#move(whence === 1 ? offset - this.#unread : offset, whence);
    this.#taken = this.#input.length;
    this.#pushedBack = [];
    this.isAtEnd = false;
  }

  close(): void {
    try {
      this.flush();
    } finally {
      this.device.close?.();
    }
  }
}
