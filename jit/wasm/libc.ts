/**
 * The small part of the C library that a WebAssembly program gets from its host: output, the heap, strings and math.
 *
 * @module
 */

import { alignUp } from "../../core/bits.ts";
import { bytesOf } from "../../passes/emit/text.ts";
import { type Arguments, format } from "./format.ts";
import { Heap } from "./heap.ts";

/** Thrown when a WebAssembly program calls `exit`. `run` turns it into the status. */
export class ProgramExit extends Error {
  /** `status` is what `exit` was given. */
  constructor(readonly status: number) {
    super(`The program exited with status ${status}`);
  }
}

export interface Host {
  readonly memory: () => WebAssembly.Memory;
  readonly write: (bytes: Uint8Array) => void;
  readonly atExit: (handler: number, argument?: number) => void;
}

export type HostFunction = (...args: number[]) => number | void;

// deno-fmt-ignore
const MATH = [
  "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh",
  "exp", "expm1", "log", "log2", "log10", "log1p", "cbrt", "hypot",
] as const;

/** For `double`, and with an `f` for `float`. */
function mathematics(): Record<string, HostFunction> {
  const all: Record<string, HostFunction> = {
    ...Object.fromEntries(MATH.map((name) => [name, Math[name]])),
    fabs: Math.abs,
    exp2: (x) => 2 ** x,
    exp10: (x) => 10 ** x,
    // JavaScript gives a NaN for these powers of one.
    pow: (x, y) => x === 1 || x === -1 && Math.abs(y) === Infinity ? 1 : x ** y,
  };
  return Object.fromEntries(Object.entries(all).flatMap(([name, work]) => [[name, work], [`${name}f`, work]]));
}

export function hostLibrary({ memory, write, atExit }: Host): Readonly<Record<string, HostFunction>> {
  const heap = new Heap(memory);
  const from = (address: number): Uint8Array => new Uint8Array(memory().buffer, address >>> 0);
  const lengthAt = (address: number): number => from(address).indexOf(0);

  function stringAt(address: number, limit = Infinity): string {
    const bytes = from(address).subarray(0, limit), end = bytes.indexOf(0);
    return Array.from(end < 0 ? bytes : bytes.subarray(0, end), (byte) => String.fromCharCode(byte)).join("");
  }

  function argumentsAt(list: number): Arguments {
    const view = new DataView(memory().buffer),
      next = (size: number): number => (list = alignUp(list >>> 0, size) + size) - size;
    return {
      integer: (bits) => bits === 64 ? view.getBigUint64(next(8), true) : BigInt(view.getUint32(next(4), true)),
      double: () => view.getFloat64(next(8), true),
      string: (limit) => stringAt(view.getUint32(next(4), true), limit),
    };
  }

  function print(text: string): number {
    write(bytesOf(text));
    return text.length;
  }

  const printf: HostFunction = (template, list) => print(format(stringAt(template), argumentsAt(list)));
  const snprintf: HostFunction = (to, room, template, list) => {
    const text = format(stringAt(template), argumentsAt(list));
    if (room !== 0) from(to).set(bytesOf(`${text.slice(0, (room >>> 0) - 1)}\0`));
    return text.length;
  };
  const memcmp: HostFunction = (left, right, count) => {
    const a = from(left).subarray(0, count >>> 0), b = from(right), at = a.findIndex((byte, i) => byte !== b[i]);
    return at < 0 ? 0 : a[at] - b[at];
  };

  return {
    ...mathematics(),
    printf,
    vprintf: printf,
    snprintf,
    vsnprintf: snprintf,
    sprintf: (to, template, list) => snprintf(to, -1, template, list),
    puts: (text) => print(`${stringAt(text)}\n`),
    putchar: (byte) => (write(Uint8Array.of(byte)), byte & 0xff),
    memcmp,
    bcmp: memcmp,
    strlen: lengthAt,
    strcmp: (left, right) => memcmp(left, right, lengthAt(left) + 1),
    strcpy: (to, source) => (from(to).set(from(source).subarray(0, lengthAt(source) + 1)), to),
    malloc: (size) => heap.allocate(size >>> 0),
    free: (address) => heap.free(address >>> 0),
    calloc(count, each): number {
      const size = (count >>> 0) * (each >>> 0), address = heap.allocate(size);
      if (address) from(address).fill(0, 0, size);
      return address;
    },
    realloc(old, size): number {
      const had = heap.sizeAt(old >>> 0);
      if (old !== 0 && size >>> 0 <= had) return old;
      const address = heap.allocate(size >>> 0);
      if (address === 0) return 0;
      from(address).set(from(old).subarray(0, had));
      heap.free(old >>> 0);
      return address;
    },
    atexit: (handler) => (atExit(handler), 0),
    __cxa_atexit: (handler, argument) => (atExit(handler, argument), 0),
    exit(status): never {
      throw new ProgramExit(status);
    },
    abort(): never {
      throw new WebAssembly.RuntimeError("The program called abort");
    },
  };
}
