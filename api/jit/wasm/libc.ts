/**
 * The small part of the C library that a WebAssembly program gets from its host: output, the heap, strings and math.
 *
 * @module
 */

import { alignUp } from "../../../core/support/bits.ts";
import { bytesOf } from "../../../passes/emit/text.ts";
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

type Work = (...args: number[]) => number | void;

/** Its types are as IR spells them. */
export interface HostFunction {
  readonly result: string;
  readonly parameters: readonly string[];
  readonly work: Work;
}

/** `type` lists the result and then the parameters. */
function typed(type: string, works: Readonly<Record<string, Work>>): [string, HostFunction][] {
  const [result, ...parameters] = type.split(" ");
  return Object.entries(works).map(([name, work]) => [name, { result, parameters, work }]);
}

// deno-fmt-ignore
const MATH = [
  "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh",
  "exp", "expm1", "log", "log2", "log10", "log1p", "cbrt",
] as const;

/** For `double`, and with an `f` for `float`. */
function mathematics(): [string, HostFunction][] {
  const unary: Record<string, Work> = {
    ...Object.fromEntries(MATH.map((name) => [name, Math[name]])),
    fabs: Math.abs,
    exp2: (x) => 2 ** x,
    exp10: (x) => 10 ** x,
  };
  const binary: Record<string, Work> = {
    atan2: Math.atan2,
    hypot: (x, y) => Math.hypot(x, y),
    // JavaScript gives a NaN for these powers of one.
    pow: (x, y) => x === 1 || x === -1 && Math.abs(y) === Infinity ? 1 : x ** y,
  };
  return [["", "double"], ["f", "float"]].flatMap(([suffix, type]) =>
    [...typed(`${type} ${type}`, unary), ...typed(`${type} ${type} ${type}`, binary)]
      .map(([name, entry]): [string, HostFunction] => [name + suffix, entry])
  );
}

export function hostLibrary({ memory, write, atExit }: Host): ReadonlyMap<string, HostFunction> {
  const heap = new Heap(memory);
  const from = (address: number): Uint8Array => new Uint8Array(memory().buffer, address >>> 0);
  const lengthAt = (address: number): number => from(address).indexOf(0);

  function stringAt(address: number, limit = Infinity): string {
    const bytes = from(address).subarray(0, limit);
    const end = bytes.indexOf(0);
    return Array.from(end < 0 ? bytes : bytes.subarray(0, end), (byte) => String.fromCharCode(byte)).join("");
  }

  function argumentsAt(list: number): Arguments {
    const view = new DataView(memory().buffer);
    const next = (size: number): number => {
      const address = alignUp(list >>> 0, size);
      list = address + size;
      return address;
    };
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

  const printf: Work = (template, list) => print(format(stringAt(template), argumentsAt(list)));
  const snprintf: Work = (to, room, template, list) => {
    const text = format(stringAt(template), argumentsAt(list));
    if (room !== 0) from(to).set(bytesOf(`${text.slice(0, (room >>> 0) - 1)}\0`));
    return text.length;
  };
  const memcmp: Work = (left, right, count) => {
    const a = from(left).subarray(0, count >>> 0);
    const b = from(right);
    const at = a.findIndex((byte, i) => byte !== b[i]);
    return at < 0 ? 0 : a[at] - b[at];
  };

  function block(address: number, size: number): Uint8Array {
    const bytes = from(address).subarray(0, size >>> 0);
    if (bytes.length < size >>> 0) throw new WebAssembly.RuntimeError("memory access out of bounds");
    return bytes;
  }

  function memmove(to: number, source: number, size: number): number {
    block(to, size).set(block(source, size));
    return to;
  }

  function calloc(count: number, each: number): number {
    const size = (count >>> 0) * (each >>> 0);
    const address = heap.allocate(size);
    if (address) from(address).fill(0, 0, size);
    return address;
  }

  function realloc(old: number, size: number): number {
    const had = heap.sizeAt(old >>> 0);
    if (old !== 0 && size >>> 0 <= had) return old;
    const address = heap.allocate(size >>> 0);
    if (address === 0) return 0;
    from(address).set(from(old).subarray(0, had));
    heap.free(old >>> 0);
    return address;
  }

  function exit(status: number): never {
    throw new ProgramExit(status);
  }

  function abort(): never {
    throw new WebAssembly.RuntimeError("The program called abort");
  }

  return new Map([
    ...mathematics(),
    ...typed("i32 ptr ...", { printf }),
    ...typed("i32 ptr ptr", { vprintf: printf, strcmp: (left, right) => memcmp(left, right, lengthAt(left) + 1) }),
    ...typed("i32 ptr i32 ptr ...", { snprintf }),
    ...typed("i32 ptr i32 ptr ptr", { vsnprintf: snprintf }),
    ...typed("i32 ptr ptr ...", { sprintf: (to, template, list) => snprintf(to, -1, template, list) }),
    ...typed("i32 ptr", { puts: (text) => print(`${stringAt(text)}\n`), strlen: lengthAt }),
    ...typed("i32 i32", { putchar: (byte) => (write(Uint8Array.of(byte)), byte & 0xff) }),
    ...typed("i32 ptr ptr i32", { memcmp, bcmp: memcmp }),
    // A finished module has its own of these three, unless they are declared with other types.
    ...typed("ptr ptr ptr i32", { memcpy: memmove, memmove }),
    ...typed("ptr ptr i32 i32", { memset: (to, byte, size) => (block(to, size).fill(byte), to) }),
    ...typed("ptr ptr ptr", { strcpy: (to, source) => memmove(to, source, lengthAt(source) + 1) }),
    ...typed("ptr i32", { malloc: (size) => heap.allocate(size >>> 0) }),
    ...typed("ptr i32 i32", { calloc }),
    ...typed("ptr ptr i32", { realloc }),
    ...typed("void ptr", { free: (address) => heap.free(address >>> 0) }),
    ...typed("i32 ptr", { atexit: (handler) => (atExit(handler), 0) }),
    ...typed("i32 ptr ptr ptr", { __cxa_atexit: (handler, argument) => (atExit(handler, argument), 0) }),
    ...typed("void i32", { exit }),
    ...typed("void", { abort }),
  ]);
}
