/**
 * What a JIT tells of its memory, so that values can be read and written alike in both.
 *
 * @module
 */

import type { Shapes } from "../../../core/ir/builder/c/shapes.ts";
import type { Crossing } from "../scalars.ts";

/** Each function that takes a pointer is given whatever the user passed, and throws a `TypeError` if that is none. */
export interface Space<Pointer = unknown> {
  readonly pointer: Crossing;
  /** How types are laid out. */
  readonly shapes: () => Shapes;
  readonly addressOf: (pointer: unknown) => bigint;
  /** Zero gives the JIT's null pointer. */
  readonly pointerTo: (address: bigint) => Pointer | null;
  /** A view, which is good only until something is allocated or compiled code runs. */
  readonly bytesAt: (pointer: unknown, size: number) => Uint8Array;
  /** The bytes before a NUL, as a view like that of `bytesAt`. */
  readonly stringAt: (pointer: unknown) => Uint8Array;
  /** A block of the C library's heap, or `undefined` if there is no room. */
  readonly allocate: (size: number, align: number) => Pointer | undefined;
  readonly free: (pointer: unknown) => void;
}

export function throughNull(): never {
  throw new TypeError("Cannot read or write through a null pointer");
}

export function pastEnd(size: number, what: string): never {
  throw new RangeError(`Cannot reach ${size} bytes at this pointer: they run past the end of ${what}`);
}
