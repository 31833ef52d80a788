/** CUDA's `vprintf`: its arguments lie one after another in a buffer, each aligned to its size. */

import { Allocation } from "./memory.ts";
import { fault } from "./syntax.ts";
import type { Thread } from "./thread.ts";

export function stringAt(thread: Thread, address: bigint) {
  const bytes = thread.bytesAt(address);
  if (!bytes.includes(0)) fault("A string has no end");
  return new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0)));
}

export function formatted(thread: Thread, format: bigint, buffer: bigint) {
  let offset = 0;
  function next(size: number) {
    const values = new Allocation(thread.bytesAt(buffer), Number(buffer));
    offset = Math.ceil(offset / size) * size + size;
    return values.load(values.offsetOf(values.start + offset - size, size), size);
  }
  function convert(kind: string, bits: number, precision: number) {
    if (kind === "%") return "%";
    if (kind === "s") return stringAt(thread, next(8));
    if (kind === "c") return String.fromCharCode(Number(next(4) & 255n));
    if (kind === "f") return new Float64Array(BigUint64Array.of(next(8)).buffer)[0].toFixed(precision);
    if (!"diux".includes(kind)) fault(`Cannot print "%${kind}"`);
    const value = ("di".includes(kind) ? BigInt.asIntN : BigInt.asUintN)(bits, next(Math.max(bits / 8, 4)));
    return value.toString(kind === "x" ? 16 : 10);
  }
  return stringAt(thread, format).replace(
    /%(0?)(\d*)(?:\.(\d+))?([hlz]*)(.)/g,
    (_, zero, width, precision, size, kind) => {
      const bits = size === "" ? 32 : size === "h" ? 16 : size === "hh" ? 8 : 64;
      return convert(kind, bits, Number(precision ?? 6)).padStart(Number(width), zero || " ");
    },
  );
}
