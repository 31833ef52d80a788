/**
 * Allocates, reads and writes a program's memory from TypeScript.
 *
 * A value is encoded in full before any memory is touched, so a wrong one changes nothing. No view of the memory is kept
 * or handed out, so it may grow at any time.
 *
 * @module
 */

import type { IrType } from "../../../core/support/exported.ts";
import type { JitValue, MemoryHelpers } from "../program.ts";
import { wrongValue } from "../scalars.ts";
import { type Codec, codecFor, decode, encode, encodeString, isList, sequence } from "./codec.ts";
import type { Space } from "./space.ts";

/** What `malloc` promises. */
const USUAL_ALIGN = 16;

function checkedCount(count: unknown, wanted = "a count"): number {
  const number = typeof count === "bigint" ? Number(count) : count;
  return Number.isSafeInteger(number) && number as number >= 0 ? number as number : wrongValue(wanted, count);
}

export class Helpers<Pointer> implements MemoryHelpers<Pointer> {
  readonly #space: Space<Pointer>;

  constructor(space: Space<Pointer>) {
    this.#space = space;
  }

  #codec(type: IrType, count?: number): Codec {
    const codec = codecFor(type, this.#space);
    return count === undefined ? codec : sequence(codec, count);
  }

  /** Without `bytes`, it holds zeros. */
  #place({ size, align }: Pick<Codec, "size" | "align">, bytes?: Uint8Array): Pointer {
    const pointer = this.#space.allocate(Math.max(size, 1), Math.max(align, USUAL_ALIGN));
    if (pointer === undefined) throw new RangeError(`Cannot allocate ${size} bytes: there is no room`);
    const block = this.#space.bytesAt(pointer, size);
    if (bytes) block.set(bytes);
    else block.fill(0);
    return pointer;
  }

  #store(pointer: unknown, bytes: Uint8Array): void {
    if (bytes.length > 0) this.#space.bytesAt(pointer, bytes.length).set(bytes);
  }

  #load(codec: Codec, pointer: unknown): unknown {
    // An empty array may well lie at null.
    return decode(codec, codec.size > 0 ? this.#space.bytesAt(pointer, codec.size) : new Uint8Array());
  }

  sizeOf(type: IrType): number {
    return this.#codec(type).size;
  }

  allocate(type: IrType, value?: JitValue | string): Pointer {
    const codec = this.#codec(type);
    return this.#place(codec, value === undefined ? undefined : encode(codec, value));
  }

  allocateArray(element: IrType, values: ArrayLike<unknown> | number | bigint): Pointer {
    if (!isList(values)) return this.#place(this.#codec(element, checkedCount(values, "an array or a count")));
    const codec = this.#codec(element, values.length);
    return this.#place(codec, encode(codec, values));
  }

  allocateString(text: string): Pointer {
    const bytes = encodeString(text);
    return this.#place({ size: bytes.length, align: 1 }, bytes);
  }

  free(pointer: JitValue | undefined): void {
    this.#space.free(pointer);
  }

  offset(pointer: JitValue | undefined, bytes: number): Pointer {
    const distance = BigInt(Number.isSafeInteger(bytes) ? bytes : wrongValue("an integer", bytes));
    return this.#space.pointerTo(this.#space.addressOf(pointer) + distance)!;
  }

  read<Value = JitValue>(type: IrType, pointer: JitValue | undefined): Value {
    return this.#load(this.#codec(type), pointer) as Value;
  }

  readArray<Value = JitValue>(element: IrType, pointer: JitValue | undefined, count: number | bigint): Value[] {
    return this.#load(this.#codec(element, checkedCount(count)), pointer) as Value[];
  }

  readString(pointer: JitValue | undefined, byteCount?: number | bigint): string {
    const size = byteCount === undefined ? undefined : checkedCount(byteCount);
    if (size === 0) return "";
    const bytes = size === undefined ? this.#space.stringAt(pointer) : this.#space.bytesAt(pointer, size);
    // Browsers decode no shared memory.
    return new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes.slice());
  }

  write(type: IrType, pointer: JitValue | undefined, value: JitValue | string): void {
    this.#store(pointer, encode(this.#codec(type), value));
  }

  writeArray(element: IrType, pointer: JitValue | undefined, values: ArrayLike<unknown>): void {
    const { length } = isList(values) ? values : wrongValue("an array", values);
    this.#store(pointer, encode(this.#codec(element, length), values));
  }

  writeString(pointer: JitValue | undefined, text: string, capacity: number | bigint): number {
    const bytes = encodeString(text, checkedCount(capacity, "the buffer's size"));
    this.#store(pointer, bytes);
    return bytes.length - 1;
  }
}
