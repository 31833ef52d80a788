/**
 * `<stdlib.h>`, `<assert.h>` and `<errno.h>`.
 *
 * @module
 */

import { byteString } from "../../../../core/ir/parse/strings.ts";
import { nextPowerOfTwo } from "../../../../core/support/bits.ts";
import { bytesOf } from "../../../../passes/emit/text.ts";
import { type Entry, typed, type Work } from "./functions.ts";
import { ProgramExit } from "./host.ts";
import {
  type FloatFormat,
  type Input,
  isSpace,
  type Parsed,
  readFloat,
  readInteger,
  stringInput,
  takeWhile,
} from "./numbers.ts";
import { type Process, STDERR } from "./process.ts";

function allocation(process: Process): Entry[] {
  const { memory, heap, model } = process;
  const free = (address: number): void => heap.free(address);

  function calloc(count: number, each: number): number {
    const address = process.allocate(count * each);
    if (address) memory.block(address, count * each).fill(0);
    return address;
  }

  function realloc(old: number, size: number): number {
    const had = heap.sizeAt(old);
    if (old !== 0 && size <= had) return old;
    const address = process.allocate(size);
    if (address === 0) return 0;
    memory.bytes.copyWithin(address, old, old + had);
    free(old);
    return address;
  }

  function aligned(align: number, size: number): number {
    return heap.allocateAligned(size, nextPowerOfTwo(Math.max(align, 1))) || process.fail("ENOMEM", 0);
  }

  function posix_memalign(place: number, align: number, size: number): number {
    const address = aligned(align, size);
    if (address === 0) return memory.integer(process.errnoAddress, 4);
    memory.setInteger(place, model.pointerBytes, address);
    return 0;
  }

  return [
    ...typed("ptr size", { malloc: (size) => process.allocate(size) }),
    ...typed("ptr size size", { calloc, aligned_alloc: aligned }),
    ...typed("ptr ptr size", { realloc }),
    ...typed("i32 ptr size size", { posix_memalign }),
    ...typed("void ptr", { free }),
  ];
}

function conversions(process: Process): Entry[] {
  const { memory, model } = process;

  function convert<Value>(text: number, end: number, read: (input: Input) => Parsed<Value>): Value {
    const input = stringInput(memory, text);
    const blanks = takeWhile(input, Infinity, isSpace).length;
    const { value, length, isOutOfRange } = read(input);
    if (end) memory.setInteger(end, model.pointerBytes, length ? text + blanks + length : text);
    return isOutOfRange ? process.fail("ERANGE", value) : value;
  }

  const toInteger = (bits: number, isSigned: boolean): Work => (text, end, radix) =>
    radix < 0 || radix === 1 || radix > 36
      ? process.fail("EINVAL", 0)
      : convert(text, end, (input) => readInteger(input, Infinity, radix, bits, isSigned));
  const toFloat = (format: FloatFormat): Work => (text, end) =>
    convert(text, end, (input) => readFloat(input, Infinity, format));
  const [strtol, strtoul] = [true, false].map((isSigned) => toInteger(8 * model.longBytes, isSigned));
  const [strtoll, strtoull] = [true, false].map((isSigned) => toInteger(64, isSigned));
  const strtod = toFloat("double");
  const magnitude: Work = (x) => x < 0 ? -x : x;
  return [
    ...typed("i64 ptr ptr i32", { strtol, strtoul, strtoll, strtoull, strtoimax: strtoll, strtoumax: strtoull }),
    ...typed("double ptr ptr", { strtod }),
    ...typed("float ptr ptr", { strtof: toFloat("float") }),
    ...typed("i32 ptr", { atoi: (text) => strtol(text, 0, 10) }),
    ...typed("i64 ptr", { atol: (text) => strtol(text, 0, 10), atoll: (text) => strtoll(text, 0, 10) }),
    ...typed("double ptr", { atof: (text) => strtod(text, 0) }),
    ...typed("i32 i32", { abs: magnitude }),
    ...typed("i64 i64", { labs: magnitude, llabs: magnitude, imaxabs: magnitude }),
  ];
}

/** A struct is returned through a pointer that comes first. */
function divisions({ memory, model }: Process): Entry[] {
  const dividing = (bytes: number): Work => (result, dividend, divisor) => {
    const [a, b] = [BigInt(dividend), BigInt(divisor)];
    if (b === 0n) throw new WebAssembly.RuntimeError("The program divided by zero");
    memory.setInteger(result, bytes, a / b);
    memory.setInteger(result + bytes, bytes, a % b);
  };
  return [
    ...typed("void ptr i32 i32", { div: dividing(4) }),
    ...typed("void ptr i64 i64", { ldiv: dividing(model.longBytes), lldiv: dividing(8), imaxdiv: dividing(8) }),
  ];
}

function searching(process: Process): Entry[] {
  const { memory } = process;

  function comparison(pointer: number): (left: number, right: number) => number {
    const compare = process.functionAt(pointer);
    return (left, right) => Number(compare(left, right)) | 0;
  }

  /** It is stable, as glibc's is. Nothing moves until the order is known. */
  function qsort(base: number, count: number, size: number, compare: number): void {
    if (count < 2) return;
    const before = memory.block(base, count * size).slice();
    const order = Array.from({ length: count }, (_, i) => base + i * size).sort(comparison(compare));
    const { bytes } = memory;
    order.forEach((from, i) => bytes.set(before.subarray(from - base, from - base + size), base + i * size));
  }

  function bsearch(key: number, base: number, count: number, size: number, compare: number): number {
    for (let low = 0, high = count; low < high;) {
      const middle = Math.floor((low + high) / 2);
      const order = comparison(compare)(key, base + middle * size);
      if (order === 0) return base + middle * size;
      if (order < 0) high = middle;
      else low = middle + 1;
    }
    return 0;
  }

  return [...typed("void ptr size size ptr", { qsort }), ...typed("ptr ptr ptr size size ptr", { bsearch })];
}

const LAG = 31, SHORT_LAG = 3;
const PRIME = 2 ** 31 - 1, MULTIPLIER = 16807;

/**
 * `rand` gives glibc's numbers, so that a program prints the same on every host. It is an additive lagged Fibonacci
 * generator, which Park and Miller's generator seeds. `drand48` is POSIX's linear congruential one.
 */
function randomNumbers(): Entry[] {
  let state: Int32Array | undefined;
  let step = 0;
  let state48 = 0n;

  function srand(seed: number): void {
    state = new Int32Array(LAG).fill(seed || 1);
    for (let i = 1; i < LAG; i++) state[i] = (MULTIPLIER * state[i - 1] % PRIME + PRIME) % PRIME;
    step = 0;
    for (let i = 0; i < 10 * LAG; i++) rand();
  }

  function rand(): number {
    if (!state) srand(1);
    const older = (step + SHORT_LAG) % LAG;
    state![older] += state![step];
    step = (step + 1) % LAG;
    return state![older] >>> 1;
  }

  const next48 = (): bigint => state48 = BigInt.asUintN(48, state48 * 0x5deece66dn + 11n);
  return [
    ...typed("i32", { rand, random: rand, lrand48: () => next48() >> 17n }),
    ...typed("double", { drand48: () => Number(next48()) / 2 ** 48 }),
    ...typed("void i32", {
      srand,
      srandom: srand,
      srand48: (seed) => void (state48 = BigInt(seed >>> 0) << 16n | 0x330en),
    }),
  ];
}

function environment(process: Process): Entry[] {
  const { memory, host } = process;
  const changed = new Map<string, string | undefined>();

  function valueOf(name: string): string | undefined {
    if (changed.has(name)) return changed.get(name);
    return /^[^=]+$/.test(name) ? host.environment?.(name) : undefined;
  }

  function getenv(name: number): number {
    const value = valueOf(memory.name(name));
    return value === undefined ? 0 : process.constant(byteString(new TextEncoder().encode(value)));
  }

  function setenv(name: number, value: number, overwrites: number): number {
    if (overwrites || getenv(name) === 0) changed.set(memory.name(name), memory.name(value));
    return 0;
  }

  const errno = (): number => process.errnoAddress;
  return [
    ...typed("ptr ptr", { getenv }),
    ...typed("i32 ptr ptr i32", { setenv }),
    ...typed("i32 ptr", { unsetenv: (name) => (changed.set(memory.name(name), undefined), 0) }),
    ...typed("ptr", { __errno_location: errno, __error: errno, _errno: errno }),
    ...typed("ptr i32 ptr", {
      setlocale: (_, name) => name === 0 || /^(C|POSIX|)$/.test(memory.text(name)) ? process.constant("C") : 0,
    }),
  ];
}

function ending(process: Process): Entry[] {
  const { memory, exitHandlers } = process;

  function atexit(handler: number, argument = 0): number {
    exitHandlers.push(() => process.functionAt(handler)(argument));
    return 0;
  }

  function exit(status: number): never {
    throw new ProgramExit(status);
  }

  function exitAtOnce(status: number): never {
    exitHandlers.length = 0;
    exit(status);
  }

  function abort(): never {
    throw new WebAssembly.RuntimeError("The program called abort");
  }

  function assertion(condition: number, file: number, line: number, owner = 0): never {
    const place = `${memory.text(file)}:${line}: ${owner ? `${memory.text(owner)}: ` : ""}`;
    process.streams.get(STDERR)?.put(bytesOf(`${place}Assertion \`${memory.text(condition)}' failed.\n`));
    abort();
  }

  return [
    ...typed("i32 ptr", { atexit }),
    ...typed("i32 ptr ptr ptr", { __cxa_atexit: atexit }),
    ...typed("void i32", { exit, _exit: exitAtOnce, _Exit: exitAtOnce }),
    ...typed("void", { abort }),
    ...typed("void ptr ptr i32", { _assert: assertion }),
    ...typed("void ptr ptr i32 ptr", {
      __assert_fail: assertion,
      __assert_rtn: (owner, file, line, condition) => assertion(condition, file, line, owner),
    }),
  ];
}

export function stdlib(process: Process): Entry[] {
  return [allocation, conversions, divisions, searching, randomNumbers, environment, ending].flatMap((part) =>
    part(process)
  );
}
